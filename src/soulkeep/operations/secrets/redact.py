"""`secrets redact`: move values to the vault, and prepare history that is without them."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from soulkeep.errors import SoulkeepError
from soulkeep.files import sync_folder
from soulkeep.git.blob_search import BlobSearch
from soulkeep.git.history import graph_between
from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import exclude, ignored_paths
from soulkeep.git.write import index_entries, set_index_entries, store
from soulkeep.history.leaks import Leak
from soulkeep.operations.secrets.clean_copy import CleanCopy, Switch, redact_blob
from soulkeep.operations.secrets.inventory import (
    PUSHED,
    STAGED,
    UNPUSHED,
    WORKING,
    Credential,
    SkippedFile,
    edit_file,
    is_own_file,
    take_inventory,
    working_files,
)
from soulkeep.operations.write_lock import exclusive
from soulkeep.text.safe import printable
from soulkeep.text.secrets.redaction import (
    LINK,
    VAULT_PATH,
    CannotRedactError,
    redact_file,
    variable_name,
)
from soulkeep.workspace.paths import contains
from soulkeep.workspace.workspace import Workspace

_OWNER_ONLY = 0o600
_UNGUESSABLE_LENGTH = 20
IN_ITS_NAME = "has it in its name"


def deposit(repository: Repository, leaks: Sequence[Leak]) -> dict[str, str]:
    """Put the values on disk and out of git's sight. Return the mark that names each."""
    top = repository.work_tree
    location = os.path.join(top, VAULT_PATH)
    if os.path.lexists(location) and not is_own_file(top, VAULT_PATH):
        raise SoulkeepError(f"{VAULT_PATH} is not a regular file", "Move it out of the way.")
    _ensure_ignored(repository)
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(location, flags, _OWNER_ONLY), "r+b", buffering=0) as file:
        os.chmod(location, _OWNER_ONLY)
        existing = file.readall()
        marks = {leak.value: _mark(leak, existing) for leak in leaks}
        addition = b"".join(_entry(leak, marks[leak.value], existing) for leak in leaks)
        if addition and existing and not existing.endswith(b"\n"):
            addition = b"\n" + addition
        try:
            while addition:
                addition = addition[file.write(addition) :]
            os.fsync(file.fileno())
        except OSError as error:
            # Half an entry would leave a quote open, and spoil those after it.
            file.truncate(len(existing))
            raise SoulkeepError(f"cannot write {VAULT_PATH}: {error.strerror}") from error
    sync_folder(top)
    return marks


def _mark(leak: Leak, existing: bytes) -> str:
    """Pointers get pushed, and guesses at a password could be tried against its fingerprint."""
    if "password" not in leak.kind and len(leak.value) >= _UNGUESSABLE_LENGTH:
        return leak.fingerprint
    entry = rf"(?m)^{variable_name('([0-9a-f]{16})')}={re.escape(shlex.quote(leak.value))}$"
    earlier = re.findall(entry, existing.decode("utf-8", "replace"))
    return next((mark for mark in earlier if mark != leak.fingerprint), os.urandom(8).hex())


def _entry(leak: Leak, mark: str, existing: bytes) -> bytes:
    line = f"\n{variable_name(mark)}={shlex.quote(leak.value)}\n".encode()
    origin = printable(f"# {leak.kind}, from {leak.path or 'a message'}")
    return b"" if line in b"\n" + existing + b"\n" else origin.encode() + line


def _ensure_ignored(repository: Repository) -> None:
    if repository.tracked(VAULT_PATH):
        raise SoulkeepError(
            f"git tracks {VAULT_PATH}, so no secret can go there",
            f"Run `git rm --cached {VAULT_PATH}`, and commit that.",
        )
    # Even where .gitignore covers it: that rule goes when an older branch is checked out.
    exclude(repository, [os.path.join(repository.work_tree, VAULT_PATH)], ())
    if not ignored_paths(repository, [VAULT_PATH]):
        raise SoulkeepError(
            f"a `!` rule in .gitignore lets git see {VAULT_PATH}, so no secret can go there",
            f"Add the line /{VAULT_PATH} at the end of .gitignore.",
        )


@dataclass
class Redaction:
    """What `secrets redact` did, or in a dry run would do, and what it left."""

    chosen: list[Credential]
    skipped: list[SkippedFile]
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
    workspace: Workspace, paths: Sequence[str], marks: Sequence[str], dry_run: bool = False
) -> Redaction:
    """Move secrets to the vault: with neither `paths` nor `marks`, all that are not allowed."""
    repository = workspace.repository
    repository.require_work_tree()
    found, skipped, pushed = take_inventory(workspace)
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
    places = [leak.path for credential in found for _, leak in credential.places if leak.path]
    for path in paths:
        location = os.path.join(repository.work_tree, path)
        if os.path.islink(location):
            raise SoulkeepError(f"{path} is a link, which redact never follows")
        if not os.path.exists(location) and not any(_is_within(place, [path]) for place in places):
            raise SoulkeepError(
                f"{path} is neither a file nor a fingerprint", "`soulkeep secrets` lists both."
            )

    def is_meant(credential: Credential) -> bool:
        in_paths = any(leak.path and _is_within(leak.path, paths) for _, leak in credential.places)
        return not credential.allowed and (in_paths or not (paths or marks))

    return [secret for secret in found if secret.first.fingerprint in marks or is_meant(secret)]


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
