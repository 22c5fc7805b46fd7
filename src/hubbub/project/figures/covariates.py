"""The posts' columns and times as numbers and categories, for weights, ranges and regressions."""

import difflib
import re
from collections.abc import Iterable

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.columns.numbers import as_numbers
from hubbub.store.filters import time_zone
from hubbub.store.posts import Coded, Posts

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
# What a formula can name of a post's time, unless a column has that name.
OF_TIME = ("hour", "weekday", "day", "week", "month", "year", "days")
_NO_VALUE = ["", "na", "n/a", "nan", "null", "none", "-", "–", ".", "#n/a"]
_NAMES_AN_ID = re.compile(r"(?i:(^|[\W_])id(s|_str)?)$|[a-z]I[dD]$")


def numbers(posts: Posts, name: str) -> pl.Series | None:
    """A column as Float64 with null for a gap, or None if it holds something other than amounts."""
    coded = posts.coded(name)
    # A glance rules out most columns, and a million names are slow to read as numbers.
    if _NAMES_AN_ID.search(name) or len(_others(coded.values[:100])) or len(_others(coded.values)):
        return None
    found = as_numbers(coded.values)
    is_code = coded.values.str.contains(r"^\s*(0\d+|\d{16,})\s*$")  # A postcode, or an id.
    return found.gather(coded.codes).alias(name) if found.count() and not is_code.any() else None


def amounts(posts: Posts, name: str) -> pl.Series:
    """The same, for a column that has to hold numbers."""
    if (found := numbers(posts, name)) is not None:
        return found
    others = _others(posts.coded(name).values)
    example = f", such as {others[0][:40]!r}" if len(others) else ""
    raise HubbubError(f"{name} must hold amounts, but it has other values{example}.")


def _others(cells: pl.Series) -> pl.Series:
    """Those that are neither a number nor a way of saying that there is none."""
    unread = cells.filter(as_numbers(cells).is_null())
    return unread.filter(~unread.str.strip_chars().str.to_lowercase().is_in(_NO_VALUE))


def amount_columns(posts: Posts, names: Iterable[str]) -> list[str]:
    """Those of the columns that posts could be weighed by. A glance rules most out."""
    names = [name for name in names if name in posts.columns]
    likely = [name for name in names if as_numbers(posts.column(name).drop_nulls()[:50]).count()]
    return [name for name in likely if numbers(posts, name) is not None]


def covariate(posts: Posts, name: str, zone: str) -> pl.Series:
    """A value for each post, or null: a number, text, or for the weekday an Enum."""
    if name in posts.variables:
        found = numbers(posts, name)
        return _as_column(name, posts.coded(name)) if found is None else found
    if name == "author" and posts.authors.count():
        return _as_column(name, posts.coded_authors)
    if name in OF_TIME:
        return of_time(posts, name, zone).alias(name)
    close = difflib.get_close_matches(name, [*posts.variables, *OF_TIME], 1)
    hint = f"Did you mean {close[0]!r}?" if close else f"There are: {', '.join(posts.variables)}."
    raise HubbubError(f"There is no column {name!r}. {hint}")


def _as_column(name: str, coded: Coded) -> pl.Series:
    return coded.values.replace("", None).gather(coded.codes).alias(name)


def of_time(posts: Posts, name: str, zone: str) -> pl.Series:
    """`hour` is 0 to 23, `days` counts from the first post, and the others are categories."""
    if not posts.has_times:
        raise HubbubError(f"These posts have no times, so they have no {name}.")
    local = posts.times.dt.convert_time_zone(time_zone(zone).key)
    if name == "hour":
        return local.dt.hour()
    if name == "days":
        microseconds = local.to_physical()
        return (microseconds - microseconds.min()) / 86_400e6
    if name == "weekday":
        return pl.Series(WEEKDAYS, dtype=pl.Enum(WEEKDAYS)).gather(local.dt.weekday() - 1)
    days = local.dt.date().dt.truncate("1w") if name == "week" else local.dt.date()
    return days.dt.to_string({"month": "%Y-%m", "year": "%Y"}.get(name, "%Y-%m-%d"))
