"""The log entry that stands in a commit for work that git does not track."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from soulkeep.errors import SoulkeepError
from soulkeep.keep.local import replace_file
from soulkeep.keep.proofs.prove import relative_to
from soulkeep.receipts.message import one_line
from soulkeep.session.home import Home
from soulkeep.session.journal.daily import note
from soulkeep.session.journal.guard import write
from soulkeep.session.journal.markup import appended
from soulkeep.tasks.model import Task
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.roles import DAILY


@contextmanager
def logged_for_commit(home: Home, task: Task) -> Iterator[str]:
    """Gives the log's path, and takes the entry out again if no commit is made.

    Call it under the workspace lock.
    """
    made = listing(task.outputs) or task.proof
    entry = one_line(f"Task {task.id} ({excerpt(task.goal, 200)}): {made}")
    day = f"{home.now():%Y-%m-%d}"
    # A log of its own, so that the commit takes none of the day's other notes along.
    stem, extension = posixpath.splitext(home.daily_log(day))
    name = f"{stem}-tasks{extension}"
    # Only a journal file can change after the proof without making it stale.
    has_own_log = home.policy.role_map.role_of(name) == DAILY
    name = name if has_own_log else home.daily_log(day)
    head, before = home.repository.head(), home.data(name)
    if has_own_log:
        write(home, {name: lambda old: appended(old, f"Tasks of {day}", f"- {entry}")})
        path = home.path(name)
    else:
        path = note(home, entry).path
    written = home.data(name)
    try:
        yield path
    except BaseException:
        # Why the commit failed matters more than why this did.
        with suppress(SoulkeepError, OSError):
            if home.repository.head() == head:
                _put_back(home, name, before, written)
        raise


def _put_back(home: Home, name: str, before: bytes | None, written: bytes | None) -> None:
    """Unless someone else has written to it since."""
    location = os.path.realpath(home.location(name))
    if before is not None:
        replace_file(home.repository, relative_to(home.repository, location), before, written)
    elif written and home.data(name) == written:
        os.unlink(location)
