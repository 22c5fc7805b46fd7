"""Posts as word ids. Text is read once, here, and all later work is on these arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hubbub.text.column import as_column, buffers_of, rough_offsets
from hubbub.text.kernels.compiled import (
    bits_before,
    in_order,
    in_threads,
    inlined,
    kernel,
    read_only,
    spans_of,
    thread_spans,
    threads_for,
    with_room,
)
from hubbub.text.kernels.interpreted import ReluctantKernel
from hubbub.text.kernels.word_table import WordTable, padded
from hubbub.text.tokens import read_words
from hubbub.text.vocabulary import Vocabulary

Part = tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]  # As `read_words` gives.
# Bytes of text for a thread. Each run is joined on as it ends, and the next reuses its memory.
_LEAST_RUN, _LONGEST_RUN = 200_000, 1 << 22
_STRETCH = 1 << 23  # Tokens.
_GLANCE = 64  # Tokens, which a search rules out together.


class Corpus:
    """Post i is the words `tokens[starts[i] : starts[i + 1]]` of `vocabulary`.

    `tokens` is int32 and `starts` int64. Both are read-only, whether or not they are mapped.
    """

    def __init__(self, vocabulary: Vocabulary, tokens: np.ndarray, starts: np.ndarray) -> None:
        self.vocabulary = vocabulary
        self.tokens = read_only(tokens, np.int32)
        self.starts = read_only(starts, np.int64)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __reduce__(self) -> tuple:
        return Corpus, (self.vocabulary, self.tokens, self.starts)

    def take(self, rows: Any) -> "Corpus":
        """The posts at these row numbers (or a mask, or a slice), with the same vocabulary."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if len(rows) else np.empty(0, np.int64)
        sources = self.starts[:-1][rows]
        starts = np.zeros(len(sources) + 1, np.int64)
        np.cumsum(self.starts[1:][rows] - sources, out=starts[1:])
        tokens = np.empty(starts[-1], np.int32)
        first, last = sources.min(initial=len(self.tokens)), sources.max(initial=0)
        for low in range(first, last + 1, _STRETCH):
            _copy_posts(self.tokens, read_only(sources), low, low + _STRETCH, starts, tokens)
            self.let_go()
        return Corpus(self.vocabulary, tokens, starts)

    def stretches(self) -> Iterator[tuple[slice, "Corpus"]]:
        """Runs of posts of a bounded size, and their rows."""
        for first, last in spans_of(self.starts, len(self.tokens) // _STRETCH):
            starts = self.starts[first : last + 1]
            tokens = self.tokens[starts[0] : starts[-1]]
            yield slice(first, last), Corpus(self.vocabulary, tokens, starts - starts[0])
            self.let_go()

    def let_go(self) -> None:
        """Called after each stretch of a long read, so that a corpus on disk can free its pages."""

    def compacted(self) -> "Corpus":
        """The same posts, with a vocabulary of only the words that they hold."""
        if 50 * len(self.tokens) < len(self.vocabulary):  # A few posts, of a huge pool.
            used, tokens = np.unique(self.tokens, return_inverse=True)
            return Corpus(self.vocabulary.take(used), tokens, self.starts)
        is_used = np.zeros(len(self.vocabulary), np.bool_)
        is_used[self.tokens] = True
        if is_used.all():
            return self
        used, ids = np.flatnonzero(is_used), np.empty(len(is_used), np.int32)
        ids[used] = np.arange(len(used))
        return Corpus(self.vocabulary.take(used), renumber(self.tokens, ids), self.starts)

    def ids_in(self, vocabulary: Vocabulary) -> np.ndarray:
        """Each token's id in another vocabulary, or -1."""
        if vocabulary is self.vocabulary:
            return self.tokens
        return renumber(self.tokens, vocabulary.find(self.vocabulary.words))

    def without(self, dropped: np.ndarray) -> "Corpus":
        """The same posts without the words of a mask over the vocabulary."""
        tokens, starts = np.empty(len(self.tokens), np.int32), np.zeros(len(self.starts), np.int64)
        _drop_words(self.tokens, self.starts, read_only(dropped, np.bool_), tokens, starts)
        return Corpus(self.vocabulary, tokens[: starts[-1]], starts)

    def holding(self, ids: Any) -> np.ndarray:
        """A mask of the posts that hold these word ids one after another. -1 is in no post."""
        return self.holding_run(read_only(ids, np.int32).reshape(-1, 1))

    def holding_run(self, choices: Any) -> np.ndarray:
        """The same, with a choice of ids for each place: up to three for the first."""
        mask = np.zeros(len(self), np.bool_)
        if len(choices) and all(len(ids) and ids.min() >= 0 for ids in choices):
            ids = np.concatenate([np.sort(ids) for ids in choices], dtype=np.int32)
            edges = np.cumsum([0, *map(len, choices)], dtype=np.int64)
            self._mark(_mark_holders, (np.resize(choices[0], 3).astype(np.int32), ids, edges), mask)
        return mask

    def holding_any(self, ids: np.ndarray) -> np.ndarray:
        """A mask of the posts that hold one or more of these word ids."""
        wanted, mask = np.zeros(len(self.vocabulary), np.bool_), np.zeros(len(self), np.bool_)
        wanted[ids[ids >= 0]] = True
        self._mark(_mark_any_holders, wanted, mask)
        return mask

    def posts_holding(self, rows: np.ndarray) -> np.ndarray:
        """For each word of the vocabulary, how many of these posts (numbers or a mask) hold it."""
        chosen = np.zeros(len(self), np.bool_)
        chosen[rows] = True
        if 2 * np.count_nonzero(chosen) > len(self):
            return self.all_posts_holding - self._count_holders(~chosen)
        return self._count_holders(chosen)

    @cached_property
    def all_posts_holding(self) -> np.ndarray:
        return self._count_holders(np.ones(len(self), np.bool_))

    def _count_holders(self, chosen: np.ndarray) -> np.ndarray:
        threads = threads_for(int(np.count_nonzero(chosen)) // 100_000)
        seen = np.zeros((threads, len(self.vocabulary), 2), np.int32)
        for rows, _ in self.stretches():
            shares = np.array_split(rows.start + np.flatnonzero(chosen[rows]), threads)
            jobs = [(self.tokens, self.starts, *own) for own in zip(shares, seen, strict=True)]
            in_threads(_count_holders, jobs)
        return seen[:, :, 0].sum(axis=0, dtype=np.int32)

    def _mark(self, marking: Callable[..., None], words: Any, mask: np.ndarray) -> None:
        for rows, part in self.stretches():
            spans = thread_spans(part.starts, 1_000_000)
            jobs = [(part.tokens, part.starts[a : b + 1], words, mask[rows][a:b]) for a, b in spans]
            in_threads(marking, jobs)


def read_corpus(texts: Any, table: WordTable | None = None) -> Corpus:
    """Tokenize a list or column of texts. Words are numbered in the order that they first occur.

    With a `table`, that of earlier texts, the numbering carries on from theirs.

    >>> corpus = read_corpus(["Late, late", "so late"])
    >>> corpus.vocabulary.words.to_pylist(), corpus.tokens.tolist(), corpus.starts.tolist()
    (['late', ',', 'so'], [0, 1, 0, 2, 0], [0, 3, 5])
    """
    column = as_column(texts)
    offsets = rough_offsets(column)
    size = int(offsets[-1] - offsets[0])
    threads = threads_for(size // _LEAST_RUN)
    spans = spans_of(offsets, threads * (1 + size // (threads * _LONGEST_RUN)))
    runs = [(column, first, offsets[first : last + 1]) for first, last in spans]
    parts = in_order(read_words, runs)
    return _join(parts, table or WordTable.for_text(size), len(column), size // 3)


def join_corpora(corpora: Sequence[Corpus]) -> Corpus:
    """The corpus that reading all their texts at once would give."""
    parts = [
        (corpus.tokens, corpus.starts[1:], padded(*buffers_of(corpus.vocabulary.words)))
        for corpus in corpora
    ]
    table = WordTable(sum(len(corpus.vocabulary) for corpus in corpora), 0)
    room = sum(len(corpus.tokens) for corpus in corpora)
    return _join(parts, table, sum(map(len, corpora)), room)


def _join(parts: Iterable[Part], table: WordTable, posts: int, room: int) -> Corpus:
    """`room` is a guess at the number of tokens. What isn't used of it is never touched."""
    tokens, starts = np.empty(room, np.int32), np.zeros(posts + 1, np.int64)
    size, row = 0, 1
    for own_tokens, counts, words in parts:
        tokens = with_room(tokens, size, len(own_tokens))
        _renumber(read_only(own_tokens), table.add(*words), tokens[size:])
        np.add(counts, size, out=starts[row : row + len(counts)])
        size, row = size + len(own_tokens), row + len(counts)
    return Corpus(Vocabulary.of_table(table), tokens[:size], starts)


def renumber(tokens: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """`ids[tokens]` for int32 arrays, with -1 kept, and without NumPy's copy of the indices."""
    out = np.empty(len(tokens), np.int32)
    _renumber(read_only(tokens), ids, out)
    return out


@ReluctantKernel
def _renumber(tokens: np.ndarray, ids: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(tokens)):
        out[at] = ids[np.uint32(tokens[at])] if tokens[at] >= 0 else -1


@kernel
def _drop_words(
    tokens: np.ndarray, starts: np.ndarray, dropped: np.ndarray, out: np.ndarray, ends: np.ndarray
) -> None:
    size = 0
    for post in range(len(starts) - 1):
        for token in tokens[starts[post] : starts[post + 1]]:
            out[size] = token
            size += not dropped[token]
        ends[post + 1] = size


@kernel
def _copy_posts(
    tokens: np.ndarray,
    sources: np.ndarray,
    low: int,
    high: int,
    starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Those that begin from `low` to before `high`."""
    for post in range(len(sources)):
        if low <= sources[post] < high:
            shift = sources[post] - starts[post]
            for at in range(starts[post], starts[post + 1]):
                out[np.uint64(at)] = tokens[np.uint64(at + shift)]


@kernel
def _mark_holders(tokens: np.ndarray, starts: np.ndarray, run: tuple, mask: np.ndarray) -> None:
    """`run` is the first place's three ids, every place's ids in order, and where each begins."""
    firsts, ids, edges = run
    a, b, c = firsts[0], firsts[1], firsts[2]
    post, length = 0, len(edges) - 1
    for low in range(starts[0], starts[-1], _GLANCE):
        block = tokens[low : min(low + _GLANCE, starts[-1])]
        hits: Any = 0
        for i in range(len(block)):  # A bit for each, with no branch, so that it is vectorised.
            hits |= np.int64((block[i] == a) | (block[i] == b) | (block[i] == c)) << i
        while hits:
            at, matched = low + bits_before(hits), 1
            hits &= hits - 1
            while matched < length and at + matched < starts[-1]:
                if not _is_among(tokens[at + matched], ids, edges[matched], edges[matched + 1]):
                    break
                matched += 1
            if matched == length:
                while starts[post + 1] <= at:
                    post += 1
                mask[post] |= at + length <= starts[post + 1]


@inlined
def _is_among(token: int, ids: np.ndarray, low: int, high: int) -> bool:
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if ids[middle] <= token else (low, middle)
    return ids[low] == token


@kernel
def _mark_any_holders(
    tokens: np.ndarray, starts: np.ndarray, wanted: np.ndarray, mask: np.ndarray
) -> None:
    post = 0
    # One flat pass: a loop for each post would mispredict its end every time.
    for at in range(starts[0], starts[-1]):
        if wanted[np.uint32(tokens[np.uint64(at)])]:
            while starts[post + 1] <= at:
                post += 1
            mask[post] = True


@kernel
def _count_holders(
    tokens: np.ndarray, starts: np.ndarray, rows: np.ndarray, seen: np.ndarray
) -> None:
    """`seen` has each word's count and its last post, side by side for the processor's cache."""
    for row in rows:
        for at in range(starts[row], starts[row + 1]):
            word = np.uint32(tokens[np.uint64(at)])
            seen[word, 0] += seen[word, 1] != row + 1
            seen[word, 1] = row + 1
