"""Which figures a report or a replication folder holds, task by task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hubbub.arguments import checked
from hubbub.errors import HubbubError
from hubbub.files.columns.zones import time_zone
from hubbub.files.labels.classes import class_key
from hubbub.project.audit.levels import levels_of
from hubbub.project.collection import Collection
from hubbub.project.figures import privacy
from hubbub.project.figures.basis import gather_basis
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import By, breakdowns, column_name, is_of_time, is_period
from hubbub.project.figures.planning import fitting_period
from hubbub.project.figures.regression import Model, observations
from hubbub.project.tree import Tree
from hubbub.report import statements
from hubbub.report.basis import Basis
from hubbub.store.filters import Filter
from hubbub.store.outline import read_outlines


@checked
@dataclass(frozen=True)
class Plan:
    """Which figures a report, or a replication folder, holds.

    `task_id` keeps to one task, with those above and below it. `by` names periods and columns to
    break shares down by; a pair among them is crossed. With no period, one is chosen that the audit
    has enough labels for. `where`, `count`, `weight` and `smooth` are as in `shares`. `compare`
    adds the difference between two sets of posts. `regress` is a formula, or a list of formulas or
    of `Project.regress`'s arguments as dicts. `anonymous` leaves out all post text and authors.
    """

    task_id: int | None = None
    by: str | Sequence[By] | None = None
    where: Filter | None = None
    zone: str = "UTC"
    anonymous: bool = False
    count: str = "posts"
    weight: str | None = None
    smooth: bool = False
    compare: tuple[Filter, Filter] | None = None
    regress: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any] | Model] = ()

    @property
    def models(self) -> list[Model]:
        one = isinstance(self.regress, str | Mapping)
        return [Model.of(each) for each in ([self.regress] if one else self.regress)]  # type: ignore[arg-type]


@dataclass(frozen=True)
class Planned:
    """One task's part of a plan."""

    figures: Figures
    zone: str = "UTC"
    breakdowns: Sequence[By] = ()
    compare: tuple[Filter, Filter] | None = None
    models: list[Model] = field(default_factory=list)

    @cached_property
    def basis(self) -> Basis:
        return gather_basis(self.figures, self.zone)


def plan_tasks(tree: Tree, plan: Plan) -> tuple[list[Planned], list[str]]:
    """The tasks that have figures, and a remark on each thing that is left out."""
    time_zone(plan.zone)
    posts, planned = tree.collection.posts, []
    splits, left_out = _breakdowns(tree.collection, plan)
    how: dict[str, Any] = {"weight": plan.weight, "smooth": plan.smooth}
    for task in chosen_tasks(tree, plan.task_id):
        figures = Figures(tree, task, plan.count, among=plan.where, anonymous=plan.anonymous, **how)
        level = figures.level
        if not figures.has_figures:
            left_out.append(statements.untaught(level.outline.name))
            continue
        own = splits
        if not any(is_period(posts, name) for names in splits for name in names):
            own = [[period] for period in [fitting_period(figures, plan.zone)] if period] + splits
        sides = plan.compare or ()
        has_sides = all((figures.narrowed(side) & level.frame).any() for side in sides)
        planned.append(Planned(figures, plan.zone, own, plan.compare if has_sides else None))
    for model in plan.models:
        owner = _owner(planned, model, plan.task_id)
        if plan.anonymous and _names_people(owner.figures, model, plan.zone):
            left_out.append("A regression is left out: its terms could identify people.")
        else:
            owner.models.append(model)
    return planned, left_out


def _breakdowns(collection: Collection, plan: Plan) -> tuple[list[list[str]], list[str]]:
    """Those with a period first, and a remark on each that is left out."""
    posts, kept, left_out = collection.posts, [], []
    for by in [plan.by] if isinstance(plan.by, str) else plan.by or []:
        names = breakdowns(posts, by)
        columns = [column_name(posts, name) for name in names if not is_of_time(posts, name)]
        if private := [c for c in columns if plan.anonymous and privacy.is_private(collection, c)]:
            left_out.append(f"The breakdown by {private[0]} is left out: it could identify people.")
        elif names and names not in kept:
            kept.append(names)
    return sorted(kept, key=lambda names: not is_period(posts, names[0])), left_out


def _owner(planned: list[Planned], model: Model, task_id: int | None) -> Planned:
    """The task whose class a formula names. The one that was asked for comes first."""
    key = class_key(model.outcome)
    found = [each for each in planned if key in map(class_key, each.figures.level.outline.names)]
    found = [each for each in found if each.figures.level.id == task_id] or found
    if len(found) != 1:
        problem = "Several tasks have" if found else "No task here has"
        raise HubbubError(f"{problem} a class {model.outcome!r}. Name the regression's task.")
    return found[0]


def _names_people(figures: Figures, model: Model, zone: str) -> bool:
    seen = observations(figures, model, zone)
    return any(
        privacy.names_people(figures.collection, each.column, seen.values[each.name], seen.rows)
        for each in seen.formula.variables
    )


def chosen_tasks(tree: Tree, task_id: int | None) -> list[int]:
    if task_id is None:
        return [each.id for each in read_outlines(tree.collection.store) if each.kind != "targets"]
    levels = levels_of(tree, task_id)
    above = {task: [each.id for each in level.lineage] for task, level in levels.items()}
    return [task for task in levels if task in above[task_id] or task_id in above[task]]
