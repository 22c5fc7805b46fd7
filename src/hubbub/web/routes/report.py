"""The Report page: its figures, the methods text, and the files to take away."""

import shutil
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hubbub.errors import HubbubError
from hubbub.files.charts import save_chart
from hubbub.files.columns.zones import time_zone
from hubbub.progress import Progress
from hubbub.project.figures.basis import gather_basis, gather_posts
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import group_columns
from hubbub.project.figures.planning import fitting_period
from hubbub.project.figures.regression import Model
from hubbub.project.reporting.exhibits import figures_for
from hubbub.project.reporting.plan import Planned
from hubbub.project.task import Task
from hubbub.report import statements
from hubbub.report.exhibit import WIDTH, Exhibit
from hubbub.report.methods import methods
from hubbub.report.page import as_csv, file_stem
from hubbub.store import chronology
from hubbub.store.filters import Filter
from hubbub.web.context import OpenProject, RunningJobs, ThisTask

router = APIRouter(prefix="/tasks/{task_id}/report")


class Asked(BaseModel):
    count: str = "posts"
    weight: str | None = None
    smooth: bool = False
    zone: str = "UTC"
    where: Filter = Filter()

    def figures(self, task: Task) -> Figures:
        return Figures(
            task.tree, task.id, self.count, among=self.where, weight=self.weight, smooth=self.smooth
        )


class AskedFigure(Asked):
    by: str | list[str] | None = None
    compare: tuple[Filter, Filter] | None = None
    model: Model | None = None
    width: Annotated[int, Field(ge=240, le=4000)] = WIDTH

    def exhibits(self, task: Task, name: str) -> list[Exhibit]:
        models = [self.model] if self.model else []
        planned = Planned(self.figures(task), self.zone, [self.by], self.compare, models)
        if (figure := figures_for(planned).get(name)) is None:
            raise HubbubError(f"{task.name} has no figure called {name!r}.")
        return list(figure.exhibits(planned))


class AskedFile(AskedFigure):
    title: str  # Of the exhibit.
    format: Literal["svg", "png", "csv"]


class AskedReport(Asked):
    title: str = ""
    every_task: bool = False
    by: Annotated[list[str | list[str]], Field(max_length=50)] = []
    compare: tuple[Filter, Filter] | None = None
    regress: Annotated[list[Model], Field(max_length=10)] = []
    anonymous: bool = False

    def plan(self, task: Task) -> dict[str, Any]:
        shared = ("by", "where", "zone", "count", "weight", "smooth", "compare", "regress")
        chosen = {name: getattr(self, name) for name in shared}
        return chosen | {"task": None if self.every_task else task}


@router.get("/version")
def version(project: OpenProject) -> dict[str, str]:
    """An open page asks, to learn that someone has changed what its figures rest on."""
    return {"version": chronology.version(project.store)}


@router.post("")
def overview(task: ThisTask, asked: Asked) -> dict[str, Any]:
    seen_at = chronology.version(task.collection.store)
    figures, zone = asked.figures(task), time_zone(asked.zone)
    if not figures.has_figures:
        return {"untaught": next(each.id for each in figures.level.lineage if not each.is_taught())}
    if figures.findings is None:  # Uncorrected figures wait for the final model; a page must not.
        for status in filter(None, (each.teaching.encoder_at_work() for each in task.lineage)):
            return {"reading": status.done / max(status.total, 1)}
    above = [asked.figures(each) for each in task.lineage[:-1]]
    planned = Planned(figures, asked.zone)
    basis = planned.basis
    bases = [*(gather_basis(each, asked.zone) for each in above), basis]
    middle: Any = task.collection.posts.times.filter(figures.level.frame).median()
    return {
        "version": seen_at,
        "counted": _digest(figures),
        "kind": basis.kind,
        "badge": statements.badge(basis),
        "notices": statements.notices(basis),
        "state": basis.status.state,
        "left": basis.status.left,
        "columns": group_columns(task.collection.posts, task.collection.store),
        "period": fitting_period(figures, asked.zone),
        "middle": middle and middle.astimezone(zone).date(),
        "panels": [
            {"name": name, "heading": figure.heading, "is_slow": figure.is_slow}
            for name, figure in figures_for(planned).items()
            if figure.has_panel
        ],
        "methods": methods(gather_posts(task.collection), bases, asked.zone),
    }


@router.post("/figures/{name}")
def show_figure(task: ThisTask, name: str, asked: AskedFigure) -> list[dict[str, Any]]:
    return [
        vars(each)
        | {"chart": each.chart and each.chart(asked.width), "table": None}
        | {"formats": _formats(each)}
        for each in asked.exhibits(task, name)
    ]


@router.post("/figures/{name}/file")
def download_figure(
    task: ThisTask, name: str, jobs: RunningJobs, asked: AskedFile
) -> dict[str, str]:
    exhibit = {each.title: each for each in asked.exhibits(task, name)}.get(asked.title)
    if exhibit is None or asked.format not in _formats(exhibit):
        raise HubbubError(f"There is no “{asked.title}” to save as {asked.format.upper()}.")

    def write(path: Path, progress: Progress) -> None:
        if asked.format == "csv" and exhibit.table is not None:
            path.write_bytes(as_csv(exhibit.table))
        else:
            save_chart(exhibit.standalone(), path)

    return jobs.start_download(f"{file_stem(exhibit.title)}.{asked.format}", write)


@router.post("/file")
def download_report(
    project: OpenProject, task: ThisTask, jobs: RunningJobs, asked: AskedReport
) -> dict[str, str]:
    def write(path: Path, progress: Progress) -> None:
        look: dict[str, Any] = {"title": asked.title, "anonymous": asked.anonymous}
        project.report(path, progress=progress, **look | asked.plan(task))

    kind = "anonymous-report" if asked.anonymous else "report"
    return jobs.start_download(f"{project.name}-{kind}.html", write)


@router.post("/replication")
def download_replication(
    project: OpenProject, task: ThisTask, jobs: RunningJobs, asked: AskedReport
) -> dict[str, str]:
    def write(path: Path, progress: Progress) -> None:
        folder = path.with_suffix("")
        project.export_replication(folder, **asked.plan(task))
        shutil.make_archive(str(folder), "zip", folder.parent, folder.name)
        shutil.rmtree(folder)

    return jobs.start_download(f"{project.name}-replication.zip", write)


def _digest(figures: Figures) -> int:
    """Of the posts and their shares, by which a page can tell that a write moved no figure."""
    parts = [part.checksum for part in figures.collection.posts.parts]
    return zlib.crc32(repr((parts, figures.overall.rows())).encode())


def _formats(exhibit: Exhibit) -> list[str]:
    return ["svg", "png"] * bool(exhibit.chart) + ["csv"] * (exhibit.table is not None)
