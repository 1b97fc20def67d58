"""A commit message written from the diff. It describes the edit and claims nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from soulkeep.git.diff import Delta
from soulkeep.receipts.message import Message
from soulkeep.rules.change import Change
from soulkeep.rules.judge import UNATTENDED_SAVE
from soulkeep.text.safe import count, listing, printable

_SUBJECT_LENGTH = 72
_MOST_LISTED = 30


def save_message(
    change: Change, given: str | None, disclosures: Sequence[str], unattended: bool
) -> str:
    lead = f"{UNATTENDED_SAVE}: " if unattended else "Save "
    files = count(len(change.deltas), "file")
    subject = lead + printable(listing([delta.path for delta in change.deltas], 2))
    if len(subject) > _SUBJECT_LENGTH:
        subject = lead + files
    text = "\n".join([subject, "", *_described(change)])
    if given:
        text = lead * unattended + given.strip()
    elif Message(text).claim:
        # A file's name can read like a claim.
        text = lead + files
    used = [line for line in disclosures if _covers(line, change)]
    return "\n".join([text, "", *used]).strip()


def _covers(line: str, change: Change) -> bool:
    """A disclosure about a file that was held back belongs in the commit that takes it."""
    message = Message(line)
    names = [delta.path for delta in change.deltas] + [edit.name for edit in change.edits]
    return any(map(message.disclosure_of, names))


def _described(change: Change) -> Iterator[str]:
    kinds: dict[str, Counter[str]] = {}
    for shift in change.shifts:
        kinds.setdefault(shift.path, Counter())[shift.kind] += 1
    renamed = {edit.old_path for edit in change.edits if edit.old_path != edit.path}
    deltas = [delta for delta in change.deltas if delta.path not in renamed]
    for delta in deltas[:_MOST_LISTED]:
        yield printable(f"- {delta.path}: {_what_happened(change, delta, kinds.get(delta.path))}")
    if rest := len(deltas[_MOST_LISTED:]):
        yield f"- and {count(rest, 'more file')}"


def _what_happened(change: Change, delta: Delta, kinds: Counter[str] | None) -> str:
    edit = change.edit_at.get(delta.path)
    if edit and edit.old_path != edit.path:
        return f"moved from {edit.old_path}"
    if not delta.new:
        return "deleted"
    if kinds:
        return ", ".join(f"{count(number, 'statement')} {kind}" for kind, number in kinds.items())
    sides = (("added", edit.added_text), ("removed", edit.removed_text)) if edit else ()
    lines = [(verb, sum(map(bool, text.split("\n")))) for verb, text in sides]
    counted = ", ".join(f"{count(number, 'line')} {verb}" for verb, number in lines if number)
    return counted or ("changed" if delta.old else "new")
