"""Which of a commit's protected changes an owner stands behind."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from soulkeep.git.diff import diff_trees
from soulkeep.git.history import commits_touching
from soulkeep.git.signatures import commit_signer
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
from soulkeep.rules.approval.records import Approval, Signed, unused_approvals, was_used
from soulkeep.rules.change import Change
from soulkeep.statements.canonical import is_named
from soulkeep.statements.compare import ADDED, MOVED, REWORDED, StatementDiff
from soulkeep.workspace.policy import APPROVALS_FOLDER, POLICY_PATH, Policy
from soulkeep.workspace.workspace import Workspace

# What a commit means for one part: nothing; an owner signed its text; its protection begins; that
# ends with an owner's signature, or without; it was signed by a key that is no longer listed.
_NOTHING, _APPROVES, _STARTS, _ENDS, _DROPS, _UNCLEAR = range(6)


class _Known:
    """What past commits mean for each protected part, worked out once."""

    def __init__(self) -> None:
        self.events: dict[object, int] = {}
        # By part and policy, then by commit.
        self.last_approved: dict[object, dict[str, Content | None]] = {}


def last_approved(
    workspace: Workspace, policy: Policy, tips: Sequence[str], part: ProtectedPart
) -> Content | None:
    """The newest signed text, or else the text when protection began. None if that is unclear."""
    history = _History(workspace, policy, part)
    if len(tips) != 1:
        return _searched(history, tips)
    # Or each of a long row of unapproved commits would search all of history.
    known = workspace.shared(_Known).last_approved.setdefault((part, policy), {})
    row = [tips[0]]
    while known and row[-1] not in known and (parent := history.parent_if_eventless(row[-1])):
        row.append(parent)
    found = known[row[-1]] if row[-1] in known else _searched(history, tips)
    known.update(dict.fromkeys(row, found))
    return found


def _searched(history: "_History", tips: Sequence[str]) -> Content | None:
    starts: dict[str, Content] = {}
    for commit in history.commits(tips):
        event = history.event(commit)
        if event == _APPROVES:
            if not (rivals := history.rivals(commit, tips)):
                return history.content(commit)
            other = rivals[0]
            is_newest = history.event(other) == _APPROVES and not history.rivals(other, tips)
            return history.content(other) if is_newest else None
        if event == _UNCLEAR:
            return None
        if event == _STARTS:
            content = history.content(commit)
            starts[content.digest] = content
        elif event == _DROPS:
            # Taking the protection away and putting it back approves nothing.
            starts.clear()
        elif event == _ENDS:
            break
    return starts.popitem()[1] if len(starts) == 1 else None


def share_an_approval(
    workspace: Workspace, policy: Policy, sides: Sequence[str], part: ProtectedPart
) -> bool:
    """Whether two sides each took in the same record, as after a squash or a cherry-pick."""
    history = _History(workspace, policy, part)
    paths: list[str] = []
    for side in sides:
        own = history.commits([side, *(f"^{other}" for other in sides if other != side)])
        signed = (commit for commit in own if history.event(commit) == _APPROVES)
        paths += {record.path for commit in signed for record in history.records(commit)}
    return len(set(paths)) < len(paths)


class _History:
    def __init__(self, workspace: Workspace, policy: Policy, part: ProtectedPart) -> None:
        self._workspace, self._policy, self._part = workspace, policy, part

    def commits(self, revisions: Sequence[str]) -> list[str]:
        paths = (self._part.path, POLICY_PATH, APPROVALS_FOLDER)
        return commits_touching(self._workspace.repository, revisions, paths)

    def parent_if_eventless(self, commit: str) -> str | None:
        parents = self._workspace.objects.commit(commit).parents
        is_plain = len(parents) == 1 and commit not in self._workspace.cut_off
        return parents[0] if is_plain and self.event(commit) == _NOTHING else None

    def content(self, commit: str, part: ProtectedPart | None = None) -> Content:
        tree = self._workspace.repository.tree_of(commit)
        return View(self._workspace, self._policy, tree).content(part or self._part)

    def records(self, commit_id: str) -> list[Approval]:
        commit = self._workspace.objects.commit(commit_id)
        return _naming(self._part, Change.between(self._workspace, commit.parents, commit.tree))

    def rivals(self, commit: str, tips: Sequence[str]) -> list[str]:
        """The approvals of another text that this one does not follow, newest first."""
        digest = self.content(commit).digest
        return [
            other
            for other in self.commits([*tips, f"^{commit}"])
            if self.event(other) in (_APPROVES, _UNCLEAR)
            and self.content(other).digest != digest
            and not self._only_repeats(other, commit)
        ]

    def _only_repeats(self, copy: str, commit: str) -> bool:
        """Whether `copy` holds only records that `commit` has in its past, and has replaced."""
        repeated = self.records(copy)
        newest = max(
            ((approval.time, approval.number) for approval in self.records(commit)), default=None
        )
        return bool(repeated) and all(
            (newest is None or (approval.time, approval.number) < newest)
            and was_used(self._workspace, [commit], approval)
            for approval in repeated
        )

    def event(self, commit: str) -> int:
        key, known = (commit, self._part, self._policy), self._workspace.shared(_Known).events
        if key not in known:
            known[key] = self._event(commit)
        return known[key]

    def _event(self, commit_id: str) -> int:
        workspace, part = self._workspace, self._part
        commit = workspace.objects.commit(commit_id)
        parents = [] if commit_id in workspace.cut_off else commit.parents
        guarded = [parent for parent in parents if is_guarded_at(workspace, parent, part)]
        is_guarded = is_guarded_at(workspace, commit_id, part)
        if not guarded:
            # Any branch can add a policy, but protection began on the trusted one.
            trusted = workspace.trusted
            starts = is_guarded and (
                not trusted or workspace.repository.is_ancestor(commit_id, trusted)
            )
            return _STARTS if starts else _NOTHING
        change = Change.of_commit(workspace, commit, parents)
        subject = part if is_guarded else ProtectedPart(POLICY_PATH, "")
        then = workspace.policies.in_tree(workspace.repository.tree_of(guarded[0]))
        by_today = by_then = self._is_signed(change, subject, self._policy)
        if then.owners != self._policy.owners:
            by_then = self._is_signed(change, subject, then)
        if by_today and (by_then or workspace.trusted):
            return _APPROVES if is_guarded else _ENDS
        if by_then:
            # A key that is no longer listed. It may have been an owner's, or the agent's own.
            return _UNCLEAR
        return _NOTHING if is_guarded else _DROPS

    def _is_signed(self, change: Change, part: ProtectedPart, policy: Policy) -> bool:
        assert change.commit
        after = View(self._workspace, self._policy, change.tree)
        if Signed(_naming(part, change), policy.owners, after).names(part):
            return True
        before = {self.content(parent, part).digest for parent in change.parents}
        return before != {after.content(part).digest} and bool(
            commit_signer(self._workspace.repository, change.commit, policy.owners)
        )


def _naming(part: ProtectedPart, change: Change) -> list[Approval]:
    return [
        approval
        for approval in unused_approvals(change)
        if part in {row[:2] for row in approval.changes}
    ]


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


class ApprovalStatus:
    """A commit's changes to protected parts, sorted into approved and missing."""

    def __init__(self, change: Change, policy: Policy) -> None:
        self._change, self.policy = change, policy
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
