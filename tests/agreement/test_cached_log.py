"""`log` says the same from its cache as without one, whatever happened to history meanwhile."""

import shutil

import pytest

from agreement import seeds
from agreement.histories import NO_HOOKS, Author


class Rewriter(Author):
    def grow(self):
        self.repo.sneak(self.edit())

    def cite(self):
        """A receipt that leans on another commit, and on a branch that may go away."""
        cited = self.repo.sneak("Add a chart", {"chart.txt": self.message([])})
        self.repo.git("branch", "-f", "charts")
        lines = [f"Commit: {cited[:9]}", "Change: drew chart.txt", "Proof: file chart.txt"]
        receipt = "".join(f"Receipt-{line}\n" for line in [*lines, "Branch: charts"])
        self.repo.sneak(f"The chart is done\n\n{receipt}")

    def amend(self):
        message = self.edit()
        self.repo.git("add", "-A")
        self.repo.git(*NO_HOOKS, "commit", "-q", "--amend", "--allow-empty", "-m", message)

    def rebase(self):
        self.repo.git("switch", "-q", "--detach", "main~3")
        self.grow()
        options = ("-X", "theirs", "--empty=keep", "HEAD", "main")
        result = self.repo.run("git", *NO_HOOKS, "rebase", *options)
        while result.status:
            self.repo.git("add", "-A")
            result = self.repo.run("git", *NO_HOOKS, "rebase", "--skip")

    def change_policy(self):
        self.repo.sneak("Tune the policy", self.set_policy())

    def leave_hermes(self):
        """Where there is no policy, the last commit's layout says what each file is."""
        self.repo.git("rm", "-rq", "--ignore-unmatch", "memories")
        self.repo.sneak("Move to another runtime")

    def forget(self):
        self.repo.git("branch", "-D", "charts")
        self.repo.git("reflog", "expire", "--expire=now", "--all")
        self.repo.git("gc", "-q", "--prune=now")


def assert_cache_changes_nothing(repo, aside):
    cache = repo.path / ".git" / "soulkeep"
    assert list(cache.glob("cache-*/history-*"))
    cached = repo.soulkeep("log", "--json", "--all").json()
    cache.rename(aside)
    cold = repo.soulkeep("log", "--json", "--all").json()
    shutil.rmtree(cache)
    aside.rename(cache)
    assert cached == cold


@pytest.mark.parametrize("seed", seeds(1))
def test_a_cached_log_equals_a_cold_one(lived_in, tmp_path, seed):
    author = Rewriter(lived_in, seed)
    lived_in.sneak("Remember", {"memories/MEMORY.md": "The kiln is slow.\n"})
    for step in [author.grow] * 6 + [author.cite]:
        step()
    lived_in.soulkeep("log").ok()
    steps = [author.amend, author.rebase, author.change_policy, author.leave_hermes, author.forget]
    for step in author.dice.sample(steps, len(steps)):
        step()
        assert_cache_changes_nothing(lived_in, tmp_path / "aside")
        author.grow()
