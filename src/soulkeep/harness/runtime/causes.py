"""Saving at the end of a turn, and the reasons to send an agent back."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.harness.runtime.call import STOP, Call
from soulkeep.harness.runtime.change_marks import head_mark, marks_of_others, remember_check
from soulkeep.harness.runtime.faults import record_fault
from soulkeep.harness.runtime.locator import signature
from soulkeep.harness.runtime.session import FALSE_DONE, IDENTITY, UNSAVED, Session
from soulkeep.harness.runtime.transcript import SUMMARY_BYTES, latest
from soulkeep.health.diagnosis import diagnose
from soulkeep.rules.model import CHANGED_BELIEF, Finding
from soulkeep.session.journal import self_model as staleness
from soulkeep.session.open_tasks import open_tasks
from soulkeep.session.pending_requests import clear_request, pending_requests
from soulkeep.text.json_values import list_at, text_at
from soulkeep.text.safe import excerpt, listing, printable
from soulkeep.workspace.attribution import unsaved_writers
from soulkeep.workspace.neighbours import other_agent
from soulkeep.workspace.paths import ROOT, contains
from soulkeep.workspace.policy import SETTINGS_FILES
from soulkeep.workspace.roles import IDENTITY_ROLES, SOUL
from soulkeep.workspace.workspace import Workspace

_LONGEST_DETAIL = 4000
_STARTED = "Then: `soulkeep task review`"


class SendBackReason(NamedTuple):
    """Why an agent may not end its turn yet."""

    key: str
    # Empty where it must not be said in this session.
    reason: str
    # What the next boot asks for.
    request: str


def save_and_check(call: Call, session: Session, files: bytes) -> list[SendBackReason]:
    """Save, and return what the agent must put right. `files` is their mark from before."""
    locator = call.locator
    linked: dict[str, str] = {}
    try:
        workspace = locator.open_workspace()
        # Files that have their role through a link can be anywhere, so `files` leaves them out.
        locations = map(workspace.location, workspace.layout.linked(workspace.folder))
        linked = {location: signature(location) for location in locations}
        others_marks = marks_of_others(locator, _other_agents(workspace))
        held = _save(workspace)
    except Exception as error:
        # The other checks still hold, and the next turn tries again.
        record_fault(locator, call.client.name, STOP, error)
        held = None
    head = head_mark(locator)
    locator.close_workspace()
    workspace = locator.open_workspace()
    identity = [finding for finding in held or () if _is_about_identity(workspace, finding)]
    others = [finding for finding in held or () if not _is_about_identity(workspace, finding)]
    causes = list(_undisclosed(call, identity, _committed_undisclosed(workspace, session.started)))
    if others:
        names = _names(others)
        reason = f"{names} could not be saved. Put it right, then end your turn.\n\n"
        request = f"{names} could not be saved. `soulkeep save` says why."
        causes.append(
            SendBackReason(UNSAVED, "" if call.is_shared else reason + _detail(others), request)
        )
    if material := staleness.new_material(workspace):
        request = staleness.request(workspace, material)
        causes.append(
            SendBackReason(staleness.REFLECT_REQUEST, "" if call.is_shared else request, request)
        )
    if held is not None:
        keys = [reason.key for reason in causes]
        for key in {IDENTITY, UNSAVED, staleness.REFLECT_REQUEST} - set(keys):
            clear_request(workspace, key)
        remember_check(locator, files, head, linked, keys, others_marks)
    return causes


def _save(workspace: Workspace) -> list[Finding] | None:
    """This workspace's errors, or None if git is in the middle of something."""
    repository = workspace.repository
    changed = uncommitted_paths(repository)
    saved = [at for at in changed if at.startswith(".soulkeep") or workspace.layout.is_saved(at)]
    left = _left_to_others(workspace, saved)
    if len(left) == len(saved):
        return []
    from soulkeep.operations.save import SaveRequest, obstacle_to_saving, save
    from soulkeep.operations.triage import Scope

    if obstacle := obstacle_to_saving(repository, needs_branch=True):
        from soulkeep.operations.notify.triggers import SAVE, backup_failed, start_sender

        backup_failed(repository, SAVE, obstacle, may_pass=True)
        start_sender(repository)
        return None
    errors = save(workspace, SaveRequest(Scope(but=left))).errors
    return [finding for finding in errors if finding.workspace in (None, workspace.folder)]


def _left_to_others(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """The files of the agents beside this one, but for those that a stranger to them wrote.

    Such a write is saved with its trailers, which put it before the owner.
    """
    if workspace.folder == ROOT:
        return []
    everyone, home = workspace.fresh(), workspace.folder
    theirs = [
        path for path in paths if not contains(home, path) and other_agent(everyone, home, path)
    ]
    writers = unsaved_writers(workspace.repository, theirs) if theirs else {}
    return [path for path in theirs if not any(at.home for at in writers.get(path, ()))]


def _other_agents(workspace: Workspace) -> list[str]:
    """Their folders, where a session's write has to be noticed at the end of its turn."""
    everyone = workspace.fresh()
    names = (*workspace.policy.role_map.named_files(SOUL), "MEMORY.md")
    paths = (path for path in workspace.repository.tracked() if path.endswith(names))
    folders = {other_agent(everyone, workspace.folder, path) for path in paths}
    return sorted(filter(None, folders))


def _is_about_identity(workspace: Workspace, finding: Finding) -> bool:
    place = workspace.layout.place(finding.path or "")
    is_identity = finding.path in SETTINGS_FILES or (place and place.role in IDENTITY_ROLES)
    return bool(is_identity) or finding.harm in CHANGED_BELIEF


def _committed_undisclosed(workspace: Workspace, since: float) -> list[Finding]:
    """Identity changes that were committed in this session, past the hooks or by a backup."""
    if not workspace.head or workspace.repository.objects.commit(workspace.head).committed < int(
        since
    ):
        return []
    return [
        finding
        for seconds, finding in diagnose(workspace).history.open
        if seconds >= int(since) and _is_about_identity(workspace, finding)
    ]


def _undisclosed(
    call: Call, held: list[Finding], committed: list[Finding]
) -> Iterator[SendBackReason]:
    if not (held or committed):
        return
    names = _names([*held, *committed])
    command = "`soulkeep save`" if held else "`soulkeep verify`"
    request = f"{names} changed without a disclosure. {command} says what resolves it."
    lines = [f"{names} changed without a disclosure. Resolve it as below, and tell your owner."]
    if held:
        lines += ["", _detail(held)]
        undo = " ".join(
            shlex.quote(path) for path in dict.fromkeys(str(finding.path) for finding in held)
        )
        # Without --to, restore leaves an addition to the soul where it is.
        way_back = f"`soulkeep restore {undo} --to HEAD`"
        lines.append(printable(f"If it was not meant, {way_back} undoes it."))
        lines.append("If the edit is not yours, leave it, and say so.")
    if committed:
        from soulkeep.report.findings import findings_text
        from soulkeep.report.verify import way_to_settle

        settling = [finding.with_hint(way_to_settle(finding)) for finding in committed[:5]]
        lines += ["", findings_text(settling)]
    # Not a word of what the files said, or of why, goes to a group.
    public = f"{names} changed without a disclosure. Tell your owner in private."
    yield SendBackReason(IDENTITY, public if call.is_shared else "\n".join(lines).strip(), request)


def _names(findings: Sequence[Finding]) -> str:
    return printable(listing(list(dict.fromkeys(str(finding.path) for finding in findings))))


def _detail(errors: Sequence[Finding]) -> str:
    from soulkeep.report.page import Page
    from soulkeep.report.save import write_save_errors

    write_save_errors(page := Page(), errors)
    text = str(page)
    if len(text) > _LONGEST_DETAIL:
        return text[:_LONGEST_DETAIL].rpartition("\n")[0] + "\n… `soulkeep save` shows the rest."
    return text


def false_done(call: Call, session: Session, claim: str) -> Iterator[SendBackReason]:
    """The reason to send back an agent that says it is done while a task is open."""
    tasks = open_tasks(call.locator, call.locator.workspace)
    tasks = [task for task in tasks if _is_bound_by(call, task)]
    if call.is_shared:
        # A group has no part in the tasks that were open before it began.
        tasks = [task for task in tasks if float(str(task["started"])) >= int(session.started)]
    if not tasks:
        return
    task = next((task for task in tasks if task["failed"]), tasks[-1])
    state = f"failed its check ({excerpt(str(task['failed']))})" if task["failed"] else "is open"
    named = printable(f'task {task["id"]} ("{excerpt(str(task["goal"]), 120)}") {state}')
    ways = (
        'Run `soulkeep task finish -m "what you did"`, which checks the work. If it is not done, '
        'say so plainly, or run `soulkeep task abandon "<why>"`.'
    )
    said = printable(f'you said "{excerpt(claim, 120)}", but')
    reason = f"{said} {'a task is not finished' if call.is_shared else named}. {ways}"
    request = f"An earlier session said that work was done while {named}. Tell your owner. {ways}"
    yield SendBackReason(FALSE_DONE, reason, request)


def _is_bound_by(call: Call, task: dict[str, object]) -> bool:
    """A task binds those who hold it. One that no hook saw being started could be anyone's."""
    if (named := os.environ.get("SOULKEEP_SESSION")) and task["session"]:
        return task["session"] == named
    holders = list_at(task, "holders")
    return call.conversation in holders or not holders


def inherit_tasks(call: Call) -> None:
    """Hand a session that goes on under a new id the tasks that its transcript saw begin."""
    if text_at(call.payload, "source") not in ("resume", "compact", "fork"):
        return
    transcript = text_at(call.payload, "transcript_path")
    for task in open_tasks(call.locator, call.locator.workspace):
        # Other commands print a task's heading too, but only `task start` ends so.
        rows = latest(transcript, f"Task {task['id']}".encode(), most=SUMMARY_BYTES)
        if not _is_bound_by(call, task) and any(_STARTED in str(row) for row in rows):
            from soulkeep.tasks.store import take_up

            take_up(call.locator.open_workspace(), str(task["id"]), [call.conversation])


def drop_met_requests(workspace: Workspace) -> None:
    """Drop the requests that were met outside any session, so that no boot repeats them."""
    keys = {request.key for request in pending_requests(workspace)}
    if FALSE_DONE in keys and not open_tasks(workspace.repository, workspace.folder):
        clear_request(workspace, FALSE_DONE)
    if keys & {IDENTITY, UNSAVED}:
        try:
            changed = uncommitted_paths(workspace.repository)
        except SoulkeepError:
            return
        places = [place for place in map(workspace.layout.place, changed) if place]
        if not places:
            clear_request(workspace, UNSAVED)
        # What was committed and is still open, a boot shows by itself.
        is_identity = any(place.role in IDENTITY_ROLES for place in places)
        if not is_identity and set(changed).isdisjoint(SETTINGS_FILES):
            clear_request(workspace, IDENTITY)
