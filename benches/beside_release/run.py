#!/usr/bin/env python3
"""Times the library's scans and decodes beside a release's, in turns, and fails if one is more than 5% slower."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

RELEASE: str = "9d1f452"
MOST_SLOWDOWN: float = 1.05
CHECKOUT: Path = Path(__file__).resolve().parents[2]
SCRATCH: Path = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve() / "beside-release"

# The nanoseconds of the best lap, by job and backend.
Times = dict[tuple[str, str], int]


def released_source(commit: str) -> Path:
    source = SCRATCH / f"source-{commit}"
    if not source.is_dir():
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        source.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    return source


def build_driver(name: str, library: Path) -> Path:
    """Builds the driver as a user's crate would be: the default release profile, and no features."""
    crate = SCRATCH / name
    crate.mkdir(parents=True, exist_ok=True)
    (crate / "Cargo.toml").write_text(f"""
        package = {{ name = "{name}", edition = "2024" }}
        bin = [{{ name = "{name}", path = '{Path(__file__).resolve().with_name("driver.rs")}' }}]
        dependencies.sqtt.path = '{library}'
        workspace = {{}}
    """)
    shutil.copy(library / "Cargo.lock", crate)
    subprocess.run(["cargo", "build", "--quiet", "--release", "--target-dir", SCRATCH], cwd=crate, check=True)
    return SCRATCH / "release" / name


def reference_workloads() -> list[Path]:
    folder = SCRATCH / "workloads"
    maker = CHECKOUT / "../shared/reference/make-workloads"
    if not (folder / "done").exists():
        if not maker.exists():
            sys.exit("error: the real traces are not beside the checkout; name some files, such as `sqtt synth` writes")
        subprocess.run([maker, folder], check=True, stdout=subprocess.DEVNULL)
        (folder / "done").touch()
    return sorted(folder.glob("*.att"))


def race(drivers: list[Path], trace: Path, rounds: int, bests: list[Times]) -> None:
    """Runs the drivers in turn, and lowers each one's best times."""
    found: dict[str, str] = {}
    for _ in range(rounds):
        for driver, best in zip(drivers, bests):
            for line in subprocess.check_output([driver, trace], text=True).splitlines():
                job, backend, records, lap = line.split()
                if found.setdefault(job, records) != records:
                    sys.exit(f"error: one {job} of {trace} found {found[job]} records, and another {records}")
                best[job, backend] = min(int(lap), best.get((job, backend), int(lap)))


def compare(drivers: list[Path], trace: Path, rounds: int) -> bool:
    """Prints a line for each job and backend, and returns whether all are fast enough."""
    before: Times = {}
    after: Times = {}

    def slower() -> list[tuple[str, str]]:
        return [case for case in before if after[case] > MOST_SLOWDOWN * before[case]]

    race(drivers, trace, rounds, [before, after])
    if slower():
        # Noise only ever adds time, so more rounds tell it from a real loss.
        race(drivers, trace, rounds, [before, after])
    size = trace.stat().st_size
    for case in before:
        speeds = f"{size / before[case]:8.2f}{size / after[case]:8.2f}"
        flag = "  SLOWER" if case in slower() else ""
        print(f"{trace.stem:20}{case[0]:8}{case[1]:8}{speeds}{after[case] / before[case]:8.3f}{flag}", flush=True)
    return not slower()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", type=Path, metavar="FILE.att", help="default: the ten workloads")
    parser.add_argument("--commit", default=RELEASE, help="the commit to compare with (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=5, help="0 only builds (default: %(default)s)")
    arguments = parser.parse_args()

    commit = subprocess.check_output(["git", "rev-parse", "--short", arguments.commit], cwd=CHECKOUT, text=True).strip()
    drivers = [build_driver("before", released_source(commit)), build_driver("after", CHECKOUT)]
    traces = arguments.traces or reference_workloads()
    print(f"GB/s of {commit} and of the checkout, and the checkout's time over the other's")
    results = [compare(drivers, trace, arguments.rounds) for trace in traces]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
