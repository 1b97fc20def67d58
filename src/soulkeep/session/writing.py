"""Changing a workspace file: under the lock, all or nothing, and in the file's own form."""

import os
from collections.abc import Callable

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import is_in_work_tree
from soulkeep.keep.local import replace_file
from soulkeep.keep.lock import exclusive
from soulkeep.limits import WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.session.home import Home
from soulkeep.text.codec import decode_with_form, is_filtered
from soulkeep.text.secrets import find_secrets, fingerprint
from soulkeep.workspace.memfs import with_front_matter

_ATTEMPTS = 50


def refuse_secrets(home: Home, text: str) -> None:
    for secret in find_secrets(text):
        if fingerprint(secret.value) not in home.policy.allowed_secrets:
            raise RefusalError(
                f"nothing was written: the text holds a secret ({secret.kind})",
                "Keep it in the git-ignored .env, and write down only where it is.",
            )


def rewrite(home: Home, name: str, change: Callable[[str], str]) -> bool:
    """Give a file `change(its text)`, where a missing file's text is empty. Whether it differs.

    `change` runs again if an editor, which takes no lock, writes meanwhile.
    """
    path = _plain_path(home, name)
    with exclusive(home.repository):
        for _ in range(_ATTEMPTS):
            old, new = preview(home, name, change)
            if new == (old or b""):
                return False
            if replace_file(home.repository, path, new, old):
                return True
    raise SoulkeepError(f"{path} keeps changing", "Try again when the other writer is done.")


def preview(home: Home, name: str, change: Callable[[str], str]) -> tuple[bytes | None, bytes]:
    """What the file holds, and what `rewrite` would put there."""
    path, old = _plain_path(home, name), home.data(name)
    if old and is_filtered(old):
        raise SoulkeepError(f"{path} is encrypted or kept in LFS", "Check it out first.")
    try:
        text, form = decode_with_form(old or b"")
    except UnicodeError as error:
        hint = f"Run `soulkeep restore {path}`."
        raise SoulkeepError(f"the encoding of {path} is damaged", hint) from error
    new = form.encode(with_front_matter(home.policy.role_map, name, change(text)))
    if len(new) > WORKSPACE_FILE_BYTES:
        problem = TooLargeError(len(new), WORKSPACE_FILE_BYTES)
        raise SoulkeepError(f"{path}: {problem}", "Move its older part to another file.")
    return old, new


def _plain_path(home: Home, name: str) -> str:
    """A link is written through, so that it stays a link."""
    top, location = home.repository.work_tree, os.path.realpath(home.location(name))
    if not is_in_work_tree(location, top):
        raise SoulkeepError(f"{home.path(name)} leads out of the workspace", "Remove the link.")
    if os.path.exists(location) and not os.path.isfile(location):
        raise SoulkeepError(f"{home.path(name)} is not a file")
    return os.path.relpath(location, top).replace(os.sep, "/")
