"""A report's stretch of the main line, day by day, and an agent's files at any step of it."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.growth import Growth
from soulkeep.history.timeline import Timeline
from soulkeep.workspace.layout import join
from soulkeep.workspace.version import NOTHING, Version

_Item = TypeVar("_Item")


class Stop(NamedTuple):
    day: str
    # A position on the main line.
    step: int


class Days:
    def __init__(self, timeline: Timeline, growth: Growth) -> None:
        self.timeline = timeline
        self._days = timeline.days
        self.last = self.stop(timeline.landed[growth.last.id])
        # A repository can be much older than the agent that lives in it.
        born = next((step for step, one in enumerate(timeline.main_line) if one.touches), 0)
        self._first_day = max(growth.first_day or self.last.day, self._days[born])
        self._folders = sorted(
            {touch.workspace for record in timeline.records.values() for touch in record.touches}
        )
        # Whether a file was missing from the object store, too large or encrypted.
        self.unseen = False

    def stop(self, step: int) -> Stop:
        return Stop(self._days[step], step)

    def ends(self) -> list[Stop]:
        """The last commit of each day, from the report's first day on."""
        steps = {day: step for step, day in enumerate(self._days[: self.last.step + 1])}
        stops = [Stop(day, step) for day, step in steps.items() if day >= self._first_day]
        return stops or [self.last]

    def file(self, step: int, home: str, name: str) -> Version:
        """`home` is where the workspace is at the tip; it may have been elsewhere then."""
        timeline, record = self.timeline, self.timeline.main_line[step]
        try:
            for folder in self._folders:
                if timeline.home(record, folder) == home and (
                    entry := timeline.reader.objects.lookup(record.tree, join(folder, name))
                ):
                    version = timeline.reader.versions.get(entry)
                    self.unseen |= version.is_opaque
                    return version
        except UnreadableObjectError:
            self.unseen = True
        return NOTHING


def thinned(items: Sequence[_Item], most: int) -> list[_Item]:
    """Evenly spaced, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[at * (len(items) - 1) // (most - 1)] for at in range(most)]
