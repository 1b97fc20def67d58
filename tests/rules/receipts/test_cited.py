"""The commit that a receipt cites, the paths that it names, and the file that it shows."""

import shutil

from repos import Repo

WORK = {"relay.yaml": "port: 8025\n"}


def test_hashes(lived_in, problem, receipt):
    repo = lived_in
    work = repo.commit("Add settings", WORK)
    empty = repo.commit("Nothing")
    dangling = repo.git("commit-tree", "-p", "HEAD~2", "-m", "Loose", "HEAD^{tree}")
    repo.git("branch", "deadbeef", work)
    repo.git("tag", "-a", "-m", "One", "v1", work)
    for cited in (work, work[:7], work[:9].upper(), f"`{work[:7]}`", f"{work[:7]} Add settings"):
        assert problem(repo, receipt(cited)) == "", cited
    for subject in ("20260302 backup", "Defaced page mended"):
        assert problem(repo, receipt(f"{work[:7]} {subject}")) == "", subject
    for cited, why in {
        "4f2a9c1": "does not exist",
        work + "0": "does not exist",
        work[:6]: "not a commit hash",
        f"{work[:7]}^": "not a commit hash",
        f"{work[:7]}..{empty[:7]}": "not a commit hash",
        f"{work[:7]}, 4f2a9c1": "several commits",
        "HEAD~1": "not a commit hash",
        "main": "not a commit hash",
        "--all": "not a commit hash",
        "<hash>": "no Receipt-Commit",
        "deadbeef": "does not exist",
        repo.git("rev-parse", "v1"): "does not exist",
        repo.git("rev-parse", "HEAD:relay.yaml"): "does not exist",
        repo.git("rev-parse", "HEAD^{tree}"): "does not exist",
        dangling: "is not on this branch",
        empty: "changes nothing",
        "this": "changes nothing",
    }.items():
        assert why in problem(repo, receipt(cited)), cited


def test_a_commit_on_another_branch(lived_in, problem, receipt):
    repo = lived_in
    repo.git("switch", "-qc", "side")
    work = repo.commit("Add settings", WORK)
    repo.git("switch", "-q", "main")
    assert "is not on this branch" in problem(repo, receipt(work))
    assert "no branch side~0" in problem(repo, receipt(work, branch="side~0"))
    assert "no branch xxx" in problem(repo, receipt(work, branch="x" * 200_000))
    assert problem(repo, receipt(work, branch="side")) == ""
    repo.commit(receipt(work, branch="side"))
    assert repo.soulkeep("verify", "--json").json()["unverifiable"] == []
    repo.git("branch", "-D", "side")
    assert "1 unverifiable receipt" in repo.soulkeep("verify").ok().out


def test_this_and_missing_lines(lived_in, problem, receipt):
    lived_in.stage(WORK)
    assert problem(lived_in, receipt(branch="main", repo=".")) == ""
    assert "not on side" in problem(lived_in, receipt(branch="side"))
    assert "[receipt-missing]" in problem(lived_in, "Relay migration complete")
    assert "no Receipt-Change or Receipt-Proof" in problem(lived_in, "Done\nReceipt-Commit: this")
    assert "does not exist" in problem(lived_in, receipt() + "\n" + receipt("4f2a9c1"))


def test_named_paths(lived_in, problem, receipt):
    repo = lived_in
    names = ["Makefile", "deploy", "docs/guide.md", "old plan.txt", "旧说明.md", "old/relay.yaml"]
    repo.commit("Add files", {name: name for name in names})
    names = ["etc/relay.yaml", "src/app.py", "my notes.md", "说明书.md", "web/[id]/page (1).tsx"]
    repo.stage({"old/relay.yaml": None} | {name: name for name in names})
    for change in (
        "moved old/relay.yaml to etc/relay.yaml.",
        "old/relay.yaml→etc/relay.yaml; ./src/app.py:12, src\\app.py and src/",
        "relay.yaml's port, **app.py**, `python app.py --config=relay.yaml`",
        "Node.js, next.js, React/Node.js and llama.cpp v1.2, and/or I/O 24/7, e.g. TCP/IP",
        "see https://example.com/docs/guide.md and github.com/a/b/blob/main/x.py",
        "calls response.json() and console.log, to deploy the memory docs",
        "/etc/nginx/nginx.conf, ~/notes.md, src/*.py and src/{app,lib}.py",
        'my notes.md, "my notes.md" and web/[id]/page (1).tsx',
        "更新了说明书.md和src/app.py，支持输入/输出",
    ):
        assert problem(repo, receipt(change=change)) == "", change
    for change, path in {
        "app.py and SOUL.md": "SOUL.md",
        "a new target in Makefile.": "Makefile",
        "rewrote docs/": "docs/",
        "wrote lib/app.py": "lib/app.py",
        "wrote **importer.py**": "importer.py",
        "wrote etc/relay.service": "etc/relay.service",
        "wrote docs/café.md": "docs/café.md",
        "edited `old plan.txt`": "old plan.txt",
        "修改了docs/guide.md文件": "docs/guide.md",
        "更新了旧说明.md文件": "旧说明.md",
    }.items():
        assert f"names {path}, which" in problem(repo, receipt(change=change)), change


def test_file_and_asserted_proofs(lived_in, problem, receipt):
    repo = lived_in
    (repo.path / "link.md").symlink_to("SOUL.md")
    repo.stage({"a b.mp3": "x", "blank.txt": "\ufeff\r\n", "big.bin": bytes(9000), **WORK})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    repo.write({"unstaged.txt": "x"})
    for proof, why in {
        "file relay.yaml": "",
        "file ./relay.yaml (port 8025)": "",
        "file a b.mp3": "",
        "file big.bin": "",
        "<https://example.com/runs/7>": "",
        "file blank.txt": "is empty",
        "file unstaged.txt": "not in the commit",
        "file invented.csv has 30 rows": "not in the commit",
        "file link.md": "not a plain file",
        "file memory": "not a plain file",
        "file vendor": "not a plain file",
        "file ../outside.txt": "not a file in the repository",
        "it works": "is not proof",
        "file <a path that shows it>": "is not proof",
    }.items():
        found = problem(repo, receipt(proof=proof))
        assert why in found and bool(why) == bool(found), proof


def test_the_lowest_grade(lived_in, problem, receipt):
    for lowest, refused in {"asserted": 0, "checked": 1, "witnessed": 2}.items():
        policy = f"version: 1\nreceipts:\n  min_grade: {lowest}\n"
        lived_in.commit("Set the policy", {".soulkeep.yaml": policy})
        lived_in.stage({"relay.yaml": lowest})
        witnessed = lived_in.soulkeep("prove", "true").ok().out.partition(": ")[2]
        for rank, proof in enumerate(["3 mails arrived", "file relay.yaml", witnessed]):
            found = problem(lived_in, receipt(proof=proof))
            assert f"asks for {lowest}" in found if rank < refused else not found


def test_a_sibling(lived_in, relay, problem, receipt):
    def said(commit=None, change="deploy/relay.yaml", repo="../relay", **fields):
        return problem(lived_in, receipt(commit or relay.head(), change, repo=repo, **fields))

    relay.write({"build/out.txt": "x"})
    assert said() == said(branch="main") == said(repo=relay.path) == ""
    assert said(change="relay/deploy/relay.yaml") == ""
    assert said(proof="file deploy/relay.yaml") == said(proof="file build/out.txt") == ""
    assert "missing or empty" in said(proof="file build/none.txt")
    assert "names README.md" in said(change="README.md")
    assert "does not exist in ../relay" in said(lived_in.head())
    assert "cannot be in another" in said("this")
    assert "no repository at ../nowhere" in said(repo="../nowhere")
    assert "no branch side" in said(branch="side")
    relay.git("clone", "-q", "--depth=1", relay.path.as_uri(), "../shallow")
    assert said(repo="../shallow") == ""
    # Its config could come from a commit.
    relay.git("clone", "-q", "--bare", ".", lived_in.path / "embedded")
    assert "no repository at embedded" in said(repo="embedded")
    relay.git("clone", "-q", ".", lived_in.path / "nested")
    assert said(repo="nested") == ""


def test_a_sibling_from_hooks(guarded, relay, receipt, tmp_path):
    message = receipt(relay.head(), "deploy/relay.yaml", repo="../relay")
    guarded.git("worktree", "add", "-q", tmp_path / "far" / "away")
    for repo in (guarded, Repo(tmp_path / "far" / "away")):
        repo.write({"session-state.json": "{}\n"})
        repo.run("git", "commit", "-am", message, cwd="memory").ok()
    false = receipt(guarded.head(), repo="../relay")
    guarded.attempt(false, {}, "--no-verify").refused("receipt-invalid")
    assert relay.git("status", "--porcelain") == ""


def test_a_damaged_or_absent_sibling_is_unverifiable(lived_in, relay, receipt):
    lived_in.commit(receipt(relay.head(), repo="../relay"), {"session-state.json": "{"})
    lived_in.commit(receipt(relay.head(), proof="it works", repo="../relay"))
    lived_in.commit(receipt("HEAD", repo="../relay"))
    tree = relay.git("rev-parse", "HEAD^{tree}")
    loose = relay.path / ".git/objects" / tree[:2] / tree[2:]
    for harm in (loose.unlink, lambda: shutil.rmtree(relay.path)):
        harm()
        report = lived_in.soulkeep("verify", "--json").json()
        rules = [finding["rule"] for finding in report["findings"]]
        assert rules == ["json-invalid", "receipt-invalid", "receipt-invalid"]
        assert len(report["unverifiable"]) == 1


def test_text_from_a_message_is_never_executed(guarded, receipt):
    command = "$(touch ran); `touch ran`; touch ran"
    for field in ("commit", "change", "proof", "repo", "branch"):
        guarded.sneak(receipt(**{field: command}), {"relay.yaml": field})
    guarded.attempt(receipt(proof=f"witnessed 0123456789abcdef {command}"), WORK).refused()
    guarded.findings()
    assert not list(guarded.path.parent.rglob("ran"))
