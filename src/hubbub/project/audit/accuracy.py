"""Precision, recall and F1 of one named model, by audit posts that its teacher had not seen."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hubbub.project.audit.findings import Findings, Inclusion, findings_from
from hubbub.project.audit.levels import Level
from hubbub.project.audit.sheet import Sheet
from hubbub.project.audit.snapshots import Snapshot
from hubbub.project.audit.versions import is_unchanged
from hubbub.stats import sampling
from hubbub.stats.shares import class_accuracy
from hubbub.stats.stretches import stretches
from hubbub.store.filters import Filter

MEASURES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Trial:
    """A model, and the posts that it is measured on."""

    place: int  # Of the batch at whose draw the model was taken.
    inclusion: Inclusion  # Chances of being drawn since the model last changed; 1 if `seen`.
    seen: np.ndarray  # The units that were drawn before it was last changed.
    taught: np.ndarray  # A mask of today's posts that it had been taught,
    posts: np.ndarray  # and of those that it is measured on.
    purpose: str = "accuracy"

    @property
    def snapshot(self) -> Snapshot:
        return self.inclusion.snapshot

    def of_own_model(self, level: Level) -> "Trial | None":
        """For Hubbub's model beside an outside one, less posts whose outside label it learnt."""
        if not self.snapshot.has_second_model(level):
            return None
        learnt = self.inclusion.by_own_models.taught(level)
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
    return Trial(place, inclusion, seen, taught & level.frame, posts) if posts.any() else None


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
    sheet: Sheet, level: Level, last: int, trial: Trial, count: str
) -> tuple[Findings, np.ndarray, np.ndarray, np.ndarray]:
    """The sample, each unit's posts and stand-ins, and a mask of the draws that were not seen."""
    snapshot = trial.snapshot
    findings = findings_from(
        sheet, level, trial.purpose, last, trial.inclusion, lambda: [snapshot.probabilities(level)]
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


def measure(
    sheet: Sheet, level: Level, last: int, trial: Trial, count: str, confidence: float
) -> pl.DataFrame:
    """A row for each class. `labels` counts its audit posts that the teacher had not seen."""
    findings, weights, stand_ins, is_judge = judges(sheet, level, last, trial, count)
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
