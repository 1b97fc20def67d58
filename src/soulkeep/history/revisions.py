"""Which version the user means: a commit, a day, the index or the working tree."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import resolve_range
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import require_no_conflicts, staged_tree, uncommitted_paths
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.history.selection import parse_day
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change
from soulkeep.workspace.workspace import Workspace

COMMIT, STAGED, WORKING_TREE = "commit", "staged", "working tree"


def last_moment(text: str) -> float:
    """Return the Unix time of a typed time, or of a day's end, in this machine's zone."""
    try:
        if ":" in text:
            return datetime.fromisoformat(text.strip()).timestamp()
        return datetime.fromisoformat(f"{parse_day(text, end=True)}T23:59:59").timestamp()
    except (SoulkeepError, ValueError, OverflowError):
        hint = "Give a commit, or a date such as 2026-03-02, '2026-03-02 14:00' or yesterday."
        raise SoulkeepError(f"{text!r} is neither a commit nor a date", hint) from None


def commit_meant(repository: Repository, timeline: Timeline, text: str) -> str:
    """Return the commit that a revision names, or the main line's last one by a date."""
    if commit := repository.resolve(text):
        return commit
    moment = last_moment(text)
    earlier = [record.id for record in timeline.main_line if record.time <= moment]
    if not earlier:
        hint = f"History starts on {timeline.main_line[0].day}."
        raise SoulkeepError(f"there is no commit as old as {text}", hint)
    return earlier[-1]


class DiffEndpoint(NamedTuple):
    """One side of a diff: a commit, the index or the working tree."""

    kind: str
    # None for what is not committed, and for the nothing before a first commit.
    commit: str | None = None


def commit_named(workspace: Workspace, text: str, progress: Progress = iter) -> str:
    """Like `commit_meant`, but replay history only if `text` is a date."""
    repository = workspace.repository
    if commit := repository.resolve(text):
        return commit
    tip, _ = resolve_range(repository, None)
    last_moment(text)  # A typing mistake should not wait for the replay.
    timeline = replay_for_report(workspace, tip, progress)
    return commit_meant(repository, timeline, text)


def choose_sides(
    workspace: Workspace, words: Sequence[str], staged: bool, progress: Progress = iter
) -> tuple[DiffEndpoint, DiffEndpoint]:
    """Return the two sides, as `git diff` reads its arguments. With none, the old is HEAD."""
    repository = workspace.repository
    dots = next((dots for dots in ("...", "..") if len(words) == 1 and dots in words[0]), None)
    if dots:
        words = [word or "HEAD" for word in words[0].split(dots, 1)]
    if len(words) > 2:
        raise SoulkeepError("a diff compares two versions at most", "Put `--` before file paths.")
    if len(words) == 2 and staged:
        raise SoulkeepError("--staged compares the index with one commit", "Name only one.")
    commits = [commit_named(workspace, word, progress) for word in words]
    if dots == "...":
        commits[0] = repository.objects.merge_base(*commits) or ""
        if not commits[0]:
            hint = "Use two dots to compare them directly."
            raise SoulkeepError(f"{words[0]} and {words[1]} have no common ancestor", hint)
    if len(commits) == 2:
        return DiffEndpoint(COMMIT, commits[0]), DiffEndpoint(COMMIT, commits[1])
    if repository.top is None:
        hint = "Name two commits, as in `soulkeep diff HEAD~1 HEAD`."
        raise SoulkeepError("a bare repository has no working tree or index to compare", hint)
    old = commits[0] if commits else repository.head()
    return DiffEndpoint(COMMIT, old), DiffEndpoint(STAGED if staged else WORKING_TREE)


def change_between(workspace: Workspace, old: DiffEndpoint, new: DiffEndpoint) -> Change:
    """Return the one change that would lead from `old` to `new`."""
    repository = workspace.repository
    if new.kind == WORKING_TREE:
        return working_change(workspace, old.commit)
    if new.kind == STAGED:
        require_no_conflicts(repository)
    tree = staged_tree(repository) if new.kind == STAGED else repository.tree_of(new.commit)
    return Change.between(workspace, [old.commit] if old.commit else [], tree)


def working_change(workspace: Workspace, commit: str | None, also: Iterable[str] = ()) -> Change:
    """Return the change from a commit to the files on disk. `also` can name ignored files."""
    repository = workspace.repository
    on_disk = (path for path in also if os.path.isfile(os.path.join(repository.work_tree, path)))
    return Change.unstaged(workspace, {*uncommitted_paths(repository), *on_disk}, base=commit)
