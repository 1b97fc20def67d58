"""The time of a log entry."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from soulkeep.text.patterns import lazy

_TIME = (
    r"(?=\d)(?<![\d:])(?:(\d{4}[-/]\d\d[-/]\d\d)[\sT,*\]_—–-]{0,5})?"
    r"(?:([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?!\d)(?: ?([AaPp])\.?[Mm]\b)?)?"
)
_LEADING = lazy(r"[\W_]{0,24}+(?:(?:\d{1,3}[.)]|[xX]\])\s[\W_]{0,8}+)?" + _TIME)
_ANYWHERE = lazy(_TIME)


class Time(NamedTuple):
    # Either can be empty.
    date: str
    clock: str

    def is_before(self, other: "Time") -> bool:
        if self.date and other.date:
            return self < other
        return bool(self.clock) and self.clock < other.clock


def leading_time(text: str) -> Time | None:
    match = _LEADING.match(text)
    return _time(*match.groups("")) if match else None


def any_time(text: str) -> Time | None:
    return next(filter(None, (_time(*found) for found in _ANYWHERE.findall(text))), None)


def newest_first(*logs: Iterable[Time]) -> bool:
    return sum(b.is_before(a) - a.is_before(b) for log in logs for a, b in pairwise(log)) > 0


def _time(date: str, hour: str, minute: str, second: str, half: str) -> Time | None:
    date = date.replace("/", "-")
    if not hour:
        return Time(date, "") if date else None
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    return Time(date, f"{hours:02}:{minute}:{second or '00'}")
