"""What stands around the clock in a time: the date, AM or PM, and the zone.

The names of months, days and Windows' zones are Unicode's (CLDR), by way of Babel.
"""

import re
import unicodedata
from datetime import datetime
from functools import cache
from itertools import product
from typing import NamedTuple
from zoneinfo import available_timezones

CLOCK_MARK = "@"
LANGUAGES = (
    *("en", "fr", "de", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ro", "ca"),
    *("hu", "tr", "el", "ru", "uk", "ar", "he", "hi", "id", "ms", "vi", "zh", "ja", "ko"),
)
FILLERS = "t st nd rd th er at of on the tues thur thurs de del um am à a as às las la alle om uhr"
FILLERS += " kl klo г р r thg tháng lúc в h feira den @"
# Hours to add. CLDR has these only as times of day, or no longer.
HALVES = {"vorm": 0, "nachm": 12, "凌晨": 0, "清晨": 0, "早上": 0, "傍晚": 12, "晚上": 12}
HALVES |= {"vm": 0, "nm": 12, "pg": 0, "ptg": 12, "पूर्वाह्न": 0, "अपराह्न": 12, "中午": 12}
# Hours east of Greenwich. CST, BST and IST each name several zones, so they are asked about.
ZONE_HOURS = {
    **{"z": 0, "utc": 0, "ut": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2},
    **{"eest": 3, "msk": 3, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8},
    **{"pdt": -7, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12},
    **{"nzdt": 13, "mez": 1, "mesz": 2, "sast": 2, "wib": 7, "brt": -3, "hst": -10, "awst": 8},
    **{"pkt": 5, "wat": 1, "cat": 2, "eat": 3, "pht": 8, "myt": 8, "akst": -9, "akdt": -8},
}
ZONES = {  # Names that CLDR's list of Windows' zones lacks.
    **{"Coordinated Universal Time": "UTC", "Greenwich Mean Time": "UTC", "ET": "America/New_York"},
    **{"British Time": "Europe/London", "Japan Time": "Asia/Tokyo", "PT": "America/Los_Angeles"},
    **{"Malay Peninsula Time": "Asia/Singapore", "Jerusalem Time": "Asia/Jerusalem"},
}
OFFSET = re.compile(r"(@ ?(?:[ap]m)?) ?\(?(?:gmt|utc)? ?([+-])(0?\d|1[0-4]):?([0-5]\d)?\b\)?")
ZONE_NAME = re.compile(
    r"[a-z]{3,}/[a-z_/-]{3,}|(?<=@ )(?:[ap]m )?([a-z. ]+ time(?: \(mexico\))?|[ep]t$)"
)
# 24. márc. 16. starts with its year in Hungary, and 16. ožu. 24. with its day in Croatia.
ALL_DOTTED = re.compile(r"\d\d\. ?\w+\. ?\d\d?\.(?!\d)")
YEAR_LEADS = re.compile(r"^\D*\d+ ?[年년]|오전|오후")


class Words(NamedTuple):
    day_first: datetime | None = None  # The date, if it can be read that way round.
    month_first: datetime | None = None
    year_first: datetime | None = None
    is_plain: bool = True  # Nobody would doubt its order, as in 16-Mar-24.
    half: int | None = None  # 0 for AM and 12 for PM.
    zone: str | None = None  # A name from the tz database, or "" for one that is not clear.
    east: int = 0  # Minutes ahead of that zone.


def read_words(text: str) -> Words:
    """`text` is in lower case, with CLOCK_MARK for its clock. An unknown word leaves no date.

    >>> read_words("fri, 15 march 2024 @ pm pacific daylight time")[2:]
    (datetime.datetime(2024, 3, 15, 0, 0), True, 12, 'America/Los_Angeles', 0)
    """
    text, east, zone = re.sub(r"\b([ap])\. ?m\b\.?", r"\1m", text), None, None
    if offset := OFFSET.search(text):
        east = (int(offset[3]) * 60 + int(offset[4] or 0)) * (-1 if offset[2] == "-" else 1)
        text = text.replace(offset[0], offset[1] + " ")
    if (name := ZONE_NAME.search(text)) and (zone := _zones().get(_zone_key(name[1] or name[0]))):
        text = text.replace(name[1] or name[0], " ")
    year_leads = bool(YEAR_LEADS.search(text))
    text = re.sub(r"\([^)]*\)|(?<=\d)[年月日년월일]", " ", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?=\D+@)", r"\1 \2 \3", text)
    tokens = list(filter(None, map(_bare, re.findall(r"\d+|@|[^\s\d@,،/:·•|()\[\]–-]+", text))))
    if east is None:
        east = next((60 * ZONE_HOURS[token] for token in tokens if token in ZONE_HOURS), None)
    numbers = [token for token in tokens if token.isdecimal()]
    if len(numbers) not in (2, 3):
        return Words()
    words = [token for token in tokens if token not in numbers and token not in ZONE_HOURS]
    months, halves, known = _language(LANGUAGES[:1])
    if not known.issuperset(words):
        months, halves, known = _language(LANGUAGES)
    clock = tokens.index(CLOCK_MARK) if CLOCK_MARK in tokens else len(tokens) + 1
    if unknown := [word for word in words if word not in known]:
        # A lone short word may be an AM or PM, which no answer about the zone would mend.
        is_zone = len("".join(unknown)) > 4 or unknown[0].endswith("t")
        if not is_zone or tokens.index(unknown[0]) < clock:
            return Words()
        zone = zone or ""
    half = next((halves[w] for w in tokens[max(clock - 1, 0) : clock + 2] if w in halves), None)
    if is_named := len(numbers) == 2:  # In "mar. 12 abr. 2024", the first is a Tuesday.
        month = next((months[word] for word in reversed(words) if word in months), 0)
        numbers.insert(1, str(month))
    first, second, third = numbers
    day_first, year_first = _date(third, second, first), _date(first, second, third)
    if is_plain := year_leads or len(first) == 4:
        day_first = month_first = year_first
    elif is_named:
        month_first, year_first = day_first, year_first or day_first
        is_plain = day_first == year_first or not ALL_DOTTED.search(text)
    else:
        month_first = _date(third, first, second)
    zone = zone if east is None else "UTC"
    return Words(day_first, month_first, year_first, is_plain, half, zone, east or 0)


def _date(year: str, month: str, day: str) -> datetime | None:
    spelling = "%y %m %d" if len(year) == 2 else "%Y %m %d"
    try:
        return datetime.strptime(f"{year} {month} {day}", spelling)
    except ValueError:
        return None


def _bare(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower().replace(".", "").replace(" ", "")


@cache
def _language(codes: tuple[str, ...]) -> tuple[dict[str, int], dict[str, int], set[str]]:
    """The months' numbers, the hours that AM and PM add, and every word that a date may have."""
    from babel import Locale

    months, halves, days = {"sept": 9}, dict(HALVES), set()
    for locale in map(Locale, codes):
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            for number, name in locale.months[context][width].items():
                months.setdefault(_bare(name.split()[-1]), number)
            days |= {_bare(name) for name in locale.days[context][width].values()}
        periods = locale.day_periods["format"]["abbreviated"]
        halves |= {_bare(periods["am"]): 0, _bare(periods["pm"]): 12}
    return months, halves, {*months, *halves, *days, *FILLERS.split()}


def _zone_key(name: str) -> str:
    return re.sub(r"standard|daylight|summer|[ .]", "", name.lower())


@cache
def _zones() -> dict[str, str]:
    from babel.core import get_global

    names = {name: name for name in available_timezones()} | ZONES
    names |= get_global("windows_zone_mapping")
    return {_zone_key(name): zone for name, zone in names.items()}
