"""What waits for the owner, and so keeps a score from an A."""

import shlex
from collections.abc import Iterator

from soulkeep.errors import with_full_stop
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.health.coverage import NO_MEMORY, coverage_gaps
from soulkeep.health.diagnosis import NOT_CHECKED, Diagnosis
from soulkeep.health.hermes import all_hermes_warnings, leaves_no_soul
from soulkeep.history.timeline import Timeline
from soulkeep.insight.attention import (
    ADVICE,
    BOUNDARY,
    DOCTOR,
    HELD,
    LOSS,
    NEEDS_REVIEW,
    NOT_SET_UP,
    OTHER,
    PROPOSAL,
    SYNC_CONFLICT,
    UNGUARDED,
    Attention,
    as_argument,
    edit_command,
    of_concern,
    rank_of,
)
from soulkeep.insight.inbox import items_at
from soulkeep.insight.items import LOSS as LOSS_KIND
from soulkeep.insight.items import UNPROVEN
from soulkeep.operations.approval.proposals import pending_proposals
from soulkeep.operations.conflicts import open_conflicts
from soulkeep.operations.triage import Triage
from soulkeep.rules.model import Harm
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.layout import Layout


def waiting_in_history(timeline: Timeline, step: int) -> Iterator[Attention]:
    """Yield the inbox's items that hold back `intact` at a step, and unproven claims."""
    try:
        items = [item for item in items_at(timeline, step) if item.holds or item.stated]
    except UnreadableObjectError as error:
        timeline.stop_caching()
        message = f"what waits for review could not be checked: {error}"
        yield Attention(NOT_CHECKED, None, message, DOCTOR, NEEDS_REVIEW)
        return
    for item in items:
        why = f'reason given: "{excerpt(item.reason, 120)}"' if item.reason else "no reason given"
        steps = [commit[:7] for commit in item.commits]
        when = f"commit {steps[0]}"
        if len(steps) > 1:
            lead = "commits" if item.kind == UNPROVEN else f"changed in {len(steps):,} steps:"
            when = f"{lead} {listing(steps, 5)}"
        if item.follows_outside_read or item.is_intrusion:
            why = f"written by {item.written_by}"
        if item.is_cut_short:
            why = f"{with_full_stop(why)} `soulkeep review` has the whole text"
        yield Attention(
            item.kind,
            item.path,
            f"{item.subject} {item.message} ({when})" + f"; {why}" * (item.kind != UNPROVEN),
            item.keep_command,
            NEEDS_REVIEW if item.holds else ADVICE,
            item.workspace,
            item.commit,
            item.id,
            {LOSS_KIND: LOSS, UNPROVEN: OTHER}.get(item.kind, BOUNDARY),
            (
                "to take the last back" if item.kind == UNPROVEN else "to undo it",
                item.revert_command,
            ),
            "soulkeep review --keep",
            [item.id],
        )


def waiting_here(
    timeline: Timeline, layout: Layout, diagnosis: Diagnosis, changes: Triage | None
) -> Iterator[Attention]:
    """Yield what only this machine shows: files that are unguarded, held back or in dispute."""
    workspace, repository = timeline.workspace, timeline.workspace.repository
    if timeline.cut_off:
        message = "the history is shallow, so older commits were not judged"
        yield Attention(NOT_CHECKED, None, message, "git fetch --unshallow", ADVICE)
    if not timeline.init:
        message = "soulkeep is not set up here, so no commit is checked"
        yield Attention(NOT_SET_UP, None, message, "soulkeep init", ADVICE, rank=UNGUARDED)
        return
    for gap in coverage_gaps(repository, workspace.layout.policy):
        entry = of_concern(gap, ADVICE if gap.kind == NO_MEMORY else NEEDS_REVIEW, UNGUARDED)
        yield entry._replace(workspace=layout.workspace_of(gap.path or ""))
    for found, mend in all_hermes_warnings(workspace, layout):
        message, mend = f"{found.path} {found.message}", mend or edit_command(found.path or "")
        level = NEEDS_REVIEW if leaves_no_soul(repository, found) else ADVICE
        yield Attention(found.rule, found.path, message, mend, level, found.workspace, rank=LOSS)
    yield from _held(changes, diagnosis) if changes else ()
    for record, conflict in open_conflicts(repository).items():
        where = f" at {excerpt(conflict.where, 80)}" if conflict.where else ""
        message = (
            f'{conflict.path}: two machines disagreed{where}. Kept "{excerpt(conflict.kept, 80)}", '
            f'other "{excerpt(conflict.other, 80)}"; edit the file first if that is wrong'
        )
        folder = layout.workspace_of(conflict.path)
        entry = Attention(SYNC_CONFLICT, conflict.path, message, "", NEEDS_REVIEW, folder)
        yield entry.fixed_by("git rm -qf --", [f":/{record}"])
    for proposal in pending_proposals(workspace):
        message = f"waits for approval: {proposal.name}, {listing(proposal.paths)}: {proposal.why}"
        path = next(iter(proposal.paths), None)
        fix, folder = (
            shlex.join(["soulkeep", "approve", proposal.name]),
            layout.workspace_of(path or ""),
        )
        yield Attention(PROPOSAL, path, message, fix, ADVICE, folder)


def _held(changes: Triage, diagnosis: Diagnosis) -> Iterator[Attention]:
    """The edits that no save will commit. A check has those that are damage or hold a secret."""
    for path in changes.held:
        errors = [finding for finding in changes.errors if finding.path == path]
        is_secret = any(finding.harm is Harm.SECRET and finding.fingerprint for finding in errors)
        if not errors or is_secret or path in diagnosis.damaged:
            continue
        first, fix = errors[0], edit_command(path)
        if all(finding.asks_for_disclosure for finding in errors):
            named = shlex.quote(as_argument(path))
            fix = f'soulkeep save {named} --disclose={shlex.quote(f"{path}:")}"<why>"'
        message = f"{path} is held back from saving: it {first.message}"
        entry = Attention(HELD, path, message, fix, NEEDS_REVIEW, first.workspace)
        yield entry._replace(rank=rank_of(first))
