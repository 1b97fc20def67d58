"""Which repository `init` works in: the one around a folder, or a new one."""

import os
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_inside
from soulkeep.git.faults import require_sound
from soulkeep.git.repository import NotARepositoryError, Repository
from soulkeep.git.worktree import ignored_paths
from soulkeep.git.write import create_repository
from soulkeep.keep.server.guarded_branches import is_bare
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.layout import ROOT


def open_or_create(folder: str, workspace: str | None) -> tuple[Repository, bool]:
    """The repository, and whether it is new."""
    try:
        repository = Repository(folder)
    except NotARepositoryError:
        if os.path.lexists(os.path.join(folder, ".git")):
            raise SoulkeepError(
                "the .git here is damaged", "Run `git fsck`, or clone again."
            ) from None
        if workspace and not is_inside(os.path.join(folder, workspace), folder):
            raise SoulkeepError(f"{workspace} is outside this folder", "Run init there.") from None
        return create_repository(folder), True
    if is_bare(repository):
        raise SoulkeepError(
            f"{repository.git_dir} is a bare repository",
            "`soulkeep init --server` guards what is pushed to it.",
        )
    here = folder_from_top(repository, folder)
    if here == ROOT or workspace or repository.tracked(here):
        require_sound(repository)
        return repository, False
    # A repository that merely lies around this folder, such as one for dotfiles, is not its own.
    around_home = os.path.realpath(Path.home()) == repository.work_tree
    if around_home or not os.listdir(folder) or ignored_paths(repository, [here]):
        return create_repository(folder), True
    require_sound(repository)
    return repository, False


def folder_from_top(repository: Repository, path: str) -> str:
    location = os.path.realpath(respelled_on_disk(path))
    relative = Path(os.path.relpath(location, repository.work_tree)).as_posix()
    if relative == ".." or relative.startswith("../"):
        raise SoulkeepError(f"{path} is outside the repository at {repository.work_tree}")
    return relative
