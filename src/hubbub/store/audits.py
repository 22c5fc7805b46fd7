"""The batches of audits: what was drawn, from what, and the posts kept out of teaching."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from hubbub.errors import HubbubError
from hubbub.store.blobs import packed, unpacked
from hubbub.store.database import Store
from hubbub.store.parts import PostsChangedError


@dataclass(frozen=True)
class AuditBatch:
    """A row of `audit_batches`."""

    id: int
    root: int
    seed: int
    size: int
    spread: str | None
    filter: str
    bar: float
    after_step: int
    who: str
    at: str
    models: str
    adds: bool
    excuses_taught: bool = False
    aim: str | None = None


def read_batches(store: Store, root: int) -> tuple[list[AuditBatch], np.ndarray, np.ndarray]:
    """A cascade's batches, and each post drawn with its batch's place, in labelling order."""
    with store.lock:
        rows = store.rows("SELECT * FROM audit_batches WHERE root = ? ORDER BY id", root)
        ids = [row["id"] for row in rows]
        draws = store.rows(
            "SELECT batch, post FROM audit_draws JOIN audit_batches ON id = batch "
            "WHERE root = ? AND batch <= ? ORDER BY batch, priority",
            *(root, max(ids, default=0)),
        )
    batch_ids, posts = np.array(draws, np.int64).reshape(-1, 2).T
    return [AuditBatch(**row) for row in rows], posts, np.searchsorted(ids, batch_ids)


def add_batch(
    store: Store,
    batch: AuditBatch,
    earlier: Sequence[AuditBatch],
    priorities: Mapping[int, float],
    snapshot: Mapping[str, np.ndarray],
) -> None:
    """It gets the next id. `priorities` are by post."""
    arrays = packed(snapshot)
    with store.writing() as database:
        if read_batches(store, batch.root)[0] != list(earlier):
            raise HubbubError("Someone else has just drawn a batch. Label that one.")
        cells = astuple(batch)[1:]
        key = store.write(f"INSERT INTO audit_batches VALUES (NULL{', ?' * len(cells)})", *cells)
        store.write("INSERT INTO audit_snapshots VALUES (?, ?)", key, arrays)
        rows = [(key, post, priority) for post, priority in priorities.items()]
        database.executemany("INSERT INTO audit_draws VALUES (?, ?, ?)", rows)


def cut_batch(store: Store, batch: int, kept: int) -> None:
    """Make it the batch that a size of `kept` would have drawn."""
    with store.writing():
        if not kept:
            store.write("DELETE FROM audit_batches WHERE id = ?", batch)
            return
        bar = store.value(
            "SELECT priority FROM audit_draws WHERE batch = ? ORDER BY priority LIMIT 1 OFFSET ?",
            *(batch, kept),
        )
        store.write("UPDATE audit_batches SET bar = ? WHERE id = ?", bar, batch)
        store.write("DELETE FROM audit_draws WHERE batch = ? AND priority >= ?", batch, bar)


def follow_checksums(store: Store, task_id: int, before: list[int], after: list[int]) -> None:
    """Wherever a draw recorded an outside model's cells as `before`, they are now `after`."""
    with store.writing():
        for key, saved in store.rows("SELECT id, models FROM audit_batches"):
            models = json.loads(saved)
            then = models.get(str(task_id), {}).get("outside", [])
            for at, (old, new) in enumerate(zip(before[: len(then)], after, strict=False)):
                then[at] = new if then[at] == old else then[at]
            store.write("UPDATE audit_batches SET models = ? WHERE id = ?", json.dumps(models), key)


def is_drawn(store: Store, root: int, post: int) -> bool:
    sql = "SELECT 1 FROM audit_draws JOIN audit_batches ON id = batch WHERE root = ? AND post = ?"
    return bool(store.value(sql, root, post))


def is_seed_taken(store: Store, seed: int) -> bool:
    return bool(store.value("SELECT 1 FROM audit_batches WHERE seed = ?", seed))


def held_out(store: Store, size: int) -> np.ndarray:
    """The posts drawn for any audit. Neither they nor their duplicates may be taught.

    A caller who holds only `size` posts can't tell the duplicates of a later one, and is refused.
    """
    rows = store.rows("SELECT post FROM audit_draws UNION SELECT post FROM audit_answers")
    posts = [row[0] for row in rows]
    # An erased post is no longer anyone's duplicate, so its copies take its place.
    erased = store.rows(
        "SELECT (SELECT max(id) FROM audit_batches WHERE root = own.root), post FROM audit_draws "
        "JOIN audit_batches AS own ON own.id = batch WHERE post IN erased_posts"
    )
    for batch in {batch for batch, _ in erased}:
        units = read_snapshot(store, batch)["units"]
        gone = units[[post for latest, post in erased if latest == batch]]
        posts += np.flatnonzero(np.isin(units, gone)).tolist()
    if max(posts, default=-1) >= size:
        raise PostsChangedError
    return np.unique(np.array(posts, np.int64))


def held_out_version(store: Store) -> tuple[int, ...]:
    """Changes whenever `held_out` may have, and is far quicker to ask for."""
    (row,) = store.rows(
        "SELECT (SELECT coalesce(max(id), 0) FROM audit_batches), "
        "(SELECT count(*) FROM audit_draws), (SELECT count(*) FROM erased_posts), "
        "(SELECT coalesce(max(id), 0) FROM audit_answers)"
    )
    return tuple(row)


def read_snapshot(store: Store, batch: int) -> Mapping[str, np.ndarray]:
    blob = store.value("SELECT arrays FROM audit_snapshots WHERE batch = ?", batch)
    if blob is None:
        raise HubbubError("Someone else has just cut this batch from the audit. Try again.")
    return unpacked(blob)


def posts_drawn_from(store: Store) -> int:
    """How many posts the project had at the last draw of any audit."""
    last = store.value("SELECT max(batch) FROM audit_snapshots")
    return len(read_snapshot(store, last)["units"]) if last else 0


def snapshot_size(store: Store, batch: int) -> int:
    """In bytes as stored, which is known without reading it."""
    return store.value("SELECT length(arrays) FROM audit_snapshots WHERE batch = ?", batch)
