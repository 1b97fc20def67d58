"""The tracked records of what an owner has seen. Reading them needs no replay."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from soulkeep.git.objects import TREE_MODE, Entry, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners, signer
from soulkeep.history.owners import owner_lists
from soulkeep.limits import TooLargeError
from soulkeep.text.codec import decode

FOLDER = ".soulkeep/reviews"
NAMESPACE = "soulkeep-review"
VERSION = 1

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LATEST_TIME = 1 << 35


class Acknowledgement(NamedTuple):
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

    @property
    def _signed_fields(self) -> dict[str, Any]:
        fields = {"commit": self.commit, "time": self.time, "workspace": self.workspace}
        return {"version": VERSION, **fields, "steps": list(self.steps)}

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
    """Those in one commit's tree."""

    def __init__(self, repository: Repository, tip: str) -> None:
        self._repository = repository
        self._tip = tip
        self._verified: dict[str, Acknowledgement | None] = {}
        # Files that clear nothing, each with the reason.
        self.ignored: dict[str, str] = {}
        self.stored = sorted(self._read(), key=lambda one: (one.time, one.path), reverse=True)

    @cached_property
    def owner_lists(self) -> list[Owners]:
        return owner_lists(self._repository, self._tip)

    @property
    def owners(self) -> Owners:
        return self.owner_lists[-1] if self.owner_lists else {}

    def verified(self, one: Acknowledgement) -> Acknowledgement | None:
        """With its signer, or None if it clears nothing. Without owners, anyone's counts."""
        if not self.owners:
            return one
        if (path := one.path) not in self._verified:
            by = signer(one.payload, one.signature, NAMESPACE, self.owners)
            self._verified[path] = one._replace(by=by) if by else None
            if by is None:
                self.ignored[path] = "is not signed by an owner" if one.signature else "is unsigned"
        return self._verified[path]

    @cached_property
    def carriers(self) -> dict[str, str]:
        """For each file, the commit that first added it."""
        options = ("--reverse", "--topo-order", "--full-history")
        commits = self._repository.ask("rev-list", *options, self._tip, "--", FOLDER) or ""
        carriers: dict[str, str] = {}
        previous = None
        for commit in commits.split():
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
            entries = self._repository.objects.differing_entries(self._folder(self._tip), None)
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
                return Acknowledgement(commit, time, workspace, steps, signature)
        return "cannot be read"


def last_acknowledged(
    repository: Repository, tip: str, workspace: str | None = None
) -> Acknowledgement | None:
    """The newest one that counts and whose `commit` is in the history of `tip`.

    One whose commit was squashed or rebased away gives None or an older one: only a replay
    (`history.unread`) can tell what it still covers.
    """
    known = Acknowledgements(repository, tip)
    fitting = [one for one in known.stored if one.workspace in (None, workspace)]
    newest: Acknowledgement | None = None
    for one in fitting:
        if newest and one.time < newest.time:
            break
        # Within one second, the later commit wins.
        is_later = newest is None or repository.is_ancestor(newest.commit, one.commit)
        if is_later and repository.is_ancestor(one.commit, tip):
            newest = known.verified(one) or newest
    return newest
