"""The default classifier's view of a post, learned from a pool's sample before any label.

A post has three kinds of feature. *Wording* is TF-IDF of its words, pairs of words and pieces of
words. *Gist* is the sum of its pieces' static vectors. *Meaning* is the sentence encoder's vector,
or the pool's own topics; outside the sample it is estimated from wording and gist. All three are
then linear in a post's words, so any weights on them fold into two tables.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from hubbub.cache import cached
from hubbub.encoders.checkpoint import Checkpoint, Folder
from hubbub.encoders.static import piece_vectors
from hubbub.encoders.vectors import VectorStore
from hubbub.memo import Memo
from hubbub.models.accurate import Head
from hubbub.models.arrays import next_highest, typical_length, unit
from hubbub.models.default.projection import fit_projection
from hubbub.models.lesson import Phrase, corpus_of
from hubbub.models.lsa import lsa_axes
from hubbub.models.pool import Pool
from hubbub.models.ridge import narrowed, solve_ridge
from hubbub.models.tables import PieceTable, Table
from hubbub.progress import READING, report_wait
from hubbub.stamps import code_stamp
from hubbub.text.column import take_texts
from hubbub.text.corpus import Corpus, read_corpus
from hubbub.text.ngrams import count_ngrams, find_ngrams
from hubbub.text.sparse_rows import add_product

PAIR_WEIGHT, PIECE_WEIGHT = 0.5, 0.35  # Beside a word's.
MOST_PAIRS = 30_000
ESTIMATE_NOISE = 0.5
_PROBES = 8
# On disk, at 6 MB each. A child task's pool changes with its parent's labels.
_KEPT_IMITATIONS = 16


@dataclass(frozen=True)
class Features:
    """Posts' features, each of shape (posts, width); or weights on them."""

    wording: scipy.sparse.csr_matrix
    gist: np.ndarray
    meaning: np.ndarray

    def take(self, rows: np.ndarray) -> Features:
        return Features(self.wording[rows], self.gist[rows], self.meaning[rows])

    def scaled(self, factor: np.ndarray | np.floating) -> Features:
        return Features(self.wording * factor, self.gist * factor, self.meaning * factor)

    def times(self, weights: Features) -> np.ndarray:
        scores = self.meaning @ weights.meaning
        if weights.gist.any():  # Without an encoder, it has no say.
            scores += self.gist @ weights.gist
        return add_product(scores, self.wording, weights.wording)


class _Meaning(NamedTuple):
    """Vectors for the sample, and a linear estimate of them for any post."""

    known: np.ndarray
    errors: np.ndarray  # What the estimate's would be for each post, were it not in the sample.
    from_wording: np.ndarray
    from_gist: np.ndarray
    bias: np.ndarray


class Space:
    """`vectors` (sample, layers, width) are from the `encoder`, if there is one.

    `cache` is a folder in which to keep the slowest steps, for another process.
    """

    def __init__(
        self,
        pool: Pool,
        vectors: np.ndarray | None = None,
        encoder: Checkpoint | None = None,
        cache: Folder = None,
    ):
        self.pool, self.checkpoint = pool, None if vectors is None else encoder
        self.encoder = self.checkpoint.name if self.checkpoint else None
        corpus = pool.sample_corpus
        pieces, self._vectors = piece_vectors(corpus, self.checkpoint, pool.fewest_holders, cache)
        self._terms, holders = _term_table(corpus)
        self._is_rare = holders < pool.fewest_holders
        no_weights, masses = np.empty((len(pieces), 0)), np.ones(len(pieces))
        self._pieces = PieceTable(pieces, no_weights, masses, from_posts=self.checkpoint is None)

        makeup = self._pieces.features(corpus)
        self._piece_idf = _idf(np.bincount(makeup.indices, minlength=len(pieces)), len(corpus))
        size = typical_length(makeup.data * self._piece_idf[makeup.indices], len(corpus))
        self._piece_idf *= PIECE_WEIGHT / size
        gist = makeup @ self._vectors
        self._centre = gist.sum(axis=0) / max(len(corpus), 2)
        self._gist_scale = 1 / typical_length(gist - self._centre, len(corpus))

        wording, gist = self._wording_and_gist(corpus, makeup)
        if vectors is None:
            self._projection, self._meaning = None, _lsa(wording, gist)
        else:
            self._projection = fit_projection(vectors, pool.sample_texts())
            self._meaning = _imitation(wording, gist, self._projection.meaning(vectors), cache)
        self.imitation_errors = self._meaning.errors
        self.variances = np.square(self._meaning.known).mean(axis=0) if len(corpus) else np.ones(1)
        self.memo = Memo()
        self.sample = Features(wording, gist, self._meaning.known)
        self._phrases: dict[Phrase, tuple[np.ndarray, np.ndarray]] = {}

    def features(
        self, rows: np.ndarray, store: VectorStore | None = None
    ) -> tuple[Features, np.ndarray]:
        """These rows of the pool as well as they are known, and their meaning as it is imitated.

        With a `store`, the encoder reads any that are outside the sample.
        """
        places = self.pool.places(rows)
        inside, outside = places[places >= 0], rows[places < 0]
        known = self.sample.take(inside)
        imitated = known.meaning + self.imitation_errors[inside]
        if not len(outside):
            return known, imitated
        others = self._features_of_new(self.pool.corpus.take(outside))
        meaning = others.meaning
        if store is not None:
            meaning = self._read(take_texts(self.pool.texts, outside).to_pylist(), store)
        order = np.argsort(np.argsort(places < 0, kind="stable"))
        known = Features(
            scipy.sparse.vstack([known.wording, others.wording], "csr"),
            np.vstack([known.gist, others.gist]),
            np.vstack([known.meaning, meaning]),
        )
        return known.take(order), np.vstack([imitated, others.meaning])[order]

    def features_of(self, texts: list[str], store: VectorStore | None) -> Features:
        """Of any texts, which the encoder reads if there is one."""
        features = self._features_of_new(read_corpus(texts))
        return features if store is None else replace(features, meaning=self._read(texts, store))

    def leaning(self, phrase: Phrase) -> tuple[np.ndarray, np.ndarray]:
        """The directions in gist and in meaning of the posts that hold a phrase, and of itself."""
        if phrase not in self._phrases:
            holders = self.features(self.pool.holders(phrase))[0]
            alone = self._features_of_new(corpus_of([phrase]))
            self._phrases[phrase] = (
                unit(holders.gist.sum(axis=0) + unit(alone.gist[0])),
                unit(holders.meaning.sum(axis=0) + unit(alone.meaning[0])),
            )
        return self._phrases[phrase]

    def as_tables(
        self, weights: Features, labelled: Corpus
    ) -> tuple[list[Table | PieceTable], np.ndarray]:
        """Tables and a bias that score any post as these weights score its features.

        They leave out the rare words and pairs that none of the `labelled` posts holds.
        """
        wording = weights.wording
        if weights.meaning.any():  # This product is most of the time that tables take.
            wording = wording + self._meaning.from_wording @ weights.meaning
        gist = self._gist_scale * (weights.gist + self._meaning.from_gist @ weights.meaning)
        terms, pieces = np.split(wording, [len(self._terms.ngrams)])
        pieces = pieces * self._piece_idf[:, None] + self._vectors @ gist
        bias = self._meaning.bias @ weights.meaning - self._centre @ gist
        is_private = self._is_rare & (self._terms.holders(labelled) == 0)
        of_terms = replace(self._terms, weights=terms).without(is_private)
        return [of_terms, replace(self._pieces, weights=pieces)], bias

    def head(self, on_meaning: np.ndarray) -> Head:
        """What scores the encoder's vectors as these weights score their meaning."""
        assert self._projection is not None
        return Head(self._projection.centre, self._projection.axes @ on_meaning)

    def _read(self, texts: list[str], store: VectorStore) -> np.ndarray:
        assert self._projection is not None
        return self._projection.meaning(store.vectors(texts, partial(report_wait, READING)))

    def _wording_and_gist(
        self, corpus: Corpus, makeup: scipy.sparse.csr_matrix
    ) -> tuple[scipy.sparse.csr_matrix, np.ndarray]:
        gist = (makeup @ self._vectors - self._centre) * self._gist_scale
        makeup.data *= self._piece_idf[makeup.indices]
        return scipy.sparse.hstack([self._terms.features(corpus), makeup], "csr"), gist

    def _features_of_new(self, corpus: Corpus) -> Features:
        corpus = corpus.compacted()
        wording, gist = self._wording_and_gist(corpus, self._pieces.features(corpus))
        meaning = gist @ self._meaning.from_gist + self._meaning.bias
        return Features(wording, gist, add_product(meaning, wording, self._meaning.from_wording))


def _imitation(
    wording: scipy.sparse.csr_matrix, gist: np.ndarray, vectors: np.ndarray, cache: Folder
) -> _Meaning:
    """One ridge regression from wording and gist to the encoder's vectors."""
    # Random signs give the mean diagonal of the inverse kernel (Hutchinson's estimate), and with
    # it the error that each post would have had if it were left out.
    probes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (len(vectors), _PROBES))
    targets = np.hstack([vectors, probes])

    def solved() -> list[dict[str, np.ndarray]]:
        ones = np.ones((len(gist), 1), np.float32)
        blocks = [(narrowed(wording)[0], 1.0), (gist, 1.0), (ones, 1.0)]
        precisions = np.full((len(gist), 1), 1 / ESTIMATE_NOISE)
        thirds = np.array_split(targets, 3, axis=1)  # To spare memory.
        duals = [solve_ridge(blocks, part, precisions, 0.03)[:, 0] for part in thirds]
        return [{"dual": np.hstack(duals).ravel()}]

    if cache is None:
        [arrays] = solved()
    else:
        given = wording.indptr, wording.indices, wording.data, gist, targets
        digest = hashlib.sha256(b"".join(array.tobytes() for array in given)).digest()
        inputs = f"{digest.hex()} {code_stamp('models/default/space.py', 'models/ridge.py')}"
        arrays = cached(Path(cache) / f"imitation-{digest[0] % _KEPT_IMITATIONS}", inputs, solved)
    dual = arrays["dual"].reshape(targets.shape)
    dual, answers = np.hsplit(dual, [vectors.shape[1]])
    errors = dual / np.float32(-(probes * answers).mean())
    return _Meaning(vectors, errors, wording.T @ dual, gist.T @ dual, dual.sum(axis=0))


def _lsa(wording: scipy.sparse.csr_matrix, gist: np.ndarray) -> _Meaning:
    axes = lsa_axes(wording)
    topics = wording @ axes
    centre = topics.sum(axis=0) / max(len(topics), 2)
    topics -= centre
    scale = 1 / typical_length(topics, len(topics))
    nothing = np.zeros((gist.shape[1], axes.shape[1]), np.float32)
    known = unit(topics)
    return _Meaning(known, scale * topics - known, scale * axes, nothing, -scale * centre)


def _term_table(corpus: Corpus) -> tuple[Table, np.ndarray]:
    """The sample's words, and its commonest pairs of words, and how many posts hold each."""
    ngrams, layers = find_ngrams(corpus, 2)
    presence = count_ngrams(layers, corpus.starts, len(ngrams), binary=True)
    posts = np.bincount(presence.indices, minlength=len(ngrams))
    words = len(corpus.vocabulary)
    fewest = max(next_highest(posts[words:], MOST_PAIRS), 1) + 1
    ngrams, kept = ngrams.keep(posts >= np.where(np.arange(len(posts)) < words, 1, fewest))
    idf = _idf(posts[kept], len(corpus)) * np.where(kept < words, 1, PAIR_WEIGHT)
    return Table(ngrams, np.empty((len(ngrams), 0)), idf=idf), posts[kept]


def _idf(posts: np.ndarray, total: int) -> np.ndarray:
    return (1 + np.log((total + 1) / (posts + 1))).astype(np.float32)
