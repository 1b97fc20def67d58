"""Ending a task: delivering it once its proof, outputs and summary hold, or giving it up."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.worktree import require_no_conflicts, working_blob_ids
from soulkeep.git.write import CommitRefusedError, require_writable
from soulkeep.git.writers import wait_for_index
from soulkeep.history.record import Abandonment, abandonment_message
from soulkeep.operations.committing import Committed, RefusedError, judged_commit
from soulkeep.operations.done import uncommitted_work
from soulkeep.operations.held import hold_files
from soulkeep.operations.proofs import ProofFailedError, Proved, forget, prove, seconds_setting
from soulkeep.operations.save import obstacle_to_saving
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.message import is_filled_in
from soulkeep.rules.model import Finding
from soulkeep.session.journal.state import end_focus
from soulkeep.session.open_tasks import ABANDONED, DELIVERED
from soulkeep.tasks import store
from soulkeep.tasks.audit import DeliveryAudit, References, audit, not_committed
from soulkeep.tasks.delivery import deliver, message_lines, outputs_outside_history
from soulkeep.tasks.findings import Issue, issues_of
from soulkeep.tasks.model import Task, location_of, path_of
from soulkeep.tasks.review import review_of
from soulkeep.tasks.start import short_text
from soulkeep.tasks.work import Choice, Output, TaskFiles, read_outputs, work_of
from soulkeep.text.claims.tallies import ProofOutput, SuiteRun
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace.protection import is_protected
from soulkeep.workspace.store import PATIENCE_SECONDS
from soulkeep.workspace.workspace import Workspace

_PROOF_TIMEOUT = "soulkeep.proofTimeout"
_DEFAULT_SECONDS, _LONGEST_SUMMARY = 1800, 20_000
_RESERVED_LINE = lazy(
    r"(?im)^[ \t]*+(?:[-*][ \t]++)?(receipt-\w++|settles|task-(?:input|output|review|answer|audit"
    r"|open|abandoned|workspace))[:：]"
)


class Finished(NamedTuple):
    """The outcome of `finish`. Unless `committed` is set, the task stays open."""

    task: Task
    outputs: list[Output]
    # Why the proof failed. None if it passed, or if there is none.
    proof_failure: str | None
    audit: DeliveryAudit
    issues: list[Issue]
    committed: Committed | None = None
    # Where the audit passed and the commit did not: the guard's errors, or what git said.
    refused: Sequence[Finding] = ()
    git_said: str = ""
    # Uncommitted files that were not taken for the task's.
    left: Sequence[str] = ()
    # Promised files that no commit holds as they are now.
    unheld: Sequence[str] = ()


def finish_task(
    workspace: Workspace,
    task: Task,
    summary: str,
    *,
    disclosures: Sequence[str] = (),
    also: Sequence[str] = (),
    leave: Sequence[str] = (),
    folder: str | None = None,
    show: Callable[[str], None] = lambda line: None,
) -> Finished:
    """Run the proof, audit the outputs and the summary, and commit if all of it holds.

    `also` and `leave` are paths from `folder` that are, or are not, the task's to commit. `show`
    gets the proof's output, masked and bounded, as it comes.
    """
    repository = workspace.repository
    summary = _checked_summary(summary)
    start = folder or workspace.location(".")
    also, leave = ([path_of(repository, path, start) for path in typed] for typed in (also, leave))
    _require_ready(workspace)
    store.require_own_state(workspace)
    # Whatever stands in the way is better found before a long proof than after it.
    store.read_details(workspace, store.find_task(workspace, task.id).id)
    printed = ProofOutput()
    # Not under the lock: a proof can be slow, and can itself run soulkeep.
    proved, failure = _run_proof(workspace, task, show, printed)
    finished = None
    try:
        with exclusive(repository):
            task = store.find_task(workspace, task.id)
            choice = Choice(summary, also, leave)
            finished = _conclude(workspace, task, choice, disclosures, proved, failure, printed)
            if finished.committed:
                store.close(workspace, task)
                store.forget_details(workspace, task.id)
                end_focus(workspace, task.goal, DELIVERED)
            else:
                store.note_failure(workspace, task, _why_not(finished))
    finally:
        if proved and not (finished and finished.committed):
            forget(repository, proved.id)
    return finished


def _require_ready(workspace: Workspace) -> None:
    if obstacle := obstacle_to_saving(workspace.repository, needs_branch=False):
        raise SoulkeepError(obstacle, "Finish or abort it first. The task stays open.")
    require_no_conflicts(workspace.repository)
    require_writable(workspace.repository)


def _checked_summary(summary: str) -> str:
    if not summary.strip():
        raise SoulkeepError("the summary is empty", "Say what was done.")
    if len(summary) > _LONGEST_SUMMARY or "\0" in summary:
        raise SoulkeepError(f"a summary is text of at most {_LONGEST_SUMMARY:,} characters")
    if reserved := _RESERVED_LINE.search(summary):
        problem = f"the summary has a {reserved[1]} line"
        raise SoulkeepError(problem, "soulkeep writes those itself.")
    return summary.strip().replace("\r\n", "\n")


def _run_proof(
    workspace: Workspace, task: Task, show: Callable[[str], None], printed: ProofOutput
) -> tuple[Proved | None, str | None]:
    if not task.proof:
        return None, None
    repository = workspace.repository
    seconds = seconds_setting(repository, _PROOF_TIMEOUT, _DEFAULT_SECONDS)
    folder = location_of(repository, task.folder)
    before = set(uncommitted_work(repository))
    try:
        proved = prove(
            repository,
            repository,
            [task.proof],
            show,
            printed,
            # The task may have removed the folder that it began in.
            folder=folder if os.path.isdir(folder) else repository.work_tree,
            timeout=seconds,
        )
    except ProofFailedError as error:
        return None, str(error)
    except TimeoutError:
        waited = f"{count(seconds, 'second')} (git's {_PROOF_TIMEOUT})"
        return None, f"the proof failed: `{excerpt(task.proof)}` did not end in {waited}"
    finally:
        _note_litter(workspace, task, before)
    return proved, None


def _note_litter(workspace: Workspace, task: Task, before: set[str]) -> None:
    """On a second try, what the first run left behind would look like the agent's work."""
    repository = workspace.repository
    tree = repository.tree_of(repository.head())
    new = set(uncommitted_work(repository)) - before
    if litter := {path for path in new if not repository.objects.lookup(tree, path)}:
        with store.changing_details(workspace, task.id) as details:
            details.litter = sorted(litter.union(details.litter))


def _conclude(
    workspace: Workspace,
    task: Task,
    choice: Choice,
    disclosures: Sequence[str],
    proved: Proved | None,
    failure: str | None,
    printed: ProofOutput,
) -> Finished:
    repository = workspace.repository
    details = store.read_details(workspace, task.id)
    # After the proof, which may be what writes them, or what wipes them.
    outputs = read_outputs(workspace, task, details)
    work = work_of(workspace, task, details, choice)
    material = TaskFiles(workspace, task, details, work)
    issues = issues_of(material, details.remarks)
    references = References(workspace, task, details, material, printed)
    protected = [output for output in task.outputs if is_protected(workspace.layout, output)]
    run = SuiteRun(printed)
    verdict = audit(choice.summary, failure, outputs, issues, run, references, protected)
    unheld = outputs_outside_history(repository, details, outputs)
    verdict.problems.extend(not_committed(choice.summary, unheld, work.left))
    finished = Finished(
        task, outputs, failure, verdict, issues, left=work.left, unheld=[at.path for at in unheld]
    )
    if verdict.problems:
        return finished
    lines = message_lines(workspace, task, choice.summary, disclosures, details.reviewers, issues)
    wait_for_index(repository, PATIENCE_SECONDS)
    try:
        committed = deliver(workspace, task, details, work, outputs, proved, lines)
    except RefusedError as error:
        return finished._replace(refused=error.errors)
    except CommitRefusedError as error:
        return finished._replace(git_said=str(error))
    left = sorted(set(work.left).difference(committed.paths))
    return finished._replace(committed=committed, left=left)


def _why_not(finished: Finished) -> str:
    if problems := finished.audit.problems:
        return problems[0].message + f" (and {len(problems) - 1} more)" * (len(problems) > 1)
    causes = [f"{finding.rule} in {finding.path or 'the message'}" for finding in finished.refused]
    return f"the commit was refused: {', '.join(causes) or finished.git_said}"


class Abandoned(NamedTuple):
    """A task given up, the files that it `left` uncommitted, and those `copied` for `restore`."""

    task: Task
    why: str
    committed: Committed
    left: list[str]
    copied: list[str]


def abandon_task(workspace: Workspace, task: Task, why: str) -> Abandoned:
    """Close a task with a commit that says why. Its files stay as they are."""
    repository = workspace.repository
    why = short_text(workspace, why, "reason")
    if not is_filled_in(why) or why.lower() == "why":
        raise SoulkeepError("the reason is empty", "Say what stood in the way.")
    with exclusive(repository):
        task = store.find_task(workspace, task.id)
        _require_ready(workspace)
        left, blockers = [], []
        # A damaged record must not close the only way out.
        with suppress(SoulkeepError):
            left = work_of(workspace, task, store.read_details(workspace, task.id)).uncommitted
            blockers = review_of(workspace, task).blockers
        copied, _ = hold_files(repository, left, f"Abandoned task {task.id}")
        lines = (f"{issue.path}:{issue.line} {issue.remarks[0].issue}" for issue in blockers)
        unanswered = list(map(excerpt, lines))
        told = Abandonment(task.id, task.workspace, task.goal, why)
        wait_for_index(repository, PATIENCE_SECONDS)
        try:
            committed = judged_commit(workspace, abandonment_message(told, unanswered), [], False)
        except RefusedError as error:
            first = error.errors[0]
            problem = f"the task stays open: its commit {first.message} [{first.rule}]"
            raise RefusalError(problem, first.hint) from error
        store.close(workspace, task)
        _disown(workspace, left)
        end_focus(workspace, task.goal, ABANDONED)
    return Abandoned(task, why, committed, left, copied)


def _disown(workspace: Workspace, paths: list[str]) -> None:
    """No other open task may take the half-done files for its own work."""
    blobs = working_blob_ids(workspace.repository, paths)
    for other in store.all_tasks(workspace):
        with suppress(SoulkeepError), store.changing_details(workspace, other.id) as details:
            details.uncommitted |= blobs
