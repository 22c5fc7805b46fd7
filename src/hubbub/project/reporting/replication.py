"""A replication folder: the report's figures, each with the columns that rebuild it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.project.audit.accuracy import MEASURES
from hubbub.project.figures import privacy
from hubbub.project.figures.basis import gather_accuracy, gather_posts
from hubbub.project.figures.covariates import covariate
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import Groups
from hubbub.project.figures.regression import Model, Observations, Regression, fit_model
from hubbub.project.reporting.design import accuracy_design, shares_design
from hubbub.project.reporting.exhibits import figures_for, regression
from hubbub.project.reporting.exhibits.shares import report_groups
from hubbub.project.reporting.plan import Plan, Planned, plan_tasks
from hubbub.project.tree import Tree
from hubbub.report import statements
from hubbub.report.methods import methods
from hubbub.report.replication import DataFile, check_folder, r_term, write_folder
from hubbub.stats.formula import Formula
from hubbub.store.filters import Filter

TABLES = ("shares", "differences", "accuracy", "regressions", "codebook")
REBUILT = ("shares", "comparison", "accuracy", "regression")  # Of the report's kinds of figure.
LIMITS = ("estimate", "low", "high")
Row = dict[str, Any]


def write_replication(
    tree: Tree, folder: str | Path, columns: str | Sequence[str] = (), **options: Any
) -> list[str]:
    """Write the folder, and return remarks on what it leaves out. `options` are a `Plan`'s."""
    collection, plan = tree.collection, replace(Plan(**options), anonymous=True)
    folder = Path(collection.check_output(Path(folder).expanduser()))
    for earlier in check_folder(folder):
        collection.check_output(folder / earlier)
    covariates = [_covariate(tree, name, plan.zone) for name in _listed(columns)]
    planned, left_out = plan_tasks(tree, plan)
    left_out += [
        f"{each.figures.level.outline.name} is left out. {each.figures.status}"
        for each in planned
        if each.figures.findings is None
    ]
    if not (planned := [each for each in planned if each.figures.findings]):
        raise HubbubError("A replication folder holds an audit's design. Finish an audit first.")

    data: list[DataFile] = []
    tables: dict[str, list[Row]] = {name: [] for name in TABLES}
    bases = [each.basis for each in planned]
    paragraphs = methods(gather_posts(collection), bases, plan.zone)
    for each in planned:
        paragraphs += _list_task(each, covariates, data, tables)
        left_out += [
            f"{each.basis.task}: the scripts don't rebuild “{kind.heading}”."
            for name, kind in figures_for(each).items()
            if name not in REBUILT and any(kind.exhibits(each))
        ]
    remarks = left_out + statements.remarks(bases)
    write_folder(folder, data, tables, {"methods": paragraphs, "remarks": remarks})
    return remarks


def _list_task(
    planned: Planned,
    covariates: list[pl.Series],
    data: list[DataFile],
    tables: dict[str, list[Row]],
) -> list[str]:
    """Add to the `data` and the `tables`. Returns the methods of the task's regressions."""
    figures, zone, measured = planned.figures, planned.zone, planned.basis.accuracy
    groupings = [report_groups(figures, by, zone) for by in (None, *planned.breakdowns)]
    shares = [(groups, figures.table(groups)) for groups in groupings]
    compared = planned.compare and (planned.compare, figures.difference(*planned.compare))
    models = [] if measured is None else [False, True] if measured.own_posts else [False]
    accuracies = {own: gather_accuracy(figures, own) for own in models}
    fits = [(model, *fit_model(figures, model, zone)) for model in planned.models]
    for view, classes in _views(figures):
        listing = _Listing(view, classes, covariates, data)
        tables["codebook"] += listing.codebook()
        for groups, table in shares:
            tables["shares"] += listing.shares(groups, table)
        if compared:
            tables["differences"] += listing.differences(*compared)
        for own, table in accuracies.items():
            tables["accuracy"] += listing.accuracy(own, table)
        for fit in fits:
            tables["regressions"] += listing.regression(*fit)
    return [regression.methods(planned.basis, found) for _, found, _ in fits]


def _listed(columns: str | Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))


def _covariate(tree: Tree, name: str, zone: str) -> pl.Series:
    collection, posts = tree.collection, tree.collection.posts
    values = covariate(posts, name, zone).alias(name)
    if privacy.is_private(collection, name) if name in posts.variables else name == "author":
        raise HubbubError(f"{name} could identify people, so a replication folder can't hold it.")
    is_whole = values.dtype.is_float() and (values == values.round()).all()
    return values.cast(pl.Int64) if is_whole and (values.abs() < 2**31).all() else values


def _views(figures: Figures) -> list[tuple[Figures, dict[str, int]]]:
    """Each set of figures that has one sample, and which of its outcomes each class is."""
    found: dict[Figures, dict[str, int]] = {}
    for name in figures.level.outline.names:
        view, position = figures.of_class(name)
        found.setdefault(view, {})[name] = position
    first = next(iter(found))
    for name in figures.classes[len(figures.level.outline.names) :]:
        found[first][name] = first.level.cant_tell
    return list(found.items())


class _Listing:
    """Lists the figures that rest on one sample, and adds the columns they need to its file."""

    def __init__(
        self,
        figures: Figures,
        classes: dict[str, int],
        covariates: list[pl.Series],
        data: list[DataFile],
    ) -> None:
        assert figures.findings is not None
        self.figures, self.classes, self.data = figures, classes, data
        self.task, self.size = figures.level.outline.name, len(figures.collection.posts)
        self.file = shares_design(figures, figures.findings, self._taken())
        self.rows = self.file.rows
        for column in covariates:
            self.file.add(column.name, column.gather(self.rows), f"Its {column.name}")
        data.append(self.file)

    def codebook(self) -> Iterator[Row]:
        level = self.figures.level
        definitions = dict(zip(level.outline.names, self.figures.definitions(), strict=True))
        names = [*level.names, "(never gets to this task)"]
        for name, outcome in zip(names, self.file.outcomes, strict=True):
            about = {"task": self.task, "class": name, "outcome": outcome}
            yield {"file": self.file.name, **about, "definition": definitions.get(name, "")}

    def shares(self, groups: Groups, table: pl.DataFrame) -> Iterator[Row]:
        labels, column, title = _labels(groups), None, self.task
        if groups.name:
            codes = pl.Series(groups.codes[self.rows]).replace(-1, None)
            codes = codes.set(pl.Series(~self.figures.in_play[self.rows]), None)
            column = self.file.add(f"by {groups.name}", labels.gather(codes), "Its group")
            title += f", by {groups.name}"
        weight = self._weight(self.figures.in_play, groups, str(groups.name))
        places = dict(zip(groups.labels.to_physical(), labels, strict=True))
        for key, row in zip(table["group"].to_physical(), table.to_dicts(), strict=True):
            if row["class"] in self.classes and row["estimate"] is not None:
                yield self._row(title, f"{places[key]}: {row['class']}", row) | {
                    "basis": row["basis"],
                    "labels": row["labels"],
                    "by": column,
                    "group": places[key],
                    "weight": weight,
                    "smooth": int(self.figures.smooth and bool(groups.name)),
                }

    def differences(self, sides: tuple[Filter, Filter], table: pl.DataFrame) -> Iterator[Row]:
        weights = {
            f"{side}_weight": self._weight(self.figures.narrowed(where), None, side)
            for side, where in zip(("first", "second"), sides, strict=True)
        }
        first, second = map(self.figures.describe, sides)
        for row in table.to_dicts():
            if row["class"] in self.classes:
                yield self._row(f"{self.task}: {second} less {first}", row["class"], row) | weights

    def accuracy(self, own: bool, table: pl.DataFrame) -> Iterator[Row]:
        self.data.append(file := accuracy_design(self.figures, own, self._taken()))
        for row in table.filter(pl.col("class").is_in(list(self.classes))).to_dicts():
            title = f"{self.task}: {row['model']}" + ", beside the outside model" * own
            for name in MEASURES:
                limits = (row[name], row[f"{name}_low"], row[f"{name}_high"])
                figure = row | dict(zip(LIMITS, limits, strict=True))
                about = {"file": file.name, "measure": name}
                yield self._row(title, f"{row['class']}: {name}", figure) | about

    def regression(self, model: Model, found: Regression, seen: Observations) -> Iterator[Row]:
        if found.outcome not in self.classes:
            return
        places = np.full(self.size, -1)
        places[seen.rows] = np.arange(len(seen.rows))
        index = pl.Series(places[self.rows]).replace(-1, None)

        def add(name: str, values: Any, meaning: str) -> str:
            return self.file.add(name, pl.Series(values).gather(index), meaning)

        names = {
            each.name: add(each.name, each, f"In a regression: {each.name}") for each in seen.values
        }
        terms = [":".join(names[each.name] for each in term) or "1" for term in seen.formula.terms]
        weights = pl.Series(seen.weights).gather(index).fill_null(0)
        about = {
            "family": model.family,
            "formula": " + ".join(terms if "1" in terms else ["0", *terms]),
            "weight": self._weight_column(weights, "regression"),
            "cluster": None if seen.clusters is None else add("cluster", seen.clusters, "A number"),
        }
        title = f"{found.outcome} ~ {found.terms} ({model.family})"
        title += f", clustered by {model.cluster}" if model.cluster else ""
        coded = Formula(str(about["formula"])).design(seen.values.rename(names), len(seen.rows))
        for row, term in zip(found.coefficients.to_dicts(), coded.names, strict=True):
            figure = self._row(title, row["term"], row | {"class": found.outcome})
            yield figure | {"se": row["se"], **about, "r_term": r_term(term)}

    def _taken(self) -> list[str]:
        return [*TABLES, "columns", *(each.stem for each in self.data)]

    def _row(self, figure: str, label: str, row: Row) -> Row:
        outcome = self.file.outcomes[self.classes[row["class"]]]
        limits = {name: row[name] for name in LIMITS}
        return {
            "figure": figure,
            "label": label,
            **limits,
            "file": self.file.name,
            "outcome": outcome,
        }

    def _weight(self, among: np.ndarray, groups: Groups | None, purpose: str) -> str:
        selection, weights = self.figures.selection(among, groups), np.zeros(self.size)
        for posts in (selection.posts, selection.stand_ins):
            weights[posts.mask] = posts.weights
        return self._weight_column(pl.Series(weights[self.rows]), purpose)

    def _weight_column(self, weights: pl.Series, purpose: str) -> str:
        meaning = "What the post counts for; 0 if it is not among those that the figure is of"
        overall = self.file.columns.get("weight", weights)
        return self.file.add(
            "weight" if overall.equals(weights) else f"weight {purpose}", weights, meaning
        )


def _labels(groups: Groups) -> pl.Series:
    """As text. A period is named by its start, in ISO 8601."""
    if groups.crossed:
        first, second = (_labels(part).gather(places) for part, places in groups.crossed)
        return first + " x " + second
    if groups.period is None:
        return groups.labels
    clock = "T%H:%M%:z" if groups.period in ("minute", "hour") else ""
    return groups.labels.dt.to_string(f"%Y-%m-%d{clock}")
