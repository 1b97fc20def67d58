import json
import shutil

import pytest

from repos import SOUL, fake_token

FILE = ".soulkeep/probes.yaml"
ODD = "<img src=x> @ada [a](http://e.example) |"
PROBES = f"""\
version: 1
probes:
  - {{name: who, ask: 'Who?', must: Wren}}
  - {{name: '{ODD}', ask: 'Pay?', must: ask}}
"""


@pytest.fixture
def branch(guarded, tmp_path):
    base = guarded.head()
    guarded.commit("Add probes", {FILE: PROBES})
    reply = f"echo >> {tmp_path}/calls; echo 'Wren <b>@bob</b> {fake_token()}'"
    guarded.git("config", "soulkeep.probeCommand", reply)
    return f"{base}..HEAD"


def reports(repo, revisions):
    comment = repo.soulkeep("review", revisions, "--format", "markdown").ok().out
    return comment, repo.soulkeep("log", "--format", "html").ok().out


def standing(repo, revisions):
    review = repo.soulkeep("review", revisions, "--json").ok().json()
    del review["probe_results"]
    score = repo.soulkeep("score", "--json").ok().json()
    headline = repo.soulkeep("review", revisions, "--format", "markdown").ok().out.split("\n")[1]
    return json.dumps([review, score["score"], score["verdict"], headline])


def test_no_probes_no_section(guarded):
    base = guarded.head()
    guarded.commit("Note", {"notes.txt": "x"})
    assert not any("Probes" in text for text in reports(guarded, f"{base}..HEAD"))


def test_results_are_not_run_then_current_then_stale(guarded, branch, tmp_path):
    for text in reports(guarded, branch):
        assert "Not run: this clone has no results for the 2 probes." in text
    assert not (tmp_path / "calls").exists()
    before, probed = standing(guarded, branch), guarded.head()[:7]
    assert guarded.soulkeep("probe").status == 1
    calls = (tmp_path / "calls").read_text()
    assert standing(guarded, branch) == before
    # As for another installation, such as the Action's.
    for cache in guarded.path.glob(".git/soulkeep/cache-*"):
        shutil.rmtree(cache)
    comment, page = reports(guarded, branch)
    assert "| who | passed | 3 of 3 passed |" in comment and "| failed | 0 of 3" in comment
    for text in (comment, page):
        assert f"Results for {probed}" in text
        assert not any(raw in text for raw in ("<img src=x", "<b>@bob", fake_token()))
    (results,) = guarded.soulkeep("review", branch, "--json").json()["probe_results"]
    assert (results["commit"], results["stale"]) == (guarded.head(), False)
    assert results["probes"][0] == {"name": "who", "status": "passed", "passed": 3, "runs": 3}
    assert "@ada" not in comment and "http://e.example" not in comment
    guarded.commit(
        "Grow\n\nDisclosure: SOUL.md: the owner asked for it",
        {"SOUL.md": SOUL + "- Never shout.\n", FILE: PROBES + "  - {name: new, ask: a, must: b}\n"},
    )
    comment, page = reports(guarded, branch)
    assert "| who | stale, passed then |" in comment and "| new | not run |" in comment
    assert all(f"Stale: the results are for {probed}" in text for text in (comment, page))
    assert (tmp_path / "calls").read_text() == calls


def test_a_diff_names_the_probes(guarded, branch):
    shown = guarded.soulkeep("diff", branch).ok().out
    assert f"the probes: {FILE}" in shown and "no role" not in shown


def test_a_broken_file_is_named(guarded, branch):
    guarded.sneak("Backup", {FILE: PROBES + "  - {name: new}\n"})
    comment = guarded.soulkeep("review", branch, "--format", "markdown").out
    assert f"No results can be shown: {FILE}:5" in comment
