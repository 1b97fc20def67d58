"""Putting past commits before the judge, in several processes where there are many."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import Delta
from soulkeep.git.history import (
    Graph,
    first_parent_deltas,
)
from soulkeep.git.objects import TREE_MODE, Entry, UnreadableObjectError, open_libgit2
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.history.noting import full_record
from soulkeep.history.record import Record, bare_record, record_from_text, record_text
from soulkeep.rules.approval.rule import approval_of
from soulkeep.rules.change import Change, Reach
from soulkeep.rules.judge import Judgement, judge
from soulkeep.text.secrets import mask
from soulkeep.workers import SharedJobs, stop_if_cancelled
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import APPROVALS_FOLDER, POLICY_PATH, SETTINGS_FILES
from soulkeep.workspace.workspace import Workspace

# Below these numbers of commits, importing pygit2 or starting workers costs more than it saves.
_WORTH_LIBGIT2 = 250
_WORTH_WORKERS = 60
_KEPT_LAYOUTS = 64

# Work that only fills a cache, for a worker to do first if there are commits enough to start one.
Errand = Callable[[Workspace], None]


class Judged(NamedTuple):
    """What judging one commit by itself gives."""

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
    def __init__(
        self, workspace: Workspace, total: int, exhaustive: bool, with_journal: bool
    ) -> None:
        if total >= _WORTH_LIBGIT2:
            workspace.objects.libgit2 = open_libgit2(workspace.repository.git_dir)
        self.workspace = workspace
        self._exhaustive, self._with_journal = exhaustive, with_journal
        trusted_tree = workspace.repository.tree_of(workspace.trusted)
        self._trusted = workspace.policies.in_tree(trusted_tree) if trusted_tree else None
        # The tree and the policy of commits already judged, which saves reading them again.
        self._known: dict[str, tuple[str, Entry | None]] = {}
        # The last commits' layouts, by tree and policy: mostly the next commits' old ones.
        self._layouts: dict[tuple[str | None, Entry | None], Layout] = {}

    def judge_all(self, commits: Graph) -> Generator[Judged, None, None]:
        repository = self.workspace.repository
        for commit, deltas in first_parent_deltas(repository, commits, list(commits)):
            stop_if_cancelled()
            yield self._judge(commit, commits[commit], deltas)

    def _judge(self, commit_id: str, parents: Sequence[str], deltas: list[Delta] | None) -> Judged:
        commit = self.workspace.objects.commit(commit_id)
        record = bare_record(commit)
        is_cut_off = commit_id in self.workspace.cut_off
        try:
            parent_tree, old_policy = self._first_parent(parents)
            change = Change.of_commit(
                self.workspace,
                commit,
                parents,
                self._reach(is_guarded=old_policy is not None),
                deltas=deltas,
                parent_tree=parent_tree,
                policy=self._trusted or self.workspace.policies.of(old_policy),
                old_layout=self._layouts.get((parent_tree, old_policy)),
            )
            if self.workspace.trusted:
                _require_well_formed(change)
            policy = next(
                (delta.new for delta in change.deltas if delta.path == POLICY_PATH), old_policy
            )
            self._known[commit_id] = commit.tree, policy
            if policy == old_policy and change.old_layout.policy is change.new_layout.policy:
                change.new_layout.learn_from(change.old_layout, change.deltas)
                self._layouts[commit.tree, policy] = change.new_layout
                if len(self._layouts) > _KEPT_LAYOUTS:
                    del self._layouts[next(iter(self._layouts))]
            record = record._replace(policy=policy or ())
            # Where a shallow clone ends, a commit only seems to add every file.
            unread: list[str] = []
            try:
                verdict = Judgement([], []) if is_cut_off else judge(change)
                record = full_record(record, change, verdict, self._with_journal)
            except UnreadableObjectError:
                # One workspace file hides neither the others nor the message.
                change, unread = change.readable()
                record = full_record(record, change, judge(change), self._with_journal)
        except (UnreadableObjectError, GitError) as error:
            return Judged(record, unreadable=str(error))
        paths = {
            *SETTINGS_FILES,
            *(path for edit in change.edits for path in (edit.path, edit.old_path)),
        }
        own = [delta for delta in change.deltas if delta.path in paths]
        approvals = [delta for delta in change.deltas if delta.path.startswith(APPROVALS_FOLDER)]
        protected = not is_cut_off and (approval := approval_of(change)) and approval.steps
        settles = bool(change.message.settlements or approvals or protected)
        return Judged(record, own + approvals, settles, unread[0].rstrip(".") if unread else None)

    def _first_parent(self, parents: Sequence[str]) -> tuple[str | None, Entry | None]:
        """Its tree and its policy file."""
        if parents and parents[0] in self._known:
            return self._known[parents[0]]
        tree = self.workspace.repository.tree_of(parents[0] if parents else None)
        return tree, self.workspace.policies.entry_in(tree)

    def _reach(self, is_guarded: bool) -> Reach:
        return Reach(
            # Before init, a repository's other files can outweigh the workspace a hundredfold.
            other_files=self._exhaustive or is_guarded,
            large_files=self._exhaustive,
            # In a bare repository, a pushed path must not open what else is on the server's disk.
            siblings=self._exhaustive and self.workspace.repository.top is not None,
        )


def _require_well_formed(change: Change) -> None:
    """A name listed twice, or with a slash in it, would show git one file and the rules another."""
    for path, _, new in change.deltas:
        found = change.workspace.objects.lookup(change.tree, path)
        if (new and new.id) != (found.id if found and found.mode != TREE_MODE else None):
            raise SoulkeepError(
                f"commit {(change.commit or '')[:7]} has a malformed tree at {mask(path)}",
                "git makes none such, and `git fsck` shows it. Make the commit again.",
            )


def judge_commits(
    workspace: Workspace,
    commits: Graph,
    exhaustive: bool,
    with_journal: bool = True,
    errand: Errand | None = None,
) -> Generator[Judged, None, None]:
    """Judge commits in the order given.

    `exhaustive` searches every file and opens sibling repositories. See `full_record` for the rest.
    """
    here = _CommitJudge(workspace, len(commits), exhaustive, with_journal)
    rows, done = list(commits.items()), 0
    if len(commits) >= _WORTH_WORKERS:
        # A forked worker must not hold this process's pipes to git open.
        workspace.objects.close()
        where = workspace.repository.folder, workspace.named_folder, workspace.trusted
        setting = *where, len(commits), exhaustive, with_journal
        first = partial(_run_errand, setting, errand) if errand else None
        with SharedJobs(partial(_judge_batch, setting), rows, first) as shared:
            with closing(here.judge_all(commits)) as own:
                while shared.take():
                    yield next(own)
                    done += 1
            for text, *fields in shared.results():
                yield Judged(record_from_text(text), *fields)._replace(text=text)
                done += 1
    # What workers did not get to. If a commit is what failed them, it raises here.
    yield from here.judge_all(dict(rows[done:]))


@cache
def _worker_judge(
    top: str,
    folder: str | None,
    trusted: str | None,
    total: int,
    exhaustive: bool,
    with_journal: bool,
) -> _CommitJudge:
    workspace = Workspace(Repository(top), folder, trusted=trusted)
    return _CommitJudge(workspace, total, exhaustive, with_journal)


def _run_errand(setting: tuple[Any, ...], errand: Errand) -> None:
    errand(_worker_judge(*setting).workspace)


def _judge_batch(
    setting: tuple[Any, ...], rows: Sequence[tuple[str, Any]]
) -> list[tuple[Any, ...]]:
    """Records travel as JSON: it is quicker than pickling them, and the cache needs it anyway."""
    verdicts = _worker_judge(*setting).judge_all(dict(rows))
    return [(record_text(judged.record), *judged[1:]) for judged in verdicts]
