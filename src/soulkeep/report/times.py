"""Seconds since 1970, written for people and for JSON."""

import time

# The last day that has four digits in its year in every time zone. git takes any number.
_LATEST = 253_402_128_000


def local_time(seconds: float, form: str = "%Y-%m-%d") -> str:
    return time.strftime(form, time.localtime(_in_range(seconds)))


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_in_range(seconds)))


def _in_range(seconds: float) -> float:
    return min(max(0, seconds), _LATEST)
