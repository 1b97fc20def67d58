"""Putting past commits before the judge."""

import gc
import mmap
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from contextlib import suppress
from functools import cached_property, partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar, cast

from soulkeep.errors import SoulkeepError
from soulkeep.garbage import without_collection
from soulkeep.git.diff import Delta
from soulkeep.git.history import (
    Graph,
    ancestors,
    commit_graph,
    first_parent_deltas,
    shallow_commits,
    start_commit_graph,
)
from soulkeep.git.objects import TREE_MODE, Entry, UnreadableObjectError, open_libgit2
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.history.cache import HistoryCache
from soulkeep.history.ledger import Ledger
from soulkeep.history.record import Record, bare_record, full_record, record_from_text, record_text
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change, Reach
from soulkeep.rules.judge import Verdict, judge
from soulkeep.statements.compare import MOVED
from soulkeep.text.fold import digest, statement_key
from soulkeep.text.secrets import mask
from soulkeep.workspace.policy import APPROVALS_FOLDER, POLICY_PATH
from soulkeep.workspace.roles import IDENTITY_ROLES
from soulkeep.workspace.workspace import Workspace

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
    def __init__(self, workspace: Workspace, commits: Graph, exhaustive: bool) -> None:
        if len(commits) >= _WORTH_LIBGIT2:
            workspace.objects.libgit2 = open_libgit2(workspace.repository.git_dir)
        self._workspace = workspace
        self._graph, self._ids = commits, list(commits)
        self._exhaustive = exhaustive
        trusted_tree = workspace.repository.tree_of(workspace.trusted)
        self._trusted = workspace.policies.in_tree(trusted_tree) if trusted_tree else None
        # The tree and the policy of commits already judged, which saves reading them again.
        self._known: dict[str, tuple[str, Entry | None]] = {}

    def judge_run(self, run: range) -> Iterator[Judged]:
        """The commits at these positions."""
        listed = first_parent_deltas(
            self._workspace.repository, self._graph, self._ids[run.start : run.stop]
        )
        for position, (commit, deltas) in zip(run, listed, strict=True):
            yield self._judge(commit, self._graph[commit], deltas)
            # The collector is off during a replay, and a change holds a few cycles.
            if position and position % _COMMITS_BETWEEN_COLLECTIONS == 0:
                gc.collect(0)

    def _judge(self, commit_id: str, parents: Sequence[str], deltas: list[Delta] | None) -> Judged:
        commit = self._workspace.objects.commit(commit_id)
        record = bare_record(commit)
        is_cut_off = commit_id in self._workspace.cut_off
        try:
            parent_tree, old_policy = self._first_parent(parents)
            change = Change.of_commit(
                self._workspace,
                commit,
                parents,
                self._reach(is_guarded=old_policy is not None),
                deltas=deltas,
                parent_tree=parent_tree,
                policy=self._trusted or self._workspace.policies.of(old_policy),
            )
            if self._workspace.trusted:
                _require_well_formed(change)
            policy = next(
                (delta.new for delta in change.deltas if delta.path == POLICY_PATH), old_policy
            )
            self._known[commit_id] = commit.tree, policy
            record = record._replace(policy=policy or ())
            # Where a shallow clone ends, a commit only seems to add every file.
            verdict = Verdict([], []) if is_cut_off else judge(change)
            record = full_record(record, change, verdict)
        except (UnreadableObjectError, GitError) as error:
            return Judged(record, unreadable=str(error))
        paths = {
            POLICY_PATH,
            *(path for edit in change.edits for path in (edit.path, edit.old_path)),
        }
        own = [delta for delta in change.deltas if delta.path in paths]
        approvals = [delta for delta in change.deltas if delta.path.startswith(APPROVALS_FOLDER)]
        protected = not is_cut_off and change.approval and change.approval.steps
        return Judged(
            record, own + approvals, bool(change.message.settlements or approvals or protected)
        )

    def _first_parent(self, parents: Sequence[str]) -> tuple[str | None, Entry | None]:
        """Its tree and its policy file."""
        if parents and parents[0] in self._known:
            return self._known[parents[0]]
        tree = self._workspace.repository.tree_of(parents[0] if parents else None)
        return tree, self._workspace.policies.entry_in(tree)

    def _reach(self, is_guarded: bool) -> Reach:
        return Reach(
            # Before init, a repository's other files can outweigh the workspace a hundredfold.
            other_files=self._exhaustive or is_guarded,
            large_files=self._exhaustive,
            # In a bare repository, a pushed path must not open what else is on the server's disk.
            siblings=self._exhaustive and self._workspace.repository.top is not None,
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


def judge_commits(workspace: Workspace, commits: Graph, exhaustive: bool) -> Iterator[Judged]:
    """In the order given. `exhaustive` searches every file and opens sibling repositories."""
    judge_here = _CommitJudge(workspace, commits, exhaustive).judge_run
    processes = min(_usable_cores(), _MOST_PROCESSES)
    if processes == 1 or len(commits) < _WORTH_WORKERS:
        return judge_here(range(len(commits)))

    # A forked worker must not hold this process's pipes to git open.
    workspace.objects.close()
    setting = workspace.repository.folder, workspace.named_folder, workspace.trusted
    start_worker = partial(_start_worker, *setting, commits, exhaustive)
    return shared_results(len(commits), processes, judge_here, start_worker, _unpacked)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start_worker(
    folder: str, agent_folder: str | None, trusted: str | None, commits: Graph, exhaustive: bool
) -> Callable[[range], Iterator[tuple[Any, ...]]]:
    gc.disable()
    workspace = Workspace(Repository(folder), agent_folder, trusted=trusted)
    judge_run = _CommitJudge(workspace, commits, exhaustive).judge_run
    return lambda run: map(_packed, judge_run(run))


def _packed(judged: Judged) -> tuple[Any, ...]:
    """Records travel as JSON: it is quicker than pickling them, and the cache needs it anyway."""
    return record_text(judged.record), judged.deltas, judged.settles_by_message, judged.unreadable


def _unpacked(row: tuple[Any, ...]) -> Judged:
    text, deltas, settles_by_message, unreadable = row
    return Judged(record_from_text(text), deltas, settles_by_message, unreadable, text)


# Takes the commits to judge and yields them back, showing how far along it is.
Progress = Callable[[Sequence[str]], Iterable[str]]


def replay_for_report(
    repository: Repository, tip: str, folder: str | None = None, progress: Progress = iter
) -> Timeline:
    """All of history, through the cache. It opens no other repository."""
    with without_collection():
        finish_graph = start_commit_graph(repository, [tip])
        workspace = Workspace(repository, folder)
        # Commits without a policy are judged by the layout that the repository has now.
        layout = workspace.policies.default.settings
        variant = repr((folder, sorted(workspace.cut_off), layout))
        cache = HistoryCache(repository.cache_dir, variant)
        return replay(workspace, tip, finish_graph(), cache, progress, exhaustive=False)


def replay_to_verify(
    repository: Repository,
    tip: str,
    excluded: Sequence[str],
    folder: str | None = None,
    progress: Progress = iter,
    trusted: str | None = None,
) -> Timeline:
    """From git objects alone: a cache is a file that the agent could edit.

    The policy of a `trusted` commit takes the place of each parent's.
    """
    with without_collection():
        graph = commit_graph(repository, [tip, *excluded])
        behind = ancestors(graph, excluded)
        wanted = ancestors(graph, [tip]) - behind
        graph = {commit: parents for commit, parents in graph.items() if commit in wanted}
        workspace = Workspace(repository, folder, trusted=trusted)
        return replay(workspace, tip, graph, HistoryCache(None), progress, exhaustive=True)


def before_init(repository: Repository, tip: str) -> list[str] | None:
    """The parents of the commit that first added a policy, or None if none did."""
    added = repository.ask(
        "rev-list", "--date-order", "--reverse", "--full-history", tip, "--", POLICY_PATH
    )
    if not added:
        return None
    first = added.split()[0]
    is_cut_off = first in shallow_commits(repository)
    return [] if is_cut_off else list(repository.objects.commit(first).parents)


def replay(
    workspace: Workspace,
    tip: str,
    graph: Graph,
    cache: HistoryCache,
    progress: Progress,
    exhaustive: bool,
) -> Timeline:
    missing = {commit: parents for commit, parents in graph.items() if commit not in cache.records}
    unreadable = {}
    if missing:
        ledger = Ledger(graph)
        verdicts = judge_commits(workspace, missing, exhaustive)
        steps = iter(progress(list(missing)))
        for commit, parents in graph.items():
            if commit in missing:
                next(steps)
                judged = _with_settlings(workspace, ledger, parents, next(verdicts))
                if judged.unreadable:
                    unreadable[commit] = judged.unreadable
                    cache.abandon()
                cache.add(judged.record, judged.text)
            ledger.enter(cache.records[commit])
        # Lets the progress bar and the processes finish.
        next(steps, None)
        next(verdicts, None)
        cache.save()
    records = {commit: cache.records[commit] for commit in graph}
    cut_off = workspace.cut_off & graph.keys()
    return Timeline(workspace, tip, graph, records, cache, unreadable, cut_off)


class _JudgedChange(Change):
    """A commit that is looked at again. Its record spares comparing it a second time."""

    _record: Record

    def __init__(
        self, workspace: Workspace, parents: Sequence[str], message: str, judged: Judged
    ) -> None:
        record, deltas = judged.record, judged.deltas if len(parents) < 2 else None
        known = {"_record": record, "receipts": list(record.receipts), "deltas": deltas}
        super().__init__(workspace, parents, record.tree, message, commit=record.id, **known)

    @cached_property
    def touched_statements(self) -> set[str]:
        changes = self._record.changes
        beliefs = (
            change for change in changes if change.role in IDENTITY_ROLES or change.kind == MOVED
        )
        texts = {text for change in beliefs for text in (change.before, change.after) if text}
        return {digest(statement_key(text)) for text in texts}


def _with_settlings(
    workspace: Workspace, ledger: Ledger, parents: Sequence[str], judged: Judged
) -> Judged:
    record = judged.record
    paths = [delta.path for delta in judged.deltas]
    if not judged.settles_by_message and not ledger.has_open(record.id, paths):
        return judged
    message = workspace.objects.commit(record.id).message if judged.settles_by_message else ""
    change = _JudgedChange(workspace, parents, message, judged)
    try:
        settles = ledger.settled_by(change, record.findings)
    except UnreadableObjectError as error:
        return judged._replace(unreadable=str(error))
    if not settles:
        return judged
    return judged._replace(record=record._replace(settles=settles), text=None)


_Result = TypeVar("_Result")

# Gives the results of these tasks in order, doing each only when its result is asked for.
Work = Callable[[range], Iterator[_Result]]

# A process that jumps to another place finds its caches cold, so runs are few and long.
_RUNS_PER_PROCESS = 4
_LONGEST_RUN = 1000
_SECONDS_BETWEEN_BATCHES = 0.02


class Claims:
    """Which tasks some process has taken."""

    def __init__(self, taken: MutableSequence[int], run_length: int) -> None:
        self._taken = taken
        self._run_length = run_length

    def results(self, work: Work[_Result]) -> Iterator[tuple[int, _Result]]:
        """Take tasks and do them, until none is free."""
        while run := self._free_run():
            results = work(run)
            for task in run:
                if self._taken[task]:
                    break
                self._taken[task] = 1
                yield task, next(results)

    def _free_run(self) -> range:
        """The first run that nobody has begun, or else the far half of the longest rest of one."""
        taken, longest = bytes(self._taken), range(0)
        for start in range(0, len(taken), self._run_length):
            end = min(start + self._run_length, len(taken))
            if not taken[start]:
                return range(start, end)
            while (start := taken.find(0, start, end)) >= 0:
                stop = taken.find(1, start, end)
                free = range(start, end if stop < 0 else stop)
                longest, start = max(longest, free, key=len), free.stop
        return longest[len(longest) // 2 :]


def shared_results(
    tasks: int,
    processes: int,
    work: Work[_Result],
    start_worker: Callable[[], Work[Any]],
    unpack: Callable[[Any], _Result],
) -> Iterator[_Result]:
    """Each task's result, in order. `unpack` makes one of what a worker's work gives."""
    ready: dict[int, _Result] = {}
    workers: dict[Connection, BaseProcess] = {}
    done = 0

    def receive(timeout: float | None) -> None:
        for pipe in cast("list[Connection]", wait(list(workers), timeout)):
            try:
                while pipe.poll():
                    ready.update((task, unpack(result)) for task, result in pipe.recv())
            except (EOFError, OSError):
                _stop(pipe, workers.pop(pipe))

    try:
        own: Iterator[tuple[int, _Result]] = iter(())
        # Some sandboxes allow no other process, or no shared memory.
        with suppress(OSError, ImportError):
            run_length = min(-(-tasks // (processes * _RUNS_PER_PROCESS)), _LONGEST_RUN)
            claims = Claims(_shared_bytes(tasks), run_length)
            own = claims.results(work)
            start_worker = _made_small(start_worker)
            for _ in range(processes - 1):
                workers.update([_start(claims, start_worker)])
        next_look = 0.0
        while done < tasks:
            if done in ready:
                yield ready.pop(done)
                done += 1
            elif workers and time.monotonic() >= next_look:
                receive(0)
                next_look = time.monotonic() + _SECONDS_BETWEEN_BATCHES
            elif finished := next(own, None):
                ready.update([finished])
            elif workers:
                receive(None)
            else:
                # A worker took this task and failed. If the task is at fault, it raises here.
                end = min((task for task in ready if task > done), default=tasks)
                yield from work(range(done, end))
                done = end
    finally:
        for pipe, process in workers.items():
            _stop(pipe, process)


def _shared_bytes(length: int) -> Any:
    if multiprocessing.get_start_method() == "fork":
        # Spares the import of ctypes, and a file in /dev/shm.
        return mmap.mmap(-1, length)
    return multiprocessing.RawArray("B", length)


def _made_small(start_worker: Callable[[], Work[Any]]) -> Callable[[], Work[Any]]:
    """Spawning waits until a worker has read what does not fit a pipe: forever, if it has died."""
    if multiprocessing.get_start_method() == "fork":
        return start_worker
    pickled = pickle.dumps(start_worker)
    shared = _shared_bytes(len(pickled))
    memoryview(shared).cast("B")[:] = pickled
    return partial(_start_pickled, shared)


def _start_pickled(shared: Any) -> Work[Any]:
    return cast("Work[Any]", pickle.loads(bytes(shared))())


def _start(claims: Claims, start_worker: Callable[[], Work[Any]]) -> tuple[Connection, BaseProcess]:
    reading, writing = multiprocessing.Pipe(duplex=False)
    with writing:
        arguments = (claims, start_worker, reading, writing)
        process = multiprocessing.Process(target=_serve, args=arguments, daemon=True)
        process.start()
    return reading, process


def _stop(pipe: Connection, process: BaseProcess) -> None:
    pipe.close()
    process.kill()
    process.join()


def _serve(
    claims: Claims, start_worker: Callable[[], Work[Any]], reading: Connection, writing: Connection
) -> None:
    """A worker's whole life. It ends in silence: the parent does again whatever failed here."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Left open here, it would hide that the parent has gone.
    reading.close()
    # A thread sends, so that a full pipe does not stop the work while the parent is busy.
    results: SimpleQueue[tuple[int, Any] | None] = SimpleQueue()
    try:
        (sender := threading.Thread(target=_send, args=(results, writing))).start()
        for result in claims.results(start_worker()):
            results.put(result)
        results.put(None)
        sender.join()
    finally:
        os._exit(0)


def _send(results: "SimpleQueue[tuple[int, Any] | None]", pipe: Connection) -> None:
    try:
        while first := results.get():
            batch = [first, *(results.get() for _ in range(results.qsize()))]
            pipe.send(list(filter(None, batch)))
            if batch[-1] is None:
                break
            time.sleep(_SECONDS_BETWEEN_BATCHES)
    finally:
        os._exit(0)
