"""Recording that the owner has seen an inbox."""

import os
import time
from contextlib import suppress

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.files import write_atomically
from soulkeep.git.repository import Repository
from soulkeep.git.signatures import sign, signer, signing_key
from soulkeep.git.write import commit
from soulkeep.history.acknowledgements import NAMESPACE, Acknowledgement, Acknowledgements
from soulkeep.history.inbox import Inbox
from soulkeep.keep.committing import require_no_operation
from soulkeep.keep.local import inside_work_tree
from soulkeep.keep.local_state import changing, read_state
from soulkeep.keep.lock import exclusive
from soulkeep.text.safe import listing
from soulkeep.workspace.policy import POLICY_PATH

_LOOKS = "review.json"
_ALL_WORKSPACES = ""


def remember_look(repository: Repository, inbox: Inbox) -> None:
    """Where it cannot be kept, `--ack` shows the inbox again."""
    if repository.top and inbox.init:
        with suppress(OSError, SoulkeepError), changing(repository, _LOOKS) as looks:
            looks[inbox.workspace or _ALL_WORKSPACES] = inbox.tip.id


def last_look(repository: Repository, workspace: str | None) -> str | None:
    """The newest commit that `review` showed here, unless that was acknowledged."""
    shown = read_state(repository, _LOOKS).get(workspace or _ALL_WORKSPACES)
    return shown if isinstance(shown, str) else None


def forget_look(repository: Repository, workspace: str | None) -> None:
    with changing(repository, _LOOKS) as looks:
        looks.pop(workspace or _ALL_WORKSPACES, None)


def acknowledge(repository: Repository, inbox: Inbox, key: str | None) -> Acknowledgement:
    """Commits the record alone, whatever else is staged or unsaved."""
    head = repository.head()
    if not inbox.init or not head:
        raise SoulkeepError("soulkeep is not set up here", "Run `soulkeep init` first.")
    record = Acknowledgement(inbox.tip.id, int(time.time()), inbox.workspace, inbox.steps)
    # Before the lock: a passphrase can take long, and backups wait for the lock.
    record = _signed(repository, head, record, key)
    with exclusive(repository):
        require_no_operation(repository)
        location = inside_work_tree(repository, record.path)
        is_new = not os.path.lexists(location)
        write_atomically(location, record.stored)
        try:
            commit(
                repository, f"chore: acknowledge review up to {record.commit[:7]}", [record.path]
            )
        except SoulkeepError:
            if is_new:
                os.unlink(location)
            raise
    return record


def _signed(
    repository: Repository, head: str, record: Acknowledgement, key: str | None
) -> Acknowledgement:
    owners = Acknowledgements(repository, head).owners
    if not owners:
        if key:
            hint = f"List your public key under `owners` in {POLICY_PATH}, or leave out --key."
            raise SoulkeepError("the policy lists no owners, so no signature could count", hint)
        return record
    key_file = signing_key(repository, key, owners)
    signature = sign(record.payload, NAMESPACE, key_file)
    if not (by := signer(record.payload, signature, NAMESPACE, owners)):
        hint = f"Only {listing(list(owners))} can acknowledge. Pass their key with --key."
        raise RefusalError(f"{key_file} is not an owner's key", hint)
    return record._replace(signature=signature, by=by)
