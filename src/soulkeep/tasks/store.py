"""Open tasks in the local folder, and which of them a command means."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from typing import Any

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import first_link
from soulkeep.session.open_tasks import STATE_FILE, is_whole
from soulkeep.tasks.model import Details, Remark, Task
from soulkeep.text.safe import excerpt
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.activity import goal_mark
from soulkeep.workspace.attribution import conversations
from soulkeep.workspace.store import LOCAL_FOLDER, changing, is_own, read_state, remove_local
from soulkeep.workspace.workspace import Workspace

HOW_TO_START = 'Start one: soulkeep task start --goal "..." --output PATH --proof "COMMAND"'
_COMMANDS = "task task_start task_review task_answer task_finish task_abandon".split()


def all_tasks(workspace: Workspace) -> list[Task]:
    """List the open tasks of every agent in the repository, oldest first."""
    tasks = _tasks_in(read_state(workspace.repository, STATE_FILE))
    top = workspace.repository.work_tree
    for task in tasks:
        # An output that did not exist at the start may have been written in another Unicode form.
        task.outputs = [respelled_on_disk(path, top) for path in task.outputs]
    return tasks


def _tasks_in(state: dict[str, Any]) -> list[Task]:
    rows = state.get("tasks")
    known = {field.name for field in fields(Task)}
    return [
        Task(**{name: value for name, value in row.items() if name in known})
        for row in (rows if isinstance(rows, list) else ())
        if is_whole(row)
    ]


@contextmanager
def changing_tasks(workspace: Workspace) -> Iterator[list[Task]]:
    """Yield the open tasks to change in place, under their lock."""
    require_own_state(workspace)
    with changing(workspace.repository, STATE_FILE) as state:
        tasks = _tasks_in(state)
        yield tasks
        state["tasks"] = list(map(asdict, tasks))


def callers(workspace: Workspace, goal: str | None = None) -> tuple[list[str], set[str]]:
    """Return the conversations that may be running this command, and all that are in a turn."""
    commands = [[goal_mark(goal)]] if goal else []
    try:
        return conversations(workspace.repository, workspace.folder, *commands, _COMMANDS)
    except (SoulkeepError, OSError):
        return [], set()


def take_up(workspace: Workspace, task_id: str, holders: Sequence[str]) -> None:
    """Have these conversations answer for a task too."""
    with changing_tasks(workspace) as tasks:
        for task in tasks:
            if task.id == task_id:
                task.holders = list(dict.fromkeys([*task.holders, *holders]))


def task_to_work_on(
    workspace: Workspace, task_id: str | None = None, session: str | None = None
) -> Task:
    """Find the task that a step is about. A session that works on another's takes it up."""
    ours, busy = callers(workspace)
    task = find_task(workspace, task_id, session, ours, busy)
    if len(ours) == 1 and ours[0] not in task.holders:
        take_up(workspace, task.id, ours)
    return task


def find_task(
    workspace: Workspace,
    task_id: str | None = None,
    session: str | None = None,
    ours: Sequence[str] = (),
    busy: Collection[str] = (),
) -> Task:
    """Find the task named; else the session's own; else the only one that no session claims.

    Without a `session`, the own are those that `ours` hold, and only a `busy` holder claims one.
    """
    require_own_state(workspace)
    tasks = [task for task in all_tasks(workspace) if task.workspace == workspace.folder]
    if task_id:
        fitting = [task for task in tasks if task.id.startswith(task_id)]
    elif session:
        fitting = [task for task in tasks if task.session == session]
        fitting = fitting or [task for task in tasks if not task.session]
    elif ours:
        fitting = [task for task in tasks if not set(task.holders).isdisjoint(ours)]
        fitting = fitting or [task for task in tasks if set(task.holders).isdisjoint(busy)]
    else:
        fitting = tasks
    if len(fitting) == 1:
        return fitting[0]
    if not tasks:
        raise RefusalError("no task is open", HOW_TO_START)
    listed = "; ".join(f"{task.id} ({excerpt(task.goal, 60)})" for task in fitting or tasks)
    if fitting:
        problem = "several tasks are open"
    else:
        problem = f"no open task has the id {task_id}" if task_id else "this session has no task"
    raise SoulkeepError(problem, f"Name one with --task: {listed}.")


def require_own_state(workspace: Workspace) -> None:
    """Refuse a task file that a commit could have brought, since it names a command to run."""
    path = f"{LOCAL_FOLDER}/{STATE_FILE}"
    if link := first_link(workspace.repository.work_tree, path):
        raise SoulkeepError(f"{link} is a link", "Remove it.")
    if not is_own(workspace.repository, STATE_FILE):
        raise SoulkeepError(
            f"{path} is tracked by git, so its tasks may not be this machine's",
            f"Run `git rm {path}`, and start the task again.",
        )


def _details_name(task_id: str) -> str:
    return f"tasks/{task_id}.json"


def _details_in(state: dict[str, Any], task_id: str) -> Details:
    try:
        return Details(**{**state, "remarks": [Remark(**remark) for remark in state["remarks"]]})
    except (TypeError, KeyError) as error:
        raise SoulkeepError(
            f"the record of how task {task_id} began is missing or damaged",
            f'Close it with `soulkeep task abandon --task {task_id} "<why>"`, and start again.',
        ) from error


def read_details(workspace: Workspace, task_id: str) -> Details:
    """Read a task's details. Raises if they are missing or damaged."""
    return _details_in(read_state(workspace.repository, _details_name(task_id)), task_id)


def write_details(workspace: Workspace, task_id: str, details: Details) -> None:
    """Store a new task's details."""
    with changing(workspace.repository, _details_name(task_id)) as state:
        state.update(asdict(details))


@contextmanager
def changing_details(workspace: Workspace, task_id: str) -> Iterator[Details]:
    """Yield a task's details to change in place, under their lock."""
    with changing(workspace.repository, _details_name(task_id)) as state:
        details = _details_in(state, task_id)
        yield details
        state.update(asdict(details))


def forget_details(workspace: Workspace, task_id: str) -> None:
    """Delete a task's details."""
    for ending in ("", ".lock"):
        remove_local(workspace.repository, _details_name(task_id) + ending)


def close(workspace: Workspace, task: Task) -> None:
    """Take a task off the list of open ones."""
    with changing_tasks(workspace) as tasks:
        tasks[:] = [other for other in tasks if other.id != task.id]


def note_failure(workspace: Workspace, task: Task, why: str) -> None:
    """Record why `finish` failed, for the runtime hooks and boot to repeat."""
    task.failed = excerpt(why, 300)
    with changing_tasks(workspace) as tasks:
        for stored in tasks:
            if stored.id == task.id:
                stored.failed = task.failed
