"""A project's tasks and teaching labels as one table, which another project can take in whole."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.columns.names import find_column
from hubbub.files.labels.classes import class_key, class_lists, each_class, one_spelling
from hubbub.files.posts import Choices, open_posts
from hubbub.files.writers.offsets import aligned
from hubbub.models.labels import ticks_in
from hubbub.models.methods import DEFAULT_METHOD
from hubbub.plurals import counted
from hubbub.project.labels.existing import (
    AUDIT_KINDS,
    WHY_NOT_AUDITS,
    Given,
    find_posts,
    moved_spans,
    record_given,
    ticker,
)
from hubbub.project.results import LABEL_COLUMNS
from hubbub.project.task import BaseTask
from hubbub.project.tree import Tree
from hubbub.store import aliases
from hubbub.store.editing import TaskPlan
from hubbub.store.filters import Filter
from hubbub.store.inputs import remember_input
from hubbub.store.label_log import Step
from hubbub.store.outline import read_outlines
from hubbub.text.query import repaired


def project_labels(tree: Tree, tasks: Sequence[BaseTask]) -> pl.DataFrame:
    """Every task's labels, after the rows that set the task up.

    Audit answers come last, for the record. They mean nothing without their draw, so no project
    takes them in.
    """
    from hubbub.project.audit.coders import answers

    tables = [pl.DataFrame(schema=LABEL_COLUMNS)]
    for task in tasks:
        names = aliases.read_aliases(task.collection.store, task.id)
        rows = [
            {"kind": "task", "text": json.dumps(_setup_of(task))},
            *({"kind": "class", "label": k, "text": v} for k, v in task.definitions.items()),
            *({"kind": "alias", "label": v, "text": k} for k, v in names.items()),
        ]
        tables.append(pl.DataFrame(rows, schema=LABEL_COLUMNS).with_columns(task=pl.lit(task.name)))
        tables.append(task.labels())
    audit = answers(tree, [task.id for task in tasks if task.outline.kind == "classes"])
    audit = audit.rename({"who": "labelled_by", "at": "labelled_at"})
    tables.append(audit.with_columns(kind="audit " + pl.col("kind")).select(list(LABEL_COLUMNS)))
    return pl.concat(tables)


class Restored(NamedTuple):
    added: int
    absent: int  # Labels whose post is not in the project, or is being audited.
    audit_answers: int  # Which were left out.

    def __str__(self) -> str:
        counts = [f"{counted(self.added, 'new label')}."]
        if self.absent:
            counts.append(f"{self.absent:,} are for posts that can't be labelled here.")
        if self.audit_answers:
            counts.append(f"{self.audit_answers:,} audit answers were left out. {WHY_NOT_AUDITS}")
        return " ".join(counts)


def restore_labels(tree: Tree, path: str | Path, who: str) -> Restored:
    """Take in a file of what `project_labels` made."""
    table = open_posts(path, Choices(text="text", time="", id="", author="")).table().rows
    remember_input(tree.collection.store, path)
    spellings = {find_column(name, table.columns): name for name in LABEL_COLUMNS}
    table = table.rename({found: name for found, name in spellings.items() if found})
    if missing := [name for name in ("task", "kind", "text", "label") if name not in table.columns]:
        raise HubbubError(
            f"This is not a file of Hubbub's labels: it has no {missing[0]!r} column."
        )
    table = table.select(
        pl.col(name).cast(pl.String).replace("", None)
        if name in table.columns
        else pl.lit(None, pl.String).alias(name)
        for name in LABEL_COLUMNS
    ).with_columns(
        pl.col("text").fill_null(""), pl.col("kind").str.strip_chars().str.to_lowercase()
    )
    if audited := table["kind"].is_in(AUDIT_KINDS).sum():
        if audited == len(table):
            raise HubbubError(f"This file holds only audit answers. {WHY_NOT_AUDITS}")
        table = table.remove(pl.col("kind").is_in(AUDIT_KINDS))
    table = table.with_columns(task=one_spelling(table["task"]))
    about_post = pl.col("kind").is_in(["post", "spans"])
    table = table.with_columns(post=pl.when(about_post).then(find_posts(tree.collection, table)))
    added = 0
    with tree.collection.store.writing():
        for (name,), rows in table.group_by("task", maintain_order=True):
            try:
                added += _restore_task(tree, str(name or ""), rows, who)
            except (json.JSONDecodeError, TypeError, AttributeError) as error:
                raise HubbubError(f"A row of the task {name!r} is damaged ({error}).") from error
    return Restored(added, len(table.filter(about_post, pl.col("post").is_null())), int(audited))


def _restore_task(tree: Tree, name: str, rows: pl.DataFrame, who: str) -> int:
    store = tree.collection.store
    existing = [task.id for task in read_outlines(store) if class_key(task.name) == class_key(name)]
    task_id = existing[0] if existing else tree.add_task(_plan_of(name, rows), is_saved=True)
    for alias, target in rows.filter(kind="alias").select("text", "label").iter_rows():
        aliases.merge(store, task_id, [alias], target)
    given, outline = [], tree.teaching(task_id).outline
    kinds = {
        json.loads(setup).get("multilabel", False) for setup in rows.filter(kind="task")["text"]
    }
    if kinds - {outline.multilabel}:
        raise HubbubError(
            f"{name} is a multi-label task in only one of the file and the project. Rename one."
        )
    ticks = ticker(rows.filter(kind="class")["label"].to_list() or outline.names)
    for _, kind, post, _, text, label, by, at in rows.iter_rows():
        line = Given(post, None, label, by or "", at or "")
        if kind == "word":
            given.append(line._replace(word=text))
        elif kind == "spans" and post is not None:
            marks = [
                (*aligned(text, start, end, words[0] if words else None), of)
                for start, end, of, *words in json.loads(label)
            ]
            spans = moved_spans(marks, text, tree.collection.posts.text(post))
            given.append(line._replace(name=None, spans=spans))
        elif post is not None and label is not None and outline.multilabel:
            said = json.loads(label) if label.startswith(("[", "{")) else [label]
            ticked = ticks(*said) if isinstance(said, list) else tuple(ticks_in(said).items())
            given.append(line._replace(name=None, ticks=ticked))
        elif post is not None:
            given.append(line)
    return record_given(tree.teaching(task_id), given, Step(who, "file")).added


def _setup_of(task: BaseTask) -> dict[str, Any]:
    outline = task.outline
    setup = {**vars(task.where), "method": outline.method, "kind": outline.kind}
    setup |= {"multilabel": True} if outline.multilabel else {}
    return setup | {"accurate": outline.accurate}


def _plan_of(name: str, rows: pl.DataFrame) -> TaskPlan:
    """From the row that `_setup_of` made. With none, the labels say what the task is."""
    setup: dict[str, Any] = json.loads("".join(rows.filter(kind="task")["text"]) or "{}")
    method, kind = setup.pop("method", DEFAULT_METHOD), setup.pop("kind", "classes")
    defined = dict(rows.filter(kind="class").select("label", "text").iter_rows())
    lists, several = class_lists(rows["label"].clear() if defined else rows["label"])
    multilabel = setup.pop("multilabel", several)
    accurate = setup.pop("accurate", None)
    setup["search"] = repaired(setup.get("search", ""))
    where = Filter(**setup)
    classes = defined or each_class(lists).unique(maintain_order=True).to_list()
    if kind == "targets" and accurate is None:  # Format 1 kept its speed as its method.
        method, accurate = DEFAULT_METHOD, method != "fast"
    return TaskPlan(name, classes, where, method, kind, multilabel, accurate)
