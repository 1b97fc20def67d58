"""Taking soulkeep out of a repository."""

import shutil
from pathlib import Path

from soulkeep.errors import RefusalError, SoulkeepError
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.git.write import commit, remove_file, revert_file
from soulkeep.history.trust import needs_an_owner_to_change
from soulkeep.operations.committing import require_no_operation
from soulkeep.operations.server.receiving import forget_guards
from soulkeep.operations.setup.hooks import changing_setup, remove_hooks
from soulkeep.operations.setup.merge_driver import remove_merge_driver
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.store import CACHES_FOLDER
from soulkeep.workspace.workspace import Workspace


def uninstall(workspace: Workspace, purge: bool) -> tuple[bool, bool]:
    """Remove hooks and caches. Returns whether there were hooks, and whether the policy went."""
    repository = workspace.repository
    if purge:
        require_removable_policy(workspace)
    with changing_setup(repository):
        had_hooks = remove_hooks(repository)
        remove_merge_driver(repository)
        forget_guards(repository)
    of_worktrees = Path(repository.common_dir).glob(f"worktrees/*/{CACHES_FOLDER}")
    for folder in (Path(repository.common_dir, CACHES_FOLDER), *of_worktrees):
        shutil.rmtree(folder, ignore_errors=True)
    tree = repository.tree_of(repository.head())
    if not purge or not repository.objects.lookup(tree, POLICY_PATH):
        return had_hooks, False
    remove_file(repository, POLICY_PATH)
    reason = f"Disclosure: {POLICY_PATH}: removed by soulkeep uninstall"
    try:
        commit(repository, f"chore: remove soulkeep\n\n{reason}", [POLICY_PATH])
    except SoulkeepError:
        # Left deleted, it would stop the next try as an uncommitted change.
        revert_file(repository, POLICY_PATH)
        raise
    return had_hooks, True


def require_removable_policy(workspace: Workspace) -> None:
    """Raise unless the policy's removal could be committed now."""
    repository = workspace.repository
    repository.require_work_tree()
    require_no_operation(repository)
    if uncommitted_paths(repository, [POLICY_PATH]):
        raise SoulkeepError(
            f"{POLICY_PATH} has changes that are not committed", "Commit or discard them first."
        )
    if needs_an_owner_to_change(workspace.fresh().policies.committed()):
        raise RefusalError(
            f"{POLICY_PATH} lists owners, so only an owner can remove it. Nothing was changed",
            f"Delete the file, have an owner run `soulkeep approve {POLICY_PATH}`, "
            "then run `soulkeep uninstall`.",
        )
