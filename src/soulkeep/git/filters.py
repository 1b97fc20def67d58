"""Content through a path's clean and smudge filters, as git-crypt and line-end settings need."""

from collections.abc import Sequence

from soulkeep.git.process import encode_path
from soulkeep.git.repository import Repository


def read_filtered(repository: Repository, path: str, blob: str) -> bytes:
    """What a checkout of `blob` would write at `path`."""
    return repository.read("cat-file", "--filters", f"--path={path}", blob)


def store_filtered(repository: Repository, path: str, data: bytes) -> str:
    """The blob that `git add` would make of `data` at `path`, whatever its line ends."""
    options = ("hash-object", "-w", "--stdin", f"--path={path}")
    return repository.read("-c", "core.safecrlf=false", *options, stdin=data).decode().strip()


def encrypted_paths(repository: Repository, paths: Sequence[str]) -> set[str]:
    """git-crypt and its kin keep plain text on disk, and commit only cipher text."""
    request = b"".join(encode_path(path) + b"\0" for path in paths)
    rows = repository.read("check-attr", "-z", "--stdin", "filter", stdin=request).split(b"\0")
    filters = zip(paths, (name.decode("utf-8", "replace") for name in rows[2::3]), strict=True)
    named = {path: name for path, name in filters if "crypt" in name or "sops" in name}
    active = {name for name in set(named.values()) if repository.config(f"filter.{name}.clean")}
    return {path for path, name in named.items() if name in active}
