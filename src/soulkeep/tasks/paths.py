"""A task's paths: from the repository's top, and starting with `../` where they lie outside it."""

import os

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.keep.proofs.prove import relative_to
from soulkeep.receipts.cited import open_repository
from soulkeep.text.spelling import respelled_on_disk


def location_of(repository: Repository, path: str) -> str:
    return os.path.normpath(os.path.join(repository.work_tree, path))


def could_be_a_path(text: str) -> bool:
    try:
        return bool(text.strip()) and b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def path_of(repository: Repository, typed: str, folder: str) -> str:
    """As a path from the top. Links to folders are followed, as git knows only the real place."""
    if not could_be_a_path(typed):
        raise SoulkeepError("a path is empty, or holds a character that no path can")
    location = os.path.normpath(os.path.join(folder, os.path.expanduser(typed)))
    location = respelled_on_disk(location)
    above, name = (location, "") if os.path.isdir(location) else os.path.split(location)
    return relative_to(repository, os.path.join(os.path.realpath(above), name))


def holder_of(repository: Repository, path: str) -> Repository | None:
    """The repository whose working tree has the path, which need not exist yet."""
    folder = location_of(repository, path)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == repository.work_tree:
            return repository
        if folder == (folder := os.path.dirname(folder)):
            return None
    found = repository if folder == repository.work_tree else open_repository(repository, folder)
    return found if found and found.top else None
