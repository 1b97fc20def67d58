"""Keeping the files that git ignores here private, whatever another machine commits."""

import os
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import all_ignored_paths, exclude, ignored_paths, include
from soulkeep.text.safe import listing
from soulkeep.workspace.paths import folders_above
from soulkeep.workspace.store import local_path, make_local

IGNORE_FILE = ".gitignore"
_MOST_COMMANDS = 5


class PrivateFileError(SoulkeepError):
    """An incoming commit would put a file that git ignores here under version control."""

    def __init__(self, repository: Repository, paths: Sequence[str], incoming: str) -> None:
        top, listed = repository.work_tree, paths[:_MOST_COMMANDS]
        places = {path: _place_aside(repository, path, incoming) for path in listed}
        moves = (["mv", os.path.join(top, path), place] for path, place in places.items())
        super().__init__(
            f"git ignores {listing(list(paths))} here, and an incoming commit would share what "
            "is at that path, so nothing was applied",
            f"To keep your text private, run `{' && '.join(map(shlex.join, moves))}` and sync "
            "again; what is written at that path from then on is shared. Or have the other "
            "machine stop tracking the path, and ignore it.",
        )


def require_shareable(repository: Repository, paths: Sequence[str]) -> None:
    """Raise if a rule of this machine's own keeps one of these incoming workspace files private.

    There is no file to lose yet, but the agent would go on writing there, and that would travel.
    """
    if not paths:
        return
    # With no ignore files around, only info/exclude and the global excludes count.
    with tempfile.TemporaryDirectory() as empty:
        ignored = ignored_paths(repository, paths, empty)
    # Whoever has moved a file aside has chosen to share its path.
    moved = Path(local_path(repository, "")).glob("private-*")
    chosen = {place.name.split("-", 2)[-1].rstrip("~") for place in moved}
    if private := sorted(path for path in ignored if _flat_name(path) not in chosen):
        command = shlex.join(["-C", repository.work_tree, "check-ignore", "-v", "--", private[0]])
        raise SoulkeepError(
            f"git ignores {listing(private)} on this machine, and an incoming commit would share "
            "whatever is written there, so nothing was applied",
            f"To share it, delete the rule that `git {command}` shows, and sync again. Or have "
            "the other machine stop tracking the path, and ignore it.",
        )


def set_aside(repository: Repository, path: str, incoming: str) -> None:
    """Move an ignored file into the local folder, where it stays ignored."""
    os.rename(os.path.join(repository.work_tree, path), _place_aside(repository, path, incoming))


def _place_aside(repository: Repository, path: str, incoming: str) -> str:
    place = make_local(repository, f"private-{incoming[:7]}-{_flat_name(path)}")
    while os.path.lexists(place):
        place += "~"
    return place


def _flat_name(path: str) -> str:
    return quote(path.strip("/"), "")[-200:]


def keep_ignoring(repository: Repository, rules: Mapping[str, bytes], incoming: str) -> list[str]:
    """List in info/exclude what is ignored now, and would not be under these ignore files.

    Returns those paths. Raises PrivateFileError where a `!` rule would outrank that list.
    """
    if not rules:
        return []
    ignored = all_ignored_paths(repository)
    if not (exposed := _not_ignored(repository, ignored, rules)):
        return []
    added = exclude(repository, [os.path.join(repository.work_tree, path) for path in exposed], ())
    if still_exposed := _not_ignored(repository, exposed, rules):
        include(repository, added)
        raise PrivateFileError(repository, still_exposed, incoming)
    return exposed


def _not_ignored(
    repository: Repository, paths: Sequence[str], rules: Mapping[str, bytes]
) -> list[str]:
    """git is asked in a scratch tree that has only the folders and the ignore files."""
    folders = {folder for path in paths for folder in folders_above(path)}
    with tempfile.TemporaryDirectory() as scratch:
        for folder in folders:
            name = Path(folder, IGNORE_FILE).as_posix()
            here = os.path.join(repository.work_tree, name)
            current = None if os.path.islink(here) else read_if_present(here)
            Path(scratch, folder).mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(rules.get(name, current or b""))
        ignored = ignored_paths(repository, [path.rstrip("/") for path in paths], scratch)
    return [path for path in paths if path.rstrip("/") not in ignored]
