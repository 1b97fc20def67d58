"""`OpenWorkspace`: the ten operations that programs, the commands and the MCP tools call.

Each method imports what it uses, as each command does, so that `boot` does not load `log`.
"""

import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, Self

from soulkeep.api import results
from soulkeep.api.opening import from_top, name_in, names_a_file, workspace_in
from soulkeep.errors import SoulkeepError, os_problem
from soulkeep.git.broken_head import BrokenHeadError
from soulkeep.git.faults import explained, require_sound
from soulkeep.git.history import resolve_range
from soulkeep.git.objects import UnreadableObjectError
from soulkeep.git.repository import Repository
from soulkeep.text.spelling import respelled_on_disk
from soulkeep.workspace.paths import ROOT, has_wildcard
from soulkeep.workspace.workspace import Workspace

Path = str | os.PathLike[str]
# Where a command takes several, one can be given bare.
Paths = Path | Iterable[Path]
Texts = str | Iterable[str]


class ProgressBar(Protocol):
    """Yields the steps of a long job, and shows how far along it is."""

    def __call__(self, steps: Sequence[str], label: str = ..., /) -> Iterable[str]: ...


class OpenWorkspace(Workspace):
    """A workspace with one method for each everyday command, which takes that command's options.

    Each call opens the repository afresh, so it sees what was committed since the last one.
    """

    def __init__(
        self,
        path: Path = ".",
        workspace: Path | None = None,
        *,
        start: str | None = None,
        foreign: bool = True,
        progress: ProgressBar = lambda steps, label="": steps,
        at_once: bool = False,
    ) -> None:
        """Relative paths are from `path`, and the agent is the one around `start` or `path`.

        If the first call follows `at_once`, it uses the repository as it is opened here.
        """
        self._path = os.path.realpath(respelled_on_disk(os.fspath(path)))
        self._named = None if workspace is None else os.fspath(workspace)
        self._start, self._foreign, self._progress = start or self._path, foreign, progress
        self.may_read = None
        self._repositories: weakref.WeakSet[Repository] = weakref.WeakSet()
        self._opened: Repository | None = None
        with self._call(without_git=True) as first:
            super().__init__(first.repository, first.named_folder, start=self._start, cached=True)
        if at_once and self.repository.git_dir:
            self._opened = self.repository

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End any git process that is still running. Later calls start their own."""
        for repository in self._repositories:
            repository.objects.close()

    def current(self) -> Workspace:
        """The agent as it is now, for the functions that take a `Workspace`."""
        with self._call(agent=True, without_git=True) as workspace:
            return workspace

    def status(self) -> results.StatusResult:
        """Tell whether all is well: the score, and whatever needs attention."""
        from soulkeep.history.replay import replay_for_report
        from soulkeep.insight.score.search_ahead import search_ahead
        from soulkeep.insight.status import status_of

        with self._call() as workspace:
            repository = workspace.repository
            repository.require_work_tree()
            require_sound(repository)
            tip, _ = resolve_range(repository, None)
            timeline = replay_for_report(workspace, tip, self._progress, search_ahead(tip))
            status = status_of(timeline)
            return results.StatusResult(status.verdict, status)

    def score(self, revision: str | None = None, *, min: int | None = None) -> results.ScoreResult:
        """Rate each agent's integrity today, or at `revision`. Below `min`, it is not `ok`."""
        from soulkeep.history.replay import replay_for_report
        from soulkeep.insight.score.search_ahead import search_ahead
        from soulkeep.insight.verdict import verdict_of

        with self._call() as workspace:
            repository = workspace.repository
            tip, _ = resolve_range(repository, revision)
            timeline = replay_for_report(workspace, tip, self._progress, search_ahead(tip))
            verdict = verdict_of(timeline, -1 if revision else None)
            return results.ScoreResult(verdict, timeline.caveats(), min or 0)

    def log(
        self,
        revision: Path | None = None,
        paths: Paths = (),
        *,
        since: str | None = None,
        until: str | None = None,
        by: str | None = None,
        all: bool = False,
    ) -> results.LogResult:
        """Tell how identity and memory changed, up to a revision or within a range."""
        from soulkeep.history.replay import replay_for_report
        from soulkeep.history.selection import UNITS, Selection, parse_day
        from soulkeep.insight.growth import growth_report
        from soulkeep.insight.score.scorer import Scorer
        from soulkeep.insight.score.search_ahead import search_ahead
        from soulkeep.insight.verdict import verdict_of

        if by is not None and by not in UNITS:
            raise SoulkeepError(f"there is no period {by}", f"Use one of: {', '.join(UNITS)}.")
        with self._call() as workspace:
            repository = workspace.repository
            words = [] if revision is None else [revision]
            revisions, wanted = self._revisions_and_paths(repository, words, paths)
            named = revisions[0] if revisions else None
            tip, excluded = resolve_range(repository, named)
            days = since and parse_day(since), until and parse_day(until, end=True)
            selection = Selection(excluded, *days, wanted)
            ahead = search_ahead(tip, not any(selection), by)
            timeline = replay_for_report(workspace, tip, self._progress, ahead)
            scorer = Scorer(timeline)
            growth = growth_report(timeline, selection, by, scorer)
            is_past = tip != repository.head() or growth.last.id != tip
            step = timeline.landed[growth.last.id] if is_past else None
            verdict = verdict_of(timeline, step, scorer=scorer)
            return results.LogResult(verdict, growth, timeline, named, selection, all)

    def diff(
        self,
        *revisions: Path,
        paths: Paths = (),
        staged: bool = False,
        all: bool = False,
        no_score: bool = False,
    ) -> results.DiffResult:
        """Compare two versions by statement: by default, HEAD and the working tree."""
        from soulkeep.history.revisions import change_between, choose_sides
        from soulkeep.insight.diff import difference_of, side_scores

        with self._call() as workspace:
            named, wanted = self._revisions_and_paths(workspace.repository, revisions, paths)
            old, new = choose_sides(workspace, named, staged, self._progress)
            change = change_between(workspace, old, new)
            # A mistyped path would read as "nothing changed".
            for path in wanted:
                exists = change.old_layout.exists(path) or change.new_layout.exists(path)
                if not exists and path != ROOT and not has_wildcard(path):
                    hint = "If it came and went in between, `soulkeep log -- PATH` has it."
                    raise SoulkeepError(f"{path} is in neither version", hint)
            difference = difference_of(change, wanted, all)
            is_scored = not (no_score or difference.is_empty)
            scores = side_scores(workspace, old, new, self._progress) if is_scored else None
            return results.DiffResult(old, new, difference, scores)

    def check(self, message: Texts = ()) -> results.CheckResult:
        """Judge what is staged, as a commit with this message would be judged."""
        from soulkeep.git.worktree import require_no_conflicts, staged_tree
        from soulkeep.rules.change import Change, next_parents
        from soulkeep.rules.judge import judge, refusals

        with self._call() as workspace:
            repository = workspace.repository
            repository.require_work_tree()
            require_no_conflicts(repository)
            parents, tree = next_parents(workspace), staged_tree(repository)
            change = Change.pending(workspace, parents, tree, "\n\n".join(_listed(message)))
            verdict = judge(change)
            is_refused = bool(refusals(change, verdict))
            return results.CheckResult(not is_refused, verdict.findings, len(change.deltas))

    def search(
        self, query: str, limit: int | None = None, *, history: bool = False, semantic: bool = False
    ) -> results.SearchResult:
        """Search memory, logs and identity files, and with `history` also what was removed."""
        from soulkeep.search.find import DEFAULT_LIMIT, search

        most = DEFAULT_LIMIT if limit is None else limit
        with self._call(agent=True) as workspace:
            found = search(
                workspace, query, most, history=history, semantic=semantic, progress=self._progress
            )
            return results.SearchResult(found.hits, found.caveats)

    def boot(
        self,
        *,
        budget: int | None = None,
        shared: bool = False,
        without: Paths = (),
        model: str | None = None,
        context: str | None = None,
    ) -> results.BootResult:
        """Gather all that a new session needs into one text, of at most `budget` bytes."""
        from soulkeep.session.boot.wake import boot

        if budget is not None and budget < 1:
            raise SoulkeepError(f"nothing fits in {budget} bytes", "Give a budget of 1 or more.")
        with self._call(agent=True, without_git=True) as workspace:
            names = [name_in(workspace, path) for path in _listed(without)]
            booted = boot(
                workspace, budget=budget, shared=shared, without=names, model=model, context=context
            )
            return results.BootResult(workspace.folder, **booted._asdict())

    def note(self, text: str) -> results.NoteResult:
        """Add a timed entry to today's log. `save` commits it."""
        from soulkeep.session.journal.daily import note

        with self._call(agent=True) as workspace:
            logged = note(workspace, text)
            return results.NoteResult(logged.path, logged.clock)

    def save(
        self,
        paths: Paths = (),
        *,
        message: Texts | None = None,
        disclose: Texts = (),
        all: bool = False,
        unattended: bool = False,
        repair: bool = False,
    ) -> results.SaveResult:
        """Commit every changed file that passes, and hold back the rest."""
        from soulkeep.operations.save import SaveRequest, save
        from soulkeep.operations.triage import Scope
        from soulkeep.rules.message import is_filled_in

        disclosures = _listed(disclose)
        for line in disclosures:
            if not is_filled_in(line.replace("：", ":").partition(":")[2]):
                raise SoulkeepError(f"--disclose {line!r} gives no reason", 'Write "PATH: <why>".')
        text = "\n\n".join(_listed(message or ())).strip() or None
        with self._call() as workspace:
            repository = workspace.repository
            scope = Scope([self._known_path(repository, path) for path in _listed(paths)], all)
            request = SaveRequest(scope, text, disclosures, unattended, repair)
            return results.SaveResult(save(workspace, request))

    def restore(
        self,
        paths: Paths = (),
        *,
        to: str | None = None,
        identity: bool = False,
        section: str | None = None,
        held: bool = False,
        session: str | None = None,
        dry_run: bool = False,
    ) -> results.RestoreResult | results.HeldResult:
        """Bring back damaged or lost files. With `held` and no path, list the held copies."""
        from soulkeep.operations.restore.model import RestoreRequest
        from soulkeep.operations.restore.replacing import held_files, kept_outside_git, recover_held
        from soulkeep.operations.restore.run import restore

        typed = _listed(paths)
        if "" in typed or any(text is not None and not text.strip() for text in (to, section)):
            raise SoulkeepError("a path, --to or --section is empty")
        if session is not None and (to or section or held):
            hint = "Leave out --to, --section and --held."
            raise SoulkeepError("--session takes back what one session wrote, at any time", hint)
        if held and (identity or section):
            hint = "Leave out --identity and --section."
            raise SoulkeepError("--held recovers whole files", hint)
        if held and to and not typed:
            raise SoulkeepError("--held --to needs the PATH to recover")
        with self._call() as workspace:
            repository = workspace.repository
            repository.require_work_tree()
            wanted = [from_top(repository, path, self._path) for path in typed]
            if not held:
                request = RestoreRequest(
                    wanted, to, identity, section, workspace.named_folder, session
                )
                done = restore(repository, request, dry_run, self._progress)
                return results.RestoreResult(done, dry_run)
            require_sound(repository)
            if wanted:
                return results.RestoreResult(recover_held(repository, wanted, to, dry_run), dry_run)
            return results.HeldResult(held_files(repository), kept_outside_git(repository))

    @contextmanager
    def _call(self, agent: bool = False, without_git: bool = False) -> Iterator[Workspace]:
        """A workspace for one call, whose failures are `SoulkeepError`s that name their cause."""
        repository = None
        try:
            try:
                repository = self._opened or Repository(self._path, foreign=self._foreign)
                self._opened = None
                # A result can read on after the call.
                self._repositories.add(repository)
                weakref.finalize(repository, repository.objects.close)
                workspace = workspace_in(repository, self._named, agent, self._start)
            except SoulkeepError as error:
                is_git_at_fault = repository is None or isinstance(error, UnreadableObjectError)
                if not (without_git and is_git_at_fault):
                    raise
                is_known = repository or isinstance(error, BrokenHeadError)
                workspace = self._without_git(explained(error, repository) if is_known else error)
            workspace.may_read = self.may_read
            yield workspace
        except SoulkeepError as error:
            if repository and (cause := explained(error, repository)) is not error:
                raise cause from error
            raise
        except OSError as error:
            raise SoulkeepError(os_problem(error)) from error
        finally:
            if repository:
                repository.objects.close()

    def _without_git(self, cause: SoulkeepError) -> Workspace:
        """A folder with a soul can still boot where git is missing or the repository is damaged."""
        from soulkeep.session.boot.wake import workspace_without_git

        folder = os.path.join(self._path, self._named or ".")
        if workspace := workspace_without_git(folder, cause):
            return workspace
        raise cause

    def _revisions_and_paths(
        self, repository: Repository, words: Iterable[Path], paths: Paths
    ) -> tuple[list[str], list[str]]:
        """As git reads them: the revisions end at the first word that names a file."""
        given, typed = _listed(words), _listed(paths)
        if any(not word.strip() for word in (*given, *typed)):
            raise SoulkeepError("a revision or path is empty")
        files = (at for at, word in enumerate(given) if names_a_file(repository, word, self._path))
        cut = next(files, len(given))
        return given[:cut], [from_top(repository, path, self._path) for path in given[cut:] + typed]

    def _known_path(self, repository: Repository, typed: str) -> str:
        path = from_top(repository, typed, self._path)
        exists = os.path.lexists(os.path.join(repository.work_tree, path))
        if not exists and not repository.objects.lookup(
            repository.tree_of(repository.head()), path
        ):
            require_sound(repository)
            raise SoulkeepError(f"there is no file {typed}")
        return path


def _listed(given: Paths) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(item) for item in several]
