"""A blind audit: random posts, labelled with no prediction in sight, and never taught."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from hubbub.arguments import checked
from hubbub.errors import HubbubError
from hubbub.files.labels.classes import class_key
from hubbub.project.audit import coders, draws, queue
from hubbub.project.audit.accuracy import confusion, judged_posts
from hubbub.project.audit.levels import Level, Named, levels_of
from hubbub.project.audit.sheet import Sheet
from hubbub.project.collection import steady
from hubbub.project.figures.basis import gather_accuracy, measured
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import By
from hubbub.project.figures.planning import labels_needed
from hubbub.project.figures.selection import Counting
from hubbub.project.task import Task
from hubbub.project.tree import Tree
from hubbub.report.basis import AuditStatus
from hubbub.store import audit_log
from hubbub.store.filters import Filter
from hubbub.store.outline import find_task
from hubbub.store.ticks import checked_ticks, named_ticks

Reply = Named | Mapping[str, bool] | None


@dataclass(frozen=True)
class AuditQuestion:
    """One post at one task of the cascade. It holds nothing from any model."""

    post: int
    text: str
    task: str
    classes: list[str]
    multilabel: bool = False  # If so, its answer is a list.


@steady
@checked
class Audit:
    """The audit of the cascade that a task belongs to. Get one from `Project.audit`.

    >>> audit = project.audit("Opinion")
    >>> audit.draw(100)
    >>> while question := audit.next_post():
    ...     audit.answer(question.post, input(f"{question.text} {question.classes}"))
    >>> audit.accuracy(), project.shares("Opinion", by="day")

    Answers are recorded under `who`. A second coder gets an audit of their own with
    `project.audit(project.task("Sentiment", who="second"))`.
    """

    def __init__(self, tree: Tree, task_id: int, who: str) -> None:
        self.tree, self.task_id, self.who = tree, task_id, who
        self._store = tree.collection.store
        self._asked: dict[int, tuple[int, bool]] = {}  # By post: the task, and if as second coder.

    def __repr__(self) -> str:
        return f"<Audit of {self.level().outline.name}: {self.status()}>"

    def sheet(self) -> Sheet:
        return Sheet(levels_of(self.tree, self.task_id))

    def level(self, task: str | int | Task | None = None) -> Level:
        """One task of the cascade, by its name or id. By default, this audit's own."""
        if isinstance(task, str):
            task = find_task(self._store, task).id
        task_id = task.id if isinstance(task, Task) else task or self.task_id
        if (level := levels_of(self.tree, self.task_id).get(task_id)) is None:
            raise HubbubError("That task is not part of this audit's cascade.")
        return level

    def status(self) -> AuditStatus:
        """How far it has got, and whether this task's figures can rest on it."""
        return Figures(self.tree, self.task_id).status

    # Drawing

    def draw(
        self,
        size: int,
        by: By = None,
        *,
        zone: str = "UTC",
        where: Filter | None = None,
        seed: int | None = None,
        count: str = "posts",
        weight: str | None = None,
    ) -> int:
        """Draw a batch, and return its size. It counts once all of it has been answered.

        `by` spreads it evenly over periods, or a column's values. `where` tops up only some posts.
        A later batch goes first to wherever the sample is thin, such as files added since. Only the
        first batch takes a `seed`. With a `count` or a `weight`, as in `Project.shares`, it aims at
        those shares as well as at shares of posts.
        """
        where = where or Filter()
        matching = self.tree.meeting(where)
        aim = Counting(count, weight)
        return draws.draw(self.sheet(), size, where, matching, by, zone, aim, self.who, seed)

    def cut_short(self) -> int:
        """End the last batch after its last answered post, and return how many posts it keeps.

        No answer is dropped. Any post before that one which has none is still asked.
        """
        with self._store.writing():  # So that no answer arrives in between.
            return draws.cut_short(self.sheet()).kept

    def labels_needed(
        self,
        margin: float,
        by: By = None,
        *,
        zone: str = "UTC",
        where: Filter | None = None,
        count: str = "posts",
        weight: str | None = None,
    ) -> int:
        """About how many more labels bring every class's share within ± `margin`, such as 0.03.

        With `by`, that is in every period or group, for a batch spread the same way.
        """
        figures = Figures(self.tree, self.task_id, count, among=where, weight=weight)
        return labels_needed(figures, margin, by, zone)

    # Labelling

    def next_post(
        self, *, second: bool = False, exclude: Iterable[int] = ()
    ) -> AuditQuestion | None:
        """The next question, or None. With `second`, on posts that someone else has answered.

        Posts that other coders hold come last.
        """
        sheet = self.sheet()
        turn = queue.next_turn(
            sheet, self.who, 1, second=second, exclude=[*exclude], take_over=True
        )
        for card in turn.cards:
            outline, text = (
                sheet.levels[card.asking].outline,
                sheet.collection.posts.text(card.shown),
            )
            self._asked[card.post] = outline.id, second
            return AuditQuestion(card.post, text, outline.name, outline.names, outline.multilabel)
        return None

    def answer(self, post: int, label: Reply, task: str | Task | None = None) -> None:
        """Give a class, or None for "can't tell". `task` is by default the post's next question.

        For a multi-label task give a list of classes, and [] for none of them.
        """
        level = None if task is None else self.level(task)
        task_id, second = self._asked.get(post) or self._next_question(post, level)
        level = level or self.level(task_id)
        queue.record(level, "answer", post, _said(level, label), self.who, second=second)
        self._asked.pop(post, None)

    def undo(
        self, request: str | None = None, *, second: bool = True, tab: queue.Tab = queue.ANY_TAB
    ) -> int | None:
        """Take back your last answer or settlement, and return its post.

        A first answer stays once a second coder has answered; with `second=False`, so does theirs.
        """
        with self._store.writing():
            return queue.undo(self.sheet(), self.who, second, request, tab)

    def redo(self) -> int | None:
        """Give again what your last undo took back, and return its post.

        It is None if there is no such thing, or you have answered since.
        """
        with self._store.writing():
            return queue.redo_last(self.sheet(), self.who)

    def keep_answers(self) -> None:
        """After a change of definitions that left their meaning alone, let the answers stand."""
        sheet = self.sheet()
        for task, level in sheet.levels.items():
            schemes = sheet.codings[task].stale_schemes()
            audit_log.vouch(self._store, level.outline, schemes, self.who)

    # Several coders

    def agreement(self) -> pl.DataFrame:
        """For each task: `posts` coded twice, how many `agreed`, Krippendorff's `alpha`...

        A multi-label task's row is of whole answers, and a row for each `class` follows it.
        """
        return coders.agreement(self.sheet())

    def disagreements(self) -> list[coders.Disagreement]:
        """Until one is settled, the first coder's answer counts."""
        return coders.disagreements(self.sheet(), self.who)

    def settle(
        self,
        post: int,
        label: Reply,
        task: str | Task | None = None,
        *,
        overrule: bool = False,
    ) -> None:
        """Give the answer that counts. `task` is by default the first on which coders differ.

        If someone else has settled it otherwise, that is an error, unless you `overrule` them.
        """
        disputed = [each for each in self.disagreements() if each.post == post]
        if task is None and disputed:
            task = min(disputed, key=lambda each: each.settlement is not None).task
        level = self.level(task)
        queue.record(level, "settle", post, _said(level, label), self.who, overrule=overrule)

    # Results

    def accuracy(
        self, count: str = "posts", *, confidence: float = 0.95, own: bool = False
    ) -> pl.DataFrame:
        """Each class's precision, recall and F1, each with `_low` and `_high`.

        They are end to end: a post that a task above rejected counts as missed. `model` and `as_of`
        name the model that was measured, `of` and `posts` say on which posts, and `taught_since`
        whether today's model is another. If the task has an outside model, `own` gives the same for
        Hubbub's own.
        """
        if count not in ("posts", "texts"):
            raise HubbubError(f'Accuracy counts "posts" or "texts", not {count!r}.')
        return gather_accuracy(Figures(self.tree, self.task_id, count, confidence), own)

    def confusion(self) -> pl.DataFrame:
        """How many `posts`, and what `share` of all, have each `actual` and `predicted` class.

        These are estimates, weighted by the draw. `labels` counts the audit posts in each cell.
        """
        return confusion(measured(Figures(self.tree, self.task_id)))

    def judged_posts(self) -> pl.DataFrame:
        """The posts behind `confusion`, with their `text`, and how many each `stands_for`."""
        return judged_posts(measured(Figures(self.tree, self.task_id)))

    def _next_question(self, post: int, named: Level | None) -> tuple[int, bool]:
        """The task that `next_post` would ask about, and whether someone else answered it first."""
        sheet = self.sheet()
        is_post = sheet.posts == post
        waiting = (
            level
            for given in (sheet.final, sheet.answers_of(self.who))
            for level in sheet.levels.values()
            if (sheet.wanted(level, given) & is_post).any()
        )
        level = named or next(waiting, None)
        if level is None and is_post.any() and len(sheet.levels) > 1:
            raise HubbubError(f"Post {post} has all its answers. To change one, name its task.")
        task_id = (level or sheet.root).id
        return task_id, queue.forestalled_by(sheet.levels[task_id], post, self.who) is not None


def _said(level: Level, label: Reply) -> audit_log.Said:
    if label is None or class_key(str(label).replace("’", "'")) == class_key(level.names[-1]):
        return audit_log.Said()
    if isinstance(label, str) and not level.outline.multilabel:
        return audit_log.Said(level.outline.find(label).id)
    return audit_log.Said(ticks=checked_ticks(level.outline, named_ticks(level.outline, label)))
