"""Lists of posts, a page at a time. None shows an audit post in a way that tells its prediction."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from hubbub.project.explore import repeated_texts, scattered
from hubbub.project.teaching import Teaching
from hubbub.project.tree import Tree
from hubbub.store.filters import Filter
from hubbub.store.label_log import class_ids, counts
from hubbub.store.outline import read_outlines
from hubbub.store.outside import outside_model


class Listed(NamedTuple):
    posts: list[int]
    total: int
    more: bool


def matching(tree: Tree, where: Filter, n: int, skip: int) -> Listed:
    """Each text that meets a filter once, from all over the project."""
    chosen = tree.matching(where)
    rows = scattered(tree.collection.posts, _showable(tree, where, chosen), skip + n + 1)[skip:]
    return Listed(rows[:n].tolist(), int(chosen.sum()), len(rows) > n)


def most_repeated(tree: Tree, where: Filter, n: int) -> pl.DataFrame:
    return repeated_texts(tree.collection.posts, _showable(tree, where, tree.matching(where)), n)


def found_in_pool(
    teaching: Teaching, found: np.ndarray, n: int, shown: Sequence[int] = ()
) -> Listed:
    """Each text once, from all over the pool. Audit posts are counted, but stay out of sight."""
    collection, chosen = teaching.collection, found & teaching.pool()
    rows = scattered(collection.posts, chosen, len(shown) + len(collection.hidden_texts()) + n + 1)
    return _page(teaching, rows.tolist(), int(chosen.sum()), n, shown)


def answered(
    teaching: Teaching, only: int | Literal["skipped"] | None, n: int, shown: Sequence[int] = ()
) -> Listed:
    """The labelled posts, newest first; or `only` the skipped, or those of a class, by its id."""
    outline = teaching.outline
    labels = list(teaching.standing().posts.values())
    if only == "skipped":
        labels = [label for label in labels if label.action == "skip"]
    elif only is None:
        labels = [label for label in labels if counts(label, outline)]
    else:
        same = set(outline.ids_at(outline.position(only)))
        labels = [label for label in labels if same.intersection(class_ids(label))]
    rows = [label.post for label in reversed(labels) if label.post is not None]
    return _page(teaching, rows, len(rows), n, shown)


def doubts(teaching: Teaching, n: int) -> list[tuple[int, Any, float]]:
    with teaching.learner() as learner:
        found = {
            each[0]: each for each in learner.doubts(n + len(teaching.collection.hidden_texts()))
        }
    return [found[post] for post in _page(teaching, list(found), len(found), n, ()).posts]


def _showable(tree: Tree, where: Filter, chosen: np.ndarray) -> np.ndarray:
    """Listing an audit post by class, or by an outside model's cell, tells its prediction."""
    store = tree.collection.store
    models = filter(None, (outside_model(store, each.id) for each in read_outlines(store)))
    predicted = {column for model in models for column in model.columns}
    if where.classes or predicted.intersection([*where.columns, *where.ranges]):
        return chosen & ~tree.collection.hidden()
    return chosen


def _page(teaching: Teaching, rows: list[int], total: int, n: int, shown: Sequence[int]) -> Listed:
    """By what is `shown` and not by how many, since each correction reorders a list."""
    seen = set(shown)
    rest = [post for post in teaching.collection.in_sight(rows) if post not in seen]
    return Listed(rest[:n], total, len(rest) > n)
