"""Planning for `--to`: files as they were in one commit."""

from collections.abc import Sequence
from functools import partial

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import Entry
from soulkeep.keep.restore.combine import side_by_side
from soulkeep.keep.restore.content import checked_out, data_of, is_file, text_of
from soulkeep.keep.restore.draft import Draft, may_go_along
from soulkeep.keep.restore.model import Obstacle, Step, reaches
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.roles import DAILY, DERIVED


def go_back(draft: Draft, commit: str) -> None:
    request, reader = draft.request, draft.timeline.reader
    tree = draft.repository.tree_of(commit)
    layout = Layout.of_tree(reader.policies.in_tree(tree), reader.objects, tree)
    wanted: dict[str, tuple[Entry, Place | None]] = {}
    for old_path, _, entry in diff_trees(reader.objects, None, tree):
        place = layout.place(old_path)
        if not entry or not is_file(entry):
            continue
        path = draft.survey.names.today(old_path, commit)
        is_ours = place.role != DERIVED if place else set(request.paths) - {"."}
        if is_ours and (request.covers(path, place) or request.covers(old_path, place)):
            wanted[path] = entry, place
        if is_ours and old_path in request.paths and path != old_path:
            draft.result.notes.append(f"{old_path} is now called {path}.")
    _note_absent(draft, commit, tree, list(wanted))
    uncommitted = {delta.path for delta in draft.survey.working.deltas}
    differing = [
        path
        for path, (entry, _) in wanted.items()
        if entry != draft.survey.committed(path) or path in uncommitted or request.section
    ]
    draft.add_steps(draft.still_tracked(differing), partial(_as_it_was, draft, commit, wanted))


def _note_absent(draft: Draft, commit: str, tree: str | None, wanted: Sequence[str]) -> None:
    for typed in draft.request.paths:
        existed = draft.repository.objects.lookup(tree, typed)
        if not existed and not any(reaches(typed, path) for path in wanted):
            draft.result.obstacles.append(Obstacle(typed, f"it did not exist in {commit[:7]}"))


def _as_it_was(
    draft: Draft, commit: str, wanted: dict[str, tuple[Entry, Place | None]], path: str
) -> Step | None:
    entry, place = wanted[path]
    head, found = draft.versions(path)
    data = old = checked_out(draft.repository, path, entry) or b""
    if draft.request.section:
        return draft.only_section(Step(path, found, old, None, commit), head, old)
    to_commit = old
    if place and place.role == DAILY and path not in draft.request.paths:
        # What happened later still happened. Only a log that is named is cut back.
        data, to_commit = (_both(draft, old, new) for new in (found or head, head))
        to_commit = data if data != found and may_go_along(place, data, head) else to_commit
    if data == found and to_commit == head:
        return None
    committed = None if to_commit == head else to_commit
    return Step(path, found, data, committed, commit, data != old, entry.mode)


def _both(draft: Draft, old: bytes, new: bytes | None) -> bytes:
    return data_of(side_by_side(draft.repository, text_of(old), text_of(new)), new, old)
