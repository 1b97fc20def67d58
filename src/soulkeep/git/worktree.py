"""What the working tree holds that the last commit does not."""

import os
from collections.abc import Iterable, Sequence

from soulkeep.git.process import decode_path, encode_path, run_git
from soulkeep.git.repository import Repository


def uncommitted_paths(repository: Repository, within: Sequence[str] = ()) -> list[str]:
    """Staged, modified, deleted and untracked files; not ignored ones or nested repositories."""
    options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules"]
    rows = repository.paths("status", *options, "--", *within)
    return sorted({row[3:] for row in rows if not row.endswith("/")})


def staged_paths(repository: Repository) -> list[str]:
    return repository.paths("diff", "--cached", "--name-only", "-z", "--no-renames")


def unstaged_paths(repository: Repository) -> list[str]:
    """Files in the index that differ on disk."""
    return repository.paths("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules")


def visible_paths(repository: Repository) -> list[str]:
    """Tracked files, and untracked ones that are not ignored."""
    return repository.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")


def ignored_paths(
    repository: Repository, paths: Iterable[str], other_tree: str | None = None
) -> set[str]:
    """Those of `paths` that git ignores and does not track.

    With `other_tree`, those that it would ignore in that folder, tracked or not.
    """
    # This command takes no pathspec magic, not even the literal kind.
    environment = {**repository.reading_environment, "GIT_LITERAL_PATHSPECS": "0"}
    request = b"".join(encode_path(f"./{path}") + b"\0" for path in paths)
    arguments = ["check-ignore", "-z", "--stdin"]
    if other_tree:
        environment |= {"GIT_DIR": repository.git_dir, "GIT_WORK_TREE": other_tree}
        arguments.append("--no-index")
    result = run_git(arguments, other_tree or repository.work_tree, environment, request)
    return {path.removeprefix("./") for path in decode_path(result.stdout).split("\0")[:-1]}


def working_blob_ids(repository: Repository, paths: Iterable[str]) -> dict[str, str | None]:
    """The id that each file would get if it were added now, or None if it is gone."""
    ids: dict[str, str | None] = {}
    regular = []
    for path in paths:
        location = os.path.join(repository.work_tree, path)
        ids[path] = None
        if os.path.islink(location):
            target = os.fsencode(os.readlink(location))
            ids[path] = repository.read("hash-object", "--stdin", stdin=target).decode().strip()
        elif os.path.isfile(location) and os.access(location, os.R_OK):
            regular.append(path)
    if regular:
        request = b"".join(_quoted(path) + b"\n" for path in regular)
        hashed = repository.read("hash-object", "--stdin-paths", stdin=request).decode().split()
        ids.update(zip(regular, hashed, strict=True))
    return ids


def _quoted(path: str) -> bytes:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return encode_path(f'"{escaped}"')
