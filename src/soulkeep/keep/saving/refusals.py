"""Refused commits, remembered until one gets through."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.keep.local import make_local, read_local
from soulkeep.keep.saving.held import hold
from soulkeep.rules.change import Change
from soulkeep.rules.model import Finding
from soulkeep.text.safe import count, excerpt, listing

_FILE = "refusals.jsonl"
_VERSION = 1
# For this long, the name of a weekday is not ambiguous.
_SIX_DAYS = 6 * 86_400


class Refusals(NamedTuple):
    """Those since the last commit."""

    number: int
    # When the last commit was made, or else when the first was refused.
    since: float
    # The commonest first.
    causes: list[str]

    def __str__(self) -> str:
        now = time.time()
        age = now - self.since
        is_today = time.localtime(self.since)[:3] == time.localtime(now)[:3]
        form = "%H:%M" if is_today else "%A" if age < _SIX_DAYS else "%Y-%m-%d"
        return (
            f"nothing saved since {time.strftime(form, time.localtime(self.since))}: "
            f"{count(self.number, 'commit')} refused, because of {listing(self.causes, 2)}"
        )


def causes_of(errors: Sequence[Finding]) -> list[str]:
    causes = (f"{one.rule} in {one.path or 'the message'}" for one in errors[:20])
    return [excerpt(cause) for cause in dict.fromkeys(causes)]


def keep_refused(change: Change, errors: Sequence[Finding], findings: Sequence[Finding]) -> None:
    """For hooks. Failing at this must not hide the refusal itself."""
    repository = change.reader.repository
    secret = {finding.path for finding in findings if finding.rule == "secret"}
    named = {finding.path for finding in errors} | {edit.path for edit in change.edits}
    entries = {one.path: one.new for one in change.deltas if one.new and one.path in named - secret}
    causes = causes_of(errors)
    with suppress(SoulkeepError, OSError):
        remember_refusal(repository, causes)
    with suppress(SoulkeepError, OSError):
        hold(repository, entries, f"Refused: {listing(causes)}")


def remember_refusal(repository: Repository, causes: Sequence[str]) -> None:
    head = repository.head()
    row = {"version": _VERSION, "time": int(time.time()), "head": head, "causes": causes}
    with open(make_local(repository, _FILE), "ab" if _rows(repository, head) else "wb") as file:
        file.write(json.dumps(row).encode() + b"\n")


def recent_refusals(repository: Repository) -> Refusals | None:
    head = repository.head()
    if not (rows := _rows(repository, head)):
        return None
    causes = Counter(cause for _, found in rows for cause in found)
    since = repository.objects.commit(head).committed if head else rows[0][0]
    return Refusals(len(rows), since, [cause for cause, _ in causes.most_common()])


def _rows(repository: Repository, head: str | None) -> list[tuple[float, list[str]]]:
    rows = []
    for line in (read_local(repository, _FILE) or b"").splitlines():
        with suppress(ValueError, TypeError, KeyError):
            row = json.loads(line)
            if row["head"] == head:
                rows.append((float(row["time"]), list(map(str, row["causes"]))))
    return rows
