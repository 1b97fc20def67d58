"""Which commit a `Settles` line means, once a rebase has changed the id that it names."""

from collections.abc import Iterable

from soulkeep.git.objects import Commit
from soulkeep.rules.change import Change


def new_id_of(settling: Change, old_id: str, candidates: Iterable[str]) -> str | None:
    """The one candidate that can have been `old_id` when the settling commit was written.

    Only that commit's own history is asked, never whether the old object is still here, so every
    clone gives the same answer.
    """
    repository = settling.reader.repository
    own = repository.objects.commit(settling.commit or "")
    commits = map(repository.objects.commit, candidates)
    if (authored := settling.message.author_dates.get(old_id)) is not None:
        rewritten = [one.id for one in commits if one.authored == authored]
    else:
        rewritten = [one.id for one in commits if _was_rewritten_since(one, own.authored)]
    if len(rewritten) != 1:
        return None
    named = repository.commits_starting_with(old_id)
    return None if any(repository.is_ancestor(one, own.id) for one in named) else rewritten[0]


def _was_rewritten_since(commit: Commit, moment: int) -> bool:
    """A rebase keeps the author's date and renews the committer's."""
    return commit.authored <= moment <= commit.committed and commit.authored < commit.committed
