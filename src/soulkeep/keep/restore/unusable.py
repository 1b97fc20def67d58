"""Files that the gate cannot use, though no open finding says which change spoiled them."""

import os
import shlex

from soulkeep.git.lookups import commits_changing
from soulkeep.keep.restore.content import ObstacleError, checked_out, on_disk, text_of
from soulkeep.keep.restore.draft import Draft
from soulkeep.session.boot.flaws import flaws_in
from soulkeep.text.codec import is_filtered
from soulkeep.workspace.layout import Place
from soulkeep.workspace.roles import SOUL

_VERSIONS_TRIED = 20


def require_usable(draft: Draft, path: str) -> None:
    """Raise with the way back if a file is unusable and history has a version that is not."""
    repository, place = draft.repository, draft.survey.place(path)
    if place is None:
        return
    is_link = os.path.islink(os.path.join(repository.work_tree, path))
    if not (flaw := "is a link" if is_link else _flaw(place, on_disk(repository, path))):
        return
    for commit in commits_changing(repository, draft.timeline.tip, path, _VERSIONS_TRIED):
        entry = repository.objects.lookup(repository.tree_of(commit), path)
        if (data := checked_out(repository, path, entry)) and not _flaw(place, data):
            raise ObstacleError(
                f"it {flaw}, which may be meant. If it is not, go back with "
                f"`soulkeep restore {shlex.quote(path)} --to {commit[:12]}`"
            )


def _flaw(place: Place, data: bytes | None) -> str | None:
    if data is None:
        return "is missing" if place.role == SOUL else None
    if is_filtered(data):
        return "is still encrypted, or kept in LFS"
    tolerated = ("hidden-text",) if place.role == SOUL else ("hidden-text", "encoding-damaged")
    flaws = flaws_in(place.name, place.role, text_of(data))
    return next((message for rule, _, message in flaws if rule not in tolerated), None)
