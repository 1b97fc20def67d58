"""Before a tool call: the guard stays on, protected text stays, and work needs a task."""

import os

from soulkeep.harness.runtime.call import Call, Write
from soulkeep.harness.runtime.locator import (
    HOOKS_OVERLAY,
    RUNTIME_FOLDER,
    comparable,
    is_within,
    name_on_disk,
    real_path,
    text_on_disk,
)
from soulkeep.harness.runtime.recording import record_refused, record_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from soulkeep.harness.runtime.hook_settings import HookSettings
    from soulkeep.harness.runtime.shell import ProgramRun

_OWNER_ONLY = (
    "soulkeep: refused, because {}. Only your owner turns the guard off. If a commit was refused, "
    "its message says what resolves it, and `soulkeep check` repeats it."
)
_USER_CONFIGS = (f"{os.sep}.gitconfig", os.path.join(".config", "git", "config"))
_OWNER_ANSWERS = (
    "soulkeep: refused, because {} answers in your owner's place. Only your owner decides what "
    "can stand. `soulkeep status` and plain `soulkeep review` show what waits, so tell them."
)
_JOURNAL_COMMANDS = ("note", "remember", "forget", "correct", "learn", "handoff")
_NEEDS_A_TASK = (
    "soulkeep: nothing was changed, because this workspace wants a task open before any edit. "
    "Open one, then make the edit again:\n"
    '    soulkeep task start --goal "the problem being solved" --input PATH_IT_RESTS_ON '
    '--output PATH_IT_MAKES --proof "a command that shows it is done"\n'
    "Logs, notes and memory need no task."
)


def before_tool(call: Call) -> str:
    """Return the reason to refuse a tool call, or "" to let it run."""
    runs, planned = call.client.read_tool(call)
    writes = [write for write in map(_resolved, planned) if write]
    if refusal := _refusal(call, runs, writes):
        return refusal
    if refusal := _crossing(call, writes):
        record_refused(call, writes)
    elif not (refusal := _crossing(call, _journal_writes(runs, call))):
        record_tool(call, runs, writes)
    return refusal


def _crossing(call: Call, writes: list[Write]) -> str:
    """The reason to refuse a write to another agent's file, or nothing."""
    if not (outside := [at for at in writes if not is_within(at.location, call.locator.folder)]):
        return ""
    from soulkeep.harness.runtime.hook_settings import HookSettings

    settings = HookSettings(call.locator, in_a_hurry=True)
    for write in outside:
        if settings.may_be_anothers(
            write.location, write.removes and os.path.isdir(write.location)
        ):
            from soulkeep.harness.runtime.siblings import refusal_of_crossing

            if refusal := refusal_of_crossing(write, call):
                return refusal
    return ""


def _journal_writes(runs: "list[ProgramRun]", call: Call) -> list[Write]:
    """For each soulkeep command that writes an agent's journal or memory, that agent's folder."""
    writes = []
    for run in (run for run in runs if run.program == "soulkeep" and run.cwd):
        folder, command, words = run.cwd or "", "", iter(run.arguments)
        for word in words:
            option, _, value = word.partition("=")
            if option in ("-C", "--workspace"):
                value = value or next(words, "")
                is_near = option == "-C" or os.path.isdir(os.path.join(folder, value))
                folder = os.path.join(folder if is_near else call.locator.top, value)
            elif not word.startswith("-"):
                command = command or word
        if command in _JOURNAL_COMMANDS and "\0" not in folder and "--help" not in run.arguments:
            writes.append(Write(os.path.join(real_path(folder), "memory", "journal.md")))
    return writes


def _refusal(call: Call, runs: "list[ProgramRun]", writes: list[Write]) -> str:
    for run in runs:
        from soulkeep.harness.runtime.bypass import answering_command, disabling_command

        if harm := disabling_command(run, call.locator):
            return _OWNER_ONLY.format(harm)
        if words := answering_command(run, call.locator):
            return _OWNER_ANSWERS.format(f"`soulkeep {words}`")
    for write in writes:
        if is_within(write.location, os.path.join(call.locator.top, ".soulkeep", "reviews")):
            return _OWNER_ANSWERS.format("changing .soulkeep/reviews")
        if harm := _disabling_write(write, call):
            return _OWNER_ONLY.format(harm)
    if not writes:
        return ""
    from soulkeep.harness.runtime.hook_settings import HookSettings

    settings = HookSettings(call.locator, in_a_hurry=True)
    proposed = _operands(runs, "propose")
    writes = [
        write
        for write in writes
        if not any(is_within(comparable(write.location), at) for at in proposed)
    ]
    for write in writes if settings.protects else ():
        path = call.locator.path_of(write.location)
        is_folder = write.removes and os.path.isdir(write.location)
        if path and (is_folder or settings.may_protect(path)):
            from soulkeep.harness.runtime.protected import refusal_of

            if refusal := refusal_of(write, path, call, settings.layout()):
                return refusal
    is_gated = settings.tasks_required and not (settings.has_open_task or _opens_a_task(runs))
    if is_gated and any(_needs_a_task(write, call, settings) for write in writes):
        return _NEEDS_A_TASK
    return ""


def _resolved(write: Write) -> Write | None:
    """A write goes through a link; a removal takes the link itself."""
    folder, name = os.path.split(write.location)
    # Followed here, /dev/stdout would lead to this hook's own output.
    if "\0" in write.location or folder in ("/dev", "/dev/fd"):
        return None
    if write.removes and name not in ("", ".", ".."):
        folder = real_path(folder)
        write.location = os.path.join(folder, name_on_disk(folder, name))
    else:
        write.location = real_path(write.location)
    return write


def _operands(runs: "list[ProgramRun]", command: str) -> list[str]:
    own = [run for run in runs if run.program == "soulkeep" and run.arguments[:1] == [command]]
    found = (path for run in own for word in run.operands[1:] for path in run.locate(word))
    return [comparable(real_path(path)) for path in found]


def _opens_a_task(runs: "list[ProgramRun]") -> bool:
    return any(run.program == "soulkeep" and run.arguments[:2] == ["task", "start"] for run in runs)


def _needs_a_task(write: Write, call: Call, settings: "HookSettings") -> bool:
    from soulkeep.workspace.store import LOCAL_FOLDER

    if write.removes and not os.path.lexists(write.location):
        return False
    path = call.locator.path_of(write.location)
    if path is not None:
        return not (path.startswith((f"{LOCAL_FOLDER}/", ".git/")) or settings.is_journal(path))
    scratch = ["/tmp", "/var/tmp", "/dev", os.environ.get("TMPDIR"), call.client.user_folder()]
    return not any(is_within(write.location, real_path(path)) for path in scratch if path)


def _disabling_write(write: Write, call: Call) -> str:
    """What the write would do to the guard, or nothing. Its location has no links in it."""
    locator, location = call.locator, write.location
    hooks = os.path.join(locator.common_dir, "hooks")
    own = [os.path.join(locator.common_dir, name) for name in (RUNTIME_FOLDER, HOOKS_OVERLAY)]
    own += call.client.own_folders()
    if (
        locator.is_hook(location)
        or any(is_within(location, path) for path in own)
        or (write.removes and is_within(hooks, location))
    ):
        return "it changes or removes soulkeep's hooks"
    if location == os.path.join(locator.common_dir, "config"):
        before = text_on_disk(location)
        after = write.result(before)
        if after is not None and _hook_lines(before) != _hook_lines(after):
            return "changing core.hooksPath skips the hooks"
    if location == os.path.join(locator.common_dir, "config") or location.endswith(_USER_CONFIGS):
        from soulkeep.harness.runtime.bypass import OWNER_COMMANDS

        before = text_on_disk(location)
        after = "" if write.removes else write.result(before)
        for key, harm in OWNER_COMMANDS.items():
            if after is not None and _setting_lines(before, key) != _setting_lines(after, key):
                return harm
    for settings in map(real_path, call.client.settings_files(locator)):
        if location == settings or (write.removes and is_within(settings, location)):
            before = text_on_disk(settings)
            if call.client.loses_hooks(before, write.result(before)):
                return (
                    f"it could switch off soulkeep's hooks in {os.path.basename(settings)} (an "
                    "edit tool can change the rest of that file)"
                )
    return ""


def _setting_lines(config: str, key: str) -> list[str]:
    # A value goes on after a backslash.
    lines = config.replace("\r\n", "\n").replace("\\\n", "").split("\n")
    return [line.strip() for line in lines if key.partition(".")[2] in line.lower()]


def _hook_lines(config: str) -> list[str]:
    lines = config.lower().split("\n")
    return [line.strip() for line in lines if "hookspath" in line or HOOKS_OVERLAY in line]
