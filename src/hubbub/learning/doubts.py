"""The labels that the other labels argue against."""

from typing import Any

import numpy as np

from hubbub.models.arrays import logistic, lowest, softmax
from hubbub.models.fit import OutOfFold
from hubbub.models.labels import UNASKED

DOUBT_ODDS = 3.0  # Another answer must be this many times as likely as the label.


def doubted(checked: OutOfFold, classes: list[Any], n: int) -> list[tuple[int, Any, float]]:
    """Up to n, worst first: the post, the likelier label, and its probability."""
    labels = checked.labels
    if labels.ndim == 2:
        return _doubted_lists(checked, classes, n)
    chances = softmax(checked.scores)
    odds = chances.max(axis=1) / (chances[np.arange(len(chances)), labels] + 1e-9)
    odds[np.bincount(labels)[labels] < 2] = 0  # Nothing else could speak for it.
    return [
        (int(checked.rows[i]), classes[chances[i].argmax()], float(chances[i].max()))
        for i in lowest(-odds, n)
        if odds[i] >= DOUBT_ODDS
    ]


def _doubted_lists(checked: OutOfFold, classes: list[Any], n: int) -> list[tuple[int, Any, float]]:
    """A post is as doubtful as the worst of its ticks and blanks. Only the doubted ones change.

    A class that it was never asked about is doubted as soon as it is likely.
    """
    labels, is_unasked = checked.labels == 1, checked.labels == UNASKED
    against = logistic(np.where(labels, -checked.scores, checked.scores))
    against[labels & (labels.sum(axis=0) < 2)] = 0
    is_doubted = against >= np.where(is_unasked, 0.5, DOUBT_ODDS / (1 + DOUBT_ODDS))
    likelier, worst = labels ^ is_doubted, (against * is_doubted).max(axis=1)
    return [
        (int(checked.rows[i]), [classes[c] for c in np.flatnonzero(likelier[i])], float(worst[i]))
        for i in lowest(-worst, n)
        if worst[i]
    ]
