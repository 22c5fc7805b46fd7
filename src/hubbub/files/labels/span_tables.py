"""Hubbub's own tables of spans, in any format: a row for each span, or a list for each post."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.cells import as_text, is_renamed_text
from hubbub.files.posts import Choices, open_posts
from hubbub.files.writers.offsets import SPAN_LIST, aligned
from hubbub.tagging.spans import Span, checked_spans

_FIELDS = ("start", "end", "text", "label")
Marks = list[dict[str, Any]] | str  # Or the same as JSON.


def is_span_row(record: Any) -> bool:
    """Whether a JSON record is a row of such a table, and not another tool's."""
    if not isinstance(record, dict):
        return False
    is_listed = any(re.match(SPAN_LIST, each) for each in record.values() if isinstance(each, str))
    return {"post_text", "start"} <= set(record) or "span_start" in record or is_listed


def is_span_header(head: str) -> bool:
    """Whether tab-separated text is such a table, and not CoNLL."""
    return (
        re.match(r'[^\n]*\t"?(?:post_text|span_start)\b|(?s:.*)\t"\[\{""start"":', head) is not None
    )


def read_span_table(
    path: str | os.PathLike[str], encoding: str | None, task: str | None
) -> tuple[list[str], list[list[Span]]]:
    """Of an export with several tasks' spans, `task` says which."""
    file = open_posts(path, Choices(encoding=encoding), needs=[])
    names = [name for name in file.columns if name == "post_text" or is_renamed_text(name)]
    text = next(iter(names[::-1]), "text" if "text" in file.columns else None)
    table = open_posts(path, Choices(text, encoding=encoding), needs=[]).table()
    texts = as_text(table.rows[text]).fill_null("") if text else table.posts["text"]
    found = list(_marks(file.name, table.rows, texts, task))
    try:
        return [text for text, _ in found], [_spans(text, marks) for text, marks in found]
    except (KeyError, TypeError, ValueError) as error:
        raise HubbubError(f"A span in {file.name} is damaged: {error}") from None


def _marks(
    name: str, rows: pl.DataFrame, texts: pl.Series, task: str | None
) -> Iterator[tuple[str, Marks]]:
    for prefix in ("", "span_"):
        if {prefix + field for field in _FIELDS} <= set(rows.columns):
            spans = pl.DataFrame({field: as_text(rows[prefix + field]) for field in _FIELDS})
            post = rows.get_column("post", default=texts)
            table = spans.with_columns(whole=texts, post=post).unique(maintain_order=True)
            grouped = table.group_by("whole", "post", maintain_order=True).agg(pl.struct(_FIELDS))
            yield from grouped.drop("post").iter_rows()
            return
    lists = [each for each in map(as_text, rows) if each.str.contains(SPAN_LIST).any()]
    named = [each for each in lists if each.name in (task, f"{task}_hubbub")]
    if not named and len(lists) != 1:
        found = f"several: {', '.join(each.name for each in lists)}" if lists else "none"
        raise HubbubError(
            f"A table of spans needs one column of them, as Hubbub writes it. {name} has {found}. "
            "Other tools' spans are read from CoNLL or JSON lines."
        )
    for text, cell in zip(texts, (named or lists)[-1], strict=True):
        if cell:  # Outside the task's pool, nobody has looked.
            yield text, cell


def _spans(text: str, marks: Marks) -> list[Span]:
    spans = []
    for mark in json.loads(marks) if isinstance(marks, str) else marks:
        start, end = aligned(text, int(mark["start"]), int(mark["end"]), mark["text"])
        if text[start:end] != mark["text"]:
            raise ValueError(f"{mark['text']!r:.40} is not at the offsets given for it.")
        spans.append((start, end, str(mark["label"])))
    return checked_spans(spans, text)
