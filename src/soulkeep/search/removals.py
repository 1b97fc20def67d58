"""Which statements a change took from one workspace."""

import os
from collections.abc import Callable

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
from soulkeep.workspace.layout import Layout, contains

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
        deltas = [delta for delta in deltas if self._is_ours(delta.path, parent)]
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

    def _is_ours(self, path: str, commit: str) -> bool:
        workspace = self._home.workspace
        name = path.removeprefix(self._prefix)
        if not contains(workspace, path) or not self._sources.has_role(name):
            return False
        if name.rpartition("/")[0] in ("", "memory"):
            return True
        # It could be an agent's that has moved out since.
        tree = self._repository.tree_of(commit)
        place = Layout.of_tree(self._home.policy, self._repository.objects, tree).place(path)
        was_anothers = place is not None and not contains(place.workspace, workspace)
        return not was_anothers and not self._sources.is_anothers(path)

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
