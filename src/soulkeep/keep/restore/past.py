"""Questions to history: which commit the user means, and what a file was called then."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.git.walk import ancestors
from soulkeep.history.periods import parse_day
from soulkeep.history.record import Record
from soulkeep.history.timeline import Timeline
from soulkeep.workspace.layout import ROOT, contains, join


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
            one.id: {row[0]: row[1] for row in one.renames} for one in self._renaming
        }
        self._after: dict[str, Sequence[Record]] = {}

    def today(self, path: str, commit: str) -> str:
        """Where the file that was at `path` in `commit` belongs now."""
        for record in self._renaming_after(commit):
            path = self._new_names[record.id].get(path) or _moved_along(path, record)
        return path

    def versions(self, path: str) -> Iterator[tuple[str, Entry]]:
        """Each version on the main line, newest first, with the last commit that had it."""
        objects, seen = self._timeline.reader.objects, None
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
            self._after[commit] = [one for one in self._renaming if one.id not in behind]
        return self._after[commit]


def _moved_along(path: str, record: Record) -> str:
    """A deleted file is in no rename, yet it belongs where its workspace has gone."""
    for old, new in record.moves:
        if contains(old, path) and (new == ROOT or not contains(new, path)):
            return join(new, path if old == ROOT else path[len(old) + 1 :])
    return path
