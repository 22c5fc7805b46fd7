"""A task as Python users meet it: one person's handle on its `Teaching`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hubbub.arguments import checked
from hubbub.errors import HubbubError
from hubbub.models.predictor import Explanation, TextPredictor
from hubbub.project import encoders, listing, results
from hubbub.project.askers import readable_by
from hubbub.project.collection import steady
from hubbub.project.labels import existing
from hubbub.project.outside import rival
from hubbub.project.outside.choosing import use_columns
from hubbub.project.outside.column import PredictionsReport
from hubbub.project.state import State
from hubbub.project.teaching import Round
from hubbub.project.tree import Tree
from hubbub.store import editing, restoring
from hubbub.store.filter_checks import checked_filter
from hubbub.store.filters import Filter
from hubbub.store.label_log import Label, Step
from hubbub.store.outline import Class, Outline, read_outlines
from hubbub.store.ticks import named_ticks


@steady
@checked
class BaseTask:
    """What every task has: a name, classes, a pool of posts, and a log that can be undone."""

    def __init__(self, tree: Tree, task_id: int, who: str) -> None:
        self.tree, self.id, self.who = tree, task_id, who
        self.collection, self.teaching = tree.collection, tree.teaching(task_id)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: {', '.join(self.classes)}>"

    # What it is

    @property
    def outline(self) -> Outline:
        return self.teaching.outline

    @property
    def name(self) -> str:
        return self.outline.name

    @property
    def classes(self) -> list[str]:
        return self.outline.names

    @property
    def definitions(self) -> dict[str, str]:
        return {entry.name: entry.definition for entry in self.outline.classes}

    @property
    def parent(self) -> "Task | None":
        parent = self.outline.parent_task
        return None if parent is None else Task(self.tree, parent, self.who)

    @property
    def parent_position(self) -> int | None:
        """Which of the parent's classes is this task's pool."""
        parent = self.parent
        return parent.outline.position(self.outline.parent_class) if parent else None

    @property
    def lineage(self) -> "list[Any]":
        """The tasks from the top of its cascade down to this one."""
        return [*parent.lineage, self] if (parent := self.parent) else [self]

    @property
    def where(self) -> Filter:
        """Its pool, the parent's class included."""
        parent, position = self.parent, self.parent_position
        if parent is None or position is None:
            return self.outline.where
        return replace(self.outline.where, classes={parent.name: parent.classes[position]})

    def pool(self) -> np.ndarray:
        """A mask of the posts that this task is about."""
        self.teaching.wait()
        return self.teaching.pool()

    def labels(self) -> pl.DataFrame:
        """The posts and words labelled or skipped, oldest first, with who did it and when."""
        return results.task_labels(self.collection.posts, self.outline, self.teaching.standing())

    # Answers that need no class

    def skip_post(self, post: int) -> None:
        """Don't be asked about it again. If it has a label, that stays."""
        self.teaching.answer("skip", Step(self.who), post=post)

    def clear_post(self, post: int) -> None:
        """Take away a post's label or skip."""
        self.teaching.answer("clear", Step(self.who), post=post)

    def doesnt_belong(self, post: int, instead: str | None = None) -> None:
        """Correct the parent task. Name the post's right class there, if it has more than two."""
        parent = self.parent
        entry = parent.outline.find(instead) if parent and instead else None
        self.teaching.send_back(post, entry, Step(self.who))

    def undo(self) -> list[Label]:
        """Take back your last step in this task, and return it."""
        return self.teaching.undo(Step(self.who))

    def redo(self) -> list[Label]:
        """Give again what your last undo took back, unless you have answered since."""
        return self.teaching.redo(Step(self.who))

    # Changing it

    def rename(self, name: str) -> None:
        editing.rename_task(self.collection.store, self.id, name)

    def set_pool(self, where: Filter) -> None:
        posts = self.collection.posts
        editing.set_pool(self.collection.store, posts, self.id, checked_filter(posts, where))

    def remove(self) -> None:
        """Its labels are kept: `Project.restore_task` brings it back."""
        editing.remove_task(self.collection.store, self.id)

    def add_class(self, name: str, definition: str = "") -> None:
        editing.add_class(self.collection.store, self.id, name, definition)

    def rename_class(self, name: str, new_name: str) -> None:
        editing.rename_class(self.collection.store, self.id, self._class(name), new_name)

    def define_class(self, name: str, definition: str) -> None:
        editing.define_class(self.collection.store, self._class(name), definition)

    def merge_class(self, name: str, into: str) -> None:
        editing.retire_class(self.collection.store, self.id, self._class(name), self._class(into))

    def remove_class(self, name: str) -> None:
        """Its labels are set aside, and their posts can be suggested again."""
        editing.retire_class(self.collection.store, self.id, self._class(name), None)

    def restore_class(self, name: str) -> None:
        """Bring back a merged or removed class, with its labels; of namesakes, the fullest."""
        store, outline = self.collection.store, self.outline
        class_id = restoring.fullest(restoring.retired_classes(store, outline), name, "class")
        editing.restore_class(store, self.id, outline.numbered(class_id))

    def _class(self, name: str) -> Class:
        return self.outline.find(name)


@steady
@checked
class Task(BaseTask):
    """Comes from `Project.add_task` or `Project.task`. Every change is on disk when it returns.

    >>> task = project.add_task("Stance", ["against", "for", "neither"])
    >>> task.label_word("cash grab", "against")
    >>> for post in task.next_posts(10):
    ...     task.label_post(post, input(project.text(post)))

    A post is named by its key: its row in the project, counting from 0.
    """

    @property
    def multilabel(self) -> bool:
        """Whether a post can have any number of the classes."""
        return self.outline.multilabel

    @property
    def children(self) -> "list[Task]":
        tasks = [each for each in read_outlines(self.collection.store) if each.kind != "targets"]
        return [Task(self.tree, each.id, self.who) for each in tasks if each.parent_task == self.id]

    @property
    def descendants(self) -> "list[Task]":
        """Every task below this one, parents before their children."""
        return [task for child in self.children for task in (child, *child.descendants)]

    # Teaching

    def label_post(self, post: int, label: str | Iterable[str] | Mapping[str, bool]) -> None:
        """Label a post, and with it its duplicates. A later label replaces an earlier one.

        In a multi-label task give a list of classes, and [] for none of them.
        """
        if self.multilabel or not isinstance(label, str):
            self.teaching.tick(post, named_ticks(self.outline, label), Step(self.who))
        else:
            self.teaching.answer("label", Step(self.who), post=post, entry=self._class(label))

    def label_word(self, word: str, label: str) -> None:
        """Say that a word or phrase points to a class."""
        self.teaching.answer("label", Step(self.who), word=word, entry=self._class(label))

    def skip_word(self, word: str) -> None:
        self.teaching.answer("skip", Step(self.who), word=word)

    def clear_word(self, word: str) -> None:
        self.teaching.answer("clear", Step(self.who), word=word)

    def next_posts(self, n: int = 10, exclude: Iterable[int] = ()) -> list[int]:
        return self.teaching.next_posts(n, list(exclude), self.who)

    def next_words(self, n: int = 7) -> dict[str, list[str]]:
        with self.teaching.asking() as learner:
            return learner.next_words(n, readable_by(self.collection, self.who))

    def next_round(self, showing: Sequence[int] = (), asker: str = "") -> Round:
        """All that the Teach page shows. Askers of different names are given different posts."""
        return self.teaching.round(showing, asker or self.who, self.who)

    def import_labels(self, column: str, *, replace: bool = False) -> int:
        """Label posts from one of their columns, adding any new classes. Returns how many.

        Labels that came from anywhere else stay, unless you `replace` them.
        """
        return existing.labels_from_column(self.teaching, column, self.who, replace).added

    def import_words(
        self, words: str | Path | Mapping[str, Sequence[str]], *, replace: bool = False
    ) -> int:
        """Label the words in a file of word lists, or in {class: words}.

        Words that were labelled one by one keep their class, unless you `replace` it.
        """
        return existing.labels_from_words(self.teaching, words, self.who, replace).added

    # A model outside Hubbub

    def use_predictions(
        self,
        columns: str | Mapping[str, str] | None,
        *,
        name: str | None = None,
        spellings: Mapping[str, str] | None = None,
    ) -> PredictionsReport | None:
        """Predict from a column of classes, or {class: column of probabilities}; None stops.

        `name` is what the methods call that model. `spellings` is {cell: class}, for cells that
        are not a class's name. Other cells are gaps: they are reported, and Hubbub predicts those
        posts itself, having learnt from the rest.
        """
        use_columns(self.teaching, columns, name, spellings or {}, self.who)
        return self.predictions_report()

    def predictions_report(self) -> PredictionsReport | None:
        """The outside model's gaps and stray spellings today; None if there is no such model."""
        column = self.teaching.outside.column()
        return None if column is None else column.report(self.teaching.pool())

    def disagreements(self, n: int = 20) -> pl.DataFrame:
        """Unlabelled posts where Hubbub's own model differs from the outside one, surest first."""
        self.teaching.wait()
        return rival.disagreements(self.teaching, n)[0]

    # Its method, and its two speeds

    def set_method(self, method: str) -> None:
        editing.set_method(self.collection.store, self.id, method)

    @property
    def accurate(self) -> bool:
        """Whether the encoder reads the posts that the fast model is unsure of."""
        return encoders.is_accurate(self.collection, self.outline)

    def set_accurate(self, accurate: bool) -> None:
        """The first figures after choosing it wait about `reading_seconds()` for the encoder."""
        encoders.set_accurate(self.collection, self.outline, accurate)

    def reading_seconds(self) -> float:
        """An estimate for this computer, of the pool's posts that the encoder has not read."""
        return encoders.reading_seconds(self.collection, self.outline, self.teaching.pool())

    # What has been taught

    def doubts(self, n: int = 20) -> list[tuple[int, Any, float]]:
        """Labels that look wrong: the post, the likelier class or list, and its probability."""
        return listing.doubts(self.teaching, n)

    @property
    def is_taught(self) -> bool:
        return self.teaching.has_model()

    def state(self) -> State:
        """Its pool, labels and model as they are now, once the encoder has done its work."""
        self.teaching.wait()
        return self.teaching.state()

    def scorer(self) -> TextPredictor:
        """The model that reads texts. It has learnt from the outside model, if there is one."""
        predictions = self.state().predictions
        predictor = rival.final_student(self.teaching) if predictions.outside else predictions.own
        if predictor is None:
            raise HubbubError(f"{self.name} has no labels yet. Teach it first.")
        return predictor

    def explain(self, text: str) -> Explanation:
        return self.scorer().explain(text)

    def probabilities(self) -> np.ndarray:
        """(posts, classes), for every post of the project."""
        return self.state().probabilities()

    def counts(self) -> dict[str, int]:
        """Posts in each class, duplicates included. Uncorrected: see `Project.shares`."""
        return self.state().counts()

    def results(self) -> pl.DataFrame:
        """One row a post: its class, prediction, probabilities, label and who gave it."""
        state = self.state()
        return results.task_results(state)(slice(0, len(state.posts)))
