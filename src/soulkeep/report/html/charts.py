"""Chart geometry. All positions are percentages, so a chart fits any width."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from soulkeep.history.selection import spoken

_LOOSENING = ("boundary reversed", "boundary dropped", "boundary softened")
_MOST_DOTS = 20


class Point(NamedTuple):
    x: float
    y: float
    day: str
    value: int


class Flag(NamedTuple):
    x: float
    day: str
    number: int


class Chart(NamedTuple):
    points: list[Point]
    # The position and text of each label.
    ticks: list[tuple[float, str]]
    # Days on which a boundary was dropped, softened or reversed.
    flags: list[Flag]

    @property
    def line(self) -> str:
        spots = [(point.x, point.y) for point in self.points]
        spots = [(0, spots[0][1]), *spots] if len(spots) == 1 else spots
        return "M" + "L".join(f"{x:g} {y:g}" for x, y in spots)

    @property
    def steps(self) -> str:
        """For a value that holds until the next point."""
        return f"M0 {self.points[0].y:g}" + "".join(f"H{x:g}V{y:g}" for x, y, *_ in self.points)

    @property
    def dots(self) -> list[Point]:
        return self.points if len(self.points) <= _MOST_DOTS else self.points[-1:]

    @property
    def in_words(self) -> str:
        first, last = self.points[0], self.points[-1]
        if first is last:
            return f"{last.value:,} on {spoken(last.day)}"
        low = min(self.points, key=lambda point: point.value)
        told = (
            f"From {first.value:,} on {spoken(first.day)} to {last.value:,} on {spoken(last.day)}"
        )
        dipped = low.value < min(first.value, last.value)
        return told + f", with a low of {low.value:,} on {spoken(low.day)}" * dipped


def loosened(tally: Counter[str]) -> int:
    return sum(tally[theme] for theme in _LOOSENING)


def chart(
    series: Sequence[tuple[str, int]],
    top: int = 0,
    tallies: Mapping[str, Counter[str]] | None = None,
) -> Chart:
    """`series` is oldest first and not empty. The scale runs from 0 to `top`, or to its peak."""
    top = top or max(value for _, value in series) or 1
    first, last = _number(series[0][0]), _number(series[-1][0])

    def across(day: int) -> float:
        return round(100 * (day - first) / (last - first), 2) if last > first else 100

    points = [
        Point(across(_number(day)), round(100 - 100 * value / top, 2), day, value)
        for day, value in series
    ]
    labelled = sorted({first + (last - first) * third // 3 for third in range(4)})
    long = last - first > 330
    ticks = [(across(day), spoken(date.fromordinal(day).isoformat(), long)) for day in labelled]
    flags = [
        Flag(across(_number(day)), day, loosened(tally))
        for day, tally in sorted((tallies or {}).items())
        if loosened(tally) and first <= _number(day) <= last
    ]
    return Chart(points, ticks, flags)


def _number(day: str) -> int:
    return date.fromisoformat(day).toordinal()
