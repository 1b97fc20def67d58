"""Whether an entry in the policy's lists of secrets is plainly the owner's own answer."""

from functools import cached_property

from soulkeep.history.record import Record
from soulkeep.history.timeline import Timeline
from soulkeep.insight.adoption import is_at_adoption, is_the_owners_doing
from soulkeep.operations.secrets.standing import TreeSecrets
from soulkeep.rules.policy_changes import Setting

SECRETS = "secrets."


class Allowances:
    """Judges the allowances that were made up to the commit `tip`."""

    def __init__(self, timeline: Timeline, tip: Record) -> None:
        self._timeline, self._tip = timeline, tip

    def is_the_owners(self, record: Record, setting: Setting) -> bool:
        """True for an answer about what had already leaked, given before the agent worked again.

        Later, history cannot tell the owner from an agent that pasted the command from `status`.
        """
        if not (is_the_owners_doing(record) and is_at_adoption(self._timeline, record)):
            return False
        return setting.after in self._leaked or setting.after not in self.places

    @cached_property
    def places(self) -> dict[str, str]:
        """For each fingerprint in the tip's files, its kind and a file that has it."""
        return self._in(self._tip)

    @cached_property
    def _leaked(self) -> set[str | None]:
        init, records = self._timeline.init, self._timeline.records.values()
        found = {finding.fingerprint for record in records for finding in record.findings}
        return found.union(self._in(init) if init else ())

    def _in(self, record: Record) -> dict[str, str]:
        secrets = TreeSecrets(self._timeline.workspace).in_tree(record.tree, lambda path: True)
        return {secret.fingerprint: f"{secret.kind} in {secret.path}" for secret in secrets}
