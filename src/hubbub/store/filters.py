"""A description of some posts: by search, date, class and column."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, time
from typing import Any, Self
from zoneinfo import ZoneInfo

from hubbub.arguments import checked
from hubbub.errors import HubbubError
from hubbub.files.columns.zones import time_zone

VALUES_NAMED = 12  # Of one column, in words. A caption can't list a thousand authors.


@checked
@dataclass(frozen=True)
class Filter:
    """Posts that meet every condition given.

    >>> Filter(search='"on hold" OR delay*', since="2015-02-20", columns={"airline": ["United"]})

    `since` is included and `until` is not. Both are ISO dates or times, in `zone` unless they
    name their own. `classes` maps a task's name to one of its classes, or in a multi-label task
    to a list, of which a post must have all. In `columns`, "" stands for an empty cell. `ranges`
    maps a column of numbers to its least and most, both included; either can be None.
    """

    search: str = ""
    since: str | None = None
    until: str | None = None
    zone: str = "UTC"
    classes: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        lists = {task: _listed(names) for task, names in self.classes.items()}
        classes = {task: names[0] if len(names) == 1 else names for task, names in lists.items()}
        object.__setattr__(self, "classes", classes)
        object.__setattr__(self, "columns", {k: _listed(v) for k, v in self.columns.items()})
        object.__setattr__(self, "ranges", {k: _range(k, v) for k, v in self.ranges.items()})
        self.period()  # A bad date is refused here, not when it is first used.

    def __bool__(self) -> bool:
        return any([self.search, self.since, self.until, self.classes, self.columns, self.ranges])

    def __str__(self) -> str:
        conditions = [f"matching {self.search}"] if self.search else []
        conditions += [f"{task} is {name}" for task, name in self.each_class()]
        for name, values in self.columns.items():
            named = [value or "empty" for value in values[:VALUES_NAMED]]
            if len(values) > VALUES_NAMED:
                named[-1] = f"one of {len(values) - VALUES_NAMED + 1:,} others"
            conditions.append(f"{name} is {' or '.join(named)}")
        conditions += [f"{name} is {range_text(*ends)}" for name, ends in self.ranges.items()]
        for word, moment in zip(("from", "before"), self.period(), strict=True):
            if moment:
                local = moment.astimezone(time_zone(self.zone))
                clock = "" if local.time() == time() else f" {local:%H:%M}"
                conditions.append(f"{word} {local.day} {local:%b %Y}{clock} ({self.zone})")
        return ", ".join(conditions) or "all posts"

    def each_class(self) -> list[tuple[str, str]]:
        """The task and the name of every class that a post must be in."""
        return [(task, name) for task, names in self.classes.items() for name in _listed(names)]

    def period(self) -> tuple[datetime | None, datetime | None]:
        """`since` and `until`, in UTC."""
        zone = time_zone(self.zone)
        return _moment(self.since, zone), _moment(self.until, zone)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


def range_text(least: float | None, most: float | None) -> str:
    low, high = (f"{end:,.15g}" if end is not None else "" for end in (least, most))
    if low and high:
        return low if low == high else f"from {low} to {high}"
    if low:
        return f"at least {low}"
    return f"at most {high}" if high else "a number"


def _range(name: str, ends: Any) -> tuple[float | None, float | None]:
    try:
        ends = [
            None if end is None else float(end) for end in ([] if isinstance(ends, str) else ends)
        ]
        least, most = (None if end is None or math.isinf(end) else end for end in ends)
    except (TypeError, ValueError) as error:
        raise HubbubError(
            f"Give the range of {name} as its least and its most, such as (10, 99) or (10, None)."
        ) from error
    return least, most


def _listed(values: Any) -> list[str]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in (values if is_several else [values])]


def _moment(text: str | None, zone: ZoneInfo) -> datetime | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise HubbubError(f"{text!r} is not a date. Write it as 2024-03-31.") from error
