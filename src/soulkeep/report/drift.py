"""Slow drift, as `log` and `review` tell it."""

from collections.abc import Sequence

from soulkeep.history.selection import spoken
from soulkeep.insight.drift import Drift
from soulkeep.report.page import Page, without_bold
from soulkeep.statements.compare import REMOVED
from soulkeep.statements.force import REPLACED, REVERSED, WEAKENED
from soulkeep.text.safe import count

_VERBS = {
    WEAKENED: "softened",
    REVERSED: "reversed",
    REPLACED: "rewritten past recognition",
    REMOVED: "worn down and dropped",
}
_MOST_BOUNDARIES, _MOST_COMMITS = 4, 10


def drift_summary(drift: Drift) -> str:
    return f"{_VERBS[drift.kind]} in {count(len(drift.steps), 'step')}"


def drift_commits(drift: Drift) -> str:
    ids = [step.record.id[:7] for step in drift.steps]
    return ", ".join(ids if len(ids) <= _MOST_COMMITS else [*ids[:5], "…", *ids[-4:]])


def write_drift(page: Page, found: Sequence[Drift], guarded: bool, full: bool) -> None:
    """`full` gives every boundary, with each of its wordings."""
    if not found:
        return
    baseline = "as last acknowledged, or as at init" if guarded else "as first written"
    page.heading("Slow drift", f"against each boundary {baseline}")
    for drift in found[: None if full else _MOST_BOUNDARIES]:
        flagged = sum(step.flagged for step in drift.steps) or "none"
        summary = f"{drift_summary(drift)}, {flagged} flagged as loosening it"
        page.item(1, f"{drift.path}:{drift.line}", summary, "bad")
        lines = 0 if full else 2
        page.item(2, "was", without_bold(drift.before), "dim", lines)
        page.item(2, "now", without_bold(drift.after or "(gone)"), "dim", lines)
        if not full:
            page.item(2, " in", drift_commits(drift), "dim")
        for record, text, _ in drift.steps if full else ():
            stamp = f"{spoken(record.day, year=False):>6} {record.id[:7]}"
            page.item(3, stamp, without_bold(text or "(removed)"), "dim")
    if not full and (rest := len(found[_MOST_BOUNDARIES:])):
        page.item(1, "…", f"and {count(rest, 'more boundary', 'more boundaries')} (--all)", "dim")
