"""Committing every file that passes, and keeping the rest safe."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import Delta
from soulkeep.git.faults import UNFINISHED, DamagedRepositoryError, Fault, require_sound
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import require_no_conflicts, tree_with, uncommitted_paths
from soulkeep.git.write import CommitRefusedError, commit
from soulkeep.git.writers import require_no_stale_lock, wait_for_index
from soulkeep.health.aftermath import notices
from soulkeep.health.content import ObstacleError, checked_out, on_disk
from soulkeep.health.coverage import NO_MEMORY, NOT_SAVED, coverage_gaps
from soulkeep.health.diagnosis import Concern
from soulkeep.health.mend_text import side_by_side
from soulkeep.health.stale import StaleWrite, stale_writes
from soulkeep.history.replay import replay_for_report
from soulkeep.operations.advance import committing
from soulkeep.operations.committing import RefusedError, disclosure_lines
from soulkeep.operations.held import (
    causes_of,
    forget_refusals,
    hold_files,
    hold_waiting,
    remember_refusal,
)
from soulkeep.operations.notify.triggers import (
    COMMIT,
    SAVE,
    backup_failed,
    backup_worked,
    start_sender,
)
from soulkeep.operations.setup.survey import Survey
from soulkeep.operations.triage import Scope, Triage, sort_changes
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.change import Change
from soulkeep.rules.judge import UNATTENDED_SAVE, judge
from soulkeep.rules.loss import CONTENT_LOST, trimmed
from soulkeep.rules.message import Message
from soulkeep.rules.model import Finding
from soulkeep.text.codec import EncodingError, editable_text, encode_like, is_valid, mixes_encodings
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import count, listing, printable
from soulkeep.workspace.attribution import attributed, note_writers
from soulkeep.workspace.paths import contains
from soulkeep.workspace.roles import DAILY
from soulkeep.workspace.store import PATIENCE_SECONDS
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import replace_file

_SUBJECT_LENGTH = 72
_MOST_LISTED = 30
_GIT_FAILING = "git commit failing"
_RULES_RESTORED = "nanobot's .gitignore hid the journal, so soulkeep's rules were put back into it."
_HOOK_REFUSED = "soulkeep: commit refused"
# The hooks can refuse what passed here, if another session wrote to a file meanwhile.
_ATTEMPTS = 3
# git's own lock files. A hook's output can name others, such as uv.lock.
_RACE = lazy(
    r"(?:index|HEAD|packed-refs|tables\.list|refs/heads/[^\s']{1,255})\.lock"
    "|cannot lock ref|empty commit message|unable to write new.index"
)


def _save_message(
    change: Change, given: str | None, disclosures: Sequence[str], unattended: bool
) -> str:
    lead = f"{UNATTENDED_SAVE}: " if unattended else "Save "
    files = count(len(change.deltas), "file")
    subject = lead + printable(listing([delta.path for delta in change.deltas], 2))
    if len(subject) > _SUBJECT_LENGTH:
        subject = lead + files
    text = "\n".join([subject, "", *_described(change)])
    if given:
        text = lead * unattended + given.strip()
    elif Message(text).claim:
        # A file's name can read like a claim.
        text = lead + files
    used = [line for line in disclosures if _covers(line, change)]
    return "\n".join([text, "", *used]).strip()


def _covers(line: str, change: Change) -> bool:
    """A disclosure about a file that was held back belongs in the commit that takes it."""
    message = Message(line)
    names = [delta.path for delta in change.deltas] + [edit.name for edit in change.edits]
    return any(map(message.disclosure_of, names))


def _described(change: Change) -> Iterator[str]:
    kinds: dict[str, Counter[str]] = {}
    for diff in change.diffs:
        kinds.setdefault(diff.path, Counter())[diff.kind] += 1
    renamed = {edit.old_path for edit in change.edits if edit.old_path != edit.path}
    deltas = [delta for delta in change.deltas if delta.path not in renamed]
    for delta in deltas[:_MOST_LISTED]:
        yield printable(f"- {delta.path}: {_what_happened(change, delta, kinds.get(delta.path))}")
    if rest := len(deltas[_MOST_LISTED:]):
        yield f"- and {count(rest, 'more file')}"


def _what_happened(change: Change, delta: Delta, kinds: Counter[str] | None) -> str:
    edit = change.edit_at.get(delta.path)
    if edit and edit.old_path != edit.path:
        return f"moved from {edit.old_path}"
    if not delta.new:
        return "deleted"
    if kinds:
        return ", ".join(f"{count(number, 'statement')} {kind}" for kind, number in kinds.items())
    sides = (("added", edit.added_text), ("removed", edit.removed_text)) if edit else ()
    lines = [(verb, sum(map(bool, text.split("\n")))) for verb, text in sides]
    counted = ", ".join(f"{count(number, 'line')} {verb}" for verb, number in lines if number)
    return counted or ("changed" if delta.old else "new")


@dataclass(frozen=True)
class SaveRequest:
    """What to save and how, as the options of `soulkeep save` give it."""

    scope: Scope = field(default_factory=Scope)
    message: str | None = None
    disclosures: Sequence[str] = ()
    unattended: bool = False
    repair: bool = False


@dataclass
class Saved:
    """What a save committed, and what it held back."""

    commit: str | None = None
    subject: str = ""
    paths: Sequence[str] = ()
    # What git and the hooks printed.
    output: str = ""
    # Warnings, and with `unattended` the errors that were committed and stay open.
    findings: Sequence[Finding] = ()
    errors: Sequence[Finding] = ()
    # As they were given, each "PATH: why".
    disclosures: Sequence[str] = ()
    held: dict[str, str] = field(default_factory=dict)
    # Held files that git itself would not commit, each with its reason.
    rejected: dict[str, str] = field(default_factory=dict)
    # Held files of which there is no other copy, as they hold a secret or are vast.
    not_copied: Sequence[str] = ()
    repaired: Sequence[str] = ()
    # For each log that could not be repaired, why not and what to do.
    not_repaired: Sequence[str] = ()
    # Private files that had no ignore rule, and now have one on this machine.
    newly_ignored: Sequence[str] = ()
    # Whether the commit took statements out, and the files where recent commits had added those.
    has_trimmed: bool = False
    stale: Sequence[StaleWrite] = ()
    # What the commit leaves untrue elsewhere.
    notices: Sequence[str] = ()
    # What no save takes, though it is or looks like the agent's.
    gaps: Sequence[Concern] = ()
    skipped: str | None = None
    # What is wrong with the repository, though it does not rule out a commit.
    fault: Fault | None = None


def save(workspace: Workspace, request: SaveRequest) -> Saved:
    """Commit every changed file that passes, and keep a copy of those that do not."""
    repository = workspace.repository
    try:
        saved = _save(workspace, request)
    except (SoulkeepError, OSError) as error:
        _note_failure(repository, error, request.unattended)
        raise
    else:
        if refusal := saved.skipped or next(iter(saved.rejected.values()), None):
            backup_failed(repository, SAVE, refusal)
        elif saved.commit or not request.scope.paths:
            backup_worked(repository, SAVE)
        return saved
    finally:
        start_sender(repository)


def _note_failure(repository: Repository, error: Exception, unattended: bool) -> None:
    if isinstance(error, RefusedError):
        backup_failed(repository, COMMIT, errors=error.errors)
    # The hook has noted its own refusal, and the sender sees a damaged repository.
    elif _HOOK_REFUSED not in str(error) and not isinstance(error, DamagedRepositoryError):
        is_lasting = unattended or isinstance(error, CommitRefusedError)
        backup_failed(repository, SAVE, str(error), may_pass=not is_lasting)


def _save(workspace: Workspace, request: SaveRequest) -> Saved:
    repository = workspace.repository
    # First, because taking the lock finishes interrupted work.
    fault = require_sound(repository)
    with exclusive(repository):
        if obstacle := obstacle_to_saving(repository, request.unattended):
            if request.unattended:
                return Saved(skipped=obstacle, fault=fault)
            raise SoulkeepError(obstacle, "Finish or abort it first.")
        require_no_conflicts(repository)
        hold_waiting(repository)
        workspace = workspace.fresh()
        workspace, paths = workspace.fresh(), request.scope.paths
        repaired, left = _repair_logs(workspace, paths) if request.repair else ([], [])
        survey = Survey(repository, workspace.policies.committed())
        was_hidden = survey.restore_journal_rules()
        ignored = survey.ignore_new_private_files() if request.scope.everything else []
        saved = _save_despite_races(workspace, request)
        # Under the lock, for which the sender waits, or it would tell the held files as damage.
        if errors := [finding for finding in saved.errors if finding.path in saved.held]:
            backup_failed(repository, COMMIT, errors=errors)
        elif saved.commit or not paths:
            backup_worked(repository, COMMIT, saved.paths)
        saved.newly_ignored, saved.repaired, saved.not_repaired = ignored, repaired, left
        if was_hidden:
            saved.notices = [*saved.notices, _RULES_RESTORED]
        if not paths:
            saved.gaps = _left_out(repository)
        # An operation that was under way has ended while this waited for the lock.
        saved.fault = fault if fault and fault.kind != UNFINISHED else None
    # Most saves only add, and need no history. The others need not keep the lock for it.
    if saved.commit and saved.has_trimmed:
        # The commit is made, and `status` names history that cannot be read.
        with suppress(SoulkeepError):
            timeline = replay_for_report(workspace.fresh(), saved.commit)
            saved.stale = stale_writes(timeline, saved.commit)
    return saved


def _left_out(repository: Repository) -> list[Concern]:
    """The gaps in coverage that hold something unsaved now."""
    gaps = coverage_gaps(repository, Workspace(repository).policies.committed())
    roleless = [gap.path or "" for gap in gaps if gap.kind not in (NOT_SAVED, NO_MEMORY)]
    changed = uncommitted_paths(repository, roleless) if roleless else []
    return [
        gap
        for gap in gaps
        if gap.kind == NOT_SAVED or any(contains(gap.path or "", path) for path in changed)
    ]


def obstacle_to_saving(repository: Repository, needs_branch: bool) -> str | None:
    """Say why no commit can be made now, or return None."""
    if operation := operation_in_progress(repository):
        return f"a {operation} is in progress"
    return "HEAD is detached" if needs_branch and repository.branch() is None else None


def _save_despite_races(workspace: Workspace, request: SaveRequest) -> Saved:
    repository = workspace.repository
    disclosures = disclosure_lines(request.disclosures)
    deadline = time.monotonic() + PATIENCE_SECONDS
    attempts = 0
    rejected: dict[str, str] = {}
    while True:
        given = "\n".join([request.message or "", *disclosures])
        found = sort_changes(
            workspace.fresh(), request.scope, given, request.unattended, list(rejected)
        )
        causes = causes_of(found.errors) + [f"git rejecting {path}" for path in rejected]
        why = f"Held back: {listing(causes)}"
        saved = Saved(errors=found.errors, held=found.held, rejected=rejected)
        saved.disclosures = found.change.message.disclosures
        if found.held:
            note_writers(repository, found.held)
        _, saved.not_copied = hold_files(repository, found.held, why)
        if not found.passing:
            if causes:
                remember_refusal(repository, causes, [*found.held, *rejected])
            else:
                forget_refusals(repository)
            return saved
        try:
            return _commit(repository, found, _message(found, request, disclosures), saved)
        except (CommitRefusedError, RefusedError) as error:
            said = "" if isinstance(error, RefusedError) else str(error)
            if culprits := _named_by_git(said, found.passing):
                rejected |= culprits
                continue
            is_race = bool(_RACE.search(said))
            if is_race:
                # git reports a broken ref and a dead process's lock in the words of a race.
                require_sound(repository)
                require_no_stale_lock(repository)
            attempts += not is_race
            by_soulkeep = _HOOK_REFUSED in said
            if time.monotonic() < deadline and (is_race or (by_soulkeep and attempts < _ATTEMPTS)):
                continue
            cause = causes_of(error.errors) if isinstance(error, RefusedError) else [_GIT_FAILING]
            with suppress(SoulkeepError, OSError):
                hold_files(repository, found.passing, f"Refused: {listing(cause)}")
                remember_refusal(repository, cause)
            raise


def _named_by_git(output: str, paths: Sequence[str]) -> dict[str, str]:
    """The files that git's own complaint is about, such as an unreadable one."""
    complaints = [line for line in output.split("\n") if line.startswith(("fatal: ", "error: "))]
    return {
        path: line.partition(": ")[2]
        for line in complaints
        for path in paths
        if any(form in f"{line} " for form in (f" {path} ", f"'{path}'", f'"{path}"', f" {path}:"))
    }


def _message(found: Triage, request: SaveRequest, disclosures: Sequence[str]) -> str:
    message = _save_message(found.change, request.message, disclosures, request.unattended)
    if request.message and (errors := _message_errors(found.change, message)):
        if not request.unattended:
            raise RefusedError(errors, Message(message))
        # Nobody is there to give a receipt, and the files matter more than the words.
        return _save_message(found.change, None, disclosures, request.unattended)
    return message


def _message_errors(unstaged: Change, message: str) -> list[Finding]:
    workspace, tree = unstaged.workspace, unstaged.tree
    if Message(message).receipts:
        # Only a receipt needs the files as the commit will hold them.
        paths = [delta.path for delta in unstaged.deltas]
        tree = tree_with(workspace.repository, paths, keep_staged=False)
    verdict = judge(Change.pending(workspace, unstaged.parents, tree, message))
    return [finding for finding in verdict.errors if finding.path is None]


def _commit(repository: Repository, found: Triage, message: str, saved: Saved) -> Saved:
    wait_for_index(repository, PATIENCE_SECONDS)
    with committing(repository, found.passing):
        full = attributed(repository, message, found.passing)
        saved.output = commit(repository, full, found.passing)
        saved.commit = repository.head()
    saved.subject, saved.paths = message.partition("\n")[0], found.passing
    saved.findings = found.findings
    saved.has_trimmed = any(trimmed(found.change))
    # The commit is made, and `curate` names what cannot be read.
    with suppress(SoulkeepError):
        saved.notices = notices(found.change.workspace, found.change)
    return saved


def _repair_logs(workspace: Workspace, paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """Put lost entries back into daily logs. Returns those mended, and why others were not."""
    repository = workspace.repository
    change = Change.unstaged(workspace, uncommitted_paths(repository, paths))
    repaired, left = [], []
    for finding in judge(change, [CONTENT_LOST]).findings:
        edit = change.edit_at[finding.path or ""]
        if edit.role != DAILY:
            continue
        with suppress(ObstacleError, EncodingError):
            new = on_disk(repository, edit.path)
            old = checked_out(repository, edit.path, edit.old.entry)
            if new is None or old is None:
                continue
            both = encode_like(
                side_by_side(repository, editable_text(old), editable_text(new)), new, old
            )
            if mixes_encodings(both, new, old):
                left.append(_two_encodings(repository, edit.path, is_valid(old)))
            elif replace_file(repository, edit.path, both, new):
                repaired.append(edit.path)
    return repaired, left


def _two_encodings(repository: Repository, path: str, is_old_valid: bool) -> str:
    file, convert = shlex.quote(path), "iconv -f ENCODING -t UTF-8"
    if is_old_valid:
        cure = f"{convert} {file} > {file}.utf8 && mv {file}.utf8 {file}"
    else:
        cure = f"git show {(repository.head() or '')[:12]}:{file} | {convert} >> {file}"
    which = "new" if is_old_valid else "lost"
    return (
        f"{path} was not repaired: its {which} text is not UTF-8, so two encodings would mix. "
        f"Convert that from its ENCODING (such as GBK or CP1252), and save again: {cure}"
    )
