"""What the hooks remember of one session of a client."""

import os
import time

from soulkeep.harness.runtime.call import Call
from soulkeep.harness.runtime.locator import WorkspaceLocator, slug
from soulkeep.text.json_values import as_object, text_at
from soulkeep.workspace.store import is_own, local_path, read_state, write_state

FOLDER = "sessions"
MOST_BLOCKS = 2
# Causes for which an agent is sent back.
IDENTITY, UNSAVED, FALSE_DONE = "disclose", "save", "task"

_KEPT_SECONDS = 30 * 86_400


class Session:
    """The state that hooks keep between the calls of one session."""

    def __init__(self, call: Call) -> None:
        self._locator = call.locator
        self._name = f"{FOLDER}/{call.client.name}-{slug(call.session_id)}.json"
        stored = read_state(call.locator, self._name, disposable=True)
        self.is_new = not isinstance(stored.get("started"), int | float)
        self.started: float = time.time() if self.is_new else stored["started"]
        counts = as_object(stored.get("raised"))
        # How often each cause was met at the end of a turn.
        self.raised = {cause: n for cause, n in counts.items() if isinstance(n, int)}
        # The last refusal, for a client that may have dropped it.
        self.undelivered = text_at(stored, "undelivered")
        # The size of the context window for which a handoff was asked.
        self.asked_at = _number(stored.get("asked_at"))
        # The checksum of the last compaction's summary.
        self.summary_seen = _number(stored.get("summary_seen"))
        # Whether the last reply was sent back for a commit that it cited.
        self.was_sent_back = stored.get("was_sent_back") is True
        self._stored = self._fields()

    def is_spent(self, cause: str) -> bool:
        """Return whether this cause has blocked as often as it may."""
        return self.raised.get(cause, 0) > MOST_BLOCKS

    def count_afresh(self) -> None:
        """Forget the blocks for files, once all is put right: the next trouble is a new one."""
        for cause in (IDENTITY, UNSAVED):
            self.raised.pop(cause, None)

    def _fields(self) -> dict[str, object]:
        names = ("started", "undelivered", "asked_at", "summary_seen", "was_sent_back")
        return {"raised": dict(self.raised), **{name: getattr(self, name) for name in names}}

    def store(self) -> None:
        """Save any changes. It comes before a block, so that none is made that is not counted."""
        if self.is_new or self._fields() != self._stored:
            write_state(self._locator, self._name, self._fields())
            self.is_new, self._stored = False, self._fields()


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0


def forget_old_sessions(locator: WorkspaceLocator) -> None:
    """Delete the state of sessions that have been idle for a month."""
    if not is_own(locator, FOLDER):
        return
    with os.scandir(local_path(locator, FOLDER)) as entries:
        for entry in entries:
            try:
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.unlink(entry.path)
            except OSError:
                continue
