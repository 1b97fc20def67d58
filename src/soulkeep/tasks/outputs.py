"""Reading a promised output back: a file or a folder, in any repository or in none."""

import hashlib
import os
import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from soulkeep.git.repository import Repository
from soulkeep.receipts.receipt import RECORDS_FOLDER
from soulkeep.tasks.caches import CACHES, is_cache
from soulkeep.tasks.paths import holder_of, location_of
from soulkeep.text.codec import decode

MISSING, EMPTY, UNCHANGED, WRITTEN = "missing", "empty", "unchanged", "written"

_BLANK_BYTES = 4096


class Output(NamedTuple):
    path: str
    state: str
    # The digest of each of its files.
    files: dict[str, str]
    # Those that changed and are not blank.
    written: list[str]


def digests(repository: Repository, path: str) -> dict[str, str]:
    found = {one: _digest(location_of(repository, one)) for one in _files(repository, path)}
    return {one: digest for one, digest in found.items() if digest}


def read_back(repository: Repository, path: str, before: dict[str, str]) -> Output:
    files = digests(repository, path)
    if not os.path.exists(location_of(repository, path)):
        state = MISSING
    elif all(_is_blank(location_of(repository, one)) for one in files):
        state = EMPTY
    else:
        state = UNCHANGED if files == before else WRITTEN
    changed = (one for one, digest in files.items() if digest != before.get(one))
    written = [one for one in changed if not _is_blank(location_of(repository, one))]
    return Output(path, state, files, written)


def _files(repository: Repository, path: str) -> list[str]:
    location = location_of(repository, path)
    if not os.path.isdir(location):
        return [path]
    names: list[str] = []
    if holder := holder_of(repository, path):
        # Where git sees files in the folder, what it ignores there is not the work.
        options = ("-z", "--cached", "--others", "--exclude-standard")
        names = holder.paths("-C", location, "ls-files", *options)
    names = [one for one in names if not is_cache(one) and posixpath.basename(one) != ".gitignore"]
    if all(_is_blank(os.path.join(location, one)) for one in names):
        names = list(_walk(location))
    paths = (posixpath.normpath(f"{path}/{name}") for name in names)
    return [one for one in paths if not one.startswith(RECORDS_FOLDER)]


def _walk(location: str) -> Iterator[str]:
    for folder, folders, names in os.walk(location):
        folders[:] = [name for name in folders if name not in CACHES]
        for name in set(names) - CACHES:
            yield os.path.relpath(os.path.join(folder, name), location).replace(os.sep, "/")


def _digest(location: str) -> str | None:
    # Opening a pipe would wait for good.
    if not os.path.isfile(location):
        return None
    try:
        with open(location, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _is_blank(location: str) -> bool:
    if not os.path.isfile(location) or not os.access(location, os.R_OK):
        return True
    with open(location, "rb") as file:
        start = file.read(_BLANK_BYTES + 1)
    return len(start) <= _BLANK_BYTES and not decode(start).strip()
