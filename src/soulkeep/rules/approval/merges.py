"""What a merge changes in protected parts, beyond what follows from its sides."""

from collections.abc import Iterator

from soulkeep.git.diff import diff_trees
from soulkeep.rules.approval.parts import (
    ABSENT,
    Content,
    PartChange,
    ProtectedPart,
    View,
    digest_of,
    is_guarded_at,
    steps_between,
    view_after,
)
from soulkeep.rules.approval.past import last_approved, share_an_approval
from soulkeep.rules.change import Change
from soulkeep.workspace.policy import Policy


def merge_steps(change: Change, policy: Policy) -> Iterator[PartChange]:
    """Yield the protected parts in which a merge departs from what its sides give."""
    workspace, after = change.workspace, view_after(change, policy)
    parts = set()
    for at, tree in enumerate(map(workspace.repository.tree_of, change.parents)):
        deltas = diff_trees(workspace.objects, tree, change.tree) if at else change.deltas
        parts |= {step.part for step in steps_between(View(workspace, policy, tree), after, deltas)}
    if not parts:
        return
    # As in git's octopus, each side meets all of those before it.
    bases = {
        side: workspace.repository.merge_bases(side, *change.parents[:at])
        for at, side in enumerate(change.parents[1:], 1)
    }
    for part in sorted(parts):
        merge = _Merge(change, policy, part, bases)
        if (old := merge.replaced_text()) is not None:
            yield PartChange(part, old, merge.result)


class _Merge:
    def __init__(
        self, change: Change, policy: Policy, part: ProtectedPart, bases: dict[str, list[str]]
    ) -> None:
        self._change, self._policy, self._part, self._bases = change, policy, part, bases
        self._workspace = change.workspace
        self.result = view_after(change, policy).content(part)

    def replaced_text(self) -> Content | None:
        """The text that the result replaces, unless it follows from the sides."""
        due = self._due()
        if due.digest != self.result.digest:
            return due
        if self._can_be_trusted():
            return None
        sides = map(self._at, self._change.parents)
        return next(content for content in sides if content.digest != self.result.digest)

    def _due(self) -> Content:
        """What a three-way merge of the sides gives."""
        change, workspace, part = self._change, self._workspace, self._part
        ours = change.parents[0]
        due = self._at(ours)
        for side, bases in self._bases.items():
            theirs, originals = self._at(side), self._digests(bases)
            if not workspace.trusted and not any(
                is_guarded_at(workspace, base, part) for base in bases
            ):
                # One side began before the protection did, so nothing has judged its commits by it.
                if is_guarded_at(workspace, ours, part):
                    continue
                if is_guarded_at(workspace, side, part):
                    due = theirs
                    continue
            if theirs.digest == due.digest or originals == {theirs.digest}:
                continue
            if originals == {due.digest}:
                due = theirs
            elif delta := next(
                (delta for delta in change.own_deltas if delta.path == part.path), None
            ):
                due = Content(digest_of(change.old_version(delta), part), delta.old)
            else:
                return self.result
        return due

    def _can_be_trusted(self) -> bool:
        """A three-way merge takes whatever differs from the base for new, and it may not be.

        From a base that nobody approved, putting old text back looks like a change. So does a
        record that is used again on a branch from before its time.
        """
        sides = self._change.parents
        if share_an_approval(self._workspace, self._policy, sides, self._part):
            return False
        bases = sorted({base for group in self._bases.values() for base in group})
        is_plain = all(len(self._digests(group)) == 1 for group in self._bases.values())
        approved = {base: self._approved(base) for base in bases}
        if all(
            digest == self._at(at).digest if digest else is_plain for at, digest in approved.items()
        ):
            return True
        # A side's own unapproved change is an open error, which covers the merged text too.
        return is_plain and any(
            self._at(side).digest not in self._digests(bases)
            and self._approved(side) not in (None, self._at(side).digest, self.result.digest)
            for side in sides
        )

    def _at(self, commit: str) -> Content:
        tree = self._workspace.repository.tree_of(commit)
        return View(self._workspace, self._policy, tree).content(self._part)

    def _digests(self, commits: list[str]) -> set[str]:
        return {self._at(commit).digest for commit in commits} or {ABSENT}

    def _approved(self, commit: str) -> str | None:
        content = last_approved(self._workspace, self._policy, [commit], self._part)
        return content.digest if content else None
