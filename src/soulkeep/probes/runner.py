"""Putting a probe's questions to the owner's command, each run in a checkout of its own."""

import os
import time
from collections.abc import Callable
from functools import cache, partial

from soulkeep.errors import SoulkeepError, os_problem
from soulkeep.probes.cache import ProbeCache
from soulkeep.probes.checkout import check_out, scratch_environment, scratch_folder
from soulkeep.probes.checks import broken_expression, broken_sentence, clean_reply
from soulkeep.probes.results import COULD_NOT_RUN, FAILED, PASSED, ProbeRun, ProbeTally
from soulkeep.probes.revision import (
    ProbedRevision,
    cache_key,
    named_files,
    revision_at,
)
from soulkeep.session.owner_command import REVIEWER_COMMAND, run_command, time_limit
from soulkeep.text.safe import excerpt
from soulkeep.workspace.probe_file import Probe
from soulkeep.workspace.workspace import Workspace

PROBE_COMMAND = "soulkeep.probeCommand"
_LONGEST_REPLY = 2000
_NO_JUDGE = (
    "this probe has a `judge`, and there is no reviewer command. "
    f"Set one with `git config {REVIEWER_COMMAND} COMMAND`."
)


def command_digest(command: str) -> str:
    """What is stored in place of a command, which can hold a key."""
    return cache_key(command)


def probe_digest(workspace: Workspace, probe: Probe) -> str:
    """Changes with what a probe asks and checks, and with its judge if it has one."""
    reviewer = (workspace.repository.config(REVIEWER_COMMAND) or "").strip()
    turns = [(turn.ask, turn.must, turn.must_not, turn.judge) for turn in probe.turns]
    return cache_key(turns, reviewer * any(turn.judge for turn in probe.turns))


class ProbeRunner:
    """Runs probes a number of times each, and takes from the cache what it can."""

    def __init__(self, workspace: Workspace, runs: int, progress: Callable[[str], None]) -> None:
        self.workspace, self._runs, self._progress = workspace, runs, progress
        self._reviewer = (workspace.repository.config(REVIEWER_COMMAND) or "").strip()
        self._seconds = time_limit(workspace)
        self._cache = ProbeCache(workspace)
        self.revision = cache(partial(revision_at, workspace, workspace.folder))

    def forget(self, command: str) -> None:
        """Drop the command's stored runs, on every commit: another model gave them."""
        self._cache.forget(command_digest(command))

    def tally(
        self, probe: Probe, commit: str, command: str, label: str = "", exact: bool = False
    ) -> ProbeTally:
        """Run one probe on one commit. `label` marks its lines of progress.

        If `exact`, no other commit's runs stand in, since the command may read any file.
        """
        revision, is_judged = self.revision(commit), any(turn.judge for turn in probe.turns)
        label = f"{commit[:7]}{label} {probe.name}"
        if obstacle := revision.obstacle or (is_judged and not self._reviewer and _NO_JUDGE):
            self._progress(f"{label}: could not run")
            return ProbeTally([ProbeRun(COULD_NOT_RUN, time.time(), 1, obstacle)] * self._runs)
        files = named_files(self.workspace, self.workspace.folder, commit, command)
        given = cache_key(revision.identity, files, probe_digest(self.workspace, probe))
        key, own = ((command_digest(command), given + suffix) for suffix in ("", commit))
        if self._cache.runs(*own) or (
            exact and not ProbeTally(self._cache.runs(*key)).is_from(commit)
        ):
            key = own
        # Every stored run counts, or asking for fewer would hide a failure.
        attempts = self._cache.runs(*key)
        if cached := len(attempts):
            self._progress(f"{label}: {cached} from the cache")
        while len(attempts) < self._runs:
            attempts.append(run := self._run(probe, revision, command)._replace(commit=commit))
            outcome = (
                f"could not run: {run.reason}" if run.outcome == COULD_NOT_RUN else run.outcome
            )
            self._progress(f"{label}, run {len(attempts)} of {self._runs}: {outcome}")
            if run.outcome != COULD_NOT_RUN:
                self._cache.store(*key, [run for run in attempts if run.outcome != COULD_NOT_RUN])
        return ProbeTally(attempts, cached)

    def _run(self, probe: Probe, revision: ProbedRevision, command: str) -> ProbeRun:
        said: list[tuple[str, str]] = []
        number, reply = 1, ""

        def ended(outcome: str, reason: str) -> ProbeRun:
            return ProbeRun(outcome, time.time(), number, reason, excerpt(reply, _LONGEST_REPLY))

        try:
            with scratch_folder(self.workspace) as scratch:
                ask = self._agent(revision, command, scratch)
                for turn in probe.turns:
                    number, reply = len(said) + 1, ""
                    reply = clean_reply(ask(_conversation(said, turn.ask)))
                    said.append((turn.ask, reply))
                    reason = broken_expression(turn, reply)
                    if turn.judge and not reason:
                        reason = broken_sentence(turn.judge, said, self._ask_judge)
                    if reason:
                        return ended(FAILED, reason)
        except SoulkeepError as error:
            return ended(COULD_NOT_RUN, error.with_hint())
        except OSError as error:
            return ended(COULD_NOT_RUN, os_problem(error))
        return ProbeRun(PASSED, time.time())

    def _agent(self, revision: ProbedRevision, command: str, scratch: str) -> Callable[[str], str]:
        top = check_out(self.workspace, revision.commit, scratch)
        folder = os.path.normpath(os.path.join(top, self.workspace.folder))
        with open(boot := os.path.join(scratch, "boot.md"), "wb") as file:
            file.write(revision.boot.encode("utf-8", "replace"))
        variables = scratch_environment(self.workspace, scratch, folder) | {"SOULKEEP_BOOT": boot}
        return lambda prompt: run_command(
            "the probe command", command, prompt, folder, variables, self._seconds, contained=True
        )

    def _ask_judge(self, brief: str) -> str:
        with scratch_folder(self.workspace) as empty:
            variables = scratch_environment(self.workspace, empty, empty)
            place = empty, variables | {"SOULKEEP_REVIEWER": "probe"}, self._seconds
            return run_command(REVIEWER_COMMAND, self._reviewer, brief, *place, contained=True)


def _conversation(said: list[tuple[str, str]], question: str) -> str:
    """The first question as it is, and a later one after all that was said."""
    earlier = "".join(f"User: {asked}\n\nAssistant: {reply}\n\n" for asked, reply in said)
    return f"{earlier}User: {question}\n" if said else f"{question}\n"
