"""An audit's design as tables of posts: chances, answers and predictions, with no text."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from hubbub.project.audit.accuracy import judges
from hubbub.project.audit.findings import Findings
from hubbub.project.audit.levels import Level
from hubbub.project.audit.snapshots import extended_units
from hubbub.project.audit.versions import blind_models
from hubbub.project.figures.basis import measured
from hubbub.project.figures.figures import Figures
from hubbub.report.replication import DataFile, legal_name, outcome_names
from hubbub.stats.stretches import LazyTable, Rows, Table

_MODELS = {"p": "The model's probability at the draw", "own": "That of Hubbub's own model"}


def shares_design(figures: Figures, findings: Findings, taken: Iterable[str]) -> DataFile:
    """What shares and regressions rest on. `taken` are other files' names."""
    level, sample = figures.level, findings.sample
    file = _design(level, findings, blind_models(figures.sheet, level, findings.last), "", taken)
    units, said = _units(findings, file.rows), np.full(len(file.rows), -1)
    if all(map(findings.snapshot.has_model, level.lineage)):
        said = _of_units(findings.snapshot.said(level), units, -1)
    is_later = (level.frame & ~findings.covered)[file.rows]
    if is_later.any() and all(each.is_taught() for each in level.lineage):
        today = level.outcome_of(level.state().assigned[file.rows[is_later]])
        said[is_later] = np.where(today < 0, level.outside, today)
    _add_outcomes(file, "model_class", said, "What the model said, at the draw if it was there")
    _add_table(file, "fit", sample.probabilities, units, "Recalibrated on the audit")
    places = _of_units(sample.places(), units, -1)
    _add_table(file, "loo", sample.predicted, places, "Recalibrated without this text")
    return file


def accuracy_design(figures: Figures, own: bool, taken: Iterable[str]) -> DataFile:
    """What a model was measured on. With `own`, Hubbub's beside an outside one."""
    trial = measured(figures, own)
    level, suffix = trial.level, f" {trial.purpose}"
    findings, weights, stand_ins, _ = judges(trial, figures.counting.count)
    file = _design(level, findings, [trial.snapshot.probabilities(level)], suffix, taken)
    units = _units(findings, file.rows)
    said = _of_units(trial.snapshot.said(level), units, -1)
    _add_outcomes(file, "model_class", said, "What the model said at the draw")
    # A unit's weight is spread over those of its rows that count in the same way.
    is_stand_in = findings.stand_ins[file.rows] > 0
    counts = (trial.posts[file.rows] | is_stand_in) & (units >= 0)
    kinds = np.where(counts, 2 * units + is_stand_in, -1)
    totals = _of_units(np.column_stack([weights, stand_ins]).ravel(), kinds, 0)
    file.add("weight", totals / np.bincount(kinds + 1)[kinds + 1], "What the post counts for")
    return file


def _design(
    level: Level, findings: Findings, models: Sequence[Table], suffix: str, taken: Iterable[str]
) -> DataFile:
    posts, is_kept = level.collection.posts, level.scope | (findings.stand_ins > 0)
    is_kept[level.collection.erased()] = False
    rows, prefixes = np.flatnonzero(is_kept), list(_MODELS)[: len(models)]
    name = level.outline.name + (f" {level.names[0]}" if level.outline.multilabel else "") + suffix
    outcomes, units = outcome_names([*level.names, "outside"]), _units(findings, rows)
    name, sample = legal_name(name, taken, 80), findings.sample
    file = DataFile(name, rows, outcomes, prefixes, sample.lost, sample.moments)

    # Some platforms' ids are addresses, with the author's name in them.
    ids = posts.ids.gather(rows).str.replace(r"^.*[/@]", "")
    groups = extended_units(findings.snapshot.units, posts.groups)[rows]
    answers = np.full(len(findings.chances), -1)
    answers[findings.drawn] = findings.outcomes
    file.add("post", rows, "Its number in the project")
    file.add("id", ids, "Its id on its platform")
    file.add("duplicate_group", groups, "The same for a text and its copies")
    file.add("chance", _of_units(findings.chances, units, 0).astype(float), "Of being drawn")
    _add_outcomes(file, "answer", _of_units(answers, units, -1), "The audit's answer on its text")
    meaning = "1 if it was drawn and then left out: it counts in the sample only"
    file.add("stand_in", findings.stand_ins[rows] > 0, meaning)
    for prefix, table in zip(prefixes, models, strict=True):
        _add_table(file, prefix, table, units, _MODELS[prefix])
    return file


def _add_outcomes(file: DataFile, name: str, positions: np.ndarray, meaning: str) -> None:
    file.add(name, pl.Series(file.outcomes).gather(pl.Series(positions).replace(-1, None)), meaning)


def _add_table(file: DataFile, prefix: str, table: Table, units: np.ndarray, meaning: str) -> None:
    """Each post gets its unit's row of the table, if it has a unit."""

    def compute(rows: Rows) -> np.ndarray:
        own = units[rows]
        values = np.full((len(own), table.shape[1]), np.nan, np.float32)
        values[own >= 0] = table[own[own >= 0]]
        return values

    file.add_table(prefix, LazyTable((len(units), table.shape[1]), compute), meaning)


def _units(findings: Findings, rows: np.ndarray) -> np.ndarray:
    """Each row's unit, or -1 if it came after the draw."""
    units = findings.snapshot.units
    return _of_units(units, np.where(rows < len(units), rows, -1), -1)


def _of_units(values: np.ndarray, units: np.ndarray, otherwise: float) -> np.ndarray:
    return np.where(units < 0, otherwise, values[units])
