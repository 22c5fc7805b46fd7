"""What is read once from a project's parts, and from then on mapped from its cache."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pyarrow as pa

from hubbub.bulk.workers import ahead
from hubbub.cache import Arrays, let_go, let_go_of_all
from hubbub.store import identity
from hubbub.store.parts import Part, is_unreadable
from hubbub.text.column import as_texts, buffers_of, from_buffers
from hubbub.text.corpus import Corpus, read_corpus
from hubbub.text.kernels.word_table import WordTable
from hubbub.text.vocabulary import Vocabulary

NO_TIME = np.iinfo(np.int64).min
Cached = Callable[[str, Callable[[], Iterable[Arrays]]], Arrays]  # From a name, and how to compute.
_START = np.zeros(1, np.int64)


class StoredCorpus(Corpus):
    """Every post's words, and its `texts`."""

    def __init__(self, parts: list[Part], cached: Cached) -> None:
        self._cached, self._sparing = cached, 0
        self._arrays = arrays = cached("corpus", lambda: _tokenized(parts))
        self.texts = from_buffers(arrays["text_bytes"], arrays["text_offsets"])
        words = from_buffers(arrays["word_bytes"], arrays["word_offsets"])
        super().__init__(Vocabulary(words), arrays["tokens"], arrays["starts"])

    @cached_property
    def all_posts_holding(self) -> np.ndarray:
        def count() -> list[Arrays]:
            return [{"posts": self._count_holders(np.ones(len(self), np.bool_))}]

        return self._cached("words", count)["posts"]

    @contextmanager
    def sparingly(self) -> Iterator[None]:
        """For a long job: whatever is read from the cache is handed back after each stretch."""
        self._sparing += 1
        try:
            self.let_go()
            yield
        finally:
            self._sparing -= 1

    def let_go(self) -> None:
        if self._sparing:
            let_go_of_all()
        # Texts are only ever read here and there, but the system maps a wide stretch around each.
        let_go(self._arrays["text_bytes"])


def times_and_authors(parts: list[Part]) -> Iterator[Arrays]:
    yield {"microseconds": _START[:0], **_no_texts("author")}
    size = 0
    for part in parts:
        times, authors = part.read(["time", "author"])
        piece = _appended("author", as_texts(authors.fill_null("")), size)
        yield {"microseconds": times.to_physical().fill_null(NO_TIME).to_numpy(), **piece}
        size += len(piece["author_bytes"])


def uncounted(parts: list[Part]) -> Iterator[Arrays]:
    repeats, firsts = identity.repeats(parts)
    yield {"repeats": repeats, "firsts": firsts, "unreadable": _START[:0]}
    for part in parts:
        if part.unreadable != 0:
            own = is_unreadable(part.read(["text"])["text"]).to_numpy()
            yield {"unreadable": part.first_post + np.flatnonzero(own)}


def _tokenized(parts: list[Part]) -> Iterator[Arrays]:
    yield {"starts": _START, "tokens": np.empty(0, np.int32), **_no_texts("text")}
    table, size, tokens = WordTable(1 << 16, 1 << 20), 0, 0
    for texts in ahead(as_texts(part.read(["text"])["text"]) for part in parts):
        corpus, piece = read_corpus(texts, table), _appended("text", texts, size)
        yield {"starts": corpus.starts[1:] + tokens, "tokens": corpus.tokens, **piece}
        size, tokens = size + len(piece["text_bytes"]), tokens + len(corpus.tokens)
    words, offsets = table.buffers()
    # Not the padding, which is whatever was in memory before, such as an erased post.
    yield {"word_bytes": words[: offsets[-1]], "word_offsets": offsets}


def _no_texts(name: str) -> Arrays:
    return {f"{name}_offsets": _START, f"{name}_bytes": np.empty(0, np.uint8)}


def _appended(name: str, texts: pa.LargeStringArray, size: int) -> Arrays:
    """Arrow's buffers, to follow `size` bytes of earlier texts."""
    data, offsets = buffers_of(texts)
    own = data[offsets[0] : offsets[-1]]
    return {f"{name}_offsets": offsets[1:] - offsets[0] + size, f"{name}_bytes": own}
