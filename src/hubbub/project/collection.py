"""A project's posts as they stand: which are in play, which are hidden, and which meet a filter."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

import numpy as np

from hubbub.arguments import with_each_method
from hubbub.errors import HubbubError
from hubbub.files.columns.numbers import within
from hubbub.memo import Memo
from hubbub.store import audits, exclusions, inputs
from hubbub.store.database import Store
from hubbub.store.filters import Filter
from hubbub.store.mapped import NO_TIME
from hubbub.store.parts import PostsChangedError, changing_parts, list_parts
from hubbub.store.posts import Posts
from hubbub.store.tombstones import erased_posts
from hubbub.text.search import search

Face = TypeVar("Face", bound=type)
_held: ContextVar[dict["Collection", Posts]] = ContextVar("held")


@contextmanager
def steady_posts() -> Iterator[None]:
    """Within it, a project's posts stay as they first were, whatever another process imports."""
    token = _held.set(_held.get({}))
    try:
        yield
    finally:
        _held.reset(token)


def steady(face: Face) -> Face:
    """Decorates a public class, so that each call sees one set of posts from start to end."""
    return with_each_method(face, steady_posts())


class Collection:
    """It knows nothing of tasks. With `background`, no teaching waits for the `encoder`."""

    def __init__(self, store: Store, encoder: str | None, background: bool) -> None:
        self.store, self.encoder, self.background = store, encoder, background
        self.cache = store.path.parent / "cache"
        self.uploads = store.path.parent / "uploads"
        self.memo = Memo()

    @property
    def posts(self) -> Posts:
        if self in (held := _held.get({})):
            return held[self]
        with self.store.lock:  # So that every thread gets the same one.
            parts = list_parts(self.store)
            held[self] = self.memo.get("posts", (parts,), lambda: Posts(parts, self.cache))
            return held[self]

    def check_current(self) -> None:
        """Within `steady_posts`, give up if the project has moved on."""
        if self in (held := _held.get({})) and held[self].parts != list_parts(self.store):
            raise PostsChangedError

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around an import, a correction or an erasure, which always meets the latest posts."""
        with changing_parts(self.store):
            _held.get({}).pop(self, None)
            try:
                yield
            finally:
                _held.get({}).pop(self, None)

    def included(self) -> np.ndarray:
        """A mask of the posts that count: not excluded, erased, repeated or unreadable."""
        posts, spam = self.posts, exclusions.exclusions(self.store)
        return self.memo.get(
            "included", (posts, spam), lambda: exclusions.included(self.store, posts)
        )

    def audited(self) -> np.ndarray:
        """The posts drawn for any audit."""
        version, size = audits.held_out_version(self.store), len(self.posts)
        return self.memo.get("audited", (version, size), lambda: audits.held_out(self.store, size))

    def hidden(self) -> np.ndarray:
        """A mask of those and their duplicates: never taught, nor shown beside a prediction."""
        posts, audited = self.posts, self.audited()
        return self.memo.get("hidden", (posts, audited), lambda: posts.with_duplicates(audited))

    def hidden_texts(self) -> np.ndarray:
        """The same as a short list: the first post of each group of duplicates that is hidden."""
        inputs = posts, hidden = self.posts, self.hidden()
        return self.memo.get("hidden texts", inputs, lambda: np.unique(posts.groups[hidden]))

    def in_sight(self, rows: Sequence[int] | np.ndarray) -> list[int]:
        """These posts, in order, less the hidden ones."""
        rows = np.asarray(rows, np.int64)
        return rows[~self.hidden()[rows]].tolist()

    def erased(self) -> np.ndarray:
        return erased_posts(self.store, len(self.posts))

    def unerased(self, rows: Sequence[int]) -> list[int]:
        """These posts, in order, less any that were erased since a page was given them."""
        checked = np.array(list(map(self.posts.checked, rows)), np.int64)
        return checked[~np.isin(checked, self.erased())].tolist()

    def filtered(self, where: Filter) -> np.ndarray:
        """A mask of the included posts that meet a filter, whatever classes it names."""
        return self.meeting(where) & self.included()

    def meeting(self, where: Filter) -> np.ndarray:
        """The same, with the excluded posts too."""
        posts = self.posts
        chosen = np.ones(len(posts), bool)
        if where.search:
            chosen &= search(posts.corpus, where.search, posts.texts)
        since, until = where.period()
        if since or until:
            chosen &= posts.microseconds >= (
                round(since.timestamp() * 1e6) if since else NO_TIME + 1
            )
        if until:
            chosen &= posts.microseconds < round(until.timestamp() * 1e6)
        for name, values in where.columns.items():
            chosen &= posts.coded(name).among(values)
        for name, (least, most) in where.ranges.items():
            column = posts.coded(name)
            chosen &= within(column.values, least, most).take(column.codes)
        return chosen

    def check_output(self, path: str | Path) -> str | Path:
        """Refuses a path that holds something of the project's, or a file that it imported."""
        own = (self.store.path.parent / "posts", self.store.path)
        if any(Path(path).expanduser().resolve().is_relative_to(kept.resolve()) for kept in own):
            raise HubbubError(f"{path} is among the project's own files. Choose another folder.")
        if inputs.is_input(self.store, path):
            raise HubbubError(f"{path} is one of this project's inputs. Choose another name.")
        return path

    def forget(self) -> None:
        """Let go of every file that is mapped."""
        _held.get({}).pop(self, None)
        self.memo = Memo()
