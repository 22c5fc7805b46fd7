"""Kernels that Python runs as they are written, until compiling them would be worth the wait.

Numba takes seconds to compile the tokenizer, and Python a moment to run it on a hundred posts.
"""

import struct
from collections.abc import Callable
from functools import cache
from operator import getitem
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from hubbub.text.kernels.compiled import (
    WINDOW,
    bits_before,
    bits_between,
    byte_at,
    eight_at,
    is_kept,
    kernel,
    put_eight,
)

ALLOWANCE = 150_000  # Items, for each kernel in each process: a few tenths of a second.
_EACH_CALL = 500  # What a call costs, as items.
_EIGHT = struct.Struct("<q")


@cache
def _digits(low: int, high: int) -> bytes:
    return bytes(b"01"[low <= byte <= high] for byte in range(256))


def _bits_between(data: memoryview, at: int, low: int, high: int) -> int:
    return int(bytes(data[at : at + WINDOW])[::-1].translate(_digits(low, high)), 2)


_OPERATIONS = {
    byte_at: getitem,
    eight_at: lambda data, at: _EIGHT.unpack_from(data, at)[0],
    put_eight: _EIGHT.pack_into,
    bits_before: lambda flags: ((int(flags) - 1) & ~int(flags) & (1 << 64) - 1).bit_length(),
    bits_between: _bits_between,
}


class ReluctantKernel:
    """A `kernel` on whole numbers, whose work is in proportion to its first argument's length.

    Python's numbers don't wrap round, so it must mask off any bits past the 64th.
    """

    def __init__(self, function: Callable) -> None:
        self.compiled, self._allowance = kernel(function), ALLOWANCE

    def __call__(self, *arguments: Any) -> Any:
        if self._allowance > 0 and is_kept(self.compiled):
            self._allowance = 0
        self._allowance -= len(arguments[0]) + _EACH_CALL
        return self.interpreted(*arguments) if self._allowance > 0 else self.compiled(*arguments)

    def interpreted(self, *arguments: Any) -> Any:
        return _for_python(self.compiled)(*map(_for_python, arguments))


def _for_python(value: Any) -> Any:
    """What stands for a kernel's argument, or for a global that it names."""
    if isinstance(value, np.ndarray):
        return value.data  # Its items are plain ints. NumPy's keep their width, as Numba's don't.
    if isinstance(value, tuple):
        return tuple(map(_for_python, value))
    if is_jitted(value):
        code, names = value.py_func.__code__, value.py_func.__globals__
        used = {name: _for_python(names[name]) for name in code.co_names if name in names}
        return FunctionType(code, used)
    return _OPERATIONS.get(value, value) if callable(value) else value
