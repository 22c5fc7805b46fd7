"""`Figures`, from which every figure of a task is had: shares, by any groups, and differences."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from hubbub.arguments import checked
from hubbub.errors import HubbubError
from hubbub.files.columns.zones import time_zone
from hubbub.project.audit.accuracy import Trial, find_trial
from hubbub.project.audit.findings import find_findings
from hubbub.project.audit.levels import Level, levels_of
from hubbub.project.audit.sheet import Sheet
from hubbub.project.audit.versions import is_unchanged
from hubbub.project.figures import privacy
from hubbub.project.figures.estimates import (
    Estimator,
    Found,
    difference_table,
    shares_table,
    side_by_side,
)
from hubbub.project.figures.groups import By, Groups, breakdowns, crossed, grouped, is_of_time
from hubbub.project.figures.selection import Counting, Selection
from hubbub.project.tree import Tree
from hubbub.report.basis import AuditStatus
from hubbub.stats.shares import check_confidence
from hubbub.store.filters import Filter
from hubbub.store.outline import find_task

MOST_GROUPS = 20_000


@checked
def shares(
    tree: Tree,
    task_id: int,
    by: By = None,
    count: str = "posts",
    zone: str = "UTC",
    where: Filter | None = None,
    *,
    weight: str | None = None,
    smooth: bool = False,
    top: int | None = None,
    confidence: float = 0.95,
) -> pl.DataFrame:
    """Shares corrected by the audit, with their intervals: a row for each group and class.

    >>> project.shares("Opinion", by="week", zone="Europe/London")

    `by` is a period ("hour", "day", "week", "month"...), "weekday", "hour_of_day", or a column,
    whose `top` largest values are kept apart. Numbers are cut into ranges, or where you say, as in
    "likes:1,10,100". A list of two crosses them. In each group, `count="texts"` counts each text
    once and `count="authors"` each author; `weight` names a column to weigh posts by. `smooth`
    borrows strength across groups, for intervals that hold on average. The columns are:

    - `group`, and if two breakdowns are crossed, one for each.
    - `class`; "can't tell" is a class too, if any audit post got that answer.
    - `estimate`, `low`, `high`. An uncorrected count has no interval.
    - `uncorrected`: the model's own count, as a share.
    - `posts` in the class and `denominator`, both estimates, and `of`: what the denominator counts.
    - `labels`: the audit posts in the group. `unaudited`: its posts that had no chance to be drawn.
    - `basis`: "audited"; "partly audited", where the interval lets the unaudited posts be anything;
      "too few labels", where the interval is too wide to say anything; "uncorrected"; or
      "smoothed: holds on average".
    - `corrected`: whether the audit speaks for every post of the group, and has a label in it.
    """
    figures = Figures(tree, task_id, count, confidence, where, weight=weight, smooth=smooth)
    return figures.shares(by, zone, top)


@checked
def difference(
    tree: Tree,
    task_id: int,
    first: Filter,
    second: Filter,
    count: str = "posts",
    *,
    weight: str | None = None,
    confidence: float = 0.95,
) -> pl.DataFrame:
    """Each class's share among the `second` posts, less its share among the `first`.

    >>> project.difference("Opinion", Filter(until="2025-03-21"), Filter(since="2025-03-21"))

    A row for each class: `estimate`, `low` and `high` of the difference, then each side's share
    with its own interval and denominator (`first`, `first_low`...), `basis` and `corrected`.
    """
    return Figures(tree, task_id, count, confidence, weight=weight).difference(first, second)


class Figures:
    """One task's figures, from the audit as it stood. `among` narrows all but accuracy."""

    def __init__(
        self,
        tree: Tree,
        task_id: int,
        count: str = "posts",
        confidence: float = 0.95,
        among: Filter | None = None,
        *,
        weight: str | None = None,
        smooth: bool = False,
        anonymous: bool = False,
    ) -> None:
        check_confidence(confidence)
        self.tree, self.collection, self.anonymous = tree, tree.collection, anonymous
        self.counting, self.smooth, self.confidence = Counting(count, weight), smooth, confidence
        self.sheet = Sheet(levels_of(tree, task_id))
        self.level = self.sheet.levels[task_id]
        self.among = self._beyond_cascade(among or Filter())
        self.findings = find_findings(self.sheet, self.level)
        unsure = self.findings is not None and self.level.cant_tell in self.findings.outcomes
        self.classes = [*self.level.outline.names, *self.level.names[-1:] * unsure]
        self._columns = list(range(self.level.cant_tell + unsure))  # The outcomes that they are.

    def of_view(self, view: Level, columns: Sequence[int] | None = None) -> "Figures":
        """For one view of a multi-label task: shares among some of its outcomes, or all."""
        figures = copy(self)
        vars(figures).pop("overall", None)
        if view is not self.level:
            figures.level, figures.findings = view, find_findings(self.sheet, view)
            vars(figures).pop("trial", None)
        unsure = self.level.cant_tell in self._columns
        figures._columns = list(columns or range(view.cant_tell + unsure))
        figures.classes = [view.names[column] for column in figures._columns]
        return figures

    def of_class(self, name: str) -> tuple["Figures", int]:
        """The figures that have a class as an outcome, and which outcome it is."""
        outline = self.level.outline
        position = outline.classes.index(outline.find(name))
        return (self._views[position], 0) if self.level.has_views else (self, position)

    @cached_property
    def _views(self) -> "list[Figures]":
        return [self.of_view(view) for view in self.level.views]

    @cached_property
    def trial(self) -> Trial | None:
        return find_trial(self.sheet, self.level, self.findings) if self.findings else None

    @cached_property
    def status(self) -> AuditStatus:
        sheet, level, findings, trial = self.sheet, self.level, self.findings, self.trial
        stale = [each for each in sheet.levels.values() if sheet.stale(each).any()]
        found = AuditStatus(
            state="none",
            drawn=len(sheet.posts),
            left=int(sheet.unfinished(sheet.final).sum()),
            stale=[each.outline.name for each in stale],
            can_keep=any(sheet.codings[each.id].stale_schemes() for each in stale),
        )
        if findings and findings.last == len(sheet.batches) - 1:
            found = replace(found, state="audited")
        elif any((each.whole or each) in stale for each in level.lineage):
            found = replace(found, state="stale")
        elif sheet.batches:
            found = replace(found, state="unfinished")
        if findings is None:
            return found
        measured = sheet.batches[trial.place if trial else findings.last]
        return replace(
            found,
            labels=len(findings.drawn),
            unaudited=int((level.frame & ~findings.covered).sum()),
            as_of=sheet.batches[findings.last].at,
            has_accuracy=trial is not None,
            taught_since=not is_unchanged(level, measured),
        )

    @property
    def has_figures(self) -> bool:
        """Whether there is an audit to go on, or else a model at every level."""
        return bool(self.findings) or all(each.is_taught() for each in self.level.lineage)

    @cached_property
    def chosen(self) -> np.ndarray:
        """A mask of the posts that the figures are of."""
        return self.in_play & self.level.frame

    @cached_property
    def overall(self) -> pl.DataFrame:
        return self.shares()

    def groups(self, by: By, zone: str, top: int | None = None) -> Groups:
        time_zone(zone)
        posts, each = self.collection.posts, []
        for name in breakdowns(posts, by):
            each.append(grouped(posts, self.in_play, [name], zone, top))
            if self.anonymous and not is_of_time(posts, name):
                each[-1] = privacy.public_groups(posts, each[-1], self.chosen, self.in_play)
        groups = crossed(each, self.in_play)
        if self.anonymous and groups.crossed:
            return privacy.public_pairs(posts, groups, self.chosen, self.in_play)
        return groups

    def shares(self, by: By = None, zone: str = "UTC", top: int | None = None) -> pl.DataFrame:
        return self.table(self.groups(by, zone, top))

    def table(self, groups: Groups) -> pl.DataFrame:
        if len(groups.labels) > MOST_GROUPS:
            raise HubbubError(
                f"By {groups.name} there are {len(groups.labels):,} groups; the most is "
                f"{MOST_GROUPS:,}. Choose a longer period, or keep the largest with top=30."
            )
        selection = self.selection(self.in_play, groups)
        found = dict(self.each_group(selection, self.smooth and bool(groups.name)))
        return shares_table(found, groups, self.classes, self.denominator())

    def difference(self, first: Filter, second: Filter) -> pl.DataFrame:
        return difference_table(self._one_group(first), self._one_group(second), self.classes)

    def narrowed(self, where: Filter) -> np.ndarray:
        """A mask of the figures' posts that also meet `where`, with the stand-ins that do."""
        return self.in_play & self.tree.meeting(self._beyond_cascade(where))

    def describe(self, where: Filter) -> str:
        return privacy.describe_publicly(self.collection, where) if self.anonymous else str(where)

    def definitions(self) -> list[str]:
        public = privacy.without_handles if self.anonymous else str
        return [public(entry.definition) for entry in self.level.outline.classes]

    def denominator(self, where: Filter | None = None) -> str:
        """In words, such as "authors of all posts"."""
        return self.counting.among(self.posts_text(where))

    def posts_text(self, where: Filter | None = None) -> str:
        """In words, such as "posts where Relevance is related"."""
        conditions = []
        for level in self.level.lineage:
            if level.parent and level.position is not None:
                name = level.parent.names[level.position]
                conditions.append(f"{level.parent.outline.name} is {name}")
            if level.outline.where:
                conditions.append(self.describe(level.outline.where))
        for each in filter(None, (self.among, where and self._beyond_cascade(where))):
            conditions.append(self.describe(each) + (" (by the model)" if each.classes else ""))
        return posts_where("posts", conditions)

    def selection(
        self, among: np.ndarray, groups: Groups | None = None, counting: Counting | None = None
    ) -> Selection:
        """The posts of a mask, which may hold stand-ins: by default in one group."""
        groups = groups or self.groups(None, "UTC")
        return Selection(self.level, self.findings, among, groups, counting or self.counting)

    def each_group(self, selection: Selection, smooth: bool = False) -> Iterator[tuple[int, Found]]:
        """Groups with no posts are left out."""
        if not self.level.has_views:
            estimator = Estimator(self.level, self.findings, self._columns, self.confidence)
            yield from estimator.each_group(selection, smooth)
            return
        each = (view.each_group(selection, smooth) for view in self._views)
        for found in zip(*each, strict=True):
            yield found[0][0], side_by_side([own for _, own in found], len(self.classes))

    @cached_property
    def in_play(self) -> np.ndarray:
        """A mask of the figures' posts and their stand-ins."""
        in_play = self.level.frame
        if self.findings and self.findings.has_stand_ins:
            in_play = in_play | (self.findings.stand_ins > 0)
        return in_play & self.tree.meeting(self.among) if self.among else in_play

    def _beyond_cascade(self, where: Filter) -> Filter:
        """Naming the parent's class must not swap its true posts for those that a model picked."""
        path = {
            (each.parent.id, each.parent.outline.position(each.outline.parent_class))
            for each in self.level.lineage
            if each.parent
        }
        classes: dict[str, list[str]] = {}
        for name, value in where.each_class():
            outline = find_task(self.collection.store, name)
            if (outline.id, outline.position(outline.find(value).id)) not in path:
                classes.setdefault(name, []).append(value)
        return replace(where, classes=classes)

    def _one_group(self, where: Filter) -> Found:
        for _, found in self.each_group(self.selection(self.narrowed(where))):
            return found
        raise HubbubError(f"There is nothing to compare: no {self.denominator(where)}.")


def posts_where(noun: str, conditions: list[str]) -> str:
    if not conditions:
        return f"all {noun}"
    joiner = "" if conditions[0].startswith(("matching ", "from ", "before ")) else "where "
    return f"{noun} {joiner}{', '.join(conditions)}"
