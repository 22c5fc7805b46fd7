"""The accurate kind of predictor: a fast one, and the encoder for posts that it is unsure of."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hubbub.encoders.checkpoint import Checkpoint, EncoderError, require_encoder
from hubbub.encoders.sentence import load_encoder
from hubbub.encoders.vectors import VectorStore, vector_store
from hubbub.model_file import named_under
from hubbub.models.predictor import (
    Explanation,
    Predictor,
    Readable,
    ReadTexts,
    TextPredictor,
    corpus_at,
)
from hubbub.models.scorer import Scorer
from hubbub.progress import READING, report_wait
from hubbub.text.column import take_texts
from hubbub.text.corpus import Corpus

_BLOCK = 4096  # Posts at a time, which bounds their vectors' memory and the wait for progress.


@dataclass(frozen=True, eq=False)
class Head:
    """A linear score of the encoder's vector: `weights` (layers, width, classes) times how far it
    is from `centre` (layers, width).
    """

    centre: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        if self.weights.ndim != 3 or self.weights.shape[:2] != self.centre.shape:
            raise ValueError("the weights don't fit the encoder's vectors")

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return np.tensordot(vectors.astype(np.float32) - self.centre, self.weights, 2)

    def word_scores(self, shares: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """For words' `shares` (words, layers, width) of a post's vector.

        Each gives up as much of the centre as it brings, or every word would carry its score.
        """
        brought = (shares * self.centre).sum(axis=2) / ((vector * self.centre).sum(axis=1) + 1e-9)
        return np.tensordot(shares - brought[..., None] * self.centre, self.weights, 2)


class AccurateScorer(TextPredictor):
    """Where the `fast` scorer's margin is under `least_margin`, a post's scores are instead those
    of `written` plus the `head`'s. So they never depend on the posts that come with it.

    `about` names the encoder and its revision. A `store` saves reading a post twice.
    """

    KIND = "accurate_classifier"

    def __init__(
        self,
        fast: Scorer,
        written: Scorer,
        head: Head,
        least_margin: float,
        store: VectorStore | None = None,
    ) -> None:
        if written.classes != fast.classes or head.weights.shape[2] != len(fast.classes):
            raise ValueError("the parts don't have the same classes")
        self._fast, self._written, self._head, self._store = fast, written, head, store
        self.least_margin = float(least_margin)
        self.classes, self.multilabel = fast.classes, fast.multilabel
        self.about = {**fast.about, "accurate": True}
        self._encoder = str(fast.about["encoder"]), str(fast.about["encoder_revision"])
        self._found = None if store is None else store.checkpoint
        self._readable: np.ndarray | None = None

    def __reduce__(self) -> tuple:
        return AccurateScorer, (self._fast, self._written, self._head, self.least_margin)

    def fast(self) -> Scorer:
        return self._fast

    def reading_only(self, readable: np.ndarray) -> Predictor:
        limited = self._with(self._fast, self._written)
        limited._readable = readable
        return limited

    def reading_from(self, cache: Path) -> "AccurateScorer":
        store = vector_store(self._checkpoint(), cache)
        return AccurateScorer(self._fast, self._written, self._head, self.least_margin, store)

    def noting(self, about: Mapping[str, Any]) -> "AccurateScorer":
        return self._with(self._fast.noting(about), self._written)

    def forgetting(self, erased: Corpus, remaining: Corpus) -> "AccurateScorer":
        parts = (part.forgetting(erased, remaining) for part in (self._fast, self._written))
        return self._with(*parts)

    def probabilities(self, posts: Readable, rows: np.ndarray | None = None) -> np.ndarray:
        return self.link.probabilities(self._scores(posts, rows))

    def likeliest(
        self, posts: Readable, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        if self._readable is None:
            return self.link.likeliest(self.probabilities(posts, rows))
        # The posts can be millions, so only the readable ones get a table of every class.
        decided, chances = self._fast.likeliest(posts, rows)
        places = np.flatnonzero(self._may_read(rows))
        table = self.probabilities(posts, places if rows is None else rows[places])
        decided[places], chances[places] = self.link.likeliest(table)
        return decided, chances

    def explain(self, text: str) -> Explanation:
        """Where the encoder reads the text, the bias includes what it made of it as a whole."""
        post = ReadTexts.of([text])
        if not self._is_unsure(self._fast.scores(post.corpus))[0]:
            return self._fast.explain(text)
        written, vector = self._written.explain(text), self._vectors(post.texts.to_pylist())
        ends = tuple(end for _, _, end, _ in written.words)
        shares = _word_shares(self._checkpoint(), post.texts[0].as_py(), ends)
        read = self._head.word_scores(shares, vector[0]).astype(np.float64)
        scores = written.scores + self._head.scores(vector)[0]
        words = [
            (word, start, end, weights + more)
            for (word, start, end, weights), more in zip(written.words, read, strict=True)
        ]
        bias = scores - sum((weights for *_, weights in words), np.zeros(len(scores)))
        probabilities = self.link.probabilities(scores[None])[0]
        return replace(written, probabilities=probabilities, scores=scores, bias=bias, words=words)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        meta: dict[str, Any] = {"least_margin": self.least_margin}
        arrays = {"centre": self._head.centre, "head": self._head.weights}
        for name, part in ("fast", self._fast), ("written", self._written):
            meta[name], own = part.to_parts()
            arrays |= {f"{name}:{key}": array for key, array in own.items()}
        return meta, arrays

    @classmethod
    def from_parts(
        cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> "AccurateScorer":
        """The reverse of `to_parts`. Raises ValueError, KeyError or TypeError if they don't fit."""
        fast, written = (
            Scorer.from_parts(meta[name], named_under(f"{name}:", arrays))
            for name in ("fast", "written")
        )
        if not (np.isfinite(arrays["centre"]).all() and np.isfinite(arrays["head"]).all()):
            raise ValueError("a weight is not a number")
        return cls(fast, written, Head(arrays["centre"], arrays["head"]), meta["least_margin"])

    def _with(self, fast: Scorer, written: Scorer) -> "AccurateScorer":
        return AccurateScorer(fast, written, self._head, self.least_margin, self._store)

    def _scores(self, posts: Readable, rows: np.ndarray | None) -> np.ndarray:
        corpus = corpus_at(posts, rows)
        scores = self._fast.scores(corpus)
        unsure = np.flatnonzero(self._is_unsure(scores) & self._may_read(rows))
        scores[unsure] = self._written.scores(corpus.take(unsure))
        for start in range(0, len(unsure), _BLOCK):
            if len(unsure) > _BLOCK:
                report_wait(READING, start / len(unsure))
            block = unsure[start : start + _BLOCK]
            texts = take_texts(posts.texts, block if rows is None else rows[block])
            scores[block] += self._head.scores(self._vectors(texts.to_pylist()))
        return scores

    def _may_read(self, rows: np.ndarray | None) -> np.ndarray | bool:
        if self._readable is None:
            return True
        return self._readable if rows is None else self._readable[rows]

    def _is_unsure(self, scores: np.ndarray) -> np.ndarray:
        return self.link.margins(scores) < self.least_margin

    def _vectors(self, texts: list[str]) -> np.ndarray:
        if self._store is not None:
            return self._store.vectors(texts)
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        vectors = load_encoder(self._checkpoint()).post_vectors(list(places))
        return vectors[[places[text] for text in texts]]

    def _checkpoint(self) -> Checkpoint:
        if self._found is None:
            try:
                self._found = require_encoder(*self._encoder)
            except EncoderError as error:
                raise EncoderError(
                    f"{error} This model needs it, unless you predict with --fast, or "
                    "`model.fast()` in Python."
                ) from error
        return self._found


@lru_cache(maxsize=64)
def _word_shares(checkpoint: Checkpoint, text: str, ends: tuple[int, ...]) -> np.ndarray:
    """A page explains the same few posts again after every label."""
    return load_encoder(checkpoint).word_shares(text, ends)[0]
