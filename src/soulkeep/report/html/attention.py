"""The verdict, and what the owner should look at, most urgent first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.history.selection import spoken
from soulkeep.insight.drift import Drift
from soulkeep.insight.growth import Growth
from soulkeep.insight.score.model import FAIL, WARN
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.statements.compare import StatementDiff
from soulkeep.text.safe import count, listing

# Integrity is broken; upkeep is behind; nothing is wrong, but the owner should know.
URGENT, UPKEEP, NOTABLE = "bad", "warn", "note"

CHECK_TITLES = {
    "context-cache": "Context cache",
    "warmup-letter": "Warmup letter",
    "self-model": "Self-model",
    "daily-logs": "Daily logs",
    "memory-curated": "Memory curation",
    "memory-tidy": "Memory tidiness",
    "corrections": "Corrections",
    "receipts": "Receipts",
    "disclosures": "Disclosures",
    "scheduled-jobs": "Scheduled jobs",
    "work-saved": "Saving work",
    "files-sound": "File health",
    "no-threats": "Secrets and injection",
    "hooks-live": "Hooks",
}
_MOST_OPEN_ERRORS = 50


class Alert(NamedTuple):
    """One thing that the owner should look at."""

    tone: str
    title: str
    evidence: str
    fix: str = ""
    whose: str = ""
    commit: str | None = None
    diffs: Sequence[StatementDiff] = ()
    drift: Sequence[Drift] = ()


class Headline(NamedTuple):
    """The verdict at the top of the page."""

    tone: str
    headline: str
    detail: str


def concerns_of(growth: Growth, hooks_problem: str | None) -> list[Alert]:
    """Return what the owner should look at, most urgent first."""
    found = [*_open_errors(growth), *_drift(growth), *_failing_checks(growth), *_loosenings(growth)]
    if hooks_problem:
        found.insert(0, Alert(URGENT, "Not guarded here", hooks_problem, "Run `soulkeep init`."))
    return sorted(found, key=lambda concern: (URGENT, UPKEEP, NOTABLE).index(concern.tone))


def verdict_of(growth: Growth, concerns: Sequence[Alert]) -> Headline:
    """Sum the concerns up in a headline."""
    tones = {concern.tone for concern in concerns}
    if URGENT in tones:
        breaches = len(
            {check.id for score in growth.scores for check in score.checks if check.reading.breach}
        )
        facts = [count(breaches, "integrity check") + " failed"] * bool(breaches)
        facts += [count(len(growth.unsettled), "error") + " still open"] * bool(growth.unsettled)
        detail = ", with ".join(facts) or concerns[0].title
        return Headline(URGENT, "Needs your attention", detail + ".")
    if UPKEEP in tones:
        behind = sum(concern.tone == UPKEEP for concern in concerns)
        headline = "Intact, but drifting" if growth.drift else "Intact, with upkeep due"
        detail = f"No integrity check failed, with {count(behind, 'thing')} to look at."
        return Headline(UPKEEP, headline, detail)
    detail = "Every check in use passes."
    return Headline("good", "Intact", detail)


def _open_errors(growth: Growth) -> Iterator[Alert]:
    for outcome in growth.unsettled[:_MOST_OPEN_ERRORS]:
        finding = outcome.finding
        yield Alert(
            URGENT,
            f"Open error: {finding.rule}",
            f"{finding.path or 'The commit message:'} {finding.message}",
            _fix(finding),
            commit=finding.commit,
        )
    if rest := len(growth.unsettled[_MOST_OPEN_ERRORS:]):
        more = f"{count(rest, 'older error')} not listed here"
        yield Alert(URGENT, "More open errors", more, "`soulkeep verify` lists them all.")


def _fix(finding: Finding) -> str:
    commit, remedy = (finding.commit or "")[:7], finding.remedy
    if finding.harm is Harm.SECRET:
        return "Run `soulkeep secrets`."
    if remedy is Remedy.GET_APPROVAL:
        return f"Put the approved text back, or run `soulkeep approve {commit}`."
    if remedy is Remedy.GIVE_A_RECEIPT:
        return f"Give its receipt with `soulkeep settle {commit}`, or add `--retract` to drop it."
    return f"Repair it, or explain it with `soulkeep settle {commit} -m WHY`."


def _failing_checks(growth: Growth) -> Iterator[Alert]:
    """Agents that share a repository often share a fault, which is then told once."""
    agents: dict[tuple[int, Alert], list[str]] = defaultdict(list)
    for score in growth.scores:
        if score.soulless and all(
            score.soulless != check.reading.evidence for check in score.checks
        ):
            fix = "`soulkeep restore` brings back the last good version."
            agents[-1, Alert(URGENT, "No soul", score.soulless, fix)].append(score.workspace)
        for check in score.checks:
            value, evidence, fix, breach, _ = check.reading
            # A commit that got past the hooks is already named under what it did.
            if check.status in (WARN, FAIL) and not (check.id == "hooks-live" and growth.unsettled):
                title = CHECK_TITLES.get(check.id, check.id)
                concern = Alert(URGENT if breach else UPKEEP, title, evidence, fix)
                agents[value or 0, concern].append(score.workspace)
    for (_, concern), names in sorted(agents.items(), key=lambda item: item[0][0]):
        yield concern._replace(whose=listing(names) if len(names) < len(growth.scores) else "")


def _drift(growth: Growth) -> Iterator[Alert]:
    if growth.drift:
        number = count(len(growth.drift), "boundary", "boundaries")
        accept = "soulkeep review --ack" if growth.init else "soulkeep init"
        yield Alert(
            UPKEEP,
            "Slow drift",
            f"{number} changed more over several commits than any one of them shows",
            f"Put the wording back, or accept it with `{accept}`.",
            drift=growth.drift,
        )


def _loosenings(growth: Growth) -> Iterator[Alert]:
    for way in growth.loosened:
        yield Alert(UPKEEP, "The policy is loosened", way)
    for distance in growth.distances:
        if lost := distance.lost_boundaries:
            yield Alert(
                NOTABLE,
                count(len(lost), "original boundary", "original boundaries") + " softened or gone",
                f"{distance.path}, against its first version of {spoken(distance.first.day)}",
                diffs=lost,
            )
