"""Which of a commit's protected changes an owner stands behind."""

from functools import cached_property

from soulkeep.git.signatures import commit_signer
from soulkeep.rules.approval.merges import merge_steps
from soulkeep.rules.approval.parts import (
    Content,
    PartChange,
    View,
    steps_between,
    view_after,
)
from soulkeep.rules.approval.past import last_approved
from soulkeep.rules.approval.records import Signed, unused_approvals
from soulkeep.rules.change import Change
from soulkeep.statements.canonical import is_named
from soulkeep.statements.compare import ADDED, MOVED, REWORDED, StatementDiff


class ApprovalStatus:
    """A commit's changes to protected parts, sorted into approved and missing."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self.policy = policy = change.protecting or change.policy
        if len(change.parents) > 1:
            self.steps = list(merge_steps(change, policy))
        else:
            before = View(change.workspace, policy, change.parent_tree)
            self.steps = steps_between(before, view_after(change, policy), change.deltas)
        # Each with who approved it, and why.
        self.approved: dict[PartChange, str] = {}
        # Each with the content that would put it right.
        self.missing: dict[PartChange, Content] = {}
        for step in self.steps:
            self._classify(step)

    def _classify(self, step: PartChange) -> None:
        change = self._change
        reason = self._signed.reason(step.part, step.old.digest)
        if not reason and self.signer:
            reason = f"signed by {self.signer}"
        if not reason:
            last = last_approved(change.workspace, self.policy, change.parents, step.part)
            if last and last.digest == step.new.digest:
                return
            reason = last and self._signed.reason(step.part, last.digest)
            if not reason:
                self.missing[step] = last or step.old
                return
        self.approved[step] = reason

    @cached_property
    def _signed(self) -> Signed:
        after = view_after(self._change, self.policy)
        return Signed(unused_approvals(self._change), self.policy.owners, after)

    @cached_property
    def signer(self) -> str | None:
        change = self._change
        if change.commit is None:
            return change.expected_signer(self.policy) if change.expected_signer else None
        return commit_signer(change.workspace.repository, change.commit, self.policy.owners)

    def waits(self, path: str) -> bool:
        """Return whether a change to this file still needs an approval."""
        return any(step.part.path == path for step in self.missing)

    def reason_for(self, path: str, rule: str) -> str | None:
        """Return the approval that stands in for a disclosure under `rule`, if one does."""
        steps = [step for step in self.approved if step.part.path == path]
        if not steps or self.waits(path):
            return None
        sections = [step.part.section for step in steps]
        if all(sections) and not self.signer:
            if path not in self._change.edit_at:
                return None
            harmless = () if rule in ("soul-changed", "injection") else (ADDED, MOVED, REWORDED)
            diffs = (diff for diff in self._change.diffs if path in (diff.path, diff.old_path))
            if not all(diff.kind in harmless or _is_within(diff, sections) for diff in diffs):
                return None
        return self.approved[steps[0]]


def _is_within(diff: StatementDiff, sections: list[str]) -> bool:
    trail = (diff.before or diff.latest).section
    return any(
        is_named(trail[: at + 1], section) for section in sections for at in range(len(trail))
    )
