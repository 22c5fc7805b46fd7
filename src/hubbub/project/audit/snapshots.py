"""The population, and what the models said of it, at the moment that a batch was drawn.

Figures rest on these and not on today's models, so further teaching can neither bias nor move them.
SQLite keeps each one, at about a byte a class for each text, and it is mapped from a copy in the
cache. No table of probabilities is ever made whole from it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np

from hubbub.cache import Arrays, cached
from hubbub.models.arrays import indicators
from hubbub.models.predictor import Predictor
from hubbub.project.audit.levels import UNKNOWN, Level
from hubbub.project.collection import Collection
from hubbub.project.outside.rival import Rival
from hubbub.project.state import NO_CLASS, State
from hubbub.stats import sampling
from hubbub.stats.stretches import LazyTable, Rows, stretches
from hubbub.store.audits import AuditBatch, read_snapshot, snapshot_size

OWN = "own "  # Marks the arrays of Hubbub's model, where the task's is an outside one.
_OF_THE_DRAW = ("units", "eligible", "chances", "importance")
_SCORED_AT_ONCE = 1 << 23  # Probabilities. Each call of a model takes some setting up.


@dataclass(eq=False)
class Snapshot:
    """A unit is a text with its duplicates. Units keep their numbers from batch to batch."""

    units: np.ndarray  # (posts,) each post's unit. Later posts were not there to be drawn.
    eligible: np.ndarray  # (posts,) a mask of those that were not excluded, at this draw or before.
    chances: np.ndarray  # (units,) of being in the sample, before this batch.
    importance: np.ndarray  # (units,) in this batch.
    models: dict[str, np.ndarray] = field(default_factory=dict)

    def chances_after(self, batch: AuditBatch, units: Rows = slice(None)) -> np.ndarray:
        before, importance = self.chances[units], self.importance[units]
        if not batch.adds:
            return sampling.raised(before, importance, batch.bar)
        after = sampling.raised(np.zeros(len(before)), importance, batch.bar)
        return np.minimum(np.add(before, after, out=after), 1, out=after)

    def posts_in(self, mask: np.ndarray) -> np.ndarray:
        """How many posts of a mask each unit has."""
        counts = np.zeros(len(self.chances))
        for rows in stretches(len(self.units)):
            np.add.at(counts, self.units[rows][mask[rows]], 1.0)
        return counts

    def posts_of(self, units: np.ndarray, size: int) -> np.ndarray:
        """From a mask of units to one of today's posts, of which there are `size`."""
        mask = np.zeros(size, bool)
        mask[: len(self.units)] = units[self.units]
        return mask

    def add_pool(self, level: Level, earlier: "Snapshot | None") -> None:
        """Record the posts that meet a task's filters, or did at an earlier draw."""
        scope = level.scope.copy()
        if earlier:
            scope[: len(earlier.units)] |= earlier.pool(level)
        if not scope.all():
            self.models[f"{level.id} scope"] = scope

    def pool(self, level: Level) -> np.ndarray:
        """A mask of the posts that could belong to a task, at this draw or before."""
        above = self.pool(level.parent) if level.parent else self.eligible
        return above & self.models.get(f"{level.id} scope", True)

    def add_model(self, state: State, firsts: np.ndarray, rival: Rival | None = None) -> None:
        """Record what a task says of each unit's first post. A label is one more prediction."""
        assert state.predictor is not None
        self.models |= _said_by(state, state.predictor, firsts)
        if rival is not None:
            said = _said_by(state, rival.predictor, firsts)
            said[f"{state.outline.id} learnt"] = state.posts.with_duplicates(rival.learnt)[firsts]
            self.models |= {OWN + name: array for name, array in said.items()}

    def has_second_model(self, level: Level) -> bool:
        return any(f"{OWN}{each.id} classes" in self.models for each in level.lineage)

    @cached_property
    def by_own_models(self) -> "Snapshot":
        """The same, with Hubbub's model in place of each outside one."""
        own = {name[len(OWN) :]: it for name, it in self.models.items() if name.startswith(OWN)}
        return replace(self, models=self.models | own)

    def has_model(self, level: Level) -> bool:
        return f"{level.id} classes" in self.models

    def taught(self, level: Level) -> np.ndarray:
        """A mask of the units that its model was given a label for, by people or another model."""
        learnt = [self.models.get(f"{each.id} learnt", False) for each in level.lineage]
        return reduce(np.logical_or, learnt, self.models[f"{level.id} taught"])

    def taught_anywhere(self) -> np.ndarray:
        masks = [mask for name, mask in self.models.items() if name.endswith(" taught")]
        return np.any([np.zeros(len(self.chances), bool), *masks], axis=0)

    def said(self, level: Level) -> np.ndarray:
        """Each unit's outcome, end to end, by the models as they were and in today's classes."""
        return level.outcomes({each.id: self._own_said(each) for each in level.lineage})

    def _own_said(self, level: Level) -> np.ndarray:
        said = self.models[f"{level.id} said"]
        if level.focus is None:
            return self._positions(level).astype(np.int16)[said]
        merged = [said[:, then].max(axis=1, initial=0) for then in self._merging(level).T]
        return np.stack(merged).T

    def probabilities(self, level: Level) -> LazyTable:
        """(units, outcomes), end to end. A level that had no model is a plain guess."""
        above = self.probabilities(level.parent) if level.parent else None
        squares, width = self._squares(level), level.outside + 1

        def compute(rows: Rows) -> np.ndarray:
            own = squares(rows) + 0.1
            table = np.zeros((width, own.shape[1]), np.float32)  # Sums over outcomes are quick so.
            own = np.divide(own, own.sum(axis=0), out=table[: level.cant_tell])
            if above is not None:
                reach = above[rows].T[level.position]
                own *= reach
                table[level.outside] = 1 - reach
            return table.T

        return LazyTable((len(self.chances), width), compute)

    def _squares(self, level: Level) -> Callable[[Rows], np.ndarray]:
        """Gives (outcomes, units): 255² times the probabilities, in today's classes."""
        if not self.has_model(level):
            return lambda rows: np.zeros((level.cant_tell, len(self.chances[rows])), np.float32)
        roots, merging = self.models[f"{level.id} roots"], self._merging(level)
        merging = merging if level.focus is None else merging[:, list(level.focus)]
        columns = [np.flatnonzero(then) for then in merging.T]

        def compute(rows: Rows) -> np.ndarray:
            stretch = roots[rows].T
            squares = np.zeros((len(columns), stretch.shape[1]), np.float32)
            for total, own in zip(squares, columns, strict=True):
                for then in own:
                    total += np.square(stretch[then], dtype=np.float32)
            return squares if level.focus is None else _together(squares)

        return compute

    def _merging(self, level: Level) -> np.ndarray:
        """A mask (classes then, classes today)."""
        return self._positions(level)[:, None] == np.arange(len(level.outline.classes))

    def _positions(self, level: Level) -> np.ndarray:
        today = map(level.outline.position, self.models[f"{level.id} classes"].tolist())
        return np.array([UNKNOWN if position is None else position for position in today])

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _OF_THE_DRAW} | self.models


def _said_by(state: State, predictor: Predictor, firsts: np.ndarray) -> Arrays:
    outline, posts, size = state.outline, state.posts, len(firsts)
    classes = len(outline.classes)
    roots = np.empty((size, classes), np.uint8, order="F")  # So that a class can be read alone.
    said = np.empty_like(roots, np.int8) if outline.multilabel else np.empty(size, np.int16)
    taught, labelled = np.empty(size, bool), state.taught.labeller(posts.groups)
    step = _SCORED_AT_ONCE // max(classes, 8)
    for rows in (slice(start, start + step) for start in range(0, size, step)):
        probabilities = predictor.probabilities(posts, firsts[rows])
        labels = labelled(firsts[rows])
        is_asked = (labels != NO_CLASS).reshape(len(labels), -1)
        taught[rows] = is_asked.any(axis=1)
        few = np.flatnonzero(taught[rows])
        given = indicators(labels[few], classes)
        probabilities[few] = np.where(is_asked[few], given, probabilities[few])
        said[rows] = outline.link.decisions(probabilities)
        # A byte each. The root keeps small probabilities apart.
        roots[rows] = np.rint(255 * np.sqrt(probabilities, out=probabilities), out=probabilities)
    ids = np.array([entry.id for entry in outline.classes])
    arrays = {"classes": ids, "roots": roots, "said": said, "taught": taught}
    return {f"{outline.id} {name}": array for name, array in arrays.items()}


def _together(squares: np.ndarray) -> np.ndarray:
    """From each class's squared root to a view's outcomes, as if the classes were independent."""
    outcomes = [np.full(squares.shape[1], 255**2, np.float32)]
    for yes in np.minimum(squares / 255**2, 1):
        outcomes = [outcome * part for outcome in outcomes for part in (yes, 1 - yes)]
    return np.stack(outcomes)


def load_snapshot(collection: Collection, batch: AuditBatch, place: int) -> Snapshot:
    store, name = collection.store, f"audit-{batch.root}-{place}"

    def flattened() -> Iterator[Arrays]:
        for key, array in read_snapshot(store, batch.id).items():
            yield {key: array.ravel("F"), f"{key} shape": np.array(array.shape)}

    def load() -> Snapshot:
        # A restored backup can give the same id to another batch.
        inputs = store.get("id"), replace(batch, bar=0), snapshot_size(store, batch.id)
        flat = cached(collection.cache / name, repr(inputs), flattened)
        keys = [key for key in flat if f"{key} shape" in flat]
        arrays = {key: flat[key].reshape(flat[f"{key} shape"], order="F") for key in keys}
        own = {key: arrays.pop(key) for key in _OF_THE_DRAW}
        return Snapshot(**own, models=arrays)

    return collection.memo.get(name, (batch,), load)


def extended_units(units: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give the posts added since `units` a unit each: their duplicates', or else a new one."""
    firsts = groups[len(units) :]
    is_first = firsts == np.arange(len(units), len(groups), dtype=np.int32)
    numbers = np.cumsum(is_first, dtype=np.int32) + units.max(initial=-1)
    extended = np.concatenate([units, numbers])  # So far, right only for the first of each group.
    extended[len(units) :] = extended[firsts]
    return extended


def first_posts(units: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """Each unit's first post, of those in the mask `among`; -1 if it has none."""
    rows = np.arange(len(units), dtype=np.int32)
    rows = (rows if among is None else rows[among[: len(units)]])[::-1]
    firsts = np.full(units.max(initial=-1) + 1, -1, np.int32)
    firsts[units[rows]] = rows
    return firsts
