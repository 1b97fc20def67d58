"""What `secrets` and `secrets redact` print."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from soulkeep.git.blob_search import unsearched_mark
from soulkeep.history.leaks import Leak
from soulkeep.operations.secrets.inventory import (
    PUSHED,
    STAGED,
    UNPUSHED,
    WORKING,
    Credential,
    Inventory,
    SkippedFile,
)
from soulkeep.operations.secrets.standing import REVOKE_ALL
from soulkeep.report.page import Page
from soulkeep.rules.secret import revoking, way_to_allow_unsearched, ways_to_allow
from soulkeep.text.safe import count, listing
from soulkeep.text.secrets.redaction import BINARY, IN_LFS, SOURCE_CODE, VAULT_PATH, variable_name
from soulkeep.workspace.policy import POLICY_PATH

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
_COPY_IS_READY = """\
Unpushed history still holds it. A copy with the pointer in its place is ready, with
the same commits, messages, authors and dates, but no signatures. To switch to it:"""
_AFTER_SWITCHING = """\
That changes no file, and the old commits stay in the reflog. If git refuses because
of a newer commit, run `soulkeep secrets redact` again."""
_REMEDIES = {
    SOURCE_CODE: "Have the code read the variable instead",
    BINARY: "Take the value out with the program that wrote it, or keep the file out of git",
    IN_LFS: "Take the value out of the working file",
}


def write_inventory(page: Page, inventory: Inventory) -> None:
    """Write what `secrets` prints."""
    found, skipped, _ = inventory
    for credential in found:
        mark = credential.first.fingerprint
        state = ("allowed", "good") if credential.allowed else ("not allowed", "bad")
        state = ("revoked", "good") if credential.revoked else state
        first = credential.first
        page.spans([(mark, "strong"), (f"  {first.kind}  ", ""), (f"{first.masked}  ", ""), state])
        for stage, title in _STAGES.items():
            if places := [_place(leak) for at, leak in credential.places if at == stage]:
                page.line(f"    {title}: {listing(places, _MOST_PLACES)}")
        if not credential.allowed and credential.is_in(PUSHED):
            page.line(f"  {_revoke(mark)}")
        elif not credential.allowed:
            page.line(f"  Move it out: `soulkeep secrets redact {mark}`")
            page.line(f"  {ways_to_allow(mark)}")
        page.gap()
    _write_skipped(page, skipped)
    if not found and skipped:
        page.line("Found none in what was searched.", "warn")
    elif not found:
        page.line("No secrets found.", "good")
    elif waiting := sum(not credential.allowed for credential in found):
        page.line(f"{count(len(found), 'secret')}, {waiting:,} not allowed.", "bad")
        if waiting > 1:
            page.line('For a folder of samples: `soulkeep secrets allow PATH -m "<why>"`')
            page.line(f"Once all the others are revoked: `{REVOKE_ALL}`")
    else:
        revoked = sum(credential.revoked for credential in found)
        how = f": {revoked:,} as revoked" if revoked else ""
        page.line(f"{count(len(found), 'secret')}, all allowed{how}.", "good")


def write_allowed(
    page: Page, new: list[str], any_chosen: bool, as_revoked: bool, left: Sequence[Credential]
) -> None:
    """Write what `secrets allow` recorded, and the secrets that it passed over."""
    if new:
        what = f"{listing(new)} as {'revoked' if as_revoked else 'harmless'}"
        page.line(f"Committed {POLICY_PATH}, which now allows {what}.")
        page.line("`soulkeep review` shows this to the owner, and says if it needs an answer.")
    else:
        page.line("Already allowed." if any_chosen else "Nothing to allow.")
    if left:
        why = "no commit has them yet" if as_revoked else "they also stand elsewhere"
        page.line(f"Left out, since {why}:")
    for secret in left[:_MOST_SKIPPED]:
        places = listing(list(dict.fromkeys(_place(leak) for _, leak in secret.places)))
        page.line(f"    {secret.first.fingerprint}  {secret.first.kind}  {places}")
    if left:
        page.line("`soulkeep secrets` gives the way forward for each.")


def _write_skipped(page: Page, skipped: Sequence[SkippedFile]) -> None:
    if not skipped:
        return
    page.line("Not searched in full:")
    for _, file, is_refused in sorted(skipped, key=lambda row: not row.is_refused)[:_MOST_SKIPPED]:
        where = f" in {file.commit[:7]}" if file.commit else ""
        page.line(f"    {file.path}{where} {file.reason}")
        if is_refused:
            page.line(f"      {way_to_allow_unsearched(unsearched_mark(file.path))}")
    if len(skipped) > _MOST_SKIPPED:
        page.line(f"    … and {len(skipped) - _MOST_SKIPPED:,} more (`soulkeep secrets --json`)")


def write_redaction(page: Page, outcome: "Redaction") -> None:
    """Write what `secrets redact` prints."""
    _write_skipped(page, outcome.skipped)
    if not outcome.chosen:
        page.line("Nothing to redact.")
    for leak in (secret.first for secret in outcome.chosen):
        if leak.value in outcome.marks and outcome.dry_run:
            page.line(f"Would put the {leak.kind} {leak.fingerprint} in {VAULT_PATH}.")
        elif mark := outcome.marks.get(leak.value):
            page.line(f"The {leak.kind} is in {VAULT_PATH} as {variable_name(mark)}.")
    verb = "Would leave" if outcome.dry_run else "Left"
    for path in outcome.changed:
        page.line(f"{verb} a pointer in {path}.")
    for path, reason in sorted(outcome.left.items()):
        remedy = _REMEDIES.get(reason, "Take the value out yourself")
        page.line(f"{path} {reason}, so it still holds a secret. {remedy}, then stage that.")
    if outcome.elsewhere:
        others = listing(outcome.elsewhere)
        page.line(
            f"It is also in {others}; `soulkeep secrets redact` with no path takes every copy."
        )
    for note in outcome.problems:
        page.line(note)
    for secret in outcome.chosen:
        if secret.is_in(PUSHED) and not secret.allowed:
            page.line(_revoke(secret.first.fingerprint))
    if outcome.recipe:
        page.gap()
        page.verbatim(_COPY_IS_READY)
        page.gap()
        for ref, new, old in outcome.recipe:
            name = "--no-deref HEAD" if ref == "HEAD" else shlex.quote(ref)
            page.line(f"    git update-ref --create-reflog -m redact {name} {new} {old}")
        page.gap()
        page.verbatim(_AFTER_SWITCHING)
        page.line("Until you switch or revoke it, history holds a live secret, and status says so.")
    if outcome.left_in_commits:
        _write_left_in_commits(page, outcome)
    if outcome.dry_run:
        if any(found.is_in(UNPUSHED) and not found.is_in(PUSHED) for found in outcome.chosen):
            page.line(
                "Would prepare a copy of the unpushed commits, with pointers where they can go."
            )
        page.line("Nothing was written.")


def _write_left_in_commits(page: Page, outcome: "Redaction") -> None:
    page.gap()
    page.line("Unpushed commits hold a secret in files that redact does not rewrite:")
    for path, (reason, commit) in sorted(outcome.left_in_commits.items()):
        page.line(f"    {path} in {commit[:7]} {reason}")
    if outcome.recipe:
        page.line("Switch to the copy, then run `soulkeep secrets redact` again for the next step.")
    elif outcome.reset_to:
        page.line(
            "To undo those commits and keep every file as it is, run this. Then take the value"
        )
        page.line("out, stage the files, and commit again.")
        page.gap()
        page.line(f"    git reset --soft {outcome.reset_to}")
    else:
        page.line("Edit those commits with `git rebase -i`, or revoke the secret and allow it.")


def _revoke(mark: str) -> str:
    return f"A remote has it, and no rewrite takes it back. Revoke it, then run `{revoking(mark)}`."


def _place(leak: Leak) -> str:
    if leak.tag:
        return f"the message of tag {leak.tag}"
    if leak.path is None:
        return f"the message of {(leak.commit or '')[:7]}"
    place = f"the name of {leak.path}" if leak.in_name else leak.path
    place += (f" ({leak.member})" if leak.member else "") + (f":{leak.line}" if leak.line else "")
    return place + (f" in {leak.commit[:7]}" if leak.commit else "")
