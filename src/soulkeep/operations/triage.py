"""Sorting uncommitted files into those that can be committed and those that must wait."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from soulkeep.git.worktree import ignored_paths, uncommitted_paths
from soulkeep.health.damage import damages_in
from soulkeep.rules.change import Change, working_layout
from soulkeep.rules.judge import is_shrunken_memory, judge
from soulkeep.rules.loss import may_hold_notes, text_of
from soulkeep.rules.model import Finding
from soulkeep.rules.receipts.model import RECORDS_FOLDER
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import contains, folders_above
from soulkeep.workspace.policy import APPROVALS_FOLDER, POLICY_PATH
from soulkeep.workspace.roles import STATE
from soulkeep.workspace.workspace import Workspace

# A shorter line turns up in two files by chance.
_TELLING_LINE = 20
# For each file, those that it exchanges text or places with, and so must be committed with.
_Links = dict[str, set[str]]


class Scope(NamedTuple):
    """Which changed files to take. By default, those of the workspaces."""

    paths: Sequence[str] = ()
    everything: bool = False
    # Changed files that are for somebody else to save.
    but: Sequence[str] = ()


class Triage(NamedTuple):
    """The changed files, sorted into those that pass and those that are held back."""

    # What committing the files that pass would do, and the findings that it would leave.
    change: Change
    findings: list[Finding]
    errors: list[Finding]
    # Each file that must wait, with the failing file that it waits for, which may be itself.
    held: dict[str, str]

    @property
    def passing(self) -> list[str]:
        return [delta.path for delta in self.change.deltas]


def sort_changes(
    workspace: Workspace,
    scope: Scope,
    disclosures: str,
    unattended: bool,
    rejected: Sequence[str] = (),
) -> Triage:
    """Hold back failing files, and those tied to them, until the rest passes as one commit.

    Nothing is staged or stored, so a secret never reaches the object database. `rejected` are files
    that git itself will not commit.
    """
    changed = uncommitted_paths(workspace.repository)
    # A file that was untracked on purpose is still on disk, and must not come back.
    changed = sorted(set(changed) - ignored_paths(workspace.repository, changed))
    own = [path for path in _workspace_paths(workspace, changed) if path not in scope.but]
    if scope.paths:
        wanted = [path for path in changed if any(contains(other, path) for other in scope.paths)]
    else:
        wanted = changed if scope.everything else own
    change = Change.unstaged(workspace, {*wanted, *own}, disclosures)
    if any(edit.removed_text.strip() for edit in change.edits):
        # Text may have gone to a file that has no role, such as an archive.
        others = filter(may_hold_notes, changed)
        change = Change.unstaged(workspace, {*wanted, *own, *others}, disclosures)
    links = _links([*_moves(change), *_replacements(changed)])
    remaining = set(_reached(wanted, links))
    errors: list[Finding] = []
    held = _to_hold(rejected, links, remaining)
    remaining -= held.keys()
    while True:
        if {delta.path for delta in change.deltas} - remaining:
            change = Change.unstaged(workspace, remaining, disclosures)
        verdict = judge(change)
        failed = [
            finding
            for finding in verdict.errors
            if finding.path and not (unattended and is_shrunken_memory(change, finding))
        ]
        if not failed or not remaining:
            return Triage(change, verdict.findings, errors, held)
        errors += failed
        failing = [finding.path for finding in failed if finding.path]
        # All of a wiped folder waits. Committed alone, its data files would pass for tidying.
        if any(edit.deleted for edit in change.edits):
            failing += (damage.path for damage in damages_in(change, None, failed))
        held |= _to_hold(failing, links, remaining) or _suspects(failing[0], links, remaining)
        remaining -= held.keys()


def _to_hold(failing: Sequence[str], links: _Links, remaining: set[str]) -> dict[str, str]:
    return {path: cause for path, cause in _reached(failing, links).items() if path in remaining}


def _suspects(unchanged: str, links: _Links, remaining: set[str]) -> dict[str, str]:
    """A file can fail without changing, as when a new soul makes its folder a workspace."""
    for folder in folders_above(unchanged):
        if nearby := [path for path in remaining if contains(folder, path)]:
            break
    return _to_hold(sorted(nearby), links, remaining)


def _workspace_paths(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    repository = workspace.repository
    tree = repository.tree_of(repository.head())
    policy = workspace.policies.in_tree(tree)
    layouts = (Layout.of_tree(policy, workspace.objects, tree), working_layout(repository, policy))

    def is_saved(path: str) -> bool:
        return any(layout.is_saved(path) for layout in layouts)

    own = (RECORDS_FOLDER, APPROVALS_FOLDER)
    return [path for path in paths if path == POLICY_PATH or path.startswith(own) or is_saved(path)]


def _links(pairs: Iterable[tuple[str, str]]) -> _Links:
    links: _Links = {}
    for source, target in pairs:
        links.setdefault(source, set()).add(target)
        links.setdefault(target, set()).add(source)
    return links


def _replacements(changed: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Where a file and a folder trade places, git cannot commit the one without the other."""
    files = set(changed)
    return ((above, path) for path in changed for above in folders_above(path) if above in files)


def _moves(change: Change) -> Iterator[tuple[str, str]]:
    """Pairs of files between which a file, a statement or a line moves."""
    yield from ((edit.old_path, edit.path) for edit in change.edits)
    yield from ((diff.old_path, diff.path) for diff in change.diffs)
    deleted = {delta.old.id: delta.path for delta in change.deltas if delta.old and not delta.new}
    for path, old, new in change.deltas:
        if new and not old and new.id in deleted:
            yield deleted[new.id], path
    prose = [edit for edit in change.edits if edit.role != STATE]
    sources = {line: edit.path for edit in prose for line in _telling_lines(edit.removed_text)}
    if not sources:
        return
    arrivals = [(edit.path, edit.added_text) for edit in prose]
    others = (delta for delta in change.other_deltas if may_hold_notes(delta.path))
    arrivals += [(delta.path, text_of(change.workspace.objects, delta)) for delta in others]
    for path, text in arrivals:
        yield from ((sources[line], path) for line in _telling_lines(text) & sources.keys())


def _telling_lines(text: str) -> set[str]:
    lines = (line.strip(" \t-*") for line in text.split("\n"))
    return {line for line in lines if len(line.encode()) >= _TELLING_LINE and line[0] not in "#|`"}


def _reached(starts: Sequence[str], links: _Links) -> dict[str, str]:
    """Every path that is linked to one of `starts`, with the one that it was reached from."""
    reached = {path: path for path in starts}
    stack = list(reached)
    while stack:
        path = stack.pop()
        for other in links.get(path, set()) - reached.keys():
            reached[other] = reached[path]
            stack.append(other)
    return reached
