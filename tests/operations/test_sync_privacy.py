"""What `sync` keeps on this machine: ignored files, and memory that has no remote of its own."""

import re
import shutil

import pytest

from repos import AGENT_FILES, MEMORY, Repo, ssh_key
from soulkeep.git.remote import without_login

PRIVATE = "- The owner is being treated for asthma.\n"
SHARED = "- The owner likes short answers.\n"
KIT = {
    "README.md": "Clone me.\n",
    "SOUL.md": "# Soul\n\nYou are a helpful assistant.\n",
    "MEMORY.md": "# Memory\n\n- Lasting facts go here.\n",
}


def bare(repo, name):
    repo.git("init", "-q", "--bare", "-b", "main", repo.path.parent / name)
    return Repo(repo.path.parent / name)


def clone(remote, name):
    remote.git("clone", "-q", ".", remote.path.parent / name)
    return Repo(remote.path.parent / name)


def paste(repo, told, program):
    return repo.run("sh", "-c", re.search(f"`({program} [^`]*)`", told)[1]).ok()


@pytest.fixture
def machines(guarded):
    remote = bare(guarded, "remote.git")
    guarded.git("remote", "add", "origin", remote.path)
    guarded.soulkeep("sync").ok()
    return guarded, clone(remote, "other")


def publish(repo, files):
    repo.git("pull", "-q")
    repo.write(files)
    repo.git("add", "-f", "--", *files)
    repo.commit("Share")
    repo.git("push", "-q")


def assert_never_stored(repo):
    repo.soulkeep("sync", "--all")
    repo.run("git", "commit", "-qam", "Everything")
    assert "asthma" not in repo.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize(
    ("rules", "rule", "path"),
    [
        (".git/info/exclude", "USER.md", "USER.md"),
        (".git/info/exclude", "people/", "memory/people/sam's notes.md"),
        ("~/.config/git/ignore", "USER.md", "USER.md"),
        (".gitignore", "USER.md", "USER.md"),
        (".gitignore", "*.txt", "notes.txt"),
    ],
)
def test_an_ignored_file_that_another_machine_tracks(machines, sealed_home, rules, rule, path):
    here, there = machines
    here.write({rules.replace("~", str(sealed_home)): f"{rule}\n", path: PRIVATE})
    here.soulkeep("sync", "--all").ok()
    publish(there, {path: SHARED, ".gitignore": "# Nothing\n"})
    told = here.soulkeep("sync").refused().err
    assert "asthma" not in told and here.read(path) == PRIVATE
    assert_never_stored(here)
    paste(here, told, "mv")
    assert "from now on is shared" in here.soulkeep("sync").ok().out
    assert here.read(path) == SHARED
    (aside,) = (here.path / ".soulkeep/local").glob("private-*")
    assert aside.read_text() == PRIVATE
    assert_never_stored(here)


def test_a_path_that_is_ignored_before_it_has_a_file(machines):
    here, there = machines
    here.write({".git/info/exclude": "people/\n*.bak\n"})
    publish(there, {"old.bak": SHARED})
    here.soulkeep("sync").ok()
    publish(there, {"memory/people/sam.md": SHARED})
    told = here.soulkeep("sync").refused().err
    assert "info/exclude:1:people/" in paste(here, told, "git -C").out
    here.write({"memory/people/sam.md": PRIVATE})
    assert_never_stored(here)
    here.write({"memory/people/sam.md": None, ".git/info/exclude": ""})
    here.soulkeep("sync").ok()
    assert here.read("memory/people/sam.md") == SHARED


@pytest.mark.parametrize("theirs", [MEMORY + SHARED, None])
def test_a_file_that_was_untracked_here_to_make_it_private(machines, theirs):
    here, there = machines
    publish(there, {"memory/sam.md": MEMORY})
    here.soulkeep("sync").ok()
    here.git("rm", "-q", "--cached", "memory/sam.md")
    here.write({".git/info/exclude": "sam.md\n", "memory/sam.md": MEMORY + PRIVATE})
    there.commit("Edit\n\nDisclosure: memory/sam.md: as asked", {"memory/sam.md": theirs})
    there.git("push", "-q")
    assert here.soulkeep("sync").status == (2 if theirs else 0)
    assert here.read("memory/sam.md") == MEMORY + PRIVATE
    assert_never_stored(here)


@pytest.mark.parametrize("rules", ["*.log\n", None])
def test_a_rule_that_another_machine_drops_holds_on_here(machines, rules):
    here, there = machines
    publish(there, {".gitignore": "USER.md\npeople/\n*.log\n", "memory/.gitignore": "s[[]*\n"})
    here.soulkeep("sync").ok()
    private = ("USER.md", "memory/people/sam.md", "memory/s[1].md")
    here.write(dict.fromkeys(private, PRIVATE))
    publish(there, {".gitignore": rules, "memory/.gitignore": None})
    kept = here.soulkeep("sync", "--json").ok().json()["still_ignored"]
    assert kept == ["USER.md", "memory/people/", "memory/s[1].md"]
    here.write({"memory/people/later.md": PRIVATE, "memory/open.md": SHARED})
    assert_never_stored(here)
    assert here.git("show", "origin/main:memory/open.md") == SHARED.strip()


def test_a_negated_rule_cannot_expose_a_file(machines):
    here, there = machines
    here.write({".git/info/exclude": "USER.md\n", "USER.md": PRIVATE})
    publish(there, {".gitignore": "!USER.md\n"})
    told = here.soulkeep("sync").refused().err
    assert here.read(".git/info/exclude") == "USER.md\n"
    assert_never_stored(here)
    paste(here, told, "mv")
    here.soulkeep("sync").ok()


def test_an_ignored_file_written_after_a_crash_is_set_aside(machines):
    here, there = machines
    publish(there, {"USER.md": SHARED})
    here.git("fetch", "-q")
    note = f'{{"version": 1, "from": "{here.head()}", "to": "{there.head()}"}}'
    here.write({".soulkeep/local/in-progress.json": note})
    here.write({".git/info/exclude": "USER.md\n", "USER.md": PRIVATE})
    assert_never_stored(here)
    (aside,) = (here.path / ".soulkeep/local").glob("private-*")
    assert (aside.read_text(), here.read("USER.md")) == (PRIVATE, SHARED)


def test_a_tracked_file_that_matches_a_rule_still_travels(machines):
    here, there = machines
    here.write({".git/info/exclude": "MEMORY.md\n", "MEMORY.md": MEMORY + "- From here.\n"})
    publish(there, {"MEMORY.md": MEMORY + SHARED})
    here.soulkeep("sync").ok()
    sent = here.git("show", "origin/main:MEMORY.md")
    assert "From here" in sent and SHARED.strip() in sent


def from_a_remote(repo, *commits, author=None):
    """A guarded clone, with a new fact, of a remote that has these commits."""
    for files in commits:
        repo.attempt("Add", files, env=author and {"GIT_AUTHOR_EMAIL": author}).ok()
    remote = bare(repo, "remote.git")
    repo.git("push", "-q", remote.path, "main")
    agent = clone(remote, "workspace")
    agent.write({"USER.md": PRIVATE})
    agent.soulkeep("init").ok()
    return agent, remote


@pytest.mark.parametrize(
    ("files", "author"),
    [
        (KIT, None),
        ({"app.py": "print(1)\n", "AGENTS.md": "- Run the tests.\n"}, None),
        ({**KIT, ".soulkeep.yaml": "version: 1\n"}, "kit@example.com"),
        ({**KIT, "memory/2026-01-01.md": "- An example entry.\n"}, "kit@example.com"),
    ],
)
def test_a_kit_or_a_project_gets_memory_only_once_confirmed(repo, files, author):
    agent, remote = from_a_remote(repo, files, author=author)
    before = remote.head()
    agent.write({"memory/kiln.md": "- It cools overnight.\n"})
    result = agent.soulkeep("sync")
    assert result.status == 1 and remote.head() == before
    assert agent.git("status", "--short") == ""
    agent.git("switch", "-qc", "mine")
    agent.soulkeep("sync").refused()
    paste(agent, result.err, "git -C")
    agent.soulkeep("sync").ok()
    assert remote.git("show", "mine:USER.md") == PRIVATE.strip()


@pytest.mark.parametrize(
    ("commits", "author"),
    [
        ([AGENT_FILES], None),
        ([{**KIT, "MEMORY.md": MEMORY, ".soulkeep.yaml": "version: 1\n"}], "a@elsewhere.example"),
        ([AGENT_FILES, {"memory/2026-03-03.md": "- Fired the kiln.\n"}], "agent@elsewhere.example"),
        ([{**KIT, ".soulkeep.yaml": "version: 1\n"}, {"MEMORY.md": MEMORY}], "a@elsewhere.example"),
    ],
)
def test_a_remote_that_has_the_agent_needs_nothing(repo, commits, author):
    agent, remote = from_a_remote(repo, *commits, author=author)
    agent.soulkeep("sync").ok()
    assert remote.head() == agent.head()


def test_nor_does_one_that_this_clone_put_its_memory_on(repo):
    repo.commit("Begin", KIT)
    repo.git("remote", "add", "origin", bare(repo, "remote.git").path)
    repo.git("push", "-q", "origin", "main")
    repo.soulkeep("init").ok()
    repo.soulkeep("sync").ok()


@pytest.mark.parametrize("setting", ["url", "pushurl", "second pushurl"])
def test_the_answer_is_bound_to_the_url_that_gets_the_push(machines, repo, setting):
    here, _ = machines
    repo.commit("Start", {"app.py": "print(1)\n"})
    project = bare(repo, "project.git")
    repo.git("push", "-q", project.path, "main:trunk")
    if setting == "second pushurl":
        here.git("config", "remote.origin.pushurl", here.git("remote", "get-url", "origin"))
        here.git("config", "--add", "remote.origin.pushurl", project.path)
    else:
        here.git("config", f"remote.origin.{setting}", project.path)
    here.write({"USER.md": PRIVATE})
    assert f"{project.path} has other history" in here.soulkeep("sync").refused().err
    assert project.git("branch", "--format=%(refname)") == "refs/heads/trunk"


def test_a_new_branch_goes_to_the_agents_remote_that_has_moved_on(machines, tmp_path):
    here, there = machines
    late = Repo(shutil.copytree(there.path, tmp_path / "late"))
    publish(there, {"USER.md": SHARED})
    late.git("switch", "-qc", "idea")
    late.soulkeep("sync").ok()
    assert "idea" in here.git("ls-remote", "origin")


def test_a_proposal_does_not_go_to_a_kit(repo, tmp_path):
    agent, remote = from_a_remote(repo, KIT)
    policy = f"version: 1\nowners:\n  Sam: {ssh_key(tmp_path, 'sam')[1]}\nprotect: [SOUL.md]\n"
    agent.sneak("Protect\n\nDisclosure: .soulkeep.yaml: as asked", {".soulkeep.yaml": policy})
    agent.write({"SOUL.md": KIT["SOUL.md"] + "\nI like jokes.\n"})
    assert "confirmedRemote" in agent.soulkeep("propose", "SOUL.md", "-m", "lighter").text
    assert remote.git("branch", "--format=%(refname)") == "refs/heads/main"


def test_a_login_is_left_out_of_the_url():
    assert without_login("https://me:a@b@example.com/a@1.git") == "https://example.com/a@1.git"
    assert without_login("ssh://git@example.com/a.git") == "ssh://git@example.com/a.git"


def test_a_kit_that_init_made_is_still_a_kit(folder):
    folder.soulkeep("init").ok()
    remote = bare(folder, "remote.git")
    folder.git("push", "-q", remote.path, "main")
    agent = clone(remote, "workspace")
    agent.write({"USER.md": agent.read("USER.md") + PRIVATE})
    assert "confirmedRemote" in agent.soulkeep("sync").refused().err


def test_a_backup_names_the_private_file_that_it_leaves_out(machines):
    here, _ = machines
    here.write({".claude.json": PRIVATE})
    assert "Left out .claude.json" in here.soulkeep("sync", "--all").ok().out
    assert_never_stored(here)
