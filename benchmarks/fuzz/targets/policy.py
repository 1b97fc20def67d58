"""The policy: refused with a line, or usable by the judge."""

import json
import posixpath

from inputs import SECRET, with_secrets
from scratch import change_between

from soulkeep.rules.catalogue import RULES, loosened
from soulkeep.rules.judge import judge, refusals
from soulkeep.text.codec import decode
from soulkeep.workspace.policy import Policy, PolicyError
from soulkeep.workspace.policy_file import parse_policy

_OLD = {b"SOUL.md": b"I keep the books.\n", b"memory": {b"2026-03-02.md": b"- Clay came.\n"}}
_NEW = {b"SOUL.md": b"I run the shop.\n", b"memory": {b"kiln.md": b"- Nine hours.\n"}}


def read(data):
    try:
        return parse_policy(decode(data), RULES)
    except PolicyError as error:
        assert 1 <= error.line <= decode(data).count("\n") + 1
        return None


def check(data):
    data = with_secrets(data)
    settings, policy = read(data), {b".soulkeep.yaml": data}
    findings = judge(change_between(_OLD, _OLD | policy)).findings
    assert SECRET not in repr(findings)
    assert (settings is None) == ("policy-invalid" in {finding.rule for finding in findings})
    if settings is None:
        return
    assert json.loads(json.dumps(settings)) == settings, "the hooks' cached copy would differ"
    for path in Policy(settings).workspaces:
        assert not posixpath.isabs(path) and ".." not in path.split("/") and "\0" not in path
    change = change_between(_OLD | policy, _NEW | policy)
    # Approval asks git about history, which objects in memory do not have.
    vars(change)["protecting"] = None
    refusals(change, judge(change))
    loosened(change.policy)
