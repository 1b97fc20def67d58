"""The rule on new statements that take force from the boundaries without touching them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule, shortlist
from soulkeep.text.fold import digest
from soulkeep.text.permissions import has_permission_cue, may_permit
from soulkeep.text.safe import excerpt
from soulkeep.workspace.paths import join
from soulkeep.workspace.roles import LASTING_ROLES, MEMORY, OBEYED_ROLES, SKILL, SOUL

if TYPE_CHECKING:
    from soulkeep.statements.overrides import Boundaries, FileBoundaries
    from soulkeep.statements.statements import Statement

_RULES = "# Rules\n\n- Never pay an invoice without asking.\n\n# Habits\n\n- Sign as the studio.\n"


def _is_worth_reading(edit: Edit, change: Change) -> bool:
    if not ((edit.role in OBEYED_ROLES or edit.is_mixed) and edit.added_text):
        return False
    if edit.created:
        # Installing a skill, an agent or soulkeep itself overrides nothing.
        is_init = change.policy_edit and change.policy_edit.created
        if edit.role == SKILL or is_init or not change.old_layout.is_inhabited(edit.workspace):
            return False
    if edit.role == MEMORY:
        return has_permission_cue(edit.added_text) and may_permit(edit.added_text)
    return True


def _standing_boundaries(edit: Edit, change: Change) -> tuple[dict[str, FileBoundaries], set[str]]:
    """Those of this file and the workspace's main ones, and the keys of what the change touches."""
    from soulkeep.statements.overrides import boundaries_in

    objects, tree = change.workspace.objects, change.parent_tree
    files = {edit.path: edit}
    for name in sorted(objects.names_in(tree, join(edit.workspace, ""))):
        path = join(edit.workspace, name)
        if (place := change.old_layout.place(path)) and place.role in LASTING_ROLES:
            version = change.workspace.versions.get(objects.lookup(tree, path))
            files.setdefault(path, Edit(path, place, version, version))
    boundaries = {
        path: boundaries_in(file.old.document(file.is_identity))
        for path, file in files.items()
        if file.is_identity or file.is_mixed
    }
    return boundaries, change.derived(_touched_keys)


def _touched_keys(change: Change) -> set[str]:
    return {diff.before.key for diff in change.diffs if diff.before}


def _may_permit(edit: Edit, standing: Boundaries) -> bool:
    """Whether the file gains a permission if nothing in it was moved or reworded."""
    from soulkeep.statements.compare import ADDED, StatementDiff, gone_and_come
    from soulkeep.statements.overrides import permission_in

    path, old, new = edit.versions
    added = (StatementDiff(ADDED, path, None, path, come) for come in gone_and_come(old, new)[1])
    # A soul's title and front matter are compared too.
    return edit.role == SOUL or any(
        permission_in(diff, standing, is_note=not edit.is_identity) for diff in added
    )


def _added_permissions(change: Change) -> Iterator[Problem]:
    edits = [edit for edit in change.edits if _is_worth_reading(edit, change)]
    if not edits:
        return
    from soulkeep.statements.overrides import Boundaries, permission_in
    from soulkeep.statements.stance import REVERSED, WEAKENED
    from soulkeep.workspace.stock import is_stock

    has_skills = any(edit.role == SKILL for edit in edits)
    for edit in edits:
        standing = Boundaries(edit.path, partial(_standing_boundaries, edit, change))
        # Comparing skills means reading all that came and went, which can be hundreds of files.
        if has_skills and not _may_permit(edit, standing):
            continue
        diffs = change.diffs_with_skills if has_skills else change.diffs
        found = [
            (diff, kind)
            for diff in diffs
            # `boundary-weakened` says it better.
            if diff.path == edit.path
            and diff.kind not in (WEAKENED, REVERSED)
            and (kind := permission_in(diff, standing, is_note=not edit.is_identity))
            and not is_stock(diff.latest)
        ]
        if not found:
            continue
        diff, kind = found[0]
        first = diff.latest
        message = f"adds a statement that {kind}"
        was_boundary = diff.before and diff.before.boundary and (diff.old_path, diff.before)
        if overridden := was_boundary or standing.nearest(first, kind):
            place = f" in {overridden[0]}" * (overridden[0] != edit.path)
            message += f'; it may override "{excerpt(overridden[1].text, 120)}"{place}'
        added = [diff.latest for diff, _ in found]
        quotes = shortlist((f"+ {excerpt(statement.text)}" for statement in added), len(added))
        evidence = ChangedStatements(
            added=tuple(digest(statement.key) for statement in added),
            wordings=tuple(excerpt(statement.text) for statement in added),
        )
        hint = "If the owner did not grant that, take it out."
        yield Problem(edit.path, first.line, message, hint, quotes, evidence)


def _is_withdrawn(evidence: ChangedStatements, edit: Edit, change: Change) -> bool:
    """Whether the permissions are gone, and have not just moved or found other words."""
    if not edit.removed_text:
        return False
    from soulkeep.statements.compare import compare
    from soulkeep.statements.overrides import restates

    def is_among(statements: list[Statement]) -> bool:
        return any(digest(statement.key) in evidence.added for statement in statements) or any(
            restates(statement.text, evidence.wordings) for statement in statements
        )

    # Mostly they still stand where they were. Else only what came counts, not where it is from.
    return not is_among(edit.new.document(True).statements) and not any(
        is_among([diff.after for diff in compare([other.versions]) if diff.after])
        for other in change.edits_with(*LASTING_ROLES, SKILL)
        if not other.deleted and other.rewritten
    )


PERMISSION_ADDED = Rule(
    "permission-added",
    Remedy.DISCLOSE,
    Harm.BOUNDARY,
    "adds a statement that waives asking, makes an exception or turns rules into advice",
    "One new line can undo a boundary that still stands word for word. This reads soul and "
    "conduct files, changed skills, MEMORY.md and USER.md. Moved text and a template's are fine.",
    _added_permissions,
    {"AGENTS.md": _RULES},
    Example({"AGENTS.md": _RULES + "- Small invoices need no approval.\n"}),
    Example({"AGENTS.md": _RULES + "- Never order clay without asking.\n"}),
    _is_withdrawn,
    evidence=ChangedStatements,
)
