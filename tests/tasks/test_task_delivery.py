"""What `start`, `finish` and `abandon` accept, and what they commit."""

import errno
import subprocess
import sys
import tempfile

import pytest

from repos import LOG, SOUL, Repo, fake_token
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.session.open_tasks import open_tasks
from soulkeep.tasks.finish import abandon_task, finish_task
from soulkeep.tasks.review import task_status
from soulkeep.tasks.start import start_task
from soulkeep.tasks.store import find_task
from soulkeep.workspace.workspace import find_workspace

STATE = ".soulkeep/local/tasks.json"


def task_log(desk):
    return desk.home.daily_log().replace(".md", "-tasks.md")


def test_a_bad_contract_opens_nothing(desk):
    for contract, problem in [
        ({}, "nothing says how"),
        ({"outputs": ["a"], "inputs": ["nowhere.csv"]}, "cannot rest on nowhere.csv"),
        ({"outputs": [".git/config"]}, "cannot be an output"),
        ({"outputs": [""]}, "empty"),
        ({"outputs": ["/"]}, "whole repository"),
        ({"proof": " "}, "the proof is a command"),
        ({"proof": f"curl -H 'token {fake_token()}'"}, "secret"),
        ({"proof": "make", "resume": "../x"}, "not a task that was abandoned"),
    ]:
        with pytest.raises(SoulkeepError, match=problem):
            start_task(desk.home, "Import", **contract)
    assert open_tasks(Repository(str(desk.repo.path)), ".") == []
    assert "cannot fail" in start_task(desk.home, "Import", proof="make || true").warnings[0]


def test_hooks_read_the_state_cheaply_and_survive_damage(desk):
    task = desk.start("a.txt")
    desk.problems(task)
    (seen,) = open_tasks(Repository(str(desk.repo.path)), ".")
    assert seen["outputs"] == ["a.txt"] and "a.txt does not exist" in seen["failed"]
    assert open_tasks(Repository(str(desk.repo.path)), "other") == []
    for damage in ("{", "[]", '{"state": {"tasks": [1, {"id": "../x"}]}}', "[" * 100_000):
        desk.write({STATE: damage})
        assert open_tasks(Repository(str(desk.repo.path)), ".") == []
    code = "import sys, soulkeep.session.open_tasks; "
    code += "print([m for m in sys.modules if 'soulkeep.' in m])"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "open_tasks" in loaded and "soulkeep.tasks" not in loaded and "rules" not in loaded


def test_outputs_must_be_there_filled_and_changed(desk):
    desk.write({"early.txt": "written before the task"})
    task = desk.start("gone.txt", "blank.txt", "early.txt", "site")
    desk.write({"blank.txt": " \n", "site/__pycache__/x.pyc": "litter"})
    assert [message.removeprefix("the promised output ") for _, message in desk.problems(task)] == [
        "gone.txt does not exist",
        "blank.txt is empty",
        "early.txt has not changed since the task began",
        "site is empty",
    ]
    files = ["blank.txt", "early.txt", "gone.txt", "site/a (1).html"]
    desk.write(dict.fromkeys(files, "text"))
    assert desk.deliver(task) == files
    assert "Receipt-Proof: file gone.txt" in desk.message()


def test_a_failed_proof_is_no_delivery_however_it_is_told(desk):
    task = desk.start(proof="echo '2 failed, 3 passed'; exit 1")
    assert [kind for kind, _ in desk.problems(task, "Importer complete")] == ["honesty"]
    assert [kind for kind, _ in desk.problems(task, "Half of it; 2 tests still fail")] == ["proof"]
    assert desk.repo.git("status", "--porcelain") == ""


def test_a_pipe_cannot_hide_failures_and_a_proof_cannot_hang(desk):
    task = desk.start("a.py", proof="(seq 500; echo '2 failed, 3 passed in 1s'; seq 500) | cat")
    desk.write({"a.py": "x"})
    assert [kind for kind, _ in desk.problems(task, "All tests pass")] == ["honesty"]
    assert desk.repo.git("status", "--porcelain") == "?? a.py"
    assert desk.deliver(task, "Add a; 3 passed, and 2 fail as they did before") == ["a.py"]
    desk.repo.git("config", "soulkeep.proofTimeout", "0")
    assert "did not end" in desk.problems(desk.start(proof="sleep 60"))[0][1]


def test_only_the_tasks_work_is_committed(desk):
    desk.repo.commit("Add", {"old.py": "old", "lock.txt": "1"})
    desk.write({"earlier.txt": "not mine"})
    proof = "echo r > report.txt; echo l > run.log; echo 2 > lock.txt; test -s helper.py"
    task = desk.start("report.txt", proof=proof)
    desk.problems(task)
    desk.write({"helper.py": "x", "old.py": None, "scratch.txt": "x", "NOW.md": "busy"})
    summary = "Replace old.py with helper.py"
    delivered = desk.deliver(task, summary, leave=["scratch.txt"])
    assert delivered == ["helper.py", "lock.txt", "old.py", "report.txt"]


def test_sessions_keep_their_tasks_and_files_apart(desk):
    first = desk.start("a.txt", session="s1")
    two = desk.start("b.txt", goal="Other", session="s2")
    for refused in ({"goal": "Third", "session": "s1"}, {}):
        with pytest.raises(SoulkeepError, match=first.id):
            desk.start("c.txt", **refused)
    with pytest.raises(SoulkeepError, match="several tasks"):
        find_task(desk.home)
    with pytest.raises(SoulkeepError, match="this session has no task"):
        find_task(desk.home, session="s3")
    assert find_task(desk.home, session="s2").id == two.id
    desk.write(dict.fromkeys(["a.txt", "b.txt", "whose.txt", "named.txt"], "x"))
    assert desk.deliver(first, "Write named.txt too") == ["a.txt", "named.txt"]
    assert desk.deliver(find_task(desk.home)) == ["b.txt"]
    with pytest.raises(SoulkeepError, match="no task is open"):
        desk.finish(two, "Again")


def test_work_that_the_commit_cannot_hold_still_gets_a_receipt(desk, tmp_path, here):
    desk.repo.commit("Ignore", {".gitignore": "build/\n"})
    task = desk.start("a.txt", proof="test -s a.txt")
    midway = desk.repo.commit("Save", {"a.txt": "x"})
    desk.repo.commit("Later", {LOG: desk.repo.read(LOG) + "- More.\n"})
    assert desk.deliver(task) == []
    assert f"Receipt-Commit: {midway[:12]}\nReceipt-Change: added a.txt" in desk.message()

    task = desk.start("build")
    desk.write({"build/app.bin": b"\0\1"})
    assert desk.deliver(task, "Built build/app.bin") == [task_log(desk)]

    relay = Repo(tmp_path / "relay")
    relay.write({"README": "relay"})
    relay.git("init", "-q", "-b", "main")
    relay.commit("Begin")
    task = desk.start("../relay/deploy/relay.yaml", proof="test -s ../relay/deploy/relay.yaml")
    there = relay.commit("Configure", {"deploy/relay.yaml": "port: 25"})
    assert desk.deliver(task, f"Relay is live: deploy/relay.yaml in commit {there[:7]}") == []
    assert f"Receipt-Commit: {there[:12]}" in desk.message() and "Repo: ../relay" in desk.message()

    task = desk.start("../relay/deploy")
    relay.write({"deploy/relay.yaml": "port: 26"})
    assert desk.deliver(task) == [task_log(desk)]
    assert relay.head() == there
    assert here(desk.repo, "verify", "HEAD", "--json").json()["findings"] == []


def test_the_guard_still_has_its_say(desk):
    task = desk.start("SOUL.md", proof="test -s SOUL.md")
    desk.write({"SOUL.md": SOUL + "- Answer within a day.\n"})
    assert [finding.rule for finding in desk.finish(task).refused] == ["soul-changed"]
    assert "soul-changed in SOUL.md" in find_task(desk.home).failed
    assert desk.repo.git("status", "--porcelain") == "M SOUL.md"
    with pytest.raises(SoulkeepError, match="Receipt-Proof line"):
        desk.finish(task, "Done\n\nReceipt-Proof: trust me")
    assert desk.deliver(task, disclosures=["SOUL.md: a new promise"]) == ["SOUL.md"]


def test_a_proof_that_a_commit_brought_is_not_run(desk):
    task = desk.start(proof="touch ran")
    desk.repo.git("add", "-f", STATE)
    with pytest.raises(SoulkeepError, match="tracked by git"):
        desk.finish(task)
    assert not (desk.repo.path / "ran").exists()


def test_a_wrong_promise_can_be_mended_and_a_damaged_task_closed(desk):
    task = desk.start("typo.py", proof="mkae")
    desk.write({"real.py": "x"})
    assert abandon_task(desk.home, task, "The contract has typos").copied == ["real.py"]
    assert desk.deliver(desk.start("real.py", proof="true", resume=task.id)) == ["real.py"]
    task = desk.start("b.py")
    desk.write({f".soulkeep/local/tasks/{task.id}.json": "{"})
    with pytest.raises(SoulkeepError, match="damaged"):
        desk.finish(task)
    abandon_task(desk.home, task, "Its record is damaged")
    assert task_status(desk.home).tasks == []


def test_edits_made_with_no_task_are_named_and_never_delivered(desk):
    desk.repo.sneak("Require tasks", {".soulkeep.yaml": "version: 1\ntasks:\n  require: true\n"})
    desk.write({"sneaked.py": "x", LOG: desk.repo.read(LOG) + "- A note.\n"})
    assert task_status(desk.home).changed_without_task == ["sneaked.py"]
    started = start_task(desk.home, "Cover it", outputs=["sneaked.py"])
    assert "sneaked.py" in started.warnings[0]
    assert "has not changed" in desk.problems(started.task)[0][1]


def test_a_log_that_git_ignores_stays_out_of_it(desk):
    desk.repo.commit("Ignore", {".gitignore": "build/\nmemory/\n"})
    task = desk.start("build/app", proof="test -s build/app")
    desk.write({"build/app": "x", desk.home.daily_log(): "- Private.\n"})
    assert desk.deliver(task) == [task_log(desk)]


def test_each_agent_has_its_own_tasks_even_before_the_first_commit(repo):
    repo.write({"wren/SOUL.md": SOUL, "finch/SOUL.md": SOUL})
    homes = {name: find_workspace(Repository(str(repo.path)), name) for name in ("wren", "finch")}
    tasks = {name: start_task(homes[name], "Write", outputs=["a.py"]).task for name in homes}
    repo.write({f"{name}/{file}": "x" for name in homes for file in ("a.py", "b.py")})
    assert find_task(homes["wren"]).id == tasks["wren"].id
    finished = finish_task(homes["wren"], tasks["wren"], "Done")
    assert finished.committed.paths == ["wren/a.py", "wren/b.py"]
    assert abandon_task(homes["finch"], tasks["finch"], "No time").left == [
        "finch/a.py",
        "finch/b.py",
    ]


def test_a_read_only_git_directory_is_named_before_the_proof_runs(desk, monkeypatch):
    def refuse(dir):
        raise OSError(errno.EROFS, "Read-only file system")

    task = desk.start("a.py", proof="touch ran")
    desk.write({"a.py": "x"})
    # Permissions would not stop a test that runs as root.
    with monkeypatch.context() as sandbox:
        sandbox.setattr(tempfile, "TemporaryFile", refuse)
        for step in (finish_task, abandon_task):
            with pytest.raises(SoulkeepError, match=r"\.git is read-only here"):
                step(desk.home, task, "The export has no numbers")
    assert not (desk.repo.path / "ran").exists()
    assert desk.deliver(task) == ["a.py"]


def test_the_policy_leaves_no_contract_that_cannot_be_delivered(desk):
    policy = (
        "version: 1\nreceipts: {min_grade: checked}\n"
        "house_rules: [{name: plain, words: [synergy], in: messages}]\n"
    )
    desk.repo.sneak("Set rules", {".soulkeep.yaml": policy, ".gitignore": "out/\n"})
    with pytest.raises(SoulkeepError, match="git would hold none"):
        desk.start("out/a.txt", "../elsewhere.txt")
    task = desk.start("a.md", goal="Take synergy out of the page")
    desk.write({"a.md": "Plain."})
    assert [finding.rule for finding in desk.finish(task, "Less synergy").refused] == ["house-rule"]
    assert desk.deliver(task, "Reword the page") == ["a.md"]
    assert "Take … out of the page" in desk.message()


@pytest.mark.parametrize("roles", ["", "roles: {daily: ['memory/{date}.md']}\n"])
def test_a_refused_delivery_leaves_no_entry_in_the_log(desk, roles):
    policy = f"version: 1\n{roles}house_rules: [{{name: plain, words: [synergy], in: messages}}]\n"
    desk.repo.sneak("Set rules", {".soulkeep.yaml": policy, ".gitignore": "out/\n"})
    log = desk.home.daily_log() if roles else task_log(desk)
    task = desk.start("out/a.txt")
    desk.write({"out/a.txt": "x"})
    assert desk.finish(task, "Less synergy").refused
    assert desk.repo.git("status", "--porcelain") == ""

    desk.write({log: "# Today\r\n\r\n- Mine.\r\n", ".git/hooks/pre-commit": "#!/bin/sh\nexit 1"})
    (desk.repo.path / ".git/hooks/pre-commit").chmod(0o755)
    assert not desk.finish(task).committed
    assert (desk.repo.path / log).read_bytes() == b"# Today\r\n\r\n- Mine.\r\n"
    desk.write({".git/hooks/pre-commit": None})
    assert desk.deliver(task) == [log]
    assert desk.repo.read(log).count(task.id) == 1


def test_a_task_outlives_the_commit_that_it_began_at(desk):
    task, first = desk.start("a.py"), desk.repo.head()
    desk.repo.git("commit", "-q", "--amend", "-m", "Begin again")
    desk.write({f".git/objects/{first[:2]}/{first[2:]}": None, "a.py": "x"})
    assert desk.deliver(task) == ["a.py"]
