"""Judging a run of past commits, in this process or spread over several."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import Delta
from soulkeep.git.libgit2 import open_libgit2
from soulkeep.git.objects import TREE_MODE, Entry, UnreadableObjectError
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.git.walk import Graph, first_parent_deltas
from soulkeep.history.record import Record, bare_record, full_record, record_from_text, record_text
from soulkeep.rules.change import Change, Reader
from soulkeep.rules.judge import Verdict, judge
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import APPROVALS_FOLDER, POLICY_PATH

# Below these numbers of commits, importing pygit2 or starting workers costs more than it saves.
_WORTH_LIBGIT2 = 250
_WORTH_WORKERS = 60
_MOST_PROCESSES = 4
_COMMITS_BETWEEN_COLLECTIONS = 500


class Judged(NamedTuple):
    # Without what it settles, which takes all the commits before it to know.
    record: Record
    # What the commit did to workspace files and the policy, so that it need not be compared again.
    deltas: Sequence[Delta] = ()
    # Whether it could settle something that `deltas` do not show: by a line, or by an approval.
    settles_by_message: bool = False
    # Why it could not be judged.
    unreadable: str | None = None
    # The record as the cache stores it, where that is at hand.
    text: str | None = None


class _CommitJudge:
    def __init__(self, reader: Reader, commits: Graph, exhaustive: bool) -> None:
        if len(commits) >= _WORTH_LIBGIT2:
            reader.objects.libgit2 = open_libgit2(reader.repository.git_dir)
        self._reader = reader
        self._graph, self._ids = commits, list(commits)
        self._exhaustive = exhaustive
        trusted_tree = reader.repository.tree_of(reader.trusted)
        self._trusted = reader.policies.in_tree(trusted_tree) if trusted_tree else None
        # The tree and the policy of commits already judged, which saves reading them again.
        self._known: dict[str, tuple[str, Entry | None]] = {}

    def judge_run(self, run: range) -> Iterator[Judged]:
        """The commits at these positions."""
        listed = first_parent_deltas(
            self._reader.repository, self._graph, self._ids[run.start : run.stop]
        )
        for position, (commit, deltas) in zip(run, listed, strict=True):
            yield self._judge(commit, self._graph[commit], deltas)
            # The collector is off during a replay, and a change holds a few cycles.
            if position and position % _COMMITS_BETWEEN_COLLECTIONS == 0:
                gc.collect(0)

    def _judge(self, commit_id: str, parents: Sequence[str], deltas: list[Delta] | None) -> Judged:
        commit = self._reader.objects.commit(commit_id)
        change = Change(self._reader, parents, commit.tree, commit.message, commit=commit_id)
        record = bare_record(commit)
        is_cut_off = commit_id in self._reader.cut_off
        try:
            policy = old_policy = self._inherit(change)
            if deltas is not None:
                change.deltas = deltas
            if self._reader.trusted:
                _require_well_formed(change)
            policy = next((one.new for one in change.deltas if one.path == POLICY_PATH), policy)
            self._known[commit_id] = commit.tree, policy
            record = record._replace(policy=policy or ())
            # In a bare repository, a pushed path must not open what else is on the server's disk.
            change.siblings = self._exhaustive and self._reader.repository.top is not None
            # Before init, a repository's other files can outweigh the workspace a hundredfold.
            change.all_files = self._exhaustive or old_policy is not None
            change.small_files_only = not self._exhaustive
            # Where a shallow clone ends, a commit only seems to add every file.
            verdict = Verdict([], []) if is_cut_off else judge(change)
            record = full_record(record, change, verdict)
        except (UnreadableObjectError, GitError) as error:
            return Judged(record, unreadable=str(error))
        paths = {POLICY_PATH, *(path for one in change.edits for path in (one.path, one.old_path))}
        own = [delta for delta in change.deltas if delta.path in paths]
        approvals = [one for one in change.deltas if one.path.startswith(APPROVALS_FOLDER)]
        protected = not is_cut_off and change.approval and change.approval.steps
        return Judged(
            record, own + approvals, bool(change.message.settlements or approvals or protected)
        )

    def _inherit(self, change: Change) -> Entry | None:
        if change.parents and change.parents[0] in self._known:
            change.parent_tree, entry = self._known[change.parents[0]]
        else:
            entry = self._reader.policies.entry_in(change.parent_tree)
        change.policy = self._trusted or self._reader.policies.of(entry)
        return entry


def _require_well_formed(change: Change) -> None:
    """A name listed twice, or with a slash in it, would show git one file and the rules another."""
    for path, _, new in change.deltas:
        found = change.reader.objects.lookup(change.tree, path)
        if (new and new.id) != (found.id if found and found.mode != TREE_MODE else None):
            raise SoulkeepError(
                f"commit {(change.commit or '')[:7]} has a malformed tree at {mask(path)}",
                "git makes none such, and `git fsck` shows it. Make the commit again.",
            )


def judge_commits(reader: Reader, commits: Graph, exhaustive: bool) -> Iterator[Judged]:
    """In the order given. `exhaustive` searches every file and opens sibling repositories."""
    judge_here = _CommitJudge(reader, commits, exhaustive).judge_run
    processes = min(_usable_cores(), _MOST_PROCESSES)
    if processes == 1 or len(commits) < _WORTH_WORKERS:
        return judge_here(range(len(commits)))
    from soulkeep.history.workers import shared_results

    # A forked worker must not hold this process's pipes to git open.
    reader.objects.close()
    setting = reader.repository.folder, reader.policies.workspace, reader.trusted
    start_worker = partial(_start_worker, *setting, commits, exhaustive)
    return shared_results(len(commits), processes, judge_here, start_worker, _unpacked)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start_worker(
    folder: str, workspace: str | None, trusted: str | None, commits: Graph, exhaustive: bool
) -> Callable[[range], Iterator[tuple[Any, ...]]]:
    gc.disable()
    reader = Reader(Repository(folder), workspace)
    reader.trusted = trusted
    judge_run = _CommitJudge(reader, commits, exhaustive).judge_run
    return lambda run: map(_packed, judge_run(run))


def _packed(judged: Judged) -> tuple[Any, ...]:
    """Records travel as JSON: it is quicker than pickling them, and the cache needs it anyway."""
    return record_text(judged.record), judged.deltas, judged.settles_by_message, judged.unreadable


def _unpacked(row: tuple[Any, ...]) -> Judged:
    text, deltas, settles_by_message, unreadable = row
    return Judged(record_from_text(text), deltas, settles_by_message, unreadable, text)
