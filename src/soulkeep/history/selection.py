"""The part of a history that the user asked about."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.walk import ancestors, commit_graph
from soulkeep.history.record import Record, StatementChange, statement_change
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change
from soulkeep.workspace.compare import compare
from soulkeep.workspace.layout import contains, join
from soulkeep.workspace.roles import DAILY, NOTES, WORKING, has_wildcard, matches

# Their statements are compared only when a path asks for them.
_ON_REQUEST = (DAILY, NOTES, WORKING)


class Selection(NamedTuple):
    excluded: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    paths: Sequence[str] = ()


class Selected(NamedTuple):
    """A commit, cut down to the wanted paths. `paths` is None when all are wanted."""

    record: Record
    paths: frozenset[str] | None


def select(timeline: Timeline, selection: Selection) -> Iterator[Selected]:
    """Newest first, following renames."""
    behind: set[str] = set()
    if selection.excluded:
        graph = commit_graph(timeline.reader.repository, selection.excluded)
        behind = ancestors(graph, selection.excluded)
    wanted = set(selection.paths)
    since, until = selection.since or "", selection.until or "9"
    for record in reversed(timeline.records.values()):
        if record.id not in behind and since <= record.day <= until:
            if not wanted:
                yield Selected(record, None)
            elif narrowed := _narrowed(timeline, record, wanted):
                yield narrowed
        if wanted:
            wanted.update([old for old, new in record.renames if is_named(new, wanted)])


def is_named(path: str, wanted: Iterable[str]) -> bool:
    """Whether it is one of these paths, inside one, or a match for one."""
    return any(contains(one, path) or (has_wildcard(one) and matches(path, one)) for one in wanted)


def _narrowed(timeline: Timeline, record: Record, wanted: set[str]) -> Selected | None:
    touches = [one for one in record.touches if is_named(join(one.workspace, one.name), wanted)]
    paths = {join(one.workspace, one.name) for one in touches}
    paths.update(one.path for one in record.findings if one.path and is_named(one.path, wanted))
    if not paths:
        return None
    changes = [one for one in record.changes if one.path in paths or one.old_path in paths]
    if any(touch.role in _ON_REQUEST for touch in touches):
        changes += _journal_changes(timeline, record, paths)
    return Selected(record._replace(touches=touches, changes=changes), frozenset(paths))


def _journal_changes(timeline: Timeline, record: Record, paths: set[str]) -> list[StatementChange]:
    change = Change(timeline.reader, timeline.graph[record.id], record.tree, "")
    try:
        edits = [one for one in change.edits_with(*_ON_REQUEST) if one.path in paths]
        shifts = compare([edit.versions for edit in edits if edit.rewritten])
    except UnreadableObjectError:
        return []
    return [statement_change(change, shift) for shift in shifts]
