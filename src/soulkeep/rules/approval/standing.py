"""Which of a commit's protected changes an owner stands behind."""

from functools import cached_property

from soulkeep.git.signatures import commit_signer
from soulkeep.rules.approval.last_approved import last_approved
from soulkeep.rules.approval.merges import merge_steps
from soulkeep.rules.approval.parts import Content, Step, View, steps_between, view_after
from soulkeep.rules.approval.records import Signed, unused_approvals
from soulkeep.rules.change import Change
from soulkeep.workspace.canonical import is_named
from soulkeep.workspace.compare import ADDED, MOVED, REWORDED, Shift
from soulkeep.workspace.policy import Policy


class Standing:
    def __init__(self, change: Change, policy: Policy) -> None:
        self._change, self.policy = change, policy
        if len(change.parents) > 1:
            self.steps = list(merge_steps(change, policy))
        else:
            before = View(change.reader, policy, change.parent_tree)
            self.steps = steps_between(before, view_after(change, policy), change.deltas)
        # Each with who approved it, and why.
        self.approved: dict[Step, str] = {}
        # Each with the content that would put it right.
        self.missing: dict[Step, Content] = {}
        for step in self.steps:
            self._classify(step)

    def _classify(self, step: Step) -> None:
        change = self._change
        reason = self._signed.reason(step.part, step.old.digest)
        if not reason and self.signer:
            reason = f"signed by {self.signer}"
        if not reason:
            last = last_approved(change.reader, self.policy, change.parents, step.part)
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
        return commit_signer(change.reader.repository, change.commit, self.policy.owners)

    def waits(self, path: str) -> bool:
        return any(step.part.path == path for step in self.missing)

    def reason_for(self, path: str, rule: str) -> str | None:
        """An approval does for a disclosure, as far as it reaches."""
        steps = [step for step in self.approved if step.part.path == path]
        if not steps or self.waits(path):
            return None
        sections = [step.part.section for step in steps]
        if all(sections) and not self.signer:
            if path not in self._change.edit_at:
                return None
            harmless = () if rule in ("soul-changed", "injection") else (ADDED, MOVED, REWORDED)
            shifts = (one for one in self._change.shifts if path in (one.path, one.old_path))
            if not all(one.kind in harmless or _is_within(one, sections) for one in shifts):
                return None
        return self.approved[steps[0]]


def _is_within(shift: Shift, sections: list[str]) -> bool:
    trail = (shift.before or shift.latest).section
    return any(is_named(trail[: at + 1], one) for one in sections for at in range(len(trail)))
