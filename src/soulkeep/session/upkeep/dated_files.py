"""A workspace's files as statements, each with the day on which it last changed."""

from datetime import date
from functools import cached_property
from typing import NamedTuple

from soulkeep.git.worktree import visible_paths
from soulkeep.history.record import UNCHANGED, Record
from soulkeep.history.timeline import Timeline
from soulkeep.session.home import Home
from soulkeep.text.fold import statement_key
from soulkeep.workspace.compare import MOVED
from soulkeep.workspace.document import Document
from soulkeep.workspace.roles import DEFAULT_PATTERNS
from soulkeep.workspace.statements import Statement


class Spot(NamedTuple):
    name: str
    statement: Statement


class DatedFiles:
    def __init__(self, home: Home, timeline: Timeline | None) -> None:
        self.home = home
        self.today = home.now().date()
        self._timeline = timeline
        self._spots: dict[str, list[Spot]] = {}

    @cached_property
    def _roles(self) -> dict[str, str]:
        home = self.home
        named = map(home.path, home.policy.role_map.named_files(*DEFAULT_PATTERNS))
        # Some owners keep memory out of git, and it needs the same care.
        unseen = map(home.path, home.matching("memory/**/*.md"))
        paths = {*visible_paths(home.repository), *named, *unseen}
        places = filter(None, map(home.layout.place, sorted(paths)))
        return {one.name: one.role for one in places if one.workspace == home.workspace}

    def names(self, *roles: str) -> list[str]:
        return [name for name, role in self._roles.items() if role in roles]

    def spots(self, name: str) -> list[Spot]:
        if name not in self._spots:
            content = Document(self.home.text(name)).content
            self._spots[name] = [Spot(name, statement) for statement in content]
        return self._spots[name]

    @cached_property
    def _days(self) -> tuple[dict[str, str], dict[str, str]]:
        files, statements = {}, {}
        for record in self._timeline.records.values() if self._timeline else ():
            for touch in record.touches:
                if self._is_ours(record, touch.workspace) and touch.how != UNCHANGED:
                    files[touch.name] = record.day
            for change in record.changes:
                if (
                    change.after
                    and change.kind != MOVED
                    and self._is_ours(record, change.workspace)
                ):
                    statements[statement_key(change.after)] = record.day
        return files, statements

    def _is_ours(self, record: Record, workspace: str) -> bool:
        assert self._timeline
        return self._timeline.home(record, workspace) == self.home.workspace

    def file_changed(self, name: str) -> date | None:
        """None where history does not know the file."""
        return _date(self._days[0].get(name))

    def written(self, statement: Statement) -> date | None:
        return _date(self._days[1].get(statement.key))


def _date(day: str | None) -> date | None:
    return date.fromisoformat(day) if day else None
