"""`secrets allow`: commit fingerprints to the policy, and nothing else."""

import os
from collections.abc import Sequence
from pathlib import Path

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.objects import SYMLINK_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.storing import index_entries, set_index_entries, store, tree_with_entry
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.git.write import commit, commit_tree, write
from soulkeep.keep.committing import RefusedError, require_no_operation
from soulkeep.keep.lock import exclusive
from soulkeep.keep.secrets.replacing import edit_file, is_own_file
from soulkeep.rules.change import Reader
from soulkeep.rules.judge import judge
from soulkeep.rules.staged import new_change
from soulkeep.text.safe import listing
from soulkeep.workspace.allow_list import with_allowed
from soulkeep.workspace.policy import POLICY_PATH


def allow_secrets(repository: Repository, marks: Sequence[str], why: str) -> list[str]:
    """Returns the fingerprints that the last commit did not allow yet."""
    top = repository.work_tree
    with exclusive(repository):
        require_no_operation(repository)
        reader = Reader(repository)
        head = repository.head()
        tree = repository.tree_of(head)
        entry = reader.policies.entry_in(tree)
        if not (head and tree and entry):
            raise SoulkeepError(f"{POLICY_PATH} is not committed", "Run `soulkeep init`.")
        if entry.mode == SYMLINK_MODE or os.path.islink(os.path.join(top, POLICY_PATH)):
            raise SoulkeepError(f"{POLICY_PATH} is a symlink", "Replace it with the file itself.")
        allowed = reader.policies.of(entry).allowed_secrets
        if not (new := [mark for mark in dict.fromkeys(marks) if mark not in allowed]):
            return []
        blob = _allowing(repository, entry, new).id
        tree = tree_with_entry(repository, tree, entry, POLICY_PATH, blob)
        message = (
            f"chore: allow secret {listing(new)}\n\n"
            f"Disclosure: {POLICY_PATH}: allows {', '.join(new)}: {' '.join(why.split())}\n"
        )
        change = new_change(reader, [head], tree, message)
        errors = judge(change).errors
        if errors and all(finding.rule == "approval-missing" for finding in errors):
            raise _proposed(repository, head, tree, f"allows {', '.join(new)}: {why}")
        if errors:
            raise RefusedError(errors, change.message)
        if is_own_file(top, POLICY_PATH) and not uncommitted_paths(repository, [POLICY_PATH]):
            _commit_the_file(repository, new, message)
        else:
            _commit_beside_edits(repository, new, head, tree, message)
        return new


def _proposed(repository: Repository, head: str, tree: str, why: str) -> RefusalError:
    from soulkeep.keep.approval.propose import propose_tree, reason_given

    name = propose_tree(repository, head, tree, reason_given(why)).name
    return RefusalError(
        f"the policy lists owners, so this was only proposed, as {name}",
        f"An owner runs `soulkeep approve {name}`; `soulkeep sync` takes it to their machine.",
    )


def _allowing(repository: Repository, entry: Entry, marks: list[str]) -> Entry:
    data = with_allowed(repository.objects.content(entry), marks)
    return Entry(entry.mode, store(repository, "blob", data))


def _commit_the_file(repository: Repository, marks: list[str], message: str) -> None:
    location = os.path.join(repository.work_tree, POLICY_PATH)
    before = Path(location).read_bytes()
    after = with_allowed(before, marks)
    edit_file(location, lambda data: with_allowed(data, marks))
    try:
        commit(repository, message, [POLICY_PATH])
    except SoulkeepError:
        edit_file(location, lambda data: before if data == after else data)
        raise


def _commit_beside_edits(
    repository: Repository, marks: list[str], head: str, tree: str, message: str
) -> None:
    """`git commit` would take the user's edits too. Each version gets the same addition."""
    staged = index_entries(repository).get(POLICY_PATH)
    entries = {POLICY_PATH: _allowing(repository, staged, marks)} if staged else {}
    made = commit_tree(repository, tree, [head], message)
    # HEAD moves last: were it first, a crash would leave files that take the fingerprint back.
    if is_own_file(repository.work_tree, POLICY_PATH):
        location = os.path.join(repository.work_tree, POLICY_PATH)
        edit_file(location, lambda data: with_allowed(data, marks))
    set_index_entries(repository, entries)
    subject = message.partition("\n")[0]
    write(repository, "update-ref", "-m", f"commit: {subject}", "HEAD", made, head)
