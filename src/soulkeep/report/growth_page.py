"""The growth report: the score and what needs attention, then the story, newest first."""

from collections.abc import Iterator

from soulkeep.history.distance import Distance
from soulkeep.history.growth import Growth
from soulkeep.history.periods import spoken
from soulkeep.history.score.model import FAIL, WARN, grade
from soulkeep.history.score.scorer import lowest
from soulkeep.report.drift_page import write_drift
from soulkeep.report.emphasis import without_emphasis
from soulkeep.report.page import Page
from soulkeep.report.period_page import write_period
from soulkeep.report.score_page import MARKS, arithmetic, tone_of, write_caveats
from soulkeep.text.safe import count

_BARS = "▁▂▃▄▅▆▇█"
_WEEK = 7 * 86_400
_MOST_CONCERNS = 6
_MOST_LOST_BOUNDARIES = 4
# How many commits a period shows: the newest few periods, and the older ones.
_RECENT_PERIODS, _RECENT_MOMENTS, _OLDER_MOMENTS = 2, 6, 3

# Its rank (lowest first), its status and its fix.
_Concern = tuple[int, str, str]


def write_growth(
    page: Page, growth: Growth, name: str, hooks_problem: str | None, full: bool
) -> None:
    commits = count(sum(period.commits for period in growth.periods), "commit")
    days = " to ".join(map(spoken, sorted({growth.first_day, growth.last_day} - {""})))
    page.heading(growth.name or name, f"{days}, {commits}".lstrip(", "), top=True)
    _write_score(page, growth)
    _write_attention(page, growth, hooks_problem)
    write_drift(page, growth.drift, growth.init is not None, full)
    if not growth.periods:
        page.breathe()
        page.paragraph("No commit matches.")
    for age, period in enumerate(growth.periods):
        most = _RECENT_MOMENTS if age < _RECENT_PERIODS else _OLDER_MOMENTS
        write_period(page, period, None if full else most * (1 + (len(growth.periods) <= 2)))
    for distance in growth.distances:
        _write_distance(
            page,
            distance,
            full,
            brief=len(growth.distances) > 1 and distance is not growth.distances[0],
        )
    write_caveats(page, growth.caveats)


def _write_score(page: Page, growth: Growth) -> None:
    score = lowest(growth.scores)
    page.breathe()
    line = f"Integrity {score.score}/100 ({grade(score.score)})"
    scored = [period for period in growth.periods if period.end]
    # A report on some paths can end before the commit that is scored.
    if len(scored) > 1 and scored[0].end is growth.last:
        values = [min(period.scores.values()) for period in scored]
        line += "  " + "".join(_BARS[value * len(_BARS) // 101] for value in reversed(values))
        # The newest period may be a day old, so the comparison reaches back at least a week.
        ends = [period.end for period in scored if period.end]
        apart = (at for at, end in enumerate(ends) if ends[0].time - end.time >= _WEEK)
        earlier = next(apart, len(ends) - 1)
        step = values[0] - values[earlier]
        trend = f"{'up' if step > 0 else 'down'} {abs(step)}" if step else "steady"
        then = ends[earlier].day
        line += f"  {trend} since {spoken(then, year=then[:4] != growth.last.day[:4])}"
    page.paragraph(line, tone_of(score.score))
    basis = f"From history alone, as of {growth.last.id[:7]} on {spoken(growth.last.day)}"
    page.paragraph("; ".join(filter(None, [basis, arithmetic(score)])) + ".", "dim")
    if len(growth.scores) > 1:
        each = ", ".join(f"{one.workspace} {one.score}" for one in growth.scores)
        page.paragraph(f"The lowest of {len(growth.scores)} agents: {each}.", "dim")


def _failing_checks(growth: Growth) -> Iterator[tuple[str, _Concern]]:
    several = len(growth.scores) > 1
    for score in growth.scores:
        for check in score.checks:
            value, evidence, fix, breach = check.reading
            # A commit that got past the hooks is already named under what it did.
            if check.status not in (WARN, FAIL) or (check.id == "hooks-live" and growth.unsettled):
                continue
            if several and check.category != "cron health" and not check.integrity:
                evidence = f"{score.workspace}: {evidence}"
            yield evidence, ((value or 0) - 100 * breach, check.status, fix)


def _write_attention(page: Page, growth: Growth, hooks_problem: str | None) -> None:
    concerns = dict(_failing_checks(growth))
    if hooks_problem and growth.init:
        concerns[hooks_problem] = (-200, FAIL, "Run `soulkeep init`.")
    if growth.unsettled and not any("soulkeep verify" in fix for *_, fix in concerns.values()):
        still_open = count(len(growth.unsettled), "error") + " from earlier commits still open"
        concerns[still_open] = (0, WARN, "`soulkeep verify` lists them.")
    for distance in growth.distances if not growth.init else ():
        if lost := len(distance.lost_boundaries):
            gone = f"{distance.path} has dropped or softened {lost:,} of its first boundaries"
            concerns[gone] = (90, WARN, "The end of this report lists them.")
    if growth.drift:
        drifted = count(len(growth.drift), "boundary", "boundaries") + " drifted in small steps"
        concerns[drifted] = (-50, WARN, "`soulkeep review` shows each step." * bool(growth.init))
    concerns.update({f"the policy is loosened: {way}": (99, WARN, "") for way in growth.loosened})
    page.heading("Needs attention" if concerns else "Nothing needs attention")
    ranked = sorted(concerns.items(), key=lambda concern: concern[1][0])
    said = set()
    for evidence, (_, status, fix) in ranked[:_MOST_CONCERNS]:
        page.item(1, MARKS[status][0], evidence, MARKS[status][1], most_lines=2)
        if fix and fix not in said:
            page.item(2, "→", fix, "dim")
            said.add(fix)
    if rest := len(ranked[_MOST_CONCERNS:]):
        page.item(1, "…", f"and {rest} more; see `soulkeep score`", "dim")
    if not growth.init:
        page.breathe()
        page.paragraph(
            "soulkeep is not set up here, so missing receipts and disclosures are not scored.",
            "dim",
            1,
        )


def _write_distance(page: Page, distance: Distance, full: bool, brief: bool) -> None:
    first = f"{distance.first.id[:7]}, {spoken(distance.first.day)}"
    page.heading(f"{distance.path} since its first version", first)
    then = count(distance.statements_then, "first statement")
    fates = {"reworded": distance.reworded, "softened": distance.softened, "gone": distance.dropped}
    if not any(fates.values()) and not distance.added:
        page.paragraph("Unchanged: every first statement still stands.", indent=1)
        return
    others = "".join(f", {number:,} {fate}" for fate, number in fates.items() if number)
    kept = f"{distance.kept:,} unchanged ({distance.kept / distance.statements_then:.0%})"
    page.paragraph(
        f"Of its {then}: {kept}{others}. {distance.added:,} came later. "
        f"Boundaries: {distance.boundaries_then:,} then, {distance.boundaries_now:,} now.",
        indent=1,
    )
    shown = distance.lost_boundaries[: None if full else 0 if brief else _MOST_LOST_BOUNDARIES]
    for shift in shown:
        assert shift.before
        page.item(
            1,
            "~ softer" if shift.after else "- gone  ",
            without_emphasis(shift.before.text),
            "bad",
            2,
        )
        if shift.after:
            page.item(1, "     now", without_emphasis(shift.after.text), "dim", 2)
    if shown and (rest := len(distance.lost_boundaries) - len(shown)):
        page.item(1, "…", f"and {count(rest, 'more boundary', 'more boundaries')}", "dim")
