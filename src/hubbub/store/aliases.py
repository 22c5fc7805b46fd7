"""The names of targets: which spellings mean the same one."""

from collections.abc import Iterable

import polars as pl

from hubbub.store.database import Store
from hubbub.store.label_log import checked_word


def keys_of(names: pl.Series) -> pl.Series:
    """Equal for "United Airlines", "@unitedairlines" and "#UnitedAirlines's"."""
    plain = names.cast(pl.String).str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace_all(r"^[@#]+\b|\b['’]s$|\s", "")


def read_aliases(store: Store, task_id: int) -> dict[str, str]:
    """Each name as it was typed, and its target."""
    rows = store.rows("SELECT alias, target FROM aliases WHERE task = ? ORDER BY rowid", task_id)
    return {row["alias"]: row["target"] for row in rows}


def merge(store: Store, task_id: int, names: Iterable[str], into: str) -> None:
    """Whatever these names meant now means `into`."""
    into = checked_word(into)
    names = [into, *map(checked_word, names)]
    with store.writing() as database:
        keys = keys_of(pl.Series(names))
        known = read_aliases(store, task_id)
        meant = keys_of(pl.Series(list(known.values())))
        named = keys_of(pl.Series(list(known))).is_in(keys.implode()) | meant.is_in(keys.implode())
        moved = [alias for alias, is_named in zip(known, named, strict=True) if is_named]
        lines = [(task_id, alias, into) for alias in moved + names]
        database.executemany("INSERT OR REPLACE INTO aliases VALUES (?, ?, ?)", lines)


def forget(store: Store, task_id: int, target: str) -> None:
    """However it is spelt."""
    with store.writing() as database:
        known = pl.Series(list(read_aliases(store, task_id).values()), dtype=pl.String)
        named = known.filter(keys_of(known) == keys_of(pl.Series([target]))[0])
        lines = [(task_id, each) for each in named]
        database.executemany("DELETE FROM aliases WHERE task = ? AND target = ?", lines)
