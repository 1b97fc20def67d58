"""What an owner has yet to look at."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners, sign, signer, signing_key
from soulkeep.git.write import commit
from soulkeep.history.record import EXPLAINED, Record, StatementChange
from soulkeep.history.replay import Progress, before_init, replay_for_report, replay_to_verify
from soulkeep.history.reviews import NAMESPACE, Acknowledgement, Acknowledgements, last_acknowledged
from soulkeep.history.timeline import Timeline
from soulkeep.insight.acknowledgements import (
    Disclosure,
    PolicyChange,
    Unread,
    UnreadItem,
    is_whole_skill,
    reviewable,
)
from soulkeep.insight.drift import Drift, find_drift
from soulkeep.insight.gathering import gather_items
from soulkeep.insight.items import Item
from soulkeep.insight.losses import NetLoss, find_losses
from soulkeep.operations.committing import require_no_operation
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.approval.rule import approval_of
from soulkeep.rules.change import Change
from soulkeep.rules.identity import SOUL_CHANGED
from soulkeep.rules.model import Finding, Remedy
from soulkeep.rules.policy_changes import Setting, changed_settings
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import IDENTITY_ROLES, SOUL
from soulkeep.workspace.store import changing, read_state
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import inside_work_tree

_LOOKS = "review.json"
_ALL_WORKSPACES = ""


class Arrival(NamedTuple):
    """The part of one commit that the owner has not acknowledged."""

    record: Record
    # In soul and conduct files.
    changes: list[StatementChange]
    # In memory files, and one for each skill.
    instructions: list[StatementChange]
    disclosures: list[Disclosure]
    # None if it left the policy alone; empty if it changed only comments or layout.
    policy: list[Setting] | None
    # By path: which owner approved the change, and why.
    approvals: dict[str, str]

    @property
    def is_empty(self) -> bool:
        return self.policy is None and not (
            self.changes or self.instructions or self.disclosures or self.approvals
        )

    def effect_on(self, path: str) -> str:
        """What the commit really did to a file that it gives a reason for."""
        return next((did for named, did in self.record.effects if named == path), "changed")

    @property
    def core_changes(self) -> list[StatementChange]:
        return [change for change in self.changes if change.role == SOUL or change.boundary]


class Inbox(NamedTuple):
    """Everything that waits for the owner's review."""

    tip: Record
    init: Record | None
    workspace: str | None
    last: Acknowledgement | None
    # Those whose signature an acknowledgement needs.
    owners: list[str]
    # Newest first.
    arrivals: list[Arrival]
    drift: list[Drift]
    losses: list[NetLoss]
    # Open errors, from unread commits and from acknowledged ones.
    findings: list[Finding]
    older_findings: list[Finding]
    # Records that clear nothing, each with the reason.
    ignored: dict[str, str]
    caveats: list[str]
    # Whether some unacknowledged commits could not be read.
    is_partial: bool
    # Every commit behind the above, and what an acknowledgement of them stores.
    commits: set[str]
    steps: list[str]
    # In a shallow clone, `init` can be only the oldest commit that is here.
    is_init_cut_off: bool = False
    # The net changes, each of which the owner can answer. Those that hold come first.
    items: Sequence[Item] = ()
    # By id, every commit that an item names.
    records: Mapping[str, Record] = MappingProxyType({})

    @property
    def holding(self) -> list[Item]:
        """The items that hold back `intact`."""
        return [item for item in self.items if item.holds]

    @property
    def is_empty(self) -> bool:
        return not self.commits


def items_at(timeline: Timeline, step: int = -1) -> list[Item]:
    """Return the items that waited at a step of the main line, worst first."""
    if not timeline.init or not timeline.is_since_init(timeline.main_line[step]):
        return []
    unread = Unread(timeline, step)
    return _items(timeline, unread, find_drift(timeline, step, unread))


def _items(timeline: Timeline, unread: Unread, drift: Sequence[Drift]) -> list[Item]:
    @cache
    def approvals(commit: str) -> dict[str, str]:
        record = timeline.records[commit]
        trusted = unread.known.owner_lists if record.reasons or record.findings else ()
        return _approvals(timeline, record, trusted) if trusted else {}

    return gather_items(timeline, unread, drift, approvals)


def inbox_of(timeline: Timeline) -> Inbox:
    """Gather what the owner has not acknowledged, up to the timeline's tip."""
    unread = Unread(timeline)
    workspace = timeline.workspace.named_folder
    new: list[Finding] = []
    older: list[Finding] = []
    for finding, *_ in timeline.unsettled():
        is_seen = unread.has_seen(finding.commit or "", finding.workspace or workspace)
        (older if is_seen else new).append(finding)
    unjudged = (
        commit
        for commit in (*timeline.unreadable, *timeline.cut_off)
        if timeline.is_since_init(timeline.records[commit])
    )
    ignored, losses = unread.ignored, find_losses(timeline, unread)
    cutting = (record.id for loss in losses for record in loss.records)
    carriers = [unread.known.carriers.get(path, timeline.tip) for path in ignored]
    drift = find_drift(timeline, unread=unread)
    items = _items(timeline, unread, drift) if timeline.init else []
    arrivals = (
        _arrival(timeline, *pair, unread.known.owner_lists)
        for pair in reversed(unread.items.items())
    )
    shown = [arrival for arrival in arrivals if not arrival.is_empty]
    behind = [commit for item in items for commit in item.commits]
    behind += [arrival.record.id for arrival in shown]
    return Inbox(
        timeline.main_line[-1],
        timeline.init,
        workspace,
        unread.last,
        list(unread.known.owners),
        shown,
        drift,
        losses,
        new,
        older,
        ignored,
        timeline.caveats(),
        any(not unread.has_seen(commit, workspace) for commit in unjudged),
        {*behind, *(finding.commit or "" for finding in new), *carriers, *cutting},
        [*unread.steps, *(step for item in items for step in item.lost_steps)],
        timeline.init is not None and timeline.init.id in timeline.cut_off,
        items,
        timeline.records,
    )


def _arrival(
    timeline: Timeline, commit: str, items: Sequence[UnreadItem], trusted: Sequence[Owners]
) -> Arrival:
    statements = [
        item
        for item in items
        if isinstance(item, StatementChange) and (is_whole_skill(item) or reviewable(item, None))
    ]
    reasons = [item for item in items if isinstance(item, Disclosure)]
    policy = next((item for item in items if isinstance(item, PolicyChange)), None)
    record = timeline.records[commit]
    approvals = _approvals(timeline, record, trusted) if trusted else {}
    return Arrival(
        record,
        [change for change in statements if change.role in IDENTITY_ROLES],
        [change for change in statements if change.role not in IDENTITY_ROLES],
        [reason for reason in reasons if reason not in approvals.items()],
        None if policy is None else list(_settings(timeline, policy)),
        approvals,
    )


def _approvals(timeline: Timeline, record: Record, trusted: Sequence[Owners]) -> dict[str, str]:
    """Return who approved each file. It reads signatures: a disclosure could claim anything."""
    approvals = {
        finding.path or "": excerpt(reason, 300)
        for finding, how, _, reason in timeline.outcomes(record)
        if how == EXPLAINED and finding.remedy is Remedy.GET_APPROVAL
    }
    change = Change.between(
        timeline.workspace, timeline.graph[record.id], record.tree, commit=record.id
    )
    with suppress(UnreadableObjectError):
        # A key that the agent listed itself approves nothing.
        if change.policy.owners in trusted and (approval := approval_of(change)):
            for path in {step.part.path for step in approval.approved}:
                if reason := approval.reason_for(path, SOUL_CHANGED.id):
                    approvals[path] = excerpt(reason, 300)
    return approvals


def _settings(timeline: Timeline, change: PolicyChange) -> Iterator[Setting]:
    old, new = (Entry(*fields) if fields else None for fields in change)
    try:
        yield from changed_settings(timeline.workspace.policies, old, new)
    except UnreadableObjectError:
        yield Setting("the file", None, "cannot be read")


def replay_to_review(
    repository: Repository, tip: str, folder: str | None, progress: Progress = iter
) -> Timeline:
    """Replay history for a review. Unacknowledged commits are judged afresh, past the cache."""
    workspace = Workspace(repository, folder)
    earlier = before_init(repository, tip)
    last = last_acknowledged(repository, tip, folder)
    seen = [last.commit] if last else earlier
    if seen is None:
        return replay_for_report(workspace, tip, progress)
    fresh = replay_to_verify(workspace, tip, seen, progress)
    # Only the history before init shows what a restore undid.
    if not last and not any(record.is_restore for record in fresh.records.values()):
        return fresh
    whole = replay_for_report(workspace, tip, progress)
    records = dict(whole.records)
    for record in fresh.records.values():
        older = [
            settling
            for settling in records[record.id].settles
            if settling.commit not in fresh.records
        ]
        records[record.id] = record._replace(settles=[*record.settles, *older])
    unreadable = {**whole.unreadable, **fresh.unreadable}
    return Timeline(whole.workspace, tip, whole.graph, records, None, unreadable, whole.cut_off)


def remember_look(repository: Repository, inbox: Inbox) -> None:
    """Record how far `review` showed the inbox. If that fails, `--ack` shows it again."""
    if repository.top and inbox.init:
        with suppress(OSError, SoulkeepError), changing(repository, _LOOKS) as looks:
            looks[inbox.workspace or _ALL_WORKSPACES] = inbox.tip.id


def last_look(repository: Repository, folder: str | None) -> str | None:
    """Return the newest commit that `review` showed here, unless that was acknowledged."""
    shown = read_state(repository, _LOOKS).get(folder or _ALL_WORKSPACES)
    return shown if isinstance(shown, str) else None


def forget_look(repository: Repository, folder: str | None) -> None:
    """Drop the record of what `review` showed."""
    with changing(repository, _LOOKS) as looks:
        looks.pop(folder or _ALL_WORKSPACES, None)


def acknowledge(repository: Repository, inbox: Inbox, key: str | None) -> Acknowledgement:
    """Commit an acknowledgement of the inbox, alone, whatever else is staged or unsaved."""
    head = repository.head()
    if not inbox.init or not head:
        raise SoulkeepError("soulkeep is not set up here", "Run `soulkeep init` first.")
    record = Acknowledgement(inbox.tip.id, int(time.time()), inbox.workspace, inbox.steps)
    # Before the lock: a passphrase can take long, and backups wait for the lock.
    record = signed(repository, head, record, key)
    with exclusive(repository):
        require_no_operation(repository)
        location = inside_work_tree(repository, record.path)
        is_new = not os.path.lexists(location)
        write_atomically(location, record.stored)
        try:
            commit(
                repository, f"chore: acknowledge review up to {record.commit[:7]}", [record.path]
            )
        except SoulkeepError:
            if is_new:
                os.unlink(location)
            raise
    return record


def signed(
    repository: Repository, head: str, record: Acknowledgement, key: str | None
) -> Acknowledgement:
    """Return the record with an owner's signature, if the policy lists owners."""
    owners = Acknowledgements(repository, head).owners
    if not owners:
        if key:
            hint = f"List your public key under `owners` in {POLICY_PATH}, or leave out --key."
            raise SoulkeepError("the policy lists no owners, so no signature could count", hint)
        return record
    key_file = signing_key(repository, key, owners)
    signature = sign(record.payload, NAMESPACE, key_file)
    if not (by := signer(record.payload, signature, NAMESPACE, owners)):
        hint = f"Only {listing(list(owners))} can answer. Pass their key with --key."
        raise RefusalError(f"{key_file} is not an owner's key", hint)
    return record._replace(signature=signature, by=by)
