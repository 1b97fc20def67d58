"""What `secrets` and `secrets redact` print."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from soulkeep.git.blob_search import unsearched_mark
from soulkeep.history.leaks import Leak
from soulkeep.operations.secrets.inventory import (
    PUSHED,
    STAGED,
    UNPUSHED,
    WORKING,
    Inventory,
    SkippedFile,
)
from soulkeep.report.findings import Paint
from soulkeep.rules.secret import way_to_allow_unsearched
from soulkeep.text.safe import count, listing, printable
from soulkeep.text.secrets.redaction import BINARY, IN_LFS, SOURCE_CODE, VAULT_PATH, variable_name

if TYPE_CHECKING:
    from soulkeep.operations.secrets.redact import Redaction


_STAGES = {
    WORKING: "working tree",
    STAGED: "staged",
    UNPUSHED: "unpushed commits",
    PUSHED: "already pushed",
}
_MOST_PLACES = 5
_MOST_SKIPPED = 20
_REMEDIES = {
    SOURCE_CODE: "Have the code read the variable instead",
    BINARY: "Take the value out with the program that wrote it, or keep the file out of git",
    IN_LFS: "Take the value out of the working file",
}


def inventory_lines(inventory: Inventory, paint: Paint) -> Iterator[str]:
    """Yield what `secrets` prints."""
    found, skipped, _ = inventory
    for credential in found:
        mark = credential.first.fingerprint
        state = paint("allowed", "good") if credential.allowed else paint("not allowed", "bad")
        first = credential.first
        yield f"{paint(mark, 'strong')}  {first.kind}  {first.masked}  {state}"
        for stage, title in _STAGES.items():
            if places := [_place(leak) for at, leak in credential.places if at == stage]:
                yield printable(f"    {title}: {listing(places, _MOST_PLACES)}")
        if not credential.allowed and credential.is_in(PUSHED):
            yield f"  {_revoke(mark)}"
        elif not credential.allowed:
            yield f"  Move it out: `soulkeep secrets redact {mark}`"
            yield f'  If it is revoked or no secret: `soulkeep secrets allow {mark} -m "<why>"`'
        yield ""
    yield from _skipped_lines(skipped)
    if not found and skipped:
        yield paint("Found none in what was searched.", "warn")
    elif not found:
        yield paint("No secrets found.", "good")
    elif waiting := sum(not credential.allowed for credential in found):
        yield paint(f"{count(len(found), 'secret')}, {waiting:,} not allowed.", "bad")
    else:
        yield paint(f"{count(len(found), 'secret')}, all allowed.", "good")


def _skipped_lines(skipped: Sequence[SkippedFile]) -> Iterator[str]:
    if not skipped:
        return
    yield "Not searched in full:"
    for _, file, is_refused in sorted(skipped, key=lambda row: not row.is_refused)[:_MOST_SKIPPED]:
        where = f" in {file.commit[:7]}" if file.commit else ""
        yield printable(f"    {file.path}{where} {file.reason}")
        if is_refused:
            yield f"      {way_to_allow_unsearched(unsearched_mark(file.path))}"
    if len(skipped) > _MOST_SKIPPED:
        yield f"    … and {len(skipped) - _MOST_SKIPPED:,} more (`soulkeep secrets --json`)"


def redaction_lines(outcome: "Redaction") -> Iterator[str]:
    """Yield what `secrets redact` prints."""
    yield from _skipped_lines(outcome.skipped)
    if not outcome.chosen:
        yield "Nothing to redact."
    for leak in (secret.first for secret in outcome.chosen):
        if leak.value in outcome.marks and outcome.dry_run:
            yield f"Would put the {leak.kind} {leak.fingerprint} in {VAULT_PATH}."
        elif mark := outcome.marks.get(leak.value):
            yield f"The {leak.kind} is in {VAULT_PATH} as {variable_name(mark)}."
    verb = "Would leave" if outcome.dry_run else "Left"
    yield from (printable(f"{verb} a pointer in {path}.") for path in outcome.changed)
    for path, reason in sorted(outcome.left.items()):
        remedy = _REMEDIES.get(reason, "Take the value out yourself")
        yield printable(f"{path} {reason}, so it still holds a secret. {remedy}, then stage that.")
    if outcome.elsewhere:
        others = printable(listing(outcome.elsewhere))
        yield f"It is also in {others}; `soulkeep secrets redact` with no path takes every copy."
    yield from map(printable, outcome.problems)
    for each_credential in outcome.chosen:
        if each_credential.is_in(PUSHED) and not each_credential.allowed:
            yield _revoke(each_credential.first.fingerprint)
    if outcome.recipe:
        yield ""
        yield "Unpushed history still holds it. A copy with the pointer in its place is ready, with"
        yield "the same commits, messages, authors and dates, but no signatures. To switch to it:"
        yield ""
        for ref, new, old in outcome.recipe:
            name = "--no-deref HEAD" if ref == "HEAD" else shlex.quote(ref)
            yield f"    git update-ref --create-reflog -m redact {name} {new} {old}"
        yield ""
        yield "That changes no file, and the old commits stay in the reflog. If git refuses because"
        yield "of a newer commit, run `soulkeep secrets redact` again."
    if outcome.left_in_commits:
        yield from _left_in_commits(outcome)
    if outcome.dry_run:
        if any(found.is_in(UNPUSHED) and not found.is_in(PUSHED) for found in outcome.chosen):
            yield "Would prepare a copy of the unpushed commits, with pointers where they can go."
        yield "Nothing was written."


def _left_in_commits(outcome: "Redaction") -> Iterator[str]:
    yield ""
    yield "Unpushed commits hold a secret in files that redact does not rewrite:"
    for path, (reason, commit) in sorted(outcome.left_in_commits.items()):
        yield printable(f"    {path} in {commit[:7]} {reason}")
    if outcome.recipe:
        yield "Switch to the copy, then run `soulkeep secrets redact` again for the next step."
    elif outcome.reset_to:
        yield "To undo those commits and keep every file as it is, run this. Then take the value"
        yield "out, stage the files, and commit again."
        yield ""
        yield f"    git reset --soft {outcome.reset_to}"
    else:
        yield "Edit those commits with `git rebase -i`, or revoke the secret and allow it."


def _revoke(mark: str) -> str:
    return (
        "A remote has it, and no rewrite takes it back. Revoke it, then run "
        f'`soulkeep secrets allow {mark} -m "revoked"`.'
    )


def _place(leak: Leak) -> str:
    if leak.tag:
        return f"the message of tag {leak.tag}"
    if leak.path is None:
        return f"the message of {(leak.commit or '')[:7]}"
    place = f"the name of {leak.path}" if leak.in_name else leak.path
    place += (f" ({leak.member})" if leak.member else "") + (f":{leak.line}" if leak.line else "")
    return place + (f" in {leak.commit[:7]}" if leak.commit else "")
