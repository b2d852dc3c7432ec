#!/usr/bin/env python3
"""Retakes the figures of docs/performance.md, prints them, and writes them into the page. Run it on a quiet machine.

It needs Linux with `perf`, the real traces beside the checkout, 1.2 GiB of scratch space and about seven minutes.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from in_order import COMMANDS, share_in_order

CHECKOUT: Path = Path(__file__).resolve().parents[1]
TARGET: Path = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()
# Where the benchmarks leave their tables, their chart and their long traces.
SCRATCH: Path = TARGET / "tmp"
PAGE: Path = CHECKOUT / "docs/performance.md"
TRACE_MEBIBYTES: int = 256


def cargo(*arguments: str) -> None:
    subprocess.run(["cargo", *arguments], cwd=CHECKOUT, check=True)


def machine() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    cpu = f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    rust = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    return f"an {cpu}, with Linux and Rust {rust}"


def library() -> dict[str, str]:
    """A table for each backend that this CPU has. The others' tables stay as they are, each under its own CPU."""
    heading, rule, *rows = (SCRATCH / "throughput.md").read_text().splitlines(keepends=True)
    tables: dict[str, str] = {}
    for row in rows:
        backend = row.split("`")[1]
        tables[backend] = tables.get(backend, f"On {machine()}:\n\n{heading}{rule}") + row
    return tables


def shares_in_order() -> str:
    rows = [f"| Trace | {' | '.join(f'`{name}`' for name in COMMANDS)} |", "|---|" + "--:|" * len(COMMANDS)]
    traces = SCRATCH.glob(f"long-*-busy-*-{TRACE_MEBIBYTES}/*.att")
    for trace in sorted(traces, key=lambda path: ("real" not in path.parent.name, path)):
        shares = (share_in_order(TARGET / "release/sqtt", name, trace) for name in COMMANDS)
        rows.append(f"| {trace.parent.name.split('-')[1]} | {' | '.join(shares)} |")
    return "\n".join(rows) + "\n"


def building() -> str:
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        start = time.perf_counter()
        cargo("build", "--release", "--package", "sqtt", "--target-dir", folder)
        seconds = time.perf_counter() - start
    return f"A clean release build of the library with no features, its generator included, takes {seconds:.0f} s.\n"


def main() -> None:
    os.environ["SQTT_BENCH_MIB"] = str(TRACE_MEBIBYTES)
    cargo("bench", "--package", "sqtt", "--bench", "throughput", "--", "bulk")
    cargo("bench", "--package", "sqtt-cli", "--bench", "commands", "--", "long")
    figures = {
        "machine": f"Unless a table says otherwise, the figures are from {os.cpu_count()} cores of {machine()}.\n",
        "commands": (SCRATCH / "commands.md").read_text(),
        "in-order": shares_in_order(),
        **library(),
        "building": building(),
    }
    page = PAGE.read_text()
    for name, text in figures.items():
        print(f"\n{text}", end="")
        before, rest = page.split(f"<!-- {name} -->\n")
        _, after = rest.split("<!-- end -->\n", 1)
        page = f"{before}<!-- {name} -->\n{text}<!-- end -->\n{after}"
    PAGE.write_text(page)
    shutil.copy(SCRATCH / "throughput.svg", PAGE.parent)


if __name__ == "__main__":
    main()
