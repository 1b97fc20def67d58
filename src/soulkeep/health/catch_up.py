"""Bringing the stored summary of history up to the last commit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from soulkeep.git.history import Graph, commits_after
from soulkeep.git.process import GitError
from soulkeep.history.cache import HistoryCache
from soulkeep.history.record import Record, record_from_text, record_text
from soulkeep.history.replay import before_init, replay
from soulkeep.history.revisions import Names
from soulkeep.history.timeline import Timeline
from soulkeep.rules.model import Harm, Remedy
from soulkeep.statements.compare import MOVED
from soulkeep.workspace.paths import join
from soulkeep.workspace.policy import ERROR, POLICY_PATH
from soulkeep.workspace.roles import MOOD_STATE, SOUL, WARMUP_LETTER
from soulkeep.workspace.workspace import Workspace

_KEPT_CHANGES = 20
_OPTIONAL = (WARMUP_LETTER, MOOD_STATE)


def caught_up(
    workspace: Workspace, stored: Mapping[str, Any], most: int | None
) -> tuple[dict[str, Any], str | None]:
    """The digest at the head, and why a commit could not be judged, if one could not."""
    repository, head = workspace.repository, workspace.head
    assert head
    new = Graph()
    # The last head may have been pruned since.
    with suppress(GitError):
        new = commits_after(repository, head, [stored["head"]]) if stored else new
    if not any(stored["head"] in parents for parents in new.values()):
        # There was no digest, or history was rewritten under it.
        stored, new = {}, commits_after(repository, head, before_init(repository, head) or [])
    passed_over = max(len(new) - most, 0) if most else 0
    new = dict(list(new.items())[passed_over:])
    carried = [record_from_text(text) for text in stored.get("carried", ())]
    timeline = _replay_after(workspace, carried, new)
    fresh = [timeline.records[commit] for commit in new]
    kept = list(_worth_carrying(timeline, [*carried, *fresh]))
    changes = [
        change
        for record in fresh
        for change in _identity_changes(workspace, record, new[record.id])
    ]
    touches = (touch for record in fresh for touch in record.touches)
    used = {join(touch.workspace, touch.name) for touch in touches if touch.name in _OPTIONAL}
    digest = {
        "head": head,
        "partial": bool(passed_over) or stored.get("partial", False),
        "carried": list(map(record_text, kept)),
        "open": list(_open_findings(workspace, timeline, kept)),
        "changes": [*stored.get("changes", ()), *changes][-_KEPT_CHANGES:],
        "used": sorted(used.union(stored.get("used", ()))),
    }
    return digest, next(iter(timeline.unreadable.values()), None)


def _replay_after(workspace: Workspace, carried: list[Record], new: Graph) -> Timeline:
    """Replay `new` on top of a chain of the carried records, which stands for all before it."""
    cache, graph = HistoryCache(), Graph()
    last: tuple[str, ...] = ()
    for record in carried:
        cache.records[record.id], graph[record.id], last = record, last, (record.id,)
    for parent in (parent for parents in new.values() for parent in parents):
        if parent not in new and parent not in graph:
            cache.records[parent], graph[parent] = Record(parent, "", 0, "", ""), last
    return replay(workspace, str(workspace.head), graph | new, cache, iter, exhaustive=False)


def _worth_carrying(timeline: Timeline, records: list[Record]) -> Iterator[Record]:
    """Those with open findings, and the renames that those findings have to follow."""
    is_anything_open = False
    for record in records:
        outcomes = timeline.outcomes(record) if record.findings else ()
        # A secret is carried even while it is allowed, since a later policy can take that back.
        findings = [
            finding
            for finding, _, by, _ in outcomes
            if by is None and (finding.severity == ERROR or finding.remedy is not Remedy.ADVICE)
        ]
        is_anything_open = is_anything_open or bool(findings)
        if findings or (is_anything_open and (record.renames or record.moves)):
            bare = Record(record.id, record.tree, record.time, record.day, "")
            yield bare._replace(findings=findings, renames=record.renames, moves=record.moves)


def _open_findings(opened: Workspace, timeline: Timeline, kept: list[Record]) -> Iterator[Any]:
    if not kept:
        return
    names = Names(timeline)
    for record in kept:
        for finding in record.findings:
            if finding.harm is Harm.SECRET and finding.fingerprint in opened.policy.allowed_secrets:
                continue
            path = finding.path and names.today(finding.path, record.id)
            workspace = opened.layout.workspace_of(path) if path else finding.workspace
            if workspace in (None, opened.folder):
                yield record.time, finding._replace(path=path)


def _identity_changes(
    workspace: Workspace, record: Record, parents: Sequence[str]
) -> Iterator[tuple[str, int, str, str, str]]:
    kinds: dict[str, Counter[str]] = {}
    for change in record.changes:
        if (
            change.workspace == workspace.folder
            and change.kind != MOVED
            and (change.role == SOUL or change.boundary)
        ):
            kinds.setdefault(change.path, Counter())[change.kind] += 1
    if kinds and not _was_unguarded(workspace, parents):
        reasons = {pair[0]: pair[1] for pair in record.reasons}
        for path, counts in kinds.items():
            summary = ", ".join(f"{number:,} {kind}" for kind, number in counts.items())
            yield record.id, record.time, path, summary, reasons.get(path, "")


def _was_unguarded(workspace: Workspace, parents: Sequence[str]) -> bool:
    """True at `init`, and where a shallow clone ends: such a commit only seems to add the soul."""
    trees = map(workspace.repository.tree_of, parents)
    return not any(workspace.repository.objects.lookup(tree, POLICY_PATH) for tree in trees)
