"""A regression as people read it: its table, plot, caption and methods."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import exp, floor, log10
from typing import Any

import polars as pl

from hubbub.files.charts import GREY, PALETTE, save_chart
from hubbub.plurals import counted
from hubbub.project.figures.regression import Model, Regression, fit_model
from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report import charts, statements
from hubbub.report.basis import AUDITED, TOO_FEW, Basis
from hubbub.report.exhibit import Exhibit
from hubbub.report.wording import listed

FEW_CLUSTERS = 20
_OF_TIME = {"hour": "the hour of the day, 0 to 23", "days": "the days since the first post"}


class RegressionTable(pl.DataFrame):
    """A row for each `term`: `estimate`, `se`, `low`, `high`, `p_value` and `basis`."""

    exhibit: Exhibit  # Its title, caption and rows, as the report has them.

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return self.exhibit.methods

    def save_chart(self, path: str | os.PathLike[str]) -> None:
        """Plot the coefficients, to .svg, .png or .pdf."""
        save_chart(self.exhibit.standalone(), os.fspath(path))


def regression_table(planned: Planned, model: Model) -> RegressionTable:
    found, _ = fit_model(planned.figures, model, planned.zone)
    table = RegressionTable(found.coefficients)
    table.exhibit = _exhibit(planned.basis, found)
    return table


def exhibits(planned: Planned) -> Iterator[Exhibit]:
    return (regression_table(planned, model).exhibit for model in planned.models)


FIGURE = FigureKind("Regression", exhibits, place=70, has_panel=False)


def _exhibit(basis: Basis, found: Regression) -> Exhibit:
    is_logistic, level = found.family == "logistic", f"{100 * found.confidence:g}%"
    scale = "log odds" if is_logistic else "probability"
    caption = f"Change in the {scale} of “{found.outcome}”, among {found.among}{_counting(basis)}. "
    clustered = f", clustered by {found.cluster}" if found.cluster else ""
    fitted = replace(basis, labels=found.labels)  # A fit can leave some posts out.
    caption += statements.rests_on(fitted, [AUDITED], f"Bars are {level} intervals{clustered}.")
    if found.references:
        caption += f" Compared with {_references(found)}."
    return Exhibit(
        title=f"{basis.task}: {found.outcome} ~ {found.terms}",
        caption=caption,
        table=found.coefficients,
        header=["Term", "Estimate", "SE", f"{level} interval", *["Odds ratio"] * is_logistic, "p"],
        rows=[_cells(row, is_logistic) for row in found.coefficients.to_dicts()],
        chart=partial(_chart, found, scale),
        cautions=cautions(basis, found),
        methods=methods(basis, found),
    )


def cautions(basis: Basis, found: Regression) -> list[str]:
    said = []
    if vague := found.coefficients.filter(basis=TOO_FEW)["term"].to_list():
        said.append(
            f"There are too few labels to say anything of {listed(vague)}: the audit found next to "
            f"no posts in {found.outcome} there or in the reference level, or nothing else. Audit "
            "more of those posts, merge levels, or fit a linear model."
        )
    if found.incomplete:
        said.append(f"Posts that lack a covariate are left out; there are {found.incomplete:,}.")
    if found.unaudited:
        said.append(
            f"Posts that had no chance of being drawn are left out; there are {found.unaudited:,}."
        )
    if found.cluster and found.clusters < FEW_CLUSTERS:
        said.append(f"With only {found.clusters} clusters, the standard errors are rough.")
    said += statements.audit_notices(basis)
    if basis.sample and basis.sample.lost:
        said.append("The p-values allow for that too. The SEs don't, so quote the intervals.")
    return said + list(filter(None, [statements.uncounted(basis)]))


def methods(basis: Basis, found: Regression) -> str:
    kind = "logistic regression" if found.family == "logistic" else "linear probability model"
    sample, size = basis.sample, counted(found.posts, "post")
    size += " before any task had sorted them" * (len(basis.path) > 1)
    text = (
        f"We fitted a {kind} of “{found.outcome}” (in “{basis.task}”) on {found.terms}, among "
        f"{found.among} ({size}){_counting(basis)}, by design-based supervised learning "
        "(Egami et al. 2023): "
    )
    labels = f"{counted(found.labels, 'randomly drawn text')}, labelled blind"
    if sample and sample.has_model:
        text += (
            f"predictions were corrected by their errors on {labels} and weighted by their chances "
            f"of being drawn. The predictions came from {statements.model_name(sample.model)}"
            + (", mixed with Hubbub's own." if sample.is_mixed else ".")
        )
    else:
        text += f"it rests on {labels} and weighted by their chances of being drawn."
    text += " Standard errors add the audit's sampling variance to a sandwich estimate"
    text += (
        f", clustered by {found.cluster} ({found.clusters:,} clusters)." if found.cluster else "."
    )
    if found.references:
        text += f" The reference is {_references(found)}."
    if found.of_time:
        meant = [f"{name} is {_OF_TIME[name]}" for name in found.of_time if name in _OF_TIME]
        text += f" Times are in {basis.zone}" + (f"; {listed(meant)}." if meant else ".")
    proviso = [statements.IF_SEARCH_IS_BLIND] * basis.is_searched
    return " ".join([text, *proviso, *cautions(basis, found)])


def _counting(basis: Basis) -> str:
    if basis.weight:
        return f", weighted by {basis.weight}"
    ways = {"texts": ", counting each text once", "authors": ", counting each author equally"}
    return ways.get(basis.count, "")


def _references(found: Regression) -> str:
    return listed([f"{name} = {level}" for name, level in found.references.items()])


def _term(name: str) -> str:
    """Such as "party: Green × hour", for party[T.Green]:hour."""
    if "[" not in name:
        return name.replace(":", " × ")
    parts = re.findall(r"([^:\[]+)(?:\[(?:T\.)?(.*?)\])?(?::|$)", name)
    return " × ".join(f"{column}: {level}" if level else column for column, level in parts)


def _cells(row: dict[str, Any], is_logistic: bool) -> list[str]:
    """Each row has the decimals that give its standard error two digits, or else three."""
    decimals = min(max(1 - floor(log10(row["se"] or 1)), 3), 12)

    def number(value: float) -> str:
        form = f".{decimals}f" if abs(value) < 1e6 else ".2e"
        return f"{value:z{form}}".replace("-", "−")

    odds = [number(exp(min(row["estimate"], 700)))] * is_logistic
    p_value = "<0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}"
    interval = f"{number(row['low'])} to {number(row['high'])}"
    return [
        _term(row["term"]),
        number(row["estimate"]),
        number(row["se"]),
        interval,
        *odds,
        p_value,
    ]


def _chart(found: Regression, scale: str, width: int) -> charts.Spec:
    """The intercept is left out, unless it is all there is: it is no change."""
    table = found.coefficients
    shown = table.filter((pl.col("term") != "Intercept") | (len(table) == 1))
    values: list[dict[str, Any]] = [
        {
            "term": charts.fit_for_svg(_term(row["term"])),
            "text": "{1} ({3})".format(*_cells(row, False)),
            **{name: row[name] for name in ("estimate", "low", "high")},
        }
        for row in shown.iter_rows(named=True)
    ]
    names = charts.room_for([value["term"] for value in values], min(320, width // 2))
    axis = {"title": None, "ticks": False, "domain": False, "labelFontSize": 12}
    axis |= {"labelLimit": names - 10, "labelPadding": 10, "minExtent": names}
    y = {"field": "term", "type": "nominal", "sort": None, "axis": axis}
    x: charts.Spec = {"field": "estimate", "type": "quantitative", "title": f"Change in {scale}"}
    x |= {"axis": {"tickCount": 6, "domain": False, "ticks": False}}
    tooltip = [{"field": "term", "title": "Term"}, {"field": "text", "title": "Estimate"}]
    bar = {"type": "rule", "color": PALETTE[0], "strokeWidth": 5, "opacity": 0.3}
    point = {"type": "point", "filled": True, "size": 56, "color": PALETTE[0], "opacity": 1}
    return {
        "width": width - names - 16,
        "height": {"step": 26},
        "data": {"values": values},
        "layer": [
            {"mark": {"type": "rule", "color": GREY}, "encoding": {"x": {"datum": 0}}},
            {"mark": bar, "encoding": {"y": y, "x": x | {"field": "low"}, "x2": {"field": "high"}}},
            {"mark": point, "encoding": {"y": y, "x": x, "tooltip": tooltip}},
        ],
    }
