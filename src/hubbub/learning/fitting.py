"""When a lesson is fitted: once, when it is asked for, and if that is slow, in the background."""

import threading
from collections.abc import Callable

import numpy as np

from hubbub.models.fit import Fit, Study
from hubbub.models.lesson import Lesson

GUIDE_POSTS, GUIDE_LATEST = 2000, 200


class Fitting:
    """For one lesson. If `fit` `is_slow` on thousands of labels, a sample of them guides."""

    def __init__(
        self, fit: Callable[[Study, Lesson], Fit], study: Study, lesson: Lesson, *, is_slow: bool
    ) -> None:
        self.fit, self.study, self.lesson = fit, study, lesson
        self._is_its_own_guide = len(lesson.rows) <= GUIDE_POSTS or not is_slow
        # Not cached properties, whose lock Python 3.11 shares among all fittings.
        self._model: Fit | None = None
        self._guide: Fit | None = None

    def model(self) -> Fit:
        """Of every label. This is the one that predicts."""
        if self._model is None:
            self._model = self.fit(self.study, self.lesson)
        return self._model

    def guide(self) -> Fit:
        """What chooses the next questions: the model, until the labels are too many for that."""
        if self._is_its_own_guide:
            return self.model()
        if self._guide is None:
            rows = self.lesson.rows
            earlier = self.study.pool.shuffled(rows[:-GUIDE_LATEST], GUIDE_POSTS - GUIDE_LATEST)
            kept = np.isin(rows, earlier)
            kept[-GUIDE_LATEST:] = True
            self._guide = self.fit(self.study, self.lesson.of_posts(kept))
        return self._guide

    @property
    def is_ready(self) -> bool:
        """Whether `model` comes with no more wait than `guide`."""
        return self._is_its_own_guide or self._model is not None


class CatchingUp:
    """Fits the model of thousands of labels in the background, for a page that can't wait."""

    def __init__(self) -> None:
        self._finished: Fit | None = None
        self._thread: threading.Thread | None = None

    def latest(self, now: Fitting) -> Fit:
        """The newest model that is fitted, or until there is one, the guide."""
        if now.is_ready:
            self._finished = now.model()
        elif not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._fit, args=(now,), daemon=True)
            self._thread.start()
        finished = self._finished
        if finished and finished.scorer.classes == now.lesson.classes:
            return finished
        return now.guide()

    def _fit(self, fitting: Fitting) -> None:
        self._finished = fitting.model()
