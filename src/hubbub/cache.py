"""Arrays that are slow to compute, kept on disk and mapped. They may be deleted or damaged.

A folder has a file for each flat array, and an index of their sizes and checksums. The index is
written last, so what a stopped writer left is past the end of what anyone reads. Nothing is synced:
what a power cut spoils fails its checksum, and is computed again.
"""

import hashlib
import json
import mmap
import shutil
import threading
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from filelock import FileLock
from isal.isal_zlib import crc32

from hubbub.stamps import code_stamp

Arrays = dict[str, np.ndarray]
_CHECKED_AT_ONCE = 1 << 23  # Bytes.
_MADV_DONTNEED = getattr(mmap, "MADV_DONTNEED", None)  # Windows has none.
_mapped_arrays: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
_listing = threading.Lock()


class _Extent(NamedTuple):
    """What the index says of one array's file."""

    dtype: str
    size: int = 0  # Bytes.
    checksum: int = 0


class CachedArrays:
    """The arrays in `folder` that were made from `inputs`. Safe between processes, not threads."""

    def __init__(self, folder: Path, inputs: str) -> None:
        self.folder, self._inputs = folder, inputs
        self._checked: dict[str, _Extent] = {}

    def read(self) -> Arrays | None:
        """Mapped, or None unless they are whole. Only what is new to this object is checked."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            index = json.loads((self.folder / "index.json").read_bytes())
            extents = {name: _Extent(*extent) for name, extent in index["arrays"].items()}
            if index["inputs"] == self._stamp(extents):
                arrays = {name: _mapped(self._path(name), extents[name]) for name in extents}
                with ThreadPoolExecutor() as threads:
                    if all(threads.map(self._is_whole, extents, extents.values(), arrays.values())):
                        self._checked = extents
                        return arrays
        self._checked = {}
        return None

    def write(self, pieces: Iterable[Arrays], *, append: bool = False) -> Arrays | None:
        """Returns all the arrays, mapped, or None if the disk is full or read-only."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "writing.lock"):
                if not append or self.read() is None:
                    self._clear()
                self._write_index(self._extend(pieces))
                return self.read()
        return None

    def _clear(self) -> None:
        self._checked = {}
        # Unlinked and not emptied, since another process may have them mapped.
        for path in self.folder.iterdir():
            if path.suffix != ".lock":
                path.unlink(missing_ok=True)

    def _extend(self, pieces: Iterable[Arrays]) -> dict[str, _Extent]:
        extents, opened = dict(self._checked), dict[str, BinaryIO]()
        with ExitStack() as stack:
            for piece in pieces:
                for name, array in piece.items():
                    dtype, size, checksum = extents.get(name, _Extent(array.dtype.str))
                    if name not in opened:
                        self._path(name).touch()
                        opened[name] = stack.enter_context(self._path(name).open("r+b"))
                        opened[name].seek(size)
                    data = np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data
                    opened[name].write(data)
                    extents[name] = _Extent(dtype, size + len(data), crc32(data, checksum))
        return extents

    def _write_index(self, extents: dict[str, _Extent]) -> None:
        draft = self.folder / "index.draft"
        draft.write_text(json.dumps({"inputs": self._stamp(extents), "arrays": extents}), "ascii")
        draft.replace(self.folder / "index.json")

    def _is_whole(self, name: str, extent: _Extent, array: np.ndarray) -> bool:
        data, known = array.view(np.uint8), self._checked.get(name, _Extent(extent.dtype))
        is_continued = _checksum(data[known.size :], known.checksum) == extent.checksum
        return is_continued or _checksum(data, 0) == extent.checksum

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.bin"

    def _stamp(self, extents: dict[str, _Extent]) -> str:
        dtypes = {name: extent.dtype for name, extent in extents.items()}
        return hashlib.sha256(f"{self._inputs} {dtypes}".encode()).hexdigest()


def cached(folder: Path, inputs: str, compute: Callable[[], Iterable[Arrays]]) -> Arrays:
    """`compute` gives flat arrays piece by piece, so that they need never be in memory whole."""
    arrays = read_cached(folder, inputs) or write_cached(folder, inputs, compute())
    if arrays is None:  # A full or read-only disk only costs memory and time.
        pieces = list(compute())
        names = {name for piece in pieces for name in piece}
        arrays = {name: np.concatenate([p[name] for p in pieces if name in p]) for name in names}
    return arrays


def read_cached(folder: Path, inputs: str) -> Arrays | None:
    """What was written from these `inputs`, and with today's tokenizer."""
    return CachedArrays(folder, f"{code_stamp('text')} {inputs}").read()


def write_cached(folder: Path, inputs: str, pieces: Iterable[Arrays]) -> Arrays | None:
    return CachedArrays(folder, f"{code_stamp('text')} {inputs}").write(pieces)


def clear(folder: Path) -> bool:
    """Delete a whole cache. False if anything but a lock stays, as an open file does on Windows."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        for path in folder.rglob("*"):
            if path.is_file() and path.suffix != ".lock":
                path.unlink(missing_ok=True)  # It stayed, or a page has written it since.
    except OSError:
        return False
    return True


def let_go(array: np.ndarray) -> None:
    """Take a mapped array out of this process's memory. What is read again comes back."""
    base: Any = array
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, mmap.mmap) and _MADV_DONTNEED is not None:
        base.madvise(_MADV_DONTNEED)


def let_go_of_all() -> None:
    with _listing:
        arrays = list(_mapped_arrays.values())
    for array in arrays:
        let_go(array)


def _mapped(path: Path, extent: _Extent) -> np.ndarray:
    dtype = np.dtype(extent.dtype)
    if dtype.kind not in "biuf":
        raise ValueError("a cache holds only numbers")
    if not extent.size:
        return np.empty(0, dtype)
    array = np.memmap(path, dtype, "r", shape=extent.size // dtype.itemsize)
    with _listing:
        _mapped_arrays[id(array)] = array
    return np.asarray(array)


def _checksum(data: np.ndarray, checksum: int) -> int:
    for start in range(0, len(data), _CHECKED_AT_ONCE):
        checksum = crc32(data[start : start + _CHECKED_AT_ONCE].data, checksum)
        let_go(data)
    return checksum
