"""Giving a task up. The files stay as they are, and history says why."""

import os
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import read_limited
from soulkeep.git.worktree import working_blob_ids
from soulkeep.git.writers import wait_for_index
from soulkeep.keep.committing import Committed, RefusedError, judged_commit
from soulkeep.keep.lock import PATIENCE_SECONDS, exclusive
from soulkeep.keep.saving.held import hold_data
from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.receipts.message import is_filled_in
from soulkeep.session.home import Home
from soulkeep.tasks import store
from soulkeep.tasks.abandonment import Abandonment, abandonment_message
from soulkeep.tasks.finish import require_ready
from soulkeep.tasks.model import Task
from soulkeep.tasks.paths import location_of
from soulkeep.tasks.review import review_of
from soulkeep.tasks.start import short_text
from soulkeep.tasks.work import work_of
from soulkeep.text.safe import excerpt


class Abandoned(NamedTuple):
    task: Task
    why: str
    committed: Committed
    # The task's uncommitted files, and those of them that `restore --held` has a copy of.
    left: list[str]
    copied: list[str]


def abandon_task(home: Home, task: Task, why: str) -> Abandoned:
    repository = home.repository
    why = short_text(home, why, "reason")
    if not is_filled_in(why) or why == "WHY":
        raise SoulkeepError("the reason is empty", "Say what stood in the way.")
    with exclusive(repository):
        task = store.find_task(home, task.id)
        require_ready(home)
        left, blockers = [], []
        # A damaged record must not close the only way out.
        with suppress(SoulkeepError):
            left = work_of(home, task, store.read_details(home, task.id)).uncommitted
            blockers = review_of(home, task).blockers
        copied = _copy(home, task, left)
        unanswered = [excerpt(f"{one.path}:{one.line} {one.remarks[0].issue}") for one in blockers]
        told = Abandonment(task.id, task.workspace, task.goal, why)
        wait_for_index(repository, PATIENCE_SECONDS)
        try:
            committed = judged_commit(repository, abandonment_message(told, unanswered), [], False)
        except RefusedError as error:
            first = error.errors[0]
            problem = f"the task stays open: its commit {first.message} [{first.rule}]"
            raise RefusalError(problem, first.hint) from error
        store.close(home, task)
        _disown(home, left)
    return Abandoned(task, why, committed, left, copied)


def _copy(home: Home, task: Task, paths: list[str]) -> list[str]:
    files = {}
    for path in paths:
        location = location_of(home.repository, path)
        if os.path.isfile(location) and not os.path.islink(location):
            with suppress(SoulkeepError, OSError):
                files[path] = read_limited(location, WORKSPACE_FILE_BYTES)
    left_out = set(hold_data(home.repository, files, f"Abandoned task {task.id}") if files else ())
    return [path for path in files if path not in left_out]


def _disown(home: Home, paths: list[str]) -> None:
    """No other open task may take the half-done files for its own work."""
    blobs = working_blob_ids(home.repository, paths)
    for other in store.all_tasks(home):
        with suppress(SoulkeepError), store.changing_details(home, other.id) as details:
            details.uncommitted |= blobs
