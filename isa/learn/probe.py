"""What the two kinds of probe share: an instruction whose bits can be changed, and a thing found in its text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from llvm import Disassembler
from spec import Family, Form


class Subject:
    """One opcode in one form."""

    def __init__(self, llvm: Disassembler, family: Family, form: Form, opcode: int) -> None:
        self.family = family
        self.form = form
        self.mnemonic = ""
        self.word = 0
        self._start = 0
        self._llvm = llvm
        self._opcode_bits = family.opcode.put(0, opcode)
        self._other_bits = family.opcode.put(-1, 0)
        self._texts: dict[int, str] = {}

    def find_start(self) -> bool:
        """Looks for a word that LLVM reads, with as few complaints as can be."""
        top = f"{(self.form.starts[0] | self._opcode_bits) & 0xFFFFFFFF:032b}"
        if top.startswith(tuple(self.family.rivals)):
            return False
        # Where LLVM reads fewer bytes than the form has, it has read them as something else.
        readable = [start for start in self.form.starts if self._llvm.length(self._whole(start)) >= self.form.bytes]
        if readable:
            self.word = min(readable, key=lambda start: (self._read(start).count("/*"), -self._variety(start)))
            self._start = self.word
            self.mnemonic = self._read(self.word).split()[0]
        return bool(readable)

    def _variety(self, word: int) -> int:
        """How many sets of widths are one bit away from `word`.

        If LLVM has no variant of an image instruction for both its data and its address, it sizes neither. So each
        width can be learnt only from a word in which the other is sound, and such a word has the most variety.
        """
        texts = (self._read(word ^ 1 << place) for place in self.form.entangled)
        return len({tuple(re.findall(r"\bv\[?[\d:]+", text)) for text in texts if text})

    def sound_word(self) -> int:
        """The word, with the bits that widths depend on as they were at the start."""
        mask = sum(1 << place for place in self.form.entangled)
        return self.word & ~mask | self._start & mask

    def has_wide_gap(self) -> bool:
        """Whether LLVM has put two spaces after the name."""
        return any(text.startswith(f"{self.mnemonic}  ") and "/*" not in text for text in self._texts.values())

    def _whole(self, word: int) -> int:
        return word & self._other_bits | self._opcode_bits

    def _read(self, word: int) -> str:
        word = self._whole(word)
        if word not in self._texts:
            halves = self._llvm.text(word).split(" :: ")
            self._texts[word] = halves[-1 if self.family.is_second else 0]
        return self._texts[word]

    def text(self, word: int) -> str:
        """The text of `word`, or nothing if it is not this instruction. A comment becomes a `!`."""
        text = self._read(word)
        if text.partition(" ")[0] != self.mnemonic:
            return ""
        return re.sub(r"/\*.*?\*/", "!", text) if "/*" in text else text


@dataclass
class Found:
    """Something that the instruction's text shows."""

    #: How the row states it.
    row_text: str
    #: Finds it in LLVM's text.
    pattern: str
    #: Changes a word so that the text shows it.
    show: Callable[[int], int] = field(default=lambda word: word)
