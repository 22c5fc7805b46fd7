"""The names of an export's columns: how they are made, and known again when one comes back."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

import polars as pl

from hubbub.files.cells import as_text, free_name, wanted_name
from hubbub.store.posts import Posts

EXCLUDED, UNCOUNTED = "excluded", "not_counted"


class TaskColumns(NamedTuple):
    """Each is its field's name after the task's. Only `assigned` is the task's name alone."""

    assigned: str
    prediction: str
    label: str
    labelled_by: str
    audit_label: str
    audited_by: str
    audit_unit: str
    audit_chance: str

    @classmethod
    def of(cls, task: str) -> "TaskColumns":
        return cls(task, *(f"{task}_{ending}" for ending in cls._fields[1:]))

    @property
    def prefixes(self) -> tuple[str, str]:
        """Before a class's name: for whether a post has it, and for its probability."""
        return f"{self.assigned}_is", f"{self.assigned}_p"

    def classes_in(self, header: list[str]) -> list[str]:
        """As they were named then: an export has their probabilities right after the prediction."""
        prefix, after = f"{self.prefixes[1]}_", header[header.index(self.prediction) + 1 :]
        run = takewhile(lambda column: column.startswith(prefix), after)
        return [column.removeprefix(prefix) for column in run]

    def with_classes(self, classes: Sequence[str]) -> list[str]:
        return [*self, *(f"{prefix}_{name}" for prefix in self.prefixes for name in classes)]


def export_names(posts: Posts, wanted: Sequence[str]) -> list[str]:
    """A name for each of Hubbub's columns that no file's column has, nor another of Hubbub's."""
    used, reserved, names = set(posts.columns), {*posts.columns, *wanted}, []
    if not any(part.has_other_text for part in posts.parts):
        used.discard("text")  # It says the same as Hubbub's would, so the two are one column.
    for name in wanted:
        names.append(free_name(name, reserved | used) if name in used else name)
        used.add(names[-1])
    return names


def written_by_hubbub(
    head: pl.DataFrame,
    columns: Iterable[str],
    tasks: Mapping[str, Sequence[str]],
    has_exclusions: bool,
) -> dict[str, str]:
    """The columns that look like an export's, each under the name that it would have if free.

    `head` is their file's first rows, and `tasks` has each task's classes.
    """
    plain = {wanted_name(name): name for name in columns}
    own: set[str] = set()
    for task, classes in tasks.items():
        names = TaskColumns.of(task)
        # A column named after a task may be anyone's. Beside its prediction, it is Hubbub's.
        if names.prediction in plain:
            own.update(names.with_classes([*classes, *names.classes_in(list(plain))]))
        elif task in plain and _holds_spans(head[plain[task]]):
            own.add(task)
    if own or has_exclusions:
        own.add(EXCLUDED)
    return {name: plain[name] for name in plain if name in {*own, UNCOUNTED}}


def edited_by_user(rows: pl.DataFrame, written: dict[str, str], tasks: Iterable[str]) -> list[str]:
    """A task's class is its label, or else its prediction; and every label has a labeller."""

    def cells(name: str) -> pl.Series:
        if written.get(name) not in rows.columns:
            return pl.Series(dtype=pl.String).clear(len(rows))
        return as_text(rows[written[name]]).replace("", None)

    edited = []
    for names in map(TaskColumns.of, tasks):
        if names.prediction not in written:
            continue
        given, label = cells(names.assigned), cells(names.label)
        differs = given.is_not_null() & given.ne_missing(label.fill_null(cells(names.prediction)))
        unsigned = label.is_not_null() & cells(names.labelled_by).is_null()
        cannot_tell = names.assigned not in written and label.count() > 0
        if cannot_tell or (differs | unsigned).any():
            edited += [written[name] for name in (names.assigned, names.label) if name in written]
    return edited


def is_audit_label(column: str) -> bool:
    """Of any task, in this project or another."""
    return wanted_name(column).endswith(TaskColumns.of("").audit_label)


def coders_column(labels: str) -> str:
    """Where an export says who gave the labels in that column."""
    return TaskColumns.of(labels.removesuffix(TaskColumns.of("").label)).labelled_by


def _holds_spans(column: pl.Series) -> bool:
    is_list = as_text(column).drop_nulls().str.contains(r'^\[(?:\]$|\{"start":)')
    return is_list.any() and is_list.all()
