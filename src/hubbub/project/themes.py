"""The themes of some of a project's posts, their course over time, and a task made from them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hubbub.models.pool import Pool
from hubbub.models.themes.atlas import Atlas
from hubbub.models.themes.themes import (
    OTHER,
    DraftClass,
    Groups,
    Themes,
    checked_count,
    read_atlas,
)
from hubbub.progress import Progress
from hubbub.project.collection import steady
from hubbub.project.task import Task
from hubbub.project.tree import Tree
from hubbub.store import editing, periods
from hubbub.store.filters import Filter


@steady
class ProjectThemes(Themes):
    """Comes from `Project.themes`. Posts are named by their keys. None of it is stored."""

    def __init__(
        self, tree: Tree, where: Filter, n: int, seed: int, progress: Progress, who: str
    ) -> None:
        self.where, self._tree, self._who = where, tree, who
        self._posts, n = tree.collection.posts, checked_count(n)
        super().__init__(atlas_of(tree, where, seed, progress), n)

    def timeline(
        self, period: str | None = None, bars: int = periods.READABLE_BARS
    ) -> pl.DataFrame:
        """Each theme's `posts` in each period, and their uncorrected `share` of that period's."""
        posts, zone = self._posts, self.where.zone
        whole = periods.timeline(posts, self.labels >= 0, period, zone, bars)
        places = periods.period_codes(posts, whole["start"])
        counted = (self.labels >= 0) & (places >= 0)
        cells = self.labels[counted].astype(np.int64) * len(whole) + places[counted]
        counts = pl.Series(np.bincount(cells, minlength=len(self) * len(whole)))
        each = (
            self.table()
            .select("theme", "name")
            .join(whole, how="cross", maintain_order="left_right")
        )
        return each.with_columns(posts=counts, share=(counts / pl.col("posts")).fill_nan(None))

    def start_task(self, name: str, groups: Groups, *, multilabel: bool = False) -> Task:
        """A task on these posts, with a class for each {name: a theme or several}.

        Each class is taught its telling phrases, and given a draft definition. No post is
        labelled. Unless it is `multilabel`, the remaining themes make a class called "other".
        """
        return self.start_drafted(name, self.drafted(groups, multilabel), multilabel)

    def drafted(self, groups: Groups, multilabel: bool) -> list[DraftClass]:
        """The classes that `start_task` would make."""
        return self.codebook(groups, None if multilabel else OTHER)

    def start_drafted(
        self, name: str, classes: Sequence[DraftClass], multilabel: bool, who: str | None = None
    ) -> Task:
        """The same, from `drafted` classes that may have been edited."""
        tree = self._tree
        plan = editing.TaskPlan(name, editing.codebook(classes), self.where, multilabel=multilabel)
        plan = tree.with_speed(plan)
        with tree.collection.store.writing():
            task = Task(tree, tree.add_task(plan), who or self._who)
            if any(entry.words for entry in classes):
                task.import_words({entry.name: entry.words for entry in classes})
        return task


def atlas_of(tree: Tree, where: Filter, seed: int, progress: Progress) -> Atlas:
    """It offers no audit post. The last is kept, so that other themes need only be grouped."""
    collection, posts, chosen = tree.collection, tree.collection.posts, tree.matching(where)

    def read() -> Atlas:
        pool = Pool(posts.texts, seed, posts.corpus, posts.groups, chosen)
        return read_atlas(pool, collection.encoder, collection.cache, progress, collection.in_sight)

    return collection.memo.get("atlas", (posts, chosen, seed), read)
