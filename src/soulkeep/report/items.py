"""The items of the owner's inbox, each under its id."""

from itertools import groupby

from soulkeep.history.selection import spoken
from soulkeep.insight import items as kinds
from soulkeep.insight.inbox import Inbox
from soulkeep.insight.items import Item
from soulkeep.report.log import drift_summary
from soulkeep.report.page import Page, without_bold
from soulkeep.text.safe import count, listing
from soulkeep.workspace.provenance import OUTSIDE

_LABEL_WIDTH = 13
_LOOKS = {
    kinds.REVERSED_BOUNDARY: ("~ reversed", "bad"),
    kinds.DROPPED_BOUNDARY: ("- boundary", "bad"),
    kinds.SOFTENED_BOUNDARY: ("~ softened", "bad"),
    kinds.PERMISSION: ("+ permission", "bad"),
    kinds.DRIFT: ("~ slow drift", "bad"),
    kinds.LOOSENED_POLICY: ("~ policy", "bad"),
    kinds.LOSS: ("- loss", "bad"),
    kinds.CHANGED_BOUNDARY: ("~ boundary", "warn"),
    kinds.CHANGED_PROBE: ("~ probe", "warn"),
    kinds.UNPROVEN: ("? claims", "warn"),
    kinds.NEW_BOUNDARY: ("+ boundary", "good"),
    kinds.SKILL_CHANGE: ("~ skill", ""),
    kinds.POLICY: ("~ policy", ""),
    kinds.DISCLOSURE: ("~ file", "warn"),
}
# For each kind that need not hold: what one is called, and the heading of its group.
_GROUPS = {
    kinds.UNPROVEN: ("claims", "Claims with no proof"),
    kinds.CROSSING: ("note", "Written by another agent"),
    kinds.ADDRESS: ("address", "New outside addresses in instructions"),
    kinds.SOUL_CHANGE: ("value", "The soul"),
    kinds.OWNER_FACT: ("fact", "Facts about you"),
    kinds.SKILL_CHANGE: ("skill", "Skills"),
    kinds.INSTRUCTION: ("instruction", "Standing instructions"),
    kinds.NEW_BOUNDARY: ("boundary", "New boundaries"),
    kinds.HABIT: ("habit", "Habits"),
    kinds.POLICY: ("policy", "The policy"),
    kinds.DISCLOSURE: ("file", "Other disclosures"),
    kinds.MENTION: ("mention", "New outside addresses in notes"),
}
_MOST_MENTIONS, _MOST_LOST = 10, 20


def write_holding(page: Page, inbox: Inbox, full: bool) -> None:
    """Write the items that hold back `intact`, worst first."""
    if inbox.holding:
        page.heading("Needs your answer", "these hold back `intact`")
    for item in inbox.holding:
        write_item(page, inbox, item, full)


def write_the_rest(page: Page, inbox: Inbox, full: bool) -> None:
    """Write the other items, by kind and then by file."""
    rest = (item for item in inbox.items if not item.holds)
    for title, group in groupby(rest, key=_group):
        items = list(group)
        page.heading(title, f"{len(items):,}")
        is_cut = items[0].kind == kinds.MENTION and not full
        shown = items[: _MOST_MENTIONS if is_cut else None]
        for path, own in groupby(shown, key=lambda item: item.path):
            page.item(1, path, "", "strong")
            told = None
            for item in own:
                _write_change(page, item, f"{item.id} ")
                if (item.reason, item.approval, item.written_by) != told:
                    _write_reason(page, item, " " * (len(item.id) + 1))
                told = item.reason, item.approval, item.written_by
        if unlisted := items[len(shown) :]:
            hosts = {at.partition("/")[0]: None for item in unlisted for at in item.addresses}
            page.more(
                f"and {len(unlisted):,} more (--all), with {listing(list(hosts), len(hosts))}"
            )


def _group(item: Item) -> str:
    return _GROUPS[item.kind][1] if item.kind in _GROUPS else "Approved by an owner"


def write_item(page: Page, inbox: Inbox, item: Item, full: bool = False) -> None:
    """Write one item. Unless `full`, a long loss is cut short."""
    record = inbox.records[item.commit]
    earlier = f", after {count(len(item.commits) - 1, 'other commit')}" * (len(item.commits) > 1)
    where = f"{item.subject} · {record.id[:7]} {record.subject} · {spoken(record.day)}{earlier}"
    page.item(1, item.id, where, "strong")
    _write_change(page, item, "")
    for drift in inbox.drift if item.kind == kinds.DRIFT else ():
        if (drift.steps[-1].record.id, drift.after) == (item.commit, item.after):
            _entry(page, "", "  in all", drift_summary(drift), "dim")
            break
    shown = item.lost[: None if full else _MOST_LOST]
    for gone in shown:
        _entry(page, "", "", f"- {gone.text}", "dim")
    if rest := len(item.lost) - len(shown):
        _entry(page, "", "", f"… and {rest:,} more (soulkeep review --all)", "dim")
    _write_reason(page, item, "")
    if item.holds and not item.reason and item.kind != kinds.UNPROVEN:
        _entry(page, "", "  why", "no reason given", "dim")
    for writer in item.writers if item.follows_outside_read and not item.is_shared else ():
        if writer.read == OUTSIDE:
            command = f"soulkeep restore --session {writer.short_id} --dry-run"
            _entry(page, "", "  its session", command, "dim")


def _write_change(page: Page, item: Item, lead: str) -> None:
    before, after, margin = item.before, item.after, " " * len(lead)
    sign, tone = ("+", "good") if not before else ("-", "warn") if not after else ("~", "")
    label, tone = _LOOKS.get(item.kind) or (f"{sign} {_GROUPS[item.kind][0]}", tone)
    _entry(page, lead, label, before or item.text, tone)
    for commit, change in item.links[:-1] if item.kind == kinds.DRIFT else ():
        _entry(page, margin, f"  {commit[:7]}", change.after or "(gone)", "dim")
    if before and before == after:
        last = item.links[-1].change
        _entry(page, margin, "  now", f"in {last.path} under {last.section or 'no heading'}", "dim")
    elif before and (after or item.kind == kinds.DRIFT):
        _entry(page, margin, "  now", after or "(gone)", "dim")
    if item.addresses and item.kind != kinds.MENTION:
        _entry(page, margin, "  new address", ", ".join(item.addresses), "warn")
    for line in item.details:
        _entry(page, margin, "", line, "dim")


def _write_reason(page: Page, item: Item, margin: str) -> None:
    if item.approval:
        _entry(page, margin, "✓ approved", item.approval.removeprefix("approved "), "good")
    elif item.reason:
        _entry(page, margin, "  why", item.reason, "dim")
    if item.writers:
        _entry(page, margin, "  by", item.written_by, "bad" if item.follows_outside_read else "dim")


def _entry(page: Page, lead: str, label: str, text: str, tone: str) -> None:
    page.item(2, f"{lead}{label:<{_LABEL_WIDTH}}", without_bold(text), tone)
