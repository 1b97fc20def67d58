"""Where credentials entered history. No other rule runs, so it is quick enough for a push."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import (
    FILE_MODE,
    GITLINK_MODE,
    SYMLINK_MODE,
    Entry,
    UnreadableObjectError,
)
from soulkeep.git.reach import objects_behind, peel
from soulkeep.git.repository import Repository
from soulkeep.git.walk import Graph, first_parent_deltas
from soulkeep.limits import SCANNED_FILE_BYTES, WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.text.codec import decode, holds_text, is_filtered
from soulkeep.text.lines import changed_lines, line_number
from soulkeep.text.secret_shapes import public_prefix
from soulkeep.text.secrets import UNMISTAKABLE_LENGTH, find_secrets, fingerprint, may_add_secret
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import Policy


class Leak(NamedTuple):
    fingerprint: str
    kind: str
    value: str
    line: int
    # Without a path, it is in the message of the commit or the tag.
    path: str | None = None
    commit: str | None = None
    tag: str | None = None

    @property
    def masked(self) -> str:
        return f"{public_prefix(self.kind, self.value)}[masked]"


def leaks_in(
    text: str, path: str | None = None, commit: str | None = None, tag: str | None = None
) -> list[Leak]:
    """The first place of each value."""
    found: dict[str, Leak] = {}
    for kind, start, _, value in find_secrets(text):
        if value not in found:
            line = line_number(text, start)
            found[value] = Leak(fingerprint(value), kind, value, line, path, commit, tag)
    return list(found.values())


def is_searched(data: bytes, has_role: Callable[[], object]) -> bool:
    is_plain = len(data) <= SCANNED_FILE_BYTES and holds_text(data)
    return not is_filtered(data) and (is_plain or bool(has_role()))


class LeakSearch:
    def __init__(self, repository: Repository, policy: Policy) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._policy = policy
        self._by_blob: dict[str, list[Leak]] = {}

    def in_commits(self, graph: Graph) -> Iterator[Leak]:
        """What each commit has that its parents do not, oldest first."""
        for commit_id, deltas in first_parent_deltas(self._repository, graph, list(graph)):
            commit = self._objects.commit(commit_id)
            yield from leaks_in(commit.message, commit=commit_id)
            for path, old, new in deltas or ():
                if self._may_add(commit.tree, path, old, new):
                    leaks = self._in_file(commit.tree, path, new)
                    merged = map(self._repository.tree_of, graph[commit_id][1:])
                    before = [old, *(self._objects.lookup(tree, path) for tree in merged)]
                    had = {
                        leak.value
                        for entry in before
                        for leak in self._in_file(commit.tree, path, entry)
                    }
                    for leak in leaks:
                        if leak.value not in had:
                            yield leak._replace(path=path, commit=commit_id)

    def in_tag(self, object_id: str) -> Iterator[Leak]:
        """In the messages of annotated tags, and in a file or folder that one points to."""
        tags, kind, target = peel(self._repository, object_id)
        for name, message in tags:
            yield from leaks_in(message, tag=name)
        if kind == "blob":
            leaks = self._in_file(None, "", Entry(FILE_MODE, target))
            yield from (leak._replace(path=f"blob {target[:7]}") for leak in leaks)
        for path, _, entry in diff_trees(self._objects, None, target) if kind == "tree" else ():
            yield from (leak._replace(path=path) for leak in self._in_file(target, path, entry))

    def content(self, tree: str | None, path: str, entry: Entry | None) -> bytes:
        """Empty for a file that is not searched."""

        def has_role() -> bool:
            return bool(tree and Layout.of_tree(self._policy, self._objects, tree).place(path))

        if entry and entry.mode not in (GITLINK_MODE, SYMLINK_MODE):
            with suppress(TooLargeError, UnreadableObjectError):
                data = self._objects.read(entry.id)
                return data if is_searched(data, has_role) else b""
        return b""

    def _may_add(self, tree: str, path: str, old: Entry | None, new: Entry | None) -> bool:
        """Most commits add a few lines to a long file, and only a private key spans lines."""
        if old is None or new is None:
            return bool(self._in_file(tree, path, new))
        text = decode(self.content(tree, path, new))
        if not text or "PRIVATE KEY" in text:
            return bool(text)
        _, added = changed_lines(decode(self.content(tree, path, old)), text)
        return may_add_secret("\n".join(added))

    def _in_file(self, tree: str | None, path: str, entry: Entry | None) -> list[Leak]:
        if entry is None:
            return []
        if entry.id not in self._by_blob:
            # Not remembered when skipped: under another name the same blob may have a role.
            if not (data := self.content(tree, path, entry)):
                return []
            self._by_blob[entry.id] = leaks_in(decode(data))
        return self._by_blob[entry.id]


def held_behind(repository: Repository, tips: Sequence[str], values: Collection[str]) -> set[str]:
    """Those of `values` that any file or message in the history of `tips` holds."""
    wanted = set(values)
    for data in objects_behind(repository, tips, WORKSPACE_FILE_BYTES) if wanted else ():
        text = decode(data)
        for value in [one for one in wanted if one in text]:
            if len(value) >= UNMISTAKABLE_LENGTH or any(
                secret.value == value for secret in find_secrets(text)
            ):
                wanted.remove(value)
        if not wanted:
            break
    return set(values) - wanted
