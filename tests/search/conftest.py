import threading

import pytest

from soulkeep.git.repository import Repository
from soulkeep.search.find import search
from soulkeep.workspace.workspace import find_workspace


@pytest.fixture
def results(repo):
    """Searches `repo` in this process."""

    # One for each thread, since opening it for each query would cost more than the search.
    opened = {}

    def run(query, limit=10, workspace=None, **options):
        if (thread := threading.get_ident()) not in opened:
            opened[thread] = Repository(str(repo.path))
        return search(
            find_workspace(opened[thread], workspace, str(repo.path)), query, limit, **options
        )

    yield run
    for repository in opened.values():
        repository.objects.close()


@pytest.fixture
def find(results):
    return lambda *arguments, **options: results(*arguments, **options).hits


@pytest.fixture
def places(find):
    """The hits as `path#line`."""
    return lambda *given, **options: [f"{hit.path}#{hit.line}" for hit in find(*given, **options)]
