"""The report: one HTML page that opens offline, holding its own charts and their figures."""

import base64
import re
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from hubbub.files.charts import chart_svg
from hubbub.files.writers.table import write_table
from hubbub.progress import Progress, quietly
from hubbub.report import statements
from hubbub.report.basis import Basis, PostsNote
from hubbub.report.charts import answer_colours
from hubbub.report.exhibit import Exhibit
from hubbub.report.methods import methods
from hubbub.report.wording import day_text, share_text
from hubbub.store.outline import Outline

MEDIA = {".svg": "image/svg+xml", ".csv": "text/csv"}


@dataclass(frozen=True)
class Section:
    """One task."""

    outline: Outline
    basis: Basis
    overall: Exhibit
    definitions: list[dict[str, Any]]  # For each class: `definition`; perhaps `words` and `posts`.
    parts: list[tuple[str, list[Exhibit]]]  # Each has a heading.


@dataclass(frozen=True)
class TargetsSection:
    outline: Outline
    exhibits: list[Exhibit]
    methods: str


@dataclass(frozen=True)
class Contents:
    title: str
    zone: str
    is_anonymous: bool
    posts: PostsNote
    tasks: list[Section]
    targets: list[TargetsSection]
    left_out: list[str]  # What was asked for and is not here, and why.


def render(contents: Contents, progress: Progress = quietly) -> tuple[str, dict[str, bytes]]:
    """The page, and the SVG and CSV files inside it by name."""
    files, zone, tasks = Attachments(), contents.zone, contents.tasks
    sections: list[dict[str, Any]] = []
    for task in tasks:
        progress(len(sections) / len(tasks))
        sections.append(_section(task, files))
    exhibits = [exhibit for task in tasks for _, part in task.parts for exhibit in part]
    page = _template(zone).render(
        title=contents.title,
        made_up=contents.posts.are_made_up,
        lead=statements.lead(contents.posts, zone),
        today=datetime.now(UTC),
        sections=sections,
        targets=[
            {"outline": each.outline, "exhibits": list(map(files.add, each.exhibits))}
            for each in contents.targets
        ],
        methods=[
            *methods(contents.posts, [task.basis for task in tasks], zone),
            *(exhibit.methods for exhibit in exhibits if exhibit.methods),
            *(each.methods for each in contents.targets),
        ],
        remarks=contents.left_out,
        anonymous=contents.is_anonymous,
    )
    return page, files.contents


class Attachments:
    """The files that the page links to. A chart and its figures share a number."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def add(self, exhibit: Exhibit) -> dict[str, Any]:
        """Its fields, with a link to each of its files."""
        number = len({Path(name).stem for name in self.contents}) + 1
        stem, shown = f"{number:02}-{file_stem(exhibit.title)}", vars(exhibit).copy()
        if exhibit.chart:
            shown["svg"] = self._attach(f"{stem}.svg", chart_svg(exhibit.standalone()).encode())
        if exhibit.table is not None:
            shown["csv"] = self._attach(f"{stem}.csv", as_csv(exhibit.table))
        return shown

    def _attach(self, name: str, content: bytes) -> dict[str, str]:
        self.contents[name] = content
        encoded = base64.b64encode(content).decode()
        return {"name": name, "address": f"data:{MEDIA[Path(name).suffix]};base64,{encoded}"}


def as_csv(table: pl.DataFrame) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "figures.csv"
        write_table([table.with_columns(pl.col(pl.Float64).round(5))], path)
        return path.read_bytes()


def file_stem(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:50] or "chart"


def _section(task: Section, files: Attachments) -> dict[str, Any]:
    basis, shares = task.basis, task.overall.table
    assert shares is not None
    classes = [
        {
            "name": row["class"],
            "colour": colour,
            "text": share_text(row["estimate"], row["low"], row["high"]),
            "width": round(100 * (row["estimate"] or 0), 2),
        }
        for row, colour in zip(shares.to_dicts(), answer_colours(task.outline), strict=False)
    ]
    return {
        "outline": task.outline,
        "basis": basis,
        "badge": statements.badge(basis),
        "notices": statements.notices(basis),
        "out_of": classes and statements.out_of(basis),
        "classes": classes,
        "definitions": [
            {"name": entry.name, "colour": entry.colour} | about
            for entry, about in zip(task.outline.classes, task.definitions, strict=True)
        ],
        "overall": task.overall.chart and files.add(task.overall),
        "parts": [(heading, list(map(files.add, part))) for heading, part in task.parts],
    }


@lru_cache(maxsize=4)
def _template(zone: str) -> Any:
    import jinja2  # The workbench starts sooner without it.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hubbub.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    day = partial(day_text, zone=zone)
    environment.filters |= {"day": day, "number": "{:,}".format}
    return environment.get_template("report.html")
