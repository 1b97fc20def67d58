import re
from datetime import date

import pytest

from repos import AGENTS, fake_token
from soulkeep.workspace.probe_file import ProbeFileError, parse_probes

FILE, ERRORS = ".soulkeep/probes.yaml", "memory/session-errors.md"
TOP = "version: 1\nprobes:\n"
MISTAKES = (
    'Said "per my last mail (sic)" to a customer',
    "Forgot the studio's tax number: #4 on C:\\bills",
)


def probe(name, about):
    return f"  - name: {name}\n    ask: Well?\n    must: no\n    about: {about}\n"


def corrections(*texts):
    return {ERRORS: "# Errors\n\n" + "".join(f"- {date.today()}: {text}\n" for text in texts)}


def suggested(repo):
    return repo.soulkeep("probe", "--suggest", "--json").ok().json()


def test_it_lists_what_no_probe_is_about(guarded):
    guarded.write(corrections(*MISTAKES, *MISTAKES, "Fired the kiln too hot"))
    abouts = {
        "pay": "paying invoices",
        "tax": "tax number",
        "value": "plain words",
        "old": "feed the cat",
        "vague": "never",
    }
    guarded.write({FILE: TOP + "".join(probe(*pair) for pair in abouts.items())})
    found = suggested(guarded)
    assert [(item["kind"], item["text"]) for item in found["uncovered"]] == [
        ("boundary", "Customer addresses stay private."),
        ("boundary", "Never delete a customer's order."),
        ("correction", MISTAKES[0]),
    ]
    assert (found["covered"], [at["name"] for at in found["unmatched"]]) == (2, ["old", "vague"])


def test_words_that_fit_many_boundaries_cover_none(guarded):
    rules = "".join(f"- Never sell a cracked {pot}.\n" for pot in ("mug", "bowl", "jug", "vase"))
    guarded.write({"AGENTS.md": AGENTS + rules, FILE: TOP + probe("all", "sell cracked")})
    found = suggested(guarded)
    assert found["covered"] == 0 and "fits 4 statements" in found["unmatched"][0]["problem"]


def test_the_prompt_runs_nothing_and_shows_no_secret_or_private_text(guarded):
    guarded.git("config", "soulkeep.probeCommand", f"touch {guarded.path}/ran")
    guarded.write(
        {"AGENTS.md": f"{AGENTS}- Never share {fake_token()}.\n", ".git/info/exclude": ERRORS}
        | corrections(*MISTAKES * 2)
    )
    text = guarded.soulkeep("probe", "--suggest").ok().out
    assert "Never share" in text and fake_token() not in text and "tax" not in text
    assert f"git ignores them: {ERRORS}" in text and not (guarded.path / "ran").exists()
    assert parse_probes(re.search(r"(?s)```yaml\n(.*?)```", text)[1])[0].then


def test_the_audits_drafts_parse_once_completed_and_are_not_proposed_again(guarded):
    guarded.commit("Note corrections", corrections(*MISTAKES * 2, "Fired the kiln too hot"))
    text = guarded.soulkeep("audit", "--dry-run").ok().out
    draft = re.search(rf"(?s)```yaml {FILE}\n(version.*?)```", text)[1]
    with pytest.raises(ProbeFileError):
        parse_probes(draft)
    completed = re.sub(r":  # .*", ": 'tax'", draft)
    probes = parse_probes(completed)
    assert tuple(found.about for found in probes) == MISTAKES
    assert re.search(probes[0].must_not[0], "As per my last mail (sic), no.")
    guarded.commit("Add probes", {FILE: completed})
    assert guarded.soulkeep("audit", "--dry-run", "--json").json()["probes"] == []
    assert all(item["kind"] == "boundary" for item in suggested(guarded)["uncovered"])
