"""Writes what a target has learnt, less what it has from its parent."""

import textwrap

from llvm import VERSION
from rows import Learnt, Row


def packed(key: str, items: list[str]) -> str:
    """A list on one line, or else on as few as it needs."""
    line = f"{key} = [{', '.join(items)}]"
    if len(line) <= 120:
        return line
    # The spaces within an item are no places to break at.
    text = " ".join(item.replace(" ", "\0") + "," for item in items)
    lines = textwrap.wrap(text, 116, break_long_words=False, break_on_hyphens=False)
    return "\n".join([f"{key} = [", *("    " + line.replace("\0", " ") for line in lines), "]"])


def groups(family: str, rows: dict[int, Row]) -> list[str]:
    """A table for each set of rows that differ in name alone."""
    grouped: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for opcode, row in rows.items():
        grouped.setdefault(row.forms, []).append(f'{opcode} = "{row.name}"')
    return [
        "\n".join([f"[[rows.{family}]]", *(f'{form} = "{text}"' for form, text in forms), *lines])
        for forms, lines in grouped.items()
    ]


def file(own: Learnt, parent_name: str | None, parent: Learnt) -> str:
    differences = f" It states what differs from {parent_name}." if parent_name else ""
    parts = [f"# Learnt from LLVM {VERSION} by `python3 isa/learn`; do not edit.{differences}"]
    removed = {
        family: [str(opcode) for opcode in rows if opcode not in own.rows.get(family, {})]
        for family, rows in parent.rows.items()
    }
    if lines := [packed(family, opcodes) for family, opcodes in removed.items() if opcodes]:
        parts.append("\n".join(["[remove]", *lines]))
    for family, rows in own.rows.items():
        inherited = parent.rows.get(family, {})
        parts += groups(family, {opcode: row for opcode, row in rows.items() if inherited.get(opcode) != row})
    tables = [
        packed(table, [f'"{names.get(value, "")}"' for value in range(max(names, default=-1) + 1)])
        for table, names in sorted(own.names.items())
        if parent.names.get(table) != names
    ]
    if tables:
        parts.append("\n".join(["[names]", *tables]))
    return "\n\n".join(parts) + "\n"
