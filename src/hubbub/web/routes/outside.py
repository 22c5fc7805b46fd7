"""Taking a task's predictions from the posts' columns."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hubbub.project.outside.column import choose_model, read_column
from hubbub.store.outside import outside_model
from hubbub.web.context import ThisTask

router = APIRouter(prefix="/tasks/{task_id}/outside")


class Choice(BaseModel):
    columns: str | dict[str, str] | None
    name: str | None = None
    spellings: Annotated[dict[str, str], Field(max_length=1000)] = {}


@router.get("")
def current(task: ThisTask) -> Choice:
    if (model := outside_model(task.collection.store, task.id)) is None:
        return Choice(columns=None)
    entries = {cell: task.outline.counted_as(of) for cell, of in model.classes.items()}
    classes = {cell: entry.name for cell, entry in entries.items() if entry}
    if model.class_column is None:
        return Choice(columns={name: column for column, name in classes.items()}, name=model.name)
    return Choice(columns=model.class_column, name=model.name, spellings=classes)


@router.post("/preview")
def preview(task: ThisTask, choice: Choice) -> dict[str, Any]:
    posts, outline = task.collection.posts, task.outline
    model = choose_model(outline, choice.columns or {}, choice.name, choice.spellings)
    report = read_column(posts, outline, model).report(task.teaching.pool())
    return asdict(report)


@router.put("")
def use(task: ThisTask, choice: Choice) -> None:
    task.use_predictions(choice.columns, name=choice.name, spellings=choice.spellings)
