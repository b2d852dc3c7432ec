"""Learns what an instruction shows beside its registers, by changing each field and looking for the expected text."""

import functools
import re

from probe import Found, Subject
from spec import NUMBERS, Operand

#: Each table's names, by value.
Names = dict[str, dict[int, str]]


def whole(text: str) -> str:
    """A pattern for `text` as a word of its own."""
    return rf"(?<= ){re.escape(text)}(?![^ ,])"


def render(operand: Operand, value: int) -> str:
    """A number as the crate prints it, for the few values that are tried."""
    if operand.kind.startswith("signed") and value >> operand.field.width - 1:
        value -= 1 << operand.field.width
    if operand.kind == "double" and not value >> 32:
        return f"lit64({value:#x})"
    is_decimal = operand.kind in ("decimal", "signed") or operand.kind == "constant" and value <= 64
    label: str = operand.stated.get("label", "")
    return label + (str(value) if is_decimal else hex(value))


def number(subject: Subject, operand: Operand) -> Found | None:
    ones = (1 << operand.field.width) - 1
    values = [value for value in dict.fromkeys([1, ones * 6 // 7]) if value]
    # A literal may be longer than this field, in which case the bits above it would show.
    above = 1 << operand.field.places[-1] + 1 if "adds" in operand.stated else 0
    valid = []
    for value in values:
        if text := subject.text(operand.put(subject.word, value) | above):
            if not re.search(whole(render(operand, value)), text):
                return None
            valid.append(value)
    if not valid or len({subject.text(operand.put(subject.word, value)) for value in (0, *valid)}) == 1:
        return None
    at_zero = subject.text(operand.put(subject.word, 0))
    always = operand.stated.get("always", "label" not in operand.stated)
    if at_zero and always != (at_zero.count(" ") == subject.text(operand.put(subject.word, valid[0])).count(" ")):
        return None
    if "label" in operand.stated:
        return Found(
            operand.name, rf"(?<= ){operand.stated['label']}\S+", functools.partial(operand.put, value=valid[0])
        )
    # With no label, only its value tells it from the other operands.
    subject.word = operand.put(subject.word, valid[-1])
    return Found(operand.name, whole(render(operand, valid[-1])))


def flag(subject: Subject, operand: Operand) -> Found | None:
    pattern = whole(operand.stated.get("label", operand.name))
    show = functools.partial(operand.put, value=1)
    stays = operand.field.equals is None and re.search(pattern, subject.text(operand.put(subject.word, 0)))
    return (
        Found(operand.name, pattern, show)
        if not stays and re.search(pattern, subject.text(show(subject.word)))
        else None
    )


def bit_list(subject: Subject, operand: Operand) -> Found | None:
    """A list such as `op_sel:[0,1,0]`. The row gives each item's bit of the field, or `-` for one that has none."""
    pattern = rf"(?<= ){operand.name}:\[([\d,]+)\]"

    def items(word: int) -> list[str] | None:
        match = re.search(pattern, subject.text(word))
        return match[1].split(",") if match else None

    places = operand.field.places
    words = [subject.word, *(subject.word ^ 1 << place for place in places)]
    showing = next((word for word in words if items(word)), None)
    if showing is None:
        return None
    shown = items(showing) or []
    # The list is left out when every item has its usual value.
    usual = "1" if not items(operand.put(showing, -1)) and items(operand.put(showing, 0)) else "0"
    bits = ["-"] * len(shown)
    for bit, place in enumerate(places):
        if subject.text(showing ^ 1 << place):
            changed = items(showing ^ 1 << place) or [usual] * len(shown)
            # A bit that the instruction has no use for can hide the whole list, so the first bit of an item counts.
            bits = [str(bit) if old != new and known == "-" else known for old, new, known in zip(shown, changed, bits)]
    row_text = ":".join([operand.name, "/".join(bits), *(["ones"] if usual == "1" else [])])
    if not items(operand.put(showing, 0)) or not items(operand.put(showing, -1)):
        return Found(row_text, pattern, (showing ^ subject.word).__xor__)
    return Found(f"{row_text}:always", pattern)


def named(subject: Subject, operand: Operand, names: Names) -> Found | None:
    """A field whose values have names, or that has a style of its own."""
    pattern = operand.stated.get("shows") or operand.stated["learn"]
    for value in (1, 0, operand.field.get(subject.word)):
        show = functools.partial(operand.put, value=value)
        if re.search(pattern, subject.text(show(subject.word))):
            break
    else:
        return None
    if "learn" in operand.stated and operand.name not in names:
        values = range(operand.stated.get("most", (1 << operand.field.width) - 1) + 1)
        texts = {value: subject.text(operand.put(subject.word, value)) for value in values}
        matches = {value: re.search(operand.stated["learn"], text) for value, text in texts.items()}
        names[operand.name] = {value: match[0] for value, match in matches.items() if match}
    if operand.kind == "style":
        subject.word = show(subject.word)
    return Found(":".join([operand.name, *lacking_parts(subject, operand)]), pattern, show)


def lacking_parts(subject: Subject, operand: Operand) -> list[str]:
    """`-NAME` for each kind of dependency that the target cannot wait on."""
    if operand.stated.get("style") != "dependencies":
        return []
    waits_on_all = subject.text(operand.put(subject.word, 0))
    return [f"-{part}" for part in operand.stated["parts"] if part not in waits_on_all]


def learn(subject: Subject, names: Names) -> list[Found]:
    found = []
    # Of operands that are two readings of one thing, the first that fits is taken. A style knows best.
    labels = set()
    bare_places: set[int] = set()
    for operand in sorted(subject.form.operands, key=lambda operand: operand.kind != "style"):
        label = operand.stated.get("label")
        is_bare = operand.kind in NUMBERS and not label
        if label in labels or is_bare and bare_places.intersection(operand.field.places):
            continue
        if operand.kind in NUMBERS:
            each = number(subject, operand)
        elif operand.kind == "flag":
            each = flag(subject, operand)
        elif operand.kind == "list":
            each = bit_list(subject, operand)
        elif operand.kind in ("names", "style"):
            each = named(subject, operand, names)
        else:
            continue
        if each:
            found.append(each)
            labels |= {label} - {None}
            if is_bare or operand.kind == "style":
                bare_places.update(operand.field.places)
    return found
