"""`done`: what it commits, and what it leaves when it refuses."""

import pytest

from forked import cold_start
from repos import SOUL, fake_token

APP = {"app.py": "print(1)\n"}
SAW = ("--proof", "14 rows imported")


def done(repo, change, *options, cwd=""):
    return repo.soulkeep("done", "Importer complete", "--change", change, *options, cwd=cwd)


def committed(repo):
    names = repo.git("show", "-z", "--name-only", "--no-renames", "--format=").split("\0")
    return [name.rpartition("/")[0] if "proofs/" in name else name for name in names if name]


def message(repo):
    return repo.git("log", "-1", "--format=%B")


def state(repo):
    files = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    contents = {path: path.read_bytes() for path in files if "local" not in path.parts}
    return repo.head(), repo.git("ls-files", "--stage"), contents


@cold_start
def test_through_the_hooks(guarded):
    guarded.write({"MEMORY.md": guarded.read("MEMORY.md") + "- Imports run at six.\n", **APP})
    arguments = ("Importer complete", "--change", "added app.py", "--run", "test -s app.py")
    assert "Committed" in guarded.soulkeep("done", *arguments).ok().out
    assert committed(guarded) == [".soulkeep/proofs", "MEMORY.md", "app.py"]
    (record,) = (guarded.path / ".soulkeep/proofs").iterdir()
    assert message(guarded) == (
        "Importer complete\n\nReceipt-Commit: this\nReceipt-Change: added app.py\n"
        f"Receipt-Proof: witnessed {record.stem} test -s app.py\n"
        "Receipt-Repo: .\nReceipt-Branch: main"
    )
    assert guarded.git("status", "--porcelain") == "" and guarded.findings() == []


def test_staged_files_go_with_those_it_names(lived_in):
    lived_in.stage(APP)
    lived_in.write({"lib/b.py": "b", "my notes.txt": "n", "out put": "o", "draft.txt": "d"})
    result = done(lived_in, "app.py, b.py and my notes.txt", "--file", "out put").ok()
    assert committed(lived_in) == ["app.py", "lib/b.py", "my notes.txt", "out put"]
    assert "Receipt-Proof: file `out put`" in message(lived_in)
    assert "Left uncommitted: draft.txt" in result.out


@pytest.mark.parametrize("remove", [("rm", "app.py"), ("git", "rm", "app.py")])
def test_a_deletion(lived_in, remove):
    lived_in.commit("Add the app", APP)
    lived_in.run(*remove).ok()
    done(lived_in, "removed app.py", "--run", "test ! -e app.py").ok()
    assert committed(lived_in) == [".soulkeep/proofs", "app.py"]


def test_what_the_proof_leaves_behind_is_committed_only_if_named(lived_in):
    lived_in.write(APP)
    done(lived_in, "app.py writes report.txt", "--run", "echo 1 | tee app.pyc report.txt").ok()
    assert committed(lived_in) == [".soulkeep/proofs", "app.py", "report.txt"]


def test_a_line_that_prove_printed(lived_in):
    lived_in.write(APP)
    proof = lived_in.soulkeep("prove", "true").ok().out.partition(": ")[2]
    before = state(lived_in)
    done(lived_in, "other.py", "--proof", proof).refused("receipt-invalid")
    assert state(lived_in) == before
    done(lived_in, "app.py", "--proof", proof).ok()
    assert committed(lived_in) == [".soulkeep/proofs", "app.py"]


@pytest.mark.parametrize("staged", [False, True])
def test_a_refusal_leaves_everything_as_it_was(lived_in, staged):
    repo = lived_in
    repo.commit("Add the app", {".gitignore": "*.log\n", **APP})
    repo.stage({"staged.py": "1"} if staged else {})
    repo.write({"app.py": "2", "new.py": "3", "run.log": "4", ".soulkeep/notes.txt": "5"})
    before = state(repo)
    for said, *arguments in (
        ("the proof failed", "app.py", "--run", "false"),
        ("does not touch", "app.py and other.py", "--run", "true"),
        ("does not touch", "other.py", "--file", ".soulkeep/notes.txt"),
        ("git-ignored", "app.py", "--file", "run.log"),
        ("not in the commit", "app.py", "--file", "none.txt"),
        ("is not proof", "app.py", "--proof", "it works"),
        ("does not exist", "app.py", "--commit", "4f2a9c1", "--run", "true"),
    ):
        result = done(repo, *arguments)
        assert result.status == 1 and said in result.err, result.text
        assert state(repo) == before
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\necho lint failed; exit 1\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    assert "lint failed" in done(repo, "app.py and new.py", "--run", "true").refused().err
    assert state(repo) == before


def test_an_earlier_commit(lived_in):
    work = lived_in.commit("Add the app", APP)
    assert "--commit HASH" in done(lived_in, "app.py", *SAW).refused("receipt-invalid").err
    lived_in.write({"draft.txt": "d"})
    done(lived_in, "app.py", "--commit", "HEAD", *SAW).ok()
    assert f"Receipt-Commit: {work[:12]}" in message(lived_in) and committed(lived_in) == []


def test_a_sibling_from_a_subfolder(lived_in, relay):
    arguments = ("deploy/relay.yaml", "--repo", "../../relay")
    for proof in (("--file", "deploy/relay.yaml"), ("--file", "../../relay/deploy/relay.yaml")):
        done(lived_in, *arguments, *proof, cwd="memory").ok()
        assert "file deploy/relay.yaml\nReceipt-Repo: ../relay\n" in message(lived_in)
    work = relay.head()
    relay.git("switch", "-qc", "old", "HEAD~")
    relay.git("tag", "main")
    done(lived_in, *arguments, "--commit", work, "--run", "test -s README.md", cwd="memory").ok()
    assert message(lived_in).endswith("Receipt-Branch: main")


def test_a_file_from_a_subfolder(lived_in):
    for typed in ("out.txt", "memory/out.txt", str(lived_in.path / "memory/out.txt")):
        lived_in.write({"memory/out.txt": typed})
        done(lived_in, "out.txt", "--file", typed, cwd="memory").ok()
        assert "Receipt-Proof: file memory/out.txt" in message(lived_in)


@pytest.mark.parametrize("workspace", ["lived_in", "guarded"])
def test_a_disclosure(request, workspace):
    repo = request.getfixturevalue(workspace)
    repo.write({"SOUL.md": SOUL.replace("clever", "long")})
    assert "--disclose" in done(repo, "SOUL.md", *SAW).refused("soul-changed").err
    result = done(repo, "SOUL.md", *SAW, "--disclose", "SOUL.md: Sam likes it short").ok()
    assert result.err.count("tell your owner") == 1


def test_a_first_commit_without_an_identity_and_then_detached(repo, sealed_home):
    (sealed_home / ".gitconfig").write_text("[user]\n\tuseConfigOnly = true\n")
    repo.write({"SOUL.md": SOUL, ".gitignore": ".soulkeep/\n", **APP})
    done(repo, "app.py", "--run", "true").ok()
    assert repo.git("log", "--format=%an") == "soulkeep"
    repo.git("switch", "-q", "--detach")
    repo.write({"app.py": "print(2)\n"})
    done(repo, "app.py", "--run", "true").ok()
    assert message(repo).endswith("Receipt-Branch: HEAD") and repo.findings() == []


def test_concluding_a_merge(lived_in):
    repo = lived_in
    repo.git("switch", "-qc", "side")
    repo.commit("Add the app", APP)
    repo.git("switch", "-q", "main")
    repo.commit("Add another", {"app.py": "print(2)\n"})
    repo.run("git", "merge", "side").refused()
    for arguments in (("done", "Merged", "--change", "app.py", *SAW), ("check",)):
        result = repo.soulkeep(*arguments)
        assert result.status == 2 and "unresolved conflicts in app.py" in result.err
    repo.stage({"app.py": "print(3)\n"})
    done(repo, "app.py", "--run", "true").ok()
    assert len(repo.git("log", "-1", "--format=%P").split()) == 2


def test_a_secret_stays_out_of_the_message(lived_in):
    lived_in.write(APP)
    done(lived_in, "app.py", "--proof", f"got 200 with {fake_token()}").ok()
    assert fake_token() not in message(lived_in)


def test_bad_input(lived_in):
    for said, *arguments in (
        ("--change", "Done", *SAW),
        ("exactly one", "Done", "--change", "x"),
        ("exactly one", "Done", "--change", "x", "--run", "true", *SAW),
        ("summary is empty", " ", "--change", "x", *SAW),
        ("no repository at ../none", "Done", "--change", "x", "--repo", "../none", *SAW),
    ):
        result = lived_in.soulkeep("done", *arguments)
        assert result.status == 2 and said in result.err
