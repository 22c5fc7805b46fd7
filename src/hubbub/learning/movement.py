"""Whether more labels are still changing the model's mind."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hubbub.learning.fitting import GUIDE_POSTS, Fitting

STEPS = 6
SETTLED_BELOW, SETTLED_FOR = 0.03, 3


@dataclass(frozen=True)
class Movement:
    """`changed[i]` is the share of posts that changed class in the step up to `labels[i]` labels.

    `settled` means that each of the last three steps moved under 3% of them.
    """

    labels: list[int]
    changed: list[float]
    settled: bool


class EarlierModels:
    """Keeps what the models of the first so many labels said, for as long as those labels stand."""

    def __init__(self) -> None:
        self._decisions: dict[int, np.ndarray] = {}

    def movement(self, labelled: int, fitting: Callable[[], Fitting]) -> Movement:
        if labelled > GUIDE_POSTS:  # Each step would take a long fit.
            return Movement([], [], settled=False)
        return measure_movement(labelled, lambda count: self._after(count, fitting()))

    def _after(self, count: int, now: Fitting) -> np.ndarray:
        then = now.lesson.of_posts(slice(count))
        said = *then.words.items(), *then.definitions.items(), *then.classes
        key = hash((then.rows.tobytes(), then.labels.tobytes(), *said, id(now.study)))
        if key not in self._decisions:
            fit = now.guide() if count == len(now.lesson.rows) else now.fit(now.study, then)
            self._decisions = dict(list(self._decisions.items())[-3 * STEPS :])
            self._decisions[key] = then.link.decisions(then.link.probabilities(fit.sample_scores))
        return self._decisions[key]


def measure_movement(taught: int, predict_after: Callable[[int], np.ndarray]) -> Movement:
    """`predict_after(k)` gives the classes of the same posts, from the first k labels."""
    step = 10
    while 20 * step <= taught:  # Ten labels in a thousand would hardly move anything.
        step *= 2
    marks = list(range(step, taught + 1, step))[-STEPS - 1 :]
    predictions = [predict_after(mark) for mark in marks] if len(marks) > 1 else []
    changed = [_share_changed(before, after) for before, after in pairwise(predictions)]
    recent = changed[-SETTLED_FOR:]
    # A model that puts everything in one class has not settled: it has yet to begin.
    settled = (
        len(recent) == SETTLED_FOR
        and max(recent) < SETTLED_BELOW
        and _share_changed(predictions[-1], predictions[-1][:1]) > 0
    )
    return Movement(marks[1:], changed, settled)


def _share_changed(before: np.ndarray, after: np.ndarray) -> float:
    """Of several classes, any one counts."""
    return (
        float((before != after).reshape(len(before), -1).any(axis=1).mean()) if len(before) else 0
    )
