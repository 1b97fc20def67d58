"""`approve` and `reject`: the commits that record an owner's answer."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.diff import Delta, diff_trees, merge_cleanly
from soulkeep.git.objects import FILE_MODE, TREE_MODE, Entry
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners, sign, signer
from soulkeep.git.worktree import require_no_conflicts, staged_tree, tree_of_entries, tree_with
from soulkeep.git.write import commit_tree, delete_ref, stage, store
from soulkeep.history.replay import before_init, replay_to_verify
from soulkeep.history.trust import other_judges
from soulkeep.operations.advance import advance
from soulkeep.operations.approval.proposals import (
    APPROVED,
    REJECTION_VERSION,
    REJECTIONS_FOLDER,
    Proposal,
    approvals_at,
    pending_proposals,
)
from soulkeep.operations.approval.propose import changed_within, ready_head, require_valid_files
from soulkeep.operations.committing import require_passing
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.approval.parts import PartChange, View, steps_between
from soulkeep.rules.approval.records import BRANCHES, NAMESPACE, Approval
from soulkeep.rules.approval.rule import approval_of
from soulkeep.rules.approval.settling import deciding_owners, policy_behind, subject_of
from soulkeep.rules.change import Change, next_parents
from soulkeep.rules.message import Message, is_filled_in
from soulkeep.rules.model import Finding, Harm
from soulkeep.text.safe import count, excerpt, listing, printable
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.paths import contains
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import inside_work_tree

LIST_HINT = "`soulkeep approve` lists what waits."


class Offer(NamedTuple):
    """A change that is shown to an owner, to be signed."""

    head: str
    # The files as they would be committed, without the record.
    tree: str
    steps: Sequence[PartChange]
    # Every file that the owner is to see, from its last approved version.
    shown: Sequence[Delta]
    owners: Owners
    proposal: Proposal | None = None
    # For a merge or a rebase that has stopped, the parents of the commit that it is about to make.
    pending_parents: Sequence[str] = ()


def unapproved_findings(
    repository: Repository, head: str, trusted: str | None = None
) -> list[Finding]:
    """List the changes that still lack approval, oldest first, using no cache."""
    start = [trusted] if trusted else before_init(repository, head)
    if start is None:
        return []
    timeline = replay_to_verify(Workspace(repository), head, start, trusted=trusted)
    return [
        outcome.finding
        for record in timeline.records.values()
        for outcome in timeline.outcomes(record)
        if outcome.how is None and outcome.finding.harm is Harm.UNAPPROVED
    ]


def _offer_proposal(workspace: Workspace, head: str, proposal: Proposal) -> Offer:
    tree = workspace.repository.tree_of(head)
    now = Change.between(workspace, [head], tree)
    entries = {delta.path: _on_top(now, proposal, delta) for delta in proposal.deltas}
    merged = tree_of_entries(workspace.repository, entries, tree)
    return _offer(Change.between(workspace, [head], merged))._replace(proposal=proposal)


def offer_edit(workspace: Workspace, head: str, paths: Sequence[str]) -> Offer:
    """Offer these files as they are on disk."""
    require_valid_files(Change.unstaged(workspace, paths))
    return _offer(Change.between(workspace, [head], tree_with(workspace.repository, paths, False)))


def _offer_staged(workspace: Workspace) -> Offer:
    """What a merge, rebase or cherry-pick that has stopped is about to commit."""
    require_no_conflicts(workspace.repository)
    change = Change.between(workspace, next_parents(workspace), staged_tree(workspace.repository))
    offer = _offer(change)
    return offer._replace(shown=_shown(offer.steps, ()), pending_parents=change.parents)


def _offer(change: Change) -> Offer:
    require_valid_files(change)
    assert change.tree
    approval = approval_of(change)
    missing = approval.missing if approval else {}
    steps = [step._replace(old=approved) for step, approved in missing.items()]
    shown = _shown(steps, change.deltas)
    owners = approval.policy.owners if approval else {}
    return Offer(change.parents[0], change.tree, steps, shown, owners)


def _offer_committed(
    workspace: Workspace, head: str, wanted: Sequence[Finding], still_open: Sequence[Finding]
) -> Offer:
    """The files as they are now, against what was last approved."""
    repository, paths = workspace.repository, {finding.path for finding in wanted}
    tree = repository.tree_of(head)
    assert tree
    findings = [finding for finding in still_open if finding.path in paths]
    steps = []
    for finding in findings:
        policy = policy_behind(workspace, finding)
        (part, approved), now = subject_of(finding), View(workspace, policy, tree)
        steps.append(PartChange(part, approved, now.content(part)))
        if finding.path == POLICY_PATH:
            # What came after it was judged by a policy that nobody approved.
            parents = workspace.objects.commit(finding.commit or "").parents
            then = repository.tree_of(next(iter(parents), None))
            since = diff_trees(workspace.objects, then, tree)
            steps += steps_between(View(workspace, policy, then), now, since)
    steps = list({(step.part, step.old.digest): step for step in steps}.values())
    owners = deciding_owners(Change.between(workspace, [head], tree), findings[0], still_open)
    return Offer(head, tree, steps, _shown(steps, ()), owners)


def _shown(steps: Sequence[PartChange], deltas: Sequence[Delta]) -> list[Delta]:
    signed = [Delta(step.part.path, step.old.entry, step.new.entry) for step in steps]
    paths = {delta.path for delta in signed}
    return [*dict.fromkeys(signed), *(delta for delta in deltas if delta.path not in paths)]


def _on_top(now: Change, proposal: Proposal, delta: Delta) -> Entry | None:
    """The proposed file, with whatever has happened to it since."""
    objects, repository = now.workspace.objects, now.workspace.repository
    ours = objects.lookup(now.tree, delta.path)
    if ours and ours.mode == TREE_MODE:
        # The proposal makes a file of this folder, and has its own deltas for what is inside.
        ours = None
    if ours in (delta.old, delta.new):
        return delta.new
    sides = [side for side in (delta.old, ours, delta.new) if side and side.mode.startswith("100")]
    if len(sides) == 3:
        base, mine, theirs = (objects.read(entry.id) for entry in sides)
        data = merge_cleanly(repository, base, mine, theirs)
        if data is None and (place := now.old_layout.place(delta.path)):
            merged = merge_file(place.role, base, mine, theirs, path=delta.path)
            data = merged.data if merged and not merged.conflicts else None
        if data is not None:
            return Entry(sides[2].mode, store(repository, "blob", data))
    if repository.is_ancestor(now.parents[0], proposal.commit):
        raise RefusalError(
            f"{proposal.name} builds on a newer {delta.path} than this branch has",
            "Run `soulkeep sync` where it was proposed, and then here.",
        )
    raise RefusalError(
        f"{delta.path} has changed since {proposal.name} was made, and the two clash",
        f'Run `soulkeep reject {proposal.name} -m "out of date"`, and have it proposed again.',
    )


def approve(workspace: Workspace, offer: Offer, key_file: str, why: str) -> tuple[str, str | None]:
    """Sign and commit an offer. Returns the owner, and the commit unless git has yet to make it."""
    repository, workspace = workspace.repository, workspace.fresh()
    tips = offer.pending_parents or [offer.head]
    name = offer.proposal.name if offer.proposal else ""
    # Outside the lock, since a passphrase can take a while.
    approval, owner = signed_approval(
        workspace, tips, offer.steps, why, name, key_file, offer.owners
    )
    with exclusive(repository):
        if offer.pending_parents:
            _stage(repository, approval)
            return owner, None
        head = ready_head(repository)
        tree = _onto_head(workspace, offer, head)
        tree = with_record(repository, tree, approval.path, approval.serialise())
        paths = list(dict.fromkeys(delta.path for delta in offer.shown))
        reason = f"{why} (approved by {excerpt(owner, 80)})"
        lines = [f"Disclosure: {printable(path)}: {reason}" for path in paths]
        commit = land(workspace, head, tree, "\n".join([_subject(paths), "", *lines, ""]))
        if offer.proposal:
            _delete_branches(repository, offer.proposal)
    return owner, commit


def signed_approval(
    workspace: Workspace,
    tips: Sequence[str],
    steps: Sequence[PartChange],
    why: str,
    name: str,
    key_file: str,
    owners: Owners,
) -> tuple[Approval, str]:
    """Return the record that approves these steps, and the owner who signed it."""
    numbers = (approval.number for tip in tips for approval in approvals_at(workspace, tip))
    number = 1 + max(numbers, default=0)
    changes = [(*step.part, step.old.digest, step.new.digest) for step in steps]
    approval = Approval(number, int(time.time()), why, name, changes)
    approval = approval._replace(signature=sign(approval.payload, NAMESPACE, key_file))
    owner = signer(approval.payload, approval.signature, NAMESPACE, owners)
    if owner is None:
        hint = f"The owners are: {listing(list(owners), 8)}. Pass one's key with --key."
        raise RefusalError(f"{key_file} is not an owner's key, so nothing was approved", hint)
    return approval, owner


def _stage(repository: Repository, approval: Approval) -> None:
    write_atomically(inside_work_tree(repository, approval.path), approval.serialise())
    stage(repository, [approval.path])


def _delete_branches(repository: Repository, proposal: Proposal) -> None:
    for ref in proposal.refs:
        if ref.startswith("refs/heads/") and ref != f"refs/heads/{repository.branch()}":
            with suppress(GitError):
                delete_ref(repository, ref, proposal.commit)


def _subject(paths: list[str]) -> str:
    subject = f"Approve the change to {', '.join(paths)}"
    # A file's name can read like a claim.
    is_plain = paths and len(subject) <= 72 and subject.isprintable() and not Message(subject).claim
    return subject if is_plain else f"Approve a change to {count(len(paths), 'file')}"


def _onto_head(workspace: Workspace, offer: Offer, head: str) -> str:
    """A backup may have committed while the owner was reading. Other files do not matter."""
    repository = workspace.repository
    before, now = repository.tree_of(offer.head), repository.tree_of(head)
    moved = {delta.path for delta in diff_trees(workspace.objects, before, now)}
    if clash := sorted(moved.intersection(delta.path for delta in offer.shown)):
        raise SoulkeepError(f"{listing(clash)} was committed meanwhile", "Run approve again.")
    deltas = diff_trees(workspace.objects, before, offer.tree)
    return tree_of_entries(repository, {delta.path: delta.new for delta in deltas}, now)


def reject(workspace: Workspace, proposal: Proposal, why: str) -> str:
    """Commit a refusal, which so reaches the agent's machine. The proposal's branch stays."""
    repository, workspace = workspace.repository, workspace.fresh()
    if proposal.status == APPROVED:
        hint = "To take it back, edit the file and run `soulkeep approve PATH`."
        raise SoulkeepError(f"{proposal.name} is applied already", hint)
    if why.strip() and not is_filled_in(why):
        raise SoulkeepError("the reason is empty", "Say with -m why, or leave -m out.")
    fields = {
        "version": REJECTION_VERSION,
        "proposal": proposal.name,
        "commit": proposal.commit,
        "time": int(time.time()),
        "why": why,
    }
    path, data = f"{REJECTIONS_FOLDER}{proposal.name}.json", json.dumps(fields, indent=2) + "\n"
    with exclusive(repository):
        head = ready_head(repository)
        tree = with_record(repository, repository.objects.commit(head).tree, path, data.encode())
        return land(workspace, head, tree, f"chore: reject proposal {proposal.commit[:7]}\n")


def with_record(repository: Repository, tree: str, path: str, data: bytes) -> str:
    """Return the tree with one more file."""
    entry = Entry(FILE_MODE, store(repository, "blob", data))
    return tree_of_entries(repository, {path: entry}, tree)


def land(workspace: Workspace, head: str, tree: str, message: str) -> str:
    """Commit a tree if the judge passes it, and bring it into the files, keeping their edits."""
    require_passing(Change.pending(workspace, [head], tree, message))
    commit = commit_tree(workspace.repository, tree, [head], message)
    if not advance(workspace, head, commit):
        raise SoulkeepError("another commit came in between", "`soulkeep save` finishes this one.")
    return commit


def chosen_offer(
    workspace: Workspace,
    names: Sequence[str],
    paths: Sequence[str],
    find_proposal: Callable[[str], Proposal | None],
) -> Offer:
    """Work out what `approve NAMES` means. `paths` are the names as paths from the top."""
    repository, workspace = workspace.repository, workspace.fresh()
    if operation_in_progress(repository):
        offer = _offer_staged(workspace)
        if any(contains(path, step.part.path) for path in paths for step in offer.steps):
            return offer
    head = ready_head(repository)
    if edited := changed_within(repository, paths):
        offer = offer_edit(workspace, head, edited)
        if not _with_owners(offer).steps:
            problem = f"the change to {listing(edited)} needs no approval"
            raise SoulkeepError(problem, "Run `soulkeep save`.")
        return offer
    commits = set(map(repository.resolve, names))
    is_tracked = any(workspace.objects.lookup(repository.tree_of(head), path) for path in paths)
    is_name = len(names) == 1 and not is_tracked and (None in commits or BRANCHES in names[0])
    if is_name and (proposal := find_proposal(names[0])):
        if proposal.status == APPROVED:
            raise SoulkeepError(f"{proposal.name} is applied already", LIST_HINT)
        return _with_owners(_offer_proposal(workspace, head, proposal))
    if offer_made := _of_commits(workspace, head, sorted(filter(None, commits)), paths):
        return offer_made
    # Never signed by its path: the agent could have put another text there since the owner looked.
    for waiting in pending_proposals(workspace):
        if any(contains(path, proposed) for path in paths for proposed in waiting.paths):
            problem = f"the change to {listing(waiting.paths)} waits as a proposal"
            raise SoulkeepError(problem, f"Name it: `soulkeep approve {waiting.name}`.")
    hint = f"{LIST_HINT} A commit from another machine has to be pulled first."
    raise SoulkeepError(f"nothing waits for approval under {listing(list(names))}", hint)


def _of_commits(
    workspace: Workspace, head: str, commits: Sequence[str], paths: Sequence[str]
) -> Offer | None:
    """A branch from before the protection sees no error in what its upstream refuses."""
    repository = workspace.repository
    others = (tip for commit in commits for tip in other_judges(repository, commit))
    for trusted in chain([None], others):
        still_open = unapproved_findings(repository, head, trusted)
        wanted = [
            finding
            for finding in still_open
            if finding.commit in commits
            or any(contains(path, finding.path or "") for path in paths)
        ]
        if wanted:
            return _offer_committed(workspace.fresh(trusted), head, wanted, still_open)
    return None


def _with_owners(offer: Offer) -> Offer:
    if not offer.owners:
        hint = f"Add `owners` to {POLICY_PATH}, and commit it with `soulkeep save`."
        raise SoulkeepError("the committed policy lists no owners", hint)
    return offer
