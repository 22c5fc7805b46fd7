"""Vega-Lite specs for a table of shares. The Report page and the report file draw the same ones."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from hubbub.files.charts import GREY
from hubbub.report.basis import AUDITED, SMOOTHED, TOO_FEW
from hubbub.report.wording import group_text, share_text
from hubbub.store.outline import Outline
from hubbub.store.periods import PERIODS

Spec = dict[str, Any]

MOST_CLASSES = 12  # Beyond this, a chart shows the largest; its table has them all.
MOST_CROSSED_CLASSES = 4
GAP = 22
_UNFIT_FOR_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_MODELS_OWN = {"color": GREY, "strokeWidth": 1.4, "strokeDash": [1, 3], "strokeCap": "round"}
FEWEST_TO_DRAW = 20  # A line through the model's count of fewer posts would be all spikes.
_ABOUT = [
    {"field": "group", "title": "Among"},
    {"field": "text", "title": "Share"},
    {"field": "counted", "title": "Uncorrected"},
    {"field": "denominator", "title": "Out of", "format": ","},
    {"field": "labels", "title": "Audit labels"},
    {"field": "basis", "title": "Basis"},
]


def answer_colours(outline: Outline) -> list[str]:
    """The classes' colours, and then that of "can't tell"."""
    return [*(entry.colour for entry in outline.classes), "#b4bac6"]


def room_for(names: Iterable[str], most: int) -> int:
    """Pixels for an axis's labels. Capitals are wider than other letters, and ideographs more."""

    def width(character: str) -> int:
        if unicodedata.east_asian_width(character) in "WF":
            return 13
        return 10 if character.isupper() or character in "mw@%" else 7

    return min(24 + max(sum(map(width, name)) for name in names), most)


def overall_chart(shares: pl.DataFrame, colours: list[str], width: int) -> Spec:
    values = _values(shares, None)
    for value in values:
        value |= {"colour": colours[value["position"]], "end": value["high"] or value["estimate"]}
    values = [v for v in values if v["position"] in _largest(shares, 2 * MOST_CLASSES)]
    names = room_for([value["class"] for value in values], min(230, width // 2))
    axis = {"title": None, "ticks": False, "domain": False, "labelFontSize": 13}
    # Room for the names in a wider font than they were measured in.
    axis |= {"labelLimit": names - 10, "labelPadding": 10, "minExtent": names}
    width -= names + 10
    top = _top(shares) * width / max(width - 120, 60)  # Leaves room for the figures by the bars.
    x = _share("estimate", top) | {"axis": None}
    limits = {"x": {"field": "low", "type": "quantitative"}, "x2": {"field": "high"}}
    return {
        "width": width,
        "height": {"step": 34},
        "data": {"values": values},
        "encoding": {"y": _names("class", axis)},
        "layer": [
            {
                "mark": {"type": "bar", "size": 20, "cornerRadiusEnd": 3},
                "encoding": {
                    "x": x,
                    "color": {"field": "colour", "type": "nominal", "scale": None},
                    "opacity": {"condition": {"test": "datum.solid", "value": 0.85}, "value": 0.4},
                },
            },
            {"mark": {"type": "rule", "strokeWidth": 1.5}, "encoding": limits},
            {
                "mark": {"type": "text", "align": "left", "dx": 8, "fontSize": 13},
                "encoding": {
                    "x": {"field": "end", "type": "quantitative"},
                    "text": {"field": "text"},
                },
            },
        ],
    }


def time_chart(shares: pl.DataFrame, colours: list[str], width: int, period: str) -> Spec:
    """A panel for each class, and one for the denominator. Lines break where a period is empty.

    If the table has a `part` column, each part gets a row of smaller panels instead.
    """
    kind = shares.schema.get("part")
    parts = kind.categories.to_list() if isinstance(kind, pl.Enum) else []
    is_crossed = bool(parts)
    shares = shares.with_columns(part=pl.col("part").to_physical() if is_crossed else 0)
    clock = pl.col("group").dt.replace_time_zone(None)
    shown = shares.filter(pl.col("estimate").is_not_null()).with_columns(
        start=clock.dt.epoch("ms"), end=clock.dt.offset_by(PERIODS[period][0]).dt.epoch("ms")
    )
    gaps = pl.col("start") > pl.col("end").shift()
    breaks = gaps | (pl.col("basis") != pl.col("basis").shift()) | (pl.col("basis") == TOO_FEW)
    is_sparse = (pl.col("basis") == TOO_FEW) & (pl.col("denominator") < FEWEST_TO_DRAW)
    half = (pl.col("end") - pl.col("start")) // 2
    shown = shown.with_columns(
        # A period's point stands on the tick that names it, in the middle of its bar.
        left=pl.col("start") - half,
        right=pl.col("end") - half,
        uncorrected=pl.when(~is_sparse).then("uncorrected"),
        stretch=gaps.fill_null(False).cum_sum().over("class", "part"),
        run=breaks.fill_null(False).cum_sum().over("class", "part"),
    ).with_columns(alone=pl.len().over("class", "part", "run") == 1)
    positions = _largest(shares, MOST_CLASSES - 1)
    columns = 1 if width < 560 else 2 if len(positions) <= 3 or width < 840 else 3
    if is_crossed:
        positions = _largest(shares, MOST_CROSSED_CLASSES)
        columns = len(positions) if width >= 150 * len(positions) else 1
    size = {
        "width": (width - GAP * (columns - 1)) // columns - 50,
        "height": 90 if is_crossed else 150,
    }
    first, last = _moment(shown["left"].min()), _moment(shown["right"].max())
    scale = {"type": "utc", "domainMin": first, "domainMax": last}
    axis = period_axis(shown["group"], period, size["width"])
    x = {"field": "start", "type": "temporal", "scale": scale, "axis": axis}
    top, dot = _top(shares), 34 if shares["group"].n_unique() <= 50 else 8
    y, run = _share("estimate", top), {"field": "run"}
    limits = {"y": _share("low", top), "y2": {"field": "high"}}
    by_model = {"y": _share("uncorrected", top), "detail": {"field": "stretch"}}
    dash = {"condition": {"test": "datum.solid", "value": [1, 0]}, "value": [3, 3]}

    def panel(position: int, name: str, part: int = 0) -> Spec:
        colour = colours[position]
        band = {"color": colour, "opacity": 0.2}
        line = {"type": "line", "color": colour, "strokeWidth": 1.8}
        layers = [
            {"mark": {"type": "line", **_MODELS_OWN}, "encoding": by_model},
            {"mark": {"type": "area", **band}, "encoding": {**limits, "detail": run}},
            {
                "transform": [{"filter": "datum.alone"}],
                "mark": {"type": "rule", "strokeWidth": 6 if dot > 10 else 2, "color": colour},
                "encoding": limits | {"opacity": _faint(0.2), "tooltip": _ABOUT},
            },
            {"mark": line, "encoding": {"y": y, "detail": run, "strokeDash": dash}},
            _points(colour, dot, {"y": y}),
        ]
        frame = _panel(position, f"{parts[part]} · {name}" if is_crossed else name)
        frame["transform"].append({"filter": f"datum.part == {part}"})
        return {**frame, **size, "encoding": {"x": x}, "layer": layers}

    values = [v for v in _values(shown, period) if v["position"] in (0, *positions)]
    if is_crossed:
        present = shown["part"].unique().sort()
        panels = [panel(*pair, part) for part in present for pair in positions.items()]
        return _grid(values, panels, columns)

    posts = {"field": "denominator", "type": "quantitative"}
    posts_axis = {"title": None, "tickCount": 4, "format": ",d", "domain": False, "ticks": False}
    volume = {
        **_panel(0, "Out of how many"),
        **size,
        "mark": {"type": "rect", "color": GREY, "opacity": 0.55},
        "encoding": {
            "x": x | {"field": "left"},
            "x2": {"field": "right"},
            "y": posts | {"axis": posts_axis | {"minExtent": 34, "labelPadding": 5}},
            "y2": {"datum": 0},
            "tooltip": [_ABOUT[0], *_ABOUT[3:]],
        },
    }
    panels = [*(panel(*pair) for pair in positions.items()), volume]
    return _grid(values, panels, columns)


def group_chart(shares: pl.DataFrame, colours: list[str], width: int) -> Spec:
    """A panel for each class, with a row for each group."""
    positions = _largest(shares, MOST_CLASSES)
    names = room_for(shares["group"], min(220, width // 3))
    rows = -(-len(positions) // max((width - names) // 115, 1))
    columns = -(-len(positions) // rows)
    top = _top(shares)
    x = _share("estimate", top)
    x["axis"] |= {"tickCount": 2 if columns > 3 else 4, "labelFlush": True, "minExtent": 0}

    tick = {"type": "tick", "color": GREY, "size": 12, "thickness": 1.2}

    def panel(turn: int, position: int, name: str) -> Spec:
        axis = {"title": None, "ticks": False, "domain": False, "labelFontSize": 12}
        axis |= {"labelLimit": names - 10, "labelPadding": 8, "labels": turn % columns == 0}
        axis["minExtent"] = names if axis["labels"] else 0
        panel_width = (width - names - GAP * (columns - 1)) // columns - 4
        rule = {"type": "rule", "color": colours[position], "strokeWidth": 5}
        limits = {"x": x | {"field": "low"}, "x2": {"field": "high"}, "opacity": _faint(0.3)}
        return {
            **_panel(position, name, panel_width),
            "width": panel_width,
            "height": {"step": 20},
            "encoding": {"y": _names("group", axis)},
            "layer": [
                {"mark": tick, "encoding": {"x": x | {"field": "uncorrected"}}},
                {"mark": rule, "encoding": limits | {"tooltip": _ABOUT}},
                _points(colours[position], 46, {"x": x}),
            ],
        }

    panels = [panel(turn, *pair) for turn, pair in enumerate(positions.items())]
    values = [value for value in _values(shares, None) if value["position"] in positions]
    return _grid(values, panels, columns)


def titled(spec: Spec, title: str, caption: str) -> Spec:
    """For a chart that travels alone: it says what it counts, and what its bands are."""
    heading = {
        "text": textwrap.wrap(fit_for_svg(title), 90),
        "subtitle": textwrap.wrap(fit_for_svg(caption), 130),
        "anchor": "start",
        "frame": "bounds",
        "fontSize": 15,
        "subtitleFontSize": 12,
        "subtitleColor": "#5b6472",
        "subtitlePadding": 6,
        "offset": 16,
    }
    return spec | {"title": heading}


def _grid(values: list[dict[str, Any]], panels: list[Spec], columns: int) -> Spec:
    # Rows of rows, because a wrapping "concat" draws nothing under the pages' security policy.
    starts = range(0, len(panels), columns)
    rows = [{"spacing": GAP, "hconcat": panels[start : start + columns]} for start in starts]
    return {"data": {"values": values}, "spacing": GAP, "vconcat": rows}


def _values(shares: pl.DataFrame, period: str | None) -> list[dict[str, Any]]:
    positions = {name: i for i, name in enumerate(shares["class"].unique(maintain_order=True))}
    values = shares.drop("of", "posts", "unaudited").to_dicts()
    for value in values:
        value |= {
            "position": positions[value["class"]],
            "solid": value["basis"] in (AUDITED, SMOOTHED),
            "vague": value["basis"] == TOO_FEW,
            "class": fit_for_svg(value["class"]),
            "group": fit_for_svg(group_text(value["group"], period)),
            "text": share_text(value["estimate"], value["low"], value["high"]),
            "counted": share_text(value["uncorrected"]),
        }
    return values


def _largest(shares: pl.DataFrame, most: int) -> dict[int, str]:
    """The names of up to so many classes, by position."""
    sizes = shares.group_by("class", maintain_order=True).agg(pl.col("posts").sum())
    kept = sizes.with_row_index().top_k(most, by="posts").sort("index")
    return dict(kept.select("index", "class").iter_rows())


def _top(shares: pl.DataFrame) -> float:
    """One group with too few labels, which could be anything, must not flatten the rest."""
    counts_here = (pl.col("basis") != TOO_FEW) | (pl.col("basis") == TOO_FEW).all()
    highs, counts = (pl.when(counts_here).then(name) for name in ("high", "uncorrected"))
    top = shares.select(pl.max_horizontal(highs, counts, "estimate").max()).item()
    return min(1.0, 1.04 * (top or 1))


def period_axis(starts: pl.Series, period: str, width: int) -> Spec:
    """Ticks on every so many periods, as close as their labels allow."""
    clock: Any = starts.dt.replace_time_zone(None)
    first, last = clock.min(), clock.max()
    form = {"year": "%Y", "month": "%b %Y"}.get(period, "%-d %b")
    if period in ("minute", "hour"):
        form = "%H:%M" if first.date() == last.date() else "%-d %b %H:%M"
    elif period in ("day", "week") and first.year != last.year:
        form += " %Y"
    room = max(width // (9 * len(form) + 16), 2)
    one, length = PERIODS[period]
    apart = (last - first) // length // room + 1
    moments = pl.datetime_range(first, last, f"{apart}{one.removeprefix('1')}", eager=True)
    ticks = list(map(_moment, moments.dt.epoch("ms")))
    return {"title": None, "grid": False, "format": form, "values": ticks, "labelFlush": False}


def _moment(milliseconds: Any) -> Spec:
    """Under the pages' security policy, Vega would read a plain number as a year."""
    at = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    day = {"year": at.year, "month": at.month, "date": at.day}
    return day | {"hours": at.hour, "minutes": at.minute, "seconds": at.second, "utc": True}


def _share(field: str, top: float) -> Spec:
    axis = {"title": None, "format": ".0%" if top > 0.04 else ".1%", "tickCount": 4}
    axis |= {"domain": False, "ticks": False, "minExtent": 34, "labelPadding": 5}
    scale = {"domain": [0, top], "clamp": True, "nice": False}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}


def _names(field: str, axis: Spec) -> Spec:
    return {"field": field, "type": "nominal", "sort": None, "axis": axis}


def _panel(position: int, name: str, limit: int = 240) -> Spec:
    lines = textwrap.wrap(fit_for_svg(name), max(limit // 7, 8), max_lines=2, placeholder="…")
    title = {
        "text": lines,
        "anchor": "start",
        "frame": "group",
        "fontSize": 12,
        "limit": limit + GAP,
    }
    return {"title": title, "transform": [{"filter": f"datum.position == {position}"}]}


def _points(colour: str, size: int, encoding: Spec) -> Spec:
    """Hollow where the audit does not stand fully behind the figure."""
    solid = {"condition": {"test": "datum.solid", "value": 1}, "value": 0}
    mark = {"type": "point", "size": size, "stroke": colour, "strokeWidth": 1.2, "fill": colour}
    return {
        "transform": [{"filter": "!datum.vague"}],
        "mark": mark | {"opacity": 1},
        "encoding": encoding | {"fillOpacity": solid, "tooltip": _ABOUT},
    }


def _faint(opacity: float) -> Spec:
    return {"condition": {"test": "datum.vague", "value": opacity / 2.5}, "value": opacity}


def fit_for_svg(text: str) -> str:
    return _UNFIT_FOR_XML.sub(" ", text)
