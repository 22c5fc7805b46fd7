"""The link from scores (posts, classes) to probabilities, and to decisions.

This is where a task with one class a post and a multi-label one differ. A predictor, a lesson and
a task each have a `link`, so that their callers needn't know which kind they are.
"""

from abc import ABC, abstractmethod

import numpy as np

from hubbub.models.arrays import indicators, logistic, softmax


class Link(ABC):
    @abstractmethod
    def probabilities(self, scores: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def decisions(self, probabilities: np.ndarray) -> np.ndarray:
        """What each post is given, in the shape of the task's labels."""

    @abstractmethod
    def likeliest(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The decisions, and the probability that goes with each."""

    @abstractmethod
    def confidence(self, decided: np.ndarray, chances: np.ndarray, position: int) -> np.ndarray:
        """From what `likeliest` gave: the probability of this class where it is given, or 0."""

    @abstractmethod
    def members(self, scores: np.ndarray) -> np.ndarray:
        """The decisions as a mask (posts, classes)."""

    @abstractmethod
    def outcomes(self, probabilities: np.ndarray) -> np.ndarray:
        """A column for each thing that a post can be, from probabilities or from a mask."""

    @abstractmethod
    def lead(self, scores: np.ndarray, position: int) -> np.ndarray:
        """How far each post is from losing this class, or if negative, from getting it."""

    @abstractmethod
    def margins(self, scores: np.ndarray) -> np.ndarray:
        """How far one of each post's scores must move to change its decision."""

    @abstractmethod
    def probability_margins(self, scores: np.ndarray) -> np.ndarray:
        """The difference in probability between the two sides of each post's closest decision."""

    @abstractmethod
    def contrasts(self, scores: np.ndarray) -> np.ndarray:
        """Weights (posts, classes) on the scores that give the two sides' difference in score."""

    @abstractmethod
    def entropy(self, scores: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def centred(self, scores: np.ndarray) -> np.ndarray:
        """Without any part of a row that makes no difference to its probabilities."""

    @abstractmethod
    def pooled(self, variances: np.ndarray) -> np.ndarray:
        """The classes' variances, as one where their scores share a scale."""

    @abstractmethod
    def merged(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """From two classes' probabilities, that of a class made of both."""


class Softmax(Link):
    """The classes compete, and a decision is a class's position.

    >>> SOFTMAX.decisions(SOFTMAX.probabilities(np.array([[1.0, 2.0, -1.0]]))).tolist()
    [1]
    """

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def decisions(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.argmax(axis=1)

    def likeliest(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.decisions(probabilities).astype(np.int32), probabilities.max(axis=1)

    def confidence(self, decided: np.ndarray, chances: np.ndarray, position: int) -> np.ndarray:
        return chances * (decided == position)

    def members(self, scores: np.ndarray) -> np.ndarray:
        return indicators(scores.argmax(axis=1), scores.shape[1])

    def outcomes(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities

    def lead(self, scores: np.ndarray, position: int) -> np.ndarray:
        others = np.delete(scores, position, axis=1)
        return scores[:, position] - others.max(axis=1, initial=-np.inf)

    def margins(self, scores: np.ndarray) -> np.ndarray:
        best, second = np.full((2, len(scores)), -np.inf, scores.dtype)
        for column in scores.T:
            np.maximum(second, np.minimum(best, column), out=second)
            np.maximum(best, column, out=best)
        return best - second

    def probability_margins(self, scores: np.ndarray) -> np.ndarray:
        return self.margins(softmax(scores))

    def contrasts(self, scores: np.ndarray) -> np.ndarray:
        unit = np.eye(scores.shape[1], dtype=np.float32)
        second, best = np.argsort(scores, axis=1)[:, -2:].T
        return unit[best] - unit[second]

    def entropy(self, scores: np.ndarray) -> np.ndarray:
        return _entropy(softmax(scores))

    def centred(self, scores: np.ndarray) -> np.ndarray:
        return scores - scores.mean(axis=1, keepdims=True)

    def pooled(self, variances: np.ndarray) -> np.ndarray:
        return variances.mean()

    def merged(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first + second


class Logistic(Link):
    """Each score is the log-odds of its own class, and a decision is a row of 0 and 1.

    >>> LOGISTIC.decisions(LOGISTIC.probabilities(np.array([[1.0, 2.0, -1.0]]))).tolist()
    [[1, 1, 0]]
    """

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return logistic(scores)

    def decisions(self, probabilities: np.ndarray) -> np.ndarray:
        return (probabilities > 0.5).astype(np.int8)

    def likeliest(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.decisions(probabilities), probabilities

    def confidence(self, decided: np.ndarray, chances: np.ndarray, position: int) -> np.ndarray:
        return chances[:, position] * (decided[:, position] == 1)

    def members(self, scores: np.ndarray) -> np.ndarray:
        return scores > 0

    def outcomes(self, probabilities: np.ndarray) -> np.ndarray:
        of_none = np.prod(1 - probabilities.astype(np.float32), axis=1)
        return np.column_stack([probabilities, of_none])

    def lead(self, scores: np.ndarray, position: int) -> np.ndarray:
        return scores[:, position]

    def margins(self, scores: np.ndarray) -> np.ndarray:
        return np.abs(scores).min(axis=1)

    def probability_margins(self, scores: np.ndarray) -> np.ndarray:
        return np.tanh(self.margins(scores) / 2, dtype=np.float64)

    def contrasts(self, scores: np.ndarray) -> np.ndarray:
        return np.eye(scores.shape[1], dtype=np.float32)[np.abs(scores).argmin(axis=1)]

    def entropy(self, scores: np.ndarray) -> np.ndarray:
        yes = logistic(scores)
        return _entropy(np.hstack([yes, 1 - yes]))

    def centred(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def pooled(self, variances: np.ndarray) -> np.ndarray:
        return variances

    def merged(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.maximum(first, second)  # So a post has it exactly if it had either.


SOFTMAX, LOGISTIC = Softmax(), Logistic()


def link_for(multilabel: bool) -> Link:
    return LOGISTIC if multilabel else SOFTMAX


def _entropy(probabilities: np.ndarray) -> np.ndarray:
    return -(probabilities * np.log(probabilities + 1e-300)).sum(axis=1)
