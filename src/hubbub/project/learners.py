"""Making a task's learner, and keeping it for as long as its pool and method stay the same."""

import threading
import time

import numpy as np

from hubbub.encoders.job import EncoderStatus
from hubbub.learning.learner import ActiveLearner
from hubbub.memo import Memo
from hubbub.models.methods import method_named
from hubbub.models.predictor import TextPredictor
from hubbub.project.collection import Collection
from hubbub.project.encoders import is_accurate, note_encoder, task_encoder
from hubbub.store.outline import Outline


class LearnerCache:
    """Holds one learner at a time. It is used under the lock of the task's `Teaching`."""

    def __init__(self, collection: Collection) -> None:
        self.collection, self._memo = collection, Memo()
        self._learner: ActiveLearner | None = None

    def for_pool(self, outline: Outline, pool: np.ndarray) -> ActiveLearner:
        inputs = (self.collection.posts, pool, outline.method, outline.accurate)
        return self._memo.get("learner", inputs, lambda: self._new_learner(outline, pool))

    def predictor(self, outline: Outline, learner: ActiveLearner) -> TextPredictor:
        """Refused if it had to do without an encoder that the task has had."""
        is_final = learner.encoder_status.state in ("ready", "unavailable")
        predictor = learner.scorer()
        if is_final:
            self._note_encoder(outline, predictor)
        return predictor

    def latest_predictor(self, outline: Outline, learner: ActiveLearner) -> TextPredictor:
        """For a round, which waits for no long fit, and can do without the encoder."""
        predictor = learner.latest_scorer()
        if predictor.about.get("encoder"):
            self._note_encoder(outline, predictor)
        return predictor

    def close(self) -> None:
        if self._learner:
            self._learner.close()
        self._learner, self._memo = None, Memo()

    def _note_encoder(self, outline: Outline, predictor: TextPredictor) -> None:
        store, used = self.collection.store, predictor.about.get("encoder")
        self._memo.get("encoder", (used,), lambda: note_encoder(store, outline, used))

    def _new_learner(self, outline: Outline, pool: np.ndarray) -> ActiveLearner:
        if old := self._learner:  # Its encoder can take seconds to stop: no label waits.
            threading.Thread(target=old.close).start()
        collection = self.collection
        is_needed_now = method_named(outline.method).uses_encoder and not collection.background
        self._learner = ActiveLearner(
            collection.posts.texts,
            outline.names,
            method=outline.method,
            encoder=task_encoder(collection.store, outline, collection.encoder, is_needed_now),
            multilabel=outline.multilabel,
            accurate=is_accurate(collection, outline),
            corpus=collection.posts.corpus,
            groups=collection.posts.groups,
            rows=pool,
            background=collection.background,
            cache=collection.cache,
        )
        return self._learner


def encoder_at_work(*learners: ActiveLearner | None) -> EncoderStatus | None:
    """Of the first whose model will change with no new label."""
    statuses = (learner.encoder_status for learner in learners if learner)
    return next((each for each in statuses if each.state in ("downloading", "reading")), None)


def pause_for(status: EncoderStatus) -> None:
    status.report()
    time.sleep(0.05)
