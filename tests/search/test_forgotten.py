"""`search --history`."""

import shlex

from repos import AGENT_FILES, LOG, MEMORY
from soulkeep.search.losses import LossIndex

KILN = "- The kiln takes nine hours to cool.\n"


def losses(find, query):
    return [
        (hit.text, hit.loss.kind, hit.loss.commit) for hit in find(query, history=True) if hit.loss
    ]


def test_what_was_forgotten_and_the_way_back(lived_in):
    begin = lived_in.head()
    pruned = MEMORY.replace(KILN, "").replace("third of", "fifth of")
    commit = lived_in.commit("Tidy memory", {"MEMORY.md": pruned, LOG: None}, date="2026-03-09")
    assert lived_in.soulkeep("search", "kiln", "--json").json()["hits"] == []
    hits = lived_in.soulkeep("search", "kiln, rent, belt", "--history", "--json").json()["hits"]
    assert {(hit["path"], hit["line"], hit.get("kind"), hit.get("after")) for hit in hits} == {
        ("MEMORY.md", 3, "removed", None),
        ("MEMORY.md", 7, "reworded", "Rent is due on the fifth of the month."),
        ("MEMORY.md", 6, None, None),
        (LOG, 4, "removed", None),
    }
    for hit in (hit for hit in hits if hit["forgotten"]):
        assert (hit["commit"], hit["date"], hit["last_in"]) == (commit, "2026-03-09", begin)
        old_lines = lived_in.run(*shlex.split(hit["show"])).ok().out.splitlines()
        assert hit["text"] in old_lines[hit["line"] - 1]
    assert (
        lived_in.soulkeep("search", "--history", "kiln")
        .ok()
        .out.startswith(
            "MEMORY.md#L3\n  The kiln takes nine hours to cool.\n"
            f"  removed on 2026-03-09 in {commit[:7]}: Tidy memory\n"
            f"     from git show {begin[:7]}:MEMORY.md\n"
        )
    )


def test_what_moved_or_came_back_is_not_forgotten(lived_in, find):
    archived = LOG.replace("memory/", "memory/archive/")
    lived_in.commit("Archive", {LOG: None, archived: AGENT_FILES[LOG]})
    lived_in.commit("Wrap", {"MEMORY.md": MEMORY.replace("takes nine", "takes\n  nine")})
    assert losses(find, "kiln belt") == []
    lived_in.write({"MEMORY.md": MEMORY.replace(KILN, "")})
    assert losses(find, "kiln") == [(KILN[2:-1], "removed", None)]
    first = lived_in.commit("Drop")
    assert losses(find, "kiln") == [(KILN[2:-1], "removed", first)]
    lived_in.commit("Back, elsewhere", {"memory/kiln.md": KILN})
    assert losses(find, "kiln") == []
    second = lived_in.commit("Drop again", {"memory/kiln.md": None})
    assert losses(find, "kiln") == [(KILN[2:-1], "removed", second)]
    lived_in.git("reset", "-q", "--hard", first)
    assert losses(find, "kiln") == [(KILN[2:-1], "removed", first)]


def test_merges(lived_in, find):
    lived_in.git("checkout", "-qb", "side")
    dropped = lived_in.commit("Drop", {"MEMORY.md": MEMORY.replace(KILN, "")})
    lived_in.git("checkout", "-qb", "ignored")
    lived_in.commit("Add", {"USER.md": "- Sam keeps bees.\n"})
    lived_in.git("checkout", "-q", "main")
    lived_in.git("merge", "-q", "--no-ff", "--no-edit", "side")
    lived_in.git("merge", "-q", "--no-edit", "-s", "ours", "ignored")
    assert losses(find, "kiln") == [(KILN[2:-1], "removed", dropped)]
    assert losses(find, "bees") == [("Sam keeps bees.", "removed", lived_in.head())]


def test_each_commit_is_read_once(lived_in, find, monkeypatch):
    find("kiln", history=True)
    commit, read = lived_in.commit("Drop", {"MEMORY.md": ""}), []
    add_commit = LossIndex._add_commit

    def watched(self, commit, *rest):
        read.append(commit)
        return add_commit(self, commit, *rest)

    monkeypatch.setattr(LossIndex, "_add_commit", watched)
    assert losses(find, "kiln") == losses(find, "kiln") != []
    assert read == [commit]


def test_no_history_and_damaged_history(repo, results):
    repo.write({"MEMORY.md": MEMORY})
    assert len(results("kiln", history=True).hits) == 1
    repo.commit("Begin")
    blob = repo.git("rev-parse", "HEAD:MEMORY.md")
    repo.commit("Cut", {"MEMORY.md": KILN})
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    hits, caveats = results("kiln", history=True)
    assert len(hits) == 1 and caveats == ["1 commit could not be read"]
    repo.write({".git/shallow": f"{repo.head()}\n"})
    (caveat,) = results("kiln", history=True).caveats
    assert "shallow" in caveat
