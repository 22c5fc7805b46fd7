"""Small operations on arrays that several models use."""

import numpy as np


def softmax(scores: np.ndarray) -> np.ndarray:
    """Along each row. Worked by column, which for a few classes is many times SciPy's speed."""
    columns = np.array(scores.T, order="C")
    columns -= columns.max(axis=0)
    np.exp(columns, out=columns)
    columns /= columns.sum(axis=0)
    return columns.T


def softmax_hessian(features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Of the log loss, by a slope for each of some features and then an offset for each class.

    `features` is (features, posts, classes), and `probabilities` (posts, classes).
    """
    centred = features - (features * probabilities).sum(axis=2, keepdims=True)
    slopes = np.tensordot(centred * probabilities, centred, ((1, 2), (1, 2)))
    mixed = (centred * probabilities).sum(axis=1)
    offsets = np.diag(probabilities.sum(axis=0)) - probabilities.T @ probabilities
    return np.block([[slopes, mixed], [mixed.T, offsets]])


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-log_odds, 80)))  # Beyond 88, float32 overflows.


def indicators(labels: np.ndarray, classes: int) -> np.ndarray:
    """A mask (posts, classes) of who is in which, from labels of either shape. -1 is in none."""
    return labels == 1 if labels.ndim == 2 else labels[:, None] == np.arange(classes)


def in_class(labels: np.ndarray, position: int | None) -> np.ndarray:
    """One column of `indicators`. No post is in None, a class that has been removed."""
    if position is None:
        return np.zeros(len(labels), np.bool_)
    return labels[:, position] == 1 if labels.ndim == 2 else labels == position


def lowest(values: np.ndarray, n: int) -> np.ndarray:
    """The positions of the n lowest values, lowest first; of equals, the earliest."""
    if n >= len(values):
        return np.argsort(values, kind="stable")
    low = np.flatnonzero(values <= np.partition(values, n)[n])
    return low[np.argsort(values[low], kind="stable")[:n]]


def next_highest(counts: np.ndarray, n: int) -> int:
    """The highest count after the n highest, or 0. At most n counts are above it."""
    return int(np.partition(counts, -n - 1)[-n - 1]) if len(counts) > n else 0


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def typical_length(values: np.ndarray, posts: int) -> float:
    """The root mean square of the posts' lengths, or 1 if there is nothing to measure."""
    squares = float(np.square(values).sum()) / max(posts, 1)
    return squares**0.5 if squares > 1e-6 else 1.0
