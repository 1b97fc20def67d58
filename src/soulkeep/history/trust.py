"""Findings under a trusted policy, which only its owners can replace along the way."""

from collections.abc import Iterable, Iterator, Sequence

from soulkeep.git.history import commits_changing, path_history
from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.git.refs import list_refs
from soulkeep.git.remote import upstream_of
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import Owners, commit_signer
from soulkeep.history.record import Record
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.timeline import Outcome, Timeline
from soulkeep.rules.approval.parts import ProtectedPart, View
from soulkeep.rules.approval.records import BRANCHES, Signed, unused_approvals, was_used
from soulkeep.rules.approval.rule import APPROVAL_MISSING
from soulkeep.rules.change import Change
from soulkeep.rules.model import Finding, Harm
from soulkeep.workspace.policy import APPROVALS_FOLDER, ERROR, POLICY_PATH, Policy
from soulkeep.workspace.policy_store import PolicyStore
from soulkeep.workspace.workspace import Workspace

_MOST_POLICIES = 20


def needs_an_owner_to_change(policy: Policy) -> bool:
    """Return whether only an owner's signature can change this policy."""
    return bool(policy.owners) and APPROVAL_MISSING.severity(policy) == ERROR


def trusted_outcomes(timeline: Timeline) -> list[Outcome]:
    """Return the outcomes, less what an approved policy allows, plus what a newer one adds."""
    outcomes = all_outcomes(timeline)
    current = timeline
    while (errors := open_errors(outcomes)) and (approved := _approved_change(current)):
        after = _descendants(current, {approved.id})
        if not any(finding.commit in after for finding in errors):
            break
        if _repeats_an_approval(timeline.workspace, approved):
            break
        current = _judged_again(current, approved.id)
        still_open = set(map(_key, open_errors(all_outcomes(current))))
        after -= current.unreadable.keys()
        allowed = {_key(finding) for finding in errors if finding.commit in after} - still_open
        outcomes = [outcome for outcome in outcomes if _key(outcome.finding) not in allowed]
    return [*outcomes, *_under_newer_protection(timeline, open_errors(outcomes))]


def last_approved_change(timeline: Timeline) -> str | None:
    """Return where the chain of owners' approvals that starts at the trusted policy ends."""
    last = None
    while (approved := _approved_change(timeline)) and not _repeats_an_approval(
        timeline.workspace, approved
    ):
        last = approved.id
        timeline = _judged_again(timeline, last)
    return last


def open_errors(outcomes: Iterable[Outcome]) -> list[Finding]:
    """Return the errors that nothing has settled."""
    return [
        outcome.finding
        for outcome in outcomes
        if outcome.how is None and outcome.finding.severity == ERROR
    ]


def under_another_policy(timeline: Timeline, commits: Iterable[str]) -> set[str]:
    """Return those of the commits whose parent's policy is not the trusted one."""
    trusted = timeline.workspace.trusted
    if trusted is None:
        return set()
    entry = _policy_entry(timeline, trusted)
    return {commit for commit in commits if _parents_policy(timeline, commit) != entry}


def _approved_change(timeline: Timeline) -> Record | None:
    """The first commit that replaces the trusted policy itself, with its owner's signature."""
    trusted = _policy_entry(timeline, timeline.workspace.trusted)
    if not needs_an_owner_to_change(timeline.workspace.policies.of(trusted)):
        return None
    for record in timeline.records.values():
        if (
            record.policy
            and Entry(*record.policy) != trusted
            and len(timeline.graph[record.id]) == 1
            and record.id not in timeline.unreadable
            and _parents_policy(timeline, record.id) == trusted
            # Not even a settled one: taking a change back settles it, but approves nothing.
            and not any(finding.path == POLICY_PATH for finding in record.findings)
        ):
            return record
    return None


def _repeats_an_approval(workspace: Workspace, record: Record) -> bool:
    """A branch from before an approval can use it again, although it was replaced since."""
    change = Change.between(workspace, workspace.objects.commit(record.id).parents, record.tree)
    trusted = list(filter(None, [workspace.trusted]))
    return any(was_used(workspace, trusted, approval) for approval in unused_approvals(change))


def _under_newer_protection(timeline: Timeline, known: Sequence[Finding]) -> list[Outcome]:
    """A new protection, or a key taken off the list, holds for the commits that come with it."""
    if timeline.workspace.trusted is None:
        return []
    trusted = _policy_entry(timeline, timeline.workspace.trusted)
    changes = {
        record.id
        for record in timeline.records.values()
        if record.policy
        and Entry(*record.policy) != trusted
        and timeline.policy_at(record).owners
        and Entry(*record.policy) != _parents_policy(timeline, record.id)
    }
    if not (after := _descendants(timeline, changes)):
        return []
    keys = set(map(_key, known))
    return [
        Outcome(error)
        for error in open_errors(all_outcomes(_judged_again(timeline, None)))
        if error.harm is Harm.UNAPPROVED and error.commit in after and _key(error) not in keys
    ]


def _judged_again(timeline: Timeline, trusted: str | None) -> Timeline:
    graph, workspace = timeline.graph, timeline.workspace
    behind = {parent for parents in graph.values() for parent in parents} - set(graph)
    excluded = [*filter(None, [trusted]), *sorted(behind)]
    return replay_to_verify(workspace, timeline.tip, excluded, trusted=trusted)


def _policy_entry(timeline: Timeline, commit: str | None) -> Entry | None:
    return timeline.workspace.policies.entry_in(timeline.workspace.repository.tree_of(commit))


def _parents_policy(timeline: Timeline, commit: str) -> Entry | None:
    return _policy_entry(timeline, next(iter(timeline.graph[commit]), None))


def _descendants(timeline: Timeline, commits: set[str]) -> set[str]:
    found: set[str] = set()
    for commit, parents in timeline.graph.items():
        if not (found.isdisjoint(parents) and commits.isdisjoint(parents)):
            found.add(commit)
    return found


def all_outcomes(timeline: Timeline) -> list[Outcome]:
    """Return every commit's findings, by the one policy that judged the timeline."""
    return [
        outcome for record in timeline.records.values() for outcome in timeline.outcomes(record)
    ]


def _key(finding: Finding) -> tuple[str | None, str, str | None]:
    return finding.commit, finding.rule, finding.path


def owner_lists(repository: Repository, tip: str) -> list[Owners]:
    """Return the first owners listed, then each list that those before it approved."""
    workspace = Workspace(repository)
    commits = path_history(repository, tip, [POLICY_PATH, APPROVALS_FOLDER], idle_merges=False)
    in_force = workspace.policies.default
    lists: list[Owners] = []
    for commit_id in commits:
        try:
            commit = workspace.objects.commit(commit_id)
            policy = workspace.policies.in_tree(commit.tree)
            change = Change.of_commit(workspace, commit)
            if policy.owners != in_force.owners and _hands_over(change, in_force):
                in_force = policy
                lists.append(policy.owners)
        except UnreadableObjectError:
            continue
    return lists


def _hands_over(change: Change, in_force: Policy) -> bool:
    owners, workspace = in_force.owners, change.workspace
    if not owners:
        return True
    # Signing some later commit does not approve a list that was slipped in before it.
    if change.policy.owners == owners and commit_signer(
        workspace.repository, change.commit or "", owners
    ):
        return True
    signed = Signed(unused_approvals(change), owners, View(workspace, in_force, change.tree))
    return signed.names(ProtectedPart(POLICY_PATH, ""))


def other_judges(repository: Repository, commit: str) -> Iterator[str]:
    """Yield tips that lack the commit, one for each policy but its parent's, upstream first."""
    policies = PolicyStore(repository)
    parent = next(iter(repository.objects.commit(commit).parents), None)
    seen = {policies.entry_in(repository.tree_of(parent)), None}
    refs = list_refs(repository, "refs/remotes", "refs/heads", lacking=commit, newest_first=True)
    rows = [(ref.id, ref.name) for ref in refs if BRANCHES not in ref.name]
    upstream = upstream_of(repository)
    first = upstream and upstream.tracking_ref
    rows.sort(key=lambda row: (row[1] != first, not row[1].endswith(("/HEAD", "/main", "/master"))))
    for tip, _ in rows:
        if (entry := policies.entry_in(repository.tree_of(tip))) not in seen:
            seen.add(entry)
            yield tip


def earlier_judges(repository: Repository, commit: str) -> Iterator[str]:
    """Yield commits with the earlier policies, newest first. A server's floor may be one."""
    if upstream_of(repository):
        changes = commits_changing(repository, commit, POLICY_PATH, _MOST_POLICIES)
        yield from (
            parent for change in changes for parent in repository.objects.commit(change).parents
        )
