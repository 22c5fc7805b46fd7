"""Turn values into columns, and columns into text, without changing what they say."""

import json
import re
from collections.abc import Container, Sequence
from datetime import date, time
from typing import Any

import polars as pl

from hubbub.files.columns import names

Schema = dict[str, pl.DataType]
EXACT_IN_A_FLOAT = 2**53
_AS_JSON = (dict, list, tuple, bool)
_json_text = json.JSONEncoder(ensure_ascii=False, default=str, check_circular=False).encode


def cell_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, _AS_JSON):
        return _json_text(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def whole_characters(text: str) -> str:
    """Half an emoji, left by a tool that cut a text short, cannot be stored: it becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers and booleans keep their type where that is exact. Ids and all else are text."""
    name = whole_characters(name).replace("\0", "\ufffd")
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pl.Series(name, values, pl.Null)
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds <= {int, float} and not names.is_id(name):
        numbers = [value for value in values if type(value) is int]
        if (
            -EXACT_IN_A_FLOAT
            < min(numbers, default=0)
            <= max(numbers, default=0)
            < EXACT_IN_A_FLOAT
        ):
            return pl.Series(name, values, pl.Int64 if kinds == {int} else pl.Float64)
    texts = values if kinds == {str} else list(map(cell_text, values))
    try:
        return pl.Series(name, texts, pl.String)
    except (UnicodeError, TypeError):
        return pl.Series(name, [text and whole_characters(text) for text in texts], pl.String)


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text: times in ISO 8601, lists and structs as JSON."""
    kind = column.dtype
    if kind == pl.String:
        return column
    if isinstance(kind, pl.Datetime):
        offset = {None: "", "UTC": "Z"}.get(kind.time_zone, "%:z")
        return column.alias("").dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + offset).alias(column.name)
    if kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object, pl.Time):
        return pl.Series(column.name, [cell_text(value) for value in column.to_list()], pl.String)
    return column.cast(pl.String)


def filled_cells(rows: pl.DataFrame, column: str, most: int = 2_000) -> pl.Series:
    """A column's first cells that have something in them, as text. R's NA is nothing."""
    texts = as_text(rows.get_column(column).alias("value").drop_nulls().head(most))
    return texts.filter(texts.str.contains(r"\S") & (texts != "NA"))


def common_type(first: pl.DataType, second: pl.DataType) -> pl.DataType:
    """A type that holds the values of both exactly."""
    if first == second or second == pl.Null:
        return first
    if first == pl.Null:
        return second
    small = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32)
    if first in small and second in small:
        return pl.Int64()
    if first.is_float() and second.is_float():
        return pl.Float64()
    return pl.String()


def widen(schema: Schema, rows: pl.DataFrame) -> None:
    """Change `schema` so that it also holds `rows`."""
    for name, kind in rows.schema.items():
        schema[name] = common_type(schema.get(name, kind), kind)


def conform(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The rows with exactly the columns and types of a schema that was widened to hold them."""
    if list(rows.schema.items()) == list(schema.items()):
        return rows
    columns = []
    for name, kind in schema.items():
        column = rows.get_column(name, default=None)
        if column is None:
            column = pl.Series(name, dtype=kind).clear(rows.height)
        columns.append(as_text(column) if kind == pl.String else column.cast(kind))
    return frame_of(columns)


def frame_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Unlike pl.DataFrame(columns), this leaves an empty name empty."""
    return pl.DataFrame({column.name: column for column in columns})


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One table of several whose columns or types may differ, with no cell lost."""
    schema: Schema = {}
    for table in tables:
        widen(schema, table)
    return pl.concat([conform(table, schema) for table in tables])


def in_schema(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The rows with the columns and types of the batches before them, which `schema` remembers."""
    widen(schema, rows)
    return conform(rows, without_nulls(schema))


def without_nulls(schema: Schema) -> Schema:
    """A column that has shown no value is taken to be text."""
    return {name: pl.String() if kind == pl.Null else kind for name, kind in schema.items()}


def free_name(name: str, taken: Container[str]) -> str:
    """A name for a column of Hubbub's that leaves the file's own columns theirs."""
    free, number = name, 0
    while free in taken:
        number += 1
        free = f"{name}_hubbub" + (f"_{number}" if number > 1 else "")
    return free


def wanted_name(name: str) -> str:
    """The reverse of `free_name`."""
    return re.sub(r"_hubbub(?:_\d+)?$", "", name)


def is_renamed_text(name: str) -> bool:
    """Whether it is Hubbub's `text`, in an export of posts that had another column of that name."""
    return name != "text" and wanted_name(name) == "text"


def with_results(rows: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The original columns, untouched, and then Hubbub's.

    A result whose name is taken gets the suffix "_hubbub", unless it is `text` over again.
    """
    columns = rows.get_columns()
    taken = {*rows.columns, *results.columns}
    for result in results:
        name = result.name
        if name in rows.columns:
            if name == "text" and _repeats(result, rows.get_column(name)):
                continue
            name = free_name(name, taken)
            taken.add(name)
        columns.append(result.alias(name))
    return frame_of(columns)


def _repeats(result: pl.Series, original: pl.Series) -> bool:
    """An empty text is the same whether it is "" or null."""
    return as_text(result).fill_null("").equals(as_text(original).fill_null(""))
