import subprocess

import pytest

from soulkeep.git.repository import Repository
from soulkeep.rules.change import Change
from soulkeep.rules.judge import judge
from soulkeep.workspace.workspace import Workspace


def _import_commits(repo, *commits):
    """Each is a message and its files, where None deletes. One process makes them all."""
    script = []
    tip = repo.path / ".git/refs/heads/main"
    for mark, (message, files) in enumerate(commits, 1):
        script.append(b"commit refs/heads/main\nmark :%d\n" % mark)
        script.append(b"committer A <a@example.com> 1772442000 +0000\n")
        script.append(b"data %d\n%s\n" % (len(message.encode()), message.encode()))
        if mark == 1 and tip.exists():
            script.append(b"from refs/heads/main^0\n")
        for name, text in files.items():
            if text is None:
                script.append(b"D %s\n" % name.encode())
            else:
                data = text.encode() if isinstance(text, str) else text
                script.append(b"M 644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data))
        script.append(b"\nget-mark :%d\n" % mark)
    command = ["git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"]
    done = subprocess.run(command, input=b"".join(script), cwd=repo.path, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().split()


@pytest.fixture
def findings(repo):
    """Commit `before` and then `after` for real, and judge the second commit."""

    def run(before, after, message="Update notes"):
        parent, commit = _import_commits(repo, ("Begin", before), (message, after))
        repository = Repository(str(repo.path))
        try:
            change = Change.between(
                Workspace(repository), [parent], repository.tree_of(commit), message
            )
            return judge(change).findings
        finally:
            repository.objects.close()

    return run


@pytest.fixture
def fired(findings):
    return lambda *arguments: sorted({finding.rule for finding in findings(*arguments)})
