"""The commands that the manual has the owner set."""

import re

from repos import PROJECT


def recipe(heading, page="probes.md"):
    """The first shell block below that heading."""
    text = (PROJECT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"^#+ {heading}\n.*?^```sh\n(.*?)^```", text, re.M | re.S)[1]
