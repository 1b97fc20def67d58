"""Throwaway repositories for the targets, under a HOME of their own."""

import atexit
import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from soulkeep.git.objects import ObjectStore, UnreadableObjectError
from soulkeep.git.repository import Repository


class MemoryStore(ObjectStore):
    """Real git objects that never reach the disk."""

    def __init__(self):
        super().__init__(".", {})
        self._stored = {}

    def put(self, data):
        self._stored[object_id := hashlib.sha1(data).hexdigest()] = data
        return object_id

    def put_tree(self, files):
        """`files` maps names to bytes, or to the files of a folder."""
        rows = (
            (b"40000", name, self.put_tree(child))
            if isinstance(child, dict)
            else (b"100644", name, self.put(child))
            for name, child in sorted(files.items())
        )
        return self.put(b"".join(b"%s %s\0%s" % (*row[:2], bytes.fromhex(row[2])) for row in rows))

    def _read_stored(self, object_id, limit):
        if object_id not in self._stored:
            raise UnreadableObjectError(object_id)
        return self._stored[object_id]


@cache
def home():
    folder = Path(tempfile.mkdtemp()).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / ".gitconfig").write_text("[user]\nname = Fuzz\nemail = fuzz@example.com\n")
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(
        PATH=path, HOME=str(folder), GIT_CONFIG_NOSYSTEM="1", GIT_CEILING_DIRECTORIES=str(folder)
    )
    return folder


@cache
def repository(name):
    subprocess.run(["git", "init", "-q", "-b", "main", home() / name], check=True)
    return Repository(str(home() / name))


def change_between(old_files, new_files, message="Update notes"):
    from soulkeep.rules.change import Change
    from soulkeep.workspace.policy import Policy
    from soulkeep.workspace.workspace import Workspace

    opened = repository("judged")
    opened.objects = store = MemoryStore()
    parent = store.put(b"tree %s\n\nBegin\n" % store.put_tree(old_files).encode())
    workspace = Workspace(opened)
    workspace.policies.default = Policy()
    return Change.between(workspace, [parent], store.put_tree(new_files), message)
