"""`-o FILE`: a report written whole or not at all, and never over the agent's own files."""

import os
import stat

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_inside, write_atomically
from soulkeep.git.repository import Repository
from soulkeep.rules.change import working_layout
from soulkeep.workspace.policy import POLICY_PATH, Policy


def check_folder(typed: str) -> None:
    """Raise unless a file can be made at this path."""
    path = os.path.realpath(typed)
    if os.path.isdir(path) or typed.endswith(("/", os.sep)):
        raise SoulkeepError(f"{typed or '.'} is a folder", "Name a file, such as report.html.")
    if not os.path.isdir(os.path.dirname(path)):
        raise SoulkeepError(f"there is no folder {os.path.dirname(typed)}", "Create it first.")


def check_destination(repository: Repository, policy: Policy, typed: str) -> None:
    """Raise if the file cannot be made, or would replace one of the agent's or soulkeep's."""
    check_folder(typed)
    path = os.path.realpath(typed)
    if repository.top and is_inside(path, repository.top) and os.path.exists(path):
        name = os.path.relpath(path, os.path.realpath(repository.top)).replace(os.sep, "/")
        is_ours = name == POLICY_PATH or name.startswith((".soulkeep/", ".git/"))
        if is_ours or working_layout(repository, policy).place(name):
            raise SoulkeepError(f"the report would overwrite {name}", "Name another file.")


def write_output(typed: str, text: str) -> None:
    """Write the report, keeping an existing file's mode."""
    data = text.encode("utf-8", "replace")
    try:
        mode = os.stat(typed).st_mode if os.path.exists(typed) else stat.S_IFREG | 0o666
        if stat.S_ISREG(mode):
            write_atomically(os.path.realpath(typed), data, stat.S_IMODE(mode))
        else:
            # A pipe or a device is written to, not replaced.
            with open(typed, "wb") as file:
                file.write(data)
    except OSError as error:
        raise SoulkeepError(f"cannot write {typed}: {error.strerror or error}") from None
