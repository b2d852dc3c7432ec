"""Reads AMD GPU thread traces (SQTT, also called ATT).

Each function is the `sqtt` command of its name. It takes capture files, folders or lists of them, and the command's
options as keywords. Most return a `Table`, an Arrow stream that pyarrow, Polars, pandas and DuckDB read as it is:

    waves = polars.DataFrame(sqtt.waves("capture", name="gemm"))

A bad input raises `Error`. With `errors="warn"` it gives a `TraceWarning`, and the other inputs are still read.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native, _options
from ._native import Batch, Batches, Table
from ._options import Path, Paths

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Batch",
    "Batches",
    "Error",
    "OptionError",
    "Table",
    "TraceWarning",
    "compare",
    "dispatches",
    "events",
    "hotspots",
    "info",
    "instructions",
    "scan",
    "summary",
    "tokens",
    "waves",
]
__version__ = _native.VERSION


class Error(Exception):
    """An input is unreadable, damaged or wrong. The message names the file, the place and the cause."""


class OptionError(Error, ValueError):
    """A keyword has a value that the command does not take."""


class TraceWarning(UserWarning):
    """The results are not the whole story, as when the hardware lost data or a kernel's code is missing."""


def info(path: Paths, *more: Paths, **options: Unpack[_options.Reading]) -> Table:
    """A row for each stream, with its size and its health."""
    return _table("info", [path, *more], options, _options.Reading)


def dispatches(path: Paths, *more: Paths, **options: Unpack[_options.Kernels]) -> Table:
    """A row for each launch of a kernel in each stream. `name` keeps the kernels whose name contains it."""
    return _table("dispatches", [path, *more], options, _options.Kernels)


def waves(path: Paths, *more: Paths, **options: Unpack[_options.Kernels]) -> Table:
    """A row for each wave, with where and when it ran. `name` keeps the kernels whose name contains it."""
    return _table("waves", [path, *more], options, _options.Kernels)


def events(path: Paths, *more: Paths, **options: Unpack[_options.Reading]) -> Table:
    """A row for each flush, load of a code object, trace stall, loss, context switch and value from a shader."""
    return _table("events", [path, *more], options, _options.Reading)


def scan(path: Paths, *more: Paths, **options: Unpack[_options.Reading]) -> Table:
    """A row for each rare token: register writes and events."""
    return _table("scan", [path, *more], options, _options.Reading)


def tokens(path: Paths, *more: Paths, **options: Unpack[_options.Tokens]) -> Table:
    """A row for each token. `kind` keeps those of some kinds, and `time=(start, end)` those before cycle `end`."""
    return _table("tokens", [path, *more], options, _options.Tokens)


def instructions(path: Paths, *more: Paths, **options: Unpack[_options.Instructions]) -> Table:
    """A row for each instruction that each traced wave ran. `code` names more files to find the kernels in."""
    return _table("instructions", [path, *more], options, _options.Instructions)


def hotspots(path: Paths, *more: Paths, **options: Unpack[_options.Hotspots]) -> Table:
    """Hits, latency, stall and idle cycles, for each instruction that was hit or else `by` something coarser."""
    return _table("hotspots", [path, *more], options, _options.Hotspots)


def summary(path: Paths, *more: Paths, **options: Unpack[_options.Kernels]) -> list[dict[str, Any]]:
    """For each run: whether it is whole, what ran, and how full the GPU was."""
    return _objects("summary", [path, *more], options, _options.Kernels)


def compare(before: Path, after: Path, **options: Unpack[_options.Compare]) -> list[dict[str, Any]]:
    """Each measure of each kernel that ran in both captures or, with `by`, each place whose cost has changed."""
    return _objects("compare", [before, after], options, _options.Compare)


def _table(command: str, paths: Iterable[Paths], options: Mapping[str, object], known: type) -> Table:
    return _native.table(*_request(command, "csv", paths, options, known))


def _objects(command: str, paths: Iterable[Paths], options: Mapping[str, object], known: type) -> list[dict[str, Any]]:
    lines = _native.text(*_request(command, "jsonl", paths, options, known))
    return [json.loads(line) for line in lines.splitlines()]


def _request(
    command: str, output: str, paths: Iterable[Paths], options: Mapping[str, object], known: type
) -> tuple[list[str], bool]:
    """The command's arguments, whose values it checks itself, and whether it goes on after a bad input."""
    for keyword in options:
        if keyword not in known.__annotations__:
            raise TypeError(f"{command}() got an unexpected keyword argument {keyword!r}")
    errors = options.get("errors", "raise")
    if errors not in ("raise", "warn"):
        raise OptionError(f'errors is "raise" or "warn", not {errors!r}')
    names = [name for each in paths for name in _options.path_names(each)]
    if not names:
        raise Error("no path is given")
    flags = [flag for keyword in options if keyword != "errors" for flag in _options.flags(keyword, options[keyword])]
    return [command, f"--format={output}", *flags, "--", *names], errors == "warn"
