"""Options that several commands take."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hubbub.errors import HubbubError

if TYPE_CHECKING:
    from hubbub.project.project import Project
    from hubbub.store.filters import Filter


def _column(role: str) -> Any:
    return Option(metavar="COLUMN", help=f"The column with {role}. Guessed if left out.")


ProjectFolder = Annotated[Path, Argument(metavar="PROJECT", help="A project's folder.")]
Output = Annotated[
    Path, Option("--output", "-o", metavar="OUT", help="Ends in .csv, .xlsx, .jsonl or .parquet.")
]
Json = Annotated[bool, Option("--json", help="Print the outcome as JSON, for scripts.")]
Raw = Annotated[
    bool, Option("--raw", help="In CSV, don't escape text that starts with = + - or @.")
]
Text = Annotated[str | None, _column("the posts' text")]
Time = Annotated[str | None, _column('their time ("" for none)')]
Id = Annotated[str | None, _column('their id ("" for none)')]
Author = Annotated[str | None, _column('their author ("" for none)')]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
]
YearFirst = Annotated[bool | None, Option("--year-first", help="Read 24/03/16 as 16 March 2024.")]
Zone = Annotated[str, Option(metavar="NAME", help="The time zone of times that name none.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Such as cp1252. Guessed if left out.")
]
Separator = Annotated[
    str | None, Option(metavar="CHAR", help="Between cells. Guessed if left out.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook.")]
Encoder = Annotated[
    str | None,
    Option(metavar="NAME", help="A sentence encoder's hub name or folder; none; or default."),
]
Multilabel = Annotated[
    bool | None,
    Option(
        "--multilabel/--single-label",
        help="Whether a post can have several classes. By default, if any in the file has.",
    ),
]
Accurate = Annotated[
    bool,
    Option("--accurate", help="The encoder also reads posts when predicting, which is slower."),
]
TaskName = Annotated[str | None, Option(metavar="NAME", help="Needed if there are several tasks.")]
OptionalOutput = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="Write the table: .csv, .xlsx...")
]
FiguresZone = Annotated[str, Option(metavar="NAME", help="The time zone of days and hours.")]
Count = Annotated[
    str, Option(metavar="WHAT", help="posts; texts, each once; or authors, each equally.")
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="Weigh posts by it, such as likes.")]
Smooth = Annotated[
    bool, Option("--smooth", help="Borrow strength across groups; intervals hold on average.")
]
Where = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Only such posts; also >= and <=. May be given again."),
]
Since = Annotated[str | None, Option(metavar="DATE", help="Only posts from this date on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only posts before this date.")]
OnlyTask = Annotated[
    str | None, Option(metavar="NAME", help="Only this task, with those above and below it.")
]
Split = Annotated[
    str | None, Option(metavar="DATE", help="Compare posts before this date with the rest.")
]
Breakdowns = Annotated[
    list[str] | None,
    Option(metavar="PERIOD|COLUMN", help="Break shares down by it, or by A*B. May be given again."),
]
Regress = Annotated[
    list[str] | None, Option(metavar="FORMULA", help="Add a regression. May be given again.")
]
Linear = Annotated[bool, Option("--linear", help="Fit a linear model, not a logistic one.")]
Cluster = Annotated[
    str | None, Option(metavar="COLUMN", help="Cluster errors by it, or by author, text or day.")
]


def pairs(given: list[str], form: str) -> dict[str, str]:
    if wrong := [each for each in given if "=" not in each]:
        raise HubbubError(f"Write {wrong[0]!r} as {form}.")
    return dict(each.rsplit("=", 1) for each in given)


def as_filter(where: list[str] | None, since: str | None, until: str | None, zone: str) -> "Filter":
    """Values of one column are alternatives."""
    from hubbub.store.filters import Filter

    columns: dict[str, list[str]] = {}
    ranges: dict[str, Any] = {}
    for condition in where or []:
        if not (found := re.fullmatch(r"(.+?)\s*([<>]?=)\s*(.*)", condition, re.S)):
            raise HubbubError(f"Write {condition!r} as airline=Delta, likes>=10 or likes<=99.")
        name, sign, value = found.groups()
        if sign == "=":
            columns.setdefault(name, []).append(value)
        else:
            ranges.setdefault(name, [None, None])[sign == "<="] = value
    return Filter(since=since, until=until, zone=zone, columns=columns, ranges=ranges)


def plan(
    task: str | None,
    by: list[str] | None,
    zone: str,
    split: str | None,
    count: str,
    weight: str | None,
    smooth: bool,
    regress: list[str] | None,
    linear: bool,
    cluster: str | None,
) -> dict[str, Any]:
    """The options that choose a report's figures, or a replication folder's, as Python has them."""
    from hubbub.store.filters import Filter

    family = "linear" if linear else "logistic"
    models = [{"formula": each, "family": family, "cluster": cluster} for each in regress or []]
    compare = (Filter(until=split, zone=zone), Filter(since=split, zone=zone)) if split else None
    counting = {"count": count, "weight": weight, "smooth": smooth}
    return {"task": task, "by": by, "zone": zone, "compare": compare, "regress": models} | counting


def encoder_option(encoder: str | None) -> dict[str, Any]:
    """--encoder as a keyword argument, or none at all for the default."""
    if encoder is None:
        return {}
    from hubbub.encoders.checkpoint import DEFAULT_ENCODER

    return {"encoder": {"none": None, "default": DEFAULT_ENCODER}.get(encoder.lower(), encoder)}


def project_path(path: Path) -> Path:
    """`airline` means `airline.hubbub`, unless it is a project itself."""
    from hubbub.store.folder import is_project

    if is_project(path) or path.suffix == ".hubbub" or path.is_file():
        return path
    return path.absolute().with_name(path.absolute().name + ".hubbub")


@contextmanager
def existing_project(path: Path) -> Iterator["Project"]:
    """The whole command sees one set of posts, whatever the workbench imports meanwhile."""
    from hubbub.project.collection import steady_posts
    from hubbub.project.project import Project
    from hubbub.store.folder import is_project

    if not is_project(project_path(path)):
        raise HubbubError(f"There is no project at {path}. `hubbub import` or `open` starts one.")
    with Project(project_path(path)) as project, steady_posts():
        yield project
