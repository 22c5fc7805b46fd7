"""What stands out in some posts: their words, their most repeated texts, their busiest values."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from hubbub.files.columns.numbers import as_numbers
from hubbub.store.posts import Coded, Posts
from hubbub.text.corpus import Corpus
from hubbub.text.kernels.compiled import kernel
from hubbub.text.search import FORMS
from hubbub.text.stop_words import content_words
from hubbub.text.vocabulary import Kind

KINDS = {"words": (Kind.WORD, Kind.EMOJI), "hashtags": (Kind.HASHTAG,), "handles": (Kind.HANDLE,)}
PRIOR_POSTS = 500  # How strongly a word's rate is drawn to its rate in both sides together.
LEAST_Z = 2.0
_GOLDEN = 0.618034


def distinct(posts: Posts, chosen: np.ndarray) -> np.ndarray:
    """The first chosen post of each group of duplicates, in order."""
    return _first_of_groups(posts.groups, np.flatnonzero(chosen), 1, len(posts))


def scattered(posts: Posts, chosen: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` chosen posts with different texts, spread out: a file's top is not typical."""
    rows = np.flatnonzero(chosen)
    stride = int(len(rows) * _GOLDEN) + 1
    while math.gcd(stride, len(rows)) != 1 and len(rows):  # Or some would never be reached.
        stride += 1
    return _first_of_groups(posts.groups, rows, stride, most)


def _first_of_groups(groups: np.ndarray, rows: np.ndarray, stride: int, most: int) -> np.ndarray:
    firsts = np.empty(np.clip(most, 0, len(rows)), np.int64)
    return firsts[: _stride_through(groups, rows, stride, np.zeros(len(groups), np.bool_), firsts)]


@kernel
def _stride_through(
    groups: np.ndarray, rows: np.ndarray, stride: int, seen: np.ndarray, firsts: np.ndarray
) -> int:
    found = at = 0
    for _ in range(len(rows)):
        if found == len(firsts):
            break
        if not seen[groups[rows[at]]]:
            seen[groups[rows[at]]] = True
            firsts[found] = rows[at]
            found += 1
        at += stride if at + stride < len(rows) else stride - len(rows)
    return found


def common_words(posts: Posts, chosen: np.ndarray, n: int) -> pl.DataFrame:
    """The n commonest of each kind in KINDS, with how many posts a search for it finds."""
    counts = posts.corpus.posts_holding(chosen)
    vocabulary = posts.corpus.vocabulary
    counts *= content_words(vocabulary)
    tables = []
    for name, kinds in KINDS.items():
        ids = _largest(counts * np.isin(vocabulary.kinds, kinds), n)
        words = pl.Series(vocabulary.take(ids).words)
        found = counts[ids] + _only_in_other_forms(posts.corpus, chosen, words.to_list(), counts)
        table = pl.DataFrame({"word": words, "posts": found}).with_columns(kind=pl.lit(name))
        tables.append(table.sort("posts", descending=True, maintain_order=True))
    return pl.concat(tables)


def _only_in_other_forms(
    corpus: Corpus, chosen: np.ndarray, words: list[str], counts: np.ndarray
) -> np.ndarray:
    """For each word, the chosen posts that hold its hashtag or handle, and not the word itself."""
    forms = corpus.vocabulary.find([mark + word for word in words for mark in FORMS])
    forms = np.where((forms >= 0) & (counts[forms] > 0), forms, -1).reshape(-1, len(FORMS))
    extra = np.zeros(len(words), counts.dtype)
    if (forms[:, 1:] >= 0).any():
        few = corpus.take(chosen & corpus.holding_any(forms[:, 1:].ravel()))
        for i, ids in enumerate(forms):
            extra[i] = (few.holding_run([ids[ids >= 0]]) & ~few.holding(ids[:1])).sum()
    return extra


def distinctive_words(posts: Posts, chosen: np.ndarray, rest: np.ndarray, n: int) -> pl.DataFrame:
    """The words that most set the chosen posts apart from the rest.

    Ranked by the z-score of their log odds ratio (Monroe, Colaresi and Quinn 2008), over distinct
    texts, so that one retweet doesn't fill the list.
    """
    vocabulary = posts.corpus.vocabulary
    sides = [distinct(posts, chosen), distinct(posts, rest)]
    counts = [posts.corpus.posts_holding(rows) for rows in sides]
    ids = np.flatnonzero((counts[0] > 1) & content_words(vocabulary))
    inside, outside = counts[0][ids], counts[1][ids]
    prior = PRIOR_POSTS * (inside + outside) / (len(sides[0]) + len(sides[1]) + 1)
    inside_odds, outside_odds = (
        np.log((count + prior) / (len(rows) - count + PRIOR_POSTS - prior))
        for count, rows in zip((inside, outside), sides, strict=True)
    )
    z = (inside_odds - outside_odds) / np.sqrt(1 / (inside + prior) + 1 / (outside + prior))
    best = _largest(np.where((z >= LEAST_Z) & (len(sides[1]) > 0), z, 0), n)
    return pl.DataFrame(
        {
            "word": pl.Series(vocabulary.take(ids[best]).words),
            "share": inside[best] / max(len(sides[0]), 1),
            "share_elsewhere": outside[best] / max(len(sides[1]), 1),
        }
    )


def repeated_texts(posts: Posts, chosen: np.ndarray, n: int) -> pl.DataFrame:
    counts = np.bincount(posts.groups[chosen], minlength=1)
    rows = _largest(counts * (counts > 1), n)
    texts = posts.table(rows)["text"]
    return pl.DataFrame({"post": rows, "text": texts, "posts": counts[rows]})


def common_values(column: Coded, chosen: np.ndarray, n: int, holding: str = "") -> pl.DataFrame:
    counts = np.bincount(column.codes[chosen], minlength=len(column.values))
    if holding:
        lowered = column.values.str.to_lowercase()
        counts *= lowered.str.contains(holding.lower(), literal=True).to_numpy()
    top = _largest(counts, n)
    return pl.DataFrame({"value": column.values.gather(top), "posts": counts[top]})


def busiest_authors(posts: Posts, chosen: np.ndarray, n: int) -> pl.DataFrame:
    authors = common_values(posts.coded_authors, chosen, n + 1).rename({"value": "author"})
    return authors.filter(pl.col("author") != "").head(n)


class Values(NamedTuple):
    commonest: pl.DataFrame
    total: int  # Different values, of which those are the first.
    span: tuple[float, float] | None  # The least and the most, in a column of numbers.


def column_values(column: Coded, chosen: np.ndarray, n: int, holding: str = "") -> Values:
    held = common_values(column, chosen, len(column.values), holding)
    cells = column.values.filter(column.values != "")
    numbers = as_numbers(cells).drop_nulls().sort()
    span = (numbers[0], numbers[-1]) if 2 * len(numbers) > len(cells) else None
    return Values(held.head(n), len(held), span)


def exclusion_reach(
    posts: Posts, included: np.ndarray, post: int | None, author: str | None
) -> dict[str, int]:
    """The posts that excluding a text or an author would leave out, and how many wrote them."""
    authors = posts.coded_authors
    if author is None:
        going = included & posts.with_duplicates([posts.checked(post)])
    else:
        going = included & authors.among([author])
    names = authors.values.gather(np.unique(authors.codes[going]))
    return {"posts": int(going.sum()), "authors": int((names != "").sum())}


def _largest(scores: np.ndarray, n: int) -> np.ndarray:
    """The positions of up to n positive scores, largest first."""
    found = np.flatnonzero(scores > 0)
    if len(found) > n > 0:
        found = found[scores[found] >= np.partition(scores[found], -n)[-n]]
    return found[np.argsort(-scores[found], kind="stable")[:n]]
