"""Content that could not be committed or was replaced, and the record of refused commits.

The content is in a local ref, where no overwrite reaches it: a chain of commits, each with only the
files kept at that time, and a subject that says why.
"""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_limited
from soulkeep.git.blob_search import BlobSearch
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import graph_between, object_kinds
from soulkeep.git.objects import FILE_MODE, Entry
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import read_filtered, store_filtered, tree_of_entries, uncommitted_paths
from soulkeep.git.write import commit_tree, delete_ref, require_writable, store, update_ref
from soulkeep.limits import HELD_FILE_BYTES
from soulkeep.rules.change import Change
from soulkeep.rules.model import Finding, Harm
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.text.secrets import find_secrets
from soulkeep.workspace.store import (
    HELD_REF,
    decode_state,
    encode_state,
    make_local,
    read_local,
    read_state,
    remove_local,
    write_state,
)
from soulkeep.workspace.writing import inside_work_tree

# Where release 0.1 kept the chain. It is read until the next write moves it.
_PUSHABLE_REF = "refs/soulkeep/held"
_FORMAT_LINE = "Soulkeep-Held-Version: 1"
_WAITING = "held-waiting.json"
_ATTEMPTS = 5
_REFUSALS = "refusals.jsonl"
# For this long, the name of a weekday is not ambiguous.
_SIX_DAYS = 6 * 86_400


class Held(NamedTuple):
    """One commit of the chain: the files that were kept together, and why."""

    commit: str
    time: int
    why: str
    files: dict[str, Entry]


def held_content(repository: Repository) -> Iterator[Held]:
    """Yield all that is held, newest first."""
    for ref in (_PUSHABLE_REF, HELD_REF):
        yield from _chain(repository, ref)


def held_commits(repository: Repository) -> set[str]:
    """The id of every commit that holds something."""
    return set(graph_between(repository, [HELD_REF, _PUSHABLE_REF], []))


def move_out_of_reach(repository: Repository) -> bool:
    """Move a chain that a mirror push would send to HELD_REF. Returns whether one was moved."""
    if not (tip := repository.resolve(_PUSHABLE_REF)):
        return False
    with suppress(GitError):
        if not (current := repository.resolve(HELD_REF)):
            update_ref(repository, HELD_REF, tip, "")
        elif not repository.is_ancestor(tip, current):
            # Two installed versions have each kept a chain.
            for held in reversed(list(_chain(repository, _PUSHABLE_REF))):
                if not _append(repository, repository.objects.tree_of(held.commit), held.why):
                    return False
        delete_ref(repository, _PUSHABLE_REF, tip)
        return True
    return False


def _chain(repository: Repository, ref: str) -> Iterator[Held]:
    commit_id = repository.resolve(ref)
    while commit_id:
        commit = repository.objects.commit(commit_id)
        deltas = diff_trees(repository.objects, None, commit.tree)
        files = {delta.path: delta.new for delta in deltas if delta.new}
        yield Held(commit.id, commit.committed, commit.message.partition("\n")[0], files)
        commit_id = commit.parents[0] if commit.parents else None


def hold_data(repository: Repository, files: Mapping[str, bytes], why: str) -> list[str]:
    """Keep these contents. Returns the paths left out for holding a secret that HEAD does not."""
    require_writable(repository)
    tree = repository.tree_of(repository.head())
    entries, left_out = {}, []
    for path, data in files.items():
        if _has_new_secret(repository, tree, path, data):
            left_out.append(path)
        else:
            # Through the path's filters, so that what git-crypt covers is not stored in the clear.
            entries[path] = Entry(FILE_MODE, store_filtered(repository, path, data))
    hold(repository, entries, why)
    return left_out


def hold_files(
    repository: Repository, paths: Iterable[str], why: str
) -> tuple[list[str], list[str]]:
    """Keep a copy of these working files. Returns those copied, and those that could not be."""
    files, failed = {}, []
    for path in paths:
        try:
            location = inside_work_tree(repository, path)
            if os.path.isfile(location) and not os.path.islink(location):
                files[path] = read_limited(location, HELD_FILE_BYTES)
        except (SoulkeepError, OSError):
            failed.append(path)
    failed += hold_data(repository, files, why) if files else []
    return [path for path in files if path not in failed], failed


def _has_new_secret(repository: Repository, tree: str | None, path: str, data: bytes) -> bool:
    search = BlobSearch(repository)
    hits, gaps = search.whole(data)
    values = {hit.value for hit in hits} | {secret.value for secret in find_secrets(path)}
    if values and (entry := repository.objects.lookup(tree, path)):
        values -= search.holding(entry, values)
    return bool(values) or any(gap.over_limit for gap in gaps)


def hold(repository: Repository, entries: Mapping[str, Entry], why: str) -> None:
    """Keep blobs that are already stored. Holding the same again adds nothing."""
    move_out_of_reach(repository)
    queue = waiting = _waiting(repository)
    if entries:
        queue = [*waiting, [tree_of_entries(repository, entries), excerpt(why, 300)]]
    while queue and _append(repository, *queue[0]):
        queue = queue[1:]
    if queue:
        # A reftable repository takes no ref update from inside a hook. The next call adds it.
        write_state(repository, _WAITING, {"trees": queue})
    elif waiting:
        remove_local(repository, _WAITING)


def hold_waiting(repository: Repository) -> None:
    """Add what a hook could not."""
    hold(repository, {}, "")


def _waiting(repository: Repository) -> list[list[str]]:
    with suppress(ValueError, TypeError, KeyError):
        rows = read_state(repository, _WAITING)["trees"]
        return [[tree, why] for tree, why in rows if object_kinds(repository, [tree])]
    return []


def rewrite_held(
    repository: Repository, change: Callable[[str, bytes], bytes], dry_run: bool = False
) -> bool:
    """Give each held file `change(path, data)`, keeping its date. Returns whether any differs."""
    if not dry_run:
        hold_waiting(repository)
    tip, chain = repository.resolve(HELD_REF), list(held_content(repository))[::-1]
    changed: dict[tuple[str, Entry], bytes] = {}
    for path, entry in {file for held in chain for file in held.files.items()}:
        if entry.mode.startswith("100"):
            data = read_filtered(repository, path, entry.id)
            if (new := change(path, data)) != data:
                changed[path, entry] = new
    if dry_run or not changed:
        return bool(changed)
    parents: list[str] = []
    for held in chain:
        files = held.files | {
            path: Entry(entry.mode, store_filtered(repository, path, changed[path, entry]))
            for path, entry in held.files.items()
            if (path, entry) in changed
        }
        person = f"soulkeep <soulkeep@localhost> {held.time} +0000"
        lines = [f"tree {tree_of_entries(repository, files)}", *(f"parent {p}" for p in parents)]
        lines += [f"author {person}", f"committer {person}", "", held.why, "", _FORMAT_LINE, ""]
        parents = [store(repository, "commit", "\n".join(lines).encode("utf-8", "replace"))]
    update_ref(repository, HELD_REF, parents[0], tip or "")
    return True


def _append(repository: Repository, tree: str, why: str) -> bool:
    for _ in range(_ATTEMPTS):
        tip = repository.resolve(HELD_REF)
        if repository.tree_of(tip) == tree:
            return True
        message = f"{why}\n\n{_FORMAT_LINE}\n"
        commit = commit_tree(repository, tree, [tip] if tip else [], message, signed=False)
        with suppress(GitError):
            update_ref(repository, HELD_REF, commit, tip or "")
            return True
    return False


class Refusals(NamedTuple):
    """The commits refused since the last one was made, with the commonest cause first."""

    number: int
    # When the last commit was made, or else when the first was refused.
    since: float
    causes: list[str]

    def __str__(self) -> str:
        now = time.time()
        age = now - self.since
        is_today = time.localtime(self.since)[:3] == time.localtime(now)[:3]
        form = "%H:%M" if is_today else "%A" if age < _SIX_DAYS else "%Y-%m-%d"
        return (
            f"nothing saved since {time.strftime(form, time.localtime(self.since))}: "
            f"{count(self.number, 'commit')} refused, because of {listing(self.causes, 2)}"
        )


def causes_of(errors: Sequence[Finding]) -> list[str]:
    """Name each error's rule and file in a few words."""
    causes = (f"{finding.rule} in {finding.path or 'the message'}" for finding in errors[:20])
    return [excerpt(cause) for cause in dict.fromkeys(causes)]


def keep_refused(change: Change, errors: Sequence[Finding], findings: Sequence[Finding]) -> None:
    """Hold the files of a commit that a hook refuses. A failure never hides the refusal."""
    repository = change.workspace.repository
    secret = {finding.path for finding in findings if finding.harm is Harm.SECRET}
    named = {finding.path for finding in errors} | {edit.path for edit in change.edits}
    kept = named - secret
    entries = {path: new for path, _, new in change.deltas if new and path in kept}
    causes = causes_of(errors)
    # A refused merge is still to be made once it has been aborted.
    paths = [delta.path for delta in change.deltas] if len(change.parents) < 2 else []
    at_fault = [finding.path for finding in errors if finding.path]
    with suppress(SoulkeepError, OSError):
        remember_refusal(repository, causes, paths and (at_fault or paths))
    with suppress(SoulkeepError, OSError):
        hold(repository, entries, f"Refused: {listing(causes)}")


def remember_refusal(
    repository: Repository, causes: Sequence[str], paths: Sequence[str] = ()
) -> None:
    """Record a refusal, and drop those from before the last commit.

    With `paths`, it counts only while one of those files has uncommitted changes.
    """
    head = repository.head()
    row = {"time": int(time.time()), "head": head, "causes": causes, "paths": paths}
    with open(make_local(repository, _REFUSALS), "ab" if _rows(repository, head) else "wb") as file:
        file.write(encode_state(row))


def forget_refusals(repository: Repository) -> None:
    """Drop the record of refusals, once nothing waits to be committed."""
    if _rows(repository, repository.head()) and not uncommitted_paths(repository):
        remove_local(repository, _REFUSALS)


def recent_refusals(repository: Repository) -> Refusals | None:
    """Sum up the refusals since the last commit, but for those whose files were put back."""
    head = repository.head()
    rows = _rows(repository, head)
    if any(paths for *_, paths in rows):
        with suppress(SoulkeepError):
            changed = set(uncommitted_paths(repository))
            rows = [row for row in rows if not row[2] or changed.intersection(row[2])]
    if not rows:
        return None
    causes = Counter(cause for _, found, _ in rows for cause in found)
    since = repository.objects.commit(head).committed if head else rows[0][0]
    return Refusals(len(rows), since, [cause for cause, _ in causes.most_common()])


def _rows(repository: Repository, head: str | None) -> list[tuple[float, list[str], list[str]]]:
    rows = []
    for line in (read_local(repository, _REFUSALS) or b"").splitlines():
        with suppress(ValueError, TypeError, KeyError):
            row = decode_state(line, _REFUSALS, disposable=True)
            if row["head"] == head:
                causes, paths = list(map(str, row["causes"])), list(map(str, row.get("paths", ())))
                rows.append((float(row["time"]), causes, paths))
    return rows
