"""What the rest of Hubbub knows of a task's model: its classes, and its probabilities for posts.

Cascades, audits and exports take any `Predictor`. It may add up tables of word weights, have an
encoder read the texts, or look up what a model outside Hubbub said of those rows.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pyarrow as pa

from hubbub.model_file import write_model
from hubbub.models.links import Link, link_for
from hubbub.text.column import TextColumn, as_column, as_texts
from hubbub.text.corpus import Corpus, read_corpus


class Readable(Protocol):
    """Posts, as written and as word ids. A project's posts and a `Pool` are both."""

    @property
    def texts(self) -> pa.LargeStringArray: ...

    @property
    def corpus(self) -> Corpus: ...


@dataclass(frozen=True)
class ReadTexts:
    column: TextColumn
    corpus: Corpus

    @classmethod
    def of(cls, texts: Any) -> "ReadTexts":
        column = as_column(texts)
        return cls(column, read_corpus(column))

    @cached_property
    def texts(self) -> pa.LargeStringArray:
        return as_texts(self.column)


def corpus_at(posts: Readable, rows: np.ndarray | None) -> Corpus:
    return posts.corpus if rows is None else posts.corpus.take(rows)


class Predictor(Protocol):
    """`rows` are numbers of rows of `posts`, or None for all. No row's result depends on others."""

    @property
    def classes(self) -> Sequence[Any]: ...

    @property
    def link(self) -> Link:
        """What turns its probabilities into one class for each post, or into any number."""

    @property
    def about(self) -> Mapping[str, Any]:
        """Where it came from, such as {"method": "default", "encoder": None}."""

    def probabilities(self, posts: Readable, rows: np.ndarray | None = None) -> np.ndarray:
        """float32 (rows, classes)."""

    def likeliest(
        self, posts: Readable, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class as a position, and its probability, with no table of every class's.

        If it is multi-label, both are (rows, classes): 0 or 1, and the class's probability.
        """


@dataclass(frozen=True)
class Explanation:
    """`bias` plus the words' weights is `scores`, whose softmax is `probabilities`.

    Where a post can have several classes, each score is instead the log-odds of its class.
    Each of `words` is (word, start, end, weights), where `text[start:end]` is the word as written.
    Every array has one value for each class.
    """

    classes: list[Any]
    probabilities: np.ndarray
    scores: np.ndarray
    bias: np.ndarray
    words: list[tuple[str, int, int, np.ndarray]]


class TextPredictor(ABC):
    """A `Predictor` that Hubbub trained, which also takes new texts, explains, and is saved."""

    KIND: ClassVar[str]  # In a model file.
    classes: Sequence[Any]
    about: Mapping[str, Any]
    multilabel: bool

    @abstractmethod
    def probabilities(self, posts: Readable, rows: np.ndarray | None = None) -> np.ndarray: ...

    @abstractmethod
    def likeliest(
        self, posts: Readable, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]: ...

    @abstractmethod
    def explain(self, text: str) -> Explanation:
        """How much each word of the text adds to each class's score."""

    @abstractmethod
    def fast(self) -> "TextPredictor":
        """The same model without the encoder, which is itself unless it is an accurate one."""

    @abstractmethod
    def noting(self, about: Mapping[str, Any]) -> "TextPredictor":
        """The same model, with more in its `about`."""

    @abstractmethod
    def forgetting(self, erased: Corpus, remaining: Corpus) -> "TextPredictor":
        """Without each word or phrase that an erased post holds, and under three others do."""

    @abstractmethod
    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What JSON can hold, and the arrays."""

    def reading_only(self, readable: np.ndarray) -> Predictor:
        """For one set of posts: the same model, but with no encoder where this mask is false."""
        return self

    def reading_from(self, cache: Path) -> "TextPredictor":
        """The same model, but with any vectors that it needs kept in this folder."""
        return self

    @property
    def link(self) -> Link:
        return link_for(self.multilabel)

    @property
    def classes_(self) -> np.ndarray:
        """The classes as an array in which each keeps its type, and text is plain `str`."""
        is_of_one_type = len({type(name) for name in self.classes}) == 1
        if is_of_one_type and isinstance(self.classes[0], int | float):
            return np.array(self.classes)
        return np.fromiter(self.classes, object, len(self.classes))

    def predict_proba(self, texts: Any) -> np.ndarray:
        """float32 (texts, classes), for a list or a column of texts."""
        return self.probabilities(ReadTexts.of(texts))

    def predict(self, texts: Any) -> np.ndarray:
        """Each text's likeliest class; or if `multilabel`, (texts, classes) of 0 and 1."""
        decided, _ = self.likeliest(ReadTexts.of(texts))
        return decided.astype(np.int64) if self.multilabel else self.classes_[decided]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `hubbub.load` reads."""
        write_model(path, self.KIND, *self.to_parts())
