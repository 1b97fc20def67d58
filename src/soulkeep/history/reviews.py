"""The owner's committed records: acknowledgements of history, and answers to single items."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from soulkeep.git.history import path_history
from soulkeep.git.objects import TREE_MODE, Entry, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners, signer
from soulkeep.limits import TooLargeError
from soulkeep.text.codec import decode

FOLDER = ".soulkeep/reviews"
NAMESPACE = "soulkeep-review"
# A record with answers has version 2, so that no earlier release takes it for an acknowledgement.
VERSION = 2
KEPT, REVERTED = "kept", "reverted"
# What the subject of a commit by `review --revert` starts with.
OWNER_REVERTS = "The owner reverts "

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LATEST_TIME = 1 << 35


class Answer(NamedTuple):
    """What the owner decided about one item of the inbox."""

    id: str
    # KEPT or REVERTED.
    decision: str
    workspace: str
    path: str
    # The item in one line.
    text: str
    why: str
    # The commits that made the item, separated by spaces.
    commits: str


class Acknowledgement(NamedTuple):
    """An owner's record of having seen history up to a commit, or only the items it answers."""

    # The newest commit that the owner was shown.
    commit: str
    time: int
    # None for all of them.
    workspace: str | None
    # What was shown, oldest first, as "OLD NEW" digests. They outlive the commits' ids.
    steps: Sequence[str]
    signature: str = ""
    # The owner who signed, once that is verified.
    by: str | None = None
    answers: Sequence[Answer] = ()

    @property
    def _signed_fields(self) -> dict[str, Any]:
        fields = {"commit": self.commit, "time": self.time, "workspace": self.workspace}
        signed: dict[str, Any] = {"version": 1, **fields, "steps": list(self.steps)}
        if self.answers:
            signed |= {"version": VERSION, "answers": [row._asdict() for row in self.answers]}
        return signed

    @property
    def payload(self) -> bytes:
        return json.dumps(self._signed_fields, sort_keys=True, separators=(",", ":")).encode()

    @property
    def path(self) -> str:
        """Named for its content: two machines never collide, and a copy is no new record."""
        return f"{FOLDER}/{hashlib.sha256(self.payload).hexdigest()[:16]}.json"

    @property
    def stored(self) -> bytes:
        fields = self._signed_fields | {"signature": self.signature}
        return json.dumps(fields, indent=1).encode() + b"\n"


class Acknowledgements:
    """The acknowledgements in one commit's tree, newest first, and which of them count."""

    def __init__(self, repository: Repository, tip: str) -> None:
        self._repository = repository
        self._tip = tip
        self._verified: dict[str, Acknowledgement | None] = {}
        # Files that clear nothing, each with the reason.
        self.ignored: dict[str, str] = {}
        self.stored = sorted(self._read(), key=attrgetter("time", "path"), reverse=True)

    @cached_property
    def owner_lists(self) -> list[Owners]:
        from soulkeep.history.trust import owner_lists

        return owner_lists(self._repository, self._tip)

    @property
    def owners(self) -> Owners:
        return self.owner_lists[-1] if self.owner_lists else {}

    def verified(self, acknowledgement: Acknowledgement) -> Acknowledgement | None:
        """Return it with its signer, or None if it does not count. With no owners, all count."""
        if not self.owners:
            return acknowledgement
        if (path := acknowledgement.path) not in self._verified:
            by = signer(acknowledgement.payload, acknowledgement.signature, NAMESPACE, self.owners)
            self._verified[path] = acknowledgement._replace(by=by) if by else None
            if by is None:
                self.ignored[path] = (
                    "is not signed by an owner" if acknowledgement.signature else "is unsigned"
                )
        return self._verified[path]

    @cached_property
    def carriers(self) -> dict[str, str]:
        """For each file, the commit that first added it."""
        carriers: dict[str, str] = {}
        previous = None
        for commit in path_history(self._repository, self._tip, [FOLDER]):
            folder = self._folder(commit)
            for name in self._repository.objects.differing_entries(folder, previous):
                carriers.setdefault(f"{FOLDER}/{name}", commit)
            previous = folder
        return carriers

    def _folder(self, commit: str) -> str | None:
        try:
            entry = self._repository.objects.lookup(self._repository.tree_of(commit), FOLDER)
        except UnreadableObjectError:
            return None
        return entry.id if entry and entry.mode == TREE_MODE else None

    def _read(self) -> Iterator[Acknowledgement]:
        try:
            entries = self._repository.objects.entries_in(
                self._repository.tree_of(self._tip), FOLDER
            )
        except UnreadableObjectError:
            return
        for name, entry in entries.items():
            found = self._parse(entry)
            if isinstance(found, str):
                self.ignored[f"{FOLDER}/{name}"] = found
            elif found.path != f"{FOLDER}/{name}":
                self.ignored[f"{FOLDER}/{name}"] = "was edited or renamed"
            else:
                yield found

    def _parse(self, entry: Entry) -> Acknowledgement | str:
        try:
            fields = json.loads(decode(self._repository.objects.content(entry)))
        except (ValueError, RecursionError, TooLargeError, UnreadableObjectError):
            return "cannot be read"
        match fields:
            case {"version": int(version)} if version > VERSION:
                return "was written by a newer soulkeep"
            case {
                "commit": str(commit),
                "time": int(time),
                "workspace": str() | None as workspace,
                "steps": list(steps),
                "signature": str(signature),
            } if (
                _COMMIT_ID.fullmatch(commit)
                and 0 <= time < _LATEST_TIME
                and all(isinstance(step, str) for step in steps)
            ):
                if (answers := _answers(fields.get("answers", []))) is not None:
                    return Acknowledgement(commit, time, workspace, steps, signature, None, answers)
        return "cannot be read"


def _answers(rows: object) -> tuple[Answer, ...] | None:
    is_sound = isinstance(rows, list) and all(
        isinstance(row, dict)
        and row.keys() == set(Answer._fields)
        and all(isinstance(value, str) for value in row.values())
        for row in rows
    )
    return tuple(Answer(**row) for row in rows) if is_sound and isinstance(rows, list) else None


def last_acknowledged(
    repository: Repository, tip: str, folder: str | None = None
) -> Acknowledgement | None:
    """Return the newest acknowledgement that counts and whose `commit` is in the history of `tip`.

    One whose commit was squashed or rebased away gives None or an older one: only `Unread`
    can tell what it still covers.
    """
    known = Acknowledgements(repository, tip)
    fitting = [
        stored
        for stored in known.stored
        if stored.workspace in (None, folder) and not stored.answers
    ]
    newest: Acknowledgement | None = None
    for acknowledgement in fitting:
        if newest and acknowledgement.time < newest.time:
            break
        # Within one second, the later commit wins.
        is_later = newest is None or repository.is_ancestor(newest.commit, acknowledgement.commit)
        if is_later and repository.is_ancestor(acknowledgement.commit, tip):
            newest = known.verified(acknowledgement) or newest
    return newest
