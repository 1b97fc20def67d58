"""Which workspace files `init` commits because git has never had them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.git.worktree import staged_paths, uncommitted_paths, unstaged_paths
from soulkeep.rules.change import Reader
from soulkeep.rules.judge import judge
from soulkeep.rules.unstaged import unstaged_change
from soulkeep.workspace.policy import POLICY_PATH


class Baseline(NamedTuple):
    paths: Sequence[str] = ()
    # Left out, for holding a secret or for being too large to search for one.
    withheld: Sequence[str] = ()
    # Whether a rule objects to any of `paths`.
    is_damaged: bool = False


def choose_baseline(reader: Reader, candidates: Sequence[str]) -> Baseline:
    if not candidates:
        return Baseline()
    new = sorted(set(candidates) - _in_the_users_hands(reader, candidates))
    change = unstaged_change(reader, [*new, POLICY_PATH])
    errors = judge(change).errors
    unsafe = {one.path for one in errors if one.rule in ("secret", "too-large")}
    added = {delta.path for delta in change.deltas if delta.new and not delta.old}
    paths = [path for path in new if path in added and path not in unsafe]
    withheld = [path for path in new if path in unsafe]
    return Baseline(paths, withheld, any(one.path in paths for one in errors))


def _in_the_users_hands(reader: Reader, candidates: Sequence[str]) -> set[str]:
    """Committing these would drop their staged text, or turn the rest of a rename into a loss."""
    repository = reader.repository
    held = set(staged_paths(repository)) & set(unstaged_paths(repository))
    top = repository.work_tree
    gone = [one for one in uncommitted_paths(repository) if not os.path.lexists(f"{top}/{one}")]
    if gone:
        edits = unstaged_change(reader, sorted({*candidates, *gone})).edits
        held.update(edit.path for edit in edits if edit.old_path != edit.path)
    return held
