"""A task's shares: overall, over time, by group, or by two of those crossed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from hubbub.errors import HubbubError
from hubbub.plurals import counted
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import By, Groups, breakdowns, is_of_time, is_period
from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report import charts, statements
from hubbub.report.basis import AUDITED, PARTLY, SMOOTHED, TOO_FEW, UNCORRECTED, Basis
from hubbub.report.exhibit import Cell, Exhibit
from hubbub.report.wording import group_text, share_text

TOP_GROUPS, TOP_CROSSED = 30, 7
FEW_LABELS = 30
_SEVERAL = "A post can have several classes or none, so shares need not add up to 100%."
_MEANINGS = {
    UNCORRECTED: "only posts that the audit could not draw, so the figure is the model's own "
    "count, with no interval",
    PARTLY: "some posts that the audit could not draw, so the interval allows those to be anything",
    TOO_FEW: "too few audit labels to say anything, so only the interval is drawn",
}


@dataclass(frozen=True)
class Breakdown:
    """With neither a period nor a column, the overall shares."""

    shares: pl.DataFrame
    period: str | None = None
    column: str | None = None
    crossed: str | None = None  # A second breakdown. The table's next two columns are then theirs.
    parts: tuple[str, ...] = ()  # Its groups, in order.
    untimed: int = 0  # Posts that are in no period.
    is_timed: bool = False  # Whether the time zone matters.


def exhibits(planned: Planned) -> Iterator[Exhibit]:
    every = (shares_exhibit(planned, by) for by in planned.breakdowns)
    return (exhibit for exhibit in every if exhibit.chart)


FIGURE = FigureKind("How the shares vary", exhibits, place=10, has_panel=False)


def shares_exhibit(planned: Planned, by: By, every_group: bool = False) -> Exhibit:
    figures = planned.figures
    breakdown, basis = _breakdown(figures, by, planned.zone, every_group), planned.basis
    names = [breakdown.period or breakdown.column, breakdown.crossed]
    split = " and ".join(name.replace("hour_of_day", "hour of the day") for name in names if name)
    zone = f" ({basis.zone})" if breakdown.is_timed else ""
    heading = f"{split[0].upper() + split[1:]}{zone}" if zone else split or "Among"
    chart = partial(_chart, basis, breakdown, charts.answer_colours(figures.level.outline))
    return Exhibit(
        title=f"{basis.task}, by {split}{zone}" if split else f"{basis.task}, overall",
        caption=_caption(basis, breakdown),
        table=breakdown.shares,
        header=[heading, *figures.classes, "Out of", "Audit labels"],
        rows=list(_rows(breakdown, len(figures.classes))),
        chart=chart if breakdown.shares["estimate"].count() else None,
        cautions=_cautions(basis, breakdown),
        is_folded=True,
    )


def report_groups(figures: Figures, by: By, zone: str, every_group: bool = False) -> Groups:
    """Any period comes first, and a column has no more values than a chart can show."""
    posts = figures.collection.posts
    names = sorted(breakdowns(posts, by), key=lambda name: not is_period(posts, name))
    if len(names) == 2 and is_period(posts, names[1]):
        raise HubbubError("Cross a period with a column, the weekday or the hour of the day.")
    top = TOP_GROUPS if len(names) == 1 else TOP_CROSSED
    return figures.groups(names, zone, None if every_group else top)


def _breakdown(figures: Figures, by: By, zone: str, every_group: bool) -> Breakdown:
    posts = figures.collection.posts
    if not (names := breakdowns(posts, by)):
        return Breakdown(figures.overall)
    groups = report_groups(figures, names, zone, every_group)
    first, *others = [part for part, _ in groups.crossed] or [groups]
    is_timed = any(is_of_time(posts, name) for name in names)
    return Breakdown(
        figures.table(groups),
        period=first.period,
        column=None if first.period else first.name,
        crossed=others[0].name if others else None,
        parts=tuple(others[0].labels.unique(maintain_order=True)) if others else (),
        untimed=int(posts.times.is_null().to_numpy()[figures.chosen].sum()) if is_timed else 0,
        is_timed=is_timed,
    )


def _rows(breakdown: Breakdown, classes: int) -> Iterator[list[str | Cell]]:
    """One for each group. The table has a row for each of its classes."""
    rows = breakdown.shares.to_dicts()
    for start in range(0, len(rows), classes):
        own, first = rows[start : start + classes], rows[start]
        warning = "" if first["basis"] in (AUDITED, SMOOTHED) else first["basis"]
        yield [
            Cell(group_text(first["group"], breakdown.period), warning=warning),
            *(share_text(row["estimate"], row["low"], row["high"]) for row in own),
            f"{first['denominator']:,}",
            f"{first['labels']:,}",
        ]


def _chart(basis: Basis, breakdown: Breakdown, colours: list[str], width: int) -> charts.Spec:
    shares, period = breakdown.shares, breakdown.period
    if breakdown.crossed:
        first, second = shares[:, 1], shares[:, 2]
        shares = shares.drop(first.name, second.name)
        if period:
            parts = pl.Enum(breakdown.parts)
            shares = shares.with_columns(group=first, part=second.cast(parts))
    if period:
        return charts.time_chart(shares, colours, width, period)
    if breakdown.column:
        return charts.group_chart(shares, colours, width)
    spec = charts.overall_chart(shares, colours, width)
    if basis.multilabel:  # Classes that don't divide a whole have no order.
        spec["data"]["values"].sort(key=lambda bar: -(bar["estimate"] or 0))
    return spec


def _caption(basis: Basis, breakdown: Breakdown) -> str:
    kinds, is_split = breakdown.shares["basis"], bool(breakdown.period or breakdown.column)
    text = (
        f"Share of {basis.of}. "
        if is_split or kinds.is_empty()
        else f"{statements.out_of(basis)}. "
    )
    if basis.multilabel:
        text += f"{_SEVERAL} "
    marks = "Bands" if breakdown.period else "Bars" if is_split else "Lines"
    intervals = f"{marks} are 95% intervals."
    if is_split and basis.is_smoothed:
        each = "groups" if breakdown.crossed or not breakdown.period else f"{breakdown.period}s"
        intervals = f"The shares are smoothed. {marks} are 95% intervals that hold on average "
        intervals += f"over the {each}, not for each."
    if is_split and breakdown.shares["uncorrected"].count():
        own = "Dotted lines" if breakdown.period else "Grey ticks"
        intervals += f" {own} are the model's own counts."
    return text + statements.rests_on(basis, set(kinds), intervals, "Hollow points" * is_split)


def _cautions(basis: Basis, breakdown: Breakdown) -> list[str]:
    """What a reader must know about a table's groups."""
    if not (breakdown.period or breakdown.column):
        return list(filter(None, [statements.uncounted(basis)]))
    noun = breakdown.period if breakdown.period and not breakdown.crossed else "group"
    groups = breakdown.shares.unique("group")
    notes = []
    if not (groups["basis"] == UNCORRECTED).all():  # Or else the whole task is marked so.
        for kind, meaning in _MEANINGS.items():
            if found := int((groups["basis"] == kind).sum()):
                notes.append(f"{counted(found, noun)} hold{'s' * (found == 1)} {meaning}.")
        median = groups["labels"].sort()[(len(groups) - 1) // 2]
        if len(groups) > 1 and median < FEW_LABELS and not basis.is_smoothed:
            notes.append(
                f"A typical {noun} has {counted(median, 'audit label')}, so intervals are wide: "
                "small differences may be chance."
            )
    if breakdown.untimed:
        notes.append(f"Posts with no time are left out here; there are {breakdown.untimed:,}.")
    return notes
