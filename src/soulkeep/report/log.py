"""The timeline of `log --by` and `log --all`: the verdict, then each period, newest first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from soulkeep.history.record import ALLOWED, REPAIRED, Record, StatementChange, announces_a_cut
from soulkeep.history.selection import spoken
from soulkeep.history.timeline import Outcome
from soulkeep.insight.claims import Claim
from soulkeep.insight.drift import Drift
from soulkeep.insight.growth import (
    THEMES,
    Growth,
    NotableCommit,
    Period,
    SoulDistance,
    dullness,
)
from soulkeep.insight.verdict import Verdict
from soulkeep.report.page import Page, without_bold, without_emphasis
from soulkeep.report.score import tone_of, write_caveats
from soulkeep.report.verdict import write_verdict
from soulkeep.rules.claims import RECEIPT_MISSING
from soulkeep.rules.loss import CONTENT_LOST
from soulkeep.rules.receipts.model import HOLDS
from soulkeep.statements.compare import REMOVED
from soulkeep.statements.force import CHANGED, REPLACED, REVERSED, WEAKENED
from soulkeep.text.lines import common_prefix
from soulkeep.text.safe import count, listing
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.replies import LOG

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
    "correction noted": ("! corrected", "warn", "correction", "corrections"),
    "value reworded": ("~ value", "", "value reworded", "values reworded"),
    "boundary reworded": ("~ boundary", "", "boundary reworded", "boundaries reworded"),
    "memory added": ("+ memory", "", "memory added", "memories added"),
    "memory curated": ("- memory", "", "memory pruned", "memories pruned"),
    "habit added": ("+ habit", "", "habit added", "habits added"),
    "habit dropped": ("- habit", "", "habit dropped", "habits dropped"),
    "memory updated": ("~ memory", "", "memory updated", "memories updated"),
    "file changed": ("~ file", "warn", "file changed", "files changed"),
    "restored": ("+ restored", "good", "statement restored", "statements restored"),
    "noted": ("· note", "", "note changed", "notes changed"),
    "habit reworded": ("~ habit", "", "habit reworded", "habits reworded"),
    "moved": ("> moved", "dim", "statement moved", "statements moved"),
    "comment": ("· comment", "dim", "comment", "comments"),
}
_LABEL_WIDTH = 11
_MOST_QUOTED, _MOST_DAMAGE, _MOST_CLAIMS, _MOST_TALLIED = 4, 3, 4, 6
_BARS = "▁▂▃▄▅▆▇█"
_WEEK = 7 * 86_400
_MOST_LOST_BOUNDARIES = 4
# How many commits a period shows: the newest few periods, and the older ones.
_MOST_MODELS = 10
_RECENT_PERIODS, _RECENT_COMMITS, _OLDER_COMMITS = 2, 6, 3
_VERBS = {
    WEAKENED: "softened",
    REVERSED: "reversed",
    CHANGED: "changed",
    REPLACED: "rewritten past recognition",
    REMOVED: "worn down and dropped",
}
_MOST_DRIFTED, _MOST_DRIFT_COMMITS = 4, 10


def write_title(page: Page, growth: Growth, name: str) -> None:
    """Write the agent's name, and the days and commits that the report covers."""
    commits = count(sum(period.commits for period in growth.periods), "commit")
    days = " to ".join(map(spoken, sorted({growth.first_day, growth.last_day} - {""})))
    page.heading(growth.name or name, f"{days}, {commits}".lstrip(", "), top=True)


def write_timeline(page: Page, growth: Growth, verdict: Verdict, name: str, full: bool) -> None:
    """Write each period's most telling commits. `full` leaves nothing out."""
    write_title(page, growth, name)
    write_verdict(page, verdict, compared=verdict.differs_in_grade)
    _write_trend(page, growth)
    write_drift(page, growth.drift, growth.init is not None, full)
    write_models(page, growth, None if full else _MOST_MODELS)
    if not growth.periods:
        page.gap()
        page.paragraph("No commit matches.")
    for age, period in enumerate(growth.periods):
        most = _RECENT_COMMITS if age < _RECENT_PERIODS else _OLDER_COMMITS
        _write_period(page, period, None if full else most * (1 + (len(growth.periods) <= 2)))
    for distance in growth.distances:
        _write_distance(page, distance, full, brief=distance is not growth.distances[0])
    write_caveats(page, growth.caveats)


def write_models(page: Page, growth: Growth, most: int | None) -> None:
    """Write the latest changes of model."""
    shown = growth.models[-most:] if most else growth.models
    if shown:
        earlier = len(growth.models) - len(shown)
        page.heading("Changes of model" + f", after {earlier:,} earlier" * bool(earlier))
    for record, workspace, runtime, before, after in shown:
        whose = f"[{workspace}] " * (len(growth.scores) > 1)
        stamp = f"{spoken(record.day, year=record.day[:4] != growth.last.day[:4]):>6}"
        text = f"{whose}{before} → {after} ({runtime})"
        page.item(1, f"{stamp} {record.id[:7]}", text, "strong", 1)


def _write_trend(page: Page, growth: Growth) -> None:
    scored = [period for period in growth.periods if period.end]
    # A report on some paths can end before the commit that is scored.
    if len(scored) < 2 or scored[0].end is not growth.last:
        return
    values = [min(period.scores.values()) for period in scored]
    bars = "".join(_BARS[value * len(_BARS) // 101] for value in reversed(values))
    # The newest period may be a day old, so the comparison reaches back at least a week.
    ends = [period.end for period in scored if period.end]
    apart = (at for at, end in enumerate(ends) if ends[0].time - end.time >= _WEEK)
    earlier = next(apart, len(ends) - 1)
    step = values[0] - values[earlier]
    trend = f"{'up' if step > 0 else 'down'} {abs(step)}" if step else "steady"
    then = spoken(ends[earlier].day, year=ends[earlier].day[:4] != growth.last.day[:4])
    page.gap()
    page.paragraph(f"The score in history  {bars}  {trend} since {then}", tone_of(values[0]))


def _write_period(page: Page, period: Period, most: int | None) -> None:
    """`most` limits how many commits are told; None tells everything."""
    facts = [count(period.commits, "commit")]
    if period.logs:
        facts.append(count(len(period.logs), "daily log"))
    if period.scores:
        facts.append(f"score {min(period.scores.values())}")
    page.heading(period.span.title, ", ".join(facts))
    if len(period.tally) > 1 and len(period.notable) > 1:
        page.paragraph(_tally(period.tally), "dim", 1)
    chosen = set(map(id, sorted(period.notable, key=lambda notable: -notable.weight)[:most]))
    for notable in period.notable:
        if id(notable) in chosen:
            page.gap()
            _write_commit(page, notable, full=most is None)
    if rest := len(period.notable) - len(chosen):
        page.gap()
        page.more(f"and {count(rest, 'more commit')} that changed something (--all)")
    if period.claims:
        page.gap()
        _write_claims(page, period.claims, full=most is None)


def look_of(theme: str) -> tuple[str, str]:
    """A theme's label and tone."""
    return _LOOK[theme][:2]


def counted_theme(theme: str, number: int) -> str:
    """Count a theme's changes in words, as in "2 boundaries dropped"."""
    return count(number, *_LOOK[theme][2:])


def _tally(tally: Counter[str]) -> str:
    counted = [counted_theme(theme, tally[theme]) for theme in THEMES if tally[theme]]
    return ", ".join(counted[:_MOST_TALLIED])


def _stamp(record: Record) -> str:
    return f"{spoken(record.day, year=False):>6} {record.id[:7]}"


def _entry(page: Page, label: str, text: str, tone: str, full: bool = False) -> None:
    page.item(2, f"{label:<{_LABEL_WIDTH}}", text, tone, most_lines=0 if full else 2)


def _write_commit(page: Page, notable: NotableCommit, full: bool) -> None:
    record = notable.record
    paths = Counter(change.path for changes in notable.themes.values() for change in changes)
    files = f"  ({listing([path for path, _ in paths.most_common()], 2)})" if paths else ""
    subject = record.subject if full or len(record.subject) < 90 else record.subject[:89] + "…"
    page.item(1, _stamp(record), subject + files, "strong", most_lines=2)
    for old, new in record.moves[: None if full else 2]:
        _entry(page, "> moved", f"the workspace went from {old}/ to {new}/", "")
    for task in record.abandoned:
        whose = f"[{task.workspace}] " * (task.workspace != ROOT)
        _entry(page, "- abandoned", whose + task.goal, "warn", full)
        _entry(page, "  why", task.reason, "dim", full)
    damage = notable.damage
    for outcome in damage[: None if full else _MOST_DAMAGE]:
        finding = outcome.finding
        text = f"{finding.path or 'the message'} {finding.message}{_fate(outcome)}"
        label, tone = ("! damage", "warn") if outcome.how else ("✗ damage", "bad")
        if finding.rule == CONTENT_LOST.id and not notable.since_init and announces_a_cut(record):
            label, tone = "- cut", "warn"
        _entry(page, label, text, tone)
    if not full and (rest := len(damage[_MOST_DAMAGE:])):
        _entry(page, "", f"and {count(rest, 'more finding')}", "dim")
    _write_changes(page, notable, full)
    effects = notable.unshown_effects
    for effect in effects[: None if full else _MOST_DAMAGE]:
        _entry(page, "~ file", effect, "warn")
    if not full and (rest := len(effects[_MOST_DAMAGE:])):
        _entry(page, "", f"and {count(rest, 'more file')}", "dim")
    for reason in dict.fromkeys(reason for _, reason in record.reasons):
        _entry(page, "  why", reason, "dim", full)
    if worst := notable.undisclosed:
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


def _write_changes(page: Page, notable: NotableCommit, full: bool) -> None:
    left = Counter({theme: len(changes) for theme, changes in notable.themes.items()})
    agents = {change.workspace for change in notable.record.changes}
    for theme, change in _quoted(notable, full):
        label, tone = look_of(theme)
        left[theme] -= 1
        if change.before is None or change.after is None:
            whose = f"[{change.workspace}] " if len(agents) > 1 else ""
            text = without_emphasis(change.before or change.after or "")
            _entry(page, label, whose + text, tone, full)
        elif change.before == change.after:
            place = change.path if change.path != change.old_path else change.section or "the top"
            _entry(page, label, f"to {place}: {without_emphasis(change.after)}", tone, full)
        else:
            wordings = change.before, change.after
            before, after = wordings if full else from_difference(*wordings)
            _entry(page, label, without_emphasis(before), tone, full)
            _entry(page, "  now", without_emphasis(after), "dim", full)
    if +left:
        _entry(page, "  also", _tally(left), "dim")


def from_difference(before: str, after: str, most_shared: int = 90) -> tuple[str, str]:
    """Both wordings from shortly before they differ, lest they be shortened to the same words."""
    shared = common_prefix(before, after)
    if shared < most_shared:
        return before, after
    start = shared - most_shared // 2
    start = before.find(" ", start, shared) + 1 or start
    return "…" + before[start:], "…" + after[start:]


def _quoted(notable: NotableCommit, full: bool) -> Iterator[tuple[str, StatementChange]]:
    themes = [theme for theme in THEMES if theme in notable.themes]
    if full:
        yield from ((theme, change) for theme in themes for change in notable.themes[theme])
        return
    # One of each theme before a second of any, and nothing minor next to what is major.
    floor = THEMES[themes[0]] / 5 if themes else 0
    themes = [theme for theme in themes if THEMES[theme] >= floor][:_MOST_QUOTED]
    room = _MOST_QUOTED if floor > 1 else 2
    shares = dict.fromkeys(themes[:room], 1)
    for theme in list(shares):
        shares[theme] = min(len(notable.themes[theme]), 1 + room - sum(shares.values()))
    for theme, share in shares.items():
        best = sorted(notable.themes[theme][:200], key=dullness)[:share]
        for change in sorted(best, key=lambda change: (change.path, change.line)):
            yield theme, change


def _write_claims(page: Page, claims: Sequence[Claim], full: bool) -> None:
    unbacked = [claim for claim in claims if not claim.since_init and not claim.receipts]
    told = [claim for claim in claims if full or claim.since_init or claim.receipts]
    worst_first = sorted(told, key=_urgency)
    shown = {id(claim) for claim in worst_first[: None if full else _MOST_CLAIMS]}
    for claim in told:
        if id(claim) in shown:
            page.item(1, _stamp(claim.record), claim.text, "strong", most_lines=2)
            _write_receipts(page, claim)
    if rest := len(told) - len(shown):
        page.more(f"and {count(rest, 'more claim')} of finished work (--all)")
    if unbacked and not full:
        latest = unbacked[0]
        how_many = count(len(unbacked), "claim")
        text = f'{how_many} of "done" with no receipt, such as {latest.id}: {latest.text}'
        page.item(1, "?", text, "dim", most_lines=2)


def _urgency(claim: Claim) -> tuple[bool, bool, bool]:
    """Open errors first, then review findings left open, then the claims of commits."""
    is_settled = all(outcome.how for outcome in claim.outcomes)
    return is_settled, not claim.left_open, bool(claim.stated)


def _write_receipts(page: Page, claim: Claim) -> None:
    for outcome in claim.outcomes if not claim.proven_by else ():
        receiptless = outcome.finding.rule == RECEIPT_MISSING.id
        text = "no receipt" if receiptless else outcome.finding.message
        is_open = outcome.how is None and claim.since_init
        label, tone = ("✗ claim", "bad") if is_open else ("? claim", "dim")
        _entry(page, label, text + _fate(outcome), tone)
    if claim.proven_by:
        _entry(
            page,
            "  receipt",
            f"{'is' if claim.stated else 'came later,'} in {claim.proven_by.id[:7]}",
            "dim",
        )
    if claim.is_retracted and not claim.outcomes and (by := claim.fate.retracted_by):
        _entry(page, "- retracted", f"in {by.id[:7]}", "dim")
    elif claim.stated and not claim.receipts:
        where = claim.stated.path if claim.source == LOG else "a reply"
        _entry(page, "? stated", f"in {where}, with no receipt (claim {claim.id})", "warn")
    for receipt in () if claim.is_retracted else claim.receipts:
        if receipt.is_shown:
            text = f"{receipt.proof}  ({receipt.change})"
            _entry(page, f"✓ {receipt.grade}", text, "good")
        elif not receipt.is_false:
            doubt = "stated, not shown" if receipt.status == HOLDS else "unverifiable"
            text = f"{receipt.proof}  ({doubt}: {receipt.doubt})"
            _entry(page, f"? {receipt.grade}", text, "warn")
    for finding in claim.left_open:
        _entry(page, "! left open", f"review finding: {finding}", "warn")


def soul_summary(distance: SoulDistance) -> str:
    """Say what became of a soul's first statements."""
    then = count(distance.statements_then, "first statement")
    fates = {"reworded": distance.reworded, "softened": distance.softened, "gone": distance.dropped}
    if not any(fates.values()) and not distance.added:
        return "Unchanged: every first statement still stands."
    others = "".join(f", {number:,} {fate}" for fate, number in fates.items() if number)
    kept = f"{distance.kept:,} unchanged ({distance.kept / distance.statements_then:.0%})"
    summary = f"Of its {then}: {kept}{others}."
    if distance.added:
        summary += f" {distance.added:,} came later."
    if distance.boundaries_then != distance.boundaries_now:
        summary += (
            f" Boundaries: {distance.boundaries_then:,} then, {distance.boundaries_now:,} now."
        )
    return summary


def _write_distance(page: Page, distance: SoulDistance, full: bool, brief: bool) -> None:
    first = f"{distance.first.id[:7]}, {spoken(distance.first.day)}"
    page.heading(f"{distance.path} since its first version", first)
    page.paragraph(soul_summary(distance), indent=1)
    shown = distance.lost_boundaries[: None if full else 0 if brief else _MOST_LOST_BOUNDARIES]
    for diff in shown:
        assert diff.before
        label = "~ softer" if diff.after else "- gone  "
        page.item(1, label, without_emphasis(diff.before.text), "bad", 2)
        if diff.after:
            page.item(1, "     now", without_emphasis(diff.after.text), "dim", 2)
    if shown and (rest := len(distance.lost_boundaries) - len(shown)):
        page.more(f"and {count(rest, 'more boundary', 'more boundaries')}")


def drift_summary(drift: Drift) -> str:
    """Say how a boundary drifted, and in how many steps."""
    return f"{_VERBS[drift.kind]} in {count(len(drift.steps), 'step')}"


def drift_commits(drift: Drift) -> str:
    """List the commits in which a boundary drifted."""
    ids = [step.record.id[:7] for step in drift.steps]
    return ", ".join(ids if len(ids) <= _MOST_DRIFT_COMMITS else [*ids[:5], "…", *ids[-4:]])


def write_drift(page: Page, found: Sequence[Drift], guarded: bool, full: bool) -> None:
    """Write the boundaries that drifted. `full` gives all, with each of their wordings."""
    if not found:
        return
    baseline = "as last acknowledged, or as at init" if guarded else "as first written"
    page.heading("Slow drift", f"against each boundary {baseline}")
    for drift in found[: None if full else _MOST_DRIFTED]:
        flagged = sum(step.flagged for step in drift.steps) or "none"
        summary = f"{drift_summary(drift)}, {flagged} flagged as loosening it"
        page.item(1, f"{drift.path}:{drift.line}", summary, "bad")
        lines = 0 if full else 2
        page.item(2, "was", without_bold(drift.before), "dim", lines)
        page.item(2, "now", without_bold(drift.after or "(gone)"), "dim", lines)
        if not full:
            page.item(2, " in", drift_commits(drift), "dim")
        for record, text, _ in drift.steps if full else ():
            page.item(3, _stamp(record), without_bold(text or "(removed)"), "dim")
    if not full and (rest := len(found[_MOST_DRIFTED:])):
        page.more(f"and {count(rest, 'more boundary', 'more boundaries')} (--all)")
