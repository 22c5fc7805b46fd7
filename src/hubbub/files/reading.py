"""What every reader shares: the user's choices, the report, and the shape of a reader."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.limits import MB
from hubbub.plurals import counted

ROLES = ("text", "time", "id", "author")
DATE_ORDER = ("day_first", "year_first")
BATCH_ROWS = 100_000
LISTED_REJECTIONS = 100


@dataclass(frozen=True)
class Choices:
    """What the user said about a file. None leaves it to Hubbub; a column of "" means "none"."""

    text: str | None = None
    time: str | None = None
    id: str | None = None
    author: str | None = None
    day_first: bool | None = None
    zone: str = "UTC"  # For times that don't carry one.
    encoding: str | None = None
    separator: str | None = None  # Between cells; or between posts, "line" or "file".
    sheet: str | None = None
    year_first: bool | None = None  # For 24/03/16. If true, `day_first` has no say.

    @property
    def date_order(self) -> str | None:
        if self.year_first:
            return "year_first"
        return {True: "day_first", False: "month_first", None: None}[self.day_first]


def still_standing(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """The earlier choices that later ones don't replace. Two fields make one choice of order."""
    replaced = {*later, *DATE_ORDER} if later.keys() & DATE_ORDER else later
    return {name: value for name, value in earlier.items() if name not in replaced}


@dataclass(frozen=True)
class Roles:
    """The column that plays each part, or None."""

    text: str | None = None
    time: str | None = None
    id: str | None = None
    author: str | None = None


@dataclass(frozen=True)
class Question:
    """Something that is unsafe to guess. `choice` is the field of `Choices` that answers it."""

    choice: str
    asks: str
    hint: str = ""  # How to answer on the command line. A page has controls instead.
    options: tuple[str, ...] = ()  # The answers, where only the file can say what they are.

    @property
    def message(self) -> str:
        return f"{self.asks} {self.hint}".strip()


class Unanswered(HubbubError):
    """Reading cannot go on until `question` is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)  # So that it can be pickled.
        self.question = question

    def __str__(self) -> str:
        return self.question.message


@dataclass
class Report:
    """What became of a file's rows. Blank rows are not counted, and read = kept + rejected."""

    kept: int = 0
    rejected: int = 0
    rejections: list[tuple[int, str]] = field(default_factory=list)  # The first hundred.
    remarks: dict[tuple[str, str], tuple[int, str]] = field(default_factory=dict)
    first_time: datetime | None = None
    last_time: datetime | None = None
    na_columns: set[str] = field(default_factory=set)  # Where "NA" is R's empty cell.

    file: str = ""  # Of several in a folder, the one being read.

    @property
    def read(self) -> int:
        return self.kept + self.rejected

    @property
    def notes(self) -> list[str]:
        """Sentences such as "12 times could not be read, first on line 40"."""
        notes = []
        for (noun, what), (count, first) in self.remarks.items():
            subject = f"{counted(count, noun)} " if noun else ""
            place = first and f", {'' if count == 1 else 'first '}on {first}"
            notes.append(subject + what + place)
        return notes

    def reject(self, line: int, reason: str) -> None:
        self.rejected += 1
        if len(self.rejections) < LISTED_REJECTIONS:
            self.rejections.append((line, f"{self.file}: {reason}" if self.file else reason))

    def note(self, noun: str, what: str, line: int | None = None, count: int = 1) -> None:
        """Count something that happened: note("time", "could not be read", 40)."""
        place = "" if line is None else f"line {line:,}" + (self.file and f" of {self.file}")
        before, first = self.remarks.get((noun, what), (0, place))
        self.remarks[noun, what] = (before + count, first)

    def note_lines(self, noun: str, what: str, lines: pl.Series) -> None:
        if len(lines):
            self.note(noun, what, lines[0], len(lines))


class Piece(NamedTuple):
    """Some rows, and the line on which each starts."""

    rows: pl.DataFrame
    lines: pl.Series


class Reader:
    """Turns one kind of file into rows. It can be read any number of times."""

    kind = ""  # A few words for people.
    roles: Mapping[str, list[str]] = {}  # Where the format itself says which column is which.
    escapes: tuple[str, ...] = ()  # Those that its writer is known to put in texts.
    zone: str | None = None  # Of its times, where the file says.
    label_column: str | None = None
    questions: tuple[Question, ...] = ()
    fraction = 0.0

    def pieces(self, report: Report, size: int = 8 * MB) -> Iterator[Piece]:
        """The rows, from about `size` bytes of the file at a time."""
        raise NotImplementedError


def line_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.Int64, eager=True)


def distinct_names(names: Iterable[str], report: Report) -> list[str]:
    """The names as they are, but for repeats, which a table cannot hold."""
    names = [name.replace("\0", "\ufffd") for name in names]  # Arrow has no names with NUL.
    taken, distinct = set(names), dict[str, None]()
    for position, name in enumerate(names, start=1):
        if name in distinct:
            new_name = f"{name or 'column'}_{position}"
            while new_name in taken:
                new_name += "_"
            taken.add(new_name)
            if name:
                report.note("", f'A second column named "{name}" is called "{new_name}" here')
            name = new_name
        distinct[name] = None
    return list(distinct)
