"""Learning from the unlabelled posts too, by taking the model's word for their classes."""

from dataclasses import replace

import numpy as np

from hubbub.models.default.members import Member
from hubbub.models.default.space import Space
from hubbub.models.lesson import Lesson

TEMPERATURE = 1 / 3  # Of the pseudo-labels.
PENALTY = 0.0005  # Beside the variances of meaning's axes, which add up to 1.
ROUNDS = 2
MOST_SHARE, MOST_SHARE_WITHOUT_ENCODER = 0.65, 0.5  # Of the final scores.
LABEL_WORTH = 3  # In unlabelled posts.
FEWEST_UNLABELLED = 100


def self_training_share(space: Space, labelled: int, unlabelled: int) -> float:
    """Pseudo-labels have less to add as real labels take their place."""
    if unlabelled < FEWEST_UNLABELLED:
        return 0.0
    most = MOST_SHARE if space.encoder else MOST_SHARE_WITHOUT_ENCODER
    return most * unlabelled / (unlabelled + LABEL_WORTH * labelled)


def self_train(
    space: Space, lesson: Lesson, ridge: Member, scores: np.ndarray, share: float
) -> Member:
    """Mix in a regression from meaning to pseudo-labels, from the sample's calibrated `scores`.

    A few labels leave the boundary wherever they happen to fall, and this moves it into the gap
    between the groups of posts. The pseudo-labels have seen every fold, so the out-of-fold scores
    stay the ridge's, and the new scores keep their mean and spread.
    """
    assert ridge.weights is not None
    kept, mean = np.float32(1 - share), share * ridge.sample.mean(axis=0)
    centre, spread = scores.mean(axis=0), _spread(scores, lesson)
    for _ in range(ROUNDS):
        on_meaning = _regression(space, lesson, scores)
        fitted = space.sample.meaning @ on_meaning
        scale = share * _spread(ridge.sample, lesson) / _spread(fitted, lesson)
        sample = kept * ridge.sample + scale * fitted + mean
        scores = centre + (sample - sample.mean(axis=0)) * (spread / _spread(sample, lesson))
    weights = ridge.weights.scaled(kept)
    return replace(
        ridge,
        weights=replace(weights, meaning=weights.meaning + scale * on_meaning),
        table=replace(ridge.table, weights=kept * ridge.table.weights),
        bias=kept * ridge.bias + mean,
        sample=sample,
    )


def _regression(space: Space, lesson: Lesson, scores: np.ndarray) -> np.ndarray:
    """Weights on meaning (width, classes) that predict the pseudo-labels of these scores."""
    pseudo_labels = lesson.link.probabilities(scores / TEMPERATURE)
    sizes = pseudo_labels.mean(axis=0)
    targets = lesson.link.centred((pseudo_labels - sizes) / np.sqrt(sizes + 1e-3))
    # The axes are principal ones, so there is nothing to solve.
    return space.sample.meaning.T @ targets / (space.variances + PENALTY)[:, None]


def _spread(scores: np.ndarray, lesson: Lesson) -> np.ndarray:
    centred = scores - np.einsum("pc->c", scores) / len(scores)
    variances = np.einsum("pc,pc->c", centred, centred) / len(scores) + 1e-12
    return np.sqrt(lesson.link.pooled(variances))
