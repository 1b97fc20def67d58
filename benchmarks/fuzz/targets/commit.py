"""The whole judge, and the refusal that it leads to. Input: two versions of a file."""

from inputs import SECRET, parts, with_secrets
from scratch import change_between

from soulkeep.report.findings import refusal
from soulkeep.rules.judge import judge
from soulkeep.text.codec import decode

_PATHS = (b"SOUL.md", b"AGENTS.md", b"MEMORY.md", b"session-state.json")


def _change(path, old, new):
    soul = {b"SOUL.md": b"I keep the books.\n"}
    return change_between({**soul, path: old}, {**soul, path: new})


def read(data):
    for path in _PATHS:
        judge(_change(path, *parts(data, 2)))


def check(data):
    old, new = parts(with_secrets(data), 2)
    path = _PATHS[len(data) % len(_PATHS)]
    change = _change(path, old, new)
    findings = judge(change).findings
    lines = max(decode(version).count("\n") for version in (old, new)) + 1
    assert all(finding.line is None or 1 <= finding.line <= lines for finding in findings)
    assert SECRET not in repr(findings)
    if findings:
        shown = refusal(findings, change.message)
        assert SECRET not in shown and not set(shown) & set("\0\r\x1b\u202e")
    if SECRET in decode(new) and SECRET not in decode(old) and b"\0" not in new:
        assert "secret" in {finding.rule for finding in findings}
    # Judge the change, not the state: what was already broken survives other line ends.
    resaved = decode(new).replace("\n", "\r\n").encode("utf-16")
    # UTF-16 that starts with NUL has the very bytes of UTF-32's byte order mark.
    assert decode(new).startswith("\0") or not judge(_change(path, new, resaved)).errors
