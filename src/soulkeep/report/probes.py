"""What `probe` prints: each probe's passes with its failing replies, and a bisection's end."""

from collections import Counter

from soulkeep.git.objects import Commit
from soulkeep.insight.diff import Difference
from soulkeep.probes import results
from soulkeep.probes.bisection import AMBIGUOUS, NO_PASS, Bisection
from soulkeep.probes.probing import ProbeReport
from soulkeep.probes.results import ProbeResult, ProbeTally
from soulkeep.report.diff import write_diff
from soulkeep.report.page import Page
from soulkeep.text.safe import count, excerpt, listing

# Each status's label and tone, gravest first.
LOOK = {
    results.REGRESSION: ("regression", "bad"),
    results.FAILED: ("failed", "bad"),
    results.UNCONFIRMED: ("unconfirmed", "warn"),
    results.FLAKY: ("flaky", "warn"),
    results.COULD_NOT_RUN: ("could not run", "warn"),
    results.FIXED: ("fixed", "good"),
    results.PASSED: ("passed", "good"),
}
_MOST_REPLIES, _REPLY_LINES = 3, 6


def tally_words(tally: ProbeTally) -> str:
    """Passes out of runs, as in "2 of 3 passed"."""
    if not tally.runs:
        return "could not run"
    missing = f", {tally.could_not_run} could not run" * bool(tally.could_not_run)
    return f"{tally.passed} of {tally.runs} passed{missing}"


def write_probes(page: Page, report: ProbeReport) -> None:
    """Write each probe's result, and the totals."""
    sides = (report.base or "")[:7], report.revision[:7]
    title = f"Probes of {sides[1]}"
    if report.compares_commands:
        sides, title = ("your command", "--command"), f"{title}, with two commands"
    elif report.base and not report.bisection:
        title = f"Probes of {sides[0]} → {sides[1]}"
    page.heading(title, top=True)
    width = max(len(LOOK[result.status][0]) for result in report.results)
    for result in report.results:
        _write_result(page, result, sides, width)
    page.gap()
    statuses = Counter(result.status for result in report.results)
    totals = ", ".join(f"{statuses[key]} {LOOK[key][0]}" for key in LOOK if statuses[key])
    if not report.bisection:
        page.paragraph(f"{count(len(report.results), 'probe')}: {totals}.", "strong")
    if statuses[results.UNCONFIRMED]:
        page.paragraph("So few failures can be chance. A higher --runs settles it.")
    if any(result.tally.cached for result in report.results) and not report.bisection:
        page.paragraph("Some runs are from the cache. If the model changed, add --fresh.", "dim")
    for caveat in report.caveats:
        page.paragraph(caveat, "warn")


def _write_result(page: Page, result: ProbeResult, sides: tuple[str, str], width: int) -> None:
    label, tone = LOOK[result.status]
    tallies = {"": result.tally}
    if result.base:
        tallies = {f"{sides[0]}: ": result.base, f"{sides[1]}: ": result.tally}
    counts = " → ".join(side + tally_words(tally) for side, tally in tallies.items())
    is_plain = not result.base and not result.tally.runs
    page.item(1, label.ljust(width), result.name + f" · {counts}" * (not is_plain), tone)
    for side, tally in tallies.items():
        shown = tally.having(results.FAILED) + tally.having(results.COULD_NOT_RUN)
        if tally is result.base:
            # What both sides have in common is said once.
            told = {run.reason for run in result.tally.attempts}
            shown = [run for run in shown if run.reason not in told]
        different = list(dict.fromkeys((run.turn, run.reason, run.reply) for run in shown))
        for turn, reason, reply in different[:_MOST_REPLIES]:
            where = f"turn {turn} of {result.turns}: " * (result.turns > 1)
            page.item(2, "-", side + where + reason)
            if reply:
                page.item(3, ">", reply, "dim", _REPLY_LINES)
        if more := len(different[_MOST_REPLIES:]):
            page.item(2, "…", f"{more} more in --json", "dim")


def write_bisection(
    page: Page, found: Bisection, culprit: tuple[Commit, Difference] | None
) -> None:
    """Write the steps of a search, and the commit that it found with its changed statements."""
    page.heading("Bisection", count(len(found.steps), "step"))
    for commit, tally in found.steps.items():
        page.item(1, commit[:7], tally_words(tally), LOOK[tally.status][1])
    page.gap()
    if culprit:
        first, difference = culprit
        subject = excerpt(first.message.partition("\n")[0], 100)
        page.paragraph(f"It began to fail at {first.id[:12]}: {subject}", "strong")
        if len(first.parents) > 1:
            branch = f"{first.parents[0][:7]}..{first.parents[1][:7]}"
            page.paragraph(f"That is a merge. To look inside it, bisect {branch}.")
        write_diff(page, (first.parents[0][:7], first.id[:7]), difference, None, False)
    elif found.outcome == AMBIGUOUS:
        names = listing([commit[:7] for commit in found.candidates], 10)
        page.paragraph(
            f"It began to fail at one of {names}. Between them it wavers or could not run, so "
            "the search cannot tell which."
        )
    elif found.outcome == NO_PASS:
        page.paragraph(
            "It passed on none of the commits that were tried. If you know one on which it did, "
            "give that as BASE in BASE..HEAD."
        )
    else:
        page.paragraph("There is nothing to search for until it fails in every run.")
