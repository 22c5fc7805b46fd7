"""Adding columns to the project's posts from a table that names each post by an id."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.cells import as_text, frame_of
from hubbub.files.columns.names import find_column, listed
from hubbub.files.columns.roles import post_ids
from hubbub.store import inputs
from hubbub.store.correcting import NO_ROLES, Corrections, NewCells
from hubbub.store.database import Store
from hubbub.store.parts import ORIGINAL, ROLES, Part, list_parts, put_parts
from hubbub.store.tombstones import erased_posts

EXAMPLES = 5


@dataclass
class ColumnsReport:
    """What became of a table's rows: read = matched + unmatched + without_id."""

    name: str
    columns: list[str]
    read: int
    matched: int
    unmatched: int
    without_id: int
    unmatched_ids: list[str]  # The first few.
    posts_without_row: int
    gaps: dict[str, int]  # For each column, the matched rows in which it is empty.
    changes: list[str]
    rejected: int = 0  # Lines that were no row.
    rejections: list[tuple[int, str]] = field(default_factory=list)

    def __str__(self) -> str:
        head = f"{self.name}: {self.matched:,} of {self.read:,} rows matched a post."
        return "\n  ".join([head, *self.details()])

    def details(self) -> list[str]:
        lines = list(self.changes) or ["No cell changed"]
        if self.unmatched:
            examples = ", ".join(self.unmatched_ids)
            lines.append(f"Unmatched ids: {self.unmatched:,}, such as {examples}")
        if self.without_id:
            lines.append(f"Rows whose id is empty or was rounded: {self.without_id:,}")
        if self.posts_without_row:
            lines.append(f"Posts with no row here: {self.posts_without_row:,}")
        lines += [f'Gaps in "{name}": {count:,}' for name, count in self.gaps.items() if count]
        if self.rejected:
            lines.append(f"Rejected lines: {self.rejected:,}")
        lines += [f"line {line:,}: {reason}" for line, reason in self.rejections]
        return lines


def add_columns(
    store: Store, source: Any, name: str, rows: pl.DataFrame, on: str, wanted: Sequence[str] | None
) -> ColumnsReport:
    """A column that the project has takes the new values, and keeps its own where there are none.

    Call it while `changing_parts`.
    """
    key, parts = _column(name, rows, on), list_parts(store)
    fixed = {part.roles()[role] for part in parts for role in ROLES} | {key}
    names = [_column(name, rows, each) for each in wanted or []]
    if clash := [each for each in names if each in fixed]:
        raise HubbubError(f'"{clash[0]}" is the posts\' text, time, id or author. Rename it.')
    names = names or [each for each in rows.columns if each not in fixed]
    if not names:
        raise HubbubError(
            f"{name} has no column to add: {listed(rows.columns)} name its posts, or are their "
            "text, time or author. To correct those, import the file."
        )
    cells = frame_of([rows.get_column(each).alias(ORIGINAL + each) for each in names])
    given = pl.DataFrame({"id": post_ids(rows.get_column(key))}).with_row_index("row")
    posts = _keyed_posts(parts, key)
    pairs = _pairs(name, given.drop_nulls("id"), posts, cells)
    done, taken = Corrections(), cells[pairs["row"]]
    written = list(NewCells(pairs["post"].to_numpy(), taken, NO_ROLES).write(parts, done))
    changes = done.sentences({each for part in parts for each in part.schema()})
    with store.writing():
        put_parts(store, written)
        inputs.remember_input(store, source)
    is_matched = given["id"].is_in(posts["id"].drop_nulls().implode()).fill_null(False)
    unmatched = given["id"].filter(~is_matched).drop_nulls()
    matched = cells.filter(is_matched)
    return ColumnsReport(
        name=name,
        columns=names,
        read=len(rows),
        matched=len(matched),
        unmatched=len(unmatched),
        without_id=given["id"].null_count(),
        unmatched_ids=unmatched.head(EXAMPLES).to_list(),
        posts_without_row=len(posts) - len(erased_posts(store, len(posts))) - len(pairs),
        gaps={own: _gaps(column) for own, column in zip(names, matched, strict=True)},
        changes=changes,
    )


def _column(name: str, rows: pl.DataFrame, wanted: str) -> str:
    if not isinstance(wanted, str) or (found := find_column(wanted, rows.columns)) is None:
        raise HubbubError(
            f'{name} has no column "{wanted}". Its columns are {listed(rows.columns)}.'
        )
    return found


def _keyed_posts(parts: Sequence[Part], key: str) -> pl.DataFrame:
    """Each post's cell in the column of that name, or where its file has none, its id."""
    tables = [pl.DataFrame(schema={"id": pl.String, "text": pl.UInt64})]
    for part in parts:
        own = find_column(key, list(part.schema()))
        table = part.read(["text", ORIGINAL + own if own else "id"])
        ids = post_ids(table.drop("text").to_series())
        tables.append(pl.DataFrame({"id": ids, "text": table["text"].hash()}))
    return pl.concat(tables).with_row_index("post")


def _pairs(
    name: str, given: pl.DataFrame, posts: pl.DataFrame, cells: pl.DataFrame
) -> pl.DataFrame:
    """Each `post` that has a `row`. An id that could mean two things is refused."""
    twice = given.filter(pl.col("id").is_duplicated())
    values = frame_of([as_text(column) for column in cells[twice["row"]]])
    distinct = twice.filter(values.hstack([twice["id"]]).hash_rows().is_first_distinct())
    if len(clashes := distinct.filter(pl.col("id").is_duplicated())):
        raise HubbubError(
            f"{name} has rows that differ for the id {clashes['id'][0]}. Keep one row for each id."
        )
    pairs = posts.join(given.unique("id", keep="first"), on="id")
    if pairs.is_empty():
        theirs, ours = (
            listed(side["id"].drop_nulls().head(2).to_list()) for side in (given, posts)
        )
        raise HubbubError(
            f"No id in {name} is a post's. It has {theirs or 'none'}, "
            f"and the posts have {ours or 'none'}."
        )
    if len(shared := pairs.unique(["id", "text"]).filter(pl.col("id").is_duplicated())):
        raise HubbubError(
            f"Different posts have the id {shared['id'].min()!s}, so a row could mean either. "
            "Join on a column that tells them apart."
        )
    return pairs


def _gaps(column: pl.Series) -> int:
    return int((as_text(column).fill_null("").str.strip_chars() == "").sum())
