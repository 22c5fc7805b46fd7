"""A cascade as an audit sees it: a level for each task, and where a post's answers take it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product

import numpy as np

from hubbub.files.labels.classes import class_key
from hubbub.models.labels import UNASKED
from hubbub.project.collection import Collection
from hubbub.project.outside.column import Column
from hubbub.project.outside.rival import Rival, rival_of
from hubbub.project.state import State
from hubbub.project.teaching import Teaching
from hubbub.project.tree import Tree
from hubbub.store.audit_log import AnswerLine, Said
from hubbub.store.outline import Outline, lineage, read_outlines
from hubbub.store.ticks import Ticks, tick_reader

CANT_TELL = "can't tell"
UNKNOWN = -1

UNTOLD = 2  # In place of every tick, for "can't tell".

Answer = int | Ticks  # A class's position, or the level's `cant_tell`; or a multi-label task's.
Named = str | list[str]
# For each task's id, an array with an `Answer` or UNKNOWN for each post.
Answers = dict[int, np.ndarray]


@dataclass(eq=False)
class Level:
    """One task. Its outcomes are its classes, then "can't tell", then "never gets here".

    A multi-label task is seen through views, each of which is a level like any other. A view's
    "classes" are the ways that a post can have or lack those in its `focus`: yes and no for one;
    both, the first, the second and neither for two. The task as a whole has an empty focus.

    Its state is fetched only when asked for, so answers and audited figures wait for no model.
    """

    collection: Collection
    outline: Outline
    parent: "Level | None"
    is_taught: Callable[[], bool]
    state: Callable[[], State]
    outside_column: Callable[[], Column | None]
    rival: Callable[[], Rival | None]
    focus: tuple[int, ...] | None = None
    whole: "Level | None" = None  # What it is a view of.

    @property
    def id(self) -> int:
        return self.outline.id

    @property
    def cant_tell(self) -> int:
        return len(self.outline.classes) if self.focus is None else 2 ** len(self.focus)

    @property
    def outside(self) -> int:
        return self.cant_tell + 1

    @property
    def names(self) -> list[str]:
        """Of its outcomes up to "can't tell"."""
        names = self.outline.names
        taken = CANT_TELL in map(class_key, names)
        if self.focus is not None:
            ways = product(*((names[each], f"not {names[each]}") for each in self.focus))
            names = [" and ".join(way) for way in ways]
        return [*names, f"{CANT_TELL} (in the audit)" if taken else CANT_TELL]

    @cached_property
    def position(self) -> int | None:
        """Which of the parent's outcomes leads here."""
        if self.parent and self.parent.focus:
            return 0
        return self.parent.outline.position(self.outline.parent_class) if self.parent else None

    def view(self, *focus: int) -> "Level":
        return replace(self, focus=focus, whole=self.whole or self)

    @property
    def has_views(self) -> bool:
        """Whether it is a multi-label task as a whole."""
        return self.focus == ()

    @cached_property
    def views(self) -> "list[Level]":
        """Those that have its classes as outcomes: itself, or one for each class."""
        if not self.has_views:
            return [self]
        return [self.view(position) for position in range(len(self.outline.classes))]

    @property
    def classes(self) -> list[str]:
        """The task's classes among its outcomes, where they come first."""
        return self.outline.names if self.focus is None else self.names[:1]

    def read(self, said: Said | AnswerLine) -> Answer | None:
        """In today's classes. None if its class has gone, or its ticks leave one out."""
        if said.class_id is not None:
            return self._positions.get(said.class_id) if self.focus is None else None
        if self.focus is None:
            return self.cant_tell
        if said.ticks is None:
            return (UNTOLD,) * len(self.outline.classes)
        return None if UNASKED in (ticks := self._read_ticks(said.ticks)) else ticks

    def named(self, answer: Answer) -> Named:
        if isinstance(answer, int):
            return self.names[answer]
        return self.names[-1] if UNTOLD in answer else list(compress(self.outline.names, answer))

    def as_array(self, answers: Sequence[Answer | None]) -> np.ndarray:
        shape = () if self.focus is None else (len(self.outline.classes),)
        missing = np.full(shape, UNKNOWN).tolist()
        rows = [missing if answer is None else answer for answer in answers]
        return np.array(rows, np.int16).reshape(len(rows), *shape)

    def outcome_of(self, answers: np.ndarray) -> np.ndarray:
        """From its own task's answers or predictions, whatever the levels above say."""
        if self.focus is None:
            return answers
        outcomes = np.zeros(len(answers), np.int16)
        for position in self.focus:
            outcomes = 2 * outcomes + (answers[:, position] != 1)
        outcomes[answers[:, 0] == UNTOLD] = self.cant_tell
        outcomes[answers[:, 0] == UNKNOWN] = UNKNOWN
        return outcomes

    @property
    def lineage(self) -> "list[Level]":
        return [*self.parent.lineage, self] if self.parent else [self]

    @cached_property
    def scope(self) -> np.ndarray:
        """A mask of the posts that meet the filters here and above, excluded or not."""
        if self.whole:
            return self.whole.scope
        own = self.collection.meeting(self.outline.where)
        return own & self.parent.scope if self.parent else own

    @cached_property
    def frame(self) -> np.ndarray:
        """A mask of the posts that could belong here, whatever any model says of them."""
        return self.scope & self.collection.included()[: len(self.scope)]

    def reached(self, answers: Answers) -> np.ndarray:
        """A mask of those whose answers above lead here."""
        if self.parent is None:
            return np.ones(len(answers[self.id]), bool)
        return self.parent.outcomes(answers) == self.position

    def outcomes(self, answers: Answers) -> np.ndarray:
        """UNKNOWN where an answer on the way is missing."""
        own = self.outcome_of(answers[self.id])
        if self.parent is None:
            return own
        above = self.parent.outcomes(answers)
        elsewhere = np.where(above == UNKNOWN, UNKNOWN, self.outside)
        return np.where(above == self.position, own, elsewhere)

    @cached_property
    def _positions(self) -> dict[int, int | None]:
        outline = self.outline
        return {each.id: outline.position(each.id) for each in outline.classes + outline.retired}

    @cached_property
    def _read_ticks(self) -> Callable[[str], Ticks]:
        return tick_reader(self.outline)


def as_words(answer: Named) -> str:
    return answer if isinstance(answer, str) else ", ".join(answer) or "none of these"


def levels_of(tree: Tree, task_id: int) -> dict[int, Level]:
    """Every level of the task's cascade by its id, parents before their children."""
    store = tree.collection.store
    path = lineage(store, task_id)
    levels = {path[0].id: _level(tree.teaching(path[0].id), path[0], None)}
    for outline in [*read_outlines(store), *path]:  # The path may just have been removed.
        if outline.kind != "targets" and outline.parent_task in levels and outline.id not in levels:
            parent = levels[outline.parent_task]
            if parent.outline.multilabel:
                parent = parent.view(parent.outline.position(outline.parent_class) or 0)
            levels[outline.id] = _level(tree.teaching(outline.id), outline, parent)
    return levels


def _level(teaching: Teaching, outline: Outline, parent: Level | None) -> Level:
    def final_state() -> State:
        teaching.wait()
        return teaching.state()

    return Level(
        teaching.collection,
        outline,
        parent,
        teaching.has_model,
        final_state,
        teaching.outside.column,
        lambda: rival_of(teaching),
        focus=() if outline.multilabel else None,
    )
