"""Which files are searched, and the cache that follows them."""

import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from repos import LOG, MEMORY, SOUL
from soulkeep.search import database as store
from soulkeep.search import index


def index_file(repo):
    (path,) = repo.path.glob(".git/soulkeep/cache-*/search-index-*")
    return path


def test_every_markdown_file_with_a_role_is_searched(lived_in, find):
    searched = ["TOOLS.md", "NOW.md", "memory/private.md", "memory/archive/2025/2025-01-01.md"]
    searched += ["memory/people/a b#.md"] + ["memory/\udcff.md"] * (sys.platform == "linux")
    others = ["README.md", "memory/context-cache.md", "memory/x.json", "skills/a/MEMORY.md"]
    lived_in.write(dict.fromkeys(searched + others, "- A zebra.\n") | {".gitignore": "private.md"})
    assert sorted(hit.path for hit in find("zebra")) == sorted(searched)
    lived_in.commit("Remap", {".soulkeep.yaml": "version: 1\nroles:\n  notes: ['**/README.md']\n"})
    paths = {hit.path for hit in find("zebra")}
    assert "README.md" in paths and "memory/people/a b#.md" not in paths


def test_it_follows_the_working_tree(lived_in, places, monkeypatch):
    # Without this, files so fresh would be read again whatever their signature.
    monkeypatch.setattr(index, "_SETTLING_SECONDS", 0)
    assert places("harbour") == ["MEMORY.md#4"]
    built = index_file(lived_in).read_bytes()
    assert places("belt") == [f"{LOG}#4"] and index_file(lived_in).read_bytes() == built

    memory = lived_in.path / "MEMORY.md"
    before = memory.stat()
    memory.write_text(MEMORY.replace("harbour", "station"))
    os.utime(memory, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (places("harbour"), places("station")) == ([], ["MEMORY.md#4"])
    memory.rename(lived_in.path / "memory/facts.md")
    assert places("station") == ["memory/facts.md#4"]
    shutil.rmtree(lived_in.path / "memory")
    assert places("station belt") == []


def test_an_edit_within_one_tick_of_the_file_clock_is_seen(lived_in, places, monkeypatch):
    monkeypatch.setattr(index, "_signature", lambda status: "the same")
    lived_in.write({"NOW.md": "- Heron.\n"})
    monkeypatch.setattr("time.time", lambda: (lived_in.path / "NOW.md").stat().st_mtime + 1)
    assert places("heron") == ["NOW.md#1"]
    lived_in.write({"NOW.md": "- Egret.\n"})
    assert places("egret") == ["NOW.md#1"]


def test_a_file_that_cannot_be_searched_is_named_every_time(lived_in, results):
    lived_in.write({"memory/big.md": b"kiln\n" * 2_000_000, "memory/photo.md": b"\0\1\2 kiln"})
    for _ in range(2):
        hits, (big, photo) = results("kiln")
        assert [hit.path for hit in hits] == ["MEMORY.md"]
        assert "memory/big.md" in big and "8 MiB" in big and "not text" in photo


def test_links_and_other_agents(repo, find, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/notes.md").write_text("- Zebra outside.\n")
    for agent in ("", "ann/", "bob/"):
        files = {"SOUL.md": SOUL, "AGENTS.md": f"- Zebra of {agent or 'root'}\n"}
        files["memory/log.md"] = f"- Zebra log of {agent or 'root'}\n"
        repo.write({agent + name: text for name, text in files.items()})
    repo.commit("Begin", {"shared/facts.md": "- Zebra shared.\n"})
    for link, target in {
        "memory/out.md": tmp_path / "outside/notes.md",
        "memory/out": tmp_path / "outside",
        "memory/bob": "../../bob/memory",
        "memory/root.md": "../../memory/log.md",
        "memory/loop": ".",
        "memory/knot.md": "knot.md",
        "MEMORY.md": "../bob/AGENTS.md",
        "CLAUDE.md": "AGENTS.md",
        "USER.md": "../shared/facts.md",
    }.items():
        (repo.path / "ann" / link).symlink_to(target)
    paths = sorted(hit.path for hit in find("zebra", workspace="ann"))
    assert paths == ["ann/AGENTS.md", "ann/USER.md", "ann/memory/log.md"]
    repo.commit(
        "Remap",
        {".soulkeep.yaml": "version: 1\nroles:\n  notes: ['**/log.md']\n", "bob/memory/log.md": ""},
    )
    paths = sorted(hit.path for hit in find("zebra", workspace=".", history=True))
    assert paths == ["AGENTS.md", "memory/log.md"]


def test_a_damaged_index_is_rebuilt(lived_in, places):
    places("kiln")
    path = index_file(lived_in)
    good = path.read_bytes()
    for damaged in (b"", b"junk" * 999, good[:5000], good[:8192] + b"\xff" * (len(good) - 8192)):
        path.write_bytes(damaged)
        assert places("kiln") == ["MEMORY.md#3"]
        assert b"nine hours" in path.read_bytes()
    for statement in ("DROP TABLE words", "UPDATE basis SET text = 0", "UPDATE entries SET text=1"):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(statement)
        assert places("kiln hours") == ["MEMORY.md#3"]
        assert b"nine hours" in path.read_bytes()


def test_where_the_cache_cannot_be_written(lived_in, places):
    # A file in the folder's place stops root too, which permissions would not.
    lived_in.write({".git/soulkeep": ""})
    assert places("kiln") == ["MEMORY.md#3"]
    assert len(list(lived_in.path.glob(".soulkeep/local/cache-*/search-index-*"))) == 1
    assert lived_in.git("status", "--porcelain") == ""
    shutil.rmtree(lived_in.path / ".soulkeep")
    lived_in.write({".soulkeep": ""})
    assert places("kiln") == ["MEMORY.md#3"]


def test_searches_at_the_same_time(lived_in, find, places, monkeypatch):
    lived_in.commit("Prune", {"MEMORY.md": MEMORY.replace("- The kiln takes nine", "- Wait nine")})

    def write_and_search(number):
        lived_in.write({f"memory/n{number}.md": f"- Parcel p{number}x.\n" * 50})
        return find(f"p{number}x", 1)[0].path, len(places("kiln", history=True))

    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(write_and_search, range(6)))
    assert found == [(f"memory/n{number}.md", 1) for number in range(6)]
    assert len(places("parcel", 999)) == 300

    monkeypatch.setattr(store, "_PATIENCE_SECONDS", 0)
    with closing(sqlite3.connect(index_file(lived_in), isolation_level=None)) as stuck:
        stuck.execute("BEGIN EXCLUSIVE")
        assert places("harbour") == ["MEMORY.md#4"]
