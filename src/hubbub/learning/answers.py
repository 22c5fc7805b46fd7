"""What a learner has been told of one pool, checked, and kept as a `Lesson`."""

import operator
from array import array
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub.models.labels import UNASKED, ticks_in
from hubbub.models.lesson import Lesson, Phrase, phrase_of, read_definitions
from hubbub.models.pool import Pool

_remembered_phrase = lru_cache(maxsize=20_000)(phrase_of)


class Answers:
    """Posts are rows that stand for their duplicates, and classes are positions."""

    def __init__(self, multilabel: bool, uses_definitions: bool) -> None:
        self._multilabel, self._uses_definitions = multilabel, uses_definitions
        self.classes: list[Any] = []
        self.posts: dict[int, Any] = {}  # Oldest first.
        self.words: dict[Phrase, int] = {}
        self.skipped_posts = np.zeros(0, np.int64)
        self.skipped_words: set[Phrase] = set()
        self._definitions: dict[Any, str] = {}
        self._lesson: Lesson | None = None

    def lesson(self) -> Lesson:
        """The same object until something changes that a model would learn from."""
        if self._lesson is None:
            rows, answers = np.fromiter(self.posts, np.int64), list(self.posts.values())
            if self._multilabel:
                labels = np.frombuffer(b"".join(answers), np.int8)
                labels = labels.reshape(len(rows), len(self.classes))
            else:
                labels = np.array(answers, np.int64)
            # `replace` may have taken a defined class away.
            defined = self._definitions if self._uses_definitions else {}
            texts = {at: defined[name] for at, name in enumerate(self.classes) if name in defined}
            self._lesson = Lesson(self.classes, rows, labels, dict(self.words), texts)
        return self._lesson

    def label_post(self, row: int, label: Any) -> None:
        answer = self._answer(label, self.classes)
        self.posts.pop(row, None)
        self.posts[row], self._lesson = answer, None

    def label_word(self, word: str, label: Any) -> None:
        self.words[checked_phrase(word)], self._lesson = _position(label, self.classes), None

    def skip(self, rows: Any = (), words: Iterable[str] = ()) -> None:
        self.skipped_words.update(map(checked_phrase, words))
        self.skipped_posts = np.append(self.skipped_posts, np.asarray(rows, np.int64))

    def define(self, definitions: Mapping[Any, str] | None) -> None:
        texts = read_definitions(definitions, self.classes)
        by_name = {self.classes[position]: text for position, text in texts.items()}
        if by_name != self._definitions:
            self._definitions, self._lesson = by_name, None

    def replace(
        self,
        classes: Sequence[Any],
        posts: Iterable[tuple[int, Any]],
        words: Mapping[str, Any],
        skipped_posts: np.ndarray,
        skipped_words: Iterable[str],
    ) -> None:
        """Nothing changes unless all of it is right."""
        names = list(classes)
        if isinstance(classes, str) or len(set(names)) < len(names):
            raise HubbubError("Give the classes as a list of names, with none of them twice.")
        labelled = {row: self._answer(label, names) for row, label in posts}
        phrases = {checked_phrase(word): _position(label, names) for word, label in words.items()}
        self.skipped_words = set(map(checked_phrase, skipped_words))
        self.skipped_posts = skipped_posts
        if (names, phrases, *labelled.items()) != (self.classes, self.words, *self.posts.items()):
            self._lesson = None
        self.classes, self.posts, self.words = names, labelled, phrases

    def _answer(self, label: Any, classes: list[Any]) -> Any:
        """A post's class as a position, or of several, a byte for each class."""
        if not self._multilabel:
            return _position(label, classes)
        ticks = array("b", [UNASKED if isinstance(label, Mapping) else 0]) * len(classes)
        for name, mark in ticks_in(label).items():
            ticks[_position(name, classes)] = mark
        return ticks.tobytes()


def checked_rows(pool: Pool, posts: Iterable[int]) -> np.ndarray:
    """The rows that stand for these posts and their duplicates."""
    size = len(pool.texts)
    try:
        rows = list(map(operator.index, posts))
    except TypeError:
        raise HubbubError(
            f"A post is named by its position in the texts, a whole number: not {posts!r:.60}."
        ) from None
    if rows and not 0 <= min(rows) <= max(rows) < size:
        wrong = next(row for row in rows if not 0 <= row < size)
        raise HubbubError(f"There is no post {wrong}. They are numbered 0 to {size - 1}.")
    return pool.standing_for(rows)


def checked_phrase(word: str) -> Phrase:
    return _remembered_phrase(word) if isinstance(word, str) else phrase_of(word)


def _position(label: Any, classes: list[Any]) -> int:
    try:
        return classes.index(label)
    except ValueError:
        if isinstance(label, Iterable) and not isinstance(label, str | tuple):
            raise HubbubError(
                f"Expected one class, not {label!r:.60}. A post can have several only with "
                "multilabel=True, and a word has one."
            ) from None
        names = ", ".join(map(repr, classes))
        raise HubbubError(f"There is no class {label!r}. There are: {names}.") from None
