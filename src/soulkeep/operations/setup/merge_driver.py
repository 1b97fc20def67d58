"""Setting up the git merge driver in one clone, and taking it out again."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import soulkeep
from soulkeep.files import first_link, read_if_present, write_atomically
from soulkeep.git.diff import MARKERS_WRITTEN
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import visible_paths
from soulkeep.git.write import remove_config_section, set_config
from soulkeep.text.patterns import lazy
from soulkeep.text.spelling import spellings
from soulkeep.workspace.merge import JSON_LINES_ENDINGS
from soulkeep.workspace.paths import join
from soulkeep.workspace.policy import Policy

_LINE = lazy(r'(?m)^[ \t]*+("(?:[^"\\\n]|\\.)*+"|[^\s#]\S*+)(.*)')
_ENDING = lazy(r"\.\w+$")
_MACRO = "[attr]"
# Only two branches of one clone ever append to the same audit log.
_AUDIT_LOGS = "/.soulkeep/audit/*.jsonl merge=union"
_SETTING = "merge.soulkeep.driver"
_BEGIN = b"# Begin soulkeep: `soulkeep init` rewrites this block. Lines below it override it.\n"
_END = b"# End soulkeep\n"
_BLOCK = lazy(rb"(?ms)^# Begin soulkeep.*?^# End soulkeep[^\n]*\n?")


def _attribute_lines(repository: Repository, policy: Policy, info_attributes: bytes) -> list[str]:
    """info/attributes outranks every other file, so the user's own choices are said again."""
    names = [name for names in policy.role_map.patterns.values() for name in names]
    ours = [
        _quoted("/" + _glob(spelled)) + " merge=soulkeep"
        for workspace in policy.workspaces or ["**"]
        for name in names
        for spelled in spellings(join(workspace, name))
    ]
    ours += [f"*{ending} merge=soulkeep" for ending in JSON_LINES_ENDINGS]
    endings = {*map(_ending, names), *JSON_LINES_ENDINGS}
    filtered, merged = [], []
    for pattern, words in _user_rules(repository, info_attributes):
        if None not in endings and _ending(pattern.rstrip('"')) not in (None, *endings):
            continue
        if any(word.startswith("filter=") for word in words):
            filtered.append(f"{pattern} !merge")
        merged += [
            f"{pattern} {word}" for word in words if word.lstrip("-").partition("=")[0] == "merge"
        ]
    return [*dict.fromkeys(ours), _AUDIT_LOGS, *filtered, *merged]


def _user_rules(repository: Repository, info_attributes: bytes) -> Iterator[tuple[str, list[str]]]:
    """Patterns from the top of the repository with their attributes, the weakest first."""
    macros = {"binary": ["-merge"]}
    for folder, data in (*_attribute_files(repository), ("", info_attributes)):
        for pattern, rest in _LINE.findall(os.fsdecode(data or b"").lstrip("\ufeff")):
            words = [macro for word in rest.split() for macro in macros.get(word, [word])]
            if pattern.startswith(_MACRO):
                macros[pattern.removeprefix(_MACRO)] = words
            elif not pattern.startswith("!"):
                yield _from_top(folder, pattern), words


def _attribute_files(repository: Repository) -> Iterator[tuple[str, bytes | None]]:
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    personal = "".join(repository.config_values("core.attributesFile", paths=True)[-1:])
    yield "", read_if_present(personal or os.path.join(settings, "git", "attributes"))
    listed = visible_paths(repository)
    paths = {path for path in listed if os.path.basename(path) == ".gitattributes"}
    for path in sorted(paths, key=lambda path: (path.count("/"), path)):
        # git does not follow a link to such a file either.
        if not first_link(repository.work_tree, path):
            yield os.path.dirname(path), read_if_present(os.path.join(repository.work_tree, path))


def _from_top(folder: str, pattern: str) -> str:
    if not folder:
        return pattern
    inner = pattern[1:-1] if pattern.startswith('"') else _quoted(pattern)[1:-1]
    inner = inner.lstrip("/") if "/" in inner else f"**/{inner}"
    return f'{_quoted(f"/{_glob(folder)}/")[:-1]}{inner}"'


def _glob(pattern: str) -> str:
    # Wider than a date, which does no harm: the driver merges a file with no role as git would.
    return (
        pattern.replace("\\", "\\\\").replace("[", "\\[").replace("{date}", "20[0-9][0-9]?*[0-9]")
    )


def _quoted(pattern: str) -> str:
    return '"' + pattern.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _ending(pattern: str) -> str | None:
    found = _ENDING.search(pattern)
    return found[0] if found else None


def install_merge_driver(repository: Repository, policy: Policy) -> None:
    """Have git merge the policy's files with soulkeep, in this clone."""
    if repository.config(_SETTING) != _command():
        set_config(repository, _SETTING, _command())
    wanted = _attributes(repository, policy)
    if wanted != read_if_present(_location(repository)):
        write_atomically(_location(repository), wanted)


def remove_merge_driver(repository: Repository) -> None:
    """Undo `install_merge_driver`."""
    location = _location(repository)
    present = read_if_present(location) or b""
    if (rest := _BLOCK.sub(b"", present)) != present:
        if rest:
            write_atomically(location, rest)
        else:
            os.unlink(location)
    if repository.config_values(_SETTING, local=True):
        remove_config_section(repository, "merge.soulkeep")


def merge_driver_problem(repository: Repository, policy: Policy) -> str | None:
    """Say how the driver is missing or out of date, or return None."""
    present = read_if_present(_location(repository)) or b""
    command = repository.config(_SETTING)
    if not command or not _BLOCK.search(present):
        return "not set up, so `git pull` merges memory line by line"
    if command != _command():
        return "set up for another copy of soulkeep"
    if present != _attributes(repository, policy):
        return "set up before the policy, .gitattributes or soulkeep changed"
    return None


def _location(repository: Repository) -> str:
    return os.path.realpath(os.path.join(repository.common_dir, "info", "attributes"))


def _attributes(repository: Repository, policy: Policy) -> bytes:
    own = _BLOCK.sub(b"", read_if_present(_location(repository)) or b"")
    lines = _attribute_lines(repository, policy, own)
    return _BEGIN + os.fsencode("".join(f"{line}\n" for line in lines)) + _END + own


def _command() -> str:
    # -I keeps the workspace's own files off the import path; -S saves start-up time.
    start = (
        "import sys; sys.path.append(sys.argv.pop(1)); "
        "from soulkeep.hooks.merge import main; main()"
    )
    words = sys.executable, "-I", "-S", "-c", start, str(Path(soulkeep.__file__).parent.parent)
    # Left to itself, a driver that fails leaves our text with no sign of theirs.
    return (
        f"{shlex.join(words).replace('%', '%%')} %O %A %B %P; "
        f"case $? in 0) ;; {MARKERS_WRITTEN}) exit 1 ;; "
        "*) git merge-file -L ours -L base -L theirs %A %O %B || exit 1 ;; esac"
    )
