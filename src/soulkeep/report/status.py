"""What `status` prints: one screen."""

from collections.abc import Iterator

from soulkeep.history.selection import spoken
from soulkeep.insight.inbox import Arrival, Inbox
from soulkeep.insight.status import Copy, Status
from soulkeep.report.coverage import write_gaps
from soulkeep.report.page import Page
from soulkeep.report.review import acknowledged, contents
from soulkeep.report.verdict import write_verdict
from soulkeep.text.safe import count, listing

_MOST_IN_A_ROW = 3

# A label, a tone, the items, and what to do about them.
_Row = tuple[str, str, list[str], str]


def write_status(page: Page, status: Status) -> None:
    """Write the verdict and what needs attention, then one row for each other thing to know."""
    told = ["work-saved"] if status.refusals else []
    write_verdict(page, status.verdict, top=True, labelled=True, told=told)
    page.gap()
    # Damage is listed above. This is a state that git was put in on purpose.
    if status.fault and not status.fault.is_damage:
        page.item(1, f"{'git':<9}", status.fault.message, "bad")
        page.line(f"→ {status.fault.cure}", indent=6)
    for label, tone, items, fix in _rows(status):
        shown = items[:_MOST_IN_A_ROW]
        if rest := len(items) - len(shown):
            shown.append(f"and {rest:,} more")
        for at, text in enumerate(shown):
            page.item(1, f"{'' if at else label:<9}", text, tone, most_lines=2)
        if items and fix:
            page.item(1, " " * 9, f"→ {fix}")
    # Once soulkeep is set up, these wait for the owner, and are listed above.
    write_gaps(page, () if status.guarded else status.gaps, "exposed  ", _MOST_IN_A_ROW)


def _rows(status: Status) -> Iterator[_Row]:
    last, changes = status.last, status.changes
    yield "saved", "dim", [f"{last.id[:7]} on {spoken(last.day)}: {last.subject}"], ""
    yield "refused", "bad", [str(status.refusals)] if status.refusals else [], ""
    yield (
        "unsaved",
        "warn",
        [listing(changes.passing, 5)] if changes.passing else [],
        "" if status.fault else "soulkeep save",
    )
    tied = [f"{path} waits for {cause}" for path, cause in changes.held.items() if cause != path]
    yield "held", "bad", tied, ""
    if status.inbox:
        yield from _review_rows(status.inbox)
    yield "policy", "warn", list(status.loosened), ""
    if status.notify_problem:
        yield "notify", "bad", [status.notify_problem], "soulkeep doctor"
    if status.held_copies:
        copies = count(status.held_copies, "copy", "copies")
        yield "kept", "dim", [f"{copies} of held or replaced files (soulkeep restore --held)"], ""
    yield _remote_row(status.copy)


def _review_rows(inbox: Inbox) -> Iterator[_Row]:
    identity = [_identity_change(arrival) for arrival in inbox.arrivals if arrival.core_changes]
    rest = contents(inbox, with_identity=False)
    if not rest and not identity and inbox.items:
        rest = contents(inbox)
    yield "identity", "warn", identity, "" if rest else "soulkeep review"
    yield "unread", "warn", [rest] if rest else [], "soulkeep review"
    if inbox.last:
        yield "reviewed", "dim", [f"up to {acknowledged(inbox.last)}"], ""


def _identity_change(arrival: Arrival) -> str:
    record = arrival.record
    paths = list(dict.fromkeys(change.path for change in arrival.core_changes))
    reason = next((why for path, why in record.reasons if path in paths), record.subject)
    approved = " (approved)" * all(path in arrival.approvals for path in paths)
    day = spoken(record.day, year=False)
    effect = next((f" ({effect})" for path, effect in record.effects if path in paths), "")
    return f"{record.id[:7]} on {day}, {listing(paths, 2)}{approved}: {reason}{effect}"


def _remote_row(copy: Copy) -> _Row:
    if copy.upstream is None:
        return (
            "remote",
            "bad",
            ["none: this is the only copy"],
            "git remote add origin URL, then soulkeep sync",
        )
    if copy.unpushed is None:
        return "remote", "bad", [f"nothing is on {copy.upstream} yet"], "soulkeep sync"
    gaps = [f"lacks {count(copy.unpushed, 'commit')}"] * bool(copy.unpushed)
    gaps += [f"has {count(copy.waiting, 'commit')} not applied here"] * bool(copy.waiting)
    if copy.blocking:
        stuck = (
            f"sync is stuck: {copy.upstream} has {count(copy.blocking, 'open error')} in identity"
        )
        return "remote", "bad", [stuck], "`soulkeep sync` lists them, with the way on"
    if gaps:
        return "remote", "warn", [f"{copy.upstream} {' and '.join(gaps)}"], "soulkeep sync"
    return "remote", "good", [f"{copy.upstream} had every commit when last heard from"], ""
