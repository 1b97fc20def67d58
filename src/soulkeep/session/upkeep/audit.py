"""The weekly audit: this week beside the last, and what to do better."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.history.score.model import WINDOW_DAYS, Check
from soulkeep.history.score.scorer import Scorer
from soulkeep.keep.status import local_trouble
from soulkeep.session.home import Home
from soulkeep.session.journal.guard import replace
from soulkeep.session.journal.lessons import read_corrections, read_lessons
from soulkeep.session.upkeep.week import CORRECTION, Week, may_quote_corrections, week_of
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.workspace.corrections import Repeat, find_repeats
from soulkeep.workspace.roles import WEEKLY_AUDIT

MORE, LESS, SAME, UNKNOWN = "more reliable", "less reliable", "about as reliable", "unknown"

# A smaller change of score is one late letter, not a trend.
_TELLING_POINTS = 5
_QUOTED = lazy(r"[\"“`«「]([^\"“”`«»「」\n]{2,40})[\"”`»」]|(?<!\w)'([^'\n]{2,40})'(?!\w)")
_NAME_WORD = lazy(r"\w{3,}")


class Proposal(NamedTuple):
    """A correction that keeps coming back, as a rule for the policy."""

    correction: str
    dates: list[str]
    times: int
    has_lesson: bool
    name: str
    # What the corrections quote. Without it, the owner has to supply a pattern.
    words: list[str]


class Audit(NamedTuple):
    workspace: str
    week: Week
    week_before: Week
    trend: str
    checks: list[Check]
    proposals: list[Proposal]


def audit(home: Home, progress: Progress = iter) -> Audit:
    if home.head is None:
        raise SoulkeepError("there is no commit to audit yet", "Run `soulkeep init`.")
    timeline = replay_for_report(home.repository, home.head, home.named_workspace, progress)
    week, before = week_of(home, timeline, 0), week_of(home, timeline, 1)
    scores = Scorer(timeline).today(*local_trouble(home.repository))
    checks = [check for one in scores if one.workspace == home.workspace for check in one.checks]
    return Audit(home.workspace, week, before, _trend(week, before), checks, list(_proposals(home)))


def keep_audit(home: Home, text: str) -> None:
    replace(home, WEEKLY_AUDIT, text, "Replaced by a newer audit")


def _trend(week: Week, before: Week) -> str:
    if week.score is None or before.score is None:
        return UNKNOWN
    gain = week.score - before.score
    if abs(gain) < _TELLING_POINTS:
        # A week in which nothing was done has no incidents either.
        gain = (_setbacks(before) - _setbacks(week)) * bool(week.commits and before.commits)
    return MORE if gain > 0 else LESS if gain < 0 else SAME


def _setbacks(week: Week) -> int:
    """Writing corrections down must not count against the agent."""
    return sum(incident.kind != CORRECTION for incident in week.incidents)


def _proposals(home: Home) -> Iterator[Proposal]:
    earliest = (home.now().date() - timedelta(WINDOW_DAYS)).isoformat()
    rules = home.policy.house_rules
    banned = {word.lower() for rule in rules for word in rule.get("words", ())}
    repeats = find_repeats(read_corrections(home) if may_quote_corrections(home) else [])
    lessons = read_lessons(home) if repeats else None
    for repeat in repeats:
        name = "-".join(_NAME_WORD.findall(repeat.text.lower()[:200])[:4])[:40] or "correction"
        words = _quoted_again_and_again(repeat)
        is_enforced = any(rule["name"] == name for rule in rules) or (words and banned >= {*words})
        if max(repeat.dates, default=earliest) >= earliest and not is_enforced:
            has_lesson = bool(lessons and lessons.covering(repeat))
            text = excerpt(repeat.text)
            yield Proposal(text, repeat.dates, len(repeat.corrections), has_lesson, name, words)


def _quoted_again_and_again(repeat: Repeat) -> list[str]:
    quoted = Counter(
        phrase
        for correction in repeat.corrections
        for phrase in {"".join(found).lower() for found in _QUOTED.findall(correction.text)}
    )
    return sorted(phrase for phrase, times in quoted.items() if times > 1)
