"""A submodule's object is in another repository. Its entry must not look like a damaged one."""

import pytest

from repos import SOUL

PLACES = [
    ".soulkeep.yaml",
    ".gitignore",
    ".soulkeep/reviews/a.json",
    ".soulkeep/approvals/a.json",
    "config.yaml",
    "memory/2026-01.md.gz",
    "memory/self-model.md",
    "USER.md",
]


@pytest.mark.parametrize("place", PLACES)
def test_a_submodule_anywhere_leaves_no_commit_unjudged(guarded, place):
    careless = SOUL.replace("- Never pay an invoice without asking.\n", "")
    guarded.stage({"SOUL.md": careless, "MEMORY.md": None})
    guarded.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{place}")
    guarded.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Tidy")

    assert {"boundary-removed", "content-lost"} <= set(guarded.open_rules())
    for command in ("review", "boot", "status"):
        assert "missing or damaged" not in guarded.soulkeep(command).text
