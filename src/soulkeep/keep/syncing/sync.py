"""Save, fetch, merge, verify and push."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from soulkeep.errors import SoulkeepError
from soulkeep.git.advertised import remote_tips
from soulkeep.git.lookups import count_commits
from soulkeep.git.remote import PushRejectedError, Upstream, fetch, push, upstream_of
from soulkeep.git.repository import Repository
from soulkeep.git.write import CommitRefusedError, write
from soulkeep.keep.approval.exchange import exchange_proposals
from soulkeep.keep.approval.proposals import Proposal
from soulkeep.keep.lock import exclusive
from soulkeep.keep.saving.save import Request, Saved, obstacle_to_saving, save
from soulkeep.keep.secrets.unpushed import unpushed_secrets
from soulkeep.keep.syncing.advance import IgnoreChanges, advance
from soulkeep.keep.syncing.combine import combine
from soulkeep.keep.syncing.conflicts import ConflictRecord, open_conflicts
from soulkeep.keep.syncing.destination import confirm, require_own_remote
from soulkeep.keep.syncing.incoming import judge_incoming
from soulkeep.rules.change import Reader
from soulkeep.rules.model import Finding
from soulkeep.workspace.policy import ERROR

_ROUNDS = 8


@dataclass
class Synced:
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


def sync(repository: Repository, remote: str | None, request: Request) -> Synced:
    """What went wrong after the save is in `failure`, so that the save is still reported."""
    synced = Synced()
    # A lock of its own, so that a slow network never makes a save wait.
    with exclusive(repository, "sync"):
        try:
            synced.saved = save(repository, request)
        except CommitRefusedError as error:
            # What was committed earlier can still travel.
            synced.failure = error
        if synced.saved.skipped:
            return synced
        try:
            _exchange(repository, remote, synced)
            policy = Reader(repository).policies.committed()
            if synced.upstream and policy.owners:
                synced.proposals = exchange_proposals(repository, synced.upstream)
        except SoulkeepError as error:
            synced.failure = error
    return synced


def _exchange(repository: Repository, remote: str | None, synced: Synced) -> None:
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
            empty = require_own_remote(repository, upstream.remote, head)
        if theirs and not _take_in(repository, upstream, theirs, synced):
            if synced.blocking:
                return
            continue
        # Another session may have saved since.
        if (head := repository.head()) and head != theirs and empty is None:
            empty = require_own_remote(repository, upstream.remote, head)
        if _send(repository, upstream, head, theirs, synced):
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
        write(repository, "update-ref", upstream.tracking_ref, before)
        raise SoulkeepError(
            f"{upstream.name} was rewritten, and has dropped commits that this machine has",
            "`git pull --rebase` drops them here too; `git fetch` and another sync put them back.",
        )
    return theirs


def _take_in(repository: Repository, upstream: Upstream, theirs: str, synced: Synced) -> bool:
    with exclusive(repository):
        head = repository.head()
        if head is None:
            raise SoulkeepError("this branch has no commits", "Use `git clone` for a first copy.")
        if repository.is_ancestor(theirs, head):
            return True
        if obstacle := obstacle_to_saving(repository, needs_branch=True):
            raise SoulkeepError(obstacle, "Sync again when it is over.")
        target = theirs
        if not repository.is_ancestor(head, theirs):
            target = combine(Reader(repository), head, theirs, upstream.name)
        synced.blocking, left_open = judge_incoming(repository, head, theirs, target)
        known = open_conflicts(repository)
        if synced.blocking or not advance(repository, head, target, told=synced.ignoring):
            return False
        synced.conflicts += [
            one for at, one in open_conflicts(repository).items() if at not in known
        ]
    synced.received += count_commits(repository, theirs, head)
    synced.left_open += left_open
    return True


def _send(
    repository: Repository, upstream: Upstream, head: str | None, theirs: str | None, synced: Synced
) -> bool:
    if head and head != theirs:
        known = [theirs] if theirs else []
        if found := unpushed_secrets(repository, head, known):
            # Another branch there may have it already.
            url = repository.ask("remote", "get-url", "--push", "--", upstream.remote) or ""
            found = unpushed_secrets(
                repository, head, known + remote_tips(repository, upstream.remote, url)
            )
        synced.secrets = [finding for finding in found if finding.severity == ERROR]
        if synced.secrets:
            return True
        if not push(repository, upstream, head):
            return False
        synced.sent = count_commits(repository, head, theirs)
        write(repository, "update-ref", upstream.tracking_ref, head)
    branch = repository.branch()
    if head and not repository.config(f"branch.{branch}.remote"):
        write(repository, "config", f"branch.{branch}.merge", f"refs/heads/{upstream.branch}")
        write(repository, "config", f"branch.{branch}.remote", upstream.remote)
    return True
