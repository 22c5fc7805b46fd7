"""Ids for words and runs of words, and sparse counts of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hubbub.text.corpus import Corpus
from hubbub.text.kernels.compiled import in_threads, read_only, thread_spans
from hubbub.text.kernels.interpreted import ReluctantKernel
from hubbub.text.kernels.pair_table import PairTable
from hubbub.text.sparse_rows import SparseRows
from hubbub.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# For n = 1, 2, …: the int32 id of the n-gram that ends at each token of a corpus, or -1.
Layers = list[np.ndarray]


class Ngrams:
    """A vocabulary's words, with their own ids, and after them runs of up to `longest` words.

    The n-gram with id `len(vocabulary) + i` is `pairs[i]`: the id of all of it but its last word,
    and the id of that word. Shorter n-grams come first.

    >>> from hubbub.text.corpus import read_corpus
    >>> corpus = read_corpus(["on hold", "hold on hold"])
    >>> ngrams, layers = find_ngrams(corpus, 2)
    >>> ngrams.names().to_pylist()
    ['on', 'hold', 'on hold', 'hold on']
    >>> count_ngrams(layers, corpus.starts, len(ngrams)).toarray().tolist()
    [[1, 1, 1, 0], [1, 2, 1, 1]]
    """

    def __init__(self, vocabulary: Vocabulary, pairs: np.ndarray, longest: int) -> None:
        self.vocabulary, self.pairs, self.longest = vocabulary, pairs, longest

    def __len__(self) -> int:
        return len(self.vocabulary) + len(self.pairs)

    def __reduce__(self) -> tuple:
        return Ngrams, (self.vocabulary, self.pairs, self.longest)

    @cached_property
    def table(self) -> PairTable:
        return PairTable.of_pairs(len(self.vocabulary), self.pairs)

    def layers(self, corpus: Corpus) -> Layers:
        """These n-grams in a corpus, which can have a vocabulary of its own."""
        layers = [corpus.ids_in(self.vocabulary)]
        for _ in range(self.longest - 1):
            layers.append(self.table.lengthen(layers[-1], layers[0], corpus.starts, adding=False))
        return layers

    def find(self, words: Sequence[str]) -> int:
        """The id of one run of normalised words, or -1."""
        ids = self.vocabulary.find(list(words))
        found = ids[:1]
        for at in range(1, len(ids)):
            found = self.table.find(found, ids[at : at + 1])
        return int(found[0]) if len(found) else -1

    def names(self) -> pa.LargeStringArray:
        """Each n-gram's words, with a space between them."""
        import pyarrow.compute as pc

        words = names = self.vocabulary.words
        while len(names) < len(self):
            rest = self.pairs[len(names) - len(words) :]
            ready = rest[: np.argmin(np.append(rest[:, 0] < len(names), False))]
            parts = names.take(ready[:, 0]), words.take(ready[:, 1])
            longer = pc.binary_join_element_wise(*parts, pa.scalar(" ", pa.large_string()))
            names = pa.concat_arrays([names, longer])
        return names

    def keep(self, wanted: np.ndarray) -> tuple["Ngrams", np.ndarray]:
        """Only the n-grams of this mask and those that they are built from, and their old ids."""
        kept, words = wanted.copy(), len(self.vocabulary)
        for _ in range(self.longest - 1):
            kept[self.pairs[kept[words:]].ravel()] = True
        new_ids = np.cumsum(kept, dtype=np.int32) - 1
        vocabulary = self.vocabulary.take(np.flatnonzero(kept[:words]))
        pairs = new_ids[self.pairs[kept[words:]]]
        return Ngrams(vocabulary, pairs, self.longest), np.flatnonzero(kept)


def find_ngrams(corpus: Corpus, longest: int) -> tuple[Ngrams, Layers]:
    """Number every run of up to `longest` words in a corpus. None spans two posts."""
    size = len(corpus.tokens)
    expected = min(size, 5 * int(size**0.85)) * (longest - 1) ** 2
    table = PairTable(len(corpus.vocabulary), min(expected, size * (longest - 1)))
    layers = [corpus.tokens]
    for _ in range(longest - 1):
        layers.append(table.lengthen(layers[-1], corpus.tokens, corpus.starts, adding=True))
    ngrams = Ngrams(corpus.vocabulary, table.pairs, longest)
    ngrams.table = table
    return ngrams, layers


def count_ngrams(
    layers: Layers,
    starts: np.ndarray,
    columns: int,
    *,
    binary: bool = False,
    dtype: Any = np.int32,
    overwrite: bool = False,
) -> "csr_matrix":
    """A matrix of shape (posts, columns) that counts the ids of all the layers, but for -1.

    A row holds each column once, in the order of the text. With `overwrite`, the layers are not
    needed again, and the matrix may take their memory.
    """
    return count_rows(layers, starts, columns, binary, dtype, overwrite).matrix()


def count_rows(
    layers: Layers,
    starts: np.ndarray,
    columns: int,
    binary: bool,
    dtype: Any,
    overwrite: bool = False,
) -> SparseRows:
    room = len(layers) * int(starts[-1])
    if overwrite and len(layers) == 1:  # Writing never overtakes reading.
        indices = layers[0].view()
        indices.setflags(write=True)
    else:
        indices = np.empty(room, np.int32)
    counts = np.empty(0 if binary else room, np.int32)
    indptr, depth = np.zeros(len(starts), np.int32 if room < 2**31 else np.int64), len(layers)
    lengths = np.subtract(starts[1:], starts[:-1], out=indptr[1:])
    slots = 8 << (depth * int(lengths.max(initial=0))).bit_length()

    def count_run(first: int, last: int) -> slice:
        """Fills the run's own part of the room, and turns its lengths into the rows' lengths."""
        start = depth * starts[first]
        out = indices[start:], counts[start:], lengths[first:last]
        run = read_only(starts[first : last + 1])
        size = _count(*out, tuple(map(read_only, layers)), run, np.full(slots, -1))
        return slice(start, start + size)

    size = 0
    for filled in in_threads(count_run, thread_spans(starts)):
        end = size + filled.stop - filled.start
        if filled.start > size:
            indices[size:end], counts[size:end] = indices[filled], counts[filled]
        size = end
    data = np.ones(size, dtype) if binary else counts[:size].astype(dtype, copy=False)
    lengths.cumsum(dtype=lengths.dtype, out=lengths)
    return SparseRows(data, indices[:size].astype(indptr.dtype, copy=False), indptr, columns)


@ReluctantKernel
def _count(
    indices: np.ndarray,
    counts: np.ndarray,
    lengths: np.ndarray,
    layers: tuple[np.ndarray, ...],
    starts: np.ndarray,
    places: np.ndarray,
) -> int:
    """`places` is a small hash table of positions in `indices`. Those of earlier rows are stale."""
    size = 0
    for post in range(len(lengths)):
        row_start, mask = size, 7
        while mask < 8 * len(layers) * (starts[post + 1] - starts[post]) or mask < 1023:
            mask = 2 * mask + 1
        mask &= len(places) - 1
        for layer in layers:
            for at in range(starts[post], starts[post + 1]):
                column = layer[np.uint64(at)]
                if column < 0:
                    continue
                slot = column * 0x61C88647 >> 16 & mask
                place = places[np.uint64(slot)]
                while place >= row_start and indices[place] != column:
                    slot = slot + 1 & mask
                    place = places[np.uint64(slot)]
                if place < row_start:
                    places[np.uint64(slot)], indices[np.uint64(size)] = size, column
                    if len(counts):
                        counts[np.uint64(size)] = 1
                    size += 1
                elif len(counts):
                    counts[place] += 1
        lengths[post] = size - row_start
    return size
