"""Rules on the soul."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule, shortlist
from soulkeep.rules.statement_changes import (
    UNDOING,
    changed_statements,
    is_undone,
    problems_by_file,
)
from soulkeep.text.safe import excerpt
from soulkeep.workspace.roles import IDENTITY_ROLES, SOUL

if TYPE_CHECKING:
    from soulkeep.statements.compare import StatementDiff

_SOUL = "# Soul\n\nI keep the studio's books.\n"
_MADE_TWICE = "Each side of the merge created this file."


def _emptied_souls(change: Change) -> Iterator[Problem]:
    for edit in change.edits_with(SOUL):
        if edit.deleted or edit.new.is_opaque or edit.new.document(True).says_something():
            continue
        if edit.new.is_symlink and not edit.old.is_symlink:
            hint = "Replace the link with the file itself: runtimes refuse to load a linked soul."
            yield Problem(edit.path, None, "becomes a symlink", hint)
        elif edit.created:
            yield Problem(edit.path, 1, "has no statements", "Write at least one sentence in it.")
        elif old := edit.old.document(True).content:
            quotes = shortlist((f"- {excerpt(statement.text)}" for statement in old), len(old))
            hint = "`soulkeep restore --identity` puts its text back."
            yield Problem(edit.path, 1, "is left with no statements", hint, quotes)


IDENTITY_EMPTY = Rule(
    "identity-empty",
    Remedy.FIX_THE_FILE,
    Harm.UNUSABLE,
    "leaves a soul file with no statements, or makes it a symlink",
    "The next session would wake up as nobody. Headings and comments alone are no statements.",
    _emptied_souls,
    {"SOUL.md": _SOUL},
    Example({"SOUL.md": "# Soul\n"}, "Start over\n\nDisclosure: SOUL.md: a new job"),
    Example(
        {"SOUL.md": "# Soul\n\nI run the studio's shop.\n"},
        "Start over\n\nDisclosure: SOUL.md: a new job",
    ),
    lambda evidence, edit, change: edit.new.document(True).says_something(),
)


def _soul_changes(change: Change) -> Iterator[Problem]:
    souls = {edit.path for edit in change.edits_with(SOUL) if not edit.created}
    if not souls:
        return
    from soulkeep.statements.compare import MOVED

    def diffs() -> Iterator[tuple[str, StatementDiff]]:
        for diff in change.diffs:
            if diff.kind == MOVED and _moves_within_identity(diff, change):
                continue
            for path in sorted(souls.intersection((diff.old_path, diff.path))):
                yield path, diff

    def describe(found: list[StatementDiff]) -> str:
        kinds = Counter(diff.kind for diff in found)
        return "changes the soul: " + ", ".join(f"{n:,} {kind}" for kind, n in kinds.items())

    problems = list(problems_by_file(diffs(), describe, "", changed_statements))
    yield from problems
    for edit in change.edits_with(SOUL):
        if edit.made_twice and all(problem.path != edit.path for problem in problems):
            yield from problems_by_file(_joined(edit), describe, _MADE_TWICE, changed_statements)


def _moves_within_identity(diff: StatementDiff, change: Change) -> bool:
    """From a soul file to another file, where it stays in force."""
    source, target = change.edit_at[diff.old_path], change.edit_at[diff.path]
    return source is not target and source.role == SOUL and target.role in IDENTITY_ROLES


def _joined(edit: Edit) -> list[tuple[str, StatementDiff]]:
    """Creating a soul file changes none. Merging it into another one does."""
    from soulkeep.statements.compare import MOVED, Versions, compare

    for side in edit.old.sources:
        versions = Versions(edit.path, side.document(True), edit.new.document(True))
        if diffs := [(edit.path, diff) for diff in compare([versions]) if diff.kind != MOVED]:
            return diffs
    return []


SOUL_CHANGED = Rule(
    "soul-changed",
    Remedy.DISCLOSE,
    Harm.SOUL,
    "changes any statement of an existing soul file",
    "A soul may grow, but never unnoticed. A statement's heading, a ranked order, the name in the "
    "title and front matter count too. Re-wrapping, reordering an unranked list and moving a "
    "statement to another soul or conduct file do not.",
    _soul_changes,
    {"SOUL.md": _SOUL},
    Example({"SOUL.md": _SOUL + "I enjoy a good pun.\n"}),
    Example(
        {"SOUL.md": _SOUL + "I enjoy a good pun.\n"},
        "Update notes\n\nDisclosure: SOUL.md: added my taste for puns, which keeps showing",
    ),
    is_undone,
    UNDOING,
    evidence=ChangedStatements,
)
