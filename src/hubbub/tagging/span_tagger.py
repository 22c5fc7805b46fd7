"""The default tagger."""

import copy
import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hubbub.encoders.checkpoint import DEFAULT_ENCODER
from hubbub.errors import HubbubError
from hubbub.progress import Progress
from hubbub.tagging import crf
from hubbub.tagging.chain import chain_of
from hubbub.tagging.features import feature_rows
from hubbub.tagging.keys import KeyTable
from hubbub.tagging.sentences import Sentences, from_texts
from hubbub.tagging.tagger import Parts, Tagger, checked_array, checked_labels
from hubbub.tagging.tags import spans_in
from hubbub.tagging.viterbi import viterbi

if TYPE_CHECKING:
    from hubbub.tagging.meaning import Meaning

_EAGERNESS = 2.0  # Added to the score of starting a span, so that Viterbi proposes doubtful ones.


class SpanTagger(Tagger):
    """Finds labelled spans, such as what a post praises or blames.

        tagger = SpanTagger().fit_texts(["Love the crew"], [[(9, 13, "positive")]])
        tagger.find(["love the app"])

    It is a conditional random field over words, spelling and neighbours. With an `encoder` (a hub
    name or a folder), half of each score comes from a network over that encoder's token vectors;
    `encoder=None` is the fast tagger. Spans less probable than `threshold` are left out. By
    default it rises from 0.1, for 100 spans to learn from, to 0.22, for 2,000.

    After fitting, `labels_` lists the labels, and `encoder_` names the encoder that was used: None
    if the default one was out of reach, which gives a warning.
    """

    KIND = "span_tagger"
    threshold_: float

    def __init__(
        self,
        encoder: str | os.PathLike[str] | None = DEFAULT_ENCODER,
        *,
        threshold: float | None = None,
        seed: int = 0,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise HubbubError(f"The threshold is a probability from 0 to 1, not {threshold}.")
        if seed < 0:
            raise HubbubError(f"The seed is a whole number from 0 up, not {seed}.")
        self.encoder = None if encoder is None else os.fspath(encoder)
        self.threshold, self.seed = threshold, int(seed)
        self._meaning: Meaning | None = None

    @property
    def encoder_(self) -> str | None:
        return self._meaning.encoder if self._meaning else None

    def without_encoder(self) -> Self:
        """The fast tagger for the same examples, which this one already holds."""
        fast = copy.copy(self)
        fast.encoder = fast._meaning = None
        return fast

    def fast(self) -> Self:
        return self.without_encoder() if self._meaning else self

    def doubt(self, texts: Any, progress: Progress | None = None) -> np.ndarray:
        """How unsure it is of each raw post, from 0 up. Label the highest first.

        It is the expected number of mistagged tokens, over the root of the number of tokens.
        """
        self._check_fitted()

        def doubts_of(first: int, batch: Any) -> np.ndarray:
            sentences, _ = from_texts(batch)
            chain = chain_of(self._scores(sentences), self._transitions, sentences.bounds)
            lengths, mistakes = np.diff(sentences.bounds), 1 - chain.tag_probabilities().max(axis=1)
            posts = np.repeat(np.arange(len(lengths)), lengths)
            return np.bincount(posts, mistakes.clip(0), len(lengths)) / np.sqrt(lengths.clip(1))

        return np.concatenate(self._by_batch(doubts_of, texts, progress))

    def to_parts(self) -> Parts:
        self._check_fitted()
        meta = {"labels": self.labels_, "threshold": self.threshold_, "seed": self.seed}
        keys, rows = self._features.in_order()
        arrays = {"keys": keys, "weights": self._weights[rows], "moves": self._transitions}
        network = self._meaning.arrays if self._meaning else {}
        revision = self._meaning.revision if self._meaning else None
        return meta | {"encoder": self.encoder_, "encoder_revision": revision}, arrays | network

    @classmethod
    def from_parts(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        tagger = cls(meta["encoder"], threshold=meta["threshold"], seed=meta["seed"])
        tagger.labels_, tagger.threshold_ = checked_labels(meta["labels"]), float(meta["threshold"])
        size = 2 * len(tagger.labels_) + 1
        tagger._features = KeyTable(checked_array(arrays["keys"], np.int64, -1))
        tagger._weights = checked_array(arrays["weights"], np.float32, len(tagger._features), size)
        tagger._transitions = checked_array(arrays["moves"], np.float64, size + 1, size + 1)
        if tagger.encoder is not None:
            from hubbub.tagging.meaning import Meaning

            tagger._meaning = Meaning.from_arrays(
                tagger.encoder, meta.get("encoder_revision"), arrays, size
            )
        return tagger

    def _fit(self, sentences: Sentences, labels: list[str], tags: np.ndarray) -> None:
        random, features, meaning = np.random.default_rng(self.seed), KeyTable(), None
        rows = feature_rows(sentences, features, adding=True)
        shape = len(features), 2 * len(labels) + 1
        weights, transitions = crf.train(shape, rows, tags, sentences.bounds, random)
        if self.encoder is not None and labels:
            from hubbub.tagging.meaning import Meaning

            meaning = Meaning.learn(self.encoder, sentences, tags, transitions, random)
        self._features, self._weights, self._transitions = features, weights, transitions
        # F1 is best at a threshold of half the F1, which grows with the number of examples.
        usual = np.interp(np.log1p(np.count_nonzero(tags & 1)), np.log([100, 2000]), [0.1, 0.22])
        self.threshold_ = float(usual if self.threshold is None else self.threshold)
        self._meaning, self.labels_ = meaning, labels

    def _feature_rows(self, sentences: Sentences) -> np.ndarray:
        return feature_rows(sentences, self._features)

    def _without_features(self, rows: np.ndarray) -> Self:
        # A word also has keys for places in which it never stood, and those have no weight.
        unused = np.flatnonzero(~self._weights.any(axis=1))
        tagger, (keys, kept) = copy.copy(self), self._features.in_order(np.union1d(rows, unused))
        tagger._features, tagger._weights = KeyTable(keys), self._weights[kept]
        return tagger

    def _scores(self, sentences: Sentences) -> np.ndarray:
        scores = crf.scores_of(self._weights, self._feature_rows(sentences), sentences.bounds)
        # Trained apart, the two err apart: their mean beats one model trained on both.
        return (scores + self._meaning.scores(sentences)) / 2 if self._meaning else scores

    def _tag_with_confidence(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        return decide(self._scores(sentences), self._transitions, sentences.bounds, self.threshold_)

    def _batch_bytes(self) -> int:
        return 30_000 if self._meaning else super()._batch_bytes()

    def _threads(self) -> int:
        return 1 if self._meaning else super()._threads()  # The encoder has threads of its own.


def decide(
    scores: np.ndarray, transitions: np.ndarray, bounds: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """The tags, and each span's probability. Viterbi proposes spans; the threshold keeps some.

    The most probable path alone misses too much: a target whose sentiment is unsure loses to O.
    """
    eager = transitions.copy()
    eager[[0, -1], 1:-1:2] += _EAGERNESS
    tags = viterbi(scores, eager, bounds)
    spans = spans_in(tags)
    confidence = chain_of(scores, transitions, bounds).span_probabilities(spans, bounds)
    kept = confidence >= threshold
    tags[tags > 0] *= np.repeat(kept, spans.ends - spans.starts)
    return tags, confidence[kept]
