"""A regression of one class on the posts' columns, corrected by the audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr

from hubbub.errors import HubbubError
from hubbub.plurals import counted
from hubbub.project.audit.findings import Findings
from hubbub.project.figures.covariates import OF_TIME, covariate
from hubbub.project.figures.figures import Figures
from hubbub.report.basis import AUDITED, TOO_FEW
from hubbub.report.wording import listed
from hubbub.stats.formula import Formula
from hubbub.stats.regression import FAMILIES, Covariates, NoFiniteFit, regress
from hubbub.store.posts import Posts

FEWEST_LABELS = 5  # In each level, and for each coefficient.
LEVELS_NAMED = 4
VAGUE_LOG_ODDS = 2  # A standard error at which the odds' interval spans a factor of 2,500.


@dataclass(frozen=True)
class Model:
    """What to fit, such as Model("against ~ party + hour", cluster="author")."""

    formula: str
    family: str = "logistic"
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise HubbubError(f'family is "logistic" or "linear", not {self.family!r}.')
        if not isinstance(self.formula, str) or "~" not in self.formula:
            raise HubbubError("A formula is a class, ~ and then columns: against ~ party + hour.")

    @classmethod
    def of(cls, given: "str | Mapping[str, Any] | Model") -> "Model":
        if isinstance(given, Mapping):
            return cls(**given)
        return given if isinstance(given, Model) else cls(given)

    @property
    def outcome(self) -> str:
        return self.formula.partition("~")[0].strip().strip("`")

    @property
    def terms(self) -> str:
        return self.formula.partition("~")[2].strip()


@dataclass(frozen=True)
class Regression:
    coefficients: pl.DataFrame
    outcome: str  # The class.
    terms: str  # The formula's right-hand side.
    among: str  # Which posts, in words.
    family: str
    references: dict[str, str]  # For each category, the level that the others are compared with.
    of_time: list[str]  # The covariates that are taken from the posts' times.
    posts: int
    labels: int
    incomplete: int  # Posts left out for a gap in a covariate,
    unaudited: int  # and for having had no chance to be drawn.
    cluster: str | None
    clusters: int
    confidence: float


@dataclass(frozen=True)
class Observations:
    """The posts that a regression is fitted to."""

    formula: Formula
    rows: np.ndarray
    values: pl.DataFrame  # A column for each of the formula's variables.
    weights: np.ndarray
    is_stand_in: np.ndarray
    clusters: np.ndarray | None
    incomplete: int
    unaudited: int


def fit_model(figures: Figures, model: Model, zone: str) -> tuple[Regression, Observations]:
    figures, position = figures.of_class(model.outcome)
    findings, level, seen = _findings(figures), figures.level, observations(figures, model, zone)
    units = findings.snapshot.units[seen.rows]
    inside = findings.drawn[findings.outcomes != level.outside]
    labels = np.where(np.isin(units, inside), units, -1)
    is_reached = findings.sample.reached()[units]
    _check_levels(seen, labels, ~is_reached)
    design = seen.formula.design(seen.values, len(units))
    count = len(np.unique(labels[labels >= 0]))
    if count < FEWEST_LABELS * len(design.names) and is_reached.any():
        raise HubbubError(
            f"{counted(count, 'audit label')} are too few for {len(design.names)} coefficients. "
            f"Audit at least {FEWEST_LABELS * len(design.names)}, or use fewer terms."
        )

    covariates = Covariates(
        design.matrix, design.patterns, units, seen.weights, seen.clusters, seen.is_stand_in
    )
    outcomes = np.arange(level.outside + 1)
    success, trial = outcomes == position, outcomes != level.outside
    try:
        fit = regress(findings.sample, covariates, success, trial, model.family, figures.confidence)
    except NoFiniteFit as error:
        raise HubbubError(
            f"There are too few labels for {design.names[error.term]}: in that level or its "
            f"reference, the audit found next to no posts in {level.names[position]}, or "
            "nothing else, so the log odds have no bound. Audit more of those posts, merge "
            "levels, or fit a linear model."
        ) from None
    with np.errstate(invalid="ignore", divide="ignore"):
        p_value = 2 * stdtr(fit.df, -np.maximum(np.abs(fit.estimate) - fit.slack, 0) / fit.se)
    columns = {"estimate": fit.estimate, "se": fit.se, "low": fit.low, "high": fit.high}
    table = pl.DataFrame({"term": design.names, **columns, "p_value": p_value})
    # Only levels are judged: a number's standard error depends on its unit.
    is_vague = design.is_level & (fit.se > VAGUE_LOG_ODDS) & (model.family == "logistic")
    basis = pl.Series(np.where(is_vague, TOO_FEW, AUDITED))
    posts = figures.collection.posts
    found = Regression(
        coefficients=table.with_columns(basis=basis),
        outcome=level.names[position],
        terms=model.terms,
        among=figures.posts_text(),
        family=model.family,
        references={
            each.name: each.dtype.categories[0]
            for each in seen.values
            if isinstance(each.dtype, pl.Enum) and f"{each.name}[T." in " ".join(design.names)
        },
        of_time=[n for n in seen.formula.columns if n in OF_TIME and n not in posts.columns],
        posts=int((~seen.is_stand_in).sum()),
        labels=count,
        incomplete=seen.incomplete,
        unaudited=seen.unaudited,
        cluster=model.cluster,
        clusters=0 if seen.clusters is None else int(seen.clusters.max()) + 1,
        confidence=figures.confidence,
    )
    return found, seen


def observations(figures: Figures, model: Model, zone: str) -> Observations:
    """Those of the figures' posts that the audit speaks for, and that have every covariate."""
    findings, posts, formula = _findings(figures), figures.collection.posts, Formula(model.terms)
    table = pl.DataFrame([covariate(posts, name, zone).alias(name) for name in formula.columns])
    is_complete = np.ones(len(posts), bool)
    for column in table:
        is_complete &= column.is_not_null().to_numpy()
    usable = figures.in_play & is_complete & findings.covered
    selection = figures.selection(usable)
    counted_posts, stand_ins = selection.posts, selection.stand_ins
    if not counted_posts.mask.any():
        among = figures.posts_text().removeprefix("all ")
        raise HubbubError(f"The audit speaks for no {among} that have every term of the formula.")
    rows = np.concatenate([np.flatnonzero(counted_posts.mask), np.flatnonzero(stand_ins.mask)])
    return Observations(
        formula=formula,
        rows=rows,
        values=formula.values(table[rows] if formula.columns else table),
        weights=np.concatenate([counted_posts.weights, stand_ins.weights]),
        is_stand_in=np.arange(len(rows)) >= len(counted_posts.weights),
        clusters=None if model.cluster is None else _clusters(posts, model.cluster, rows, zone),
        incomplete=int((figures.chosen & findings.covered & ~is_complete).sum()),
        unaudited=int((figures.chosen & ~findings.covered).sum()),
    )


def _findings(figures: Figures) -> Findings:
    if figures.findings is None:
        raise HubbubError(
            f"{figures.status} A regression needs a finished audit of "
            f"{figures.level.outline.name}: on predictions alone, it would be biased."
        )
    return figures.findings


def _clusters(posts: Posts, name: str, rows: np.ndarray, zone: str) -> np.ndarray:
    """Numbered as they first appear. A post with no value is a cluster by itself."""
    if name == "text":
        values = pl.Series(posts.groups[rows])
    else:
        values = covariate(posts, name, zone).gather(rows)
    row = pl.int_range(pl.len())
    first = (
        pl.when(pl.col("value").is_null()).then(row).otherwise(pl.col("row").min().over("value"))
    )
    table = values.alias("value").to_frame().with_columns(row=row)
    clusters = table.select(first.rank("dense") - 1).to_series().to_numpy().astype(np.int64)
    if not clusters.any():
        raise HubbubError(f"All these posts have the same {name}, so it can't cluster the errors.")
    return clusters


def _check_levels(seen: Observations, labels: np.ndarray, is_certain: np.ndarray) -> None:
    """`labels` has each post's unit if that was audited and is in the denominator, else -1."""
    for names in seen.formula.levels(seen.values):
        level = pl.concat_str([pl.col(name).cast(pl.String) for name in names], separator=" × ")
        table = seen.values.select(level.alias("level"))
        found = (
            table.with_columns(unit=labels, certain=is_certain)
            .group_by("level")
            .agg(pl.col("unit").filter(pl.col("unit") >= 0).n_unique(), pl.all("certain"))
        )
        enough = pl.when("certain").then(1).otherwise(FEWEST_LABELS)
        thin = found.filter(pl.col("unit") < enough).sort("unit", "level")
        if len(thin):
            examples = [f"{name[:60]} has {n}" for name, n, _ in thin[:LEVELS_NAMED].iter_rows()]
            others = [f"{len(thin) - LEVELS_NAMED:,} more"] * (len(thin) > LEVELS_NAMED)
            raise HubbubError(
                f"Too few audit labels in {counted(len(thin), 'level')} of {' × '.join(names)}: "
                f"{listed(examples + others)}. Each needs {FEWEST_LABELS}. Draw more of those "
                "posts, spread evenly by that column; or filter them out."
            )
