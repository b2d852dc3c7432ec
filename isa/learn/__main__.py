"""Learns each target's opcodes from LLVM's disassembler, and writes them to specs/rows."""

import argparse
import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import llvm
import rows
import spec
import write


def main() -> int:
    targets = spec.targets()
    parser = argparse.ArgumentParser(prog="learn", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    parser.add_argument("names", nargs="*", metavar="TARGET", help="the targets to learn (default: all)")
    arguments = parser.parse_args()
    wanted: list[str] = arguments.names or list(targets)
    if unknown := [name for name in wanted if name not in targets]:
        parser.error(f"{unknown[0]} is not a target with rows of its own; those are {', '.join(targets)}")

    needed = [name for name in targets if name in wanted or any(targets[each].parent == name for each in wanted)]
    # Loaded before the workers start, so that its absence is reported once.
    llvm.library()
    try:
        with ProcessPoolExecutor() as pool:
            learnt = dict(zip(needed, pool.map(rows.learn, [targets[name] for name in needed])))
    except BrokenExecutor:
        sys.exit(
            "error: LLVM stopped: it lacks one of the targets, or crashed on a word that a family's `tries` lead to"
        )

    faults = []
    for name in wanted:
        faults += [f"{name}: the spec has no operand for some of {line}" for line in learnt[name].unexplained]
        if not any(learnt[name].rows.values()):
            faults.append(f"{name}: LLVM reads nothing for this target")
            continue
        parent = targets[name].parent
        text = write.file(learnt[name], parent, learnt[parent] if parent else rows.Learnt())
        path = spec.SPECS / "rows" / f"{name}.toml"
        if not arguments.check:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            faults.append(f"{path} is out of date; run `python3 isa/learn {name}`")
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
