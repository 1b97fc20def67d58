"""The one diagnosis of a workspace: what is damaged, and what its mended text is.

The gate, boot, status, restore, the score and the runtime hooks all ask here. A session starts
with it, so the judge and history are loaded only when there is something new to examine.
"""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from soulkeep.errors import SoulkeepError, with_full_stop
from soulkeep.files import file_signature
from soulkeep.git import faults
from soulkeep.git.history import count_commits
from soulkeep.git.worktree import start_uncommitted_paths
from soulkeep.health.files import WorkingFile, committed_entry, watched_names
from soulkeep.health.open_findings import MOST_COMMITS, NO_HISTORY, HistorySummary, digest_of
from soulkeep.history.rewinds import suspect_rewinds
from soulkeep.rules.light_tuple import LightTuple
from soulkeep.rules.model import Finding, Harm, Remedy
from soulkeep.workspace.logs import Logs
from soulkeep.workspace.policy import POLICY_PATH, WARNING
from soulkeep.workspace.store import CacheFile
from soulkeep.workspace.workspace import Workspace

if TYPE_CHECKING:
    from soulkeep.health.examination import DamagedFile, Examination
    from soulkeep.history.timeline import Timeline

NOT_CHECKED = "not-checked"


class Concern(LightTuple):
    """One thing that is wrong now. `kind` is a rule's id, or the kind of a repository's fault."""

    kind: str
    path: str | None
    message: str
    # The command that mends it.
    fix: str


def diagnose(
    workspace: Workspace,
    timeline: "Timeline | None" = None,
    *,
    patient: bool = False,
    read_only: bool = False,
) -> "Diagnosis":
    """Diagnose the working tree and the history behind it. It changes no file, and never fails.

    With the `timeline` of the last commit, it covers every agent in the repository. Without one it
    covers the workspace's own agent, and only if `patient` reads a long history that it has not
    seen. `read_only` keeps what it learns of a timeline's drops out of the cache.
    """
    return Diagnosis(workspace, timeline, patient, read_only)


class Diagnosis:
    """What `diagnose` gives. Each part is worked out when it is first asked for."""

    def __init__(
        self, workspace: Workspace, timeline: "Timeline | None", patient: bool, read_only: bool
    ) -> None:
        self.workspace, self.timeline, self.read_only = workspace, timeline, read_only
        self._patient = patient
        self._unchecked: dict[str, str] = {}
        # The agent's file of this name.
        self.file = cache(partial(WorkingFile, workspace))

    @cached_property
    def damaged(self) -> "dict[str, DamagedFile]":
        """The damaged files by path, worst first."""
        if self.timeline:
            return self.examination.damaged
        return {} if self._remembered[0] else self._own_damage()

    @cached_property
    def remarks(self) -> list[Finding]:
        """Warnings about the text of the agent's files, which is still fit to read."""
        found = (Finding(*row) for row in self._remembered[1])
        return [
            finding._replace(harm=Harm(finding.harm), remedy=Remedy(finding.remedy))
            for finding in found
        ]

    @cached_property
    def fault(self) -> faults.Fault | None:
        """The worst that is wrong with the repository itself."""
        workspace = self.workspace
        if workspace.fault or not workspace.repository.git_dir:
            return workspace.fault
        with self.attempt("the repository"):
            if self.timeline:
                return faults.diagnose(workspace.repository)
            paths, thorough = map(workspace.path, self.watched), bool(self.history.unreadable)
            head = None if self.uncommitted is None else workspace.head
            return faults.diagnose(
                workspace.repository, paths, thorough=thorough, compared_with=head
            )
        return None

    @property
    def unchecked(self) -> list[str]:
        """A sentence on each thing that could not be checked, and so may hide damage."""
        self.damaged, self.fault  # noqa: B018 - working them out is what can fail
        return [f"{what} could not be checked: {why}" for what, why in self._unchecked.items()]

    def concerns(self) -> list[Concern]:
        """All that is wrong now, worst first, each with the command that mends it."""
        found = [
            Concern(file.findings[0].rule, path, self._message(file), file.fix)
            for path, file in self.damaged.items()
        ]
        found += [Concern(NOT_CHECKED, None, text, "soulkeep doctor") for text in self.unchecked]
        if (fault := self.fault) and fault.is_damage:
            message = f"{fault.message}. {fault.note}" if fault.note else fault.message
            concern = Concern(fault.kind, None, message, fault.command)
            found.insert(0 if fault.is_fatal else len(found), concern)
        return found

    def _message(self, file: "DamagedFile") -> str:
        if not (finding := self.destroyed_souls.get(file.path)):
            return file.findings[0].message
        commit = (finding.commit or "")[:7]
        accept = f"soulkeep settle {commit} {finding.rule} {shlex.quote(finding.path or '')}"
        return (
            f"was destroyed in {commit}, before init: it {with_full_stop(finding.message)} "
            f'If that was meant: `{accept} -m "<why>"`'
        )

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Note a failure in the block and go on: an agent must wake whatever is broken."""
        try:
            yield
        except (SoulkeepError, OSError) as error:
            self._unchecked.setdefault(what, str(error))

    @cached_property
    def is_guarded(self) -> bool:
        """Whether the last commit has a policy."""
        return committed_entry(self.workspace, POLICY_PATH) is not None

    @cached_property
    def history(self) -> HistorySummary:
        """The agent's open findings and identity changes since `init`."""
        try:
            history = digest_of(self.workspace, self._patient) if self.is_guarded else NO_HISTORY
        except (SoulkeepError, OSError) as error:
            history = NO_HISTORY._replace(unreadable=str(error))
        if history.unreadable:
            self._unchecked["history"] = history.unreadable
        return history

    @property
    def destroyed_souls(self) -> dict[str, Finding]:
        """Each main soul that was destroyed before `init`, with the finding of that commit.

        It is among `damaged` until `restore` brings it back or `settle` accepts that finding.
        """
        return self.examination.destroyed_souls if self.damaged else {}

    @cached_property
    def may_have_old_damage(self) -> bool:
        """Whether history from before `init` is worth reading.

        A session waits for it if the last look found damage in what it loads, or if there was no
        look and history is short.
        """
        if not self.workspace.head:
            return False
        stored = self._old_damage_file.read()
        paths = stored.get("paths", ())
        is_unseen = self.workspace.path(self.watched[0]) not in stored.get("souls", ())
        if self._patient:
            return bool(paths) or is_unseen
        if is_unseen and self.is_guarded:
            return self._past_length is not None and self._past_length <= MOST_COMMITS
        return bool(paths) and any(self.workspace.path(name) in paths for name in self.watched)

    @property
    def skipped_old_damage(self) -> bool:
        """Whether history from before `init` has never been read here, and is too long for now."""
        if self._patient or self.timeline or not self.is_guarded or self.may_have_old_damage:
            return False
        souls = self._old_damage_file.read().get("souls", ())
        return self.workspace.path(self.watched[0]) not in souls and self._past_length is not None

    @cached_property
    def _past_length(self) -> int | None:
        """The number of commits to read for old damage. None if none came before `init`."""
        workspace, repository = self.workspace, self.workspace.repository
        head = workspace.head or ""

        def count() -> int | None:
            from soulkeep.history.replay import before_init

            if before_init(repository, head):
                return count_commits(repository, head)
            self.remember_old_damage(set(), [workspace.path(self.watched[0])])
            return None

        return workspace.memo.recall(("past", head), count)

    def remember_old_damage(self, paths: set[str], souls: Sequence[str]) -> None:
        """Note the damaged paths for the next session, and the souls that were looked at."""
        stored = self._old_damage_file.read()
        if not self.timeline:
            others = set(stored.get("souls", ())).difference(souls)
            paths, souls = paths | (others & set(stored.get("paths", ()))), [*others, *souls]
        found = {"paths": sorted(paths), "souls": sorted(souls)}
        if found != stored and not self.read_only:
            self._old_damage_file.write(found)

    @cached_property
    def _old_damage_file(self) -> CacheFile:
        repository = self.workspace.repository
        return CacheFile(repository, "old-damage", repository.work_tree)

    @cached_property
    def logs(self) -> Logs:
        """The agent's daily logs."""
        return Logs(self.workspace, lambda name: self.file(name).text)

    @cached_property
    def watched(self) -> list[str]:
        """The names of the files that the agent starts from, whose whole text is judged."""
        return watched_names(self.workspace, self.logs)

    @cached_property
    def uncommitted(self) -> list[str] | None:
        """The paths that differ from the last commit. None if there is none, or git cannot tell."""
        with self.attempt("the files"):
            if self.workspace.head:
                finish = start_uncommitted_paths(self.workspace.repository)
                try:
                    if not self.timeline:
                        self.history, self.watched  # noqa: B018 - done while git looks
                finally:
                    paths = finish()
                return paths
        return None

    @cached_property
    def examination(self) -> "Examination":
        """The work behind `damaged`, with what a restore may undo besides."""
        from soulkeep.health.examination import Examination

        return Examination(self)

    def _own_damage(self) -> "dict[str, DamagedFile]":
        folders = (None, self.workspace.folder)
        return {path: f for path, f in self.examination.damaged.items() if f.folder in folders}

    @cached_property
    def _remembered(self) -> tuple[bool, list[Any]]:
        """Whether all is sound, and the remarks. Only a sound state is kept between runs."""
        workspace, repository = self.workspace, self.workspace.repository
        edits = [
            (path, file_signature(os.path.join(repository.work_tree, path)))
            for path in self.uncommitted or ()
        ]
        history = self.history
        files = [(file.name, file.data, file.unreadable) for file in map(self.file, self.watched)]
        rewinds: object = None
        with self.attempt("what a reset or rebase left behind"):
            rewinds = workspace.head and suspect_rewinds(repository)

        def examine() -> tuple[bool, list[Any]]:
            flaws = self.examination.remarks
            rows = [flaw._replace(severity=WARNING, evidence=None) for flaw in flaws]
            return not self._own_damage(), rows

        question = ("sound", workspace.head, history.is_partial, edits, files, rewinds)
        fresh = examine() if self._unchecked or self.may_have_old_damage else None
        kept = workspace.memo.recall(
            question, lambda: fresh or examine(), lambda answer: answer[0] and not self._unchecked
        )
        return fresh or kept
