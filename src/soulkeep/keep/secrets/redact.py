"""`secrets redact`: move values to the vault, and prepare history that is without them."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.git.blob_search import BlobSearch
from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.reach import graph_between
from soulkeep.git.repository import Repository
from soulkeep.git.storing import index_entries, set_index_entries, store
from soulkeep.keep.lock import exclusive
from soulkeep.keep.secrets.clean_copy import CleanCopy, Switch, redact_blob
from soulkeep.keep.secrets.inventory import (
    PUSHED,
    STAGED,
    UNPUSHED,
    WORKING,
    Credential,
    Skipped,
    take_inventory,
    working_files,
)
from soulkeep.keep.secrets.replacing import edit_file
from soulkeep.keep.secrets.vault import deposit
from soulkeep.text.redaction import LINK, CannotRedactError, redact_file
from soulkeep.workspace.layout import contains

IN_ITS_NAME = "has it in its name"


@dataclass
class Redaction:
    """What `secrets redact` did, or in a dry run would do, and what it left."""

    chosen: list[Credential]
    skipped: list[Skipped]
    dry_run: bool
    # For each value, the mark in the name of its variable.
    marks: dict[str, str] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    # Files that hold a chosen value, but were not among the paths given.
    elsewhere: list[str] = field(default_factory=list)
    # By path, why a working or staged file that holds a value stays as it is.
    left: dict[str, str] = field(default_factory=dict)
    # The same for unpushed commits, with the first that holds the value there.
    left_in_commits: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Where a soft reset undoes all of those commits and no pushed one.
    reset_to: str | None = None
    problems: list[str] = field(default_factory=list)
    recipe: list[Switch] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        """Whether nothing is left that the recipe does not take out."""
        return not (self.left or self.left_in_commits or self.problems)


def redact_secrets(
    repository: Repository, paths: Sequence[str], marks: Sequence[str], dry_run: bool = False
) -> Redaction:
    """With neither `paths` nor `marks`, every secret that is not allowed."""
    repository.require_work_tree()
    found, skipped, pushed = take_inventory(repository)
    outcome = Redaction(_choose(repository, found, paths, marks), skipped, dry_run)
    local = [secret for secret in outcome.chosen if secret.is_in(WORKING, STAGED, UNPUSHED)]
    if not local:
        return outcome
    search = BlobSearch(repository)
    firsts = [secret.first for secret in local]
    with nullcontext() if dry_run else exclusive(repository):
        if dry_run:
            outcome.marks = {leak.value: leak.fingerprint for leak in firsts}
        else:
            outcome.marks = deposit(repository, firsts)
        anywhere = {
            leak.value: outcome.marks[leak.value]
            for leak in firsts
            if not paths or leak.fingerprint in marks
        }

        def marks_for(path: str) -> Mapping[str, str]:
            return outcome.marks if _is_within(path, paths) else anywhere

        for path in working_files(repository)[0]:
            _redact_file(repository, search, path, marks_for(path), outcome)
        entries = {}
        for path, entry in index_entries(repository).items():
            if clean := _redacted_entry(repository, search, path, entry, marks_for(path), outcome):
                entries[path] = clean
        if not dry_run:
            set_index_entries(repository, entries)
        outcome.changed = sorted({*outcome.changed, *entries})
        _note_other_places(local, marks_for, outcome)
        unsent = {
            secret.first.value: outcome.marks[secret.first.value]
            for secret in local
            if secret.is_in(UNPUSHED) and not secret.is_in(PUSHED)
        }
        if unsent:
            _prepare_recipe(repository, CleanCopy(repository, search, unsent), pushed, outcome)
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


def _redact_file(
    repository: Repository,
    search: BlobSearch,
    path: str,
    marks: Mapping[str, str],
    outcome: Redaction,
) -> None:
    def edit(data: bytes) -> bytes:
        return redact_file(path, data, marks)

    location = os.path.join(repository.work_tree, path)
    holds_one = False
    # The inventory names a file that cannot be read.
    with suppress(OSError):
        holds_one = bool(marks and search.holding(location, marks))
    if not holds_one:
        return
    try:
        if os.path.islink(location):
            raise CannotRedactError(LINK)
        if outcome.dry_run:
            data = Path(location).read_bytes()
            is_changed = edit(data) != data
        else:
            is_changed = edit_file(location, edit)
    except CannotRedactError as error:
        outcome.left[path] = str(error)
    except OSError as error:
        outcome.problems.append(f"{path} is unchanged: {error.strerror}.")
    else:
        outcome.changed += [path] * is_changed


def _redacted_entry(
    repository: Repository,
    search: BlobSearch,
    path: str,
    entry: Entry,
    marks: Mapping[str, str],
    outcome: Redaction,
) -> Entry | None:
    try:
        clean = redact_blob(repository, search, path, entry, marks)
    except CannotRedactError as error:
        outcome.left.setdefault(path, str(error))
        return None
    except UnreadableObjectError:
        # The inventory names it.
        return None
    if clean is None:
        return None
    return entry if outcome.dry_run else Entry(entry.mode, store(repository, "blob", clean))


def _note_other_places(
    local: list[Credential], marks_for: Callable[[str], Mapping[str, str]], outcome: Redaction
) -> None:
    elsewhere = set()
    for stage, leak in (place for secret in local for place in secret.places):
        if leak.path and stage == WORKING and leak.value not in marks_for(leak.path):
            elsewhere.add(leak.path)
        elif leak.path and leak.in_name and stage == WORKING:
            outcome.left[leak.path] = IN_ITS_NAME
        elif leak.path and leak.in_name and stage == UNPUSHED and leak.commit:
            outcome.left_in_commits.setdefault(leak.path, (IN_ITS_NAME, leak.commit))
    outcome.elsewhere = sorted(elsewhere)


def _prepare_recipe(
    repository: Repository, copy: CleanCopy, pushed: Sequence[str], outcome: Redaction
) -> None:
    if operation := operation_in_progress(repository):
        outcome.problems.append(
            f"Unpushed commits hold it too. Finish the {operation}, then run this again."
        )
        return
    try:
        outcome.recipe = copy.make(pushed, outcome.dry_run)
    except CannotRedactError as error:
        outcome.problems.append(f"There is no recipe: a message {error}. Revoke it, and allow it.")
        return
    outcome.left_in_commits |= copy.left
    if commits := {commit for _, commit in outcome.left_in_commits.values()}:
        outcome.reset_to = _reset_target(repository, commits, pushed)
    elif not outcome.recipe and not outcome.dry_run:
        outcome.problems.append("A tag points to a file that holds it. Delete that tag.")


def _reset_target(repository: Repository, commits: set[str], pushed: Sequence[str]) -> str | None:
    """Find the parent of the oldest of `commits`, if all lie on a straight line behind HEAD."""
    commit = repository.head()
    unpushed = graph_between(repository, [commit], pushed) if commit else {}
    while commit and commits and len(unpushed.get(commit, ())) == 1:
        commits.discard(commit)
        commit = unpushed[commit][0]
    return None if commits else commit
