"""The default classifier where a post has one class, so that the classes compete."""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from hubbub.models.arrays import softmax
from hubbub.models.default.calibration import NEVER, PRIOR_SCALE, Calibration, typical_posts
from hubbub.models.lesson import Lesson
from hubbub.models.ridge import Block, solve_ridge

SCALE_SD, OFFSET_SD = 1.5, 2.0  # Of the priors.
PRIOR_POSTS = 4  # Of each class, added to the labels when they are taken as a guess at its share.
FIRMNESS = 3.0  # Scores so magnified are nearly decisions, yet still smooth.
MOST_SHIFT = 1.4  # In log-odds, between any two classes.


def targets_of(
    lesson: Lesson, one_hot: np.ndarray, precisions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The precisions are scaled so that every class has the same total."""
    totals = one_hot.T @ precisions + 1e-9
    return one_hot - 1 / len(lesson.classes), precisions * (
        one_hot @ (totals.mean(axis=0) / totals)
    )


def solve(
    blocks: list[Block], targets: np.ndarray, precisions: np.ndarray, lesson: Lesson
) -> np.ndarray:
    return solve_ridge(blocks, targets, precisions)


def loss(scores: np.ndarray, labels: np.ndarray) -> float:
    """Log loss at the best scale, of scores (posts, classes) that ignore the classes' sizes."""
    sizes = np.log(np.bincount(labels, minlength=scores.shape[1]) + 0.5)
    probabilities = (softmax(scale * scores + sizes) for scale in np.geomspace(2, 60, 20))
    return min(-np.log(each[np.arange(len(labels)), labels]).sum() for each in probabilities)


def calibrate(
    unlabelled: np.ndarray, out_of_fold: np.ndarray, labels: np.ndarray, lesson: Lesson
) -> Calibration:
    """To probabilities that mean something, and to classes that are the right size."""
    counts = np.bincount(lesson.labels, minlength=len(lesson.classes))
    is_taught = lesson.is_taught
    if is_taught.sum() < 2:  # Then "unlike that class" is all there is to say of the others.
        is_taught[:] = True
    offsets = np.where(is_taught, 0, NEVER).astype(np.float32)
    if (population := typical_posts(unlabelled, out_of_fold)) is None:
        return Calibration(np.full(len(unlabelled), PRIOR_SCALE, np.float32), offsets)
    scales, offsets[is_taught] = _calibrate_taught(
        population[..., is_taught],
        out_of_fold[..., is_taught],
        (np.cumsum(is_taught) - 1)[labels],
        counts[is_taught],
    )
    return Calibration(scales, offsets)


def _calibrate_taught(
    population: np.ndarray, held_out: np.ndarray, labels: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centres = population.mean(axis=1, keepdims=True)
    population, held_out = population - centres, held_out - centres

    # The first guess is that the pool divides as the labels do. Chosen labels overstate rare
    # classes, but the held-out scores show that, and overrule the guess as they grow in number.
    scales = np.full(len(population), PRIOR_SCALE / len(population), np.float32)
    shares = (counts + PRIOR_POSTS) / (counts + PRIOR_POSTS).sum()
    offsets = offsets_for(np.tensordot(scales, population, 1), shares)
    scales, offsets = _fit_softmax(held_out, labels, scales, offsets)

    # The likeliest class is too often a large one. Shift until each wins as often as it occurs.
    scores = np.tensordot(scales, population, 1) + offsets
    probabilities = softmax(scores)
    shift = offsets_for(FIRMNESS * scores, probabilities.mean(axis=0)) / FIRMNESS
    # A very rare class's share is mostly the sum of faint chances, too rough to insist on.
    shift *= min(1, MOST_SHIFT / (np.ptp(shift) + 1e-6))
    return scales, offsets + shift - scales @ centres[:, 0]


def offsets_for(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What to add to scores (posts, classes) for the mean probabilities to be `shares`."""
    odds = softmax(scores.astype(np.float32, copy=False)) + np.float32(1e-12)
    factors, wanted = np.ones(len(shares), np.float32), (shares + 1e-9).astype(np.float32)
    for _ in range(30):  # Sinkhorn's iteration.
        previous = factors
        factors = wanted * len(odds) / ((1 / (odds @ factors)) @ odds)
        if np.abs(factors / previous - 1).max() < 0.005:
            break
    return (np.log(factors) - np.log(factors).mean()).astype(np.float32)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes longer than a fit."""
    return ThreadpoolController()


def _fit_softmax(
    scores: np.ndarray, labels: np.ndarray, scales: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest scales and offsets, under normal priors at those given."""
    from scipy.optimize import minimize  # Only teaching waits for this import.

    models, posts = len(scales), np.arange(len(labels))
    prior = np.concatenate([scales, offsets]).astype(np.float64)
    sds = np.where(np.arange(len(prior)) < models, SCALE_SD, OFFSET_SD)
    scores = scores.astype(np.float64)

    def loss_and_gradient(deviations: np.ndarray) -> tuple[float, np.ndarray]:
        values = prior + sds * deviations
        errors = softmax(np.tensordot(values[:models], scores, 1) + values[models:])
        log_loss = -np.log(errors[posts, labels] + 1e-300).sum()
        errors[posts, labels] -= 1
        gradient = np.concatenate([(scores * errors).sum(axis=(1, 2)), errors.sum(axis=0)])
        return log_loss + deviations @ deviations / 2, sds * gradient + deviations

    # SciPy has a BLAS of its own, whose threads would go on spinning against NumPy's.
    with _thread_pools().limit(limits=1, user_api="blas"):
        best = minimize(
            loss_and_gradient, 0 * prior, jac=True, method="L-BFGS-B", options={"gtol": 0.03}
        )
    values = prior + sds * best.x
    scales = np.maximum(values[:models], 0)
    # Held-out labels can look no better than chance, yet what was taught must still count.
    scales[0] += max(PRIOR_SCALE / 4 - scales.sum(), 0)
    return scales.astype(np.float32), values[models:].astype(np.float32)
