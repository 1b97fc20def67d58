"""The working tree as a change, without staging or storing anything."""

import os
from collections.abc import Iterable

from soulkeep.files import is_in_work_tree
from soulkeep.git.diff import Delta
from soulkeep.git.objects import FILE_MODE, SYMLINK_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import working_blob_ids
from soulkeep.limits import HELD_FILE_BYTES
from soulkeep.rules.change import Change, Reader
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import POLICY_PATH, Policy


def working_layout(repository: Repository, policy: Policy) -> Layout:
    top = repository.work_tree
    return Layout(policy, lambda path: _is_there(os.path.join(top, path)))


def _is_there(location: str) -> bool:
    """To git, a folder that a move left empty is gone."""
    if os.path.islink(location) or not os.path.isdir(location):
        return os.path.lexists(location)
    return any(names for _, _, names in os.walk(location))


def working_entries(repository: Repository, paths: Iterable[str]) -> dict[str, Entry | None]:
    """Entries whose ids `repository.objects` reads from the working tree."""
    top = repository.work_tree
    entries: dict[str, Entry | None] = dict.fromkeys(paths)
    # A folder that is a link could lead out of the repository.
    inside = [
        path for path in entries if is_in_work_tree(os.path.dirname(os.path.join(top, path)), top)
    ]
    vast = {path: _stand_in_id(path) for path in inside if _is_vast(os.path.join(top, path))}
    ids = working_blob_ids(repository, [path for path in inside if path not in vast])
    for path, blob_id in (ids | vast).items():
        location = os.path.join(top, path)
        if blob_id and os.path.islink(location):
            entries[path] = Entry(SYMLINK_MODE, blob_id)
        elif blob_id:
            entries[path] = Entry(FILE_MODE, blob_id)
            repository.objects.read_from_file(blob_id, location)
    return entries


def _is_vast(location: str) -> bool:
    """No rule would read such a file, and hashing it takes seconds."""
    try:
        return os.lstat(location).st_size > HELD_FILE_BYTES
    except OSError:
        return False


def _stand_in_id(path: str) -> str:
    import hashlib

    return hashlib.sha1(os.fsencode(path), usedforsecurity=False).hexdigest()


def unstaged_change(reader: Reader, paths: Iterable[str], message: str = "") -> Change:
    """What committing `paths` as they are now would do."""
    repository = reader.repository
    head = repository.head()
    change = Change(reader, [head] if head else [], repository.tree_of(head), message)
    entries = working_entries(repository, paths)
    deltas = (
        Delta(path, reader.objects.lookup(change.tree, path), entry)
        for path, entry in sorted(entries.items())
    )
    change.deltas = [one for one in deltas if _differs(repository, one)]
    policy = reader.policies.of(entries[POLICY_PATH]) if POLICY_PATH in entries else change.policy
    change.new_layout = working_layout(repository, policy)
    return change


def _differs(repository: Repository, delta: Delta) -> bool:
    if not delta.old or not delta.new or delta.old.id != delta.new.id:
        return delta.old != delta.new
    # Only the executable bit can differ, and git decides whether that counts here.
    return bool(repository.ask("diff", "--name-only", "--no-ext-diff", "HEAD", "--", delta.path))
