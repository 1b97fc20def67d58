"""Changing a workspace file: under the lock, all or nothing, and in the file's own form."""

import os
import shlex
from collections.abc import Callable

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import is_in_work_tree
from soulkeep.keep.local import replace_file
from soulkeep.keep.lock import exclusive
from soulkeep.limits import WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.session.home import Home
from soulkeep.text.codec import UNMARKED_UTF16, decode_with_form, is_filtered, mixes_encodings
from soulkeep.text.secrets import find_secrets, fingerprint
from soulkeep.workspace.memfs import with_front_matter

_ATTEMPTS = 50


class MixedEncodingsError(RefusalError):
    """The file is in an encoding that soulkeep cannot add this text to."""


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
    if mixes_encodings(new, old or b""):
        raise _two_encodings(home, path, old or b"")
    if len(new) > WORKSPACE_FILE_BYTES:
        problem = TooLargeError(len(new), WORKSPACE_FILE_BYTES)
        raise SoulkeepError(f"{path}: {problem}", "Move its older part to another file.")
    return old, new


def _two_encodings(home: Home, path: str, old: bytes) -> MixedEncodingsError:
    file = shlex.quote(os.path.join(home.repository.work_tree, path))
    if b"\0" in old[:2]:
        cause, encoding = UNMARKED_UTF16, "UTF-16BE" if old.startswith(b"\0") else "UTF-16LE"
        advice = "Else convert it"
    else:
        cause, encoding = "not valid UTF-8", "ENCODING"
        advice = "Else convert it from its ENCODING (such as GBK, SHIFT_JIS, CP1252 or UTF-16LE)"
    return MixedEncodingsError(
        f"nothing was written: {path} is {cause}, and the new text would mix two encodings in it "
        "[encoding-damaged]",
        f"If it was damaged, run `soulkeep restore`. {advice}, and try again: "
        f"iconv -f {encoding} -t UTF-8 {file} > {file}.utf8 && mv {file}.utf8 {file}",
    )


def _plain_path(home: Home, name: str) -> str:
    """A link is written through, so that it stays a link."""
    top, location = home.repository.work_tree, os.path.realpath(home.location(name))
    if not is_in_work_tree(location, top):
        raise SoulkeepError(f"{home.path(name)} leads out of the workspace", "Remove the link.")
    if not home.may_follow(name):
        problem = f"{home.path(name)} is a link to a file that is kept out of git"
        raise SoulkeepError(problem, "Remove the link.")
    if os.path.exists(location) and not os.path.isfile(location):
        raise SoulkeepError(f"{home.path(name)} is not a file")
    return os.path.relpath(location, top).replace(os.sep, "/")
