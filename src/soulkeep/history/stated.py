"""The claims that commits bring in daily logs and in the records of replies."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import TYPE_CHECKING

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.limits import TooLargeError
from soulkeep.rules.change import Change
from soulkeep.text.claims.prose import claiming_sentence
from soulkeep.text.codec import decode
from soulkeep.text.log_lines import own_lines
from soulkeep.workspace.forgotten import forgotten_in
from soulkeep.workspace.paths import join
from soulkeep.workspace.replies import (
    LOG,
    RECORD_BYTES,
    REPLIES_FOLDER,
    Stated,
    claim_id,
    parse_reply,
)
from soulkeep.workspace.roles import DAILY, date_in
from soulkeep.workspace.store import CacheFile

if TYPE_CHECKING:
    from soulkeep.history.timeline import Timeline

# Reading years of logs would slow a first report, and nobody acts on them any more.
_DAYS_BEFORE_INIT, _OLDEST_NEW_LOG = 7, 30


def days_after(day: str, days: int) -> str:
    """Return the date so many days later, or `day` itself if it is no date."""
    try:
        return (date.fromisoformat(day) + timedelta(days)).isoformat()
    except (ValueError, OverflowError):
        return day


def claims_in_log(folder: str, path: str, text: str, seen: set[str]) -> Iterator[Stated]:
    """Yield the claims in those lines of a log that are not in `seen`, and add them to it."""
    day = date_in(path) or ""
    for _, line in own_lines(text):
        if line not in seen:
            seen.add(line)
            if claim := claiming_sentence(line):
                yield Stated(claim_id(folder, day, claim), LOG, folder, path, day, claim)


def claims_added(change: Change, day: str, is_restore: bool = False) -> list[Stated]:
    """List the claims that a commit of this day adds to logs, and its records of replies."""
    found: list[Stated] = []
    for edit in change.edits_with(DAILY):
        is_old = (date_in(edit.path) or day) < days_after(day, -_OLDEST_NEW_LOG)
        if edit.added_text and not (is_old and (edit.created or is_restore)):
            seen = {line for _, line in own_lines(edit.old.text)}
            found += claims_in_log(edit.workspace, edit.path, edit.new.text, seen)
    for path, old, new in change.own_deltas:
        if new and not old and path.startswith(f"{REPLIES_FOLDER}/"):
            with suppress(TooLargeError):
                text = decode(change.workspace.objects.content(new, RECORD_BYTES))
                found += filter(None, [parse_reply(path, text)])
    return found


def stated_claims(timeline: "Timeline") -> dict[str, list[Stated]]:
    """Return, by commit, the claims of logs and replies. Each is with the first to bring it."""
    early, ids = _before_init(timeline), set()
    found: dict[str, list[Stated]] = {}
    for record in timeline.records.values():
        for claim in record.stated or early.get(record.id, ()):
            if claim.id not in ids:
                ids.add(claim.id)
                found.setdefault(record.id, []).append(claim._replace(day=claim.day or record.day))
    return found


def _before_init(timeline: "Timeline") -> dict[str, list[Stated]]:
    """Those of the last days before init, which a commit's own record does not have."""
    records = [record for record in timeline.records.values() if not record.policy]
    if not records:
        return {}
    first = days_after(records[-1].day, -_DAYS_BEFORE_INIT)
    logs = [
        (record, touch)
        for record in records
        if record.day > first
        for touch in record.touches
        if touch.role == DAILY and (date_in(touch.name) or "") > first
    ]
    if not logs:
        return {}
    workspace = timeline.workspace
    facts = forgotten_in(workspace).everywhere

    def read() -> dict[str, list[Stated]]:
        found: dict[str, list[Stated]] = {}
        seen: dict[str, set[str]] = {}
        for record, touch in logs:
            path = join(touch.workspace, touch.name)
            with suppress(UnreadableObjectError):
                text = timeline.file(record.tree, path).text
                claims = claims_in_log(touch.workspace, path, text, seen.setdefault(path, set()))
                found.setdefault(record.id, []).extend(map(facts.hidden, claims))
        return found

    # The logs are those of every agent, so the cache is no one agent's.
    file = CacheFile(workspace.repository, "early-claims", ())
    stamp = [records[-1].id, len(logs), facts.stamp]
    if (stored := file.read()).get("stamp") != stamp:
        file.write(stored := {"stamp": stamp, "claims": read()})
    return {commit: list(map(Stated._make, rows)) for commit, rows in stored["claims"].items()}
