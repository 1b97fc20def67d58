"""Shell commands with which an agent would answer in its owner's place."""

import os

from soulkeep.harness.runtime.shell import UNKNOWN, ProgramRun

# By command, the options that make it the owner's. None stands for any use.
_ANSWERS = {
    "review": ("--ack", "--keep", "--revert", "--interactive", "-i"),
    "reject": None,
    "settle": ("--all",),
    "secrets": ("--revoked",),
    "init": ("--ignore",),
    "probe": ("--command",),
}
_VALUED = ("-C", "--workspace", "--key", "--format", "-m", "--message")
# Programs that run a command given among their arguments.
_LAUNCHERS = frozenset(
    "python pypy uv uvx pipx poetry pdm hatch pipenv conda mamba micromamba xargs find parallel "
    "setsid stdbuf script unbuffer watch flock chronic ionice su".split()
)


def answering_words(run: ProgramRun) -> tuple[str, list[str]]:
    """Return the command and the option that answer, or "", and each folder after -C."""
    words = [run.program, *run.arguments]
    if run.program.rstrip("0123456789.") in _LAUNCHERS or run.program.startswith("-"):
        # The command can be one quoted word, as in `script -c`.
        words = [part for word in words for part in word.split()]
    elif not _is_soulkeep(run.program) and UNKNOWN not in run.program:
        return "", []
    starts = (at for at, word in enumerate(words) if _is_soulkeep(word) or UNKNOWN in word)
    found = (_in_arguments(words[at + 1 :]) for at in starts)
    return next((answer for answer in found if answer[0]), ("", []))


def _is_soulkeep(word: str) -> bool:
    name = os.path.basename(word).partition("@")[0].partition("==")[0]
    return name in ("soulkeep", "-msoulkeep", "soulkeep.__main__")


def _in_arguments(words: list[str]) -> tuple[str, list[str]]:
    command, option, folders, rest = "", "", [], iter(words)
    for word in rest:
        name = "-i" if word.startswith("-i") else word.partition("=")[0]
        if word in ("--help", "-h"):
            return "", []
        if word in _VALUED:
            value = next(rest, "")
            folders += [value] * (word == "-C")
        elif word.startswith("-C"):
            folders.append(word[2:])
        elif not command and not word.startswith("-"):
            if (command := word) not in _ANSWERS:
                return "", []
        elif name in (_ANSWERS.get(command) or ()):
            option = option or name
            if word in ("--keep", "--revert", "--ignore", "--command"):
                next(rest, None)
        elif command == "review" and UNKNOWN in name and not name.strip(f"-{UNKNOWN}"):
            option = option or "$VARIABLE"
    is_answer = option or (command and _ANSWERS[command] is None)
    return f"{command} {option}".strip() if is_answer else "", folders
