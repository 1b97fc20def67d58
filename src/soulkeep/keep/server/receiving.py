"""Whether a server takes what is pushed to its guarded branches."""

from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.history.record import Record
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.timeline import Timeline
from soulkeep.history.trust import open_errors, trusted_outcomes
from soulkeep.keep.server.guarded_branches import BRANCH_PREFIX, GuardedBranches
from soulkeep.rules.model import Finding
from soulkeep.workspace.layout import join
from soulkeep.workspace.roles import IDENTITY_ROLES

DELETES, REWINDS, MOVED_MEANWHILE = "deletes", "rewinds", "moved meanwhile"


class Update(NamedTuple):
    """An id is None where the ref does not exist."""

    old: str | None
    new: str | None
    ref: str


class Ruling(NamedTuple):
    branch: str
    # What is wrong with the update itself, whatever its commits hold.
    fault: str | None = None
    timeline: Timeline | None = None
    blocking: Sequence[Finding] = ()
    # Open errors that stop no push.
    tolerated: Sequence[Finding] = ()

    @property
    def refuses(self) -> bool:
        return bool(self.fault or self.blocking)


def rule_on_push(repository: Repository, updates: Sequence[Update]) -> list[Ruling]:
    branches = GuardedBranches(repository)
    pushed = []
    for update in updates:
        if update.ref.startswith(BRANCH_PREFIX):
            name = update.ref.removeprefix(BRANCH_PREFIX)
            pushed.append((branches.aliases.get(name, name), update))
    stand_ins = branches.stand_ins([name for name, update in pushed if update.new])
    branches.patterns += stand_ins
    rulings = [
        _rule_on(repository, branches, name, update)
        for name, update in pushed
        if branches.covers(name) and (update.new or name in branches.tips)
    ]
    if not any(ruling.refuses for ruling in rulings):
        # Or creating HEAD's branch later would take the guard off these.
        branches.remember(stand_ins)
    return rulings


def _rule_on(
    repository: Repository, branches: GuardedBranches, name: str, update: Update
) -> Ruling:
    old, new, _ = update
    if new is None:
        return Ruling(name, DELETES)
    # `old` is the pusher's word.
    if old != branches.tips.get(name):
        return Ruling(name, MOVED_MEANWHILE)
    if old and not repository.is_ancestor(old, new):
        return Ruling(name, REWINDS)
    # A new branch starts from what the other guarded ones have. Side branches vouch for nothing.
    known = [old] if old else list(branches.existing().values())
    timeline = replay_to_verify(repository, new, known, trusted=next(iter(known), None))
    if caveats := timeline.caveats():
        raise SoulkeepError(f"not all of {name} can be judged. {caveats[0].rstrip('.')}")
    blocking: list[Finding] = []
    tolerated: list[Finding] = []
    for finding in open_errors(trusted_outcomes(timeline)):
        record = timeline.records[finding.commit or ""]
        # Nobody could have followed the rules before there were any.
        is_early = not known and timeline.init and not timeline.is_since_init(record)
        if finding.rule == "secret" or not is_early:
            (tolerated if _is_a_backups_loss(record, finding) else blocking).append(finding)
    return Ruling(name, None, timeline, blocking, tolerated)


def _is_a_backups_loss(record: Record, finding: Finding) -> bool:
    """A backup could not answer for lost memory or log text, and history still has it."""
    if finding.rule != "content-lost" or not record.unattended:
        return False
    roles = [one.role for one in record.touches if join(one.workspace, one.name) == finding.path]
    return bool(roles) and not any(role in IDENTITY_ROLES for role in roles)
