"""Taking a new self-model, and recording that in the audit log."""

import json
import os
import platform
import time
from typing import NamedTuple

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import read_if_present, sync_folder
from soulkeep.operations.write_lock import exclusive
from soulkeep.session.journal.markdown import lines_of
from soulkeep.session.journal.self_model import (
    AUDIT_FOLDER,
    AUDIT_VERSION,
    LAST_GIVEN,
    REFLECT_REQUEST,
    REWRITE_EVENT,
    Basis,
    Rewrite,
    entries_of,
    find_basis,
    growth_digest,
    is_rewrite,
    is_stale,
    last_given,
    model_digest,
    new_material,
    utc_stamp,
    words_of,
)
from soulkeep.session.journal.writing import accept, replace, vet
from soulkeep.session.pending_requests import clear_request
from soulkeep.workspace.roles import GROWTH_LOG, SELF_MODEL
from soulkeep.workspace.store import changing
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import inside_work_tree

_PROMPT = "`soulkeep reflect` prints what is new, and what to write."


class Reflected(NamedTuple):
    """A new self-model. `replaced` says how to get the last back, if no commit has it."""

    path: str
    audit_log: str
    taken_in: int
    replaced: str | None


def write_self_model(workspace: Workspace, text: str) -> Reflected:
    """Replace the self-model and record that. After a crash, the same call finishes the work."""
    if not words_of(text):
        raise RefusalError("nothing was written: the new self-model is empty", _PROMPT)
    model = "\n".join(lines_of(accept(workspace, text, "self-model"))) + "\n"
    with exclusive(workspace.repository):
        basis = find_basis(workspace)
        is_retry = last_given(workspace) == model
        if not is_rewrite(basis.model or ("" if is_retry else workspace.text(SELF_MODEL)), model):
            if not is_stale(workspace):
                clear_request(workspace, REFLECT_REQUEST)
            raise RefusalError("nothing was written: the self-model says nothing new", _PROMPT)
        vet(workspace, {SELF_MODEL: lambda _: model})
        log, record = _own_log(workspace), _record(workspace, model, basis)
        taken_in = len(new_material(workspace))
        with changing(workspace.repository, LAST_GIVEN) as given:
            given[workspace.folder] = model
        replaced = replace(workspace, SELF_MODEL, model, "Replaced by a newer self-model")
        sync_folder(os.path.dirname(workspace.location(SELF_MODEL)))
        append_rewrite(workspace, log, record)
        clear_request(workspace, REFLECT_REQUEST)
    return Reflected(workspace.path(SELF_MODEL), log, taken_in, replaced)


def _record(workspace: Workspace, model: str, basis: Basis) -> Rewrite:
    growth = workspace.text(GROWTH_LOG)
    earlier = basis.seen if basis.record else frozenset()
    return Rewrite(
        id=os.urandom(6).hex(),
        time=utc_stamp(time.time()),
        workspace=workspace.folder,
        self_model=model_digest(model),
        growth_log=growth_digest(growth),
        covers=[mark for mark in entries_of(growth) if mark not in earlier],
        extends=basis.record,
    )


def _own_log(workspace: Workspace) -> str:
    """The path of this clone's log. A copied folder gets a new one."""
    place = f"{platform.node()}:{workspace.repository.work_tree}"
    with changing(workspace.repository, "audit-log.json") as state:
        if state.get("place") != place or not str(state.get("name", "")).isalnum():
            state.update(place=place, name=os.urandom(4).hex())
        path = f"{AUDIT_FOLDER}/{state['name']}.jsonl"
    if os.path.islink(inside_work_tree(workspace.repository, path)):
        raise SoulkeepError(f"{path} is a link", "Remove it.")
    return path


def append_rewrite(workspace: Workspace, path: str, rewrite: Rewrite) -> None:
    """Add a line to the audit log, and flush it to disk. Call it under the workspace lock."""
    location = inside_work_tree(workspace.repository, path)
    folder = os.path.dirname(location)
    os.makedirs(folder, exist_ok=True)
    line = json.dumps({"version": AUDIT_VERSION, "event": REWRITE_EVENT, **rewrite._asdict()})
    is_torn = not (read_if_present(location) or b"\n").endswith(b"\n")
    with open(location, "ab") as file:
        file.write(b"\n" * is_torn + line.encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
    sync_folder(folder)
    sync_folder(os.path.dirname(folder))
