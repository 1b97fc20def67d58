"""The protected parts of a tree, and how they differ from another tree's."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.git.diff import Delta, diff_trees
from soulkeep.git.objects import GITLINK_MODE, TREE_MODE, Entry
from soulkeep.rules.change import Change
from soulkeep.statements.canonical import canonical
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT, folders_above
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.protection import protected_parts
from soulkeep.workspace.version import NOTHING, Version
from soulkeep.workspace.workspace import Workspace

ABSENT = "absent"


class ProtectedPart(NamedTuple):
    """A file, or one section of it, that needs an owner's approval to change."""

    path: str
    # Empty for the whole file.
    section: str

    def __str__(self) -> str:
        return f"{self.path}#{self.section}" if self.section else self.path


class Content(NamedTuple):
    """What a protected part holds in one tree."""

    # The same for two versions that differ only in layout.
    digest: str
    entry: Entry | None


class PartChange(NamedTuple):
    """A protected part, before and after a commit."""

    part: ProtectedPart
    old: Content
    new: Content


class View:
    """A tree, with `deltas` laid over it, as one policy protects it."""

    def __init__(
        self, workspace: Workspace, policy: Policy, tree: str | None, deltas: Sequence[Delta] = ()
    ) -> None:
        self.workspace, self.tree = workspace, tree
        self._overlay = {delta.path: delta.new for delta in deltas}
        self.layout = Layout(policy, lambda path: self._lookup(path) is not None)

    def _lookup(self, path: str) -> Entry | None:
        if path in self._overlay:
            return self._overlay[path]
        return self.workspace.objects.lookup(self.tree, path)

    def parts(self, path: str) -> list[ProtectedPart]:
        return [ProtectedPart(path, section) for section in protected_parts(self.layout, path)]

    def content(self, part: ProtectedPart) -> Content:
        """A file whose folder is no workspace any more has stopped counting, as if deleted."""
        entry = self._lookup(part.path)
        if entry is None or entry.mode == TREE_MODE or not self.parts(part.path):
            return Content(ABSENT, None)
        known = self.workspace.shared(_known_digests)
        if (entry, part) not in known:
            known[entry, part] = digest_of(self.workspace.versions.get(entry), part)
        return Content(known[entry, part], entry)


def _known_digests() -> dict[tuple[Entry, ProtectedPart], str]:
    return {}


def digest_of(version: Version, part: ProtectedPart) -> str:
    """Return what an approval signs of a part: a digest that ignores layout."""
    entry = version.entry
    if version is NOTHING:
        return ABSENT
    if entry and (version.is_symlink or entry.mode == GITLINK_MODE):
        return f"link:{entry.id}"
    # Decoding is lossy for these, so two different files could read alike.
    if entry and (version.is_opaque or "\0" in version.text or "\ufffd" in version.text):
        return f"blob:{entry.id}"
    is_markdown = part.section or part.path.lower().endswith((".md", ".markdown"))
    lines = canonical(version.text, part.section) if is_markdown else [version.text]
    if part.section and not lines:
        return ABSENT
    return "sha256:" + hashlib.sha256(json.dumps(lines).encode()).hexdigest()


def steps_between(old: View, new: View, deltas: Sequence[Delta]) -> list[PartChange]:
    """List the protected parts that differ between two views."""
    paths = {delta.path for delta in deltas} | set(_in_turned_folders(old, new, deltas))
    parts = sorted({part for path in paths for view in (old, new) for part in view.parts(path)})
    steps = (PartChange(part, old.content(part), new.content(part)) for part in parts)
    return [step for step in steps if step.old.digest != step.new.digest]


def _in_turned_folders(old: View, new: View, deltas: Sequence[Delta]) -> Iterator[str]:
    """The files of folders that become a workspace, or stop being one."""
    objects = old.workspace.objects
    come_or_go = (delta.path for delta in deltas if not (delta.old and delta.new))
    for folder in {parent for path in come_or_go for parent in folders_above(path)} - {ROOT}:
        if old.layout.is_workspace(folder) != new.layout.is_workspace(folder):
            entry = objects.lookup(old.tree, folder)
            if entry and entry.mode == TREE_MODE:
                yield from (
                    f"{folder}/{delta.path}" for delta in diff_trees(objects, None, entry.id)
                )


def view_after(change: Change, policy: Policy) -> View:
    """Return the view of the tree that a change leads to."""
    # Files that are not staged yet are only in the deltas.
    unstaged = change.deltas if change.tree == change.parent_tree else ()
    return View(change.workspace, policy, change.tree, unstaged)


def is_guarded_at(workspace: Workspace, commit: str, part: ProtectedPart) -> bool:
    """Return whether a commit's own policy protects the part."""
    tree = workspace.repository.tree_of(commit)
    found = View(workspace, workspace.policies.in_tree(tree), tree).parts(part.path)
    return part in found or ProtectedPart(part.path, "") in found
