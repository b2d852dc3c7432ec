"""Errors, warnings, threads, Ctrl-C, and the package itself."""

import contextlib
import importlib.metadata
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow
import pytest
from conftest import COMMAND, SAMPLES, command

import sqtt

SAMPLE = SAMPLES / "gfx12.att"
FUNCTIONS = ["info", "dispatches", "waves", "events", "scan", "tokens", "instructions", "hotspots", "summary"]


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("content", [None, b"", b"no trace at all", b"\x11\x80" + bytes(6) + b"\xf1\xff" * 400])
def test_a_bad_input_raises_from_the_call_in_the_commands_words(
    tmp_path: Path, name: str, content: bytes | None
) -> None:
    bad = tmp_path / "bad.att"
    if content is not None:
        bad.write_bytes(content)
    with warnings.catch_warnings(), pytest.raises(sqtt.Error) as raised:
        warnings.simplefilter("ignore")
        getattr(sqtt, name)(SAMPLE, bad)
    assert f"sqtt: error: {raised.value}\n" in command(name, SAMPLE, bad).stderr


def test_with_errors_as_warnings_the_other_inputs_are_read() -> None:
    with pytest.warns(sqtt.TraceWarning, match="missing.att") as caught:
        table = sqtt.info(SAMPLE, "missing.att", SAMPLE, errors="warn")
    assert pyarrow.table(table).num_rows == 2
    assert [warning.filename for warning in caught] == [__file__]


def test_a_filter_can_make_a_warning_an_exception() -> None:
    with warnings.catch_warnings(), pytest.raises(sqtt.TraceWarning):
        warnings.simplefilter("error")
        sqtt.instructions(SAMPLE)


def test_a_fault_far_into_a_table_comes_after_the_rows_before_it(long_trace: Path) -> None:
    [count] = pyarrow.table(sqtt.info(long_trace))["tokens"].to_pylist()
    tokens = sqtt.tokens(long_trace, "missing.att")
    rows = 0
    with pytest.raises(sqtt.Error, match="missing.att"):
        for batch in tokens.batches():
            rows += len(batch)
    assert rows == count
    with pytest.raises(pyarrow.ArrowException, match="missing.att"):
        pyarrow.table(tokens)
    with pytest.warns(sqtt.TraceWarning, match="missing.att"):
        assert pyarrow.table(sqtt.tokens(long_trace, "missing.att", errors="warn")).num_rows == count


@pytest.mark.parametrize(
    ("paths", "options", "exception", "cause"),
    [
        (SAMPLE, {"arch": "gfx8"}, sqtt.OptionError, "the known ones are"),
        (SAMPLE, {"threads": 0}, ValueError, "threads"),
        (SAMPLE, {"kind": "NONE"}, sqtt.OptionError, "no generation has this kind"),
        (SAMPLE, {"time": (9, 3)}, sqtt.OptionError, "above START"),
        (SAMPLE, {"errors": "ignore"}, sqtt.OptionError, "ignore"),
        (SAMPLE, {"colour": 1}, TypeError, "colour"),
        (SAMPLE, {"colour": None}, TypeError, "colour"),
        (SAMPLE, {"help": True}, TypeError, "help"),
        (SAMPLE, {"format": "jsonl"}, TypeError, "format"),
        ([], {}, sqtt.Error, "no path"),
        (7, {}, TypeError, "int"),
    ],
)
def test_wrong_arguments_name_their_cause(
    paths: Any, options: dict[str, Any], exception: type[Exception], cause: str
) -> None:
    with pytest.raises(exception, match=cause):
        sqtt.tokens(paths, **options)


@pytest.fixture(autouse=True)
def _heed_ctrl_c() -> None:
    """A shell starts a background job with SIGINT ignored, and Python and its children then leave it so."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def endless(tmp_path: Path, trace: Path) -> Iterator[Path]:
    """A pipe with a trace that has no end. Its writer is a Python thread, so it stalls unless the reader lets it run."""
    pipe = tmp_path / "pipe.att"
    os.mkfifo(pipe)
    content = trace.read_bytes()

    def write() -> None:
        with contextlib.suppress(BrokenPipeError), pipe.open("wb", buffering=0) as end:
            end.write(content)
            # A reader that cannot be stopped then fails its test, and does not hang it.
            deadline = time.monotonic() + 90
            while time.monotonic() < deadline:
                end.write(content[8:])

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    yield pipe
    writer.join(60)
    assert not writer.is_alive(), "the command has not stopped reading"


def interrupt_soon() -> None:
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()


@pytest.mark.parametrize("name", ["info", "summary", "hotspots"])
def test_ctrl_c_stops_a_call(tmp_path: Path, name: str) -> None:
    with endless(tmp_path, SAMPLE) as pipe, pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        getattr(sqtt, name)(pipe)


def test_ctrl_c_stops_another_library_that_reads_a_table(tmp_path: Path) -> None:
    with endless(tmp_path, SAMPLE) as pipe:
        tokens = sqtt.tokens(pipe)
        table = None
        with pytest.raises(KeyboardInterrupt):
            interrupt_soon()
            table = pyarrow.table(tokens)
        assert table is None


def test_dropping_a_table_stops_its_command(tmp_path: Path) -> None:
    with endless(tmp_path, SAMPLE) as pipe:
        assert len(next(sqtt.tokens(pipe).batches())) > 0


def test_calls_from_several_threads_keep_their_rows_and_errors_apart() -> None:
    def count(index: int) -> int | None:
        with contextlib.suppress(sqtt.Error):
            return int(pyarrow.table(sqtt.info([SAMPLE] * index if index % 3 else "missing.att")).num_rows)
        return None

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(count, range(24))) == [index if index % 3 else None for index in range(24)]


def test_python_can_exit_with_a_table_unread(long_trace: Path) -> None:
    script = "import sqtt, sys; kept = sqtt.tokens(sys.argv[1])"
    ended = subprocess.run([sys.executable, "-c", script, long_trace], capture_output=True, timeout=120, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")


def test_the_command_has_its_exit_statuses_and_ends_on_ctrl_c() -> None:
    assert command("--version").stdout == f"sqtt {sqtt.__version__}\n"
    assert [command("info", argument).returncode for argument in [SAMPLE, "missing.att", "--colour"]] == [0, 1, 2]
    arguments: list[str | Path] = [COMMAND, "info", "--format", "csv", "-"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as waiting:
        assert waiting.stdout is not None and waiting.stdout.readline().startswith(b"stream,")
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(60) == -signal.SIGINT


def test_the_wheel_serves_every_python_needs_no_package_and_has_types() -> None:
    package = importlib.metadata.distribution("sqtt")
    assert "-abi3-" in (package.read_text("WHEEL") or "")
    assert not package.requires
    assert {"py.typed", "_native.pyi"} <= {file.name for file in package.files or []}
