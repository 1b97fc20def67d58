"""One file of the last commit, for a runtime hook that has no time to open the repository."""

from soulkeep.git.process import READING, outside_environment, run_git


def committed_file(top: str, path: str) -> bytes:
    """As a checkout would write it. Empty where the last commit has no such file."""
    environment = {**outside_environment(), **READING}
    done = run_git(["cat-file", "--filters", f"HEAD:{path}"], top, environment)
    return b"" if done.returncode else done.stdout
