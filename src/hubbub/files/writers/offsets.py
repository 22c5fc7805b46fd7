"""The apostrophe that guards a cell moves its text along by one, so spans' offsets move with it.

Every span that Hubbub writes has its words beside it. Offsets move only where they cut those words
out of a cell that gets an apostrophe, so nothing else can be mistaken for them.
"""

import json
from typing import Any

import polars as pl

from hubbub.files import cells, escaping
from hubbub.files.cells import is_renamed_text

_ROW_A_SPAN = [("start", "end", "text", "post_text"), ("span_start", "span_end", "span_text", None)]
_LABELS = {"task", "kind", "post", "text", "label", "labelled_by"}
SPAN_LIST = r'^\[\{"start": ?\d+, ?"end": ?\d+, ?"text":.*"confidence":'


def with_guarded_offsets(rows: pl.DataFrame) -> pl.DataFrame:
    columns = {column.name: column for column in rows}
    for start, end, words, post in _ROW_A_SPAN:
        if {start, end, words} <= set(columns) and columns[start].dtype.is_integer():
            spans = pl.DataFrame({"start": rows[start], "end": rows[end], "text": rows[words]})
            moved = _moves(spans, [rows[post]] if post in columns else _texts(rows, words))
            columns |= {name: (columns[name] + moved).alias(name) for name in (start, end)}
    for column in rows:
        if column.dtype in (pl.String, pl.List) and (lists := _span_lists(column)) is not None:
            columns[column.name] = _moved_lists(lists, _texts(rows, column.name))
    if set(columns) >= _LABELS and rows["post"].dtype.is_integer():
        columns["label"] = _moved_marks(rows)
    return cells.frame_of(list(columns.values()))


def aligned(text: str, start: int, end: int, words: Any) -> tuple[int, int]:
    """The way back: offsets into a text that has lost its apostrophe."""
    is_moved = text[start:end] != words and start > 0 and text[start - 1 : end - 1] == words
    return (start - 1, end - 1) if is_moved else (start, end)


def _texts(rows: pl.DataFrame, but: str) -> list[pl.Series]:
    """The columns that might be the posts' text, the likeliest first."""
    found = [column for column in rows if column.dtype == pl.String and column.name != but]
    return sorted(found, key=lambda each: (not is_renamed_text(each.name), each.name != "text"))


def _moves(spans: pl.DataFrame, candidates: list[pl.Series]) -> pl.Series:
    """1 for each span of a guarded cell, in the first of these columns that they all fit."""
    start, length = spans["start"], (spans["end"] - spans["start"]).clip(0)
    for texts in candidates:
        fits = texts.str.slice(start.fill_null(0), length.fill_null(0)).eq_missing(spans["text"])
        if (fits | start.is_null()).all():
            return (escaping.is_risky(texts) & fits).fill_null(False).cast(pl.Int8)
    return pl.zeros(len(spans), pl.Int8, eager=True)


def _span_lists(column: pl.Series) -> pl.Series | None:
    """The column as JSON, if it holds lists of Hubbub's spans."""
    if isinstance(kind := column.dtype, pl.List):
        if not isinstance(kind.inner, pl.Struct) or "confidence" not in kind.inner.to_schema():
            return None
        column = cells.as_text(column)
    is_listed = column.str.starts_with('[{"start":').any() and column.str.contains(SPAN_LIST).any()
    return column if is_listed else None


def _moved_lists(lists: pl.Series, candidates: list[pl.Series]) -> pl.Series:
    rows = lists.str.contains(SPAN_LIST).fill_null(False).arg_true()
    first = {
        name: lists.gather(rows).str.json_path_match(f"$[0].{name}")
        for name in ("start", "end", "text")
    }
    spans = pl.DataFrame(first).with_columns(pl.col("start", "end").cast(pl.Int64))
    rows = rows.filter(_moves(spans, [texts.gather(rows) for texts in candidates]) > 0)
    moved = [
        _json(
            [
                span | {"start": span["start"] + 1, "end": span["end"] + 1}
                for span in json.loads(cell)
            ]
        )
        for cell in lists.gather(rows)
    ]
    return lists.clone().scatter(rows, pl.Series(moved, dtype=pl.String))


def _moved_marks(labels: pl.DataFrame) -> pl.Series:
    """In a table of labels, marks are [start, end, class]. One that moves gains its words."""
    rows = (
        ((labels["kind"] == "spans") & escaping.is_risky(labels["text"]))
        .fill_null(False)
        .arg_true()
    )
    moved = [
        _json(
            [
                [start + 1, end + 1, name, text[start:end]]
                for start, end, name, *_ in json.loads(marks)
            ]
        )
        for text, marks in labels[rows].select("text", "label").iter_rows()
    ]
    return labels["label"].clone().scatter(rows, pl.Series(moved, dtype=pl.String))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
