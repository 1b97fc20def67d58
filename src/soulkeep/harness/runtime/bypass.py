"""Shell commands that would switch the guard off, or speak for the owner."""

import os

from soulkeep.harness.runtime.locator import WorkspaceLocator, real_path, top_of
from soulkeep.harness.runtime.shell import UNKNOWN, ProgramRun

_SETTING = "core.hookspath"
# The owner's commands in git config, each with the reason why an agent may not change it.
OWNER_COMMANDS = {
    "soulkeep.notifycommand": "changing soulkeep.notifyCommand keeps your owner from being told",
    "soulkeep.probecommand": "only your owner chooses the command that answers probes",
    "soulkeep.reviewercommand": "only your owner chooses the command that judges tasks and probes",
    "soulkeep.agentcommand": "only your owner chooses the command that scheduled jobs run",
}
_RUN_HOOKS = ("am", "cherry-pick", "commit", "merge", "pull", "push", "rebase", "revert")
_GLOBAL_VALUED = ("-C", "-c", "--config-env", "--git-dir", "--work-tree", "--namespace")
_VALUED = ("--message", "--file", "--author", "--date", "--trailer", "--exec", "--push-option")
_CONFIG_FILES = ("git/config", ".gitconfig")
_INSTALLERS = ("pip", "pip3", "pipx", "uv")


def disabling_command(run: ProgramRun, locator: WorkspaceLocator) -> str:
    """What the command would do to the guard, or nothing."""
    program, operands = run.program, run.operands
    if program == "git":
        return _git(run, locator)
    if {"--help", "-h"} & set(run.arguments):
        return ""
    settings = [variable for variable in run.variables if variable.startswith("GIT_CONFIG")]
    # Whatever launches soulkeep passes its environment on.
    if (harm := _overriding(settings)) and "soulkeep" in " ".join([program, *run.arguments]):
        return harm
    if program == "soulkeep":
        arguments, cwd = run.arguments, run.cwd
        while len(arguments) > 1 and arguments[0] in ("-C", "--workspace"):
            cwd = _moved(cwd, arguments[1]) if arguments[0] == "-C" else cwd
            arguments = arguments[2:]
        if arguments[:1] in (["uninstall"], ["disconnect"]) and _is_here(cwd, locator):
            return f"`soulkeep {arguments[0]}` removes the hooks"
    if program in _INSTALLERS and "uninstall" in operands[:2] and "soulkeep" in operands:
        return "uninstalling soulkeep stops the hooks"
    if program == "openclaw" and operands[:3:2] == ["plugins", "soulkeep"]:
        return "that stops soulkeep's plugin" * (operands[1] in ("disable", "uninstall"))
    if (
        program == "chmod"
        and len(words := [argument for argument in run.arguments if argument != "-R"]) > 1
    ):
        places = (real_path(path) for word in words[1:] for path in run.locate(word))
        if _stops_running(words[0]) and any(locator.is_hook(place) for place in places):
            return "git skips a hook that is not executable"
    return ""


def answering_command(run: ProgramRun, locator: WorkspaceLocator) -> str:
    """The words with which the command would answer for this repository's owner, or nothing."""
    given = " ".join(run.arguments)
    cues = ("review", "reject", "settle", "--revoked", "--ignore", "--command")
    if not any(cue in given for cue in cues):
        return ""
    from soulkeep.harness.runtime.owner_only import answering_words

    (words, folders), cwd = answering_words(run), run.cwd
    # Of several, the last counts.
    for folder in folders[-1:]:
        cwd = _moved(cwd, folder)
    return words if words and _is_here(cwd, locator) else ""


def _overriding(settings: list[str]) -> str:
    """The reason to refuse settings for one run, if they replace one of the owner's commands."""
    given = " ".join(settings).lower()
    return next((harm for key, harm in OWNER_COMMANDS.items() if key in given), "")


def _stops_running(mode: str) -> bool:
    if mode.isdigit():
        return mode.zfill(3)[-3] in "0246"
    whom, minus, taken = mode.partition("-")
    return bool(minus) and "x" in taken and (not whom or "a" in whom or "u" in whom)


def _moved(cwd: str | None, folder: str) -> str | None:
    if UNKNOWN in folder or (cwd is None and not os.path.isabs(folder)):
        return None
    return os.path.join(cwd or "", folder)


def _is_here(cwd: str | None, locator: WorkspaceLocator) -> bool:
    """Another repository's hooks are not soulkeep's business."""
    return cwd is None or (os.path.isdir(cwd) and top_of(cwd) == locator.top)


def _git(run: ProgramRun, locator: WorkspaceLocator) -> str:
    words, cwd, at = run.arguments, run.cwd, 0
    settings = [
        variable.partition("=")[2]
        for variable in run.variables
        if variable.startswith("GIT_CONFIG")
    ]
    while at < len(words) and words[at].startswith("-"):
        option, equals, value = words[at].partition("=")
        if option in _GLOBAL_VALUED and not equals and at + 1 < len(words):
            at += 1
            value = words[at]
        if option in ("-c", "--config-env"):
            settings.append(value)
        elif option in ("-C", "--git-dir"):
            cwd = _moved(cwd, value)
        at += 1
    name, arguments = "".join(words[at : at + 1]), words[at + 1 :]
    if name == "config" and _sets_hooks_path(arguments):
        is_anywhere = "--global" in arguments or "--system" in arguments
        return "changing core.hooksPath skips the hooks" * (is_anywhere or _is_here(cwd, locator))
    for key, harm in OWNER_COMMANDS.items():
        if name == "config" and _changes_setting(key, arguments):
            is_anywhere = "--global" in arguments or "--system" in arguments
            return harm * (is_anywhere or _is_here(cwd, locator))
    if name not in _RUN_HOOKS:
        return ""
    if harm := _overriding(settings):
        return harm * _is_here(cwd, locator)
    if any(setting.lower().lstrip("'").startswith(_SETTING) for setting in settings):
        return "setting core.hooksPath skips the hooks" * _is_here(cwd, locator)
    # A rebase's --no-verify skips no hook of soulkeep's.
    option = "" if name == "rebase" else _skipping_option(name, arguments)
    return f"`git {name} {option}` skips the hooks" if option and _is_here(cwd, locator) else ""


def _sets_hooks_path(arguments: list[str]) -> bool:
    words = [argument.lower() for argument in arguments]
    if _SETTING not in words or any(word == "get" or word.startswith("--get") for word in words):
        return False
    if any(word in ("-f", "--file") or word.startswith("--file=") for word in words):
        return any(".git/config" in word for word in words) and words[-1] != _SETTING
    # Unsetting it is how hooks are mended.
    return any(not word.startswith("-") for word in words[words.index(_SETTING) + 1 :])


def _changes_setting(key: str, arguments: list[str]) -> bool:
    words = [argument.lower() for argument in arguments]
    is_in_a_file = any(word in ("-f", "--file") or word.startswith("--file=") for word in words)
    if is_in_a_file and not any(word.endswith(_CONFIG_FILES) for word in words):
        return False
    actions = {word.lstrip("-") for word in words}
    if actions & {"remove-section", "rename-section"}:
        return "soulkeep" in words
    if key not in words:
        return False
    at = words.index(key)
    if any(word == "get" or word.startswith("--get") for word in words[:at]):
        return False
    has_value = any(not word.startswith("-") for word in words[at + 1 :])
    return has_value or bool(actions & {"unset", "unset-all"})


def _skipping_option(name: str, arguments: list[str]) -> str:
    found, rest = "", iter(arguments)
    for word in rest:
        if word == "--":
            break
        if word in ("--dry-run", "--help", "-h") or (name, word) == ("push", "-n"):
            return ""
        if word in ("--no-verify", "--no-verif", "--no-veri", "--verify"):
            found = "" if word == "--verify" else "--no-verify"
        elif word in _VALUED:
            next(rest, None)
        elif word.startswith("-") and not word.startswith("--"):
            for at, letter in enumerate(word[1:], 2):
                if letter == "n" and name in ("commit", "am"):
                    found = "-n"
                elif letter in "mFCctuS":
                    # The rest of the word is its value, or else the next word is.
                    if at == len(word) and letter not in "uS":
                        next(rest, None)
                    break
    return found
