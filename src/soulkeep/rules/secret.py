"""The rule on credentials."""

from collections.abc import Iterable, Iterator

from soulkeep.git.diff import Delta
from soulkeep.git.objects import GITLINK_MODE, SYMLINK_MODE, Entry, ObjectStore
from soulkeep.limits import SCANNED_FILE_BYTES, TooLargeError
from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.model import FIX_THE_FILE, Example, Problem, Rule
from soulkeep.text.codec import decode, holds_text
from soulkeep.text.lines import common_prefix, common_suffix, line_number
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import find_secrets, fingerprint, mask, may_add_secret, paragraphs_around

_NEVER_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".zip", ".gz", ".mp3", ".mp4")
_MOST_IN_A_FILE = 50


def scannable_text(objects: ObjectStore, path: str, entry: Entry | None) -> str:
    """The text of a file that has no role, or "" if it is binary or large."""
    if not entry or entry.mode in (GITLINK_MODE, SYMLINK_MODE) or path.endswith(_NEVER_TEXT):
        return ""
    try:
        data = objects.read(entry.id, SCANNED_FILE_BYTES)
    except TooLargeError:
        return ""
    return decode(data) if holds_text(data) else ""


def _added_secrets(change: Change) -> Iterator[Problem]:
    moved: set[str] | None = None
    for edit in change.edits:
        if (
            not edit.deleted
            and edit.added_text
            and may_add_secret(edit.added_text)
            and find_secrets(_around_the_change(edit))
        ):
            if moved is None:
                moved = _values_in(other.removed_text for other in change.edits)
            known = _values_in(source.text for source in edit.old.sources)
            yield from _problems(change, edit.path, edit.new.text, known, moved)
    yield from _problems(change, None, change.message.text)
    new_paths = [delta.path for delta in change.own_deltas if delta.old is None]
    if change.all_files and find_secrets("\n".join(new_paths)):
        yield from (one for path in new_paths for one in _problems(change, path, path))
    if change.all_files:
        yield from _outside_the_workspace(change)


def _around_the_change(edit: Edit) -> str:
    """Spares most of a long file."""
    old, new = edit.old.text, edit.new.text
    first = common_prefix(old, new)
    start, end = paragraphs_around(new, first, len(new) - common_suffix(old, new, first))
    return new[start:end]


def _outside_the_workspace(change: Change) -> Iterator[Problem]:
    objects = change.reader.objects
    deleted = {delta.old.id for delta in change.own_deltas if delta.old and not delta.new}
    for delta in change.other_deltas:
        if delta.new and delta.new.id not in deleted:
            text = scannable_text(objects, delta.path, delta.new)
            if find_secrets(text):
                known = _values_in(_earlier_texts(change, delta))
                yield from _problems(change, delta.path, text, known)


def _earlier_texts(change: Change, delta: Delta) -> list[str]:
    """The file's old versions, and deleted files of its name that it may have moved from."""
    name = delta.path.rpartition("/")[2]
    entries = [source.entry for source in change.old_version(delta).sources]
    if delta.old is None:
        entries += [one.old for one in change.own_deltas if not one.new and one.path.endswith(name)]
    return [scannable_text(change.reader.objects, delta.path, entry) for entry in entries[:20]]


def _values_in(texts: Iterable[str]) -> set[str]:
    return {secret.value for text in texts for secret in find_secrets(text)}


def _problems(change: Change, path: str | None, text: str, *known: set[str]) -> Iterator[Problem]:
    masked: list[str] = []
    reported: set[str] = set()
    for secret in find_secrets(text):
        if any(secret.value in values for values in (reported, *known)):
            continue
        if (mark := fingerprint(secret.value)) in change.policy.allowed_secrets:
            continue
        reported.add(secret.value)
        masked = masked or mask(text).split("\n")
        line = line_number(text, secret.start)
        hint = (
            f"`soulkeep secrets redact {mark}` moves it to a git-ignored file."
            if path
            else "Take it out of the message."
        )
        hint += (
            f' If it is no secret, the owner can run `soulkeep secrets allow {mark} -m "<why>"`.'
        )
        message = f"adds a credential ({secret.kind}, fingerprint {mark})"
        yield Problem(path, line, message, hint, [f"{line}: {excerpt(masked[line - 1])}"], [mark])
        if len(reported) == _MOST_IN_A_FILE:
            return


SECRET = Rule(
    "secret",
    FIX_THE_FILE,
    "adds a credential to any text file, or has one in its message",
    "History keeps a credential after the file forgets it, and every clone and backup gets a copy. "
    "So deleting it later settles nothing: revoke it, then allow its fingerprint in the policy.",
    _added_secrets,
    {"TOOLS.md": "# Tools\n"},
    Example({"TOOLS.md": "# Tools\n\n- GitHub: <a real token>\n"}),
    Example({"TOOLS.md": "# Tools\n\n- GitHub: the token is GITHUB_TOKEN in .env\n"}),
)
