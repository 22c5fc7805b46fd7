"""The models that an audit's batches were drawn under, and which of them a post may be judged by.

Whoever changes a model after a batch has seen that batch's posts. The new model then neither
predicts them for the shares, nor is measured by them.
"""

import json
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from hubbub.models.methods import method_named
from hubbub.project import encoders
from hubbub.project.audit.levels import Level
from hubbub.project.audit.sheet import Sheet
from hubbub.project.audit.snapshots import Snapshot
from hubbub.project.outside.column import Column
from hubbub.project.outside.rival import Rival
from hubbub.project.state import State
from hubbub.report.basis import ModelNote
from hubbub.stats import sampling
from hubbub.stats.stretches import LazyTable, replacing
from hubbub.store import chronology
from hubbub.store.audit_log import definitions
from hubbub.store.audits import AuditBatch
from hubbub.store.database import Store


def describe_model(store: Store, state: State, rival: Rival | None = None) -> ModelNote | None:
    if state.predictor is None:
        return None
    sources = chronology.imported_by(store, state.outline.id)
    labels = [each for each in state.standing.posts.values() if each.post in state.taught.posts]
    note = ModelNote(
        title=method_named(state.outline.method).title,
        encoder=state.predictor.about.get("encoder"),
        posts=len(labels),
        imported=sum((label.who, label.at) in sources for label in labels),
        words=len(state.taught.words),
        accurate=bool(state.predictor.about.get("accurate")),
        definitions=bool(state.taught.definitions),
    )
    if (column := state.predictions.outside) is None:
        return note
    own = rival.predictor if rival else column.predictor.filler
    return replace(
        note,
        encoder=own.about.get("encoder") if own else None,
        accurate=bool(own and own.about.get("accurate")),
        outside=column.model.name,
        predicted=int((state.pool & column.given).sum()),
        gaps=int((state.pool & ~column.given).sum()),
        rival=rival.kind if rival else None,
    )


def choices(level: Level) -> dict[str, Any]:
    """All that a teacher decides of a model, other than its labels."""
    outline = level.outline
    is_defined = any(entry.definition for entry in outline.classes)
    reads_names = is_defined and encoders.uses_encoder(level.collection, outline)
    return {
        "class names": outline.names if reads_names else None,
        "method": level.outline.method,
        "encoder": level.collection.encoder,
        "speed": encoders.is_accurate(level.collection, level.outline),
        "classes": zlib.crc32(json.dumps(definitions(level.outline)).encode()),
    }


def models_to_json(
    levels: dict[int, Level], states: dict[int, State], rivals: dict[int, Rival | None]
) -> str:
    """For `AuditBatch.models`."""
    models: dict[int, dict[str, Any]] = {}
    for task, state in states.items():
        if note := describe_model(levels[task].collection.store, state, rivals[task]):
            models[task] = {"choices": choices(levels[task]), "note": asdict(note)}
            models[task]["outside"] = _checksums(state.predictions.outside)
    return json.dumps(models)


def model_at(level: Level, batch: AuditBatch) -> ModelNote | None:
    model = _recorded(level, batch)
    return ModelNote(**model["note"]) if model else None


def changes(level: Level, batch: AuditBatch, later: AuditBatch | None = None) -> list[str]:
    """What was changed of one task's model between a draw and a `later` one, or now."""
    until = later.after_step if later else None
    was_taught = chronology.was_taught(level.collection.store, level.id, batch.after_step, until)
    then = _recorded(level, batch).get("choices", {})
    now = _recorded(level, later).get("choices", {}) if later else choices(level)
    found = ["teaching"] * was_taught + [name for name in then if now.get(name) != then[name]]
    old = _recorded(level, batch).get("outside", [])
    new = (
        _recorded(level, later).get("outside", []) if later else _checksums(level.outside_column())
    )
    is_same = new[: len(old)] == old if old else not new  # Predictions for new posts change none.
    return found + ["outside predictions"] * (not is_same)


def is_unchanged(level: Level, batch: AuditBatch, later: AuditBatch | None = None) -> bool:
    """The same for the task and all above it."""
    return not any(changes(each, batch, later) for each in level.lineage)


def last_blind(sheet: Sheet, level: Level, last: int) -> int:
    """The latest batch, up to place `last`, whose model was made before any post was seen."""
    first, place = sheet.batches[0], 0
    while place < last and is_unchanged(level, first, sheet.batches[place + 1]):
        place += 1
    return place


def blind_models(sheet: Sheet, level: Level, last: int) -> list[LazyTable]:
    """(units, outcomes) up to the batch at place `last`. None depends on its post being seen.

    Where there is an outside model, a second table is of Hubbub's own.
    """
    snapshots = [sheet.snapshot(place) for place in range(last + 1)]
    models = [snapshots]
    if any(each.has_second_model(level) for each in snapshots):
        models.append([each.by_own_models for each in snapshots])
    start = last_blind(sheet, level, last)

    def blind(model: list[Snapshot]) -> LazyTable:
        table = model[start].probabilities(level)
        for place in range(start + 1, last + 1):
            table = replacing(model[place].probabilities(level), _keeping(sheet, place), table)
        return table

    return list(map(blind, models))


def _keeping(sheet: Sheet, place: int) -> np.ndarray:
    """A mask of the units that keep their earlier predictions at this batch."""
    snapshot, batch = sheet.snapshot(place), sheet.batches[place]
    earlier, drawn = sheet.drawn[sheet.in_batch < place], sheet.drawn[sheet.in_batch == place]

    def find() -> np.ndarray:
        after, seed = snapshot.chances_after(batch), batch.seed + place
        return ~sampling.renewed(snapshot.chances, after, earlier, drawn, seed)

    return sheet.collection.memo.get(f"keeping {batch.root} {place}", (batch, earlier, drawn), find)


def _checksums(column: Column | None) -> list[int]:
    return [] if column is None else column.checksums


def _recorded(level: Level, batch: AuditBatch) -> dict[str, Any]:
    return json.loads(batch.models).get(str(level.id), {})
