"""A filter that can find nothing is a slip: it is refused with its cause, not counted as 0."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.columns.numbers import as_numbers
from hubbub.store.filters import Filter
from hubbub.store.posts import Coded, Posts
from hubbub.text.query import parse

MOST_COMPARED = 20_000
VALUES_NAMED = 8


def checked_filter(posts: Posts, where: Filter) -> Filter:
    """For a filter as it is given. A saved one is not checked again: its posts may have gone."""
    if not isinstance(where, Filter):
        raise HubbubError(
            f"Describe the posts with a Filter, such as Filter(search={where!r:.40})."
        )
    parse(where.search)
    since, until = where.period()
    if since and until and since >= until:
        raise HubbubError("The period ends before it starts. Swap its dates.")
    if (since or until) and len(posts) and not posts.has_times:
        raise HubbubError("These posts have no times, so they can't be filtered by date.")
    if empty := [task for task, names in where.classes.items() if names == []]:
        raise HubbubError(f"Name at least one class of {empty[0]}.")
    for name, values in where.columns.items():
        _check_values(name, values, posts.coded(name))
    for name, (least, most) in where.ranges.items():
        if least is not None and most is not None and least > most:
            raise HubbubError(f"The range of {name} ends before it starts. Swap its numbers.")
        if not as_numbers(posts.coded(name).values).count():
            raise HubbubError(f"The column {name!r} holds no numbers, so it has no range.")
    return where


def _check_values(name: str, values: Sequence[str], column: Coded) -> None:
    """Where some of the values are there, the filter still means something: then it only warns."""
    if not values:
        raise HubbubError(f"Name at least one value of {name}.")
    is_found = column.values_among(values)
    if is_found.sum() == len(values):
        return
    found = column._replace(values=column.values.filter(is_found))
    if missing := [value for value in values if not found.values_among([value]).any()]:
        message = f"No post has {name} {missing[0]!r}. {_nearest(missing[0], column.values)}"
        if len(missing) == len(values):
            raise HubbubError(message)
        warnings.warn(message, stacklevel=2)


def _nearest(value: str, held: pl.Series) -> str:
    key, keys = value.strip().lower(), held.str.to_lowercase()
    near = held.filter(keys == key).to_list()
    if not near and key:
        written = dict(zip(keys.head(MOST_COMPARED), held, strict=False))
        holding = held.filter(keys.str.contains(key, literal=True)).head(1).to_list()
        near = [written[each] for each in get_close_matches(key, written, 1, 0.7)] or holding
    if near:
        return f"Did you mean {near[0]!r:.80}?"
    some = ", ".join(f"{each!r:.40}" for each in held.head(VALUES_NAMED))
    return f"It has {some}{' and others' * (len(held) > VALUES_NAMED)}."
