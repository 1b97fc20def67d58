"""What an owner is asked to sign: a proposal, their own edit, or a commit that nobody approved."""

from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.errors import RefusalError
from soulkeep.git.diff import Delta, diff_trees, merge_cleanly
from soulkeep.git.index import staged_tree, tree_of_entries, tree_with
from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners
from soulkeep.git.storing import store
from soulkeep.history.replay import before_init, replay_to_verify
from soulkeep.keep.approval.proposals import Proposal
from soulkeep.keep.approval.readiness import require_sound
from soulkeep.keep.committing import require_no_conflicts
from soulkeep.rules.approval.parts import Step, View, steps_between
from soulkeep.rules.approval.settling import deciding_owners, policy_behind, subject_of
from soulkeep.rules.change import Change, Reader
from soulkeep.rules.model import Finding
from soulkeep.rules.staged import next_parents
from soulkeep.rules.unstaged import unstaged_change
from soulkeep.workspace.merging import merge_file
from soulkeep.workspace.policy import POLICY_PATH


class Offer(NamedTuple):
    head: str
    # The files as they would be committed, without the record.
    tree: str
    steps: Sequence[Step]
    # Every file that the owner is to see, from its last approved version.
    shown: Sequence[Delta]
    owners: Owners
    proposal: Proposal | None = None
    # For a merge or a rebase that has stopped, the parents of the commit that it is about to make.
    pending_parents: Sequence[str] = ()


def unapproved_findings(
    repository: Repository, head: str, trusted: str | None = None
) -> list[Finding]:
    """The open `approval-missing` findings, oldest first. Not from a cache: the agent writes it."""
    start = [trusted] if trusted else before_init(repository, head)
    if start is None:
        return []
    timeline = replay_to_verify(repository, head, start, trusted=trusted)
    return [
        outcome.finding
        for record in timeline.records.values()
        for outcome in timeline.outcomes(record)
        if outcome.how is None and outcome.finding.rule == "approval-missing"
    ]


def offer_proposal(reader: Reader, head: str, proposal: Proposal) -> Offer:
    tree = reader.repository.tree_of(head)
    now = Change(reader, [head], tree, "")
    entries = {delta.path: _on_top(now, proposal, delta) for delta in proposal.deltas}
    merged = tree_of_entries(reader.repository, entries, tree)
    return _offer(Change(reader, [head], merged, ""))._replace(proposal=proposal)


def offer_edit(reader: Reader, head: str, paths: Sequence[str]) -> Offer:
    require_sound(unstaged_change(reader, paths))
    return _offer(Change(reader, [head], tree_with(reader.repository, paths, False), ""))


def offer_staged(reader: Reader) -> Offer:
    """What a merge, rebase or cherry-pick that has stopped is about to commit."""
    require_no_conflicts(reader.repository)
    change = Change(reader, next_parents(reader), staged_tree(reader.repository), "")
    offer = _offer(change)
    return offer._replace(shown=_shown(offer.steps, ()), pending_parents=change.parents)


def _offer(change: Change) -> Offer:
    require_sound(change)
    assert change.tree
    standing = change.approval
    missing = standing.missing if standing else {}
    steps = [step._replace(old=approved) for step, approved in missing.items()]
    shown = _shown(steps, change.deltas)
    owners = standing.policy.owners if standing else {}
    return Offer(change.parents[0], change.tree, steps, shown, owners)


def offer_committed(
    reader: Reader, head: str, wanted: Sequence[Finding], still_open: Sequence[Finding]
) -> Offer:
    """The files as they are now, against what was last approved."""
    repository, paths = reader.repository, {finding.path for finding in wanted}
    tree = repository.tree_of(head)
    assert tree
    findings = [one for one in still_open if one.path in paths]
    steps = []
    for finding in findings:
        policy = policy_behind(reader, finding)
        (part, approved), now = subject_of(finding), View(reader, policy, tree)
        steps.append(Step(part, approved, now.content(part)))
        if finding.path == POLICY_PATH:
            # What came after it was judged by a policy that nobody approved.
            parents = reader.objects.commit(finding.commit or "").parents
            then = repository.tree_of(next(iter(parents), None))
            since = diff_trees(reader.objects, then, tree)
            steps += steps_between(View(reader, policy, then), now, since)
    steps = list({(step.part, step.old.digest): step for step in steps}.values())
    owners = deciding_owners(Change(reader, [head], tree, ""), findings[0], still_open)
    return Offer(head, tree, steps, _shown(steps, ()), owners)


def _shown(steps: Sequence[Step], deltas: Sequence[Delta]) -> list[Delta]:
    signed = [Delta(step.part.path, step.old.entry, step.new.entry) for step in steps]
    paths = {delta.path for delta in signed}
    return [*dict.fromkeys(signed), *(delta for delta in deltas if delta.path not in paths)]


def _on_top(now: Change, proposal: Proposal, delta: Delta) -> Entry | None:
    """The proposed file, with whatever has happened to it since."""
    objects, repository = now.reader.objects, now.reader.repository
    ours = objects.lookup(now.tree, delta.path)
    if ours and ours.mode == TREE_MODE:
        # The proposal makes a file of this folder, and has its own deltas for what is inside.
        ours = None
    if ours in (delta.old, delta.new):
        return delta.new
    sides = [one for one in (delta.old, ours, delta.new) if one and one.mode.startswith("100")]
    if len(sides) == 3:
        base, mine, theirs = (objects.read(one.id) for one in sides)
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
