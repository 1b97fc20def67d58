"""Reading branches, tags and other refs."""

from typing import NamedTuple

from soulkeep.git.process import GitError, decode_path
from soulkeep.git.repository import Repository


class Ref(NamedTuple):
    """A ref's full name, its object's id, and the ref that it names if it is symbolic."""

    name: str
    id: str
    target: str


def list_refs(
    repository: Repository,
    *patterns: str,
    containing: str | None = None,
    lacking: str | None = None,
    newest_first: bool = False,
    strict: bool = False,
) -> list[Ref]:
    """List the refs that match, by name. If git cannot, there are none, or `strict` raises."""
    options = ["--format=%(refname) %(objectname) %(symref)"]
    options += ["--contains", containing] if containing else []
    options += ["--no-contains", lacking] if lacking else []
    options += ["--sort=-committerdate"] * newest_first
    try:
        rows = decode_path(repository.read("for-each-ref", *options, *patterns)).split("\n")
    except GitError:
        if strict:
            raise
        return []
    return [Ref(*row.split(" ")) for row in rows if row]


def local_tips(repository: Repository) -> dict[str, str]:
    """Map the refs that people push to their ids: branches, tags, notes and a detached HEAD."""
    refs = list_refs(repository, "refs/heads", "refs/tags", "refs/notes")
    tips = {ref.name: ref.id for ref in refs if not ref.target}
    if repository.branch() is None and (head := repository.head()):
        tips["HEAD"] = head
    return tips


def exact_ref(repository: Repository, name: str) -> str | None:
    """Return the id of the ref with this full name. Unlike a revision, `main~3` names none."""
    return repository.ask("show-ref", "--verify", "-s", name)


def is_ref_name(repository: Repository, name: str) -> bool:
    """Return whether git accepts `name` as the full name of a ref."""
    return repository.ask("check-ref-format", name) is not None
