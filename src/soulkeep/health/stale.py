"""Stale writes: a file written back from an old copy, without what recent commits added.

That is no damage, since taking an entry back can be meant. It is named, and `restore` undoes it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.health.damage import Damage, DamageCause
from soulkeep.history.record import Cut, Record, announces_a_cut
from soulkeep.history.timeline import Timeline
from soulkeep.rules.judge import UNATTENDED_SAVE
from soulkeep.rules.model import Finding, Harm
from soulkeep.statements.document import differing_statements
from soulkeep.statements.pairing import overlap, pair_rewordings, topic_words
from soulkeep.statements.statements import Statement
from soulkeep.text.fold import statement_key
from soulkeep.text.safe import count
from soulkeep.text.times import DAY
from soulkeep.workspace.layout import Place
from soulkeep.workspace.policy import WARNING
from soulkeep.workspace.roles import DAILY
from soulkeep.workspace.version import NOTHING, Version

STALE_WRITE = "stale-write"
_RECENT_SECONDS, _RECENT_COMMITS = 7 * DAY, 200
# Entries of one pattern share half of their words. One that shares this much was seen and edited.
_EDITED = 0.7


class StaleWrite(NamedTuple):
    """What one commit took back from one file."""

    path: str
    place: Place
    record: Record
    # The commit before it, which has all the entries.
    parent: Record
    # The version that its writer seems to have read.
    base: Version
    entries: Sequence[Statement]

    @property
    def message(self) -> str:
        """What happened, as the end of a sentence about the file."""
        added = count(len(self.entries), "recently saved statement")
        return f"loses {added}, as if written from an old copy"

    def damage(self, timeline: Timeline) -> Damage:
        """The write as a damage, which `restore` can undo."""
        path, place, record, parent, base, _ = self
        finding = Finding(STALE_WRITE, WARNING, path, None, self.message, harm=Harm.LOSS)
        good, bad = (timeline.file(commit.tree, path) for commit in (parent, record))
        causes = [DamageCause.of(finding, record)]
        return Damage(path, place, good, bad, parent.id, record, [finding], causes, base)


def stale_writes(timeline: Timeline, only: str | None = None) -> list[StaleWrite]:
    """Return the recent stale writes whose entries never came back, newest first.

    With `only`, just those of that commit.
    """
    line = timeline.main_line[-_RECENT_COMMITS:]
    found = []
    for step, record in enumerate(line):
        if step and only in (None, record.id) and _is_recent(record, line[-1]):
            for cut in () if _is_meant(record) else record.cuts:
                with suppress(UnreadableObjectError):
                    write = _stale_write(timeline, line[: step + 1], cut)
                    if write and _is_still_missing(timeline, write, line[step + 1 :]):
                        found.append(write)
    return found[::-1]


def _is_recent(record: Record, now: Record) -> bool:
    return now.time - record.time <= _RECENT_SECONDS


def _is_meant(record: Record) -> bool:
    """A repair or a restore takes text back on purpose. A subject by `save` only lists files."""
    is_generated = record.subject.startswith(("Save ", UNATTENDED_SAVE))
    is_announced = not is_generated and announces_a_cut(record)
    return is_announced or bool(record.settles) or record.subject.startswith("Restore ")


def _only_in(version: Version, other: Version) -> list[Statement]:
    own, others = differing_statements(version.document(False), other.document(False))
    keys = {statement.key for statement in others}
    return [statement for statement in own if statement.is_content and statement.key not in keys]


def _earlier_versions(timeline: Timeline, line: Sequence[Record], path: str) -> Iterator[Version]:
    """The versions that recent commits since init replaced, newest first, the last commit aside."""
    later = timeline.file(line[-2].tree, path)
    for at in reversed(range(1, len(line) - 1)):
        if later is NOTHING or not line[at - 1].policy or not _is_recent(line[at], line[-1]):
            return
        if (version := timeline.file(line[at - 1].tree, path)).entry != later.entry:
            yield version
            later = version


def _stale_write(timeline: Timeline, line: Sequence[Record], cut: Cut) -> StaleWrite | None:
    """Go back for as long as the last commit lacks all that was added since, and little else."""
    parent, record = line[-2:]
    before, after = (timeline.file(commit.tree, cut.path) for commit in (parent, record))
    gone, came = _only_in(before, after), _only_in(after, before)
    reworded = {gone[at].key for at in pair_rewordings(gone, came)}
    removed, found = set(map(statement_key, cut.statements)), None
    for base in _earlier_versions(timeline, line, cut.path):
        fresh = _only_in(before, base)
        keys = {statement.key for statement in fresh}
        if not keys <= removed | reworded or (base is NOTHING and cut.role != DAILY):
            break
        own = _only_in(after, base)
        if _has_edited(fresh, own):
            break
        older = _only_in(base, after)
        dropped = len(older) - len(pair_rewordings(older, own))
        # To take out the one entry just added, and do nothing else, is an undo.
        if keys & removed and dropped < len(fresh) and (own or len(fresh) > 1):
            place = Place(cut.workspace, cut.role, cut.name)
            found = StaleWrite(cut.path, place, record, parent, base, fresh)
    return found


def _has_edited(old: Sequence[Statement], new: Sequence[Statement]) -> bool:
    return any(
        overlap(topic_words(old[at].text), topic_words(new[to].text)) >= _EDITED
        for at, to in pair_rewordings(old, new).items()
    )


def _is_still_missing(timeline: Timeline, write: StaleWrite, later: Sequence[Record]) -> bool:
    """What came back once is not brought back again, since it may then have been taken out."""
    versions = {timeline.file(record.tree, write.path) for record in later}
    return NOTHING not in versions and not any(
        all(map(version.document(False).holds, write.entries)) for version in versions
    )
