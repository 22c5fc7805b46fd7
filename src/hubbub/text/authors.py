"""When two names are one author's."""

from collections.abc import Sequence

import numpy as np
import polars as pl


def author_keys(names: pl.Series) -> pl.Series:
    """Equal for "@User5" and "user5"."""
    plain = names.cast(pl.String).str.normalize("NFKC").str.to_lowercase()
    return plain.str.strip_chars().str.strip_chars_start("'@")


def among_authors(names: pl.Series, wanted: Sequence[str]) -> np.ndarray:
    """A mask of the names that are one of those people's."""
    keys = author_keys(pl.Series(wanted, dtype=pl.String))
    names = names.cast(pl.String).fill_null("")
    distinct = names.unique()
    spellings = distinct.filter(author_keys(distinct).is_in(keys.implode()))
    return names.is_in(spellings.implode()).to_numpy()
