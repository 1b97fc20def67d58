from contextlib import chdir

import pytest
from click.testing import CliRunner

from repos import Result
from soulkeep.cli.main import cli
from soulkeep.git.repository import Repository
from soulkeep.tasks.finish import finish_task
from soulkeep.tasks.start import start_task
from soulkeep.workspace.workspace import find_workspace


class Desk:
    """A repository with the task steps at hand, in this process."""

    def __init__(self, repo):
        self.repo = repo
        self.write = repo.write

    @property
    def home(self):
        return find_workspace(Repository(str(self.repo.path)), start=str(self.repo.path))

    def start(self, *outputs, goal="Import the orders", **contract):
        return start_task(self.home, goal, outputs=outputs, **contract).task

    def finish(self, task, summary="Importer complete", **options):
        return finish_task(self.home, task, summary, **options)

    def problems(self, task, summary="Importer complete"):
        finished = self.finish(task, summary)
        assert not finished.committed
        return [(problem.kind, problem.message) for problem in finished.audit.problems]

    def deliver(self, task, summary="Importer complete", **options):
        """The files in the commit, without the proof's record."""
        finished = self.finish(task, summary, **options)
        assert finished.committed, (finished.audit.problems, finished.refused, finished.git_said)
        return [path for path in finished.committed.paths if not path.startswith(".soulkeep/")]

    def message(self):
        return self.repo.git("log", "-1", "--format=%B")


@pytest.fixture
def desk(lived_in):
    """Without hooks, which cost a process each. The same judge sees every commit."""
    return Desk(lived_in)


@pytest.fixture
def here():
    """Runs a command in this process, for those that need no process of their own."""

    def run(repo, *arguments, stdin=""):
        with chdir(repo.path):
            done = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
        return Result(done.exit_code, done.stdout, done.stderr)

    return run
