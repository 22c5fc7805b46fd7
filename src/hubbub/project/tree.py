"""A project's tasks, each with its one `Teaching`, and the posts in their classes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hubbub.errors import HubbubError
from hubbub.models.arrays import in_class
from hubbub.project.collection import Collection
from hubbub.project.encoders import is_small
from hubbub.project.state import State
from hubbub.project.teaching import Teaching
from hubbub.store import editing
from hubbub.store.editing import TaskPlan
from hubbub.store.filter_checks import checked_filter
from hubbub.store.filters import Filter
from hubbub.store.outline import find_task


class Tree:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._teachings: dict[int, Teaching] = {}

    def teaching(self, task_id: int) -> Teaching:
        return self._teachings.get(task_id) or self._teachings.setdefault(
            task_id, Teaching(self.collection, task_id, self.teaching)
        )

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

    def add_task(self, plan: TaskPlan, *, is_saved: bool = False) -> int:
        """The filter of a plan that `is_saved` is not checked again: its posts may be elsewhere."""
        store, posts = self.collection.store, self.collection.posts
        if not is_saved:
            checked_filter(posts, plan.where)
        return editing.add_task(store, posts, self.with_speed(plan, by_class=not is_saved))

    def with_speed(self, plan: TaskPlan, by_class: bool = True) -> TaskPlan:
        """Unless the plan says, a task is accurate if its pool is small.

        To count it `by_class` may wait for a model, so do that before locking the store.
        """
        if plan.accurate is not None:
            return plan
        collection, where = self.collection, plan.where
        accurate = plan.kind == "targets" or is_small(collection, collection.filtered(where))
        if not accurate and where.classes and by_class:  # The classes can only narrow the pool.
            accurate = is_small(collection, self.matching(where))
        return replace(plan, accurate=accurate)

    def close(self) -> None:
        """Free every model. Whatever is asked for later is worked out again."""
        for teaching in list(self._teachings.values()):
            teaching.close()
