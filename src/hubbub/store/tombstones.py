"""What is kept of erased posts and authors: digests, by which they are known if they come again."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from hubbub.files.cells import as_text
from hubbub.store import history, identity
from hubbub.store.database import Store
from hubbub.store.identity import FIELDS, LONG_ID
from hubbub.store.parts import ORIGINAL, Part, RoleColumns
from hubbub.text.authors import author_keys

RETWEET = r"^\s*(?:RT|MT)\s*@([\w.]*\w):?\s*"
_HANDLE = r"^[^\W\d][\w.]*$"
_OPENING = 80  # Letters and digits. A retweet that was cut short still has these.
_DISTINCTIVE = 30  # Letters and digits, beyond which two people seldom write the same.


def erased_posts(store: Store, size: int) -> np.ndarray:
    """Among the first `size`: someone else may have imported more since, and erased one."""
    rows = store.rows("SELECT post FROM erased_posts WHERE post < ? ORDER BY post", size)
    return np.array([row[0] for row in rows], np.int64)


class Tombstones:
    """Those of a project, and any that are `add`ed, which count for it only once saved."""

    def __init__(self, store: Store, *, saved: bool = True) -> None:
        self._store = store
        rows = store.rows("SELECT digest FROM erased_digests") if saved else []
        self._digests = {row[0] for row in rows}
        self._posts: list[tuple] = []
        self._has_saved = bool(rows)
        self._added: dict[str, set[str]] = defaultdict(set)  # By kind. Far quicker than digests.

    def __bool__(self) -> bool:
        return bool(self._digests)

    def add_authors(self, names: Sequence[str]) -> None:
        self._add("author", author_keys(pl.Series(names)).replace("", None))

    def add_posts(self, keys: np.ndarray, rows: pl.DataFrame) -> None:
        """`rows` are their `identity.particulars`."""
        for post, (text, *fields) in zip(keys.tolist(), rows.iter_rows(), strict=True):
            own = [None if value is None else _digest(text, value) for value in fields]
            self._posts.append((post, len(text.encode()), _digest(text), *own))
        self._add("post", pl.Series(keys[:1]).cast(pl.String))  # So that there is always a digest.
        self._add("id", rows["id"])
        written = rows.filter(~pl.col("text").str.contains(RETWEET))  # The rest are others' words.
        self._add("said", _said(written["author"], written["text"]))
        # A retweet names a handle, so where the author is anything else, only the words can tell.
        unnamed = written.filter(~pl.col("author").str.contains(_HANDLE).fill_null(False))
        self._add("said", _said(None, unnamed["text"]))

    def _add(self, kind: str, values: pl.Series) -> None:
        self._added[kind].update(values.drop_nulls())
        self._digests.update(_digest(kind, value) for value in values.drop_nulls())

    def save(self) -> None:
        with self._store.writing() as database:
            keys = [post[:1] for post in self._posts]
            database.executemany("INSERT INTO erased_posts VALUES (?)", keys)
            database.executemany(f"INSERT INTO tombstones VALUES (?{', ?' * 7})", self._posts)
            digests = zip(self._digests)
            database.executemany("INSERT OR IGNORE INTO erased_digests VALUES (?)", digests)

    def had_id(self, value: str) -> bool:
        return _digest("id", value) in self._digests

    # Masks of some values

    def authors(self, names: pl.Series) -> pl.Series:
        """A digest is of a name's key, or of the name as it was typed."""
        return self._among("author", author_keys(names)) | self._among("author", names)

    def ids(self, ids: pl.Series) -> pl.Series:
        """Only long ones: a short id may be a row's number in any file."""
        is_long = (ids.str.len_bytes() >= LONG_ID).fill_null(False)
        return self._among("id", ids.set(~is_long, None))

    def words(self, authors: pl.Series, texts: pl.Series) -> pl.Series:
        """The texts that are an erased post's, given whom each is credited to."""
        by_author = self._among("said", _said(author_keys(authors), texts))
        return by_author | self._among("said", _said(None, texts))

    def retweets(self, texts: pl.Series) -> pl.Series:
        """The texts that retweet an erased post, or anything by an erased author."""
        handles = texts.str.extract(RETWEET)
        rows = handles.is_not_null().arg_true()
        handles, quoted = handles.gather(rows), texts.gather(rows).str.replace(RETWEET, "")
        found = self.authors(handles) | self.words(handles, quoted)
        return pl.repeat(False, len(texts), eager=True).scatter(rows.filter(found), True)

    def bars(self, table: pl.DataFrame) -> pl.Series:
        """The rows of a part that may not come in, whichever column was taken for the author."""
        imports = history.read_imports(self._store)
        names = {"author", *(f"{ORIGINAL}{each.roles['author']}" for each in imports)}
        found = self.retweets(table["text"]) | self.ids(table["id"]) | self._without_stones(table)
        for column in table:
            if column.name in names:
                found |= self.authors(as_text(column))
        return found

    def _without_stones(self, table: pl.DataFrame) -> pl.Series:
        """The rows that format 1 erased. It kept only a digest of their id, time and text."""
        found = pl.repeat(False, len(table), eager=True)
        count = "SELECT (SELECT count(*) FROM erased_posts) - (SELECT count(*) FROM tombstones)"
        if self._store.value(count):
            for time in (table["time"], table["time"].dt.truncate("1d")):
                rows = zip(table["id"], time.to_physical(), table["text"], strict=True)
                known = [_digest("post", *row) in self._digests for row in rows]
                found |= pl.Series(known, dtype=pl.Boolean)
        return found

    def _among(self, kind: str, values: pl.Series) -> pl.Series:
        distinct = values.drop_nulls().unique().to_list() if self._has_saved else self._added[kind]
        known = [value for value in distinct if _digest(kind, value) in self._digests]
        return values.is_in(pl.Series(known, dtype=pl.String).implode()).fill_null(False)


def ghosts(store: Store, new: Sequence[Part], roles: RoleColumns) -> pl.DataFrame:
    """The erased posts whose texts a new file has, with their identities as far as it shows them.

    They take their old places in `identity.match`, so that no other post is mistaken for one.
    """
    stones = store.rows(f"SELECT post, size, text, {', '.join(FIELDS)} FROM tombstones")
    sizes, digests = list({row[1] for row in stones}), {row[2] for row in stones}
    known: dict[bytes, dict] = {}  # From a digest to a row of the new file that has it.
    for part in new if stones else []:
        rows = identity.particulars(part, roles)
        rows = rows.filter(pl.col("text").str.len_bytes().is_in(sizes))
        texts = [text for text in rows["text"].unique() if _digest(text) in digests]
        rows = rows.filter(pl.col("text").is_in(pl.Series(texts, dtype=pl.String).implode()))
        for (text, *fields), row in zip(rows.rows(), identity.hashed(rows).to_dicts(), strict=True):
            row["is_distinctive"] = sum(map(str.isalnum, text)) >= _DISTINCTIVE
            known |= {_digest(text): row} | {_digest(text, value): row for value in fields}
    found = [_ghost(stone, known.get) for stone in stones if stone["text"] in known]
    hashes = dict.fromkeys(["text", *FIELDS], pl.UInt64)
    flags = dict.fromkeys(["is_timed", "is_long", "is_distinctive"], pl.Boolean)
    return pl.DataFrame(found, {**hashes, **flags, "post": pl.Int64})


def _ghost(stone: sqlite3.Row, row_with: Callable) -> dict:
    ghost = {**row_with(stone["text"]), "post": stone["post"]}
    for name in FIELDS:
        if stone[name] is None:
            ghost[name] = None
        else:  # A value that the new file lacks equals none of its own.
            row = row_with(stone[name])
            ghost[name] = row[name] if row else int.from_bytes(stone[name][:8])
    timed = row_with(stone["time"])
    ghost["is_timed"] = timed["is_timed"] if timed else stone["time"] is not None
    return ghost


def _said(authors: pl.Series | None, texts: pl.Series) -> pl.Series:
    """How each text opens, with its author; or with no author, if that is enough to know it by."""
    letters = texts.str.to_lowercase().str.replace_all(r"https?://\S+|&\w+;|[\W_]", "")
    opening, length = pl.lit(letters.str.head(_OPENING)), pl.lit(letters.str.len_chars())
    if authors is None:
        return pl.select(said=pl.when(length >= _DISTINCTIVE).then(opening)).to_series()
    return pl.select(said=pl.when(length > 0).then(pl.lit(authors) + " " + opening)).to_series()


def _digest(*fields: object) -> bytes:
    return hashlib.sha256("\0".join(map(str, fields)).encode()).digest()
