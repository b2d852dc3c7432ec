"""Learns an instruction's register operands, by giving each field its own number and seeing where that is printed."""

import re

from probe import Found, Subject
from spec import REGISTERS, Operand

FIRST_VECTOR = 256
#: The source that stands for 1/(2 pi), whose text differs the most between types.
INVERSE_TWO_PI = 248
LITERAL = 255


def pattern(number: int) -> str:
    return rf"(?:-|sext\()?\|?\b([vsa])(?:{number}\b|\[{number}:(\d+)\])(\.[lh])?!?\|?\)?"


def width(match: re.Match[str], number: int) -> int:
    return int(match[2]) - number + 1 if match[2] else 1


def selections(operand: Operand, word: int) -> list[int]:
    """`word` with each value of the fields that the operand's width may depend on."""
    words = [word]
    for part in operand.by:
        words = [part.put(each, value) for value in range(1 << part.width) for each in words]
    return words


def place(subject: Subject, operand: Operand, number: int) -> tuple[int, int] | None:
    """The subject's word with the operand set to `number`, and a variant of that word whose text shows it."""
    values = [FIRST_VECTOR + number, number] if operand.kind == "source" else [number]
    placed = [operand.put(subject.word, value) for value in values]
    for allow_complaint in (False, True):
        for word in placed:
            for variant in [word, *selections(operand, word)]:
                match = re.search(pattern(number), subject.text(variant))
                if match and (allow_complaint or "!" not in match[0]):
                    return (word if subject.text(word) else variant), variant
    return None


def widths(subject: Subject, operand: Operand, number: int, word: int) -> str:
    """The operand's width, or its width for each selection: 0 where it is `off`, and `-` where it is left out."""
    shown = subject.text(word)
    match = re.search(pattern(number), shown)
    assert match
    usual = str(width(match, number))
    off = operand.stated.get("off", "off")
    found = []
    for text in map(subject.text, selections(operand, subject.sound_word())):
        if not text:
            found.append(usual)
        elif match := re.search(pattern(number), text):
            found.append(str(width(match, number)))
        elif " null" in text and " null" not in shown:
            found.append(usual)
        else:
            found.append("0" if re.search(rf" {off}\b", text) else "-")
    return "/".join(found) if len(set(found)) > 1 else found[0]


def constant_type(subject: Subject, operand: Operand, word: int) -> str:
    """The type that decides how the operand's constants are printed. That of 32 bits goes unsaid."""

    def literal(value: int) -> str:
        if not subject.form.literals:
            return ""
        return subject.text(operand.put(word, LITERAL) | value << 8 * subject.form.bytes)

    inline = subject.text(operand.put(word, INVERSE_TWO_PI))
    if "0.15915494309189532" in inline:
        return "f64" if " 1.0" in literal(0x3FF00000) else "b64"
    if "0x3118" in inline:
        return "i16"
    if "0x3e22f983" in inline:
        return "bits"
    if "0.15915494" not in inline or "lit(" in literal(0x3F800000) and "lit(" not in literal(0x12340005):
        return ""
    for name, one in (("f16", 0x3C00), ("bf16", 0x3F80)):
        if "lit(" in literal(one):
            return name if "lit(" in literal(0x12340000 | one) else f"2x{name}"
    return ""


def traits(subject: Subject, operand: Operand, number: int, word: int) -> list[str]:
    """What the row says of the operand, after its name."""

    def shown(changed: int) -> str:
        match = re.search(pattern(number), subject.text(changed))
        return match[0] if match else ""

    def with_bit(key: str, value: int = 1) -> str:
        bit = operand.stated.get(key)
        return "" if bit is None else shown(word & ~(1 << bit) | value << bit)

    plain = shown(word)
    found = [size] if (size := widths(subject, operand, number, word)) != "1" else []
    is_wide_enough = operand.kind != "vector" and operand.field.width >= 8
    if is_wide_enough and "v" in shown(operand.put(word, number)):
        found.append("vector")
    elif is_wide_enough and (kind := constant_type(subject, operand, word)):
        found.append(kind)
    if with_bit("acc").startswith("a") and with_bit("acc", 0).startswith("v"):
        found.append("acc")
    elif plain.startswith("a"):
        found.append("agpr")
    elif plain.startswith("s") and operand.kind == "vector":
        found.append("scalar")
    if "." in plain:
        found.append("half")
    if with_bit("neg").startswith("-"):
        found.append("neg")
    if with_bit("sext" if "sext" in operand.stated else "neg").startswith("sext("):
        found.append("sext")
    if "|" in with_bit("abs"):
        found.append("abs")
    return found


def learn(subject: Subject) -> list[Found]:
    """Finds the registers, and leaves each with its own number in the subject's word."""
    operands = [operand for operand in subject.form.operands if operand.kind in REGISTERS]
    # Multiples of four suit every register's alignment. With 16 among them, the modifier `a16` would pass for one.
    numbers = {operand.name: 20 + 4 * index for index, operand in enumerate(operands)}
    present = []
    for operand in operands:
        if placed := place(subject, operand, numbers[operand.name]):
            present.append(operand)
            # Prefer the word that shows the most.
            subject.word = max(reversed(placed), key=lambda word: subject.text(word).count(","))
    found = []
    for operand in present:
        number = numbers[operand.name]
        words = [subject.word, *selections(operand, subject.word)]
        word = next((word for word in words if re.search(pattern(number), subject.text(word))), None)
        if word is None:
            raise LookupError(f"`{operand.name}` was found, and is gone from `{subject.text(subject.word)}`")
        row_text = ":".join([operand.name, *traits(subject, operand, number, word)])
        is_off = word != subject.word and re.search(r"[:/]0\b", row_text)
        found.append(Found(row_text, pattern(number) + (r"|\boff\b" if is_off else ""), (word ^ subject.word).__xor__))
    return found
