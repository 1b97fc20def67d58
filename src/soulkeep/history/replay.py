"""Putting past commits before the judge."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from soulkeep.garbage import without_collection
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.walk import Graph, ancestors, commit_graph, shallow_commits, start_commit_graph
from soulkeep.history.cache import HistoryCache
from soulkeep.history.judging import Judged, judge_commits
from soulkeep.history.ledger import Ledger
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change, Reader
from soulkeep.rules.model import digest
from soulkeep.text.fold import statement_key
from soulkeep.workspace.compare import MOVED
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import IDENTITY_ROLES

# Takes the commits to judge and yields them back, showing how far along it is.
Progress = Callable[[Sequence[str]], Iterable[str]]


def replay_for_report(
    repository: Repository, tip: str, workspace: str | None = None, progress: Progress = iter
) -> Timeline:
    """All of history, through the cache. It opens no other repository."""
    with without_collection():
        finish_graph = start_commit_graph(repository, [tip])
        reader = Reader(repository, workspace)
        # Commits without a policy are judged by the layout that the repository has now.
        layout = reader.policies.default.settings
        variant = repr((workspace, sorted(reader.cut_off), layout))
        cache = HistoryCache(repository.cache_dir, variant)
        return replay(reader, tip, finish_graph(), cache, progress, exhaustive=False)


def replay_to_verify(
    repository: Repository,
    tip: str,
    excluded: Sequence[str],
    workspace: str | None = None,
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
        reader = Reader(repository, workspace)
        reader.trusted = trusted
        return replay(reader, tip, graph, HistoryCache(None), progress, exhaustive=True)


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
    reader: Reader,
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
        verdicts = judge_commits(reader, missing, exhaustive)
        steps = iter(progress(list(missing)))
        for commit, parents in graph.items():
            if commit in missing:
                next(steps)
                judged = _with_settlings(reader, ledger, parents, next(verdicts))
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
    cut_off = reader.cut_off & graph.keys()
    return Timeline(reader, tip, graph, records, cache, unreadable, cut_off)


class _JudgedChange(Change):
    """A commit that is looked at again. Its record spares comparing it a second time."""

    def __init__(
        self, reader: Reader, parents: Sequence[str], message: str, judged: Judged
    ) -> None:
        self._record = record = judged.record
        super().__init__(reader, parents, record.tree, message, commit=record.id)
        self.receipts = list(record.receipts)
        if len(parents) < 2:
            self.deltas = judged.deltas

    @cached_property
    def touched_statements(self) -> set[str]:
        changes = self._record.changes
        beliefs = (one for one in changes if one.role in IDENTITY_ROLES or one.kind == MOVED)
        texts = {text for one in beliefs for text in (one.before, one.after) if text}
        return {digest(statement_key(text)) for text in texts}


def _with_settlings(
    reader: Reader, ledger: Ledger, parents: Sequence[str], judged: Judged
) -> Judged:
    record = judged.record
    paths = [delta.path for delta in judged.deltas]
    if not judged.settles_by_message and not ledger.has_open(record.id, paths):
        return judged
    message = reader.objects.commit(record.id).message if judged.settles_by_message else ""
    change = _JudgedChange(reader, parents, message, judged)
    try:
        settles = ledger.settled_by(change, record.findings)
    except UnreadableObjectError as error:
        return judged._replace(unreadable=str(error))
    if not settles:
        return judged
    return judged._replace(record=record._replace(settles=settles), text=None)
