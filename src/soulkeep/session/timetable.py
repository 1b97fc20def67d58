"""When each job is due, by the clock of the policy's time zone."""

from datetime import datetime, time, timedelta, timezone
from typing import NamedTuple

# The scheduler only asks what is due. So one entry serves every zone, and a job that was missed
# while the machine slept runs when it wakes.
TICK_MINUTES = 15

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Job(NamedTuple):
    name: str
    # Minutes between runs, or else the time of day, on one day of the week or on all.
    minutes: int = 0
    at: time = time()
    weekday: int | None = None

    @property
    def rhythm(self) -> str:
        if self.minutes:
            return f"every {self.minutes} minutes"
        return f"{'daily' if self.weekday is None else _DAYS[self.weekday]} at {self.at:%H:%M}"

    def next_after(self, moment: datetime) -> datetime:
        if self.minutes:
            step = self.minutes * 60
            return datetime.fromtimestamp((moment.timestamp() // step + 1) * step, moment.tzinfo)
        days = (moment.date() + timedelta(ahead) for ahead in range(8))
        fitting = (day for day in days if self.weekday in (None, day.weekday()))
        # The machine's own zone comes as a fixed offset, which is wrong once the clocks change.
        zone = None if isinstance(moment.tzinfo, timezone) else moment.tzinfo
        starts = (datetime.combine(day, self.at, zone).astimezone(zone) for day in fitting)
        return next(start for start in starts if start > moment)


# In the order of running: the quick ones never wait for the agent.
JOBS = {
    job.name: job
    for job in (
        Job("save", minutes=30),
        Job("cache", minutes=TICK_MINUTES),
        Job("letter", at=time(23, 30)),
        Job("reflect", at=time(23, 30)),
        Job("curate", at=time(18), weekday=5),
        Job("audit", at=time(9), weekday=6),
    )
}
