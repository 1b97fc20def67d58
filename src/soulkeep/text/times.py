"""Times as agents write them, and as people and programs read them."""

import time
from datetime import datetime

from soulkeep.text.patterns import lazy

CACHE_MINUTES = 120
DAY = 86_400
MILLISECONDS_FROM = 1e11
# A time this far ahead is from another clock, not from the future.
CLOCK_SKEW_SECONDS = 300

_TIME = lazy(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?")
_WRITTEN = lazy(r"(?im)^[^\w\n]*+written\W.*")
_LAST_SECOND = 1 << 35


def time_in(text: str) -> float | None:
    """The first ISO time in `text`. Without a zone it is this machine's local time."""
    if match := _TIME.search(text):
        try:
            return datetime.fromisoformat(
                match[1] + (match[2] or "").replace("UTC", "Z")
            ).timestamp()
        except (ValueError, OverflowError, OSError):
            pass
    return None


def time_of(value: object) -> float | None:
    """A time in a state file: ISO text, or seconds or milliseconds since 1970."""
    return seconds_in(value) or (seconds_in(time_in(value)) if isinstance(value, str) else None)


def written_at(letter: str) -> float | None:
    """The time on a letter's `Written:` line."""
    line = _WRITTEN.search(letter)
    return time_of(line[0]) if line else None


def seconds_in(value: object) -> float | None:
    """A stored count of seconds or milliseconds, as seconds."""
    if isinstance(value, str) and value.isdecimal() and len(value) in (10, 13):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e14:
        return None
    seconds = value / 1000 if value > MILLISECONDS_FROM else value
    return seconds if seconds < _LAST_SECOND else None


def ago(when: float) -> str:
    """How long ago a time was, as in "3 hours ago"."""
    seconds = time.time() - when
    if seconds < -CLOCK_SKEW_SECONDS:
        return "in the future"
    for unit, length in (("day", DAY), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return f"{int(seconds // length):,} {unit}s ago"
    return "just now"


# The last day that has four digits in its year in every time zone. git takes any number.
_LATEST = 253_402_128_000


def local_time(seconds: float, form: str = "%Y-%m-%d") -> str:
    """A time in this machine's zone; by default, its day."""
    return time.strftime(form, time.localtime(_in_range(seconds)))


def iso_time(seconds: float) -> str:
    """A time in ISO form, in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_in_range(seconds)))


def _in_range(seconds: float) -> float:
    return min(max(0, seconds), _LATEST)
