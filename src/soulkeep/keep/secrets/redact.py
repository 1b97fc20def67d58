"""`secrets redact`: move values to the vault, and prepare history that is without them."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import Entry
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.repository import Repository
from soulkeep.git.storing import index_entries, set_index_entries, store
from soulkeep.history.leaks import LeakSearch
from soulkeep.keep.lock import exclusive
from soulkeep.keep.secrets.clean_copy import CleanCopy, Switch
from soulkeep.keep.secrets.inventory import (
    PUSHED,
    STAGED,
    UNPUSHED,
    WORKING,
    Credential,
    pushed_tips,
    take_inventory,
    working_files,
)
from soulkeep.keep.secrets.replacing import edit_file
from soulkeep.keep.secrets.vault import deposit
from soulkeep.text.codec import decode
from soulkeep.text.redaction import CannotRedactError, redact
from soulkeep.workspace.layout import contains
from soulkeep.workspace.policy import Policy
from soulkeep.workspace.policy_store import PolicyStore


@dataclass
class Redaction:
    chosen: list[Credential]
    changed: list[str] = field(default_factory=list)
    # Files that hold a chosen value, but were not among the paths given.
    elsewhere: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    recipe: list[Switch] = field(default_factory=list)


def redact_secrets(repository: Repository, paths: Sequence[str], marks: Sequence[str]) -> Redaction:
    """With neither `paths` nor `marks`, every secret that is not allowed."""
    repository.require_work_tree()
    outcome = Redaction(_choose(repository, take_inventory(repository), paths, marks))
    local = [one for one in outcome.chosen if one.is_in(WORKING, STAGED, UNPUSHED)]
    if not local:
        return outcome
    policy = PolicyStore(repository).committed()
    search = LeakSearch(repository, policy)
    values = {one.first.value for one in local}
    anywhere = {one.first.value for one in local if not paths or one.first.fingerprint in marks}

    def values_for(path: str) -> Collection[str]:
        return values if _is_within(path, paths) else anywhere

    with exclusive(repository):
        deposit(repository, [one.first for one in local])
        for path in _files_with(repository, policy, values):
            _redact_file(repository, path, values_for(path), outcome)
        entries = {}
        tree = repository.tree_of(repository.head())
        for path, entry in index_entries(repository).items():
            data = search.content(tree, path, entry) if values_for(path) else b""
            # A file that cannot be redacted is reported for its working copy or its commit.
            with suppress(CannotRedactError):
                if (clean := redact(data, values_for(path))) != data:
                    entries[path] = Entry(entry.mode, store(repository, "blob", clean))
        set_index_entries(repository, entries)
        outcome.changed = sorted({*outcome.changed, *entries})
        outcome.elsewhere = sorted(
            {
                leak.path
                for one in local
                for stage, leak in one.places
                if stage == WORKING and leak.path and leak.value not in values_for(leak.path)
            }
        )
        unsent = [one for one in local if one.is_in(UNPUSHED) and not one.is_in(PUSHED)]
        if unsent:
            _prepare_recipe(repository, search, {one.first.value for one in unsent}, outcome)
    return outcome


def _choose(
    repository: Repository, found: list[Credential], paths: Sequence[str], marks: Sequence[str]
) -> list[Credential]:
    """An allowed value is taken only when its fingerprint is given."""
    places = [leak.path for one in found for _, leak in one.places if leak.path]
    for path in paths:
        location = os.path.join(repository.work_tree, path)
        if os.path.islink(location):
            raise SoulkeepError(f"{path} is a link, which redact never follows")
        if not os.path.exists(location) and not any(_is_within(one, [path]) for one in places):
            raise SoulkeepError(
                f"{path} is neither a file nor a fingerprint", "`soulkeep secrets` lists both."
            )

    def is_meant(one: Credential) -> bool:
        in_paths = any(leak.path and _is_within(leak.path, paths) for _, leak in one.places)
        return not one.allowed and (in_paths or not (paths or marks))

    return [one for one in found if one.first.fingerprint in marks or is_meant(one)]


def _is_within(path: str, folders: Sequence[str]) -> bool:
    return any(contains(folder, path) for folder in folders)


def _files_with(repository: Repository, policy: Policy, values: Collection[str]) -> list[str]:
    texts = ((path, decode(data)) for path, data in working_files(repository, policy))
    return [path for path, text in texts if any(value in text for value in values)]


def _redact_file(
    repository: Repository, path: str, values: Collection[str], outcome: Redaction
) -> None:
    try:
        if edit_file(os.path.join(repository.work_tree, path), lambda data: redact(data, values)):
            outcome.changed.append(path)
    except CannotRedactError as error:
        outcome.problems.append(f"{path} {error}, so it is unchanged. Take the value out yourself.")
    except OSError as error:
        outcome.problems.append(f"{path} is unchanged: {error.strerror}.")


def _prepare_recipe(
    repository: Repository, search: LeakSearch, values: Collection[str], outcome: Redaction
) -> None:
    if operation := operation_in_progress(repository):
        outcome.problems.append(
            f"Unpushed commits hold it too. Finish the {operation}, then run this again."
        )
        return
    try:
        outcome.recipe = CleanCopy(repository, search, values).make(pushed_tips(repository))
    except CannotRedactError as error:
        outcome.problems.append(f"There is no recipe: {error}. Revoke the secret, and allow it.")
        return
    if not outcome.recipe:
        outcome.problems.append("A tag points to a file that holds it. Delete that tag.")
