"""What a commit meant for the agent, and which commits matter most."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from soulkeep.history.record import EXPLAINED, Record, StatementChange
from soulkeep.history.timeline import Outcome
from soulkeep.rules.model import CHANGED_BELIEF, Harm
from soulkeep.rules.threats import INJECTION
from soulkeep.statements.compare import ADDED, MOVED, REMOVED, REWORDED
from soulkeep.statements.force import REVERSED, WEAKENED
from soulkeep.statements.outline import COMMENT
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import CONDUCT, MEMORY, SOUL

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
    "value reworded": 6,
    "boundary reworded": 4,
    "memory added": 2,
    "memory curated": 2,
    "habit added": 1.5,
    "habit dropped": 1,
    "memory updated": 1,
    "noted": 0.5,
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
_LESSON = lazy(
    r"lesson|learn|mistake|correction|session-errors|growth-log|gotcha|pitfall|教训|教訓|经验|踩坑|学び"
    r"|学んだ|反省|урок|ошибк|lecci[oó]n|aprendi|liç|lektion|gelernt|leçon"
)
_DECISION = lazy(r"decision|decided|决定|决策|決定|решени|decisi[oó]n|decisõ|entscheid|décision")

# Findings that the changed statements already show.
_DAMAGE_WEIGHT, _SETTLED_WEIGHT = 90, 45
_COUNTED_IN_A_THEME = 3


class NotableCommit(NamedTuple):
    record: Record
    themes: dict[str, list[StatementChange]]
    # Errors about files; claims are told apart.
    outcomes: Sequence[Outcome]
    since_init: bool

    @property
    def weight(self) -> float:
        weight = sum(
            THEMES[theme]
            * min(len(changes), _COUNTED_IN_A_THEME) ** 0.5
            * (2 if changes[0].role == SOUL else 1)
            for theme, changes in self.themes.items()
        )
        damage = [
            outcome for outcome in self.outcomes if outcome.finding.harm not in CHANGED_BELIEF
        ]
        if damage:
            weight += (
                _DAMAGE_WEIGHT
                if any(outcome.how is None for outcome in damage)
                else _SETTLED_WEIGHT
            )
        record = self.record
        is_announced = bool(record.reasons or record.moves or record.abandoned)
        return float(weight + _DAMAGE_WEIGHT * is_announced)


def themes_of(
    changes: Sequence[StatementChange], outcomes: Sequence[Outcome]
) -> dict[str, list[StatementChange]]:
    """What a finding calls damage is not told as curation or as a lesson."""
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
        themes.setdefault(theme, []).append(change)
    return themes


def _theme(change: StatementChange) -> str:
    if change.kind == MOVED:
        return "moved"
    if change.form == COMMENT and not change.boundary:
        return "comment"
    if change.role == MEMORY and change.kind == ADDED:
        label, colon, _ = (change.after or "")[:24].replace("：", ":").partition(":")
        theme = _memory_theme(change.path) or _memory_theme(change.section)
        return theme or (colon and _memory_theme(label)) or "memory added"
    by_kind = _BY_KIND.get("boundary" if change.boundary else change.role)
    return by_kind[change.kind] if by_kind else "noted"


@lru_cache(maxsize=1024)
def _memory_theme(label: str) -> str | None:
    label = label.lower()
    return (
        "lesson learned"
        if _LESSON.search(label)
        else "decision made"
        if _DECISION.search(label)
        else None
    )
