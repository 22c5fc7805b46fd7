"""What was taught, in the one form that every method learns from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub.models.arrays import indicators
from hubbub.models.labels import read_labels
from hubbub.models.links import Link, link_for
from hubbub.models.tables import LONGEST_PHRASE
from hubbub.text.corpus import Corpus
from hubbub.text.tokens import words_of
from hubbub.text.vocabulary import Vocabulary

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Lesson:
    """Labelled `rows` of a pool, and labelled `words`. A label is a position in `classes`.

    Where a post can have several classes, `labels` is (rows, classes) of 1, 0 and UNASKED.
    """

    classes: list[Any]
    rows: np.ndarray
    labels: np.ndarray
    words: dict[Phrase, int] = field(default_factory=dict)
    definitions: dict[int, str] = field(default_factory=dict)
    weights: np.ndarray | None = None  # How many posts each row counts as, if not one.

    def __bool__(self) -> bool:
        return bool(len(self.rows) or self.words or self.definitions)

    def of_posts(self, kept: np.ndarray | slice) -> "Lesson":
        """The same, with only some of the labelled posts."""
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, rows=self.rows[kept], labels=self.labels[kept], weights=weights)

    def weighted(self, sample_weight: Any, posts: int) -> "Lesson":
        """From a weight for each of the posts. One with no weight is then unlabelled."""
        try:
            weights = np.asarray(sample_weight, np.float64)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape != (posts,) or not ((weights >= 0) & (weights < np.inf))[self.rows].all():
            raise HubbubError(
                f"sample_weight needs a number from 0 up for each of {posts:,} texts."
            )
        lesson = replace(self, weights=weights[self.rows]).of_posts(weights[self.rows] > 0)
        if not lesson:
            raise HubbubError("Every labelled post has a sample_weight of zero.")
        return lesson

    def in_order(self) -> "Lesson":
        """Sorted, so that a model doesn't depend on the order in which the labels came."""
        posts = self.of_posts(np.lexsort((self.codes, self.rows)))
        return replace(posts, words=dict(sorted(self.words.items())))

    @property
    def multilabel(self) -> bool:
        return self.labels.ndim == 2

    @property
    def link(self) -> Link:
        return link_for(self.multilabel)

    @property
    def indicators(self) -> np.ndarray:
        """A mask (rows, classes), for either kind of label."""
        return indicators(self.labels, len(self.classes))

    @property
    def codes(self) -> np.ndarray:
        return label_codes(self.labels)

    @property
    def word_labels(self) -> np.ndarray:
        return np.fromiter(self.words.values(), np.int64, len(self.words))

    @property
    def is_taught(self) -> np.ndarray:
        """A mask of the classes that anything was said of. With any definition, a name counts."""
        is_taught = (self.indicators.sum(axis=0) > 0) | bool(self.definitions)
        is_taught[self.word_labels] = True
        return is_taught


def label_codes(labels: np.ndarray) -> np.ndarray:
    """A number for each post, which is the same for the same class or set of classes."""
    if labels.ndim == 1:
        return labels
    packed = np.ascontiguousarray(np.packbits(np.hstack([labels > 0, labels < 0]), axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def read_lesson(labels: Any, posts: int, words: Mapping[Any, Iterable[str]] | None) -> Lesson:
    """From labels with gaps, as `read_labels` takes, and {class: words or phrases}.

    >>> lesson = read_lesson(["good", None], 2, {"bad": ["On hold"]})
    >>> lesson.classes, lesson.rows.tolist(), lesson.labels.tolist(), lesson.words
    (['bad', 'good'], [0], [1], {('on', 'hold'): 0})
    """
    given = read_labels([None] * posts if labels is None else labels, posts)
    classes = given.classes(also=words or {})
    if len(classes) < 2:
        raise HubbubError(
            "A classifier needs two classes or more, and the labels and words have "
            f"{len(classes)}. Label a post or a word of each class."
        )
    positions = {name: position for position, name in enumerate(classes)}
    return Lesson(
        classes, given.rows, given.numbered(classes), read_phrases(words or {}, positions)
    )


def read_definitions(definitions: Any, classes: Sequence[Any]) -> dict[int, str]:
    """From {class: its definition}, by position, and without the blank ones."""
    if definitions is None:
        return {}
    is_mapping = isinstance(definitions, Mapping)
    if not is_mapping or not all(isinstance(text, str | None) for text in definitions.values()):
        raise HubbubError('Give a definition for each class: {"late": "The flight was delayed."}.')
    for name in definitions.keys() - set(classes):
        raise HubbubError(f"There is a definition for {name!r}, which is not one of the classes.")
    texts = (" ".join((definitions.get(name) or "").split()) for name in classes)
    return {position: text for position, text in enumerate(texts) if text}


def read_phrases(
    words: Mapping[Any, Iterable[str]], positions: Mapping[Any, int]
) -> dict[Phrase, int]:
    phrases: dict[Phrase, int] = {}
    for name, listed in words.items():
        if isinstance(listed, str):
            raise HubbubError('Give each class a list of words: {"negative": ["late", "on hold"]}.')
        for word in listed:
            if phrases.setdefault(phrase_of(word), positions[name]) != positions[name]:
                raise HubbubError(f"The word {word!r} is under two classes. Keep it under one.")
    return phrases


def phrase_of(word: str) -> Phrase:
    """A word or phrase as typed, as the tokenizer reads it."""
    if not isinstance(word, str):
        raise HubbubError(f"Expected one word or phrase as text, not {word!r:.60}.")
    phrase = tuple(words_of(word))
    if not 1 <= len(phrase) <= LONGEST_PHRASE:
        raise HubbubError(f"{word!r:.60} is not a word, or a phrase of up to {LONGEST_PHRASE}.")
    return phrase


def corpus_of(phrases: Sequence[Phrase]) -> Corpus:
    """A post for each phrase."""
    words = [word for phrase in phrases for word in phrase]
    vocabulary = Vocabulary(list(dict.fromkeys(words)))
    return Corpus(vocabulary, vocabulary.find(words), np.cumsum([0, *map(len, phrases)]))
