#!/usr/bin/env python3
"""Prints the share of a command's work that must run in stream order, which bounds its speed-up on many cores.

It samples the command on two threads with Linux's `perf`, and leaves out the time that they wait for their turns.
"""

import argparse
import subprocess
import tempfile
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
        script = ["perf", "script", "--no-inline", "--fields", "ip,sym", "--input", str(samples)]
        return subprocess.check_output(script, text=True).split("\n\n")


def share_in_order(binary: Path, name: str, trace: Path) -> float:
    sampled = stacks([str(binary), name, str(trace), "--threads", "2"])
    working = [stack for stack in sampled if stack.strip() and WAITING not in stack]
    in_order = sum(IN_TURN in stack for stack in working)
    if in_order == 0:
        raise SystemExit(f"error: no sample of {name} is in {IN_TURN}; is the binary stripped, or the trace short?")
    return in_order / len(working)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="an optimised sqtt, with its symbols")
    parser.add_argument("trace", type=Path, help="a trace of 100 MiB or more")
    parser.add_argument("commands", nargs="*", default=COMMANDS)
    arguments = parser.parse_args()
    for name in arguments.commands:
        print(f"{name:10}{share_in_order(arguments.binary.resolve(), name, arguments.trace):5.0%}", flush=True)


if __name__ == "__main__":
    main()
