"""Writing an agent's text into its files: under the lock, and only what the hooks would accept."""

import os
import shlex
from collections.abc import Callable, Mapping
from functools import partial

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import is_in_work_tree, write_atomically
from soulkeep.git.process import GitError
from soulkeep.limits import WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.operations.held import hold_data
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.catalogue import rules_about
from soulkeep.rules.change import Change
from soulkeep.rules.corruption import ENCODING_DAMAGED
from soulkeep.rules.edit import Edit
from soulkeep.rules.judge import judge
from soulkeep.rules.model import Harm
from soulkeep.text.codec import (
    UNMARKED_UTF16,
    decode,
    decode_with_form,
    is_filtered,
    mixes_encodings,
)
from soulkeep.text.fold import digest
from soulkeep.text.secrets import find_secrets, fingerprint, mask
from soulkeep.workspace.layout import Place
from soulkeep.workspace.roles import WORKING
from soulkeep.workspace.runtimes import with_front_matter
from soulkeep.workspace.store import make_local
from soulkeep.workspace.version import NOTHING, Version
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import replace_file

_ATTEMPTS = 50
_ON_TEXT = (Harm.SECRET, Harm.GARBLED, Harm.PLANTED)
_ON_FILES = (*_ON_TEXT, Harm.BROKEN_DATA)


class MixedEncodingsError(RefusalError):
    """The file is in an encoding that soulkeep cannot add this text to."""


def refuse_secrets(workspace: Workspace, text: str) -> None:
    """Raise RefusalError if the text holds a secret that the policy does not allow."""
    for secret in find_secrets(text):
        if fingerprint(secret.value) not in workspace.policy.allowed_secrets:
            raise RefusalError(
                f"nothing was written: the text holds a secret ({secret.kind})",
                "Keep it in the git-ignored .env, and write down only where it is.",
            )


def rewrite(workspace: Workspace, name: str, change: Callable[[str], str]) -> bool:
    """Give a file `change(its text)`, where a missing file's text is empty. Whether it differs.

    `change` runs again if an editor, which takes no lock, writes meanwhile.
    """
    path = _plain_path(workspace, name)
    with exclusive(workspace.repository):
        for _ in range(_ATTEMPTS):
            old, new = preview(workspace, name, change)
            if new == (old or b""):
                return False
            if replace_file(workspace.repository, path, new, old):
                return True
    raise SoulkeepError(f"{path} keeps changing", "Try again when the other writer is done.")


def preview(
    workspace: Workspace, name: str, change: Callable[[str], str]
) -> tuple[bytes | None, bytes]:
    """Return what the file holds, and what `rewrite` would put there."""
    path, old = _plain_path(workspace, name), workspace.data(name)
    if old and is_filtered(old):
        raise SoulkeepError(f"{path} is encrypted or kept in LFS", "Check it out first.")
    try:
        text, form = decode_with_form(old or b"")
    except UnicodeError as error:
        hint = f"Run `soulkeep restore {path}`."
        raise SoulkeepError(f"the encoding of {path} is damaged", hint) from error
    new = form.encode(with_front_matter(workspace.policy.role_map, name, change(text)))
    if mixes_encodings(new, old or b""):
        raise _two_encodings(workspace, path, old or b"")
    if len(new) > WORKSPACE_FILE_BYTES:
        problem = TooLargeError(len(new), WORKSPACE_FILE_BYTES)
        raise SoulkeepError(f"{path}: {problem}", "Move its older part to another file.")
    return old, new


def _two_encodings(workspace: Workspace, path: str, old: bytes) -> MixedEncodingsError:
    file = shlex.quote(os.path.join(workspace.repository.work_tree, path))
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


def _plain_path(workspace: Workspace, name: str) -> str:
    """The path to write. A link is written through, so that it stays a link."""
    top, location = workspace.repository.work_tree, os.path.realpath(workspace.location(name))
    if not is_in_work_tree(location, top):
        raise SoulkeepError(
            f"{workspace.path(name)} leads out of the workspace", "Remove the link."
        )
    if not workspace.may_follow(name):
        problem = f"{workspace.path(name)} is a link to a file that is kept out of git"
        raise SoulkeepError(problem, "Remove the link.")
    if os.path.exists(location) and not os.path.isfile(location):
        raise SoulkeepError(f"{workspace.path(name)} is not a file")
    return os.path.relpath(location, top).replace(os.sep, "/")


def accept(workspace: Workspace, text: str, what: str) -> str:
    """Judge text as it was given, before indenting or JSON escapes can hide what is in it."""
    if not text.strip():
        raise SoulkeepError(f"the {what} is empty", "Give the text, or `-` to read standard input.")
    try:
        data = text.encode()
    except UnicodeError as error:
        problem = f"nothing was written: the {what} is not valid UTF-8 [encoding-damaged]"
        raise RefusalError(problem, "Send it again as UTF-8.", rule=ENCODING_DAMAGED.id) from error
    refuse_secrets(workspace, text)
    edit = Edit(what, Place(workspace.folder, WORKING, what), NOTHING, Version(lambda: data))
    _refuse_errors(workspace, edit, _ON_TEXT, f"the {what}")
    return text


def write(workspace: Workspace, changes: Mapping[str, Callable[[str], str]]) -> list[str]:
    """Change every file, or none if one is refused. Returns the names of those that differ."""
    with exclusive(workspace.repository):
        vet(workspace, changes)
        return [name for name, change in changes.items() if rewrite(workspace, name, change)]


def vet(workspace: Workspace, changes: Mapping[str, Callable[[str], str]]) -> None:
    """Raise RefusalError if the hooks would refuse the text that these changes add."""
    for name, change in changes.items():
        old, new = preview(workspace, name, change)
        place = Place(workspace.folder, workspace.policy.role_map.role_of(name) or WORKING, name)
        before = NOTHING if old is None else Version(partial(bytes, old))
        edit = Edit(workspace.path(name), place, before, Version(partial(bytes, new)))
        _refuse_errors(workspace, edit, _ON_FILES, f"in {edit.path}, the text")


def _refuse_errors(workspace: Workspace, edit: Edit, harms: tuple[Harm, ...], subject: str) -> None:
    for finding in judge(Change.of_edit(workspace, edit), rules_about(*harms)).errors:
        # The advice on a secret is for one that is in a file already.
        hint = "Leave it out." if finding.harm is Harm.SECRET else finding.advice
        quote = f" (line {finding.quotes[0]})" if finding.quotes else ""
        problem = f"nothing was written: {subject} {finding.message} [{finding.rule}]{quote}"
        raise RefusalError(problem, hint, rule=finding.rule)


def replace(workspace: Workspace, name: str, text: str, why: str) -> str | None:
    """Give a file new text. Returns how to get the old text back, if no commit has it."""
    way_back = None

    def change(_: str) -> str:
        nonlocal way_back
        way_back = keep_uncommitted(workspace, name, why)
        return text

    with exclusive(workspace.repository):
        vet(workspace, {name: lambda _: text})
        rewrite(workspace, name, change)
    return way_back


def keep_uncommitted(workspace: Workspace, name: str, why: str) -> str | None:
    """Keep a copy of a file that no commit has. Returns how to get it back."""
    data, path = workspace.data(name) or b"", workspace.path(name)
    text = decode(data)
    if not text.strip() or text == workspace.text_at(workspace.head, name):
        return None
    try:
        if not hold_data(workspace.repository, {path: data}, why):
            return "`soulkeep restore --held` lists it"
    except GitError:
        pass
    # git must not store a secret, and some sandboxes make its directory read-only.
    copy = make_local(
        workspace.repository, f"replaced/{digest(mask(text))}-{name.rpartition('/')[2]}"
    )
    write_atomically(copy, data, 0o600)
    return f"a copy is in {copy}"
