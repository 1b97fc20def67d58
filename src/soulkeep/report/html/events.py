"""The timeline: each commit's changes by reason, and what gives way when the page is too large."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from soulkeep.history.reasons import reason_for
from soulkeep.history.record import Record, StatementChange
from soulkeep.history.selection import Selection, select
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.insight.claims import Claim
from soulkeep.insight.growth import THEMES, Growth, NotableCommit, Period
from soulkeep.report.html.figures import LOOSENING
from soulkeep.report.html.links import Links
from soulkeep.report.log import look_of
from soulkeep.statements.compare import ADDED, MOVED, REMOVED
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.paths import join
from soulkeep.workspace.provenance import OUTSIDE, described
from soulkeep.workspace.roles import CONDUCT, IDENTITY_ROLES, SOUL

# The filters, in the order of their buttons. A change can be of several kinds.
KINDS = {
    "soul": "Soul",
    "boundary": "Boundaries",
    "gained": "Boundaries gained",
    "loosened": "Boundaries loosened",
    "value": "Values",
    "habit": "Habits",
    "lesson": "Lessons and decisions",
    "memory": "Memory",
    "claim": "Claims",
    "task": "Abandoned tasks",
    "model": "Changes of model",
    "file": "Whole files",
    "finding": "Findings",
}
_LABELS = {"planted": "Planted text", "memory curated": "Memory pruned"}
# About how many bytes of markup go around a statement, and around a group of them.
_ROW_MARKUP, _GROUP_MARKUP = 30, 280

# The room for each commit that changed no statement, of which its markup takes about a tenth.
_ROOM_FOR_A_QUIET_COMMIT = 4000
_MOST_EFFECTS = 200


class ChangeGroup(NamedTuple):
    """A commit's changes of one theme, in one section of a file."""

    kinds: Sequence[str]
    label: str
    tone: str
    workspace: str
    # The file's name in its workspace, and "added", "changed", "removed" or "moved".
    name: str
    how: str
    changes: list[StatementChange]


class Annotation(NamedTuple):
    """Something that a commit did which is no changed statement."""

    kind: str
    label: str
    tone: str
    workspace: str | None
    text: str
    # The finding that it tells of.
    outcome: Outcome | None = None


class Explained(NamedTuple):
    """All that a commit did for one reason."""

    remarks: list[Annotation]
    groups: list[ChangeGroup]


class TimelineEvent(NamedTuple):
    """One commit on the timeline."""

    record: Record
    author: str
    by_reason: dict[str, Explained]
    claims: Sequence[Claim]
    left_out: int

    @property
    def writers(self) -> list[tuple[str, bool]]:
        """A sentence for each session that wrote in it, and whether that had read from outside."""
        record = self.record
        paths = [join(touch.workspace, touch.name) for touch in record.touches] or [""]
        files: dict[tuple[str, bool], list[str]] = {}
        for path in paths if record.writers else ():
            if own := record.writers_of(path):
                has_read = any(writer.read == OUTSIDE for writer in own)
                files.setdefault((described(own), has_read), []).append(path)
        return [
            (f"{'Written' if own == paths else listing(own, 4) + ': written'} by {who}.", has_read)
            for (who, has_read), own in files.items()
        ]


class TimelineSection(NamedTuple):
    """The timeline by period, with the kinds that it shows and how much it leaves out."""

    periods: list[tuple[Period, list[TimelineEvent]]]
    # Commits that the page links to, although the report does not cover them.
    outside: list[TimelineEvent]
    kinds: Set[str]
    left_out: int
    commits_left_out: int


def pill_of(theme: str, how: str = "changed") -> tuple[str, str]:
    """Return a theme's name in words, and the tone that it has in every report."""
    label = f"Note {how}" if theme == "noted" else _LABELS.get(theme, theme.capitalize())
    tone = look_of(theme)[1]
    return label, "plain" if tone in ("", "dim") else tone


def what_changed(record: Record) -> str:
    """Return a sentence for a commit of which the timeline shows no statement."""
    paths = [join(touch.workspace, touch.name) for touch in record.touches]
    return f"Touched {listing(paths, 4)}." if paths else "Changed no soul, conduct or memory file."


def _is_essential(theme: str, change: StatementChange) -> bool:
    return change.boundary or change.role in IDENTITY_ROLES or theme == "planted"


def timeline_section(
    timeline: Timeline,
    growth: Growth,
    selection: Selection,
    claims: Sequence[Claim],
    links: Links,
    room: int,
) -> TimelineSection:
    """Build the timeline. Changes to identity and linked commits always show; others while `room`
    bytes last."""
    commits = [notable for period in growth.periods for notable in period.notable]
    shares = _shares(commits, room)
    events = {
        notable.record.id: _event(timeline, notable, shares[notable.record.id])
        for notable in commits
    }
    for change in growth.models:
        marked = events.setdefault(change.record.id, _quiet(timeline, change.record))
        text = f"From {change.before} to {change.after} ({change.runtime})"
        why = reason_for(timeline, change.record, "").text
        part = marked.by_reason.setdefault(why, Explained([], []))
        part.remarks.append(Annotation("model", "Model changed", "plain", change.workspace, text))
    left_out = sum(event.left_out for event in events.values())
    settlers = {outcome.by for notable in commits for outcome in notable.outcomes if outcome.by}
    claimed: dict[str, list[Claim]] = {}
    for claim in claims:
        claimed.setdefault(claim.record.id, []).append(claim)
    linked = links.commits | settlers | claimed.keys()
    oldest_first = growth.periods[::-1]
    first_days = [period.span.first_day for period in oldest_first]
    by_period: list[list[TimelineEvent]] = [[] for _ in oldest_first]
    spare, commits_left_out = room // _ROOM_FOR_A_QUIET_COMMIT, 0
    for record, _ in select(timeline, selection):
        told = events.get(record.id)
        if record.id in linked or (told and told.by_reason) or (spare := spare - 1) >= 0:
            event = (told or _quiet(timeline, record))._replace(claims=claimed.get(record.id, ()))
            by_period[bisect_right(first_days, record.day) - 1].append(event)
            linked.discard(record.id)
        else:
            commits_left_out += 1
    parts = [part for event in events.values() for part in event.by_reason.values()]
    kinds = {kind for part in parts for group in part.groups for kind in group.kinds}
    kinds.update(remark.kind for part in parts for remark in part.remarks)
    kinds.update(["claim"] if claims else [])
    return TimelineSection(
        [pair for pair in zip(growth.periods, reversed(by_period), strict=True) if pair[1]],
        [_quiet(timeline, one) for one in reversed(timeline.records.values()) if one.id in linked],
        kinds,
        left_out,
        commits_left_out,
    )


def _shares(commits: Sequence[NotableCommit], room: int) -> dict[str, Counter[str]]:
    """For each commit and theme, how many of the other changes fit. A few lines from every
    commit say more than every line from a few, and lessons outlast notes."""
    candidates = []
    for age, notable in enumerate(commits):
        for theme, changes in notable.themes.items():
            rank, place = 0, None
            for change in changes:
                cost = _ROW_MARKUP + len(
                    f"{change.before or ''}{change.after or ''}".encode("utf-8", "replace")
                )
                if place != (place := (change.path, change.section)):
                    cost += _GROUP_MARKUP + len(change.path) + len(change.section)
                if _is_essential(theme, change):
                    room -= cost
                else:
                    rank += 1
                    candidates.append((rank / THEMES[theme], age, theme, cost))
    shares: dict[str, Counter[str]] = defaultdict(Counter)
    full = set()
    for _, age, theme, cost in sorted(candidates):
        if cost > room or (age, theme) in full:
            full.add((age, theme))
        else:
            room -= cost
            shares[commits[age].record.id][theme] += 1
    return shares


def _quiet(timeline: Timeline, record: Record) -> TimelineEvent:
    author = excerpt(timeline.workspace.objects.commit(record.id).author, 80)
    return TimelineEvent(record, author, {}, (), 0)


def _event(timeline: Timeline, notable: NotableCommit, share: Mapping[str, int]) -> TimelineEvent:
    record = notable.record
    by_reason: dict[str, Explained] = defaultdict(lambda: Explained([], []))
    for path, remark in _remarks(timeline, notable):
        by_reason[reason_for(timeline, record, path).text].remarks.append(remark)
    groups = list(_groups(timeline, notable, share))
    paths = {group.changes[0].path for group in groups}
    reasons = {path: reason_for(timeline, record, path).text for path in paths}
    for group in groups:
        by_reason[reasons[group.changes[0].path]].groups.append(group)
    for task in record.abandoned:
        folder = timeline.home(record, task.workspace)
        remark = Annotation(
            "task", "Task abandoned", "warn", folder, f"{task.goal} (task {task.id})"
        )
        by_reason[task.reason].remarks.append(remark)
    left_out = len(record.changes) - sum(len(group.changes) for group in groups)
    return _quiet(timeline, record)._replace(by_reason=dict(by_reason), left_out=left_out)


def _remarks(timeline: Timeline, notable: NotableCommit) -> Iterator[tuple[str, Annotation]]:
    """Each with the path whose reason explains it."""
    record = notable.record
    for outcome in filter(None, [notable.undisclosed, *notable.damage]):
        finding = outcome.finding
        text = f"{finding.path or 'The commit message:'} {finding.message}"
        if outcome is notable.undisclosed:
            text = "This change of identity was not disclosed."
        label, tone = ("Settled", "plain") if outcome.how else ("Finding", "warn")
        if notable.since_init and not outcome.how:
            label, tone = f"Open {finding.severity}", "bad"
        folder = finding.workspace and timeline.home(record, finding.workspace)
        yield finding.path or "", Annotation("finding", label, tone, folder, text, outcome)
    for old, new in record.moves:
        text = f"The workspace went from {old}/ to {new}/"
        yield new, Annotation("file", "Moved", "plain", timeline.home(record, new), text)
    shown = {path for change in record.changes for path in (change.path, change.old_path)}
    folders = {join(touch.workspace, touch.name): touch.workspace for touch in record.touches}
    effects = [(path, effect) for path, effect in record.effects if path not in shown]
    for path, effect in effects[:_MOST_EFFECTS]:
        folder = timeline.home(record, folders[path]) if path in folders else None
        yield path, Annotation("file", "File", "plain", folder, f"{path} {effect}")
    if rest := effects[_MOST_EFFECTS:]:
        yield rest[0][0], Annotation("file", "File", "plain", None, f"and {len(rest):,} more files")


def _groups(
    timeline: Timeline, notable: NotableCommit, share: Mapping[str, int]
) -> Iterator[ChangeGroup]:
    grouped: dict[tuple[str, tuple[str, ...], str, str, str], list[StatementChange]]
    grouped = defaultdict(list)
    for theme in (theme for theme in THEMES if theme in notable.themes):
        spare = share[theme]
        for change in sorted(notable.themes[theme], key=lambda change: change.role != SOUL):
            if _is_essential(theme, change) or (spare := spare - 1) >= 0:
                how = change.kind if change.kind in (ADDED, REMOVED, MOVED) else "changed"
                key = theme, _kinds(theme, change), how, change.path, change.section
                grouped[key].append(change)
    for (theme, kinds, how, path, _), changes in grouped.items():
        folder = changes[0].workspace
        yield ChangeGroup(
            kinds,
            *pill_of(theme, how),
            timeline.home(notable.record, folder),
            path.removeprefix(join(folder, "")),
            how,
            changes,
        )


def _kinds(theme: str, change: StatementChange) -> tuple[str, ...]:
    soul = ("soul",) if change.role == SOUL else ()
    if theme == "planted":
        return "finding", *soul
    if theme == "boundary gained" or theme in LOOSENING:
        return "boundary", "loosened" if theme in LOOSENING else "gained", *soul
    if change.boundary:
        return "boundary", *soul
    if theme in ("lesson learned", "decision made"):
        return ("lesson",)
    return {SOUL: "value", CONDUCT: "habit"}.get(change.role, "memory"), *soul
