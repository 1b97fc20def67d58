"""Adding to a policy, however its owner wrote it."""

import pytest

from soulkeep.operations.setup.policy_edit import Addition, role_addition, with_additions
from soulkeep.workspace.policy_file import parse_policy

NEW = "brain/é *.md"


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ("", {"add": [NEW]}),
        ("roles:\n", {"add": [NEW]}),
        ("roles: {}\n", {"add": [NEW]}),
        ("roles:\n    soul: [a.md]\n", {"add": [NEW]}),
        ("roles:\n  memory: # Ours\n", {"add": [NEW]}),
        ("roles: {memory: {add: [a.md]}}\n", {"add": [NEW, "a.md"]}),
        ("roles:\r\n  memory:\r\n    add:\r\n    - a.md\r\n", {"add": [NEW, "a.md"]}),
        ("roles:\n  memory:\n    - a.md\n", [NEW, "a.md"]),
        ("roles:\n  memory: a.md\n", ["a.md", NEW]),
    ],
)
def test_keeps_what_is_there(roles, expected):
    additions = [role_addition("memory", NEW), Addition(("budgets", "a/b.md"), 9)]
    text = with_additions(f"# 方针\nversion: 1\n{roles}mode: warn # For now", additions * 2)
    settings = parse_policy(text)
    assert (settings["roles"]["memory"], settings["budgets"]) == (expected, {"a/b.md": 9})
    assert text.startswith("# 方针\n") and "mode: warn # For now\n" in text
