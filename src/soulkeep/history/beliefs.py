"""What the agent believes or once believed, each with its story."""

import time
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from soulkeep.garbage import without_collection
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.belief_events import Event, is_distinctive, story_of
from soulkeep.history.first_seen import FirstSeen
from soulkeep.history.lineage import Lineage
from soulkeep.history.record import EXPLAINED, Record, StatementChange, full_record
from soulkeep.history.selection import is_named
from soulkeep.history.sides import leave_out_unreadable
from soulkeep.history.timeline import Timeline
from soulkeep.rules.change import Change
from soulkeep.rules.judge import Verdict
from soulkeep.workspace.compare import ADDED, REMOVED
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.roles import IDENTITY_ROLES, LASTING_ROLES

# The id of the record that stands for the working tree.
UNCOMMITTED = ""
_PLAIN = str.maketrans("‘’“”", "''\"\"", "*`")


class Belief(NamedTuple):
    # Where and how it stands, or last stood. The wording is `before`.
    statement: StatementChange
    gone: bool
    last: Sequence[Event]

    @property
    def text(self) -> str:
        return self.statement.before or ""

    @property
    def story(self) -> list[Event]:
        return story_of(self.last)


class Credit(NamedTuple):
    author: str
    reason: str
    # Whether the reason was given for this file, and is not just the commit's subject.
    disclosed: bool


class Blame:
    @without_collection()
    def __init__(self, timeline: Timeline, uncommitted: Change | None = None) -> None:
        self._timeline = timeline
        self._author = cache(lambda commit: timeline.reader.objects.commit(commit).author)
        self._tip = tip = timeline.main_line[-1]
        self._now = Record(UNCOMMITTED, "", int(time.time()), "", "")
        self._edited = {one.path: one.new for one in uncommitted.deltas} if uncommitted else {}
        self.layout = Layout.of_tree(timeline.policy_at(tip), timeline.reader.objects, tip.tree)
        self.caveats = timeline.caveats()
        if timeline.cut_off:
            self.caveats.append("What seems learned in the oldest commit here may be older.")
        living = set(timeline.workspaces(self.layout))

        def agent_of(record: Record, workspace: str) -> str | None:
            home = timeline.home(record, workspace)
            return home if home in living or record is self._now else None

        self._lineage = Lineage(agent_of, FirstSeen(timeline))
        for record in timeline.records.values():
            self._lineage.enter(record)
        if uncommitted:
            self.layout = uncommitted.new_layout
            self.caveats += leave_out_unreadable(uncommitted)
            self._now = full_record(self._now, uncommitted, Verdict([], []))
            self._lineage.enter(self._now)
        self.held = list(self._held())

    def _held(self) -> Iterator[Belief]:
        reader = self._timeline.reader
        committed = reader.repository.paths("ls-tree", "-r", "-z", "--name-only", self._tip.tree)
        places = ((path, self.layout.place(path)) for path in {*committed, *self._edited})
        lasting = [(path, place) for path, place in places if place and place.role in LASTING_ROLES]
        for path, (workspace, role, _) in sorted(
            lasting, key=lambda one: (one[1].workspace, LASTING_ROLES.index(one[1].role), one[0])
        ):
            entry = self._edited.get(path, reader.objects.lookup(self._tip.tree, path))
            version = reader.versions.get(entry)
            try:
                statements = version.document(role in IDENTITY_ROLES).statements
            except UnreadableObjectError as error:
                self.caveats.append(f"{path} was left out: {error}.")
                continue
            if version.is_opaque:
                self.caveats.append(f"{path} was left out: too large, encrypted or kept in LFS.")
            for one in statements:
                where = workspace, role, path, one.line, one.section_name
                now = StatementChange(*where, ADDED, one.boundary, one.text, None, path, one.form)
                yield Belief(now, False, self._lineage.claim(now, self._now))

    def gone(self) -> list[Belief]:
        """Those that were removed and live on nowhere, the latest removal first."""
        events = [event for each in self._lineage.events.values() for event in each]
        living = set(story_of([event for belief in self.held for event in belief.last]))
        taken_up = {earlier for event in events for earlier in event.earlier}
        last: dict[object, Event] = {}
        for event in events:
            if event.kind == REMOVED and event not in taken_up and living.isdisjoint(event.earlier):
                last[event.file, event.key, event.change.section] = event
        held = {(one.statement.workspace, event.key) for one in self.held for event in one.last}
        home = self._timeline.home
        return [
            Belief(event.change, True, [event])
            for event in sorted(last.values(), key=lambda one: (-one.record.time, one.number))
            if not is_distinctive(event.key)
            or (home(event.record, event.change.workspace), event.key) not in held
        ]

    def credit(self, event: Event) -> Credit:
        record, paths = event.record, (event.change.path, event.change.old_path)
        if record.id == UNCOMMITTED:
            return Credit("", "", False)
        reasons = [reason for path, reason in record.reasons if path in paths]
        if record.findings and not reasons:
            outcomes = (one for one in self._timeline.outcomes(record) if one.how == EXPLAINED)
            reasons = [one.reason for one in outcomes if one.finding.path in paths]
        return Credit(self._author(record.id), [*reasons, record.subject][0], bool(reasons))


def _searchable(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).casefold().split())


def ever_said(belief: Belief, wanted: str) -> bool:
    """Whether any of its wordings has the text, whatever the case, spacing and emphasis."""
    wanted = _searchable(wanted) or wanted
    wordings = {belief.text, *(event.change.after or "" for event in belief.story)}
    return any(wanted in _searchable(text) or wanted in text for text in wordings)


def ever_in(belief: Belief, paths: Sequence[str]) -> bool:
    names = {belief.statement.path, *(name for event in belief.story for name in event.file.names)}
    return any(is_named(name, paths) for name in names)
