"""The tasks and classes of a project, as they stand, and the rules for their names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

from hubbub.errors import HubbubError
from hubbub.files.labels.classes import class_key
from hubbub.models.links import Link, link_for
from hubbub.store.database import Store
from hubbub.store.filters import Filter

LONGEST_NAME = 200
LONGEST_DEFINITION = 10_000


@dataclass(frozen=True)
class Class:
    id: int
    name: str
    definition: str
    colour: str
    merged_into: int | None = None
    removed: bool = False


@dataclass(frozen=True)
class Outline:
    """One task. Its pool is the posts in `parent_class` (if it has one) that meet `where`."""

    id: int
    name: str
    kind: str  # "classes" or "targets".
    method: str
    where: Filter
    parent_task: int | None
    parent_class: int | None
    classes: tuple[Class, ...]
    retired: tuple[Class, ...]  # Merged or removed, and restorable.
    removed: bool
    multilabel: bool = False  # Whether a post can have any number of the classes.
    accurate: bool = False

    @property
    def link(self) -> Link:
        return link_for(self.multilabel)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.classes]

    @cached_property
    def positions(self) -> dict[int | None, int]:
        """By id, where in `classes` a class's labels count today. A removed one has no entry."""
        places: dict[int | None, int] = {entry.id: at for at, entry in enumerate(self.classes)}
        merges = {entry.id: entry.merged_into for entry in self.retired}
        for class_id, into in merges.items():
            while into in merges:
                into = merges[into]
            if into in places:
                places[class_id] = places[into]
        return places

    def position(self, class_id: int | None) -> int | None:
        return self.positions.get(class_id)

    def counted_as(self, class_id: int | None) -> Class | None:
        """The class itself, or the one that it was merged into; None if it was removed."""
        position = self.position(class_id)
        return None if position is None else self.classes[position]

    def ids_at(self, position: int | None) -> list[int]:
        """The id of the class at a position, and those of any that were merged into it."""
        return [c.id for c in self.classes + self.retired if self.position(c.id) == position]

    def find(self, name: str) -> Class:
        """The class of this name, whatever its case and spacing."""
        for entry in self.classes:
            if class_key(entry.name) == class_key(str(name)):
                return entry
        raise HubbubError(f"{self.name} has no class {name!r}. It has: {', '.join(self.names)}.")

    def numbered(self, class_id: int | None) -> Class:
        """The class with this id, which outlasts a rename, a merge and a removal."""
        for entry in self.classes + self.retired:
            if entry.id == class_id:
                return entry
        raise HubbubError(f"{self.name} has no class number {class_id}.")


def read_outline(store: Store, task_id: int) -> Outline:
    tasks = store.rows(
        "SELECT tasks.*, classes.task AS parent_task FROM tasks "
        "LEFT JOIN classes ON classes.id = parent_class WHERE tasks.id = ?",
        task_id,
    )
    if not tasks:
        raise HubbubError(f"There is no task number {task_id}.")
    task = tasks[0]
    classes = [
        Class(
            row["id"],
            row["name"],
            row["definition"],
            row["colour"],
            row["merged_into"],
            bool(row["removed"]),
        )
        for row in store.rows("SELECT * FROM classes WHERE task = ? ORDER BY id", task_id)
    ]
    return Outline(
        id=task_id,
        name=task["name"],
        kind=task["kind"],
        method=task["method"],
        where=Filter.from_json(task["filter"]),
        parent_task=task["parent_task"],
        parent_class=task["parent_class"],
        classes=tuple(entry for entry in classes if not (entry.removed or entry.merged_into)),
        retired=tuple(entry for entry in classes if entry.removed or entry.merged_into),
        removed=bool(task["removed"]),
        accurate=bool(task["accurate"]),
        multilabel=bool(task["multilabel"]),
    )


def read_outlines(store: Store, *, removed: bool = False) -> list[Outline]:
    """Every task, each followed by those below it; or the removed ones, newest first."""
    rows = store.rows("SELECT id FROM tasks WHERE removed = ? ORDER BY id DESC", removed)
    outlines = {row["id"]: read_outline(store, row["id"]) for row in rows}
    if removed:
        return list(outlines.values())

    def path(outline: Outline) -> list[int]:
        parent = outlines.get(outline.parent_task)
        return [*path(parent), outline.id] if parent else [outline.id]

    return sorted(outlines.values(), key=path)


def find_task(store: Store, name: str | None, kind: str = "classes") -> Outline:
    """The task of this kind and name; with no name, the only one."""
    outlines = read_outlines(store)
    for each in outlines:
        if each.kind != kind and name is not None and class_key(each.name) == class_key(str(name)):
            raise HubbubError(
                f"{each.name} is a task of {each.kind}, and this takes one of {kind}."
            )
    return named([each for each in outlines if each.kind == kind], name)


def named(tasks: Sequence[Outline], name: str | None) -> Outline:
    found = [task for task in tasks if name is None or class_key(task.name) == class_key(str(name))]
    if len(found) != 1:
        problem = "Name a task" if name is None else f"There is no task {name!r}"
        raise HubbubError(f"{problem}. There are: {', '.join(t.name for t in tasks) or 'none'}.")
    return found[0]


def lineage(store: Store, task_id: int) -> list[Outline]:
    """The tasks from the top of its cascade down to this one."""
    outline = read_outline(store, task_id)
    return [*lineage(store, outline.parent_task), outline] if outline.parent_task else [outline]


def checked_name(name: str, what: str, taken: Iterable[str] = ()) -> str:
    name = " ".join(str(name).split())
    if not name:
        raise HubbubError(f"A {what} needs a name.")
    if len(name) > LONGEST_NAME:
        raise HubbubError(f"A {what}'s name can have up to {LONGEST_NAME} characters.")
    if class_key(name) in map(class_key, taken):
        raise HubbubError(f"There is already a {what} called {name!r}.")
    return name


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name, or if it is taken, the first of "name (2)", "name (3)"... that is not."""
    keys = set(map(class_key, taken))
    numbered = (f"{name[: LONGEST_NAME - 10]} ({number})" for number in count(2))
    return next(each for each in chain([name], numbered) if class_key(each) not in keys)


def checked_definition(definition: str) -> str:
    if len(definition) > LONGEST_DEFINITION:
        raise HubbubError(f"A definition can have up to {LONGEST_DEFINITION:,} characters.")
    return definition.strip()
