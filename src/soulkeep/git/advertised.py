"""What a remote has, as far as can be learnt without fetching."""

from soulkeep.git.reach import object_kinds
from soulkeep.git.remote import SECONDS, UnreachableError, run_remote, unreachable
from soulkeep.git.repository import Repository

_PATIENCE_SECONDS = 20


def remote_tips(repository: Repository, remote: str, url: str) -> list[str]:
    """The remote's own word comes first: tracking branches outlive a change of its URL."""
    tracked = _tracked_branches(repository, remote, url)
    try:
        advertised = advertised_refs(repository, url, _PATIENCE_SECONDS)
    except UnreachableError:
        return [tip for _, tip in tracked]
    here = object_kinds(repository, advertised.values())
    # A branch that has moved on since the last fetch had what it had then.
    moved_on = {ref for ref, tip in advertised.items() if tip not in here}
    return [*here, *(tip for ref, tip in tracked if ref in moved_on)]


def advertised_refs(repository: Repository, source: str, seconds: int = SECONDS) -> dict[str, str]:
    """The id of each ref at a remote or URL. Raises UnreachableError."""
    status, output = run_remote(repository, "ls-remote", "--", source, seconds=seconds)
    if status:
        raise unreachable(source, output)
    rows = (row.partition("\t") for row in output.split("\n") if "\trefs/" in row)
    return {ref: tip for tip, _, ref in rows}


def _tracked_branches(repository: Repository, remote: str, url: str) -> list[tuple[str, str]]:
    """Each one's name on the remote, and its id. A push by URL names no remote."""
    branches = []
    for name in (repository.ask("remote") or "").split():
        urls = (repository.ask("remote", "get-url", "--", name) or "").split("\n")
        if name == remote or url in urls:
            prefix = f"refs/remotes/{name}/"
            rows = repository.ask("for-each-ref", "--format=%(refname) %(objectname)", prefix)
            for ref, _, tip in (row.partition(" ") for row in (rows or "").split("\n") if row):
                branches.append((f"refs/heads/{ref.removeprefix(prefix)}", tip))
    return branches
