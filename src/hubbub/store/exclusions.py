"""Spam: the authors, texts and imports that are left out of every pool."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.store.database import Store
from hubbub.store.history import find_import
from hubbub.store.parts import list_parts
from hubbub.store.posts import Posts
from hubbub.store.tombstones import Tombstones, erased_posts
from hubbub.text.authors import among_authors
from hubbub.text.column import take_texts
from hubbub.text.corpus import read_corpus
from hubbub.text.duplicates import duplicate_groups


def exclude(store: Store, author: str | None, post: int | None, file: int | str | None) -> None:
    if [author, post, file].count(None) != 2:
        raise HubbubError("Name one post, author or file to exclude.")
    number = None if file is None else find_import(store, file).number
    if author is not None:
        held = (part.read(["author"])["author"] for part in list_parts(store))
        if not any(among_authors(names, [author]).any() for names in held):
            warnings.warn(f"No post has the author {author!r} so far.", stacklevel=2)
    with store.writing():
        if not _as_excluded(store, author):
            sql = "INSERT OR IGNORE INTO exclusions VALUES (NULL, ?, ?, ?)"
            store.write(sql, author, post, number)


def include(store: Store, author: str | None, post: int | None, file: int | str | None) -> None:
    number = None if file is None else find_import(store, file).number
    sql = "DELETE FROM exclusions WHERE author = ? OR post = ? OR import = ?"
    with store.writing():
        for name in _as_excluded(store, author) or [author]:
            store.write(sql, name, post, number)


def _as_excluded(store: Store, author: str | None) -> Sequence[str | None]:
    """The names under which this author is excluded."""
    held = pl.Series([name for name, _, _ in exclusions(store)], dtype=pl.String)
    return [] if author is None else held.filter(among_authors(held, [author])).to_list()


def exclusions(store: Store) -> list[tuple[str | None, int | None, int | None]]:
    """(author, post, import), two of which are None; oldest first."""
    return list(map(tuple, store.rows("SELECT author, post, import FROM exclusions ORDER BY id")))


def hand_down(store: Store, posts: Posts, going: np.ndarray, gone: Tombstones) -> None:
    """A text stays excluded when the post that named it is `going`. An erased name is forgotten."""
    for author, post, _ in exclusions(store):
        if author is not None and gone.authors(pl.Series([author]))[0]:
            include(store, author, None, None)
        if post is not None and going[post]:
            include(store, None, post, None)
            heirs = np.flatnonzero(posts.with_duplicates([post]) & ~going)
            texts = take_texts(posts.texts, heirs)  # Without their original, retweets may part.
            for heir in heirs[np.unique(duplicate_groups(texts, read_corpus(texts)))].tolist():
                exclude(store, None, heir, None)


def included(store: Store, posts: Posts) -> np.ndarray:
    """A mask of the rows that count: one for each post that can be read and is not excluded."""
    chosen = ~excluded(store, posts)
    chosen[posts.unreadable] = False
    chosen[erased_posts(store, len(posts))] = False
    repeats, firsts = posts.repeats
    # Where a post's first row is excluded, its next stands for it.
    spare = chosen[repeats] & ~chosen[firsts]
    chosen[repeats] = False
    chosen[repeats[spare][np.unique(firsts[spare], return_index=True)[1]]] = True
    return chosen


def excluded(store: Store, posts: Posts) -> np.ndarray:
    """A mask of the rows that someone excluded."""
    chosen = np.ones(len(posts), bool)
    spam = exclusions(store)
    if rows := [post for _, post, _ in spam if post is not None and post < len(posts)]:
        chosen &= ~posts.with_duplicates(rows)
    authors = [author for author, _, _ in spam if author is not None]
    for part in posts.parts:
        if (None, None, part.import_id) in spam:
            chosen[part.span] = False
        elif authors:
            chosen[part.span] &= ~among_authors(part.read(["author"])["author"], authors)
    return ~chosen


def describe_exclusions(store: Store, posts: Posts) -> list[dict[str, Any]]:
    return [
        posts.table([post]).row(0, named=True)
        if post is not None
        else {"author": author, "copies": int(posts.coded_authors.among([author or ""]).sum())}
        for author, post, file in exclusions(store)
        if file is None
    ]
