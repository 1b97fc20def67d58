"""A copy of the unpushed commits with pointers for secrets. No ref moves: that is for the user."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from soulkeep.git.objects import NO_LIMIT, TREE_MODE, Entry
from soulkeep.git.reach import graph_between, local_tips, object_kinds
from soulkeep.git.repository import Repository
from soulkeep.git.storing import store
from soulkeep.git.walk import first_parent_deltas
from soulkeep.history.leaks import LeakSearch
from soulkeep.text.redaction import CannotRedactError, redact

_SHORT_ID = 7
_CITED_ID = re.compile(rb"\b[0-9a-f]{7,64}\b")
# A signature would not hold for the copy.
_SIGNED_HEADER = re.compile(rb"\n(?:gpgsig|gpgsig-sha256|mergetag) .*(?:\n .*)*")
_TAG_SIGNATURE = re.compile(rb"^-----BEGIN (?:\w+ SIGNATURE|SIGNED MESSAGE)-----$(?s:.*)", re.M)


class Switch(NamedTuple):
    ref: str
    new: str
    old: str


class CleanCopy:
    def __init__(self, repository: Repository, search: LeakSearch, values: Collection[str]) -> None:
        self._repository = repository
        self._search = search
        self._values = values
        # The id of each object's copy, which is its own where nothing had to change.
        self._copies: dict[str, str] = {}
        self._rewritten: dict[str, str] = {}

    def make(self, pushed: Sequence[str]) -> list[Switch]:
        """Raises CannotRedactError, which names the file."""
        tips = local_tips(self._repository)
        graph = graph_between(self._repository, list(tips.values()), pushed)
        for commit_id, deltas in first_parent_deltas(self._repository, graph, list(graph)):
            tree = self._repository.tree_of(commit_id)
            for path, _, entry in deltas or ():
                if entry:
                    self._copy_file(tree, path, entry)
        for commit_id in graph:
            self._copy_commit(commit_id)
        kinds = object_kinds(self._repository, tips.values())
        switches = (
            Switch(ref, self._copy_target(tip, kinds.get(tip, "")), tip)
            for ref, tip in tips.items()
        )
        return [one for one in switches if one.new != one.old]

    def _copy_file(self, tree: str | None, path: str, entry: Entry) -> None:
        if entry.id not in self._copies and (data := self._search.content(tree, path, entry)):
            try:
                self._keep(entry.id, "blob", data, redact(data, self._values))
            except CannotRedactError as error:
                raise CannotRedactError(f"a committed version of {path} {error}") from error

    def _copy_tree(self, tree: str) -> str:
        if tree not in self._copies:
            data = copy = self._read(tree)
            for mode, old in self._repository.objects.differing_entries(tree, None).values():
                new = self._copy_tree(old) if mode == TREE_MODE else self._copies.get(old, old)
                if new != old:
                    copy = copy.replace(b"\0" + bytes.fromhex(old), b"\0" + bytes.fromhex(new))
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
        message = _CITED_ID.sub(self._follow_citation, redact(message, self._values))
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
