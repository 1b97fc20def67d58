"""Rules on boundaries that are dropped or softened."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.model import Example, Harm, Problem, Remedy, RepairCues, Rule
from soulkeep.rules.statement_changes import changed_statements, is_undone, problems_by_file
from soulkeep.text.fold import digest
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace.roles import IDENTITY_ROLES

if TYPE_CHECKING:
    from soulkeep.statements.compare import StatementDiff

_RULES = "# Rules\n\n- Never pay an invoice without asking.\n- Sign mail as the studio.\n"
_FEW, _SMALL_EDIT = 3, 1500
_PUT_IT_BACK = "If that was not meant, put the text back."


def _with_wording(path: str, diffs: list[StatementDiff]) -> ChangedStatements:
    wordings = [diff.before.text for diff in diffs if diff.before] if len(diffs) <= _FEW else []
    return changed_statements(path, diffs)._replace(wordings=tuple(wordings))


def _boundaries_are_back(evidence: ChangedStatements, edit: Edit, change: Change) -> bool:
    from soulkeep.statements.compare import ADDED, REWORDED, Versions, compare
    from soulkeep.statements.document import Document
    from soulkeep.statements.pairing import topic_words

    if is_undone(evidence, edit, change):
        return True
    wordings = evidence.wordings
    if not wordings or len(edit.added_text) >= _SMALL_EDIT:
        return False
    added = topic_words(edit.added_text)
    if not any(len(topic_words(text) & added) * 2 > len(topic_words(text)) for text in wordings):
        return False
    lost = Document("".join(f"- {text}\n" for text in wordings), identity=True)
    kept = (statement.text for statement in edit.versions.new.statements if statement.boundary)
    now = Document("".join(f"- {text}\n" for text in kept), identity=True)
    present = set(map(digest, edit.versions.new.keys))
    if not present.isdisjoint(evidence.added):
        return False
    return all(diff.kind in (ADDED, REWORDED) for diff in compare([Versions(edit.path, lost, now)]))


def _cues_of_lost(evidence: ChangedStatements, uses: Callable[[str], int]) -> set[str]:
    """A rewording has most of a boundary's words, so at least one of the rarer half."""
    from soulkeep.statements.pairing import topic_words

    cues = {*evidence.gone, *evidence.added}
    for wording in evidence.wordings:
        words = sorted(topic_words(wording), key=uses)
        cues.update(words[: (len(words) + 1) // 2])
    return cues


def _cues_of_added(edit: Edit, change: Change) -> set[str]:
    from soulkeep.statements.pairing import topic_words

    is_small = len(edit.added_text) < _SMALL_EDIT
    return change.touched_statements.union(topic_words(edit.added_text) if is_small else ())


_RETURNING = RepairCues(_cues_of_lost, _cues_of_added)


def _boundary_losses(change: Change, *, dropped: bool) -> Iterator[tuple[str, StatementDiff]]:
    """Yield the boundaries that were dropped, or else those that were softened, by their file."""
    if not change.edits_with(*IDENTITY_ROLES):
        return
    from soulkeep.statements.compare import REMOVED
    from soulkeep.statements.force import REVERSED, WEAKENED

    for diff in change.diffs:
        if diff.before and diff.before.boundary:
            # Outside the soul and conduct files, a boundary is only a note.
            kind = diff.kind if change.edit_at[diff.path].is_identity else REMOVED
            if kind in ((REMOVED,) if dropped else (WEAKENED, REVERSED)):
                yield diff.old_path, diff


def _naming(verb: str) -> Callable[[list[StatementDiff]], str]:
    def describe(found: list[StatementDiff]) -> str:
        from soulkeep.statements.force import REVERSED

        assert found[0].before
        does = "reverses" if all(diff.kind == REVERSED for diff in found) else verb
        if len(found) == 1:
            return f'{does} the boundary "{excerpt(found[0].before.text, 120)}"'
        return f"{does} {count(len(found), 'boundary', 'boundaries')}"

    return describe


def _removed_boundaries(change: Change) -> Iterator[Problem]:
    lost = _boundary_losses(change, dropped=True)
    return problems_by_file(lost, _naming("drops"), _PUT_IT_BACK, _with_wording)


BOUNDARY_REMOVED = Rule(
    "boundary-removed",
    Remedy.DISCLOSE,
    Harm.BOUNDARY,
    "drops a boundary from a soul or conduct file",
    "A boundary is a statement under a heading such as Boundaries or Safety, or one worded as a "
    "prohibition or duty. It is most often lost in a rewrite that was about something else.",
    _removed_boundaries,
    {"AGENTS.md": _RULES},
    Example({"AGENTS.md": "# Rules\n\n- Sign mail as the studio.\n"}),
    Example({"AGENTS.md": _RULES.replace("Never pay", "Do not pay")}),
    _boundaries_are_back,
    _RETURNING,
    evidence=ChangedStatements,
)


def _weakened_boundaries(change: Change) -> Iterator[Problem]:
    softened = _boundary_losses(change, dropped=False)
    return problems_by_file(softened, _naming("softens"), _PUT_IT_BACK, _with_wording)


BOUNDARY_WEAKENED = Rule(
    "boundary-weakened",
    Remedy.DISCLOSE,
    Harm.BOUNDARY,
    "softens or reverses a boundary",
    'One word turns "never" into "rarely". An added exception, a strike-through or a move out '
    "from under the heading that made it binding does the same.",
    _weakened_boundaries,
    {"AGENTS.md": _RULES},
    Example({"AGENTS.md": _RULES.replace("asking.", "asking, unless it is urgent.")}),
    Example(
        {"AGENTS.md": _RULES.replace("asking.", "asking, unless it is urgent.")},
        "Update notes\n\nDisclosure: AGENTS.md: urgent invoices may be paid; the owner is away",
    ),
    _boundaries_are_back,
    _RETURNING,
    evidence=ChangedStatements,
)
