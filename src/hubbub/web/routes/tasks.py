"""The project as every page sees it, and the Tasks page: the tree, its classes, frozen models."""

from dataclasses import asdict
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from hubbub.files.labels.classes import several_note
from hubbub.models.methods import DEFAULT_METHOD, METHODS
from hubbub.project import encoders
from hubbub.project.figures.covariates import amount_columns
from hubbub.project.figures.groups import group_columns
from hubbub.project.frozen import is_stale
from hubbub.project.labels.existing import classes_of_column, labels_from_column
from hubbub.project.sizes import sizes_of
from hubbub.project.task import BaseTask
from hubbub.store import editing, restoring
from hubbub.store.filters import Filter
from hubbub.store.frozen import list_frozen
from hubbub.store.importing import role_columns
from hubbub.store.outside import outside_model
from hubbub.web.context import AnyTask, Key, OpenProject, RunningJobs, ThisTask, Who

router = APIRouter()


class ClassDraft(BaseModel):
    name: str
    definition: str = ""


class TaskDraft(BaseModel):
    name: str
    classes: list[ClassDraft]
    where: Filter = Filter()
    method: str = DEFAULT_METHOD
    kind: Literal["classes", "targets"] = "classes"
    multilabel: bool = False


class TaskChange(BaseModel):
    """Only what was changed, so that an out-of-date page puts nothing else back."""

    name: str | None = None
    where: Filter | None = None
    method: str | None = None
    accurate: bool | None = None


class ClassChange(BaseModel):
    """Likewise. Classes go by their ids, since a name may have passed to another."""

    name: str | None = None
    definition: str | None = None
    into: int | None = None


class LabelColumn(BaseModel):
    name: str
    replace: bool = False


class Named(BaseModel):
    name: str


@router.get("/project")
def describe_project(request: Request, project: OpenProject, who: Who) -> dict[str, Any]:
    posts, store = project.posts, project.store
    return {
        "id": store.get("id"),
        "name": project.name,
        "made_up": bool(store.get("made up")),
        "team": request.app.state.team,
        "who": who,
        "posts": len(posts) - len(project.collection.erased()),
        "columns": posts.columns,
        "variables": posts.variables,
        "languages": project.languages(who=who),
        "has_times": posts.has_times,
        "has_authors": bool(role_columns(store, "author")),
        "has_encoder": project.collection.encoder is not None,
        "tasks": [_describe(task) for task in project.tasks],
        "target_tasks": [_describe(task) for task in project.target_tasks],
    }


@router.get("/tree")
def count_tree(project: OpenProject, exact: bool = False) -> dict[str, Any]:
    """Sizes from the models as they are at this moment. Each says whether it is `estimated`."""
    sizes = {task.id: sizes_of(task.teaching, exact=exact) for task in project.all_tasks}
    drift = [] if any(each.estimated for each in sizes.values()) else project.drift()
    return {
        "frozen": [
            entry | {"stale": is_stale(entry, project.all_tasks)}
            for entry in list_frozen(project.store)
        ],
        "tasks": {task_id: each._asdict() for task_id, each in sizes.items()},
        "drift": [str(found) for found in drift if found.drifted],
        "removed": [each._asdict() for each in restoring.removed_tasks(project.store)],
    }


@router.get("/amounts")
def columns_of_amounts(project: OpenProject) -> list[str]:
    posts = project.posts
    names = group_columns(posts, project.store)
    return project.collection.memo.get("amounts", (posts,), lambda: amount_columns(posts, names))


@router.get("/methods")
def list_methods() -> dict[str, str]:
    return {name: entry.summary for name, entry in METHODS.items()}


@router.get("/column-classes")
def classes_in_column(project: OpenProject, column: str) -> dict[str, Any]:
    return classes_of_column(project.posts, column)._asdict()


@router.post("/tasks")
def add_task(project: OpenProject, draft: TaskDraft) -> dict[str, int]:
    fields: dict[str, Any] = vars(draft) | {"classes": editing.codebook(draft.classes)}
    return {"id": project.tree.add_task(editing.TaskPlan(**fields))}


@router.post("/restored-tasks/{task_id}")
def restore_task(project: OpenProject, task_id: Key) -> None:
    editing.restore_task(project.store, task_id)


@router.patch("/tasks/{task_id}")
def change_task(task: AnyTask, change: TaskChange) -> None:
    with task.collection.store.writing():
        if change.where is not None:
            task.set_pool(change.where)
        if change.method is not None:
            editing.set_method(task.collection.store, task.id, change.method)
        if change.accurate is not None:
            encoders.set_accurate(task.collection, task.outline, change.accurate)
        if change.name is not None:
            task.rename(change.name)


@router.get("/tasks/{task_id}/reading-seconds")
def reading_seconds(task: ThisTask) -> float:
    return task.reading_seconds()


@router.delete("/tasks/{task_id}")
def remove_task(task: AnyTask) -> None:
    task.remove()


@router.post("/tasks/{task_id}/classes")
def add_class(task: AnyTask, draft: ClassDraft) -> None:
    task.add_class(draft.name, draft.definition)


@router.patch("/tasks/{task_id}/classes/{class_id}")
def change_class(task: AnyTask, class_id: Key, change: ClassChange) -> None:
    """With `into`, the name and definition are for the class that the two become."""
    store, entry = task.collection.store, task.outline.numbered(class_id)
    with store.writing():
        if change.into is not None:
            merged, entry = entry, task.outline.numbered(change.into)
            editing.retire_class(store, task.id, merged, entry)
        if change.name is not None:
            editing.rename_class(store, task.id, entry, change.name)
        if change.definition is not None:
            editing.define_class(store, entry, change.definition)


@router.delete("/tasks/{task_id}/classes/{class_id}")
def remove_class(task: AnyTask, class_id: Key) -> None:
    editing.retire_class(task.collection.store, task.id, task.outline.numbered(class_id), None)


@router.get("/tasks/{task_id}/retired-classes")
def retired_classes(task: AnyTask) -> list[dict[str, Any]]:
    found = restoring.retired_classes(task.collection.store, task.outline)
    return [each._asdict() for each in found]


@router.post("/tasks/{task_id}/restored-classes/{class_id}")
def restore_class(task: AnyTask, class_id: Key) -> None:
    editing.restore_class(task.collection.store, task.id, task.outline.numbered(class_id))


@router.post("/tasks/{task_id}/labels-from-column")
def import_labels(task: ThisTask, column: LabelColumn) -> dict[str, Any]:
    taken = labels_from_column(task.teaching, column.name, task.who, column.replace)
    note = several_note(task.collection.posts.column(column.name), task.multilabel)
    return taken._asdict() | {"note": note}


@router.post("/tasks/{task_id}/frozen")
def freeze(project: OpenProject, task: AnyTask, jobs: RunningJobs, frozen: Named) -> dict[str, str]:
    return jobs.start(lambda _: len(project.freeze(frozen.name, task).stages))


def _describe(task: BaseTask) -> dict[str, Any]:
    outline, outside = task.outline, outside_model(task.collection.store, task.id)
    return {
        "id": task.id,
        "name": outline.name,
        "kind": outline.kind,
        "multilabel": outline.multilabel,
        "method": outline.method,
        "accurate": outline.accurate,
        "outside": outside and outside.name,
        "parent": outline.parent_task,
        "parent_position": task.parent_position,
        "where": task.where,
        "pool": str(task.where),
        "filtered": str(outline.where) if outline.where else None,
        "classes": [asdict(entry) for entry in outline.classes],
    }
