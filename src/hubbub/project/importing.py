"""Bringing files into a project: posts, other choices about how they were read, and columns."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.cells import as_text, frame_of
from hubbub.files.posts import Choices, PostFile, open_posts
from hubbub.files.reading import still_standing
from hubbub.progress import Progress
from hubbub.project import erasure
from hubbub.project.export_names import OWN_TEXT, written_by_hubbub
from hubbub.project.tree import Tree
from hubbub.store import exclusions, history, importing, inputs, joining, rereading
from hubbub.store.history import ImportReport
from hubbub.store.joining import ColumnsReport
from hubbub.store.outline import read_outlines
from hubbub.store.parts import ROLES
from hubbub.store.recognising import Incoming
from hubbub.store.tombstones import erased_posts


def add_posts(
    tree: Tree, source: Any, choices: dict[str, Any], keep_both: bool, progress: Progress
) -> ImportReport:
    collection = tree.collection
    if isinstance(source, PostFile):
        incoming = Incoming(None, source, made_choices(source.choices))
    else:
        incoming = _opened(tree, source, _checked(choices))
    incoming = _if_own_export(tree, replace(incoming, keep_both=keep_both))
    with collection.changing():
        report = importing.add_posts(collection.store, incoming, progress)
    report.notes += _uncounted(tree, report.first_post, report.added)
    report.changes += erasure.erase_returned(tree)
    return report


def goes_beside(tree: Tree, name: str, files: int) -> bool:
    """Whether to keep both for one of so many `files` that come together, before any is read.

    They are one collection, as a file from each coder is: each corrects only its own last version.
    """
    earlier = history.read_imports(tree.collection.store)
    return files > 1 and name not in {each.name for each in earlier}


def imports(tree: Tree) -> list[dict[str, Any]]:
    found = history.past_imports(tree.collection.store, tree.collection.posts.parts)
    for each in found:
        each["notes"] += _uncounted(tree, each["first_post"], each["added"])
    return found


def _uncounted(tree: Tree, first_post: int, added: int) -> list[str]:
    """Why an import's rows are more than its posts."""
    posts, erased = tree.collection.posts, erased_posts(tree.collection.store)
    reasons = {
        "Rows that repeat a post, which counts once": posts.repeats[0],
        "Rows with no readable post, which are in no figure": posts.unreadable,
    }
    notes = []
    for reason, rows in reasons.items():
        own = rows[(rows >= first_post) & (rows < first_post + added)]
        if count := len(np.setdiff1d(own, erased)):
            notes.append(f"{reason}: {count:,}")
    return notes


def change_import(tree: Tree, file: int | str, choices: dict[str, Any]) -> list[str]:
    store = tree.collection.store
    with tree.collection.changing():
        changes = rereading.reread(store, history.find_import(store, file), _checked(choices))
    return changes + erasure.erase_returned(tree)


def add_columns(
    tree: Tree, source: Any, on: str, columns: Sequence[str] | None, choices: dict[str, Any]
) -> ColumnsReport:
    # Any column will do as the text, which a table of predictions need not have.
    file = open_posts(source, Choices(**{**_checked(choices), "text": on}), needs=[])
    if file.roles.text is None:
        raise HubbubError(
            f"{file.name} has no column {on!r} to name each post by. "
            f"It has: {', '.join(file.columns)}."
        )
    rows, wanted = file.table().rows, [columns] if isinstance(columns, str) else columns
    rows = frame_of([file.column(rows, name).alias(name) for name in rows.columns])
    with tree.collection.changing():
        report = joining.add_columns(tree.collection.store, source, file.name, rows, on, wanted)
    report.rejected, report.rejections = file.report.rejected, file.report.rejections
    return report


def made_choices(choices: Choices) -> dict[str, Any]:
    """Those that are not left to Hubbub."""
    usual = asdict(Choices())
    return {name: value for name, value in asdict(choices).items() if value != usual[name]}


def _checked(choices: dict[str, Any]) -> dict[str, Any]:
    known = asdict(Choices())
    if unknown := [name for name in choices if name not in known]:
        raise HubbubError(f"There is no choice {unknown[0]!r}. There are: {', '.join(known)}.")
    return {name: value for name, value in choices.items() if value is not None}


def earlier_choices(tree: Tree, source: Any, file: PostFile) -> dict[str, Any]:
    """A later version of a file is read as that file was, unless the user says otherwise."""
    found: dict[str, Any] = {}
    for earlier in history.read_imports(tree.collection.store) if inputs.local_path(source) else []:
        columns = {earlier.roles[role] for role in ROLES} - {None}
        if earlier.name == file.name and earlier.report["added"] and columns <= set(file.columns):
            choices = {} if earlier.excluded else earlier.choices
            found = {k: v for k, v in choices.items() if k in rereading.CHOICES}
    return found


def _opened(tree: Tree, source: Any, choices: dict[str, Any]) -> Incoming:
    file = open_posts(source, Choices(**choices))
    carried = still_standing(earlier_choices(tree, source, file), choices)
    own_text = [name for name in file.columns if OWN_TEXT.fullmatch(name)]
    if own_text and str(source) != "-" and not {"text"} & {*choices, *carried}:
        return Incoming(source, open_posts(source, Choices(**choices, text=own_text[-1])), choices)
    if not carried:
        return Incoming(source, file, choices)
    said = ", ".join(f"{name.replace('_', ' ')} {value!r}" for name, value in carried.items())
    note = f"Read as it was last time, with {said}"
    return Incoming(
        source, open_posts(source, Choices(**choices, **carried)), choices, carried, [note]
    )


def _if_own_export(tree: Tree, incoming: Incoming) -> Incoming:
    """What Hubbub wrote in an export must not come back as the user's own, unless edited."""
    collection, file = tree.collection, incoming.file
    if not len(collection.posts) or "text" not in file.columns:
        return incoming
    tasks = [outline.name for outline in read_outlines(collection.store)]
    new = [name for name in file.columns if name not in collection.posts.columns]
    has_exclusions = bool(exclusions.exclusions(collection.store))
    written = written_by_hubbub(file.preview(10_000), new, tasks, has_exclusions)
    if not written:
        return incoming
    edited = {name for batch in file.batches() for name in _edited(batch.rows, written)}
    left_out = [name for name in written.values() if name not in {*edited, file.roles.text}]
    return replace(incoming, left_out=left_out)


def _edited(rows: pl.DataFrame, written: dict[str, str]) -> list[str]:
    """A task's class is its label, or else its prediction; and every label has a labeller."""

    def cells(name: str) -> pl.Series:
        column = rows.get_column(written.get(name, ""), default=None)
        return (
            pl.Series(dtype=pl.String).clear(len(rows))
            if column is None
            else as_text(column).replace("", None)
        )

    edited = []
    for task in [
        name.removesuffix("_prediction") for name in written if name.endswith("_prediction")
    ]:
        given, label = cells(task), cells(f"{task}_label")
        differs = given.is_not_null() & given.ne_missing(
            label.fill_null(cells(f"{task}_prediction"))
        )
        unsigned = label.is_not_null() & cells(f"{task}_labelled_by").is_null()
        cannot_tell = task not in written and label.count() > 0
        if cannot_tell or (differs | unsigned).any():
            edited += [written[name] for name in (task, f"{task}_label") if name in written]
    return edited
