"""The append-only log of teaching labels, and what it adds up to."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from hubbub.errors import HubbubError
from hubbub.store.audits import held_out
from hubbub.store.database import Store, now
from hubbub.store.outline import LONGEST_NAME, Outline, read_outline
from hubbub.store.ticks import ticked_ids
from hubbub.tagging.copies import carried
from hubbub.tagging.spans import Span, checked_spans
from hubbub.text.tokens import words_of

Action = Literal["label", "skip", "clear"]


class Label(NamedTuple):
    """One line of the log, about either a post or a word."""

    task: int
    action: Action
    post: int | None = None
    word: str | None = None
    class_id: int | None = None
    who: str = ""
    at: str = ""
    spans: str | None = None  # As in the schema.
    ticks: str | None = None  # Likewise.
    queue: str = ""  # Its step's.


class Step(NamedTuple):
    """How some labels came to be given. It is what one undo takes back."""

    who: str
    queue: str = "python"  # Where they were met: suggested, search, file...
    request: str | None = None  # Chosen by a page, so that sending twice records once.
    tab: str | None = None
    new_classes: Sequence[int] = ()
    undoes: int | None = None
    redoes: int | None = None


_LINES = (
    "SELECT labels.task, action, post, word, class, labels.who, labels.at, spans, ticks, queue, "
    "labels.id FROM labels JOIN steps ON steps.id = step"
)
NOT_UNDONE = "NOT IN (SELECT undoes FROM steps WHERE undoes IS NOT NULL)"


def record(
    store: Store, groups: np.ndarray, task_id: int, labels: Sequence[Label], step: Step
) -> None:
    """Append one step. A request that is already in the log adds nothing.

    Whoever asks, no label goes to a removed task or class, nor to an audit post or a duplicate of
    one by `groups`.
    """
    with store.writing():
        if is_recorded(store, step.request):
            return
        for each in {task_id, *(label.task for label in labels)}:
            _refuse_if_removed(read_outline(store, each), labels)
        taught = [each.post for each in labels if each.action == "label" and each.post is not None]
        if taught and np.isin(groups[taught], groups[held_out(store, len(groups))]).any():
            raise HubbubError("This post was drawn for an audit, so it can't be used for teaching.")
        _append(store, task_id, labels, step)


def _refuse_if_removed(outline: Outline, labels: Sequence[Label]) -> None:
    """A merged class is no obstacle: its labels count in the class that took it in."""
    if outline.removed:
        raise HubbubError(f"The task {outline.name} has been removed.")
    for entry in outline.retired:
        if outline.position(entry.id) is None and any(entry.id in class_ids(x) for x in labels):
            raise HubbubError(f"The class {entry.name} has been removed from {outline.name}.")


def class_ids(label: Label) -> Sequence[int | None]:
    """Those that it gives, of whatever kind it is."""
    if label.ticks:
        return ticked_ids(label.ticks)
    return [of for *_, of in json.loads(label.spans)] if label.spans else [label.class_id]


def hand_down(
    store: Store, groups: np.ndarray, task_id: int, going: np.ndarray, text: Callable[[int], str]
) -> None:
    """A label on a post that is `going` also spoke for its duplicates, so one takes it over."""
    labels = []
    for group, label in Replay(store, task_id).standing(groups).posts.items():
        if label.post is None or not going[label.post]:
            continue
        if heirs := np.flatnonzero((groups == group) & ~going).tolist():
            labels.append(_inherited(label, text(label.post), heirs, text))
    _append(store, task_id, labels, Step("", "erasure"))


def _inherited(label: Label, own: str, heirs: list[int], text: Callable[[int], str]) -> Label:
    """A retweet's offsets differ, and a cut one can lack a target: the closest copy is heir."""
    if label.spans is None:
        return label._replace(post=heirs[0])
    spans = [Span(*mark) for mark in json.loads(label.spans)]
    copies = {text(heir): heir for heir in reversed(heirs)}
    if own in copies:
        return label._replace(post=copies[own])
    moved = {heir: carried(spans, own, copy) for copy, heir in copies.items()}
    heir = min(moved, key=lambda each: (-len(moved[each]), each))
    return label._replace(post=heir, spans=json.dumps([span[:3] for span in moved[heir]]))


def _append(store: Store, task_id: int, labels: Sequence[Label], step: Step) -> None:
    if not labels:
        return
    with store.writing() as database:
        key, at = add_step(store, task_id, step), now()
        lines = [label._replace(who=label.who or step.who, at=label.at or at) for label in labels]
        database.executemany(
            "INSERT INTO labels (step, task, action, post, word, class, who, at, spans, ticks) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(key, *line[:-1]) for line in lines],
        )


def add_step(store: Store, task_id: int, step: Step) -> int:
    return store.write(
        "INSERT INTO steps (task, at, who, queue, request, tab, new_classes, undoes, redoes) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(task_id, now(), step.who, step.queue, step.request, step.tab),
        *(json.dumps(step.new_classes), step.undoes, step.redoes),
    )


def is_recorded(store: Store, request: str | None) -> bool:
    return bool(store.value("SELECT 1 FROM steps WHERE request = ?", request))


def labels_of(store: Store, step: int | None) -> list[Label]:
    rows = store.rows(f"{_LINES} WHERE step = ? ORDER BY labels.id", step)
    return [Label(*row[:-1]) for row in rows]


def undone_marks(store: Store, task_id: int, posts: Sequence[int]) -> dict[int, Label]:
    """For each of these posts whose last answer marked spans and was undone, that answer."""
    rows = store.rows(
        f"{_LINES} WHERE spans NOT NULL AND NOT step {NOT_UNDONE} AND labels.id IN (SELECT max(id) "
        "FROM labels WHERE task = ? AND post IN (SELECT value FROM json_each(?)) GROUP BY post)",
        *(task_id, json.dumps(posts)),
    )
    return {row["post"]: Label(*row[:-1]) for row in rows}


def count_labels(store: Store, task_id: int, class_id: int | None = None) -> int:
    """The posts and words that were ever given this class, or any, and not by an undone step."""
    return store.value(
        "SELECT count(DISTINCT coalesce(post, word)) FROM labels "
        f"WHERE task = ?1 AND action = 'label' AND step {NOT_UNDONE} AND (?2 IS NULL OR class = ?2 "
        "OR json_extract(ticks, '$.' || ?2) "
        "OR ?2 IN (SELECT json_extract(value, '$[2]') FROM json_each(spans)))",
        *(task_id, class_id),
    )


@dataclass(frozen=True)
class Standing:
    """The last word on each group of duplicates and on each word, oldest first."""

    posts: dict[int, Label] = field(default_factory=dict)
    words: dict[str, Label] = field(default_factory=dict)

    def on(self, label: Label, groups: np.ndarray) -> Label | None:
        """What `label` would replace."""
        if label.post is None:
            return self.words.get(word_key(label.word or ""))
        return self.posts.get(int(groups[label.post]))

    def without_needless_skips(
        self, labels: Sequence[Label], groups: np.ndarray, outline: Outline
    ) -> list[Label]:
        """A skip of something that has a label is left out, so that the label stays."""
        return [x for x in labels if x.action != "skip" or not counts(self.on(x, groups), outline)]


class Replay:
    """Follows one task's log. It reads only the new lines, unless there has been an undo."""

    def __init__(self, store: Store, task_id: int) -> None:
        self._store, self._task_id = store, task_id
        self._standing = Standing()
        self._groups: np.ndarray | None = None
        self._last_line = self._undos = 0

    def standing(self, groups: np.ndarray) -> Standing:
        """The same object as last time if nothing has changed."""
        with self._store.lock:
            undos = self._store.value("SELECT count(undoes) FROM steps WHERE undoes IS NOT NULL")
            if undos != self._undos or groups is not self._groups:
                self._standing, self._last_line = Standing(), 0
                self._undos, self._groups = undos, groups
            lines = self._store.rows(
                f"{_LINES} WHERE labels.task = ? AND labels.id > ? AND step {NOT_UNDONE} "
                "AND (post IS NULL OR post NOT IN erased_posts) ORDER BY labels.id",
                *(self._task_id, self._last_line),
            )
            if lines:
                posts, words = dict(self._standing.posts), dict(self._standing.words)
                for line in lines:
                    label = Label(*line[:-1])
                    if label.word is not None:
                        _apply(words, word_key(label.word), label)
                    elif label.post is not None and label.post < len(groups):
                        _apply(posts, int(groups[label.post]), label)
                self._standing, self._last_line = Standing(posts, words), lines[-1]["id"]
            return self._standing


def counts(label: Label | None, outline: Outline) -> bool:
    """Whether it teaches anything today. A skip doesn't, nor a label of a removed class."""
    if label is None or label.action != "label":
        return False
    return label.class_id is None or outline.position(label.class_id) is not None


def marked_spans(label: Label, outline: Outline) -> list[Span]:
    """Those of a removed class are set aside."""
    marks = json.loads(label.spans or "[]")
    return [
        Span(start, end, entry.name)
        for start, end, of in marks
        if (entry := outline.counted_as(of))
    ]


def stored_spans(text: str, marks: Sequence[tuple[int, int, int]]) -> str:
    """Spans with their classes' ids, as the log holds them."""
    marks = sorted(marks)
    checked_spans([(start, end, "") for start, end, _ in marks], text)
    if any(before[1] > after[0] for before, after in pairwise(marks)):
        raise HubbubError("Two of a post's targets overlap. Keep one.")
    return json.dumps([list(map(int, mark)) for mark in marks])


def checked_word(word: str) -> str:
    word = " ".join(word.split())
    if len(word) > LONGEST_NAME:
        raise HubbubError(f"A word or phrase can have up to {LONGEST_NAME} characters.")
    if not word_key(word):
        raise HubbubError("Type a word or a phrase.")
    return word


def word_key(word: str) -> str:
    """Equal for spellings that the model can't tell apart."""
    return " ".join(words_of(word))


def _apply(standing: dict, key: int | str, label: Label) -> None:
    standing.pop(key, None)
    if label.action != "clear":
        standing[key] = label
