"""Changed statements as findings, and telling when a later edit undoes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import ChangedStatements
from soulkeep.rules.model import Problem, RepairCues, shortlist
from soulkeep.text.fold import digest
from soulkeep.text.safe import excerpt

if TYPE_CHECKING:
    from soulkeep.statements.compare import StatementDiff
    from soulkeep.statements.document import Document


def _quote(diff: StatementDiff) -> str:
    if diff.before is None:
        return f"+ {excerpt(diff.latest.text)}"
    if diff.after is None:
        return f"- {excerpt(diff.before.text)}"
    if diff.before.key != diff.after.key:
        return f"~ {excerpt(diff.before.text)}  →  {excerpt(diff.after.text)}"
    place = diff.path if diff.path != diff.old_path else diff.after.section_name or "the top"
    return f"~ {excerpt(diff.before.text)}  (moved to {place})"


def problems_by_file(
    diffs: Iterable[tuple[str, StatementDiff]],
    describe: Callable[[list[StatementDiff]], str],
    hint: str,
    evidence: Callable[[str, list[StatementDiff]], ChangedStatements],
) -> Iterator[Problem]:
    """Yield one problem for each file, quoting its changed statements."""
    by_path: dict[str, list[StatementDiff]] = {}
    for path, diff in diffs:
        by_path.setdefault(path, []).append(diff)
    for path, found in by_path.items():
        found.sort(key=lambda diff: not (diff.boundary and diff.before))
        first = found[0].after if found[0].path == path else None
        line = (first or found[0].before or found[0].latest).line
        quotes = shortlist(map(_quote, found), len(found))
        yield Problem(path, line, describe(found), hint, quotes, evidence(path, found))


def changed_statements(path: str, diffs: list[StatementDiff]) -> ChangedStatements:
    """The evidence of what these differences did to one file."""
    gone, boundaries, added = [], [], []
    for _, old_path, before, new_path, after in diffs:
        left = before if old_path == path else None
        if left:
            gone.append(digest(left.key))
            boundaries += [gone[-1]] if left.boundary else []
        if after and new_path == path and not (left and left.key == after.key):
            added.append(digest(after.key))
    return ChangedStatements(tuple(gone), tuple(boundaries), tuple(added))


def is_undone(evidence: ChangedStatements, edit: Edit, change: Change) -> bool:
    """Whether the edit puts back all that went, as it was, and takes out all that came."""
    if change.touched_statements.isdisjoint((*evidence.gone, *evidence.added)):
        return False
    present, binding = _digests(edit.new.document(True))
    is_back = present.issuperset(evidence.gone) and binding.issuperset(evidence.boundaries)
    return is_back and present.isdisjoint(evidence.added)


UNDOING = RepairCues(
    lambda evidence, _: {*evidence.gone, *evidence.added},
    lambda _, change: change.touched_statements,
)


# One edit is tried against each open finding of its file.
@lru_cache(maxsize=1)
def _digests(document: Document) -> tuple[set[str], set[str]]:
    return set(map(digest, document.keys)), set(map(digest, document.boundary_keys))
