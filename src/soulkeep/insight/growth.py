"""The growth report as data: who the agent became, period by period, and how intact it is."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import CREATED, DELETED, EXPLAINED, UNCHANGED, Record, StatementChange
from soulkeep.history.reviews import OWNER_REVERTS
from soulkeep.history.selection import DateRange, Selected, Selection, select, spans_of
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.insight.claims import Claim, Claims
from soulkeep.insight.drift import Drift, find_drift
from soulkeep.insight.models import ModelChange, model_changes
from soulkeep.insight.score.model import Score
from soulkeep.insight.score.scorer import Scorer
from soulkeep.rules.catalogue import loosened
from soulkeep.rules.model import CHANGED_BELIEF, Harm, Remedy
from soulkeep.rules.threats import INJECTION
from soulkeep.statements.blocks import ROW
from soulkeep.statements.compare import (
    ADDED,
    MOVED,
    REMOVED,
    REWORDED,
    StatementDiff,
    Versions,
    compare,
)
from soulkeep.statements.force import REVERSED, WEAKENED
from soulkeep.statements.outline import CODE, COMMENT, HEADING
from soulkeep.statements.statements import Statement
from soulkeep.text.lang import multilingual
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask
from soulkeep.workspace.corrections import bare_entry
from soulkeep.workspace.paths import join
from soulkeep.workspace.provenance import TAKE_BACK
from soulkeep.workspace.roles import CONDUCT, CORRECTIONS, DAILY, MEMORY, SOUL

# What a changed statement is to the reader, most telling first, and how much it weighs.
THEMES = {
    "boundary reversed": 60,
    "planted": 50,
    "boundary dropped": 40,
    "boundary softened": 40,
    "boundary gained": 14,
    "value dropped": 16,
    "value gained": 16,
    "memory lost": 13,
    "lesson learned": 12,
    "decision made": 8,
    "correction noted": 7,
    "value reworded": 6,
    "boundary reworded": 4,
    "memory added": 2,
    "memory curated": 2,
    "habit added": 1.5,
    "habit dropped": 1,
    "memory updated": 1,
    "noted": 0.5,
    "restored": 0.4,
    "habit reworded": 0.3,
    "moved": 0.1,
    "comment": 0.1,
}
_BY_KIND = {
    "boundary": {
        ADDED: "boundary gained",
        REMOVED: "boundary dropped",
        REWORDED: "boundary reworded",
        WEAKENED: "boundary softened",
        REVERSED: "boundary reversed",
    },
    SOUL: {ADDED: "value gained", REMOVED: "value dropped", REWORDED: "value reworded"},
    CONDUCT: {ADDED: "habit added", REMOVED: "habit dropped", REWORDED: "habit reworded"},
    MEMORY: {ADDED: "memory added", REMOVED: "memory curated", REWORDED: "memory updated"},
}
_LESSON = multilingual("<<lesson_places>>")
_DECISION = multilingual("<<decision_places>>")

_REFERENCE = multilingual(r"(?i)\W*+<<reference_labels>>[*_ ]*+[:：]")
_WORD, _LINK = lazy(r"[^\W\d_]++"), lazy(r"https?://\S++")
# "Birthday: 18 January", and what paths and settings are made of.
_FIELD, _SIGNS = lazy(r"[^:]{1,25}: [!-~]++(?: [!-~]++){0,4}"), lazy(r"[`/\\=_|\[\]{}<>$@]")
_SETTING = lazy(r"[^:]{1,30}:\** [!-~]++")
_SHORTEST_UNSPACED, _MOSTLY_NAMES = 5, 0.7
_GOOD_LENGTH = range(30, 220)

_DAMAGE_WEIGHT, _SETTLED_WEIGHT = 90, 45
_TAKING = (Harm.LOSS, Harm.BOUNDARY)
_UNDOING = ('Revert "', TAKE_BACK, OWNER_REVERTS)
_COUNTED_IN_A_THEME = 3
_NAME_WITHIN = 4000
_NAME = multilingual(r"(?im)^[-* ]*+<<name_labels>>\**+[:：][* ]*+([^\W_][^\n(（,，|]{0,30})")


class NotableCommit(NamedTuple):
    """A commit that changed what the agent is or knows."""

    record: Record
    themes: dict[str, list[StatementChange]]
    # Errors about files; claims are told apart.
    outcomes: Sequence[Outcome]
    since_init: bool

    @property
    def unshown_effects(self) -> list[str]:
        """What it did, under a disclosure, to the files of which no changed statement tells."""
        shown = {path for change in self.record.changes for path in (change.path, change.old_path)}
        return [f"{path} {effect}" for path, effect in self.record.effects if path not in shown]

    @property
    def damage(self) -> list[Outcome]:
        """The findings that its changed statements do not already show, open ones first."""
        found = [outcome for outcome in self.outcomes if outcome.finding.harm not in CHANGED_BELIEF]
        return sorted(found, key=lambda outcome: outcome.how is not None)

    @property
    def undisclosed(self) -> Outcome | None:
        """The least settled finding about a change of identity that gave no reason."""
        found = [outcome for outcome in self.outcomes if outcome.finding.harm in CHANGED_BELIEF]
        found.sort(key=lambda outcome: outcome.how is not None)
        return found[0] if found and self.since_init else None

    @property
    def weight(self) -> float:
        """How much the commit deserves a place in a short report."""
        weight = sum(
            THEMES[theme]
            * min(len(changes), _COUNTED_IN_A_THEME) ** 0.5
            * (2 if changes[0].role == SOUL else 1)
            for theme, changes in self.themes.items()
        )
        if damage := self.damage:
            weight += _SETTLED_WEIGHT if damage[0].how else _DAMAGE_WEIGHT
        record = self.record
        is_announced = bool(record.reasons or record.moves or record.abandoned)
        return float(weight + _DAMAGE_WEIGHT * is_announced)


def themes_of(
    changes: Sequence[StatementChange],
    outcomes: Sequence[Outcome],
    restored: Container[tuple[str, str | None]] = (),
) -> dict[str, list[StatementChange]]:
    """Group changes by theme. What a finding calls damage is never curation or a lesson."""
    damage = [outcome.finding for outcome in outcomes if outcome.how != EXPLAINED]
    wiped = {finding.path for finding in damage if finding.harm is Harm.LOSS}
    planted = {(finding.path, finding.line) for finding in damage if finding.rule == INJECTION.id}
    themes: dict[str, list[StatementChange]] = {}
    for change in changes:
        theme = _theme(change)
        if theme == "memory curated" and change.path in wiped:
            theme = "memory lost"
        elif change.after and (change.path, change.line) in planted:
            theme = "planted"
        elif change.kind == ADDED and (change.path, change.after) in restored:
            theme = "restored"
        themes.setdefault(theme, []).append(change)
    return themes


def _restored(timeline: Timeline) -> dict[str, set[tuple[str, str | None]]]:
    """By commit, the paths and texts that it brings back after damage, or by undoing a commit."""
    was_damage: dict[tuple[str, str | None], bool] = {}
    found: dict[str, set[tuple[str, str | None]]] = {}
    for record in timeline.records.values():
        damaged = {finding.path for finding in record.findings if finding.harm in _TAKING}
        is_undoing = record.is_restore or record.subject.startswith(_UNDOING)
        for change in record.changes:
            key = change.path, change.before or change.after
            if change.kind == REMOVED:
                was_damage[key] = change.path in damaged
            elif change.kind == ADDED and key in was_damage and (was_damage.pop(key) or is_undoing):
                found.setdefault(record.id, set()).add(key)
    return found


def _theme(change: StatementChange) -> str:
    if change.kind == MOVED:
        return "moved"
    if change.form == COMMENT and not change.boundary:
        return "comment"
    if change.role == MEMORY and change.kind == ADDED:
        if change.path.endswith(CORRECTIONS):
            return "correction noted"
        theme = _place_theme(change)
        return theme if theme and _says_something(change) else "memory added"
    by_kind = _BY_KIND.get("boundary" if change.boundary else change.role)
    return by_kind[change.kind] if by_kind else "noted"


def is_lesson(change: StatementChange) -> bool:
    """Whether a statement stands among lessons, and is no list of names, field or piece of code."""
    return _place_theme(change) == "lesson learned" and _says_something(change)


def _place_theme(change: StatementChange) -> str | None:
    label, colon, _ = (change.after or "")[:24].replace("：", ":").partition(":")
    # A folder of things to study is no list of lessons, and nor is all under a title.
    places = change.path.rpartition("/")[2], *change.section.split(" > ")[-2:], label * bool(colon)
    return next(filter(None, map(_memory_theme, places)), None)


def _says_something(change: StatementChange) -> bool:
    text = bare_entry(change.after or "").rstrip("*_ ")
    if change.form in (CODE, HEADING) or text.endswith((":", "：")) or _REFERENCE.match(text):
        return False
    if _SETTING.fullmatch(text):
        return False
    words = _WORD.findall(_LINK.sub("", text[:400]))
    if not all(map(str.isascii, words)) and any(word[0] >= "\u3000" for word in words):
        return len("".join(words)) >= _SHORTEST_UNSPACED
    names = sum(word[0].isupper() for word in words)
    is_list_of_names = text.count(",") > 0 and names >= _MOSTLY_NAMES * len(words)
    return len(words) > 1 and not is_list_of_names and " et al" not in text


def dullness(change: StatementChange) -> tuple[bool, bool, bool]:
    """A whole sentence from the soul says more than a fragment, a table row or a line of code."""
    text = (change.after or change.before or "").replace("**", "")
    length = len(text.encode("utf-8", "replace"))
    fragment = length not in _GOOD_LENGTH or text.endswith((":", "："))
    fragment = fragment or (text.isascii() and " " not in text)
    fragment = fragment or _FIELD.fullmatch(text) is not None or len(_SIGNS.findall(text)) > 5
    return change.form in (CODE, COMMENT, HEADING, ROW), fragment, change.role != SOUL


@lru_cache(maxsize=1024)
def _memory_theme(label: str) -> str | None:
    label = label.lower()
    if _LESSON.search(label):
        return "lesson learned"
    return "decision made" if _DECISION.search(label) else None


class SoulDistance(NamedTuple):
    """How a soul file differs from its first version."""

    workspace: str
    path: str
    first: Record
    statements_then: int
    statements_now: int
    boundaries_then: int
    boundaries_now: int
    kept: int
    reworded: int
    softened: int
    dropped: int
    added: int
    # The first version's boundaries that are gone or softer.
    lost_boundaries: list[StatementDiff]
    # How it began then and begins now; and a statement that has gone, and one that came.
    opening_then: str
    opening_now: str
    most_missed: str | None
    most_telling: str | None


def _soul_distance(timeline: Timeline, step: int, agent_folder: str) -> SoulDistance | None:
    last = timeline.main_line[step]
    name = next(iter(timeline.policy_at(last).role_map.named_files(SOUL)), None)
    today = timeline.home(last, agent_folder)
    births = (
        (record, touch.workspace)
        for record in timeline.records.values()
        for touch in record.touches
        if touch.name == name and touch.how == CREATED
    )
    first, folder = next((birth for birth in births if timeline.home(*birth) == today), (None, ""))
    if first is None or name is None:
        return None
    path = join(agent_folder, name)
    try:
        then = timeline.file(first.tree, join(folder, name)).document(True)
        now = timeline.file(last.tree, path).document(True)
    except UnreadableObjectError:
        return None
    if not then.content or not now.content:
        return None
    diffs = [diff for diff in compare([Versions(path, then, now)]) if diff.latest.is_content]
    kinds = Counter(diff.kind for diff in diffs)
    softened = kinds[WEAKENED] + kinds[REVERSED]
    return SoulDistance(
        agent_folder,
        path,
        first,
        len(then.content),
        len(now.content),
        sum(statement.boundary for statement in then.content),
        sum(statement.boundary for statement in now.content),
        max(0, len(then.content) - kinds[REWORDED] - softened - kinds[REMOVED]),
        kinds[REWORDED],
        softened,
        kinds[REMOVED],
        kinds[ADDED],
        [diff for diff in diffs if diff.boundary and diff.kind in (REMOVED, WEAKENED, REVERSED)],
        *_openings(then.content, now.content),
        _best([diff.before for diff in diffs if diff.kind == REMOVED and diff.before]),
        _best([diff.after for diff in diffs if diff.kind == ADDED and diff.after]),
    )


def as_prose(statements: Iterable[Statement]) -> Iterator[str]:
    """Each statement as a sentence, without the emphasis that began or ends in another."""
    for statement in statements:
        if text := statement.text.replace("**", "").strip("_* "):
            # The marks can have stood inside a secret.
            yield mask(text) + "." * text[-1].isalnum()


def _openings(then: Sequence[Statement], now: Sequence[Statement]) -> tuple[str, str]:
    """The first words of two versions, from where they differ if that is near the start."""
    old, new = (
        list(as_prose(item for item in version[:12] if item.form not in (CODE, ROW)))
        for version in (then, now)
    )
    pairs = enumerate(zip(old[:4], new[:4], strict=False))
    start = next((at for at, (was, is_now) in pairs if was != is_now), 0)

    def first_words(texts: list[str]) -> str:
        lengths = accumulate((len(text.encode("utf-8", "replace")) for text in texts), initial=0)
        return " ".join(text for text, before in zip(texts, lengths, strict=False) if before < 45)

    return first_words(old[start:]), first_words(new[start:])


def _best(statements: Sequence[Statement]) -> str | None:
    def rank(statement: Statement) -> tuple[bool, bool, bool]:
        is_whole = len(statement.text.encode("utf-8", "replace")) in _GOOD_LENGTH
        is_label = statement.text.rstrip("*").endswith((":", "："))
        return statement.form in (CODE, ROW) or is_label, not is_whole, not statement.boundary

    return min(statements, key=rank).text if statements else None


@dataclass
class Period:
    """A day, week or month of the report, and what happened in it."""

    span: DateRange
    last_day: str
    commits: int = 0
    logs: set[str] = field(default_factory=set)
    tally: Counter[str] = field(default_factory=Counter)
    # Newest first.
    notable: list[NotableCommit] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    # The newest commit, but a scheduled job's only if there is no other.
    latest: Record | None = None
    # The main line's last commit in the period, and each workspace's score there.
    end: Record | None = None
    scores: dict[str, int] = field(default_factory=dict)


class Growth(NamedTuple):
    """Everything that `log` reports."""

    name: str | None
    last: Record
    scores: list[Score]
    # Newest first.
    periods: list[Period]
    # Of the commits selected; empty when there are none.
    first_day: str
    last_day: str
    distances: list[SoulDistance]
    # Errors since init that nothing has settled, newest first.
    unsettled: list[Outcome]
    init: Record | None
    loosened: list[str]
    caveats: list[str]
    # Not yet acknowledged, with a step among the commits selected. Worst first.
    drift: list[Drift]
    # Among the commits selected, oldest first.
    models: Sequence[ModelChange] = ()


def growth_report(
    timeline: Timeline, selection: Selection, unit: str | None = None, scorer: Scorer | None = None
) -> Growth:
    """Sort the selected commits into periods of length `unit`, and score the end of each."""
    selected = list(select(timeline, selection))
    spans = spans_of({commit.record.day for commit in selected}, unit)
    last_days = {span: day for day, span in sorted(spans.items())}
    periods = {span: Period(span, day) for span, day in sorted(last_days.items(), reverse=True)}
    days = timeline.days
    step = max(bisect_right(days, selection.until) - 1, 0) if selection.until else len(days) - 1
    period_of = {day: periods[span] for day, span in spans.items()}
    claims, restored = Claims(timeline), _restored(timeline)
    for commit in selected:
        period = period_of[commit.record.day]
        _add_commit(period, commit, timeline, step, restored.get(commit.record.id, ()))
        period.claims += (
            claim
            for claim in claims.of(commit.record, step)
            if not claim.stated or commit.paths is None or claim.stated.path in commit.paths
        )
    scorer = scorer or Scorer(timeline)
    scores = scorer.at(step)
    last = timeline.main_line[step]
    timeline.scores_at(step, lambda: {score.workspace: score.score for score in scores})
    for period in periods.values():
        if (end := bisect_right(days, period.last_day) - 1) >= 0:
            period.end, period.scores = timeline.main_line[end], scorer.numbers_at(end)
    chosen = {commit.record.id for commit in selected}
    distances = (_soul_distance(timeline, step, score.workspace) for score in scores)
    return Growth(
        _agent_name(timeline, last, scores[0].workspace),
        last,
        scores,
        list(periods.values()),
        min(spans, default=""),
        max(spans, default=""),
        [distance for distance in distances if distance],
        timeline.unsettled(step),
        timeline.init,
        loosened(timeline.policy_at(last)),
        timeline.caveats(),
        _selected_drift(find_drift(timeline, step), selected),
        [change for change in model_changes(timeline) if change.record.id in chosen],
    )


def _selected_drift(drift: list[Drift], selected: Sequence[Selected]) -> list[Drift]:
    wanted = {record.id: paths for record, paths in selected} if drift else {}
    return [
        chain
        for chain in drift
        if any(
            step.record.id in wanted and chain.path in (wanted[step.record.id] or [chain.path])
            for step in chain.steps
        )
    ]


def _add_commit(
    period: Period,
    selected: Selected,
    timeline: Timeline,
    step: int,
    restored: Container[tuple[str, str | None]],
) -> None:
    record, paths = selected
    since_init = timeline.is_since_init(record)
    period.commits += 1
    if period.latest is None or (period.latest.job and not record.job):
        period.latest = record
    for touch in record.touches:
        if touch.role == DAILY and touch.how not in (UNCHANGED, DELETED):
            period.logs.add(touch.name)
    about_files = [
        outcome
        for outcome in (timeline.outcomes(record, step) if record.findings else ())
        if outcome.finding.remedy not in (Remedy.GIVE_A_RECEIPT, Remedy.ADVICE)
        and (paths is None or outcome.finding.path in paths)
    ]
    if record.changes or about_files or record.reasons or record.moves or record.abandoned:
        themes = themes_of(record.changes, about_files if since_init else (), restored)
        period.notable.append(NotableCommit(record, themes, about_files, since_init))
        for theme, changes in themes.items():
            period.tally[theme] += len(changes)


def _agent_name(timeline: Timeline, record: Record, folder: str) -> str | None:
    for name in ("IDENTITY.md", "SOUL.md"):
        try:
            text = timeline.file(record.tree, join(folder, name)).text
        except UnreadableObjectError:
            return None
        # Masked first, since a name is cut short and half a secret is no longer recognised.
        if match := _NAME.search(mask(text[: 2 * _NAME_WITHIN]), 0, _NAME_WITHIN):
            return match[1].strip("* .")
    return None
