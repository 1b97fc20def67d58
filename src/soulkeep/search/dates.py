"""The days that a query names, and how near a log is to them."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from soulkeep.text.lang import by_language, entries, multilingual, words
from soulkeep.text.patterns import lazy

# What happened is often written down some days later, and planned a little before.
_DAYS_AFTER, _DAYS_BEFORE = 7, 3
_AFTER, _BEFORE, _IN_MONTH = 0.7, 0.2, 0.7
_MOST_DATES = 8
_QUOTES = ('"', "“", "”")

_MONTH_NUMBERS = {
    spelling: number
    for months in by_language("months").values()
    for number, name in enumerate(entries(months), 1)
    for spelling in (name, name[:3])
} | {"sept": 9}
_DAYS_AGO = dict.fromkeys(words("today"), 0) | dict.fromkeys(words("yesterday"), 1)
_MONTH_MARKS = by_language("month_marks").values()
_WORD = re.compile("[a-z]+")
_NUMERIC = lazy(
    r"(?<![\d.])(?P<year>20\d\d)(?:[-/.]|(?=\d{4}\b))(?P<month>\d\d?)"
    r"(?:[-/.]?(?P<day>\d\d?))?(?!\d)"
)
_UNSPACED = multilingual(
    r"(?<!\d)(?:(?P<year>20\d\d) ?<<year_marks>> ?)?(?P<month>\d\d?) ?<<month_marks>>"
    r"(?: ?(?P<day>\d\d?) ?<<day_marks>>)?"
)
_WRITTEN = lazy(
    r"\b(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?:of )?)?"
    rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b\.?"
    r"(?(day)|(?: (?P<later_day>\d\d?)(?:st|nd|rd|th)?\b)?)(?:,?[ -]?(?P<year>20\d\d)\b)?"
)
_RELATIVE = lazy("|".join(rf"\b{day}\b" if day.isascii() else day for day in _DAYS_AGO))


class QueryDate(NamedTuple):
    """A day or a month; without a year, of any year."""

    year: int | None
    month: int
    day: int | None

    def holds(self, day: date) -> bool:
        """Whether the day is this one, or in this month."""
        return (
            day.month == self.month
            and self.year in (None, day.year)
            and self.day in (None, day.day)
        )

    def nearness(self, day: date) -> float:
        """1 for the very day, down to 0."""
        if self.day is None:
            return _IN_MONTH if self.holds(day) else 0
        try:
            later = (day - date(self.year or day.year, self.month, self.day)).days
        except ValueError:
            return 0
        if 0 < later <= _DAYS_AFTER:
            return _AFTER * (1 - later / 10)
        return 1 if later == 0 else _BEFORE if -_DAYS_BEFORE <= later < 0 else 0


class DatedQuery(NamedTuple):
    """The dates in a query, how a text could spell them, and the query without them."""

    periods: list[QueryDate]
    spellings: list[str]
    rest: str


def dates_in(query: str, today: Callable[[], date]) -> DatedQuery:
    """Take the dates out of a query."""
    periods: list[QueryDate] = []
    spellings: list[str] = []

    def take(match: re.Match[str]) -> str:
        period = _period(match, today)
        if period is None or len(periods) == _MOST_DATES or _is_part_of_quotation(match):
            return match[0]
        periods.append(period)
        # "Yesterday" in an old log is another day, so it counts as a word only on its own.
        if match[0] not in _DAYS_AGO or match[0] == match.string:
            spellings.append(match[0])
        if period.year:
            spellings.append("-".join(f"{part:02}" for part in period if part))
        return " "

    rest = " ".join(query.lower().split())
    # Each pattern is compiled only for a query that could need it.
    if "20" in rest:
        rest = _NUMERIC.sub(take, rest)
    if any(mark in rest for mark in _MONTH_MARKS):
        rest = _UNSPACED.sub(take, rest)
    if not _MONTH_NUMBERS.keys().isdisjoint(_WORD.findall(rest)):
        rest = _WRITTEN.sub(take, rest)
    if any(word in rest for word in _DAYS_AGO):
        rest = _RELATIVE.sub(take, rest)
    return DatedQuery(periods, spellings, rest)


def _is_part_of_quotation(match: re.Match[str]) -> bool:
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_quoted = sum(map(before.count, _QUOTES)) % 2 == 1 and any(mark in after for mark in _QUOTES)
    return is_quoted and not (before.endswith(_QUOTES) and after.startswith(_QUOTES))


def _period(match: re.Match[str], today: Callable[[], date]) -> QueryDate | None:
    if match[0] in _DAYS_AGO:
        then = today() - timedelta(_DAYS_AGO[match[0]])
        return QueryDate(then.year, then.month, then.day)
    name, year = match["month"], match["year"]
    day = match["day"] or match.groupdict().get("later_day")
    # Alone, "may", "mar" and "jan" are more often a word or a name.
    is_ambiguous = name in _MONTH_NUMBERS and (name == "may" or name not in words("months"))
    if is_ambiguous and not day and not year:
        return None
    month = _MONTH_NUMBERS.get(name) or int(name)
    try:
        date(int(year or 2024), month, int(day or 1))
    except ValueError:
        return None
    return QueryDate(int(year) if year else None, month, int(day) if day else None)
