"""Adding a file's posts to a project: all of them, or on any failure none.

A row that is a post already here (see `recognising`) adds no post, but its cells are taken.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import numpy as np
import polars as pl

from hubbub.bulk.workers import ahead
from hubbub.errors import HubbubError
from hubbub.files.cells import stack
from hubbub.files.columns.names import listed
from hubbub.progress import Progress
from hubbub.store import exclusions, history, identity, inputs, rereading
from hubbub.store.correcting import Corrections, NewCells, is_filled
from hubbub.store.database import Store
from hubbub.store.embedded import scrub
from hubbub.store.history import ImportReport, PastImport
from hubbub.store.parts import (
    ORIGINAL,
    ROLES,
    Part,
    RoleColumns,
    as_stored,
    list_parts,
    put_parts,
    without_na,
    write_part,
)
from hubbub.store.recognising import ERASED, NEW, Fates, Incoming, recognise
from hubbub.store.tombstones import Tombstones


def add_posts(store: Store, incoming: Incoming, progress: Progress) -> ImportReport:
    """Call it while `changing_parts`."""
    report, parts = ImportReport(incoming.file.name), list_parts(store)
    with ThreadPoolExecutor(1) as thread:
        digest = thread.submit(inputs.fingerprint, incoming.source)
        staged, roles = _stage(store, incoming, report, progress)
        size = staged[-1].span.stop
        fates, corrected = Fates(np.full(size, NEW), np.full(size, NEW)), list[Part]()
        if parts:
            recognise(incoming, staged, roles, digest.result(), fates)
            is_edited = digest.result() and not history.has_imported(store, digest.result())
            corrected = _correct(incoming, staged, roles, fates, report, bool(is_edited))
        added = _new_parts(staged, fates.posts, incoming.left_out)
        report.added, report.erased = (int((fates.posts == fate).sum()) for fate in (NEW, ERASED))
        report.repeated = size - report.added - report.erased
        report.first_post = sum(part.posts for part in parts)
        progress(1.0)
        with store.writing():
            put_parts(store, corrected)
            for earlier in fates.same_files:
                report.changes += _take_over(store, earlier, incoming, digest.result())
            choices = incoming.carried | incoming.choices
            number = history.record_import(store, report, digest.result(), roles, choices)
            firsts = np.cumsum([report.first_post] + [part.posts for part in added]).tolist()
            for part, first in zip(added, firsts, strict=False):
                put_parts(store, [replace(part, first_post=first, import_id=number)])
            identity.keep_beside(store, report.first_post, fates.beside[fates.posts == NEW])
            inputs.remember_input(store, incoming.source, digest.result())
    return report


def _stage(
    store: Store, incoming: Incoming, report: ImportReport, progress: Progress
) -> tuple[list[Part], RoleColumns]:
    """Write the file's rows as parts that the project doesn't yet name, numbered from 0."""
    file, staged = incoming.file, list[Part]()
    roles: RoleColumns = asdict(file.roles)

    def tables() -> Iterator[pl.DataFrame]:
        for batch in filter(lambda batch: len(batch.rows), file.batches()):
            if file.report.file:  # The reader's column comes after any of the file's own.
                roles["file"] = [name for name in batch.rows.columns if name.startswith("file")][-1]
            yield as_stored(batch.posts, batch.rows)

    for table in ahead(tables()):
        staged.append(write_part(store, table, staged[-1].span.stop if staged else 0, 0))
        progress(file.fraction)
    report.read, report.rejected = file.report.read, file.report.rejected
    report.rejections = list(file.report.rejections)
    report.notes = [*file.report.notes, *incoming.notes]
    if not staged:
        raise HubbubError(f"No posts were found in {report}")
    report.columns, report.na_columns = file.chosen, sorted(file.report.na_columns)
    report.first_time, report.last_time = rereading.time_span(file)
    return staged, roles


def _correct(
    incoming: Incoming,
    staged: Sequence[Part],
    roles: RoleColumns,
    fates: Fates,
    report: ImportReport,
    is_edited: bool,
) -> list[Part]:
    """Take the cells of the rows that are posts already here. May change `fates`."""
    rows = np.flatnonzero(is_here := fates.posts >= 0)
    if not len(rows):
        return []
    table = stack([p.read().filter(is_here[p.span]) for p in staged if is_here[p.span].any()])
    table = scrub(without_na(table, report.na_columns), Tombstones(staged[0].store)).table
    if left_out := {ORIGINAL + name for name in incoming.left_out}:
        table = table[[name for name in table.columns if name not in left_out]]
        report.notes.append(
            f"Left out, as Hubbub wrote them in an export: {listed(incoming.left_out)}"
        )
    if not incoming.keep_both and (is_reworded := np.isin(rows, fates.reworded)).any():
        # Labels and audits are of the old text, and the new may only be cut short or garbled.
        table = table.with_columns(table["text"].set(pl.Series(is_reworded), None))
        report.notes.append(
            f"Rows with another text for a post, which keeps its own: {is_reworded.sum():,}"
        )
    # Only in a later version of a file does an empty cell say that a value is gone.
    imports, parts = history.read_imports(staged[0].store), list_parts(staged[0].store)
    clearing = [each.number for each in imports if is_edited and each.name == incoming.file.name]
    cells = NewCells(fates.posts[rows], table, roles, clearing)
    if incoming.keep_both:
        beside = cells.conflicts(parts)
        fates.posts[rows[beside]], fates.beside[rows[beside]] = NEW, cells.posts[beside]
        cells = replace(cells, posts=cells.posts[~beside], table=table.filter(~beside))
    done = Corrections()
    corrected = list(cells.write(parts, done))
    report.changes += done.sentences({name for part in parts for name in part.schema()})
    return corrected


def _new_parts(staged: Sequence[Part], fates: np.ndarray, left_out: Sequence[str]) -> list[Part]:
    """Only the NEW rows, less anything that was erased, which is marked so in `fates`."""
    gone, kept = Tombstones(staged[0].store), []
    for part in staged:
        own = fates[part.span]
        if not gone and not left_out and (own == NEW).all():
            kept.append(part)
        elif (own == NEW).any():
            table, _, reposts = scrub(part.read().filter(own == NEW), gone)
            # Rows that were added to an export have nothing in Hubbub's columns.
            unused = {ORIGINAL + name for name in left_out}
            table = table[[c.name for c in table if c.name not in unused or is_filled(c).any()]]
            barred = reposts | gone.bars(table)
            own[np.flatnonzero(own == NEW)[barred.to_numpy()]] = ERASED
            if not barred.all():
                kept.append(part.holding(table.filter(~barred)))
    return kept


def _take_over(
    store: Store, earlier: PastImport, incoming: Incoming, digest: str | None
) -> list[str]:
    """The file holds all of an earlier import's posts, so what is chosen now goes for them."""
    file, choices = incoming.file, incoming.choices
    is_same = bool(digest) and digest == earlier.fingerprint
    if earlier.excluded and (is_same or earlier.name == file.name):  # It gets a fresh start.
        guessed = {role: column or "" for role, column in asdict(file.roles).items()}
        choices = asdict(file.choices) | guessed
    own = [part for part in list_parts(store) if part.import_id == earlier.number]
    columns = {"", *(name for part in own for name in part.schema())}
    choices = {
        name: value
        for name, value in choices.items()
        if name in rereading.CHOICES and (name not in ROLES or value in columns)
    }
    changes = rereading.reread(store, earlier, choices)
    if not earlier.excluded:
        return changes
    if is_same and not changes:
        return [f"The posts of {earlier.name} stay excluded, until you include that import again"]
    exclusions.include(store, None, None, earlier.number)
    return [*changes, f"The posts of {earlier.name} had been excluded, and count again"]


def role_columns(store: Store, *roles: str) -> set[str]:
    """The columns that were a file's "text", "time", "id" or "author"."""
    files = [json.loads(row[0]) for row in store.rows("SELECT roles FROM imports")]
    return {file[role] for file in files for role in roles if file.get(role)}
