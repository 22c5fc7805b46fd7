"""Read times in their usual spellings, a column at once."""

import re
from datetime import date, time

import polars as pl

from hubbub.files.cells import as_text
from hubbub.files.columns.date_order import DateOrder
from hubbub.files.columns.time_words import CLOCK_MARK, Words, read_words
from hubbub.files.reading import Question

UTC = pl.Datetime("us", "UTC")
WORDS = dict(zip(Words._fields, (*[pl.Datetime] * 3, bool, int, str, int), strict=True))
# A date alone is put at this hour: at 10:00 UTC it is the same date from Hawaii to New Zealand.
DATE_HOUR = 10
# Spellings that machines write, which Polars reads many times faster than the general rule below.
QUICK_FORMATS = {
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)": "%Y-%m-%dT%H:%M:%S%.f%#z",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? ?[+-]\d\d:?\d\d": "%Y-%m-%d %H:%M:%S%.f %#z",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%dT%H:%M:%S%.f",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%d %H:%M:%S%.f",
    r"\d{8}T\d{6}Z": "%Y%m%dT%H%M%S%#z",
    r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}": "%a %b %d %H:%M:%S %z %Y",
}
CLOCK = (
    r"(^|\D)([01]?[0-9]|2[0-4])(?:[:h时時]| h )([0-5][0-9])分?(?:[:.]([0-6][0-9](?:[.,][0-9]+)?))?"
)
DOTTED_CLOCK = r"((?:[-/.]| [12][09])[0-9]{2,4},? (?:klo? |kl\. )?[0-9]{1,2})\.([0-9]{2})\b"
# Other scripts' digits, and the marks that set the direction of writing.
PLAIN = {chr(zero + n): str(n) for zero in (0x660, 0x6F0, 0x966) for n in range(10)}
PLAIN |= {"\u200e": "", "\u200f": ""}
# For an unknown time, programs write their first day, or the year 1 or 9999, which overflow
# into 1754 and 1816 when counted in nanoseconds.
STAND_INS = [(1753, 1, 1), (1754, 8, 30), (1816, 3, 29), (1816, 3, 30), (1899, 12, 30)]
STAND_INS += [(1899, 12, 31), (1900, 1, 1), (1969, 12, 31), (1970, 1, 1)]


class TimeReader:
    """Reads one column, batch by batch. Trust the result only while `question` gives None.

    >>> TimeReader("Europe/Paris").read(pl.Series(["15 mars 2024 15h30"]))[0].isoformat()
    '2024-03-15T14:30:00+00:00'
    """

    def __init__(self, zone: str = "UTC", order: str | None = None) -> None:
        """`order` is one of `date_order.ORDERS`, or None to go by the dates."""
        self.zone, self.order, self.shown = zone, order, DateOrder()
        self._unclear_zone: str | None = None  # An example.
        self.saw_local = False  # Some time had no zone of its own.
        self.saw_clock = False  # Some such time had a time of day.

    def question(self, column: str) -> Question | None:
        otherwise = 'or --time "" to do without times.'
        if not self.order and (doubt := self.shown.doubt()):
            orders = ("day", "month", "year")[: 2 + self.shown.may_start_with_year]
            flags = [f"--{order}-first" for order in orders]
            hint = f"Say {', '.join(flags[:-1])} or {flags[-1]}, {otherwise}"
            return Question("day_first", f'The column "{column}" has {doubt}', hint, orders)
        if self.zone == "UTC" and (example := self._unclear_zone):
            asks = f'The column "{column}" has times like "{example}". Which zone is it?'
            return Question("zone", asks, f"Give --zone a name such as Europe/London, {otherwise}")
        return None

    def read(self, column: pl.Series) -> pl.Series:
        """The times in UTC, and null where a cell is empty or cannot be read."""
        times = self.read_all(column)
        if times.to_physical().is_between(1e14, 1e16).all():  # From 1973 to 2286, as is usual.
            return times
        stand_in = times.dt.date().is_in([date(*day) for day in STAND_INS])
        return times.set(stand_in | ~times.dt.year().is_between(1000, 2999), None)

    def read_all(self, column: pl.Series) -> pl.Series:
        """With the stand-ins for an unknown time left in."""
        column = column.alias("time")
        if column.dtype in (pl.Datetime, pl.Date):
            return self._in_utc(column)
        if column.dtype.is_numeric():
            return self._from_numbers(column)
        texts = as_text(column).str.strip_chars()
        times = pl.Series("time", dtype=UTC).clear(len(texts))
        left = texts.str.len_bytes().is_between(5, 80).arg_true()
        for spelling in (self._quick, self._from_numbers, self._from_words):
            if len(left):
                found = spelling(texts.gather(left))
                times = times.scatter(left, found)
                left = left.filter(found.is_null())
        return times

    def _in_utc(self, times: pl.Series) -> pl.Series:
        if getattr(times.dtype, "time_zone", None):
            return times.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
        times = times.cast(pl.Datetime("us"))
        self.saw_local |= times.count() > 0
        if not self.saw_clock:  # Spreadsheets, pandas and R write dates as midnights.
            self.saw_clock = (times.dt.time() != time(0)).any()
        if not self.saw_clock:
            times = times.dt.replace(hour=DATE_HOUR)
        return _zoned(times, self.zone)

    def _quick(self, texts: pl.Series) -> pl.Series:
        for pattern, spelling in QUICK_FORMATS.items():
            if re.fullmatch(pattern, texts[0], re.ASCII):
                times = texts.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
                return self._in_utc(times.set(times.dt.year() < 1000, None))
        return pl.Series(dtype=UTC).clear(len(texts))

    def _from_numbers(self, cells: pl.Series) -> pl.Series:
        """Epoch times in any unit, 20240131, 20240131093000 and a spreadsheet's day numbers."""
        cells = cells.str.replace(",", ".", literal=True) if cells.dtype == pl.String else cells
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.is_between(1e8, 1e10).all():  # Seconds, or no numbers at all.
            return (numbers * 1e6).round().cast(pl.Int64).cast(UTC)
        number = pl.lit(numbers)
        epoch = pl.coalesce(
            pl.when(number.is_between(1e8 * unit, 1e10 * unit)).then(number * (1e6 / unit))
            for unit in (1.0, 1e3, 1e6, 1e9)
        )
        days = pl.when(number.is_between(20_000, 80_000)).then((number - 25_569) * 86_400)
        packed = pl.coalesce(
            pl.when((number * zeros).is_between(19e12, 21e12)).then(number * zeros)
            for zeros in (1.0, 1e2, 1e6)
        )
        digits = packed.cast(pl.Int64).cast(pl.String)
        local = pl.coalesce(
            pl.from_epoch(days.round().cast(pl.Int64)),
            digits.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False),
        )
        table = pl.select(time=local, epoch=epoch.round().cast(pl.Int64).cast(UTC))
        return self._in_utc(table["time"]).fill_null(table["epoch"])

    def _from_words(self, texts: pl.Series) -> pl.Series:
        """Polars takes the clock out of each text. The rests are few, and are read one by one."""
        distinct = texts.unique(maintain_order=True)
        tidy = distinct.str.normalize("NFKC").str.to_lowercase().str.replace_many(PLAIN)
        tidy = tidy.str.replace(DOTTED_CLOCK, "${1}:${2}")
        _, *clock = tidy.str.extract_groups(CLOCK).struct.unnest()
        hour, minute, second = (part.str.replace(",", ".").cast(pl.Float64) for part in clock)
        said = self._read_rests(distinct, tidy.str.replace(CLOCK, f"$1 {CLOCK_MARK}"))
        hour = (hour % 12 + said["half"]).set(hour > 12, None).fill_null(hour)
        seconds = 3600 * hour + 60 * (minute - said["east"]) + second.fill_null(0)
        days = said[self.order or self.shown.likeliest]
        local = days + (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
        dates = days.set(hour.is_not_null(), None).dt.replace(hour=DATE_HOUR)
        self.saw_local |= dates.count() > 0
        times = _zoned(dates, self.zone)
        for zone in said["zone"].unique():
            own = local.set(said["zone"].ne_missing(zone), None)
            times = times.fill_null(_zoned(own, zone) if zone else self._in_utc(own))
        return texts.replace_strict(distinct, times, return_dtype=UTC)

    def _read_rests(self, texts: pl.Series, rests: pl.Series) -> pl.DataFrame:
        """A row of `Words` for each rest. What they show of order and zone is kept."""
        firsts = rests.is_first_distinct()
        distinct = rests.filter(firsts)
        said = dict(zip(texts.filter(firsts), map(read_words, distinct), strict=True))
        self.shown.see(said)
        unclear = (text for text, words in said.items() if words.zone == "")
        self._unclear_zone = self._unclear_zone or next(unclear, None)
        table = pl.DataFrame(list(said.values()), WORDS, orient="row")
        return table[rests.replace_strict(distinct, range(len(said)))]


def _zoned(times: pl.Series, zone: str) -> pl.Series:
    """An hour that the clocks repeat is taken the first time; one that they skip, as if not."""
    zoned = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    if zoned.null_count() > times.null_count():
        later = times.dt.offset_by("1h")
        later = later.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        zoned = zoned.fill_null(later)
    return zoned.dt.convert_time_zone("UTC")
