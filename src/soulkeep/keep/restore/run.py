"""A restore from start to end, in an order that a kill at any point cannot spoil."""

from soulkeep.git.faults import require_sound
from soulkeep.git.repository import Repository
from soulkeep.git.walk import resolve_range
from soulkeep.git.worktree import staged_paths
from soulkeep.git.write import CommitRefusedError, unstage
from soulkeep.git.writers import wait_for_index
from soulkeep.history.replay import Progress, replay_for_report, replay_to_verify
from soulkeep.history.timeline import Timeline
from soulkeep.keep.committing import require_no_conflicts, require_no_operation
from soulkeep.keep.lock import PATIENCE_SECONDS, exclusive
from soulkeep.keep.restore.commit import commit_restored, store_steps
from soulkeep.keep.restore.model import Obstacle, Request, Restoration, reaches
from soulkeep.keep.restore.plan import plan
from soulkeep.keep.restore.replacing import keep_replaced, keep_staged, write_files
from soulkeep.keep.restore.unfinished import forget, remember, unfinished
from soulkeep.text.safe import excerpt


def restore(
    repository: Repository, request: Request, dry_run: bool, progress: Progress = iter
) -> Restoration:
    repository.require_work_tree()
    fault = require_sound(repository)
    result = _restore(repository, request, dry_run, progress)
    if fault:
        result.notes.append(f"Warning: {fault.message}. {fault.cure}")
    return result


def _restore(
    repository: Repository, request: Request, dry_run: bool, progress: Progress
) -> Restoration:
    head, _ = resolve_range(repository, None)
    require_no_operation(repository)
    require_no_conflicts(repository)
    if dry_run:
        # This replay writes no cache.
        return _planned(
            replay_to_verify(repository, head, (), request.workspace, progress), request
        )
    with exclusive(repository):
        head = repository.head() or head
        timeline = replay_for_report(repository, head, request.workspace, progress)
        result = _planned(timeline, request)
        if result.steps:
            _carry_out(timeline, result, went_back=request.to is not None)
        return result


def _planned(timeline: Timeline, request: Request) -> Restoration:
    result = plan(timeline, request)
    steps = {step.path: step for step in result.steps}
    for step in unfinished(timeline.reader.repository):
        is_asked = not request.paths or any(reaches(typed, step.path) for typed in request.paths)
        if is_asked and (request.to is None or step.path not in steps):
            steps[step.path] = step
            result.obstacles = [found for found in result.obstacles if found.path != step.path]
    result.steps = [steps[path] for path in sorted(steps)]
    return result


def _carry_out(timeline: Timeline, result: Restoration, went_back: bool) -> None:
    repository = timeline.reader.repository
    result.kept = keep_staged(repository, result.steps, "Staged before a restore")
    result.kept |= keep_replaced(repository, result.steps, "Replaced by a restore")
    # Staged damage goes first: behind a mended file, a second run would not see it.
    if staged := {step.path for step in result.steps}.intersection(staged_paths(repository)):
        wait_for_index(repository, PATIENCE_SECONDS)
        unstage(repository, sorted(staged))
    entries = store_steps(repository, result)
    remember(repository, result.steps, entries)
    write_files(repository, result)
    try:
        commit_restored(timeline, result, entries, went_back)
    except CommitRefusedError as error:
        reason = f"back on disk, but git refused the commit: {excerpt(str(error), 400)}"
        result.obstacles += [
            Obstacle(one.path, reason) for one in result.steps if one.path in entries
        ]
    else:
        forget(repository)
