import sys
from functools import cache

import pytest

from release import archive, stored_stories
from release.sandbox import Sandbox

_site_of = cache(stored_stories.site_of)


@pytest.fixture
def unpacked(tmp_path):
    """Unpacks folders that the release wrote, as if today's code had replaced it in place."""

    def unpack(*names):
        sandbox = Sandbox(tmp_path, start="2026-03-02T11:00:00+00:00")
        values = stored_stories.placeholders(sandbox, sys.executable, _site_of(sys.executable))
        for name in names:
            archive.unpack(sandbox.root / name, values)
        sandbox.enter(names[0])
        return sandbox

    return unpack


@pytest.fixture
def agent(unpacked):
    return unpacked("agent", "home")
