"""Storing objects and index entries that are given whole, with no working file behind them."""

from collections.abc import Mapping

from soulkeep.git.objects import NO_LIMIT, Entry
from soulkeep.git.process import encode_path
from soulkeep.git.repository import Repository
from soulkeep.git.write import write


def store(repository: Repository, kind: str, data: bytes) -> str:
    # Literally, since old commits can have dates or names that git would no longer accept.
    options = ("-w", "--literally", "-t", kind, "--stdin")
    return repository.read("hash-object", *options, stdin=data).decode().strip()


def index_entries(repository: Repository) -> dict[str, Entry]:
    """Not those in conflict, nor those with a flag that setting the entry would clear."""
    rows = (row.partition("\t") for row in repository.paths("ls-files", "-z", "-v", "--stage"))
    fields = ((path, *header.split()) for header, _, path in rows)
    return {path: Entry(mode, blob) for path, flag, mode, blob, _ in fields if flag == "H"}


def set_index_entries(repository: Repository, entries: Mapping[str, Entry]) -> None:
    if entries:
        rows = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
        write(repository, "update-index", "-z", "--index-info", stdin=encode_path(rows))


def tree_with_entry(repository: Repository, tree: str, old: Entry, name: str, blob: str) -> str:
    """`tree`, with another content for the file `name` at its top."""
    row = b" " + encode_path(name) + b"\0"
    data = repository.objects.read(tree, NO_LIMIT)
    data = data.replace(row + bytes.fromhex(old.id), row + bytes.fromhex(blob))
    return store(repository, "tree", data)
