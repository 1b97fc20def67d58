"""The part of a history that its owner has not acknowledged."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.walk import ancestors
from soulkeep.history.acknowledgements import Acknowledgement, Acknowledgements
from soulkeep.history.record import Record, StatementChange
from soulkeep.history.steps import Disclosure, Item, PolicyChange, retraced, step_of
from soulkeep.history.timeline import Timeline
from soulkeep.workspace.compare import ADDED, MOVED, REMOVED
from soulkeep.workspace.layout import join
from soulkeep.workspace.outline import CODE
from soulkeep.workspace.roles import IDENTITY_ROLES, MEMORY
from soulkeep.workspace.stance.standing import is_standing_instruction


class Unread:
    def __init__(self, timeline: Timeline, step: int = -1, identity_only: bool = False) -> None:
        """As things stood at a step of the main line."""
        self._timeline = timeline
        self._workspace = timeline.reader.policies.workspace
        self._identity_only = identity_only
        tip = timeline.main_line[step].id
        self.known = Acknowledgements(timeline.reader.repository, tip)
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
        return max(self._counted, key=lambda one: one.time, default=None)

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

    def has_seen(self, commit: str, workspace: str | None) -> bool:
        return commit in self._seen[None] or commit in self._seen.get(workspace, ())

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
                one := self.known.verified(stored)
            ):
                self._counted.append(one)
                ancestors(graph, [one.commit], self._seen.setdefault(one.workspace, set()))
        return orphans

    def _items(self, record: Record) -> Iterator[Item]:
        roles: dict[str, str] = {}
        for change in record.changes:
            if self._identity_only and change.role == MEMORY and change.path == change.old_path:
                continue
            roles = roles or {join(one.workspace, one.name): one.role for one in record.touches}
            if not self.has_seen(record.id, change.workspace) and (
                noted := of_note(change, roles.get(change.old_path))
            ):
                yield noted
        if self._identity_only:
            return
        scopes = [name for name, seen in self._seen.items() if name and record.id in seen]
        homes = {join(touch.workspace, touch.name): touch.workspace for touch in record.touches}
        for path, reason in record.reasons:
            if homes.get(path, self._workspace) not in scopes:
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
        reader = self._timeline.reader
        try:
            return tuple(reader.policies.entry_in(reader.repository.tree_of(commit)) or ())
        except UnreadableObjectError:
            return ()

    def _clear_rewritten(self, orphans: Sequence[Acknowledgement]) -> None:
        """After a squash or a rebase, the same changes count up to where the record arrived."""
        if not orphans:
            return
        order = {commit: at for at, commit in enumerate(self._timeline.records)}
        carried = [
            (self.known.carriers[one.path], one)
            for one in reversed(orphans)
            if self.known.carriers.get(one.path) in order
        ]
        carried.sort(key=lambda pair: order[pair[0]])
        for carrier, pairs in groupby(carried, key=lambda pair: pair[0]):
            if carrier not in self._seen[None]:
                counted = [one for _, stored in pairs if (one := self.known.verified(stored))]
                self._counted += counted
                self._clear(carrier, [step for one in counted for step in one.steps])

    def _clear(self, carrier: str, shown: Sequence[str]) -> None:
        behind = ancestors(self._timeline.graph, [carrier])
        places = [
            (commit, item)
            for commit, items in self.items.items()
            if commit in behind
            for item in items
        ]
        cleared = {places[at] for at in retraced(shown, [step_of(item) for _, item in places])}
        kept = (
            (commit, [item for item in items if (commit, item) not in cleared])
            for commit, items in self.items.items()
        )
        self.items = {commit: items for commit, items in kept if items}


def of_note(change: StatementChange, old_role: str | None) -> StatementChange | None:
    """The change as an owner needs to hear of it, if it is to identity or gives an instruction."""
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
