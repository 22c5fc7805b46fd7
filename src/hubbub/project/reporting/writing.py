"""Writing a report's files."""

from pathlib import Path
from typing import Any

from hubbub.arguments import checked
from hubbub.atomic import atomic_path
from hubbub.errors import HubbubError
from hubbub.progress import Progress, quietly
from hubbub.project.collection import Collection
from hubbub.project.figures.basis import gather_posts
from hubbub.project.reporting.examples import examples
from hubbub.project.reporting.exhibits import figures_for
from hubbub.project.reporting.exhibits.shares import shares_exhibit
from hubbub.project.reporting.plan import Plan, Planned, chosen_tasks, plan_tasks
from hubbub.project.reporting.targets import targets_section
from hubbub.project.targets.task import TargetTask
from hubbub.project.tree import Tree
from hubbub.report import page, statements
from hubbub.store.outline import read_outlines


@checked
def write_report(
    tree: Tree,
    path: str | Path,
    *,
    title: str,
    figures: str | Path | None = None,
    progress: Progress = quietly,
    **options: Any,
) -> list[str]:
    """Write the report. The `options` are a `Plan`'s.

    `figures` is a folder to write each chart's SVG and CSV into as well. Returns remarks on
    anything that was left out, or is not fully audited.
    """
    collection, path, plan = tree.collection, Path(path).expanduser(), Plan(**options)
    if path.suffix.lower() not in (".html", ".htm"):
        raise HubbubError(f"A report is a web page: end its name with .html, unlike {path.name}.")
    collection.check_output(path)
    folder = None if figures is None else Path(collection.check_output(figures)).expanduser()
    planned, left_out = plan_tasks(tree, plan)
    chosen, tasks, zone = chosen_tasks(tree, plan.task_id), [], plan.zone
    with collection.posts.corpus.sparingly():
        for each in planned:
            progress(0)
            tasks.append(_section(each))
    taggers = [
        TargetTask(tree, outline.id, "")
        for outline in read_outlines(collection.store)
        if outline.kind == "targets" and outline.parent_task in (None, *chosen)
    ]
    targets = [targets_section(tree, t, plan, progress) for t in taggers if t.is_taught]
    if not (tasks or targets):
        raise HubbubError("There is nothing to report yet. Teach a task first.")
    posts = gather_posts(collection)
    contents = page.Contents(title, zone, plan.anonymous, posts, tasks, targets, left_out)

    html, files = page.render(contents, progress)
    with atomic_path(path) as temporary:
        temporary.write_text(html, encoding="utf-8")
        if folder is not None:
            _write_files(collection, folder, files)
    return left_out + statements.remarks([task.basis for task in tasks])


def _section(planned: Planned) -> page.Section:
    figures, level = planned.figures, planned.figures.level
    definitions: list[dict[str, Any]] = [{"definition": text} for text in figures.definitions()]
    parts = [(each.heading, [*each.exhibits(planned)]) for each in figures_for(planned).values()]
    if all(each.is_taught() for each in level.lineage):
        typical = examples(figures.collection, level.state(), figures.anonymous)
        definitions = [own | more for own, more in zip(definitions, typical, strict=True)]
    overall, parts = shares_exhibit(planned, None), [part for part in parts if part[1]]
    return page.Section(level.outline, planned.basis, overall, definitions, parts)


def _write_files(collection: Collection, folder: Path, files: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HubbubError(f"Could not make the folder {folder}: {error.strerror}.") from error
    for name, content in files.items():
        with atomic_path(collection.check_output(folder / name)) as temporary:
            temporary.write_bytes(content)
