"""Each group's shares and what they rest on: the audit where it speaks, and the model elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from hubbub.errors import HubbubError
from hubbub.project.audit.findings import Findings
from hubbub.project.audit.levels import Level
from hubbub.project.figures.groups import Groups
from hubbub.project.figures.selection import Selection
from hubbub.report.basis import AUDITED, PARTLY, SMOOTHED, TOO_FEW, UNCORRECTED
from hubbub.stats.groups import group_shares
from hubbub.stats.ratio import Ratio, subtract
from hubbub.stats.sample import Totals
from hubbub.stats.smoothing import smooth_shares
from hubbub.stats.stretches import parts_of, stretches

# An interval says nothing if it is this wide, or that wide and from fewer labels than these.
WIDEST, WIDEST_FROM_FEW, FEWEST_LABELS = 0.6, 0.4, 5


@dataclass(frozen=True)
class Found:
    """One group's shares."""

    ratio: Ratio
    basis: str
    by_model: np.ndarray  # The model's own share for each class.
    corrected: bool = False
    labels: int = 0
    unaudited: int = 0


@dataclass(frozen=True)
class _Sums:
    """Over the posts that the audit speaks for, with a row for each of `groups`."""

    groups: np.ndarray
    totals: Totals
    said: np.ndarray  # (groups, outcomes) as the models had them at the draw.
    labels: np.ndarray


@dataclass(frozen=True)
class Estimator:
    """For the shares among some of a level's outcomes, which are its `columns`."""

    level: Level
    findings: Findings | None
    columns: list[int]
    confidence: float

    def each_group(self, selection: Selection, smooth: bool = False) -> Iterator[tuple[int, Found]]:
        """Groups with no posts are left out."""
        counts, unaudited = self._by_todays_models(selection)
        if (findings := self.findings) is None:
            for group in np.flatnonzero(counts[:, self.columns].sum(axis=1)).tolist():
                yield group, self._uncorrected(counts[group], unaudited[group])
            return

        sums, members = self._sums(findings, selection), np.eye(counts.shape[1])[self.columns]
        smoothed, sample, confidence = None, findings.sample, self.confidence
        if smooth and (own := selection.by_unit).weights.nnz:
            smoothed = smooth_shares(sample, own.weights, members, confidence, own.stand_ins)
        domains = sample.domains(sums.totals)
        shares = group_shares(domains, counts[sums.groups], members, confidence, smoothed)
        for row, (group, found) in enumerate(zip(sums.groups.tolist(), shares, strict=True)):
            if found is None:
                yield group, self._uncorrected(counts[group], unaudited[group])
                continue
            domain, ratio = found
            inside = int((domain.weights[np.isin(domain.observed, self.columns)] > 0).sum())
            basis = _basis(ratio, inside, unaudited[group], smooth)
            is_sampled = domain.expected.any() or domain.unreached.any()
            corrected = not unaudited[group] and (smooth or domain.weights.any() or not is_sampled)
            by_model = _shares_of((sums.said[row] + counts[group])[self.columns])
            about = bool(corrected), int(sums.labels[row]), unaudited[group]
            yield group, Found(ratio, basis, by_model, *about)

    def _sums(self, findings: Findings, selection: Selection) -> _Sums:
        """Those of the whole, and of the last breakdown, are kept: pages ask for them again."""
        level, groups, collection = self.level, selection.groups, self.level.collection

        def add_up() -> _Sums:
            own, drawn = selection.by_unit, findings.drawn
            labels = np.diff((own.stand_ins[:, drawn] + own.weights[:, drawn].tocsr()).indptr)
            totals = findings.sample.totals(own.weights, own.stand_ins)
            return _Sums(own.groups, totals, self._at_the_draw(findings, own.weights), labels)

        inputs = (findings.sample, collection.posts.parts, selection.counting, len(groups.labels))
        masks = (selection.among, level.frame, groups.codes, selection.stand_ins.weights)
        name = f"sums {level.id} {level.focus} {groups.name is None}"
        return collection.memo.get(name, (*inputs, *masks), add_up)

    def _at_the_draw(self, findings: Findings, weights: sparse.csc_array) -> np.ndarray:
        """(groups, outcomes): the posts as the models had them then; NaN if there were none."""
        snapshot, width = findings.snapshot, self.level.outside + 1
        is_pair = len(self.level.focus or ()) > 1  # Nothing shows theirs, and they are many.
        if is_pair or not all(map(snapshot.has_model, self.level.lineage)):
            return np.full((weights.shape[0], width), np.nan)
        said = snapshot.said(self.level)
        counts = np.zeros((weights.shape[0], width + 1))  # The last is for a removed class's -1.
        for rows, part in parts_of(weights):
            np.add.at(counts, (part.indices, said[rows].repeat(np.diff(part.indptr))), part.data)
        return counts[:, :width]

    def _by_todays_models(self, selection: Selection) -> tuple[np.ndarray, list[int]]:
        """The unaudited posts: their (groups, outcomes) weights, and their number in each group."""
        level, posts, width = self.level, selection.unaudited, self.level.outside + 1
        counts = np.zeros((size := len(selection.groups.labels), width))
        if not len(posts.weights):
            return counts, [0] * size
        codes = selection.groups.codes[posts.mask]
        unaudited = np.bincount(codes, minlength=size).tolist()
        if untaught := [each for each in level.lineage if not each.is_taught()]:
            if self.findings is None:
                raise HubbubError(
                    f"{untaught[0].outline.name} has no labels yet. Teach it, or audit it, first."
                )
            guess = (np.arange(width) < level.cant_tell) / level.cant_tell
            return selection.totals(posts)[:, None] * guess, unaudited
        assigned = level.outcome_of(level.state().assigned)[posts.mask]
        outcomes = np.where(assigned < 0, level.outside, assigned)
        for rows in stretches(len(codes)):
            cells = codes[rows].astype(np.intp) * width + outcomes[rows]
            np.add.at(counts.reshape(-1), cells, posts.weights[rows])
        return counts, unaudited

    def _uncorrected(self, counts: np.ndarray, posts: int) -> Found:
        inside = counts[self.columns]
        nothing, estimate = np.full(len(inside), np.nan), _shares_of(inside)
        audited = len(self.findings.sample.audited) if self.findings else 0
        total, influence = np.full(len(inside), inside.sum()), np.zeros((audited, len(inside)))
        ratio = Ratio(estimate, nothing, nothing, total, influence)
        return Found(ratio, UNCORRECTED, estimate, unaudited=posts)


def side_by_side(views: list[Found], classes: int) -> Found:
    """Each view's "yes", and then any "can't tell", which is of the whole answer."""

    def joined(arrays: list[Any]) -> np.ndarray:
        shaped = [np.atleast_1d(each) for each in arrays]
        columns = [each[..., 0] for each in shaped] + [shaped[0][..., -1]]
        return np.stack(columns[:classes], axis=-1)

    fields = ("estimate", "low", "high", "denominator", "influence")
    ratios = [each.ratio for each in views]
    down, up = (joined([ratio.slack[side] for ratio in ratios]) for side in (0, 1))
    figures = {name: joined([getattr(ratio, name) for ratio in ratios]) for name in fields}
    worst = max(views, key=lambda each: (each.basis == UNCORRECTED, each.basis == TOO_FEW))
    by_model = joined([each.by_model for each in views])
    return replace(worst, ratio=Ratio(**figures, slack=(down, up)), by_model=by_model)


def _shares_of(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum() if counts.any() else np.full(len(counts), np.nan)


def _basis(ratio: Ratio, labels: int, unaudited: int, smooth: bool) -> str:
    width = (ratio.high - ratio.low).max()
    if not smooth and labels < FEWEST_LABELS and width > WIDEST_FROM_FEW:
        return TOO_FEW
    if unaudited:
        return PARTLY
    if width > WIDEST:
        return TOO_FEW
    return SMOOTHED if smooth else AUDITED


def shares_table(
    found: dict[int, Found], groups: Groups, classes: list[str], of: str
) -> pl.DataFrame:
    """A row for each group and class. `of` says what the denominator counts."""
    size = len(classes)
    places = np.repeat(np.array(list(found), int), size)
    by_model = np.array([each.by_model for each in found.values()]).reshape(-1, size)

    def by_class(name: str) -> np.ndarray:
        return np.array([getattr(each.ratio, name) for each in found.values()], float).ravel()

    def by_group(name: str, kind: Any) -> pl.Series:
        values = pl.Series([getattr(each, name) for each in found.values()], dtype=kind)
        return values.gather(np.repeat(np.arange(len(found)), size))

    table = pl.DataFrame(
        {
            "group": groups.labels.gather(places),
            "class": pl.Series(classes * len(found), dtype=pl.String),
            **{name: by_class(name) for name in ("estimate", "low", "high")},
            "posts": by_class("estimate") * by_class("denominator"),
            "denominator": by_class("denominator"),
            "of": pl.Series([of] * size * len(found), dtype=pl.String),
            "labels": by_group("labels", int),
            "unaudited": by_group("unaudited", int),
            "basis": by_group("basis", str),
            "corrected": by_group("corrected", bool),
            "uncorrected": by_model.ravel(),
        }
    )
    for position, (part, positions) in enumerate(groups.crossed, 1):
        name = f"by_{part.name}" if part.name in table.columns else str(part.name)
        table.insert_column(position, part.labels.gather(positions[places]).alias(name))
    return table.fill_nan(None).with_columns(
        pl.col("posts", "denominator").fill_null(0).round().cast(pl.Int64)
    )


def difference_table(first: Found, second: Found, classes: list[str]) -> pl.DataFrame:
    sides = {"first": first, "second": second}
    change = subtract(second.ratio, first.ratio)
    bases = [side.basis for side in sides.values()]
    basis = next(each for each in (UNCORRECTED, TOO_FEW, PARTLY, AUDITED) if each in bases)
    columns = {"class": classes, **vars(change)}
    for name, side in sides.items():
        columns |= {
            name: side.ratio.estimate,
            f"{name}_low": side.ratio.low,
            f"{name}_high": side.ratio.high,
            f"{name}_denominator": side.ratio.denominator.round().astype(int),
        }
    table = pl.DataFrame(columns).fill_nan(None)
    if basis == UNCORRECTED:
        table = table.with_columns(low=pl.lit(None, pl.Float64), high=pl.lit(None, pl.Float64))
    corrected = all(side.corrected for side in sides.values())
    return table.with_columns(basis=pl.lit(basis), corrected=corrected)
