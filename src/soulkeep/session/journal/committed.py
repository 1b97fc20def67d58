"""A workspace file as a commit has it."""

from soulkeep.git.filters import read_filtered
from soulkeep.session.home import Home
from soulkeep.text.codec import decode, is_filtered


def committed_text(home: Home, commit: str | None, name: str) -> str:
    repository, path = home.repository, home.path(name)
    entry = repository.objects.lookup(repository.tree_of(commit), path)
    data = repository.objects.content(entry)
    if entry and is_filtered(data):
        data = read_filtered(repository, path, entry.id)
    return decode(data)
