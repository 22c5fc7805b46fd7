"""Reading an import's stored cells again with other choices. No post's key changes."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.cells import stack
from hubbub.files.posts import Choices, PostFile, open_posts
from hubbub.files.reading import DATE_ORDER, still_standing
from hubbub.plurals import counted
from hubbub.store import audits, history
from hubbub.store.correcting import refuse_if_marked
from hubbub.store.database import Store
from hubbub.store.history import PastImport
from hubbub.store.parts import ROLES, Part, list_parts, originals, put_parts, without_na

TIME_CHOICES = ("zone", *DATE_ORDER)
CHOICES = (*ROLES, *TIME_CHOICES)


def reread(store: Store, earlier: PastImport, choices: dict[str, Any]) -> list[str]:
    """Call it while `changing_parts`. Returns what changed, in words."""
    if unknown := [name for name in choices if name not in CHOICES]:
        raise HubbubError(
            f"An import's {unknown[0]} can be changed only by importing its file again."
        )
    now = {"zone": "UTC", **earlier.choices}
    now |= {role: earlier.roles[role] or "" for role in ROLES}
    changed = {
        name: value
        for name, value in choices.items()
        if value not in (now.get(name), earlier.columns.get(name))
    }
    wanted = [role for role in ROLES if role in changed]
    wanted += ["time"] * ("time" not in changed and bool(changed.keys() & TIME_CHOICES))
    parts = [part for part in list_parts(store) if part.import_id == earlier.number]
    if not wanted or not parts:
        return []
    if "text" in wanted:
        refuse_if_marked(store, np.arange(parts[0].first_post, parts[-1].span.stop))
        _refuse_if_audited(store, parts)
    now = still_standing(now, changed) | changed
    settings = {k: v for k, v in now.items() if k in (*wanted, *TIME_CHOICES)}
    file, read = _read(parts, Choices(**settings), wanted)
    counts = dict.fromkeys(wanted, 0)
    rewritten = list(_with_roles(parts, read, counts))
    roles = earlier.roles | {role: getattr(file.roles, role) for role in wanted}
    report = history.ImportReport(**earlier.report)
    report.columns = earlier.columns | {role: file.chosen[role] for role in wanted}
    if "time" in wanted:
        report.first_time, report.last_time = time_span(file)
    choices = still_standing(earlier.choices, changed) | changed
    revised = replace(earlier, roles=roles, choices=choices, report=asdict(report))
    with store.writing():
        put_parts(store, rewritten)
        history.revise_import(store, revised)
    return [
        *(
            f"{earlier.name}: the {role} of {counted(n, 'post')} changed"
            for role, n in counts.items()
        ),
        report.reading(),
        *(note for note in file.report.notes if "no text" not in note),
    ]


def time_span(file: PostFile) -> list[str | None]:
    """The first and last time in a file that has been read."""
    ends = (file.report.first_time, file.report.last_time)
    return [end.strftime("%Y-%m-%dT%H:%MZ") if end else None for end in ends]


def _read(
    parts: Sequence[Part], choices: Choices, wanted: list[str]
) -> tuple[PostFile, pl.DataFrame]:
    """The parts' cells as a file, and the `wanted` roles of every post."""
    tables = (originals(without_na(part.read(), part.na_columns())) for part in parts)
    if "text" not in wanted:  # The texts are most of the bytes.
        choices = replace(choices, text="the posts' text")
        tables = (_only_cells(table, choices) for table in tables)
    rows = stack(list(tables))
    file = open_posts(rows, choices, needs=wanted)
    try:
        read = file.table().posts
    except HubbubError as error:
        raise HubbubError(str(error).replace(file.name, "That import")) from error
    if len(read) != len(rows):
        raise HubbubError(f"That column can't be the text: {file.report.rejections[0][1]}.")
    return file, read.select(wanted)


def _only_cells(table: pl.DataFrame, choices: Choices) -> pl.DataFrame:
    """The short columns, among which may be a time's zone, and a stand-in for the text."""
    named = {choices.time, choices.id, choices.author}
    short = [each.name for each in table if each.estimated_size() < 60 * len(each)]
    kept = table[[name for name in table.columns if name in named or name in short]]
    return kept.hstack([pl.repeat("post", len(table), eager=True).alias(str(choices.text))])


def _with_roles(
    parts: Sequence[Part], read: pl.DataFrame, counts: dict[str, int]
) -> Iterator[Part]:
    for part in parts:
        table, own = part.read(), read.slice(part.first_post - parts[0].first_post, part.posts)
        for role in counts:
            counts[role] += int(table[role].ne_missing(own[role]).sum())
        yield part.holding(table.with_columns(own))


def _refuse_if_audited(store: Store, parts: Sequence[Part]) -> None:
    """Drawn or not, a post is in an audit's population, where it is one with its duplicates."""
    if parts[0].first_post < audits.posts_drawn_from(store):
        raise HubbubError(
            "These texts have been audited, and the answers would not hold for others. "
            "Import the other column into a new project."
        )
