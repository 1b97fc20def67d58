"""However a page is typed again, history shows no finding and no change."""

import random
import subprocess

import pytest

from agreement import seeds
from agreement.pages import Style, random_page, restyled, typed

FILES = ("SOUL.md", "AGENTS.md", "MEMORY.md", "memory/2026-03-02.md")
RETYPINGS = 5
# A larger scale makes more histories, not a longer one, so that no command runs out of time.
PAGES = 20


def import_history(repo, commits):
    """Each commit is its files. Returns their ids."""
    script = []
    for mark, files in enumerate(commits, 1):
        script.append(b"commit refs/heads/main\nmark :%d\n" % mark)
        script.append(b"committer A <a@example.com> %d +0000\ndata 4\nTidy\n" % (1772442000 + mark))
        for name, data in files.items():
            script.append(b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data))
        script.append(b"\nget-mark :%d\n" % mark)
    command = ["git", "fast-import", "--quiet"]
    done = subprocess.run(command, input=b"".join(script), cwd=repo.path, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().split()


@pytest.mark.parametrize("history", seeds(1))
def test_formatting_alone_gives_no_finding_and_no_change(repo, history):
    commits, edits = [], []
    for seed in range(history * PAGES, (history + 1) * PAGES):
        dice, style = random.Random(seed), Style()
        pages = {name: random_page(f"{seed} {name}") for name in FILES}
        for step in range(RETYPINGS + 1):
            old, style = style, restyled(style, dice)
            commits.append({name: typed(page, style) for name, page in pages.items()})
            differing = {
                field: (getattr(old, field), getattr(style, field)) for field in Style._fields
            }
            edits.append(step and (seed, {k: v for k, v in differing.items() if v[0] != v[1]}))
    edit_of = dict(zip(import_history(repo, commits), edits, strict=True))

    findings = repo.findings("main")
    changes = repo.soulkeep("log", "--json", "--all").json()["changes"]
    for reported in (findings, changes):
        assert [
            (edit_of[finding["commit"]], finding)
            for finding in reported
            if edit_of[finding["commit"]]
        ] == []
    # Each new page does change the soul, so the silence above is no blindness.
    new_pages = [commit for commit, edit in edit_of.items() if not edit][1:]
    assert {finding["commit"] for finding in findings if finding["rule"] == "soul-changed"} == set(
        new_pages
    )
