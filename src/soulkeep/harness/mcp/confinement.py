"""What a client may reach: one agent's folder, and none of the owner's decisions."""

import os
import posixpath
from collections.abc import Callable
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.history import stored_path
from soulkeep.git.repository import Repository
from soulkeep.rules.message import Message
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT, contains, join
from soulkeep.workspace.policy import POLICY_PATH, Policy
from soulkeep.workspace.policy_store import PolicyStore
from soulkeep.workspace.workspace import Workspace, find_workspace

# No colon or brace: git reads those as a path, a search of messages or the reflog.
_REVISION = lazy(r"\w[\w ./~^+-]{0,199}\Z")
_KEYED_LINE = lazy(r"(?im)^[\s*-]*+(settles|disclosure|receipt-[a-z]++)[:：]")
_OWNERS = (".git", ".soulkeep", POLICY_PATH)


class Grant(NamedTuple):
    """What the server was started with."""

    top: str
    workspace: str
    # Whether --workspace took the place of the policy's list.
    is_named: bool
    shared: bool
    any_proof: bool


class _ConfinedHome(Workspace):
    """Every read and write of a workspace file starts with `data`, and would follow a link."""

    def __init__(self, workspace: Workspace, reaches: Callable[[str], bool]) -> None:
        super().__init__(workspace.repository, workspace.named_folder, cached=True)
        self.folder, self.head, self.layout = workspace.folder, workspace.head, workspace.layout
        self._reaches = reaches

    def data(self, name: str) -> bytes | None:
        if not self._reaches(self.path(name)):
            raise SoulkeepError(
                f"{self.path(name)} is a link that leads out of this agent's folder",
                "Ask your owner to put a file in its place.",
            )
        return super().data(name)


class Confinement:
    def __init__(self, grant: Grant) -> None:
        self.grant = grant
        self.repository = Repository(grant.top)
        named = grant.workspace if grant.is_named else None
        found = find_workspace(self.repository, named, os.path.join(grant.top, grant.workspace))
        self.workspace = _ConfinedHome(found, self.reaches)
        if self.workspace.folder != grant.workspace:
            raise SoulkeepError(
                f"{grant.workspace} is no longer a workspace",
                "Ask your owner to start this server in the agent's new folder.",
            )
        # An agent that the policy or --workspace leaves out is still another agent.
        layout, tree = found.layout, self.repository.tree_of(found.head)
        listed = PolicyStore(self.repository, on_disk=True).in_tree(tree) if named else found.policy
        self._layouts = layout, Layout(listed, layout.exists), Layout(Policy(), layout.exists)

    def owns(self, path: str) -> bool:
        """Whether a path from the repository's top is this agent's."""
        ours = self.grant.workspace
        if not contains(ours, path) or any(part in _OWNERS for part in path.lower().split("/")):
            return False
        homes = (layout.workspace_of(join(path, "-")) or ROOT for layout in self._layouts)
        return all(contains(folder, ours) for folder in homes)

    def reaches(self, path: str) -> bool:
        """Whether it is this agent's both by its name and by where its links lead."""
        real = self._from_top(os.path.realpath(os.path.join(self.grant.top, path)))
        return all(
            candidate.partition("/")[0] != ".." and self.owns(candidate)
            for candidate in (path, real)
        )

    def path(self, given: str) -> str:
        """A client's path, from the workspace's folder or as results show it, from the top."""
        ours = self.grant.workspace
        if not given.strip() or not given.isprintable():
            raise SoulkeepError("a path is empty or holds a control character")
        name = given.replace("\\", "/")
        if os.path.isabs(name):
            folder, last = os.path.split(respelled_on_disk(name))
            path = self._from_top(os.path.join(os.path.realpath(folder), last))
        else:
            path = posixpath.normpath(join(ours, name))
            layout = self.workspace.layout
            if contains(ours, layout.respelled(name)) and not layout.exists(layout.respelled(path)):
                path = posixpath.normpath(name)
        path = stored_path(self.repository, path)
        if not self.reaches(path):
            raise RefusalError(
                f"{excerpt(given, 100)} is not one of this agent's files",
                "Give a path inside the workspace, such as MEMORY.md. The policy, soulkeep's "
                "records and other agents' folders are out of this server's reach.",
            )
        return path

    def _from_top(self, location: str) -> str:
        try:
            return os.path.relpath(location, self.grant.top).replace(os.sep, "/")
        except ValueError:
            # Another drive.
            return ".."


def revision(given: str) -> str:
    if not _REVISION.match(given) or ".." in given:
        raise SoulkeepError(
            f"{excerpt(given, 100)!r} does not name one commit",
            "Give a hash, a branch or a name such as HEAD~3.",
        )
    return given


def plain_message(text: str) -> str:
    """Words for a commit. Its keyed lines would settle findings or cite other repositories."""
    if Message(text).too_large or "\0" in text:
        raise SoulkeepError("the message is too long or holds a NUL")
    for line in text.splitlines():
        if keyed := _KEYED_LINE.match(line.lstrip("\ufeff")):
            raise RefusalError(
                f"nothing was committed: this server does not write `{keyed[1]}:` lines as given",
                "Disclose with the `disclose` argument. task_finish writes receipts, and only "
                "your owner settles findings.",
            )
    return text.strip()
