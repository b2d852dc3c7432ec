"""LLVM's disassembler, called through its C interface."""

import ctypes
import functools
import os
import sys
from pathlib import Path

VERSION = 22
#: Longer than any instruction.
WORD_BYTES = 32


@functools.cache
def library() -> ctypes.CDLL:
    """The shared library in the folder that SQTT_LLVM names."""
    prefix = os.environ.get("SQTT_LLVM")
    found = sorted(Path(prefix).glob(f"lib/libLLVM.so.{VERSION}*")) if prefix else []
    if not found:
        sys.exit(f"error: set SQTT_LLVM to the folder of LLVM {VERSION}, which has lib/libLLVM.so.{VERSION}.*")
    llvm = ctypes.CDLL(str(found[0]))
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
    pointer, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    llvm.LLVMCreateDisasmCPU.restype = pointer
    llvm.LLVMCreateDisasmCPU.argtypes = [text, text, pointer, ctypes.c_int, pointer, pointer]
    llvm.LLVMDisasmInstruction.restype = size
    llvm.LLVMDisasmInstruction.argtypes = [pointer, text, ctypes.c_uint64, ctypes.c_uint64, text, size]
    return llvm


class Disassembler:
    """Reads one target's instructions."""

    def __init__(self, target: str) -> None:
        self._context = library().LLVMCreateDisasmCPU(b"amdgcn-amd-amdhsa", target.encode(), None, 0, None, None)
        self._read = library().LLVMDisasmInstruction
        self._text = ctypes.create_string_buffer(1024)

    def length(self, word: int) -> int:
        """The bytes of the instruction whose bits are `word`, or 0 if LLVM refuses it."""
        code = word.to_bytes(WORD_BYTES, "little")
        return int(self._read(self._context, code, WORD_BYTES, 0, self._text, len(self._text)))

    def text(self, word: int) -> str:
        """Its text, or nothing if LLVM refuses it."""
        return self._text.value.decode().strip() if self.length(word) else ""
