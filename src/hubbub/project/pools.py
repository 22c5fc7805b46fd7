"""Which posts a task is about, and which its learner studies.

They differ after a post is sent back: that moves the pool, and a new pool takes seconds to study.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hubbub.errors import HubbubError
from hubbub.memo import Memo
from hubbub.models.arrays import in_class
from hubbub.project.collection import Collection
from hubbub.project.state import State
from hubbub.store import undoing
from hubbub.store.label_log import Label, Standing
from hubbub.store.outline import Class, Outline, lineage, read_outline
from hubbub.store.outside import outside_model
from hubbub.store.ticks import unticked


@dataclass(frozen=True)
class Studied:
    """The pool that a task's learner was last given, and what it followed from."""

    pool: np.ndarray
    filtered: np.ndarray
    parent_class: int | None
    above: tuple  # Each task above: its outline, its outside model, and its own last step.
    standings: list[Standing]  # Their labels, which the steps of tasks below change too.


class Stateful(Protocol):
    """What pools need of a task's `Teaching`."""

    pools: "Pools"

    def standing(self) -> Standing: ...

    def state(self, *, roughly: bool = False) -> State: ...


class Pools:
    """Owned by one `Teaching`. Each pool is a mask of the project's posts."""

    def __init__(
        self, collection: Collection, task_id: int, task_of: Callable[[int], Stateful]
    ) -> None:
        self.collection, self.id, self._task_of = collection, task_id, task_of
        self._memo = Memo()
        self._studied: Studied | None = None

    def exact(self, outline: Outline) -> np.ndarray:
        pool = self._filtered(outline)
        if outline.parent_task is None:
            return pool
        above = self._task_of(outline.parent_task).state()
        given = (pool, above.assigned, above.outline.position(outline.parent_class))
        return self._memo.get("pool", given, lambda: pool & above.in_class(outline.parent_class))

    def to_study(self, outline: Outline, roughly: bool) -> np.ndarray:
        """The exact pool; or `roughly` the last one, if only the tasks above have moved it."""
        last, filtered, parent_class = self._studied, self._filtered(outline), outline.parent_class
        if roughly and last and last.filtered is filtered and last.parent_class == parent_class:
            return last.pool
        above, standings = self._above()
        self._studied = Studied(self.exact(outline), filtered, parent_class, above, standings)
        return self._studied.pool

    def holds(self, rows: np.ndarray) -> np.ndarray:
        """Which of these are in the pool, by the rough states above. No other post is predicted."""
        outline = read_outline(self.collection.store, self.id)
        inside = self._filtered(outline)[rows]
        if outline.parent_task is None:
            return inside
        parent = self._task_of(outline.parent_task).pools
        wanted = read_outline(self.collection.store, parent.id).position(outline.parent_class)
        return inside & parent.holds(rows) & in_class(parent.classes_at(rows), wanted)

    def classes_at(self, rows: np.ndarray) -> np.ndarray:
        """Where this task's rough state puts a few posts, and so which pools below they are in."""
        state = self._task_of(self.id).state(roughly=True)
        return self._memo.get("some classes", (state, rows), lambda: state.classes_at(rows))

    def label_to_leave(self, outline: Outline, post: int, entry: Class | None) -> Label:
        """The label in the task above that takes a post out of this pool, and into `entry`."""
        if outline.parent_task is None:
            raise HubbubError(f"{outline.name} has no task above it to correct.")
        posts, above = (
            self.collection.posts,
            read_outline(self.collection.store, outline.parent_task),
        )
        leading_here = above.position(outline.parent_class)
        label = Label(above.id, "label", posts.checked(post))
        if above.multilabel:  # Its other classes there stay as they are.
            old = self._task_of(above.id).standing().on(label, posts.groups)
            return label._replace(ticks=unticked(old.ticks if old else None, above, leading_here))
        return label._replace(class_id=_other_class(above, leading_here, entry).id)

    def is_only_corrected(self) -> bool:
        """Whether the tasks above have changed, and only by the posts that were sent back."""
        last, (above, standings) = self._studied, self._above()
        if last is None or above != last.above:
            return False
        return any(now is not then for now, then in zip(standings, last.standings, strict=True))

    def forget(self) -> None:
        self._memo, self._studied = Memo(), None

    def _filtered(self, outline: Outline) -> np.ndarray:
        collection, where = self.collection, outline.where
        inputs = (collection.posts, collection.included(), where)
        return self._memo.get("filtered", inputs, lambda: collection.filtered(where))

    def _above(self) -> tuple[tuple, list[Standing]]:
        store = self.collection.store
        tasks = lineage(store, self.id)[:-1]
        return (
            tuple((t, outside_model(store, t.id), undoing.last_step(store, t.id)) for t in tasks),
            [self._task_of(task.id).standing() for task in tasks],
        )


def _other_class(above: Outline, leading_here: int | None, entry: Class | None) -> Class:
    others = [each for at, each in enumerate(above.classes) if at != leading_here]
    if entry is None and len(others) == 1:
        return others[0]
    if entry is None or entry not in others:
        names = ", ".join(other.name for other in others)
        raise HubbubError(f"Say which class of {above.name} the post belongs in: {names}.")
    return entry
