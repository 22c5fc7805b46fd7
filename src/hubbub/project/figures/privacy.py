"""What an anonymous report must keep to itself. A column is judged by what it holds."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from hubbub.files.labels.classes import class_key
from hubbub.project.collection import Collection
from hubbub.project.figures.covariates import numbers
from hubbub.project.figures.groups import OTHERS, Groups, needs_ranges
from hubbub.store.filters import Filter
from hubbub.store.importing import role_columns
from hubbub.store.posts import Posts
from hubbub.text.authors import author_keys

FEWEST_TEXTS = 5  # A word rarer than this could point to one post.
FEWEST_AUTHORS = 5  # A group of fewer could point to one person,
LOUDEST_AUTHOR = 0.75  # and so could one in which this much is by one of them.
MOST_PUBLIC_VALUES = 300
LONGEST_PUBLIC_VALUE = 80
_HANDLE = re.compile(r"[@＠][\w.@-]*\w|\b/?u/[\w-]+|https?://\S+")
_PERSONAL = re.compile(
    r"author|user|handle|account|owner|sender|mention|e.?mail|nick|name$|(^|[\W_])by$", re.I
)


def is_private(collection: Collection, column: str) -> bool:
    """Whether a column holds text, ids or names, or most of its values each point to a person."""
    if column in role_columns(collection.store, "text", "id", "author"):
        return True
    posts, coded = collection.posts, collection.posts.coded(column)
    if is_amount(posts, column):
        return False
    if len(coded.values) > min(MOST_PUBLIC_VALUES, len(posts) / 2):
        return True
    cells = [cell for cell in coded.values if cell]
    if any(len(cell) > LONGEST_PUBLIC_VALUE or _HANDLE.search(cell) for cell in cells):
        return True
    if len(_author_names(collection, cells)) > len(cells) / 2:
        return True
    is_filled = ~coded.among([""])
    # Where the authors are not known, the column's name is all that there is to go on.
    if _PERSONAL.search(column) and (posts.coded_authors.among([""]) & is_filled).any():
        return True
    pointing = _point_to_people(posts, coded.codes, len(coded.values), is_filled)
    return bool(pointing.sum() > len(cells) / 2)


def is_amount(posts: Posts, column: str) -> bool:
    """Such as likes, which are shown in ranges. Authors can be numbered too."""
    values = None if _PERSONAL.search(column) else numbers(posts, column)
    return values is not None and needs_ranges(values.drop_nulls().to_numpy())


def names_people(collection: Collection, column: str, values: pl.Series, rows: np.ndarray) -> bool:
    """Whether a covariate could, given its `values` for these rows: as numbers or as an Enum."""
    posts = collection.posts
    if column in posts.variables and is_private(collection, column):
        return True
    if not isinstance(values.dtype, pl.Enum):
        return False
    codes, chosen = np.zeros(len(posts), np.int64), np.zeros(len(posts), bool)
    codes[rows], chosen[rows] = values.to_physical().to_numpy(), True
    return bool(_point_to_people(posts, codes, len(values.dtype.categories), chosen).any())


def public_groups(posts: Posts, groups: Groups, chosen: np.ndarray, in_play: np.ndarray) -> Groups:
    """Any group that could point to a person joins the others."""
    is_hidden = _hidden_groups(posts, groups, chosen, in_play)
    if not is_hidden.any():
        return groups
    is_kept = ~is_hidden & (groups.labels != OTHERS).to_numpy()
    codes = np.where(is_kept, np.cumsum(is_kept) - 1, is_kept.sum())[
        groups.codes.clip(max=len(is_kept) - 1)
    ]
    labels = pl.concat([groups.labels.filter(is_kept), pl.Series([OTHERS])])
    return replace(groups, labels=labels, codes=codes)


def public_pairs(posts: Posts, groups: Groups, chosen: np.ndarray, in_play: np.ndarray) -> Groups:
    """Of crossed breakdowns, any pair that could point to a person is left out."""
    is_hidden = _hidden_groups(posts, groups, chosen, in_play)
    return replace(
        groups, codes=np.where(np.append(is_hidden, True)[groups.codes], -1, groups.codes)
    )


def public_words(collection: Collection, words: pl.Series, texts: pl.Series) -> list[str]:
    """Those that name no author or handle, and that enough `texts` hold to point to no one post."""
    names = _author_names(collection, words.to_list())
    common = words.filter(texts > FEWEST_TEXTS - 0.5)
    return [w for w in common if not _HANDLE.search(w) and class_key(w).lstrip("#") not in names]


def without_handles(text: str) -> str:
    return _HANDLE.sub("[withheld]", text)


def describe_publicly(collection: Collection, where: Filter) -> str:
    """A search can quote a post or name an author, so its terms are withheld too."""
    posts, columns = collection.posts, dict(where.columns)
    for name, values in where.columns.items():
        coded = posts.coded(name)
        pointing = _point_to_people(posts, coded.codes, len(coded.values), coded.among(values))
        if pointing.any() or is_private(collection, name):
            columns[name] = ["[withheld]"]
    ranges = {name: ends for name, ends in where.ranges.items() if not is_private(collection, name)}
    columns |= {name: ["[withheld]"] for name in where.ranges if name not in ranges}
    return str(replace(where, columns=columns, ranges=ranges, search=where.search and "a search"))


def _hidden_groups(
    posts: Posts, groups: Groups, chosen: np.ndarray, in_play: np.ndarray
) -> np.ndarray:
    """Those that point to people, and those of nothing but posts drawn and then excluded."""
    size = len(groups.labels)
    only_excluded = np.setdiff1d(groups.codes[in_play & ~chosen], groups.codes[chosen])
    pointing = _point_to_people(posts, groups.codes, size, chosen)
    return pointing | np.isin(np.arange(size), only_excluded)


def _point_to_people(posts: Posts, codes: np.ndarray, size: int, chosen: np.ndarray) -> np.ndarray:
    """A mask of the groups whose chosen posts are by few authors, or nearly all by one."""
    rows, authors = np.flatnonzero(chosen), posts.coded_authors
    # A post with no author is taken to be by someone who wrote no other.
    who = np.where(authors.among([""])[rows], -1 - rows, authors.codes[rows])
    few = (
        pl.DataFrame({"group": codes[rows], "who": who})
        .group_by("group", "who")
        .len("posts")
        .group_by("group")
        .agg(authors=pl.len(), loudest=pl.max("posts") / pl.sum("posts"))
        .filter((pl.col("authors") < FEWEST_AUTHORS) | (pl.col("loudest") >= LOUDEST_AUTHOR))
    )
    return np.isin(np.arange(size), few["group"].to_numpy())


def _author_names(collection: Collection, words: list[str]) -> set[str]:
    """Those of the words that are some author's name, in lower case."""
    authors = author_keys(collection.posts.coded_authors.values)
    return set(authors.filter(authors.is_in([class_key(word).lstrip("#") for word in words])))
