"""Bringing files into a project: posts, other choices about how they were read, and columns."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub.files.cells import frame_of, is_renamed_text
from hubbub.files.posts import Choices, PostFile, open_posts
from hubbub.files.reading import still_standing
from hubbub.progress import Progress
from hubbub.project import erasure
from hubbub.project.export_names import edited_by_user, written_by_hubbub
from hubbub.project.tree import Tree
from hubbub.store import exclusions, history, importing, inputs, joining, rereading
from hubbub.store.history import ImportReport
from hubbub.store.joining import ColumnsReport
from hubbub.store.outline import read_outlines
from hubbub.store.parts import ROLES
from hubbub.store.recognising import Incoming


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
    posts, erased = tree.collection.posts, tree.collection.erased()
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
    wanted = [columns] if isinstance(columns, str) else columns
    rows = file.table().rows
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


def _earlier_choices(tree: Tree, source: Any, file: PostFile) -> dict[str, Any]:
    """A later version of a file is read as that file was, unless the user says otherwise."""
    found: dict[str, Any] = {}
    for earlier in history.read_imports(tree.collection.store) if inputs.local_path(source) else []:
        columns = {earlier.roles[role] for role in ROLES} - {None}
        if earlier.name == file.name and earlier.report["added"] and columns <= set(file.columns):
            choices = {} if earlier.excluded else earlier.choices
            found = {k: v for k, v in choices.items() if k in rereading.CHOICES}
    return found


def choices_for(tree: Tree, source: Any, made: Choices) -> Choices:
    """How `add_posts` would read a file, given the choices that the user has made."""
    return _completed(tree, source, open_posts(source, made), made_choices(made))[0]


def _completed(
    tree: Tree, source: Any, file: PostFile, choices: dict[str, Any]
) -> tuple[Choices, dict[str, Any]]:
    """All that it is to be read with, and those choices that are carried over from last time."""
    carried = still_standing(_earlier_choices(tree, source, file), choices)
    whole = carried | choices
    own_text = list(filter(is_renamed_text, file.columns))
    if own_text and str(source) != "-":  # Standard input can't be opened again.
        whole.setdefault("text", own_text[-1])
    return Choices(**whole), carried


def _opened(tree: Tree, source: Any, choices: dict[str, Any]) -> Incoming:
    file = open_posts(source, Choices(**choices))
    whole, carried = _completed(tree, source, file, choices)
    if whole != file.choices:
        file = open_posts(source, whole)
    said = ", ".join(f"{name.replace('_', ' ')} {value!r}" for name, value in carried.items())
    notes = [f"Read as it was last time, with {said}"] if carried else []
    return Incoming(source, file, choices, carried, notes)


def _if_own_export(tree: Tree, incoming: Incoming) -> Incoming:
    """What Hubbub wrote in an export must not come back as the user's own, unless edited."""
    collection, file = tree.collection, incoming.file
    if not len(collection.posts) or "text" not in file.columns:
        return incoming
    tasks = {outline.name: outline.names for outline in read_outlines(collection.store)}
    new = [name for name in file.columns if name not in collection.posts.columns]
    has_exclusions = bool(exclusions.exclusions(collection.store))
    written = written_by_hubbub(file.preview(10_000), new, tasks, has_exclusions)
    if not written:
        return incoming
    edited = {
        name for batch in file.batches() for name in edited_by_user(batch.rows, written, tasks)
    }
    left_out = [name for name in written.values() if name not in {*edited, file.roles.text}]
    return replace(incoming, left_out=left_out)
