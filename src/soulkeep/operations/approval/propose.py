"""`propose`: a change goes to a branch, and the approved text stays in force."""

import os
import re
from collections.abc import Mapping, Sequence

from soulkeep.errors import SoulkeepError
from soulkeep.files import file_signature, read_if_present
from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import TREE_MODE, Entry
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import export_files, require_no_conflicts, tree_with, uncommitted_paths
from soulkeep.git.write import commit_tree, index_entries, unstage, update_ref
from soulkeep.git.writers import wait_for_index
from soulkeep.operations.advance import remove_empty_folders
from soulkeep.operations.approval.proposals import (
    FORMAT_LINE,
    ID_LENGTH,
    Proposal,
    all_proposals,
    pending_proposals,
)
from soulkeep.operations.committing import RefusedError, require_no_operation
from soulkeep.operations.held import hold
from soulkeep.operations.notify.triggers import COMMIT, backup_worked, start_sender
from soulkeep.operations.write_lock import exclusive
from soulkeep.rules.approval.records import BRANCHES
from soulkeep.rules.approval.rule import approval_of
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.message import is_filled_in
from soulkeep.rules.model import Remedy
from soulkeep.rules.receipts.model import RECORDS_FOLDER
from soulkeep.text.safe import count, excerpt, listing, printable
from soulkeep.workspace.paths import ROOT, folders_above
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.store import PATIENCE_SECONDS, SCRATCH, make_local
from soulkeep.workspace.workspace import Workspace
from soulkeep.workspace.writing import inside_work_tree, move_into_place


def ready_head(repository: Repository) -> str:
    """Return the last commit, or raise if none can be made on top of it now."""
    require_no_operation(repository)
    require_no_conflicts(repository)
    if (head := repository.head()) is None:
        raise SoulkeepError("this repository has no commits yet", "Run `soulkeep init`.")
    return head


def changed_within(repository: Repository, within: Sequence[str]) -> list[str]:
    """List the uncommitted files there, and each file that a new folder has replaced."""
    changed = uncommitted_paths(repository, within)
    tree = repository.tree_of(repository.head())
    for folder in {parent for path in changed for parent in folders_above(path)} - {ROOT, *changed}:
        if (entry := repository.objects.lookup(tree, folder)) and entry.mode != TREE_MODE:
            changed.append(folder)
    return sorted(path for path in changed if not path.startswith(RECORDS_FOLDER))


def require_valid_files(change: Change) -> None:
    """Raise RefusedError for a secret or a broken file, which no approval makes up for."""
    rules = [rule for rule in RULES.values() if rule.remedy is Remedy.FIX_THE_FILE]
    if errors := judge(change, rules).errors:
        raise RefusedError(errors, change.message)


def propose(workspace: Workspace, within: Sequence[str], why: str) -> Proposal:
    """Move the edits of these files to a new branch, and put their committed text back."""
    repository, workspace = workspace.repository, workspace.fresh()
    why = reason_given(why)
    with exclusive(repository):
        head = ready_head(repository)
        paths = changed_within(repository, within)
        seen = {path: file_signature(inside_work_tree(repository, path)) for path in paths}
        # Judged before anything is stored, so that a secret never reaches git.
        change = Change.unstaged(workspace, paths)
        _require_need(change, within)
        require_valid_files(change)
        tree = tree_with(repository, [delta.path for delta in change.deltas], keep_staged=False)
        proposal = propose_tree(workspace, head, tree, why)
        _put_back(repository, proposal, seen)
    # A held file that is now proposed no longer holds the backup up.
    backup_worked(repository, COMMIT)
    start_sender(repository)
    return proposal


def reason_given(why: str) -> str:
    """Return the reason as one bounded line, or raise if there is none."""
    if not is_filled_in(why):
        raise SoulkeepError("the reason is empty", "Say with -m what changes, and why.")
    return excerpt(why, 2000)


def _require_need(change: Change, within: Sequence[str]) -> None:
    names = listing(list(within))
    if not change.policy.owners:
        hint = f"`soulkeep save` commits it. Approval starts with `owners` in {POLICY_PATH}."
        raise SoulkeepError("the committed policy lists no owners, so nobody can approve", hint)
    if not change.deltas:
        hint = "Edit it first. What is committed already, an owner finds with `soulkeep approve`."
        raise SoulkeepError(f"{names} has no uncommitted change", hint)
    if not ((approval := approval_of(change)) and approval.missing):
        raise SoulkeepError(f"the change to {names} needs no approval", "Run `soulkeep save`.")


def propose_tree(workspace: Workspace, head: str, tree: str, why: str) -> Proposal:
    """Make the branch for a tree. The same change again gives the proposal that is waiting."""
    repository = workspace.repository
    deltas = tuple(diff_trees(repository.objects, repository.tree_of(head), tree))
    for proposal in pending_proposals(workspace):
        if proposal.deltas == deltas:
            return proposal
    lines = [f"Disclosure: {printable(delta.path)}: {why}" for delta in deltas]
    subject = f"Propose a change to {count(len(deltas), 'file')}"
    message = "\n".join([subject, "", *lines, FORMAT_LINE, ""])
    commit = commit_tree(repository, tree, [head], message)
    stem = os.path.splitext(os.path.basename(deltas[0].path))[0].lower()
    name = "-".join(re.findall(r"[a-z0-9]+", stem))[:30] or "change"
    name = "policy" if deltas[0].path == POLICY_PATH else name
    update_ref(repository, f"refs/heads/{BRANCHES}{name}-{commit[:ID_LENGTH]}", commit)
    return next(proposal for proposal in all_proposals(workspace) if proposal.commit == commit)


def _put_back(repository: Repository, proposal: Proposal, seen: Mapping[str, object]) -> None:
    """A file that was written to meanwhile stays as it is: the branch lacks its newest text."""
    index = index_entries(repository)
    staged: dict[str, Entry] = {
        path: index[path]
        for path, old, new in proposal.deltas
        if path in index and index[path] not in (old, new)
    }
    hold(repository, staged, "Staged when the file was proposed")
    drafts = make_local(repository, f"{SCRATCH}/approved")
    if wanted := [delta.path for delta in proposal.deltas if delta.old]:
        export_files(repository, "HEAD", wanted, drafts)
    for path, old, _ in sorted(proposal.deltas, key=lambda delta: delta.old is not None):
        location = inside_work_tree(repository, path)
        content = None if os.path.islink(location) else read_if_present(location)
        if os.path.isdir(location) and not os.path.islink(location):
            # The proposal made a folder of this file. The files in it have just gone.
            try:
                remove_empty_folders(location)
            except OSError:
                continue
        elif file_signature(location) != seen[path]:
            continue
        if old:
            move_into_place(repository, os.path.join(drafts, path), path, content)
        else:
            os.unlink(location)
    wait_for_index(repository, PATIENCE_SECONDS)
    unstage(repository, proposal.paths)
