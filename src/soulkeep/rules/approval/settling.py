"""Whether a later commit settles an `approval-missing`."""

from collections.abc import Sequence

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import Entry
from soulkeep.git.signatures import Owners, commit_signer
from soulkeep.rules.approval.parts import Content, ProtectedPart, View
from soulkeep.rules.approval.records import Signed, unused_approvals
from soulkeep.rules.change import Change
from soulkeep.rules.evidence import ApprovedText
from soulkeep.rules.model import Finding
from soulkeep.workspace.policy import POLICY_PATH, Policy
from soulkeep.workspace.workspace import Workspace


def subject_of(finding: Finding) -> tuple[ProtectedPart, Content]:
    """The part that was changed, and its last approved content."""
    assert isinstance(finding.evidence, ApprovedText)
    section, digest, mode, blob = finding.evidence
    entry = Entry(mode, blob) if mode and blob else None
    return ProtectedPart(finding.path or "", section), Content(digest, entry)


def policy_behind(workspace: Workspace, finding: Finding) -> Policy:
    """The policy that the finding was made under."""
    commit = workspace.objects.commit(finding.commit or "")
    return (
        Change.between(workspace, commit.parents, commit.tree).protecting
        or workspace.policies.default
    )


def deciding_owners(change: Change, finding: Finding, still_open: Sequence[Finding]) -> Owners:
    """Those whose signature in `change` settles the finding."""
    # While a change of policy waits for approval, the keys that it lists have no say.
    doubted = next((finding for finding in still_open if finding.path == POLICY_PATH), None)
    policy = policy_behind(change.workspace, doubted) if doubted else change.policy
    return policy.owners or policy_behind(change.workspace, finding).owners


class Settler:
    """Tells which open `approval-missing` findings one commit settles, and how."""

    def __init__(self, change: Change, still_open: Sequence[Finding]) -> None:
        self._change = change
        self._approvals = unused_approvals(change)
        self._open_on_policy = [finding for finding in still_open if finding.path == POLICY_PATH]

    def is_undone(self, finding: Finding) -> bool:
        """Return whether the commit puts the approved content back."""
        change, (part, approved) = self._change, subject_of(finding)
        view = View(change.workspace, policy_behind(change.workspace, finding), change.tree)
        if view.content(part).digest != approved.digest:
            return False
        if part.path != POLICY_PATH:
            return True
        # Only at once, and alone: whatever else came in between was judged by the wrong policy.
        workspace, commit = change.workspace, change.workspace.objects.commit(finding.commit or "")
        changed = [delta.path for delta in diff_trees(workspace.objects, commit.tree, change.tree)]
        is_revert = change.tree in map(workspace.repository.tree_of, commit.parents[:1])
        return list(change.parents) == [commit.id] and (is_revert or changed == [POLICY_PATH])

    def approval_of(self, finding: Finding) -> str | None:
        """Who approved it and why, by a record in this commit."""
        if not self._approvals:
            return None
        change, (part, approved) = self._change, subject_of(finding)
        after = View(change.workspace, policy_behind(change.workspace, finding), change.tree)
        return Signed(self._approvals, self._owners(finding), after).reason(part, approved.digest)

    def explanation_of(self, finding: Finding) -> str | None:
        """Return the reason in a `Settles` line, if an owner signed the commit."""
        change = self._change
        for line in change.message.settlements:
            if why := line.reason_for(finding.commit or "", finding.rule, finding.path):
                owners = self._owners(finding)
                owner = commit_signer(change.workspace.repository, change.commit or "", owners)
                return owner and f"signed by {owner}: {why}"
        return None

    def _owners(self, finding: Finding) -> Owners:
        return deciding_owners(self._change, finding, self._open_on_policy)
