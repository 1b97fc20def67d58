"""What memory has lost since the owner last looked, in cuts too small for a finding."""

import shlex
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.health.stale import stale_writes
from soulkeep.history.record import Record
from soulkeep.history.timeline import Names, Timeline
from soulkeep.insight.acknowledgements import Unread
from soulkeep.text.fold import statement_key
from soulkeep.text.safe import count
from soulkeep.workspace.roles import IDENTITY_ROLES, NOTES

# Cuts are worth the owner's time from a quarter of a file, or from many statements in any file.
_SHARE, _FEW, _MANY = 0.25, 3, 10


class NetLoss(NamedTuple):
    """The statements that went from one file without a disclosure, and have not come back."""

    workspace: str
    path: str
    statements: list[str]
    # How many statements the file has now.
    left: int
    # The commits that took them, oldest first.
    records: list[Record]
    # Whether stale writes took them all, so that a plain `restore` brings them back.
    is_stale: bool

    @property
    def message(self) -> str:
        """What happened, as the end of a sentence about the file."""
        lost, commits = count(len(self.statements), "statement"), count(len(self.records), "commit")
        how = ", as if written from an old copy" * self.is_stale
        return f"lost {lost} in {commits}{how}, and has {self.left:,} now"

    @property
    def fix(self) -> str:
        """The command that brings the statements back."""
        command = f"soulkeep restore {shlex.quote(self.path)}"
        return command if self.is_stale else f"{command} --to {self.records[0].id[:10]}~1"


class _Taken(NamedTuple):
    text: str
    record: Record
    is_stale: bool


def find_losses(timeline: Timeline, unread: Unread | None = None) -> list[NetLoss]:
    """Return each file's net loss in the commits that are not acknowledged, the largest first."""
    if not any(record.cuts for record in timeline.records.values()):
        return []
    taken = _taken(timeline, unread or Unread(timeline, identity_only=True))
    found: list[NetLoss] = []
    for (folder, path), lost in taken.items():
        with suppress(UnreadableObjectError):
            found += filter(None, [_net_loss(timeline, folder, path, lost)])
    return sorted(found, key=lambda loss: (-len(loss.statements), loss.path))


def _taken(timeline: Timeline, unread: Unread) -> dict[tuple[str, str], dict[str, _Taken]]:
    """What unread commits took out, by workspace and path, then by key."""
    names = Names(timeline)
    stale = {(write.record.id, write.path): write for write in stale_writes(timeline)}
    taken: dict[tuple[str, str], dict[str, _Taken]] = defaultdict(dict)
    holders: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for record in timeline.records.values():
        # What came back may have moved on since, or gone with a disclosure.
        for key in (
            statement_key(change.after) for change in record.changes if taken and change.after
        ):
            for file in holders.pop(key, ()):
                taken[file].pop(key, None)
        for cut in record.cuts:
            write = stale.get((record.id, cut.path))
            # The inbox lists each change of identity by itself, and a note may be rewritten.
            counts = cut.role not in IDENTITY_ROLES and (cut.role != NOTES or cut.has_shrunk)
            if (write or counts) and not unread.has_seen(record.id, cut.workspace):
                texts = [entry.text for entry in write.entries] if write else cut.statements
                file = timeline.home(record, cut.workspace), names.today(cut.path, record.id)
                for key, text in zip(map(statement_key, texts), texts, strict=True):
                    taken[file][key] = _Taken(text, record, bool(write))
                    holders[key].append(file)
    return taken


def _net_loss(
    timeline: Timeline, folder: str, path: str, lost: dict[str, _Taken]
) -> NetLoss | None:
    version = timeline.file(timeline.main_line[-1].tree, path)
    # A file that is gone was a finding, a disclosure or a move.
    if not version.entry or (len(lost) < _FEW and not any(cut.is_stale for cut in lost.values())):
        return None
    now = version.document(False)
    gone = [cut for key, cut in lost.items() if key not in now.keys]
    are_stale, left = [cut.is_stale for cut in gone], len(now.content)
    if not any(are_stale) and not _adds_up(len(gone), left):
        return None
    ids = {cut.record.id for cut in gone}
    records = [record for record in timeline.records.values() if record.id in ids]
    return NetLoss(folder, path, [cut.text for cut in gone], left, records, all(are_stale))


def _adds_up(lost: int, left: int) -> bool:
    return lost >= _MANY or (lost >= _FEW and lost >= _SHARE * (lost + left))
