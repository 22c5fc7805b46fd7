"""The Audit page. What a model says of a post leaves here only once all have been answered."""

from dataclasses import asdict
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel

from hubbub.errors import HubbubError
from hubbub.files.writers.table import write_table
from hubbub.progress import Progress
from hubbub.project.audit import coders, queue
from hubbub.project.audit.draws import plan_cut
from hubbub.project.audit.overview import overview, texts_in_cell
from hubbub.project.audit.sheet import Sheet
from hubbub.project.figures.figures import Figures
from hubbub.report.wording import readable
from hubbub.store.audit_log import Said
from hubbub.store.filters import Filter
from hubbub.store.ticks import checked_ticks
from hubbub.web.cards import bare_cards
from hubbub.web.context import OpenProject, RunningJobs, ThisTask
from hubbub.web.routes.answers import Short, Showing

router = APIRouter(prefix="/tasks/{task_id}/audit")

CARDS = 6


class WantedBatch(BaseModel):
    size: int = 300
    margin: float = 0.05
    by: str | None = None
    zone: str = "UTC"
    where: Filter = Filter()
    count: str = "posts"
    weight: str | None = None

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("by", "zone", "where", "count", "weight")}


class Holding(Showing):
    second: bool = False
    take_over: bool = False


class AuditAnswer(BaseModel):
    request: Short
    action: Literal["answer", "settle", "undo", "redo"]
    post: int | None = None
    task: int | None = None
    label: int | None = None  # A class's id, or none for "can't tell".
    ticks: dict[int, bool] | None = None  # In its place, for a multi-label task.
    second: bool = False
    overrule: bool = False
    of: Short | None = None  # The request that an undo or a redo is meant for.
    opened: int | None = None


@router.get("")
def audit_overview(task: ThisTask, zone: str = "UTC") -> dict[str, Any]:
    return overview(Figures(task.tree, task.id), task.who, zone)


@router.get("/cell")
def posts_in_cell(
    task: ThisTask, actual: str, predicted: str, of: str | None = None
) -> dict[str, Any]:
    texts, withheld = texts_in_cell(Figures(task.tree, task.id), task.who, actual, predicted, of)
    return {"posts": [{"text": readable(text)} for text in texts], "withheld": withheld}


@router.post("/needed")
def labels_needed(project: OpenProject, task: ThisTask, plan: WantedBatch) -> dict[str, int]:
    audit = project.audit(task)
    return {"labels": audit.labels_needed(plan.margin, **plan.options())}


@router.post("/batches")
def draw(
    project: OpenProject, task: ThisTask, jobs: RunningJobs, plan: WantedBatch
) -> dict[str, str]:
    def work(progress: Progress) -> dict[str, int]:
        audit = project.audit(task)
        for level in audit.sheet().levels.values():
            level.state()
        progress(0)  # The last moment at which it can be cancelled.
        return {"drawn": audit.draw(plan.size, **plan.options())}

    return jobs.start(work)


@router.post("/cut")
def cut_short(project: OpenProject, task: ThisTask) -> dict[str, int]:
    return {"kept": project.audit(task).cut_short()}


@router.post("/kept")
def keep_answers(project: OpenProject, task: ThisTask) -> None:
    project.audit(task).keep_answers()


@router.post("/queue")
def next_posts(project: OpenProject, task: ThisTask, holding: Holding) -> dict[str, Any]:
    sheet, how = project.audit(task).sheet(), holding.model_dump(exclude={"posts"})
    turn = queue.next_turn(sheet, task.who, CARDS, holding=holding.posts, **how)
    cut = plan_cut(sheet)
    return vars(turn) | {
        "cards": [_card(sheet, card) for card in turn.cards],
        "unfinished": int(sheet.unfinished(sheet.final).sum()),
        "cut": cut and asdict(cut),
        "can_undo": queue.undoable(sheet, task.who, holding.second) is not None,
        "classes": {
            level.id: [[entry.id, entry.definition] for entry in level.outline.classes]
            for level in sheet.levels.values()
        },
    }


@router.post("/answers")
def save_answer(project: OpenProject, task: ThisTask, answer: AuditAnswer) -> dict[str, Any]:
    """The answer is on disk before this returns."""
    audit = project.audit(task)
    if answer.action == "undo":
        tab = queue.Tab(answer.of, answer.opened)
        return {"post": audit.undo(answer.request, second=answer.second, tab=tab)}
    if answer.action == "redo":
        return {"post": queue.redo(audit.sheet(), task.who, answer.request, answer.of)}
    if answer.post is None or answer.task is None:
        raise HubbubError("An answer is about one post and one task.")
    how = answer.model_dump(include={"second", "overrule", "request"})
    level = audit.level(answer.task)
    ticks = None if answer.ticks is None else checked_ticks(level.outline, answer.ticks)
    queue.record(level, answer.action, answer.post, Said(answer.label, ticks), task.who, **how)
    is_first = answer.action == "answer" and not answer.second
    return {"forestalled_by": is_first and queue.forestalled_by(level, answer.post, task.who)}


@router.post("/export")
def export_answers(project: OpenProject, task: ThisTask, jobs: RunningJobs) -> dict[str, str]:
    name = f"{project.name}-audit.xlsx"
    table = coders.answers(project.tree, [each.id for each in project.tasks], task.who)
    return jobs.start_download(name, lambda path, _: write_table([table], path))


def _card(sheet: Sheet, card: queue.AuditCard) -> dict[str, Any]:
    shown = bare_cards(sheet.collection.posts, [card.shown])[0]
    return shown | {
        "post": card.post,
        "text": readable(shown["text"]),
        "stages": card.levels,
        "given": card.given,
        "excluded": not sheet.levels[card.asking].frame[card.shown],
    }
