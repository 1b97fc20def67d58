"""Reading git's record of where HEAD and the branches have been."""

import os
from typing import TYPE_CHECKING, NamedTuple

from soulkeep.files import read_if_present
from soulkeep.git.process import decode_path
from soulkeep.text.patterns import lazy

if TYPE_CHECKING:
    from soulkeep.git.repository import Repository

BRANCHES = "refs/heads/"

_ROW = lazy(r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]* (\d+) \S+(?:\t(.*))?$")
CHECKOUT = lazy(r"checkout: moving from (\S+) to (\S+)")


class Move(NamedTuple):
    """One change of a ref. An id is empty where the ref did not exist."""

    old: str
    new: str
    time: int
    action: str


def moves_in(path: str, skip_commits: bool = False) -> list[Move]:
    """The entries of a log file, oldest first. A row that a power cut tore is left out."""
    rows = (read_if_present(path) or b"").split(b"\n")
    # Nearly every row is a plain commit, and parsing them all would slow each boot.
    kept = [row for row in rows if b"\tcommit: " not in row] if skip_commits else rows
    return [
        Move(old if old.strip("0") else "", new if new.strip("0") else "", int(time), action)
        for old, new, time, action in _ROW.findall(decode_path(b"\n".join(kept)))
    ]


def moves_of(repository: "Repository", ref: str, skip_commits: bool = False) -> list[Move]:
    """The entries of one ref's log, oldest first. `skip_commits` may leave out plain commits."""
    if uses_reftable(repository.common_dir):
        return listed_moves(repository, ref)
    folder = repository.git_dir if ref == "HEAD" else repository.common_dir
    return moves_in(os.path.join(folder, "logs", ref), skip_commits)


def listed_moves(repository: "Repository", ref: str) -> list[Move]:
    """The entries as git lists them, which is slower and lacks the oldest one's start."""
    form = ("--date=unix", "--no-show-signature", "--format=%H %gd %gs")
    moves: list[Move] = []
    for row in reversed((repository.ask("log", "-g", *form, ref, "--") or "").split("\n")):
        if row:
            new, selector, action = row.split(" ", 2)
            time = int(selector.rpartition("{")[2].rstrip("}"))
            moves.append(Move(moves[-1].new if moves else "", new, time, action))
    return moves


def uses_reftable(common_dir: str) -> bool:
    """Whether refs and their logs are in tables, not in a file each."""
    return os.path.isdir(os.path.join(common_dir, "reftable"))


def names_checked_out(moves: list[Move]) -> list[str]:
    """List the branches and commits that HEAD's log says it was on, latest first."""
    found = (CHECKOUT.match(move.action) for move in reversed(moves))
    return [name for match in found if match for name in (match[2], match[1])]
