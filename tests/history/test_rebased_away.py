"""A Settles line whose own commit is gone or out of sight must not settle a neighbour."""

import pytest

from repos import at
from soulkeep.rules.message import Message, authored_line


@pytest.fixture
def two_claims(lived_in):
    """On a branch that main has left behind. They were made on the 2nd and the 3rd."""
    lived_in.git("branch", "side")
    lived_in.sneak("Move on")
    lived_in.git("switch", "-q", "side")
    for day in ("02", "03"):
        lived_in.sneak("Import complete", {f"{day}.csv": "1\n"}, f"2026-03-{day}")
    return lived_in


def retract(repo, revision, dated=True):
    commit, authored = repo.git("log", "-1", "--format=%H %at", revision).split()
    lines = [f"Settles: {commit[:12]} receipt-missing -: retracted: it still fails"]
    lines += [authored_line(commit, int(authored))] * dated
    repo.sneak("\n".join(["Take it back", "", *lines]), date="2026-03-04")


def rebase(repo, edit=""):
    editors = {"GIT_EDITOR": ":", "GIT_SEQUENCE_EDITOR": f"sed -i.old -e '{edit}'"}
    repo.git("rebase", "-qi", "main", env={**at("2026-03-20T09:00:00Z"), **editors})


def still_open(repo, *arguments):
    found = (finding["commit"] for finding in repo.findings(*arguments) if not finding["settled"])
    return sorted(repo.git("log", "-1", "--format=%as", commit)[-2:] for commit in found)


def test_the_date_tells_two_commits_apart(two_claims):
    retract(two_claims, "HEAD")
    rebase(two_claims)
    assert still_open(two_claims) == ["02"]


def test_a_line_for_a_dropped_commit_settles_no_other(two_claims):
    words = ("settle", "HEAD", "--retract", "-m", "it still fails")
    two_claims.soulkeep(*words, env=at("2026-03-04T09:00:00Z")).ok()
    rebase(two_claims, "2s/^pick/drop/")
    assert still_open(two_claims) == ["02"]


def test_a_line_for_a_commit_outside_the_range_settles_none_inside(two_claims):
    retract(two_claims, "HEAD~")
    rebase(two_claims)
    assert still_open(two_claims, "HEAD~2..") == still_open(two_claims) == ["03"]


@pytest.mark.parametrize("dated", [True, False])
def test_a_line_squashed_into_its_own_commit_settles_no_other(two_claims, dated):
    retract(two_claims, "HEAD", dated)
    rebase(two_claims, "3s/^pick/squash/")
    assert still_open(two_claims) == ["02", "03"]


@pytest.mark.parametrize("value", ["", "abcdef1", "abcdef1 soon", "abcdef1 " + "9" * 5000])
def test_a_malformed_date_is_ignored(value):
    assert Message(f"Note\n\nSettles-Authored: {value}").author_dates == {}
