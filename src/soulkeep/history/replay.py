"""Replaying history: each commit is judged once, and then told what it settles."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property

from soulkeep.git.history import (
    Graph,
    ancestors,
    commit_graph,
    path_history,
    shallow_commits,
    start_commit_graph,
)
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.history.cache import HistoryCache
from soulkeep.history.judging import Errand, Judged, judge_commits
from soulkeep.history.ledger import Ledger
from soulkeep.history.record import Record
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change
from soulkeep.rules.evidence import LostText
from soulkeep.rules.model import Finding
from soulkeep.text.fold import digest, statement_key
from soulkeep.workspace.forgotten import Forgotten, forgotten_in
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import IDENTITY_ROLES
from soulkeep.workspace.store import CacheFile
from soulkeep.workspace.workspace import Workspace

# Takes the commits to judge and yields them back, showing how far along it is.
Progress = Callable[[Sequence[str]], Iterable[str]]


def replay_for_report(
    workspace: Workspace, tip: str, progress: Progress = iter, errand: Errand | None = None
) -> Timeline:
    """Replay all of history, through the cache. It opens no other repository."""
    finish_graph = start_commit_graph(workspace.repository, [tip])
    # Commits without a policy are judged by the layout that the repository has now.
    variant = workspace.named_folder, sorted(workspace.cut_off), workspace.policies.default.settings
    hidden = forgotten_in(workspace).everywhere.stamp
    cache = HistoryCache(CacheFile(workspace.repository, "history", (variant, hidden), shared=True))
    return replay(workspace, tip, finish_graph(), cache, progress, errand=errand)


def replay_to_verify(
    workspace: Workspace,
    tip: str,
    excluded: Sequence[str],
    progress: Progress = iter,
    trusted: str | None = None,
) -> Timeline:
    """Replay what `tip` has and `excluded` have not, with no cache: the agent could edit one.

    The policy of a `trusted` commit takes the place of each parent's.
    """
    graph = commit_graph(workspace.repository, [tip, *excluded])
    wanted = ancestors(graph, [tip]) - ancestors(graph, excluded)
    graph = {commit: parents for commit, parents in graph.items() if commit in wanted}
    # The given one may take its policies from a cache.
    uncached = Workspace(workspace.repository, workspace.named_folder, trusted=trusted)
    return replay(uncached, tip, graph, HistoryCache(), progress, exhaustive=True)


def before_init(repository: Repository, tip: str) -> list[str] | None:
    """Return the parents of the commit that first added a policy, or None if none did."""
    added = path_history(repository, tip, [POLICY_PATH], by_date=True)
    if not added:
        return None
    first = added[0]
    is_cut_off = first in shallow_commits(repository)
    return [] if is_cut_off else list(repository.objects.commit(first).parents)


def replay(
    workspace: Workspace,
    tip: str,
    graph: Graph,
    cache: HistoryCache,
    progress: Progress = iter,
    exhaustive: bool = False,
    missing: Graph | None = None,
    with_journal: bool = True,
    errand: Errand | None = None,
) -> Timeline:
    """Judge the commits of `graph` that `cache` lacks, in the light of those that it has.

    Where `graph` skips commits, `missing` gives the real parents of those to judge.
    """
    if missing is None:
        missing = {commit: graph[commit] for commit in graph if commit not in cache.records}
    unreadable = {}
    if missing:
        ledger, facts = Ledger(graph), forgotten_in(workspace).everywhere
        steps = iter(progress(list(missing)))
        verdicts = judge_commits(workspace, missing, exhaustive, with_journal, errand)
        with closing(verdicts):
            for commit in graph:
                if commit in missing:
                    next(steps)
                    judged = _with_settlings(workspace, ledger, missing[commit], next(verdicts))
                    if judged.unreadable:
                        unreadable[commit] = judged.unreadable
                        cache.abandon()
                    # Before the cache, which must not hold what was forgotten either.
                    record = _without(facts, judged.record)
                    cache.add(record, judged.text if record is judged.record else None)
                ledger.enter(cache.records[commit])
        # Lets the progress bar finish.
        next(steps, None)
        cache.save()
    records = {commit: cache.records[commit] for commit in graph}
    cut_off = workspace.cut_off & graph.keys()
    return Timeline(workspace, tip, graph, records, cache, unreadable, cut_off)


def _without(facts: Forgotten, record: Record) -> Record:
    """The record with forgotten facts hidden, and out of the samples of what it lost."""
    if (hidden := facts.hidden(record)) is record:
        return record
    lost = (text for cut in record.wipes for text in cut.statements)
    texts = {*lost, *(change.before or "" for change in record.changes)}
    keys = [statement_key(text) for text in texts if facts.hidden(text) != text]

    def cleared(finding: Finding) -> Finding:
        if not isinstance(evidence := finding.evidence, LostText):
            return finding
        kept = (it for it in evidence.samples if not any(key.startswith(it) for key in keys))
        return finding._replace(evidence=LostText(tuple(kept)))

    return hidden._replace(findings=list(map(cleared, hidden.findings)))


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
        beliefs = (change for change in changes if change.role in IDENTITY_ROLES or change.is_move)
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
