#!/usr/bin/env python3
"""Prints the share of a command's work that must run in stream order, and that of the longest such stage.

The stages overlap, so the longest bounds the speed-up on many cores.
This samples the command on two threads with Linux's `perf`, and leaves out the time that they wait for their turns.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

COMMANDS: list[str] = ["info", "waves", "summary", "hotspots"]
# The functions of scanner/decode/read/turns.rs that wait for a turn, and that run during one.
WAITING: str = "turns::Turns<T>::wait_for"
IN_TURN: str = "turns::in_turn"


def stacks(command: list[str]) -> list[str]:
    """The call stack of each sample, as text."""
    # A first run brings the trace into the page cache.
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    with tempfile.TemporaryDirectory() as folder:
        samples = Path(folder) / "samples"
        record = ["perf", "record", "--quiet", "--event", "cpu-clock", "--freq", "1000", "--call-graph", "dwarf,16384"]
        # Each sample holds a copy of the stack. A small buffer would lose many, and not at random.
        record += ["--mmap-pages", "64M"]
        subprocess.run([*record, "--output", str(samples), *command], stdout=subprocess.DEVNULL, check=True)
        script = ["perf", "script", "--no-inline", "--fields", "ip,sym,symoff", "--input", str(samples)]
        return subprocess.check_output(script, text=True).split("\n\n")


def stage_of(stack: str) -> int | None:
    """Each stage has its own copy of the function that runs during a turn. This gives the address of that copy."""
    frames = re.findall(rf"([0-9a-f]+) \S*{IN_TURN}\+0x([0-9a-f]+)", stack)
    return int(frames[0][0], 16) - int(frames[0][1], 16) if frames else None


def share_in_order(binary: Path, name: str, trace: Path) -> str:
    """The share of all the stages in order and, in brackets, that of the longest."""
    sampled = stacks([str(binary), name, str(trace), "--threads", "2"])
    working = [stack for stack in sampled if stack.strip() and WAITING not in stack]
    by_stage = Counter(stage for stage in map(stage_of, working) if stage is not None)
    if not by_stage:
        raise SystemExit(f"error: no sample of {name} is in {IN_TURN}; is the binary stripped, or the trace short?")
    return f"{by_stage.total() / len(working):.0%} ({max(by_stage.values()) / len(working):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="an optimised sqtt, with its symbols")
    parser.add_argument("trace", type=Path, help="a trace of 100 MiB or more")
    parser.add_argument("commands", nargs="*", default=COMMANDS)
    arguments = parser.parse_args()
    for name in arguments.commands:
        print(f"{name:10}{share_in_order(arguments.binary.resolve(), name, arguments.trace)}", flush=True)


if __name__ == "__main__":
    main()
