"""The one way in for posts: open any file, see what is in it, and read it in batches."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files import cells, limits
from hubbub.files.columns.names import listed
from hubbub.files.columns.roles import choose_roles, guess_label, post_ids
from hubbub.files.columns.texts import Unescaper, is_placeholder
from hubbub.files.columns.time_columns import is_in_utc, joined_times
from hubbub.files.columns.times import DATE_HOUR, UTC, TimeReader
from hubbub.files.columns.zones import time_zone
from hubbub.files.platforms.table import table_platform
from hubbub.files.readers.formats import open_reader
from hubbub.files.reading import (
    BATCH_ROWS,
    ROLES,
    Choices,
    Piece,
    Question,
    Report,
    Roles,
    Unanswered,
)

__all__ = ["Batch", "Choices", "PostFile", "Question", "Report", "Roles", "open_posts"]

HEAD_BYTES = limits.MB // 2
TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum):?")


@dataclass(frozen=True)
class Batch:
    """Some rows of a file, twice over.

    `rows` has every original column as it went in. `posts`, of the same height, has `text` (never
    null), `time` (UTC), `id`, `author` and the `line` on which the row starts.
    """

    rows: pl.DataFrame
    posts: pl.DataFrame

    def __getitem__(self, rows: slice) -> "Batch":
        return Batch(self.rows[rows], self.posts[rows])


def open_posts(
    source: Any, choices: Choices | None = None, *, needs: Iterable[str] = ROLES
) -> "PostFile":
    """Look at the start of a file, folder or zip, "-" for standard input, or a data frame.

    >>> file = open_posts(pl.DataFrame({"body": ["late again"], "date": ["2024-03-15 09:10"]}))
    >>> file.chosen
    {'text': 'body', 'time': 'date', 'id': None, 'author': None}
    >>> [batch.posts["text"].to_list() for batch in file.batches()], file.report.kept
    ([['late again']], 1)

    Roles left out of `needs` are neither guessed nor read, and raise no questions.
    """
    return PostFile(source, choices or Choices(), ("text", *needs))


class PostFile:
    """An opened source: its `name`, `kind`, `columns`, `roles`, `questions` and `notes`."""

    def __init__(self, source: Any, choices: Choices, needs: tuple[str, ...]) -> None:
        self.choices, self._needs = choices, needs
        zone = choices.zone or "UTC"
        if zone != "UTC":
            time_zone(zone)
        self.name, self._reader = open_reader(source, choices)
        self.kind, known, self._escapes = (
            self._reader.kind,
            self._reader.roles,
            self._reader.escapes,
        )
        self._head = self._read_head()
        self.columns = self._head.columns
        if not known and (found := table_platform(self.columns)):
            platform, known = found
            self.kind, self._escapes = f"{platform.name}, {self.kind}", platform.escapes
        self._parts, questions, self.notes = choose_roles(
            self.name, self._head, choices, known, needs
        )
        self.roles = Roles(**{role: next(iter(self._parts[role]), None) for role in ROLES})
        self.questions = [*self._reader.questions, *questions]
        if self.roles.time and is_in_utc(self.roles.time):
            zone = "Etc/UTC"
        self._times = TimeReader(self._reader.zone or zone, choices.date_order)
        if self.roles.time is not None and "time" in needs:
            self._times.read(joined_times(self._head, self._parts["time"]))
            if question := self._times.question(self.roles.time):
                self.questions.append(question)
        self.report = Report()
        self.fraction = 0.0

    @property
    def chosen(self) -> dict[str, str | None]:
        """Each role's column, or its columns, as in "date + time", or None."""
        return {role: " + ".join(parts) if parts else None for role, parts in self._parts.items()}

    def _read_head(self) -> pl.DataFrame:
        report, head = Report(), None
        for head, _ in self._reader.pieces(report, HEAD_BYTES):
            if head.height:
                break
        if head is None or not head.width:
            why = "".join(f" Line {line:,}: {reason}." for line, reason in report.rejections[:1])
            raise HubbubError(f"{self.name} holds no posts.{why}")
        return head

    @cached_property
    def label_column(self) -> str | None:
        """The column that looks like labels, if any. It is only a suggestion."""
        if self._reader.label_column in self.columns:
            return self._reader.label_column
        return guess_label(self._head, [each for parts in self._parts.values() for each in parts])

    def preview(self, n: int = 8) -> pl.DataFrame:
        """The first rows, with their original columns."""
        return self._head.head(n)

    def preview_times(self, n: int = 8) -> pl.Series:
        """Those rows' times as they are read, in UTC."""
        if self.roles.time is None:
            return pl.Series(dtype=UTC).clear(min(n, self._head.height))
        return self._times.read(joined_times(self._head.head(n), self._parts["time"]))

    def batches(
        self, needs: Iterable[str] | None = None, size: int = 8 * limits.MB
    ) -> Iterator[Batch]:
        """Read from the start, filling a new `report`. There is always at least one batch.

        A batch is about `size` bytes of the file. A question that stands raises a HubbubError at
        once, unless it is about the order of dates and a later date settles it.
        """
        needs = self._needs if needs is None else ("text", *needs)
        for question in self.questions:
            about = "time" if question.choice == "zone" else question.choice
            unused = about in ROLES and about not in needs
            if question.choice != "day_first" and not unused:
                raise Unanswered(question)
        if "time" in needs:
            self._settle_times()
        self.report, self.fraction = Report(), 0.0
        for note in self.notes:
            self.report.note("", note)
        return self._batches(needs, size)

    def table(self, needs: Iterable[str] | None = None) -> Batch:
        """Everything, as one batch."""
        batches = list(self.batches(needs))
        return Batch(
            cells.stack([batch.rows for batch in batches]),
            pl.concat([batch.posts for batch in batches]),
        )

    def _batches(self, needs: tuple[str, ...], size: int) -> Iterator[Batch]:
        self._unescaper = Unescaper(self._escapes)
        for rows, lines in self._reader.pieces(self.report, size):
            for start in range(0, rows.height, BATCH_ROWS):
                batch = self._batch(
                    Piece(rows.slice(start, BATCH_ROWS), lines.slice(start, BATCH_ROWS)), needs
                )
                self.report.kept += batch.rows.height
                self.fraction = self._reader.fraction
                if batch.rows.height:
                    yield batch
        self.fraction = 1.0
        if self.report.first_time and self._times.saw_local and not self._times.saw_clock:
            self.report.note("", f"Dates have no time of day, so each is put at {DATE_HOUR}:00")
        if not self.report.kept:
            yield self._batch(Piece(self._head.clear(), pl.Series(dtype=pl.Int64)), needs)

    def _settle_times(self) -> None:
        """Look through the file for a date that shows the order, before troubling the user."""
        column = self.roles.time
        if column is None or not (question := self._times.question(column)):
            return
        for rows, _ in self._reader.pieces(Report()) if question.choice == "day_first" else ():
            if column in rows.columns:
                self._times.read(joined_times(rows, self._parts["time"]))
            if self._times.shown.is_mixed or not self._times.shown.doubt():
                break
        self.questions = [
            each for each in self.questions if each.choice not in ("day_first", "zone")
        ]
        if question := self._times.question(column):
            self.questions.append(question)
            raise Unanswered(question)

    def _batch(self, piece: Piece, needs: tuple[str, ...]) -> Batch:
        rows, lines = piece
        if self.roles.text not in rows.columns:
            part = self.report.file or f"Part of {self.name}"
            raise HubbubError(
                f'{part} has no column "{self.roles.text}", but '
                f"{listed(rows.columns)}. Open the files one by one, each with its own --text."
            )
        texts = self._texts(rows)
        if found := _unfit(rows, texts):
            unfit, reason = found
            for line in lines.filter(unfit):
                self.report.reject(line, reason)
            return self._batch(Piece(rows.filter(~unfit), lines.filter(~unfit)), needs)
        self.report.note_lines("row", "had no text", lines.filter(texts.str.len_bytes() == 0))
        texts, unescaped = self._unescaper.read(texts)
        for what, places in unescaped.items():
            self.report.note_lines("text", f"had {what}, now undone", lines.gather(places))

        posts = {"text": texts}
        for role, kind in {"time": UTC, "id": pl.String(), "author": pl.String()}.items():
            name = getattr(self.roles, role)
            if role in needs and name in rows.columns:
                posts[role] = self._read_role(role, rows, lines)
            else:
                posts[role] = pl.Series(dtype=kind).clear(rows.height)
                if role in needs and name is not None:
                    self.report.note_lines("row", f'had no column "{name}"', lines)
        return Batch(rows, pl.DataFrame(posts | {"line": lines}))

    def column(self, rows: pl.DataFrame, name: str) -> pl.Series:
        """One of a batch's original columns, with null for each NA that stands for nothing."""
        column = rows.get_column(name).alias("")
        if name in self.report.na_columns and column.dtype == pl.String:
            return column.replace("NA", None)
        return column

    def _texts(self, rows: pl.DataFrame) -> pl.Series:
        """A title and a body are joined, less any part that has been deleted."""
        names = [name for name in self._parts["text"] if name in rows.columns]
        parts = [cells.as_text(self.column(rows, name)).fill_null("") for name in names]
        if len(parts) == 1:
            return parts[0].alias("text")
        left = [pl.lit(part.set((part == "") | is_placeholder(part), None)) for part in parts]
        joined = pl.concat_str(left, separator="\n\n", ignore_nulls=True).replace("", None)
        gone = (pl.lit(part).replace("", None) for part in parts)
        return pl.select(text=pl.coalesce(joined, *gone, pl.lit(""))).to_series()

    def _read_role(self, role: str, rows: pl.DataFrame, lines: pl.Series) -> pl.Series:
        name = self._parts[role][0]
        column = self.column(rows, name)
        if role == "author":
            authors = cells.as_text(column).str.strip_chars()
            authors = self._unescaper.read_names(authors).str.normalize("NFC")
            return authors.set(authors.is_in(["", "[deleted]"]).fill_null(False), None)
        if role == "id":
            values, loss = post_ids(column), "had been rounded by a spreadsheet and went unused"
        else:
            values, loss = self._read_times(rows, name), "could not be read"
        if values.null_count() > column.null_count():
            missing = values.is_null()
            given = cells.as_text(column.filter(missing)).str.contains(r"\S")
            self.report.note_lines(role, loss, lines.filter(missing).filter(given))
        return values

    def _read_times(self, rows: pl.DataFrame, name: str) -> pl.Series:
        written = joined_times(rows, self._parts["time"])
        times = self._times.read(written)
        if self._times.question(name):
            self._settle_times()
            times = self._times.read(written)
        ends: list[Any] = [times.min(), times.max(), self.report.first_time, self.report.last_time]
        if ends := list(filter(None, ends)):
            self.report.first_time, self.report.last_time = min(ends), max(ends)
        return times


def _unfit(rows: pl.DataFrame, texts: pl.Series) -> tuple[pl.Series, str] | None:
    """Some rows that are no posts, and why, if there are any."""
    sizes, limit = texts.str.len_bytes(), limits.POST_CHARACTERS
    if (sizes > limit).any() and (too_long := texts.str.len_chars() > limit).any():
        return too_long, f"its text is longer than {limit:,} characters"
    if rows.width > 1 and len(rows) > 1 and _is_totals(rows, texts[-1]):
        return pl.int_range(len(rows), eager=True) == len(rows) - 1, "it is a row of totals"
    return None


def _is_totals(rows: pl.DataFrame, text: str) -> bool:
    """Whether the last row says Total, and has no text or else only numbers that are new."""
    first, *others = [column for column in rows if column[-1:].count()] or [rows.to_series()]
    if first.dtype != pl.String or not TOTAL.fullmatch(first[-1] or ""):
        return False
    sums = map(cells.as_text, others)
    return not text or all(
        re.fullmatch(r"[-\d.,]*", each[-1]) and (each == each[-1]).sum() == 1 for each in sums
    )
