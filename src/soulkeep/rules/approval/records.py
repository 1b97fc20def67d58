"""Approval records: an owner's signature over paths and their old and new content."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from soulkeep.git.history import was_ever_touched
from soulkeep.git.objects import Entry
from soulkeep.git.signatures import Owners, signer
from soulkeep.limits import MIB, TooLargeError
from soulkeep.rules.approval.parts import ProtectedPart, View
from soulkeep.rules.change import Change
from soulkeep.workspace.policy import APPROVALS_FOLDER
from soulkeep.workspace.workspace import Workspace

RECORD_VERSION = 1
NAMESPACE = "soulkeep-approval"

BRANCHES = "soulkeep/proposal/"


class Approval(NamedTuple):
    """An owner's signed consent to some changes, as stored in the repository."""

    # Counts up, so that approvals keep their order when a squash puts them in one commit.
    number: int
    time: int
    why: str
    proposal: str
    # Each is a path, a section, and the digests of the old and the new content.
    changes: Sequence[tuple[str, str, str, str]]
    signature: str = ""

    def _signed_fields(self) -> dict[str, Any]:
        keys = ("path", "section", "old", "new")
        changes = [dict(zip(keys, change, strict=True)) for change in self.changes]
        fields = {"version": RECORD_VERSION, **self._asdict(), "changes": changes}
        del fields["signature"]
        return fields

    @property
    def payload(self) -> bytes:
        return json.dumps(self._signed_fields(), sort_keys=True, separators=(",", ":")).encode()

    @property
    def path(self) -> str:
        """The record's file, named after what is signed so that it cannot be used twice."""
        return f"{APPROVALS_FOLDER}{hashlib.sha256(self.payload).hexdigest()[:20]}.json"

    def serialise(self) -> bytes:
        fields = {**self._signed_fields(), "signature": self.signature.splitlines()}
        return json.dumps(fields, indent=2).encode() + b"\n"


def read_approval(workspace: Workspace, entry: Entry) -> Approval | None:
    """Parse a record, without checking its signature. Returns None if it is malformed."""
    try:
        fields = json.loads(workspace.objects.content(entry, 4 * MIB))
        changes = [
            (str(change["path"]), str(change["section"]), str(change["old"]), str(change["new"]))
            for change in fields["changes"]
        ]
        texts = str(fields["why"]), str(fields["proposal"])
        signature = "\n".join(fields["signature"]) + "\n"
        approval = Approval(int(fields["number"]), int(fields["time"]), *texts, changes, signature)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, TooLargeError):
        return None
    return approval if fields.get("version") == RECORD_VERSION else None


def unused_approvals(change: Change) -> list[Approval]:
    """List the records that this commit is the first to hold, in order."""
    found = []
    for path, old, new in change.deltas:
        if new and not old and path.startswith(APPROVALS_FOLDER) and path.endswith(".json"):
            approval = read_approval(change.workspace, new)
            if approval and approval.path == path:
                found.append(approval)
    return sorted(
        approval for approval in found if not was_used(change.workspace, change.parents, approval)
    )


def was_used(workspace: Workspace, tips: Sequence[str], approval: Approval) -> bool:
    """Return whether the history behind `tips` has held this record, which is good only once."""
    return was_ever_touched(workspace.repository, tips, approval.path)


class Signed:
    """What a commit's new approvals cover."""

    def __init__(self, approvals: Sequence[Approval], owners: Owners, after: View) -> None:
        named = (
            (signer(approval.payload, approval.signature, NAMESPACE, owners), approval)
            for approval in approvals
        )
        valid = [(owner, approval) for owner, approval in named if owner]
        ends = {part: new for _, approval in valid for part, _, new in _changes(approval)}
        strayed = {part for part, new in ends.items() if after.content(part).digest != new}
        self._links: dict[ProtectedPart, list[tuple[str, str, str]]] = {}
        for owner, approval in valid:
            # All or nothing: half of an approved move would be a deletion.
            is_whole = not any(part in strayed for part, _, _ in _changes(approval))
            reason = f"approved by {owner}: {approval.why}" if is_whole else ""
            for part, old, new in _changes(approval):
                self._links.setdefault(part, []).append((old, new, reason))

    def names(self, part: ProtectedPart) -> bool:
        return part in self._links and bool(self._links[part][-1][2])

    def reason(self, part: ProtectedPart, start: str) -> str | None:
        """Who approved it and why, if approvals lead from `start` to the commit's content."""
        reached, last = {start}, None
        for old, new, reason in self._links.get(part, ()):
            last = reason if old in reached and reason else None
            if last:
                reached.add(new)
        return last


def _changes(approval: Approval) -> Iterator[tuple[ProtectedPart, str, str]]:
    return (
        (ProtectedPart(path, section), old, new) for path, section, old, new in approval.changes
    )
