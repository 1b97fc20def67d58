"""The verdict's headline and the list of what needs attention, as every command prints them."""

from collections.abc import Sequence

from soulkeep.health.damage import SAVES_DROPPED
from soulkeep.history.selection import spoken
from soulkeep.insight.attention import HELD, PROPOSAL, WHY
from soulkeep.insight.score.model import FAIL, REVIEW_CAP, SOULLESS_CAP, WARN, Score, grade
from soulkeep.insight.verdict import ADVICE, DAMAGED, INTACT, NEEDS_REVIEW, Attention, Verdict
from soulkeep.report.page import MarkdownPage, Page
from soulkeep.text.safe import count, listing

WORDS = {DAMAGED: "Damaged", NEEDS_REVIEW: "Needs review", INTACT: "Intact"}
TONES = {DAMAGED: "bad", NEEDS_REVIEW: "warn", INTACT: "good", ADVICE: "dim"}
_MARKS = {DAMAGED: "✗", NEEDS_REVIEW: "!", ADVICE: "·"}
_LABELS = {DAMAGED: "damage", NEEDS_REVIEW: "waiting", ADVICE: "note"}
_KIND_LABELS = {HELD: "held", PROPOSAL: "proposed", SAVES_DROPPED: "dropped", "secret": "secret"}
_MOST_ENTRIES, _MOST_BEHIND = 6, 3


def arithmetic(score: Score) -> str:
    """Explain how the raw score became the final one. Empty if they are the same."""
    parts = []
    if score.breaches:
        failures = count(score.breaches, "failed integrity check")
        parts.append(f"raw {score.raw:g} × {score.coefficient:.2f} for {failures}")
    if score.soulless:
        parts.append(f"at most {SOULLESS_CAP}, because {score.soulless}")
    elif score.is_held_back:
        parts.append(f"at most {REVIEW_CAP} while something waits for the owner")
    return "; ".join(parts)


def headline(verdict: Verdict) -> str:
    """The score and the verdict, in one line."""
    score, scores = verdict.lowest, verdict.scores
    tied = sum(other.score == score.score for other in scores)
    if len(scores) == 1:
        whose = ""
    elif tied == len(scores):
        whose = f" for each of {tied} agents"
    else:
        whose = f" for {score.workspace}, {'the lowest' if tied == 1 else 'one of the lowest'}"
    return f"Integrity {score.score}/100 ({grade(score.score)}){whose} · {verdict.verdict}"


def basis(verdict: Verdict) -> str:
    """What the score rests on: the checks in use, and when the agent last worked."""
    checks = f"{verdict.checks_in_use} of {len(verdict.lowest.checks)} checks in use"
    day = verdict.last_worked
    worked = f"last worked on {spoken(day)}" if day else "no work on record"
    return f"{checks} · {worked}"


def write_headline(page: Page, verdict: Verdict, top: bool = False) -> None:
    """Write the score and the verdict, what they rest on, and how the number came about."""
    if not verdict.commit:
        page.heading(f"No score without history · {verdict.verdict}", top=top)
        return
    page.heading(headline(verdict), basis(verdict), top)
    if not verdict.is_today:
        page.paragraph(f"As of {verdict.commit[:7]}, from git data alone.", "dim")
    if sums := arithmetic(verdict.lowest):
        page.paragraph(f"{sums[0].upper()}{sums[1:]}.", "dim")


def write_attention(
    page: Page,
    entries: Sequence[Attention],
    most: int | None = _MOST_ENTRIES,
    brief: bool = False,
    labelled: bool = False,
) -> None:
    """Write the worst entries, each with its fix.

    `brief` leaves out the undoing of a single item. `labelled` puts a word for each mark.
    """
    indent = 6 if labelled else 2
    for entry in entries[:most]:
        label = f"{_label(entry):<9}" if labelled else _MARKS[entry.level]
        # Nobody should be asked to keep words that were not shown.
        page.item(1, label, entry.message, TONES[entry.level], 0 if entry.item else 5)
        _write_command(page, entry.fix, indent)
        if entry.alternative and not (brief and entry.item and not entry.members):
            _write_command(page, "or, {}: {}".format(*entry.alternative), indent)
    if rest := len(entries) - len(entries[:most]):
        page.more(f"and {rest:,} more: `soulkeep score` lists all")
    ways = {
        entry.alternative[1] for entry in entries if entry.level == DAMAGED and entry.alternative
    }
    if not brief and sum(WHY in way for way in ways) > 1:
        _write_command(
            page, f"or, if all the damage was meant: soulkeep settle --all {WHY}", indent
        )


def _label(entry: Attention) -> str:
    return _KIND_LABELS.get(entry.kind) or _LABELS[entry.level]


def _write_command(page: Page, command: str, indent: int) -> None:
    if isinstance(page, MarkdownPage):
        page.item(2, "→", command)
    else:
        # Never wrapped, so that it can be pasted.
        page.line(f"→ {command}", indent=indent)


def write_verdict(
    page: Page,
    verdict: Verdict,
    most: int | None = _MOST_ENTRIES,
    *,
    top: bool = False,
    brief: bool = False,
    labelled: bool = False,
    told: Sequence[str] = (),
    compared: bool = False,
) -> None:
    """Write the headline, then what needs attention.

    The caller speaks for the checks in `told`. `compared` adds the last commit's score.
    """
    write_headline(page, verdict, top)
    if compared and verdict.difference:
        page.paragraph(verdict.difference, "dim")
    if entries := verdict.attention:
        if not brief:
            page.gap()
        write_attention(page, entries, most, brief, labelled)
    if most is not None:
        _write_upkeep(page, verdict, brief, f"{'behind':<9}" if labelled else "·", told)


def _write_upkeep(
    page: Page, verdict: Verdict, brief: bool, label: str, told: Sequence[str]
) -> None:
    """Name the checks that cost points, and that no single command mends."""
    several = len(verdict.scores) > 1
    behind = [
        (f"{score.workspace}: " * several, check)
        for score in verdict.scores
        for check in score.checks
        if check.status in (WARN, FAIL) and not (check.reading.attention or check.reading.breach)
        if check.id not in told
    ]
    behind.sort(key=lambda pair: (not pair[1].integrity, pair[1].reading.value))
    shown = [] if brief else behind[:_MOST_BEHIND]
    for whose, check in shown:
        said = f"{whose}{check.id} is at {check.reading.value}: {check.reading.evidence}"
        page.item(1, label, said, "dim", 2)
    if names := list(dict.fromkeys(check.id for _, check in behind[len(shown) :])):
        lead = "also below 100" if shown else "below 100"
        page.item(1, label, f"{lead}: {listing(names, 4)} (see `soulkeep score`)", "dim")
