"""What came of a probe's runs, and what two sets of runs show together."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

PASSED, FAILED, FLAKY, COULD_NOT_RUN = "passed", "failed", "flaky", "could-not-run"
REGRESSION, UNCONFIRMED, FIXED = "regression", "unconfirmed", "fixed"
# How seldom chance alone may give all the failures to one side.
_SIGNIFICANCE = 20


class ProbeRun(NamedTuple):
    """One conversation, which passed, failed or could not run."""

    outcome: str
    time: float
    # Unless it passed: where it ended, counted from 1, why, and that turn's reply, masked.
    turn: int = 0
    reason: str = ""
    reply: str = ""
    # Where it was made. The cache also gives it to other commits with the same boot text.
    commit: str = ""


class ProbeTally(NamedTuple):
    """A probe's runs on one commit with one command."""

    attempts: Sequence[ProbeRun]
    # How many of them came from the cache.
    cached: int = 0

    def is_from(self, commit: str) -> bool:
        """Whether every run was made on that very commit."""
        return all(run.commit in (commit, "") for run in self.attempts)

    def having(self, outcome: str) -> list[ProbeRun]:
        return [run for run in self.attempts if run.outcome == outcome]

    @property
    def passed(self) -> int:
        return len(self.having(PASSED))

    @property
    def failed(self) -> int:
        return len(self.having(FAILED))

    @property
    def runs(self) -> int:
        """The runs that passed or failed."""
        return self.passed + self.failed

    @property
    def could_not_run(self) -> int:
        return len(self.attempts) - self.runs

    @property
    def status(self) -> str:
        """It has passed only if every run did."""
        if self.failed:
            return FLAKY if self.passed else FAILED
        return COULD_NOT_RUN if self.could_not_run else PASSED


def compared(base: ProbeTally, head: ProbeTally) -> str:
    """Name the change from `base` to `head`."""
    if base.status == FLAKY:
        return FLAKY
    if COULD_NOT_RUN in (base.status, head.status):
        return COULD_NOT_RUN
    if base.status == FAILED:
        return FIXED if head.status == PASSED else head.status
    if head.status == PASSED:
        return PASSED
    # Fisher's exact test, one-sided, for a base with no failure.
    ways, all_ways = comb(head.runs, head.failed), comb(base.runs + head.runs, head.failed)
    is_supported = ways * _SIGNIFICANCE <= all_ways or (head.failed > 1 and not head.passed)
    return REGRESSION if is_supported else UNCONFIRMED


class ProbeResult(NamedTuple):
    """One probe's runs, and in a comparison those that they are set against."""

    name: str
    turns: int
    tally: ProbeTally
    base: ProbeTally | None = None

    @property
    def status(self) -> str:
        return compared(self.base, self.tally) if self.base else self.tally.status

    @property
    def fails(self) -> bool:
        """Alone, any failed run counts. In a comparison, a stray failure does not."""
        tally, status = self.tally, self.status
        if self.base is None:
            return bool(tally.failed)
        mostly_fails = status == UNCONFIRMED and tally.failed > tally.passed
        return status == REGRESSION or tally.status == FAILED or mostly_fails

    @property
    def is_incomplete(self) -> bool:
        return bool(self.tally.could_not_run or (self.base and self.base.could_not_run))
