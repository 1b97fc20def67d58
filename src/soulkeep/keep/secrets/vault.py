"""The git-ignored file that redacted values move to."""

import os
import re
import shlex
from collections.abc import Sequence

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present, sync_folder
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths
from soulkeep.history.leaks import Leak
from soulkeep.keep.secrets.replacing import is_own_file
from soulkeep.text.redaction import VAULT_PATH, variable_name
from soulkeep.text.safe import printable

_OWNER_ONLY = 0o600
_UNGUESSABLE_LENGTH = 20


def deposit(repository: Repository, leaks: Sequence[Leak]) -> dict[str, str]:
    """Put the values on disk and out of git's sight. Return the mark that names each."""
    top = repository.work_tree
    location = os.path.join(top, VAULT_PATH)
    if os.path.lexists(location) and not is_own_file(top, VAULT_PATH):
        raise SoulkeepError(f"{VAULT_PATH} is not a regular file", "Move it out of the way.")
    _ensure_ignored(repository)
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(location, flags, _OWNER_ONLY), "r+b", buffering=0) as file:
        os.chmod(location, _OWNER_ONLY)
        existing = file.readall()
        marks = {leak.value: _mark(leak, existing) for leak in leaks}
        addition = b"".join(_entry(leak, marks[leak.value], existing) for leak in leaks)
        if addition and existing and not existing.endswith(b"\n"):
            addition = b"\n" + addition
        try:
            while addition:
                addition = addition[file.write(addition) :]
            os.fsync(file.fileno())
        except OSError as error:
            # Half an entry would leave a quote open, and spoil those after it.
            file.truncate(len(existing))
            raise SoulkeepError(f"cannot write {VAULT_PATH}: {error.strerror}") from error
    sync_folder(top)
    return marks


def _mark(leak: Leak, existing: bytes) -> str:
    """Pointers get pushed, and guesses at a password could be tried against its fingerprint."""
    if "password" not in leak.kind and len(leak.value) >= _UNGUESSABLE_LENGTH:
        return leak.fingerprint
    entry = rf"(?m)^{variable_name('([0-9a-f]{16})')}={re.escape(shlex.quote(leak.value))}$"
    earlier = re.findall(entry, existing.decode("utf-8", "replace"))
    return next((mark for mark in earlier if mark != leak.fingerprint), os.urandom(8).hex())


def _entry(leak: Leak, mark: str, existing: bytes) -> bytes:
    line = f"\n{variable_name(mark)}={shlex.quote(leak.value)}\n".encode()
    origin = printable(f"# {leak.kind}, from {leak.path or 'a message'}")
    return b"" if line in b"\n" + existing + b"\n" else origin.encode() + line


def _ensure_ignored(repository: Repository) -> None:
    if repository.tracked(VAULT_PATH):
        raise SoulkeepError(
            f"git tracks {VAULT_PATH}, so no secret can go there",
            f"Run `git rm --cached {VAULT_PATH}`, and commit that.",
        )
    # Even where .gitignore covers it: that rule goes when an older branch is checked out.
    exclude, rule = os.path.join(repository.common_dir, "info", "exclude"), f"/{VAULT_PATH}"
    if rule.encode() not in (read_if_present(exclude) or b"").splitlines():
        os.makedirs(os.path.dirname(exclude), exist_ok=True)
        with open(exclude, "ab") as file:
            file.write(f"\n{rule}\n".encode())
    if not ignored_paths(repository, [VAULT_PATH]):
        raise SoulkeepError(
            f"a `!` rule in .gitignore lets git see {VAULT_PATH}, so no secret can go there",
            f"Add the line {rule} at the end of .gitignore.",
        )
