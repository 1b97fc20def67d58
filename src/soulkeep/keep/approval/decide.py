"""`approve` and `reject`: the commits that record an owner's answer."""

import json
import time
from contextlib import suppress

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.diff import diff_trees
from soulkeep.git.index import tree_of_entries
from soulkeep.git.objects import FILE_MODE, Entry
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import sign, signer
from soulkeep.git.storing import store
from soulkeep.git.write import commit_tree, stage, write
from soulkeep.keep.approval.offer import Offer
from soulkeep.keep.approval.proposals import (
    APPROVED,
    REJECTION_VERSION,
    REJECTIONS_FOLDER,
    Proposal,
    approvals_at,
)
from soulkeep.keep.approval.readiness import ready_head
from soulkeep.keep.committing import RefusedError
from soulkeep.keep.local import inside_work_tree
from soulkeep.keep.lock import exclusive
from soulkeep.keep.syncing.advance import advance
from soulkeep.receipts.message import Message
from soulkeep.rules.approval.records import NAMESPACE, Approval
from soulkeep.rules.change import Reader
from soulkeep.rules.judge import judge
from soulkeep.rules.staged import new_change
from soulkeep.text.safe import count, excerpt, listing, printable


def approve(reader: Reader, offer: Offer, key_file: str, why: str) -> tuple[str, str | None]:
    """Signs and commits. Returns the owner's name and the commit, unless git has yet to make it."""
    repository = reader.repository
    tips = offer.pending_parents or [offer.head]
    number = 1 + max((one.number for tip in tips for one in approvals_at(reader, tip)), default=0)
    changes = [(*step.part, step.old.digest, step.new.digest) for step in offer.steps]
    name = offer.proposal.name if offer.proposal else ""
    approval = Approval(number, int(time.time()), why, name, changes)
    # Outside the lock, since a passphrase can take a while.
    approval = approval._replace(signature=sign(approval.payload, NAMESPACE, key_file))
    owner = signer(approval.payload, approval.signature, NAMESPACE, offer.owners)
    if owner is None:
        hint = f"The owners are: {listing(list(offer.owners), 8)}. Pass one's key with --key."
        raise RefusalError(f"{key_file} is not an owner's key, so nothing was approved", hint)
    with exclusive(repository):
        if offer.pending_parents:
            _stage(repository, approval)
            return owner, None
        head = ready_head(repository)
        tree = _with_record(
            repository, _onto_head(reader, offer, head), approval.path, approval.serialise()
        )
        paths = list(dict.fromkeys(delta.path for delta in offer.shown))
        reason = f"{why} (approved by {excerpt(owner, 80)})"
        lines = [f"Disclosure: {printable(path)}: {reason}" for path in paths]
        commit = _land(reader, head, tree, "\n".join([_subject(paths), "", *lines, ""]))
        if offer.proposal:
            _delete_branches(repository, offer.proposal)
    return owner, commit


def _stage(repository: Repository, approval: Approval) -> None:
    write_atomically(inside_work_tree(repository, approval.path), approval.serialise())
    stage(repository, [approval.path], "--force")


def _delete_branches(repository: Repository, proposal: Proposal) -> None:
    for ref in proposal.refs:
        if ref.startswith("refs/heads/") and ref != f"refs/heads/{repository.branch()}":
            with suppress(GitError):
                write(repository, "update-ref", "-d", ref, proposal.commit)


def _subject(paths: list[str]) -> str:
    subject = f"Approve the change to {', '.join(paths)}"
    # A file's name can read like a claim.
    is_plain = paths and len(subject) <= 72 and subject.isprintable() and not Message(subject).claim
    return subject if is_plain else f"Approve a change to {count(len(paths), 'file')}"


def _onto_head(reader: Reader, offer: Offer, head: str) -> str:
    """A backup may have committed while the owner was reading. Other files do not matter."""
    repository = reader.repository
    before, now = repository.tree_of(offer.head), repository.tree_of(head)
    moved = {delta.path for delta in diff_trees(reader.objects, before, now)}
    if clash := sorted(moved.intersection(delta.path for delta in offer.shown)):
        raise SoulkeepError(f"{listing(clash)} was committed meanwhile", "Run approve again.")
    deltas = diff_trees(reader.objects, before, offer.tree)
    return tree_of_entries(repository, {delta.path: delta.new for delta in deltas}, now)


def reject(repository: Repository, proposal: Proposal, why: str) -> str:
    """The branch stays, and the answer is tracked, so that it reaches the agent's machine."""
    if proposal.status == APPROVED:
        hint = "To take it back, edit the file and run `soulkeep approve PATH`."
        raise SoulkeepError(f"{proposal.name} is applied already", hint)
    fields = {
        "version": REJECTION_VERSION,
        "proposal": proposal.name,
        "commit": proposal.commit,
        "time": int(time.time()),
        "why": why,
    }
    path, data = f"{REJECTIONS_FOLDER}{proposal.name}.json", json.dumps(fields, indent=2) + "\n"
    with exclusive(repository):
        head = ready_head(repository)
        tree = _with_record(repository, repository.objects.commit(head).tree, path, data.encode())
        return _land(
            Reader(repository), head, tree, f"chore: reject proposal {proposal.commit[:7]}\n"
        )


def _with_record(repository: Repository, tree: str, path: str, data: bytes) -> str:
    entry = Entry(FILE_MODE, store(repository, "blob", data))
    return tree_of_entries(repository, {path: entry}, tree)


def _land(reader: Reader, head: str, tree: str, message: str) -> str:
    change = new_change(reader, [head], tree, message)
    if errors := judge(change).errors:
        raise RefusedError(errors, change.message)
    commit = commit_tree(reader.repository, tree, [head], message)
    if not advance(reader.repository, head, commit):
        raise SoulkeepError("another commit came in between", "`soulkeep save` finishes this one.")
    return commit
