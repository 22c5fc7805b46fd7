"""A hidden Markov model tagger."""

import copy
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import HubbubError
from hubbub.tagging.chain import chain_of
from hubbub.tagging.estimates import (
    SMOOTHINGS,
    class_shares,
    shape_emissions,
    tag_triples,
    transitions,
)
from hubbub.tagging.keys import KeyTable
from hubbub.tagging.sentences import Sentences
from hubbub.tagging.tagger import Parts, Tagger, checked_array, checked_labels
from hubbub.tagging.tags import repaired, spans_in
from hubbub.tagging.traits import FACTOR, SHAPE, SUFFIX, WORD, traits_of, words_of_forms
from hubbub.tagging.viterbi import NEVER, viterbi
from hubbub.text.column import as_texts, from_buffers
from hubbub.text.lemmas import Lemmas, lemmatizer

_SETTINGS = ("order", "k", "smoothing", "weight", "lemmas", "filter", "shapes")
_NOISE = r"^(@.+|<link>|\p{P}+)$"
_RARE = 2  # Words seen no more often than this stand in for the unknown ones.


class HMMTagger(Tagger):
    """Tags by counting: which tags follow which, and which words each tag gives.

        tagger = HMMTagger(order=2).fit([["Love", "the", "crew"]], [["O", "O", "B-positive"]])
        tagger.predict([["love", "the", "crew"]])

    `order` is 1 or 2: how many tags before it a tag depends on.
    `k` is how often each tag is taken to have given an unknown word.
    `smoothing` is "none", "laplace", "good-turing" or "jelinek-mercer", whose λ is `weight`.
    `lemmas` is a language's code, such as "en" or "fr", or a function from a word to its lemma.
    `filter` tags handles, links and punctuation O, and leaves them out of the model.
    `shapes` judges an unknown word by its capitals, digits and ending, and a known one by its
    capitals too.
    """

    KIND = "hmm_tagger"

    def __init__(
        self,
        order: int = 1,
        *,
        k: float = 0.1,
        smoothing: str = "jelinek-mercer",
        weight: float = 0.01,
        lemmas: Lemmas | None = None,
        filter: bool = False,
        shapes: bool = True,
    ) -> None:
        if order not in (1, 2):
            raise HubbubError(f"The order is 1 or 2, not {order!r}.")
        if smoothing not in SMOOTHINGS:
            raise HubbubError(
                f"There is no smoothing {smoothing!r}. Choose from: {', '.join(SMOOTHINGS)}."
            )
        if not (0 <= k < np.inf and 0 <= weight <= 1):
            raise HubbubError(f"k is 0 or more and weight is from 0 to 1, not {k} and {weight}.")
        self.order, self.smoothing = int(order), smoothing
        self.k, self.weight = float(k), float(weight)
        self.lemmas, self.filter, self.shapes = lemmas, bool(filter), bool(shapes)

    def to_parts(self) -> Parts:
        self._check_fitted()
        if callable(self.lemmas):
            raise HubbubError(
                "A model file holds no code, so it can't hold your function for lemmas. "
                'Name a language instead, such as lemmas="en".'
            )
        settings = {name: getattr(self, name) for name in _SETTINGS}
        words, word_rows = self._words.in_order()
        # Wider classes stay before narrower ones, which `_scores` counts on.
        wider, class_rows = self._counts["wider"], self._classes.in_order()[1]
        depths = (wider > 0).astype(int) + (wider[wider] > 0)
        class_rows = class_rows[np.argsort(depths[class_rows], kind="stable")]
        return {"labels": self.labels_, "settings": settings}, {
            "words": words,
            "word_counts": self._counts["word_counts"][word_rows],
            "classes": self._classes.keys()[class_rows[1:] - 1],
            "shape_counts": self._counts["shape_counts"][class_rows],
            "rare_counts": self._counts["rare_counts"][class_rows],
            "wider": np.argsort(class_rows)[wider[class_rows]],
            "triples": self._counts["triples"],
        }

    @classmethod
    def from_parts(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        tagger, labels = cls(**meta["settings"]), checked_labels(meta["labels"])
        words, classes = (
            KeyTable(checked_array(arrays[name], np.int64, -1)) for name in ("words", "classes")
        )
        size = 2 * len(labels) + 1
        shapes = {
            "word_counts": (len(words), size),
            "shape_counts": (len(classes), size),
            "rare_counts": (len(classes), size),
            "wider": (len(classes),),
            "triples": (size + 1,) * 3,
        }
        counts = {
            name: checked_array(arrays[name], np.int64, *shape) for name, shape in shapes.items()
        }
        if any((array < 0).any() for array in counts.values()) or counts["word_counts"][0].any():
            raise ValueError("the counts are impossible")
        tagger._estimate(labels, words, classes, counts)
        return tagger

    def _feature_rows(self, sentences: Sentences) -> np.ndarray:
        return self._words.rows(self._read(sentences.forms)[0][:, WORD])[sentences.ids, None]

    def _without_features(self, rows: np.ndarray) -> Self:
        tagger, (words, kept) = copy.copy(self), self._words.in_order(dropped=rows)
        counts = self._counts | {"word_counts": self._counts["word_counts"][kept]}
        tagger._estimate(self.labels_, KeyTable(words), self._classes, counts)
        return tagger

    def _threads(self) -> int:
        return super()._threads() if self.lemmas is None else 1  # Lemmas hold Python's lock.

    def _fit(self, sentences: Sentences, labels: list[str], tags: np.ndarray) -> None:
        size, words, classes = 2 * len(labels) + 1, KeyTable(), KeyTable()
        traits, noise = self._read(sentences.forms)
        kept, bounds = _without(noise, sentences)
        ids, tags = sentences.ids[kept], repaired(tags[kept], bounds)
        word_rows = words.rows(traits[ids, WORD], adding=True)
        class_rows = classes.rows(_class_keys(traits)[:, ids], adding=True)
        wider = np.zeros(len(classes), np.int64)
        wider[class_rows[1:]] = class_rows[:-1]
        rare = np.bincount(word_rows)[word_rows] <= _RARE

        def counted(rows: np.ndarray, tags: np.ndarray, table: KeyTable) -> np.ndarray:
            cells = (rows.astype(np.int64) * size + tags).ravel()
            return np.bincount(cells, minlength=len(table) * size).reshape(-1, size)

        counts = {
            "word_counts": counted(word_rows, tags, words),
            "shape_counts": counted(class_rows[0], tags, classes),
            "rare_counts": counted(class_rows[:, rare], tags[rare], classes),
            "wider": wider,
            "triples": tag_triples(tags, bounds, size),
        }
        self._estimate(labels, words, classes, counts)

    def _estimate(
        self, labels: list[str], words: KeyTable, classes: KeyTable, counts: dict[str, np.ndarray]
    ) -> None:
        by_word, totals = counts["word_counts"], counts["word_counts"].sum(axis=0)
        self._emissions = _log(SMOOTHINGS[self.smoothing](by_word, self.k, self.weight))
        if self.shapes:
            self._emissions[0] = 0  # An unknown word's class speaks for it instead.
        for_known = shape_emissions(counts["shape_counts"])
        for_unknown = class_shares(counts["rare_counts"], counts["wider"], self.k * (totals > 0))
        self._class_emissions = _log(np.vstack([for_known, for_unknown / totals.clip(1)]))
        self._transitions = [
            _log(transitions(counts["triples"], order)) for order in (1, self.order)
        ]
        self._words, self._classes, self._counts, self.labels_ = words, classes, counts, labels

    def _read(self, forms: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray | None]:
        """Each form's traits, whose word may be its lemma; and which forms are noise."""
        words = words_of_forms(forms)
        traits = traits_of(forms, words)
        if self.lemmas is not None:
            lemma_of = lemmatizer(self.lemmas)
            lemmas = [word and lemma_of(word) for word in from_buffers(*words).to_pylist()]
            traits[:, WORD] = traits_of(as_texts(lemmas))[:, WORD]
        if not self.filter:
            return traits, None
        return traits, np.asarray(pc.match_substring_regex(from_buffers(*words), _NOISE))

    def _scores(self, forms: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray | None]:
        """Each form's log emissions, up to a term that is the same for every tag."""
        traits, noise = self._read(forms)
        rows = self._words.rows(traits[:, WORD])
        scores = self._emissions.take(rows, axis=0)
        if self.shapes:
            classes, unknown = self._classes.rows(traits[:, SHAPE]), np.flatnonzero(rows == 0)
            # A class is numbered after the wider ones, so the highest row is the narrowest.
            endings = self._classes.rows(_class_keys(traits.take(unknown, axis=0))[1:])
            classes[unknown] = len(self._classes) + np.maximum(
                classes[unknown], endings.max(axis=0)
            )
            scores += self._class_emissions.take(classes, axis=0)
        return scores, noise

    def _tag(self, sentences: Sentences) -> np.ndarray:
        return self._decode(sentences, *self._scores(sentences.forms))

    def _decode(
        self, sentences: Sentences, scores: np.ndarray, noise: np.ndarray | None
    ) -> np.ndarray:
        kept, bounds = _without(noise, sentences)
        tags = np.zeros(len(sentences.ids), np.uint8)
        tags[kept] = viterbi(scores, self._transitions[-1], bounds, sentences.ids[kept])
        return tags if noise is None else repaired(tags, sentences.bounds)

    def _tag_with_confidence(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        """At either order, a span's confidence is its probability at the first."""
        scores, noise = self._scores(sentences.forms)
        tags = self._decode(sentences, scores, noise)
        if noise is not None:
            scores[noise, 0], scores[noise, 1:] = 0, NEVER
        chain = chain_of(scores[sentences.ids], self._transitions[0], sentences.bounds)
        return tags, chain.span_probabilities(spans_in(tags), sentences.bounds)


def _class_keys(traits: np.ndarray) -> np.ndarray:
    """(3, forms), from wide to narrow: a shape, then with its last letter, then its last three."""
    shape = traits[:, SHAPE]
    return np.stack([shape, *(shape * FACTOR + traits[:, SUFFIX[n]] + n for n in (1, 3))])


def _without(noise: np.ndarray | None, sentences: Sentences) -> tuple[Any, np.ndarray]:
    """An index of the tokens that are not noise, and the sentences' bounds among them."""
    if noise is None:
        return slice(None), sentences.bounds
    kept = np.flatnonzero(~noise[sentences.ids])
    return kept, np.searchsorted(kept, sentences.bounds)


def _log(chances: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(chances), NEVER)
