"""Reading git's record of where HEAD and the branches have been."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from soulkeep.files import read_if_present, write_atomically
from soulkeep.git.process import decode_path
from soulkeep.text.patterns import lazy

if TYPE_CHECKING:
    from soulkeep.git.repository import Repository

BRANCHES = "refs/heads/"

_ROW = lazy(r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]* (\d+) \S+(?:\t(.*))?$")
_CHECKOUT = lazy(r"checkout: moving from (\S+) to (\S+)")
# Moves that only add to a branch.
_FORWARD = lazy(
    r"(?:commit(?: \((?:initial|merge|cherry-pick)\))?|cherry-pick|revert|am): |soulkeep sync$"
    r"|(?:merge|pull)\b[^:]*: (?:Fast-forward|Merge made by)"
)
_REBASE_STEP = lazy(r"(?:rebase|pull)[^:]* \((?!finish)\w+\):")
# What the recipe of `secrets redact` logs. The commits that it leaves hold a secret.
_REDACTED = "redact"
_HARMLESS = "harmless-rewinds-1"


class Move(NamedTuple):
    """One change of a ref. An id is empty where the ref did not exist."""

    old: str
    new: str
    time: int
    action: str


class Rewind(NamedTuple):
    """A move that may have left commits behind."""

    old: str
    new: str
    time: int
    action: str

    @property
    def is_amend(self) -> bool:
        return self.action.startswith("commit (amend)")

    @property
    def is_rebase(self) -> bool:
        return "(finish)" in self.action.partition(":")[0] or self.action.startswith("rebase")

    @property
    def cause(self) -> str:
        if self.is_amend or self.is_rebase:
            return "an amend" if self.is_amend else "a rebase"
        known = {"reset": "a reset", "checkout": "a checkout"}
        return known.get(self.action.partition(":")[0], "a forced move of the branch")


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


def logged_refs(repository: "Repository", prefix: str) -> list[str]:
    """The refs below `prefix` that may have a log."""
    if uses_reftable(repository.common_dir):
        return (repository.ask("for-each-ref", "--format=%(refname)", prefix) or "").split()
    logs = os.path.join(repository.common_dir, "logs")
    return sorted(
        os.path.join(folder, name)[len(logs) + 1 :].replace(os.sep, "/")
        for folder, _, names in os.walk(os.path.join(logs, prefix))
        for name in names
    )


def uses_reftable(common_dir: str) -> bool:
    """Whether refs and their logs are in tables, not in a file each."""
    return os.path.isdir(os.path.join(common_dir, "reftable"))


def names_checked_out(moves: list[Move]) -> list[str]:
    """The branches and commits that HEAD's log says it was on, latest first."""
    found = (_CHECKOUT.match(move.action) for move in reversed(moves))
    return [name for match in found if match for name in (match[2], match[1])]


def rewinds(repository: "Repository") -> list[Rewind]:
    """Return the rewinds that led to this checkout, oldest first, except the harmless ones.

    Where there is none it only reads files, unless refs are in tables.
    """
    from soulkeep.git.pending import operation_in_progress

    if operation_in_progress(repository) or repository.state_file("BISECT_START") is not None:
        return []
    ref = (repository.state_file("HEAD") or "").strip().partition("ref: ")[2]
    if uses_reftable(repository.common_dir):
        ref = repository.ask("symbolic-ref", "-q", "HEAD") or ""
    own = moves_of(repository, "HEAD", skip_commits=True)
    switches = [at for at, move in enumerate(own) if _CHECKOUT.match(move.action)]
    # A detached HEAD has no log but HEAD's, from the last checkout on.
    moves = moves_of(repository, ref, True) if ref else own[max(switches, default=-1) + 1 :]
    moves = [move for move in moves if not _is_exempt(move)]
    harmless = set((read_if_present(_harmless_file(repository)) or b"").decode("latin-1").split())
    for at in switches:
        move = own[at]
        is_still_detached = not ref and at == switches[-1]
        has_saved = at > 0 and (
            own[at - 1].new != move.old or own[at - 1].action.startswith("commit")
        )
        if (has_saved or is_still_detached) and _key(move) not in harmless:
            moves += [move] * _strands_commits(repository, move, is_still_detached)
    return [
        Rewind(*move)
        for move in sorted(moves, key=lambda move: move.time)
        if move.old and move.new and move.old != move.new and _key(move) not in harmless
    ]


def _is_exempt(move: Move) -> bool:
    # HEAD's log has each step of a rebase, and no row for the whole.
    is_step = bool(_REBASE_STEP.match(move.action))
    return is_step or move.action == _REDACTED or bool(_FORWARD.match(move.action))


def _strands_commits(repository: "Repository", move: Move, is_still_detached: bool) -> bool:
    """Whether a checkout did more than switch from a branch that keeps its commits."""
    name = names_checked_out([move])[1]
    if name.startswith("soulkeep/"):
        return False
    if uses_reftable(repository.common_dir):
        log = repr(listed_moves(repository, BRANCHES + name))
    else:
        log = decode_path(
            read_if_present(os.path.join(repository.common_dir, "logs", BRANCHES, name)) or b""
        )
    if move.old not in log:
        holders = ("--count=1", "--contains", move.old, BRANCHES, "refs/remotes/")
        return repository.ask("for-each-ref", *holders) == ""
    # A CI job clones and then checks out the commit that it is about, and has saved nothing.
    return is_still_detached and "commit" in log and repository.is_ancestor(move.new, move.old)


def mark_harmless(repository: "Repository", found: Sequence[Rewind]) -> None:
    """Have `rewinds` pass over these. It is a cache, so a failure to write costs only time."""
    if found:
        path, added = _harmless_file(repository), "".join(f"{_key(rewind)}\n" for rewind in found)
        with suppress(OSError):
            write_atomically(path, (read_if_present(path) or b"") + added.encode())


def _harmless_file(repository: "Repository") -> str:
    return os.path.join(repository.cache_dir, _HARMLESS)


def _key(move: Move | Rewind) -> str:
    # With the time, since the same reset can be made again after the commits came back.
    return f"{move.old}-{move.new}-{move.time}"
