"""A workspace that git cannot open. Its agent still has to wake up."""

import os
from collections.abc import Mapping

from soulkeep.errors import SoulkeepError
from soulkeep.git.faults import DamagedRepositoryError, explained
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.session.home import Home
from soulkeep.workspace.layout import ROOT, Layout
from soulkeep.workspace.policy import Policy


class _PlainFolder(Repository):
    def __init__(self, folder: str) -> None:
        self.top = self.folder = os.path.realpath(folder)
        self.git_dir = self.common_dir = ""

    def read(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> bytes:
        raise GitError("there is no repository")


def home_without_git(folder: str, cause: SoulkeepError) -> Home | None:
    """None if the folder holds no soul. `cause` is why git could not be used."""
    if not os.path.isfile(os.path.join(folder, "SOUL.md")):
        return None
    layout = Layout(Policy(), lambda path: os.path.lexists(os.path.join(folder, path)))
    home = Home(_PlainFolder(folder), None, layout, ROOT)
    if isinstance(cause := explained(cause), DamagedRepositoryError):
        home.fault = cause.fault
    return home
