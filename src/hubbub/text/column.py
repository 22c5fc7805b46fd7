"""Any column of texts as one Arrow array, and that array as bytes."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from itertools import count
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from hubbub.errors import HubbubError
from hubbub.missing import is_missing
from hubbub.text.kernels.compiled import read_only
from hubbub.text.kernels.interpreted import ReluctantKernel

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_SAMPLED, _GLANCE = 4096, 32  # Texts whose lengths are taken, and of those, whose bytes.
TextColumn: TypeAlias = list | pa.LargeStringArray


def as_texts(texts: Any) -> pa.LargeStringArray:
    """A list or a NumPy, pandas, Polars or Arrow column as Arrow text, with "" where it is missing.

    >>> as_texts(["late again", None]).to_pylist()
    ['late again', '']
    """
    column = as_column(texts)
    return _from_list(column) if isinstance(column, list) else column


def as_column(texts: Any) -> TextColumn:
    """As `as_texts`, but Python's objects are left in a list, to be converted a block at a time."""
    if isinstance(texts, list):
        return texts
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        return _from_arrow(texts)
    _refuse_all_but_a_column(texts)
    if _is_series(texts, "polars"):
        return _from_arrow(texts.to_arrow())
    is_pandas = _is_series(texts, "pandas")
    if is_pandas and getattr(texts.dtype, "storage", None) == "pyarrow":
        return _from_arrow(pa.array(texts))
    return texts.tolist() if isinstance(texts, np.ndarray) or is_pandas else list(texts)


def rough_offsets(column: TextColumn) -> np.ndarray:
    """About where each text starts, and the last ends, in bytes. A long list is only sampled."""
    if not isinstance(column, list):
        return buffers_of(column)[1]
    step = len(column) // _SAMPLED + 1
    sizes = np.array([0, *map(length_hint, column[::step])], np.int64)
    if len(column) >= _GLANCE**2:  # Enough for threads. A letter of Arabic is two bytes of work.
        glance = "".join(map(str, column[:: len(column) // _GLANCE])) or " "
        sizes = sizes * len(glance.encode(errors="replace")) // len(glance)
    offsets = sizes.repeat(step)[step - 1 : step + len(column)]
    return offsets.cumsum(out=offsets)


def buffers_between(column: TextColumn, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """`buffers_of` those rows."""
    if isinstance(column, list):
        return encoded(column[first:last], first)
    data, offsets = buffers_of(column)
    return data, offsets[first : last + 1]


def buffers_of(texts: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """The UTF-8 bytes, and the len(texts) + 1 offsets into them, without a copy."""
    if not len(texts):
        return read_only([], np.uint8), read_only([0], np.int64)
    _, offsets, data = texts.buffers()
    return (
        read_only(np.frombuffer(data or b"", np.uint8)),
        read_only(np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)),
    )


def from_buffers(data: np.ndarray | bytes, offsets: np.ndarray) -> pa.LargeStringArray:
    """The reverse of `buffers_of`."""
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
    )


def take_texts(texts: pa.LargeStringArray, rows: np.ndarray) -> pa.LargeStringArray:
    """Arrow's own `take` would first import all its compute functions, and pandas."""
    data, offsets = buffers_of(texts)
    rows = np.asarray(rows, np.int64)
    sources, starts = offsets[:-1][rows], np.zeros(len(rows) + 1, np.int64)
    np.cumsum(offsets[1:][rows] - sources, out=starts[1:])
    taken = np.empty(starts[-1], np.uint8)
    _copy_texts(taken, starts, data, sources)
    return from_buffers(taken, starts)


@ReluctantKernel
def _copy_texts(out: np.ndarray, starts: np.ndarray, data: np.ndarray, sources: np.ndarray) -> None:
    for row in range(len(sources)):
        shift = sources[row] - starts[row]
        for at in range(starts[row], starts[row + 1]):
            out[np.uint64(at)] = data[np.uint64(at + shift)]


def _is_series(column: Any, library: str) -> bool:
    """Without importing the library: if it hasn't been, this is nothing of its."""
    return library in sys.modules and isinstance(column, sys.modules[library].Series)


def _refuse_all_but_a_column(texts: Any) -> None:
    if isinstance(texts, str | bytes):
        raise HubbubError("Expected a list of texts but got one text. Put it in a list: [text].")
    if isinstance(texts, Mapping | os.PathLike) or not isinstance(texts, Iterable):
        raise HubbubError(f"Expected a list or a column of texts, not {type(texts).__name__}.")
    if len(getattr(texts, "shape", [0])) != 1:
        raise HubbubError(
            'Expected one column of texts but got a table. Choose the column: table["text"].'
        )


def _from_arrow(column: pa.Array | pa.ChunkedArray) -> pa.LargeStringArray:
    if column.type != pa.large_string():
        if pa.types.is_dictionary(column.type) and column.type.value_type in _TEXT_TYPES:
            column = column.cast(pa.dictionary(pa.int64(), pa.large_string()))
        elif column.type not in _TEXT_TYPES:
            return from_buffers(*encoded(column.to_pylist()))
        column = column.cast(pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return _without_nulls(column)


def _without_nulls(column: pa.Array | pa.ChunkedArray) -> pa.LargeStringArray:
    if not column.null_count:
        return column
    return column.fill_null(as_texts([""])[0])  # Given a plain "", Arrow would import pandas.


def _from_list(texts: list) -> pa.LargeStringArray:
    # Arrow's own conversion imports pandas if it is installed, which takes longer than this.
    if len(texts) >= (64 if "pandas" in sys.modules else 200_000):
        with suppress(pa.ArrowException, UnicodeError):
            return _without_nulls(pa.array(texts, pa.large_string(), from_pandas=True))
    return from_buffers(*encoded(texts))


def encoded(texts: list, first_row: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Python's objects, as `buffers_of` would give them."""
    try:
        return _end_to_end(map(str.encode, texts), len(texts))
    except (TypeError, UnicodeError):  # Some text must be mended, or named in an error.
        return _end_to_end(map(_encode, texts, count(first_row)), len(texts))


def _end_to_end(parts: Iterable[bytes], rows: int) -> tuple[np.ndarray, np.ndarray]:
    data, offsets = BytesIO(), np.zeros(rows + 1, np.int64)
    np.fromiter(map(data.write, parts), np.int64, rows).cumsum(out=offsets[1:])
    return np.frombuffer(data.getvalue(), np.uint8), read_only(offsets)


def _encode(text: Any, row: int) -> bytes:
    if isinstance(text, str):
        try:
            return text.encode()
        except UnicodeEncodeError:
            # Half an emoji, as left by a cut in UTF-16. One character for one keeps offsets right.
            return "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in text).encode()
    if isinstance(text, bytes):
        return text.decode(errors="replace").encode()
    if is_missing(text):
        return b""
    raise HubbubError(
        f"Expected texts, but row {row} holds the {type(text).__name__} {text!r:.40}. "
        "Check that this is the column of texts, or convert its values to str."
    )
