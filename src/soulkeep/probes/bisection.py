"""Finding the commit at which a probe began to fail, in as few runs as possible."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from soulkeep.probes.results import FAILED, PASSED, ProbeTally

FOUND, AMBIGUOUS, NO_PASS, NOT_FAILING = "found", "ambiguous", "no-pass", "not-failing"
# Up to this length, halving is within seven steps and needs no better first guess.
_SHORT = 32
_MOST_GUESSES, _MOST_SKIPS = 13, 8


class Bisection(NamedTuple):
    """Where a search ended."""

    outcome: str
    # The commits that were tried, in that order.
    steps: dict[str, ProbeTally]
    # Newest first: the commits of which one is the first to fail.
    candidates: Sequence[str] = ()
    last_passing: str | None = None

    @property
    def commit(self) -> str | None:
        return self.candidates[0] if self.outcome == FOUND else None


def bisect_line(
    line: Sequence[str], test: Callable[[str], ProbeTally], likely: str | None
) -> Bisection:
    """Search a line of commits, newest first. `likely` is one that probably passes.

    A commit on which the probe wavers or cannot run says nothing, and is skipped.
    """
    tried: dict[int, ProbeTally] = {}

    def status(at: int) -> str:
        if at not in tried:
            tried[at] = test(line[at])
        return tried[at].status

    def ended(outcome: str, bad: int = 0, good: int = 0) -> Bisection:
        steps = {line[at]: tally for at, tally in tried.items()}
        return Bisection(outcome, steps, line[bad:good], line[good] if good else None)

    if status(0) != FAILED:
        return ended(NOT_FAILING)
    oldest, hint = len(line) - 1, line.index(likely) if likely in line else 0
    guesses = [max(len(line) // 2, hint)]
    # A short line is halved towards its end, which saves the step of trying that end first.
    while guesses[-1] < oldest:
        guesses.append((guesses[-1] + oldest + 1) // 2 if len(line) <= 2 * _SHORT else oldest)
    guesses.insert(0 if len(line) > _SHORT else len(guesses), hint)
    # The line that a probe rests on may be younger than the oldest commit.
    while status(good := guesses.pop(0)) != PASSED:
        if not guesses:
            near, far = max(pairwise([0, *sorted(tried)]), key=lambda gap: gap[1] - gap[0])
            if far - near < 2 or len(tried) > _MOST_GUESSES:
                return ended(NO_PASS)
            guesses.append((near + far) // 2)
    skips = 0
    while True:
        bad = max(at for at in tried if at < good and status(at) == FAILED)
        untried = [at for at in range(bad + 1, good) if at not in tried]
        if not untried or skips == _MOST_SKIPS:
            return ended(FOUND if good - bad == 1 else AMBIGUOUS, bad, good)
        middle = untried[len(untried) // 2]
        if status(middle) == PASSED:
            good = middle
        elif status(middle) != FAILED and not tried[middle].cached:
            skips += 1
