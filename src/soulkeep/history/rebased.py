"""Which commit a `Settles` line means, once a rebase has changed the id that it names."""

from collections.abc import Iterable

from soulkeep.rules.change import Change


def new_id_of(settling: Change, old_id: str, candidates: Iterable[str]) -> str | None:
    """The one candidate with the author date that the settling commit gives for `old_id`.

    Only that commit's own history is asked, never whether the old object is still here, so every
    clone gives the same answer.
    """
    repository, authored = settling.reader.repository, settling.message.author_dates.get(old_id)
    if authored is None:
        return None
    rewritten = [one for one in candidates if repository.objects.commit(one).authored == authored]
    if len(rewritten) != 1:
        return None
    named = repository.commits_starting_with(old_id)
    is_still_here = any(repository.is_ancestor(one, settling.commit or "") for one in named)
    return None if is_still_here else rewritten[0]
