"""Telling the owner's own commits, above all those that put a workspace in order after `init`."""

from soulkeep.history.record import Record
from soulkeep.history.timeline import Timeline
from soulkeep.text.patterns import lazy

_OWNERS_SUBJECTS = lazy(
    r"chore: (?:acknowledge review|settle (?:open )?findings|.* in review$|allow secret"
    r"|reject proposal|stop tracking|(?:set up|remove) soulkeep|save the workspace as soulkeep)"
)


def is_the_owners_doing(record: Record) -> bool:
    """Return whether a command for reviewing, settling or setting up made the commit."""
    return _OWNERS_SUBJECTS.match(record.subject) is not None


def is_at_adoption(timeline: Timeline, record: Record) -> bool:
    """Return whether no session made the commit, and no work came between `init` and it."""
    return not record.writers and all(
        is_the_owners_doing(earlier) or earlier.is_restore
        for earlier in timeline.main_line[: timeline.landed[record.id]]
        if timeline.is_since_init(earlier) and earlier is not timeline.init
    )
