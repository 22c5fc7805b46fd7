"""The posts on which Hubbub's own model and an outside one differ: good ones to label."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.models.arrays import indicators, lowest
from hubbub.project.teaching import Teaching

MOST_COMPARED = 20_000


def disagreements(
    teaching: Teaching, n: int, shown: Sequence[int] = ()
) -> tuple[pl.DataFrame, int]:
    """The n that Hubbub is surest of, as `post`, `text`, `outside` and `own`; and how many differ.

    In a large pool they are looked for among a sample of the distinct texts.
    """
    state = teaching.state()
    posts, taught, column = state.posts, state.taught, state.predictions.outside
    if column is None:
        raise HubbubError(f"{state.outline.name} has no outside model. See use_predictions.")
    rival = teaching.rival()
    rows = column.sample(posts, state.pool, MOST_COMPARED)
    is_answered = posts.with_duplicates([*taught.posts, *taught.skipped_posts])
    rows = rows[state.teachable()[rows] & ~is_answered[rows]]

    names, link = np.array(state.outline.names, object), state.outline.link
    theirs = column.predictor.probabilities(posts, rows)
    ours = rival.predictor.probabilities(posts, rows) if rival and len(rows) else theirs
    said, meant = (indicators(link.decisions(each), len(names)) for each in (theirs, ours))
    differ = np.flatnonzero((said != meant).any(axis=1))
    fresh = differ[~np.isin(rows[differ], shown)]
    distance = (np.abs(ours - said) * (said != meant))[fresh].sum(axis=1)
    best = fresh[lowest(-distance, max(n, 0))]

    def named(masks: np.ndarray) -> pl.Series:
        return pl.Series([", ".join(names[mask]) or "none" for mask in masks], dtype=pl.String)

    table = posts.table(rows[best]).select("post", "text")
    return table.with_columns(outside=named(said[best]), own=named(meant[best])), len(differ)
