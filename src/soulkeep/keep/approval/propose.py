"""`propose`: a change goes to a branch, and the approved text stays in force."""

import os
import re
from collections.abc import Mapping, Sequence

from soulkeep.errors import SoulkeepError
from soulkeep.files import file_signature, read_if_present
from soulkeep.git.diff import diff_trees
from soulkeep.git.index import export_files, tree_with
from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.git.storing import index_entries
from soulkeep.git.write import commit_tree, unstage, write
from soulkeep.git.writers import wait_for_index
from soulkeep.keep.approval.proposals import (
    BRANCHES,
    FORMAT_LINE,
    ID_LENGTH,
    Proposal,
    all_proposals,
    pending_proposals,
)
from soulkeep.keep.approval.readiness import changed_within, ready_head, require_sound
from soulkeep.keep.local import SCRATCH, inside_work_tree, make_local, move_into_place
from soulkeep.keep.lock import PATIENCE_SECONDS, exclusive
from soulkeep.keep.saving.held import hold
from soulkeep.receipts.message import is_filled_in
from soulkeep.rules.change import Change, Reader
from soulkeep.rules.unstaged import unstaged_change
from soulkeep.text.safe import count, excerpt, listing, printable
from soulkeep.workspace.policy import POLICY_PATH


def propose(repository: Repository, within: Sequence[str], why: str) -> Proposal:
    why = reason_given(why)
    with exclusive(repository):
        head = ready_head(repository)
        paths = changed_within(repository, within)
        seen = {path: file_signature(inside_work_tree(repository, path)) for path in paths}
        # Judged before anything is stored, so that a secret never reaches git.
        change = unstaged_change(Reader(repository), paths)
        _require_need(change, within)
        require_sound(change)
        tree = tree_with(repository, [one.path for one in change.deltas], keep_staged=False)
        proposal = propose_tree(repository, head, tree, why)
        _put_back(repository, proposal, seen)
        return proposal


def reason_given(why: str) -> str:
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
    if not (change.approval and change.approval.missing):
        raise SoulkeepError(f"the change to {names} needs no approval", "Run `soulkeep save`.")


def propose_tree(repository: Repository, head: str, tree: str, why: str) -> Proposal:
    """Proposing the same again gives the proposal that is already waiting."""
    deltas = tuple(diff_trees(repository.objects, repository.tree_of(head), tree))
    if same := next((one for one in pending_proposals(repository) if one.deltas == deltas), None):
        return same
    lines = [f"Disclosure: {printable(delta.path)}: {why}" for delta in deltas]
    subject = f"Propose a change to {count(len(deltas), 'file')}"
    commit = commit_tree(
        repository, tree, [head], "\n".join([subject, "", *lines, FORMAT_LINE, ""])
    )
    stem = os.path.splitext(os.path.basename(deltas[0].path))[0].lower()
    name = "-".join(re.findall(r"[a-z0-9]+", stem))[:30] or "change"
    name = "policy" if deltas[0].path == POLICY_PATH else name
    write(repository, "update-ref", f"refs/heads/{BRANCHES}{name}-{commit[:ID_LENGTH]}", commit)
    return next(one for one in all_proposals(repository) if one.commit == commit)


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
            if not _removed_if_empty(location):
                continue
        elif file_signature(location) != seen[path]:
            continue
        if old:
            move_into_place(repository, os.path.join(drafts, path), path, content)
        else:
            os.unlink(location)
    wait_for_index(repository, PATIENCE_SECONDS)
    unstage(repository, proposal.paths)


def _removed_if_empty(folder: str) -> bool:
    try:
        for inner, _, _ in os.walk(folder, topdown=False):
            os.rmdir(inner)
    except OSError:
        return False
    return True
