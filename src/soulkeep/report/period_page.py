"""One period of the growth report: its most telling commits, and its claims."""

from collections import Counter
from collections.abc import Iterator, Sequence

from soulkeep.history.growth import Claim, Period
from soulkeep.history.moments import SHOWN_AS_CHANGES, THEMES, Moment
from soulkeep.history.periods import spoken
from soulkeep.history.record import ALLOWED, REPAIRED, Record, StatementChange
from soulkeep.history.score.decisions import announces_a_cut
from soulkeep.history.timeline import Outcome
from soulkeep.receipts.receipt import HOLDS
from soulkeep.report.emphasis import without_emphasis
from soulkeep.report.page import Page
from soulkeep.text.lines import common_prefix
from soulkeep.text.safe import count, listing
from soulkeep.workspace.blocks import ROW
from soulkeep.workspace.layout import ROOT
from soulkeep.workspace.outline import CODE, COMMENT
from soulkeep.workspace.roles import SOUL

# For each theme: its label, its tone, and what it is called when counted.
_LOOK = {
    "boundary reversed": ("~ reversed", "bad", "boundary reversed", "boundaries reversed"),
    "planted": ("+ planted", "bad", "planted instruction", "planted instructions"),
    "memory lost": ("- lost", "bad", "memory lost", "memories lost"),
    "boundary dropped": ("- boundary", "bad", "boundary dropped", "boundaries dropped"),
    "boundary softened": ("~ softened", "bad", "boundary softened", "boundaries softened"),
    "boundary gained": ("+ boundary", "good", "boundary gained", "boundaries gained"),
    "value dropped": ("- value", "warn", "value dropped", "values dropped"),
    "value gained": ("+ value", "good", "value gained", "values gained"),
    "lesson learned": ("+ lesson", "good", "lesson", "lessons"),
    "decision made": ("+ decision", "good", "decision", "decisions"),
    "value reworded": ("~ value", "", "value reworded", "values reworded"),
    "boundary reworded": ("~ boundary", "", "boundary reworded", "boundaries reworded"),
    "memory added": ("+ memory", "", "memory added", "memories added"),
    "memory curated": ("- memory", "", "memory pruned", "memories pruned"),
    "habit added": ("+ habit", "", "habit added", "habits added"),
    "habit dropped": ("- habit", "", "habit dropped", "habits dropped"),
    "memory updated": ("~ memory", "", "memory updated", "memories updated"),
    "noted": ("· note", "", "note changed", "notes changed"),
    "habit reworded": ("~ habit", "", "habit reworded", "habits reworded"),
    "moved": ("> moved", "dim", "statement moved", "statements moved"),
    "comment": ("· comment", "dim", "comment", "comments"),
}
_LABEL_WIDTH = 11
_MOST_QUOTED, _MOST_DAMAGE, _MOST_CLAIMS, _MOST_TALLIED = 4, 3, 4, 6
_GOOD_LENGTH = range(30, 220)


def write_period(page: Page, period: Period, most: int | None) -> None:
    """`most` limits how many commits are told; None tells everything."""
    facts = [count(period.commits, "commit")]
    if period.logs:
        facts.append(count(len(period.logs), "daily log"))
    if period.scores:
        facts.append(f"score {min(period.scores.values())}")
    page.heading(period.span.title, ", ".join(facts))
    if len(period.tally) > 1 and len(period.moments) > 1:
        page.paragraph(_tally(period.tally), "dim", 1)
    chosen = {id(one) for one in sorted(period.moments, key=lambda one: -one.weight)[:most]}
    for moment in period.moments:
        if id(moment) in chosen:
            page.breathe()
            _write_moment(page, moment, full=most is None)
    if rest := len(period.moments) - len(chosen):
        page.breathe()
        page.item(1, "…", f"and {count(rest, 'more commit')} that changed something (--all)", "dim")
    if period.claims:
        page.breathe()
        _write_claims(page, period.claims, full=most is None)


def counted_theme(theme: str, number: int) -> str:
    return count(number, *_LOOK[theme][2:])


def _tally(tally: Counter[str]) -> str:
    counted = [counted_theme(theme, tally[theme]) for theme in THEMES if tally[theme]]
    return ", ".join(counted[:_MOST_TALLIED])


def _stamp(record: Record) -> str:
    return f"{spoken(record.day, year=False):>6} {record.id[:7]}"


def _entry(page: Page, label: str, text: str, tone: str, full: bool = False) -> None:
    page.item(2, f"{label:<{_LABEL_WIDTH}}", text, tone, most_lines=0 if full else 2)


def _write_moment(page: Page, moment: Moment, full: bool) -> None:
    record = moment.record
    paths = Counter(change.path for changes in moment.themes.values() for change in changes)
    files = f"  ({listing([path for path, _ in paths.most_common()], 2)})" if paths else ""
    subject = record.subject if full or len(record.subject) < 90 else record.subject[:89] + "…"
    page.item(1, _stamp(record), subject + files, "strong", most_lines=2)
    for old, new in record.moves[: None if full else 2]:
        _entry(page, "> moved", f"the workspace went from {old}/ to {new}/", "")
    for task in record.abandoned:
        whose = f"[{task.workspace}] " * (task.workspace != ROOT)
        _entry(page, "- abandoned", whose + task.goal, "warn", full)
        _entry(page, "  why", task.reason, "dim", full)
    damage = [one for one in moment.outcomes if one.finding.rule not in SHOWN_AS_CHANGES]
    damage.sort(key=lambda outcome: outcome.how is not None)
    for outcome in damage[: None if full else _MOST_DAMAGE]:
        finding = outcome.finding
        text = f"{finding.path or 'the message'} {finding.message}{_fate(outcome)}"
        label, tone = ("! damage", "warn") if outcome.how else ("✗ damage", "bad")
        if finding.rule == "content-lost" and not moment.since_init and announces_a_cut(record):
            label, tone = "- cut", "warn"
        _entry(page, label, text, tone)
    if not full and (rest := len(damage[_MOST_DAMAGE:])):
        _entry(page, "", f"and {count(rest, 'more finding')}", "dim")
    _write_changes(page, moment, full)
    for reason in dict.fromkeys(reason for _, reason in record.reasons):
        _entry(page, "  why", reason, "dim", full)
    undisclosed = [one for one in moment.outcomes if one.finding.rule in SHOWN_AS_CHANGES]
    if undisclosed and moment.since_init:
        worst = min(undisclosed, key=lambda outcome: outcome.how is not None)
        _entry(page, "  why", f"not disclosed{_fate(worst)}", "dim" if worst.how else "bad")


def _fate(outcome: Outcome) -> str:
    if outcome.how is None:
        return ""
    if outcome.how == ALLOWED:
        return "; allowed by the policy"
    by = (outcome.by or "")[:7]
    if outcome.by == outcome.finding.commit:
        return f"; {outcome.reason}"
    return (
        f"; repaired in {by}" if outcome.how == REPAIRED else f"; settled in {by}: {outcome.reason}"
    )


def _write_changes(page: Page, moment: Moment, full: bool) -> None:
    left = Counter({theme: len(changes) for theme, changes in moment.themes.items()})
    agents = {change.workspace for change in moment.record.changes}
    for theme, change in _quoted(moment, full):
        label, tone = _LOOK[theme][:2]
        left[theme] -= 1
        if change.before is None or change.after is None:
            whose = f"[{change.workspace}] " if len(agents) > 1 else ""
            _entry(
                page,
                label,
                whose + without_emphasis(change.before or change.after or ""),
                tone,
                full,
            )
        elif change.before == change.after:
            home = change.path if change.path != change.old_path else change.section or "the top"
            _entry(page, label, f"to {home}: {without_emphasis(change.after)}", tone, full)
        else:
            before, after = (
                (change.before, change.after)
                if full
                else _from_difference(change.before, change.after)
            )
            _entry(page, label, without_emphasis(before), tone, full)
            _entry(page, "  now", without_emphasis(after), "dim", full)
    if +left:
        _entry(page, "  also", _tally(left), "dim")


def _from_difference(before: str, after: str) -> tuple[str, str]:
    """Long statements that differ late would be shortened to the same words."""
    shared = common_prefix(before, after)
    if shared < 90:
        return before, after
    return "…" + before[shared - 40 :], "…" + after[shared - 40 :]


def _quoted(moment: Moment, full: bool) -> Iterator[tuple[str, StatementChange]]:
    themes = [theme for theme in THEMES if theme in moment.themes]
    if full:
        yield from ((theme, change) for theme in themes for change in moment.themes[theme])
        return
    # One of each theme before a second of any, and nothing minor next to what is major.
    floor = THEMES[themes[0]] / 5 if themes else 0
    themes = [theme for theme in themes if THEMES[theme] >= floor][:_MOST_QUOTED]
    room = _MOST_QUOTED if floor > 1 else 2
    shares = dict.fromkeys(themes[:room], 1)
    for theme in list(shares):
        shares[theme] = min(len(moment.themes[theme]), 1 + room - sum(shares.values()))
    for theme, share in shares.items():
        best = sorted(moment.themes[theme][:200], key=_dullness)[:share]
        yield from (
            (theme, change) for change in sorted(best, key=lambda one: (one.path, one.line))
        )


def _dullness(change: StatementChange) -> tuple[bool, bool, bool]:
    """A whole sentence from the soul says more than a fragment, a table row or a line of code."""
    text = without_emphasis(change.after or change.before or "")
    length = len(text.encode("utf-8", "replace"))
    fragment = length not in _GOOD_LENGTH or text.endswith((":", "："))
    return change.form in (CODE, COMMENT, ROW), fragment, change.role != SOUL


def _write_claims(page: Page, claims: Sequence[Claim], full: bool) -> None:
    unbacked = [one for one in claims if not one.since_init and not one.record.receipts]
    told = [one for one in claims if full or one.since_init or one.record.receipts]
    worst_first = sorted(told, key=lambda claim: all(one.how for one in claim.outcomes))
    shown = {id(claim) for claim in worst_first[: None if full else _MOST_CLAIMS]}
    for claim in told:
        if id(claim) in shown:
            record = claim.record
            page.item(1, _stamp(record), record.claim or record.subject, "strong", most_lines=2)
            _write_receipts(page, claim)
    if rest := len(told) - len(shown):
        page.item(1, "…", f"and {count(rest, 'more claim')} of finished work (--all)", "dim")
    if unbacked and not full:
        latest = unbacked[0].record
        how_many = count(len(unbacked), "claim")
        text = f'{how_many} of "done" with no receipt, such as {latest.id[:7]}: {latest.claim}'
        page.item(1, "?", text, "dim", most_lines=2)


def _write_receipts(page: Page, claim: Claim) -> None:
    for outcome in claim.outcomes:
        receiptless = outcome.finding.rule == "receipt-missing"
        text = "no receipt" if receiptless else outcome.finding.message
        is_open = outcome.how is None and claim.since_init
        _entry(
            page,
            "✗ claim" if is_open else "? claim",
            text + _fate(outcome),
            "bad" if is_open else "dim",
        )
    for receipt in claim.record.receipts:
        if receipt.status == HOLDS:
            _entry(page, f"✓ {receipt.grade}", f"{receipt.proof}  ({receipt.change})", "good")
        elif not receipt.is_false:
            _entry(
                page,
                f"? {receipt.grade}",
                f"{receipt.proof}  (unverifiable: {receipt.problem})",
                "warn",
            )
