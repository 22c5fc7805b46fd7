"""From tasks as they are now to a frozen cascade."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hubbub.bulk.cascade import Cascade, FrozenTask
from hubbub.errors import HubbubError
from hubbub.files.labels.classes import class_key
from hubbub.project.targets.task import TargetTask
from hubbub.project.task import Task
from hubbub.store.exclusions import exclusions
from hubbub.store.frozen import keep, labels_version, list_frozen, thaw
from hubbub.store.outside import outside_model


def cascade_of(tasks: Sequence[Task | TargetTask]) -> Cascade:
    """The tasks' models as they are now. A pool's dates are left out: next month has others."""
    ids = [task.id for task in tasks]
    stages = []
    for task in tasks:
        outline, where = task.outline, task.outline.where
        parent = None if outline.parent_task is None else ids.index(outline.parent_task)
        model = task.tagger() if isinstance(task, TargetTask) else task.scorer()
        of_authors = list(filter(task.collection.posts.names_authors, where.columns))
        pool = (where.search, where.columns, where.ranges, of_authors)
        stages.append(FrozenTask(task.name, model, parent, task.parent_position, *pool))
    return Cascade(tuple(stages))


def freeze(
    name: str, task: Task | TargetTask, below: Sequence[Task | TargetTask], exist_ok: bool
) -> Cascade:
    """With the tasks above it, and any of `below` that are under it and taught.

    With `exist_ok`, a used name gives its model again, but only if that is still today's.
    """
    store, tasks = task.collection.store, task.lineage
    for lower in below:
        above = lower.lineage
        if task.id in [each.id for each in above[:-1]] and all(each.is_taught for each in above):
            tasks.append(lower)
    summary = [
        {"task": each.name, "labels": each.labels()["label"].count(), "version": _version(each)}
        for each in tasks
    ]
    for earlier in list_frozen(store):
        if class_key(earlier["name"]) == class_key(str(name)):
            if earlier["tasks"] != summary:
                way_out = ", or save the old model with --as-it-was" * exist_ok
                raise HubbubError(
                    f"There is already a frozen model called {earlier['name']}, from "
                    f"{earlier['at'][:10]}, and it is not today's. Choose a new name{way_out}."
                )
            if exist_ok:
                return thaw(store, earlier["name"])
    cascade = cascade_of(tasks)
    keep(store, name, cascade, summary, task.who)
    return cascade


def is_stale(entry: dict[str, Any], tasks: Sequence[Task | TargetTask]) -> bool:
    """Whether one of a frozen model's tasks has been taught, changed or given other posts since."""
    now = {task.name: task for task in tasks}
    return any(
        then["task"] not in now or then.get("version") != _version(now[then["task"]])
        for then in entry["tasks"]
    )


def _version(task: Task | TargetTask) -> str:
    """A digest of everything that the task's model is made from."""
    collection = task.collection
    files = [part.path.name for part in collection.posts.parts]
    labels = labels_version(collection.store, task.id)
    spam = exclusions(collection.store)
    # Plain values, since the digest is stored, and must outlast a new field in a dataclass.
    outline = task.outline
    classes = [(entry.id, entry.name, entry.definition) for entry in outline.classes]
    merges = sorted(outline.positions.items())
    where = {name: value for name, value in asdict(outline.where).items() if value}
    pool = outline.parent_task, outline.parent_class, where
    model = outline.method, outline.accurate, collection.encoder
    made_from: tuple = (classes, merges, pool, model, labels, files, spam)
    if outside := outside_model(collection.store, task.id):  # What is frozen has learnt from it.
        made_from += (outside.class_column, outside.classes)
    return hashlib.sha256(ascii(made_from).encode()).hexdigest()[:16]
