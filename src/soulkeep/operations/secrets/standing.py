"""The secrets that stand in a repository's files now, however long ago they were added."""

import json
import os
import shlex
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache, cached_property, partial
from itertools import tee
from typing import TYPE_CHECKING, Any, NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import file_signature
from soulkeep.git.blob_search import Source, unsearched_mark
from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import encrypted_paths, uncommitted_paths
from soulkeep.health.diagnosis import Concern
from soulkeep.history.leaks import LeakSearch, Unsearched, leaks_in_names
from soulkeep.operations.secrets.inventory import is_own_file
from soulkeep.rules.model import Harm
from soulkeep.rules.secret import SECRET, is_unsearched
from soulkeep.text.safe import count, listing
from soulkeep.text.secrets import mask
from soulkeep.workers import in_workers, stop_if_cancelled
from soulkeep.workspace.paths import package_folder
from soulkeep.workspace.policy import OFF
from soulkeep.workspace.store import CacheFile
from soulkeep.workspace.workspace import Workspace

if TYPE_CHECKING:
    from soulkeep.history.timeline import Timeline

# The kind of concern for a secret that has left the files, but not history.
NOT_REVOKED = "secret-not-revoked"
REVOKE_ALL = 'soulkeep secrets allow --all --revoked -m "<why>"'

_MOST_MARKS = 20
# In seconds: of searching before the rest is estimated, and of such a rest.
_PATIENCE, _WORTH_WORKERS = 0.03, 0.2
_AT_ONCE = 16
# What a search found, as the cache has it: secrets without their values, and what it left out.
_Rows = list[list[Any]]


class StandingSecret(NamedTuple):
    """A credential in one file. Its value is not kept."""

    fingerprint: str
    kind: str
    path: str
    line: int | None
    # Whether a commit has it in this file, so that taking it out does not make it safe.
    is_committed: bool = True


class StandingSecrets(NamedTuple):
    """The secrets that the policy does not allow, and the files that may hide more."""

    # In the last commit, or in a working file that git does not ignore.
    found: list[StandingSecret]
    # Gone from the files since `init`, but still in history and not revoked.
    unrevoked: list[StandingSecret]
    unsearched: list[Unsearched]

    def concerns(self) -> list[Concern]:
        """At most one concern for each way forward, in the order in which to take them."""
        known = [*self.found, *self.unrevoked]
        committed = {secret.fingerprint for secret in known if secret.is_committed}
        own = {secret.fingerprint for secret in known if not package_folder(secret.path)}
        new = [secret for secret in self.found if secret.fingerprint not in committed]
        old = [secret for secret in self.found if secret.fingerprint in committed]
        # These come first, or the answer for all the others would call them revoked.
        samples = [secret for secret in old if secret.fingerprint not in own]
        real = [secret for secret in old if secret.fingerprint in own]
        allow = f'soulkeep secrets allow {_shortest_names(samples)} -m "<why>"'
        revoke = (
            "`soulkeep secrets` lists them. For any never pushed, run `soulkeep secrets redact`. "
            "Revoke the rest at their issuers, and then say so"
        )
        groups = (
            (SECRET.id, new, "{} in {}, not committed", "soulkeep secrets redact"),
            (
                SECRET.id,
                samples,
                "{} in installed packages: {}. If they are samples, say so",
                allow,
            ),
            (SECRET.id, real, f"{{}} in {{}}. {revoke}", REVOKE_ALL),
            (NOT_REVOKED, self.unrevoked, f"{{}} left {{}}, but not history. {revoke}", REVOKE_ALL),
        )
        concerns = []
        for kind, secrets, message, fix in groups:
            if paths := list(dict.fromkeys(secret.path for secret in secrets)):
                number = count(len({secret.fingerprint for secret in secrets}), "secret")
                concerns.append(
                    Concern(kind, paths[0], message.format(number, listing(paths)), fix)
                )
        return concerns


def _shortest_names(samples: Sequence[StandingSecret]) -> str:
    """Arguments for `secrets allow`: a few fingerprints, or else the packages' folders."""
    marks = sorted({secret.fingerprint for secret in samples})
    folders = sorted({f"./{package_folder(secret.path)}" for secret in samples})
    return shlex.join(marks if len(marks) <= _MOST_MARKS else folders)


def standing_secrets(workspace: Workspace, timeline: "Timeline | None" = None) -> StandingSecrets:
    """Search every file of the last commit, and each uncommitted one. Each blob is searched once.

    With the `timeline` of the last commit, it also finds those that only history still holds.
    """
    repository, policy = workspace.repository, workspace.policies.committed()
    if SECRET.severity(policy) == OFF:
        return StandingSecrets([], [], [Unsearched(".", "is under a policy with `secret: off`")])
    search, allowed = _CachedSearch(workspace), set(policy.allowed_secrets)
    found, unsearched = search.tree(repository.tree_of(workspace.head))
    known = {(secret.fingerprint, secret.path) for secret in found}
    in_files, skipped = search.uncommitted()
    found += [secret for secret in in_files if (secret.fingerprint, secret.path) not in known]
    earlier = list(_since_init(timeline, search)) if timeline else []
    search.save()
    in_history = {secret.fingerprint for secret in earlier}
    found = [
        secret._replace(is_committed=secret.is_committed or secret.fingerprint in in_history)
        for secret in found
        if secret.fingerprint not in allowed
    ]
    # What the agent reads comes before what it only keeps.
    found.sort(key=lambda secret: (workspace.layout.place(secret.path) is None, secret.path))
    allowed.update(secret.fingerprint for secret in found)
    return StandingSecrets(
        found,
        [secret for secret in earlier if secret.fingerprint not in allowed],
        [
            file
            for file in dict.fromkeys([*unsearched, *skipped])
            if unsearched_mark(file.path) not in allowed
        ],
    )


def _since_init(timeline: "Timeline", search: "_CachedSearch") -> Iterator[StandingSecret]:
    if timeline.init:
        yield from search.tree(timeline.init.tree)[0]
    for record in timeline.records.values():
        for finding in record.findings:
            is_leak = finding.harm is Harm.SECRET and not is_unsearched(finding)
            if is_leak and finding.fingerprint and timeline.is_since_init(record):
                place = finding.path or f"the message of {record.id[:7]}"
                yield StandingSecret(finding.fingerprint, "credential", place, finding.line)


class _CachedSearch:
    """Searches trees and working files, and remembers the answer for each blob and tree."""

    def __init__(self, workspace: Workspace) -> None:
        self._repository = workspace.repository
        self._search = LeakSearch(self._repository)
        self._trees_file = CacheFile(self._repository, "secrets", self._repository.top)
        self._stored = self._trees_file.read()
        self._used: dict[str, _Rows] = {}
        self._blobs_file = CacheFile(self._repository, "secret-blobs", shared=True)

    def save(self) -> None:
        """Keep the trees and files that were asked about, and no others."""
        if self._used != self._stored:
            self._trees_file.write(self._used)

    def tree(self, tree: str | None) -> tuple[list[StandingSecret], list[Unsearched]]:
        """Search the files of a tree."""
        if tree is None:
            return [], []
        return _parsed(self._recall(tree, partial(self._search_tree, tree)), True)

    def uncommitted(self) -> tuple[list[StandingSecret], list[Unsearched]]:
        """Search the working files that differ from the last commit."""
        top = self._repository.work_tree
        try:
            paths = [path for path in uncommitted_paths(self._repository) if is_own_file(top, path)]
            encrypted = encrypted_paths(self._repository, paths) if paths else set()
        except SoulkeepError as error:
            return [], [Unsearched(".", f"has changes that git cannot list: {error}")]
        rows = _names(paths)
        for path in (path for path in paths if path not in encrypted):
            location = os.path.join(top, path)
            search = partial(self._search_file, path, location)
            rows += self._recall(f"{file_signature(location)} {mask(path)}", search)
        return _parsed(rows, False)

    def _recall(self, key: str, search: Callable[[], _Rows]) -> _Rows:
        rows = self._used.get(key, self._stored.get(key))
        if rows is None:
            rows = search()
        if _is_lasting(rows):
            self._used[key] = rows
        return rows

    def _search_tree(self, tree: str) -> _Rows:
        try:
            files = {at.path: at.new for at in diff_trees(self._repository.objects, None, tree)}
        except UnreadableObjectError:
            return [[".", "has a folder that is missing from the object store", False]]
        rows: _Rows = _names(list(files))
        new: dict[str, _Rows] = {}
        blobs = [(path, entry) for path, entry in files.items() if entry]
        rows += (row for _, found in self._search_blobs(blobs, new) for row in found)
        self._keep(new)
        return rows

    @cached_property
    def _blobs(self) -> dict[str, _Rows]:
        return {key: rows for batch in self._blobs_file.read_log() for key, rows in batch.items()}

    def _search_blobs(
        self, files: Iterable[tuple[str, Entry]], new: dict[str, _Rows]
    ) -> Generator[tuple[str, _Rows], None, None]:
        """Yield each path with its rows, and put what is worth keeping into `new`."""
        files, ahead = tee(files)
        seen: dict[str, _Rows] = {}
        unknown = (entry for _, entry in ahead if entry.id not in self._blobs)
        with closing(self._search_in_turn(unknown)) as answers:
            for path, entry in files:
                while entry.id not in self._blobs and entry.id not in seen:
                    blob, found = next(answers)
                    seen[blob.id] = found
                    if _is_lasting(found):
                        self._blobs[blob.id] = new[blob.id] = found
                found = seen[entry.id] if entry.id in seen else self._blobs[entry.id]
                yield path, [[mask(path), *row] for row in found]

    def _search_in_turn(self, blobs: Iterator[Entry]) -> Generator[tuple[Entry, _Rows], None, None]:
        """Search here at first, and in workers once it is clear that there is much to do."""
        done, spent = 0, 0.0
        # Even listing the rest is wasted on a caller that stops early.
        rest: deque[Entry] = deque()
        while blob := rest.popleft() if rest else next(blobs, None):
            start = time.process_time()
            rows = self.blob_rows(blob)
            done, spent = done + 1, spent + time.process_time() - start
            yield blob, rows
            if spent > _PATIENCE:
                rest.extend(dict.fromkeys(blobs))
                if spent / done * len(rest) > _WORTH_WORKERS:
                    break
        else:
            return
        # A forked worker must not hold this process's pipes to git open.
        self._repository.objects.close()
        search = partial(_search_in_worker, self._repository.folder)
        with closing(in_workers(search, list(rest), _AT_ONCE)) as results:
            for rows in results:
                yield rest.popleft(), rows
        yield from ((blob, self.blob_rows(blob)) for blob in rest)

    def blob_rows(self, blob: Entry) -> _Rows:
        """Search one blob, whatever its path, without the cache."""
        stop_if_cancelled()
        return [row[1:] for row in self._search_file("", blob)]

    def _keep(self, blobs: Mapping[str, _Rows]) -> None:
        if blobs:
            self._blobs_file.append(json.dumps(blobs, separators=(",", ":")))
            with suppress(OSError):
                # Guesses at a password could be tried against its fingerprint.
                os.chmod(self._blobs_file.location() or "", 0o600)

    def _search_file(self, path: str, source: Source) -> _Rows:
        leaks = self._search.in_file(path, source)
        name = mask(path) if leaks or self._search.unsearched else path
        rows: _Rows = [[name, leak.fingerprint, leak.kind, leak.line] for leak in leaks]
        rows += ([name, gap.reason, gap.over_limit] for gap in self._search.unsearched)
        self._search.unsearched.clear()
        return rows


class TreeSecrets(_CachedSearch):
    """Searches one tree after another, reading only what differs and only as far as is asked."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._tree: str | None = None
        # The tree's files that are not known to be clean, and the secrets in their names.
        self._suspects: dict[str, tuple[Entry, _Rows]] = {}
        self.unsearched: list[str] = []

    def in_tree(
        self, tree: str, is_wanted: Callable[[str], bool]
    ) -> Generator[StandingSecret, None, None]:
        """Yield the secrets of the wanted files, by path, and note those left in `unsearched`."""
        if tree in self._stored:
            # Today's search has been through it.
            found, skipped = _parsed(self._stored[tree], True)
            self.unsearched = [file.path for file in skipped if is_wanted(file.path)]
            wanted = (secret for secret in found if is_wanted(secret.path))
            yield from sorted(wanted, key=lambda secret: secret.path)
            return
        deltas = diff_trees(self._repository.objects, self._tree, tree)
        self._tree, self.unsearched = tree, []
        has_named = bool(_names([path for path, _, entry in deltas if entry]))
        for path, _, entry in deltas:
            self._suspects.pop(path, None)
            if entry:
                self._suspects[path] = entry, _names([path]) if has_named else []
        new: dict[str, _Rows] = {}
        paths = filter(is_wanted, sorted(self._suspects))
        searched = self._search_blobs(((path, self._suspects[path][0]) for path in paths), new)
        try:
            for path, rows in searched:
                found, skipped = _parsed(self._suspects[path][1] + rows, True)
                if not (found or skipped):
                    del self._suspects[path]
                self.unsearched += (file.path for file in skipped)
                yield from found
        finally:
            searched.close()
            self._keep(new)


@cache
def _worker_search(folder: str) -> _CachedSearch:
    return _CachedSearch(Workspace(Repository(folder)))


def _search_in_worker(folder: str, blob: Entry) -> _Rows:
    return _worker_search(folder).blob_rows(blob)


def _names(paths: list[str]) -> _Rows:
    leaks = leaks_in_names(paths)
    return [[mask(leak.path or ""), leak.fingerprint, leak.kind, None] for leak in leaks]


def _is_lasting(rows: _Rows) -> bool:
    """False if a file was missed that a fetch or a `chmod` can bring within reach."""
    # With the colon, it is the system's error, and not a PDF's text that never can be read.
    passing = ("object store", "not on this machine", "cannot be read:")
    reasons = (row[-2] for row in rows if isinstance(row[-1], bool))
    return not any(words in reason for reason in reasons for words in passing)


def _parsed(rows: _Rows, is_committed: bool) -> tuple[list[StandingSecret], list[Unsearched]]:
    found = [
        StandingSecret(row[1], row[2], row[0], row[3], is_committed)
        for row in rows
        if not isinstance(row[-1], bool)
    ]
    return found, [Unsearched(*row) for row in rows if isinstance(row[-1], bool)]
