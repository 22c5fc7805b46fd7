"""The steps of the default classifier that depend on whether a post can have several classes."""

from typing import Protocol

import numpy as np

from hubbub.models.default import one_class, yes_no
from hubbub.models.default.calibration import Calibration
from hubbub.models.lesson import Lesson
from hubbub.models.ridge import Block


class Likelihood(Protocol):
    """The modules `one_class` and `yes_no` are the two."""

    def targets_of(
        self, lesson: Lesson, one_hot: np.ndarray, precisions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ridge's targets (rows, classes), and its precisions (rows, models)."""

    def solve(
        self, blocks: list[Block], targets: np.ndarray, precisions: np.ndarray, lesson: Lesson
    ) -> np.ndarray:
        """The ridge's dual weights, as `solve_ridge` gives them."""

    def loss(self, scores: np.ndarray, labels: np.ndarray) -> float:
        """Of held-out scores (posts, classes) that have not been calibrated."""

    def calibrate(
        self, unlabelled: np.ndarray, out_of_fold: np.ndarray, labels: np.ndarray, lesson: Lesson
    ) -> Calibration:
        """From the members' scores (members, posts, classes) for typical `unlabelled` posts, and
        for held-out posts with these `labels`.
        """


def likelihood_of(lesson: Lesson) -> Likelihood:
    if lesson.multilabel:
        return yes_no
    return one_class
