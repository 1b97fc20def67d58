"""Writing only what the hooks would let through, and keeping what a write replaces."""

from collections.abc import Callable, Mapping
from functools import partial

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.process import GitError
from soulkeep.keep.local import make_local
from soulkeep.keep.lock import exclusive
from soulkeep.keep.saving.held import hold_data
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change, Reader
from soulkeep.rules.edit import Edit
from soulkeep.rules.judge import judge
from soulkeep.rules.model import digest
from soulkeep.session.home import Home
from soulkeep.session.journal.committed import committed_text
from soulkeep.session.writing import preview, refuse_secrets, rewrite
from soulkeep.text.codec import decode
from soulkeep.text.secrets import mask
from soulkeep.workspace.layout import Place
from soulkeep.workspace.roles import WORKING
from soulkeep.workspace.version import NOTHING, Version

_ON_TEXT = ("secret", "conflict-markers", "encoding-damaged", "hidden-text", "injection")
_ON_FILES = (*_ON_TEXT, "json-invalid", "state-schema")


def accept(home: Home, text: str, what: str) -> str:
    """Judge text as it was given, before indenting or JSON escapes can hide what is in it."""
    if not text.strip():
        raise SoulkeepError(f"the {what} is empty", "Give the text, or `-` to read standard input.")
    try:
        data = text.encode()
    except UnicodeError as error:
        problem = f"nothing was written: the {what} is not valid UTF-8 [encoding-damaged]"
        raise RefusalError(problem, "Send it again as UTF-8.") from error
    refuse_secrets(home, text)
    edit = Edit(what, Place(home.workspace, WORKING, what), NOTHING, Version(lambda: data))
    _refuse_errors(home, edit, _ON_TEXT, f"the {what}")
    return text


def write(home: Home, changes: Mapping[str, Callable[[str], str]]) -> list[str]:
    """Change every file, or none if one is refused. Returns the names of those that differ."""
    with exclusive(home.repository):
        vet(home, changes)
        return [name for name, change in changes.items() if rewrite(home, name, change)]


def vet(home: Home, changes: Mapping[str, Callable[[str], str]]) -> None:
    for name, change in changes.items():
        old, new = preview(home, name, change)
        place = Place(home.workspace, home.policy.role_map.role_of(name) or WORKING, name)
        before = NOTHING if old is None else Version(partial(bytes, old))
        edit = Edit(home.path(name), place, before, Version(partial(bytes, new)))
        _refuse_errors(home, edit, _ON_FILES, f"in {edit.path}, the text")


def _refuse_errors(home: Home, edit: Edit, rules: tuple[str, ...], subject: str) -> None:
    change = Change(Reader(home.repository), [], None, "")
    change.policy, change.deltas, change.edits = home.policy, [], [edit]
    for finding in judge(change, [RULES[rule] for rule in rules]).errors:
        # The hint's other lines are about commit messages, and a secret is in no file yet.
        hint = "Leave it out." if finding.rule == "secret" else finding.hint.partition("\n")[0]
        quote = f" (line {finding.quotes[0]})" if finding.quotes else ""
        problem = f"nothing was written: {subject} {finding.message} [{finding.rule}]{quote}"
        raise RefusalError(problem, hint)


def replace(home: Home, name: str, text: str, why: str) -> str | None:
    """Give a file new text. Returns how to get the old text back, if no commit has it."""
    way_back = None

    def change(_: str) -> str:
        nonlocal way_back
        way_back = keep_uncommitted(home, name, why)
        return text

    with exclusive(home.repository):
        vet(home, {name: lambda _: text})
        rewrite(home, name, change)
    return way_back


def keep_uncommitted(home: Home, name: str, why: str) -> str | None:
    data, path = home.data(name) or b"", home.path(name)
    text = decode(data)
    if not text.strip() or text == committed_text(home, home.head, name):
        return None
    try:
        if not hold_data(home.repository, {path: data}, why):
            return "`soulkeep restore --held` lists it"
    except GitError:
        pass
    # git must not store a secret, and some sandboxes make its directory read-only.
    copy = make_local(home.repository, f"replaced/{digest(mask(text))}-{name.rpartition('/')[2]}")
    write_atomically(copy, data, 0o600)
    return f"a copy is in {copy}"
