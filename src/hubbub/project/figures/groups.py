"""Sorting posts into the periods or groups that a figure is broken down by."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.project.figures.covariates import WEEKDAYS, amounts, numbers, of_time
from hubbub.report.wording import group_text
from hubbub.store.database import Store
from hubbub.store.importing import role_columns
from hubbub.store.periods import PERIODS, period_codes, timeline
from hubbub.store.posts import Posts

COLUMN = "column:"  # Marks a column whose name is also a period's, as in by="column:day".
VALUES = "values:"  # Keeps each value of a column of numbers apart.
EMPTY, OTHERS = "(empty)", "(all others)"
CYCLES = {"weekday": WEEKDAYS, "hour_of_day": [f"{hour:02}:00" for hour in range(24)]}
MOST_RANGES = 5
SMALLEST_RANGE = 0.005  # Of the posts.
EDGE_LEEWAY = 0.05  # The share of the posts that may change sides, for a rounder edge.
By = str | Sequence[str] | None


@dataclass(frozen=True)
class Groups:
    name: str | None
    labels: pl.Series  # A period's start, or a column's value.
    codes: np.ndarray  # Each chosen post's position in `labels`; -1 if it has no time.
    period: str | None = None
    # Of crossed breakdowns: each one, and its position for each of `labels`.
    crossed: tuple[tuple["Groups", np.ndarray], ...] = ()

    def texts(self) -> pl.Series:
        """The labels as people read them."""
        if self.period is None:
            return self.labels
        return pl.Series([group_text(each, self.period) for each in self.labels], dtype=pl.String)


def breakdowns(posts: Posts, by: By) -> list[str]:
    """None, one, or the two to cross: from a list, or from "day*airline"."""
    if isinstance(by, str):
        is_one = by in posts.variables or by.startswith((COLUMN, VALUES))
        by = [by] if is_one else [name.strip() for name in by.split("*")]
    names = list(dict.fromkeys(by or []))
    if len(names) > 2 or not all(isinstance(name, str) for name in names):
        raise HubbubError("Break down by one period or column, or cross two. Filter for the rest.")
    return names


def is_period(posts: Posts, by: str | None) -> bool:
    return by in PERIODS and (by not in posts.variables or posts.has_times)


def is_of_time(posts: Posts, by: str) -> bool:
    """A period, the weekday or the hour of the day."""
    return is_period(posts, by) or (_cycle(by) in CYCLES and by not in posts.variables)


def grouped(posts: Posts, chosen: np.ndarray, by: By, zone: str, top: int | None = None) -> Groups:
    """Times and ranges come in order, empty ones too. Other values: the `top` largest, first."""
    each = [_one(posts, chosen, name, zone, top) for name in breakdowns(posts, by)]
    return crossed(each, chosen)


def crossed(each: Sequence[Groups], chosen: np.ndarray) -> Groups:
    """Two breakdowns as one, with a group for each pair that a chosen post has."""
    if not each:
        return Groups(None, pl.Series(["all"]), np.zeros(len(chosen), np.int8))
    if len(each) == 1:
        return each[0]
    first, second = each
    is_paired = chosen & (first.codes >= 0) & (second.codes >= 0)
    pairs = first.codes[is_paired].astype(np.int64) * len(second.labels) + second.codes[is_paired]
    present = (series := pl.Series(pairs)).unique().sort().to_numpy()
    codes = np.full(len(chosen), -1, np.int32)
    codes[is_paired] = series.replace_strict(present, np.arange(len(present), dtype=np.int32))
    one, other = np.divmod(present, max(len(second.labels), 1))
    labels = first.texts().gather(one) + " × " + second.texts().gather(other)
    return Groups(
        f"{first.name} and {second.name}", labels, codes, None, ((first, one), (second, other))
    )


def group_columns(posts: Posts, store: Store) -> list[str]:
    """Those worth offering for a breakdown."""
    each_its_own = role_columns(store, "text", "time", "id")
    return [name for name in posts.variables if name not in each_its_own]


def column_name(posts: Posts, by: str) -> str:
    """From "likes", "column:likes", "values:likes" or "likes:1,10,100"."""
    for name in (by, by.removeprefix(COLUMN), by.removeprefix(VALUES), by.rpartition(":")[0]):
        if name in posts.variables:
            return name
    raise HubbubError(
        f"{by!r} is neither a period ({', '.join([*PERIODS, *CYCLES])}) nor a column "
        f"({', '.join(posts.variables)})."
    )


def _cycle(by: str) -> str:
    return by.replace(" ", "_")


def _one(posts: Posts, chosen: np.ndarray, by: str, zone: str, top: int | None) -> Groups:
    if is_of_time(posts, by):
        if not posts.has_times:
            raise HubbubError(f"These posts have no times, so they can't be split by {by}.")
        return _periods(posts, chosen, by, zone) if by in PERIODS else _cycles(posts, by, zone)
    name = column_name(posts, by)
    if by not in (name, COLUMN + name, VALUES + name):
        return _ranges(amounts(posts, name), chosen, _edges(by))
    if by != VALUES + name and (values := numbers(posts, name)) is not None:
        given = values.filter(chosen).drop_nulls().to_numpy()
        if needs_ranges(given):
            return _ranges(values, chosen, round_edges(given))
    return _values(posts, chosen, name, top)


def _periods(posts: Posts, chosen: np.ndarray, period: str, zone: str) -> Groups:
    starts = timeline(posts, chosen, period, zone)["start"]
    return Groups(period, starts, period_codes(posts, starts), period)


def _cycles(posts: Posts, by: str, zone: str) -> Groups:
    values = of_time(posts, "weekday" if by == "weekday" else "hour", zone)
    codes = values.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return Groups(_cycle(by), pl.Series(CYCLES[_cycle(by)]), codes)


def _edges(by: str) -> list[float]:
    try:
        edges = sorted({float(edge) for edge in by.rpartition(":")[2].split(",")})
    except ValueError:
        edges = [np.nan]
    if not np.isfinite(edges).all():
        raise HubbubError(f"Could not read the ranges in {by!r}. Write them as likes:1,10,100.")
    return edges


def _ranges(values: pl.Series, chosen: np.ndarray, edges: list[float]) -> Groups:
    names = range_names(edges, values.filter(chosen).drop_nulls().to_numpy())
    places = np.searchsorted(edges, values.to_numpy(), "right")
    codes = np.where(values.is_null().to_numpy(), len(names), places)
    return Groups(values.name, pl.Series([*names, EMPTY]), codes)


def _values(posts: Posts, chosen: np.ndarray, name: str, top: int | None) -> Groups:
    column = posts.coded(name)
    sizes = np.bincount(column.codes[chosen], minlength=len(column.values))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    kept = order if top is None or len(order) <= top + 1 else order[:top]
    positions = np.full(len(sizes), len(kept), np.int32)
    positions[kept] = np.arange(len(kept))
    labels = column.values.gather(kept).replace("", EMPTY)
    if len(kept) < len(order):
        labels = pl.concat([labels, pl.Series([OTHERS])])
    return Groups(name, labels, positions[column.codes])


def needs_ranges(numbers: np.ndarray) -> bool:
    """Ratings, years and hours are few and all well used. Counts of likes are not."""
    sizes = np.unique(numbers, return_counts=True)[1]
    if len(sizes) <= MOST_RANGES:
        return False
    return len(sizes) > 60 or np.quantile(sizes, 0.3) < sizes.mean() / 4


def round_edges(numbers: np.ndarray) -> list[float]:
    """Where each range after the first begins. They hold about as many numbers as ties allow.

    >>> round_edges(np.repeat([0, 1, 2, 3, 40], [900, 70, 20, 9, 1]))
    [1.0, 2.0, 3.0]
    """
    rest, edges = np.sort(numbers), []
    for left in range(MOST_RANGES, 1, -1):
        cut = np.searchsorted(rest, rest[(len(rest) - 1) // left], "right")
        if len(rest) - cut < max(SMALLEST_RANGE * len(numbers), 1):
            break
        for digits in range(1, 18):
            edge = float(f"{rest[cut]:.{digits}g}")
            below = np.searchsorted(rest, edge)
            if 0 < below < len(rest) and abs(below - cut) <= EDGE_LEEWAY * len(rest):
                break
        rest = rest[below:]
        edges.append(edge)
    return edges


def range_names(edges: list[float], numbers: np.ndarray) -> list[str]:
    """One for each range, the one below the first edge included.

    >>> range_names([1, 5, 1000], np.array([0, 3, 2500]))
    ['0', '1–4', '5–999', '1,000 or more']
    >>> range_names([0.5, 0.75], np.array([0.1, 0.9]))
    ['under 0.5', '0.5 to under 0.75', '0.75 or more']
    """
    if not edges:
        return ["any"]
    are_whole = all(np.array_equal(each, np.floor(each)) for each in (edges, numbers))

    def text(number: float) -> str:
        return f"{number:,.12g}"

    def between(low: float, high: float) -> str:
        if not are_whole:
            return f"{text(low)} to under {text(high)}"
        joiner = " to " if low < 0 else "–"
        return text(low) if low == high - 1 else f"{text(low)}{joiner}{text(high - 1)}"

    least = numbers.min(initial=edges[0])
    first = between(least, edges[0]) if are_whole and least < edges[0] else None
    inner = [between(*pair) for pair in pairwise(edges)]
    return [first or f"under {text(edges[0])}", *inner, f"{text(edges[-1])} or more"]
