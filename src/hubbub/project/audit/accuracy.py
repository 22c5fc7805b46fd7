"""How one named model did, and where it erred, by audit posts that its teacher had not seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps

import numpy as np
import polars as pl

from hubbub.project.audit.findings import Findings, Inclusion, findings_from
from hubbub.project.audit.levels import UNKNOWN, Level
from hubbub.project.audit.sheet import Sheet
from hubbub.project.audit.snapshots import Snapshot
from hubbub.project.audit.versions import is_unchanged
from hubbub.stats import sampling
from hubbub.stats.shares import by_prediction, class_accuracy, class_shares
from hubbub.stats.stretches import stretches
from hubbub.store.filters import Filter

MEASURES = ("precision", "recall", "f1")
ELSEWHERE = "(not in this task)"


@dataclass(frozen=True)
class Trial:
    """A model, and the posts that it is measured on."""

    sheet: Sheet
    level: Level
    last: int  # The place of the last batch whose answers count,
    place: int  # and of the batch at whose draw the model was taken.
    inclusion: Inclusion  # Chances of being drawn since the model last changed; 1 if `seen`.
    seen: np.ndarray  # The units that were drawn before it was last changed.
    taught: np.ndarray  # A mask of today's posts that it had been taught,
    posts: np.ndarray  # and of those that it is measured on.
    purpose: str = "accuracy"

    @property
    def snapshot(self) -> Snapshot:
        return self.inclusion.snapshot

    @property
    def views(self) -> "list[Trial]":
        return [replace(self, level=view) for view in self.level.views]

    def of_own_model(self) -> "Trial | None":
        """For Hubbub's model beside an outside one, less posts whose outside label it learnt."""
        if not self.snapshot.has_second_model(self.level):
            return None
        learnt = self.inclusion.by_own_models.taught(self.level)
        posts, taught = self.posts & ~learnt, self.taught | (self.posts & learnt)
        own = replace(
            self,
            inclusion=self.inclusion.by_own_models,
            posts=posts,
            taught=taught,
            purpose="own accuracy",
        )
        return own if posts.any() else None


def find_trial(sheet: Sheet, level: Level, findings: Findings) -> Trial | None:
    """None if no finished batch had a model at every level, or if it was taught every post."""
    snapshots = {
        place: snapshot
        for place in range(findings.last + 1)
        if all(map((snapshot := sheet.snapshot(place)).has_model, level.lineage))
    }
    if not snapshots:
        return None

    def are_alike(place: int, later: int) -> bool:
        return is_unchanged(level, sheet.batches[place], sheet.batches[later])

    # A batch from some posts measures a new model only there. An older one, on all, says more.
    whole = [place for place in snapshots if not Filter.from_json(sheet.batches[place].filter)]
    first = place = max(whole or snapshots)
    while place + 1 in snapshots and are_alike(place, place + 1):
        place += 1
    while first - 1 in snapshots and are_alike(first - 1, first):
        first -= 1
    snapshot, seen, before = snapshots[place], sheet.drawn[:0], None
    if not are_alike(0, first):
        seen, before = sheet.drawn[sheet.in_batch < first], snapshots[first]

    inputs = findings.inclusion, snapshot, before, seen
    inclusion = sheet.collection.memo.get(
        f"trial {level.id}", inputs, lambda: _inclusion_since(*inputs)
    )
    taught = inclusion.taught(level)
    posts = inclusion.covered & level.frame & ~taught
    if not posts.any():
        return None
    return Trial(sheet, level, findings.last, place, inclusion, seen, taught & level.frame, posts)


def _inclusion_since(
    whole: Inclusion, snapshot: Snapshot, before: Snapshot | None, seen: np.ndarray
) -> Inclusion:
    """For the `snapshot`'s units, of the draws from the batch whose snapshot is `before` on."""
    overall = whole.chances[: len(snapshot.chances)]
    if before is None:
        return whole if snapshot is whole.snapshot else Inclusion(snapshot, overall, whole.size)
    chances = overall.copy()
    for rows in stretches(len(before.chances)):
        since = sampling.conditional(overall[rows], before.chances[rows].astype(float))
        chances[rows] = np.where(since < 1e-6 * overall[rows], 0, since)  # Only rounding.
    chances[seen] = overall[seen] > 0
    return Inclusion(snapshot, chances, whole.size)


def judges(
    trial: Trial, count: str = "posts"
) -> tuple[Findings, np.ndarray, np.ndarray, np.ndarray]:
    """The sample, each unit's posts and stand-ins, and a mask of the draws that were not seen."""
    sheet, level, snapshot = trial.sheet, trial.level, trial.snapshot
    findings = findings_from(
        sheet,
        level,
        trial.purpose,
        trial.last,
        trial.inclusion,
        lambda: [snapshot.probabilities(level)],
    )
    weights, stand_ins = snapshot.posts_in(trial.posts), np.zeros(len(snapshot.chances))
    rows = sheet.copies[findings.stand_ins[sheet.copies] > 0]
    units = snapshot.units[rows]
    np.add.at(stand_ins, units, findings.stand_ins[rows] * ~snapshot.taught(level)[units])
    if count == "texts":
        np.minimum(weights, 1, out=weights)
        stand_ins[units] = np.minimum(stand_ins[units], 1) * (weights[units] == 0)
    drawn = findings.drawn
    is_judge = (weights[drawn] + stand_ins[drawn] > 0) & ~np.isin(drawn, trial.seen)
    return findings, weights, stand_ins, is_judge


def measure(trial: Trial, count: str, confidence: float) -> pl.DataFrame:
    """A row for each class. `labels` counts its audit posts that the teacher had not seen."""
    return pl.concat(_measure(each, count, confidence) for each in trial.views)


def _measure(trial: Trial, count: str, confidence: float) -> pl.DataFrame:
    level, (findings, weights, stand_ins, is_judge) = trial.level, judges(trial, count)
    said, rows = trial.snapshot.said(level), []
    members = np.eye(len(level.classes), level.outside + 1)
    classes = class_accuracy(findings.sample, weights, said, members, confidence, stand_ins)
    for position, (class_name, found) in enumerate(zip(level.classes, classes, strict=True)):
        row: dict[str, object] = {"class": class_name}
        for i, name in enumerate(MEASURES):
            row |= {name: found.estimate[i], f"{name}_low": found.low[i]}
            row |= {f"{name}_high": found.high[i]}
        rows.append(row | {"labels": int((findings.outcomes[is_judge] == position).sum())})
    return pl.DataFrame(rows).fill_nan(None)


def _by_class(table: Callable[[Trial], pl.DataFrame]) -> Callable[[Trial], pl.DataFrame]:
    """For a multi-label task: each `class`'s own table, of that class against its absence."""

    @wraps(table)
    def joined(trial: Trial) -> pl.DataFrame:
        if not trial.level.has_views:
            return table(trial)
        named = ((table(each), pl.lit(each.level.names[0])) for each in trial.views)
        return pl.concat(own.with_columns(name.alias("class")) for own, name in named)

    return joined


@_by_class
def confusion(trial: Trial) -> pl.DataFrame:
    """A row for each pair of `actual` and `predicted`. A prediction's add up to its posts."""
    level, (findings, weights, stand_ins, is_judge) = trial.level, judges(trial)
    said, names = trial.snapshot.said(level), _names(level)
    cells: list[tuple] = []
    domains = findings.sample.domains(by_prediction(findings.sample, weights, said, stand_ins))
    for position, (predicted, domain) in enumerate(zip(names, domains, strict=False)):
        if not (size := weights.sum(where=said == position)):
            continue
        shares = class_shares(domain, np.eye(len(names))).estimate
        answers = findings.outcomes[is_judge & (said[findings.drawn] == position)]
        labels = np.bincount(answers, minlength=len(names))
        cells += zip(names, [predicted] * len(names), shares * size, labels, strict=True)
    schema = {"actual": pl.String, "predicted": pl.String, "posts": pl.Float64, "labels": pl.Int64}
    table = pl.DataFrame(cells, schema, orient="row")
    is_class = pl.col("actual").is_in(level.names[:-1])
    return (
        table.filter(is_class | (pl.sum("labels").over("actual") > 0))
        .sort(pl.col("actual").cast(pl.Enum(names)), maintain_order=True)
        .with_columns(pl.col("posts").round().cast(int), share=pl.col("posts") / weights.sum())
        .select("actual", "predicted", "share", "posts", "labels")
    )


@_by_class
def judged_posts(trial: Trial) -> pl.DataFrame:
    """The audit posts behind the matrix, first those that stand for most."""
    sheet, level = trial.sheet, trial.level
    findings, weights, stand_ins, is_judge = judges(trial)
    said = trial.snapshot.said(level)
    is_judge &= said[findings.drawn] != UNKNOWN  # Its class has been removed.
    units, names = findings.drawn[is_judge], pl.Series(_names(level))
    places = dict(zip(sheet.drawn.tolist(), range(len(sheet.drawn)), strict=True))
    at = [places[unit] for unit in units.tolist()]
    table = pl.DataFrame(
        {
            "post": sheet.posts[at],
            "text": sheet.collection.posts.table(sheet.shown[level.id][at])["text"],
            "actual": names.gather(findings.outcomes[is_judge]),
            "predicted": names.gather(said[units]),
            "stands_for": (weights[units] + stand_ins[units]) / findings.chances[units],
        }
    )
    return table.sort("stands_for", descending=True, maintain_order=True)


def _names(level: Level) -> list[str]:
    return [*level.names, ELSEWHERE]
