"""Times `sqtt.tokens` into pyarrow beside tinygrad's Python decoder, and measures the memory that streaming takes.

    python bindings/python/benches/tokens.py [TRACE...]

It needs a release build of the package, pyarrow and tinygrad 0.14.0. Without traces it makes some up.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow

import sqtt

LEAST_RATIO = 100
MOST_MEBIBYTES = 256
STREAMED_BYTES = 1 << 30
# tinygrad gets only the start of each trace, so that the two take like times.
TINYGRADS_BYTES = 256 << 10


def best_rate(count_tokens: Callable[[], int]) -> float:
    """Tokens a second, in the best of five runs."""
    rates = []
    for _ in range(5):
        start = time.perf_counter()
        tokens = count_tokens()
        rates.append(tokens / (time.perf_counter() - start))
    return max(rates)


def streamed(trace: Path) -> int:
    return sum(batch.num_rows for batch in pyarrow.RecordBatchReader.from_stream(sqtt.tokens(trace)))


def is_fast_enough(trace: Path) -> bool:
    # Here, so that it does not count towards the memory.
    from tinygrad.renderer.amd.sqtt import decode

    start = trace.read_bytes()[:TINYGRADS_BYTES]
    theirs = best_rate(lambda: sum(1 for _ in decode(start)))
    whole = best_rate(lambda: pyarrow.table(sqtt.tokens(trace)).num_rows)
    in_batches = best_rate(lambda: streamed(trace))
    ours = " | ".join(f"{rate / 1e6:.0f} | {rate / theirs:.0f}" for rate in [whole, in_batches])
    print(f"| {trace.name} | {theirs / 1e6:.2f} | {ours} |", flush=True)
    return min(whole, in_batches) >= LEAST_RATIO * theirs


def synth(folder: str, generation: str, size: int) -> Path:
    path = Path(folder) / f"{generation}-{size >> 20}MiB.att"
    options = [f"--arch={generation}", f"--size={size}", f"--output={path}"]
    subprocess.run([sys.executable, "-m", "sqtt", "synth", *options], check=True)
    return path


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        # First, since the peak of a process never falls.
        large = synth(folder, "gfx9", STREAMED_BYTES)
        start = time.perf_counter()
        tokens = streamed(large)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"{large.name}: {tokens:,} tokens streamed in {seconds:.1f} s, with a peak of {peak} MiB for the process\n"
        )

        traces = [Path(name) for name in sys.argv[1:]] or [synth(folder, name, 8 << 20) for name in ["gfx11", "gfx12"]]
        print("| Million tokens a second | tinygrad | One table | Ratio | In batches | Ratio |")
        print("|---|--:|--:|--:|--:|--:|")
        passed = [is_fast_enough(trace) for trace in traces] + [peak <= MOST_MEBIBYTES]
    print(f"\nAt least {LEAST_RATIO} times as fast, and in {MOST_MEBIBYTES} MiB:", "yes" if all(passed) else "NO")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
