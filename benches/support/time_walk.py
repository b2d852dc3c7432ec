"""Prints the seconds that the reference's `walk_decode` takes on a trace in memory, on one thread.

Usage: time_walk.py LIBSQTTREF.so GENERATION FILE.att FIRST_TOKEN    The last is the byte at which the tokens start.
"""

import ctypes
import sys
import time

RING_TOKENS: int = 8192
TOKEN_BYTES: int = 32


def main(library: str, generation: str, path: str, first_token: str) -> None:
    walk = ctypes.CDLL(library).walk_decode
    walk.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_size_t]
    walk.restype = ctypes.c_size_t
    with open(path, "rb", buffering=0) as file:
        file.seek(int(first_token))
        tokens = file.readall()
    ring = ctypes.create_string_buffer(RING_TOKENS * TOKEN_BYTES)

    start = time.perf_counter()
    found = walk(generation.encode(), tokens, len(tokens), ring, RING_TOKENS)
    seconds = time.perf_counter() - start
    if found == 0:
        sys.exit(f"error: the walk found no token in {path}")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
