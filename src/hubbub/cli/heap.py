"""Keeping glibc's allocator from sitting on freed memory. Other systems have no such settings."""

import ctypes
import sys

_LEAST_MAPPED, _MOST_HEAPS = -3, -8  # M_MMAP_THRESHOLD and M_ARENA_MAX.


def share_one_heap() -> None:
    """Each thread's own would keep tens of freed megabytes."""
    _set(_MOST_HEAPS, 1)


def hand_back_large_arrays() -> None:
    """Otherwise the heap takes arrays as large as any yet freed, so it grows with the posts."""
    _set(_LEAST_MAPPED, 1 << 20)


def _set(option: int, value: int) -> None:
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(option, value)
