"""Following each statement through history, across rewordings, moves and renames."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.history.record import CREATED, Record, StatementChange
from soulkeep.history.timeline import Timeline
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, REWORDED
from soulkeep.statements.force import WEAKENED
from soulkeep.statements.statements import sentences
from soulkeep.text.fold import statement_key
from soulkeep.workspace.paths import join

RESTORED, COPIED = "restored", "copied"
# Shorter statements, such as "Status: done", recur without being the same belief.
_DISTINCTIVE_BYTES = 20
_NO_PUNCTUATION = str.maketrans("", "", ".,;:!")
_START, _KEPT_TEXTS = 16, 256


@dataclass(eq=False, slots=True)
class BeliefEvent:
    """One commit's change to a statement, linked to the changes that led to it."""

    record: Record
    change: StatementChange
    kind: str
    key: str
    file: "BeliefFile"
    earlier: Sequence["BeliefEvent"] = ()
    # Its place among all events; one that was worked out afterwards has the lowest.
    number: int = -1
    # Whether a later event took this wording away.
    ended: bool = False


@dataclass(eq=False)
class BeliefFile:
    """One file under all its names."""

    names: list[str]
    # The statements that are in it, by key and then by section.
    present: dict[str, dict[str, list[BeliefEvent]]] = field(default_factory=dict)
    # The last event for each wording that it ever had.
    latest: dict[str, BeliefEvent] = field(default_factory=dict)
    # Most files never need their wordings by sentence, so they are split only on demand.
    unsplit: list[BeliefEvent] = field(default_factory=list)
    _by_sentence: dict[str, BeliefEvent] = field(default_factory=dict)

    def sharing_sentences(self, text: str) -> list[BeliefEvent]:
        """The last events that held each sentence of `text`, or none if any is unknown."""
        for event in self.unsplit:
            self._by_sentence.update(dict.fromkeys(_sentence_keys(event.change.after or ""), event))
        self.unsplit.clear()
        keys = _sentence_keys(text)
        is_known = all(map(self._by_sentence.__contains__, keys))
        return list(dict.fromkeys(self._by_sentence[key] for key in keys)) if is_known else []

    def take(self, key: str, section: str, leaving: bool = False) -> BeliefEvent | None:
        """Of several copies, the one in `section`; or, for one `leaving` for there, another."""
        sections = self.present.get(key)
        if not sections:
            return None
        if leaving or section not in sections:
            section = next((name for name in sections if name != section), section)
        event = sections[section].pop()
        if not sections[section]:
            del sections[section]
        return event


def _sentence_keys(text: str) -> list[str]:
    return [_unpunctuated(statement_key(sentence)) for _, sentence in sentences(text)]


def _unpunctuated(key: str) -> str:
    return key.translate(_NO_PUNCTUATION)


def is_distinctive(key: str) -> bool:
    """Whether a statement is long enough to be the same belief wherever it recurs."""
    return len(key.encode()) >= _DISTINCTIVE_BYTES


def story_of(last: Sequence[BeliefEvent]) -> list[BeliefEvent]:
    """Return these events and all that led to them, oldest first."""
    found, stack = dict.fromkeys(last), list(last)
    while stack:
        for event in stack.pop().earlier:
            if event not in found:
                found[event] = None
                stack.append(event)
    return sorted(found, key=lambda event: event.number)


class Lineage:
    """Links each statement's changes into its story. Commits are entered oldest first."""

    def __init__(
        self,
        agent_of: Callable[[Record, str], str | None],
        trace: Callable[["Lineage", BeliefFile, StatementChange, Record], Sequence[BeliefEvent]],
    ) -> None:
        """`agent_of` gives a workspace's folder today, or None if it is gone. `trace` finds the
        origin of a wording that no recorded change brought in."""
        self._agent_of = agent_of
        self._trace = trace
        self._files: dict[str, BeliefFile] = {}
        self._anywhere: dict[tuple[str | None, str], BeliefEvent] = {}
        self._count = 0
        self.events: dict[str, list[BeliefEvent]] = {}

    def file(self, path: str) -> BeliefFile:
        if path not in self._files:
            self._files[path] = BeliefFile([path])
        return self._files[path]

    def enter(self, record: Record) -> None:
        for touch in record.touches:
            path = join(touch.workspace, touch.name)
            # An old name still leads to the file, for other branches, until it is used again.
            if touch.how == CREATED and self.file(path).names[-1] != path:
                del self._files[path]
        for file, path in [(self.file(old), new) for old, new in record.renames]:
            self._rename(record, file, path)
        # All that goes is taken first, since a wording can leave one place and come to another.
        sources = [self._source(record, change) for change in record.changes]
        for change, earlier in zip(record.changes, sources, strict=True):
            self._add(record, change, earlier)

    def claim(self, statement: StatementChange, record: Record) -> Sequence[BeliefEvent]:
        """The last events of a statement that is there at the end."""
        file, key = self.file(statement.path), statement_key(statement.before or "")
        event = file.take(key, statement.section)
        return [event] if event else self._untold(file, key, statement, record)

    def _rename(self, record: Record, file: BeliefFile, path: str) -> None:
        old_path = file.names[-1]
        self._files[path] = file
        if old_path == path:
            return
        file.names.append(path)
        present, file.present = file.present, {}
        for event in (event for by in present.values() for each in by.values() for event in each):
            text = event.change.after
            change = event.change._replace(kind=MOVED, before=text, path=path, old_path=old_path)
            event.ended = True
            self._keep(BeliefEvent(record, change, MOVED, event.key, file, [event]))

    def _source(self, record: Record, change: StatementChange) -> Sequence[BeliefEvent]:
        if change.before is None:
            return ()
        file, key = self.file(change.old_path), statement_key(change.before)
        leaving = change.kind == MOVED and change.path == change.old_path
        if event := file.take(key, change.section, leaving):
            event.ended = True
            return [event]
        return self._untold(file, key, change, record)

    def _untold(
        self, file: BeliefFile, key: str, change: StatementChange, record: Record
    ) -> Sequence[BeliefEvent]:
        """For a wording that another branch took first, or that was only cut up differently."""
        if key in file.latest:
            return [file.latest[key]]
        held = file.sharing_sentences(change.before or "")
        return held or self._trace(self, file, change, record)

    def _add(self, record: Record, change: StatementChange, earlier: Sequence[BeliefEvent]) -> None:
        if earlier and _takes_back_an_exception(change, limit := earlier[0].change):
            change = change._replace(kind=REWORDED, before=limit.after, after=limit.before)
        file, kind = self.file(change.path), change.kind
        key = statement_key(change.after or change.before or "")
        if kind == ADDED and (known := self._known(record, change, file, key)):
            if not known.ended and known.file is file and known.change.section == change.section:
                # Picked onto another branch, or written twice: it was learned the first time.
                file.present[key].setdefault(change.section, []).append(known)
                return
            kind, earlier = RESTORED if known.ended else COPIED, [known]
        event = BeliefEvent(record, change, kind, key, file, earlier, ended=kind == REMOVED)
        twin = file.latest.get(key)
        if twin and _are_folded_together(twin, event):
            file.take(key, change.section)
            event.earlier = [*earlier, twin]
        self._keep(event)
        if kind == WEAKENED:
            file.latest.update(dict.fromkeys(_rule_and_exception(change), event))

    def _known(
        self, record: Record, change: StatementChange, file: BeliefFile, key: str
    ) -> BeliefEvent | None:
        here = file.latest.get(key)
        if here and here.record is not record and here.change.section == change.section:
            return here if here.key == key else None
        if not is_distinctive(key):
            return None
        agent = self._agent_of(record, change.workspace)
        # A workspace that is gone may have been copied here before it was deleted.
        known = self._anywhere.get((agent, key)) or self._anywhere.get((None, key))
        return known if known and known.record is not record else None

    def _keep(self, event: BeliefEvent) -> None:
        event.number, self._count = self._count, self._count + 1
        self.events.setdefault(event.record.id, []).append(event)
        event.file.latest[event.key] = event
        event.file.unsplit.append(event)
        self._anywhere[self._agent_of(event.record, event.change.workspace), event.key] = event
        if not event.ended:
            sections = event.file.present.setdefault(event.key, {})
            sections.setdefault(event.change.section, []).append(event)


def _are_folded_together(event: BeliefEvent, other: BeliefEvent) -> bool:
    """Whether a commit made one statement of two."""
    same_spot = event.record is other.record and event.change.line == other.change.line
    return (
        same_spot
        and event.change.before != other.change.before
        and not (event.ended or other.ended)
    )


def _takes_back_an_exception(change: StatementChange, limit: StatementChange) -> bool:
    is_removal = (change.kind, limit.kind) == (REMOVED, WEAKENED)
    return is_removal and limit.after == f"{limit.before} {change.before}"


def _rule_and_exception(change: StatementChange) -> Iterator[str]:
    """An exception added below a boundary is recorded as one text, though the file has two."""
    if change.before and change.after and change.after.startswith(change.before + " "):
        yield statement_key(change.before)
        yield statement_key(change.after[len(change.before) :])


class FirstSeen:
    """Searches old versions of a file for a wording that no recorded change brought in."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._texts: dict[Entry, str] = {}
        self._arrivals: dict[tuple[int, BeliefFile], _Arrivals] = {}
        self._landing: dict[int, list[str]] = {}
        for commit, step in timeline.landed.items():
            self._landing.setdefault(step, []).append(commit)

    def __call__(
        self, lineage: Lineage, file: BeliefFile, change: StatementChange, record: Record
    ) -> Sequence[BeliefEvent]:
        """The events that brought in `change.before`, which was there before `record`."""
        line, key = self._timeline.main_line, statement_key(change.before or "")
        words = _unpunctuated(key)
        end = self._timeline.landed.get(record.id, len(line))
        step = bisect_left(line, True, hi=end, key=lambda record: self._holds(record, file, words))
        if step < end and (event := self._arrivals_at(step, lineage, file).source_of(words)):
            return [event]
        origin = line[step] if step < end else record
        added = change._replace(kind=ADDED, before=None, after=change.before, path=change.old_path)
        file.latest[key] = BeliefEvent(origin, added, ADDED, key, file)
        return [file.latest[key]]

    def _arrivals_at(self, step: int, lineage: Lineage, file: BeliefFile) -> "_Arrivals":
        if (step, file) not in self._arrivals:
            events = (event for at in self._landing[step] for event in lineage.events.get(at, ()))
            here = [event for event in events if event.file is file and event.change.after]
            self._arrivals[step, file] = _Arrivals(here)
        return self._arrivals[step, file]

    def _holds(self, record: Record, file: BeliefFile, words: str) -> bool:
        try:
            entries = (
                self._timeline.workspace.objects.lookup(record.tree, name) for name in file.names
            )
            return any(words in self._text(entry) for entry in entries if entry)
        except UnreadableObjectError:
            return False

    def _text(self, entry: Entry) -> str:
        if entry not in self._texts:
            if len(self._texts) >= _KEPT_TEXTS:
                self._texts.clear()
            document = self._timeline.workspace.versions.get(entry).document(False)
            self._texts[entry] = _unpunctuated(document.folded)
        return self._texts[entry]


class _Arrivals:
    """The wordings that came into one file at one step, searchable all at once."""

    def __init__(self, events: Sequence[BeliefEvent]) -> None:
        self._events = events
        keys = [_unpunctuated(event.key) for event in events]
        self._text = "\n".join(keys)
        self._ends = list(accumulate(len(key) + 1 for key in keys))
        self._by_start = {key[:_START]: at for at, key in enumerate(keys) if len(key) >= _START}
        self._keys = keys

    def source_of(self, words: str) -> BeliefEvent | None:
        """The first that `words` contains, or else the one that it was cut from."""
        for start in range(len(words)):
            at = self._by_start.get(words[start : start + _START])
            if at is not None and words.startswith(self._keys[at], start):
                return self._events[at]
        offset = self._text.find(words) if self._events else -1
        return self._events[bisect_right(self._ends, offset)] if offset >= 0 else None
