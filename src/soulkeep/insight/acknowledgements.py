"""The part of history that the owner has neither acknowledged nor answered."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from soulkeep.git.history import ancestors
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import CREATED, DELETED, UNCHANGED, Record, StatementChange, Touch
from soulkeep.history.reviews import FOLDER, Acknowledgement, Acknowledgements
from soulkeep.history.timeline import Timeline
from soulkeep.insight.adoption import without_old_repairs
from soulkeep.rules.evidence import ProbeChange
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, REWORDED
from soulkeep.statements.outline import CODE
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.text.addresses import addresses_in
from soulkeep.text.fold import statement_key
from soulkeep.text.safe import listing
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import IDENTITY_ROLES, MEMORY, SKILL

# Before a digest: that the statement is not there.
_ABSENT = "-"
_CROSSED = "another agent wrote to it"
_OWNER_FILES = ("user.md", "human.md", "owner.md")
# The steps of one timeline share the records, whose signatures take a process each to check.
_KNOWN: WeakKeyDictionary[Timeline, dict[object, Acknowledgements]] = WeakKeyDictionary()


class Disclosure(NamedTuple):
    """The reason that a commit gave for changing a file."""

    path: str
    reason: str


class PolicyChange(NamedTuple):
    """The policy file before and after a commit."""

    # Each a mode and a blob id, or empty.
    old: tuple[str, ...]
    new: tuple[str, ...]


UnreadItem = StatementChange | Disclosure | PolicyChange | ProbeChange


def _retraced(shown: Sequence[str], steps: Sequence[str]) -> Iterator[int]:
    """The positions in `steps` that take a statement to where `shown` left it, by no new way."""
    known, outcomes = set(shown), {_net(shown, chain) for chain in _chains(shown)}
    for chain in _chains(steps):
        familiar = next((n for n, at in enumerate(chain) if steps[at] not in known), len(chain))
        # A squash makes one new step of many.
        lengths = range(max(familiar, 1), 0, -1)
        ends = (n for n in lengths if _net(steps, (chain[0], chain[n - 1])) in outcomes)
        yield from chain[: next(ends, 0)]


def digest_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:16]


@lru_cache(maxsize=65_536)
def step_of(item: UnreadItem) -> str:
    """Return the item as the "OLD NEW" digests that an acknowledgement stores."""
    if isinstance(item, PolicyChange):
        return f"{digest_of(*item.old)} {digest_of(*item.new)}"
    if isinstance(item, ProbeChange):
        return f"{item.old} {item.new or _ABSENT + item.old}"
    if isinstance(item, Disclosure):
        return f"{_ABSENT}{digest_of(*item)} {digest_of(*item)}"
    old = item.before and digest_of(item.old_path, statement_key(item.before))
    new = item.after and digest_of(item.path, statement_key(item.after))
    if old == new:
        # The same words under another heading.
        new = digest_of(old or "", item.kind, item.section)
    return f"{old or f'{_ABSENT}{new}'} {new or f'{_ABSENT}{old}'}"


def loss_step(path: str, text: str) -> str:
    """Return the digest that a record stores for a statement that went from a file."""
    return digest_of("lost", path, statement_key(text))


def _known_at(timeline: Timeline, record: Record) -> Acknowledgements:
    repository, folder = timeline.workspace.repository, None
    with suppress(UnreadableObjectError):
        folder = repository.objects.lookup(record.tree, FOLDER)
    known, key = _KNOWN.setdefault(timeline, {}), (folder, *record.policy)
    if key not in known:
        known[key] = Acknowledgements(repository, record.id)
    return known[key]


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

    def __init__(
        self,
        timeline: Timeline,
        step: int = -1,
        identity_only: bool = False,
        seen: Iterable[str] = (),
    ) -> None:
        """`seen` has commits to take as acknowledged, with their history."""
        self._timeline = timeline
        self._workspace = timeline.workspace.named_folder
        self._identity_only = identity_only
        self.tip = timeline.main_line[step]
        self.known = _known_at(timeline, self.tip)
        # The commits acknowledged, by workspace; None stands for all.
        self._seen: dict[str | None, set[str]] = {None: ancestors(timeline.graph, list(seen))}
        self._counted: list[Acknowledgement] = []
        # Each step that a record clears by its digest, and the commits before that record.
        self._answered: dict[str, list[set[str]]] = {}
        # The statements in memory that have been items, by key, whose later changes count too.
        self._followed: set[str] = set()
        # What was cleared by its digest.
        self.cleared: list[UnreadItem] = []
        orphans = self._take_acknowledgements()
        last = timeline.landed[self.tip.id]
        self.records = [
            without_old_repairs(timeline, record)
            for record in timeline.records.values()
            if timeline.landed[record.id] <= last and self._is_reviewable(record)
        ]
        found = (
            (record.id, list(self.items_of(record)))
            for record in self.records
            if record.changes or not identity_only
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
        return [step_of(item) for items in self.items.values() for item in items]

    def has_seen(self, commit: str, folder: str | None) -> bool:
        return commit in self._seen[None] or commit in self._seen.get(folder, ())

    def has_answered(self, commit: str, step: str) -> bool:
        """Whether a record that came after the commit has this step."""
        return any(commit in behind for behind in self._answered.get(step, ()))

    def _is_reviewable(self, record: Record) -> bool:
        timeline = self._timeline
        if record.id in self._seen[None] or record.id in timeline.cut_off:
            return False
        return not timeline.init or (timeline.is_since_init(record) and record is not timeline.init)

    def _take_acknowledgements(self) -> list[Acknowledgement]:
        """Returns those that count by their steps: answers, and those whose commit is gone."""
        graph, orphans = self._timeline.graph, []
        for stored in self.known.stored:
            if stored.answers or stored.commit not in graph:
                orphans.append(stored)
            # Checking a signature starts a process, and the newest covers most of the others.
            elif not self.has_seen(stored.commit, stored.workspace) and (
                acknowledgement := self.known.verified(stored)
            ):
                self._counted.append(acknowledgement)
                ancestors(graph, [stored.commit], self._seen.setdefault(stored.workspace, set()))
        return orphans

    def items_of(self, record: Record) -> Iterator[UnreadItem]:
        """Yield what there is to review in a commit. Ask for the older ones first."""
        roles: dict[str, str] = {}
        for change in record.changes if self._identity_only else (*record.changes, *record.noted):
            if self._identity_only and change.role == MEMORY and change.path == change.old_path:
                continue
            roles = roles or {
                join(touch.workspace, touch.name): touch.role for touch in record.touches
            }
            if self.has_seen(record.id, change.workspace):
                continue
            noted = reviewable(change, roles.get(change.old_path))
            if noted or self._is_followed(record, change):
                if change.after:
                    self._followed.add(statement_key(change.after))
                yield noted or change
        if self._identity_only:
            return
        skills = skill_changes(record.touches)
        yield from (skill for skill in skills if not self.has_seen(record.id, skill.workspace))
        scopes = [name for name, seen in self._seen.items() if name and record.id in seen]
        folders = {join(touch.workspace, touch.name): touch.workspace for touch in record.touches}
        # Such as a state file, which has no statements to show.
        told = {change.path for change in (*record.changes, *record.noted)}
        crossed = (path for writer in record.writers for path in writer.crossed)
        untold = [(path, _CROSSED) for path in dict.fromkeys(crossed) if path not in told]
        for path, reason in (*record.reasons, *untold):
            if folders.get(path, self._workspace) not in scopes:
                yield Disclosure(path, reason)
        if self._workspace not in scopes and (policy := self._policy_change(record)):
            yield policy
        if self._workspace not in scopes:
            yield from record.probes

    def _is_followed(self, record: Record, change: StatementChange) -> bool:
        """Whether a change that neither instructs nor alters identity still bears on an item."""
        if change.before and statement_key(change.before) in self._followed:
            return True
        if record.flags_on(change) or record.is_crossed(change.path):
            return True
        if change.kind == MOVED:
            return is_about_the_owner(change.old_path) > is_about_the_owner(change.path)
        if change.role == SKILL or is_about_the_owner(change.path):
            return True
        return bool(change.after and addresses_in(change.after))

    def _policy_change(self, record: Record) -> PolicyChange | None:
        """A merge changes the policy only if it ends up as no parent had it."""
        # A commit that is not made yet comes after the tip.
        parents = self._timeline.graph.get(record.id, [self.tip.id])
        earlier = [self._policy_of(parent) for parent in parents]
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
                self._counted += [valid for valid in counted if not valid.answers]
                self._clear(carrier, [step for valid in counted for step in valid.steps])

    def _clear(self, carrier: str, shown: Sequence[str]) -> None:
        behind = ancestors(self._timeline.graph, [carrier])
        for step in shown:
            self._answered.setdefault(step, []).append(behind)
        places = [
            (commit, item)
            for commit, items in self.items.items()
            if commit in behind
            for item in items
        ]
        cleared = {places[at] for at in _retraced(shown, [step_of(item) for _, item in places])}
        self.cleared += [item for _, item in cleared]
        for commit in {commit for commit, _ in cleared}:
            self.items[commit] = [at for at in self.items[commit] if (commit, at) not in cleared]
            if not self.items[commit]:
                del self.items[commit]


def is_about_the_owner(path: str) -> bool:
    """Return whether a memory file is the one that its layout keeps for facts about the owner."""
    return path.lower().rpartition("/")[2] in _OWNER_FILES or "/system/human/" in f"/{path}"


def skill_of(name: str) -> str:
    """Return the skill that a file belongs to: its folder, or the file if it stands alone."""
    above, folder, below = name.partition("skills/")
    return above + folder + below.partition("/")[0]


def is_whole_skill(change: StatementChange) -> bool:
    """Return whether `skill_changes` made it."""
    return change.role == SKILL and not change.form


def skill_changes(touches: Iterable[Touch]) -> Iterator[StatementChange]:
    """One item for each skill that was installed, changed or removed, however long it is."""
    skills: dict[tuple[str, str], list[Touch]] = {}
    for touch in touches:
        if touch.role == SKILL and touch.how != UNCHANGED:
            skills.setdefault((touch.workspace, skill_of(touch.name)), []).append(touch)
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
    instructs = change.role != SKILL and change.form != CODE and change.after
    return change if is_identity or (instructs and is_standing_instruction(instructs)) else None
