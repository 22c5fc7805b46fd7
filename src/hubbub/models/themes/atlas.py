"""A sample of the posts as vectors, in which posts on one subject lie together.

A vector has three parts: the encoder's last layer; the gist, which sums the static vectors of the
words that carry content; and latent semantic analysis of those words. The encoder alone groups
posts by tone as much as by subject.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from hubbub.encoders.checkpoint import Folder
from hubbub.encoders.job import EncoderJob
from hubbub.encoders.static import piece_vectors
from hubbub.models.arrays import lowest, unit
from hubbub.models.pool import Pool
from hubbub.models.ridge import solve_ridge
from hubbub.models.scorer import Scorer
from hubbub.models.tables import Table
from hubbub.models.themes.neighbours import NEIGHBOURS, smoothed
from hubbub.models.themes.phrases import PhraseCounts
from hubbub.models.themes.said import find_templates, without_templates
from hubbub.progress import Progress
from hubbub.text.addresses import unaddressed
from hubbub.text.column import take_texts
from hubbub.text.corpus import read_corpus
from hubbub.text.ngrams import Ngrams
from hubbub.text.stop_words import content_words

SAMPLE_POSTS, MOST_CHARACTERS = 5000, 5000
GIST_WEIGHT, LSA_WEIGHT, LSA_WIDTH = 0.5, 0.4, 50
PRINCIPAL_WIDTH, SMOOTH_WIDTH = 150, 100
LIKELY_ALIKE = 200  # Posts beyond the sample that the encoder reads, in a search for like posts.
_READING = 0.9  # The encoder's part of the time.
InSight = Callable[[np.ndarray], list[int]]  # Those of some posts that may be offered as examples.


class Atlas:
    """`rows` are the sample's, in the pool. The other arrays have a row for each of them."""

    def __init__(
        self, pool: Pool, encoder: Folder, cache: Folder, progress: Progress, in_sight: InSight
    ) -> None:
        self.in_sight = in_sight
        self.pool, self.rows = pool, pool.shuffled(pool.distinct, SAMPLE_POSTS)
        texts = self._unaddressed(self.rows)
        self._templates = find_templates(texts)
        texts = without_templates(texts, self._templates)
        self.corpus = read_corpus(texts)

        job = EncoderJob(encoder, cache)
        layers = job.run(
            lambda store: store.vectors(texts, lambda x: progress(_READING * x)), texts
        )
        self._store, self.encoder = job.store, job.checkpoint
        self._words = self._word_table()
        self._tfidf = self._words.features(self.corpus)
        self.word_counts = np.diff(self._tfidf.indptr)  # Of distinct words that carry content.
        shared = np.flatnonzero(self._tfidf.getnnz(axis=0) > 1)
        self.shared_words = self._tfidf[:, shared].sign()
        self._gists, self._axes = self._word_gists(cache), _lsa_axes(self._tfidf, shared)
        parts = self._parts(layers, self._tfidf)
        self._centres = [part.mean(axis=0) for part in parts]
        self.vectors = self._joined(parts)
        self.principal = _on_principal_axes(self.vectors, PRINCIPAL_WIDTH)
        self.smooth = _on_principal_axes(smoothed(self.vectors), SMOOTH_WIDTH)

    @cached_property
    def phrases(self) -> PhraseCounts:
        return PhraseCounts(self.corpus)

    def imitation(self, members: np.ndarray, labels: np.ndarray) -> Scorer:
        """Weights for words that give any post one of the `labels` of the sample's `members`."""
        targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        shares, tfidf = targets.mean(axis=0), self._tfidf[members]
        # A ridge regression shrinks a small theme's scores the most, so they are raised.
        targets = (targets - shares) / (shares + 1e-6) ** 0.25
        gist = tfidf @ self._gists
        precisions = np.ones((len(labels), 1))
        dual = solve_ridge([(tfidf, 1.0), (gist, 0.3)], targets, precisions, 0.03)[:, 0]
        weights = tfidf.T @ dual + 0.3 * self._gists @ (gist.T @ dual)
        # A post with no known word goes where the sample's went, or else to the largest.
        bias = shares + np.bincount(labels[self.word_counts[members] == 0], minlength=len(shares))
        return Scorer(
            range(len(shares)), [replace(self._words, weights=weights)], 1e-3 * bias / bias.max()
        )

    def alike(self, row: int) -> list[int]:
        """Other distinct posts that are in sight, the most like this one first."""
        vector, tfidf = self._read(np.array([row]))
        rows, similarities = self.rows, self.vectors @ vector[0]
        if len(self.rows) < len(self.pool.distinct):
            # Only the sample has been read, so words pick which of the others are worth reading.
            nearest = self._tfidf[lowest(-similarities, NEIGHBOURS)]
            wanted = np.asarray(tfidf.sum(axis=0) + nearest.mean(axis=0)).T
            scorer = Scorer(["alike"], [replace(self._words, weights=wanted)], np.zeros(1))
            others = self.pool.distinct[~np.isin(self.pool.distinct, self.rows)]
            others = others[lowest(-scorer.scores(self.pool.corpus)[others, 0], LIKELY_ALIKE)]
            rows = np.concatenate([rows, others])
            similarities = np.concatenate([similarities, self._read(others)[0] @ vector[0]])
        rows = rows[np.argsort(-similarities, kind="stable")]
        return self.in_sight(rows[rows != self.pool.standing_for([row])[0]])

    def _unaddressed(self, rows: np.ndarray) -> list[str]:
        texts = take_texts(self.pool.texts, rows).to_pylist()
        self.pool.corpus.let_go()
        return [unaddressed(text[:MOST_CHARACTERS]) for text in texts]

    def _read(self, rows: np.ndarray) -> tuple[np.ndarray, csr_matrix]:
        texts = without_templates(self._unaddressed(rows), self._templates)
        tfidf = self._words.features(read_corpus(texts))
        layers = self._store.vectors(texts) if self._store else None
        return self._joined(self._parts(layers, tfidf)), tfidf

    def _word_table(self) -> Table:
        vocabulary = self.corpus.vocabulary
        kept = np.flatnonzero(content_words(vocabulary))
        idf = np.log((len(self.corpus) + 1) / self.corpus.all_posts_holding[kept])
        words = Ngrams(vocabulary.take(kept), np.empty((0, 2), np.int32), 1)
        return Table(words, np.empty((len(kept), 0)), "log", idf)

    def _word_gists(self, cache: Folder) -> np.ndarray:
        """(words, width), to multiply TF-IDF by. Rare words count less than they do there."""
        pieces, vectors = piece_vectors(self.corpus, self.encoder, self.pool.fewest_holders, cache)
        gists = unit(pieces.cut(self._words.ngrams.vocabulary) @ vectors)
        return gists / np.sqrt(np.asarray(self._words.idf))[:, None]

    def _parts(self, layers: np.ndarray | None, tfidf: csr_matrix) -> list[np.ndarray]:
        meaning = np.empty((tfidf.shape[0], 0)) if layers is None else layers[:, -1]
        return [meaning.astype(np.float32), unit(tfidf @ self._gists), tfidf @ self._axes]

    def _joined(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        meaning, gist, lsa = (unit(x - mean) for x, mean in zip(parts, self._centres, strict=True))
        return unit(np.hstack([unit(np.hstack([meaning, GIST_WEIGHT * gist])), LSA_WEIGHT * lsa]))


def _on_principal_axes(vectors: np.ndarray, width: int) -> np.ndarray:
    vectors = vectors - vectors.mean(axis=0)
    return unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -width:])


def _lsa_axes(tfidf: csr_matrix, shared: np.ndarray) -> np.ndarray:
    """(words, LSA_WIDTH), from the `shared` words: those that more than one post holds."""
    from sklearn.utils.extmath import randomized_svd

    width = min(LSA_WIDTH, len(shared), tfidf.shape[0])
    axes = np.zeros((tfidf.shape[1], max(width, 1)), np.float32)
    if width:
        axes[shared] = randomized_svd(tfidf[:, shared], width, n_iter=4, random_state=0)[2].T
    return axes
