"""A replayed history, and questions about it as it stood at any commit of its main line."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from soulkeep.git.history import Graph, ancestors
from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.history.cache import HistoryCache
from soulkeep.history.record import ALLOWED, Record
from soulkeep.rules.model import Finding, Harm
from soulkeep.text.safe import count
from soulkeep.workspace.forgotten import Forgotten, forgotten_in
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT, contains, has_wildcard, join, outermost_first
from soulkeep.workspace.policy import ERROR, Policy
from soulkeep.workspace.roles import SOUL
from soulkeep.workspace.version import Version
from soulkeep.workspace.workspace import Workspace

# How far back the score and the diagnosis look for what is recent.
WINDOW_DAYS = 30


class Outcome(NamedTuple):
    """A finding, and what became of it."""

    finding: Finding
    # How it was settled, by which commit and for what reason. `how` is None while it is open.
    how: str | None = None
    by: str | None = None
    reason: str = ""


class Timeline:
    """The records of the commits in `graph`, which ends at `tip`."""

    def __init__(
        self,
        workspace: Workspace,
        tip: str,
        graph: Graph,
        records: dict[str, Record],
        cache: HistoryCache | None = None,
        unreadable: Mapping[str, str] | None = None,
        cut_off: Set[str] = frozenset(),
    ) -> None:
        self.workspace = workspace
        self.tip = tip
        self.graph = graph
        # Parents before children.
        self.records = records
        self._cache = cache or HistoryCache()
        self.unreadable = unreadable or {}
        self.cut_off = cut_off

    @cached_property
    def main_line(self) -> list[Record]:
        """The tip and its first parents, oldest first."""
        line = []
        commit: str | None = self.tip
        while commit in self.records:
            assert commit
            line.append(self.records[commit])
            commit = self.graph[commit][0] if self.graph[commit] else None
        return line[::-1]

    @cached_property
    def days(self) -> list[str]:
        """The day of each step of the main line. None is earlier than its parent's."""
        return list(accumulate((record.day for record in self.main_line), max))

    @cached_property
    def landed(self) -> dict[str, int]:
        """For each commit, the first step of the main line that includes it."""
        steps = {record.id: step for step, record in enumerate(self.main_line)}
        merges = (record for record in self.main_line if len(self.graph[record.id]) > 1)
        for record in merges:
            stack = list(self.graph[record.id][1:])
            while stack:
                commit = stack.pop()
                if commit not in steps and commit in self.graph:
                    steps[commit] = steps[record.id]
                    stack.extend(self.graph[commit])
        return steps

    @cached_property
    def init(self) -> Record | None:
        """The first commit with a policy."""
        return next((record for record in self.records.values() if record.policy), None)

    @cached_property
    def _before_init(self) -> set[str]:
        return ancestors(self.graph, self.graph[self.init.id]) if self.init else set(self.graph)

    def is_since_init(self, record: Record) -> bool:
        return record.id not in self._before_init

    @cached_property
    def forgotten(self) -> Forgotten:
        """What must be hidden in any text that a report takes from outside the records."""
        return forgotten_in(self.workspace).everywhere

    def scores_at(self, step: int, work: Callable[[], dict[str, int]]) -> dict[str, int]:
        """Return each agent's score at a step of the main line: from the cache, or from `work`."""
        return self._cache.scores(self.main_line[step].id, work)

    def stop_caching(self) -> None:
        """Store no more scores, because an object turned out to be unreadable."""
        self._cache.abandon()

    def policy_at(self, record: Record) -> Policy:
        """Return the policy in a commit's tree, or the default if that cannot be read."""
        try:
            return self.workspace.policies.of(Entry(*record.policy) if record.policy else None)
        except UnreadableObjectError:
            return self.workspace.policies.default

    def file(self, tree: str | None, path: str) -> Version:
        """Return the version of a file in a tree."""
        return self.workspace.versions.get(self.workspace.objects.lookup(tree, path))

    @cached_property
    def _settlings(self) -> dict[tuple[str, int], list[tuple[str, str, str]]]:
        found: dict[tuple[str, int], list[tuple[str, str, str]]] = {}
        for record in self.records.values():
            for commit, position, how, reason in record.settles:
                found.setdefault((commit, position), []).append((how, record.id, reason))
        return found

    def outcomes(self, record: Record, step: int = -1) -> Iterator[Outcome]:
        """Yield a commit's findings as they stood at a step of the main line, or at the tip."""
        viewpoint = self.main_line[step]
        last = self.landed[viewpoint.id]
        for position, finding in enumerate(record.findings):
            settlings = self._settlings.get((record.id, position), ())
            settling = next(
                (settling for settling in settlings if self.landed[settling[1]] <= last), None
            )
            if settling:
                yield Outcome(finding, *settling)
            elif finding.harm is Harm.SECRET:
                allowed = finding.fingerprint in self.policy_at(viewpoint).allowed_secrets
                yield Outcome(finding, ALLOWED if allowed else None)
            else:
                yield Outcome(finding)

    def unsettled(self, step: int = -1) -> list[Outcome]:
        """Return the errors since init that are open at a step of the main line, newest first."""
        last = self.landed[self.main_line[step].id]
        return [
            outcome
            for record in reversed(self.records.values())
            if record.findings and self.is_since_init(record) and self.landed[record.id] <= last
            for outcome in self.outcomes(record, step)
            if outcome.how is None and outcome.finding.severity == ERROR
        ]

    @cached_property
    def _later_folders(self) -> dict[str, Mapping[str, str]]:
        folders: dict[str, Mapping[str, str]] = {}
        current: Mapping[str, str] = {}
        for record in reversed(self.records.values()):
            if current:
                folders[record.id] = current
            if record.moves:
                current = {**current, **{old: current.get(new, new) for old, new in record.moves}}
        return folders

    def home(self, record: Record, folder: str) -> str:
        """Return where an agent's folder of that commit's time is at the tip."""
        folders = self._later_folders.get(record.id)
        return folders.get(folder, folder) if folders else folder

    @cached_property
    def _ever_workspaces(self) -> set[str]:
        return {touch.workspace for record in self.records.values() for touch in record.touches}

    def workspaces(self, layout: Layout) -> list[str]:
        """Return the agents' folders in `layout`, outermost first. There is always one."""
        listed = [name for name in layout.policy.workspaces if not has_wildcard(name)]
        candidates = self._ever_workspaces.union(listed, [ROOT])
        living = {
            candidate
            for candidate in candidates
            if layout.is_workspace(candidate) and layout.is_inhabited(candidate)
        }
        # A listed workspace that is gone counts, unless it only moved.
        if living.issubset(listed):
            living.update(listed)
        return outermost_first(living or [ROOT])

    def shared_folders(self, layout: Layout, step: int) -> set[str]:
        """Return the folders that only hold files for other agents: no soul ever, no memory."""
        soul = layout.policy.role_map.named_files(SOUL)[:1]
        workspaces = self.workspaces(layout)
        shared = {
            folder
            for folder in set(workspaces).difference(layout.policy.workspaces, [ROOT])
            if not any(layout.exists(join(folder, name)) for name in (*soul, "MEMORY.md", "memory"))
            and all(self._first_steps.get((folder, name), step + 1) > step for name in soul)
        }
        return shared if len(shared) < len(workspaces) else set()

    @cached_property
    def _first_steps(self) -> dict[tuple[str, str], int]:
        """When each soul file reached the main line, by workspace and name."""
        first: dict[tuple[str, str], int] = {}
        for record in self.records.values():
            for workspace, role, name, _ in record.touches:
                if role == SOUL:
                    step = self.landed[record.id]
                    first[workspace, name] = min(step, first.get((workspace, name), step))
        return first

    @cached_property
    def unsearched(self) -> dict[str, str]:
        """Each path with a version that was not searched in full for secrets, and why."""
        return {path: why for record in self.records.values() for path, why in record.unsearched}

    def caveats(self) -> list[str]:
        """Return sentences on what could not be judged."""
        notes = []
        if self.cut_off:
            notes.append(
                "The history is shallow, so older commits were not judged. "
                "`git fetch --unshallow` gets them."
            )
        for commit, reason in list(self.unreadable.items())[:3]:
            notes.append(f"Commit {commit[:7]} was not judged in full: {reason}.")
        if len(self.unreadable) > 3:
            notes.append(f"{count(len(self.unreadable) - 3, 'more commit')} could not be read.")
        return notes


class Names:
    """Follows files through the renames of a timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._renaming = [record for record in timeline.records.values() if record.renames]
        self._new_names = {
            record.id: {row[0]: row[1] for row in record.renames} for record in self._renaming
        }
        self._after: dict[str, Sequence[Record]] = {}

    def today(self, path: str, commit: str) -> str:
        """Return where the file that was at `path` in `commit` belongs now."""
        for record in self._renaming_after(commit):
            path = self._new_names[record.id].get(path) or _moved_along(path, record)
        return path

    def versions(self, path: str) -> Iterator[tuple[str, Entry]]:
        """Yield each version on the main line, newest first, with the last commit that had it."""
        objects, seen = self._timeline.workspace.objects, None
        for record in reversed(self._timeline.main_line):
            if (entry := objects.lookup(record.tree, path)) and entry != seen:
                yield record.id, entry
                seen = entry
            path = next((old for old, new in record.renames if new == path), path)

    def _renaming_after(self, commit: str) -> Sequence[Record]:
        graph = self._timeline.graph
        if not self._renaming or commit not in graph:
            return ()
        if commit not in self._after:
            behind = ancestors(graph, [commit])
            self._after[commit] = [record for record in self._renaming if record.id not in behind]
        return self._after[commit]


def _moved_along(path: str, record: Record) -> str:
    """A deleted file is in no rename, yet it belongs where its workspace has gone."""
    for old, new in record.moves:
        if contains(old, path) and (new == ROOT or not contains(new, path)):
            return join(new, path if old == ROOT else path[len(old) + 1 :])
    return path


def commits_judged(timeline: Timeline) -> int:
    """Count the commits that were readable and not cut off by a shallow clone."""
    return len(timeline.records.keys() - timeline.unreadable.keys() - timeline.cut_off)


def unverifiable_receipts(timeline: Timeline) -> list[tuple[str, str]]:
    """Return the commit and the problem of each receipt that is neither proven nor false."""
    return [
        (record.id, receipt.problem)
        for record in timeline.records.values()
        for receipt in record.receipts
        if receipt.problem and not receipt.is_false
    ]
