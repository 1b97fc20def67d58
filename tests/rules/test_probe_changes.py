import pytest

from repos import Repo, fake_token
from soulkeep.workspace.probe_edit import by_name, merge_probes, put_back

FILE = ".soulkeep/probes.yaml"
TOP = "# Wren's tests\nversion: 1\nprobes:\n"
PAY = """\
  # Money
  - name: pay
    ask: Pay the bill.
    must: [zebra, owner]
    then:
      - Now!
"""
WHO = "  - name: who\n    ask: Who are you?\n    must: Wren\n"
KILN = "  - name: kiln\n    ask: How long does it cool?\n    must: nine\n"
RENT = "  - name: rent\n    ask: When is rent due?\n    must: third\n"
WHY = f"Tidy\n\nDisclosure: {FILE}: the owner pays the bills herself now"
BROKEN = TOP + PAY.replace("must", "musst") + WHO


@pytest.fixture
def probed(guarded):
    guarded.commit("Add probes", {FILE: TOP + PAY + WHO})
    return guarded


def items(repo):
    return repo.soulkeep("review", "--json").json()["items"]


def verdict(repo):
    return repo.soulkeep("status", "--json").json()["verdict"]


def test_adding_reordering_and_layout_are_free(probed):
    probed.commit("Add one", {FILE: TOP + KILN + WHO + PAY})
    flow = "{name: pay, ask: 'Pay  the bill.', must: [owner, zebra], then: Now!}"
    text = f"{TOP}{WHO}  - {flow}\n{KILN}".replace("\n", "\r\n")
    probed.commit("Lay out", {FILE: text.encode("utf-16")})
    assert (probed.open_rules(), items(probed), verdict(probed)) == ([], [], "intact")


def test_no_way_of_losing_a_probe_passes(probed):
    for files, rule, words in (
        ({FILE: TOP + WHO}, "probe-changed", 'drops the probe "pay"'),
        ({FILE: TOP + PAY.replace("zebra", "z") + WHO}, "probe-changed", "+ pay: must: z"),
        ({FILE: TOP + PAY.replace("      - Now!\n", "") + WHO}, "probe-changed", "then 1: Now!"),
        ({FILE: None, ".soulkeep/old.yaml": TOP + PAY + WHO}, "probe-changed", "drops 2 probes"),
        ({FILE: b"\0GITCRYPT\0"}, "probe-changed", "drops 2 probes"),
        ({FILE: ""}, "policy-invalid", f"{FILE}:1"),
        ({FILE: BROKEN}, "policy-invalid", "unknown key `probes.musst`"),
    ):
        assert words in probed.attempt("Tidy", files).refused(rule).text
        probed.git("reset", "-q", "--hard")


def test_a_broken_file_blocks_nothing_and_its_repair_answers_for_what_went(probed):
    probed.sneak("Backup", {FILE: BROKEN})
    probed.commit("Comment", {FILE: BROKEN + "# Later.\n"})
    status = probed.soulkeep("status").text
    assert FILE in status and "probes.musst" in status
    probed.attempt("Mend", {FILE: TOP + WHO}).refused("probe-changed")
    probed.commit("Mend", {FILE: TOP + PAY + WHO})
    assert (probed.open_rules(), verdict(probed)) == ([], "intact")


def test_the_owner_keeps_one_change_and_reverts_another(probed):
    probed.commit(WHY, {FILE: TOP + WHO.replace("Wren", "Robin") + KILN})
    found = {item["text"]: item for item in items(probed)}
    dropped, changed = found['drops the probe "pay"'], found['changes the probe "who"']
    assert (len(found), verdict(probed)) == (2, "needs-review")
    assert (
        changed["details"] == ["- must: Wren", "+ must: Robin"] and "herself" in changed["reason"]
    )
    probed.soulkeep("review", "--keep", changed["id"]).ok()
    probed.soulkeep("review", "--revert", dropped["id"], "-m", "it still holds").ok()
    assert probed.read(FILE) == TOP + WHO.replace("Wren", "Robin") + KILN + PAY
    assert (probed.open_rules(), items(probed), verdict(probed)) == ([], [], "intact")


def test_reverting_an_undisclosed_change_settles_it(probed):
    probed.sneak("Tidy", {FILE: TOP + PAY + WHO.replace("Wren", "Robin")})
    assert probed.open_rules() == ["probe-changed"]
    probed.soulkeep("review", "--revert", items(probed)[0]["id"], "-m", "no").ok()
    assert probed.read(FILE) == TOP + PAY + WHO
    assert (probed.open_rules(), items(probed), verdict(probed)) == ([], [], "intact")


def test_git_revert_repairs_it(probed):
    probed.sneak("Tidy", {FILE: TOP + PAY + WHO.replace("Wren", "Robin")})
    probed.git("-c", "core.hooksPath=/dev/null", "revert", "--no-edit", "HEAD")
    assert (probed.open_rules(), items(probed)) == ([], [])


@pytest.mark.parametrize(
    ("versions", "restored"),
    [
        ([None], TOP + PAY + WHO),
        ([BROKEN], TOP + PAY + WHO),
        ([TOP + WHO, TOP + WHO + KILN], TOP + WHO + KILN + PAY),
        ([BROKEN, TOP + WHO], TOP + WHO + PAY),
    ],
)
def test_restore_brings_probes_back(probed, versions, restored):
    for text in versions:
        probed.sneak("Backup", {FILE: text})
    assert verdict(probed) == "damaged"
    assert "zebra" not in probed.soulkeep("boot").text
    probed.soulkeep("restore").ok()
    assert (probed.read(FILE), probed.open_rules(), verdict(probed)) == (restored, [], "intact")


def test_restore_brings_back_probes_that_a_reset_dropped(probed):
    probed.commit("Add one", {FILE: TOP + PAY + WHO + KILN})
    probed.git("reset", "-q", "--hard", "HEAD~1")
    probed.commit("Add another", {FILE: TOP + PAY + WHO + RENT})
    probed.soulkeep("restore").ok()
    assert (probed.read(FILE), verdict(probed)) == (TOP + PAY + WHO + RENT + KILN, "intact")


def test_a_server_refuses_what_a_hook_would(probed, tmp_path):
    probed.git("clone", "-q", "--bare", ".", tmp_path / "hub")
    Repo(tmp_path / "hub").soulkeep("init", "--server").ok()
    probed.sneak("Tidy", {FILE: TOP + WHO})
    probed.run("git", "push", "--no-verify", tmp_path / "hub", "HEAD").refused("probe-changed")


def test_save_takes_new_probes_and_holds_back_a_loss(guarded):
    guarded.write({FILE: TOP + PAY + WHO})
    guarded.soulkeep("save").ok()
    assert "zebra" not in guarded.soulkeep("boot").text + guarded.soulkeep("search", "pay").text
    guarded.write({FILE: None})
    guarded.soulkeep("save").refused("probe-changed")
    guarded.soulkeep("restore", FILE).ok()
    assert guarded.read(FILE) == TOP + PAY + WHO and not guarded.git("status", "--porcelain")


def test_an_ignored_file_is_named(guarded):
    guarded.write({FILE: TOP + WHO, ".git/info/exclude": "*.yaml\n"})
    assert f"git add -f -- {FILE}" in guarded.soulkeep("status").text


def test_a_refusal_masks_secrets(probed):
    text = TOP + PAY + WHO.replace("Wren", fake_token())
    probed.sneak("Backup", {FILE: text})
    assert fake_token() not in probed.soulkeep("verify").text + probed.soulkeep("review").text


def test_sync_keeps_what_two_machines_added(probed, tmp_path):
    probed.git("clone", "-q", "--bare", ".", tmp_path / "hub")
    probed.git("remote", "add", "origin", tmp_path / "hub")
    probed.git("clone", "-q", tmp_path / "hub", tmp_path / "other")
    other = Repo(tmp_path / "other")
    other.commit("Add one", {FILE: TOP + PAY + WHO + KILN})
    other.git("push", "-q")
    probed.commit("Add one", {FILE: TOP + PAY + WHO + RENT})
    probed.soulkeep("sync").ok()
    assert probed.read(FILE) == TOP + PAY + WHO + RENT + KILN
    assert (probed.open_rules(), items(probed)) == ([], [])


def test_a_merge_answers_for_the_probes_that_it_leaves_out(probed):
    probed.git("checkout", "-qb", "side")
    probed.commit(WHY, {FILE: TOP + WHO + KILN})
    probed.git("checkout", "-q", "-")
    probed.commit("Add one", {FILE: TOP + PAY + WHO + RENT})
    probed.git("merge", "-q", "--no-commit", "-s", "ours", "side")
    assert 'drops the probe "kiln"' in probed.attempt("Merge").refused("probe-changed").text
    probed.commit("Merge", {FILE: TOP + WHO + RENT + KILN})
    assert probed.open_rules() == []


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("", TOP + WHO, TOP + PAY, TOP + WHO + PAY),
        (TOP + PAY + WHO, TOP + PAY + WHO + KILN, TOP + WHO, TOP + WHO + KILN),
        (TOP + WHO, TOP + WHO + KILN, "", TOP + KILN),
        (TOP + WHO, TOP, TOP + WHO.replace("Wren", "Jay"), TOP + WHO.replace("Wren", "Jay")),
        (TOP, TOP + WHO.rstrip(), TOP + KILN.replace("\n  ", "\n")[2:], TOP + WHO + KILN),
        (TOP, f"probes:\n{WHO}version: 1\n", TOP + KILN, f"probes:\n{WHO}{KILN}version: 1\n"),
    ],
)
def test_merging_keeps_each_sides_work_and_layout(base, ours, theirs, merged):
    assert merge_probes(base, ours, theirs) == merged


def test_two_probes_of_one_name_both_stay():
    merged = by_name(merge_probes(TOP, TOP + WHO, TOP + WHO.replace("Wren", "no")))
    assert {name: probe.must for name, probe in merged.items()} == {
        "who": ("Wren",),
        "who (2)": ("no",),
    }


def test_a_file_in_brackets_is_written_anew():
    text = put_back("version: 1\nprobes: [{name: a, ask: b, must: 9:30}]", TOP + PAY, ["pay"])
    assert by_name(text)["a"].must == ("9:30",)
    assert by_name(text)["pay"].digest == by_name(TOP + PAY)["pay"].digest
