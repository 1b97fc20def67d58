"""Checking a proof that soulkeep ran: its record, and that the files are still those it ran on."""

import json
import os
from collections.abc import Collection
from typing import Any

from soulkeep.files import first_link, read_if_present
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import find_commits
from soulkeep.git.objects import GITLINK_MODE
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import uncommitted_paths, working_blob_ids
from soulkeep.limits import TooLargeError
from soulkeep.rules.receipts.cited import (
    open_repository,
)
from soulkeep.rules.receipts.model import (
    RECORD_BYTES,
    RECORDS_FOLDER,
    FalseReceiptError,
    ProofRecord,
    Subject,
    digest_of,
    manifest_path,
    parse_record,
    record_path,
)
from soulkeep.text.codec import decode
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy_store import PolicyStore
from soulkeep.workspace.roles import JOURNAL_ROLES

_RUN_IT = "Run `soulkeep prove -- COMMAND` and use the line that it prints."


def working_state(repository: Repository, there_before: Collection[str]) -> dict[str, Any]:
    """What a command just ran on. `there_before` are the paths that were uncommitted by then."""
    paths = [path for path in uncommitted_paths(repository) if not path.startswith(RECORDS_FOLDER)]
    tree = repository.tree_of(repository.head())
    created = [
        path
        for path in paths
        if path not in there_before and not repository.objects.lookup(tree, path)
    ]
    return {"tree": tree, "changed": working_blob_ids(repository, paths), "created": created}


def record_id_in(proof: str) -> str:
    """Return the record's id in a witnessed proof."""
    return [*proof.split(), ""][1].lower()


def check_witnessed(proof: str, subject: Subject, is_new: bool) -> str:
    """The command that ran. Raises FalseReceiptError."""
    record_id = record_id_in(proof)
    record = _read_record(record_id, subject)
    if record.exit_status != 0:
        raise FalseReceiptError(f"the proof exited with status {record.exit_status}", _RUN_IT)
    is_due = is_new and not _only_rewrites(record_id, record, subject)
    if is_due and (changed := _changed_since(record_id, record, subject)):
        command = excerpt(record.command, 80)
        raise FalseReceiptError(
            f"the proof is stale: `{command}` ran on another version of {listing(changed)}",
            f"Stage the files as they are now. {_RUN_IT}",
        )
    return record.command


def _read_record(record_id: str, subject: Subject) -> ProofRecord:
    objects = subject.repository.objects
    path = record_path(record_id)
    entry = objects.lookup(subject.tree, path) if record_id.isalnum() else None
    if entry is None or entry.mode == GITLINK_MODE:
        raise FalseReceiptError(
            "the proof says witnessed, but the commit holds no record of the run",
            f"{_RUN_IT} Commit the record that it writes under .soulkeep/proofs/.",
        )
    try:
        record = parse_record(record_id, decode(objects.content(entry, RECORD_BYTES)))
    except TooLargeError:
        record = None
    if record is None:
        raise FalseReceiptError(f"{path} is not the record that soulkeep wrote", _RUN_IT)
    return record


def _only_rewrites(record_id: str, record: ProofRecord, subject: Subject) -> bool:
    """An amend, or a squash by `git reset --soft`, of work whose proof was judged when new."""
    own = subject.repository
    for earlier in filter(None, map(own.resolve, ("HEAD", "ORIG_HEAD"))):
        if earlier in subject.parents:
            continue
        replaced = [earlier, *(f"^{parent}" for parent in subject.parents)]
        if find_commits(own, replaced, most=1, mentioning=record_id):
            deltas = diff_trees(own.objects, own.tree_of(earlier), subject.tree)
            paths = [delta.path for delta in deltas]
            if not _bearing_on(record.command, paths, own, subject.tree, is_workspace=True):
                return True
    return False


def _changed_since(record_id: str, record: ProofRecord, subject: Subject) -> list[str]:
    own = subject.repository
    ran_on = _read_manifest(record_id, record, own)
    repository = open_repository(own, record.repo)
    if repository is None or repository.top is None or ran_on is None:
        raise FalseReceiptError("the proof was not run in this working tree", _RUN_IT)
    tree = subject.tree if repository is own else repository.tree_of(repository.head())
    now = {
        delta.path: delta.new and delta.new.id
        for delta in diff_trees(repository.objects, ran_on["tree"], tree)
        if not any(entry and entry.mode == GITLINK_MODE for entry in (delta.old, delta.new))
    }
    then = ran_on["changed"]
    # An uncommitted file that it ran on may stay uncommitted, but not change. Its litter may.
    now |= working_blob_ids(repository, then.keys() - now.keys() - set(ran_on["created"]))
    changed = [path for path in sorted(now) if path not in then or then[path] != now[path]]
    return _bearing_on(record.command, changed, repository, tree, is_workspace=repository is own)


def _read_manifest(record_id: str, record: ProofRecord, own: Repository) -> dict[str, Any] | None:
    if first_link(own.folder, manifest_path(record_id)):
        return None
    try:
        data = read_if_present(os.path.join(own.folder, manifest_path(record_id)))
        ran_on = dict(json.loads(data or ""))
    except (ValueError, TypeError, RecursionError):
        return None
    is_whole = ran_on.keys() >= {"tree", "changed", "created"}
    return ran_on if is_whole and digest_of(ran_on) == record.tree_sha256 else None


def _bearing_on(
    command: str, paths: list[str], repository: Repository, tree: str | None, *, is_workspace: bool
) -> list[str]:
    """Writing the day's log between the proof and the commit does not undo the proof."""
    paths = [path for path in paths if not path.startswith(RECORDS_FOLDER)]
    if not paths:
        return []
    policy = PolicyStore(repository, on_disk=is_workspace).in_tree(tree)
    layout = Layout.of_tree(policy, repository.objects, tree)
    return [
        path
        for path, place in zip(paths, map(layout.place, paths), strict=True)
        if not place or place.role not in JOURNAL_ROLES or os.path.basename(path) in command
    ]
