"""A commit, made or about to be, in the one shape that every rule reads."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, TypeVar, cast

from soulkeep.files import is_in_work_tree
from soulkeep.git.diff import Delta, diff_trees
from soulkeep.git.objects import (
    FILE_MODE,
    GITLINK_MODE,
    SYMLINK_MODE,
    Commit,
    Entry,
    UnreadableObjectError,
)
from soulkeep.git.pending import merged_heads
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import differing_from_head, working_blob_ids
from soulkeep.limits import HELD_FILE_BYTES
from soulkeep.rules.edit import Edit, join_renames
from soulkeep.rules.light_tuple import LightTuple
from soulkeep.rules.message import Message
from soulkeep.text.fold import digest
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.policy import POLICY_PATH, PROBES_FILE, SETTINGS_FILES, Policy
from soulkeep.workspace.roles import DAILY, DERIVED, LASTING_ROLES, SKILL, WORKING
from soulkeep.workspace.version import Version
from soulkeep.workspace.workspace import Workspace

if TYPE_CHECKING:
    from soulkeep.rules.receipts.model import Assessment
    from soulkeep.statements.compare import StatementDiff

    _Result = TypeVar("_Result")


class Reach(LightTuple):
    """How far the judge looks beyond the files that have a role."""

    # Whether to search the other files for secrets, and the large ones among all.
    other_files: bool = True
    large_files: bool = True
    # Whether a receipt may open the repository that it names.
    siblings: bool = True


EVERYWHERE = Reach()
PROBES_PLACE = Place(ROOT, "probes", PROBES_FILE)


class Change:
    """What the judge reads. It never changes, and works out each of its views when first asked.

    Make one with `between`, `of_commit`, `pending`, `unstaged` or `of_edit`.
    """

    workspace: Workspace
    parents: Sequence[str]
    tree: str | None
    message: Message
    commit: str | None = None
    reach: Reach = EVERYWHERE
    # The files that the rules are not shown, because they cannot be read.
    left_out: frozenset[str] = frozenset()
    # Whether the commit is being made now, when more can be checked than at replay.
    is_pending: bool = False
    # For commit-msg, which runs before git signs: the owner whose key git is about to use.
    expected_signer: Callable[[Policy], str | None] | None = None

    def __init__(
        self,
        workspace: Workspace,
        parents: Sequence[str],
        tree: str | None,
        message: str,
        **known: object,
    ) -> None:
        """`known` has the other fields, and the views that need no working out."""
        given = {name: value for name, value in known.items() if value is not None}
        vars(self).update(
            given, workspace=workspace, parents=parents, tree=tree, message=Message(message)
        )

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"a Change is frozen, so its {name} cannot be set")

    @classmethod
    def between(
        cls,
        workspace: Workspace,
        parents: Sequence[str],
        tree: str | None,
        message: str = "",
        commit: str | None = None,
    ) -> "Change":
        """The commit that would lead from `parents` to `tree`, or that does if it has an id."""
        return cls(workspace, parents, tree, message, commit=commit)

    @classmethod
    def of_commit(
        cls,
        workspace: Workspace,
        commit: Commit,
        parents: Sequence[str] | None = None,
        reach: Reach = EVERYWHERE,
        *,
        deltas: Sequence[Delta] | None = None,
        parent_tree: str | None = None,
        policy: Policy | None = None,
        old_layout: Layout | None = None,
    ) -> "Change":
        """A commit of history. The last four spare a walk from working out what it has at hand."""
        known = {
            "deltas": deltas,
            "parent_tree": parent_tree,
            "policy": policy,
            "old_layout": old_layout,
        }
        parents = commit.parents if parents is None else parents
        return cls(
            workspace, parents, commit.tree, commit.message, commit=commit.id, reach=reach, **known
        )

    @classmethod
    def pending(
        cls,
        workspace: Workspace,
        parents: Sequence[str],
        tree: str | None,
        message: str,
        *,
        commit: str | None = None,
        reach: Reach = EVERYWHERE,
        expected_signer: Callable[[Policy], str | None] | None = None,
    ) -> "Change":
        """A commit that is being made. It has an id where git has stored it, but moved no ref."""
        known = {"commit": commit, "reach": reach, "expected_signer": expected_signer}
        return cls(workspace, parents, tree, message, is_pending=True, **known)

    @classmethod
    def unstaged(
        cls, workspace: Workspace, paths: Iterable[str], message: str = "", base: str | None = None
    ) -> "Change":
        """What committing `paths` as they are on disk would do, storing nothing.

        With a `base`, what that commit and all since the base would do together.
        """
        repository, objects, policies = workspace.repository, workspace.objects, workspace.policies
        head = repository.head_to_read()
        base, tree = base or head, repository.tree_of(head)
        base_tree = repository.tree_of(base)
        since = diff_trees(objects, base_tree, tree) if base != head else ()
        entries = {delta.path: delta.new for delta in since} | working_entries(repository, paths)
        compared = (
            Delta(path, objects.lookup(base_tree, path), entry)
            for path, entry in sorted(entries.items())
        )
        deltas = _differing(repository, list(compared))
        in_force = policies.entry_in(repository.tree_of(workspace.trusted) or base_tree)
        layout = working_layout(repository, policies.of(entries.get(POLICY_PATH, in_force)))
        parents = [base] if base else []
        return cls(workspace, parents, tree, message, deltas=deltas, new_layout=layout)

    @classmethod
    def of_edit(cls, workspace: Workspace, edit: Edit, policy: Policy | None = None) -> "Change":
        """One edit that is not yet on disk, for the rules that read only its text."""
        known = {
            "edits": [edit],
            "policy_edit": edit if edit.path == POLICY_PATH else None,
            "probes_edit": edit if edit.path == PROBES_FILE else None,
        }
        return cls(workspace, [], None, "", policy=policy or workspace.policy, deltas=[], **known)

    def readable(self) -> tuple["Change", list[str]]:
        """The change less the files that a damaged object hides, and a note on each of those."""
        edits, notes = [], []
        for edit in self.edits:
            try:
                edit.old.text, edit.new.text  # noqa: B018 - reading them is the test
                edits.append(edit)
            except UnreadableObjectError as error:
                notes.append(f"{edit.path} was not compared: {error}.")
        if not notes:
            return self, []
        hidden = {edit.path for edit in self.edits} - {edit.path for edit in edits}
        return self._without(hidden, edits=edits), notes

    def without_unreadable(self, error: UnreadableObjectError) -> tuple["Change", list[str]]:
        """The change less the files without a role that lack an object, and their paths.

        Raises the error again if it is about none of them.
        """
        from soulkeep.git.history import object_kinds

        repository, objects = self.workspace.repository, self.workspace.objects
        ids: dict[str, set[str]] = {}
        for tree in [*map(repository.tree_of, self.parents)] or [None]:
            for path, *entries in diff_trees(objects, tree, self.tree):
                ids.setdefault(path, set()).update(
                    at.id for at in entries if at and at.mode != GITLINK_MODE
                )
        wanted = set().union(*ids.values())
        missing = (wanted - object_kinds(repository, wanted).keys()) | {error.object_id}
        paths = [
            path
            for path in sorted(ids.keys() - self.left_out - {*SETTINGS_FILES})
            if ids[path] & missing and not self._place(path)
        ]
        if not paths:
            raise error
        return self._without(set(paths)), paths

    def _without(self, paths: set[str], **known: object) -> "Change":
        kept = (
            "commit",
            "reach",
            "is_pending",
            "expected_signer",
            "policy",
            "deltas",
            "new_layout",
        )
        known |= {name: getattr(self, name) for name in kept} | {"left_out": self.left_out | paths}
        return Change(self.workspace, self.parents, self.tree, self.message.text, **known)

    @cached_property
    def parent_tree(self) -> str | None:
        return self.workspace.repository.tree_of(self.parents[0] if self.parents else None)

    @cached_property
    def policy(self) -> Policy:
        """The first parent's policy, so that a commit cannot loosen its own rules."""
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

    def derived(self, work: "Callable[[Change], _Result]") -> "_Result":
        """Return `work(self)`, worked out once. It is for views that a rule keeps of its own."""
        if work not in (known := vars(self).setdefault("_derived", {})):
            known[work] = work(self)
        return cast("_Result", known[work])

    @cached_property
    def deltas(self) -> Sequence[Delta]:
        """The files that differ from the first parent."""
        return diff_trees(self.workspace.objects, self.parent_tree, self.tree)

    @cached_property
    def _merge_expectations(self) -> dict[str, tuple[Version, Entry | None]]:
        from soulkeep.rules.merge import departures

        def matters(path: str) -> bool:
            could_be_guarded = self.policy.role_map.could_have_role(path) or path in SETTINGS_FILES
            return (self.reach.other_files or could_be_guarded) and path not in self.left_out

        def role_of(path: str) -> str | None:
            return place.role if (place := self._place(path)) else None

        stores = self.workspace.repository, self.workspace.versions
        return departures(*stores, self.parents, self.tree, self.deltas, matters, role_of)

    def _place(self, path: str) -> Place | None:
        return self.old_layout.place(path) or self.new_layout.place(path)

    @cached_property
    def own_deltas(self) -> Sequence[Delta]:
        """What this commit itself does, which for a clean merge is nothing."""
        if len(self.parents) < 2:
            return [delta for delta in self.deltas if delta.path not in self.left_out]
        return [
            Delta(path, expected.sources[0].entry, actual)
            for path, (expected, actual) in sorted(self._merge_expectations.items())
        ]

    def old_version(self, delta: Delta) -> Version:
        """Return the file as the parent had it, or as a merge should have left it."""
        if len(self.parents) > 1:
            return self._merge_expectations[delta.path][0]
        return self.workspace.versions.get(delta.old)

    @cached_property
    def old_layout(self) -> Layout:
        return Layout.of_tree(self.policy, self.workspace.objects, self.parent_tree)

    @cached_property
    def new_layout(self) -> Layout:
        """The layout by the new policy. Asked second, it can only add to what is guarded."""
        policy = self.policy
        for delta in self.deltas:
            if delta.path == POLICY_PATH:
                policy = self.workspace.policies.of(delta.new)
        return Layout.of_tree(policy, self.workspace.objects, self.tree)

    @cached_property
    def edits(self) -> list[Edit]:
        """The files that have a role in a workspace."""
        edits = []
        for delta in self.own_deltas:
            place = self._place(delta.path)
            if place and place.role != DERIVED:
                edits.append(self._edit(delta, place))
        return join_renames(edits, self.new_layout)

    @cached_property
    def policy_edit(self) -> Edit | None:
        place = Place(ROOT, "policy", POLICY_PATH)
        found = (delta for delta in self.own_deltas if delta.path == POLICY_PATH)
        return next((self._edit(delta, place) for delta in found), None)

    @cached_property
    def probes_edit(self) -> Edit | None:
        found = (delta for delta in self.own_deltas if delta.path == PROBES_FILE)
        return next((self._edit(delta, PROBES_PLACE) for delta in found), None)

    def edit_of(self, path: str | None) -> Edit | None:
        """The edit of any file that the rules read: one with a role, the policy or the probes."""
        if path in SETTINGS_FILES:
            return self.policy_edit if path == POLICY_PATH else self.probes_edit
        return self.edit_at.get(path or "")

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
    def diffs(self) -> list["StatementDiff"]:
        """What became of each statement. Text that goes to another agent has not moved."""
        return self._compared(LASTING_ROLES)

    @cached_property
    def diffs_with_skills(self) -> list["StatementDiff"]:
        """Likewise, with the statements of skills."""
        return self._compared((*LASTING_ROLES, SKILL)) if self.edits_with(SKILL) else self.diffs

    def _compared(self, roles: Sequence[str]) -> list["StatementDiff"]:
        by_workspace: dict[str, list[Edit]] = {}
        for edit in self.edits:
            if edit.role in roles and edit.rewritten:
                by_workspace.setdefault(edit.workspace, []).append(edit)
        if not by_workspace:
            return []
        from soulkeep.statements.compare import compare

        return [
            diff
            for edits in by_workspace.values()
            for diff in compare([edit.versions for edit in edits])
        ]

    def diffs_from(self, path: str) -> Sequence["StatementDiff"]:
        """What became of the statements that were in this file, and those that are new in it."""
        return self._diffs_by_old_path.get(path, ())

    @cached_property
    def _diffs_by_old_path(self) -> dict[str, list["StatementDiff"]]:
        found: dict[str, list[StatementDiff]] = {}
        for diff in self.diffs:
            found.setdefault(diff.old_path, []).append(diff)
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
        """The line that says that work is done. A merge's commits may answer for its lines."""
        if len(self.parents) > 1 and self.message.claim:
            from soulkeep.git.history import find_commits
            from soulkeep.rules.merge_claims import own_claim

            repository, (first, *sides) = self.workspace.repository, self.parents
            merged = map(repository.objects.commit, find_commits(repository, [*sides, f"^{first}"]))
            return own_claim(self.message, list(merged), self._has_sound_receipts)
        return self.message.claim

    def _has_sound_receipts(self, merged: Commit) -> bool:
        # No other repository is opened, so that every clone gives the same answer.
        reach = Reach(siblings=False)
        found = Change.of_commit(self.workspace, merged, reach=reach, policy=self.policy).receipts
        return bool(found) and not any(receipt.is_false for receipt in found)

    @cached_property
    def receipts(self) -> "list[Assessment]":
        """Each of the message's receipts, checked."""
        if not self.message.receipts:
            return []
        from soulkeep.rules.receipts.model import Occasion, Subject
        from soulkeep.rules.receipts.verify import assess

        repository = self.workspace.repository

        def is_journal(path: str) -> bool:
            place = self.new_layout.place(path)
            return place is not None and place.role in (DAILY, WORKING)

        siblings = self.reach.siblings
        subject = Subject(repository, self.parents, self.tree, self.deltas, siblings, is_journal)
        earlier = (Message(text).receipts for text in _earlier_messages(self))
        occasion = Occasion([*chain.from_iterable(earlier)]) if self.is_pending else None
        return [
            assess(receipt, subject, self.policy.lowest_grade, occasion)
            for receipt in self.message.receipts
        ]

    @cached_property
    def _worked_in(self) -> str | None:
        """The only agent in whose folder it changes files. The top folder is everyone's."""
        folders = {self.new_layout.workspace_of(delta.path) for delta in self.own_deltas}
        folders -= {None, ROOT}
        return folders.pop() if len(folders) == 1 else None

    def workspace_of(self, path: str | None) -> str | None:
        if path is None:
            return self.edits[0].workspace if self.edits else self._worked_in
        return (
            self.edit_at[path].workspace
            if path in self.edit_at
            else self.new_layout.workspace_of(path)
        )


def next_parents(workspace: Workspace) -> list[str]:
    """List the parents that a commit made now would have."""
    head = workspace.repository.head()
    return [head, *merged_heads(workspace.repository)] if head else []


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


def working_layout(repository: Repository, policy: Policy, tree: str | None = None) -> Layout:
    """Return the layout of the working tree under `policy`. `tree` spells names that are gone."""
    top = repository.work_tree
    return Layout.on_disk(
        policy,
        top,
        lambda path: _is_there(os.path.join(top, path)),
        lambda folder: repository.objects.names_in(tree, folder) if tree else [],
    )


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
        if blob_id:
            entries[path] = Entry(SYMLINK_MODE if os.path.islink(location) else FILE_MODE, blob_id)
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


def _differing(repository: Repository, deltas: Sequence[Delta]) -> list[Delta]:
    alike = {path for path, old, new in deltas if old and new and old.id == new.id}
    # There only the executable bit can differ, and git decides whether that counts here.
    changed = alike.intersection(differing_from_head(repository)) if alike else alike
    return [
        delta
        for delta in deltas
        if (delta.path in changed if delta.path in alike else delta.old != delta.new)
    ]
