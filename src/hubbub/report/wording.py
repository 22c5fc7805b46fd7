"""Figures as people read them, the same on the pages and in the report."""

import html
import re
from datetime import datetime

from hubbub.files.columns.zones import time_zone

NARROW = 0.025
_PERIOD_FORMATS = {"minute": "%b %Y %H:%M", "hour": "%b %Y %H:%M", "day": "%b %Y", "week": "%b %Y"}


def readable(text: str) -> str:
    """Platforms export these few characters escaped. The result is still only ever text."""
    return re.sub("&(amp|lt|gt|quot|#39);", lambda entity: html.unescape(entity[0]), text)


def share_text(estimate: float | None, low: float | None = None, high: float | None = None) -> str:
    """Such as "41% (36–46)". A narrow interval gets a decimal."""
    if estimate is None:
        return "–"
    is_extreme = 0 < min(estimate, 1 - estimate) < 0.005  # It must not read as none, or as all.
    if low is None or high is None:
        return f"{estimate:.{int(is_extreme)}%}"
    digits = int(high - low < NARROW or (is_extreme and high - low < 0.05))
    return f"{estimate:.{digits}%} ({100 * low:.{digits}f}–{100 * high:.{digits}f})"


def change_text(estimate: float | None, low: float | None, high: float | None) -> str:
    """Such as "+13 points (+5 to +21)"."""
    if estimate is None:
        return "–"
    if low is None or high is None:
        return _points(estimate, 0)
    # A limit that rounded to 0 would hide which side of nothing it is on.
    digits = int(high - low < NARROW or min(abs(low), abs(high)) < 0.005)
    limits = f"{_signed(low, digits)} to {_signed(high, digits)}"
    return f"{_points(estimate, digits)} ({limits})"


def day_text(moment: datetime | str, zone: str) -> str:
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    moment = moment.astimezone(time_zone(zone))
    return f"{moment.day} {moment:%b %Y}"


def group_text(group: datetime | str, period: str | None) -> str:
    if isinstance(group, str):
        return group
    if period in _PERIOD_FORMATS:
        return f"{group.day} {group:{_PERIOD_FORMATS[period]}}"
    return f"{group:%b %Y}" if period == "month" else f"{group:%Y}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _points(share: float, digits: int) -> str:
    number = _signed(share, digits)
    return f"{number} {'point' if number[1:] == '1' else 'points'}"


def _signed(share: float, digits: int) -> str:
    points = round(100 * share, digits)
    return f"{points:+.{digits}f}".replace("-", "−") if points else "0"
