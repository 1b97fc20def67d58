"""Which offer the names after `approve` stand for."""

from collections.abc import Callable, Sequence
from itertools import chain

from soulkeep.errors import SoulkeepError
from soulkeep.git.pending import operation_in_progress
from soulkeep.keep.approval.offer import (
    Offer,
    offer_committed,
    offer_edit,
    offer_proposal,
    offer_staged,
    unapproved_findings,
)
from soulkeep.keep.approval.proposals import APPROVED, BRANCHES, Proposal, pending_proposals
from soulkeep.keep.approval.readiness import changed_within, ready_head
from soulkeep.keep.judges import other_judges
from soulkeep.rules.change import Reader
from soulkeep.text.safe import listing
from soulkeep.workspace.layout import contains
from soulkeep.workspace.policy import POLICY_PATH

LIST_HINT = "`soulkeep approve` lists what waits."


def chosen_offer(
    reader: Reader,
    names: Sequence[str],
    paths: Sequence[str],
    find_proposal: Callable[[str], Proposal | None],
) -> Offer:
    """`paths` are the names as paths from the top."""
    repository = reader.repository
    if operation_in_progress(repository):
        offer = offer_staged(reader)
        if any(contains(path, step.part.path) for path in paths for step in offer.steps):
            return offer
    head = ready_head(repository)
    if edited := changed_within(repository, paths):
        offer = offer_edit(reader, head, edited)
        if not _with_owners(offer).steps:
            problem = f"the change to {listing(edited)} needs no approval"
            raise SoulkeepError(problem, "Run `soulkeep save`.")
        return offer
    commits = set(map(repository.resolve, names))
    is_tracked = any(reader.objects.lookup(repository.tree_of(head), path) for path in paths)
    is_name = len(names) == 1 and not is_tracked and (None in commits or BRANCHES in names[0])
    if is_name and (proposal := find_proposal(names[0])):
        if proposal.status == APPROVED:
            raise SoulkeepError(f"{proposal.name} is applied already", LIST_HINT)
        return _with_owners(offer_proposal(reader, head, proposal))
    if offer_made := _of_commits(reader, head, sorted(filter(None, commits)), paths):
        return offer_made
    # Never signed by its path: the agent could have put another text there since the owner looked.
    for one in pending_proposals(repository):
        if any(contains(path, proposed) for path in paths for proposed in one.paths):
            problem = f"the change to {listing(one.paths)} waits as a proposal"
            raise SoulkeepError(problem, f"Name it: `soulkeep approve {one.name}`.")
    hint = f"{LIST_HINT} A commit from another machine has to be pulled first."
    raise SoulkeepError(f"nothing waits for approval under {listing(list(names))}", hint)


def _of_commits(
    reader: Reader, head: str, commits: Sequence[str], paths: Sequence[str]
) -> Offer | None:
    """A branch from before the protection sees no error in what its upstream refuses."""
    repository = reader.repository
    others = (tip for commit in commits for tip in other_judges(repository, commit))
    for trusted in chain([None], others):
        still_open = unapproved_findings(repository, head, trusted)
        wanted = [
            one
            for one in still_open
            if one.commit in commits or any(contains(path, one.path or "") for path in paths)
        ]
        if wanted:
            reader.trusted = trusted
            return offer_committed(reader, head, wanted, still_open)
    return None


def _with_owners(offer: Offer) -> Offer:
    if not offer.owners:
        hint = f"Add `owners` to {POLICY_PATH}, and commit it with `soulkeep save`."
        raise SoulkeepError("the committed policy lists no owners", hint)
    return offer
