"""What `secrets` and `secrets redact` print."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from soulkeep.history.leaks import Leak
from soulkeep.keep.secrets.inventory import PUSHED, STAGED, UNPUSHED, WORKING, Credential
from soulkeep.report.findings import Paint
from soulkeep.report.json_form import Json
from soulkeep.text.redaction import VAULT_PATH, variable_name
from soulkeep.text.safe import count, listing, printable

if TYPE_CHECKING:
    from soulkeep.keep.secrets.redact import Redaction

_STAGES = {
    WORKING: "working tree",
    STAGED: "staged",
    UNPUSHED: "unpushed commits",
    PUSHED: "already pushed",
}
_MOST_PLACES = 5


def credential_json(credential: Credential) -> Json:
    return {
        "fingerprint": credential.first.fingerprint,
        "kind": credential.first.kind,
        "masked": credential.first.masked,
        "allowed": credential.allowed,
        "places": [
            {
                "where": stage,
                "path": leak.path,
                "line": leak.line,
                "commit": leak.commit,
                "tag": leak.tag,
            }
            for stage, leak in credential.places
        ],
    }


def inventory_lines(found: Sequence[Credential], paint: Paint) -> Iterator[str]:
    for one in found:
        mark = one.first.fingerprint
        state = paint("allowed", "good") if one.allowed else paint("not allowed", "bad")
        yield f"{paint(mark, 'strong')}  {one.first.kind}  {one.first.masked}  {state}"
        for stage, title in _STAGES.items():
            if places := [_place(leak) for at, leak in one.places if at == stage]:
                yield printable(f"    {title}: {listing(places, _MOST_PLACES)}")
        if not one.allowed and one.is_in(PUSHED):
            yield f"  {_revoke(mark)}"
        elif not one.allowed:
            yield f"  Move it out: `soulkeep secrets redact {mark}`"
            yield f'  If it is revoked or no secret: `soulkeep secrets allow {mark} -m "<why>"`'
        yield ""
    if not found:
        yield paint("No secrets found.", "good")
    elif waiting := sum(not one.allowed for one in found):
        yield paint(f"{count(len(found), 'secret')}, {waiting:,} not allowed.", "bad")
    else:
        yield paint(f"{count(len(found), 'secret')}, all allowed.", "good")


def redaction_lines(outcome: "Redaction") -> Iterator[str]:
    if not outcome.chosen:
        yield "Nothing to redact."
    for one in outcome.chosen:
        mark = one.first.fingerprint
        if one.is_in(WORKING, STAGED, UNPUSHED):
            yield f"The {one.first.kind} is in {VAULT_PATH} as {variable_name(mark)}."
    yield from (printable(f"Left a pointer in {path}.") for path in outcome.changed)
    if outcome.elsewhere:
        others = printable(listing(outcome.elsewhere))
        yield f"It is also in {others}; `soulkeep secrets redact` with no path takes every copy."
    yield from map(printable, outcome.problems)
    for one in outcome.chosen:
        if one.is_in(PUSHED) and not one.allowed:
            yield _revoke(one.first.fingerprint)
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
    return f"{leak.path}:{leak.line}" + (f" in {leak.commit[:7]}" if leak.commit else "")
