"""The one verdict on a workspace, and the one list of what needs attention."""

from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError, with_full_stop
from soulkeep.health.diagnosis import NOT_CHECKED, Concern, Diagnosis
from soulkeep.history.replay import Progress, replay_for_report
from soulkeep.history.timeline import Timeline
from soulkeep.insight.attention import (
    ADVICE,
    DAMAGED,
    DOCTOR,
    NEEDS_REVIEW,
    NOT_SET_UP,
    REPOSITORY,
    UNGUARDED,
    Attention,
    of_concern,
    of_damaged_file,
    worst_first,
)
from soulkeep.insight.score.model import Check, Reading, Score, grade, less
from soulkeep.insight.score.scorer import Scorer, lowest
from soulkeep.operations.triage import Triage
from soulkeep.workspace.workspace import Workspace

__all__ = ["ADVICE", "DAMAGED", "INTACT", "NEEDS_REVIEW", "Attention", "Verdict", "verdict_of"]

INTACT = "intact"


class Verdict(NamedTuple):
    """How each agent stands: today, or at a commit from git data alone."""

    commit: str
    scores: Sequence[Score]
    # Whether it takes in the working tree and this machine.
    is_today: bool = False
    # For today's: the commit's own scores, where they are not the same numbers.
    committed: Sequence[Score] = ()

    @property
    def verdict(self) -> str:
        """DAMAGED if an integrity check fails, NEEDS_REVIEW if something waits, else INTACT."""
        if any(score.breaches or score.soulless for score in self.scores):
            return DAMAGED
        return NEEDS_REVIEW if any(score.waiting for score in self.scores) else INTACT

    @property
    def attention(self) -> list[Attention]:
        """All that is damaged, waits for the owner or is worth a command, worst first."""
        return worst_first(entry for score in self.scores for entry in score.attention)

    @property
    def lowest(self) -> Score:
        """The score that stands for all the agents."""
        return lowest(self.scores)

    @property
    def checks_in_use(self) -> int:
        """How many checks the lowest score rests on."""
        return self.lowest.checks_in_use

    @property
    def last_worked(self) -> str | None:
        """The last day on which an agent wrote something, as YYYY-MM-DD."""
        return max(filter(None, (score.last_worked for score in self.scores)), default=None)

    @property
    def differs_in_grade(self) -> bool:
        """Whether the last commit's own score has another letter than today's."""
        return grade(lowest(self.committed or self.scores).score) != grade(self.lowest.score)

    @property
    def difference(self) -> str | None:
        """A sentence on why today's score is not the last commit's. None if it is."""
        if not self.committed or (then := lowest(self.committed)).score == self.lowest.score:
            return None
        now = self.lowest
        own = next((score for score in self.committed if score.workspace == now.workspace), then)
        if then.score < now.score:
            own = then
            now = next((score for score in self.scores if score.workspace == own.workspace), now)
        today = with_full_stop(_why(own, now))
        return f"The last commit scores {then.score} from git data alone. Today, {today}"

    def of_agent(self, folder: str) -> "Verdict":
        """The verdict on one of the agents in `scores`."""
        return self._replace(
            scores=[score for score in self.scores if score.workspace == folder],
            committed=[score for score in self.committed if score.workspace == folder],
        )


def verdict_of(
    timeline: Timeline,
    step: int | None = None,
    *,
    diagnosis: Diagnosis | None = None,
    changes: Triage | None = None,
    scorer: Scorer | None = None,
) -> Verdict:
    """The verdict today, or at a `step` of the main line. A bare repository has no today.

    A caller that has the `diagnosis`, the sorted `changes` or a `scorer` already can pass it.
    """
    scorer, last = scorer or Scorer(timeline), len(timeline.main_line) - 1
    if step is not None or timeline.workspace.repository.top is None:
        step = last if step is None else step % (last + 1)
        return Verdict(timeline.main_line[step].id, scorer.at(step))
    scores = scorer.today(None, diagnosis, changes)
    is_same = scorer.numbers_at(last) == {score.workspace: score.score for score in scores}
    return Verdict(timeline.tip, scores, True, () if is_same else scorer.at(last))


def verdict_at_the_gate(workspace: Workspace, diagnosis: Diagnosis, progress: Progress) -> Verdict:
    """Today's verdict, or where history cannot be read, what the session's `diagnosis` shows."""
    try:
        if workspace.head:
            return verdict_of(replay_for_report(workspace, workspace.head, progress))
        unknown = Concern(NOT_SET_UP, None, "nothing is committed yet", "soulkeep init")
    except (SoulkeepError, OSError) as error:
        unknown = Concern(NOT_CHECKED, None, f"history could not be checked: {error}", DOCTOR)
    found = [of_concern(at, DAMAGED, REPOSITORY) for at in diagnosis.concerns() if not at.path]
    found += map(of_damaged_file, diagnosis.damaged.values())
    reading = Reading(less(50 * len(found)), unknown.message, "", bool(found), found)
    checks = [Check("files-sound", "file integrity", True, reading)]
    pending = [] if diagnosis.fault and found else [of_concern(unknown, NEEDS_REVIEW, UNGUARDED)]
    return Verdict("", [Score(diagnosis.workspace.folder, checks, None, pending)], True)


def _why(then: Score, now: Score) -> str:
    """The greatest cause of the step from one score to the other."""
    is_lower = now.score < then.score
    if then.soulless and not (now.soulless or now.has_soul):
        return f"this copy has no soul to check, which counts as meant. In git, {then.soulless}"
    if now.soulless != then.soulless:
        return now.soulless or f"the files on disk count, while in git {then.soulless}"
    pairs = [pair for pair in zip(then.checks, now.checks, strict=True) if pair[0] != pair[1]]
    if now.breaches != then.breaches:
        pairs = [(old, new) for old, new in pairs if old.reading.breach != new.reading.breach]
    elif now.is_held_back != then.is_held_back and bool(now.waiting) != bool(then.waiting):
        return now.waiting[0].message if now.waiting else "nothing waits for the owner"
    steps = [
        ((new.reading.value, old.reading.value), new)
        for old, new in pairs
        if new.reading.value != old.reading.value
    ]
    if not steps:
        return "other agents are on disk"

    def gain(values: tuple[int | None, int | None]) -> float:
        new, old = (then.raw if value is None else value for value in values)
        return old - new if is_lower else new - old

    check = max(steps, key=lambda step: gain(step[0]))[1]
    value = "not in use" if check.reading.value is None else f"at {check.reading.value}"
    return f"{check.id} is {value}: {check.reading.evidence}"
