"""Setting up the git merge driver in one clone, and taking it out again."""

import os
import shlex
import sys
from pathlib import Path

import soulkeep
from soulkeep.files import read_if_present, write_atomically
from soulkeep.git.marked import MARKERS_WRITTEN
from soulkeep.git.repository import Repository
from soulkeep.git.write import write
from soulkeep.keep.setup.merge_attributes import attribute_lines
from soulkeep.text.patterns import lazy
from soulkeep.workspace.policy import Policy

_SETTING = "merge.soulkeep.driver"
_BEGIN = b"# Begin soulkeep: `soulkeep init` rewrites this block. Lines below it override it.\n"
_END = b"# End soulkeep\n"
_BLOCK = lazy(rb"(?ms)^# Begin soulkeep.*?^# End soulkeep[^\n]*\n?")


def install_merge_driver(repository: Repository, policy: Policy) -> None:
    if repository.config(_SETTING) != _command():
        write(repository, "config", "--local", "--replace-all", _SETTING, _command())
    wanted = _attributes(repository, policy)
    if wanted != read_if_present(_location(repository)):
        write_atomically(_location(repository), wanted)


def remove_merge_driver(repository: Repository) -> None:
    location = _location(repository)
    present = read_if_present(location) or b""
    if (rest := _BLOCK.sub(b"", present)) != present:
        if rest:
            write_atomically(location, rest)
        else:
            os.unlink(location)
    if repository.ask("config", "--local", "--get", _SETTING) is not None:
        write(repository, "config", "--local", "--remove-section", "merge.soulkeep")


def merge_driver_problem(repository: Repository, policy: Policy) -> str | None:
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
    lines = attribute_lines(repository, policy, own)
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
