"""`secrets redact`: move values to the vault, and prepare history that is without them."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present, sync_folder
from soulkeep.git.blob_search import BlobSearch
from soulkeep.git.history import first_parent_deltas, graph_between, object_kinds
from soulkeep.git.objects import NO_LIMIT, SYMLINK_MODE, TREE_MODE, Entry, UnreadableObjectError
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.process import encode_path
from soulkeep.git.refs import local_tips
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import ignored_paths
from soulkeep.git.write import index_entries, set_index_entries, store
from soulkeep.history.leaks import Leak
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
    redact,
    redact_file,
    variable_name,
)
from soulkeep.workspace.paths import contains
from soulkeep.workspace.workspace import Workspace

_OWNER_ONLY = 0o600
_UNGUESSABLE_LENGTH = 20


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
    exclude, rule = os.path.join(repository.common_dir, "info", "exclude"), f"/{VAULT_PATH}"
    if rule.encode() not in (read_if_present(exclude) or b"").splitlines():
        os.makedirs(os.path.dirname(exclude), exist_ok=True)
        with open(exclude, "ab") as file:
            file.write(f"\n{rule}\n".encode())
    if not ignored_paths(repository, [VAULT_PATH]):
        raise SoulkeepError(
            f"a `!` rule in .gitignore lets git see {VAULT_PATH}, so no secret can go there",
            f"Add the line {rule} at the end of .gitignore.",
        )


_SHORT_ID = 7
_CITED_ID = re.compile(rb"\b[0-9a-f]{7,64}\b")
# A signature would not hold for the copy.
_SIGNED_HEADER = re.compile(rb"\n(?:gpgsig|gpgsig-sha256|mergetag) .*(?:\n .*)*")
_TAG_SIGNATURE = re.compile(rb"^-----BEGIN (?:\w+ SIGNATURE|SIGNED MESSAGE)-----$(?s:.*)", re.M)


class Switch(NamedTuple):
    ref: str
    new: str
    old: str


def redact_blob(
    repository: Repository, search: BlobSearch, path: str, entry: Entry, marks: Mapping[str, str]
) -> bytes | None:
    """Return the blob with pointers for the values in `marks`, or None if it has none of them.

    Raises CannotRedactError for one that must not be rewritten.
    """
    if not marks or not search.holding(entry, marks):
        return None
    if entry.mode == SYMLINK_MODE:
        raise CannotRedactError(LINK)
    data = repository.objects.read(entry.id, NO_LIMIT)
    clean = redact_file(path, data, marks)
    return None if clean == data else clean


class CleanCopy:
    """Copies unpushed commits. `marks` has each value to take out, and its pointer's mark."""

    def __init__(
        self, repository: Repository, search: BlobSearch, marks: Mapping[str, str]
    ) -> None:
        self._repository = repository
        self._search = search
        self._marks = marks
        # The id of each object's copy, which is its own where nothing had to change.
        self._copies: dict[str, str] = {}
        # By name too: the same content may be a note here and a script there.
        self._files: dict[tuple[str, Entry], str] = {}
        self._rewritten: dict[str, str] = {}
        # By path, each file that stays as it is: why, and the first commit where it holds a value.
        self.left: dict[str, tuple[str, str]] = {}

    def make(self, pushed: Sequence[str], dry_run: bool = False) -> list[Switch]:
        """Store the copy, and return the refs to switch. A dry run only fills `left`."""
        tips = local_tips(self._repository)
        graph = graph_between(self._repository, list(tips.values()), pushed)
        for commit_id, deltas in first_parent_deltas(self._repository, graph, list(graph)):
            for path, _, entry in deltas or ():
                if entry:
                    self._copy_file(commit_id, path, entry, dry_run)
        if dry_run:
            return []
        for commit_id in graph:
            self._copy_commit(commit_id)
        kinds = object_kinds(self._repository, tips.values())
        switches = (
            Switch(ref, self._copy_target(tip, kinds.get(tip, "")), tip)
            for ref, tip in tips.items()
        )
        return [switch for switch in switches if switch.new != switch.old]

    def _copy_file(self, commit_id: str, path: str, entry: Entry, dry_run: bool) -> None:
        key = path.rpartition("/")[2], entry
        if key not in self._files:
            try:
                clean = redact_blob(self._repository, self._search, path, entry, self._marks)
            except CannotRedactError as error:
                self.left.setdefault(path, (str(error), commit_id))
                return
            is_same = clean is None or dry_run
            self._files[key] = (
                entry.id if is_same else store(self._repository, "blob", clean or b"")
            )

    def _copy_tree(self, tree: str) -> str:
        if tree not in self._copies:
            data = copy = self._read(tree)
            for name, entry in self._repository.objects.differing_entries(tree, None).items():
                mode, old = entry
                new = (
                    self._copy_tree(old)
                    if mode == TREE_MODE
                    else self._files.get((name, entry), old)
                )
                if new != old:
                    row = b"%s %s\0" % (mode.encode(), encode_path(name))
                    copy = copy.replace(row + bytes.fromhex(old), row + bytes.fromhex(new))
            self._keep(tree, "tree", data, copy)
        return self._copies[tree]

    def _copy_commit(self, commit_id: str) -> None:
        commit = self._repository.objects.commit(commit_id)
        self._copy_tree(commit.tree)
        if self._copy_record(commit_id, "commit") != commit_id:
            self._rewritten[commit_id[:_SHORT_ID]] = commit_id

    def _copy_target(self, object_id: str, kind: str) -> str:
        if kind == "tag":
            fields = self._read(object_id).split(None, 4)
            self._copy_target(fields[1].decode(), fields[3].decode())
            return self._copy_record(object_id, kind)
        return self._copies.get(object_id, object_id)

    def _copy_record(self, object_id: str, kind: str) -> str:
        """A commit or a tag: ids in a header, then a message."""
        data = self._read(object_id)
        header, gap, message = data.partition(b"\n\n")
        header = re.sub(rb"(?m)^(tree|parent|object) (\w+)$", self._follow_link, header)
        message = _CITED_ID.sub(
            self._follow_citation, redact(message, self._marks, "", self._marks)
        )
        if header + gap + message == data:
            return object_id
        message = _TAG_SIGNATURE.sub(b"", message) if kind == "tag" else message
        self._keep(object_id, kind, data, _SIGNED_HEADER.sub(b"", header) + gap + message)
        return self._copies[object_id]

    def _follow_link(self, match: re.Match[bytes]) -> bytes:
        old = match[2].decode()
        return match[1] + b" " + self._copies.get(old, old).encode()

    def _follow_citation(self, match: re.Match[bytes]) -> bytes:
        """Receipts and `Settles:` lines go on naming the commit that they meant."""
        cited = match[0].decode()
        old = self._rewritten.get(cited[:_SHORT_ID], "")
        return self._copies[old][: len(cited)].encode() if old.startswith(cited) else match[0]

    def _read(self, object_id: str) -> bytes:
        return self._repository.objects.read(object_id, NO_LIMIT)

    def _keep(self, object_id: str, kind: str, data: bytes, copy: bytes) -> None:
        self._copies[object_id] = object_id if copy == data else store(self._repository, kind, copy)


IN_ITS_NAME = "has it in its name"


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
    """With neither `paths` nor `marks`, every secret that is not allowed."""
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

    return [
        credential
        for credential in found
        if credential.first.fingerprint in marks or is_meant(credential)
    ]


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
