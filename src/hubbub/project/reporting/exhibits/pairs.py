"""How often the classes of a multi-label task come together."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.plurals import counted
from hubbub.project.figures.figures import Figures
from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report import statements
from hubbub.report.basis import TOO_FEW
from hubbub.report.charts import Spec, fit_for_svg, room_for
from hubbub.report.exhibit import Exhibit
from hubbub.report.wording import share_text

MOST_CLASSES = 12  # Unless they are named. Each pair takes an estimate of its own.
BOTH, ONLY_FIRST, ONLY_SECOND = range(3)
_SHARE = ("estimate", "low", "high")
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("class", "also"), str),
    **dict.fromkeys((*_SHARE, "within", "within_low", "within_high"), float),
    **dict.fromkeys(("basis", "within_basis"), str),
}
_ABOUT = [
    {"field": "class", "title": "Of posts with"},
    {"field": "also", "title": "Also have"},
    {"field": "text", "title": "Share"},
    {"field": "both", "title": "Both, of all posts"},
    {"field": "within_basis", "title": "Basis"},
]


def co_occurrence(figures: Figures, classes: Sequence[str] | None = None) -> pl.DataFrame:
    """A row for each ordered pair of `classes`, which by default are the twelve commonest.

    `estimate`, `low` and `high` are the share of posts that have both `class` and `also`. `within`,
    with `_low` and `_high`, is the share of those with `class` that have `also` too.
    """
    outline = figures.level.outline
    if not outline.multilabel:
        raise HubbubError(f"{outline.name} gives each post one class, so none come together.")
    if classes is None:
        shares = figures.overall.head(len(outline.classes))
        classes = shares.top_k(MOST_CLASSES, by="estimate")["class"].to_list()
    classes = [classes] if isinstance(classes, str) else classes
    positions = sorted({outline.classes.index(outline.find(name)) for name in classes})
    everyone, rows = figures.selection(figures.in_play), {}
    for first, second in combinations(positions, 2):
        pair = figures.of_view(figures.level.view(first, second))
        for _, both in pair.each_group(everyone):
            for own, other, alone in (first, second, ONLY_FIRST), (second, first, ONLY_SECOND):
                among = pair.of_view(pair.level, [BOTH, alone])
                within = dict(among.each_group(everyone)).get(0)
                rows[own, other] = [
                    *(outline.names[own], outline.names[other]),
                    *(getattr(both.ratio, name)[BOTH] for name in _SHARE),
                    *(within and getattr(within.ratio, name)[BOTH] for name in _SHARE),
                    *(both.basis, within.basis if within else both.basis),
                ]
    table = pl.DataFrame([rows[pair] for pair in sorted(rows)], _COLUMNS, orient="row")
    return table.fill_nan(None).with_columns(of=pl.lit(figures.denominator()))


def pairs_exhibit(planned: Planned) -> Exhibit:
    pairs, basis = co_occurrence(planned.figures), planned.basis
    names = pairs["class"].unique(maintain_order=True).to_list()
    cells = [
        row
        | {"text": share_text(row["within"], row["within_low"], row["within_high"])}
        | {"both": share_text(row["estimate"], row["low"], row["high"])}
        for row in pairs.to_dicts()
    ]
    texts = {(cell["class"], cell["also"]): cell["text"] for cell in cells}
    caption = "Of the posts with each row's class, the share that have the column's too. "
    caption += f"Among {basis.of}. "
    kinds = {basis.kind, *pairs["basis"]}
    caption += statements.rests_on(basis, kinds, "Under each share is its 95% interval.")
    cautions = list(filter(None, [statements.uncounted(basis)]))
    if vague := pairs.filter(within_basis=TOO_FEW).height:
        cautions.append(
            f"In {counted(vague, 'cell')} the row's class has too few audit labels to say "
            "anything, so only the interval is given."
        )
    return Exhibit(
        title=f"{basis.task}: classes that come together",
        caption=caption,
        table=pairs,
        header=["Of posts with", *names],
        rows=[[name, *(texts.get((name, also), "") for also in names)] for name in names],
        chart=partial(_grid, cells, names) if pairs["within"].count() else None,
        cautions=cautions,
        is_folded=True,
    )


def exhibits(planned: Planned) -> Iterator[Exhibit]:
    if (exhibit := pairs_exhibit(planned)).chart:
        yield exhibit


FIGURE = FigureKind(
    "Classes that come together",
    exhibits,
    applies=lambda planned: planned.figures.level.outline.multilabel,
    is_slow=True,
)


def _in_grid(cell: dict) -> dict:
    is_vague = cell["within_basis"] == TOO_FEW
    figure, _, interval = cell["text"].partition(" ")
    return cell | {
        **{name: fit_for_svg(cell[name]) for name in ("class", "also")},
        "figure": "" if is_vague else figure,
        "interval": interval.strip("()"),
        "shade": 0 if is_vague else cell["within"] or 0,
    }


def _grid(cells: list[dict], names: list[str], width: int) -> Spec:
    cells = list(map(_in_grid, cells))
    margin = room_for(names, min(200, width // 3))
    step = max(min((width - margin) // len(names), 110), 54)
    axis = {"title": None, "ticks": False, "domain": False, "labelFontSize": 12, "labelPadding": 6}
    is_tight = 7 * max(map(len, names)) > step
    across = axis | {"orient": "top", "labelAngle": -30 * is_tight, "labelLimit": 160}
    across |= {"labelAlign": "left" if is_tight else "center"}
    down = axis | {"labelLimit": margin - 10, "minExtent": margin}
    place = {"type": "nominal", "scale": {"domain": list(map(fit_for_svg, names))}}
    shade = {"field": "shade", "type": "quantitative", "legend": None}
    top = max(0.25, *(cell["shade"] for cell in cells))
    return {
        "width": {"step": step},
        # A caption that is wider than the grid needs room, in case its font is wider than measured.
        "padding": {"right": min(max(width - margin - step * len(names), 0), 120)},
        "height": {"step": 38},
        "data": {"values": cells},
        "encoding": {
            "x": {"field": "also", **place, "axis": across},
            "y": {"field": "class", **place, "axis": down},
            "tooltip": _ABOUT,
        },
        "layer": [
            {
                "mark": {"type": "rect", "color": "#3b74d9", "width": step - 3, "height": 35},
                "encoding": {
                    "opacity": shade | {"scale": {"domain": [0, top], "range": [0.04, 0.5]}}
                },
            },
            {
                "mark": {"type": "text", "dy": -6, "fontSize": 13, "fontWeight": 600},
                "encoding": {"text": {"field": "figure"}},
            },
            {
                "mark": {"type": "text", "dy": 9, "fontSize": 10},
                "encoding": {"text": {"field": "interval"}},
            },
        ],
    }
