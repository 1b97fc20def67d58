"""Finding, in the reflog, the moves of a branch that may have left commits behind."""

import os
from collections.abc import Container

from soulkeep.files import read_if_present
from soulkeep.git.moves import (
    BRANCHES,
    CHECKOUT,
    Move,
    listed_moves,
    moves_of,
    names_checked_out,
    uses_reftable,
)
from soulkeep.git.pending import operation_in_progress
from soulkeep.git.process import decode_path
from soulkeep.git.repository import Repository
from soulkeep.text.patterns import lazy

# Moves that only add to a branch.
_FORWARD = lazy(
    r"(?:commit(?: \((?:initial|merge|cherry-pick)\))?|cherry-pick|revert|am): |soulkeep sync$"
    r"|(?:merge|pull)\b[^:]*: (?:Fast-forward|Merge made by)"
)
_REBASE_STEP = lazy(r"(?:rebase|pull)[^:]* \((?!finish)\w+\):")
# What the recipe of `secrets redact` logs. The commits that it leaves hold a secret.
_REDACTED = "redact"


class Rewind(Move):
    """A move that may have left commits behind."""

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


def rewinds(repository: Repository, harmless: Container[str] = ()) -> list[Rewind]:
    """Return the rewinds that led to this checkout, oldest first, except the `harmless` ones.

    Where there is none it only reads files, unless refs are in tables.
    """
    if operation_in_progress(repository) or repository.state_file("BISECT_START") is not None:
        return []
    ref = (repository.state_file("HEAD") or "").strip().partition("ref: ")[2]
    if uses_reftable(repository.common_dir):
        ref = repository.symbolic_target("HEAD") or ""
    own = moves_of(repository, "HEAD", skip_commits=True)
    switches = [at for at, move in enumerate(own) if CHECKOUT.match(move.action)]
    # A detached HEAD has no log but HEAD's, from the last checkout on.
    moves = moves_of(repository, ref, True) if ref else own[max(switches, default=-1) + 1 :]
    moves = [move for move in moves if not _is_exempt(move)]
    for at in switches:
        move = own[at]
        is_still_detached = not ref and at == switches[-1]
        has_saved = at > 0 and (
            own[at - 1].new != move.old or own[at - 1].action.startswith("commit")
        )
        if (has_saved or is_still_detached) and move_key(move) not in harmless:
            moves += [move] * _strands_commits(repository, move, is_still_detached)
    return [
        Rewind(*move)
        for move in sorted(moves, key=lambda move: move.time)
        if move.old and move.new and move.old != move.new and move_key(move) not in harmless
    ]


def _is_exempt(move: Move) -> bool:
    # HEAD's log has each step of a rebase, and no row for the whole.
    is_step = bool(_REBASE_STEP.match(move.action))
    return is_step or move.action == _REDACTED or bool(_FORWARD.match(move.action))


def _strands_commits(repository: Repository, move: Move, is_still_detached: bool) -> bool:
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


def move_key(move: Move) -> str:
    """Return what names a move among the harmless ones."""
    # With the time, since the same reset can be made again after the commits came back.
    return f"{move.old}-{move.new}-{move.time}"
