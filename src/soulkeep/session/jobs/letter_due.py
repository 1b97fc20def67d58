"""Whether there is work that the last letter knows nothing of."""

import time

from soulkeep.git.lookups import last_change
from soulkeep.session.boot.times import written_at
from soulkeep.session.home import Home
from soulkeep.session.journal.committed import committed_text
from soulkeep.session.journal.last_day import LETTER_DAYS, last_logged_day
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import WARMUP_LETTER

# The session that writes a letter often adds a note or two just after it.
_SAME_SITTING_SECONDS = 3600
_CLOCK = lazy(r"(?m)^- (\d\d:\d\d) ")


def day_without_letter(home: Home) -> str | None:
    logged, written = last_logged_day(home, LETTER_DAYS), _written(home)
    if not logged or not written:
        return logged.day if logged else None
    clocks = [_CLOCK.findall(log) for log in logged.logs.values()]
    # A log without times is covered only by a letter of its own day, or a later one.
    if not all(clocks) and logged.day > f"{home.moment(written):%Y-%m-%d}":
        return logged.day
    latest = max((clock for found in clocks for clock in found), default="")
    covered = f"{home.moment(written + _SAME_SITTING_SECONDS):%Y-%m-%d %H:%M}"
    return logged.day if f"{logged.day} {latest}" > covered else None


def _written(home: Home) -> float | None:
    letter = home.text(WARMUP_LETTER)
    if not letter.strip():
        return None
    if stamp := written_at(letter):
        return stamp
    if letter != committed_text(home, home.head, WARMUP_LETTER):
        return time.time()
    commit = last_change(home.repository, home.head, home.path(WARMUP_LETTER))
    return commit.committed if commit else None
