"""Which of a table's columns say when each post was posted."""

import re
from typing import NamedTuple

import polars as pl

from hubbub.files.cells import as_text, filled_cells
from hubbub.files.columns import names
from hubbub.files.columns.date_order import ORDERS
from hubbub.files.columns.times import TimeReader
from hubbub.files.reading import Question

SAMPLE_ROWS = 200
HOUR = 3_600
# These are searched for in a name's words.
TIME_WORD = re.compile(r"date|time|created|posted|publish|epoch|unix|\b(?:at|ts|when|utc)$")
OTHER_EVENT = re.compile(
    r"\b(?:join|regist|sign ?up|birth|since|updat|edit|modif|delet|last|task|lead|annotat|label"
    r"|replied|harvest|query|version"
    r"|retriev|collect|scrap|crawl|fetch|extract|download|import|index|expir)|注册|采集|爬取|更新"
)
CONTAINER = re.compile(r"\b(?:video|thread|submission|article|story|post|subreddit)\b|视频")
CLOCK_NAME = re.compile(r"time|hour|clock|zeit|heure|hora|\bora\b|tijd|время|时间|時刻")
# Beside the first column, the second says when Label Studio or Prodigy was given a label.
LABELLED_AT = {"annotation_id": "created_at", "_input_hash": "_timestamp"}
ZONE_NAMES = ["timezone", "tz", "zone", "utcoffset", "tzoffset", "timezoneoffset", "offset"]
# And these in cells.
DATE = r"[0-9][-/.][0-9]+[-/.][0-9]|[0-9]\. [0-9]+\. [0-9]"
DATE += r"|(?:^|\D)(?:19|20)[0-9]{2}\D+[0-9]|[0-9]\D+(?:19|20)[0-9]{2}\b"
CLOCK_ALONE = r"^\D{0,4}[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)?\D{0,8}(?:[+-][0-9:]+)?$"
NUMBER = r"^(?:[0-9]{10,}|[34][0-9]{4}|20[0-9]{6})(?:[.,][0-9]+)?$"


# How surely a name says "when this was posted". Beside "comment_text", "comment_date" is first.
OF_THE_TEXT, KNOWN, HINTED, UNNAMED, OF_A_CONTAINER = range(5)


class _Reading(NamedTuple):
    timed: bool
    zoned: bool
    variety: float  # The share of its times that are distinct.
    seconds: list[pl.Series]  # In each order that fits.


def guess_time(rows: pl.DataFrame, text: str) -> tuple[str | None, Question | None, list[str]]:
    """The column, a question if it is a toss-up, and notes on any times that go unused."""
    rows = rows.head(SAMPLE_ROWS)
    for sign, column in LABELLED_AT.items():
        if names.find_column(sign, rows.columns):
            rows = rows.drop(names.find_column(column, rows.columns) or [])
    named = names.ranked(rows.columns, names.TIME)
    ranks = {column: _rank(column, text, named) for column in [*named, *rows.columns]}
    own, others, unread = dict[str, _Reading](), [], []
    for column, rank in sorted(ranks.items(), key=lambda each: each[1]):
        # Without a name to go by, a number is just a number.
        looks = DATE if rank == UNNAMED else f"{DATE}|{NUMBER}"
        outranked = rank == UNNAMED and any(ranks[each] < UNNAMED for each in own)
        if outranked or not _mostly(rows, column, "" if column in named else looks):
            continue
        found = None if _about_others(column) else _read(rows, time_parts(rows, column))
        if _about_others(column) or (found and rank == OF_A_CONTAINER and found.variety < 0.6):
            others.append(column)
        elif found:
            own[column] = found
        elif rank != UNNAMED and (not own or _mostly(rows, column, DATE)):
            unread.append(column)

    best, *rivals = _best(own, ranks) or [""]
    if rivals:
        asks = f"Which says when a post was posted: {names.listed([best, *rivals])}?"
        return best, Question("time", asks, 'Choose with --time, or --time "" for none.'), []
    notes = []
    for column in unread:
        example = filled_cells(rows, column)[0][:60]
        notes.append(f'The column "{column}" has times like "{example}", which cannot be read')
        if _mostly(rows, column, DATE) and ranks.get(best, UNNAMED) > KNOWN:
            hint = 'Choose another with --time, or say --time "" to do without times.'
            return None, Question("time", f"{notes[-1]}.", hint), []
    if others and not best:
        notes.append(f"No post has a time: {names.listed(others)} seemed to date something else")
    # A column that is empty so far may have times further down.
    empty = (each for each in named if not len(filled_cells(rows, each)) and each.lower() != "data")
    return best or next(empty, None), None, notes


def _best(found: dict[str, _Reading], ranks: dict[str, int]) -> list[str]:
    """The best column, and then any with as good a name that give other times."""
    # A time that many posts share is their video's or their thread's.
    most = max((found[each].variety for each in found if ranks[each] <= HINTED), default=0)
    left = [each for each in found if not (found[each].timed and 2 * found[each].variety <= most)]
    if not left:
        return []
    first = found[left[0]]
    same = [each for each in left if _within(first, found[each], 36 * HOUR)]
    rivals = [each for each in left if each not in same and ranks[each] == ranks[left[0]]]
    if first.timed:  # Zones are whole quarters of an hour apart.
        same = [each for each in same if _within(first, found[each], 60, modulo=HOUR // 4)]
    return [max(same, key=lambda each: found[each][:2]), *rivals]


def time_parts(rows: pl.DataFrame, column: str) -> list[str]:
    """The column, with any others that hold the rest of its times: a date, a clock, a zone."""
    rows, parts = rows.head(SAMPLE_ROWS), [column]
    at = rows.columns.index(column)
    near = sorted(rows.columns, key=lambda each: abs(rows.columns.index(each) - at - 0.1))
    near = [each for each in near if not _about_others(each)]
    calendar = [names.find_column(name, rows.columns) or "" for name in ("year", "month", "day")]
    if column in calendar and all(calendar):
        parts = calendar
    elif _mostly(rows, column, CLOCK_ALONE):
        parts = [each for each in near if _mostly(rows, each, DATE)][:1] or parts
    clocks = [each for each in near if CLOCK_NAME.search(names.words(each)) and each not in parts]
    clock = [each for each in clocks if _mostly(rows, each, CLOCK_ALONE)][:1]
    zone = [each for each in near if names.plain(each) in ZONE_NAMES and not is_in_utc(column)][:1]
    for more in filter(None, (clock, zone)):
        before, after = _read(rows, parts), _read(rows, parts + more)
        if after and (not before or after[:2] > before[:2]):
            parts += more
    return parts


def joined_times(rows: pl.DataFrame, parts: list[str]) -> pl.Series:
    """One column of several that `time_parts` named."""
    columns = [rows.get_column(part) for part in parts if part in rows.columns]
    if len(columns) == 1:
        return columns[0]
    texts = [as_text(column.alias("")).str.strip_chars() for column in columns]
    if names.plain(parts[-1]) in ZONE_NAMES:  # A spreadsheet makes 530 of +0530.
        texts[-1] = texts[-1].str.strip_suffix(".0").str.replace(r"^([0-9]{1,4})$", "+$1")
    if names.plain(parts[1]) not in ZONE_NAMES:  # The date may be 20240315, or a day number.
        days = TimeReader().read(texts[0].cast(pl.Float64, strict=False)).dt.to_string("%F")
        texts[0] = days.fill_null(texts[0]).str.replace(r"[T ]00:00:00$", "")
    joined = pl.concat_str(map(pl.lit, texts), separator=" ", ignore_nulls=True)
    return pl.select(joined).to_series()


def is_in_utc(column: str) -> bool:
    return bool(re.search(r"\b(?:utc|gmt)$", names.words(column)))


def _read(rows: pl.DataFrame, parts: list[str]) -> _Reading | None:
    values, given = joined_times(rows, parts), len(filled_cells(rows, parts[0]))
    seconds, timed, zoned = [], False, False
    for order in ORDERS:
        reader = TimeReader("Etc/GMT", order)
        if 2 * (times := reader.read_all(values)).count() >= given > 0:
            seconds.append(times.dt.epoch("s"))
            timed, zoned = reader.saw_clock or not reader.saw_local, not reader.saw_local
        if not reader.shown.examples:
            break
    return _Reading(timed, zoned, seconds[0].n_unique() / len(values), seconds) if seconds else None


def _rank(column: str, text: str, named: list[str]) -> int:
    subject, words = names.words(text).partition(" ")[0], names.words(column)
    hinted = column in named or TIME_WORD.search(words)
    if hinted and subject and words.startswith(subject if subject.isascii() else subject[:2]):
        return OF_THE_TEXT
    container = hinted and CONTAINER.search(words)
    if container and (container[0] != "post" or subject.startswith(("comment", "repl"))):
        return OF_A_CONTAINER
    if column in named:
        return KNOWN
    return HINTED if hinted else UNNAMED


def _about_others(column: str) -> bool:
    words = names.words(column)
    return any(each.search(words) for each in (names.ACCOUNT, names.OTHER_POST, OTHER_EVENT))


def _mostly(rows: pl.DataFrame, column: str, pattern: str) -> bool:
    values = filled_cells(rows, column, 50)
    fits = values.str.contains(pattern) & (values.str.len_bytes() < 80)
    return fits.sum() >= 0.8 * len(values) > 0


def _within(first: _Reading, second: _Reading, most: int, modulo: int = 1 << 60) -> bool:
    """Whether most rows' two times are at most so many seconds apart."""
    gaps = ((a - b).abs().drop_nulls() % modulo for a in first.seconds for b in second.seconds)
    return any(2 * ((gap <= most) | (gap >= modulo - most)).sum() >= len(gap) for gap in gaps)
