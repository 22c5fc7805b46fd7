"""Whether a column's dates start with the day, the month or the year."""

from hubbub.files.columns.time_words import Words

ORDERS = ("day_first", "month_first", "year_first")
# Days that are mistaken for years scatter the posts over more years than this.
SCATTERED_YEARS = 10


class DateOrder:
    """What the dates so far show. The year is never taken to come first unless the user says so."""

    def __init__(self) -> None:
        # An example of each kind seen: "day_first", "month_first", "either" of those, "year_first".
        self.examples: dict[str, str] = {}
        self._is_year_last = False
        self._years: set[tuple[int, int]] = set()  # Each date's, if it is first and if it is last.

    def see(self, dates: dict[str, Words]) -> None:
        for text, words in dates.items():
            first, last = words.year_first, words.day_first or words.month_first
            if words.is_plain:
                continue
            if words.day_first != words.month_first:
                shown = "day_first" if words.day_first else "month_first"
                is_either = words.day_first and words.month_first
                self.examples.setdefault("either" if is_either else shown, text)
            if first and first != last:
                self.examples.setdefault("year_first", text)
            if first and last:
                self._years.add((first.year, last.year))
            elif last:
                self._is_year_last = True
        if self._years:
            if_first, if_last = (max(each) - min(each) for each in zip(*self._years, strict=True))
            self._is_year_last |= if_first > max(SCATTERED_YEARS, 2 * if_last)

    @property
    def likeliest(self) -> str:
        return "day_first" if "day_first" in self.examples else "month_first"

    @property
    def is_mixed(self) -> bool:
        """No later date can mend that."""
        return {"day_first", "month_first"} <= self.examples.keys()

    @property
    def may_start_with_year(self) -> bool:
        return "year_first" in self.examples and not self._is_year_last

    def doubt(self) -> str | None:
        """What the column has that leaves the order open, and the question to ask."""
        seen, asks = self.examples, "Does the day or the month come first?"
        if self.is_mixed:
            return f'both "{seen["day_first"]}" and "{seen["month_first"]}". {asks}'
        if self.may_start_with_year:
            asks = "Does the day, the month or the year come first?"
            return f'dates like "{seen["year_first"]}". {asks}'
        if "either" in seen and not seen.keys() & {"day_first", "month_first"}:
            return f'dates like "{seen["either"]}". {asks}'
        return None
