"""When each heartbeat check last ran."""

from datetime import UTC, datetime
from typing import Any

from soulkeep.errors import RefusalError
from soulkeep.receipts.message import one_line
from soulkeep.session.boot.times import MILLISECONDS_FROM, seconds_in
from soulkeep.session.home import Home
from soulkeep.session.journal.guard import accept, write
from soulkeep.session.journal.json_state import read_object
from soulkeep.text.json_editor import with_members
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import HEARTBEAT_STATE

_CHECKS = "lastChecks"
_ISO = lazy(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?(\.\d+)?( ?Z| ?UTC| ?[+-]\d\d:?\d\d)?$")


def last_checks(home: Home, text: str | None = None) -> dict[str, Any]:
    checks = read_object(home, HEARTBEAT_STATE, text).get(_CHECKS) or {}
    if not isinstance(checks, dict):
        problem = f"`{_CHECKS}` in {home.path(HEARTBEAT_STATE)} is not an object"
        raise RefusalError(problem, "Give it the form {name: time}, or rename it.")
    return checks


def heartbeat(home: Home, name: str) -> str | float:
    """Record that a check ran now. Returns the time as it was stored."""
    name = one_line(accept(home, name, "name"))
    stamps = []

    def change(text: str) -> str:
        checks = last_checks(home, text)
        if isinstance(checks.get(name), dict | list):
            problem = f"`{name}` in {home.path(HEARTBEAT_STATE)} holds more than a time"
            raise RefusalError(problem, "It was left as it is. Use another name.")
        now = home.now()
        alike = (_in_the_form_of(one, now) for one in (checks.get(name), *checks.values()))
        # A file of nulls is OpenClaw's template, whose instructions count in seconds.
        default = int(now.timestamp()) if checks else now.isoformat(timespec="seconds")
        stamps.append(next(filter(None, alike), default))
        return with_members(text, {_CHECKS: {name: stamps[-1]}})

    write(home, {HEARTBEAT_STATE: change})
    return stamps[-1]


def _in_the_form_of(example: Any, now: datetime) -> str | float | None:
    if seconds_in(example):
        number = now.timestamp() * (1000 if float(example) > MILLISECONDS_FROM else 1)
        if isinstance(example, float):
            return round(number, 3)
        return str(int(number)) if isinstance(example, str) else int(number)
    if not isinstance(example, str):
        return None
    if not (form := _ISO.match(example)):
        return now.isoformat(timespec="seconds") if example[:4].isdecimal() else None
    separator, seconds, fraction, zone = form.groups("")
    precision = "milliseconds" if fraction else "seconds" if seconds else "minutes"
    if zone[-1:].isdigit():
        return now.isoformat(separator, precision)
    # A time without a zone is read as this machine's.
    return (
        now.astimezone(UTC if zone else None).replace(tzinfo=None).isoformat(separator, precision)
        + zone
    )
