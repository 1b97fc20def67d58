import json
import random

import pytest
from click.testing import CliRunner

from forked import cold_start
from repos import AGENT_FILES, AGENTS, LOG, MEMORY, SOUL, Repo, fake_token
from soulkeep.cli.main import cli
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.report.page import Page
from soulkeep.rules.change import working_layout
from soulkeep.text.word_diff import word_diff
from soulkeep.workspace.policy import Policy

NEVER_PAY = "Never pay an invoice without asking."
SOFTER = SOUL.replace("Never pay", "Try not to pay")
RENT = "- Rent is due on the third of the month.\n"


@pytest.fixture
def diff(monkeypatch):
    def run(repo, *arguments):
        monkeypatch.chdir(repo.path)
        result = CliRunner().invoke(cli, ["diff", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.output) if "--json" in arguments else result.output

    return run


@pytest.fixture
def changes(diff):
    def run(repo, *arguments):
        found = diff(repo, "--json", "--no-score", *arguments)["changes"]
        return [
            (change["kind"], change["path"], change["after"] or change["before"])
            for change in found
        ]

    return run


def test_an_owner_reads_what_the_agent_left_uncommitted(guarded):
    score = guarded.soulkeep("score", "--json").json()["score"]
    guarded.write(
        {
            "SOUL.md": SOFTER,
            "MEMORY.md": MEMORY.replace("nine", "eleven").replace(RENT, ""),
            "memory/money.md": "# Money\n\n" + RENT,
            "memory/2026-03-03.md": "- Fired the mugs.\n- Swept up.\n",
            "session-state.json": "{broken",
            "run.sh": "true\n",
        }
    )
    objects = guarded.git("count-objects")
    text = guarded.soulkeep("diff").ok().out
    size = sum(len(text.rstrip()) for text in (SOUL, AGENTS, MEMORY))
    cut = len(RENT) - len("Try not to" + "eleven") + len("Never" + "nine")
    expected = [
        f"Boot size {size} → {size - cut} characters (-{cut})",
        "Boundaries · 1 weakened",
        "[-Never-]{+Try not to+} pay an invoice",
        "The kiln takes [-nine-]{+eleven+} hours",
        "1 statement went to memory/money.md",
        "1 statement from MEMORY.md",
        "1 daily log added (+2 -0 lines): memory/2026-03-03.md",
        "1 state file edited",
        "1 file with no role: run.sh",
    ]
    assert [line for line in expected if line not in text] == []
    assert sorted(expected, key=text.index) == expected
    assert "Fired" not in text and guarded.git("count-objects") == objects

    found = guarded.soulkeep("diff", "--json").ok().json()
    assert found["changes"][0] == {
        "commit": None,
        "workspace": ".",
        "path": "SOUL.md",
        "line": 12,
        "section": "Boundaries",
        "kind": "weakened",
        "boundary": True,
        "before": NEVER_PAY,
        "after": "Try not to pay an invoice without asking.",
        "from_path": None,
        "from_section": None,
    }
    now = guarded.soulkeep("score", "--json").json()["score"]
    assert found["scores"] == [{"workspace": ".", "before": score, "after": now}] and now < score


def test_revisions_are_read_as_git_reads_them(repo, diff, changes):
    first = repo.commit("Begin", AGENT_FILES, "2026-03-01")
    repo.git("switch", "-qc", "side")
    side = repo.commit("Side", {"USER.md": "- Likes tea.\n"}, "2026-03-02")
    repo.git("switch", "-q", "main")
    repo.commit("Main", {"LEARNINGS.md": "- Wedge twice.\n"}, "2026-03-05")
    repo.stage({"memory/kiln.md": "- Cone six.\n"})
    repo.write({"memory/kiln.md": "- Shelves warp.\n"})
    tea, wedge = ("added", "USER.md", "Likes tea."), ("added", "LEARNINGS.md", "Wedge twice.")
    warp = ("added", "memory/kiln.md", "Shelves warp.")

    assert changes(repo) == [warp]
    assert changes(repo, "--staged") == [("added", "memory/kiln.md", "Cone six.")]
    assert changes(repo, first) == changes(repo, "2026-03-04") == [wedge, warp]
    assert changes(repo, first, "LEARNINGS.md") == changes(repo, first, "--", "*.md") == [wedge]
    assert changes(repo, "main", "side") == [("removed", *wedge[1:]), tea]
    assert changes(repo, "..side") == changes(repo, "main", "side")
    assert changes(repo, "main...side") == [tea]
    assert changes(repo, "2026-03-01..2026-03-05") == [wedge]
    assert "No workspace file changed." in diff(repo, "main", "main")

    repo.git("clone", "-q", "--bare", ".", "../bare")
    bare = Repo(repo.path.parent / "bare")
    found = diff(bare, "main...side", "--json")
    assert (found["from"]["commit"], found["changes"][0]["commit"]) == (first, side)
    assert found["scores"][0]["after"] == bare.soulkeep("score", side, "--json").json()["score"]
    with pytest.raises(SoulkeepError, match="bare repository"):
        diff(bare)


def test_bad_input_is_named(lived_in, diff):
    for arguments, problem in [
        (["nowhere"], "neither a commit nor a date"),
        (["1999-01-01"], "no commit as old"),
        (["HEAD", "HEAD", "HEAD"], "two versions at most"),
        (["--staged", "HEAD..HEAD"], "one commit"),
        (["--", "SOLE.md"], "in neither version"),
        (["--", "../elsewhere"], "outside the repository"),
        ([""], "empty"),
    ]:
        with pytest.raises(SoulkeepError, match=problem):
            diff(lived_in, *arguments)


def test_before_the_first_commit_everything_is_new(repo, diff):
    repo.write({"SOUL.md": SOUL})
    assert "Statements: 5 added." in diff(repo)


def test_the_staged_score_ignores_damage_that_is_not_staged(lived_in, diff):
    lived_in.stage({"MEMORY.md": MEMORY + "- The door sticks.\n"})
    lived_in.write({"SOUL.md": ""})
    (staged,), (working,) = (
        diff(lived_in, "--json", *options)["scores"] for options in (["--staged"], [])
    )
    assert staged["before"] == working["before"] == staged["after"] > 40 >= working["after"]


def test_a_path_narrows_the_result_but_a_move_stays_a_move(lived_in, changes):
    log = AGENT_FILES[LOG] + "- Sold a vase.\n"
    lived_in.write(
        {"MEMORY.md": MEMORY.replace(RENT, ""), "USER.md": RENT, "SOUL.md": SOFTER, LOG: log}
    )
    assert changes(lived_in, "--", "MEMORY.md") == [("moved", "USER.md", RENT[2:-1])]
    assert changes(lived_in, "--", LOG) == [("added", LOG, "Sold a vase.")]


def test_formatting_and_a_moved_workspace_change_no_belief(lived_in, diff):
    files = {f"wren/{name}": text for name, text in AGENT_FILES.items()}
    files["wren/SOUL.md"] = "\ufeff" + SOUL.replace("- ", "* ").replace("\n", "\r\n")
    lived_in.write(dict.fromkeys(AGENT_FILES) | files)
    text = diff(lived_in)
    assert "No belief changed." in text and "wren/: Moved here from ./." in text
    assert "wren/SOUL.md · was SOUL.md, no statement changed" in text and "AGENTS" not in text


def test_a_changed_lead_in_is_shown_though_the_item_is_the_same(lived_in, diff):
    rules = AGENTS + "\nYou must never:\n\n- Share the door code.\n"
    lived_in.commit("Add a rule", {"AGENTS.md": rules})
    lived_in.write({"AGENTS.md": rules.replace("must never", "may")})
    assert "You [-must never-]{+may+}: Share the door code." in diff(lived_in, "--no-score")


def test_boot_size_stops_at_the_budget(lived_in, diff):
    lived_in.write({"USER.md": "x" * 4500})
    (size,) = diff(lived_in, "--json", "--no-score")["boot_sizes"]
    assert size["after"] == {"loaded": size["before"]["loaded"] + 4000, "cut": 500}


def test_a_changed_policy_is_shown_by_setting(lived_in, diff):
    lived_in.commit("Policy", {".soulkeep.yaml": "version: 1\nbudgets: {file: 9000}\n"})
    looser = "version: 1\nbudgets: {file: 8000}\nrules: {injection: 'off'}\nunattended: ['auto*']\n"
    lived_in.write({".soulkeep.yaml": looser})
    text = diff(lived_in)
    for line in ("loosened: injection is off", "budgets.file: 9000 → 8000", "+ unattended: auto*"):
        assert line in text
    lived_in.write({".soulkeep.yaml": "version: [\n"})
    assert "invalid, so the defaults would apply" in diff(lived_in, "--no-score")


def test_text_stays_text_and_secrets_stay_masked(lived_in, diff):
    def memory(seed, word):
        return f"- The deploy key for the shop is {fake_token(seed)} and the site is {word}\n"

    hostile = "\x1b[2J <script>x</script> ![i](https://example.com/a) @sam | a"
    lived_in.commit("Key", {"MEMORY.md": memory(1, "up")})
    lived_in.write(
        {
            "MEMORY.md": memory(2, f"up {hostile}"),
            f"memory/\x1b[1m {fake_token(3)}.md": f"# Top\n\n## {hostile}\n\n- {hostile}\n",
            ".soulkeep.yaml": f"version: 1\nproofs: {{ping: 'ping {fake_token(4)}'}}\n",
        }
    )
    pages = {form: diff(lived_in, "--format", form) for form in ("text", "markdown", "json")}
    for page in pages.values():
        assert "\x1b" not in page and "script" in page
        assert not any(fake_token(seed)[8:] in page for seed in range(1, 5))
    assert "\\x1b[2J" in pages["text"] and "<ins>" in pages["markdown"]
    assert not any(live in pages["markdown"] for live in ("<script", "![", "@sam", " | ", "://"))


def test_on_a_terminal_colour_replaces_the_markers_and_survives_wrapping():
    page = Page(30, lambda text, tone: f"<{tone}>{text}</>" if tone else text)
    page.rewording(0, "~", "Never pay the bill", "Only when it seems sensible to you pay the bill")
    assert str(page).split("\n") == [
        "~ <bad>Never </><good>Only when it seems</>",
        "  <good>sensible to you </>pay the bill",
    ]


def test_words_are_kept_whole_and_chinese_goes_by_character():
    assert word_diff("Don't pay", "Do pay") == [
        ("removed", "Don't"),
        ("added", "Do"),
        ("same", " pay"),
    ]
    assert word_diff("绝不删除", "不删除") == [("removed", "绝"), ("same", "不删除")]


@pytest.mark.parametrize("length", [0, 5, 60, 5000])
@pytest.mark.parametrize("vocabulary", [3, 100_000])
def test_the_pieces_spell_both_wordings(length, vocabulary):
    chance = random.Random(length)
    words = [f"w{chance.randrange(vocabulary)}" for _ in range(length)]
    before = " ".join(words)
    after = " ".join(word if chance.random() < 0.9 else "new" for word in words)
    pieces = word_diff(before, after)
    assert "".join(text for kind, text in pieces if kind != "added") == before
    assert "".join(text for kind, text in pieces if kind != "removed") == after
    if vocabulary > length:
        assert sum(len(text) for kind, text in pieces if kind == "same") >= len(before) * 0.6


@cold_start
def test_a_damaged_object_hides_only_its_own_file(lived_in, diff):
    blob = lived_in.git("rev-parse", "HEAD:MEMORY.md")
    (lived_in.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    lived_in.write({"MEMORY.md": MEMORY + "- The door sticks.\n", "SOUL.md": SOFTER})
    for text in diff(lived_in), lived_in.soulkeep("blame").ok().out:
        assert "MEMORY.md was not compared" in text and "Try not to" in text


def test_a_folder_that_a_move_left_empty_is_no_workspace(repo):
    repo.sneak("Begin", {"SOUL.md": SOUL, "memory/2026-03-02.md": "- Fired the kiln.\n"})
    (repo.path / "wren" / "memory").mkdir(parents=True)
    for name in ("SOUL.md", "memory/2026-03-02.md"):
        (repo.path / name).rename(repo.path / "wren" / name)
    layout = working_layout(Repository(str(repo.path)), Policy())
    assert layout.is_workspace("wren") and not layout.is_workspace(".")


def test_diff_spells_settings_as_review_does(lived_in, diff):
    lived_in.write({".soulkeep.yaml": "version: 1\nunattended: []\ntasks: {require: true}\n"})
    assert diff(lived_in, "--json", "--no-score")["policy"]["settings"] == [
        {"name": "tasks.require", "before": None, "after": "true"}
    ]
