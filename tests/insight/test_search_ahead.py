"""The search that runs beside a first replay: afterwards the scores have no file left to read."""

import shutil

import pytest

from repos import AGENT_FILES, fake_token
from soulkeep.git.repository import Repository
from soulkeep.history.leaks import LeakSearch
from soulkeep.history.replay import replay_for_report
from soulkeep.history.selection import Selection
from soulkeep.insight.growth import growth_report
from soulkeep.insight.score.search_ahead import search_ahead
from soulkeep.insight.verdict import verdict_of
from soulkeep.workspace.workspace import Workspace


def opened(repo):
    return Workspace(Repository(str(repo.path)))


def report(repo, unit):
    timeline = replay_for_report(opened(repo), repo.head())
    periods = growth_report(timeline, Selection(), unit).periods
    return [period.scores for period in periods], verdict_of(timeline).scores


@pytest.mark.parametrize("unit", [None, "month"])
def test_it_searches_all_that_the_scores_ask_for_and_changes_none(repo, monkeypatch, unit):
    keys = {f"tools/{n}.txt": f"use {fake_token(n)}\n" for n in range(4)}
    repo.commit("Start", AGENT_FILES | {"tools/draft.txt": "One.\n"}, "2025-01-05")
    repo.commit("Draft", {"tools/draft.txt": "Two.\n"}, "2025-01-20")
    repo.commit("Keys", keys | {"tools/draft.txt": None}, "2025-02-03")
    repo.commit("Plan", {"tools/plan.txt": "Three.\n"}, "2025-03-03")
    alone = report(repo, unit)
    assert len({str(scores) for scores in alone[0]}) > 1

    shutil.rmtree(repo.path / ".git/soulkeep")
    search_ahead(repo.head(), True, unit)(opened(repo))
    monkeypatch.delattr(LeakSearch, "in_file")
    assert report(repo, unit) == alone


def test_it_searches_nothing_where_the_policy_says_so(repo, monkeypatch):
    repo.commit("Start", AGENT_FILES | {".soulkeep.yaml": "version: 1\nrules: {secret: off}\n"})
    searched = []
    monkeypatch.setattr(LeakSearch, "in_file", lambda *what: searched.append(what) or [])
    search_ahead(repo.head())(opened(repo))
    assert not searched
