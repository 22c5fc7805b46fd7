"""The teaching loop: save an answer, for any kind of task, and ask for the next round."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hubbub.encoders.checkpoint import ENGLISH_ENCODER
from hubbub.errors import HubbubError
from hubbub.project.targets.task import TargetTask
from hubbub.project.task import BaseTask
from hubbub.store.label_log import Step
from hubbub.web.cards import taught_cards
from hubbub.web.context import AnyTask, ThisTask

router = APIRouter(prefix="/tasks/{task_id}")

Short = Annotated[str, Field(max_length=100)]


class Answer(BaseModel):
    request: Short
    action: Literal["label", "skip", "clear", "send back", "undo", "redo"]
    post: int | None = None
    word: str | None = None
    label: int | None = None  # A class's id, which outlasts a rename.
    spans: list[tuple[int, int, int]] | None = None  # Start, end and a class's id.
    ticks: dict[int, bool] | None = None  # By id, for each class that the page offered.
    queue: Short = "suggested"
    page: Short | None = None
    of: Short | None = None  # The request that an undo or a redo is meant for.


class Showing(BaseModel):
    page: Short
    posts: Annotated[list[int], Field(max_length=100)] = []


@router.post("/answers")
def save_answer(task: AnyTask, answer: Answer) -> dict[str, Any]:
    """The label is on disk before this returns. No model is consulted, so typing never waits."""
    teaching, step = task.teaching, Step(task.who, answer.queue, answer.request, answer.page)
    match answer:
        case Answer(action="undo" | "redo"):
            labels = (teaching.undo if answer.action == "undo" else teaching.redo)(step, answer.of)
            return {"labels": [label._asdict() for label in labels[:2]], "count": len(labels)}
        case Answer(action="send back", post=int(post)) if task.parent:
            entry = None if answer.label is None else task.parent.outline.numbered(answer.label)
            teaching.send_back(post, entry, step)
        case Answer(action="label", post=int(post), ticks=dict(ticks)):
            teaching.tick(post, ticks, step)
        case Answer(action="label", post=int(post), spans=list(spans)) if isinstance(
            task, TargetTask
        ):
            teaching.mark(post, spans, step)
        case Answer(action="label") if not isinstance(task, TargetTask):
            entry = task.outline.numbered(answer.label)
            teaching.answer("label", step, post=answer.post, word=answer.word, entry=entry)
        case Answer(action="skip" | "clear" as action):
            teaching.answer(action, step, post=answer.post, word=answer.word)
        case _:
            raise HubbubError(f"{task.name} doesn't take that kind of answer.")
    return {}


@router.post("/round")
def next_round(task: ThisTask, showing: Showing) -> dict[str, Any]:
    """All that the Teach page shows, from the model with every label so far."""
    found = task.teaching.round(showing.posts, showing.page, task.who)
    counts, sizes = found.word_counts, found.taught.sizes(len(found.outline.classes))
    encoder = found.predictor.about.get("encoder") if found.predictor else None
    columns = [
        {
            "id": entry.id,
            "share": found.shares and found.shares[i],
            "posts": sizes[i],
            "words": [[word, counts[word]] for word, at in found.taught.words.items() if at == i],
            "suggested": [[word, counts[word]] for word in found.words.get(entry.name, [])],
        }
        for i, entry in enumerate(found.outline.classes)
    ]
    return {
        "showing": taught_cards(task, found.predictor, task.collection.unerased(showing.posts)),
        "fresh": taught_cards(task, found.predictor, found.posts),
        "columns": columns,
        "pool": found.pool,
        "posts": len(found.taught.posts),
        "movement": asdict(found.movement),
        "encoder": asdict(found.encoder)
        | {"name": encoder, "is_usual": encoder == ENGLISH_ENCODER},
        "behind": found.is_behind,
        "classes": class_ids(task),
        **task.teaching.history(task.who, showing.page),
    }


def class_ids(task: BaseTask) -> list[int]:
    """By which a page can tell that its number keys are out of date."""
    return [entry.id for entry in task.outline.classes]
