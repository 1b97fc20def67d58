"""What an owner has acknowledged, and the part of history that is still unread."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from soulkeep.git.history import ancestors, path_history
from soulkeep.git.objects import TREE_MODE, Entry, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners, signer
from soulkeep.history.record import CREATED, DELETED, UNCHANGED, Record, StatementChange, Touch
from soulkeep.history.timeline import Timeline
from soulkeep.history.trust import owner_lists
from soulkeep.limits import TooLargeError
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, REWORDED
from soulkeep.statements.outline import CODE
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.text.codec import decode
from soulkeep.text.fold import statement_key
from soulkeep.text.safe import listing
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import IDENTITY_ROLES, MEMORY, SKILL

FOLDER = ".soulkeep/reviews"
NAMESPACE = "soulkeep-review"
VERSION = 1

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LATEST_TIME = 1 << 35
# Before a digest: that the statement is not there.
_ABSENT = "-"


class Acknowledgement(NamedTuple):
    """An owner's record of having seen history up to a commit."""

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
    repository: Repository, tip: str, folder: str | None = None
) -> Acknowledgement | None:
    """Return the newest acknowledgement that counts and whose `commit` is in the history of `tip`.

    One whose commit was squashed or rebased away gives None or an older one: only `Unread`
    can tell what it still covers.
    """
    known = Acknowledgements(repository, tip)
    fitting = [stored for stored in known.stored if stored.workspace in (None, folder)]
    newest: Acknowledgement | None = None
    for acknowledgement in fitting:
        if newest and acknowledgement.time < newest.time:
            break
        # Within one second, the later commit wins.
        is_later = newest is None or repository.is_ancestor(newest.commit, acknowledgement.commit)
        if is_later and repository.is_ancestor(acknowledgement.commit, tip):
            newest = known.verified(acknowledgement) or newest
    return newest


class Disclosure(NamedTuple):
    """The reason that a commit gave for changing a file."""

    path: str
    reason: str


class PolicyChange(NamedTuple):
    """The policy file before and after a commit."""

    # Each a mode and a blob id, or empty.
    old: tuple[str, ...]
    new: tuple[str, ...]


UnreadItem = StatementChange | Disclosure | PolicyChange


def _retraced(shown: Sequence[str], steps: Sequence[str]) -> Iterator[int]:
    """The positions in `steps` that take a statement to where `shown` left it, by no new way."""
    known, outcomes = set(shown), {_net(shown, chain) for chain in _chains(shown)}
    for chain in _chains(steps):
        familiar = next((n for n, at in enumerate(chain) if steps[at] not in known), len(chain))
        # A squash makes one new step of many.
        lengths = range(max(familiar, 1), 0, -1)
        ends = (n for n in lengths if _net(steps, (chain[0], chain[n - 1])) in outcomes)
        yield from chain[: next(ends, 0)]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:16]


def _step_of(item: UnreadItem) -> str:
    """Return the item as the "OLD NEW" digests that an acknowledgement stores."""
    if isinstance(item, PolicyChange):
        return f"{_digest(*item.old)} {_digest(*item.new)}"
    if isinstance(item, Disclosure):
        return f"{_ABSENT}{_digest(*item)} {_digest(*item)}"
    old = item.before and _digest(item.old_path, statement_key(item.before))
    new = item.after and _digest(item.path, statement_key(item.after))
    if old == new:
        # The same words under another heading.
        new = _digest(old or "", item.kind, item.section)
    return f"{old or f'{_ABSENT}{new}'} {new or f'{_ABSENT}{old}'}"


def _chains(steps: Iterable[str]) -> list[list[int]]:
    """Positions, grouped so that each step starts where the one before it ended."""
    chains: list[list[int]] = []
    ending_in: dict[str, list[int]] = {}
    for at, step in enumerate(steps):
        old, _, new = step.partition(" ")
        if (chain := ending_in.pop(old, None)) is None:
            chains.append(chain := [])
        chain.append(at)
        ending_in[new] = chain
    return chains


def _net(steps: Sequence[str], chain: Sequence[int]) -> tuple[str, ...]:
    ends = steps[chain[0]].partition(" ")[0], steps[chain[-1]].partition(" ")[2]
    return tuple("" if end.startswith(_ABSENT) else end for end in ends)


class Unread:
    """The changes that no acknowledgement covers, at one step of the main line."""

    def __init__(self, timeline: Timeline, step: int = -1, identity_only: bool = False) -> None:
        self._timeline = timeline
        self._workspace = timeline.workspace.named_folder
        self._identity_only = identity_only
        tip = timeline.main_line[step].id
        self.known = Acknowledgements(timeline.workspace.repository, tip)
        # The commits acknowledged, by workspace; None stands for all.
        self._seen: dict[str | None, set[str]] = {None: set()}
        self._counted: list[Acknowledgement] = []
        orphans = self._take_acknowledgements()
        last = timeline.landed[tip]
        found = (
            (record.id, list(self._items(record)))
            for record in timeline.records.values()
            if (record.changes or not identity_only)
            and timeline.landed[record.id] <= last
            and self._is_reviewable(record)
        )
        # By commit, oldest first.
        self.items = {commit: items for commit, items in found if items}
        self._clear_rewritten(orphans)

    @property
    def last(self) -> Acknowledgement | None:
        return max(self._counted, key=attrgetter("time"), default=None)

    @property
    def ignored(self) -> dict[str, str]:
        """Records that clear nothing and that came since the owner last looked."""
        return {
            path: reason
            for path, reason in self.known.ignored.items()
            if not self.has_seen(self.known.carriers.get(path, ""), self._workspace)
        }

    @property
    def steps(self) -> list[str]:
        return [_step_of(item) for items in self.items.values() for item in items]

    def has_seen(self, commit: str, folder: str | None) -> bool:
        return commit in self._seen[None] or commit in self._seen.get(folder, ())

    def _is_reviewable(self, record: Record) -> bool:
        timeline = self._timeline
        if record.id in self._seen[None] or record.id in timeline.cut_off:
            return False
        return not timeline.init or (timeline.is_since_init(record) and record is not timeline.init)

    def _take_acknowledgements(self) -> list[Acknowledgement]:
        """Returns those whose commit is no longer in this history."""
        graph, orphans = self._timeline.graph, []
        for stored in self.known.stored:
            if stored.commit not in graph:
                orphans.append(stored)
            # Checking a signature starts a process, and the newest covers most of the others.
            elif not self.has_seen(stored.commit, stored.workspace) and (
                acknowledgement := self.known.verified(stored)
            ):
                self._counted.append(acknowledgement)
                ancestors(graph, [stored.commit], self._seen.setdefault(stored.workspace, set()))
        return orphans

    def _items(self, record: Record) -> Iterator[UnreadItem]:
        roles: dict[str, str] = {}
        for change in record.changes:
            if self._identity_only and change.role == MEMORY and change.path == change.old_path:
                continue
            roles = roles or {
                join(touch.workspace, touch.name): touch.role for touch in record.touches
            }
            if not self.has_seen(record.id, change.workspace) and (
                noted := reviewable(change, roles.get(change.old_path))
            ):
                yield noted
        if self._identity_only:
            return
        skills = skill_changes(record.touches)
        yield from (skill for skill in skills if not self.has_seen(record.id, skill.workspace))
        scopes = [name for name, seen in self._seen.items() if name and record.id in seen]
        folders = {join(touch.workspace, touch.name): touch.workspace for touch in record.touches}
        for path, reason in record.reasons:
            if folders.get(path, self._workspace) not in scopes:
                yield Disclosure(path, reason)
        if self._workspace not in scopes and (policy := self._policy_change(record)):
            yield policy

    def _policy_change(self, record: Record) -> PolicyChange | None:
        """A merge changes the policy only if it ends up as no parent had it."""
        earlier = [self._policy_of(parent) for parent in self._timeline.graph[record.id]]
        new = tuple(record.policy)
        is_changed = earlier and new not in earlier and record.id not in self._timeline.unreadable
        return PolicyChange(earlier[0], new) if is_changed else None

    def _policy_of(self, commit: str) -> tuple[str, ...]:
        if record := self._timeline.records.get(commit):
            return tuple(record.policy)
        workspace = self._timeline.workspace
        try:
            return tuple(workspace.policies.entry_in(workspace.repository.tree_of(commit)) or ())
        except UnreadableObjectError:
            return ()

    def _clear_rewritten(self, orphans: Sequence[Acknowledgement]) -> None:
        """After a squash or a rebase, the same changes count up to where the record arrived."""
        if not orphans:
            return
        order = {commit: at for at, commit in enumerate(self._timeline.records)}
        carried = [
            (self.known.carriers[orphan.path], orphan)
            for orphan in reversed(orphans)
            if self.known.carriers.get(orphan.path) in order
        ]
        carried.sort(key=lambda pair: order[pair[0]])
        for carrier, pairs in groupby(carried, key=lambda pair: pair[0]):
            if carrier not in self._seen[None]:
                counted = [valid for _, orphan in pairs if (valid := self.known.verified(orphan))]
                self._counted += counted
                self._clear(carrier, [step for valid in counted for step in valid.steps])

    def _clear(self, carrier: str, shown: Sequence[str]) -> None:
        behind = ancestors(self._timeline.graph, [carrier])
        places = [
            (commit, item)
            for commit, items in self.items.items()
            if commit in behind
            for item in items
        ]
        cleared = {places[at] for at in _retraced(shown, [_step_of(item) for _, item in places])}
        kept = (
            (commit, [item for item in items if (commit, item) not in cleared])
            for commit, items in self.items.items()
        )
        self.items = {commit: items for commit, items in kept if items}


def skill_changes(touches: Iterable[Touch]) -> Iterator[StatementChange]:
    """One item for each skill that was installed, changed or removed, however long it is."""
    skills: dict[tuple[str, str], list[Touch]] = {}
    for touch in touches:
        if touch.role == SKILL and touch.how != UNCHANGED:
            above, folder, below = touch.name.partition("skills/")
            name = above + folder + below.partition("/")[0]
            skills.setdefault((touch.workspace, name), []).append(touch)
    for (workspace, name), files in skills.items():
        kinds = {CREATED: ADDED, DELETED: REMOVED}
        kind = (
            kinds.get(files[0].how, REWORDED)
            if len({file.how for file in files}) == 1
            else REWORDED
        )
        verb = {ADDED: "installs", REMOVED: "removes", REWORDED: "changes"}[kind]
        names = [file.name.removeprefix(f"{name}/") for file in files]
        text, path = f"{verb} {listing(names, 4)}", join(workspace, name)
        before, after = (text, None) if kind == REMOVED else (None, text)
        yield StatementChange(workspace, SKILL, path, 1, "", kind, False, before, after, path, "")


def reviewable(change: StatementChange, old_role: str | None) -> StatementChange | None:
    """Return the change as the owner reviews it. None unless it changes identity or instructs."""
    old_role = old_role or change.role
    was_identity, is_identity = old_role in IDENTITY_ROLES, change.role in IDENTITY_ROLES
    if was_identity and not is_identity:
        # In a memory file it is only a note.
        return change._replace(kind=REMOVED, after=None, path=change.old_path, role=old_role)
    if is_identity and not was_identity:
        return change._replace(kind=ADDED, before=None, old_path=change.path)
    if change.kind == MOVED:
        return None
    instructs = change.role == MEMORY and change.form != CODE and change.after
    return change if is_identity or (instructs and is_standing_instruction(instructs)) else None
