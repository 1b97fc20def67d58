"""Which statements a change took from one workspace."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import Delta
from soulkeep.git.objects import Entry
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.limits import TooLargeError
from soulkeep.search.sources import Sources
from soulkeep.session.home import Home
from soulkeep.text.codec import decode, is_filtered
from soulkeep.workspace.compare import ADDED, MOVED, Shift, Versions, compare
from soulkeep.workspace.document import Document
from soulkeep.workspace.layout import Layout, contains, join

if TYPE_CHECKING:
    from soulkeep.history.timeline import Timeline

_PLAIN_FILE = "100"


class Removals:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._repository = home.repository
        self._sources = Sources(home)
        self._prefix = home.path("")

    def committed(self, parent: str, deltas: list[Delta]) -> list[Shift]:
        return self._lost(parent, deltas, self._new_text)

    def uncommitted(self, head: str) -> list[Shift]:
        tree, objects = self._repository.tree_of(head), self._repository.objects
        paths = uncommitted_paths(self._repository, [self._home.workspace])
        deltas = [Delta(path, objects.lookup(tree, path), None) for path in paths]
        return self._lost(head, deltas, self._text_on_disk)

    def _lost(
        self, parent: str, deltas: list[Delta], new_text: Callable[[Delta], str | None]
    ) -> list[Shift]:
        folders = {self._home.workspace, *self._former_folders(parent, deltas)}
        deltas = [
            delta
            for delta in deltas
            if any(self._is_in(folder, delta.path, parent) for folder in folders)
        ]
        # A file that was only renamed lost nothing.
        arrived = {delta.new for delta in deltas if delta.new}
        if not any(delta.old and delta.old not in arrived for delta in deltas):
            return []
        texts = [(delta.path, self._text(delta.old), new_text(delta)) for delta in deltas]
        pairs = [
            (path, old, new) for path, old, new in texts if old is not None and new is not None
        ]
        if all(_only_grew(old, new) for _, old, new in pairs):
            return []
        shifts = compare([Versions(path, Document(old), Document(new)) for path, old, new in pairs])
        return [shift for shift in shifts if shift.before and shift.kind not in (ADDED, MOVED)]

    def _former_folders(self, commit: str, deltas: list[Delta]) -> list[str]:
        """Where the workspace was at `commit`, if it has moved since. Few need the replay."""
        home = self._home
        if not any(
            delta.old and home.policy.role_map.could_have_role(delta.path) for delta in deltas
        ):
            return []
        if self._layout_at(commit).is_inhabited(home.workspace):
            return []
        timeline = self._timeline
        record = timeline.records.get(commit)
        return [
            old for old in self._left if record and timeline.home(record, old) == home.workspace
        ]

    @cached_property
    def _timeline(self) -> "Timeline":
        from soulkeep.history.replay import replay_for_report

        assert self._home.head
        return replay_for_report(self._repository, self._home.head)

    @cached_property
    def _left(self) -> set[str]:
        return {old for record in self._timeline.records.values() for old, _ in record.moves}

    def _layout_at(self, commit: str) -> Layout:
        tree = self._repository.tree_of(commit)
        return Layout.of_tree(self._home.policy, self._repository.objects, tree)

    def _is_in(self, workspace: str, path: str, commit: str) -> bool:
        name = path.removeprefix(join(workspace, ""))
        if not contains(workspace, path) or not self._sources.has_role(name):
            return False
        if name.rpartition("/")[0] in ("", "memory"):
            return True
        # It could be an agent's that has moved out since.
        place = self._layout_at(commit).place(path)
        was_anothers = place is not None and not contains(place.workspace, workspace)
        return not was_anothers and not self._sources.is_anothers(self._home.path(name))

    def _new_text(self, delta: Delta) -> str | None:
        return self._text(delta.new)

    def _text(self, entry: Entry | None) -> str | None:
        """None where git does not have it as text."""
        if entry is None or not entry.mode.startswith(_PLAIN_FILE):
            return ""
        try:
            data = self._repository.objects.read(entry.id)
        except TooLargeError:
            return None
        return None if is_filtered(data) else decode(data)

    def _text_on_disk(self, delta: Delta) -> str | None:
        name = delta.path.removeprefix(self._prefix)
        try:
            return "" if os.path.islink(self._home.location(name)) else self._home.text(name)
        except (OSError, SoulkeepError):
            return None


def _only_grew(old: str, new: str) -> bool:
    return not old or (old.endswith("\n") and new.startswith(old))
