"""The tracked record of each rewrite of a self-model.

Each clone appends to a file of its own, so two machines' records merge under any tool.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import is_in_work_tree, read_if_present, sync_folder
from soulkeep.keep.local import inside_work_tree
from soulkeep.keep.local_state import changing
from soulkeep.session.home import Home
from soulkeep.text.codec import decode

AUDIT_FOLDER = ".soulkeep/audit"

_VERSION = 1
_EVENT = "self-model-rewritten"


class Rewrite(NamedTuple):
    id: str
    time: str
    workspace: str
    # Digests of the new model's words, and of the whole growth log.
    self_model: str
    growth_log: str
    # Digests of the growth log's entries, without those that the record it `extends` has.
    covers: list[str]
    extends: str


def read_rewrites(home: Home) -> list[Rewrite]:
    """Oldest first. A line that a crash tore, or of another version, is passed over."""
    top = home.repository.work_tree
    folder = os.path.join(top, AUDIT_FOLDER)
    logs = []
    for name in (
        os.listdir(folder) if os.path.isdir(folder) and is_in_work_tree(folder, top) else ()
    ):
        location = os.path.join(folder, name)
        if name.endswith(".jsonl") and os.path.isfile(location) and is_in_work_tree(location, top):
            logs.append(rewrites_in(decode(read_if_present(location) or b"")))
    return rewrites_of(home.workspace, logs)


def rewrites_in(log: str) -> list[Rewrite]:
    return list(filter(None, map(_parsed, log.split("\n"))))


def rewrites_of(workspace: str, logs: Iterable[list[Rewrite]]) -> list[Rewrite]:
    own = [one for log in logs for one in log if one.workspace == workspace]
    return sorted(own, key=lambda one: one.time)


# Each version of a log repeats the lines of the one before.
@lru_cache(maxsize=8192)
def _parsed(line: str) -> Rewrite | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        row = json.loads(line)
        if (row["version"], row["event"]) == (_VERSION, _EVENT):
            texts = {name: str(row[name]) for name in Rewrite._fields if name != "covers"}
            return Rewrite(**texts, covers=list(map(str, row["covers"])))
    return None


def own_log(home: Home) -> str:
    """The path of this clone's log. A copied folder gets a new one."""
    import platform

    place = f"{platform.node()}:{home.repository.work_tree}"
    with changing(home.repository, "audit-log.json") as state:
        if state.get("place") != place or not str(state.get("name", "")).isalnum():
            state.update(place=place, name=os.urandom(4).hex())
        path = f"{AUDIT_FOLDER}/{state['name']}.jsonl"
    if os.path.islink(inside_work_tree(home.repository, path)):
        raise SoulkeepError(f"{path} is a link", "Remove it.")
    return path


def append_rewrite(home: Home, path: str, rewrite: Rewrite) -> None:
    """It is on the disk when this returns. Call it under the workspace lock."""
    location = inside_work_tree(home.repository, path)
    folder = os.path.dirname(location)
    os.makedirs(folder, exist_ok=True)
    line = json.dumps({"version": _VERSION, "event": _EVENT, **rewrite._asdict()})
    is_torn = not (read_if_present(location) or b"\n").endswith(b"\n")
    with open(location, "ab") as file:
        file.write(b"\n" * is_torn + line.encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
    sync_folder(folder)
    sync_folder(os.path.dirname(folder))
