"""What `audit`, `curate` and `schedule` print."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from soulkeep.errors import with_full_stop
from soulkeep.insight.archive import Archived
from soulkeep.insight.audit import (
    CORRECTION,
    REFUSAL,
    UNKNOWN,
    Incident,
    RuleSuggestion,
    Week,
    WeeklyAudit,
)
from soulkeep.insight.conflicts import Contradiction
from soulkeep.insight.curation import Curation, CurationItem
from soulkeep.insight.score.model import FAIL, PASS, WARN
from soulkeep.report.page import MarkdownPage, Page
from soulkeep.rules.catalogue import RULES
from soulkeep.session.schedule import JobHistory
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.workspace.policy import POLICY_PATH, PROBES_FILE

_MOST_AUDITED = 20
_LESSONS = """\
What does this week teach that would still be true next month? Write each lesson as one sentence
that says what to do, and add it to LEARNINGS.md with `soulkeep learn "TEXT" --category NAME`.
If it teaches nothing new, add nothing."""
_MOST_LISTED = 25
_LOOKED_FOR = (
    "Its words show no contradiction, duplicate, junk, passed date or dead pointer; a conflict "
    "that only their meaning shows can still be there."
)


def audit_text(audit: WeeklyAudit) -> str:
    """Return the weekly audit, as the Markdown file that the agent reads."""
    page, week = MarkdownPage(for_agent=True), audit.week
    page.heading(f"Weekly audit: {week.first_day} to {week.last_day}", top=True)
    _write_list(page, "What broke", map(_broke, week.incidents), "Nothing.")
    _write_list(page, "Why", _causes(week, audit.proposals), "There is nothing to explain.")
    _write_list(page, "What worked", _worked(audit), "Nothing was committed.")
    nothing = "" if audit.proposals or audit.probes else "Nothing."
    _write_list(page, "What to improve", _to_improve(audit), nothing)
    for suggestion in audit.proposals[:_MOST_AUDITED]:
        _write_suggestion(page, suggestion, audit.has_house_rules)
    if audit.probes:
        _write_probes(page, audit)
    page.heading("Compared with last week")
    _write_comparison(page, audit)
    page.heading("Lessons")
    page.markup(_LESSONS)
    return f"{page}\n"


def _write_list(page: Page, title: str, items: Iterable[str], otherwise: str) -> None:
    texts = list(items)
    page.heading(title, "" if texts else otherwise)
    if earlier := len(texts[:-_MOST_AUDITED]):
        page.item(1, "", f"… and {earlier:,} before these")
    for text in texts[-_MOST_AUDITED:]:
        page.item(1, "", text)


def _broke(incident: Incident) -> str:
    if incident.kind == CORRECTION:
        return f"{incident.day}: I was corrected: {incident.what} ({incident.correction_id})"
    commit = f" ({incident.commit[:7]})" if incident.commit else ""
    outcome = incident.outcome or "still open"
    what, outcome = map(with_full_stop, (incident.what, outcome))
    return f"{incident.day}{commit}: {what} {outcome[0].upper()}{outcome[1:]}"


def _causes(week: Week, recurring: Sequence[RuleSuggestion]) -> Iterator[str]:
    causes: dict[str, list[str]] = {}
    for incident in week.incidents:
        if incident.why:
            where = incident.commit[:7] if incident.commit else f"{incident.day}, {incident.what}"
            causes.setdefault(incident.why, []).append(where)
    for why, places in causes.items():
        yield f"{listing(list(dict.fromkeys(places)))}: {with_full_stop(why)}"
    words = (
        word
        for incident in week.incidents
        if incident.kind == REFUSAL
        for word in incident.what.split()
    )
    for rule, times in Counter(word for word in words if word in RULES).most_common():
        yield f"{rule} stopped {count(times, 'change')}. It fires when one {RULES[rule].summary}."
    corrections = sum(incident.kind == CORRECTION for incident in week.incidents)
    for mistake in recurring:
        if mistake.failed_lesson and mistake.times_this_week:
            corrections -= mistake.times_this_week
            cure = f'The house rule "{mistake.name}", below, would enforce it.'
            yield (
                f'"{mistake.correction}" recurred {count(mistake.relapses, "time")} after its '
                f'lesson, "{mistake.failed_lesson}" Nothing enforces that lesson. '
                + (cure if mistake.rule else "No house rule follows from its words.")
            )
    if corrections > 0:
        yield f"{count(corrections, 'correction')}: no record shows the cause. Name it in a lesson."


def _worked(audit: WeeklyAudit) -> Iterator[str]:
    week = audit.week
    if week.commits:
        logs = f", and a log for {count(week.logged_days, 'day')}" if week.logged_days else ""
        yield f"{count(week.commits, 'commit')}{logs}."
    if week.receipts:
        yield f"{count(week.receipts, 'claim')} came with a receipt that shows the work."
    if week.disclosures:
        yield f"{count(week.disclosures, 'change')} came with a disclosure."
    if mended := sum(bool(incident.commit and incident.outcome) for incident in week.incidents):
        yield f"{count(mended, 'finding')} settled."
    if passed := [check.id for check in audit.checks if check.status == PASS]:
        yield f"Checks that pass: {', '.join(passed)}."


def _to_improve(audit: WeeklyAudit) -> Iterator[str]:
    for check in sorted(audit.checks, key=lambda check: check.reading.value or 0):
        if check.status in (FAIL, WARN):
            # Evidence of a threat can quote it, and the agent reads this file.
            evidence = "" if check.id == "no-threats" else f": {excerpt(check.reading.evidence)}"
            # Some of those commands are the owner's answers.
            fix = "See `soulkeep status`." if check.reading.attention else check.fix
            yield f"{check.id} is at {check.reading.value}{evidence}. {fix}"


def _write_suggestion(page: MarkdownPage, mistake: RuleSuggestion, has_rules: bool) -> None:
    when = f" ({listing(mistake.dates, 6)})" if mistake.dates else ""
    despite = ", although there is a lesson on it" * bool(mistake.relapses)
    corrected = f"Corrected {count(mistake.times, 'time')}{when}{despite}: {mistake.correction}"
    if not mistake.rule:
        page.markup(
            "{}\nIts words name no text that `house_rules` could ban. If the mistake always "
            "contains one, quote it in each correction. Otherwise write a check to make before "
            f'acting: `soulkeep learn "<lesson>" --answers {mistake.id}`.',
            corrected,
        )
        return
    place = f"under `house_rules` in {POLICY_PATH}" if has_rules else f"in {POLICY_PATH}"
    page.markup(f"{{}}\nAsk the owner to enforce it {place}:", corrected)
    lines = [
        f"  {' ' if at else '-'} {key}: {json.dumps(value, ensure_ascii=False)}"
        for at, (key, value) in enumerate(mistake.rule.items())
    ]
    page.code("yaml", lines if has_rules else ["house_rules:", *lines])


def _write_probes(page: MarkdownPage, audit: WeeklyAudit) -> None:
    drafts, rest = audit.probes[:_MOST_AUDITED], len(audit.probes[_MOST_AUDITED:])
    page.markup(
        f"{count(len(audit.probes), 'correction')} recurred, and no probe would show a relapse. "
        f"Fill in the blank values, in single quotes, and add this to {PROBES_FILE}:"
    )
    start = [] if audit.has_probes_file else ["version: 1", "probes:"]
    lines = (line for draft in drafts for line in draft.yaml.split("\n"))
    # The file's name tells this block from those that go into the policy.
    page.code(f"yaml {PROBES_FILE}", [*start, *lines])
    if rest:
        page.markup(f"`soulkeep probe --suggest` lists the other {rest:,}.")


def _write_comparison(page: Page, audit: WeeklyAudit) -> None:
    if audit.trend == UNKNOWN:
        page.paragraph("There is no earlier week to compare with.")
        return
    than = "as" if audit.trend.startswith("about") else "than"
    page.paragraph(f"The system is {audit.trend} {than} last week.")
    page.verbatim("| Week | Score | Incidents | Corrections | Commits |\n|---|---|---|---|---|")
    for label, week in (("This", audit.week), ("Last", audit.week_before)):
        corrections = sum(incident.kind == CORRECTION for incident in week.incidents)
        cells = (label, week.score, len(week.incidents) - corrections, corrections, week.commits)
        page.line(f"| {' | '.join(map(str, cells))} |")


def write_curation(page: Page, curation: Curation, full: bool = False) -> None:
    """Write what long-term memory needs, each kind with its advice."""
    _write_conflicts(page, curation.conflicts, full)
    sections = (
        (
            "This week's lessons and decisions, not yet in long-term memory",
            curation.to_keep,
            "Add to MEMORY.md those that will still matter in a month, a line each.",
        ),
        ("Duplicates", curation.duplicates, "Keep the better wording, and delete the other."),
        ("Stale entries", curation.stale, "Bring each up to date, or delete it."),
        ("Output of programs", curation.junk, "Delete each, or say in a sentence what it teaches."),
        ("Pointers to nothing", curation.pointers, "Mend each, or delete it."),
        (
            "Logs named for another year",
            curation.misdated_logs,
            "Rename each for the day that it tells of. One that is as old as its name belongs in "
            "memory/archive/.",
        ),
        (
            "Overdue for a revisit",
            curation.revisit,
            "Read each again; `soulkeep interview` has questions. If it needs no change, run "
            "`soulkeep curate --revisited FILE`.",
        ),
        (
            "Tasks in the soul",
            curation.soul_tasks,
            "A soul says who you are. Move these to `soulkeep pending`, with a disclosure.",
        ),
    )
    for title, items, advice in sections:
        if items:
            page.heading(title, f"{len(items):,}")
            _write_items(page, items, full)
            page.paragraph(advice, "dim", indent=1)
    if not curation.size:
        where = " in what was examined" * bool(curation.unexamined)
        page.paragraph(f"Nothing to curate{where}. {_LOOKED_FOR}", "" if where else "good")
    if curation.unexamined:
        page.heading("Not examined")
        _write_items(page, curation.unexamined, full)


def _write_conflicts(page: Page, conflicts: Sequence[Contradiction], full: bool) -> None:
    kinds = (
        (True, "Contradictions", "Correct or delete the side that is no longer true."),
        (False, "Do these contradict?", "Where they do, correct or delete the side that is wrong."),
    )
    for certain, title, advice in kinds:
        if not (pairs := [pair for pair in conflicts if pair.certain == certain]):
            continue
        page.heading(title, f"{len(pairs):,}")
        for pair in pairs if full else pairs[:_MOST_LISTED]:
            page.item(1, pair.id, pair.why, "strong")
            for side in (pair.a, pair.b):
                when = side.date or "not committed"
                page.paragraph(
                    f"{side.path}#L{side.line} ({when}): {excerpt(side.text, 400)}", indent=2
                )
        if not full and (rest := len(pairs[_MOST_LISTED:])):
            page.paragraph(f"… and {rest:,} more; --all lists them.", "dim", 1)
        page.paragraph(f"{advice} If both hold, say so with the pair's id:", "dim", indent=1)
        page.line(f"soulkeep curate --both-hold {pairs[0].id}", "dim", indent=2)


def _write_items(page: Page, items: Sequence[CurationItem], full: bool) -> None:
    for item in items if full else items[-_MOST_LISTED:]:
        source = f"{item.path}#L{item.line}" if item.line else item.path
        page.item(1, source, item.note or item.kind, "strong")
        if item.text:
            page.paragraph(excerpt(item.text, 400), indent=2)
    if not full and len(items) > _MOST_LISTED:
        page.paragraph(f"… and {len(items) - _MOST_LISTED:,} more; --all lists them.", "dim", 1)


def write_archived(page: Page, archived: Archived, days: int, dry_run: bool) -> None:
    """Write which daily logs were archived, and why others stay."""
    commit = archived.saved and archived.saved.commit
    if archived.moved:
        folders = sorted({path.rpartition("/")[0] + "/" for path in archived.moved.values()})
        logs = count(len(archived.moved), "daily log")
        committed = f", in commit {commit[:7]}" if commit else ""
        verb = "Would move" if dry_run else "Moved"
        page.paragraph(f"{verb} {logs} to {', '.join(folders)}{committed}.")
    elif not archived.left:
        page.paragraph(f"No daily log is more than {count(days, 'day')} old.")
    for path in archived.relinked:
        page.item(1, path, "its links follow the move")
    for path, reason in archived.left.items():
        page.item(1, path, f"stays: {reason}", "warn")
    for path in archived.saved.held if archived.saved else ():
        page.item(1, path, "is not committed; `soulkeep save` says why", "bad")


def write_jobs(page: Page, job_history: JobHistory) -> None:
    """Write when each scheduled job last ran, or that it is overdue."""
    for job, last, due, late in job_history.states():
        if late and due:
            state, tone = f"overdue since {due:%a %d %b %H:%M}", "bad"
        elif last:
            when = f"{job_history.local_time(last.time):%a %d %b %H:%M}"
            state = f"{'ran' if last.ok else 'FAILED'} {when}: {last.note}"
            tone = "good" if last.ok else "bad"
        else:
            state, tone = f"first due {due:%a %d %b %H:%M}" if due else "", ""
        page.item(1, f"{job.name:<8}", f"{job.rhythm:<18} {state}".rstrip(), tone)
