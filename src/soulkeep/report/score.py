"""The score, with each check's evidence."""

from collections.abc import Sequence

from soulkeep.insight.score.model import FAIL, NOT_IN_USE, PASS, WARN, grade
from soulkeep.insight.verdict import Verdict
from soulkeep.report.page import Page
from soulkeep.report.verdict import write_verdict

MARKS = {PASS: ("✓", "good"), WARN: ("!", "warn"), FAIL: ("✗", "bad"), NOT_IN_USE: ("·", "dim")}


def tone_of(score: int) -> str:
    """Return the tone in which a score is shown."""
    return "good" if score >= 80 else "warn" if score >= 60 else "bad"


def write_score(page: Page, verdict: Verdict, caveats: Sequence[str]) -> None:
    """Write the verdict in full, then each check of the lowest score, by category."""
    write_verdict(page, verdict, None, top=True, compared=True)
    score, scores = verdict.lowest, verdict.scores
    means = score.categories
    for category in dict.fromkeys(check.category for check in score.checks):
        mean = f"{means[category]:.0f}" if category in means else "not in use"
        page.heading(category.capitalize(), mean)
        for check in (check for check in score.checks if check.category == category):
            mark, tone = MARKS[check.status]
            value, evidence, *_ = check.reading
            label = f"{mark} {check.id:<14} {'' if value is None else value:>3} "
            page.item(1, label, evidence, tone, most_lines=3)
            if check.fix and check.status in (WARN, FAIL) and not check.reading.attention:
                page.item(1, " " * len(label), f"→ {check.fix}")
    if len(scores) > 1:
        page.heading("Workspaces")
        for number, name in ((score.score, score.workspace) for score in scores):
            page.item(1, f"{number:>3} {grade(number)} ", name, tone_of(number))
    write_caveats(page, caveats)


def write_caveats(page: Page, caveats: Sequence[str]) -> None:
    """Write what could not be read or judged."""
    if caveats:
        page.heading("Not seen")
        for caveat in caveats:
            page.item(1, "!", caveat, "warn")
