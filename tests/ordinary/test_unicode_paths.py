"""A path is found in whichever Unicode form it is typed, and an exact match wins."""

import json
import unicodedata
from functools import partial

import pytest

from repos import SOUL, fake_token, ssh_key
from soulkeep.harness.dispatch import answer
from soulkeep.harness.mcp.confinement import Confinement, Grant
from soulkeep.text.spelling import respelled_on_disk

NFC, NFD = (partial(unicodedata.normalize, form) for form in ("NFC", "NFD"))
CAFE = "memory/café.md"
FACTS = "- The roaster comes on Monday.\n- Oat milk is in the cellar.\n- Mugs go back to Sam.\n"


@pytest.fixture(autouse=True)
def _forms_differ_on_disk(tmp_path):
    (tmp_path / NFD("é")).touch()
    if (tmp_path / NFC("é")).exists():
        pytest.skip("this file system takes both forms for one name")


def with_policy(repo, text, files):
    repo.sneak("Set up\n\nDisclosure: .soulkeep.yaml: ours", {".soulkeep.yaml": text, **files})


def test_each_step_has_a_form_of_its_own_and_an_exact_match_wins(folder):
    stored = f"{NFD('é')}/{NFC('ü')}/{NFC('ñ')}{NFD('ô')}.md"
    folder.write({stored: "", NFC("é/other.md"): "", NFC("à"): "", NFD("à"): ""})
    find = partial(respelled_on_disk, folder=str(folder.path))

    assert find(NFC(stored)) == find(NFD(stored)) == stored
    assert respelled_on_disk(f"{folder.path}/{NFC(stored)}") == f"{folder.path}/{stored}"
    assert (find(NFC("à")), find(NFD("à"))) == (NFC("à"), NFD("à"))
    assert find(NFC("é/ü/né.md")) == f"{NFD('é')}/{NFC('ü/né.md')}"


@pytest.mark.parametrize(("stored", "typed"), [(NFD(CAFE), NFC(CAFE)), (NFC(CAFE), NFD(CAFE))])
def test_arguments_and_disclosures(guarded, stored, typed):
    guarded.write({stored: FACTS})
    guarded.soulkeep("save", typed).ok()
    assert "roaster" in guarded.soulkeep("blame", typed).ok().out
    assert "roaster" in guarded.soulkeep("diff", "HEAD~", typed).ok().out
    assert Confinement(Grant(str(guarded.path), ".", False, False, False)).path(typed) == stored

    guarded.write({stored: None})
    guarded.soulkeep("restore", typed).ok()
    assert guarded.read(stored) == FACTS

    guarded.write({stored: None})
    guarded.soulkeep("save", "--disclose", f"`{typed}`: the café closed").ok()
    assert not guarded.git("status", "--porcelain")
    # Only history has the name from here on.
    assert NFC(guarded.soulkeep("log", "--all", "--", typed).ok().out).count("roaster") == 2
    guarded.soulkeep("restore", typed, "--to", "HEAD~").ok()
    assert guarded.read(stored) == FACTS


def test_a_secret_is_redacted_by_its_file(guarded):
    guarded.write({NFD(CAFE): f"- The till's token is {fake_token()}\n"})
    guarded.soulkeep("secrets", "redact", NFC(CAFE)).ok()
    assert fake_token() not in guarded.read(NFD(CAFE))


def test_a_settlement(guarded):
    guarded.commit("Note", {NFD(CAFE): FACTS})
    cut = guarded.sneak("Tidy", {NFD(CAFE): None})
    assert guarded.open_rules() == ["content-lost"]
    guarded.commit(f"Explain\n\nSettles: {cut} content-lost {NFC(CAFE)}: it closed")
    assert not guarded.open_rules()


def test_a_line_about_one_of_two_twins_leaves_the_other_alone(guarded):
    other = "- Glaze arrives by van.\n- The wheel squeaks.\n- Rent went up in spring.\n"
    guarded.commit("Note", {NFD(CAFE): FACTS, NFC(CAFE): other})
    gone = {NFD(CAFE): None, NFC(CAFE): None}
    guarded.sneak(f"Tidy\n\nDisclosure: {NFC(CAFE)}: it closed", gone)
    assert [finding["path"] for finding in guarded.findings()] == [NFD(CAFE)]

    guarded.git("reset", "--hard", "HEAD~")
    cut = guarded.sneak("Tidy", gone)
    guarded.commit(f"Explain\n\nSettles: {cut} content-lost {NFC(CAFE)}: it closed")
    assert guarded.open_rules() == ["content-lost"]


def test_a_receipt(guarded):
    guarded.commit("Note", {NFD("résumé.md"): FACTS})

    def attempt(named):
        lines = f"Receipt-Commit: this\nReceipt-Change: wrote {named}\nReceipt-Proof: file {CAFE}"
        return guarded.attempt(NFC(f"Done\n\n{lines}"), {NFD(CAFE): FACTS})

    attempt("résumé.md").refused("receipt-invalid")
    attempt(CAFE).ok()


def test_a_task_output_that_is_written_in_the_other_form(guarded):
    start = ("task", "start", "--goal", "Write the menu for the open day")
    guarded.soulkeep(*start, "--output", NFC("menú.md"), "--proof", "test -d memory").ok()
    guarded.write({NFD("menú.md"): FACTS})
    guarded.soulkeep("task", "finish", "-m", "Write the menu").ok()
    assert not guarded.git("status", "--porcelain")


def test_the_policy_and_the_workspace(guarded):
    policy = "version: 1\nworkspaces: [zoé]\nroles: {soul: [âme.md]}\n"
    policy += "boot: {order: [soul, côté.md]}\n"
    with_policy(guarded, NFC(policy), {NFD("zoé/âme.md"): SOUL, NFD("zoé/côté.md"): FACTS})

    for before in ((), ("--workspace", NFC("zoé")), ("-C", NFC("zoé"))):
        text = guarded.soulkeep(*before, "boot").ok().out
        assert "roaster" in text
        assert "Plain words" in text
    assert "roaster" not in guarded.soulkeep("boot", "--without", NFC("zoé/côté.md")).ok().out
    (score,) = guarded.soulkeep("score", "--json").json()["workspaces"]
    assert score["workspace"] == NFD("zoé")
    assert score["grade"] != "F"
    guarded.attempt("Tidy", {NFD("zoé/âme.md"): "# Soul\n\nI am new.\n"}).refused("soul-changed")


@pytest.mark.parametrize(("stored", "typed"), [(NFD(CAFE), NFC(CAFE)), (NFC(CAFE), NFD(CAFE))])
def test_the_check_before_a_tool_call(guarded, tmp_path, stored, typed):
    owners = f"owners:\n  Sam: {ssh_key(tmp_path, 'sam')[1]}\nprotect: [{typed}]\n"
    with_policy(guarded, guarded.read(".soulkeep.yaml") + owners, {stored: FACTS})

    def shell(command):
        call = {"cwd": str(guarded.path), "tool_name": "Bash", "tool_input": {"command": command}}
        return answer(["claude", "tool", "."], json.dumps(call).encode(), str(guarded.path))

    assert "is protected" in shell(f"echo x > {stored}")
    assert not shell(f"echo x > {stored} && soulkeep propose {typed} -m why")
