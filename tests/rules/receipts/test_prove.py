"""`prove`, its records, and when they go stale."""

import hashlib
import json
import os
import random
import shutil
import signal
import string

import pytest

from repos import LOG, fake_token
from soulkeep.operations import proofs
from soulkeep.rules.receipts.model import ProofRecord, parse_record

APP = {"app.py": "print(1)\n"}


@pytest.fixture
def proven(receipt):
    """The message for a commit whose proof has just run."""

    def proven(repo, /, *arguments, **fields):
        line = repo.soulkeep("prove", *(arguments or ["true"])).ok().out
        return receipt(proof=line.removeprefix("Receipt-Proof: ").strip(), **fields)

    return proven


def records(repo):
    return sorted((repo.path / ".soulkeep/proofs").glob("*.json"))


def test_the_record_format_is_pinned():
    fields = {
        "version": 1,
        "command": "pytest -q",
        "exit_status": 0,
        "output_sha256": "a" * 64,
        "output_bytes": 98,
        "repo": ".",
        "folder": "café",
        "head": "b" * 40,
        "tree_sha256": "c" * 64,
        "started": "2026-03-02T12:00:00Z",
        "seconds": 1.25,
    }
    text = json.dumps(fields, indent=2) + "\n"
    record = ProofRecord(*list(fields.values())[1:])
    assert record.serialise() == ("8ee57091154b9841", text.encode())
    assert record.proof_line() == "witnessed 8ee57091154b9841 pytest -q"
    assert parse_record("8ee57091154b9841", text.replace("\n", "\r\n")) == record


def test_it_records_and_stages_the_run(lived_in):
    result = lived_in.soulkeep(
        "prove", "--", "sh", "-c", "echo out; echo err >&2", cwd="memory"
    ).ok()
    (path,) = records(lived_in)
    assert result.out == f"Receipt-Proof: witnessed {path.stem} sh -c 'echo out; echo err >&2'\n"
    assert result.err == "out\nerr\n"
    record = json.loads(path.read_text())
    assert record["output_sha256"] == hashlib.sha256(b"out\nerr\n").hexdigest()
    assert (record["repo"], record["folder"], record["head"]) == (".", "memory", lived_in.head())
    assert lived_in.git("status", "--porcelain") == f"A  .soulkeep/proofs/{path.name}"


def test_a_named_proof_runs_at_the_top(lived_in):
    policy = "version: 1\nproofs:\n  soul: test -s SOUL.md\n"
    lived_in.commit("Add a policy", {".soulkeep.yaml": policy})
    assert "test -s SOUL.md" in lived_in.soulkeep("prove", "--named", "soul", cwd="memory").ok().out


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["exit 3"], 1, "exited with status 3"),
        (["kill -9 $$"], 1, "killed by signal 9"),
        (["no-such-program"], 1, "status 127"),
        (["no-such-program", "-q"], 2, "cannot run no-such-program"),
        ([" "], 2, "empty"),
        (["--named", "tests"], 2, "no proof named tests"),
        ([], 2, "Give a command"),
    ],
)
def test_a_run_that_fails_leaves_nothing(lived_in, arguments, status, said):
    result = lived_in.soulkeep("prove", *arguments)
    assert (result.status, result.out) == (status, "") and said in result.err
    assert lived_in.git("status", "--porcelain", "--ignored") == ""


def test_noisy_output_is_cut_short_but_digested_whole(lived_in):
    command = r"printf '\033[2J\377\n'; head -c 300000 /dev/zero; echo; seq 50000"
    shown = lived_in.soulkeep("prove", command).ok().err
    assert len(shown) < 5000 and "\033" not in shown
    assert "lines not shown" in shown and shown.endswith("49999\n50000\n")
    assert json.loads(records(lived_in)[0].read_text())["output_bytes"] > 580_000


def test_a_server_left_running_does_not_hold_it_up(tmp_path, monkeypatch):
    # In this process, since the patch would not reach a command's own.
    monkeypatch.setattr(proofs, "_SECONDS_FOR_THE_REST", 0.5)
    shown = []
    status, _, size = proofs._run_command(["sleep 60 & echo $!"], str(tmp_path), shown.append)
    (server,) = shown
    # This raises if the server has ended, which it has if it was waited for.
    os.kill(int(server), signal.SIGKILL)
    assert (status, size) == (0, len(server.strip()) + 1)


def test_secrets_are_masked(lived_in, problem, receipt, tmp_path):
    token = fake_token()
    body = "".join(random.Random(1).choices(string.ascii_letters, k=64))
    edge = "-----{} RSA " + "PRIVATE KEY-----\n"
    (tmp_path / "key").write_text(edge.format("BEGIN") + f"{body}\n" * 9 + edge.format("END"))
    lived_in.stage(APP)
    result = lived_in.soulkeep("prove", f"cat ../key; echo {token} shown").ok()
    failed = lived_in.soulkeep("prove", f"echo {token}; false")
    everything = result.text + failed.text + records(lived_in)[0].read_text()
    assert token not in everything and body not in everything and "shown" in result.err
    assert problem(lived_in, receipt(proof=result.out.partition(": ")[2])) == ""


def test_typed_and_edited_records(lived_in, proven, problem, receipt):
    lived_in.stage(APP)
    for typed in ("witnessed", "witnessed pytest passed", "witnessed 0123456789abcdef pytest"):
        assert "no record of the run" in problem(lived_in, receipt(proof=typed))
    entry = f"160000,{'1' * 40},.soulkeep/proofs/a.json"
    lived_in.git("update-index", "--add", "--cacheinfo", entry)
    assert "no record of the run" in problem(lived_in, receipt(proof="witnessed a"))
    message = proven(lived_in)
    (path,) = records(lived_in)
    original = path.read_text()
    for edited in (original.replace("true", "pytest"), "", "[]", "[" * 5000):
        lived_in.stage({path: edited})
        assert "not the record that soulkeep wrote" in problem(lived_in, message)
    for status, why in ((0, "not run in this working tree"), (1, "exited with status 1")):
        forged = parse_record(path.stem, original)._replace(command="pytest", exit_status=status)
        name, data = forged.serialise()
        lived_in.stage({f".soulkeep/proofs/{name}.json": data})
        assert why in problem(lived_in, receipt(proof=forged.proof_line()))
    lived_in.stage({path: original})
    assert problem(lived_in, message) == ""
    shutil.rmtree(lived_in.path / ".soulkeep/local")
    assert "not run in this working tree" in problem(lived_in, message)


def test_what_makes_a_proof_stale(lived_in, proven, problem):
    repo = lived_in
    repo.commit("Add a library", {"lib.py": "one = 1\n"})
    repo.stage(APP)
    message = proven(repo)
    for name, now, before in (
        ("app.py", "print(2)\n", APP["app.py"]),
        ("app.py", None, APP["app.py"]),
        ("lib.py", "one = 2\n", "one = 1\n"),
        ("lib.py", None, "one = 1\n"),
        ("new.py", "two = 2\n", None),
    ):
        repo.stage({name: now})
        assert f"stale: `true` ran on another version of {name}" in problem(repo, message)
        repo.stage({name: before})
    assert problem(repo, message) == ""
    repo.commit("Change the library", {"lib.py": "one = 3\n"})
    assert "version of lib.py" in problem(repo, message)


def test_uncommitted_files_that_it_ran_on(lived_in, proven, problem):
    lived_in.stage(APP)
    lived_in.write({"app.py": "print(2)\n", "helper.py": "x"})
    message = proven(lived_in)
    assert "version of app.py" in problem(lived_in, message)
    lived_in.git("add", "app.py")
    assert problem(lived_in, message) == ""
    lived_in.write({"helper.py": "y"})
    assert "version of helper.py" in problem(lived_in, message)


def test_what_leaves_a_proof_fresh(lived_in, proven, problem):
    repo = lived_in
    repo.stage({".gitignore": "*.tmp\n", **APP})
    about_the_log = proven(repo, f"test -s {LOG}")
    message = proven(repo, "echo 1 > litter.pyc; echo 1 > report.txt")
    log = repo.read(LOG) + "- Moved the relay.\n"
    repo.stage({"litter.pyc": None, LOG: log, "session-state.json": "{}", "a.tmp": "x"})
    repo.write({"later.txt": "x"})
    assert problem(repo, message) == ""
    assert LOG in problem(repo, about_the_log)
    repo.stage({"later.txt": None, "report.txt": "2\n"})
    assert "version of report.txt" in problem(repo, message)


def test_a_proof_in_a_sibling(lived_in, relay, proven, problem):
    arguments = ("--repo", "../relay", "test -s deploy/relay.yaml")
    message = proven(lived_in, *arguments, commit=relay.head(), repo="../relay")
    lived_in.stage(APP)
    assert problem(lived_in, message) == ""
    relay.commit("Change the port", {"deploy/relay.yaml": "port: 25\n"})
    assert "version of deploy/relay.yaml" in problem(lived_in, message)
    assert not (relay.path / ".soulkeep").exists() and not (relay.path / ".git/soulkeep").exists()


def test_staleness_is_judged_once(guarded, proven):
    repo = guarded
    repo.git("switch", "-qc", "work")
    repo.stage(APP)
    message = proven(repo, branch="work")
    repo.commit(message)
    repo.attempt(message, {"app.py": "print(2)\n"}, "--amend").refused("receipt-invalid")
    repo.commit(proven(repo, branch="work"))
    repo.git("switch", "-q", "main")
    repo.sneak("Add a library", {"lib.py": "one = 1\n"})
    shutil.rmtree(repo.path / ".soulkeep/local")
    repo.git("rebase", "-q", "main", "work")
    reworded = repo.git("log", "-1", "--format=%B").replace("Relay", "Mail relay")
    repo.attempt(reworded, {}, "--amend").ok()
    repo.attempt(reworded, {LOG: repo.read(LOG) + "- Moved the relay.\n"}, "--amend").ok()
    both = repo.git("log", "-2", "--format=%B")
    repo.git("reset", "-q", "--soft", "HEAD~2")
    repo.attempt(both, {"app.py": "print(3)\n"}).refused("receipt-invalid")
    repo.commit(both, {"app.py": "print(2)\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "work")
    repo.git("commit", "-q", "--no-edit")
    for branch in ("main", "work"):
        report = repo.soulkeep("verify", branch, "--json").json()
        assert report["findings"] == report["unverifiable"] == []
