"""Keeping files out of git on this machine, without touching a tracked ignore file."""

import os
import re
from collections.abc import Collection, Iterable

from soulkeep.files import read_if_present, write_atomically
from soulkeep.git.repository import Repository


def _file(repository: Repository) -> str:
    return os.path.realpath(os.path.join(repository.common_dir, "info", "exclude"))


def exclusion(repository: Repository, location: str) -> str:
    path = os.path.relpath(location, repository.work_tree).replace(os.sep, "/")
    return "/" + re.sub(r"[][*?\\]| $", r"\\\g<0>", path).replace("\n", "?")


def exclude(repository: Repository, locations: Iterable[str], ours: Collection[str]) -> list[str]:
    """Returns the lines that are not the owner's. `ours` were added for other connections."""
    text = os.fsdecode(read_if_present(_file(repository)) or b"")
    lines = [exclusion(repository, one) for one in locations]
    if missing := [one for one in lines if one not in text.splitlines()]:
        gap = "\n" if text and not text.endswith("\n") else ""
        write_atomically(_file(repository), os.fsencode(text + gap + "\n".join([*missing, ""])))
    return [one for one in lines if one in missing or one in ours]


def include(repository: Repository, lines: Collection[str]) -> None:
    if lines and (data := read_if_present(_file(repository))):
        kept = (one for one in os.fsdecode(data).split("\n") if one not in lines)
        write_atomically(_file(repository), os.fsencode("\n".join(kept)))
