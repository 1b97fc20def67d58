"""The owner's answers to items: one commit, with the record and whatever it undoes."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import Entry
from soulkeep.git.signatures import signing_key
from soulkeep.git.worktree import tree_of_entries
from soulkeep.history.noting import full_record
from soulkeep.history.record import Record
from soulkeep.history.reviews import (
    KEPT,
    OWNER_REVERTS,
    REVERTED,
    Acknowledgement,
    Acknowledgements,
    Answer,
)
from soulkeep.history.timeline import Timeline
from soulkeep.insight.acknowledgements import Unread, loss_step, step_of
from soulkeep.insight.inbox import signed
from soulkeep.insight.items import UNPROVEN, Item
from soulkeep.insight.reverting import undone
from soulkeep.operations.approval.decide import land, signed_approval, with_record
from soulkeep.operations.approval.propose import ready_head
from soulkeep.operations.committing import disclosure_lines
from soulkeep.operations.held import hold
from soulkeep.operations.settle import settling_lines
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.approval.rule import APPROVAL_MISSING, approval_of
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.model import Finding, Harm
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.workspace.paths import contains
from soulkeep.workspace.workspace import Workspace

# Planted text and broken data need more than a word on the statements around them.
_ANSWERABLE = (Harm.LOSS, Harm.BOUNDARY, Harm.SOUL, Harm.POLICY, Harm.PROBE)
_SHORTEST_ID = 4
_LONGEST_REASON = 1000
_LIST_HINT = "`soulkeep review` lists the items that wait."


class Decision(NamedTuple):
    """What the owner says to one item."""

    item: Item
    # KEPT or REVERTED.
    decision: str
    why: str = ""


def find_item(timeline: Timeline, items: Sequence[Item], typed: str) -> Item:
    """Return the item that has this id, or whose id starts so."""
    start = typed.strip().lower()
    found = [item for item in items if item.id.startswith(start)]
    if len(start) < _SHORTEST_ID:
        raise SoulkeepError(f'"{typed}" is too short to be an id', _LIST_HINT)
    if len(found) > 1:
        names = listing([item.id for item in found], 5)
        raise SoulkeepError(f"{typed} could be any of {names}", "Give the whole id.")
    if found:
        return found[0]
    known = Acknowledgements(timeline.workspace.repository, timeline.tip)
    for record in known.stored:
        for earlier in record.answers:
            if earlier.id.startswith(start) and known.verified(record):
                raise SoulkeepError(f"{earlier.id} was already {earlier.decision}", _LIST_HINT)
    hint = f"It may have been acknowledged, or have changed again. {_LIST_HINT}"
    raise SoulkeepError(f'no item has the id "{typed}"', hint)


def answer(
    timeline: Timeline, items: Sequence[Item], decisions: Sequence[Decision], key: str | None
) -> Acknowledgement:
    """Commit the decisions on some of `items`, and nothing else that is staged or unsaved."""
    workspace = timeline.workspace.fresh()
    repository = workspace.repository
    decisions = [at._replace(why=excerpt(at.why, _LONGEST_REASON)) for at in decisions]
    reverts = [at for at in decisions if at.decision == REVERTED]
    reverted, answered = ({at.item.id for at in group} for group in (reverts, decisions))
    staying = [item for item in items if item.id not in reverted]
    files = undone(timeline, [at.item for at in reverts], staying)
    waiting = [item for item in items if item.id not in answered]
    message = _message(decisions, files, _settlements(timeline, decisions, waiting))
    steps = [step for at in decisions for step in (*at.item.steps, *at.item.lost_steps)]
    records = {}
    if files:
        tree = tree_of_entries(repository, files, timeline.main_line[-1].tree)
        change = Change.pending(workspace, [timeline.tip], tree, message)
        steps += _own_steps(timeline, change)
        records = _approval(change, reverts[0].why, key)
    answers = [_answer(decision, waiting) for decision in decisions]
    record = Acknowledgement(timeline.tip, int(time.time()), None, steps, answers=answers)
    # Before the lock: a passphrase can take long, and backups wait for the lock.
    record = signed(repository, timeline.tip, record, key)
    with exclusive(repository):
        head = ready_head(repository)
        tree = tree_of_entries(repository, files, repository.tree_of(head))
        replaced = _replaced(workspace, timeline.tip, head, files)
        for path, data in {**records, record.path: record.stored}.items():
            tree = with_record(repository, tree, path, data)
        hold(repository, replaced, f"Before the owner reverted {listing(sorted(reverted), 5)}")
        land(workspace, head, tree, message)
    return record


def _answer(decision: Decision, waiting: Sequence[Item]) -> Answer:
    item = decision.item
    still_open = {
        commit for other in waiting if other.path == item.path for commit in other.commits
    }
    commits = " ".join(commit for commit in item.commits if commit not in still_open)
    place = item.workspace, item.path
    return Answer(item.id, decision.decision, *place, item.message, decision.why, commits)


def _is_behind(finding: Finding, item: Item) -> bool:
    paths = [item.path, *(gone.old_path for gone in item.lost)]
    paths += [path for _, change in item.links for path in (change.path, change.old_path)]
    is_its_file = any(contains(path, finding.path or "") for path in paths)
    return item.kind != UNPROVEN and finding.commit in item.commits and is_its_file


def _settlements(
    timeline: Timeline, decisions: Sequence[Decision], waiting: Sequence[Item]
) -> list[str]:
    """Lines that settle each change that lacked only a reason, once all its items are answered."""
    errors = [outcome.finding for outcome in timeline.unsettled()]
    by_reason: dict[str, list[Finding]] = {}
    for error in errors:
        if error.harm not in _ANSWERABLE or any(_is_behind(error, at) for at in waiting):
            continue
        own = [at for at in decisions if _is_behind(error, at.item)]
        told = (f"{at.decision} by the owner" + f": {at.why}" * bool(at.why) for at in own)
        if why := "; ".join(dict.fromkeys(told)):
            by_reason.setdefault(why, []).append(error)
    repository = timeline.workspace.repository
    lines = (settling_lines(repository, found, errors, why) for why, found in by_reason.items())
    return list(dict.fromkeys(line for some in lines for line in some))


def _subject(decisions: Sequence[Decision]) -> str:
    """It quotes none of the agent's words, which could read as a claim or be forgotten later."""
    reverted = [at.item for at in decisions if at.decision == REVERTED]
    kept = [at.item for at in decisions if at.decision == KEPT]
    if not reverted:
        what = f"item {kept[0].id}" if len(kept) == 1 else count(len(kept), "item")
        return f"chore: keep {what} in review"
    what = reverted[0].noun if len(reverted) == 1 else count(len(reverted), "change")
    return OWNER_REVERTS + what + f", and keeps {count(len(kept), 'change')}" * bool(kept)


def _message(
    decisions: Sequence[Decision], files: Mapping[str, Entry | None], settlements: Sequence[str]
) -> str:
    reasons = "; ".join(dict.fromkeys(at.why for at in decisions if at.decision == REVERTED))
    lines = disclosure_lines([f"{path}: reverted by the owner: {reasons}" for path in files])
    return "\n".join([_subject(decisions), "", *lines, *settlements, ""])


def _own_steps(timeline: Timeline, change: Change) -> Iterator[str]:
    """What the revert itself does is the owner's doing, so it must not wait for the owner."""
    policy = change.workspace.policies.entry_in(change.tree) or ()
    record = full_record(
        Record("", change.tree or "", 0, "", "", policy=policy), change, judge(change)
    )
    yield from map(step_of, Unread(timeline).items_of(record))
    for cut in (*record.cuts, *record.wipes):
        yield from (loss_step(cut.path, text) for text in cut.statements)


def _approval(change: Change, why: str, key: str | None) -> dict[str, bytes]:
    """The record that lets the revert into a protected file, if it needs one."""
    status = approval_of(change)
    if not status or not judge(change, [APPROVAL_MISSING]).findings:
        return {}
    workspace, owners = change.workspace, change.policy.owners
    key_file = signing_key(workspace.repository, key, owners)
    approval, _ = signed_approval(
        workspace, change.parents, status.steps, why, "", key_file, owners
    )
    return {approval.path: approval.serialise()}


def _replaced(
    workspace: Workspace, shown: str, head: str, files: Mapping[str, Entry | None]
) -> dict[str, Entry]:
    """The versions that give way. A backup may have committed while the owner was reading."""
    repository = workspace.repository
    then, now = (
        {path: repository.objects.lookup(repository.tree_of(commit), path) for path in files}
        for commit in (shown, head)
    )
    if clash := [path for path in files if then[path] != now[path]]:
        raise SoulkeepError(f"{listing(clash)} was committed meanwhile", "Answer again.")
    return {path: entry for path, entry in now.items() if entry}
