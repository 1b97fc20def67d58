"""`boot` as a function, for the command and for runtime adapters."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.faults import DamagedRepositoryError
from soulkeep.git.objects import ObjectStore
from soulkeep.git.process import GitError
from soulkeep.git.repository import Repository
from soulkeep.rules.model import Finding
from soulkeep.session.boot.budget import BootPart, Excerpt, fit, pieces_of
from soulkeep.session.boot.closing_note import private_lines, runtime_lines
from soulkeep.session.boot.context_cache import as_line, finding_item
from soulkeep.session.boot.current_work import CurrentWork
from soulkeep.session.boot.gate import Gate
from soulkeep.session.boot.parts import (
    RANK,
    cache_parts,
    file_parts,
    files_of,
    handoff_parts,
)
from soulkeep.session.owner_answers import answers_to_tell
from soulkeep.session.pending_requests import pending_requests
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.policy import ERROR, Policy
from soulkeep.workspace.roles import CORRECTIONS, SELF_MODEL
from soulkeep.workspace.store import is_shared_process
from soulkeep.workspace.workspace import Workspace

_ALWAYS_SHARED = ("soul", "personality")
_ALARM = "Where a file can be mended, its mended text is shown below in its place. Tell your owner."


class Boot(NamedTuple):
    """The text that a session starts from, and what was found and left out on the way."""

    text: str
    # 1 if a file is damaged, else 0.
    status: int
    findings: list[Finding]
    left_out: list[str]
    boundaries_cut: int


def boot(
    workspace: Workspace,
    *,
    budget: int | None = None,
    shared: bool = False,
    without: Collection[str] = (),
    model: str | None = None,
    context: str | None = None,
    dry_run: bool = False,
) -> Boot:
    """Everything that a cold session needs, in at most `budget` bytes of UTF-8.

    `without` names files, from the workspace's folder, that the client loads itself. `context` is
    how much of the context window is in use, in any words. A `dry_run` is for no session, so it
    leaves out what a boot would rebuild or count as told.
    """
    workspace = workspace.current()
    workspace.is_shared = shared = shared or is_shared_process()
    gate = Gate(workspace)
    order = [item for item in _order(workspace, shared) if not (dry_run and item == "cache")]
    is_private = not shared or "warnings" in order
    findings = gate.findings(cache=False) if is_private else _public_findings(gate, order)
    work = None if shared else CurrentWork(gate)
    parts = list(_parts(gate, order, findings, without, work, dry_run))
    lines = ["This is a shared session, so private memory is not loaded."]
    lines = (private_lines(gate, work) if work else lines) + runtime_lines(gate, model, context)
    title = "Context recovered" if shared else "Context recovered: pass this on to your owner"
    parts.append(BootPart("the closing note", title, _items(lines), RANK["note"]))

    def split(text: str, identity: bool) -> list[Excerpt]:
        question = ("pieces", identity, text)
        rows = gate.workspace.memo.recall(question, lambda: pieces_of(text, identity))
        return [Excerpt(*row) for row in rows]

    text, left_out, boundaries_cut = fit(parts, budget, split)
    gate.workspace.memo.save()
    status = int(any(finding.severity == ERROR for finding in findings))
    return Boot(text, status, findings, left_out, boundaries_cut)


def boot_of_copy(workspace: Workspace, top: str) -> tuple[str, Gate]:
    """The boot text of the commit `workspace.head`, whose files are in the plain folder `top`.

    It has the files as they were committed, with the logs of that commit's day. Nothing in it
    comes from history, this machine or the clock, so it has no warnings and no closing note.
    """
    commit = workspace.objects.commit(workspace.head or "")
    copy = _Copy(_PlainFolder(top))
    copy.folder, copy.head, copy.layout = workspace.folder, None, workspace.layout
    copy.moment = commit.authored
    copy.zone = timezone(timedelta(seconds=commit.utc_offset))
    if workspace.policy.timezone:
        copy.zone = workspace.zone
    gate = Gate(copy, copy_of=workspace)
    parts = _parts(gate, _order(copy, False), [], (), None, True)
    return fit(list(parts), None).text, gate


def shared_files(workspace: Workspace) -> list[str]:
    """List the files that people other than the owner may be told of."""
    workspace.is_shared = True
    gate = Gate(workspace)
    names = (name for item in _order(workspace, True) for name in files_of(gate, item))
    return [name for name in dict.fromkeys(names) if workspace.may_follow(name)]


def _order(workspace: Workspace, shared: bool) -> list[str]:
    order = workspace.policy.boot_order
    if shared:
        allowed = [*_ALWAYS_SHARED, *workspace.policy.boot_shared]
        order = [item for item in order if item in allowed] + allowed
    # No order leaves an agent without its soul, or its own account of itself.
    order = list(dict.fromkeys([*order, "soul"]))
    if not shared and "self-model" not in order and SELF_MODEL not in order:
        order.insert(order.index("soul") + 1, "self-model")
    return order


def _public_findings(gate: Gate, order: Sequence[str]) -> list[Finding]:
    """Only about the files that are shown, and without a word of what they said."""
    names = dict.fromkeys(name for item in order for name in files_of(gate, item))
    return [
        finding._replace(message="needs the owner's attention", quotes=(), commit=None).with_hint(
            ""
        )
        for name in names
        for finding in gate.about(gate.workspace.path(name))
    ]


def _parts(
    gate: Gate,
    order: list[str],
    findings: list[Finding],
    without: Collection[str],
    work: CurrentWork | None,
    dry_run: bool,
) -> Iterator[BootPart]:
    safe, shared = gate.safe, gate.workspace.is_shared
    errors = [finding_item(finding) for finding in findings if finding.severity == ERROR]
    warnings = [finding_item(finding) for finding in findings if finding.severity != ERROR]
    # Damage and requests come first, whatever the order says.
    if errors:
        text = safe("\n".join([*errors, "", _ALARM]))
        yield BootPart("the DAMAGE WARNING", "!!! WARNING: DAMAGED FILES !!!", text, RANK["alarms"])
    if not (shared or gate.is_copy) and (requests := _requests(gate.workspace)):
        text = safe(_items(requests))
        yield BootPart("the requests", "ASKED OF YOU NOW", text, RANK["requests"])
    if not (shared or dry_run) and (answers := _answers(gate.workspace)):
        text = safe(_items(answers))
        yield BootPart("your owner's answers", "YOUR OWNER ANSWERED", text, RANK["requests"])
    shown: set[str] = set()
    has_handoff = not shared or "logs" in order
    for item in order if "warnings" in order or not shared else ["warnings", *order]:
        if item == "logs" and has_handoff:
            yield from handoff_parts(gate)
            has_handoff = False
        if item == "warnings":
            if warnings:
                yield BootPart("the warnings", "Warnings", safe("\n".join(warnings)), RANK[item])
        elif item == "cache":
            repeats_errors = "lessons" in order and CORRECTIONS not in without
            yield from cache_parts(gate, findings, not repeats_errors, work)
        else:
            yield from (
                part for part in file_parts(gate, item, without, work) if part.name not in shown
            )
            shown.update(files_of(gate, item))
        if item == "letter" and has_handoff:
            yield from handoff_parts(gate)
            has_handoff = False
    if has_handoff:
        yield from handoff_parts(gate)


def _requests(workspace: Workspace) -> list[str]:
    try:
        return [as_line(request.request) for request in pending_requests(workspace)]
    except SoulkeepError as error:
        return [error.with_hint()]


def _answers(workspace: Workspace) -> list[str]:
    try:
        return [*map(as_line, answers_to_tell(workspace))]
    except SoulkeepError as error:
        return [f"The answers could not be read: {error.with_hint()}"] * (not workspace.fault)


def _items(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


class _PlainFolder(Repository):
    def __init__(self, folder: str) -> None:
        self.top = self.folder = os.path.realpath(folder)
        self.git_dir = self.common_dir = ""
        self.objects = ObjectStore(self.folder, {})

    def read(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> bytes:
        raise GitError("there is no repository")


class _Copy(Workspace):
    moment = 0

    def now(self) -> datetime:
        return self.local_time(self.moment)


def workspace_without_git(folder: str, cause: SoulkeepError) -> Workspace | None:
    """A workspace for boot alone, where `cause` keeps git from being used. None without a soul."""
    if not os.path.isfile(os.path.join(folder, "SOUL.md")):
        return None
    layout = Layout(Policy(), lambda path: os.path.lexists(os.path.join(folder, path)))
    workspace = Workspace(_PlainFolder(folder)).view(ROOT, None, layout)
    if isinstance(cause, DamagedRepositoryError):
        workspace.fault = cause.fault
    return workspace
