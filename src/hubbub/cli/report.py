"""`hubbub report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hubbub.cli import options
from hubbub.cli.showing import outcome, progress_bar, remark
from hubbub.errors import HubbubError


def report(
    folder: options.ProjectFolder,
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="The report's file; ends in .html.")
    ],
    task: options.OnlyTask = None,
    title: Annotated[
        str, Option(metavar="TEXT", help="Its heading. By default, the project's name.")
    ] = "",
    by: options.Breakdowns = None,
    zone: options.FiguresZone = "UTC",
    split: options.Split = None,
    texts: Annotated[
        bool, Option("--texts", help="Count each text once, however often it was posted.")
    ] = False,
    count: options.Count = "posts",
    weight: options.Weight = None,
    smooth: options.Smooth = False,
    regress: options.Regress = None,
    linear: options.Linear = False,
    cluster: options.Cluster = None,
    anonymous: Annotated[
        bool, Option("--anonymous", help="Leave out all post text and authors, for sharing.")
    ] = False,
    figures: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write each chart's SVG and CSV here.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write one HTML file with the shares, charts, audit results and methods."""
    if texts and count not in ("posts", "texts"):
        raise HubbubError(f"--texts is --count texts, so it can't go with --count {count}.")
    count = "texts" if texts else count
    plan = options.plan(task, by, zone, split, count, weight, smooth, regress, linear, cluster)
    with options.existing_project(folder) as project, progress_bar("Reporting") as progress:
        remarks = project.report(
            output, title=title, anonymous=anonymous, figures=figures, progress=progress, **plan
        )
    for text in remarks:
        remark(text)
    outcome(f"Wrote {output}.", {"output": output, "remarks": remarks}, as_json)
