"""What history says was last approved of a protected part."""

from collections.abc import Sequence

from soulkeep.git.history import commits_touching
from soulkeep.git.signatures import commit_signer
from soulkeep.rules.approval.parts import Content, ProtectedPart, View, is_guarded_at
from soulkeep.rules.approval.records import Approval, Signed, unused_approvals, was_used
from soulkeep.rules.change import Change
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
