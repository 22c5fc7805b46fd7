"""What turns raw scores into probabilities that mean something, for either kind of task."""

from typing import NamedTuple

import numpy as np

PRIOR_SCALE = 8.0  # What the scores are multiplied by, until held-out labels say otherwise.
_FEWEST_POSTS, _MOST_POSTS = 20, 2000
NEVER = -12.0  # The offset of a class that has been taught nothing.


class Calibration(NamedTuple):
    scales: np.ndarray  # What to multiply each member's scores by: one number, or one a class.
    offsets: np.ndarray  # What to add to their sum, for each class.

    def combine(self, scores: np.ndarray) -> np.ndarray:
        """From (members, posts, classes) to (posts, classes)."""
        return (self.scales.reshape(len(scores), 1, -1) * scores).sum(axis=0) + self.offsets


def typical_posts(unlabelled: np.ndarray, out_of_fold: np.ndarray) -> np.ndarray | None:
    """The scores of enough posts to stand for the pool, or None if there are too few."""
    posts = unlabelled.shape[1] + out_of_fold.shape[1]
    if posts < _FEWEST_POSTS:
        return None
    step = -(-posts // _MOST_POSTS)
    return np.concatenate([unlabelled[:, ::step], out_of_fold[:, ::step]], axis=1)
