"""What one commit does to one file."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from soulkeep.text.fold import fold
from soulkeep.text.lines import changed_lines, common_suffix
from soulkeep.text.secrets import mask
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.roles import IDENTITY_ROLES, LASTING_ROLES, MEMORY, SKILL, SOUL
from soulkeep.workspace.version import NOTHING, Version

if TYPE_CHECKING:
    from soulkeep.statements.compare import Versions


class MadeTwice(Version):
    """The merge of files that each side created, so that no commit shows their differences."""


class Edit:
    """One file that has a role, before and after a commit."""

    def __init__(self, path: str, place: Place, old: Version, new: Version) -> None:
        self.path = self.old_path = path
        self.workspace, self.role, self.name = place
        self.old_workspace = self.workspace
        self.old = old
        self.new = new

    @property
    def created(self) -> bool:
        return self.old is NOTHING

    @property
    def made_twice(self) -> bool:
        return isinstance(self.old, MadeTwice)

    @property
    def deleted(self) -> bool:
        return self.new is NOTHING

    @property
    def is_identity(self) -> bool:
        return self.role in IDENTITY_ROLES

    @property
    def is_mixed(self) -> bool:
        """Whether it is loaded for its facts or its steps, but can hold explicit rules too."""
        name = self.name.rpartition("/")[2].lower()
        return self.role == SKILL or (self.role == MEMORY and name in ("memory.md", "user.md"))

    @property
    def templated(self) -> bool:
        """Whether runtimes have a template for a file in this place."""
        return self.role in LASTING_ROLES and "/" not in self.name

    @cached_property
    def rewritten(self) -> bool:
        """Whether the text differs and can be compared."""
        if self.old.entry and self.old.entry == self.new.entry:
            return False
        return not (self.old.is_opaque or self.new.is_opaque) and self.old.text != self.new.text

    @cached_property
    def _lines(self) -> tuple[str, str]:
        if not self.rewritten:
            return "", ""
        if self.created or self.deleted:
            return self.old.text, self.new.text
        removed, added = changed_lines(self.old.text, self.new.text)
        return "\n".join(removed), "\n".join(added)

    @property
    def removed_text(self) -> str:
        return self._lines[0]

    @property
    def added_text(self) -> str:
        return self._lines[1]

    @cached_property
    def added_folded(self) -> str:
        return fold(mask(self.added_text))

    @property
    def versions(self) -> Versions:
        from soulkeep.statements.compare import MixedVersions, SoulVersions, Versions

        identity = self.is_identity
        kind = SoulVersions if self.role == SOUL else MixedVersions if self.is_mixed else Versions
        return kind(self.path, self.old.document(identity), self.new.document(identity))


def join_renames(edits: list[Edit], new_layout: Layout) -> list[Edit]:
    """Join each deletion to the creation that it moved to: by content, then by name."""
    if not any(edit.deleted for edit in edits):
        return edits

    def by_content(edit: Edit) -> object:
        # An identity file that takes another role has stopped doing its job.
        kind = edit.role if edit.role in IDENTITY_ROLES else None
        return kind, (edit.old if edit.deleted else edit.new).entry

    joined = _join(edits, by_content, new_layout)
    return _join(joined, lambda edit: (edit.role, edit.name), new_layout)


def _join(edits: list[Edit], key: Callable[[Edit], object], new_layout: Layout) -> list[Edit]:
    arrivals: dict[object, list[Edit]] = {}
    for edit in edits:
        if edit.created:
            arrivals.setdefault(key(edit), []).append(edit)
    kept = []
    for edit in edits:
        candidates = arrivals.get(key(edit), []) if edit.deleted else []
        if edit.role == SOUL and new_layout.is_inhabited(edit.workspace):
            # The rest of the workspace stayed behind, and now has no soul.
            candidates = [other for other in candidates if other.workspace == edit.workspace]
        if not candidates:
            kept.append(edit)
            continue
        target = max(candidates[:50], key=lambda other: _shared_ending(edit.path, other.path))
        arrivals[key(edit)].remove(target)
        target.old, target.old_path, target.old_workspace = edit.old, edit.path, edit.workspace
    return kept


def _shared_ending(first: str, other: str) -> tuple[int, int]:
    return common_suffix(first, other, 0), -len(other)
