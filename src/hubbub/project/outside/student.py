"""A task's outside model, and the student: Hubbub's model of that one's labels and of people's.

The student predicts the posts that the outside model left out, and any new text.
"""

from dataclasses import replace

from hubbub.learning.learner import ActiveLearner
from hubbub.memo import Memo
from hubbub.models.predictor import TextPredictor
from hubbub.project.collection import Collection
from hubbub.project.learners import LearnerCache
from hubbub.project.outside.column import Column, read_column
from hubbub.project.state import Moment, within_pool
from hubbub.store.outline import read_outline
from hubbub.store.outside import outside_model


class Outside:
    """One for each `Teaching`, which holds its lock for as long as it lends a `Moment`."""

    def __init__(self, collection: Collection, task_id: int) -> None:
        self.collection, self.id = collection, task_id
        self._memo, self._students = Memo(), LearnerCache(collection)

    def is_used(self) -> bool:
        return outside_model(self.collection.store, self.id) is not None

    def column(self) -> Column | None:
        """None if the task has no outside model."""
        if (model := outside_model(self.collection.store, self.id)) is None:
            return None
        inputs = (self.collection.posts, read_outline(self.collection.store, self.id), model)
        return self._memo.get("column", inputs, lambda: read_column(*inputs))

    def filled_column(self, now: Moment) -> Column | None:
        """The same, with the student's predictions in its gaps."""
        if (column := self.column()) is None or (student := self.filler(now)) is None:
            return column
        model = self.model_of(now, student)

        def filled() -> Column:
            filler = within_pool(model, self.collection.posts, now.pool)
            return replace(column, predictor=replace(column.predictor, filler=filler))

        return self._memo.get("filled", (column, model, now.pool), filled)

    def filler(self, now: Moment) -> ActiveLearner | None:
        """The student, if the pool has gaps for it to fill."""
        if (column := self.column()) is None or column.given[now.pool].all():
            return None
        return self.student(now)

    def student(self, now: Moment) -> ActiveLearner | None:
        """People's labels prevail. None if there is nothing to learn from."""
        if (column := self.column()) is None:
            return None
        posts, pool = self.collection.posts, now.pool
        theirs = self._memo.get("their labels", (column, pool), lambda: column.labels(posts, pool))
        if not (theirs or now.taught):
            return None
        learner = self._students.for_pool(now.outline, pool)
        self._memo.get(
            "labels", (learner, now, theirs), lambda: learner.set_labels(*now.named_labels(theirs))
        )
        learner.define(now.taught.definitions)
        return learner

    def model_of(self, now: Moment, student: ActiveLearner) -> TextPredictor:
        """Refused if it had to do without an encoder that the task has had."""
        return self._students.predictor(now.outline, student)

    def close(self) -> None:
        self._students.close()
        self._memo = Memo()
