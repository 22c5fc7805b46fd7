"""Bringing an older project to today's shape, once, so that no other code need know its format."""

import sqlite3
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

import numpy as np

from hubbub.store.blobs import packed, unpacked
from hubbub.text.query import repaired


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Run each script of schema/ that is of a later format. They can call these functions."""
    for function in (repaired, snapshot_in_format_2, snapshot_before):
        database.create_function(function.__name__, -1, function)
    for script in sorted((files("hubbub.store") / "schema").iterdir(), key=_order):
        if _order(script)[0] > version:
            for statement in _statements(script.read_text(encoding="utf-8")):
                database.execute(statement)


def snapshot_in_format_2(blob: bytes) -> bytes:
    """Format 1 did not record which posts were excluded. Those that it spared have no chance."""
    arrays = {name: array for name, array in unpacked(blob).items() if name != "spared"}
    return packed(arrays | {"eligible": np.ones(len(arrays["units"]), bool)})


def snapshot_before(later: bytes, is_next: bool) -> bytes:
    """For a batch whose snapshot was thrown away: one with no model, made from a `later` one.

    The next batch began with the chances that this one left. Those of any before it are lost.
    """
    arrays = unpacked(later)
    chances = arrays["chances"] * is_next
    posts = {name: arrays[name] for name in ("units", "eligible")}
    return packed({**posts, "chances": chances, "importance": np.zeros_like(chances)})


def _order(script: Traversable) -> tuple[int, str]:
    """A script called 2_audits.sql is part of the step to format 2."""
    version, _, topic = script.name.partition("_")
    return int(version), topic


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the transaction that guards against a second creator.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
