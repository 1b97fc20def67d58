"""What must hold before a change is proposed or approved."""

from collections.abc import Sequence

from soulkeep.errors import SoulkeepError
from soulkeep.git.objects import TREE_MODE
from soulkeep.git.repository import Repository
from soulkeep.git.worktree import uncommitted_paths
from soulkeep.keep.committing import RefusedError, require_no_conflicts
from soulkeep.keep.saving.save import obstacle_to_saving
from soulkeep.receipts.receipt import RECORDS_FOLDER
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.rules.model import FIX_THE_FILE
from soulkeep.workspace.layout import ROOT
from soulkeep.workspace.protection import folders_above


def ready_head(repository: Repository) -> str:
    if obstacle := obstacle_to_saving(repository, needs_branch=False):
        raise SoulkeepError(obstacle, "Finish or abort it first.")
    require_no_conflicts(repository)
    if (head := repository.head()) is None:
        raise SoulkeepError("this repository has no commits yet", "Run `soulkeep init`.")
    return head


def changed_within(repository: Repository, within: Sequence[str]) -> list[str]:
    """With each committed file that a new folder has taken the place of."""
    changed = uncommitted_paths(repository, within)
    tree = repository.tree_of(repository.head())
    for folder in {one for path in changed for one in folders_above(path)} - {ROOT, *changed}:
        if (entry := repository.objects.lookup(tree, folder)) and entry.mode != TREE_MODE:
            changed.append(folder)
    return sorted(path for path in changed if not path.startswith(RECORDS_FOLDER))


def require_sound(change: Change) -> None:
    """No approval makes up for a secret, or for a broken file."""
    rules = [rule for rule in RULES.values() if rule.remedy == FIX_THE_FILE]
    if errors := judge(change, rules).errors:
        raise RefusedError(errors, change.message)
