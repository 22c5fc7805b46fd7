"""Hubbub's own model beside an outside one, and the posts on which the two differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.models.arrays import indicators, lowest
from hubbub.models.predictor import Predictor, TextPredictor
from hubbub.project.learners import encoder_at_work, pause_for
from hubbub.project.state import within_pool
from hubbub.project.teaching import Teaching

MOST_COMPARED = 20_000
FEWEST_TO_RIVAL = 50  # With fewer labelled posts and words, its own model loses to the student.


@dataclass(frozen=True)
class Rival:
    """Hubbub's own model, to set beside an outside one."""

    predictor: Predictor
    learnt: np.ndarray  # The posts whose outside label it learnt, if it is the student.

    @property
    def kind(self) -> Literal["student", "taught"]:
        return "student" if len(self.learnt) else "taught"


def rival_of(teaching: Teaching) -> Rival | None:
    """None if the task has no outside model, or nothing to learn from."""
    state = teaching.state()
    own, taught = state.predictions.own, state.taught
    if (column := state.predictions.outside) is None:
        return None
    if own and len(taught.posts) + len(taught.words) >= FEWEST_TO_RIVAL:
        model, learnt = own, np.zeros(0, np.int64)
    elif student := final_student(teaching):
        model, learnt = student, column.sample(state.posts, state.pool)
    else:
        return None
    return Rival(within_pool(model, state.posts, state.pool), learnt)


def final_student(teaching: Teaching) -> TextPredictor | None:
    """The student's model, once the encoder has done its work."""
    while True:
        with teaching.current() as now:
            if (student := teaching.outside.student(now)) is None:
                return None
            if not (status := encoder_at_work(student)):
                return teaching.outside.model_of(now, student)
        pause_for(status)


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
    rival = rival_of(teaching)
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
