"""The secrets that a push would give to a remote which does not have them yet."""

from collections.abc import Sequence

from soulkeep.git.reach import graph_between, object_kinds
from soulkeep.git.repository import Repository
from soulkeep.history.leaks import Leak, LeakSearch, held_behind
from soulkeep.rules.model import Finding
from soulkeep.workspace.policy import ERROR, OFF, Policy
from soulkeep.workspace.policy_store import PolicyStore


def unpushed_secrets(repository: Repository, tip: str, known: Sequence[str]) -> list[Finding]:
    """`known` is what the remote has; names and ids that are absent here are passed over.

    Only findings whose severity is `error` should stop the push.
    """
    return secrets_in_push(repository, [tip], known)


def secrets_in_push(
    repository: Repository, tips: Sequence[str], known: Sequence[str]
) -> list[Finding]:
    """One finding for each secret in each file, at the commit that brought it there."""
    pushed, known = object_kinds(repository, tips), list(object_kinds(repository, known))
    policies = PolicyStore(repository, on_disk=True)
    # Tips share most of their history, so those under one policy are searched together.
    groups: dict[Policy, list[str]] = {}
    for tip, kind in pushed.items():
        groups.setdefault(_policy_at(repository, policies, tip, kind), []).append(tip)
    # What one ref may send, the remote gets anyway.
    allowed = {mark for policy in groups for mark in policy.allowed_secrets}
    found: dict[tuple[str, str | None], tuple[Leak, str]] = {}
    for policy, group in groups.items():
        if (severity := policy.severity("secret")) == OFF:
            continue
        search = LeakSearch(repository, policy)
        leaks = list(search.in_commits(graph_between(repository, group, known)))
        leaks += [leak for tip in group if pushed[tip] != "commit" for leak in search.in_tag(tip)]
        for leak in leaks:
            key = (leak.fingerprint, leak.path)
            is_first = key not in found or (severity == ERROR and found[key][1] != ERROR)
            if is_first and leak.fingerprint not in allowed:
                found[key] = (leak, severity)
    there = held_behind(repository, known, {leak.value for leak, _ in found.values()})
    return [_finding(*one) for one in found.values() if one[0].value not in there]


def _policy_at(repository: Repository, policies: PolicyStore, tip: str, kind: str) -> Policy:
    """No commit can add a policy to an annotated tag, or to notes, so they go by HEAD's."""
    own = policies.entry_in(repository.tree_of(tip)) if kind == "commit" else None
    entry = own or policies.entry_in(repository.tree_of(repository.head()))
    return policies.of(entry or policies.entry_in(repository.tree_of(repository.resolve(tip))))


def _finding(leak: Leak, severity: str) -> Finding:
    mark = leak.fingerprint
    source = f"commit {leak.commit[:7]}" if leak.commit else "a tag"
    path = f"tag {leak.tag}" if leak.tag else leak.path
    message = f"{source} adds a credential ({leak.kind}, fingerprint {mark})"
    hint = (
        f"To keep it off the remote, run `soulkeep secrets redact {mark}` and follow its recipe.\n"
        f'If it is revoked or no secret: `soulkeep secrets allow {mark} -m "<why>"`'
    )
    quotes = [f"{leak.line}: {leak.masked}"]
    return Finding(
        "secret", severity, path, leak.line, message, hint, quotes, [mark], None, leak.commit, None
    )
