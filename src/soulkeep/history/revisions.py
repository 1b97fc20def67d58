"""Which version the user means: a commit, a day, the index or the working tree."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import ancestors, resolve_range
from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import require_no_conflicts, staged_tree, uncommitted_paths
from soulkeep.history.record import Record
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.history.selection import parse_day
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change
from soulkeep.workspace.paths import ROOT, contains, join
from soulkeep.workspace.workspace import Workspace


def last_moment(text: str) -> float:
    """A time as typed, or the end of a day, in this machine's time zone."""
    try:
        if ":" in text:
            return datetime.fromisoformat(text.strip()).timestamp()
        return datetime.fromisoformat(f"{parse_day(text, end=True)}T23:59:59").timestamp()
    except (SoulkeepError, ValueError, OverflowError):
        hint = "Give a commit, or a date such as 2026-03-02, '2026-03-02 14:00' or yesterday."
        raise SoulkeepError(f"{text!r} is neither a commit nor a date", hint) from None


def commit_meant(repository: Repository, timeline: Timeline, text: str) -> str:
    if commit := repository.resolve(text):
        return commit
    moment = last_moment(text)
    earlier = [record.id for record in timeline.main_line if record.time <= moment]
    if not earlier:
        hint = f"History starts on {timeline.main_line[0].day}."
        raise SoulkeepError(f"there is no commit as old as {text}", hint)
    return earlier[-1]


class Names:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._renaming = [record for record in timeline.records.values() if record.renames]
        self._new_names = {
            record.id: {row[0]: row[1] for row in record.renames} for record in self._renaming
        }
        self._after: dict[str, Sequence[Record]] = {}

    def today(self, path: str, commit: str) -> str:
        """Where the file that was at `path` in `commit` belongs now."""
        for record in self._renaming_after(commit):
            path = self._new_names[record.id].get(path) or _moved_along(path, record)
        return path

    def versions(self, path: str) -> Iterator[tuple[str, Entry]]:
        """Each version on the main line, newest first, with the last commit that had it."""
        objects, seen = self._timeline.workspace.objects, None
        for record in reversed(self._timeline.main_line):
            if (entry := objects.lookup(record.tree, path)) and entry != seen:
                yield record.id, entry
                seen = entry
            path = next((old for old, new in record.renames if new == path), path)

    def _renaming_after(self, commit: str) -> Sequence[Record]:
        graph = self._timeline.graph
        if not self._renaming or commit not in graph:
            return ()
        if commit not in self._after:
            behind = ancestors(graph, [commit])
            self._after[commit] = [record for record in self._renaming if record.id not in behind]
        return self._after[commit]


def _moved_along(path: str, record: Record) -> str:
    """A deleted file is in no rename, yet it belongs where its workspace has gone."""
    for old, new in record.moves:
        if contains(old, path) and (new == ROOT or not contains(new, path)):
            return join(new, path if old == ROOT else path[len(old) + 1 :])
    return path


COMMIT, STAGED, WORKING_TREE = "commit", "staged", "working tree"


class DiffEndpoint(NamedTuple):
    kind: str
    # None for what is not committed, and for the nothing before a first commit.
    commit: str | None = None


def commit_named(workspace: Workspace, text: str, progress: Progress = iter) -> str:
    """A revision, or the main line's last commit by a date."""
    repository = workspace.repository
    if commit := repository.resolve(text):
        return commit
    tip, _ = resolve_range(repository, None)
    last_moment(text)  # A typing mistake should not wait for the replay.
    timeline = replay_for_report(repository, tip, workspace.named_folder, progress)
    return commit_meant(repository, timeline, text)


def choose_sides(
    workspace: Workspace, words: Sequence[str], staged: bool, progress: Progress = iter
) -> tuple[DiffEndpoint, DiffEndpoint]:
    """As `git diff` reads its arguments, except that with none the old side is HEAD."""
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
    """The one commit that would lead from `old` to `new`."""
    repository = workspace.repository
    if new.kind == WORKING_TREE:
        return working_change(workspace, old.commit)
    if new.kind == STAGED:
        require_no_conflicts(repository)
    tree = staged_tree(repository) if new.kind == STAGED else repository.tree_of(new.commit)
    return Change.between(workspace, [old.commit] if old.commit else [], tree)


def working_change(workspace: Workspace, commit: str | None, also: Iterable[str] = ()) -> Change:
    """From any commit to the files on disk, storing nothing. `also` can name ignored files."""
    repository = workspace.repository
    on_disk = (path for path in also if os.path.isfile(os.path.join(repository.work_tree, path)))
    return Change.unstaged(workspace, {*uncommitted_paths(repository), *on_disk}, base=commit)
