"""Reads the hand-written specs. They are checked when the crate is built, so this takes them on trust."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SPECS = Path(__file__).resolve().parent.parent / "specs"

Table = dict[str, Any]


def listed(value: Any) -> list[Any]:
    """A list as it is, and any other value as a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Field:
    """Some bits of an instruction, or whether they have one value."""

    #: Each piece's first bit, its width, and whether it is inverted. The lowest piece is first.
    pieces: tuple[tuple[int, int, bool], ...]
    equals: int | None = None

    @staticmethod
    def parse(stated: Any) -> "Field":
        pieces = []
        equals = None
        for piece in map(str, listed(stated)):
            bits, _, value = piece.partition("==")
            first, _, end = bits.strip("! ").partition("..")
            pieces.append((int(first), int(end) - int(first) if end else 1, bits.startswith("!")))
            equals = int(value.split("|")[0], 0) if value else None
        return Field(tuple(pieces), equals)

    @functools.cached_property
    def width(self) -> int:
        return 1 if self.equals is not None else sum(width for _, width, _ in self.pieces)

    @functools.cached_property
    def places(self) -> list[int]:
        return [place for first, width, _ in self.pieces for place in range(first, first + width)]

    def get(self, word: int) -> int:
        """The bits as they are stored."""
        return sum((word >> place & 1) << bit for bit, place in enumerate(self.places))

    def put(self, word: int, value: int) -> int:
        """`word` with this field changed. A test is made to hold by 1, and left alone by 0."""
        if self.equals is not None:
            if not value:
                return word
            value = self.equals
        for first, width, inverted in self.pieces:
            mask = (1 << width) - 1
            word = word & ~(mask << first) | ((~value if inverted else value) & mask) << first
            value >>= width
        return word


def satisfy(word: int, tests: Any) -> int:
    """`word`, changed to pass each of the tests."""
    for test in listed(tests):
        word = Field.parse(test).put(word, 1)
    return word


REGISTERS = ("vector", "scalar", "source")
NUMBERS = ("decimal", "signed", "hex", "signed_hex", "constant", "double")


class Operand:
    """One thing that an instruction's text may show."""

    def __init__(self, name: str, stated: Any) -> None:
        self.name = name
        self.stated: Table = stated if isinstance(stated, dict) else {"flag": stated}
        kinds = (*REGISTERS, *NUMBERS, "flag", "list", "names", "style")
        self.kind = next(kind for kind in kinds if kind in self.stated)
        self.field = Field.parse(self.stated["bits" if self.kind == "style" else self.kind])
        self.by = [Field.parse(part) for part in listed(self.stated.get("by"))]
        parts = [Field.parse(part) for part in self.stated.get("parts", {}).values()]
        #: Every bit that has a say in what it shows.
        self.places = [place for field in [self.field, *self.by, *parts] for place in field.places]

    def put(self, word: int, value: int) -> int:
        return self.field.put(word, value >> self.stated.get("shift", 0))


@dataclass
class Form:
    """One way in which a family's instructions are laid out."""

    name: str
    #: Words to start from, without their opcode.
    starts: list[int]
    bytes: int
    operands: list[Operand]
    text: str | None
    #: Whether a source may be a literal. LLVM crashes on one where it may not.
    literals: bool
    #: The operands that it states itself, and does not have from its family.
    own: frozenset[str]

    @functools.cached_property
    def entangled(self) -> list[int]:
        """The bits that widths depend on, if they are so many that LLVM lacks a variant for some of their values."""
        places = sorted(
            {place for operand in self.operands for part in operand.by if part.equals is None for place in part.places}
        )
        return places if len(places) >= 10 else []


@dataclass
class Family:
    name: str
    pattern: str
    opcode: Field
    is_second: bool
    forms: list[Form]
    #: The longer patterns, which take some of this one's opcodes.
    rivals: list[str]
    #: The bits that choose between its forms.
    tested: frozenset[int]


@dataclass
class Target:
    name: str
    generation: str
    parent: str | None


def merge(base: Table, over: Table, depth: int) -> Table:
    """Lays `over` on `base`, key by key down to `depth`. `false` is kept, to hide what `like` would bring."""
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value, depth - 1) if both and depth > 1 else value
    return merged


@functools.cache
def stated(generation: str) -> Table:
    return tomllib.loads((SPECS / f"{generation}.toml").read_text(encoding="utf-8-sig"))


def inherited(generation: str) -> Table:
    own = stated(generation)
    return merge(inherited(own["extends"]), own, 4) if "extends" in own else own


def flatten(section: Table, name: str) -> Table:
    """A family or form, with what it is `like`."""
    own: Table = section[name]
    return merge(flatten(section, own["like"]), own, 2) if own.get("like") else own


def form(name: str, family: Table, own: Table) -> Form:
    operands = {**family["operands"], **own.get("operands", {})}
    pattern = int(family["pattern"], 2) << 32 - len(family["pattern"])
    when = listed(family.get("when") or None) + listed(own.get("when"))
    tries = [[*listed(family.get("tries") or None), None], [*listed(own.get("tries") or None), None]]
    starts = [satisfy(satisfy(satisfy(pattern, first), second), when) for first in tries[0] for second in tries[1]]
    present = [Operand(key, value) for key, value in operands.items() if value is not False]
    size = family["bytes"] + own.get("adds", 0)
    literals = bool(own.get("literals", family.get("literals", True)))
    return Form(
        name, list(dict.fromkeys(starts)), size, present, own.get("text"), literals, frozenset(own.get("operands", {}))
    )


@functools.cache
def families(generation: str) -> list[Family]:
    spec = inherited(generation)
    tables = {name: flatten(spec["families"], name) for name, table in spec["families"].items() if table}
    seconds = [table.get("second") for table in tables.values()]
    found = []
    for name, table in tables.items():
        variants = {each: flatten(spec["forms"], each) for each in listed(table.get("forms") or None)}
        forms = [form(each, table, own) for each, own in {"text": {}, **variants}.items()]
        pattern = table["pattern"]
        patterns = [other["pattern"] for other in tables.values() if not other.get("when")]
        rivals = [other for other in patterns if other != pattern and other.startswith(pattern)]
        tests = [test for own in [table, *variants.values()] for test in listed(own.get("when") or None)]
        tested = frozenset(place for test in tests for place in Field.parse(test).places)
        found.append(Family(name, pattern, Field.parse(table.get("opcode")), name in seconds, forms, rivals, tested))
    return found


def targets() -> dict[str, Target]:
    """The targets that have rows of their own."""
    return {
        name: Target(name, path.stem, target.get("parent"))
        for path in sorted(SPECS.glob("*.toml"))
        for name, target in stated(path.stem)["targets"].items()
        if "same_as" not in target
    }
