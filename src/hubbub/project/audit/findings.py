"""What the finished batches of an audit say about one task: a sample, ready for the estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hubbub.project.audit.levels import UNKNOWN, Level
from hubbub.project.audit.sheet import Sheet
from hubbub.project.audit.snapshots import Snapshot
from hubbub.project.audit.versions import blind_models
from hubbub.stats import sampling
from hubbub.stats.sample import Sample
from hubbub.stats.stretches import Rows, Table
from hubbub.store.audits import AuditBatch


@dataclass(frozen=True, eq=False)
class Inclusion:
    """Each unit's chance of being in a sample. Every level and view that rests on it shares one."""

    snapshot: Snapshot
    chances: np.ndarray  # (units,)
    size: int  # How many posts there are today.
    _taught: dict[tuple, np.ndarray] = field(default_factory=dict, init=False)

    @cached_property
    def unreached(self) -> np.ndarray:
        return self.chances == 0

    @cached_property
    def covered(self) -> np.ndarray:
        """A mask of today's posts that had a chance."""
        return self.snapshot.posts_of(~self.unreached, self.size)

    def taught(self, level: Level) -> np.ndarray:
        """A mask of today's posts that the level's model had been taught, at the draw."""
        if (key := tuple(each.id for each in level.lineage)) not in self._taught:
            self._taught[key] = self.snapshot.posts_of(self.snapshot.taught(level), self.size)
        return self._taught[key]

    @cached_property
    def by_own_models(self) -> "Inclusion":
        return replace(self, snapshot=self.snapshot.by_own_models)


@dataclass(frozen=True)
class Finished:
    """The batches that count: up to this one, whose place is `last`."""

    last: int
    batch: AuditBatch
    snapshot: Snapshot
    spares_taught: bool  # If some posts with a teaching label lack an answer, none such counts.

    def chances(self, units: Rows = slice(None)) -> np.ndarray:
        chances = self.snapshot.chances_after(self.batch, units)
        if self.spares_taught:
            chances[self.snapshot.taught_anywhere()[units]] = 0
        return chances


@dataclass(frozen=True)
class Findings:
    """Masks have a value for each of today's posts."""

    last: int  # The place of the last batch that counts.
    inclusion: Inclusion
    drawn: np.ndarray  # The units whose answers count,
    outcomes: np.ndarray  # and what they turned out to be.
    stand_ins: np.ndarray  # For each post: 0, or if it was drawn and then left out, its weight.
    has_stand_ins: bool
    lost: int  # Units that were drawn and then erased, while their like remain.
    _sample: Callable[[], Sample]

    @cached_property
    def sample(self) -> Sample:
        return self._sample()

    @property
    def snapshot(self) -> Snapshot:
        return self.inclusion.snapshot

    @property
    def chances(self) -> np.ndarray:
        """(units,) of being in the sample."""
        return self.inclusion.chances

    @property
    def covered(self) -> np.ndarray:
        """A mask of the posts that the sample speaks for."""
        return self.inclusion.covered


def find_finished(sheet: Sheet, level: Level) -> Finished | None:
    """Whole batches only: those who answer part of one may have left out the hard posts."""
    is_unanswered = (sheet.shown[level.id] >= 0) & (level.outcomes(sheet.final) == UNKNOWN)
    for last in list(reversed(range(len(sheet.batches))))[:2]:
        batch, snapshot = sheet.batches[last], sheet.snapshot(last)
        unanswered = sheet.drawn[is_unanswered & (sheet.in_batch <= last)]
        if not len(unanswered):
            return Finished(last, batch, snapshot, spares_taught=False)
        if batch.excuses_taught and snapshot.taught_anywhere()[unanswered].all():
            return Finished(last, batch, snapshot, spares_taught=True)
    return None


def find_findings(sheet: Sheet, level: Level) -> Findings | None:
    if (finished := find_finished(sheet, level)) is None:
        return None
    last, size = finished.last, len(level.frame)
    inclusion = sheet.collection.memo.get(
        f"inclusion {sheet.root.id} {len(sheet.batches) - last} {finished.spares_taught}",
        (finished, size),
        lambda: Inclusion(finished.snapshot, finished.chances(), size),
    )
    return findings_from(
        sheet, level, "shares", last, inclusion, lambda: blind_models(sheet, level, last)
    )


def findings_from(
    sheet: Sheet,
    level: Level,
    purpose: str,
    last: int,
    inclusion: Inclusion,
    probabilities: Callable[[], Sequence[Table]],
) -> Findings:
    """Of the `inclusion`'s posts, by the answers of the batches up to `last`."""
    units, chances = inclusion.snapshot.units, inclusion.chances
    places = np.flatnonzero((sheet.in_batch <= last) & (sheet.drawn < len(chances)))
    places = places[chances[sheet.drawn[places]] > 0]
    drawn, copies = sheet.drawn[places], sheet.copies[sheet.copies < len(units)]

    picked_out = sheet.picked_out[level.id][: len(units)]
    remaining = sampling.left_behind(units[picked_out], chances, drawn)
    by_unit = dict(zip(drawn.tolist(), remaining.tolist(), strict=True))
    stand_ins, rows = np.zeros(len(level.frame), np.float32), copies[picked_out[copies]]
    stand_ins[rows] = [by_unit.get(unit, 0) for unit in units[rows].tolist()]
    lost, lost_units = _lost(sheet, inclusion, drawn, units[picked_out])

    counts = np.isin(drawn, units[copies[level.frame[copies] | (stand_ins[copies] > 0)]])
    drawn, outcomes = drawn[counts], level.outcomes(sheet.final)[places][counts]

    def fit() -> Sample:
        models = list(probabilities())
        return Sample(models, drawn, outcomes, chances[drawn], inclusion.unreached, chances, lost)

    def sample() -> Sample:
        outlines = [each.outline for each in level.lineage]
        inputs = sheet.batches[: last + 1], inclusion, outlines, drawn, outcomes, lost
        return sheet.collection.memo.get(f"{purpose} {level.id} {level.focus}", inputs, fit)

    has_stand_ins = bool(stand_ins[rows].any())
    return Findings(last, inclusion, drawn, outcomes, stand_ins, has_stand_ins, lost_units, sample)


def _lost(
    sheet: Sheet, inclusion: Inclusion, drawn: np.ndarray, picked_out: np.ndarray
) -> tuple[float, int]:
    """The share of the sampled posts that no answer stands for, and the number of erased draws.

    `picked_out` has the unit of each post that may have left the pool for being drawn.
    """
    units, chances = inclusion.snapshot.units, inclusion.chances
    unspoken = _stood_for(units[sheet.erased[: len(units)]], chances, drawn)
    # As far as posts went for being drawn, the undrawn ones that went with them may be unlike them.
    remaining = _stood_for(picked_out, chances, drawn).sum()
    unseen = np.count_nonzero(chances[picked_out[~np.isin(picked_out, drawn)]])
    if not (posts := unspoken.sum() + unseen * remaining / max(unseen + remaining, 1)):
        return 0, 0
    is_sampled = inclusion.snapshot.posts_of((chances > 0) & (chances < 1), inclusion.size)
    share = posts / max(np.count_nonzero(is_sampled & sheet.root.frame), 1)
    return min(share, 1), int(np.count_nonzero(unspoken))


def _stood_for(gone: np.ndarray, chances: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """For each drawn unit, the remaining posts that its posts among the `gone` stood for."""
    seen = np.sort(gone[np.isin(gone, drawn)])
    posts = np.searchsorted(seen, drawn, "right") - np.searchsorted(seen, drawn)
    return posts * sampling.left_behind(gone, chances, drawn) / chances[drawn]
