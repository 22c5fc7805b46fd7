"""A post's answer where it can have several classes: a tick or a blank for each class on offer.

A class that was added later has neither, so an earlier answer is never taken for a "no" to it.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

from hubbub.errors import HubbubError
from hubbub.models.labels import UNASKED, ticks_in
from hubbub.store.outline import Outline

Ticks = tuple[int, ...]  # For each of today's classes: 1, 0 or UNASKED.


def stored_ticks(by_id: Mapping[int, Any]) -> str:
    """As the logs hold them."""
    marks = {class_id: int(bool(by_id[class_id])) for class_id in sorted(by_id)}
    return json.dumps(marks, separators=(",", ":"))


def named_ticks(outline: Outline, label: Any) -> dict[int, bool]:
    """By id, from a list of classes' names, or {name: True or False} for only some."""
    given = {outline.find(name).id: mark for name, mark in ticks_in(label).items()}
    blanks = {} if isinstance(label, Mapping) else {entry.id: False for entry in outline.classes}
    return blanks | given


def checked_ticks(outline: Outline, by_id: Mapping[int, Any]) -> str:
    if not outline.multilabel:
        raise HubbubError(f"{outline.name} gives each post one class, not a list of them.")
    if not by_id:
        raise HubbubError("An answer must say yes or no to at least one class.")
    return stored_ticks({outline.numbered(class_id).id: by_id[class_id] for class_id in by_id})


def unticked(stored: str | None, outline: Outline, position: int | None) -> str:
    """The same ticks, if there are any, with a blank for one class and those merged into it."""
    ticks = {int(class_id): mark for class_id, mark in json.loads(stored or "{}").items()}
    return stored_ticks(ticks | dict.fromkeys(outline.ids_at(position), False))


def ticked_ids(stored: str) -> list[int]:
    return [int(class_id) for class_id, mark in json.loads(stored).items() if mark]


def tick_reader(outline: Outline) -> Callable[[str], Ticks]:
    """From stored ticks to today's classes. Of classes that were merged, any tick counts."""

    @cache
    def read(stored: str) -> Ticks:
        ticks = [UNASKED] * len(outline.classes)
        for class_id, mark in json.loads(stored).items():
            if (position := outline.position(int(class_id))) is not None:
                ticks[position] = max(ticks[position], mark)
        return tuple(ticks)

    return read


def label_namer(outline: Outline) -> Callable[[Any], Any]:
    """From a post's class as a position, or from its `Ticks`, to the same in classes' names."""
    names = outline.names
    return cache(partial(by_name, names)) if outline.multilabel else names.__getitem__


def by_name(names: Iterable[str], ticks: Iterable[int]) -> list[str] | dict[str, bool]:
    """The reverse of `named_ticks`."""
    marks = dict(zip(names, ticks, strict=True))
    if UNASKED in marks.values():
        return {name: bool(mark) for name, mark in marks.items() if mark != UNASKED}
    return [name for name, mark in marks.items() if mark]
