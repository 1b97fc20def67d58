"""Keeps a folder, with its git objects, as one text file in stored/, and unpacks it anywhere.

A line `=== KIND NAME` starts each entry, and one newline that is not its own ends it.
"""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).with_name("stored")
# Keeps the objects that only the index, a reflog or one of soulkeep's files names.
_LOOSE = "refs/loose-objects"
_GITS_OWN = re.compile(r"(\.git/)?(objects/|refs/|packed-refs$|index$|hooks/.*\.sample$)")


def pack(folder, values):
    """`values` has, for each placeholder, what it stands for on this machine."""
    entries = []
    is_repository = (folder / ".git").is_dir() or (folder / "HEAD").is_file()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder).as_posix()
        if not (is_repository and _GITS_OWN.match(name)):
            kind, text = _as_text(path)
            entries.append((kind, name, text))
    if is_repository:
        _keep_loose_objects(folder)
        entries.append(("history", ".", _git(folder, "fast-export", "--all", "--reencode=no")))
        entries.append(("refs", ".", _git(folder, "for-each-ref")))
        entries.append(("index", ".", _git(folder, "ls-files", "--stage")))
    assert not any(re.search(r"^=== ", text, re.M) for _, _, text in entries)
    text = "".join(f"=== {kind} {name}\n{text}\n" for kind, name, text in entries)
    for name, value in values.items():
        text = text.replace(value, f"@@{name}@@")
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{folder.name}.txt").write_text(text, encoding="utf-8")


def _as_text(path):
    data = path.read_bytes()
    if data.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(path)) as database:
            return "sqlite", "\n".join(_statements(database))
    assert not re.search(rb"[\0\r]", data), f"{path} is not plain text"
    return "program" if os.access(path, os.X_OK) else "file", data.decode()


def _statements(database):
    """`iterdump` cannot do a full-text index, whose rows lie in tables that it makes itself."""
    kinds = {row[1]: row[2] for row in database.execute("PRAGMA main.table_list")}
    for name, sql in database.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL"):
        kind = kinds.get(name)
        yield f"DELETE FROM {name};" if kind == "shadow" else f"{sql};"
        if kind in ("table", "shadow"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({name})")]
            row = "||','||".join(f'quote("{column}")' for column in columns)
            rows = database.execute(f"SELECT {row} FROM {name}")
            yield from (f"INSERT INTO {name} VALUES({values});" for (values,) in rows)


def _keep_loose_objects(folder):
    listed = _git(folder, "fsck", "--unreachable", "--no-reflogs").splitlines()
    loose = [line.split()[1:] for line in listed if line.startswith("unreachable")]
    if (folder / ".git").is_dir():
        staged = _git(folder, "diff", "--cached", "--raw", "--no-abbrev").splitlines()
        loose += [["blob", line.split()[3]] for line in staged]
    modes = {"blob": "100644", "tree": "040000"}
    rows = "".join(f"{modes[kind]} {kind} {id}\t{id}\n" for kind, id in loose if kind in modes)
    parents = [f"-p{id}" for kind, id in loose if kind == "commit"]
    tree = _git(folder, "mktree", stdin=rows).strip()
    commit = _git(folder, "commit-tree", tree, *parents, stdin="Loose objects\n").strip()
    _git(folder, "update-ref", _LOOSE, commit)


def unpack(folder, values):
    text = (FOLDER / f"{folder.name}.txt").read_text(encoding="utf-8")
    text = re.sub(r"@@(\w+)@@", lambda match: values[match[1]], text)
    pieces = re.split(r"^=== (\w+) (.*)\n", text, flags=re.M)[1:]
    entries = [(*pieces[at : at + 2], pieces[at + 2][:-1]) for at in range(0, len(pieces), 3)]
    folder.mkdir(exist_ok=True)
    if of_git := {kind: text for kind, name, text in entries if name == "."}:
        _git(folder, "init", "-q", "--template=", *["--bare"] * (folder.suffix == ".git"))
        _git(folder, "fast-import", "--quiet", stdin=of_git["history"])
        assert _git(folder, "for-each-ref") == of_git["refs"], "the commits got other ids"
        _git(folder, "update-ref", "-d", _LOOSE)
        if of_git["index"]:
            _git(folder, "update-index", "--index-info", stdin=of_git["index"])
    for kind, name, text in entries:
        if name != ".":
            _write(folder / name, kind, text)


def _write(path, kind, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"PRAGMA synchronous=OFF; BEGIN; {text} COMMIT;")
    else:
        path.write_bytes(text.encode())
    path.chmod(0o755 if kind == "program" else 0o644)


def _git(folder, *arguments, stdin=""):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        who = {"NAME": "Moss", "EMAIL": "moss@example.com", "DATE": "2026-03-02T09:00:00Z"}
        environment.update({f"GIT_{role}_{key}": value for key, value in who.items()})
    command = ["git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsync=none", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, input=stdin.encode(), capture_output=True, check=True
    ).stdout.decode()
