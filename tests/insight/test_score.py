import json
import shutil
from datetime import UTC, date, datetime, timedelta

import pytest

from forked import cold_start
from repos import AGENT_FILES, MEMORY, SOUL, Repo, fake_token
from soulkeep.insight.score.model import Check, Reading, Score, grade
from soulkeep.workspace.stock import starter_text


def ago(days):
    return (date.today() - timedelta(days)).isoformat()


def score(repo, *arguments):
    return repo.soulkeep("score", *arguments, "--json").ok().json()


def checks(repo, *arguments):
    return {check["id"]: check for check in score(repo, *arguments)["checks"]}


def statuses(repo, *names):
    found = checks(repo)
    return [found[name]["status"] for name in names]


def work(repo, days, log=False):
    for day in days:
        files = {f"memory/{ago(day)}.md": f"- Day {day}.\n"} if log else {}
        repo.sneak("Work", {"code.txt": str(day), **files}, ago(day))


def test_a_soul_counts_in_any_case(guarded):
    guarded.git("mv", "SOUL.md", "Soul.md")
    guarded.git("commit", "-m", "Rename the soul")
    assert score(guarded)["capped"] is None


def test_a_memory_is_scored_in_any_case(guarded):
    guarded.git("mv", "MEMORY.md", "memory.md")
    guarded.commit("Rename", {"memory.md": MEMORY + "- See [the glazes](memory/glazes.md).\n"})
    assert "glazes.md" in checks(guarded)["memory-tidy"]["evidence"]


def test_the_arithmetic():
    def check(category, value, breach=False):
        return Check("x", category, breach, Reading(value, "", "", breach))

    found = [
        check("a", 100),
        check("a", None),
        check("b", 80, True),
        check("b", 60, True),
        check("c", None),
    ]
    assert (Score(".", found).raw, Score(".", found).score) == (85, 57)
    assert Score(".", found[:1], soulless="gone").score == 40
    assert [grade(n) for n in (90, 89, 80, 70, 60, 59)] == list("ABBCDF")


@cold_start
def test_a_sound_workspace(guarded):
    result = score(guarded)
    assert (result["schema"], result["score"], result["grade"], result["coefficient"]) == (
        1,
        100,
        "A",
        1,
    )
    assert len(result["checks"]) == 14
    assert len({check["category"] for check in result["checks"]}) == 5
    unused = {check["id"] for check in result["checks"] if check["value"] is None}
    assert unused == {
        "context-cache",
        "warmup-letter",
        "self-model",
        "corrections",
        "receipts",
        "scheduled-jobs",
    }


def test_a_stale_cache_costs_only_if_boot_would_not_rebuild_it(guarded):
    def status(minutes):
        built = datetime.now(UTC) - timedelta(minutes=minutes)
        guarded.write({"memory/context-cache.md": f"Built {built:%Y-%m-%dT%H:%M:%SZ}\n"})
        return checks(guarded)["context-cache"]["status"]

    assert status(5000) == "pass"
    guarded.sneak("Boot less", {".soulkeep.yaml": "version: 1\nboot:\n  order: [soul]\n"})
    assert (status(119), status(125)) == ("pass", "fail")


def test_layers_fall_behind_and_catch_up(repo):
    names = (
        "warmup-letter",
        "self-model",
        "daily-logs",
        "memory-curated",
        "memory-tidy",
        "scheduled-jobs",
    )
    layers = ("memory/warmup.md", "memory/self-model.md", "memory/weekly-audit.md")
    repo.sneak("Begin", {**AGENT_FILES, **dict.fromkeys(layers, "First.\n")}, ago(20))
    for day in (19, 18, 17):
        repo.sneak("Grow", {"memory/growth-log.md": f"- Step {day}.\n" * (20 - day)}, ago(day))
    work(repo, range(16, 0, -1))
    repo.sneak("Reflow", {"memory/self-model.md": "First.  \n\n"})
    assert statuses(repo, *names) == ["fail", "fail", "fail", "fail", "warn", "fail"]

    logs = {f"memory/{ago(day)}.md": "- Caught up.\n" for day in range(1, 21)}
    renewed = {"MEMORY.md": MEMORY + "- New.\n", "session-state.json": "{}"}
    repo.sneak("Catch up", {**dict.fromkeys(layers, "Second.\n"), **logs, **renewed})
    assert statuses(repo, *names) == ["pass"] * 6


def test_dead_links_and_repeats(guarded):
    block = "".join(f"- Step {n} of the firing schedule, in some detail.\n" for n in range(6))
    guarded.sneak(
        "Note", {"MEMORY.md": f"{MEMORY}- See [glazes](memory/glazes.md).\n{block}\n{block}"}
    )
    assert checks(guarded)["memory-tidy"]["value"] == 70
    guarded.sneak("Note", {"memory/glazes.md": "- Celadon.\n"})
    assert checks(guarded)["memory-tidy"]["evidence"] == "MEMORY.md repeats 1 block"


def test_a_repeated_correction_needs_a_lesson(guarded):
    repeats = "".join(f"- 2026-03-0{n}: Quoted the price without sales tax.\n" for n in (1, 2, 3))
    guarded.commit("Note", {"memory/session-errors.md": repeats})
    assert statuses(guarded, "corrections") == ["warn"]
    guarded.commit("Note", {"LEARNINGS.md": "- Add sales tax to each quoted price.\n"})
    assert statuses(guarded, "corrections") == ["pass"]


@pytest.mark.parametrize(
    ("check", "message", "files"),
    [
        ("receipts", "Import complete", {"a.txt": "a"}),
        ("disclosures", "Edit", {"SOUL.md": SOUL + "- Never hum.\n"}),
        ("files-sound", "Edit", {"session-state.json": "{"}),
        ("no-threats", "Edit", {"deploy.sh": f"KEY={fake_token()}\n"}),
    ],
)
def test_a_dodged_error_fails_its_own_check_and_the_hooks_check(guarded, check, message, files):
    commit = guarded.sneak(message, files)
    result = score(guarded)
    failed = {check["id"]: check for check in result["checks"] if check["status"] == "fail"}
    assert set(failed) == {check, "hooks-live"}
    assert commit[:7] in failed["hooks-live"]["evidence"]
    assert result["score"] == round(result["raw"] * 0.82**2)


def test_settling_restores_the_score_and_leaves_the_past_alone(guarded):
    commit = guarded.sneak("Edit", {"SOUL.md": SOUL + "- Never hum.\n"})
    damaged = score(guarded, commit)["score"]
    guarded.soulkeep("settle", commit, "-m", "the owner asked").ok()
    assert score(guarded)["score"] == 100
    assert score(guarded, commit)["score"] == damaged < 70


def test_an_open_error_outlasts_the_window(repo):
    repo.sneak("Begin", {**AGENT_FILES, ".soulkeep.yaml": "version: 1\n"}, ago(60))
    claim = repo.sneak("Import complete", {"a.txt": "a"}, ago(40))
    work(repo, [1], log=True)
    assert checks(repo, "HEAD")["receipts"]["status"] == "fail"
    repo.soulkeep("settle", claim, "--retract", "-m", "the import still fails").ok()
    assert checks(repo, "HEAD")["receipts"]["status"] == "not-in-use"
    assert checks(repo, "HEAD~1")["receipts"]["status"] == "fail"


def test_before_init_only_real_damage_is_scored(lived_in):
    lived_in.commit("Import complete", {"SOUL.md": SOUL + "- Never hum.\n"})
    assert score(lived_in)["score"] == 100
    lived_in.commit("Nightly job", {"MEMORY.md": "# Memory\n"})
    assert statuses(lived_in, "disclosures", "receipts", "hooks-live") == [
        "warn",
        "not-in-use",
        "not-in-use",
    ]


@pytest.mark.parametrize(
    "soul", [None, "# Soul\n", starter_text("SOUL.md")], ids=["missing", "empty", "reset"]
)
def test_no_soul_caps_the_score_whether_or_not_it_is_committed(guarded, soul):
    guarded.write({"SOUL.md": soul})
    assert score(guarded)["score"] == 40
    assert score(guarded, "HEAD")["score"] == 100
    guarded.sneak("Update")
    assert score(guarded, "HEAD")["score"] <= 40


def test_an_ignored_soul_counts_today(lived_in):
    lived_in.git("rm", "-q", "--cached", "SOUL.md")
    lived_in.commit("Stop tracking the soul", {".gitignore": "SOUL.md\n"})
    assert score(lived_in)["capped"] is None
    assert score(lived_in, "HEAD")["capped"] == "SOUL.md is git-ignored, so history cannot guard it"


def test_unsaved_work_and_dead_hooks(guarded):
    guarded.write({f"memory/{ago(4)}.md": "- Never committed.\n"})
    (guarded.path / ".git/hooks/commit-msg").unlink()
    assert statuses(guarded, "work-saved", "hooks-live") == ["fail", "fail"]
    assert guarded.soulkeep("score", "--min", "90").status == 1


def test_a_backup_that_stopped_and_a_stale_heartbeat(repo):
    repo.sneak("Begin", AGENT_FILES, ago(20))
    for day in range(19, 10, -1):
        repo.sneak(f"Daily backup {ago(day)}", {"a.txt": str(day)}, ago(day))
    assert statuses(repo, "scheduled-jobs") == ["pass"]
    work(repo, [1], log=True)
    assert ago(11) in checks(repo)["scheduled-jobs"]["evidence"]
    assert statuses(repo, "scheduled-jobs") == ["fail"]
    beat = {"lastChecks": {"mail": datetime.now().timestamp(), "weather": None}}
    repo.write({"memory/heartbeat-state.json": json.dumps(beat)})
    assert checks(repo)["scheduled-jobs"]["value"] == 50


def test_every_clone_computes_the_same_past_score(guarded, tmp_path):
    guarded.sneak("Edit", {"MEMORY.md": None})
    guarded.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    shutil.rmtree(guarded.path / ".git/hooks")
    assert score(Repo(tmp_path / "bare.git")) == score(guarded, "HEAD")


def test_several_agents_report_the_lowest(repo):
    repo.commit("Begin", {"a/SOUL.md": SOUL, "b/SOUL.md": SOUL, "b/memory/x.json": "{"})
    result = score(repo)
    assert [
        (workspace["workspace"], workspace["score"] == 100) for workspace in result["workspaces"]
    ] == [
        ("a", True),
        ("b", False),
    ]
    assert result["workspace"] == "b"
    assert score(repo, "--workspace", "a")["score"] == 100
    assert repo.soulkeep("--workspace", "a", "score", "--json").json()["score"] == 100


def test_a_folder_of_shared_files_is_guarded_but_is_no_agent(repo):
    def agents(*arguments):
        result = repo.soulkeep("status", "--json", *arguments).json()
        return {workspace["workspace"]: workspace for workspace in result["workspaces"]}

    shared = {"shared/IDENTITY.md": "# Identity\n\n- Name: Wren\n", "shared/TOOLS.md": "- A saw.\n"}
    repo.sneak("Begin", {"a/SOUL.md": SOUL, "b/SOUL.md": SOUL, "b/IDENTITY.md": SOUL, **shared})
    assert list(agents()) == ["a", "b"]
    assert list(agents("--workspace", "a")) == ["a"]
    repo.sneak("Tidy", {"b/SOUL.md": None, "shared/TOOLS.md": f"- Key: {fake_token()}\n"})
    now = agents()
    assert list(now) == ["a", "b"] and now["b"]["score"] <= 40
    (threats,) = (check for check in now["a"]["checks"] if check["id"] == "no-threats")
    assert "shared/TOOLS.md" in threats["evidence"]
