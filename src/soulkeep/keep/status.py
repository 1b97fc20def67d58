"""Everything that an owner wants to know at a glance."""

from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.git.faults import Fault
from soulkeep.git.remote import upstream_of
from soulkeep.git.repository import Repository
from soulkeep.history.inbox import Inbox, inbox_of
from soulkeep.history.record import Record
from soulkeep.history.score.model import Score
from soulkeep.history.score.scorer import Scorer
from soulkeep.history.timeline import Timeline
from soulkeep.keep.approval.proposals import Proposal, pending_proposals
from soulkeep.keep.dropped import Drop, dropped_saves
from soulkeep.keep.saving.held import held_commits
from soulkeep.keep.saving.refusals import Refusals, recent_refusals
from soulkeep.keep.saving.sorting import Scope, Sorted, sort_changes
from soulkeep.keep.setup.hook_health import hooks_problem
from soulkeep.keep.syncing.conflicts import ConflictRecord, open_conflicts
from soulkeep.keep.syncing.incoming import judge_incoming
from soulkeep.rules.model import Finding


class Copy(NamedTuple):
    """What the remote had when this machine last heard from it."""

    upstream: str | None
    # None if it never had this branch.
    unpushed: int | None = None
    waiting: int = 0
    # Errors in those waiting commits that keep them out.
    blocking: int = 0


class Status(NamedTuple):
    scores: list[Score]
    last: Record
    changes: Sorted
    refusals: Refusals | None
    held_copies: int
    open_errors: Sequence[Finding]
    # None until soulkeep is set up.
    inbox: Inbox | None
    proposals: Sequence[Proposal]
    conflicts: dict[str, ConflictRecord]
    copy: Copy
    hooks_problem: str | None
    loosened: Sequence[str]
    guarded: bool
    fault: Fault | None
    dropped: Sequence[Drop]

    @property
    def identity_changes(self) -> list[Record]:
        """The commits that changed the soul or a boundary and are unacknowledged, newest first."""
        return [one.record for one in self.inbox.arrivals if one.core_changes] if self.inbox else []

    @property
    def needs_action(self) -> bool:
        is_unguarded = self.guarded and self.hooks_problem
        # A CI job's checkout is detached too, and has nothing to save.
        is_stuck = self.fault and (self.fault.is_damage or self.changes.passing)
        return bool(
            is_stuck
            or self.changes.held
            or self.open_errors
            or self.dropped
            or self.conflicts
            or self.copy.blocking
            or is_unguarded
        )


def local_trouble(repository: Repository) -> tuple[str | None, tuple[int, str] | None]:
    """For today's score: what is wrong with the hooks, and what keeps work from being saved."""
    refusals = recent_refusals(repository)
    return hooks_problem(repository), (refusals.number, str(refusals)) if refusals else None


def status_of(timeline: Timeline, fault: Fault | None) -> Status:
    """The state of the workspace. `fault` is what `require_sound` let pass."""
    repository = timeline.reader.repository
    trouble = local_trouble(repository)
    last = timeline.main_line[-1]
    return Status(
        Scorer(timeline).today(*trouble),
        last,
        sort_changes(timeline.reader, Scope(), "", unattended=False),
        recent_refusals(repository),
        len(held_commits(repository)),
        [outcome.finding for outcome in timeline.unsettled()],
        inbox_of(timeline) if timeline.init else None,
        pending_proposals(repository),
        open_conflicts(repository),
        _copy(repository),
        trouble[0],
        timeline.policy_at(last).loosened(),
        timeline.init is not None,
        fault,
        dropped_saves(timeline.reader),
    )


def _copy(repository: Repository) -> Copy:
    upstream = upstream_of(repository)
    if upstream is None:
        return Copy(None)
    span = f"HEAD...{upstream.tracking_ref}"
    counts = repository.ask("rev-list", "--left-right", "--count", span, "--")
    if not counts:
        return Copy(upstream.name)
    unpushed, waiting = map(int, counts.split())
    head, theirs = repository.head(), repository.resolve(upstream.tracking_ref)
    blocking = (
        judge_incoming(repository, head, theirs, theirs)[0] if waiting and head and theirs else []
    )
    return Copy(upstream.name, unpushed, waiting, len(blocking))
