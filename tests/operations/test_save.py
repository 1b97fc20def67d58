import fcntl
import subprocess
import sys

import pytest

from forked import cold_start
from repos import AGENT_FILES, LOG, MEMORY, SOUL, fake_token, ssh_key
from soulkeep.git.repository import Repository
from soulkeep.operations.save import SaveRequest, save
from soulkeep.workspace.workspace import Workspace

GROWN = {"MEMORY.md": MEMORY + "- Fire on Sundays.\n"}
CUT_SOUL = SOUL.replace("- Never pay an invoice without asking.\n", "")
HELD = "refs/soulkeep-held"


def committed(repo):
    return (
        repo.git("show", "--name-only", "--no-renames", "--format=", "-z").strip("\0").split("\0")
    )


def test_a_new_link_is_saved_as_a_link(guarded):
    (guarded.path / "TOOLS.md").symlink_to("AGENTS.md")
    guarded.soulkeep("save").ok()
    assert guarded.git("ls-tree", "HEAD", "TOOLS.md").startswith("120000")


def test_an_empty_reason_is_explained_and_a_change_taken_back_is_not_stuck(guarded):
    guarded.write({"SOUL.md": CUT_SOUL})
    assert "is no reason" in guarded.soulkeep("save", "--disclose", "SOUL.md: update").text
    assert "saves-stuck" in guarded.soulkeep("gate").text
    guarded.git("checkout", "SOUL.md")
    guarded.git("clean", "-fq", "memory")
    assert guarded.soulkeep("save").ok().out == "Nothing to save.\n"
    assert "saves-stuck" not in guarded.soulkeep("gate").text


def test_naming_one_folder_does_not_unguard_the_others(guarded):
    guarded.write({"SOUL.md": CUT_SOUL, "other/notes.txt": "x\n"})
    saved = save(Workspace(Repository(str(guarded.path)), "other", cached=True), SaveRequest())
    assert saved.commit is None and list(saved.held) == ["SOUL.md"]


def test_it_commits_workspace_files_with_a_message_from_the_diff(guarded):
    guarded.stage({"staged.py": "x = 1\n"})
    guarded.write({**GROWN, "memory/2026-03-03 é[1].md": "- All tests pass.\n", "code.py": "y\n"})
    guarded.soulkeep("save").ok()
    assert committed(guarded) == ["MEMORY.md", "memory/2026-03-03 é[1].md"]
    assert "- MEMORY.md: 1 statement added" in guarded.git("log", "-1", "--format=%B")
    assert guarded.git("status", "--short").split("\n") == ["A  staged.py", "?? code.py"]
    assert guarded.soulkeep("save").ok().out == "Nothing to save.\n"
    (guarded.path / "code.py").chmod(0o755)
    guarded.soulkeep("save", "--all").ok()
    (guarded.path / "staged.py").chmod(0o755)
    guarded.soulkeep("save", "--all").ok()
    assert guarded.git("status", "--short") == ""
    assert guarded.findings() == []


def test_only_what_fails_is_held_and_an_overwrite_cannot_destroy_it(guarded):
    guarded.write({**GROWN, "SOUL.md": CUT_SOUL, "session-state.json": "{"})
    result = guarded.soulkeep("save").refused("boundary-removed", "json-invalid")
    assert result.status == 1
    assert "soulkeep save --disclose 'SOUL.md: <what changed and why>'" in result.out
    assert committed(guarded) == ["MEMORY.md"]
    assert guarded.read("SOUL.md") == CUT_SOUL

    guarded.soulkeep("save").refused()
    assert guarded.git("rev-list", "--count", HELD) == "1"
    guarded.git("checkout", "--", ".")
    guarded.git("gc", "-q", "--prune=now")
    assert guarded.git("show", f"{HELD}:SOUL.md") == CUT_SOUL.strip()


def test_a_disclosure_lets_it_through_and_only_goes_with_its_file(guarded):
    guarded.write({"SOUL.md": CUT_SOUL})
    result = guarded.soulkeep(
        "save", "--disclose", "SOUL.md: asked to", "--disclose", "AGENTS.md: no"
    ).ok()
    assert "tell your owner" in result.text
    message = guarded.git("log", "-1", "--format=%B")
    assert "Disclosure: SOUL.md: asked to" in message and "AGENTS.md" not in message


def test_a_secret_stays_in_the_working_tree_only(guarded):
    guarded.write({**GROWN, LOG: AGENT_FILES[LOG] + f"- Key {fake_token()}\n"})
    result = guarded.soulkeep("save", "--unattended").refused("secret")
    assert "The only copy of" in result.out and fake_token() not in result.text
    assert committed(guarded) == ["MEMORY.md"]
    assert fake_token() not in guarded.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("target", ["memory/kiln.md", "memory/2026-03-04.md", "docs/kiln.md"])
def test_both_ends_of_a_move_stay_together(guarded, target):
    line = "- The kiln takes nine hours to cool.\n"
    guarded.write({"MEMORY.md": MEMORY.replace(line, ""), target: f"{line}- Key {fake_token()}\n"})
    result = guarded.soulkeep("save", "--json")
    assert (result.status, sorted(result.json()["held"])) == (1, ["MEMORY.md", target])
    guarded.write({target: line})
    guarded.soulkeep("save", "MEMORY.md").ok()
    assert committed(guarded) == ["MEMORY.md", target]


def test_unattended_commits_shrunken_memory_and_leaves_the_finding_open(guarded):
    guarded.write({"MEMORY.md": "# Memory\n\n- Only this.\n", "SOUL.md": CUT_SOUL, LOG: None})
    assert guarded.soulkeep("save", "--json").json()["commit"] is None
    result = guarded.soulkeep("save", "--unattended", "-m", "Backup complete", "--json").json()
    assert (result["saved"], sorted(result["held"])) == (["MEMORY.md"], ["SOUL.md", LOG])
    assert guarded.open_rules() == ["content-lost"]
    guarded.attempt("Unattended save: the soul").refused("soul-changed")


@cold_start
def test_repair_puts_lost_entries_back(guarded):
    guarded.write({LOG: "# 2026-03-02\n\n- Swept the floor.\n"})
    guarded.soulkeep("save", "--unattended", "--repair").ok()
    text = guarded.git("show", f"HEAD:{LOG}")
    assert [text.count(words) for words in ("forty kilos", "Swept", "# 2026")] == [1, 1, 1]
    assert guarded.open_rules() == []


def test_a_claim_in_the_message_needs_its_receipt(guarded):
    head = guarded.head()
    guarded.write(GROWN)
    guarded.soulkeep("save", "-m", "Import complete").refused("receipt-missing")
    assert guarded.head() == head
    assert "Sundays" in guarded.git("show", f"{HELD}:MEMORY.md")
    receipt = "Receipt-Commit: this\nReceipt-Change: MEMORY.md\nReceipt-Proof: file MEMORY.md"
    guarded.soulkeep("save", "-m", "Import complete", "-m", receipt).ok()


@pytest.mark.parametrize("state", ["merge", "detached"])
def test_unattended_does_nothing_in_the_middle_of_something(guarded, state):
    guarded.git("switch", "-qc", "side")
    guarded.commit("Side", {"a.txt": "a"})
    guarded.git("switch", "-q", "main")
    guarded.git(
        *(["merge", "--no-ff", "--no-commit", "side"] if state == "merge" else ["switch", "-d"])
    )
    head = guarded.head()
    guarded.write(GROWN)
    assert "Nothing was saved" in guarded.soulkeep("save", "--unattended").ok().out
    assert guarded.head() == head


def test_a_file_untracked_for_privacy_does_not_come_back(guarded):
    guarded.write({".gitignore": guarded.read(".gitignore") + "MEMORY.md\n", **GROWN})
    guarded.git("rm", "-q", "--cached", "MEMORY.md")
    assert guarded.soulkeep("save").ok().out.startswith("Not saved: git ignores MEMORY.md")


def test_without_hooks_identity_or_commits(repo, sealed_home):
    (sealed_home / ".gitconfig").write_text("[user]\n\tuseConfigOnly = true\n")
    repo.write({**AGENT_FILES, "session-state.json": "{"})
    repo.soulkeep("save").refused("json-invalid")
    assert "SOUL.md" in committed(repo)


def test_another_tools_hook_refuses(guarded):
    guarded.write(
        {".git/hooks/prepare-commit-msg": "#!/bin/sh\necho no way >&2; exit 1\n", **GROWN}
    )
    (guarded.path / ".git/hooks/prepare-commit-msg").chmod(0o755)
    assert "no way" in guarded.soulkeep("save").refused().err
    assert "Sundays" in guarded.git("show", f"{HELD}:MEMORY.md")


def test_a_refusal_that_names_a_lock_file_is_no_race(guarded):
    refusing = "#!/bin/sh\necho try >>.git/tries; echo uv.lock is stale >&2; exit 1\n"
    guarded.write({".git/hooks/prepare-commit-msg": refusing, **GROWN})
    (guarded.path / ".git/hooks/prepare-commit-msg").chmod(0o755)
    guarded.soulkeep("save", "-m", "Update of uv.lock complete").refused("receipt-missing")
    guarded.soulkeep("save").refused()
    assert guarded.read(".git/tries") == "try\n"


def test_a_change_that_makes_an_unchanged_file_fail_is_held(lived_in, tmp_path):
    policy = f"version: 1\nowners:\n  Sam: {ssh_key(tmp_path, 'sam')[1]}\nprotect: [TOOLS.md]\n"
    lived_in.commit("Set up", {".soulkeep.yaml": policy, "kit/TOOLS.md": "- Never rush.\n"})
    lived_in.write({"kit/SOUL.md": SOUL, **GROWN})
    assert "kit/TOOLS.md" in lived_in.soulkeep("save").refused("approval-missing").out
    assert committed(lived_in) == ["MEMORY.md"]


@pytest.mark.parametrize("obstacle", [".git/index.lock", ".soulkeep/local/workspace.lock"])
def test_it_waits_for_others(guarded, obstacle):
    guarded.write({**GROWN, obstacle: ""})
    with (guarded.path / obstacle).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        saver = subprocess.Popen([sys.executable, "-m", "soulkeep", "save"], cwd=guarded.path)
        with pytest.raises(subprocess.TimeoutExpired):
            saver.wait(2)
        if "index" in obstacle:
            (guarded.path / obstacle).unlink()
    assert saver.wait() == 0
    assert committed(guarded) == ["MEMORY.md"]


@pytest.mark.parametrize("options", [(), ("--no-verify",)])
def test_a_refused_plain_commit_is_kept_and_remembered(guarded, options):
    files = {**GROWN, "SOUL.md": CUT_SOUL}
    for _ in range(2):
        guarded.attempt("Tidy", files, *options).refused()
    assert guarded.git("ls-tree", "--name-only", HELD).split() == ["MEMORY.md", "SOUL.md"]
    said = "2 commits refused, because of boundary-removed in SOUL.md"
    for command in ("status", "score"):
        text = " ".join(guarded.soulkeep(command).out.split())
        assert "nothing saved since" in text and said in text
        assert command == "score" or text.count(said) == 1
    guarded.commit("Tidy\n\nDisclosure: SOUL.md: asked to")
    assert guarded.soulkeep("status", "--json").ok().json()["refusals"] is None


def test_refusals_stop_counting_once_their_files_are_put_back(guarded):
    def refusals():
        return guarded.soulkeep("status", "--json").json()["refusals"]

    guarded.attempt("Tidy", {"SOUL.md": CUT_SOUL}).refused()
    guarded.write({"MEMORY.md": "", "draft.py": "pass\n"})
    guarded.soulkeep("save", "MEMORY.md").refused()
    assert refusals()["number"] == 2
    guarded.soulkeep("restore", "SOUL.md").ok()
    assert refusals()["number"] == 1
    guarded.git("checkout", "MEMORY.md")
    assert refusals() is None
    assert "saves-stuck" not in guarded.soulkeep("gate").ok().text


def test_a_refused_secret_is_not_kept(guarded):
    guarded.attempt("Note", {**GROWN, "USER.md": f"Key {fake_token()}\n"}).refused("secret")
    assert guarded.git("ls-tree", "--name-only", HELD) == "MEMORY.md"


@cold_start
def test_status(guarded):
    assert "none: this is the only copy" in guarded.soulkeep("status").ok().out
    guarded.commit("Ease up\n\nDisclosure: SOUL.md: the owner asked", {"SOUL.md": CUT_SOUL})
    guarded.write({**GROWN, LOG: "", "SOUL.md": CUT_SOUL + "- Never hum.\n"})
    result = guarded.soulkeep("status")
    rows = {line.split()[0]: line for line in result.out.splitlines() if line.strip()}
    assert result.status == 1 and len(result.out.splitlines()) <= 24
    assert "MEMORY.md" in rows["unsaved"] and LOG in rows["damage"] and "SOUL.md" in rows["held"]
    assert "SOUL.md: the owner asked" in rows["identity"]
    assert guarded.git("for-each-ref", HELD) == "", "status only reads"


@pytest.mark.parametrize(
    "arguments", [("nothing.md",), ("--disclose", "SOUL.md"), ("../elsewhere",)]
)
def test_bad_input(guarded, arguments):
    result = guarded.soulkeep("save", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)


def test_a_file_that_becomes_a_folder(guarded):
    guarded.commit("Add", {"tool": "x"})
    guarded.write({"tool": None})
    guarded.write({"tool/main.py": "y", **GROWN})
    guarded.soulkeep("save", "--all").ok()
    assert guarded.git("status", "--short") == ""


def test_a_file_that_git_rejects_holds_back_only_itself(guarded):
    guarded.write({".gitattributes": "*.bat text eol=crlf\n", "run.bat": "echo\n", **GROWN})
    guarded.git("config", "core.safecrlf", "true")
    assert "git will not commit run.bat" in guarded.soulkeep("save", "--all").refused().out
    assert committed(guarded) == [".gitattributes", "MEMORY.md"]


@pytest.mark.parametrize("name", [LOG, "notes.txt"])
def test_a_secret_that_powershell_appended(guarded, name):
    guarded.write({name: AGENT_FILES[LOG].encode() + f"key {fake_token()}\r\n".encode("utf-16-le")})
    result = guarded.soulkeep("save", "--all").refused("secret")
    assert fake_token()[4:] not in result.text.replace("\\x00", "")
    assert guarded.git("for-each-ref", HELD) == ""


def test_a_secret_in_a_files_name(guarded):
    guarded.write({f"memory/{fake_token()}.md": "- A note.\n"})
    assert fake_token() not in guarded.soulkeep("save").refused("secret").text
    assert guarded.git("for-each-ref", HELD) == ""


@pytest.mark.parametrize("options", [(), ("--unattended",)])
def test_a_wiped_folder_is_held_back_whole_so_that_all_of_it_returns(guarded, options):
    data = {"memory/kiln-state.json": '{"on": true}\n', "memory/firings.jsonl": '{"cone": 6}\n'}
    guarded.commit("Keep track", {**data, "job-state.json": "{}\n"})
    guarded.run("rm", "-r", "memory", "job-state.json").ok()
    guarded.write(GROWN)
    assert guarded.soulkeep("save", *options).status == 1
    assert committed(guarded) == ["MEMORY.md", "job-state.json"]
    guarded.soulkeep("restore").ok()
    assert {path: (guarded.path / path).read_text() for path in data} == data
