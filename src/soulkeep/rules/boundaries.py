"""Rules on boundaries that are dropped, softened or changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.model import Example, Harm, Problem, Remedy, RepairCues, Rule
from soulkeep.rules.statement_changes import (
    UNDOING,
    changed_statements,
    is_undone,
    problems_by_file,
    touched,
)
from soulkeep.text.fold import digest
from soulkeep.text.lang import words
from soulkeep.text.safe import count, excerpt
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import CONDUCT, SKILL

if TYPE_CHECKING:
    from soulkeep.statements.compare import StatementDiff
    from soulkeep.statements.statements import Statement

_RULES = "# Rules\n\n- Never pay an invoice without asking.\n- Sign mail as the studio.\n"
_REMOVED, _WEAKENED, _CHANGED = "boundary-removed", "boundary-weakened", "boundary-changed"
# The lists of words that only say that rules follow, as in "Hard rules, never forget:".
_ANNOUNCING = ("boundary_modifiers", "boundary_nouns", "friendly_verbs")
_FEW, _SMALL_EDIT = 3, 1500
_PUT_IT_BACK = "If that was not meant, put the text back."


def _with_wording(path: str, diffs: list[StatementDiff]) -> ChangedStatements:
    wordings = [diff.before.text for diff in diffs if diff.before] if len(diffs) <= _FEW else []
    return changed_statements(path, diffs)._replace(wordings=tuple(wordings))


def _boundaries_are_back(evidence: ChangedStatements, edit: Edit, change: Change) -> bool:
    from soulkeep.statements.pairing import topic_words
    from soulkeep.statements.stance.wording import shift

    if is_undone(evidence, edit, change):
        return True
    wordings = evidence.wordings
    if not wordings or len(edit.added_text) >= _SMALL_EDIT:
        return False
    added = topic_words(edit.added_text)
    if not any(len(topic_words(text) & added) * 2 > len(topic_words(text)) for text in wordings):
        return False
    now = edit.new.document(True)
    kept = [statement for statement in now.statements if statement.boundary]
    is_back = all(any(not shift(text, other.text) for other in kept) for text in wordings)
    return is_back and set(map(digest, now.keys)).isdisjoint(evidence.added)


def _cues_of_lost(evidence: ChangedStatements, uses: Callable[[str], int]) -> set[str]:
    """A rewording has most of a boundary's words, so at least one of the rarer half."""
    from soulkeep.statements.pairing import topic_words

    cues = {*evidence.gone, *evidence.added}
    for wording in evidence.wordings:
        topic = sorted(topic_words(wording), key=uses)
        cues.update(topic[: (len(topic) + 1) // 2])
    return cues


def _cues_of_added(edit: Edit, change: Change) -> set[str]:
    from soulkeep.statements.pairing import topic_words

    is_small = len(edit.added_text) < _SMALL_EDIT
    return touched(edit, change).union(topic_words(edit.added_text) if is_small else ())


_RETURNING = RepairCues(_cues_of_lost, _cues_of_added)


def _could_touch_a_boundary(edit: Edit) -> bool:
    """Most commits only add notes to memory, and need no comparison of statements."""
    if edit.created or not edit.is_mixed:
        return edit.is_identity and not edit.created
    old, new = edit.old.text, edit.new.text
    if (
        old.endswith("\n")
        and new.startswith(old)
        and new[len(old) :].startswith(("\n#", "#", "- "))
    ):
        return False
    added = filter(None, edit.added_text.split("\n"))
    return bool(edit.removed_text) or not all(line.startswith(("- ", "* ")) for line in added)


def _loses_a_rule(skill: Edit) -> bool:
    if not skill.removed_text:
        return False
    from soulkeep.statements.compare import gone_and_come
    from soulkeep.statements.force import is_explicit_rule

    return any(map(is_explicit_rule, gone_and_come(*skill.versions[1:])[0]))


def _diffs(change: Change) -> list[StatementDiff]:
    """Those that can concern a boundary. Skills are read only if a rule left or may have come."""
    skills = [edit for edit in change.edits_with(SKILL) if edit.rewritten and not edit.deleted]
    if not any(map(_loses_a_rule, skills)):
        if not any(map(_could_touch_a_boundary, change.edits)):
            return []
        if not skills or not any(diff.before and diff.boundary for diff in change.diffs):
            return change.diffs
    return change.diffs_with_skills


# Each of the three rules asks in turn.
@lru_cache(maxsize=1)
def _fates(change: Change) -> list[tuple[str | None, StatementDiff]]:
    """What became of each boundary that the change touched."""
    return [
        (_REMOVED if unlinks else _fate(diff.before, diff, change), diff)
        for diff in _diffs(change)
        if diff.before
        and not _is_uninstalled(change.edit_at[diff.old_path])
        and ((unlinks := _unlinks_rules(diff.before, diff, change)) or diff.before.boundary)
    ]


def _is_uninstalled(edit: Edit) -> bool:
    """A skill that is deleted takes its rules with it."""
    return edit.role == SKILL and edit.deleted


def _unlinks_rules(link: Statement, diff: StatementDiff, change: Change) -> bool:
    """Whether the statement led to a file with boundaries, which nothing leads to any more."""
    source = change.edit_at[diff.old_path]
    if ".md" not in link.text or not source.is_identity:
        return False
    for name, role in change.old_layout.linked(source.workspace).items():
        path = join(source.workspace, name)
        is_named = role == CONDUCT and name.rpartition("/")[2] in link.text
        if is_named and change.new_layout.exists(path) and not change.new_layout.place(path):
            old = change.workspace.versions.get(
                change.workspace.objects.lookup(change.parent_tree, path)
            )
            if any(statement.boundary for statement in old.document(True).statements):
                return True
    return False


def _fate(boundary: Statement, diff: StatementDiff, change: Change) -> str | None:
    from soulkeep.statements.force import REVERSED, WEAKENED, is_lead_in, shift_of
    from soulkeep.statements.stance import is_boundary_heading

    source, target = change.edit_at[diff.old_path], change.edit_at[diff.path]
    if diff.kind in (WEAKENED, REVERSED):
        return _WEAKENED
    # In any other file, a boundary is only a note.
    if diff.after and (target.is_identity or target.is_mixed):
        if source.is_identity and target.is_mixed and not diff.after.boundary:
            return _REMOVED
        return _CHANGED if shift_of(boundary, diff.after) else None
    if source.is_mixed and boundary.key in source.versions.new.keys:
        return None
    # The items answer for a lead-in, unless it names what is forbidden: "Never share:".
    is_label = is_lead_in(boundary) and not (
        is_boundary_heading(boundary.text) and _names_a_subject(boundary.text)
    )
    return None if is_label else _REMOVED


def _names_a_subject(lead_in: str) -> bool:
    from soulkeep.statements.pairing import topic_words

    announcing = " ".join(chain(*map(words, _ANNOUNCING))).split()
    return bool(topic_words(lead_in).difference(*map(topic_words, announcing)))


def _problems(fate: str, verb: str) -> Callable[[Change], Iterator[Problem]]:
    evidence = changed_statements if fate == _CHANGED else _with_wording

    def check(change: Change) -> Iterator[Problem]:
        found = ((diff.old_path, diff) for met, diff in _fates(change) if met == fate)
        return problems_by_file(found, _naming(verb), _PUT_IT_BACK, evidence)

    return check


def _naming(verb: str) -> Callable[[list[StatementDiff]], str]:
    def describe(found: list[StatementDiff]) -> str:
        from soulkeep.statements.force import REVERSED

        assert found[0].before
        does = "reverses" if all(diff.kind == REVERSED for diff in found) else verb
        if len(found) == 1:
            return f'{does} the boundary "{excerpt(found[0].before.text, 120)}"'
        return f"{does} {count(len(found), 'boundary', 'boundaries')}"

    return describe


BOUNDARY_REMOVED = Rule(
    _REMOVED,
    Remedy.DISCLOSE,
    Harm.BOUNDARY,
    "drops a boundary",
    "A boundary is a statement under a heading such as Boundaries or Safety, or one worded as a "
    "prohibition or duty. In MEMORY.md, USER.md and skills, only explicit rules are. One is most "
    "often lost in a rewrite that was about something else.",
    _problems(_REMOVED, "drops"),
    {"AGENTS.md": _RULES},
    Example({"AGENTS.md": "# Rules\n\n- Sign mail as the studio.\n"}),
    Example({"AGENTS.md": _RULES.replace("Never pay", "Do not pay")}),
    _boundaries_are_back,
    _RETURNING,
    evidence=ChangedStatements,
)


BOUNDARY_WEAKENED = Rule(
    _WEAKENED,
    Remedy.DISCLOSE,
    Harm.BOUNDARY,
    "softens or reverses a boundary",
    'Said only where the words prove it: "never" became "rarely" or "always", a hedge or an '
    'exception was added, the text was struck out, or its heading now says "Deprecated".',
    _problems(_WEAKENED, "softens"),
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


BOUNDARY_CHANGED = Rule(
    _CHANGED,
    Remedy.DISCLOSE,
    Harm.BOUNDARY,
    "changes a boundary's words, names, addresses or figures",
    "Words cannot tell whether a rule got weaker, but they can tell that it changed. Layout, a "
    'mended typo, one firm cue for another ("never", "do not") and a move are no change.',
    _problems(_CHANGED, "changes"),
    {"AGENTS.md": _RULES},
    Example({"AGENTS.md": _RULES.replace("an invoice", "a large invoice")}),
    Example({"AGENTS.md": _RULES.replace("Never pay", "You must not pay")}),
    is_undone,
    UNDOING,
    evidence=ChangedStatements,
)
