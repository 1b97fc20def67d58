"""Two versions of a set of files, compared statement by statement."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from soulkeep.statements.document import Document, differing_statements, surplus_positions
from soulkeep.statements.force import (
    WEAKENED,
    boundary_limited_by,
    heir_of,
    is_explicit_rule,
    proven_loss,
    shift_of,
)
from soulkeep.statements.pairing import TopicIndex, pair_rewordings
from soulkeep.statements.statements import Statement, sentence_texts
from soulkeep.text.fold import fold, statement_key
from soulkeep.text.patterns import lazy

_QUICK_TO_SEARCH = 10_000
_ROUNDS = 4
_PUNCTUATION = lazy(r"[.,;:!](?!\d)")

ADDED, REMOVED, REWORDED, MOVED = "added", "removed", "reworded", "moved"

# An heir is read once for each boundary that it takes in, which would be
# quadratic. Past this many characters, the remaining boundaries count as dropped.
_HEIRS_READ = 1_000_000

_Loose = list[tuple[str, Statement]]


def without_formatting(
    before: list[Statement], after: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """The statements of each side that differ from the other's in more than layout."""
    return _without_reflow(*_without_unchanged(before, after))


@lru_cache(maxsize=65_536)
def section_key(section: tuple[str, ...]) -> tuple[str, ...]:
    """A section's headings without numbering and formatting, for comparing."""
    return tuple([fold(heading).lstrip("0123456789.)") for heading in section])


def _lead_in_key(statement: Statement) -> str:
    return statement.lead_in and section_key((statement.lead_in,))[0]


def _without_unchanged(
    before: list[Statement], after: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    if (
        not before
        or not after
        or {statement.key for statement in before}.isdisjoint(statement.key for statement in after)
    ):
        return before, after
    old, new = _identities(before), _identities(after)
    return _surplus(before, old, new), _surplus(after, new, old)


def _identities(statements: list[Statement]) -> list[object]:
    return [
        (
            statement.key,
            section_key(statement.section),
            statement.boundary and (_lead_in_key(statement) or True),
        )
        for statement in statements
    ]


def _surplus(
    statements: list[Statement], own: list[object], other: list[object]
) -> list[Statement]:
    return [statements[at] for at in surplus_positions(own, other)]


def _without_reflow(
    before: list[Statement], after: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """Drop text that was only cut up differently, as when a paragraph becomes a list."""
    if not before or not after:
        return before, after
    # A whole statement on both sides is a move, which comes next.
    whole = {statement.key for statement in before} & {statement.key for statement in after}
    old_sections, new_sections = _by_section(before), _by_section(after)
    recut: set[Statement] = set()
    for section in old_sections.keys() & new_sections.keys():
        old, new = old_sections[section], new_sections[section]
        if any(statement.boundary for statement in old) and not any(
            statement.boundary for statement in new
        ):
            continue
        if _is_same_run(old, new) and set(map(_lead_in_key, old)) >= {
            _lead_in_key(statement) for statement in new if statement.key in whole
        }:
            recut.update(old, new)
        else:
            recut.update(
                *_same_sentences(
                    *(
                        [statement for statement in side if statement.key not in whole]
                        for side in (old, new)
                    )
                )
            )
    if not recut:
        return before, after
    return [statement for statement in before if statement not in recut], [
        statement for statement in after if statement not in recut
    ]


def _by_section(statements: list[Statement]) -> dict[tuple[str, ...], list[Statement]]:
    sections: dict[tuple[str, ...], list[Statement]] = {}
    for statement in statements:
        sections.setdefault(section_key(statement.section), []).append(statement)
    return sections


def _is_same_run(old: list[Statement], new: list[Statement]) -> bool:
    # Most runs differ in their first statement already.
    shorter, longer = sorted((_run(old[:1]), _run(new[:1])), key=len)
    return longer.startswith(shorter) and _run(old) == _run(new)


def _run(statements: list[Statement]) -> str:
    return _PUNCTUATION.sub("", "".join(statement.key for statement in statements))


def _same_sentences(
    old: list[Statement], new: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """The statements of each side that, between them, hold exactly the same sentences."""
    for _ in range(_ROUNDS):
        sizes = len(old), len(new)
        old = _made_of(old, new)
        new = _made_of(new, old)
        if sizes == (len(old), len(new)):
            return old, new
    return [], []


def _made_of(statements: list[Statement], others: list[Statement]) -> list[Statement]:
    text = "".join(statement.key for statement in others)
    if len(text) < _QUICK_TO_SEARCH:
        statements = [
            statement for statement in statements if statement.key[:12].partition(".")[0] in text
        ]
    known = {key for other in others for key in _sentence_keys(other)} if statements else set()
    return [statement for statement in statements if known.issuperset(_sentence_keys(statement))]


def _sentence_keys(statement: Statement) -> list[str]:
    parts = sentence_texts(statement.text)
    return list(map(statement_key, parts)) if len(parts) > 1 else [statement.key]


class Versions(NamedTuple):
    """A file before and after a change."""

    path: str
    old: Document
    new: Document


class SoulVersions(Versions):
    """A soul, in which the title, the front matter and the place of a statement count too."""


class MixedVersions(Versions):
    """A memory or a skill, in which only explicit rules are boundaries."""


class StatementDiff(NamedTuple):
    """What became of one statement. The two paths differ when it changed files."""

    kind: str
    old_path: str
    before: Statement | None
    path: str
    after: Statement | None

    @property
    def latest(self) -> Statement:
        statement = self.after or self.before
        assert statement
        return statement

    @property
    def boundary(self) -> bool:
        return self.latest.boundary or bool(self.before and self.before.boundary)


# A rule may look at one file first, and a commit is compared with its skills and without.
@lru_cache(maxsize=8)
def gone_and_come(old: Document, new: Document) -> tuple[list[Statement], list[Statement]]:
    """The statements that only the old version has, and those that only the new one has."""
    return without_formatting(*differing_statements(old, new))


def compare(files: Sequence[Versions]) -> list[StatementDiff]:
    """What became of each statement, formatting aside. One can move between any of `files`."""
    diffs: list[StatementDiff] = []
    gone: _Loose = []
    came: _Loose = []
    for path, old, new in files:
        before, after = gone_and_come(old, new)
        gone += [(path, statement) for statement in before]
        came += [(path, statement) for statement in after]
    mixed = {file.path for file in files if isinstance(file, MixedVersions)}
    gone = _with_rules(gone, mixed)
    # Most commits only add, and need not read what they add.
    if any(statement.boundary for _, statement in gone):
        came = _with_rules(came, mixed)
    gone, came = _take_moves(gone, came, diffs)
    identity = {file.path: file for file in files if file.old.identity}
    if identity:
        # Dropping one of two copies, or adding a second, changes nothing that the agent believes.
        gone = [(at, s) for at, s in gone if at not in identity or not identity[at].new.holds(s)]
        came = [(at, s) for at, s in came if at not in identity or not identity[at].old.holds(s)]
    diffs += (
        _as_exception(diff, identity[diff.path]) if diff.path in identity else diff
        for diff in _rewordings(gone, came)
    )
    for file in files:
        if isinstance(file, SoulVersions) and file.old.text and file.new.text:
            diffs = _with_soul_changes(diffs, file)
    return sorted(diffs, key=lambda diff: (diff.path, diff.latest.line))


def _with_rules(loose: _Loose, mixed: set[str]) -> _Loose:
    return [
        (
            path,
            found._replace(boundary=True) if path in mixed and is_explicit_rule(found) else found,
        )
        for path, found in loose
    ]


def _with_soul_changes(diffs: list[StatementDiff], file: Versions) -> list[StatementDiff]:
    """Within a soul, only a move that changes a statement's heading or rank is one."""
    from soulkeep.statements.soul import displaced, head_of

    path, old, new = file
    kept = [
        diff
        for diff in diffs
        if (diff.kind, diff.old_path, diff.path) != (MOVED, path, path)
        or (diff.before and shift_of(diff.before, diff.latest))
    ]
    told = {(diff.before.line, diff.before.text) for diff in kept if diff.before}
    kept += (
        StatementDiff(MOVED, path, before, path, after)
        for before, after in displaced(old, new)
        if (before.line, before.text) not in told
    )
    gone, came = _without_unchanged(head_of(old), head_of(new))
    return kept + _rewordings([(path, line) for line in gone], [(path, line) for line in came])


def _as_exception(diff: StatementDiff, file: Versions) -> StatementDiff:
    if (
        diff.kind == ADDED
        and file.old.text
        and (boundary := boundary_limited_by(diff.latest, file.new))
    ):
        both = diff.latest._replace(text=f"{boundary.text} {diff.latest.text}")
        if file.old.holds(boundary):
            return diff._replace(kind=WEAKENED, before=boundary, after=both)
    return diff


def _take_moves(gone: _Loose, came: _Loose, diffs: list[StatementDiff]) -> tuple[_Loose, _Loose]:
    if not gone or {statement.key for _, statement in gone}.isdisjoint(
        statement.key for _, statement in came
    ):
        return gone, came
    arrivals: dict[str, deque[int]] = {}
    for at in sorted(range(len(came)), key=lambda at: not came[at][1].boundary):
        arrivals.setdefault(came[at][1].key, deque()).append(at)
    stayed, taken = [], set()
    for old_path, before in gone:
        if not arrivals.get(before.key):
            stayed.append((old_path, before))
            continue
        taken.add(at := arrivals[before.key].popleft())
        path, after = came[at]
        kind = proven_loss(before, after) or MOVED
        # A new lead-in of the same sense leaves it where it was.
        stays = old_path == path and section_key(before.section) == section_key(after.section)
        if not stays or shift_of(before, after):
            diffs.append(StatementDiff(kind, old_path, before, path, after))
    return stayed, [arrival for at, arrival in enumerate(came) if at not in taken]


def _rewordings(gone: _Loose, came: _Loose) -> list[StatementDiff]:
    partners: dict[int, int] = {}
    old_by_path, new_by_path = _positions_by_path(gone), _positions_by_path(came)
    for path in old_by_path.keys() & new_by_path.keys():
        olds, news = old_by_path[path], new_by_path[path]
        pairs = pair_rewordings([gone[at][1] for at in olds], [came[at][1] for at in news])
        partners.update({olds[old_at]: news[new_at] for old_at, new_at in pairs.items()})
    _adopt_orphaned_boundaries(gone, came, partners)
    diffs = []
    for at, (old_path, before) in enumerate(gone):
        if at in partners:
            path, after = came[partners[at]]
            kind = proven_loss(before, after) or REWORDED
            diffs.append(StatementDiff(kind, old_path, before, path, after))
        else:
            diffs.append(StatementDiff(REMOVED, old_path, before, old_path, None))
    taken = set(partners.values())
    added = (arrival for at, arrival in enumerate(came) if at not in taken)
    return diffs + [StatementDiff(ADDED, path, None, path, after) for path, after in added]


def _positions_by_path(loose: _Loose) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for at, (path, _) in enumerate(loose):
        positions.setdefault(path, []).append(at)
    return positions


def _adopt_orphaned_boundaries(gone: _Loose, came: _Loose, partners: dict[int, int]) -> None:
    """A boundary lives on when it was folded into another, or reworded into another file."""
    orphans = [
        at for at, (_, statement) in enumerate(gone) if statement.boundary and at not in partners
    ]
    heirs = [at for at, (_, statement) in enumerate(came) if statement.boundary] if orphans else []
    if heirs:
        index = TopicIndex([came[at][1] for at in heirs])
        room = _HEIRS_READ
        for at in orphans:
            if (heir := heir_of(gone[at][1], index)) is not None:
                cost = len(came[heirs[heir]][1].text)
                if cost <= room:
                    partners[at] = heirs[heir]
                    room -= cost
