"""A commit, made or about to be, in the one shape that every rule reads."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from soulkeep.files import is_in_work_tree
from soulkeep.git.diff import Delta, diff_trees
from soulkeep.git.objects import FILE_MODE, SYMLINK_MODE, Entry
from soulkeep.git.pending import merged_heads
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import working_blob_ids
from soulkeep.limits import HELD_FILE_BYTES
from soulkeep.rules.edit import Edit
from soulkeep.rules.message import Message
from soulkeep.rules.receipts.model import Occasion
from soulkeep.statements.compare import StatementDiff, compare
from soulkeep.text.fold import digest
from soulkeep.text.patterns import lazy
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.policy import POLICY_PATH, Policy
from soulkeep.workspace.roles import DERIVED, LASTING_ROLES
from soulkeep.workspace.version import Version
from soulkeep.workspace.workspace import Workspace

if TYPE_CHECKING:
    from soulkeep.rules.approval.status import ApprovalStatus
    from soulkeep.rules.receipts.model import Assessment


_MERGED_SUBJECTS = lazy(r"\n\* [^\n]*:(?: \(\d+ commits\))?(?:\n  [^\n]*)++")


class Change:
    def __init__(
        self,
        workspace: Workspace,
        parents: Sequence[str],
        tree: str | None,
        message: str,
        *,
        commit: str | None = None,
    ) -> None:
        self.workspace = workspace
        self.parents = parents
        self.tree = tree
        self.message = Message(message)
        self.commit = commit
        # Whether to search files that have no role for secrets, and to open other repositories.
        self.all_files = self.siblings = True
        # Whether to leave large files out of that search. Reports cannot read each version of them.
        self.small_files_only = False
        # Filled by the `secret` rule: each path that it could not search in full, and why.
        self.unsearched: dict[str, str] = {}
        # Set while the commit is being made, when more can be checked than at replay.
        self.occasion: Occasion | None = None
        # For commit-msg, which runs before git signs: the owner whose key git is about to use.
        self.expected_signer: Callable[[Policy], str | None] | None = None

    @cached_property
    def parent_tree(self) -> str | None:
        return self.workspace.repository.tree_of(self.parents[0] if self.parents else None)

    @cached_property
    def policy(self) -> Policy:
        """The first parent's, so that a commit cannot loosen its own rules."""
        trusted = self.workspace.repository.tree_of(self.workspace.trusted)
        return self.workspace.policies.in_tree(trusted or self.parent_tree)

    @cached_property
    def protecting(self) -> Policy | None:
        """The policy whose owners have a say. Merging from an older commit does not shed them."""
        if self.policy.owners or self.workspace.trusted:
            return self.policy if self.policy.owners else None
        policies, tree_of = self.workspace.policies, self.workspace.repository.tree_of
        for side in self.parents[1:]:
            if (policy := policies.in_tree(tree_of(side))).owners:
                base = self.workspace.objects.merge_base(self.parents[0], side)
                return None if policies.in_tree(tree_of(base)).owners else policy
        return None

    @cached_property
    def approval(self) -> "ApprovalStatus | None":
        if self.protecting is None:
            return None
        from soulkeep.rules.approval.status import ApprovalStatus

        return ApprovalStatus(self, self.protecting)

    @cached_property
    def deltas(self) -> Sequence[Delta]:
        """Against the first parent."""
        return diff_trees(self.workspace.objects, self.parent_tree, self.tree)

    @cached_property
    def _merge_expectations(self) -> dict[str, tuple[Version, Entry | None]]:
        from soulkeep.rules.merge import departures

        def matters(path: str) -> bool:
            could_be_guarded = self.policy.role_map.could_have_role(path) or path == POLICY_PATH
            return self.all_files or could_be_guarded

        repository, versions = self.workspace.repository, self.workspace.versions
        found = departures(repository, versions, self.parents, self.tree, self.deltas, matters)
        return {path: (expected, actual) for path, expected, actual in found}

    @cached_property
    def own_deltas(self) -> Sequence[Delta]:
        """What this commit itself does, which for a clean merge is nothing."""
        if len(self.parents) < 2:
            return self.deltas
        return [
            Delta(path, expected.sources[0].entry, actual)
            for path, (expected, actual) in sorted(self._merge_expectations.items())
        ]

    def old_version(self, delta: Delta) -> Version:
        if len(self.parents) > 1:
            return self._merge_expectations[delta.path][0]
        return self.workspace.versions.get(delta.old)

    @cached_property
    def old_layout(self) -> Layout:
        return Layout.of_tree(self.policy, self.workspace.objects, self.parent_tree)

    @cached_property
    def new_layout(self) -> Layout:
        """By the new policy. It is asked second, so it can only add to what is guarded."""
        policy = self.policy
        for delta in self.deltas:
            if delta.path == POLICY_PATH:
                policy = self.workspace.policies.of(delta.new)
        return Layout.of_tree(policy, self.workspace.objects, self.tree)

    @cached_property
    def edits(self) -> list[Edit]:
        """The files that have a role in a workspace."""
        edits = []
        renamed = False
        for delta in self.own_deltas:
            place = self.old_layout.place(delta.path) or self.new_layout.place(delta.path)
            if place and place.role != DERIVED:
                edits.append(self._edit(delta, place))
                renamed = renamed or delta.new is None
        if not renamed:
            return edits
        from soulkeep.rules.edit import join_renames

        return join_renames(edits, self.new_layout)

    @cached_property
    def policy_edit(self) -> Edit | None:
        place = Place(ROOT, "policy", POLICY_PATH)
        found = (delta for delta in self.own_deltas if delta.path == POLICY_PATH)
        return next((self._edit(delta, place) for delta in found), None)

    def _edit(self, delta: Delta, place: Place) -> Edit:
        return Edit(
            delta.path, place, self.old_version(delta), self.workspace.versions.get(delta.new)
        )

    @cached_property
    def other_deltas(self) -> list[Delta]:
        in_workspace = {path for edit in self.edits for path in (edit.path, edit.old_path)}
        return [delta for delta in self.own_deltas if delta.path not in in_workspace]

    def edits_with(self, *roles: str) -> list[Edit]:
        return [edit for edit in self.edits if edit.role in roles]

    @cached_property
    def diffs(self) -> list[StatementDiff]:
        """What became of each statement. Text that goes to another agent has not moved."""
        by_workspace: dict[str, list[Edit]] = {}
        for edit in self.edits:
            if edit.role in LASTING_ROLES and edit.rewritten:
                by_workspace.setdefault(edit.workspace, []).append(edit)
        return [
            diff
            for edits in by_workspace.values()
            for diff in compare([edit.versions for edit in edits])
        ]

    def diffs_from(self, path: str) -> Sequence[StatementDiff]:
        """The shifts of the statements that were in this file, and of those that are new in it."""
        return self._shifts_by_old_path.get(path, ())

    @cached_property
    def _shifts_by_old_path(self) -> dict[str, list[StatementDiff]]:
        found: dict[str, list[StatementDiff]] = {}
        for shift in self.diffs:
            found.setdefault(shift.old_path, []).append(shift)
        return found

    @cached_property
    def touched_statements(self) -> set[str]:
        """Digests of the statements that came, went or changed."""
        statements = (
            statement for diff in self.diffs for statement in (diff.before, diff.after) if statement
        )
        return {digest(statement.key) for statement in statements}

    @cached_property
    def edit_at(self) -> dict[str, Edit]:
        return {edit.path: edit for edit in self.edits}

    @cached_property
    def claim(self) -> str | None:
        """`git merge --log` lists the subjects that it brings in. Those were judged already."""
        if len(self.parents) > 1 and "\n* " in self.message.text:
            return Message(_MERGED_SUBJECTS.sub("", self.message.text)).claim
        return self.message.claim

    @cached_property
    def receipts(self) -> "list[Assessment]":
        if not self.message.receipts:
            return []
        from soulkeep.rules.receipts.model import Subject
        from soulkeep.rules.receipts.verify import assess

        repository = self.workspace.repository
        subject = Subject(repository, self.parents, self.tree, self.deltas, self.siblings)
        return [
            assess(receipt, subject, self.policy.lowest_grade, self.occasion)
            for receipt in self.message.receipts
        ]

    def workspace_of(self, path: str | None) -> str | None:
        if path is None:
            return self.edits[0].workspace if self.edits else None
        return (
            self.edit_at[path].workspace
            if path in self.edit_at
            else self.new_layout.workspace_of(path)
        )


def next_parents(workspace: Workspace) -> list[str]:
    head = workspace.repository.head()
    return [head, *merged_heads(workspace.repository)] if head else []


def new_change(
    workspace: Workspace, parents: Sequence[str], tree: str | None, message: str
) -> Change:
    change = Change(workspace, parents, tree, message)
    earlier = _earlier_messages(change) if change.message.receipts else ()
    change.occasion = Occasion([receipt for text in earlier for receipt in Message(text).receipts])
    return change


def _earlier_messages(change: Change) -> Iterator[str]:
    """Those of the commits that this one rewords, squashes, picks or merges."""
    repository = change.workspace.repository
    yield repository.state_file("SQUASH_MSG") or ""
    if picked := repository.resolve("CHERRY_PICK_HEAD") or repository.resolve("REBASE_HEAD"):
        yield repository.objects.commit(picked).message
    head = repository.head()
    if head and head not in change.parents:
        amended = repository.objects.commit(head)
        if amended.tree == change.tree or repository.state_file("rebase-merge/done"):
            yield amended.message


def working_layout(repository: Repository, policy: Policy) -> Layout:
    top = repository.work_tree
    return Layout(policy, lambda path: _is_there(os.path.join(top, path)))


def _is_there(location: str) -> bool:
    """To git, a folder that a move left empty is gone."""
    if os.path.islink(location) or not os.path.isdir(location):
        return os.path.lexists(location)
    return any(names for _, _, names in os.walk(location))


def working_entries(repository: Repository, paths: Iterable[str]) -> dict[str, Entry | None]:
    """Entries whose ids `repository.objects` reads from the working tree."""
    top = repository.work_tree
    entries: dict[str, Entry | None] = dict.fromkeys(paths)
    # A folder that is a link could lead out of the repository.
    inside = [
        path for path in entries if is_in_work_tree(os.path.dirname(os.path.join(top, path)), top)
    ]
    vast = {path: _stand_in_id(path) for path in inside if _is_vast(os.path.join(top, path))}
    ids = working_blob_ids(repository, [path for path in inside if path not in vast])
    for path, blob_id in (ids | vast).items():
        location = os.path.join(top, path)
        if blob_id and os.path.islink(location):
            entries[path] = Entry(SYMLINK_MODE, blob_id)
        elif blob_id:
            entries[path] = Entry(FILE_MODE, blob_id)
            repository.objects.read_from_file(blob_id, location)
    return entries


def _is_vast(location: str) -> bool:
    """No rule would read such a file, and hashing it takes seconds."""
    try:
        return os.lstat(location).st_size > HELD_FILE_BYTES
    except OSError:
        return False


def _stand_in_id(path: str) -> str:
    import hashlib

    return hashlib.sha1(os.fsencode(path), usedforsecurity=False).hexdigest()


def unstaged_change(workspace: Workspace, paths: Iterable[str], message: str = "") -> Change:
    """What committing `paths` as they are now would do."""
    repository = workspace.repository
    head = repository.head()
    change = Change(workspace, [head] if head else [], repository.tree_of(head), message)
    entries = working_entries(repository, paths)
    deltas = (
        Delta(path, workspace.objects.lookup(change.tree, path), entry)
        for path, entry in sorted(entries.items())
    )
    change.deltas = [delta for delta in deltas if _differs(repository, delta)]
    policy = (
        workspace.policies.of(entries[POLICY_PATH]) if POLICY_PATH in entries else change.policy
    )
    change.new_layout = working_layout(repository, policy)
    return change


def _differs(repository: Repository, delta: Delta) -> bool:
    if not delta.old or not delta.new or delta.old.id != delta.new.id:
        return delta.old != delta.new
    # Only the executable bit can differ, and git decides whether that counts here.
    return bool(repository.ask("diff", "--name-only", "--no-ext-diff", "HEAD", "--", delta.path))
