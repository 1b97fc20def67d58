"""What memory has lost since the owner last looked, in cuts too small for a finding."""

import shlex
from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.health.stale import stale_writes
from soulkeep.history.record import Record
from soulkeep.history.timeline import Names, Timeline
from soulkeep.insight.acknowledgements import Unread, loss_step
from soulkeep.text.fold import statement_key
from soulkeep.text.safe import count
from soulkeep.workspace.roles import IDENTITY_ROLES, NOTES

# Cuts are worth the owner's time from a quarter of a file, or from many statements in any file.
_SHARE, _FEW, _MANY = 0.25, 3, 10


class NetLoss(NamedTuple):
    """The statements that went from one file, and have not come back."""

    workspace: str
    path: str
    statements: list[str]
    # How many statements the file has now.
    left: int
    # The commits that took them, oldest first.
    records: list[Record]
    # Whether stale writes took them all, so that a plain `restore` brings them back.
    is_stale: bool
    # For each statement: what a record of having seen it stores, and the commit and path it left.
    steps: Sequence[str] = ()
    origins: Sequence[tuple[str, str]] = ()
    is_deleted: bool = False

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
    # Whether the judge called it a loss, disclosed or not.
    is_wipe: bool
    step: str
    path: str


def find_losses(
    timeline: Timeline,
    unread: Unread | None = None,
    *,
    every: bool = False,
    but: Container[tuple[str, str]] = (),
) -> list[NetLoss]:
    """Return each file's net loss that the owner has not seen, the largest first.

    With `every`, also what went with a disclosure or a finding, from identity, or with its file.
    `but` has the path and the key of each statement to pass over.
    """
    if not any(record.cuts or (every and record.wipes) for record in timeline.records.values()):
        return []
    unread = unread or Unread(timeline, identity_only=True)
    found: list[NetLoss] = []
    for (folder, path), taken in _taken(timeline, unread, every).items():
        lost = {key: cut for key, cut in taken.items() if (path, key) not in but}
        with suppress(UnreadableObjectError):
            found += filter(None, [_net_loss(timeline, unread.tip, folder, path, lost, every)])
    return sorted(found, key=lambda loss: (-len(loss.statements), loss.path))


def _taken(
    timeline: Timeline, unread: Unread, every: bool
) -> dict[tuple[str, str], dict[str, _Taken]]:
    """What unread commits took out, by workspace and path, then by key."""
    names, is_present = Names(timeline), unread.tip.id == timeline.tip
    writes = stale_writes(timeline) if is_present else ()
    stale = {(write.record.id, write.path): write for write in writes}
    taken: dict[tuple[str, str], dict[str, _Taken]] = defaultdict(dict)
    holders: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for record in unread.records:
        # What came back may have moved on since, or gone with a disclosure.
        for key in (
            statement_key(change.after) for change in record.changes if taken and change.after
        ):
            for file in holders.pop(key, ()):
                taken[file].pop(key, None)
        for cut in (*record.cuts, *record.wipes) if every else record.cuts:
            write, is_wipe = stale.get((record.id, cut.path)), cut.path in record.flags
            # A note may be rewritten.
            counts = (every or cut.role not in IDENTITY_ROLES) and (
                cut.role != NOTES or cut.has_shrunk
            )
            if not (write or counts or is_wipe) or unread.has_seen(record.id, cut.workspace):
                continue
            path = names.today(cut.path, record.id)
            if not is_present and not timeline.file(unread.tip.tree, path).entry:
                path = cut.path
            file = timeline.home(record, cut.workspace), path
            for text in [entry.text for entry in write.entries] if write else cut.statements:
                if not unread.has_answered(record.id, step := loss_step(cut.path, text)):
                    key = statement_key(text)
                    taken[file][key] = _Taken(text, record, bool(write), is_wipe, step, cut.path)
                    holders[key].append(file)
    return taken


def _net_loss(
    timeline: Timeline, tip: Record, folder: str, path: str, lost: dict[str, _Taken], every: bool
) -> NetLoss | None:
    version = timeline.file(tip.tree, path)
    # A file that is gone was a finding, a disclosure or a move.
    if not (version.entry or every):
        return None
    if len(lost) < _FEW and not any(cut.is_stale or cut.is_wipe for cut in lost.values()):
        return None
    now = version.document(False)
    gone = [cut for key, cut in lost.items() if key not in now.keys]
    are_stale, left = [cut.is_stale for cut in gone], len(now.content)
    if not any(cut.is_stale or cut.is_wipe for cut in gone) and not _adds_up(len(gone), left):
        return None
    ids = {cut.record.id for cut in gone}
    records = [record for record in timeline.records.values() if record.id in ids]
    return NetLoss(
        folder,
        path,
        [cut.text for cut in gone],
        left,
        records,
        all(are_stale),
        [cut.step for cut in gone],
        [(cut.record.id, cut.path) for cut in gone],
        not version.entry,
    )


def _adds_up(lost: int, left: int) -> bool:
    return lost >= _MANY or (lost >= _FEW and lost >= _SHARE * (lost + left))
