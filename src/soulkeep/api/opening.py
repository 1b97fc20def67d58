"""Opening a workspace, and reading the paths that a user typed."""

import os

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_inside
from soulkeep.git.history import is_in_any_history, stored_path
from soulkeep.git.repository import Repository
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.workspace import Workspace, find_workspace


class TopPath(str):
    """A path that is already from the repository's top, and is taken as it is."""


def workspace_in(
    repository: Repository, typed: str | None, agent: bool, start: str = "."
) -> Workspace:
    """Open the workspace that was `typed` after --workspace, or else the policy's.

    For work on one `agent`, it raises at once if it is unclear which.
    """
    folder = None if typed is None else from_top(repository, typed, start)
    if folder is not None:
        on_disk = repository.top and os.path.isdir(os.path.join(repository.top, folder))
        if not on_disk and not is_in_any_history(repository, folder):
            raise SoulkeepError(f"there is no folder {typed} in this repository or its history")
    if agent:
        return find_workspace(repository, folder, start)
    return Workspace(repository, folder, start=start)


def from_top(repository: Repository, typed: str, start: str = ".") -> str:
    """Turn a path from `start`, or failing that from the top, into one from the top."""
    if isinstance(typed, TopPath):
        return str(typed)
    if repository.top is None:
        return stored_path(repository, os.path.normpath(typed).replace(os.sep, "/"))
    location = os.path.abspath(os.path.join(start, typed))
    if not _is_on_disk(location) and _is_on_disk(os.path.join(repository.top, typed)):
        location = os.path.join(repository.top, typed)
    folder, name = os.path.split(os.path.normpath(location))
    if not is_inside(folder, repository.top):
        # The way to the repository may be what is spelled differently.
        folder, name = os.path.split(respelled_on_disk(os.path.join(folder, name)))
    path = os.path.relpath(os.path.join(os.path.realpath(folder), name), repository.top)
    if path.split(os.sep)[0] == "..":
        raise SoulkeepError(f"{typed} is outside the repository")
    return stored_path(repository, path.replace(os.sep, "/"))


def names_a_file(repository: Repository, typed: str, start: str) -> bool:
    """Whether a word is a file. One that is also a revision is taken for the revision."""
    return _is_on_disk(os.path.join(start, typed)) and not repository.resolve(typed)


def name_in(workspace: Workspace, typed: str) -> str:
    """Turn a path from the agent's folder, from the top or in full into one from that folder."""
    if os.path.isabs(typed):
        folder, name = os.path.split(respelled_on_disk(typed))
        typed = os.path.join(os.path.realpath(folder), name)
        typed = typed.removeprefix(os.path.join(workspace.repository.work_tree, ""))
    name = os.path.normpath(typed).replace(os.sep, "/")
    name = workspace.layout.respelled(name).removeprefix(workspace.path(""))
    return workspace.layout.respelled(workspace.path(name)).removeprefix(workspace.path(""))


def _is_on_disk(location: str) -> bool:
    return os.path.lexists(respelled_on_disk(location))
