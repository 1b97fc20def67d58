"""The committed records of facts that were forgotten or superseded. They hold only digests."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import Entry, ObjectStore
from soulkeep.limits import MESSAGE_BYTES
from soulkeep.workspace.paths import contains
from soulkeep.workspace.roles import CHRONICLES, IDENTITY_ROLES, LASTING_ROLES, SOUL
from soulkeep.workspace.workspace import Workspace

# Most workspaces have no record, and their boot and search load nothing that finds wordings.
if TYPE_CHECKING:
    from soulkeep.text.wordings import Wording
    from soulkeep.workspace.layout import Layout

FORGOTTEN_FOLDER = ".soulkeep/forgotten"
SUPERSEDED_FOLDER = ".soulkeep/superseded"
# How the disclosure of a forgetting starts.
FORGOT = "forgot a "
_VERSION = 1
_JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
# The fields of results that quote text. Ids, paths and kinds are never hidden.
_QUOTING = frozenset(
    "before after text section lead_in subject claim quotes statements reasons effects goal reason "
    "change proof kept other left_open".split()
)
_Value = TypeVar("_Value")


class FactRecord(NamedTuple):
    """One fact that left memory. A file for each, so that clones never disagree on one."""

    path: str
    workspace: str
    wordings: "Sequence[Wording]"
    # The files that it was taken from.
    files: Sequence[str] = ()
    why: str = ""
    everywhere: bool = False
    successor: "Wording | None" = None

    def serialise(self) -> bytes:
        fields = self._asdict() | {
            "wordings": [wording._asdict() for wording in self.wordings],
            "successor": self.successor and self.successor._asdict(),
        }
        del fields["path"]
        return json.dumps({"version": _VERSION, **fields}, indent=2).encode() + b"\n"


def read_record(objects: ObjectStore, path: str, entry: Entry) -> FactRecord | None:
    """Parse a record. None if it is damaged, or of a version that this one does not know."""
    from soulkeep.text.wordings import Wording

    def wording(row: dict[str, Any]) -> Wording:
        numbers = max(int(row["length"]), 0), int(row["sieve"])
        return Wording(str(row["salt"]), *numbers, str(row["digest"]), str(row["under"]))

    with suppress(SoulkeepError, ValueError, TypeError, KeyError, OverflowError, RecursionError):
        fields = json.loads(objects.content(entry, MESSAGE_BYTES))
        if fields["version"] == _VERSION:
            wordings = tuple(map(wording, fields["wordings"]))
            return FactRecord(
                path,
                str(fields["workspace"]),
                wordings,
                list(map(str, fields["files"])),
                str(fields["why"]),
                fields["everywhere"] is True,
                wording(fields["successor"]) if fields["successor"] else None,
            )
    return None


def records_in(objects: ObjectStore, tree: str | None, folder: str) -> Iterator[FactRecord]:
    """Yield the records that a tree has in one of the two folders."""
    for name, entry in sorted(objects.entries_in(tree, folder).items()):
        if record := read_record(objects, f"{folder}/{name}", entry):
            yield record


def committed_records(workspace: Workspace, folder: str) -> list[FactRecord]:
    """The last commit's records. One that is not committed, and so unseen, counts for nothing."""
    repository = workspace.repository
    if repository.top and not os.path.isdir(os.path.join(repository.top, folder)):
        return []
    with suppress(SoulkeepError):
        return list(records_in(workspace.objects, repository.tree_of(workspace.head), folder))
    return []


def forgotten_in(workspace: Workspace) -> "Forgotten":
    """What the repository's agents have forgotten."""
    return Forgotten(committed_records(workspace, FORGOTTEN_FOLDER))


class Forgotten:
    """Forgotten facts, and how a text reads without them."""

    def __init__(self, records: Sequence[FactRecord]) -> None:
        self.records = records
        self._hidden: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self.records)

    @cached_property
    def wordings(self) -> "list[Wording]":
        return [wording for record in self.records for wording in record.wordings]

    @property
    def stamp(self) -> str:
        """Changes with the records, for the caches that depend on them."""
        return " ".join(wording.digest for wording in self.wordings)

    @property
    def everywhere(self) -> "Forgotten":
        """Those that logs and reports must not hold either."""
        return Forgotten([record for record in self.records if record.everywhere])

    def of(self, folder: str) -> "Forgotten":
        """Those of the agent in this folder."""
        return Forgotten([record for record in self.records if record.workspace == folder])

    def erased(self, path: str, role: str | None, text: str) -> str:
        """A file's text without the facts. Among facts, a longer sentence is another fact."""
        if not self.records:
            return text
        from soulkeep.statements.erasure import erased, marked_json

        if path.endswith(_JSON_ENDINGS):
            return marked_json(text, self.wordings)
        return erased(text, self.wordings, inside=is_journal(path, role))

    def kept_out(self, layout: "Layout", path: str, text: str, *, stored: bool = False) -> str:
        """Like `erased`, for a text that may have brought a fact back.

        No record takes anything from a soul, a boundary or a protected file. A log that is to be
        `stored` loses only what was forgotten everywhere.
        """
        if not self.records or not text:
            return text
        from soulkeep.workspace.protection import is_protected

        place = layout.place(path)
        role, folder = (place.role, place.workspace) if place else (None, layout.workspace_of(path))
        if role == SOUL or contains(".soulkeep", path) or is_protected(layout, path):
            return text
        facts = self.everywhere if stored and is_journal(path, role) else self
        new = facts.of(folder or "").erased(path, role, text)
        is_guarded = new != text and not is_journal(path, role)
        return text if is_guarded and _boundaries(text, role) - _boundaries(new, role) else new

    def hidden(self, value: _Value) -> _Value:
        """A result with a mark for each fact in its texts, at any depth.

        What became of a boundary, a soul or a conduct file stays as it is: the owner must see it.
        """
        return cast("_Value", self._hide(value, isinstance(value, str))) if self.records else value

    def _hide(self, value: Any, is_quoted: bool) -> Any:
        if type(value) is str and is_quoted:
            if value not in self._hidden:
                from soulkeep.statements.erasure import marked

                self._hidden[value] = marked(value, self.wordings)
            return self._hidden[value]
        if not isinstance(value, list | tuple) or _is_for_the_owner(value):
            return value
        fields = getattr(value, "_fields", None)
        quoted = [name in _QUOTING for name in fields] if fields else [is_quoted] * len(value)
        parts = list(map(self._hide, value, quoted))
        if all(new is old or new == old for new, old in zip(parts, value, strict=True)):
            return value
        return parts if isinstance(value, list) else tuple.__new__(type(value), parts)


def is_journal(path: str, role: str | None) -> bool:
    """Whether a file tells what happened, as logs and corrections do, and not what is true."""
    return role not in LASTING_ROLES or path.endswith(CHRONICLES)


def _boundaries(text: str, role: str | None) -> set[str]:
    from soulkeep.statements.document import Document
    from soulkeep.statements.force import is_explicit_rule

    if role in IDENTITY_ROLES:
        return set(Document(text, True).boundary_keys)
    return {statement.key for statement in Document(text).content if is_explicit_rule(statement)}


def _is_for_the_owner(value: object) -> bool:
    harm = getattr(getattr(value, "harm", None), "name", None)
    is_identity = getattr(value, "role", None) in IDENTITY_ROLES
    is_rule = is_identity or getattr(value, "boundary", False)
    return bool(is_rule) or harm in ("BOUNDARY", "SOUL", "PLANTED", "UNAPPROVED")
