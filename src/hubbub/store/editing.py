"""Changing tasks and classes. None of these touches a label."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hubbub.errors import HubbubError
from hubbub.files.charts import class_colours
from hubbub.files.labels.classes import MOST_CLASSES
from hubbub.models.methods import DEFAULT_METHOD, method_named
from hubbub.store.database import Store
from hubbub.store.filters import Filter
from hubbub.store.outline import (
    Class,
    checked_definition,
    checked_name,
    find_task,
    free_name,
    lineage,
    read_outline,
)
from hubbub.store.posts import Posts

DEEPEST_CASCADE = 50


@dataclass(frozen=True)
class TaskPlan:
    """What a new task is to be."""

    name: str
    classes: Sequence[str] | Mapping[str, str]  # Names, or {name: definition}.
    where: Filter
    method: str = DEFAULT_METHOD
    kind: str = "classes"
    multilabel: bool = False
    accurate: bool | None = None  # With None, `Tree.add_task` goes by the size of its pool.


def add_task(store: Store, posts: Posts, plan: TaskPlan) -> int:
    classes = plan.classes
    if isinstance(classes, str) or len(classes) < 2:
        raise HubbubError("A task needs at least two classes, such as relevant and irrelevant.")
    with store.writing():
        task_id = store.write(
            "INSERT INTO tasks (name, kind, multilabel, method, filter) "
            "VALUES (?, ?, ?, 'default', '{}')",
            *(checked_name(plan.name, "task", _other_task_names(store, None)), plan.kind),
            bool(plan.multilabel) and plan.kind == "classes",
        )
        for entry, colour in zip(classes, class_colours(list(map(str, classes))), strict=True):
            definition = classes[entry] if isinstance(classes, Mapping) else ""
            add_class(store, task_id, entry, definition, colour)
        set_pool(store, posts, task_id, plan.where)
        set_method(store, task_id, plan.method)
        set_accurate(store, task_id, bool(plan.accurate))
    return task_id


def codebook(entries: Iterable[Any]) -> dict[str, str]:
    """From drafts with a `name` and a `definition`. Namesakes are refused, and not merged."""
    classes: dict[str, str] = {}
    for entry in entries:
        classes[checked_name(entry.name, "class", list(classes))] = entry.definition
    return classes


def rename_task(store: Store, task_id: int, name: str) -> None:
    with store.writing():
        name = checked_name(name, "task", _other_task_names(store, task_id))
        store.write("UPDATE tasks SET name = ? WHERE id = ?", name, task_id)


def set_method(store: Store, task_id: int, method: str) -> None:
    method_named(method)
    store.write("UPDATE tasks SET method = ? WHERE id = ?", method, task_id)


def set_accurate(store: Store, task_id: int, accurate: bool) -> None:
    store.write("UPDATE tasks SET accurate = ? WHERE id = ?", bool(accurate), task_id)


def set_pool(store: Store, posts: Posts, task_id: int, where: Filter) -> None:
    """The filter's one class, if it has one, becomes the task's parent."""
    if len(where.each_class()) > 1:
        raise HubbubError("A task's pool can come from one class of one other task.")
    for column in (*where.columns, *where.ranges):
        posts.column(column)
    parent_class = None
    with store.writing():
        for task_name, class_name in where.each_class():
            parent = find_task(store, task_name)
            above = [task.id for task in lineage(store, parent.id)]
            if task_id in above:
                raise HubbubError("A task can't take its pool from itself or a task below it.")
            if len(above) >= DEEPEST_CASCADE:
                raise HubbubError(f"A cascade can be up to {DEEPEST_CASCADE} tasks deep.")
            parent_class = parent.find(class_name).id
        store.write(
            "UPDATE tasks SET parent_class = ?, filter = ? WHERE id = ?",
            *(parent_class, replace(where, classes={}).to_json(), task_id),
        )


def remove_task(store: Store, task_id: int) -> None:
    with store.writing():
        _refuse_if_parent(store, task_id, read_outline(store, task_id).classes)
        store.write("UPDATE tasks SET removed = 1 WHERE id = ?", task_id)


def restore_task(store: Store, task_id: int) -> None:
    with store.writing():
        outline = read_outline(store, task_id)
        rename_task(store, task_id, free_name(outline.name, _other_task_names(store, task_id)))
        if outline.parent_task is not None:
            parent = read_outline(store, outline.parent_task)
            if parent.removed or parent.position(outline.parent_class) is None:
                raise HubbubError(
                    f"Its pool came from a class of {parent.name}: restore that first."
                )
        store.write("UPDATE tasks SET removed = 0 WHERE id = ?", task_id)


def add_class(store: Store, task_id: int, name: str, definition: str, colour: str = "") -> None:
    with store.writing():
        outline = read_outline(store, task_id)
        if len(outline.classes) >= MOST_CLASSES:
            raise HubbubError(f"A task can have up to {MOST_CLASSES:,} classes.")
        name = checked_name(name, "class", [entry.name for entry in outline.classes])
        taken = [entry.colour for entry in outline.classes + outline.retired]
        colour = colour or class_colours([name], taken)[0]
        store.write(
            "INSERT INTO classes (task, name, definition, colour) VALUES (?, ?, ?, ?)",
            *(task_id, name, checked_definition(definition), colour),
        )


def rename_class(store: Store, task_id: int, entry: Class, name: str) -> None:
    with store.writing():
        taken = [c.name for c in read_outline(store, task_id).classes if c.id != entry.id]
        name = checked_name(name, "class", taken)
        store.write("UPDATE classes SET name = ? WHERE id = ?", name, entry.id)


def define_class(store: Store, entry: Class, definition: str) -> None:
    definition = checked_definition(definition)
    store.write("UPDATE classes SET definition = ? WHERE id = ?", definition, entry.id)


def retire_class(store: Store, task_id: int, entry: Class, into: Class | None) -> None:
    """Merge a class into another, or with no other, remove it."""
    with store.writing():
        classes = [c.id for c in read_outline(store, task_id).classes]
        if len(classes) <= 2:
            raise HubbubError("A task needs at least two classes. Add another first.")
        _refuse_if_parent(store, task_id, [entry])
        if into is None:
            store.write("UPDATE classes SET removed = 1 WHERE id = ?", entry.id)
        elif into.id == entry.id or into.id not in classes:
            raise HubbubError(f"Choose another class to merge {entry.name} into.")
        else:
            store.write("UPDATE classes SET merged_into = ? WHERE id = ?", into.id, entry.id)


def restore_class(store: Store, task_id: int, entry: Class) -> None:
    with store.writing():
        taken = [other.name for other in read_outline(store, task_id).classes if other != entry]
        rename_class(store, task_id, entry, free_name(entry.name, taken))
        store.write("UPDATE classes SET merged_into = NULL, removed = 0 WHERE id = ?", entry.id)


def _other_task_names(store: Store, task_id: int | None) -> list[str]:
    rows = store.rows("SELECT name FROM tasks WHERE NOT removed AND id IS NOT ?", task_id)
    return [row["name"] for row in rows]


def _refuse_if_parent(store: Store, task_id: int, classes: Sequence[Class]) -> None:
    outline = read_outline(store, task_id)
    positions = [outline.position(entry.id) for entry in classes]
    for child in store.rows("SELECT * FROM tasks WHERE NOT removed AND parent_class NOT NULL"):
        if outline.position(child["parent_class"]) in positions:
            raise HubbubError(
                f"{child['name']} takes its pool from here. Move or remove that task first."
            )
