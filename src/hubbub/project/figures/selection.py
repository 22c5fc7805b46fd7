"""The posts that a figure is of, in their groups and with their weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from hubbub.cache import let_go_of_all
from hubbub.errors import HubbubError
from hubbub.project.audit.findings import Findings
from hubbub.project.audit.levels import Level
from hubbub.project.figures.covariates import amounts
from hubbub.project.figures.groups import Groups
from hubbub.stats.stretches import weights_by_unit
from hubbub.store.posts import Posts

COUNTS = ("posts", "texts", "authors")


@dataclass(frozen=True)
class Counting:
    """What a share is a share of: posts, distinct texts, authors, or an amount such as likes."""

    count: str = "posts"
    weight: str | None = None

    def __post_init__(self) -> None:
        if self.count not in COUNTS:
            raise HubbubError(
                'count is "posts", "texts" to count duplicates once, or "authors" to count each '
                f"author equally; not {self.count!r}."
            )
        if self.weight is not None and self.count != "posts":
            raise HubbubError(f"Either weigh posts by {self.weight} or count {self.count}.")

    @property
    def name(self) -> str | None:
        """What is counted, if not posts."""
        return self.weight or {"texts": "distinct texts", "authors": "authors"}.get(self.count)

    def among(self, posts: str) -> str:
        """In words, given words such as "all posts" or "posts where airline is Delta"."""
        if self.weight is not None:
            return f"{self.weight}, summed over {posts}"
        if self.count == "texts":
            return posts.replace("posts", "distinct texts", 1)
        return f"authors of {posts}" if self.count == "authors" else posts

    def weights(self, posts: Posts, chosen: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """What each post of a mask counts for, given every post's group; often nothing."""
        if self.weight is not None:
            return amounts(posts, self.weight).filter(chosen).fill_null(0).clip(0).to_numpy()
        if self.count == "posts":
            return np.broadcast_to(1.0, int(np.count_nonzero(chosen)))
        each = posts.groups if self.count == "texts" else posts.coded_authors.codes
        pairs = pl.Series("pair", groups[chosen].astype(np.int64) << 32 | each[chosen])
        if self.count == "texts":
            return pairs.is_first_distinct().to_numpy().astype(float)
        is_named = ~self.left_out(posts)[chosen]
        return is_named / pairs.to_frame().select(pl.len().over("pair")).to_series().to_numpy()

    def left_out(self, posts: Posts) -> np.ndarray:
        """A mask of the posts that can't be counted: with no author, or no amount of 0 or more."""
        if self.weight is not None:
            return (amounts(posts, self.weight) < 0).fill_null(True).to_numpy()
        if self.count != "authors":
            return np.zeros(len(posts), bool)
        if (is_unnamed := posts.coded_authors.among([""])).all():
            raise HubbubError("These posts have no authors. Name their column when importing.")
        return is_unnamed


@dataclass(frozen=True)
class Weighed:
    """Some posts that each count for something."""

    mask: np.ndarray
    weights: np.ndarray  # For each post of the mask.


@dataclass(frozen=True)
class ByUnit:
    """The posts that an audit speaks for, as (groups, units) sums of their weights."""

    groups: np.ndarray  # Those that have any post, audited or not. The rows are theirs.
    weights: sparse.csc_array
    stand_ins: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Selection:
    """The posts of the mask `among` that are in some group. All views of a task can share one."""

    level: Level
    findings: Findings | None
    among: np.ndarray  # It may hold stand-ins.
    groups: Groups
    counting: Counting

    @cached_property
    def posts(self) -> Weighed:
        let_go_of_all()  # Such as the words that a search read. What follows needs the room.
        return self._weighed(self.among & self.level.frame)

    @cached_property
    def stand_ins(self) -> Weighed:
        """Those that count only in the sample."""
        if self.findings is None or not self.findings.has_stand_ins:
            return self._nothing()
        found = self._weighed(self.among)
        return _counting(found.mask, found.weights * self.findings.stand_ins[found.mask])

    @cached_property
    def unaudited(self) -> Weighed:
        """Those of `posts` that the sample does not speak for."""
        if self.findings is None:
            return self.posts
        is_beyond = ~self.findings.covered
        if not (self.among & is_beyond).any():
            return self._nothing()
        return _among(self.posts, is_beyond)

    @cached_property
    def by_unit(self) -> ByUnit:
        assert self.findings is not None
        units, codes = self.findings.snapshot.units, self.groups.codes
        is_present = np.zeros(len(self.groups.labels), bool)
        is_present[codes[self.posts.mask]] = True
        places = np.cumsum(is_present, dtype=np.int32) - 1
        shape = int(is_present.sum()), len(self.findings.chances)

        def summed(posts: Weighed) -> sparse.csc_array:
            own = units[posts.mask[: len(units)]]
            return weights_by_unit(posts.weights, places[codes[posts.mask]], own, shape)

        stand_ins = sparse.csr_array(shape)
        if len(self.stand_ins.weights):
            in_present = is_present.take(codes, mode="clip")  # Other posts' codes can be anything.
            stand_ins = summed(_among(self.stand_ins, in_present)).tocsr()
        weights = summed(_among(self.posts, self.findings.covered))
        return ByUnit(np.flatnonzero(is_present), weights, stand_ins)

    def totals(self, posts: Weighed) -> np.ndarray:
        """Their weight in each group."""
        return np.bincount(self.groups.codes[posts.mask], posts.weights, len(self.groups.labels))

    def _weighed(self, mask: np.ndarray) -> Weighed:
        mask = mask & (self.groups.codes >= 0)
        weights = self.counting.weights(self.level.collection.posts, mask, self.groups.codes)
        return _counting(mask, weights)

    def _nothing(self) -> Weighed:
        return Weighed(np.zeros(len(self.among), bool), np.zeros(0))


def _among(posts: Weighed, mask: np.ndarray) -> Weighed:
    is_kept = mask[posts.mask]
    return posts if is_kept.all() else Weighed(posts.mask & mask, posts.weights[is_kept])


def _counting(mask: np.ndarray, weights: np.ndarray) -> Weighed:
    """Without those whose weight is nothing."""
    counts = mask.copy()
    counts[mask] = weights > 0
    return _among(Weighed(mask, weights), counts)
