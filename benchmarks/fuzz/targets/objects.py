"""git's commits and trees. Input: two lists of paths, each also read as a raw object."""

from datetime import datetime, timedelta, timezone

from inputs import parts
from scratch import MemoryStore

from soulkeep.git.diff import diff_trees
from soulkeep.git.objects import UnreadableObjectError, parse_commit
from soulkeep.git.process import decode_path


def read(data):
    try:
        return parse_commit("0" * 40, data)
    except UnreadableObjectError:
        return None


def check(data):
    if commit := read(data):
        zone = timezone(timedelta(seconds=commit.utc_offset))
        for seconds in (commit.authored, commit.committed):
            datetime.fromtimestamp(seconds, zone)
        (commit.author + commit.message).encode()
    store = MemoryStore()
    sides = [_folder(part) for part in parts(data, 2)]
    old, new = (dict(_files(store, side)) for side in sides)
    trees = [store.put_tree(side) for side in sides]
    found = [
        (path, before and before.id, after and after.id)
        for path, before, after in diff_trees(store, *trees)
    ]
    paths = sorted(path for path in old | new if old.get(path) != new.get(path))
    assert found == [(path, old.get(path), new.get(path)) for path in paths]
    assert all(store.lookup(trees[1], path).id == blob for path, blob in new.items())
    store.differing_entries(store.put(data), None)


def _folder(listing):
    top = {}
    for line in listing.replace(b"\0", b"").split(b"\n"):
        path, _, content = line.partition(b"=")
        if names := [name for name in path.split(b"/") if name][:20]:
            folder = top
            for name in names[:-1]:
                if not isinstance(folder.get(name), dict):
                    folder[name] = {}
                folder = folder[name]
            folder[names[-1]] = content
    return top


def _files(store, folder, prefix=""):
    for name, content in folder.items():
        if isinstance(content, dict):
            yield from _files(store, content, f"{prefix}{decode_path(name)}/")
        else:
            yield prefix + decode_path(name), store.put(content)
