"""Real clients of the built library, which $SQTT_ROCPROF names: a C program, and tinygrad's own binding."""

import csv
import ctypes
import importlib
import json
import os
import pickletools
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent
TRACES = HERE.parents[3].parent / "shared/traces"
LIBRARY = Path(os.environ["SQTT_ROCPROF"]).resolve()
CLASSES = [None, "SMEM", "SALU", "VMEM", "FLAT", "LDS", "VALU", "JUMP", "NEXT", "IMMED", "TRAP", "MSG", "BVH"]

# A skipped check would pass unseen in CI, so there the missing files fail it.
pytestmark = pytest.mark.skipif(
    not TRACES.is_dir() and os.environ.get("CI") != "true", reason="the real traces are not beside the checkout"
)


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The library under AMD's name, as the manual installs it."""
    path = tmp_path_factory.mktemp("lib") / "librocprof-trace-decoder.so"
    path.symlink_to(LIBRARY)
    return path


@pytest.fixture(scope="module")
def totals(installed: Path) -> Path:
    program = installed.with_name("totals")
    checks = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-g", "-fsanitize=address,undefined"]
    linking = [f"-L{installed.parent}", f"-Wl,-rpath,{installed.parent}", "-lrocprof-trace-decoder"]
    source = [f"-I{HERE.parents[1] / 'include'}", str(HERE / "totals.c")]
    subprocess.run(["gcc", *checks, "-fno-sanitize-recover", *source, *linking, "-o", program], check=True)
    return program


def test_the_header_is_cpp_too() -> None:
    header = HERE.parents[1] / "include/sqtt_rocprof.h"
    subprocess.run(["g++", "-xc++", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", header], check=True)


@pytest.mark.parametrize(
    ("folder", "dispatch", "expected"),
    [
        ("rocprofv3/wave-gemm", 3, [3_552, 69_288, 53_320, 17_412]),
        ("rocprofv3/hipkittens", 1, [255_488, 3_350_520, 2_370_164, 307_700]),
        ("rocprofv3/hipkittens", 2, [39_688, 1_943_100, 1_087_616, 45_372]),
        ("rocprofv3/aiter-fp4gemm", 20, [446_600, 5_977_684]),
        ("pair/narrow-loads", 6, [1_068, 9_844, 5_100, 3_708]),
        ("pair/wide-loads", 6, [392, 16_968, 15_272, 1_332]),
    ],
)
def test_c_gets_amds_totals_from_whole_streams_and_from_cuts(
    totals: Path, tmp_path: Path, folder: str, dispatch: int, expected: list[int]
) -> None:
    [code] = (TRACES / folder).glob(f"ui_output_*_dispatch_{dispatch}/code.json")
    rows = [row for row in json.loads(code.read_text())["code"] if not row[0].startswith(";")]
    listing = tmp_path / "listing"
    with listing.open("w") as lines:
        for (text, _, _, _, code_object, address, *_), following in zip(rows, [*rows[1:], None], strict=True):
            print(code_object, address, following[5] - address if following else 4, text, file=lines)
    streams = sorted((TRACES / folder).glob(f"*_{dispatch}.att"))

    output = subprocess.run([totals, listing, *streams], check=True, stdout=subprocess.PIPE, text=True).stdout
    whole, cuts = ([int(number) for number in line.split()] for line in output.splitlines())
    assert whole[: len(expected)] == expected
    assert whole[-1] == len(streams)
    assert cuts == whole


def streams_in(profile: Path) -> Iterator[bytes]:
    """A profile's streams, found without running the pickle. Each starts with a header token."""
    for _, value, _ in pickletools.genops(profile.read_bytes()):
        if isinstance(value, bytes) and len(value) > 32 and value[0] & 0x7F == 0x11:
            yield value


def table(name: str) -> list[dict[str, str]]:
    with (TRACES / "stalls-rdna" / name).open() as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


@pytest.mark.parametrize(
    ("name", "base"),
    [("gfx1200_plus0", 0x200001008000), ("gfx1100_ops", 0x200001006000), ("gfx1200_ops", 0x200001006000)],
)
def test_tinygrad_gets_the_right_records(installed: Path, name: str, base: int) -> None:
    os.environ["ROCPROF_PATH"] = str(installed)
    rocprof = importlib.import_module("tinygrad.runtime.autogen.rocprof")
    code = {base + int(row["address"], 16): row for row in table(f"{name}.code.tsv")}
    streams = streams_in(TRACES / "stalls-rdna" / f"{name}.pkl")
    held: list[ctypes.Array[ctypes.c_ubyte]] = []
    found: list[list[str]] = []
    edges: list[tuple[int, int, int]] = []

    def give_stream(buffer: Any, size: Any, _: Any) -> int:
        stream = next(streams, b"")
        held.append((ctypes.c_ubyte * len(stream)).from_buffer_copy(stream))
        buffer[0] = ctypes.cast(held[-1], ctypes.POINTER(ctypes.c_ubyte))
        size[0] = len(stream)
        return len(stream)

    def take_records(kind: int, records: int, count: int, _: Any) -> int:
        if kind == rocprof.ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY:
            array = (rocprof.rocprofiler_thread_trace_decoder_occupancy_t * count).from_address(records)
            edges.extend((edge.start, edge.wave_id, edge.time) for edge in array)
        if kind == rocprof.ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE:
            wave = rocprof.rocprofiler_thread_trace_decoder_wave_t.from_address(records)
            for it in wave.instructions_array[: wave.instructions_size]:
                times = [wave.begin_time, it.time, CLASSES[it.category], it.stall, it.duration]
                found.append([str(value) for value in [len(held) - 1, wave.wave_id, *times, hex(it.pc.address - base)]])
        return 0

    def give_instruction(text: Any, length: Any, size: Any, pc: Any, _: Any) -> int:
        if pc.address not in code:
            return 3
        # As tinygrad does: long text is cut short, and the last instruction has no length.
        line = code[pc.address]["instruction"].encode()[: size[0] - 1]
        ctypes.memmove(text, line, len(line))
        size[0] = len(line)
        length[0] = 0 if line == b"s_endpgm" else int(code[pc.address]["size"])
        return 0

    status = rocprof.rocprof_trace_decoder_parse_data(
        rocprof.rocprof_trace_decoder_se_data_callback_t(give_stream),
        rocprof.rocprof_trace_decoder_trace_callback_t(take_records),
        rocprof.rocprof_trace_decoder_isa_callback_t(give_instruction),
        None,
    )
    expected = [row for row in table("records.tsv") if row["trace"] == f"{name}.pkl"]
    assert status == 0
    assert found == [list(row.values())[1:] for row in expected]
    assert (1, int(expected[0]["slot"]), int(expected[0]["begin"])) in edges
