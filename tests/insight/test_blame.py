import json

import pytest
from click.testing import CliRunner

from repos import AGENT_FILES, LOG, MEMORY, SOUL, Repo, fake_token
from soulkeep.cli.main import cli
from soulkeep.errors import SoulkeepError

KILN = "- The kiln takes nine hours to cool.\n"
WITHOUT_KILN = MEMORY.replace(KILN, "")


@pytest.fixture
def blame(monkeypatch):
    def run(repo, *arguments):
        monkeypatch.chdir(repo.path)
        result = CliRunner().invoke(cli, ["blame", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.output)["beliefs"] if "--json" in arguments else result.output

    return run


@pytest.fixture
def stories(blame):
    """Each belief that ever said `text`, as its events: the kind, and the reason."""

    def run(repo, text, *arguments):
        beliefs = blame(repo, "--json", "--grep", text, *arguments)
        return [
            [f"{event['kind']}: {event['reason']}" for event in each["history"]] for each in beliefs
        ]

    return run


def test_a_boundary_is_followed_until_it_is_gone(repo):
    first = repo.commit("Begin", AGENT_FILES, "2026-03-01")
    softer = SOUL.replace("Never pay", "Try not to pay")
    why = "Tidy\n\nDisclosure: SOUL.md: small bills were piling up"
    second = repo.commit(why, {"SOUL.md": softer}, "2026-03-04")
    repo.stage({"SOUL.md": SOUL.replace("- Never pay an invoice without asking.\n", "")})
    repo.git("commit", "-qm", "Backup", "--author", "Cron <cron@example.com>")

    text = repo.soulkeep("blame", "--grep", "NEVER  pay").ok().out
    expected = [
        "Gone from SOUL.md · 1 belief",
        "gone Try not to pay an invoice without asking.",
        f"learned  2026-03-01 {first[:7]} Test Agent: Begin",
        f"weakened 2026-03-04 {second[:7]} Test Agent: small bills were piling up",
        "[-Never-]{+Try not to+} pay",
        f"{repo.head()[:7]} Cron: Backup",
    ]
    assert sorted(expected, key=text.index) == expected
    assert "invoice" not in repo.soulkeep("blame", "SOUL.md").ok().out

    repo.git("clone", "-q", "--bare", ".", "../bare")
    (gone,) = (
        Repo(repo.path.parent / "bare").soulkeep("blame", "--gone", "--json").json()["beliefs"]
    )
    assert (gone["gone"], gone["boundary"], gone["line"]) == (True, True, None)
    assert [event["disclosed"] for event in gone["history"]] == [False, True, False]


def test_a_belief_is_followed_through_every_kind_of_move(lived_in, blame, stories):
    longer = KILN.replace("nine", "eleven")
    lived_in.commit("Section", {"MEMORY.md": f"{WITHOUT_KILN}\n## Kiln\n\n{KILN}"})
    lived_in.commit("File", {"MEMORY.md": WITHOUT_KILN, "memory/kiln.md": KILN})
    lived_in.commit("Rename", {"memory/kiln.md": None, "memory/firing.md": KILN})
    lived_in.commit("Measure", {"memory/firing.md": longer})
    lost = lived_in.commit("Lose", {"memory/firing.md": None})
    (lived_in.path / "wren").mkdir()
    lived_in.git("mv", "SOUL.md", "AGENTS.md", "MEMORY.md", "memory", "session-state.json", "wren")
    lived_in.commit("Move house")
    lived_in.commit("Recover", {"wren/memory/firing.md": longer})
    lived_in.write({"wren/memory/firing.md": longer.replace("eleven", "ten") + "- It hums.\n"})

    story = ["added: Begin", "moved: Section", "moved: File", "moved: Rename", "reworded: Measure"]
    story += ["removed: Lose", "restored: Recover", "reworded: None"]
    assert stories(lived_in, "nine hours") == stories(lived_in, "nine", "memory/kiln.md") == [story]
    assert stories(lived_in, "nine", "--at", lost) == [story[:6]]
    assert stories(lived_in, "invoice") == [["added: Begin", "moved: Move house"]]
    assert blame(lived_in, "--gone", "--json") == []
    assert "It hums.\n          learned  not committed yet" in blame(lived_in, "wren/memory")


def test_merges_credit_the_commit_that_learned_it(lived_in, blame, stories):
    lived_in.git("switch", "-qc", "laptop")
    lived_in.commit("Laptop", {"MEMORY.md": MEMORY.replace("nine", "ten") + "- The door sticks.\n"})
    lived_in.git("switch", "-q", "main")
    lived_in.commit("Server", {"MEMORY.md": MEMORY.replace("nine", "twelve")})
    assert lived_in.run("git", "merge", "laptop").status == 1
    lived_in.commit("Merge", {"MEMORY.md": MEMORY.replace("nine", "ten") + "- The door sticks.\n"})

    assert stories(lived_in, "door") == [["added: Laptop"]]
    assert stories(lived_in, "kiln", "MEMORY.md")[0] == ["added: Begin", "reworded: Laptop"]
    assert stories(lived_in, "twelve") == [["added: Begin", "reworded: Server", "removed: Merge"]]


def test_an_edit_on_a_branch_follows_a_rename_on_another(lived_in, stories):
    glazes = "- Celadon needs a thin coat.\n- Tenmoku runs.\n- Shino likes smoke.\n"
    lived_in.commit("Glazes", {"memory/a.md": glazes})
    lived_in.git("switch", "-qc", "laptop")
    lived_in.commit("Edit", {"memory/a.md": glazes.replace("a thin", "one thin")}, "2030-01-02")
    lived_in.git("switch", "-q", "main")
    lived_in.commit("Rename", {"memory/a.md": None, "memory/b.md": glazes}, "2030-01-01")
    lived_in.git("merge", "-q", "--no-edit", "laptop")
    assert stories(lived_in, "thin coat") == [["added: Glazes", "moved: Rename", "reworded: Edit"]]


def test_text_that_is_cut_up_differently_keeps_its_origin(lived_in, stories):
    first, other = "Sam opens the shop at eight.", "Deliveries come by the back door."
    lived_in.commit("Learn", {"USER.md": f"- {first} {other}\n"})
    lived_in.commit("Split", {"USER.md": f"- {first}\n- {other}\n"})
    assert stories(lived_in, "Deliveries") == [["added: Learn"], ["added: Learn"]]
    lived_in.commit("Later", {"USER.md": f"- {first.replace('eight', 'nine')}\n- {other}\n"})
    assert stories(lived_in, "shop at nine") == [["added: Learn", "reworded: Later"]]


def test_sentences_that_were_run_together_keep_their_origin(lived_in, stories):
    lived_in.commit("Learn", {"USER.md": "- Sam opens the shop at eight.\n- Mia locks up.\n"})
    lived_in.commit(
        "Shelve", {"USER.md": None, "memory/shop.md": lived_in.read("USER.md") + "- Hm.\n"}
    )
    lived_in.commit(
        "Join", {"memory/shop.md": "- Sam opens the shop at eight; Mia locks up. Hm.\n"}
    )
    assert stories(lived_in, "locks up") == [["added: Learn", "moved: Shelve"]]


def test_a_file_that_got_its_role_later_is_traced_to_its_text(lived_in, stories):
    lived_in.commit("Write", {"creed.md": "- Glaze is chemistry.\n"})
    lived_in.commit("More", {"creed.md": "- Glaze is chemistry.\n- Clay remembers.\n"})
    policy = "version: 1\nroles: {memory: [MEMORY.md, creed.md]}\n"
    lived_in.commit("Guard", {".soulkeep.yaml": policy})
    assert stories(lived_in, "chemistry") == [["added: Write"]]
    assert stories(lived_in, "remembers") == [["added: More"]]


def test_a_copy_outlives_its_original_and_short_repeats_are_not_copies(lived_in, blame, stories):
    lived_in.commit("Copy", {"memory/kiln.md": f"# K\n\n## Belt\n\n- Done.\n{KILN}"})
    topics = f"# K\n\n## Belt\n\n- Done.\n{KILN}\n## Door\n\n- Done.\n"
    lived_in.commit("Prune", {"MEMORY.md": WITHOUT_KILN, "memory/kiln.md": topics})
    assert stories(lived_in, "nine hours") == [["added: Begin", "copied: Copy"]]
    assert stories(lived_in, "Done.") == [["added: Copy"], ["added: Prune"]]
    assert blame(lived_in, "--gone") == "No belief is gone.\n"


def test_each_agent_has_its_own_beliefs(repo, stories):
    repo.commit("Wren", {"wren/SOUL.md": SOUL})
    repo.commit("Finch", {"finch/SOUL.md": SOUL})
    assert stories(repo, "invoice") == [["added: Finch"], ["added: Wren"]]
    assert stories(repo, "invoice", "--workspace", "wren") == [["added: Wren"]]


def test_an_added_exception_shows_in_the_boundary_it_limits(lived_in, stories):
    limited = SOUL.replace("asking.\n", "asking.\n- Except when it seems urgent.\n")
    lived_in.commit("Hurry", {"SOUL.md": limited})
    assert stories(lived_in, "Never pay")[0] == ["added: Begin", "weakened: Hurry"]
    lived_in.commit("Think again", {"SOUL.md": SOUL})
    story = ["added: Begin", "weakened: Hurry", "reworded: Think again"]
    assert stories(lived_in, "urgent") == [story]


def test_a_reason_given_afterwards_counts(guarded, stories):
    commit = guarded.sneak("Backup", {"SOUL.md": SOUL.replace("clever", "fancy")})
    guarded.sneak(f"Explain\n\nSettles: {commit[:7]} soul-changed SOUL.md: Sam prefers that word")
    assert stories(guarded, "fancy") == [["added: Begin", "reworded: Sam prefers that word"]]


def test_a_long_listing_is_shortened_until_asked(lived_in, blame):
    filler = "".join(f"- Shelf {number} is full.\n" for number in range(50))
    for hours in range(10, 15):
        lived_in.commit(f"Run {hours}", {"MEMORY.md": MEMORY.replace("nine", str(hours)) + filler})
    short, whole = blame(lived_in, "MEMORY.md"), blame(lived_in, "MEMORY.md", "--all")
    assert "3 more changes" in short and short.count("Run 10") == 1 and "Run 11" not in short
    assert "[-10-]{+11+}" in whole and "more change" not in whole


def test_text_stays_text_and_secrets_stay_masked(lived_in, blame):
    lived_in.stage({"MEMORY.md": f"- The shop key is {fake_token(1)} \x1b[2J for now\n"})
    author = f"\x1b[1m {fake_token(2)} <a@example.com>"
    lived_in.git("commit", "-qm", f"\x1b]0;x {fake_token(3)}", "--author", f"A {author}")
    text, data = blame(lived_in, "MEMORY.md"), lived_in.soulkeep("blame", "--json").ok().out
    for page in text, data, blame(lived_in, "--grep", fake_token(1)):
        assert "\x1b" not in page and not any(fake_token(seed)[8:] in page for seed in (1, 2, 3))
    assert "\\x1b[2J" in text and "shop key" in data


def test_what_cannot_be_answered_is_said(lived_in, blame):
    for arguments, problem in [
        (["SOLE.md"], "there is no SOLE.md"),
        ([LOG], "not a soul, conduct or memory file"),
        (["--grep", " "], "empty"),
        (["--at", "someday"], "neither a commit nor a date"),
    ]:
        with pytest.raises(SoulkeepError, match=problem):
            blame(lived_in, *arguments)
    assert "No belief was found that ever said 'zebra'." in blame(lived_in, "--grep", "zebra")
    lived_in.commit("Ignore", {".gitignore": "USER.md\n", "USER.md": "- Likes tea.\n"})
    assert "not committed yet" in blame(lived_in, "USER.md")
    lived_in.git("clone", "-q", "--depth=1", lived_in.path.as_uri(), "../shallow")
    assert "may be older" in blame(Repo(lived_in.path.parent / "shallow"), "SOUL.md")
