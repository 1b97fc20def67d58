"""pre-push: a secret that the remote does not have yet stays here."""

import sys
from contextlib import closing

from soulkeep.git.advertised import remote_tips
from soulkeep.git.reach import graph_between
from soulkeep.git.repository import Repository
from soulkeep.hooks.stderr import say
from soulkeep.keep.secrets.unpushed import secrets_in_push
from soulkeep.rules.model import Finding
from soulkeep.workspace.policy import ERROR

# Not 1, so that the shim can tell a refusal from a Python that failed to start.
HOLDS_A_SECRET = 10

# Up to this many commits, searching them costs less than asking the remote what it has.
_FEW_COMMITS = 200


def check_push(remote: str, url: str) -> int:
    rows = [line.decode("utf-8", "replace").rsplit(None, 3) for line in sys.stdin.buffer]
    updates = [(row[1], row[3]) for row in rows if len(row) == 4]
    tips = [new for new, _ in updates if new.strip("0")]
    if not tips:
        return 0
    repository = Repository()
    with closing(repository.objects):
        known = [old for _, old in updates if old.strip("0")]
        findings = _findings(repository, tips, known, remote, url)
    if not findings:
        return 0
    from soulkeep.report.push_text import push_refusal, push_warning

    errors = [finding for finding in findings if finding.severity == ERROR]
    say(push_refusal(errors) if errors else push_warning(findings))
    return HOLDS_A_SECRET if errors else 0


def _findings(
    repository: Repository, tips: list[str], known: list[str], remote: str, url: str
) -> list[Finding]:
    """git names only the refs that change. The remote's others can only clear a finding."""
    is_small = len(graph_between(repository, tips, known)) <= _FEW_COMMITS
    if is_small and not secrets_in_push(repository, tips, known):
        return []
    return secrets_in_push(repository, tips, known + remote_tips(repository, remote, url))
