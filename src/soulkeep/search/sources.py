"""The files of one workspace that search reads, as they are on disk."""

import os
import stat
from collections.abc import Iterator

from soulkeep.files import is_in_work_tree
from soulkeep.session.home import Home
from soulkeep.workspace.layout import ROOT, Layout, contains
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.roles import DERIVED, STATE, has_wildcard

_UNSEARCHED_ROLES = (None, DERIVED, STATE)
_UNSEARCHED_FOLDERS = (".git", ".soulkeep", "node_modules")
_MARKDOWN = (".md", ".markdown")


class Sources:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._top = os.path.realpath(home.repository.work_tree)
        # An agent that the policy or --workspace leaves out is still another agent.
        self._layouts = home.layout, Layout(Policy(), home.layout.exists)
        self.unreadable: list[str] = []

    def has_role(self, name: str) -> bool:
        role = self._home.policy.role_map.role_of(name)
        return name.endswith(_MARKDOWN) and role not in _UNSEARCHED_ROLES

    def is_anothers(self, path: str) -> bool:
        """Whether the file at `path` belongs to another agent."""
        ours = self._home.workspace
        for layout in self._layouts:
            place = layout.place(path)
            if place and place.workspace != ours:
                is_around_ours = contains(place.workspace, ours) and contains(ours, path)
                if not is_around_ours:
                    return True
        return False

    def candidates(self) -> dict[str, os.stat_result]:
        """Markdown files where roles can be. `has_role` is slower, so it is left to the caller."""
        named: set[str] = set()
        folders: dict[str, bool] = {}
        for role, patterns in self._home.policy.role_map.patterns.items():
            for pattern in () if role in _UNSEARCHED_ROLES else patterns:
                parts = pattern.split("/")
                fixed = next((at for at, part in enumerate(parts) if has_wildcard(part)), None)
                if fixed is None:
                    named.add(pattern)
                else:
                    folder = "".join(f"{part}/" for part in parts[:fixed])
                    is_deep = fixed < len(parts) - 1 or parts[-1] == "**"
                    folders[folder] = folders.get(folder, False) or is_deep
        found: dict[str, os.stat_result] = {}
        indirect = set(named)
        visited: set[str] = set()
        for folder in sorted(folders):
            if not any(folders[one] and folder.startswith(one) for one in folders if one != folder):
                found.update(self._walk(folder, folders[folder], visited, indirect))
        self._add_indirect(indirect - found.keys(), found)
        return found

    def _walk(
        self, start: str, is_deep: bool, visited: set[str], indirect: set[str]
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Plain files are yielded, and those behind a link go to `indirect`."""
        waiting = [start]
        for folder in waiting:
            path = self._real_path(folder)
            if path is None or path in visited:
                continue
            is_linked = path != (self._home.path(folder).rstrip("/") or ROOT)
            if is_linked:
                visited.add(path)
            is_shared = is_linked or (
                path != self._home.workspace
                and any(self._holds_another(layout, path) for layout in self._layouts)
            )
            try:
                with os.scandir(self._home.location(folder)) as listing:
                    children = list(listing)
            except PermissionError:
                self.unreadable.append(self._home.path(folder))
                continue
            except OSError:
                continue
            for child in children:
                name = folder + child.name
                try:
                    if child.is_dir():
                        if is_deep and child.name not in _UNSEARCHED_FOLDERS:
                            waiting.append(f"{name}/")
                    elif not name.endswith(_MARKDOWN):
                        continue
                    elif is_shared or not child.is_file(follow_symlinks=False):
                        indirect.add(name)
                    else:
                        yield name, child.stat()
                except OSError:
                    continue  # Deleted since the listing, or a loop of links.

    def _holds_another(self, layout: Layout, folder: str) -> bool:
        owner = layout.home_of(f"{folder}/-")
        return owner is not None and not contains(owner, self._home.workspace)

    def _add_indirect(self, names: set[str], found: dict[str, os.stat_result]) -> None:
        """A link counts if it leads to a file that is no other agent's and is not found already."""
        present = (name for name in sorted(names) if os.path.lexists(self._home.location(name)))
        targets = [(name, path) for name in present if (path := self._real_path(name))]
        prefix = self._home.path("")
        taken: set[str] = set()
        for name, path in sorted(targets, key=lambda pair: pair[1] != prefix + pair[0]):
            own_name = path.removeprefix(prefix) if path.startswith(prefix) else ""
            is_found = own_name in found and self.has_role(own_name)
            if is_found or path in taken or not self.has_role(name):
                continue
            try:
                status = os.stat(self._home.location(name))
            except OSError:
                continue
            is_derived = self._home.policy.role_map.role_of(own_name) == DERIVED
            if stat.S_ISREG(status.st_mode) and not is_derived and not self.is_anothers(path):
                found[name] = status
                taken.add(path)

    def _real_path(self, name: str) -> str | None:
        location = os.path.realpath(self._home.location(name))
        if not is_in_work_tree(location, self._top):
            return None
        return os.path.relpath(location, self._top).replace(os.sep, "/")
