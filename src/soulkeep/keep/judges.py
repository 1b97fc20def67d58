"""The policies that a server or a pull request may have judged a commit by."""

from collections.abc import Iterator

from soulkeep.git.lookups import commits_changing
from soulkeep.git.remote import upstream_of
from soulkeep.git.repository import Repository
from soulkeep.keep.approval.proposals import BRANCHES
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.policy_store import PolicyStore

_MOST_POLICIES = 20


def other_judges(repository: Repository, commit: str) -> Iterator[str]:
    """Tips that lack the commit, one for each policy but its parent's. The upstream comes first."""
    policies = PolicyStore(repository)
    parent = next(iter(repository.objects.commit(commit).parents), None)
    seen = {policies.entry_in(repository.tree_of(parent)), None}
    options = ("--format=%(objectname) %(refname)", "--sort=-committerdate", "--no-contains")
    listed = repository.ask("for-each-ref", *options, commit, "refs/remotes", "refs/heads") or ""
    rows = [row.split(" ", 1) for row in listed.split("\n") if row and BRANCHES not in row]
    upstream = upstream_of(repository)
    first = upstream and upstream.tracking_ref
    rows.sort(key=lambda row: (row[1] != first, not row[1].endswith(("/HEAD", "/main", "/master"))))
    for tip, _ in rows:
        if (entry := policies.entry_in(repository.tree_of(tip))) not in seen:
            seen.add(entry)
            yield tip


def earlier_judges(repository: Repository, commit: str) -> Iterator[str]:
    """Commits with the policies before this one's, newest first. A server's floor may be one."""
    if upstream_of(repository):
        changes = commits_changing(repository, commit, POLICY_PATH, _MOST_POLICIES)
        yield from (one for change in changes for one in repository.objects.commit(change).parents)
