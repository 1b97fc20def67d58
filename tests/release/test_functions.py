"""The two functions that the release's manual names keep their import paths and results."""

import sys

from release.sandbox import Sandbox

PROGRAM = """
import json

import soulkeep
import soulkeep.search.find
import soulkeep.session.boot.wake

workspace = soulkeep.open(".")


def fields(result, names):
    return {name: getattr(result, name) for name in names.split()}


def found(query, limit, **options):
    results = soulkeep.search.find.search(workspace, query, limit, **options)
    hits = [fields(hit, "path line end_line text section") for hit in results.hits]
    assert all(isinstance(hit.score, float) for hit in results.hits)
    return {"hits": hits, "caveats": results.caveats}


def booted(**options):
    result = soulkeep.session.boot.wake.boot(workspace, **options)
    rules = [finding.rule for finding in result.findings]
    return {**fields(result, "text status left_out boundaries_cut"), "findings": rules}


print(json.dumps({
    "rent": found("rent", 1, names=None, history=False, semantic=False),
    "named": found("never", 10, names=["AGENTS.md"]),
    "forgotten": found("zeppelin", 10, history=True),
    "boot": booted(),
    "without": booted(budget=10000, without=["MEMORY.md"]),
    "shared": booted(shared=True),
}))
"""


def test_boot_and_search_can_be_called_as_the_manual_shows(tmp_path):
    sandbox = Sandbox(tmp_path)
    sandbox.begin()
    sandbox.sneak(
        "Note a visit", {"USER.md": "# User\n\n- Sam came by zeppelin.\n- Sam is tall.\n"}
    )
    sandbox.sneak("Forget it", {"USER.md": "# User\n\n- Sam is tall.\n"})
    printed = sandbox.repo.run(sys.executable, "-c", PROGRAM).ok()
    assert printed.err == ""
    results = printed.json()

    rent = "- Rent is due on the third of the month."
    hit = {"path": "MEMORY.md", "line": 7, "end_line": 7, "text": rent, "section": "Memory"}
    assert results["rent"] == {"hits": [hit], "caveats": []}
    assert [hit["path"] for hit in results["named"]["hits"]] == ["AGENTS.md"]
    assert [hit["text"] for hit in results["forgotten"]["hits"]] == ["Sam came by zeppelin."]

    assert rent in results["boot"].pop("text")
    assert results["boot"].pop("findings") == ["unguarded"]
    assert results["boot"] == {"status": 0, "left_out": [], "boundaries_cut": 0}
    for name in ("without", "shared"):
        assert "Never order parts without asking." in results[name]["text"]
        assert rent not in results[name]["text"]


def test_pip_takes_this_version_for_an_upgrade():
    from soulkeep import __version__

    assert tuple(map(int, __version__.split(".")[:3])) > (0, 1, 0)
