"""Every post of a project. A post's key is its row in all of these arrays."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from hubbub.cache import Arrays, cached
from hubbub.errors import HubbubError
from hubbub.models.columns import one_of
from hubbub.stamps import code_stamp
from hubbub.store.mapped import NO_TIME, Cached, StoredCorpus, times_and_authors, uncounted
from hubbub.store.parts import ORIGINAL, Part, without_na
from hubbub.text.authors import author_keys
from hubbub.text.column import as_texts, from_buffers, take_texts
from hubbub.text.duplicates import duplicate_groups
from hubbub.text.languages import LANGUAGE_COLUMN, detect_languages

_FEW_VALUES = 8  # Comparing with each of so many is quicker than looking every post up.


class Coded(NamedTuple):
    """A column as its distinct values ("" for an empty cell), and each post's position in them."""

    values: pl.Series
    codes: np.ndarray
    of_authors: bool = False  # Then a value is a person, however the name is written.

    def values_among(self, values: Sequence[str]) -> np.ndarray:
        """A mask of its own values that are among these."""
        return one_of(self.values, values, self.of_authors)

    def among(self, values: Sequence[str]) -> np.ndarray:
        """A mask of the posts with one of these values."""
        is_wanted = self.values_among(values)
        if len(wanted := np.flatnonzero(is_wanted)) > _FEW_VALUES:
            return is_wanted[self.codes]
        return np.isin(self.codes, wanted.astype(self.codes.dtype), kind="sort")


class Posts:
    """Never changes: after an import or an erasure the project makes a new one."""

    def __init__(self, parts: list[Part], cache: Path) -> None:
        self.parts = parts
        inputs = " ".join(part.path.stem for part in parts)
        # Not a method: a corpus that pointed back here would keep its files mapped after use.
        self._cached: Cached = lambda name, compute: cached(cache / name, inputs, compute)
        self._size = sum(part.posts for part in parts)
        self._coded: dict[str, Coded] = {}

    def __len__(self) -> int:
        return self._size

    @cached_property
    def corpus(self) -> StoredCorpus:
        return StoredCorpus(self.parts, self._cached)

    @property
    def texts(self) -> pa.LargeStringArray:
        return self.corpus.texts

    @property
    def microseconds(self) -> np.ndarray:
        """Each post's time as int64, or NO_TIME."""
        return self._about["microseconds"]

    @cached_property
    def times(self) -> pl.Series:
        """In UTC; null where a post has none."""
        return _times(self.microseconds)

    @cached_property
    def has_times(self) -> bool:
        return bool(self.microseconds.max(initial=NO_TIME) > NO_TIME)

    @cached_property
    def ids(self) -> pl.Series:
        pieces = [part.read(["id"])["id"] for part in self.parts]
        return pl.concat([pl.Series("id", [], pl.String), *pieces])

    @property
    def authors(self) -> pl.Series:
        return _authors(self._author_names)

    @property
    def groups(self) -> np.ndarray:
        """For each post, the first of its duplicates and retweets (often itself)."""
        return self._duplicates["groups"]

    @property
    def copies(self) -> np.ndarray:
        """For each post, the posts in its group."""
        return self._duplicates["copies"]

    @property
    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that repeat an earlier row's post, and for each the first row of that post."""
        return self._uncounted["repeats"], self._uncounted["firsts"]

    @property
    def unreadable(self) -> np.ndarray:
        """The rows whose text is blank, or only says that the post is gone."""
        return self._uncounted["unreadable"]

    @cached_property
    def columns(self) -> list[str]:
        """The names in the user's files."""
        return list(dict.fromkeys(n for part in self.parts for n in part.schema()))

    @property
    def variables(self) -> list[str]:
        """What posts can be filtered and broken down by: those, and each post's language."""
        return list(dict.fromkeys([*self.columns, LANGUAGE_COLUMN]))

    def column(self, name: str) -> pl.Series:
        """One of the `variables` as text; null where a post's file lacks it, or it is empty."""
        if name not in self.variables:
            names = ", ".join(self.variables)
            raise HubbubError(f"There is no column {name!r}. There are: {names}.")
        if name not in self.columns:
            return self._languages.values.gather(self._languages.codes).alias(name)
        pieces = [_as_text(part, name) for part in self.parts]
        return pl.concat(pieces, rechunk=True).replace("", None).alias(name)

    def coded(self, name: str) -> Coded:
        """The same, in the form that filters and counts need. Spaces round a cell don't count."""
        if name == LANGUAGE_COLUMN and name not in self.columns:
            return self._languages
        if name not in self._coded:
            self._coded[name] = _code(self.column(name), self.names_authors(name))
        return self._coded[name]

    def names_authors(self, column: str) -> bool:
        return any(part.roles()["author"] == column for part in self.parts)

    @cached_property
    def coded_authors(self) -> Coded:
        return _code(self._author_names, of_authors=True)

    @cached_property
    def by_time(self) -> tuple[np.ndarray, np.ndarray]:
        """The posts that have a time, earliest first, and their microseconds."""

        def sort() -> list[Arrays]:
            rows = self.times.arg_sort(nulls_last=True).head(self.times.count()).to_numpy()
            return [{"rows": rows.astype(np.int64), "microseconds": self.microseconds[rows]}]

        arrays = self._cached("times", sort)
        return arrays["rows"], arrays["microseconds"]

    def checked(self, post: object) -> int:
        if not isinstance(post, int | np.integer) or not 0 <= post < len(self):
            raise HubbubError(f"There is no post {post!r}: they are numbered 0 to {len(self) - 1}.")
        return int(post)

    def text(self, post: int) -> str:
        return self.texts[self.checked(post)].as_py()

    def with_duplicates(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """A mask of these posts and all their duplicates."""
        chosen = np.zeros(len(self), bool)
        chosen[self.groups[np.asarray(rows, np.int64)]] = True
        return chosen[self.groups]

    def with_repeats(self, pool: np.ndarray) -> np.ndarray:
        """A repeated row is in no pool, but it is a post that is, and has that post's results."""
        repeats, firsts = self.repeats
        if not len(repeats):
            return pool
        wider = pool.copy()
        wider[repeats] |= pool[firsts]
        return wider

    def table(self, rows: Sequence[int] | np.ndarray) -> pl.DataFrame:
        """What the pages show of some posts: `post`, `text`, `time`, `author` and `copies`."""
        rows = np.asarray(rows, np.int64)
        return pl.DataFrame(
            {
                "post": rows,
                "text": _series("text", take_texts(self.texts, rows)),
                "time": _times(self.microseconds[rows]),
                "author": _authors(take_texts(self._author_names, rows)),
                "copies": self.copies[rows],
            }
        )

    @cached_property
    def _languages(self) -> Coded:
        def detect() -> list[Arrays]:
            codes, found = detect_languages(self.texts)
            self.corpus.let_go()
            is_held = np.bincount(found, minlength=len(codes)) > 0
            names = " ".join(compress(codes, is_held)).encode()
            positions = (np.cumsum(is_held) - 1).astype(np.uint8)[found]
            return [{"names": np.frombuffer(names, np.uint8), "positions": positions}]

        arrays = self._cached("languages", detect)
        names = pl.Series(arrays["names"].tobytes().decode().split(), dtype=pl.String)
        return Coded(names, arrays["positions"].astype(np.int32))

    @cached_property
    def _about(self) -> Arrays:
        return self._cached("about", lambda: times_and_authors(self.parts))

    @cached_property
    def _uncounted(self) -> Arrays:
        name = f"uncounted-{code_stamp('store/identity.py')}"
        return self._cached(name, lambda: uncounted(self.parts))

    @cached_property
    def _author_names(self) -> pa.LargeStringArray:
        return from_buffers(self._about["author_bytes"], self._about["author_offsets"])

    @cached_property
    def _duplicates(self) -> Arrays:
        def find() -> list[Arrays]:
            groups = duplicate_groups(self.texts, self.corpus)
            sizes = np.bincount(groups, minlength=len(self)).astype(np.int32)
            np.subtract.at(sizes, groups[self.repeats[0]], 1)
            return [{"groups": groups, "copies": sizes[groups]}]

        return self._cached("duplicates", find)


def _times(microseconds: np.ndarray) -> pl.Series:
    # By way of Arrow, which marks the gaps without copying the rest.
    is_known = np.packbits(microseconds != NO_TIME, bitorder="little")
    buffers = [pa.py_buffer(is_known), pa.py_buffer(microseconds)]  # `pa.array` imports pandas.
    times = pa.Array.from_buffers(pa.timestamp("us", "UTC"), len(microseconds), buffers)
    return _series("time", times)


def _authors(names: pa.LargeStringArray) -> pl.Series:
    return _series("author", names).replace("", None)


def _series(name: str, array: pa.Array) -> pl.Series:
    """Given the array itself, Polars would first import all of Arrow's compute functions."""
    return pl.Series(name, SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__))


def _code(column: pl.Series | pa.LargeStringArray, of_authors: bool) -> Coded:
    """Cells that mean the same are one value, which is written as it was first met."""
    cells = as_texts(column).dictionary_encode()
    spellings, codes = pl.Series(cells.dictionary), cells.indices.to_numpy()
    keys = author_keys(spellings) if of_authors else spellings.str.strip_chars()
    if not keys.equals(spellings):
        codes = as_texts(keys).dictionary_encode().indices.to_numpy()[codes]
        spellings = spellings.str.strip_chars().set(keys == "", "").filter(keys.is_first_distinct())
    return Coded(spellings, codes, of_authors)


def _as_text(part: Part, name: str) -> pl.Series:
    if name not in part.schema():
        return pl.repeat(None, part.posts, dtype=pl.String, eager=True)
    values = without_na(part.read([ORIGINAL + name]), part.na_columns()).to_series()
    if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration):
        return pl.Series([None if v is None else str(v) for v in values.to_list()], dtype=pl.String)
    return values.cast(pl.String)
