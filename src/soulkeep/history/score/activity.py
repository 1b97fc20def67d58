"""When one workspace did what, indexed so that any past moment can be looked up quickly."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator

from soulkeep.history.record import DELETED, UNCHANGED, Record
from soulkeep.history.timeline import Timeline
from soulkeep.workspace.backups import RUNS_TO_BE_A_JOB

# Streams of commits, besides one for each role and one for each file name.
ANY, WORK, JOBS, NOTABLE = "<any>", "<work>", "<jobs>", "<notable>"


def _acknowledges_a_review(record: Record) -> bool:
    """To read what the agent did is no work of the agent's."""
    return not record.touches and record.subject.startswith("chore: acknowledge review")


class Activity:
    def __init__(self, timeline: Timeline) -> None:
        self._landed = timeline.landed
        # By workspace, as it is named at the tip; None holds what belongs to them all.
        self._streams: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
        self.names: dict[str, dict[str, str]] = defaultdict(dict)
        streams = self._streams
        runs: Counter[str] = Counter()
        ordered = sorted(timeline.records.values(), key=lambda one: self._landed[one.id])
        streams[None, ANY] = ordered
        for record in ordered:
            if record.findings or record.claim or record.receipts:
                streams[None, NOTABLE].append(record)
            if record.job:
                runs[record.job] += 1
            is_job = record.unattended or (record.job and runs[record.job] >= RUNS_TO_BE_A_JOB)
            if is_job:
                streams[None, JOBS].append(record)
            # A backup is no sign of work, and neither is the commit that set soulkeep up.
            is_work = not (is_job or record is timeline.init or _acknowledges_a_review(record))
            if is_work:
                streams[None, WORK].append(record)
            for workspace, role, name, how in record.touches:
                home = timeline.home(record, workspace)
                self.names[home][name] = role
                if how not in (UNCHANGED, DELETED):
                    for key in (role, name, WORK) if is_work else (role, name):
                        stream = streams[home, key]
                        if not stream or stream[-1] is not record:
                            stream.append(record)

    def backwards(self, workspace: str | None, stream: str, step: int) -> Iterator[Record]:
        """A stream's commits up to a step of the main line, newest first."""
        records = self._streams.get((workspace, stream), [])
        end = bisect_right(records, step, key=lambda record: self._landed[record.id])
        return (records[at] for at in range(end - 1, -1, -1))
