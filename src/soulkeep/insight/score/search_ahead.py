"""Searching the files that scores will ask about for secrets, while history is being judged."""

from contextlib import closing
from functools import partial
from itertools import accumulate

from soulkeep.git.history import first_parent_line
from soulkeep.history.judging import Errand
from soulkeep.history.record import day_of
from soulkeep.history.selection import spans_of
from soulkeep.insight.score.threats import ENOUGH_FILES
from soulkeep.operations.secrets.standing import TreeSecrets
from soulkeep.rules.secret import SECRET
from soulkeep.workspace.policy import OFF
from soulkeep.workspace.workspace import Workspace


def search_ahead(tip: str, with_periods: bool = False, unit: str | None = None) -> Errand:
    """Return a replay's errand for the score at `tip`, and for those at the ends of its periods.

    It only fills the cache of searched files, so a wrong guess costs time and changes no score.
    """
    return partial(_search, tip, with_periods, unit)


def _search(tip: str, with_periods: bool, unit: str | None, workspace: Workspace) -> None:
    policy, search = workspace.policies.committed(), TreeSecrets(workspace)
    if SECRET.severity(policy) == OFF:
        return
    # Today's score names every secret, and one from git data stops early.
    is_today = workspace.repository.top is not None and tip == workspace.head
    for commit in _period_ends(workspace, tip, unit) if with_periods else [tip]:
        paths = set()
        with closing(search.in_tree(workspace.objects.tree_of(commit), bool)) as secrets:
            for secret in secrets:
                if secret.fingerprint not in policy.allowed_secrets:
                    paths.add(secret.path)
                if len(paths) == ENOUGH_FILES and not (is_today and commit == tip):
                    break


def _period_ends(workspace: Workspace, tip: str, unit: str | None) -> list[str]:
    """The main line's last commit in each period, newest first."""
    line = first_parent_line(workspace.repository, tip)[::-1]
    commits = map(workspace.objects.commit, line)
    days = list(accumulate((day_of(at.authored, at.utc_offset) for at in commits), max))
    spans = spans_of(set(days), unit)
    return [*{spans[day]: commit for day, commit in zip(days, line, strict=True)}.values()][::-1]
