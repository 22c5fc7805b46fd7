"""What the text kernels share: how they are compiled, a few machine operations, and threads."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise, starmap
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

Result = TypeVar("Result")

# Kernels never allocate, so they can do without Numba's reference counts, which would otherwise
# cost two atomic operations for each array handed to a helper.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_INTERNAL: dict[str, Any] = {**_LEAN, "no_cpython_wrapper": True}
helper: Any = njit(**_INTERNAL)  # Called only by kernels.
inlined: Any = njit(forceinline=True, **_INTERNAL)
_operation: Any = intrinsic

PADDING = 16  # Spare bytes after a buffer, so that a kernel can read eight at a time.
WINDOW = 64  # Bytes that `bits_between` reads.
LOOKAHEAD = 32  # How many look-ups ahead a hash table's memory is asked for.
MOST_THREADS = 8  # Each has a vocabulary of its own, and merging them is serial.
EACH_BYTE = 0x0101010101010101
TOP_BITS = -0x7F7F7F7F7F7F7F80  # 0x80 in each byte.

# Drawn afresh in each process, so that no file is slow every time. No result depends on it.
HASH_FACTOR = (0x1E3779B97F4A7C15 ^ int.from_bytes(os.urandom(4)) << 16) | 1


class _KernelCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own would first import all that it can compile, and SciPy's linalg."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Callable) -> Any:
    """Compiled at its first call. The result is kept on disk, if there is anywhere to write."""
    compiled: Any = njit(nogil=True, **_LEAN)(function)
    with suppress(RuntimeError):  # Numba's "no locator available".
        compiled._cache = _KernelCache(function)
    return compiled


def is_kept(compiled: Any) -> bool:
    """Whether some process has left this kernel's machine code on disk."""
    cache = compiled._cache
    return isinstance(cache, _KernelCache) and bool(cache._cache_file._load_index())


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), ir.IntType(width).as_pointer())


@_operation
def byte_at(typing: Any, data: Any, at: Any) -> Any:
    """data[at] as an int64, without the test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte = builder.load(_address(context, builder, signature, arguments, 8))
        return builder.zext(byte, ir.IntType(64))

    return types.int64(data, types.int64), build


@_operation
def eight_at(typing: Any, data: Any, at: Any) -> Any:
    """The eight bytes from data[at] as one int64, the first byte lowest."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, 64), align=1)

    return types.int64(data, types.int64), build


@_operation
def put_eight(typing: Any, data: Any, at: Any, eight: Any) -> Any:
    """The reverse of `eight_at`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, 64), align=1)
        return context.get_dummy_value()

    return types.void(data, types.int64, types.int64), build


@_operation
def bits_before(typing: Any, flags: Any) -> Any:
    """How many of the 64 bits come before the lowest that is set."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), build


@_operation(prefer_literal=True)
def bits_between(typing: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """A bit for each of the WINDOW bytes from data[at], set if the byte is from low to high."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), WINDOW)
        address = _address(context, builder, signature, arguments, 8)
        window = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        first, last = (bound.literal_value for bound in signature.args[2:])
        past_first = builder.sub(window, vector(first))
        inside = builder.icmp_unsigned("<=", past_first, vector(last - first))
        return builder.bitcast(inside, ir.IntType(WINDOW))

    return types.int64(data, types.int64, low, high), build


@_operation
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start fetching array.flat[at] into the processor's cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, 8)
        number = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(call, [address, number(0), number(3), number(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), build


@inlined
def bytes_before(flags: int) -> int:
    """How many of the eight bytes come before the first that is not zero."""
    return bits_before(flags) >> 3


@inlined
def plus(first: int, second: int) -> Any:
    """A sum that wraps round. The compiler may assume that a signed one never does."""
    return np.int64(np.uint64(first) + np.uint64(second))


@inlined
def between(eight: int, low: int, high: int) -> int:
    """The top bit of each of eight bytes that is ASCII and from low to high."""
    seven = eight & ~TOP_BITS
    from_low = plus(seven, (0x80 - low) * EACH_BYTE)
    past_high = plus(seven, (0x7F - high) * EACH_BYTE)
    return from_low & ~past_high & ~eight & TOP_BITS


@inlined
def stir(value: int, factor: int) -> int:
    value *= factor
    return value ^ (value >> 32 & 0xFFFFFFFF)


@inlined
def home_slot(key: int, factor: int, slots: int) -> int:
    """Where the search for a key begins, in a table of any size below 2**31."""
    return ((stir(key, factor) * factor >> 32 & 0xFFFFFFFF) * slots) >> 32


def read_only(array: Any, dtype: Any = None) -> np.ndarray:
    """A read-only view: Numba would compile a kernel twice, for writable and for mapped arrays."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


def with_room(array: np.ndarray, used: int, more: int) -> np.ndarray:
    """The array, or else a longer one that starts with its `used` items."""
    if used + more <= len(array):
        return array
    longer = np.empty(2 * (used + more), array.dtype)
    longer[:used] = array[:used]
    return longer


def spans_of(starts: np.ndarray, parts: int) -> list[tuple[int, int]]:
    """Cut the rows that `starts` bounds into at most `parts` runs of about equal content."""
    rows = len(starts) - 1
    if parts <= 1:
        return [(0, rows)]
    marks = np.linspace(starts[0], starts[-1], parts + 1)[1:-1].astype(np.int64)
    return list(pairwise(sorted({0, *np.searchsorted(starts, marks).tolist(), rows})))


def thread_spans(starts: np.ndarray, least: int = 200_000) -> list[tuple[int, int]]:
    """A run of rows for each thread, where there is enough content to be worth one."""
    return spans_of(starts, threads_for(int(starts[-1] - starts[0]) // least))


def threads_for(jobs: int) -> int:
    return max(1, min(jobs, config.NUMBA_NUM_THREADS, MOST_THREADS))  # type: ignore[attr-defined]


def in_threads(job: Callable[..., Result], arguments: Iterable[tuple]) -> list[Result]:
    """`job(*each)` for each tuple of arguments, side by side."""
    first, *others = arguments
    if not others:
        return [job(*first)]
    with ThreadPoolExecutor(min(len(others), MOST_THREADS)) as pool:
        running = [pool.submit(job, *each) for each in others]
        return [job(*first), *(future.result() for future in running)]


def in_order(job: Callable[..., Result], arguments: Sequence[tuple]) -> Iterator[Result]:
    """The same, but each result can be used and dropped while the threads work on later ones."""
    if (threads := threads_for(len(arguments))) == 1:
        return starmap(job, arguments)
    pool = ThreadPoolExecutor(threads)
    results = pool.map(lambda each: job(*each), arguments)
    pool.shutdown(wait=False)
    return results
