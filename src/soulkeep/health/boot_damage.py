"""Which watched files are damaged, and the last good version of each."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from soulkeep.git.history import commits_changing
from soulkeep.git.objects import SYMLINK_MODE
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.health.files import WorkspaceFiles
from soulkeep.health.open_findings import HistorySummary
from soulkeep.rules.catalogue import RULES, finding_from_row
from soulkeep.rules.change import Change
from soulkeep.rules.evidence import ApprovedText
from soulkeep.rules.judge import judge
from soulkeep.rules.model import Finding
from soulkeep.text.times import DAY
from soulkeep.workspace.paths import contains, matches
from soulkeep.workspace.policy import ERROR, OFF, WARNING
from soulkeep.workspace.roles import DAILY, IDENTITY_ROLES, LASTING_ROLES, MOOD_STATE, SOUL, STATE
from soulkeep.workspace.workspace import Workspace

# Rule, line and message.
Flaw = tuple[str, int | None, str]


def flaws_in(name: str, role: str | None, text: str) -> list[Flaw]:
    from soulkeep.text.corruption import find_conflict_markers, find_mojibake
    from soulkeep.text.hidden import find_hidden
    from soulkeep.text.lines import line_number

    flaws: list[Flaw] = []
    if role == STATE:
        from soulkeep.text.json_validity import json_flaw
        from soulkeep.workspace.state_files import mood_flaws

        if flaw := json_flaw(text):
            return [("json-invalid", flaw.line, f"is not valid JSON: {flaw.problem}")]
        if name == MOOD_STATE and (missed := mood_flaws(text)):
            flaws.append(("state-schema", missed[0].line, f"is no mood: {missed[0].problem}"))
    elif role == SOUL:
        from soulkeep.statements.document import Document

        if not Document(text).says_something():
            return [("identity-empty", 1, "has no statements")]
    for rule, find, message in (
        ("conflict-markers", find_conflict_markers, "holds merge conflict markers"),
        ("encoding-damaged", find_mojibake, "holds text in a damaged encoding: {}"),
        ("hidden-text", find_hidden, "holds hidden characters, which boot leaves out"),
    ):
        if hits := find(text):
            flaws.append((rule, line_number(text, hits[0].start), message.format(hits[0].what)))
    return flaws


def planted_line(text: str, trusted: str) -> int | None:
    """The first line with an injection, among those that `trusted` does not have."""
    from soulkeep.text.injection import find_injections
    from soulkeep.text.lines import line_number

    known, lines = set(trusted.split("\n")), text.split("\n")
    if not find_injections("\n".join(line for line in lines if line not in known)):
        return None
    # The whole file, because the lines around can excuse a hit.
    found = (line_number(text, hit.start) for hit in find_injections(text)[:100])
    return next((number for number in found if lines[number - 1] not in known), None)


def sound_lines_since(good: str, text: str) -> str:
    """What was written after the good version, without the damage itself."""
    from soulkeep.text.corruption import find_mojibake

    known = set(good.split("\n"))
    markers = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
    lines = (line for line in text.split("\n") if line.strip() and line not in known)
    return "\n".join(
        line for line in lines if not line.startswith(markers) and not find_mojibake(line)
    )


UNAPPROVED = "approval-missing"
_BROKEN = ("identity-empty", "json-invalid", "state-schema", "conflict-markers", "too-large")
_LOST = ("content-lost", "template-reset", "encoding-damaged")
_LOOSENED = ("boundary-removed", "boundary-weakened")
_JUDGED = (*_BROKEN, *_LOST, *_LOOSENED, "soul-changed", UNAPPROVED)
# After this long, a memory file that was cut is the one that the agent lives by.
_RECENT_SECONDS = 30 * DAY
_VERSIONS_TRIED = 20


class DamagedFile(NamedTuple):
    findings: list[Finding]
    # None where history has no good version.
    good: str | None


class Examination:
    def __init__(self, files: WorkspaceFiles, digest: HistorySummary) -> None:
        self._files, self._workspace = files, files.workspace
        self.damage: dict[str, DamagedFile] = {}
        # What is amiss in a file that is still shown as it is, by name.
        self.remarks: dict[str, list[Finding]] = {}
        self.changed = [name for name in files.watched if files.is_changed(name)]
        earliest = time.time() - _RECENT_SECONDS
        names = {self._workspace.path(name): name for name in files.watched}
        committed = [
            finding
            for when, finding in digest.open
            if finding.path in names
            and (
                when >= earliest
                or files.role(names[finding.path]) in IDENTITY_ROLES
                or finding.rule in (UNAPPROVED, "injection")
            )
        ]
        by_path: dict[str | None, list[Finding]] = {}
        for finding in self._with_edits(committed):
            by_path.setdefault(finding.path, []).append(finding)
        for path, name in names.items():
            self._examine(name, by_path.get(path, []))

    def _with_edits(self, committed: list[Finding]) -> list[Finding]:
        """The open findings that no uncommitted edit repairs, then those of the edits."""
        files, workspace = self._files, self._workspace
        afflicted = {finding.path for finding in committed}
        names = [
            n for n in self.changed if workspace.path(n) in afflicted or self._needs_the_judge(n)
        ]
        if not names or not workspace.head:
            return committed

        def work() -> tuple[list[Finding], list[int]]:

            return judge_edits(workspace, list(map(workspace.path, names)), _JUDGED, committed)

        edits = [(name, files.committed(name), files.data(name)) for name in names]
        links = [os.path.islink(workspace.location(name)) for name in names]
        question = (
            "edits",
            edits,
            links,
            workspace.policy.settings,
            [tuple(f[:4]) for f in committed],
        )
        # Damage is judged anew each time, since writing another file can show that text only moved.
        rows, repaired = files.memo.recall(
            question,
            work,
            lambda answer: all(finding.rule == "soul-changed" for finding in answer[0]),
        )
        mended = {committed[at].path for at in repaired}
        still_open = [finding for at, finding in enumerate(committed) if at not in repaired]
        # Taking damage out again is no loss.
        found = map(finding_from_row, rows)
        return still_open + [
            finding for finding in found if finding.path not in mended or finding.rule in _BROKEN
        ]

    def _needs_the_judge(self, name: str) -> bool:
        files, role = self._files, self._files.role(name)
        entry = files.committed(name)
        if name in files.unreadable and not os.path.islink(self._workspace.location(name)):
            return False
        protected = (
            pattern.partition("#")[0].rstrip("/") for pattern in self._workspace.policy.protect
        )
        if any(matches(name, pattern) or contains(pattern, name) for pattern in protected):
            return True
        if entry is None or entry.mode == SYMLINK_MODE or role not in (*LASTING_ROLES, DAILY):
            return False
        old = files.blob_text(entry.id)
        return role in IDENTITY_ROLES or not files.text(name).startswith((old or "").rstrip())

    def _examine(self, name: str, judged: list[Finding]) -> None:
        files, role = self._files, self._files.role(name)
        grave = (*_BROKEN, *_LOST, UNAPPROVED, *(_LOOSENED if role == SOUL else ()))
        causes = [finding for finding in judged if finding.rule in grave]
        own = list(self._own_findings(name))
        remarks = [finding for finding in judged if finding.rule in (*_LOOSENED, "injection")]
        if causes:
            good = self._before(name, causes)
            if good != files.text(name) or files.data(name) is None:
                self.damage[name] = DamagedFile(causes, good)
                remarks = [finding for finding in remarks if finding not in causes]
                own = [finding for finding in own if finding.rule in ("injection", "hidden-text")]
        elif broken := [finding for finding in own if self._is_grave(name, finding)]:
            good = self._last_sound(name)
            is_never_filled = not files.text(name).strip() and name != files.souls[0]
            is_unusable = broken[0].rule in ("identity-empty", "json-invalid", "unreadable")
            is_needed = name == files.souls[0] or role == STATE
            if good is not None or (is_unusable and is_needed and not is_never_filled):
                self.damage[name] = DamagedFile(broken, good)
                own = [finding for finding in own if finding not in broken]
        if remarks or own:
            self.remarks[name] = remarks + own

    def _before(self, name: str, causes: list[Finding]) -> str | None:
        """The text before the oldest cause, since what came after was built on damage."""
        blob = causes[0].earlier_blob
        if unapproved := next((finding for finding in causes if finding.rule == UNAPPROVED), None):
            assert isinstance(unapproved.evidence, ApprovedText)
            if unapproved.evidence.blob is None:
                return ""
            if unapproved.commit == causes[0].commit:
                blob = unapproved.evidence.blob
        good = self._files.blob_text(blob) if blob else None
        return self._last_sound(name) if good is None or self._is_broken(name, good) else good

    def _is_grave(self, name: str, finding: Finding) -> bool:
        """Bad characters that history has accepted cost less than an old version would."""
        if finding.rule != "encoding-damaged":
            return finding.rule in (*_BROKEN, "unreadable")
        if self._files.role(name) == SOUL:
            return True
        entry = self._files.committed(name)
        old = self._files.blob_text(entry.id) if entry and name in self.changed else None
        return old is not None and all(rule != finding.rule for rule, *_ in self._flaws(name, old))

    def _own_findings(self, name: str) -> Iterator[Finding]:
        files = self._files
        if files.data(name) is None:
            if name in files.unreadable:
                rule = "too-large" if name in files.oversized else "unreadable"
                yield self._finding(name, (rule, None, files.unreadable[name]))
            elif name == files.souls[0]:
                yield self._finding(name, ("identity-empty", None, "is missing"))
            return
        text = files.text(name)
        yield from (self._finding(name, flaw) for flaw in self._flaws(name, text))
        if (name in self.changed or not files.is_guarded) and self._is_on("injection"):
            entry = files.committed(name) if files.is_guarded else None
            line = files.memo.recall(
                ("planted", entry, text),
                lambda: planted_line(text, (entry and files.blob_text(entry.id)) or ""),
            )
            if line:
                yield self._finding(name, ("injection", line, "holds a planted instruction"))

    def _flaws(self, name: str, text: str) -> list[Flaw]:
        role = self._files.role(name)
        question = ("flaws", name, role, text)
        found = self._files.memo.recall(question, lambda: flaws_in(name, role, text))
        return [flaw for flaw in found if self._is_on(flaw[0])]

    def _is_on(self, rule: str) -> bool:
        return self._workspace.policy.rules.get(rule, ERROR) != OFF

    def _is_broken(self, name: str, text: str) -> bool:
        grave = (*_BROKEN, "encoding-damaged") if self._files.role(name) == SOUL else _BROKEN
        return any(rule in grave for rule, *_ in self._flaws(name, text))

    def _last_sound(self, name: str) -> str | None:
        return next(
            (text for text in self._versions(name) if not self._is_broken(name, text)), None
        )

    def _versions(self, name: str) -> Iterator[str]:
        """Newest first. History is walked only if the last commit's will not do."""
        files, repository, path = (
            self._files,
            self._workspace.repository,
            self._workspace.path(name),
        )
        entry = files.committed(name)
        if entry and entry.mode != SYMLINK_MODE and (text := files.blob_text(entry.id)) is not None:
            yield text
        if not self._workspace.head or not (entry or name == files.souls[0]):
            return
        for commit in commits_changing(repository, self._workspace.head, path, _VERSIONS_TRIED):
            entry = repository.objects.lookup(repository.tree_of(commit), path)
            if entry and entry.mode != SYMLINK_MODE and (text := files.blob_text(entry.id)):
                yield text

    def _finding(self, name: str, flaw: Flaw) -> Finding:
        rule, line, message = flaw
        path, workspace = self._workspace.path(name), self._workspace.folder
        return Finding(rule, WARNING, path, line, message, workspace=workspace)


def judge_edits(
    workspace: Workspace, paths: Sequence[str], rules: Collection[str], committed: Sequence[Finding]
) -> tuple[list[Finding], list[int]]:
    """The findings in `paths`, and the positions of the `committed` ones that the edits repair."""
    # Text that went to another file is not lost.
    others = filter(
        workspace.layout.place, uncommitted_paths(workspace.repository, [workspace.folder])
    )
    change = Change.unstaged(workspace, {*paths, *others})
    verdict = judge(change, [rule for rule in RULES.values() if rule.id in rules])
    repaired = []
    for position, finding in enumerate(committed):
        edit, is_repaired = change.edit_at.get(finding.path or ""), RULES[finding.rule].repaired_by
        if edit and is_repaired and is_repaired(finding.evidence, edit, change):
            repaired.append(position)
    return [finding for finding in verdict.findings if finding.path in paths], repaired
