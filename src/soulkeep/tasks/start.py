"""Opening a task: the contract that its delivery is checked against."""

import os
import posixpath
import time
from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.worktree import ignored_paths, working_blob_ids
from soulkeep.operations.done import uncommitted_work
from soulkeep.operations.proofs import relative_to
from soulkeep.rules.message import one_line
from soulkeep.rules.receipts.model import RECORDS_FOLDER
from soulkeep.search.find import search
from soulkeep.search.model import Hit
from soulkeep.session.journal.writing import accept, refuse_secrets
from soulkeep.session.open_tasks import changed_without_task
from soulkeep.tasks import store
from soulkeep.tasks.model import Details, Task, holder_of, location_of, path_of
from soulkeep.tasks.work import changed_since_start, digests
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import listing
from soulkeep.workspace.policy import CHECKED, WITNESSED
from soulkeep.workspace.roles import CORRECTIONS, LEARNINGS
from soulkeep.workspace.workspace import Workspace

_LONGEST_TEXT = 2000
_LONGEST_PROOF, _MOST_PATHS, _MOST_CORRECTIONS = 8000, 100, 5
_CANNOT_FAIL = lazy(r"^(?:true|:|exit 0|echo\b[^;&|]*+)$|(?:\|\||;) ?(?:true|:|exit 0)$")
_NO_QUOTES = str.maketrans('"“”', "   ")


class Started(NamedTuple):
    """A new task, with the past corrections and lessons that bear on its goal, best first."""

    task: Task
    corrections: list[Hit]
    warnings: list[str]


def short_text(workspace: Workspace, text: str, what: str) -> str:
    """Check the agent's words, and return them as one line fit for a commit message."""
    if len(text) > _LONGEST_TEXT:
        raise SoulkeepError(f"the {what} is over {_LONGEST_TEXT:,} characters", "Shorten it.")
    return one_line(accept(workspace, text, what))


def start_task(
    workspace: Workspace,
    goal: str,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    proof: str | None = None,
    folder: str | None = None,
    session: str | None = None,
    resume: str | None = None,
) -> Started:
    """Open a task. Paths are from `folder`, by default the agent's, where the proof runs too.

    With `resume`, the id of an abandoned task, its changes and its review count as this one's.
    """
    repository = workspace.repository
    folder = os.path.realpath(folder or workspace.location("."))
    task = Task(
        os.urandom(3).hex(),
        workspace.folder,
        short_text(workspace, goal, "goal"),
        time.time(),
        _paths(workspace, inputs, folder),
        _paths(workspace, outputs, folder),
        proof and proof.strip(),
        relative_to(repository, folder),
        session or None,
    )
    task.holders = store.callers(workspace, goal)[0]
    _check_contract(workspace, task)
    warnings = _warnings(workspace, task)
    details = _baseline(workspace, task, resume)
    with store.changing_tasks(workspace) as tasks:
        for other in tasks:
            _require_apart(task, other)
            other.beside = sorted({*other.beside, task.workspace})
        task.beside = sorted({other.workspace for other in tasks})
        if others := [other.id for other in tasks if _could_be_confused(task, other)]:
            warnings.append(f"Also open: {listing(others)}. Name this one with --task {task.id}.")
        store.write_details(workspace, task.id, details)
        tasks.append(task)
    if resume:
        store.forget_details(workspace, resume)
    try:
        corrections = _corrections(workspace, task)
    except SoulkeepError as error:
        corrections = []
        warnings.append(f"Past corrections could not be searched: {error}.")
    return Started(task, corrections, warnings)


def _could_be_confused(task: Task, other: Task) -> bool:
    are_apart = task.holders and other.holders and set(task.holders).isdisjoint(other.holders)
    return other.workspace == task.workspace and not are_apart


def _paths(workspace: Workspace, typed: Sequence[str], folder: str) -> list[str]:
    if len(typed) > _MOST_PATHS:
        raise SoulkeepError(f"a task names at most {_MOST_PATHS} paths", "Name their folder.")
    return list(dict.fromkeys(path_of(workspace.repository, path, folder) for path in typed))


def _check_contract(workspace: Workspace, task: Task) -> None:
    if task.proof is not None and not (0 < len(task.proof) <= _LONGEST_PROOF):
        raise SoulkeepError(f"the proof is a command of 1 to {_LONGEST_PROOF:,} characters")
    if "\0" in (task.proof or ""):
        raise SoulkeepError("the proof holds a NUL")
    if not task.outputs and not task.proof:
        raise SoulkeepError(
            "nothing says how we will know that the task is done",
            'Promise a file with --output PATH, a command with --proof "COMMAND", or both.',
        )
    grade = None if task.proof else workspace.policy.lowest_grade
    if grade == WITNESSED:
        raise RefusalError("the policy asks for witnessed proof", 'Add --proof "COMMAND".')
    if grade == CHECKED and _git_holds_none(workspace, task):
        raise RefusalError(
            "the policy asks for checked proof, and git would hold none of these outputs",
            'Add --proof "COMMAND".',
        )
    refuse_secrets(workspace, "\n".join([task.proof or "", *task.inputs, *task.outputs]))
    repository = workspace.repository
    if absent := [
        path for path in task.inputs if not os.path.exists(location_of(repository, path))
    ]:
        raise RefusalError(
            f"the task cannot rest on {listing(absent)}: there is no such file or folder",
            "Look for the real one before you build on it.",
        )
    for path in task.outputs:
        if ".git" in path.split("/") or f"{path}/".startswith(RECORDS_FOLDER):
            raise SoulkeepError(f"{path} belongs to git or soulkeep, so it cannot be an output")
        if set(path.split("/")) == {".."}:
            raise SoulkeepError(f"{path} holds this whole repository", "Name a narrower output.")


def _git_holds_none(workspace: Workspace, task: Task) -> bool:
    here = workspace.repository
    holders = {path: holder_of(here, path) for path in task.outputs}
    ignored = ignored_paths(here, [path for path, holder in holders.items() if holder is here])
    return all(holder is None or path in ignored for path, holder in holders.items())


def _require_apart(task: Task, other: Task) -> None:
    ways = f'Finish it, or run `soulkeep task abandon --task {other.id} "<why>"`.'
    if shared := [path for path in task.outputs if path in other.outputs]:
        raise RefusalError(f"the open task {other.id} already promises {listing(shared)}", ways)
    if task.workspace == other.workspace:
        if task.session and task.session == other.session:
            raise RefusalError(f"this session already has the open task {other.id}", ways)
        if task.goal == other.goal:
            raise RefusalError(f"the open task {other.id} has the same goal", ways)


def _warnings(workspace: Workspace, task: Task) -> list[str]:
    warnings = []
    if task.proof and _CANNOT_FAIL.search(one_line(task.proof)):
        warnings.append("This proof cannot fail, so it shows nothing. Its receipt will name it.")
    if early := changed_without_task(workspace):
        warnings.append(f"Changed with no task open, and not this task's work: {listing(early)}.")
    return warnings


def _baseline(workspace: Workspace, task: Task, resume: str | None) -> Details:
    repository = workspace.repository
    if resume:
        details = _abandoned_details(workspace, resume)
        done = changed_since_start(workspace, details)
    else:
        pending = working_blob_ids(repository, uncommitted_work(repository))
        details, done = Details(repository.head(), pending), set()
    for path in task.outputs:
        if path not in details.outputs:
            files = digests(repository, path)
            details.outputs[path] = {name: files[name] for name in files.keys() - done}
        if (holder := holder_of(repository, path)) and holder is not repository:
            details.siblings.setdefault(relative_to(repository, holder.work_tree), holder.head())
    return details


def _abandoned_details(workspace: Workspace, task_id: str) -> Details:
    problem = f"{task_id} is not a task that was abandoned on this machine"
    if not task_id.isalnum() or any(task.id == task_id for task in store.all_tasks(workspace)):
        raise SoulkeepError(problem)
    try:
        return store.read_details(workspace, task_id)
    except SoulkeepError as error:
        raise SoulkeepError(problem, "Start without --resume.") from error


def _corrections(workspace: Workspace, task: Task) -> list[Hit]:
    names = [name for name in (CORRECTIONS, LEARNINGS) if os.path.isfile(workspace.location(name))]
    stems = (posixpath.splitext(posixpath.basename(path))[0] for path in task.outputs)
    # In a search, quotation marks would demand the very phrase.
    query = " ".join([task.goal, *stems]).translate(_NO_QUOTES)
    return search(workspace, query, _MOST_CORRECTIONS, names=names).hits if names else []
