"""The keywords of each function, and how they become a command's arguments."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, TypedDict

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = Path | Iterable[Path]


class Reading(TypedDict, total=False):
    """What every function takes. All but `errors` are the command's options, and `None` leaves one out."""

    errors: Literal["raise", "warn"]
    arch: str | None
    spec: Path | None
    chip: str | None
    clock_hz: int | None
    simd: str | None
    threads: int | None


class Kernels(Reading, total=False):
    name: str | None


class Tokens(Reading, total=False):
    kind: str | Iterable[str] | None
    time: tuple[int | None, int | None] | str | None


class Instructions(Kernels, total=False):
    code: Paths | None


class Hotspots(Instructions, total=False):
    by: Literal["instruction", "line", "class", "cause", "loop"] | None
    top: int | None
    charge_loads: bool
    listing: bool


class Compare(Instructions, total=False):
    by: Literal["opcode", "line", "instruction"] | None
    top: int | None


def path_names(paths: Paths) -> list[str]:
    return [os.fsdecode(path) for path in ([paths] if isinstance(paths, str | bytes | os.PathLike) else paths)]


def flags(name: str, value: object) -> Iterator[str]:
    """The arguments that stand for one keyword."""
    flag = "--" + name.replace("_", "-")
    if value is None or value is False:
        return
    if value is True:
        yield flag
    elif isinstance(value, str | bytes | os.PathLike):
        yield f"{flag}={os.fsdecode(value)}"
    elif name == "time" and isinstance(value, tuple | list):
        yield f"{flag}=" + "..".join("" if bound is None else str(bound) for bound in value)
    elif name != "time" and isinstance(value, Iterable):
        for item in value:
            yield from flags(name, item)
    else:
        yield f"{flag}={value}"
