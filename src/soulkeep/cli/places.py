"""Paths and workspaces as the user typed them. Quick commands use this, so it needs no click."""

import os

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_inside
from soulkeep.git.history import is_in_any_history, stored_path
from soulkeep.git.repository import Repository
from soulkeep.text.spelling import respelled_on_disk


def from_top(repository: Repository, typed: str) -> str:
    """A path from the current folder, or failing that from the top, as one from the top."""
    if repository.top is None:
        return stored_path(repository, os.path.normpath(typed).replace(os.sep, "/"))
    location = os.path.abspath(typed)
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


def _is_on_disk(typed: str) -> bool:
    return os.path.lexists(respelled_on_disk(typed))


def names_a_file(repository: Repository, typed: str) -> bool:
    """A word that is both a revision and a file is taken for the revision."""
    return _is_on_disk(typed) and not repository.resolve(typed)


def chosen_workspace(repository: Repository, typed: str | None) -> str | None:
    if typed is None:
        return None
    folder = from_top(repository, typed)
    on_disk = repository.top and os.path.isdir(os.path.join(repository.top, folder))
    if not on_disk and not is_in_any_history(repository, folder):
        raise SoulkeepError(f"there is no folder {typed} in this repository or its history")
    return folder
