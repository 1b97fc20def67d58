"""Checks, and the arithmetic that turns them into a score."""

from collections.abc import Sequence
from typing import NamedTuple

PASS, WARN, FAIL, NOT_IN_USE = "pass", "warn", "fail", "not-in-use"
PENALTY = 0.82
SOULLESS_CAP = 40
_GRADES = ((90, "A"), (80, "B"), (70, "C"), (60, "D"))
_FAILS_BELOW = 50


class Reading(NamedTuple):
    """What one check found. `value` is None for a layer that the workspace does not use."""

    value: int | None
    evidence: str
    fix: str = ""
    # An integrity failure, which multiplies the whole score by PENALTY.
    breach: bool = False


class Check(NamedTuple):
    id: str
    category: str
    integrity: bool
    reading: Reading

    @property
    def status(self) -> str:
        value = self.reading.value
        if value is None:
            return NOT_IN_USE
        failed = self.reading.breach or (value < _FAILS_BELOW and not self.integrity)
        return FAIL if failed else PASS if value == 100 else WARN


class Score(NamedTuple):
    workspace: str
    checks: Sequence[Check]
    # Why the score is capped, if it is.
    soulless: str | None = None

    @property
    def categories(self) -> dict[str, float]:
        values: dict[str, list[int]] = {}
        for check in self.checks:
            if check.reading.value is not None:
                values.setdefault(check.category, []).append(check.reading.value)
        return {category: sum(found) / len(found) for category, found in values.items()}

    @property
    def raw(self) -> float:
        means = self.categories.values()
        return round(sum(means) / len(means), 1)

    @property
    def breaches(self) -> int:
        return sum(check.reading.breach for check in self.checks)

    @property
    def coefficient(self) -> float:
        return round(PENALTY**self.breaches, 10)

    @property
    def score(self) -> int:
        score = round(self.raw * self.coefficient)
        return min(score, SOULLESS_CAP) if self.soulless else score


def grade(score: int) -> str:
    return next((letter for lowest, letter in _GRADES if score >= lowest), "F")


def less(*deductions: float) -> int:
    return max(0, round(100 - sum(deductions)))
