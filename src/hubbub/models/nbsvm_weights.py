"""NBSVM and NB-LR (Wang and Manning 2012), as functions of arrays."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from hubbub.models.arrays import in_class
from hubbub.models.ridge import narrowed


def fit_nbsvm(
    features: csr_matrix,
    labels: np.ndarray,
    classes: int,
    *,
    loss: str = "squared_hinge",
    C: float | None = None,
    beta: float | None = None,
    alpha: float = 1.0,
    per_post: bool = False,
    intercept: bool | None = None,
    post_weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights of shape (classes, words) and intercepts (classes), each class against the rest.

    `features` is (posts, words), usually presence, and `labels` are class numbers, or a mask
    (posts, classes). Of two numbered classes, the second row is the model and the first its
    negative. Words that no post holds get no weight, nor does a class that has no post. None means
    the paper's value for the loss.

    >>> weights, _ = fit_nbsvm(csr_matrix([[1, 0, 0], [0, 1, 0]]), np.array([0, 1]), 2)
    >>> np.sign(weights[1]).tolist()
    [-1.0, 1.0, 0.0]
    """
    is_svm = loss == "squared_hinge"
    published_c, published_beta = (1.0, 0.25) if is_svm else (4.0, 1.0)
    C = published_c if C is None else C
    beta = published_beta if beta is None else beta
    intercept = not is_svm if intercept is None else intercept
    # scikit-learn is renaming C. To weigh every post by it is the same, in any version.
    costs = C * (np.ones(len(labels)) if post_weights is None else post_weights)
    weights, intercepts = np.zeros((classes, features.shape[1])), np.zeros(classes)
    features, is_seen = narrowed(csr_matrix(features, dtype=np.float64, copy=True))
    features.sum_duplicates()  # Sorts each row once, and not again for each class.
    seen = np.flatnonzero(is_seen)
    totals = np.bincount(features.indices, features.data, len(seen))
    is_binary = classes == 2 and labels.ndim == 1
    for label in [1] if is_binary else range(classes):
        is_member = in_class(labels, label)
        if is_member.all() or not is_member.any() or not len(seen):
            continue
        inside = features.T @ is_member.astype(np.float64)
        p, q = alpha + inside, alpha + np.maximum(totals - inside, 0)
        if per_post:
            ratios = np.log(p / q * (alpha + (~is_member).sum()) / (alpha + is_member.sum()))
        else:
            ratios = np.log(p / q * q.sum() / p.sum())
        values = features.data * ratios[features.indices]
        scaled = csr_matrix((values, features.indices, features.indptr), features.shape)
        solver = _solver(loss, intercept, *features.shape)
        fit_quietly(solver, scaled, is_member, sample_weight=costs)
        learned = solver.coef_[0]
        weights[label, seen] = ratios * ((1 - beta) * np.abs(learned).mean() + beta * learned)
        intercepts[label] = beta * np.ravel(solver.intercept_)[0]
    if is_binary:
        weights[0], intercepts[0] = -weights[1], -intercepts[1]
    return weights, intercepts


def _solver(loss: str, intercept: bool, posts: int, words: int) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    if loss == "squared_hinge":
        # The dual's tolerance is the stricter kind: at this one, scores are right to about 0.001.
        dual, tolerance = (True, 1e-2) if posts < words else (False, 1e-3)
        return LinearSVC(dual=dual, fit_intercept=intercept, tol=tolerance, random_state=0)
    return LogisticRegression(fit_intercept=intercept, solver="newton-cg", tol=1e-5)


def fit_quietly(solver: Any, features: Any, labels: np.ndarray, **options: Any) -> Any:
    """Copies of a post with opposite labels keep a solver from its tolerance, to no harm."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return solver.fit(features, labels, **options)


def best_threshold(scores: np.ndarray, is_member: np.ndarray) -> float:
    """The score above which to call a post a member, for the highest F1."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, levels = precision_recall_curve(is_member, scores)
    best = np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])
    return float(levels[best] + (levels[best - 1] if best else levels[0] - 1)) / 2
