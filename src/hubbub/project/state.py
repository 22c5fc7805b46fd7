"""A task at one moment: its pool, its labels and its model. Later teaching leaves it as it is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from hubbub.models.arrays import in_class, indicators
from hubbub.models.predictor import Predictor, TextPredictor
from hubbub.project.outside.column import Column
from hubbub.store.label_log import Standing
from hubbub.store.outline import Outline
from hubbub.store.posts import Posts
from hubbub.store.ticks import label_namer, tick_reader

NO_CLASS = -1


@dataclass(frozen=True)
class Taught:
    """The labels that count today, oldest first. Classes are positions in the task's list.

    In a multi-label task a post has `Ticks`, and `shape` is (classes,).
    """

    posts: dict[int, Any]
    words: dict[str, int]
    skipped_posts: list[int]
    skipped_words: list[str]
    shape: tuple[int, ...] = ()
    definitions: dict[str, str] = field(default_factory=dict)  # By class, if its model reads them.

    def __bool__(self) -> bool:
        return bool(self.posts or self.words or self.definitions)

    def labelled(self, groups: np.ndarray) -> np.ndarray:
        """Each post's teaching label, or that of its duplicate; else NO_CLASS."""
        labels = np.full((len(groups), *self.shape), NO_CLASS, np.int16)
        labels[groups[list(self.posts)]] = self._labels
        return labels[groups]

    def labeller(self, groups: np.ndarray) -> Callable[[np.ndarray | slice], np.ndarray]:
        """Gives `labelled(groups)[rows]`, with no pass over the other posts."""
        order = np.argsort(taught := groups[list(self.posts)], kind="stable")

        def labelled(rows: np.ndarray | slice) -> np.ndarray:
            wanted = groups[rows]
            found = np.flatnonzero(np.isin(wanted, taught))
            newest = order[np.searchsorted(taught[order], wanted[found], "right") - 1]
            labels = np.full((len(wanted), *self.shape), NO_CLASS, np.int16)
            labels[found] = self._labels[newest]
            return labels

        return labelled

    def sizes(self, classes: int) -> list[int]:
        """How many posts were given each class."""
        return indicators(self._labels, classes).sum(axis=0).tolist()

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array(list(self.posts.values()), np.int16).reshape(-1, *self.shape)


@dataclass(frozen=True, eq=False)
class Moment:
    """All that a task's learner is given."""

    outline: Outline
    pool: np.ndarray
    standing: Standing
    taught: Taught
    hidden: np.ndarray  # Rows. To a learner, the posts drawn for an audit are skipped ones.

    def named_labels(self, beneath: dict[int, Any] | None = None) -> tuple:
        """The arguments of `set_labels`. The taught posts replace any that are `beneath` them."""
        names, taught = self.outline.names, self.taught
        named = label_namer(self.outline)
        return (
            names,
            {post: named(label) for post, label in ((beneath or {}) | taught.posts).items()},
            {word: names[position] for word, position in taught.words.items()},
            [*taught.skipped_posts, *self.hidden.tolist()],
            taught.skipped_words,
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    """What one model says of every post. States share it for as long as their model is the same."""

    posts: Posts
    pool: np.ndarray
    own: TextPredictor | None  # The one that people taught.
    outside: Column | None

    @cached_property
    def predictor(self) -> Predictor | None:
        """None until something is taught, or an outside model is named."""
        if self.outside is not None:
            return self.outside.predictor
        return None if self.own is None else within_pool(self.own, self.posts, self.pool)

    @cached_property
    def likeliest(self) -> tuple[np.ndarray, np.ndarray]:
        if self.predictor is None:
            size = len(self.posts)
            return np.full(size, NO_CLASS, np.int16), np.zeros(size, np.float32)
        return self.predictor.likeliest(self.posts)


@dataclass(frozen=True, eq=False)
class State:
    """Arrays have a value for each post of the project. Classes are positions in the outline's.

    In a multi-label task, a post's value is a row with 1, 0 or NO_CLASS for each class.
    """

    outline: Outline
    pool: np.ndarray  # A mask of the posts that the task is about.
    hidden: np.ndarray  # A mask of the audit posts and their duplicates.
    standing: Standing
    taught: Taught
    predictions: Predictions

    @property
    def posts(self) -> Posts:
        return self.predictions.posts

    @property
    def predictor(self) -> Predictor | None:
        return self.predictions.predictor

    def teachable(self) -> np.ndarray:
        """A mask of the posts that may be shown beside a prediction, or asked about."""
        return self.pool & ~self.hidden

    def likeliest(self) -> tuple[np.ndarray, np.ndarray]:
        """The model's class for each post, or NO_CLASS before any teaching, and its probability."""
        return self.predictions.likeliest

    def probabilities(self) -> np.ndarray:
        """(posts, classes), for posts outside the pool too."""
        classes = len(self.outline.classes)
        if self.predictor is None:
            return np.broadcast_to(np.float32(1 / classes), (len(self.posts), classes))
        return self.predictor.probabilities(self.posts)

    @property
    def labelled(self) -> np.ndarray:
        return self.taught.labelled(self.posts.groups)

    @cached_property
    def assigned(self) -> np.ndarray:
        """Each post's label, or else its prediction; NO_CLASS outside the pool."""
        return assign(self.pool, self.labelled, self.likeliest()[0])

    def classes_at(self, rows: np.ndarray) -> np.ndarray:
        """A few posts' labels, or else their predictions, whether or not they are in the pool."""
        labelled = self.taught.labeller(self.posts.groups)(rows)
        if self.predictor is None or not len(rows):
            return labelled
        predicted, _ = self.predictor.likeliest(self.posts, rows)
        return assign(np.ones(len(rows), np.bool_), labelled, predicted)

    def in_class(self, class_id: int | None) -> np.ndarray:
        """A mask of the posts that are assigned to a class."""
        return in_class(self.assigned, self.outline.position(class_id))

    def counts(self) -> dict[str, int]:
        return {c.name: int(np.count_nonzero(self.in_class(c.id))) for c in self.outline.classes}


def within_pool(model: TextPredictor, posts: Posts, pool: np.ndarray) -> Predictor:
    """An accurate model is fast outside its task's pool, where the encoder has read nothing."""
    return model.reading_only(posts.with_repeats(pool))


def assign(pool: np.ndarray, labelled: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    # Transposed, so that what is said of a whole post spreads over its classes.
    classes = np.where(labelled.T == NO_CLASS, predicted.T, labelled.T).astype(np.int16)
    return np.where(pool, classes, np.int16(NO_CLASS)).T


def taught_by(outline: Outline, standing: Standing, reads_definitions: bool = False) -> Taught:
    taught = Taught({}, {}, [], [], (len(outline.classes),) if outline.multilabel else ())
    if reads_definitions:
        taught.definitions.update({c.name: c.definition for c in outline.classes if c.definition})
    ticks = tick_reader(outline)
    for labels, counted, skipped in (
        (standing.posts, taught.posts, taught.skipped_posts),
        (standing.words, taught.words, taught.skipped_words),
    ):
        for label in labels.values():
            subject = label.post if label.word is None else label.word
            if label.action == "skip":
                skipped.append(subject)  # type: ignore[arg-type]
            elif label.ticks is not None:
                counted[subject] = ticks(label.ticks)  # type: ignore[index, assignment]
            elif (position := outline.position(label.class_id)) is not None:
                counted[subject] = position  # type: ignore[index]
    return taught
