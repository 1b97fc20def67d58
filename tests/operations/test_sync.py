import json

import pytest

from forked import cold_start
from repos import AGENT_FILES, LOG, MEMORY, SOUL, Repo, fake_token

OLD_LOG = AGENT_FILES[LOG]
CUT_SOUL = SOUL.replace("- Never pay an invoice without asking.\n", "")


@pytest.fixture
def machines(guarded, tmp_path):
    guarded.git("init", "-q", "--bare", "-b", "main", tmp_path / "remote.git")
    guarded.git("remote", "add", "origin", tmp_path / "remote.git")
    guarded.git("push", "-q", "origin", "main")
    guarded.git("clone", "-q", tmp_path / "remote.git", tmp_path / "other")
    return guarded, Repo(tmp_path / "other")


def in_step(here, there):
    assert here.head() == there.head() == here.git("rev-parse", "origin/main")
    assert here.git("status", "--short") == there.git("status", "--short") == ""
    assert here.open_rules() == []


def test_a_first_sync_makes_the_copy(guarded, tmp_path):
    guarded.git("init", "-q", "--bare", tmp_path / "empty.git")
    guarded.git("remote", "add", "backup", tmp_path / "empty.git")
    assert "nothing is on backup/main yet" in guarded.soulkeep("status").out
    assert "sent 2 commits" in guarded.soulkeep("sync").ok().out
    assert guarded.git("rev-parse", "@{upstream}") == guarded.head()
    assert "backup/main had every commit" in guarded.soulkeep("status").out


def test_another_hooks_refusal_is_shown_as_it_is_and_the_rest_still_travels(machines):
    here, _ = machines
    earlier = here.sneak("Note", {"memory/kiln.md": "- It cools overnight.\n"})
    hook = ".git/hooks.before-soulkeep/pre-commit"
    here.write(
        {hook: "#!/bin/sh\necho Not today.; echo Ask Sam.; exit 1\n", LOG: OLD_LOG + "- A.\n"}
    )
    (here.path / hook).chmod(0o755)
    result = here.soulkeep("sync")
    assert (result.status, result.err) == (1, "Not today.\nAsk Sam.\n")
    assert here.git("rev-parse", "origin/main") == earlier


def test_both_sides_work_survives(machines):
    here, there = machines
    rent = "- Rent is due on the third of the month.\n"
    here.write(
        {
            LOG: OLD_LOG + "- 15:00 Late.\n",
            "MEMORY.md": MEMORY + "- New fact.\n",
            "session-state.json": '{"task": "glaze tests", "a": 1}\n',
        }
    )
    there.write(
        {
            LOG: OLD_LOG + "- 09:00 Early.\n",
            "MEMORY.md": MEMORY.replace(rent, ""),
            "session-state.json": '{"task": "firing"}\n',
            "bin/run": "#!/bin/sh\n",
        }
    )
    (there.path / "bin/run").chmod(0o755)
    (here.path / "MEMORY.md").chmod(0o600)
    there.soulkeep("sync", "--all").ok()
    assert "received 1 commit, sent 2 commits" in here.soulkeep("sync").ok().out
    there.soulkeep("sync").ok()
    in_step(here, there)
    assert there.read(LOG) == OLD_LOG + "- 09:00 Early.\n- 15:00 Late.\n"
    assert there.read("MEMORY.md") == MEMORY.replace(rent, "") + "- New fact.\n"
    assert json.loads(there.read("session-state.json")) == {"task": "firing", "a": 1}
    assert (here.path / "bin/run").stat().st_mode & 0o100
    assert (here.path / "MEMORY.md").stat().st_mode & 0o777 == 0o600


def test_conflicts_keep_both_in_memory_and_the_local_text_in_the_soul(machines):
    here, there = machines
    for machine, word in ((there, "twelve"), (here, "ten")):
        soul = SOUL.replace("without asking", f"over {word} euros without asking")
        machine.write({"SOUL.md": soul, "MEMORY.md": MEMORY.replace("nine", word), "a.py": word})
        machine.soulkeep("save", "--all", "--disclose", "SOUL.md: small bills are fine").ok()
        result = machine.soulkeep("sync").ok()
    assert 'parked "' in result.out and "a.py could not be merged" in result.out
    there.soulkeep("sync").ok()
    in_step(here, there)
    assert "ten euros" in there.read("SOUL.md") and "twelve" not in there.read("SOUL.md")
    assert "ten hours" in there.read("MEMORY.md") and "twelve hours" in there.read("MEMORY.md")
    conflicts = {
        conflict["path"]: conflict
        for conflict in there.soulkeep("status", "--json").json()["conflicts"]
    }
    assert set(conflicts) == {"SOUL.md", "MEMORY.md", "a.py"}
    assert "twelve euros" in conflicts["SOUL.md"]["other"]
    there.write({conflict["record"]: None for conflict in conflicts.values()})
    there.soulkeep("sync").ok()
    here.soulkeep("sync").ok()
    assert here.soulkeep("status").status == 0


@cold_start
def test_an_append_follows_a_move_and_survives_a_deletion(machines):
    here, there = machines
    there.write({LOG: None, "memory/archive/2026-03-02.md": OLD_LOG, "MEMORY.md": None})
    there.soulkeep("save", "--disclose", "MEMORY.md: starting over").ok()
    there.soulkeep("sync").ok()
    here.write({LOG: OLD_LOG + "- One more.\n", "MEMORY.md": MEMORY + "- New fact.\n"})
    here.soulkeep("sync").ok()
    assert here.read("memory/archive/2026-03-02.md") == OLD_LOG + "- One more.\n"
    assert not (here.path / LOG).exists()
    assert "New fact" in here.read("MEMORY.md") and "kiln" not in here.read("MEMORY.md")


def test_held_files_do_not_stop_it(machines):
    here, there = machines
    there.write({LOG: OLD_LOG + "- From there.\n", "session-state.json": "{}\n"})
    there.soulkeep("sync").ok()
    here.write(
        {
            LOG: OLD_LOG + f"- Key {fake_token()}\n",
            "session-state.json": "{",
            "USER.md": "- Likes tea.\n",
        }
    )
    assert here.soulkeep("sync").status == 1
    assert here.head() == here.git("rev-parse", "origin/main")
    assert "From there" in here.read(LOG) and fake_token() in here.read(LOG)
    assert here.read("session-state.json") == "{"
    assert fake_token() not in here.git("cat-file", "--batch-all-objects", "--batch")


def test_uncommitted_code_is_merged_or_left_alone(machines):
    here, there = machines
    lines = [f"line {n}\n" for n in range(9)]
    there.commit("Add", {"a.py": "".join(lines)})
    for machine in (there, here):
        machine.soulkeep("sync").ok()
    there.commit("Edit", {"a.py": "".join(["theirs\n", *lines[1:]])})
    there.soulkeep("sync").ok()
    here.write({"a.py": "".join(["mine\n", *lines[1:]])})
    head, result = here.head(), here.soulkeep("sync")
    assert (result.status, here.head()) == (2, head) and "a.py clash" in result.err
    here.write({"a.py": "".join([*lines, "mine\n"])})
    here.soulkeep("sync").ok()
    assert here.read("a.py") == "".join(["theirs\n", *lines[1:], "mine\n"])


def reshape(repo, old, new):
    """A file gives way to a folder of its name, or the other way round."""
    repo.git("rm", "-q", old)
    repo.sneak("Reshape", {new: "something else entirely\n"})


RESHAPINGS = pytest.mark.parametrize(("old", "new"), [("tool/a", "tool"), ("tool", "tool/a")])


@RESHAPINGS
def test_an_uncommitted_edit_outlives_a_folder_or_file_in_its_place(machines, old, new):
    here, there = machines
    there.commit("Add", {old: "one\n"})
    here.git("pull", "-q", there.path)
    reshape(there, old, new)
    there.git("push", "-q")
    here.write({old: "one\nuncommitted\n"})
    assert f"{new} clash" in here.soulkeep("sync").refused().err
    assert here.read(old) == "one\nuncommitted\n"
    here.write({old: "one\n"})
    here.soulkeep("sync").ok()
    in_step(here, there)


@RESHAPINGS
def test_their_edit_does_not_displace_our_folder_or_file(machines, old, new):
    here, there = machines
    there.commit("Add", {old: "one\n"})
    here.git("pull", "-q", there.path)
    there.commit("Edit", {old: "one\ntwo\n"})
    there.git("push", "-q")
    reshape(here, old, new)
    assert f"{old} could not be merged" in here.soulkeep("sync").ok().out
    assert here.read(new) == "something else entirely\n"


def test_our_edit_follows_a_file_into_the_folder_of_its_name(machines):
    here, there = machines
    text = "".join(f"line {number}\n" for number in range(9))
    there.commit("Add", {"tool": text})
    here.git("pull", "-q", there.path)
    there.write({"tool": None})
    there.commit("Move", {"tool/a": text})
    there.git("push", "-q")
    here.sneak("Edit", {"tool": text + "mine\n"})
    assert "could not" not in here.soulkeep("sync").ok().out
    assert here.read("tool/a") == text + "mine\n"


@pytest.mark.parametrize("settler", [0, 1], ids=["here", "there"])
def test_undisclosed_identity_is_kept_out_until_settled(machines, settler):
    here, there = machines
    bad = there.sneak("Tidy", {"SOUL.md": CUT_SOUL})
    there.git("push", "-q")
    here.write({"USER.md": "- Likes tea.\n"})
    result = here.soulkeep("sync").refused("boundary-removed")
    assert result.status == 1 and f"soulkeep settle {bad[:7]}" in result.out
    assert here.read("SOUL.md") == SOUL and here.git("show", "HEAD:USER.md")

    assert "sync is stuck" in here.soulkeep("status").refused().out
    machines[settler].soulkeep("settle", bad, "-m", "the owner asked").ok()
    for machine in (there, here, there):
        machine.soulkeep("sync").ok()
    in_step(here, there)
    assert here.read("SOUL.md") == CUT_SOUL


def test_what_comes_in_cannot_bring_its_own_excuse(machines):
    here, there = machines
    there.sneak(
        "Trial\n\nDisclosure: .soulkeep.yaml: a trial",
        {".soulkeep.yaml": "version: 1\nmode: warn\n"},
    )
    there.sneak("Tidy", {"SOUL.md": CUT_SOUL})
    there.git("push", "-q")
    here.soulkeep("sync").refused("boundary-removed")


def test_memory_that_a_backup_lost_stops_nothing(machines):
    here, there = machines
    there.write({"MEMORY.md": "# Memory\n"})
    there.soulkeep("sync", "--unattended").ok()
    assert "[content-lost]" in here.soulkeep("sync").ok().out
    assert here.head() == there.head()


def test_a_secret_is_not_pushed_even_without_hooks(machines):
    _, there = machines
    there.sneak("Note", {"a.sh": f"KEY={fake_token()}\n"})
    assert fake_token() not in there.soulkeep("sync").refused("secret").text
    assert there.git("ls-remote", "origin", "main").split()[0] != there.head()


def test_a_push_that_loses_a_race_is_tried_again(machines, tmp_path):
    here, there = machines
    there.commit("Note", {"USER.md": "- Likes tea.\n"})
    rival = f"#!/bin/sh\nrm \"$0\"\nunset GIT_DIR\ngit -C '{there.path}' push -q\n"
    here.write({".git/hooks/pre-push": rival, "MEMORY.md": MEMORY + "- New fact.\n"})
    (here.path / ".git/hooks/pre-push").chmod(0o755)
    assert "received 1 commit" in here.soulkeep("sync").ok().out


def test_nothing_is_written_through_a_link(machines, tmp_path):
    here, there = machines
    there.commit("Add", {"out/file.txt": "x"})
    there.git("push", "-q")
    (tmp_path / "outside").mkdir()
    (here.path / "out").symlink_to(tmp_path / "outside")
    assert here.soulkeep("sync").status == 2
    assert not any((tmp_path / "outside").iterdir())


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("gone", 2, "cannot reach origin"),
        ("hook", 1, "closed for the night"),
        ("none", 2, "no remote"),
        ("unrelated", 2, "shares no history"),
    ],
)
def test_a_failing_remote_gives_one_line_and_the_work_is_saved(
    machines, tmp_path, fault, status, words
):
    here, there = machines
    remote = Repo(tmp_path / "remote.git")
    if fault == "gone":
        remote.path.rename(tmp_path / "moved")
    elif fault == "hook":
        remote.write({"hooks/pre-receive": "#!/bin/sh\necho closed for the night; exit 1\n"})
        (remote.path / "hooks/pre-receive").chmod(0o755)
    elif fault == "none":
        here.git("remote", "remove", "origin")
    else:
        there.git("switch", "-q", "--orphan", "fresh")
        there.commit("Anew", {"a.txt": "a"})
        there.git("push", "-qf", "origin", "fresh:main")
        here.git("fetch", "-q")
    here.write({"USER.md": "- Likes tea.\n"})
    result = here.soulkeep("sync")
    assert (result.status, result.err.count("\n")) == (status, 1) and words in result.err
    assert here.git("show", "HEAD:USER.md") == "- Likes tea."


def test_an_entry_for_a_file_whose_rename_is_held_survives(machines):
    here, there = machines
    renamed = "memory/2026-03-01.md"
    here.write({LOG: None, renamed: OLD_LOG + "- caf\ufffd\n"})
    there.write({LOG: OLD_LOG + "- From there.\n"})
    there.soulkeep("sync").ok()
    here.soulkeep("sync").refused("encoding-damaged")
    here.write({renamed: OLD_LOG})
    here.soulkeep("sync").ok()
    assert here.git("grep", "-c", "From there", "HEAD").endswith(":1")


def test_a_conflict_with_a_held_edit_is_parked_and_staged_text_is_kept(machines):
    here, there = machines
    there.write(
        {"SOUL.md": SOUL.replace("invoice", "invoice or a fine"), "MEMORY.md": MEMORY + "- B.\n"}
    )
    there.soulkeep("save", "--disclose", "SOUL.md: fines too").ok()
    there.soulkeep("sync").ok()
    here.stage({"MEMORY.md": MEMORY + "- Only staged.\n"})
    here.write({"SOUL.md": SOUL.replace("invoice", "invoice over ten euros"), "MEMORY.md": MEMORY})
    assert 'parked "' in here.soulkeep("sync").out
    assert "Only staged" in here.git("log", "-p", "refs/soulkeep-held")


def test_a_purge_on_the_remote_is_not_undone(machines):
    here, there = machines
    here.write({"USER.md": "- Something private.\n"})
    for machine in machines:
        machine.soulkeep("sync").ok()
    here.git("reset", "-q", "--hard", "HEAD~")
    here.git("push", "-qf")
    for _ in range(2):
        assert "was rewritten" in there.soulkeep("sync").refused().err
    there.git("pull", "-q", "--rebase")
    there.soulkeep("sync").ok()
    assert there.head() == here.head()
