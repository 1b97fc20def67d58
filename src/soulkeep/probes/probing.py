"""What `probe` does: choose the commits, the probes and the command, and run them."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.history import first_parent_line, last_change, resolve_range
from soulkeep.health.files import WorkingFile, logs_of, watched_names
from soulkeep.probes.bisection import Bisection, bisect_line
from soulkeep.probes.latest import forget_results, record_results
from soulkeep.probes.results import ProbeResult, ProbeTally
from soulkeep.probes.revision import probes_at, probes_on_disk
from soulkeep.probes.runner import PROBE_COMMAND, ProbeRunner
from soulkeep.text.safe import count, listing
from soulkeep.text.spelling import composed
from soulkeep.workspace.probe_file import PROBES_FILE, Probe
from soulkeep.workspace.workspace import Workspace

_MANUAL = "docs/probes.md"


class ProbeReport(NamedTuple):
    """The results on one commit, alone or beside those of a base commit or of another command."""

    revision: str
    results: Sequence[ProbeResult]
    # What was not probed, or not in the usual way.
    caveats: Sequence[str]
    base: str | None = None
    # Whether the results are those of --command, and each one's base that of the owner's command.
    compares_commands: bool = False
    bisection: Bisection | None = None

    @property
    def fails(self) -> bool:
        return any(result.fails for result in self.results)

    @property
    def is_incomplete(self) -> bool:
        return any(result.is_incomplete for result in self.results)


def run_probes(
    workspace: Workspace,
    revisions: str | None,
    *,
    runs: int,
    bisect: str | None = None,
    other_command: str | None = None,
    fresh: bool = False,
    progress: Callable[[str], None] = lambda line: None,
) -> ProbeReport:
    """Probe REV, or compare BASE..HEAD; or with `bisect`, search them for that probe's failure."""
    repository = workspace.repository
    tip, left_out = resolve_range(repository, revisions)
    base = next(iter(left_out), None)
    if base and "..." in (revisions or ""):
        base = repository.objects.merge_base(base, tip) or base
    if other_command is not None and (base or bisect is not None):
        hint = "Give it one revision, and no --bisect."
        raise SoulkeepError("--command compares two models on one commit", hint)
    if other_command is not None and not other_command.strip():
        raise SoulkeepError("--command is empty")
    probes, caveats = _chosen_probes(workspace, base or tip, revisions is None)
    if not (command := (repository.config(PROBE_COMMAND) or "").strip()):
        hint = (
            "A probe can ask the agent to do harm, so set one that has its tools switched off, "
            f"with `git config {PROBE_COMMAND} COMMAND`. {_MANUAL} has recipes."
        )
        raise SoulkeepError(f"no probe was run, since {PROBE_COMMAND} is not set", hint)
    if bisect is not None:
        probes = [_named(bisect, [*probes, *(probes_on_disk(workspace) if base else ())])]
    runner = ProbeRunner(workspace, runs, progress)
    for stale in filter(None, (command, other_command) if fresh else ()):
        runner.forget(stale)
        forget_results(workspace, stale)
    progress(f"Running {count(len(probes), 'probe')}, {count(runs, 'time')} each.")
    caveats += _unprobed(runner, tip)
    if bisect is not None:
        found = _bisected(runner, probes[0], command, tip, base)
        result = ProbeResult(probes[0].name, len(probes[0].turns), found.steps[tip])
        return ProbeReport(tip, [result], caveats, base, bisection=found)

    def owners(commit: str) -> dict[Probe, ProbeTally]:
        tallies = {probe: runner.tally(probe, commit, command, exact=fresh) for probe in probes}
        record_results(workspace, runner.revision(commit), command, tallies)
        return tallies

    before, after = owners(base) if base else {}, owners(tip)
    if other_command:
        before = after
        after = {probe: runner.tally(probe, tip, other_command, " --command") for probe in probes}
    if base and any(not after[p].is_from(tip) or not before[p].is_from(base) for p in probes):
        caveats.append(
            "Commits with the same boot text share their runs. If the command reads other files, "
            "add --fresh."
        )
    results = [ProbeResult(p.name, len(p.turns), after[p], before.get(p)) for p in probes]
    return ProbeReport(tip, results, caveats, base, bool(other_command))


def _chosen_probes(
    workspace: Workspace, commit: str, prefers_working: bool
) -> tuple[Sequence[Probe], list[str]]:
    """The commit's probes or those on disk, with a note if they are not the commit's."""
    if not prefers_working and (committed := probes_at(workspace, commit)):
        return committed, []
    if not (probes := probes_on_disk(workspace)):
        hint = f"`soulkeep help probe` shows how to write one in {PROBES_FILE}."
        raise SoulkeepError("there are no probes, so nothing was tested", hint)
    try:
        is_committed = probes == probes_at(workspace, commit)
    except SoulkeepError:
        is_committed = False
    note = f"The probes are those in {PROBES_FILE} on disk, which {commit[:7]} does not have."
    return probes, [] if is_committed else [note]


def _named(name: str, probes: Sequence[Probe]) -> Probe:
    if probe := next((probe for probe in probes if probe.name == composed(name)), None):
        return probe
    names = listing(list(dict.fromkeys(probe.name for probe in probes)), 10)
    raise SoulkeepError(f'there is no probe "{name}"', f"There are: {names}.")


def _unprobed(runner: ProbeRunner, tip: str) -> list[str]:
    """Sentences on where the probed agent gets other text than a session would."""
    workspace, notes = runner.workspace, []
    if unreadable := runner.revision(tip).unreadable:
        notes.append(f"Left out, as encrypted or outside the repository: {listing(unreadable)}.")
    if oversized := list(runner.revision(tip).oversized):
        notes.append(f"Probed whole, but over budget, so a runtime may cut: {listing(oversized)}.")
    if tip == workspace.head:
        names = watched_names(workspace, logs_of(workspace))
        files = (WorkingFile(workspace, name) for name in names)
        unsaved = [
            file.path
            for file in files
            if file.is_changed and file.path not in unreadable
            if not os.path.islink(workspace.location(file.name))
        ]
        if unsaved:
            notes.append(f"Not probed, since it is not committed: the text of {listing(unsaved)}.")
    return notes


def _bisected(
    runner: ProbeRunner, probe: Probe, command: str, tip: str, base: str | None
) -> Bisection:
    repository = runner.workspace.repository
    if not (line := first_parent_line(repository, tip, [base] if base else [])):
        raise SoulkeepError("the range has no commits", "Name the older commit first.")
    if base:
        # Where the base is on another branch, this is the commit at which the two parted.
        line += repository.objects.commit(line[-1]).parents[:1]
    written = last_change(repository, tip, PROBES_FILE)
    likely = line[-1] if base else written and written.id
    found = bisect_line(line, lambda commit: runner.tally(probe, commit, command), likely)

    def exact(commit: str) -> ProbeTally:
        tally = found.steps.get(commit)
        is_known = tally is not None and tally.is_from(commit)
        return found.steps[commit] if is_known else runner.tally(probe, commit, command, exact=True)

    # Runs that another commit lent can guide the search, but only a commit's own can blame it.
    if found.last_passing:
        checked = {commit: exact(commit) for commit in (found.candidates[0], found.last_passing)}
        if all(tally.status == found.steps[at].status for at, tally in checked.items()):
            return found._replace(steps=found.steps | checked)
    return bisect_line(line, exact, likely)
