"""Getting proposals from one machine to another. Failing at it loses nothing."""

from soulkeep.errors import SoulkeepError
from soulkeep.git.remote import Upstream, push, run_remote
from soulkeep.git.repository import Repository
from soulkeep.git.write import write
from soulkeep.keep.approval.proposals import BRANCHES, Proposal, pending_proposals
from soulkeep.keep.secrets.unpushed import unpushed_secrets
from soulkeep.keep.syncing.destination import UnconfirmedRemoteError, confirm, require_own_remote
from soulkeep.workspace.policy import ERROR

_FETCH_SECONDS = 30


def fetch_proposals(repository: Repository, remote: str) -> bool:
    refspec = f"+refs/heads/{BRANCHES}*:refs/remotes/{remote}/{BRANCHES}*"
    options = ("-q", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head")
    try:
        arguments = ("fetch", *options, "--no-recurse-submodules", "--", remote, refspec)
        return not run_remote(repository, *arguments, seconds=_FETCH_SECONDS)[0]
    except SoulkeepError:
        return False


def send_proposal(repository: Repository, upstream: Upstream, proposal: Proposal) -> str | None:
    """Why it could not be sent, if it could not."""
    target = Upstream(upstream.remote, BRANCHES + proposal.name)
    known = list(filter(None, [repository.resolve(upstream.tracking_ref)]))
    try:
        if any(
            one.severity == ERROR for one in unpushed_secrets(repository, proposal.commit, known)
        ):
            return (
                "a commit under it holds a secret. Redact that, or have an owner run "
                "`soulkeep secrets allow` on their own machine."
            )
        empty = require_own_remote(repository, upstream.remote, proposal.commit)
        if not push(repository, target, proposal.commit):
            return f"{target.name} has other commits"
        confirm(repository, empty)
        write(repository, "update-ref", target.tracking_ref, proposal.commit)
    except UnconfirmedRemoteError as error:
        return error.with_hint()
    except SoulkeepError as error:
        return str(error)
    return None


def exchange_proposals(repository: Repository, upstream: Upstream) -> list[Proposal]:
    """For `sync`. Returns those that wait for an owner."""
    fetch_proposals(repository, upstream.remote)
    pending = pending_proposals(repository)
    for at, proposal in enumerate(pending):
        if all(ref.startswith("refs/heads/") for ref in proposal.refs):
            failure = send_proposal(repository, upstream, proposal)
            pending[at] = proposal._replace(unsent=failure or "")
    return pending
