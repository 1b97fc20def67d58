"""Notes and handoffs in today's log."""

from datetime import timedelta
from typing import NamedTuple

from soulkeep.session.journal.writing import (
    accept,
    appended,
    bold_heading,
    contained,
    headings,
    list_item,
    write,
)
from soulkeep.session.pending_requests import pay
from soulkeep.statements.document import Document
from soulkeep.workspace.logs import Logs
from soulkeep.workspace.roles import date_in
from soulkeep.workspace.store import exclusive
from soulkeep.workspace.workspace import Workspace


class Logged(NamedTuple):
    path: str
    clock: str
    # False where the log already ends with the same handoff.
    added: bool = True


def note(home: Workspace, text: str) -> Logged:
    accept(home, text, "note")
    # The time is read under the lock, so that entries stay in order.
    with exclusive(home.repository):
        day, clock, name = _today(home)
        entry = list_item(clock, text)

        def change(log: str) -> str:
            heading = "" if _open_handoff(log) is None else f"## Notes from {clock}\n\n"
            return appended(log, day, heading + entry)

        write(home, {name: change})
    return Logged(home.path(name), clock)


def handoff(home: Workspace, text: str) -> Logged:
    body = "\n".join(contained(accept(home, text, "handoff"), bold_heading))
    with exclusive(home.repository):
        day, clock, name = _today(home)

        def change(log: str) -> str:
            if _open_handoff(log) == body.strip():
                return log
            return appended(log, day, f"## Handoff {clock}\n\n{body}")

        added = bool(write(home, {name: change}))
    pay(home, "handoff")
    return Logged(home.path(name), clock, added)


def _today(home: Workspace) -> tuple[str, str, str]:
    now = home.now()
    day = now.date().isoformat()
    return day, f"{now:%H:%M}", home.daily_log(day)


def _open_handoff(log: str) -> str | None:
    """The text of the handoff that the log ends in."""
    sections = [one for one in headings(log) if one[1] <= 2] if "Handoff" in log else []
    if not sections or not sections[-1][2].startswith("Handoff"):
        return None
    return log[sections[-1][0] :].partition("\n")[2].strip()


# How long a day's work is still worth a letter.
LETTER_DAYS = 7


class LoggedDay(NamedTuple):
    day: str
    # The text of each of its logs, by name. Some runtimes write one for each session.
    logs: dict[str, str]


def last_logged_day(home: Workspace, days: int) -> LoggedDay | None:
    """Among so many days, today included."""
    recent = Logs(home, home.text).recent
    for back in range(days):
        day = (home.now().date() - timedelta(back)).isoformat()
        names = [home.daily_log(day), *sorted(name for name in recent if date_in(name) == day)]
        texts = {name: home.text(name) for name in names}
        if logs := {name: one for name, one in texts.items() if Document(one).says_something()}:
            return LoggedDay(day, logs)
    return None
