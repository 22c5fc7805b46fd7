"""Teaching one task: an answer goes into the log, and the log into the learner and the next round.

All that follows from the log is brought up to date when it is asked for, so none of it is ever
stale, whichever thread or process wrote the labels.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from hubbub.encoders.job import EncoderStatus
from hubbub.errors import HubbubError
from hubbub.learning.learner import ActiveLearner
from hubbub.learning.movement import Movement
from hubbub.memo import Memo
from hubbub.models.predictor import TextPredictor
from hubbub.project.askers import Handouts, readable_by
from hubbub.project.collection import Collection, steady_posts
from hubbub.project.encoders import uses_encoder
from hubbub.project.kept_model import KeptModel
from hubbub.project.learners import LearnerCache, encoder_at_work, pause_for
from hubbub.project.outside.student import Outside
from hubbub.project.pools import Pools
from hubbub.project.state import Moment, Predictions, State, Taught, taught_by
from hubbub.store import label_log, undoing
from hubbub.store.label_log import Action, Label, Replay, Standing, Step
from hubbub.store.outline import Class, Outline, read_outline
from hubbub.store.ticks import checked_ticks

FRESH_POSTS = 8
SUGGESTED_WORDS = 8
SPARE_POSTS = (2, 8)  # Times as many are chosen from a pool that has moved, before it is given up.


@dataclass(frozen=True)
class Round:
    """What to ask next, and how the teaching is going."""

    outline: Outline
    taught: Taught
    predictor: TextPredictor | None  # While `is_behind`, an earlier one.
    posts: list[int]
    words: dict[str, list[str]]  # By class.
    word_counts: dict[str, int]  # The pool's posts that hold each taught or suggested word.
    shares: list[float] | None  # Of the pool, uncorrected.
    pool: int
    movement: Movement
    encoder: EncoderStatus
    is_behind: bool


class Teaching:
    """One for each task of an open project, for any number of threads.

    Its lock is taken before its parent's, and both before the store's. Answers don't take it, so
    they never wait for a model.
    """

    def __init__(
        self, collection: Collection, task_id: int, teaching_of: Callable[[int], "Teaching"]
    ) -> None:
        self.collection, self.id, self._teaching_of = collection, task_id, teaching_of
        self.memo, self.handouts = Memo(), Handouts(collection)
        self.pools = Pools(collection, task_id, teaching_of)
        self.outside = Outside(collection, task_id)
        self._replay = Replay(collection.store, task_id)
        self._learners = LearnerCache(collection)
        self._kept = KeptModel(collection, task_id)
        self._opened: dict[str | None, int] = {}  # The log's last step when each tab was first met.
        self._lock = threading.RLock()

    @property
    def outline(self) -> Outline:
        return read_outline(self.collection.store, self.id)

    # An answer goes into the log

    def answer(
        self,
        action: Action,
        step: Step,
        *,
        post: int | None = None,
        word: str | None = None,
        entry: Class | None = None,
        spans: str | None = None,
        ticks: str | None = None,
    ) -> None:
        """About one post or one word."""
        if (post is None) == (word is None):
            raise HubbubError("An answer is about one post or one word.")
        if word is not None:
            word = label_log.checked_word(word)
        else:
            post = self.collection.posts.checked(post)
            if action == "label":
                self._refuse_if_erased(post)
            if entry and self.outline.multilabel:
                raise HubbubError("In this task, a post's answer is a list of classes.")
        class_id = entry.id if entry else None
        self.record([Label(self.id, action, post, word, class_id, spans=spans, ticks=ticks)], step)

    def _refuse_if_erased(self, post: int) -> None:
        if not self.collection.unerased([post]):
            raise HubbubError("This post has been erased, so it can't be labelled.")

    def record(self, labels: Sequence[Label], step: Step) -> int:
        """Every answer comes through here. Returns how many count: a skip replaces no label."""
        store, groups = self.collection.store, self.collection.posts.groups
        with store.writing():
            if any(label.action == "skip" for label in labels):
                labels = self.standing().without_needless_skips(labels, groups, self.outline)
            label_log.record(store, groups, self.id, labels, step)
        return len(labels)

    # The log goes into the learner

    def standing(self) -> Standing:
        """The log's last word on each post and word."""
        return self._replay.standing(self.collection.posts.groups)

    def taught(self) -> Taught:
        return self._taught(self.outline, self.standing())

    def _taught(self, outline: Outline, standing: Standing) -> Taught:
        """The standing labels, as positions among today's classes."""

        def taught() -> Taught:
            return taught_by(outline, standing, uses_encoder(self.collection, outline))

        return self.memo.get("taught", (outline, standing), taught)

    @contextmanager
    def current(self, roughly: bool = False) -> Iterator[Moment]:
        """Takes the lock, and reads the log. It is the same `Moment` until something changes.

        Each label above moves the pool, and a new pool takes seconds to study. `roughly` keeps the
        last one: that does for choosing questions and for a first look, and never for a figure.
        """
        with self._lock, steady_posts():
            outline, standing = self.outline, self.standing()
            pool, taught = self.pools.to_study(outline, roughly), self._taught(outline, standing)
            fields = (outline, pool, standing, taught, self.collection.hidden_texts())
            yield self.memo.get("moment", fields, lambda: Moment(*fields))

    def _taught_learner(self, now: Moment) -> ActiveLearner:
        """The pool's learner, given every label so far. It refits when it is next asked."""
        learner = self._learners.for_pool(now.outline, now.pool)  # Kept until the pool changes.

        def teach() -> None:
            learner.set_labels(*now.named_labels())  # Audit posts go in as skipped.

        self.memo.get("labels", (learner, now), teach)  # Once for each change in the log.
        learner.define(now.taught.definitions)
        return learner

    def _predictor(self, now: Moment, *, or_earlier: bool = False) -> TextPredictor:
        """The learner's model. One that only a new label would change is kept for next time."""
        learner, learners = self._taught_learner(now), self._learners
        is_final = learner.encoder_status.state in ("ready", "off")
        is_final &= not (or_earlier and learner.is_behind)
        model_of = learners.latest_predictor if or_earlier else learners.predictor
        model = model_of(now.outline, learner)
        if is_final:
            self._kept.remember(now, model)
        return model

    @contextmanager
    def learner(self) -> Iterator[ActiveLearner]:
        """It is this thread's until the block ends."""
        with self.current() as now:
            yield self._taught_learner(now)

    @contextmanager
    def asking(self) -> Iterator[ActiveLearner]:
        """The same for choosing questions, which needn't wait after a post is sent back."""
        with self.current(roughly=self.pools.is_only_corrected()) as now:
            yield self._taught_learner(now)

    # The learner chooses the next round

    def round(self, showing: Sequence[int], asker: str, who: str) -> Round:
        """Posts other than those that the asker is `showing`, or that another asker holds.

        Choosing the posts reads the log and refits. The rest is asked of that same fit.
        """
        with self._lock:  # Before the posts are read: an import may end during the wait.
            showing = list(map(self.collection.posts.checked, showing))
            posts = self.next_posts(FRESH_POSTS, showing + self.handouts.to_others(asker), who)
            self.handouts.hand(asker, showing + posts)
        with self.current(roughly=self.pools.is_only_corrected()) as now:
            learner, taught = self._taught_learner(now), now.taught
            is_behind = learner.is_behind  # Asked first: the fit may end before the round does.
            readable = readable_by(self.collection, who)
            words = learner.next_words(SUGGESTED_WORDS, readable) if taught else {}
            listed = [*taught.words, *(word for own in words.values() for word in own)]
            return Round(
                outline=now.outline,
                taught=taught,
                predictor=self._predictor(now, or_earlier=True) if taught else None,
                posts=posts,
                words=words,
                word_counts=dict(zip(listed, learner.word_counts(listed), strict=True)),
                shares=learner.pool_shares().tolist() if taught else None,
                pool=int(np.count_nonzero(now.pool)),
                movement=learner.movement(),
                encoder=learner.encoder_status,
                is_behind=is_behind,
            )

    def next_posts(self, n: int, exclude: list[int], who: str) -> list[int]:
        """All are in the pool as it is now, and in a language that this person reads."""
        readable = readable_by(self.collection, who)
        with self._lock:
            # After a post is sent back, the last pool's learner will do if enough of these stay.
            for spare in SPARE_POSTS if self.pools.is_only_corrected() else ():
                with self.asking() as learner:
                    posts = np.array(learner.next_posts(spare * n, exclude, readable), np.int64)
                if len(staying := posts[self.pools.holds(posts)]) >= n:
                    return staying[:n].tolist()
            with self.learner() as learner:
                return learner.next_posts(n, exclude, readable)

    # What lists, figures and the tasks below ask for

    def pool(self) -> np.ndarray:
        """A mask of the posts that this task is about."""
        return self.pools.exact(self.outline)

    def has_model(self) -> bool:
        return bool(self.taught()) or self.outside.is_used()

    def state(self, *, roughly: bool = False) -> State:
        """With the model as it is at this moment. After `wait`, that is the final one."""
        with self.current(roughly) as now:
            own = (self._kept.of(now) or self._predictor(now)) if now.taught else None
            models = (self.collection.posts, now.pool, own, self.outside.filled_column(now))
            predictions = self.memo.get("predictions", models, lambda: Predictions(*models))
            hidden = self.collection.hidden()
            fields = (now.outline, now.pool, hidden, now.standing, now.taught, predictions)
            return self.memo.get("state", fields, lambda: State(*fields))

    def latest_predictor(self) -> TextPredictor | None:
        """For a page, which would rather show an earlier model than wait for a long fit."""
        if not self.taught():
            return None
        with self.asking() as learner:
            return learner.latest_scorer()

    def encoder_at_work(self) -> EncoderStatus | None:
        """What the encoder is still at, if the model will change with no new label."""
        if not self.has_model():
            return None
        with self.current() as now:
            own = self._taught_learner(now) if now.taught and not self._kept.of(now) else None
            return encoder_at_work(own, self.outside.filler(now))

    def wait(self) -> None:
        """Let the encoder finish, here and above, so that the model is the final one."""
        if (parent := self.outline.parent_task) is not None:
            self._teaching_of(parent).wait()
        while status := self.encoder_at_work():
            self.collection.check_current()  # Or two sets of posts would take turns at the learner.
            pause_for(status)

    def close(self) -> None:
        """Stop the encoder and free the memory. Whatever is asked for later is worked out again."""
        with self._lock:
            self._learners.close()
            self._kept.close()
            self.outside.close()
            self.pools.forget()
            self.memo, self._replay = Memo(), Replay(self.collection.store, self.id)

    # The other kinds of answer

    def tick(self, post: int, ticks: Mapping[int, bool], step: Step) -> None:
        """In a multi-label task, say of each class, by its id, whether the post has it."""
        self.answer("label", step, post=post, ticks=checked_ticks(self.outline, ticks))

    def mark(self, post: int, marks: Sequence[tuple[int, int, int]], step: Step) -> None:
        """Give all of a post's targets: each one's start, end and class's id."""
        self._refuse_if_erased(post)
        outline, text = self.outline, self.collection.posts.text(post)
        marks = [(start, end, outline.numbered(of).id) for start, end, of in marks]
        self.answer("label", step, post=post, spans=label_log.stored_spans(text, marks))

    def send_back(self, post: int, entry: Class | None, step: Step) -> None:
        """Give the post another class in the parent, as a step of this task, for undo to find."""
        if not label_log.is_recorded(self.collection.store, step.request):
            above = self.pools.label_to_leave(self.outline, post, entry)
            self.record([above, Label(self.id, "clear", above.post)], step)

    def undo(self, step: Step, of: str | None = None) -> list[Label]:
        """Take back this person's last step, or that of the request `of`, and return its labels."""
        return undoing.undo(self.collection.store, self._reach(step), step.request, of)

    def redo(self, step: Step, of: str | None = None) -> list[Label]:
        """Reverse this person's last undo, or that of the request `of`."""
        store, groups = self.collection.store, self.collection.posts.groups
        return undoing.redo(store, groups, self._reach(step), step.request, of)

    def history(self, who: str, tab: str) -> dict[str, bool]:
        store, reach = self.collection.store, self._reach(Step(who, tab=tab))
        return {
            "can_undo": undoing.next_undo(store, reach) is not None,
            "can_redo": undoing.next_redo(store, reach) is not None,
        }

    def _reach(self, step: Step) -> undoing.Reach:
        last = undoing.last_step(self.collection.store, self.id)
        return undoing.Reach(self.id, step.who, step.tab, self._opened.setdefault(step.tab, last))
