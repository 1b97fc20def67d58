"""Where credentials entered history. No other rule runs, so it is quick enough for a push."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from soulkeep.git.blob_search import BlobSearch, Source
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import Graph, first_parent_deltas, objects_behind, peel
from soulkeep.git.objects import FILE_MODE, GITLINK_MODE, Entry, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.limits import SMALL_FILE_BYTES, WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.text.codec import decode, is_filtered
from soulkeep.text.lines import changed_lines, line_number
from soulkeep.text.secrets import (
    UNMISTAKABLE_LENGTH,
    find_secrets,
    fingerprint,
    may_add_secret,
)
from soulkeep.text.secrets.scanner import Scan
from soulkeep.text.secrets.shapes import public_prefix


class Leak(NamedTuple):
    """A credential and its place."""

    fingerprint: str
    kind: str
    value: str
    # None in binary data, and in a file's name.
    line: int | None
    # Without a path, it is in the message of the commit or the tag.
    path: str | None = None
    commit: str | None = None
    tag: str | None = None
    # Where it is in an archive or a database.
    member: str = ""
    in_name: bool = False

    @property
    def masked(self) -> str:
        """The value, with only its vendor's prefix left."""
        return f"{public_prefix(self.kind, self.value)}[masked]"


class Unsearched(NamedTuple):
    """A file that was not searched in full."""

    path: str
    # It completes "the file ...".
    reason: str
    over_limit: bool = False
    commit: str | None = None


def leaks_in(
    text: str, path: str | None = None, commit: str | None = None, tag: str | None = None
) -> list[Leak]:
    """Return the credentials in a text, each at its first place."""
    found: dict[str, Leak] = {}
    for kind, start, _, value in find_secrets(text):
        if value not in found:
            line = line_number(text, start)
            found[value] = Leak(fingerprint(value), kind, value, line, path, commit, tag)
    return list(found.values())


def leaks_in_names(paths: Collection[str], commit: str | None = None) -> Iterator[Leak]:
    """Yield the credentials that are part of a file's path."""
    for path in paths if find_secrets("\n".join(paths)) else ():
        yield from (leak._replace(line=None, in_name=True) for leak in leaks_in(path, path, commit))


class LeakSearch:
    """Searches commits, tags and files, and keeps a list of what it could not search."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._blobs = BlobSearch(repository)
        self.unsearched: list[Unsearched] = []

    def in_commits(self, graph: Graph) -> Iterator[Leak]:
        """Yield the credentials that each commit has and its parents do not, oldest first."""
        for commit_id, deltas in first_parent_deltas(self._repository, graph, list(graph)):
            yield from leaks_in(self._objects.commit(commit_id).message, commit=commit_id)
            merged = [self._repository.tree_of(side) for side in graph[commit_id][1:]]
            deleted = {old.id for _, old, new in deltas or () if old and not new}
            new_paths = []
            for path, old, new in deltas or ():
                earlier = [old, *(self._objects.lookup(tree, path) for tree in merged)]
                if not any(earlier):
                    new_paths.append(path)
                if new is None or new in earlier:
                    continue
                try:
                    if old and not self._may_add(old, new):
                        continue
                    found = self._blobs.added(new, earlier)
                except UnreadableObjectError:
                    # It may be the earlier version that is gone.
                    yield from self.in_file(path, new, commit_id)
                    continue
                # What a moved file hides was noted under its old name.
                gaps = [] if new.id in deleted else found.gaps
                yield from self._leaks(Scan(found.hits, gaps), path, commit_id)
            yield from leaks_in_names(new_paths, commit_id)

    def in_tag(self, object_id: str) -> Iterator[Leak]:
        """Yield the credentials in a tag's message, and in a file or folder that it points to."""
        tags, kind, target = peel(self._repository, object_id)
        for name, message in tags:
            yield from leaks_in(message, tag=name)
        if kind == "blob":
            yield from self.in_file(f"blob {target[:7]}", Entry(FILE_MODE, target))
        for path, _, entry in diff_trees(self._objects, None, target) if kind == "tree" else ():
            yield from self.in_file(path, entry) if entry else ()

    def in_file(self, path: str, source: Source, commit: str | None = None) -> list[Leak]:
        """Search one blob, or one file on disk."""
        try:
            return self._leaks(self._blobs.whole(source), path, commit)
        except UnreadableObjectError:
            reason = "is missing from the object store, or damaged"
        except OSError as error:
            reason = f"cannot be read: {error.strerror}"
        self.unsearched.append(Unsearched(path, reason, commit=commit))
        return []

    def _leaks(self, found: Scan, path: str, commit: str | None) -> list[Leak]:
        self.unsearched += (Unsearched(path, *gap, commit) for gap in found.gaps)
        return [
            Leak(fingerprint(value), kind, value, line, path, commit, None, member)
            for kind, value, line, member, *_ in found.hits
        ]

    def _may_add(self, old: Entry, new: Entry) -> bool:
        """Most commits add a few lines to a long note, and those are all that needs a look."""
        if GITLINK_MODE in (old.mode, new.mode):
            return True
        try:
            data = self._objects.read(new.id, SMALL_FILE_BYTES)
            if b"\0" in data or is_filtered(data):
                return True
            earlier = self._objects.read(old.id, SMALL_FILE_BYTES)
        except TooLargeError:
            return True
        text = decode(data)
        _, added = changed_lines(decode(earlier), text)
        return may_add_secret("\n".join(added), text)


def held_behind(repository: Repository, tips: Sequence[str], values: Collection[str]) -> set[str]:
    """Return those of `values` that any file or message in the history of `tips` holds."""
    wanted = set(values)
    for data in objects_behind(repository, tips, WORKSPACE_FILE_BYTES) if wanted else ():
        text = decode(data)
        for value in [value for value in wanted if value in text]:
            if len(value) >= UNMISTAKABLE_LENGTH or any(
                secret.value == value for secret in find_secrets(text)
            ):
                wanted.remove(value)
        if not wanted:
            break
    return set(values) - wanted
