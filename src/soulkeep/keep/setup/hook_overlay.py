"""Pointing git at soulkeep's own hooks folder while the user's core.hooksPath stays as it is."""

import os
import re
from pathlib import Path

from soulkeep.files import write_atomically
from soulkeep.git.repository import Repository
from soulkeep.git.write import write

OVERLAY = "soulkeep-hooks"

_KEY = "includeIf.gitdir:**.path"
_CONFIG, _ABSOLUTE_CONFIG = "config", "absolute-config"
_INCLUDE = f"{OVERLAY}/{_CONFIG}"


def switch_on(repository: Repository) -> None:
    git_dir = Path(repository.common_dir)
    folder = git_dir / OVERLAY
    # The relative path still holds after a move, but not in a linked worktree or under a push
    # to a working tree.
    config = _hooks_path(Path(os.path.relpath(folder, _where_hooks_run(repository))).as_posix())
    for pattern in (re.sub(r"[][*?\\]", r"\\\g<0>", git_dir.as_posix()), "**/worktrees/*"):
        config += f"[includeIf {_quoted('gitdir:' + pattern)}]\n\tpath = {_ABSOLUTE_CONFIG}\n"
    write_atomically(str(folder / _ABSOLUTE_CONFIG), os.fsencode(_hooks_path(folder.as_posix())))
    write_atomically(str(folder / _CONFIG), os.fsencode(config))
    if not (repository.config("core.hooksPath") or "").endswith(OVERLAY):
        # Last in the file, the include wins over the user's own setting.
        _drop_include(repository)
        write(repository, "config", "--local", "--add", _KEY, _INCLUDE)


def _where_hooks_run(repository: Repository) -> str:
    """The main working tree, or a bare repository itself."""
    git_dir = repository.common_dir
    if repository.git_dir == git_dir:
        return repository.top or git_dir
    if os.path.basename(git_dir) == ".git":
        return os.path.dirname(git_dir)
    return os.path.join(git_dir, repository.ask("config", "--local", "core.worktree") or "")


def switch_off(repository: Repository) -> None:
    _drop_include(repository)
    for name in (_CONFIG, _ABSOLUTE_CONFIG):
        Path(repository.common_dir, OVERLAY, name).unlink(missing_ok=True)


def _drop_include(repository: Repository) -> None:
    if _INCLUDE in (repository.ask("config", "--local", "--get-all", _KEY) or "").split("\n"):
        write(repository, "config", "--local", "--fixed-value", "--unset-all", _KEY, _INCLUDE)


def _hooks_path(value: str) -> str:
    return f"[core]\n\thooksPath = {_quoted(value)}\n"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
