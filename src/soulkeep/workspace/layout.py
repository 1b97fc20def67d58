"""Which folders of a repository are agents' workspaces, and which file belongs to which."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, read_limited
from soulkeep.limits import MESSAGE_BYTES
from soulkeep.text.codec import decode
from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import composed, names_on_disk, respelled
from soulkeep.workspace.paths import ROOT, folders_above, has_wildcard, join, matches
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.roles import DERIVED, HERMES_MEMORY, SOUL, is_data

if TYPE_CHECKING:
    from soulkeep.git.diff import Delta
    from soulkeep.git.objects import ObjectStore


# Folders whose SOUL.md is a sample or a copy, not a living agent.
_NOT_AN_AGENT = lazy(
    r"(?:^|/)(?:\.?(?:skills?|docs?|assets|examples?|samples?|exports?|tests?|fixtures?|vendor"
    r"|node_modules|site-packages|venv|old|tmp|temp|trash|memory|tools|data|downloads?|dist|build"
    r"|references?|prompts)(?=/|$)"
    r"|(?:[^/]*[-_. ])?(?:templates?|backups?|bak|archived?|archives|snapshots?|starter)(?![a-z]))"
)

# A replay meets the same few versions of AGENTS.md thousands of times.
_LINKS_BY_BLOB: dict[str, Sequence[str]] = {}


class Place(NamedTuple):
    """Where a file belongs: its workspace's folder, and its role there."""

    workspace: str
    role: str
    # The path from the workspace's folder.
    name: str


def _name_in(folder: str, path: str) -> str:
    return path.removeprefix(join(folder, ""))


def _links(data: bytes) -> Sequence[str]:
    # Most commits touch only files that have a role by name, and start faster without this.
    from soulkeep.workspace.links import named_in

    return named_in(composed(decode(data)))


def _links_in_tree(objects: "ObjectStore", tree: str | None, path: str) -> Sequence[str]:
    if not (entry := objects.lookup(tree, path)):
        return ()
    if entry.id not in _LINKS_BY_BLOB:
        try:
            _LINKS_BY_BLOB[entry.id] = _links(objects.content(entry, MESSAGE_BYTES))
        except SoulkeepError:
            return ()  # The rules report a file that is too large or damaged.
    return _LINKS_BY_BLOB[entry.id]


def _links_on_disk(top: str, path: str) -> Sequence[str]:
    location = os.path.join(top, path)
    try:
        is_ours = os.path.isfile(location) and is_in_work_tree(location, top)
        return _links(read_limited(location, MESSAGE_BYTES)) if is_ours else ()
    except (SoulkeepError, OSError):
        return ()


class Layout:
    """The workspaces of one version of a repository, read through `exists`."""

    def __init__(
        self,
        policy: Policy,
        exists: Callable[[str], bool],
        names_in: Callable[[str], Iterable[str]] | None = None,
        links_in: Callable[[str], Sequence[str]] | None = None,
    ) -> None:
        """Without `links_in`, which gives what a file says to read, only names give roles."""
        self._links_in = links_in
        self._linked: dict[str, dict[str, str]] = {}
        self.exists = exists
        self._names_in = names_in
        self.policy = self.policy_for(policy, [*policy.workspaces, ROOT])
        self._inhabited: dict[str, bool] = {}
        self._workspaces: dict[str, bool] = {}
        # The paths whose presence, and those whose text, the answers so far rest on.
        self._looked_for: set[str] = set()
        self._read: set[str] = set()

    @classmethod
    def of_tree(cls, policy: Policy, objects: "ObjectStore", tree: str | None) -> "Layout":
        def exists(path: str) -> bool:
            return objects.lookup(tree, path) is not None

        links_in = partial(_links_in_tree, objects, tree)
        return cls(policy, exists, partial(objects.names_in, tree), links_in)

    @classmethod
    def on_disk(
        cls,
        policy: Policy,
        top: str,
        exists: Callable[[str], bool],
        committed_names: Callable[[str], list[str]] = lambda folder: [],
    ) -> "Layout":
        """The layout of the working tree at `top`."""

        def names_in(folder: str) -> list[str]:
            present = names_on_disk(os.path.join(top, folder))
            # A file that only changed its case is not gone.
            taken = set(map(str.lower, present))
            return present + [name for name in committed_names(folder) if name.lower() not in taken]

        return cls(policy, exists, names_in, partial(_links_on_disk, top))

    def learn_from(self, earlier: "Layout", deltas: "Sequence[Delta]") -> None:
        """Take over the answers of the tree before, under this policy, that `deltas` leave true."""
        moved = [composed(path) for path, old, new in deltas if not (old and new)]
        if not moved:
            self._inhabited, self._workspaces = earlier._inhabited, earlier._workspaces
            self._looked_for = earlier._looked_for
        elif earlier._looked_for.isdisjoint(chain(moved, *map(folders_above, moved))):
            self._inhabited, self._workspaces = dict(earlier._inhabited), dict(earlier._workspaces)
            self._looked_for = earlier._looked_for
        if earlier._read.isdisjoint(delta.path for delta in deltas):
            self._linked, self._read = dict(earlier._linked), earlier._read

    def respelled(self, path: str) -> str:
        """A path from the repository's top, in the Unicode form that it has here."""
        return respelled(path, self.exists, self._names_in)

    def policy_for(self, policy: Policy, workspaces: Iterable[str]) -> Policy:
        """`policy`, with its paths in the Unicode form that they have in these workspaces."""
        if not policy.has_other_spellings:
            return policy
        folders = [self.respelled(folder) for folder in workspaces]

        def file(name: str) -> str:
            found = (self.respelled(join(at, name)).removeprefix(join(at, "")) for at in folders)
            return next((spelled for spelled in found if spelled != name), name)

        return policy.respelled(self.respelled, file)

    def policy_in(self, folder: str) -> Policy:
        """The policy, with its paths in the form and case that they have in this workspace."""
        policy = self.policy_for(self.policy, [folder])
        names = set(self._names_in(join(folder, ""))) if self._names_in else ()
        role_map = policy.role_map.among(names)
        return policy if role_map is policy.role_map else policy.with_role_map(role_map)

    def place(self, path: str) -> Place | None:
        """The innermost workspace in which `path` has a role."""
        if not self.policy.role_map.could_have_role(path):
            return None
        end = len(path)
        while end > 0:
            end = path.rfind("/", 0, end)
            name = path[end + 1 :]
            if role := self.policy.role_map.role_of(name):
                folder = path[:end] if end > 0 else ROOT
                if self.is_workspace(folder):
                    is_ignored = role != SOUL and self.policy.role_map.ignores(path)
                    return None if is_ignored else Place(folder, role, name)
        if path.endswith((".md", ".mdc")) and (around := self.workspace_of(path)):
            name = _name_in(around, path)
            if (role := self.linked(around).get(composed(name))) and not self.ignores(path):
                return Place(around, role, name)
        return None

    def linked(self, folder: str) -> dict[str, str]:
        """The role of each name that the workspace's guarded files import or say to read."""
        if folder not in self._linked and (links_in := self._links_in):
            from soulkeep.workspace.links import linked_roles

            def links_of(name: str) -> Sequence[str]:
                self._read.add(path := join(folder, name))
                return links_in(path)

            self._linked[folder] = linked_roles(self.policy.role_map, links_of)
        return self._linked.get(folder, {})

    def is_saved(self, path: str) -> bool:
        """Whether `save` takes the file: it has a role, or is a memory's or skill's data."""
        if place := self.place(path):
            return place.role != DERIVED
        folder = self.workspace_of(path)
        return bool(folder and is_data(_name_in(folder, path)) and not self.ignores(path))

    def ignores(self, path: str) -> bool:
        """Whether the policy leaves the path unguarded, from the top or from its workspace."""
        names = {path, _name_in(self.workspace_of(path) or ROOT, path)}
        return any(map(self.policy.role_map.ignores, names))

    def workspace_of(self, path: str) -> str | None:
        """The innermost workspace whose folder holds `path`, whatever its role."""
        return next(filter(self.is_workspace, folders_above(path)), None)

    def is_workspace(self, folder: str) -> bool:
        if folder not in self._workspaces:
            self._workspaces[folder] = self._is_listed_or_detected(folder)
        return self._workspaces[folder]

    def _is_listed_or_detected(self, folder: str) -> bool:
        listed = self.policy.workspaces
        if any(matches(folder, pattern) for pattern in listed):
            return True
        # Where a listed workspace has moved away, detection guards its new place.
        detecting = not listed or not all(
            has_wildcard(name) or self.is_inhabited(name) for name in listed
        )
        if not detecting or _NOT_AN_AGENT.search(folder.lower()):
            return False
        return self.is_inhabited(folder) and (
            folder == ROOT or not self.policy.role_map.ignores(folder)
        )

    def is_inhabited(self, folder: str) -> bool:
        """Return whether the folder has the files of an agent."""
        if folder not in self._inhabited:
            self._inhabited[folder] = self._holds_an_agent(folder)
        return self._inhabited[folder]

    def _holds_an_agent(self, folder: str) -> bool:
        def has(*names: str) -> bool:
            paths = [join(folder, name) for name in names]
            self._looked_for.update(map(composed, paths))
            return any(self.exists(self.respelled(path)) for path in paths)

        souls = self.policy.role_map.named_files(SOUL)
        if has(*souls):
            return True
        # In a subfolder, a lone soul.md is more often a page about souls.
        recased = [case for name in souls for case in (name.lower(), name.capitalize())]
        if has(*recased) and (folder == ROOT or has("memory", "memory.md", "MEMORY.md")):
            return True
        # Some owners keep the soul out of git. In a subfolder that takes two other signs.
        if folder == ROOT:
            return has("MEMORY.md", "memory.md", "memory", HERMES_MEMORY, ".claude/memory")
        # Hermes keeps MEMORY.md and USER.md in a folder of this name, beside its soul.
        if has("MEMORY.md") and folder.rpartition("/")[2] != "memories":
            return has("memory", "USER.md", "AGENTS.md")
        return has("memory") and has("AGENTS.md")
