"""The index of what was removed or reworded. Each commit is read once."""

import posixpath
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from soulkeep.git.diff import Delta, diff_trees
from soulkeep.git.filters import encrypted_paths
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.walk import commit_graph, first_parent_deltas, shallow_commits
from soulkeep.search.entries import Entry
from soulkeep.search.model import Loss, Progress
from soulkeep.search.removals import Removals
from soulkeep.search.store import Cache, Database, OutdatedError, transaction
from soulkeep.search.tables import IDS_PER_FILE, add_file, cache_of, drop_file, span_of
from soulkeep.session.home import Home
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.workspace.compare import REMOVED, REWORDED, Shift

_VERSION = 2
_SCHEMA = (
    "CREATE TABLE seen(id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE losses(id INTEGER PRIMARY KEY, key, kind, after)",
    "CREATE INDEX losses_by_key ON losses(key)",
    "CREATE TABLE changes(file INTEGER PRIMARY KEY, commit_id, time, subject, last_in)",
)
# Other searches get their turn, and an interrupted first run keeps its work.
_COMMITS_AT_ONCE = 100


def losses_cache(home: Home) -> Cache:
    stamp = f"{_VERSION} {sorted(shallow_commits(home.repository))}"
    return cache_of(home, "losses", *_SCHEMA, stamp=stamp)


def loss_of(database: Database, home: Home, entry_id: int) -> tuple[str, float, Loss]:
    """The statement's key, the time at which it was lost, and how."""
    query = "SELECT key, kind, after FROM losses WHERE id = ?"
    key, kind, after = database.execute(query, (entry_id,)).fetchone()
    query = "SELECT commit_id, time, subject, last_in FROM changes WHERE file = ?"
    commit, seconds, subject, last_in = database.execute(
        query, (entry_id // IDS_PER_FILE,)
    ).fetchone()
    date = home.moment(seconds).date().isoformat() if commit else None
    return (
        key,
        seconds if commit else time.time(),
        Loss(kind, commit, date, subject, last_in, after),
    )


class LossIndex:
    def __init__(self, database: Database, home: Home) -> None:
        self._database = database
        self._home = home
        self._repository = home.repository
        self._removals = Removals(home)

    def refresh(self, progress: Progress) -> list[str]:
        """Returns what could not be read."""
        graph = commit_graph(self._repository, [self._home.head]) if self._home.head else {}
        seen = {commit for (commit,) in self._database.execute("SELECT id FROM seen")}
        if not seen <= graph.keys():
            raise OutdatedError("history was rewritten, or another branch is checked out")
        unseen = [commit for commit in graph if commit not in seen]
        deltas = first_parent_deltas(self._repository, graph, unseen)
        steps = zip(progress(unseen, "Reading history"), deltas, strict=True)
        unreadable = 0
        while batch := list(islice(steps, _COMMITS_AT_ONCE)):
            with transaction(self._database, writing=True):
                for commit, (_, changed) in batch:
                    unreadable += not self._add_commit(commit, graph[commit], changed)
        self._replace_uncommitted()
        caveats = [f"{count(unreadable, 'commit')} could not be read"] if unreadable else []
        if shallow_commits(self._repository):
            caveats.append("this clone is shallow: `git fetch --unshallow` gets the older history")
        return caveats + self._encrypted()

    def _encrypted(self) -> list[str]:
        tracked = self._repository.tracked(self._home.workspace)
        hidden = sorted(
            encrypted_paths(self._repository, [*filter(self._home.layout.place, tracked)])
        )
        return [f"git stores {listing(hidden)} encrypted: that history is not searched"] * bool(
            hidden
        )

    def _add_commit(self, commit: str, parents: Sequence[str], deltas: list[Delta] | None) -> bool:
        """False if it cannot be read. It is tried again by the next search."""
        if self._database.execute("SELECT 1 FROM seen WHERE id = ?", (commit,)).fetchall():
            return True
        if deltas is None:
            return False
        tree_of = self._repository.tree_of
        try:
            sides = dict.fromkeys(parents[:1], deltas)
            for parent in parents[1:]:
                sides[parent] = diff_trees(
                    self._repository.objects, tree_of(parent), tree_of(commit)
                )
            lost = {parent: self._removals.committed(parent, sides[parent]) for parent in sides}
        except UnreadableObjectError:
            return False
        for parent, shifts in lost.items():
            # What a merge only passes on was lost by a commit on one of its sides.
            self._add(filter(self._is_new, shifts) if parents[1:] else shifts, commit, parent)
        self._database.execute("INSERT INTO seen VALUES (?)", (commit,))
        return True

    def _replace_uncommitted(self) -> None:
        head = self._home.head
        try:
            shifts = self._removals.uncommitted(head) if head else []
        except UnreadableObjectError:
            shifts = []
        rows = "SELECT file FROM changes WHERE commit_id IS NULL"
        if not shifts and not self._database.execute(rows).fetchall():
            return
        with transaction(self._database, writing=True):
            for (file_id,) in self._database.execute(rows).fetchall():
                self._database.execute(
                    "DELETE FROM losses WHERE id BETWEEN ? AND ?", span_of(file_id)
                )
                self._database.execute("DELETE FROM changes WHERE file = ?", (file_id,))
                drop_file(self._database, file_id)
            self._add(shifts, None, head or "")

    def _is_new(self, shift: Shift) -> bool:
        assert shift.before
        query = "SELECT 1 FROM losses WHERE key = ? LIMIT 1"
        return not self._database.execute(query, (shift.before.key,)).fetchall()

    def _add(self, shifts: Iterable[Shift], commit_id: str | None, parent: str) -> None:
        by_path = defaultdict(list)
        for shift in shifts:
            if shift.before:
                by_path[shift.old_path].append((shift.before, shift.after))
        if not by_path:
            return
        commit = self._repository.objects.commit(commit_id) if commit_id else None
        subject = excerpt(commit.message.strip().partition("\n")[0]) if commit else ""
        subject = subject.encode("utf-8", "replace").decode()
        for path, pairs in by_path.items():
            entries = (
                Entry(old.line, old.line, old.text, tuple(map(excerpt, old.section)))
                for old, _ in pairs
            )
            # It starts with "../" where the workspace has moved since.
            name = posixpath.relpath(f"/{path}", f"/{self._home.workspace}")
            file_id, ids = add_file(self._database, name, entries, related=False)
            change = (file_id, commit_id, commit and commit.authored, subject, parent)
            self._database.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", change)
            rows = (
                (entry_id, old.key, REWORDED if new else REMOVED, new and new.text)
                for entry_id, (old, new) in zip(ids, pairs, strict=True)
            )
            self._database.executemany("INSERT INTO losses VALUES (?, ?, ?, ?)", rows)
