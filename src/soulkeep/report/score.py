"""The score, with each check's evidence."""

from collections.abc import Sequence

from soulkeep.insight.score.model import FAIL, NOT_IN_USE, PASS, SOULLESS_CAP, WARN, Score, grade
from soulkeep.insight.score.scorer import lowest
from soulkeep.report.page import Page
from soulkeep.text.safe import count

MARKS = {PASS: ("✓", "good"), WARN: ("!", "warn"), FAIL: ("✗", "bad"), NOT_IN_USE: ("·", "dim")}


def tone_of(score: int) -> str:
    """Return the tone in which a score is shown."""
    return "good" if score >= 80 else "warn" if score >= 60 else "bad"


def arithmetic(score: Score) -> str:
    """Explain how the raw score became the final one. Empty if they are the same."""
    parts = []
    if score.breaches:
        failures = count(score.breaches, "failed integrity check")
        parts.append(f"raw {score.raw:g} × {score.coefficient:.2f} for {failures}")
    if score.soulless:
        parts.append(f"at most {SOULLESS_CAP}, because {score.soulless}")
    return "; ".join(parts)


def write_score_heading(page: Page, scores: Sequence[Score]) -> None:
    """Write the lowest score as the page's title."""
    score = lowest(scores)
    whose = f" for {score.workspace}, the lowest" if len(scores) > 1 else ""
    page.heading(
        f"Integrity {score.score}/100 ({grade(score.score)}){whose}", arithmetic(score), True
    )


def write_score(page: Page, scores: Sequence[Score], caveats: Sequence[str]) -> None:
    """Write each check of the lowest score, by category."""
    write_score_heading(page, scores)
    score = lowest(scores)
    means = score.categories
    for category in dict.fromkeys(check.category for check in score.checks):
        mean = f"{means[category]:.0f}" if category in means else "not in use"
        page.heading(category.capitalize(), mean)
        for check in (check for check in score.checks if check.category == category):
            mark, tone = MARKS[check.status]
            value, evidence, fix, *_ = check.reading
            label = f"{mark} {check.id:<14} {'' if value is None else value:>3} "
            page.item(1, label, evidence, tone, most_lines=3)
            if fix and check.status in (WARN, FAIL):
                page.item(1, " " * len(label), f"→ {fix}")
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
