"""Save, fetch, merge, verify and push."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import count_commits
from soulkeep.git.remote import (
    PushRejectedError,
    Upstream,
    fetch,
    push,
    remote_tips,
    remote_urls,
    upstream_of,
)
from soulkeep.git.repository import Repository
from soulkeep.git.write import CommitRefusedError, set_config, update_ref
from soulkeep.history.record import Record
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.trust import open_errors, trusted_outcomes
from soulkeep.operations.advance import IgnoreChanges, advance
from soulkeep.operations.approval.proposals import Proposal, exchange_proposals
from soulkeep.operations.conflicts import ConflictRecord, open_conflicts
from soulkeep.operations.destination import confirm, require_own_remote
from soulkeep.operations.erasure import clear_local_copies
from soulkeep.operations.notify.triggers import SYNC, backup_failed, backup_worked, start_sender
from soulkeep.operations.push_check import secrets_in_push
from soulkeep.operations.save import Saved, SaveRequest, obstacle_to_saving, save
from soulkeep.operations.sync.merge import combine
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.loss import CONTENT_LOST
from soulkeep.rules.model import Finding, Harm
from soulkeep.workspace.forgotten import forgotten_in
from soulkeep.workspace.paths import join
from soulkeep.workspace.policy import ERROR, SETTINGS_FILES
from soulkeep.workspace.roles import IDENTITY_ROLES, MEMORY
from soulkeep.workspace.workspace import Workspace

_ROUNDS = 8


def judge_incoming(
    repository: Repository, head: str, theirs: str, target: str
) -> tuple[list[Finding], list[Finding]]:
    """Find the open errors that keep `target` out, and those that only need telling.

    They are judged by this machine's policy, so that a commit cannot bring its own excuse. An error
    without a commit is in the merge of the two sides, which is then given up.
    """
    timeline = replay_to_verify(Workspace(repository), target, [head], trusted=head)
    if timeline.unreadable:
        raise SoulkeepError(f"what came in cannot be judged. {timeline.caveats()[0]}")
    blocking: list[Finding] = []
    others: list[Finding] = []
    of_merge: list[Finding] = []
    for finding in open_errors(trusted_outcomes(timeline)):
        record = timeline.records[finding.commit or ""]
        if record.id != target or target == theirs:
            (blocking if _harms_identity(record, finding) else others).append(finding)
        # The merge itself was made here, and says what it did. That is no approval.
        elif finding.harm is Harm.UNAPPROVED:
            of_merge.append(finding._replace(commit=None))
    return blocking or of_merge, others


def _harms_identity(record: Record, finding: Finding) -> bool:
    if finding.harm is Harm.SECRET or finding.path is None:
        return False
    if finding.harm is Harm.UNAPPROVED:
        return True
    roles = {join(touch.workspace, touch.name): touch.role for touch in record.touches}
    role = roles.get(finding.path)
    if finding.harm is Harm.PLANTED or finding.path in SETTINGS_FILES or role in IDENTITY_ROLES:
        return True
    # A backup could not answer for lost text, and history still has it.
    return role == MEMORY and not (finding.rule == CONTENT_LOST.id and record.unattended)


@dataclass
class Synced:
    """What a sync saved, received and sent, and what stopped it."""

    saved: Saved = field(default_factory=Saved)
    upstream: Upstream | None = None
    received: int = 0
    sent: int = 0
    conflicts: list[ConflictRecord] = field(default_factory=list)
    # Incoming errors: those that kept the commits out, and those that came in with them.
    blocking: Sequence[Finding] = ()
    left_open: list[Finding] = field(default_factory=list)
    ignoring: IgnoreChanges = field(default_factory=IgnoreChanges)
    # What kept the push back.
    secrets: Sequence[Finding] = ()
    # What waits for an owner.
    proposals: Sequence[Proposal] = ()
    failure: SoulkeepError | None = None


def sync(workspace: Workspace, remote: str | None, request: SaveRequest) -> Synced:
    """Save, then exchange commits with the remote. An error after the save goes in `failure`."""
    synced = Synced()
    # A lock of its own, so that a slow network never makes a save wait.
    with exclusive(workspace.repository, "sync"):
        try:
            synced.saved = save(workspace, request)
        except CommitRefusedError as error:
            # What was committed earlier can still travel.
            synced.failure = error
        if synced.saved.skipped:
            return synced
        try:
            workspace = workspace.fresh()
            _exchange(workspace, remote, synced)
            policy = workspace.policies.committed()
            if synced.upstream and policy.owners:
                synced.proposals = exchange_proposals(workspace, synced.upstream)
        except SoulkeepError as error:
            synced.failure = error
    _tell_owner(workspace.repository, synced)
    return synced


def _tell_owner(repository: Repository, synced: Synced) -> None:
    if errors := [*synced.blocking, *synced.secrets]:
        backup_failed(repository, SYNC, errors=errors)
    # The save has noted a refused commit.
    elif synced.failure and not isinstance(synced.failure, CommitRefusedError):
        backup_failed(repository, SYNC, str(synced.failure))
    else:
        backup_worked(repository, SYNC)
    start_sender(repository)


def _exchange(workspace: Workspace, remote: str | None, synced: Synced) -> None:
    repository = workspace.repository
    if obstacle := obstacle_to_saving(repository, needs_branch=True):
        raise SoulkeepError(obstacle, "Switch to a branch first.")
    upstream = synced.upstream = upstream_of(repository, remote)
    if upstream is None:
        hint = "Add one with `git remote add origin URL`, or name one: `soulkeep sync REMOTE`."
        raise SoulkeepError("there is no remote to sync with", hint)
    empty: list[str] | None = None
    for attempt in range(_ROUNDS):
        time.sleep(random.uniform(0, 0.2 * attempt))
        theirs = _fetch_unless_rewritten(repository, upstream)
        head = repository.head()
        # Before the merge, after which whatever the remote has would count as shared history.
        if empty is None and head and _has_news_for(repository, head, theirs):
            empty = require_own_remote(workspace, upstream.remote, head)
        if theirs and not _take_in(workspace, upstream, theirs, synced):
            if synced.blocking:
                return
            continue
        # Another session may have saved since.
        if (head := repository.head()) and head != theirs and empty is None:
            empty = require_own_remote(workspace, upstream.remote, head)
        if _send(workspace, upstream, head, theirs, synced):
            if synced.sent:
                confirm(repository, empty or ())
            return
    raise PushRejectedError(f"{upstream.name} moved on each of {_ROUNDS} tries", "Sync again.")


def _has_news_for(repository: Repository, head: str, theirs: str | None) -> bool:
    """Unrelated history does not count: the merge refuses it, with better advice."""
    return not theirs or repository.objects.merge_base(head, theirs) not in (head, None)


def _fetch_unless_rewritten(repository: Repository, upstream: Upstream) -> str | None:
    """Someone may have purged commits on purpose, and a merge would put them back."""
    before, head = repository.resolve(upstream.tracking_ref), repository.head()
    theirs = fetch(repository, upstream)
    shared = repository.objects.merge_base(before, head) if before and head else None
    if before and theirs and shared and not repository.is_ancestor(shared, theirs):
        # Put back, so that every sync says this until somebody decides.
        update_ref(repository, upstream.tracking_ref, before)
        raise SoulkeepError(
            f"{upstream.name} was rewritten, and has dropped commits that this machine has",
            "`git pull --rebase` drops them here too; `git fetch` and another sync put them back.",
        )
    return theirs


def _take_in(workspace: Workspace, upstream: Upstream, theirs: str, synced: Synced) -> bool:
    repository = workspace.repository
    with exclusive(repository):
        head = repository.head()
        if head is None:
            raise SoulkeepError("this branch has no commits", "Use `git clone` for a first copy.")
        if repository.is_ancestor(theirs, head):
            return True
        if obstacle := obstacle_to_saving(repository, needs_branch=True):
            raise SoulkeepError(obstacle, "Sync again when it is over.")
        workspace, target = workspace.fresh(), theirs
        if not repository.is_ancestor(head, theirs):
            target = combine(workspace, head, theirs, upstream.name)
        synced.blocking, left_open = judge_incoming(repository, head, theirs, target)
        known, hidden = open_conflicts(repository), forgotten_in(workspace).everywhere
        if synced.blocking or not advance(workspace, head, target, told=synced.ignoring):
            return False
        if (now := forgotten_in(workspace.fresh()).everywhere) and now.stamp != hidden.stamp:
            # Another clone forgot a fact everywhere, and this one has copies of its own.
            clear_local_copies(repository, now)
        records = open_conflicts(repository)
        synced.conflicts += [records[path] for path in records if path not in known]
    synced.received += count_commits(repository, theirs, head)
    synced.left_open += left_open
    return True


def _send(
    workspace: Workspace, upstream: Upstream, head: str | None, theirs: str | None, synced: Synced
) -> bool:
    repository = workspace.repository
    if head and head != theirs:
        known = [theirs] if theirs else []
        if found := secrets_in_push(workspace, [head], known):
            # Another branch there may have it already.
            url = "".join(remote_urls(repository, upstream.remote, push=True)[:1])
            known += remote_tips(repository, upstream.remote, url)
            found = secrets_in_push(workspace, [head], known)
        synced.secrets = [finding for finding in found if finding.severity == ERROR]
        if synced.secrets:
            return True
        if not push(repository, upstream, head):
            return False
        synced.sent = count_commits(repository, head, theirs)
        update_ref(repository, upstream.tracking_ref, head)
    branch = repository.branch()
    if head and not repository.config(f"branch.{branch}.remote"):
        set_config(repository, f"branch.{branch}.merge", f"refs/heads/{upstream.branch}")
        set_config(repository, f"branch.{branch}.remote", upstream.remote)
    return True
