"""Putting new cells into rows that the project already holds. No post's key changes."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.cells import as_text, common_type, conform, frame_of
from hubbub.plurals import counted
from hubbub.store.database import Store
from hubbub.store.embedded import scrub
from hubbub.store.identity import as_typed
from hubbub.store.parts import ORIGINAL, ROLES, Part, RoleColumns
from hubbub.store.tombstones import Tombstones

NO_ROLES: RoleColumns = dict.fromkeys(ROLES)
_LONG_NUMBER = r"^\d{15,}[1-9]0*$"
_CODE = rf"^[0+]\d+$|{_LONG_NUMBER}"  # Digits that no spreadsheet's number would keep.


@dataclass
class Corrections:
    """How many cells of each column were empty and are filled, and how many had another value."""

    filled: Counter[str] = field(default_factory=Counter)
    replaced: Counter[str] = field(default_factory=Counter)

    def sentences(self, known: Collection[str]) -> list[str]:
        """`known` are the columns that the project had before."""
        sentences = []
        for name in self.filled + self.replaced:
            counts = {"filled in": self.filled[name], "changed": self.replaced[name]}
            done = " and ".join(
                f"{counted(count, 'cell')} {what}" for what, count in counts.items() if count
            )
            sentences.append(f'{"Column" if name in known else "New column"} "{name}": {done}')
        return sentences


@dataclass(frozen=True)
class NewCells:
    """Rows, as a part would hold them, for some of the project's `posts`."""

    posts: np.ndarray
    table: pl.DataFrame
    roles: RoleColumns  # How they were read.
    clearing: Collection[int] = ()  # The imports in which an empty cell takes a value away.

    def conflicts(self, parts: Sequence[Part]) -> np.ndarray:
        """A mask of the rows that would replace a value."""
        found = np.zeros(len(self.posts), bool)
        for part, own in self._by_part(parts):
            for _, old, _, differs in self._differences(part, part.read(), own):
                found[own] |= (differs & is_filled(old)).to_numpy()
        return found

    def write(self, parts: Sequence[Part], done: Corrections) -> Iterator[Part]:
        """New files for the parts that these cells change."""
        gone = Tombstones(parts[0].store)
        for part, own in self._by_part(parts):
            table, merged = part.read(), {}
            for name, old, new, differs in self._differences(part, table, own):
                rows = (self.posts[own] - part.first_post)[differs.to_numpy()]
                if name == "text":
                    refuse_if_marked(part.store, part.first_post + rows)
                whole = table.get_column(name, default=None)
                whole = pl.Series(name).clear(part.posts) if whole is None else whole
                merged[name] = _merged(whole, rows, new.filter(differs))
                if name not in ROLES:
                    replaced = int((differs & is_filled(old)).sum())
                    done.replaced[name.removeprefix(ORIGINAL)] += replaced
                    done.filled[name.removeprefix(ORIGINAL)] += len(rows) - replaced
            if merged:
                columns = {column.name: column for column in table} | merged
                yield part.holding(scrub(frame_of(list(columns.values())), gone).table)

    def _by_part(self, parts: Sequence[Part]) -> Iterator[tuple[Part, np.ndarray]]:
        order = np.argsort(self.posts, kind="stable")
        edges = np.searchsorted(self.posts[order], [part.span.stop for part in parts[:-1]])
        for part, own in zip(parts, np.split(order, edges), strict=True):
            if len(own):
                yield part, own

    def _differences(
        self, part: Part, table: pl.DataFrame, own: np.ndarray
    ) -> Iterator[tuple[str, pl.Series, pl.Series, pl.Series]]:
        """Each column that changes: its old cells, its new ones, and a mask of those to take."""
        before, after = table[self.posts[own] - part.first_post], self.table[own]
        roles = {ORIGINAL + column: role for role, column in part.roles().items() if column}
        for new in after:
            name = new.name
            old = before.get_column(name, default=None)
            old = pl.Series(name).clear(len(new)) if old is None else old
            is_text_again = name == f"{ORIGINAL}{self.roles['text']}" and name not in before.columns
            if name in ROLES or is_text_again:
                continue
            differs = _differs(old, new)
            if part.import_id not in self.clearing:
                differs &= is_filled(new)
            if (role := roles.get(name)) and differs.any():
                # Such a cell changes only together with what was read from it.
                if role not in ROLES or f"{ORIGINAL}{self.roles[role]}" != name:
                    continue
                differs &= _role_differs(before[role], after[role])
                if differs.any():
                    yield role, before[role], after[role], differs
            if differs.any():
                yield name, old, new, differs


def refuse_if_marked(store: Store, posts: np.ndarray) -> None:
    """Before these posts' texts change."""
    marked = store.rows("SELECT DISTINCT post FROM labels WHERE spans <> '[]'")
    if np.isin([row[0] for row in marked], posts).any():
        raise HubbubError(
            "Targets have been marked in these texts, and the marks would not fit others. "
            "Import the corrected texts into a new project."
        )


def is_filled(column: pl.Series) -> pl.Series:
    return column.fill_null("") != "" if column.dtype == pl.String else column.is_not_null()


def _role_differs(old: pl.Series, new: pl.Series) -> pl.Series:
    if old.name == "time":  # A spreadsheet drops the seconds.
        old, new = old.dt.truncate("1m"), new.dt.truncate("1m")
    return new.is_not_null() & new.ne_missing(old)


def _differs(old: pl.Series, new: pl.Series) -> pl.Series:
    """What a spreadsheet does to a cell by saving it is no correction: 007, TRUE, 1.2E+18."""
    old, new = (as_text(side.alias("")).fill_null("") for side in (old, new))
    if old.equals(new):
        return old != new
    old, new = as_typed(old), as_typed(new)
    is_same_truth = new.str.to_lowercase().is_in(["true", "false"]) & (
        new.str.to_lowercase() == old.str.to_lowercase()
    )
    is_same_gap = (old == "NA") & (new == "")
    return (old != new) & ~_is_rounding(old, new) & ~is_same_truth & ~is_same_gap


def _is_rounding(old: pl.Series, new: pl.Series) -> pl.Series:
    """Whether reading `old` as a number could give `new`. Only that way round: 007 mends 7."""
    was, now = (side.cast(pl.Float64, strict=False) for side in (old, new))
    tolerance = new.str.contains(r"[eE]\+\d").cast(pl.Float64) * 0.05 + 1e-14
    is_near = (was - now).abs() <= tolerance * was.abs()
    # A double keeps more digits than a spreadsheet. JavaScript pads them with 0, and R does not.
    had, has = (side.str.strip_chars_end("0").str.len_bytes() for side in (old, new))
    is_double = (has < had) | (new == was.cast(pl.Int128, strict=False).cast(pl.String))
    is_from_double = old.str.contains(_LONG_NUMBER) & is_double
    return (is_near & (~new.str.contains(_CODE) | is_from_double)).fill_null(False)


def _merged(old: pl.Series, rows: np.ndarray, new: pl.Series) -> pl.Series:
    if old.dtype.is_numeric() and new.dtype == pl.String:
        numbers = new.cast(old.dtype, strict=False)
        new = new if _differs(numbers, new).any() else numbers
    schema = {old.name: common_type(old.dtype, new.dtype)}
    both = pl.concat(conform(frame_of([side]), schema) for side in (old, new)).to_series()
    sources = np.arange(len(old))
    sources[rows] = len(old) + np.arange(len(rows))
    return both.gather(sources)
