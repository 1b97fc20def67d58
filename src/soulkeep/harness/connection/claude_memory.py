"""Bringing Claude Code's built-in memory into the repository, where it is guarded."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, is_inside, read_if_present, write_atomically
from soulkeep.harness.clients.claude import CLIENT
from soulkeep.harness.connection.ledger import MEMORY_SETTING
from soulkeep.text.codec import decode
from soulkeep.text.json_values import text_at
from soulkeep.text.secrets import mask
from soulkeep.workspace.loading.model import settings_in
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import refuse_tracked_link

# Its index is called MEMORY.md too, so it has a folder of its own.
FOLDER = "memory/claude"


@dataclass
class Moved:
    """What was copied from Claude Code's memory folder, and what was not."""

    source: str
    paths: list[str] = field(default_factory=list)
    masked: list[str] = field(default_factory=list)
    # Links and files that are not text, which stay where they were.
    left: list[str] = field(default_factory=list)


def destination(workspace: Workspace) -> str:
    """Return the folder in the workspace that Claude Code's memory goes to."""
    return os.path.normpath(workspace.location(FOLDER))


def built_in_memory(workspace: Workspace, folder: str) -> str | None:
    """Where Claude Code keeps it now, or None if that is in the repository already."""
    top = workspace.repository.work_tree
    refuse_tracked_link(workspace.repository, os.path.join(folder, CLIENT.settings_name))
    files = (os.path.join(folder, CLIENT.settings_name), f"{CLIENT.user_folder()}/settings.json")
    chosen = next(filter(None, (text_at(settings_in(file), *MEMORY_SETTING) for file in files)), "")
    if chosen:
        chosen = os.path.join(folder, os.path.expanduser(chosen))
        return None if is_inside(chosen, top) else chosen
    # Linked working trees share the memory of the first.
    roots = (os.path.dirname(workspace.repository.common_dir), top, folder)
    places = [
        os.path.join(CLIENT.user_folder(), "projects", re.sub("[^A-Za-z0-9]", "-", root), "memory")
        for root in roots
    ]
    return next(filter(os.path.isdir, places), places[0])


def files_in(source: str) -> list[Path]:
    """List all files below a folder."""
    return sorted(path for path in Path(source).rglob("*") if not path.is_dir())


def copy_memory(workspace: Workspace, source: str) -> Moved:
    """Copy the memory in, with secrets masked. The originals stay, and nothing is overwritten."""
    moved, target = Moved(source), destination(workspace)
    if not is_in_work_tree(target, workspace.repository.work_tree):
        raise SoulkeepError(
            f"{workspace.path(FOLDER)} leads out of the repository", "Remove the link."
        )
    for file in files_in(source):
        name = file.relative_to(source).as_posix()
        data = read_if_present(str(file)) if file.is_file() and not file.is_symlink() else None
        if data is None or "\0" in (text := decode(data)) or "/." in f"/{name}":
            moved.left.append(name)
            continue
        if (masked := mask(text)) != text:
            data = masked.encode()
            moved.masked.append(name)
        stem, suffix = os.path.splitext(name)
        number = 1
        while (
            os.path.lexists(place := os.path.join(target, name)) and read_if_present(place) != data
        ):
            number += 1
            name = f"{stem}-{number}{suffix}"
        if not is_inside(place, target):
            moved.left.append(name)
            continue
        write_atomically(place, data)
        moved.paths.append(workspace.path(f"{FOLDER}/{name}"))
    os.makedirs(target, exist_ok=True)
    return moved
