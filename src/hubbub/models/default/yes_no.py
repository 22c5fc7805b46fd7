"""The default classifier where a post can have several classes: for each class, a yes or a no."""

import numpy as np

from hubbub.models.arrays import logistic, unit
from hubbub.models.default.calibration import NEVER, PRIOR_SCALE, Calibration, typical_posts
from hubbub.models.labels import UNASKED
from hubbub.models.lesson import Lesson, label_codes
from hubbub.models.ridge import Block, solve_ridge

SLOPE, SLOPE_SD = 1.6, 0.5  # The prior, in log-odds for each standard deviation of the scores.
INTERCEPT_SD = 1.2
LEAST_SCORE = 0.1  # For a yes, in a pool too small to show what is typical.
_NEWTON_STEPS = 6


def prior_shares(lesson: Lesson) -> np.ndarray:
    """The first guess is that the pool has each class as often as the labels do."""
    ticked, asked = lesson.indicators.sum(axis=0), (lesson.labels != UNASKED).sum(axis=0)
    return ((ticked + 1) / (asked + len(ticked) + 1)).astype(np.float32)


def targets_of(
    lesson: Lesson, one_hot: np.ndarray, precisions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each class gets a cut of its own, so none needs more weight."""
    return one_hot - prior_shares(lesson), precisions


def solve(
    blocks: list[Block], targets: np.ndarray, precisions: np.ndarray, lesson: Lesson
) -> np.ndarray:
    """As `solve_ridge`, but each class leaves out the posts that were not asked about it."""
    is_asked = np.ones(targets.shape, np.bool_)
    is_asked[: len(lesson.rows)] = lesson.labels != UNASKED
    dual = np.empty((*precisions.shape, targets.shape[1]), np.float32)
    alike = label_codes(is_asked.T)
    for code in range(alike.max() + 1):  # Just one, unless a class came late.
        own = np.flatnonzero(alike == code)
        dual[..., own] = solve_ridge(blocks, targets[:, own], precisions * is_asked[:, own[:1]])
    return dual


def loss(scores: np.ndarray, labels: np.ndarray) -> float:
    """Less the sum of each class's squared correlation, which no scale or offset changes."""
    scores, labels = (unit((each - each.mean(axis=0)).T) for each in (scores, labels == 1))
    return -float(np.square((scores * labels).sum(axis=1)).sum())


def calibrate(
    unlabelled: np.ndarray, out_of_fold: np.ndarray, labels: np.ndarray, lesson: Lesson
) -> Calibration:
    """With scales (members, classes). A score above 0 is then a yes."""
    is_taught = lesson.is_taught
    if (population := typical_posts(unlabelled, out_of_fold)) is None:
        scales = np.full((len(unlabelled), len(is_taught)), PRIOR_SCALE)
        offsets = np.full(len(is_taught), -PRIOR_SCALE * LEAST_SCORE)
    else:
        scales, offsets = _platt(population, out_of_fold, labels, prior_shares(lesson))
        log_odds = np.einsum("mpc,mc->cp", population, scales) + offsets[:, None]
        cuts, factors = _best_cuts(log_odds.astype(np.float32))
        scales, offsets = factors * scales, factors * (offsets - cuts)
    scales, offsets = scales * is_taught, np.where(is_taught, offsets, NEVER)
    return Calibration(scales.astype(np.float32), offsets.astype(np.float32))


def _platt(
    population: np.ndarray, held_out: np.ndarray, labels: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every class's logistic regression on the members' held-out scores, by Newton's method."""
    members = len(population)
    population = np.ascontiguousarray(population.swapaxes(1, 2))  # Sums over posts are then quick.
    centres, spreads = population.mean(axis=2), population.std(axis=2) + 1e-4
    prior = np.full((len(shares), members + 1), SLOPE / members)
    guess = ((population - centres[..., None]) / spreads[..., None]).mean(axis=0)
    prior[:, -1] = _intercepts_for(SLOPE * guess, shares)
    precision = np.diag([*[SLOPE_SD**-2] * members, INTERCEPT_SD**-2])

    standard = (held_out - centres[:, None]) / spreads[:, None]
    design = np.concatenate([standard, np.ones((1, *labels.shape))]).T  # (classes, posts, terms)
    design, values = design * (labels != UNASKED).T[..., None], prior.copy()
    for _ in range(_NEWTON_STEPS):
        chances = logistic(design @ values[..., None])
        gradient = ((chances - labels.T[..., None]) * design).sum(axis=1)
        gradient += (values - prior) @ precision
        hessian = (chances * (1 - chances) * design).swapaxes(1, 2) @ design + precision
        values -= np.linalg.solve(hessian, gradient[..., None])[..., 0].clip(-1, 1)
    slopes = np.maximum(values[:, :-1].T, 0)
    # Held-out labels can look no better than chance, yet what was taught must still count.
    slopes[0] += np.maximum(SLOPE / 4 - slopes.sum(axis=0), 0)
    return slopes / spreads, values[:, -1] - (slopes * centres / spreads).sum(axis=0)


def _intercepts_for(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What to add to scores (classes, posts) for the mean probabilities to be `shares`."""
    intercepts = np.log(shares / (1 - shares))
    for _ in range(_NEWTON_STEPS):
        chances = logistic(scores + intercepts[:, None])
        slopes = (chances * (1 - chances)).mean(axis=1) + 1e-6
        intercepts += ((shares - chances.mean(axis=1)) / slopes).clip(-2, 2)
    return intercepts


def _best_cuts(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For log-odds (classes, posts), where to cut each class, and what to multiply the rest by.

    At even odds a rare class would hardly ever be given. The highest expected F1 comes of cutting
    at half that F1 (Lipton, Elkan and Naryanaswamy 2014). The factor brings the probabilities,
    now even at the cut, nearest to the true ones.
    """
    chances = logistic(log_odds)
    hits = np.cumsum(-np.sort(-chances, axis=1), axis=1)
    half = (hits / (np.arange(1, hits.shape[1] + 1) + hits[:, -1:])).max(axis=1).clip(0.01, 0.5)
    cuts = np.log(half / (1 - half))
    shifted, factors = log_odds - cuts[:, None].astype(np.float32), np.ones(len(cuts), np.float32)
    for _ in range(_NEWTON_STEPS // 2):  # On the cross-entropy.
        given = logistic(factors[:, None] * shifted)
        hessian = (given * (1 - given) * shifted**2).sum(axis=1) + 1e-6
        factors = (factors + ((chances - given) * shifted).sum(axis=1) / hessian).clip(0.5, 3)
    return cuts, factors
