"""A project's tasks, each with its one `Teaching`, and the posts in their classes."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hubbub.errors import HubbubError
from hubbub.models.arrays import in_class
from hubbub.models.methods import DEFAULT_METHOD
from hubbub.project import encoders
from hubbub.project.collection import Collection, steady_posts
from hubbub.project.state import State
from hubbub.project.teaching import Teaching
from hubbub.store import editing
from hubbub.store.filter_checks import checked_filter
from hubbub.store.filters import Filter
from hubbub.store.outline import find_task, read_outlines
from hubbub.store.outside import outside_model


class Tree:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._teachings: dict[int, Teaching] = {}

    def teaching(self, task_id: int) -> Teaching:
        return self._teachings.get(task_id) or self._teachings.setdefault(
            task_id, Teaching(self.collection, task_id, self.teaching)
        )

    @steady_posts()
    def matching(self, where: Filter) -> np.ndarray:
        """A mask of the posts that meet a filter. Excluded posts never do."""
        chosen = self.collection.filtered(checked_filter(self.collection.posts, where))
        for state, class_id in self._classes(where):
            chosen &= state.in_class(class_id)
        return chosen

    def wait_for(self, where: Filter) -> None:
        """Until the models whose classes it names are final, as a figure or an export needs."""
        for task_name in where.classes:
            self.teaching(find_task(self.collection.store, task_name).id).wait()

    def meeting(self, where: Filter) -> np.ndarray:
        """For figures: with the excluded posts too, in the classes that the final models give."""
        self.wait_for(where)
        chosen = self.collection.meeting(checked_filter(self.collection.posts, where))
        if not where.classes:
            return chosen
        chosen &= ~self.collection.included()
        for state, class_id in self._classes(where):
            chosen &= in_class(state.likeliest()[0], state.outline.position(class_id))
        return chosen | self.matching(where)

    def _classes(self, where: Filter) -> Iterator[tuple[State, int]]:
        for task_name, class_name in where.each_class():
            outline = find_task(self.collection.store, task_name)
            if not outline.multilabel and not isinstance(where.classes[task_name], str):
                raise HubbubError(f"{outline.name} gives each post one class, so name only one.")
            yield self.teaching(outline.id).state(), outline.find(class_name).id

    def showable(self, where: Filter, chosen: np.ndarray) -> np.ndarray:
        """Listing an audit post by class, or by an outside model's cell, tells its prediction."""
        store = self.collection.store
        models = filter(None, (outside_model(store, each.id) for each in read_outlines(store)))
        predicted = {column for model in models for column in model.columns}
        if where.classes or predicted.intersection([*where.columns, *where.ranges]):
            return chosen & ~self.collection.hidden()
        return chosen

    def add_task(
        self,
        name: str,
        classes: Sequence[str] | Mapping[str, str],
        where: Filter,
        method: str = DEFAULT_METHOD,
        kind: str = "classes",
        multilabel: bool = False,
        accurate: bool | None = None,
    ) -> int:
        store, posts = self.collection.store, self.collection.posts
        checked_filter(posts, where)
        if accurate is None:
            accurate = kind == "targets" or self.suits_accurate(where)
        return editing.add_task(
            store, posts, name, classes, where, method, kind, multilabel, accurate
        )

    def suits_accurate(self, where: Filter) -> bool:
        """Whether a new task on these posts is accurate unasked. Ask before locking the store."""
        # The classes can only narrow the pool, and finding them may wait for a model.
        if encoders.is_small(self.collection, self.collection.filtered(where)):
            return True
        return bool(where.classes) and encoders.is_small(self.collection, self.matching(where))

    def close(self) -> None:
        """Free every model. Whatever is asked for later is worked out again."""
        for teaching in list(self._teachings.values()):
            teaching.close()
