"""Commands on a project: `import`, `export`, `freeze` and `erase`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from hubbub.cli import heap, options
from hubbub.cli.showing import outcome, progress_bar, remark
from hubbub.errors import HubbubError
from hubbub.files.writers.outputs import check_target
from hubbub.plurals import counted

if TYPE_CHECKING:
    from hubbub.project.project import Project
    from hubbub.store.history import ImportReport


def import_files(
    folder: options.ProjectFolder,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE...", help="Files or folders; - is standard input."),
    ] = None,
    text: options.Text = None,
    time: options.Time = None,
    id: options.Id = None,
    author: options.Author = None,
    day_first: options.DayFirst = None,
    year_first: options.YearFirst = None,
    zone: Annotated[
        str | None, Option(metavar="NAME", help="The time zone of times that name none. [UTC]")
    ] = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    change: Annotated[
        str | None,
        Option(metavar="FILE", help="Apply these choices to an earlier import, by name or number."),
    ] = None,
    keep_both: Annotated[
        bool, Option("--keep-both", help="Keep a row that disagrees with its post; don't correct.")
    ] = False,
    encoder: options.Encoder = None,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Teach a task the labels in this column.")
    ] = None,
    words: Annotated[
        Path | None, Option(metavar="FILE", help="Teach a task the word lists in this file.")
    ] = None,
    task: Annotated[
        str | None, Option(metavar="NAME", help="The task for --label or --words; made if new.")
    ] = None,
    multilabel: options.Multilabel = None,
    replace: Annotated[
        bool, Option("--replace", help="Let those replace labels that were given in other ways.")
    ] = False,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Take in a file from `hubbub export --labels`.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Add files of posts, or existing labels, to a project. Starts the project if it is new."""
    from hubbub.files.labels.classes import several_note
    from hubbub.project.importing import goes_beside
    from hubbub.project.project import Project
    from hubbub.project.starting import teach_from

    if not (files or label or words or labels or change or encoder):
        raise HubbubError("Name a file to import.")
    choices: dict[str, str | bool | None] = {"text": text, "time": time, "id": id, "author": author}
    choices |= {"day_first": day_first, "year_first": year_first, "zone": zone}
    choices |= {"encoding": encoding, "separator": separator, "sheet": sheet}
    path = options.project_path(folder)
    with undone_on_failure(path), Project(path, **options.encoder_option(encoder)) as project:
        if change:
            changes = project.change_import(change, **choices)
            outcome("\n  ".join(changes) or "Nothing changed.", {"changes": changes}, as_json)
        files = files or []
        beside = [keep_both or goes_beside(project.tree, file.name, len(files)) for file in files]
        for position, file in enumerate(files):
            report = import_file(project, file, keep_both=beside[position], **choices)
            drifts = project.drift() if position == len(files) - 1 else []
            found = [asdict(drift) | {"drifted": drift.drifted} for drift in drifts]
            outcome(str(report), asdict(report) | {"drift": found}, as_json)
            for drift in drifts:
                remark(drift)
        if label or words:
            taught, (added, kept, _) = teach_from(
                project.tree, task, label, words, multilabel, project.who, replace
            )
            if label and (note := several_note(project.posts.column(label), taught.multilabel)):
                remark(note)
            figures = {"task": taught.name, "labels": added, "kept": kept}
            outcome(f"{taught.name}: {counted(added, 'new label')}.", figures, as_json)
            if kept:
                remark(
                    f"Labels given in other ways that disagree, and stay: {kept:,}. See --replace."
                )
        if labels:
            restored = project.import_labels(labels)
            outcome(str(restored), {"labels": restored.added, "absent": restored.absent}, as_json)


def add_columns(
    folder: options.ProjectFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each post.")],
    on: Annotated[str, Option(metavar="COLUMN", help="Its column of the posts' ids.")] = "id",
    column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Add only this one; may be given again.")
    ] = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Join a table's columns, such as another model's predictions, to a project's posts."""
    source = "-" if str(file) == "-" else file
    choices = {"encoding": encoding, "separator": separator, "sheet": sheet}
    with options.existing_project(folder) as project, progress_bar(f"Reading {file.name}"):
        report = project.add_columns(source, on, column, **choices)
    outcome(str(report), asdict(report), as_json)


def export(
    folder: options.ProjectFolder,
    output: options.OptionalOutput = None,
    labels: Annotated[
        bool, Option("--labels", help="Write only the tasks and their teaching labels.")
    ] = False,
    targets: Annotated[
        str | None, Option(metavar="TASK", help="Write a row for each target that this task finds.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Write only this one; may be given again.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave this column out; may be given again.")
    ] = None,
    raw: options.Raw = False,
    replication: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Write the audit's design, with each --column, for others."),
    ] = None,
    task: options.OnlyTask = None,
    by: options.Breakdowns = None,
    zone: options.FiguresZone = "UTC",
    split: options.Split = None,
    count: options.Count = "posts",
    weight: options.Weight = None,
    smooth: options.Smooth = False,
    regress: options.Regress = None,
    linear: options.Linear = False,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Write every original column, plus `text` and each task's results; or a replication folder.

    The options from --task on say which figures that folder rebuilds, as in `hubbub report`.
    """
    if replication and not (output or labels or targets or without):
        plan = options.plan(task, by, zone, split, count, weight, smooth, regress, linear, cluster)
        _replicate(folder, replication, column or [], plan, as_json)
        return
    if replication or output is None:
        raise HubbubError("Either name a file with -o, or a folder with --replication.")
    if task or by or split or weight or smooth or regress or count != "posts":
        raise HubbubError(
            "--task, --by, --split, --count, --weight, --smooth and --regress "
            "are for --replication."
        )
    if (column or without) and (labels or targets):
        raise HubbubError("--column and --without are for the export of every post.")
    heap.hand_back_large_arrays()
    with options.existing_project(folder) as project, progress_bar("Exporting") as progress:
        if labels:
            rows = project.export_labels(output, raw=raw)
        elif targets:
            rows = project.targets(targets).export(output, raw=raw, progress=progress)
        else:
            rows = project.export(
                output, columns=column, without=without or (), raw=raw, progress=progress
            )
    if rows.note:
        remark(f"{rows.note} For exact cells, use --raw or write .xlsx.")
    if str(output) != "-":
        figures = {"rows": rows, "guarded": rows.guarded, "output": output}
        outcome(f"Wrote {rows:,} rows to {output}.", figures, as_json)


def _replicate(
    folder: Path, output: Path, columns: list[str], plan: dict[str, Any], as_json: bool
) -> None:
    with options.existing_project(folder) as project, progress_bar("Exporting"):
        remarks = project.export_replication(output, columns=columns, **plan)
    for text in remarks:
        remark(text)
    outcome(f"Wrote {output}.", {"output": output, "remarks": remarks}, as_json)


def freeze(
    folder: options.ProjectFolder,
    name: Annotated[str, Argument(metavar="NAME", help="A new name, or one frozen before.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file.")],
    task: options.TaskName = None,
    as_it_was: Annotated[
        bool,
        Option("--as-it-was", help="Save what was frozen before, though it has changed since."),
    ] = False,
) -> None:
    """Keep a task or cascade as it is now, and save it for `hubbub predict`."""
    with options.existing_project(folder) as project, progress_bar("Freezing"):
        project.collection.check_output(output)
        check_target(output)
        cascade = project.frozen(name) if as_it_was else project.freeze(name, task, exist_ok=True)
        cascade.save(Path(output).expanduser())
    outcome(f"Saved {', '.join(stage.name for stage in cascade.stages)} to {output}.")


def erase(
    folder: options.ProjectFolder,
    id: Annotated[list[str] | None, Option("--id", metavar="ID", help="A post's id.")] = None,
    author: Annotated[list[str] | None, Option(metavar="NAME", help="An author.")] = None,
    duplicates: Annotated[
        bool, Option("--duplicates", help="Their retweets too, and an --id's copies.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, Option("--yes", help="Don't ask first.")] = False,
) -> None:
    """Erase posts, or all of an author's, from a project for good."""
    from hubbub.project.erasure import check_authors, posts_with_ids

    if not (id or author):
        raise HubbubError("Say what to erase, with --id or --author.")
    with options.existing_project(folder) as project:
        rows = posts_with_ids(project.collection, id or [])
        check_authors(project.collection, author or [])
        wanted: dict[str, Any] = {"posts": rows, "authors": author or [], "duplicates": duplicates}
        found = project.preview_erasure(**wanted)
        (outcome if dry_run else remark)(str(found))
        if not duplicates and (found.retweets or found.copies):
            remark("To erase those too, add --duplicates.")
        if dry_run:
            return
        if not yes:
            typer.confirm("This can't be undone. Erase them?", abort=True)
        erased = project.erase(**wanted)
    outcome(f"Erased {counted(erased, 'post')}.")


def import_file(project: "Project", source: Path, **choices: Any) -> "ImportReport":
    with progress_bar(f"Reading {source.name}") as progress:
        return project.add_posts("-" if str(source) == "-" else source, progress, **choices)


@contextmanager
def undone_on_failure(path: Path) -> Iterator[None]:
    """A project that was started only for an import that failed is not left behind."""
    existed = path.exists()
    try:
        yield
    except BaseException:
        if not existed and not any(path.glob("posts/*.parquet")):
            shutil.rmtree(path, ignore_errors=True)
        raise
