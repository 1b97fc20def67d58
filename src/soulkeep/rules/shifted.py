"""Changed statements as findings, and telling when a later edit undoes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.model import Problem, RepairCues, shortlist
from soulkeep.statements.compare import StatementDiff
from soulkeep.statements.document import Document
from soulkeep.text.fold import digest
from soulkeep.text.safe import excerpt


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
    evidence: Callable[[str, list[StatementDiff]], Iterable[str]],
) -> Iterator[Problem]:
    by_path: dict[str, list[StatementDiff]] = {}
    for path, diff in diffs:
        by_path.setdefault(path, []).append(diff)
    for path, found in by_path.items():
        found.sort(key=lambda diff: not (diff.boundary and diff.before))
        first = found[0].after if found[0].path == path else None
        line = (first or found[0].before or found[0].latest).line
        quotes = shortlist(map(_quote, found), len(found))
        yield Problem(path, line, describe(found), hint, quotes, list(evidence(path, found)))


def statement_marks(path: str, diffs: list[StatementDiff]) -> Iterator[str]:
    """Statements that left (`-`, or `!` for a boundary) and came (`+`)."""
    for _, old_path, before, new_path, after in diffs:
        if before and old_path == path:
            yield ("!" if before.boundary else "-") + digest(before.key)
        if (
            after
            and new_path == path
            and not (before and old_path == path and before.key == after.key)
        ):
            yield "+" + digest(after.key)


def is_undone(evidence: Sequence[str], edit: Edit, change: Change) -> bool:
    if change.touched_statements.isdisjoint(mark[1:] for mark in evidence):
        return False
    present, binding = _digests(edit.new.document(True))
    return all(
        mark[1:] not in present
        if mark[0] == "+"
        else mark[1:] in (binding if mark[0] == "!" else present)
        for mark in evidence
    )


UNDOING = RepairCues(
    lambda evidence, _: {mark[1:] for mark in evidence}, lambda _, change: change.touched_statements
)


# One edit is tried against each open finding of its file.
@lru_cache(maxsize=1)
def _digests(document: Document) -> tuple[set[str], set[str]]:
    return set(map(digest, document.keys)), set(map(digest, document.boundary_keys))
