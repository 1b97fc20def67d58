"""A Settles line, after a rebase has given the commit that it names a new id."""

import pytest

from repos import at
from soulkeep.rules.message import authored_line


def claim(repo, day):
    return repo.sneak("Import complete", {f"{day}.csv": "1\n"}, f"2026-03-{day:02}")


def dating(repo, commit):
    return authored_line(commit, int(repo.git("log", "-1", "--format=%at", commit)))


def retract(repo, commit, day, dated=True):
    line = f"Settles: {commit[:12]} receipt-missing -: retracted: it still fails"
    message = f"Take it back\n\n{line}\n{dating(repo, commit) * dated}"
    return repo.sneak(message, date=f"2026-03-{day:02}")


def rebase(repo):
    repo.git("rebase", "-q", "main", env=at("2026-03-20T09:00:00Z"))


def still_open(repo):
    found = (finding["commit"] for finding in repo.findings() if not finding["settled"])
    return sorted(repo.git("log", "-1", "--format=%as", commit)[-2:] for commit in found)


@pytest.fixture
def forked_off(lived_in):
    """On a branch, while main has gained a claim of its own on the 2nd."""
    lived_in.git("branch", "side")
    claim(lived_in, 2)
    lived_in.git("switch", "-q", "side")
    return lived_in


def test_each_line_keeps_its_own_commit_and_no_other(forked_off, tmp_path):
    repo = forked_off
    retract(repo, claim(repo, 3), 4)
    retract(repo, claim(repo, 5), 6)
    claim(repo, 7)
    rebase(repo)
    assert still_open(repo) == ["02", "07"]
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert still_open(repo) == ["02", "07"]
    assert repo.open_rules("main..") == ["receipt-missing"]
    logged = repo.soulkeep("log", "--json").json()["findings"]
    assert sorted(finding["settled"] for finding in logged) == [False, False, True, True]


def test_a_line_that_could_mean_two_commits_settles_neither(forked_off):
    claim(forked_off, 3)
    retract(forked_off, forked_off.sneak("Export complete", {"out.csv": "1\n"}, "2026-03-03"), 5)
    rebase(forked_off)
    assert still_open(forked_off) == ["02", "03", "03"]


def test_a_line_without_a_date_is_never_matched_by_guessing(forked_off):
    retract(forked_off, claim(forked_off, 3), 4, dated=False)
    rebase(forked_off)
    assert still_open(forked_off) == ["02", "03"]


def test_a_line_for_a_commit_that_is_still_here_means_only_that(forked_off):
    repo = forked_off
    begin = repo.head()
    claim(repo, 3)
    retract(repo, begin, 4)
    rebase(repo)
    assert still_open(repo) == ["02", "03"]
    assert repo.open_rules("main..") == ["receipt-missing"]


def test_a_line_for_a_commit_elsewhere_settles_nothing_here(forked_off):
    claim(forked_off, 3)
    retract(forked_off, forked_off.git("rev-parse", "main"), 4)
    assert still_open(forked_off) == ["03"]


def test_rule_and_path_must_still_match(forked_off):
    repo = forked_off
    commit = repo.sneak("Note", {"memory/a.json": "{", "memory/b.json": "{"}, "2026-03-03")
    lines = ["json-invalid memory/a.json", "content-lost memory/b.json"]
    message = "Explain\n\n" + "".join(f"Settles: {commit[:12]} {line}: a draft\n" for line in lines)
    repo.sneak(message + dating(repo, commit), date="2026-03-04")
    rebase(repo)
    assert [finding["path"] for finding in repo.findings("main..") if finding["settled"]] == [
        "memory/a.json"
    ]
