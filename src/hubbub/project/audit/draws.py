"""Drawing a batch of an audit, and cutting one short. Any post can be drawn, whatever its label."""

import zlib
from dataclasses import dataclass

import numpy as np

from hubbub.errors import HubbubError
from hubbub.project.audit.levels import Level
from hubbub.project.audit.sheet import Sheet
from hubbub.project.audit.snapshots import Snapshot, extended_units, first_posts
from hubbub.project.audit.versions import blind_models, is_unchanged, models_to_json
from hubbub.project.figures.groups import By, Groups, grouped
from hubbub.project.figures.selection import Counting
from hubbub.project.outside.rival import Rival
from hubbub.project.state import State
from hubbub.stats import sampling
from hubbub.stats.stretches import (
    LazyTable,
    Rows,
    by_stretches,
    mean_of,
    replacing,
    weights_by_unit,
)
from hubbub.store import audits, chronology
from hubbub.store.database import now
from hubbub.store.filters import Filter

LARGEST_BATCH = 100_000
MOST_GROUPS = 200  # Of a column's values, to spread a batch over. The rest count as one.


def draw(
    sheet: Sheet,
    size: int,
    where: Filter,
    matching: np.ndarray,
    by: By,
    zone: str,
    aim: Counting,
    who: str,
    seed: int | None,
) -> int:
    """`matching` is a mask of the posts that meet `where`, excluded or not."""
    collection, store, root = sheet.collection, sheet.collection.store, sheet.root
    if not isinstance(size, int | np.integer) or not 1 <= size <= LARGEST_BATCH:
        raise HubbubError(f"A batch has from 1 to {LARGEST_BATCH:,} posts, not {size!r}.")
    if left := int(sheet.unfinished(sheet.final).sum()):
        raise HubbubError(
            f"{left:,} posts of this audit still need an answer. Finish them, or cut the batch "
            "short, before you draw more."
        )
    if not (matching & root.frame).any():
        raise HubbubError(f"There is nothing to draw: {root.outline.name} has no such posts.")
    aim.left_out(collection.posts)  # Refuses a column that is of no use, before any long wait.
    after_step = chronology.latest_step(store)
    states = {task: level.state() for task, level in sheet.levels.items() if level.is_taught()}
    rivals = {task: sheet.levels[task].rival() for task in states}
    with collection.posts.corpus.sparingly():
        snapshot = _snapshot(sheet, states, rivals)
    chosen = {task: matching & _in_play(sheet, level) for task, level in sheet.levels.items()}
    groups = grouped(collection.posts, chosen[root.id], by, zone, MOST_GROUPS)
    importance = sampling.with_doubt(
        _leverage(sheet, snapshot, groups, chosen, aim), _guides(sheet, snapshot)
    )
    if not where:  # What an erased post stood for is sampled further, so its part must shrink too.
        is_erased = sheet.erased[sheet.posts] & (importance[sheet.drawn] == 0)
        if is_erased.any():
            importance[sheet.drawn[is_erased]] = np.median(importance[importance > 0])

    is_new_model = bool(sheet.batches) and not all(
        is_unchanged(level, sheet.batches[-1]) for level in sheet.levels.values()
    )
    if is_new_model:  # Only this batch can measure it, so it must reach every post.
        importance = sampling.increments(importance, snapshot.chances, int(size))
    snapshot.importance = importance = importance.astype(np.float32)
    seed = _seed(sheet, seed)
    priorities, bar = _lottery(sheet, snapshot, seed, int(size), is_new_model)
    # With nothing left, an empty batch still takes in new duplicates, and measures a newer model.
    if not (priorities or is_new_model or len(snapshot.units) > len(sheet.units)):
        raise HubbubError("There is nothing left to draw: every such post has been audited.")

    batch = audits.AuditBatch(
        *(0, root.id, seed, len(priorities), groups.name, where.to_json(), bar),
        *(after_step, who, now()),
        models=models_to_json(sheet.levels, states, rivals),
        adds=is_new_model,
        aim=aim.name,
    )
    audits.add_batch(store, batch, sheet.batches, priorities, snapshot.arrays())
    return batch.size


def _lottery(
    sheet: Sheet, snapshot: Snapshot, seed: int, size: int, adds: bool
) -> tuple[dict[int, float], float]:
    """The priority of each post drawn, and the bar that they are under."""
    firsts, chances = first_posts(snapshot.units), snapshot.chances
    tickets = sampling.tickets(firsts, seed)
    tickets[sheet.drawn] = 0
    if adds:
        tickets -= chances
        chances = np.zeros_like(chances)
    drawn, bar = sampling.draw(tickets, snapshot.importance, chances, size)
    priorities = tickets[drawn] / snapshot.importance[drawn]
    return dict(zip(firsts[drawn].tolist(), priorities.tolist(), strict=True)), bar


@dataclass(frozen=True)
class Cut:
    """What stopping the last batch now would do. No answer is ever dropped."""

    kept: int  # The posts up to the last that was answered,
    missing: int  # of which these still need an answer.
    dropped: int


def plan_cut(sheet: Sheet) -> Cut | None:
    """None if there is nothing to cut.

    Posts are labelled in the order of the draw, so its first so many are exactly the batch that the
    smaller size would have given. Leaving out a gap among them would be a skip.
    """
    in_last = sheet.in_batch == len(sheet.batches) - 1
    begun = np.isin(sheet.posts[in_last], [line.post for line in sheet.lines])
    waiting = sheet.unfinished(sheet.final)[in_last]
    kept = int(np.flatnonzero(begun).max(initial=-1)) + 1
    if not waiting[kept:].any():
        return None
    kept += int(waiting[kept:].argmax())  # An erased post that was passed over stays in.
    return Cut(kept, int(waiting[:kept].sum()), len(waiting) - kept)


def cut_short(sheet: Sheet) -> Cut:
    if (cut := plan_cut(sheet)) is None:
        raise HubbubError("There is nothing to cut: the last batch's last post has been begun.")
    audits.cut_batch(sheet.collection.store, sheet.batches[-1].id, cut.kept)
    return cut


def _seed(sheet: Sheet, seed: int | None) -> int:
    store = sheet.collection.store
    if sheet.batches:
        return sheet.batches[0].seed
    # Fixed, so that giving up on a batch and drawing again gets the same posts.
    own = zlib.crc32(f"{store.get('id')} {sheet.root.id}".encode())
    # Another cascade's seed would draw the very posts that this one's teacher has seen there.
    return own if seed is None or audits.is_seed_taken(store, seed) else seed


def _snapshot(sheet: Sheet, states: dict[int, State], rivals: dict[int, Rival | None]) -> Snapshot:
    units = extended_units(sheet.units, sheet.collection.posts.groups)
    firsts, included = first_posts(units), sheet.collection.included()
    chances, eligible = np.zeros(len(firsts), np.float32), included.copy()
    if earlier := sheet.latest:
        chances[: len(earlier.chances)] = earlier.chances_after(sheet.batches[-1])
        eligible[: len(earlier.eligible)] |= earlier.eligible
    snapshot = Snapshot(units, eligible, chances, np.zeros(0))
    # An erased first post has no text left to judge.
    judged = first_posts(units, included)
    np.copyto(firsts, judged, where=judged >= 0)
    for task, state in states.items():
        snapshot.add_model(state, firsts, rivals[task])
    for level in sheet.levels.values():
        snapshot.add_pool(level, earlier)
    return snapshot


def _in_play(sheet: Sheet, level: Level) -> np.ndarray:
    """A task's posts, and those that have left it but stand in the sample for their like."""
    in_play = level.frame.copy()
    in_play[sheet.copies] |= sheet.picked_out[level.id][sheet.copies]
    return in_play


def _leverage(
    sheet: Sheet, snapshot: Snapshot, groups: Groups, chosen: dict[int, np.ndarray], aim: Counting
) -> np.ndarray:
    """Every level's figures, in every group, have an even claim on the labels.

    Shares of posts keep theirs beside any other `aim`, or a post with no likes could not be drawn.
    """
    # Posts with no time form a group too: with no chance, they could never be spoken for.
    codes = np.where(groups.codes < 0, len(groups.labels), groups.codes)
    shape = len(groups.labels) + 1, len(snapshot.chances)
    sets = []
    for level in sheet.levels.values():
        mask = chosen[level.id]
        reach = _reach(_guide(sheet, snapshot, level.views[-1])) if level.parent else None
        for counting in dict.fromkeys([Counting(), aim]):
            weights = counting.weights(sheet.collection.posts, mask, codes)
            weights = weights * (len(weights) / (weights.sum() or 1))  # On the scale of posts.
            posts = weights_by_unit(weights, codes[mask], snapshot.units[mask], shape)
            sets.append(posts if reach is None else sampling.reaching(posts, reach))
    return sampling.leverage(sets)


def _reach(table: LazyTable) -> np.ndarray:
    """Each unit's probability of getting as far as the level whose table this is."""
    return by_stretches(lambda rows: table[rows][:, :-2].sum(axis=1), *table.shape)


def _guides(sheet: Sheet, snapshot: Snapshot) -> LazyTable:
    """The probabilities of every level's classes, side by side."""
    views = [view for level in sheet.levels.values() for view in level.views]
    tables = [_guide(sheet, snapshot, view) for view in views]

    def compute(rows: Rows) -> np.ndarray:
        own = (table[rows].T[: view.cant_tell] for view, table in zip(views, tables, strict=True))
        return np.concatenate(list(own)).T

    return LazyTable((len(snapshot.chances), sum(view.cant_tell for view in views)), compute)


def _guide(sheet: Sheet, snapshot: Snapshot, level: Level) -> LazyTable:
    """The probabilities that steer a draw. A post's chance must not depend on its being seen."""
    table = snapshot.probabilities(level)
    if snapshot.has_second_model(level):  # Where the two disagree, their mean is in doubt.
        table = mean_of([table, snapshot.by_own_models.probabilities(level)])
    if sheet.batches and not is_unchanged(level, sheet.batches[0]):
        blind = blind_models(sheet, level, len(sheet.batches) - 1)
        table = replacing(table, snapshot.chances > 0, mean_of(blind))
    return table
