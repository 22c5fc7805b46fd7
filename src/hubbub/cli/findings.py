"""Commands for scripts: `status`, `shares`, `regress` and `predictions`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from hubbub.cli import options
from hubbub.cli.showing import aligned, outcome, progress_bar, remark
from hubbub.errors import HubbubError

if TYPE_CHECKING:
    from hubbub.project.status import TaskStatus

PERSON_NEEDED = 3  # An error exits with 1, and a wrong option with 2.


def status(
    folder: options.ProjectFolder,
    task: Annotated[str | None, Option(metavar="NAME", help="Only this task.")] = None,
    margin: Annotated[
        float | None, Option(metavar="SHARE", help="The margin that is good enough, such as 0.05.")
    ] = None,
    errors: Annotated[bool, Option("--errors", help="Show each confusion matrix too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Say how each task and its audit stand. Exits with 3 if a person is needed."""
    with options.existing_project(folder) as project, progress_bar("Checking"):
        tasks, posts = project.status(task, margin=margin), int(project.matching().sum())
        matrices = {
            each.task: project.audit(each.task).confusion().to_dicts()
            for each in tasks
            if errors and each.audit.has_accuracy
        }
    is_needed = not tasks or any(each.needs for each in tasks)
    parts = [f"{posts:,} posts." + " There is no task yet." * (not tasks)]
    parts += [_status_text(each, matrices.get(each.task)) for each in tasks]
    described = [asdict(each) | {"confusion": matrices.get(each.task)} for each in tasks]
    figures = {"posts": posts, "person_needed": is_needed, "tasks": described}
    outcome("\n\n".join(parts), figures, as_json)
    raise typer.Exit(PERSON_NEEDED if is_needed else 0)


def _status_text(found: "TaskStatus", confusion: list[dict[str, Any]] | None) -> str:
    from hubbub.report.wording import share_text

    lines = [f"{found.task}: {found.audit}"]
    if found.shares:
        cells = [[r["class"], share_text(r["estimate"], r["low"], r["high"])] for r in found.shares]
        lines.append(aligned([[found.shares[0]["basis"].capitalize(), "share"], *cells]))
    if confusion:
        cells = [[r["actual"], r["predicted"], f"{r['share']:.1%}", r["labels"]] for r in confusion]
        lines.append(aligned([["Labelled", "predicted", "share", "audit posts"], *cells]))
    lines += [
        str(each) for each in (found.outside, found.drift) if each and str(each) not in found.needs
    ]
    more = f"takes about {found.labels_needed:,} more labels" if found.labels_needed else "is met"
    lines.append(f"A margin of ±{100 * found.margin:g} points {more}.")
    lines += [f"Needs a person: {reason}" for reason in found.needs]
    return "\n".join(lines).replace("\n", "\n  ")


def shares(
    folder: options.ProjectFolder,
    task: Annotated[str | None, Option(metavar="NAME", help="Only this task.")] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="PERIOD|COLUMN", help="Break shares down by it. Give two to cross them."),
    ] = None,
    where: options.Where = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.FiguresZone = "UTC",
    count: options.Count = "posts",
    weight: options.Weight = None,
    smooth: options.Smooth = False,
    pairs: Annotated[
        bool, Option("--pairs", help="How often a multi-label task's classes come together.")
    ] = False,
    output: options.OptionalOutput = None,
    as_json: options.Json = False,
) -> None:
    """Print each class's share, corrected by the audit, with its 95% interval."""
    import polars as pl

    from hubbub.files.writers.table import write_table
    from hubbub.project.figures.figures import Figures
    from hubbub.project.reporting.exhibits.pairs import pairs_exhibit
    from hubbub.project.reporting.exhibits.shares import shares_exhibit
    from hubbub.project.reporting.plan import Planned
    from hubbub.report import statements

    if pairs and by:
        raise HubbubError("--pairs can't be broken down with --by. Narrow it with --where.")
    how: dict[str, Any] = {
        "among": options.as_filter(where, since, until, zone),
        "weight": weight,
        "smooth": smooth,
    }
    tables, texts = [], []
    with options.existing_project(folder) as project, progress_bar("Estimating"):
        for each in [project.task(task)] if task or pairs else project.tasks:
            figures = Figures(project.tree, each.id, count, **how)
            if not (figures.has_figures or task):
                remark(statements.untaught(each.name))
                continue
            planned = Planned(figures, zone)
            shown = (
                pairs_exhibit(planned) if pairs else shares_exhibit(planned, by, every_group=True)
            )
            for notice in statements.remarks([planned.basis]):
                remark(notice)
            assert shown.table is not None
            tables.append(shown.table.select(pl.lit(each.name).alias("task"), pl.all()))
            cells = aligned([shown.header, *shown.rows])
            texts.append("\n".join([shown.title, shown.caption, cells, *shown.cautions]))
        if not tables:
            raise HubbubError("There are no shares yet. Teach a task first.")
        table = pl.concat(tables)
        if output is not None:
            write_table([table], project.collection.check_output(output))
    if str(output) != "-":
        rows = table.with_columns(
            pl.col(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%S%:z")
        ).to_dicts()
        outcome(f"Wrote {output}." if output else "\n\n".join(texts), rows, as_json)


def regress(
    folder: options.ProjectFolder,
    formula: Annotated[str, Argument(metavar="FORMULA", help='Such as "against ~ party + hour".')],
    task: options.TaskName = None,
    linear: options.Linear = False,
    cluster: options.Cluster = None,
    where: options.Where = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.FiguresZone = "UTC",
    count: options.Count = "posts",
    weight: options.Weight = None,
    output: options.OptionalOutput = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Also plot it, to .svg, .png or .pdf.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Regress a class on the posts' columns, corrected by the audit."""
    from hubbub.files.writers.table import write_table

    how: dict[str, Any] = {
        "where": options.as_filter(where, since, until, zone),
        "count": count,
        "weight": weight,
    }
    family = "linear" if linear else "logistic"
    with options.existing_project(folder) as project, progress_bar("Fitting"):
        table = project.regress(task, formula, family=family, cluster=cluster, zone=zone, **how)
        if plot is not None:
            table.save_chart(project.collection.check_output(plot))
        if output is not None:
            write_table([table], project.collection.check_output(output))
    shown = table.exhibit
    if str(output) != "-":
        text = "\n\n".join([shown.title, aligned([shown.header, *shown.rows]), shown.methods])
        outcome(text, {"coefficients": table.to_dicts(), "methods": shown.methods}, as_json)


def predictions(
    folder: options.ProjectFolder,
    columns: Annotated[
        list[str] | None,
        Argument(metavar="COLUMN | CLASS=COLUMN...", help="Of classes, or of probabilities."),
    ] = None,
    task: options.TaskName = None,
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="NAME", help="Make the task, with this class. Give it for each."),
    ] = None,
    multilabel: Annotated[
        bool, Option("--multilabel", help="In that task, a post can have several classes.")
    ] = False,
    name: Annotated[str | None, Option(metavar="TEXT", help="Its name in the methods.")] = None,
    spelling: Annotated[
        list[str] | None,
        Option(metavar="CELL=CLASS", help="What a cell means; may be given again."),
    ] = None,
    stop: Annotated[bool, Option("--stop", help="Go back to Hubbub's own model.")] = False,
    as_json: options.Json = False,
) -> None:
    """Take a task's predictions from another model's columns. With none, check them for gaps."""
    from hubbub.project.outside.choosing import use_columns
    from hubbub.project.starting import add_outside_task

    with options.existing_project(folder) as project:
        columns = columns or []
        is_one = len(columns) == 1 and (
            "=" not in columns[0] or columns[0] in project.posts.columns
        )
        chosen = columns[0] if is_one else options.pairs(columns, "CLASS=COLUMN")
        spellings = options.pairs(spelling or [], "CELL=CLASS")
        if classes:
            if stop or not (task and chosen):
                raise HubbubError("To make a task, name it with --task, and name its column.")
            model = chosen, name, spellings, project.who
            add_outside_task(project.tree, task, classes, multilabel, *model)
        found = project.task(task)
        if not classes and (chosen or stop):
            use_columns(found.teaching, None if stop else chosen, name, spellings, found.who)
        report = found.predictions_report()
    text = str(report) if report else f"{found.name} uses Hubbub's own model."
    outcome(text, asdict(report) if report else None, as_json)
