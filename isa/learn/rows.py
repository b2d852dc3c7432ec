"""Learns a target's rows: for each opcode of each family, its name and what its text shows in each form."""

import re
from dataclasses import dataclass, field

import modifiers
import registers
from llvm import Disassembler
from probe import Found, Subject
from spec import Family, Target, families

SUFFIX = re.compile(r"(_e32|_e64)?(_dpp|_sdwa)?$")


@dataclass(frozen=True)
class Row:
    name: str
    #: The text of each form that the opcode has.
    forms: tuple[tuple[str, str], ...]


@dataclass
class Learnt:
    rows: dict[str, dict[int, Row]] = field(default_factory=dict)
    names: modifiers.Names = field(default_factory=dict)
    #: Text that the spec has no operand for.
    unexplained: list[str] = field(default_factory=list)


def comes_before(subject: Subject, one: Found, other: Found) -> bool:
    """Whether `one` is printed first. Two that never show together are in no order."""
    text = subject.text(one.show(other.show(subject.word)))
    first, second = re.search(one.pattern, text), re.search(other.pattern, text)
    return bool(first and second and first.start() < second.start())


def in_order(subject: Subject, found: list[Found]) -> list[Found]:
    """Puts what was found in the order of the text, with the words and brackets that no field accounts for."""
    rest = text = subject.text(subject.word)
    placed: list[tuple[int, Found]] = []
    hidden = []
    for each in found:
        if match := re.search(each.pattern, rest):
            placed.append((match.start(), each))
            rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
        else:
            hidden.append(each)
    for match in re.finditer(r"(?<= )[^\0 ,[]+|[][]", rest):
        has_comma = text[match.end() :].startswith(",") or text[: match.start()].endswith(", ")
        word = match[0] if match[0] in "[]" else f"'{match[0]}'" if has_comma else f"({match[0]})"
        placed.append((match.start(), Found(word, modifiers.whole(match[0]))))
    ordered = [each for _, each in sorted(placed, key=lambda pair: pair[0])]
    for each in hidden:
        later = (index for index, other in enumerate(ordered) if comes_before(subject, each, other))
        ordered.insert(next(later, len(ordered)), each)
    return ordered


def form_text(subject: Subject, names: modifiers.Names) -> str:
    if subject.form.text:
        return subject.form.text
    found = registers.learn(subject) + modifiers.learn(subject, names)
    words = [each.row_text for each in in_order(subject, found)]
    return " ".join(["()", *words] if subject.has_wide_gap() else words)


def overlooked(subject: Subject, text: str) -> list[str]:
    """Each text in which a bit that the row does not use has brought out one more word."""
    names = {word.partition(":")[0] for word in text.split()}
    used = {place for operand in subject.form.operands if operand.name in names for place in operand.places}
    unused = sorted(set(range(8 * subject.form.bytes)) - used - subject.family.tested)
    words = len(subject.text(subject.word).split())
    changed = {place: subject.text(subject.word ^ 1 << place) for place in unused}
    return [f"{each} (bit {place})" for place, each in changed.items() if len(each.split()) > words and "!" not in each]


def row(llvm: Disassembler, family: Family, opcode: int, learnt: Learnt) -> Row | None:
    name = ""
    forms: dict[str, str] = {}
    for form in family.forms:
        subject = Subject(llvm, family, form, opcode)
        if not subject.find_start():
            continue
        name = name or SUFFIX.sub("", subject.mnemonic)
        text = form_text(subject, learnt.names)
        if forms and "!" in text:
            # LLVM complains of the very bits that choose this form, so the target lacks it.
            continue
        unexplained = overlooked(subject, text)
        if not subject.mnemonic.startswith(name) or re.search(r"['(][^ ]*[!\d]", text):
            unexplained.append(f"{subject.text(subject.word)} (read as `{text}`)")
        learnt.unexplained += [f"{family.name} {opcode}, {form.name}: {each}" for each in unexplained]
        text = f"{subject.mnemonic.removeprefix(name)} {text}".strip()
        # An instruction that has no use for the form's fields reads as it does without it.
        uses_own_fields = any(word.partition(":")[0] in form.own for word in text.split())
        if text != forms.get("text") or uses_own_fields or form.bytes > family.forms[0].bytes:
            forms[form.name] = text
    return Row(name, tuple(forms.items())) if forms else None


def learn(target: Target) -> Learnt:
    llvm = Disassembler(target.name)
    learnt = Learnt()
    for family in families(target.generation):
        rows = {opcode: row(llvm, family, opcode, learnt) for opcode in range(1 << family.opcode.width)}
        learnt.rows[family.name] = {opcode: row for opcode, row in rows.items() if row}
    return learnt
