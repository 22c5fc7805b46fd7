"""What a model says of some posts, as the columns that every export uses."""

import json
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from hubbub.models.lesson import label_codes
from hubbub.text.authors import among_authors


def one_of(column: pl.Series, values: Sequence[str], of_authors: bool) -> np.ndarray:
    """A mask of the cells that are among `values`, in which "" stands for an empty cell."""
    if of_authors:
        return among_authors(column, values)
    cells = pl.lit(column).cast(pl.String).fill_null("").str.strip_chars()
    return pl.select(cells.is_in([value.strip() for value in values])).to_series().to_numpy()


def class_column(name: str, classes: Sequence[Any], positions: np.ndarray) -> pl.Series:
    """The classes at these positions, with null for -1.

    From (posts, classes) of 0, 1 and -1, each post's classes as a JSON list, which reads back in.
    """
    if positions.ndim == 2:
        _, firsts, kinds = np.unique(label_codes(positions == 1), True, True)
        lists = [list(compress(map(str, classes), own == 1)) for own in positions[firsts]]
        classes = [json.dumps(own, ensure_ascii=False) for own in lists]
        positions = np.where(positions.max(axis=1) < 0, -1, kinds)
    names = pl.Series(name, [None, *map(str, classes)], pl.String)
    return names.gather(positions.astype(np.int32) + 1)


def indicator_columns(
    prefix: str, classes: Sequence[Any], positions: np.ndarray
) -> list[pl.Series]:
    """Where a post can have several classes, a column of 0 and 1 for each, with null for -1."""
    if positions.ndim == 1:
        return []
    return [
        pl.Series(f"{prefix}_{name}", values, pl.Int8).replace(-1, None)
        for name, values in zip(classes, positions.T, strict=True)
    ]


def probability_columns(
    prefix: str, classes: Sequence[Any], probabilities: np.ndarray, positions: np.ndarray
) -> list[pl.Series]:
    """A column a class, to four places, with null where the post's position is -1."""
    rounded = np.where(positions.T >= 0, probabilities.T.astype(np.float64).round(4), np.nan)
    return [
        pl.Series(f"{prefix}_{name}", values, nan_to_null=True)
        for name, values in zip(classes, rounded, strict=True)
    ]


def prediction_columns(
    prefix: str, classes: Sequence[Any], probabilities: np.ndarray, positions: np.ndarray
) -> list[pl.Series]:
    """All that a classifier says: `prediction`, any `is_CLASS`, and each `p_CLASS`."""
    return [
        class_column(f"{prefix}prediction", classes, positions),
        *indicator_columns(f"{prefix}is", classes, positions),
        *probability_columns(f"{prefix}p", classes, probabilities, positions),
    ]


def spans_column(name: str, found: pl.DataFrame, pool: np.ndarray) -> pl.Series:
    """Each post's spans as a JSON list, from a row for each span; null outside the pool."""
    found = found.with_columns(pl.col("confidence").cast(pl.Float64).round(4))
    span = pl.struct(pl.exclude("post")).struct.json_encode()
    lists = found.group_by("post").agg(spans=pl.format("[{}]", span.str.join(",")))
    column = pl.repeat("[]", len(pool), eager=True).set(pl.Series(~pool), None).alias(name)
    return column.scatter(lists["post"], lists["spans"])
