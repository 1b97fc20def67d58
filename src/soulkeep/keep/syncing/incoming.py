"""Judging what another machine sent, before it reaches the working tree."""

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.history.record import Record
from soulkeep.history.replay import replay_to_verify
from soulkeep.history.trust import open_errors, trusted_outcomes
from soulkeep.rules.model import Finding
from soulkeep.workspace.layout import join
from soulkeep.workspace.policy import POLICY_PATH
from soulkeep.workspace.roles import IDENTITY_ROLES, MEMORY

# Whichever file holds these, the agent would read them and could obey.
_PLANTED = ("injection", "hidden-text")


def judge_incoming(
    repository: Repository, head: str, theirs: str, target: str
) -> tuple[list[Finding], list[Finding]]:
    """The open errors that keep `target` out, and those that only need telling.

    They are judged by this machine's policy, so that a commit cannot bring its own excuse.
    An error without a commit is in the merge of the two sides, which is then given up.
    """
    timeline = replay_to_verify(repository, target, [head], trusted=head)
    if timeline.unreadable:
        raise SoulkeepError(f"what came in cannot be judged. {timeline.caveats()[0]}")
    blocking: list[Finding] = []
    others: list[Finding] = []
    of_merge: list[Finding] = []
    for finding in open_errors(trusted_outcomes(timeline)):
        record = timeline.records[finding.commit or ""]
        if record.id != target or target == theirs:
            (blocking if _harms_identity(record, finding) else others).append(finding)
        # The merge itself was made here, and says what it did. That is no approval.
        elif finding.rule == "approval-missing":
            of_merge.append(finding._replace(commit=None))
    return blocking or of_merge, others


def _harms_identity(record: Record, finding: Finding) -> bool:
    if finding.rule == "secret" or finding.path is None:
        return False
    if finding.rule == "approval-missing":
        return True
    roles = {join(touch.workspace, touch.name): touch.role for touch in record.touches}
    role = roles.get(finding.path)
    if finding.rule in _PLANTED or finding.path == POLICY_PATH or role in IDENTITY_ROLES:
        return True
    # A backup could not answer for lost text, and history still has it.
    return role == MEMORY and not (finding.rule == "content-lost" and record.unattended)
