"""The weekly audit, as the Markdown that the agent reads."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from soulkeep.insight.audit import (
    CORRECTION,
    REFUSAL,
    UNKNOWN,
    Incident,
    RuleSuggestion,
    Week,
    WeeklyAudit,
)
from soulkeep.insight.score.model import FAIL, PASS, WARN
from soulkeep.rules.catalogue import RULES
from soulkeep.text.safe import count, excerpt, listing, printable
from soulkeep.workspace.policy import POLICY_PATH

_MOST_LISTED = 20
_LESSONS = """\
What does this week teach that would still be true next month? Write each lesson as one sentence
that says what to do, and add it to LEARNINGS.md with `soulkeep learn "TEXT" --category NAME`.
If it teaches nothing new, add nothing."""


def audit_text(audit: WeeklyAudit) -> str:
    week = audit.week
    sections = {
        "What broke": _items(map(_broke, week.incidents), "Nothing."),
        "Why": _items(_causes(week), "There is nothing to explain."),
        "What worked": _items(_worked(audit), "Nothing was committed."),
        "What to improve": _items(_to_improve(audit), "" if audit.proposals else "Nothing.")
        + "".join(map(_proposal, audit.proposals[:_MOST_LISTED])),
        "Compared with last week": _compared(audit),
        "Lessons": _LESSONS,
    }
    body = "".join(f"\n## {title}\n\n{text.strip()}\n" for title, text in sections.items())
    return f"# Weekly audit: {week.first_day} to {week.last_day}\n{body}"


def _items(items: Iterable[str], otherwise: str) -> str:
    lines = [f"- {_inert(item)}" for item in items]
    if len(lines) > _MOST_LISTED:
        lines = [f"- … and {len(lines) - _MOST_LISTED:,} before these", *lines[-_MOST_LISTED:]]
    return "\n".join(lines) or otherwise


def _inert(text: str) -> str:
    return printable(text).replace("<", "\\<").replace("\ufffd", "?")


def _broke(incident: Incident) -> str:
    if incident.kind == CORRECTION:
        return f"{incident.day}: I was corrected: {incident.what}"
    commit = f" ({incident.commit[:7]})" if incident.commit else ""
    outcome = incident.outcome or "still open"
    return f"{incident.day}{commit}: {incident.what}. {outcome[0].upper()}{outcome[1:]}."


def _causes(week: Week) -> Iterator[str]:
    causes: dict[str, list[str]] = {}
    for incident in week.incidents:
        if incident.why:
            where = incident.commit[:7] if incident.commit else f"{incident.day}, {incident.what}"
            causes.setdefault(incident.why, []).append(where)
    for why, places in causes.items():
        yield f"{listing(list(dict.fromkeys(places)))}: {why.rstrip('.')}."
    words = (
        word
        for incident in week.incidents
        if incident.kind == REFUSAL
        for word in incident.what.split()
    )
    for rule, times in Counter(word for word in words if word in RULES).most_common():
        yield f"{rule} stopped {count(times, 'change')}. It fires when one {RULES[rule].summary}."
    if corrections := sum(incident.kind == CORRECTION for incident in week.incidents):
        yield f"{count(corrections, 'correction')}: no record shows the cause. Name it in a lesson."


def _worked(audit: WeeklyAudit) -> Iterator[str]:
    week = audit.week
    if week.commits:
        logs = f", and a log for {count(week.logged_days, 'day')}" if week.logged_days else ""
        yield f"{count(week.commits, 'commit')}{logs}."
    if week.receipts:
        yield f"{count(week.receipts, 'claim')} came with a receipt that holds."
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
            yield f"{check.id} is at {check.reading.value}{evidence}. {check.reading.fix}"


def _proposal(proposal: RuleSuggestion) -> str:
    def quoted(value: object) -> str:
        return printable(json.dumps(value, ensure_ascii=False))

    when = f" ({listing(proposal.dates, 6)})" if proposal.dates else ""
    despite = ", although there is a lesson on it" * proposal.has_lesson
    test = f"words: {quoted(proposal.words)}" if proposal.words else 'forbid: "PATTERN"'
    ask = "" if proposal.words else ", with a pattern that the mistake would match"
    return (
        f"\n\nCorrected {proposal.times} times{when}{despite}: {_inert(proposal.correction)}\n"
        f"Ask the owner to enforce it in {POLICY_PATH}{ask}:\n\n"
        f"```yaml\nhouse_rules:\n  - name: {quoted(proposal.name)}\n    {test}\n"
        f'    in: ["**/*.md", messages]\n    why: {quoted(proposal.correction)}\n```'
    )


def _compared(audit: WeeklyAudit) -> str:
    if audit.trend == UNKNOWN:
        return "There is no earlier week to compare with."

    def row(label: str, week: Week) -> str:
        corrections = sum(incident.kind == CORRECTION for incident in week.incidents)
        cells = (label, week.score, len(week.incidents) - corrections, corrections, week.commits)
        return f"| {' | '.join(map(str, cells))} |"

    than = "as" if audit.trend.startswith("about") else "than"
    return "\n".join(
        [
            f"The system is {audit.trend} {than} last week.\n",
            "| Week | Score | Incidents | Corrections | Commits |\n|---|---|---|---|---|",
            row("This", audit.week),
            row("Last", audit.week_before),
        ]
    )
