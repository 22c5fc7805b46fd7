"""A task of targets in the report: sentiment by target and over time, as the tagger counts it."""

from functools import partial
from typing import Any

import polars as pl

from hubbub.plurals import counted
from hubbub.progress import Progress
from hubbub.project.figures.privacy import describe_publicly, public_words
from hubbub.project.reporting.plan import Plan
from hubbub.project.targets import mentions, tagging
from hubbub.project.targets.task import TargetTask
from hubbub.project.tree import Tree
from hubbub.report.charts import Spec, fit_for_svg, period_axis, room_for
from hubbub.report.exhibit import Exhibit
from hubbub.report.page import TargetsSection
from hubbub.store.filters import Filter

MOST_TARGETS = 20


def targets_section(tree: Tree, task: TargetTask, plan: Plan, progress: Progress) -> TargetsSection:
    zone, anonymous, where = plan.zone, plan.anonymous, plan.where or Filter()
    found, classes = task.mentions(progress=progress), task.classes
    among = task.pool() & tree.meeting(where)
    found = found.filter(among[found["post"].to_numpy()])
    counts = mentions.by_target(found, classes)
    if anonymous:
        groups = task.collection.posts.groups[found["post"].to_numpy()]
        texts = found.with_columns(group=groups).group_by("target").agg(pl.col("group").n_unique())
        public = public_words(task.collection, texts["target"], texts["group"])
        counts = counts.filter(pl.col("target").is_in(public))
    counts = counts.head(MOST_TARGETS * len(classes))
    bars = mentions.over_time(task.teaching, found, None, None, zone, among)

    outline, pool = task.outline, int(among.sum())
    describe = partial(describe_publicly, task.collection) if anonymous else str
    of = "; ".join(map(describe, filter(None, (task.where, where)))) or str(where)
    caption = f"Posts, out of {pool:,} ({of}). The tagger's own counts, uncorrected."
    colours = [entry.colour for entry in outline.classes]
    scale = {"domain": list(map(fit_for_svg, classes)), "range": colours}
    exhibits = []
    if len(counts):
        each = counts.group_by("target", maintain_order=True).agg("posts", pl.first("target_posts"))
        rows = [[name, *map("{:,}".format, [*posts, total])] for name, posts, total in each.rows()]
        title, table = f"{outline.name}, by target", counts.with_columns(pool_posts=pool)
        header, chart = ["Target", *classes, "Posts that name it"], partial(_bars, counts, scale)
        exhibits.append(Exhibit(title, caption, table, header, rows, chart, is_folded=True))
    if len(bars):
        title = f"{outline.name}, by {bars['period'][0]} ({zone})"
        table, chart = bars.with_columns(pool_posts=pool), partial(_lines, bars, scale)
        exhibits.append(Exhibit(title, caption, table, chart=chart))
    methods = (
        f"For “{outline.name}” ({of}), Hubbub's {'accurate' if task.accurate else 'fast'} span "
        f"tagger was taught with {counted(len(tagging.marked(task.teaching)), 'marked post')}. "
        "Its counts were not audited, and have no interval."
    )
    return TargetsSection(outline, exhibits, methods)


def _fitting(width: int) -> Spec:
    return {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}


def _values(table: pl.DataFrame, *names: str) -> dict[str, Any]:
    rows = table.to_dicts()
    return {"values": [row | {name: fit_for_svg(row[name]) for name in names} for row in rows]}


def _bars(counts: pl.DataFrame, scale: Spec, width: int) -> Spec:
    axis = {"title": None, "ticks": False, "domain": False, "labelFontSize": 12}
    names = room_for(counts["target"], min(220, width // 3))
    axis |= {"labelLimit": names - 10, "labelPadding": 8, "minExtent": names}
    return {
        **_fitting(width),
        "height": {"step": 24},
        "data": _values(counts.with_row_index(), "target", "label"),
        "mark": {"type": "bar", "size": 16},
        "encoding": {
            "y": {"field": "target", "type": "nominal", "sort": None, "axis": axis},
            "x": {"field": "posts", "type": "quantitative", "title": None},
            "color": {"field": "label", "scale": scale},
            "order": {"field": "index"},
        },
    }


def _lines(bars: pl.DataFrame, scale: Spec, width: int) -> Spec:
    clock = pl.col("start").dt.replace_time_zone(None).dt.epoch("ms")
    return {
        **_fitting(width),
        "height": 200,
        "data": _values(bars.select(clock, "label", "posts"), "label"),
        "mark": {"type": "line", "strokeWidth": 1.8},
        "encoding": {
            "x": {
                "field": "start",
                "type": "temporal",
                "scale": {"type": "utc"},
                "axis": period_axis(bars["start"], bars["period"][0], width),
            },
            "y": {"field": "posts", "type": "quantitative", "title": None},
            "color": {"field": "label", "scale": scale},
            "strokeDash": {"field": "label", "scale": {"domain": scale["domain"]}},
        },
    }
