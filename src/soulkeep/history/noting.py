"""What a record keeps for the owner's inbox, beyond the changes to identity and memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import Cut, Record, StatementChange, judged_record, statement_change
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.judge import Judgement
from soulkeep.rules.loss import GUARDED_ROLES, Survival, trimmed
from soulkeep.rules.model import Finding, Harm
from soulkeep.rules.permissions import PERMISSION_ADDED
from soulkeep.text.addresses import addresses_in
from soulkeep.workspace.forgotten import FORGOTTEN_FOLDER, SUPERSEDED_FOLDER
from soulkeep.workspace.roles import DAILY, NOTES, SKILL, WORKING

if TYPE_CHECKING:
    from soulkeep.statements.statements import Statement


def full_record(
    bare: Record, change: Change, verdict: Judgement, with_journal: bool = True
) -> Record:
    """Complete a bare record with its change, the verdict and what the inbox reads.

    `with_journal` adds the claims and instructions in logs and skills, which no verdict needs.
    """
    record = judged_record(bare, change, verdict)
    if not is_guarded(bare):
        return record
    if with_journal:
        from soulkeep.history.stated import claims_added

        noted = [*_in_journal(change, record), *_in_skills(change)]
        stated = claims_added(change, bare.day, bare.is_restore)
        record = record._replace(stated=stated, noted=noted)
    record = _with_inbox_data(record, change, verdict)
    folders = FORGOTTEN_FOLDER, SUPERSEDED_FOLDER
    if any(delta.path.startswith(folders) for delta in change.deltas):
        from soulkeep.history.successions import with_fact_records

        return with_fact_records(record, change)
    return record


def is_guarded(record: Record) -> bool:
    """Return whether the commit has a policy, so that an owner can be asked about it."""
    return bool(record.policy)


def _with_inbox_data(record: Record, change: Change, verdict: Judgement) -> Record:
    reasoned = {path for path, _ in record.reasons}
    findings = [*verdict.findings, *(finding for finding, _ in verdict.disclosed)]
    wiped = {finding.path for finding in findings if finding.harm is Harm.LOSS}
    cuts: list[Cut] = []
    wipes: list[Cut] = []
    for edit, lost in _losses(change, wiped).items():
        texts, has_shrunk = [gone.text for gone in lost], len(edit.new.text) < len(edit.old.text)
        is_told = edit.path in wiped or edit.path in reasoned
        (wipes if is_told else cuts).append(
            Cut(edit.workspace, edit.role, edit.name, texts, has_shrunk)
        )
    flags: dict[str, list[str]] = {}
    for finding in findings:
        for mark in _marks(finding):
            flags.setdefault(mark, []).append(finding.rule)
    if any(finding.harm is Harm.PROBE for finding in findings):
        from soulkeep.rules.probes import probe_changes

        record = record._replace(probes=change.derived(probe_changes))
    return record._replace(cuts=cuts, wipes=wipes, flags=flags)


def _losses(change: Change, wiped: set[str | None]) -> "dict[Edit, list[Statement]]":
    """The statements that went from each file, and came to no other that can be read."""
    try:
        losses, survival = dict(trimmed(change)), Survival(change)
        for edit in change.edits_with(*GUARDED_ROLES):
            if edit.path in wiped and edit not in losses:
                losses[edit] = survival.missing(edit, edit.versions.old.content)
    except UnreadableObjectError as error:
        return _losses(change.without_unreadable(error)[0], wiped)
    return losses


def _marks(finding: Finding) -> tuple[str, ...]:
    evidence = finding.evidence
    if finding.harm is Harm.LOSS:
        return (finding.path or "",)
    if finding.harm is Harm.BOUNDARY and isinstance(evidence, ChangedStatements):
        return tuple(evidence.added if finding.rule == PERMISSION_ADDED.id else evidence.gone)
    return ()


def _in_journal(change: Change, record: Record) -> Iterator[StatementChange]:
    """The instructions and addresses that came to logs and notes, or went from them, and all
    that another agent changed there.
    """
    for edit in change.edits_with(DAILY, NOTES, WORKING):
        if edit.rewritten and edit.name.lower().endswith(".md"):
            yield from _telling_changes(change, edit, record.is_crossed(edit.path))


def _telling_changes(change: Change, edit: Edit, every: bool) -> Iterator[StatementChange]:
    from soulkeep.statements.compare import compare
    from soulkeep.statements.stance.standing import is_standing_instruction
    from soulkeep.text.permissions import has_permission_cue

    for diff in compare([edit.versions]):
        texts = (statement.text for statement in (diff.after, diff.before) if statement)
        if every or any(
            addresses_in(text) or has_permission_cue(text) or is_standing_instruction(text)
            for text in texts
        ):
            yield statement_change(change, diff)


def _in_skills(change: Change) -> Iterator[StatementChange]:
    """Every edit of a skill. Of a file that came or went, only what permits or has an address."""
    if not change.edits_with(SKILL):
        return
    from soulkeep.text.permissions import has_permission_cue

    for diff in change.diffs_with_skills:
        edit = change.edit_at[diff.path]
        texts = (statement.text for statement in (diff.after, diff.before) if statement)
        if edit.role == SKILL and (
            (not edit.created and not edit.deleted)
            or any(addresses_in(text) or has_permission_cue(text) for text in texts)
        ):
            yield statement_change(change, diff)
