"""What every method is given, and what it gives back."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from hubbub.encoders.job import EncoderJob, EncoderStatus
from hubbub.encoders.vectors import VectorStore
from hubbub.errors import HubbubError
from hubbub.models.default.sharing import shared_space
from hubbub.models.default.space import Space
from hubbub.models.lesson import Lesson
from hubbub.models.pool import Pool
from hubbub.models.predictor import TextPredictor
from hubbub.models.scorer import Scorer


class Study:
    """A pool, and what can be learned from it before any label. Safe in threads.

    `store` has the encoder's vectors, if there is one. If the study is `accurate`, the encoder
    also reads the labelled posts and, later, those that a model is unsure of.
    """

    def __init__(
        self,
        pool: Pool,
        space: Space | None = None,
        store: VectorStore | None = None,
        accurate: bool = False,
    ) -> None:
        self.pool, self._space, self.store, self.accurate = pool, space, store, accurate
        self._building = threading.Lock()

    @property
    def about(self) -> dict[str, str | None]:
        if self.store is None:
            return {"encoder": None}
        encoder = self.store.checkpoint
        return {"encoder": encoder.name, "encoder_revision": encoder.revision}

    def space(self) -> Space:
        """It takes a second or two, and the published methods can be fitted without it."""
        with self._building:
            if self._space is None:
                self._space = shared_space(self.pool)
        return self._space

    def made_accurate(self) -> "Study":
        if self.store is not None:
            return Study(self.pool, self.space(), self.store, accurate=True)
        if len(self.pool.sample):
            raise HubbubError(
                "An accurate model needs the sentence encoder, which could not be fetched. Check "
                "the network, or make a fast model."
            )
        return self


def read_study(pool: Pool, job: EncoderJob) -> Study:
    """Run the encoder, if there is one, and learn to imitate it. This is the slow part."""
    vectors = None if job.name is None else job.vectors(pool.sample_texts())
    space = None if vectors is None else shared_space(pool, vectors, job.checkpoint, job.cache)
    if job.status.state == "reading":
        job.status = EncoderStatus("ready", len(pool.sample), len(pool.sample))
    return Study(pool, space, job.store)


@dataclass(frozen=True)
class OutOfFold:
    """The `scores` (rows, classes) of labelled rows, from models that never saw their `labels`."""

    rows: np.ndarray
    labels: np.ndarray
    scores: np.ndarray


class Fit(Protocol):
    """A method's model of one lesson."""

    @property
    def predictor(self) -> TextPredictor: ...

    @property
    def scorer(self) -> Scorer:
        """The predictor at its fastest."""

    @property
    def sample_scores(self) -> np.ndarray:
        """Its best log-probabilities (sample, classes), but for a constant in each row."""

    @property
    def asker(self) -> Scorer:
        """What scores the posts outside the sample as `sample_scores` does those inside."""

    @property
    def out_of_fold(self) -> OutOfFold | None:
        """For some of the labelled posts, if fitting worked them out anyway."""


@dataclass
class ScorerFit:
    """The `Fit` of a method that knows no more than its tables say."""

    pool: Pool
    scorer: Scorer
    out_of_fold: None = None

    @property
    def predictor(self) -> Scorer:
        return self.scorer

    @property
    def asker(self) -> Scorer:
        return self.scorer

    @cached_property
    def sample_scores(self) -> np.ndarray:
        return self.scorer.scores(self.pool.sample_corpus)


def fit_nothing(study: Study, lesson: Lesson) -> ScorerFit:
    """For a lesson that can't tell classes apart yet: every class is as likely."""
    bias = np.zeros(len(lesson.classes))
    return ScorerFit(study.pool, Scorer(lesson.classes, [], bias, multilabel=lesson.multilabel))
