"""A project's posts with what each task says of them, a batch at a time."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.cells import frame_of
from hubbub.models.columns import spans_column
from hubbub.progress import Progress
from hubbub.project.audit.coders import standing_answers
from hubbub.project.audit.findings import find_finished
from hubbub.project.audit.levels import levels_of
from hubbub.project.audit.sheet import Sheet
from hubbub.project.collection import Collection
from hubbub.project.export_names import EXCLUDED, UNCOUNTED, TaskColumns, export_names
from hubbub.project.results import Results, task_results
from hubbub.project.state import State
from hubbub.project.targets.task import TargetTask
from hubbub.project.task import Task
from hubbub.project.tree import Tree
from hubbub.store import exclusions
from hubbub.store.filters import Filter
from hubbub.store.parts import originals

MANY_POSTS = 1_000_000  # Beyond these, an export frees what fitted its models, if no page needs it.


@contextmanager
def exporting(
    tree: Tree,
    tasks: Sequence[Task | TargetTask],
    where: Filter | None,
    columns: Sequence[str] | None,
    without: Sequence[str],
    progress: Progress,
) -> Iterator[Iterator[pl.DataFrame]]:
    """Gives the batches, to be read within the block."""
    with tree.collection.posts.corpus.sparingly() if tasks else nullcontext():
        tree.wait_for(where or Filter())
        chosen = None if where is None else tree.matching(where)
        yield _batches(tree, tasks, chosen, columns, without, progress)


def _batches(
    tree: Tree,
    tasks: Sequence[Task | TargetTask],
    chosen: np.ndarray | None,
    columns: Sequence[str] | None,
    without: Sequence[str],
    progress: Progress,
) -> Iterator[pl.DataFrame]:
    """Every original column, `text` and each task's results; erased posts are left out."""
    collection, posts = tree.collection, tree.collection.posts
    keep = np.ones(len(posts), bool) if chosen is None else chosen.copy()
    keep[collection.erased()] = False
    is_plain = columns is not None and set(columns) <= set(posts.columns)
    sources = [] if is_plain else [*_results(tree, tasks, progress), _reasons(collection, keep)]
    if tasks and len(posts) > MANY_POSTS and not collection.background:
        _free_all_but_the_results(tree)
    names, order = list[str](), list[str]()
    for part in posts.parts:
        table = part.read()
        added = [table["text"], *(column for source in sources for column in source(part.span))]
        names = names or export_names(posts, [column.name for column in added])
        order = order or _chosen([*dict.fromkeys([*posts.columns, *names])], columns, without)
        found = {name: column.alias(name) for name, column in zip(names, added, strict=True)}
        found |= {column.name: column for column in originals(table)}
        blank = pl.Series().clear(part.posts)
        rows = frame_of([found[name] if name in found else blank.alias(name) for name in order])
        yield rows.filter(keep[part.span])
        progress(part.span.stop / len(posts))
    for part in posts.parts:  # No export is finished with a post that was erased meanwhile.
        part.check_current()


def _free_all_but_the_results(tree: Tree) -> None:
    """Learners, audits and the collection each hold a few bytes for every post."""
    tree.close()
    tree.collection.posts.corpus.vocabulary.let_go()
    tree.collection.forget()
    gc.collect()


def _chosen(names: list[str], columns: Sequence[str] | None, without: Sequence[str]) -> list[str]:
    for name in [*(columns or []), *without]:
        if name not in names:
            raise HubbubError(f"The export has no column {name!r}. It has: {', '.join(names)}.")
    wanted = names if columns is None else dict.fromkeys(columns)
    if not (order := [name for name in wanted if name not in without]):
        raise HubbubError("Choose at least one column to export.")
    return order


def _results(tree: Tree, tasks: Sequence[Task | TargetTask], progress: Progress) -> list[Results]:
    classifiers = [task for task in tasks if isinstance(task, Task)]
    predicted = [_predicted(task.state()) for task in classifiers]
    taggers = [task for task in tasks if isinstance(task, TargetTask) and task.is_taught]
    tagged = [target_results(task, progress) for task in taggers]
    if not classifiers:
        return tagged
    answers = standing_answers(tree, [task.id for task in classifiers]).filter("counts")
    audited = map(audit_results, answers.partition_by("task"))
    return [*predicted, *audited, *filter(None, map(audit_design, classifiers)), *tagged]


def _predicted(state: State) -> Results:
    return task_results(replace(state, pool=state.posts.with_repeats(state.pool)))


def _reasons(collection: Collection, keep: np.ndarray) -> Results:
    """Why a row is in no figure. Each column is there only if it has something to say."""
    posts = collection.posts
    uncounted = np.flatnonzero(keep & ~collection.included())
    is_excluded = exclusions.excluded(collection.store, posts)[uncounted]
    excluded, others = uncounted[is_excluded], uncounted[~is_excluded]
    reasons = np.where(np.isin(others, posts.unreadable), "no text", "repeat")
    table = pl.DataFrame({"post": others, "reason": pl.Series(reasons, dtype=pl.String)})

    def results(span: slice) -> pl.DataFrame:
        columns: dict[str, np.ndarray | pl.Series] = {}
        if len(excluded):
            columns[EXCLUDED] = np.isin(np.arange(span.start, span.stop), excluded)
        if len(others):
            columns[UNCOUNTED] = _spread(table, "reason", span)
        return pl.DataFrame(columns)

    return results


def audit_design(task: Task) -> Results | None:
    """Each post's sampling unit and its chance of being drawn, in the batches that count."""
    sheet = Sheet(levels_of(task.tree, task.id))
    if (finished := find_finished(sheet, sheet.levels[task.id].views[0])) is None:
        return None
    units, names = finished.snapshot.units, TaskColumns.of(task.name)

    def results(span: slice) -> pl.DataFrame:
        own = units[span]
        later = span.stop - span.start - len(own)  # Posts that were added after the draw.
        unit = pl.Series(names.audit_unit, own).extend_constant(None, later)
        chance = pl.Series(names.audit_chance, finished.chances(own), pl.Float64)
        return pl.DataFrame([unit, chance.extend_constant(0.0, later)])

    return results


def audit_results(given: pl.DataFrame) -> Results:
    """One task's audit answers, in columns of their own: they never mix with its predictions."""
    names = TaskColumns.of(given["task"][0])
    return lambda span: pl.DataFrame(
        _spread(given, source, span).alias(name)
        for source, name in (("label", names.audit_label), ("who", names.audited_by))
    )


def target_results(task: TargetTask, progress: Progress) -> Results:
    posts, found = task.collection.posts, task.mentions(progress=progress)
    repeats = pl.DataFrame(list(posts.repeats), ["repeat", "post"], orient="col")
    again = found.join(repeats, on="post", maintain_order="left").drop("post")
    found = pl.concat([found, again.rename({"repeat": "post"}).select(found.columns)])
    name, pool = task.name, posts.with_repeats(task.pool())
    return lambda span: spans_column(name, _within(found, span), pool[span]).to_frame()


def _spread(table: pl.DataFrame, column: str, span: slice) -> pl.Series:
    """A column that is about a few posts, with a cell for each of these."""
    own, size = _within(table, span), span.stop - span.start
    return pl.repeat(None, size, dtype=pl.String, eager=True).scatter(own["post"], own[column])


def _within(table: pl.DataFrame, span: slice) -> pl.DataFrame:
    """The rows about these posts, numbered from the first of them."""
    post = pl.col("post")
    own = table.filter(post.is_between(span.start, span.stop, closed="left"))
    return own.with_columns(post - span.start)
