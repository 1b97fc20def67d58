"""A copy of the unpushed commits that has pointers in place of secrets."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from soulkeep.git.blob_search import BlobSearch
from soulkeep.git.history import first_parent_deltas, graph_between, object_kinds
from soulkeep.git.objects import NO_LIMIT, SYMLINK_MODE, TREE_MODE, Entry
from soulkeep.git.process import encode_path
from soulkeep.git.refs import local_tips
from soulkeep.git.repository import Repository
from soulkeep.git.write import store
from soulkeep.text.secrets.redaction import LINK, CannotRedactError, redact, redact_file

_SHORT_ID = 7

_CITED_ID = re.compile(rb"\b[0-9a-f]{7,64}\b")

# A signature would not hold for the copy.
_SIGNED_HEADER = re.compile(rb"\n(?:gpgsig|gpgsig-sha256|mergetag) .*(?:\n .*)*")

_TAG_SIGNATURE = re.compile(rb"^-----BEGIN (?:\w+ SIGNATURE|SIGNED MESSAGE)-----$(?s:.*)", re.M)


class Switch(NamedTuple):
    """A ref to move from the old commit to its clean copy."""

    ref: str
    new: str
    old: str


def redact_blob(
    repository: Repository, search: BlobSearch, path: str, entry: Entry, marks: Mapping[str, str]
) -> bytes | None:
    """Return the blob with pointers for the values in `marks`, or None if it has none of them.

    Raises CannotRedactError for one that must not be rewritten.
    """
    if not marks or not search.holding(entry, marks):
        return None
    if entry.mode == SYMLINK_MODE:
        raise CannotRedactError(LINK)
    data = repository.objects.read(entry.id, NO_LIMIT)
    clean = redact_file(path, data, marks)
    return None if clean == data else clean


class CleanCopy:
    """Copies unpushed commits. `marks` has each value to take out, and its pointer's mark."""

    def __init__(
        self, repository: Repository, search: BlobSearch, marks: Mapping[str, str]
    ) -> None:
        self._repository = repository
        self._search = search
        self._marks = marks
        # The id of each object's copy, which is its own where nothing had to change.
        self._copies: dict[str, str] = {}
        # By name too: the same content may be a note here and a script there.
        self._files: dict[tuple[str, Entry], str] = {}
        self._rewritten: dict[str, str] = {}
        # By path, each file that stays as it is: why, and the first commit where it holds a value.
        self.left: dict[str, tuple[str, str]] = {}

    def make(self, pushed: Sequence[str], dry_run: bool = False) -> list[Switch]:
        """Store the copy, and return the refs to switch. A dry run only fills `left`."""
        tips = local_tips(self._repository)
        graph = graph_between(self._repository, list(tips.values()), pushed)
        for commit_id, deltas in first_parent_deltas(self._repository, graph, list(graph)):
            for path, _, entry in deltas or ():
                if entry:
                    self._copy_file(commit_id, path, entry, dry_run)
        if dry_run:
            return []
        for commit_id in graph:
            self._copy_commit(commit_id)
        kinds = object_kinds(self._repository, tips.values())
        switches = (
            Switch(ref, self._copy_target(tip, kinds.get(tip, "")), tip)
            for ref, tip in tips.items()
        )
        return [switch for switch in switches if switch.new != switch.old]

    def _copy_file(self, commit_id: str, path: str, entry: Entry, dry_run: bool) -> None:
        key = path.rpartition("/")[2], entry
        if key not in self._files:
            try:
                clean = redact_blob(self._repository, self._search, path, entry, self._marks)
            except CannotRedactError as error:
                self.left.setdefault(path, (str(error), commit_id))
                return
            self._files[key] = entry.id
            if clean is not None and not dry_run:
                self._files[key] = store(self._repository, "blob", clean)

    def _copy_tree(self, tree: str) -> str:
        if tree not in self._copies:
            data = copy = self._read(tree)
            for name, entry in self._repository.objects.differing_entries(tree, None).items():
                mode, old = entry
                is_folder = mode == TREE_MODE
                new = self._copy_tree(old) if is_folder else self._files.get((name, entry), old)
                if new != old:
                    row = b"%s %s\0" % (mode.encode(), encode_path(name))
                    copy = copy.replace(row + bytes.fromhex(old), row + bytes.fromhex(new))
            self._keep(tree, "tree", data, copy)
        return self._copies[tree]

    def _copy_commit(self, commit_id: str) -> None:
        commit = self._repository.objects.commit(commit_id)
        self._copy_tree(commit.tree)
        if self._copy_record(commit_id, "commit") != commit_id:
            self._rewritten[commit_id[:_SHORT_ID]] = commit_id

    def _copy_target(self, object_id: str, kind: str) -> str:
        if kind == "tag":
            fields = self._read(object_id).split(None, 4)
            self._copy_target(fields[1].decode(), fields[3].decode())
            return self._copy_record(object_id, kind)
        return self._copies.get(object_id, object_id)

    def _copy_record(self, object_id: str, kind: str) -> str:
        """A commit or a tag: ids in a header, then a message."""
        data = self._read(object_id)
        header, gap, message = data.partition(b"\n\n")
        header = re.sub(rb"(?m)^(tree|parent|object) (\w+)$", self._follow_link, header)
        message = redact(message, self._marks, "", self._marks)
        message = _CITED_ID.sub(self._follow_citation, message)
        if header + gap + message == data:
            return object_id
        message = _TAG_SIGNATURE.sub(b"", message) if kind == "tag" else message
        self._keep(object_id, kind, data, _SIGNED_HEADER.sub(b"", header) + gap + message)
        return self._copies[object_id]

    def _follow_link(self, match: re.Match[bytes]) -> bytes:
        old = match[2].decode()
        return match[1] + b" " + self._copies.get(old, old).encode()

    def _follow_citation(self, match: re.Match[bytes]) -> bytes:
        """Receipts and `Settles:` lines go on naming the commit that they meant."""
        cited = match[0].decode()
        old = self._rewritten.get(cited[:_SHORT_ID], "")
        return self._copies[old][: len(cited)].encode() if old.startswith(cited) else match[0]

    def _read(self, object_id: str) -> bytes:
        return self._repository.objects.read(object_id, NO_LIMIT)

    def _keep(self, object_id: str, kind: str, data: bytes, copy: bytes) -> None:
        self._copies[object_id] = object_id if copy == data else store(self._repository, kind, copy)
