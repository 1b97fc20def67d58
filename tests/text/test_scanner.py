import base64
import bz2
import gzip
import io
import lzma
import pickle
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest

from repos import fake_token
from soulkeep.limits import MIB
from soulkeep.text.secrets.scanner import BLOCK_BYTES, scan, search_window

TOKEN, OTHER = fake_token(), fake_token(1)
PASSWORD = "Zq7" + "kT2mXv9Lw"
NOTE = f"one\ntwo\nuse {TOKEN} here\n".encode()
NOISE = random.Random(0).randbytes(20_000)


def scanned(data, limit=64 * MIB):
    return scan(io.BytesIO(data), limit, search_window)


def values(data):
    return [hit.value for hit in scanned(data).hits]


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(name, data):
    packed, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(data)
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.parametrize("shift", [-41, -20, -1, 0, 1])
@pytest.mark.parametrize(
    "filler, encoding",
    [
        ("a line\r\n", "utf-8"),
        ("no break", "utf-8"),
        ("a line\r\n", "utf-16"),
        ("\0\1" * 4, "utf-8"),
    ],
)
def test_a_token_at_the_edge_of_a_block_is_found_once_and_whole(filler, encoding, shift):
    width = 2 if encoding == "utf-16" else 1
    before = (filler * (BLOCK_BYTES // width // 2 + 1))[: 4 * BLOCK_BYTES // width + shift - 1]
    text = f"{before} {TOKEN} {filler * 9000}"
    (hit,) = scanned(text.encode(encoding)).hits
    assert hit.value == TOKEN and TOKEN[4:] not in hit.quote
    assert hit.line == (None if "\0" in filler else len(f"{before} ".splitlines()))


@pytest.mark.parametrize("margins", [-32 * 1024, 32 * 1024])
def test_the_edge_of_a_margin_makes_no_second_value(margins):
    data = bytes(4 * BLOCK_BYTES + margins - 36) + TOKEN.encode() + bytes(BLOCK_BYTES)
    assert values(data) == [TOKEN]


def test_a_private_key_across_blocks():
    body = base64.encodebytes(NOISE[:2400]).decode().strip()
    key = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE" + " KEY", body)
    assert values(b"a line.\n" * (BLOCK_BYTES // 2 - 100) + key.encode()) == [body]


@pytest.mark.parametrize(
    "data, member",
    [
        (gzip.compress(NOTE), ""),
        (gzip.compress(b"one\n") + gzip.compress(NOTE[4:]), ""),
        (bz2.compress(NOTE), ""),
        (lzma.compress(NOTE), ""),
        (zipped({"a": b"plain", "b.txt": NOTE.decode().encode("utf-16")}), "b.txt"),
        (zipped({"in.zip": zipped({"b": NOTE})}), "in.zip/b"),
        (tarred("logs/old.gz", gzip.compress(NOTE)), "logs/old.gz"),
    ],
    ids="gzip joined bzip2 xz zip nested tar".split(),
)
def test_archives_are_opened(data, member):
    hits, gaps = scanned(data)
    assert ([(hit.value, hit.line, hit.member) for hit in hits], gaps) == ([(TOKEN, 3, member)], [])


def test_a_word_processor_may_split_a_value():
    runs = f"<w:t>Password: {PASSWORD[:5]}</w:t></w:r><w:r><w:t>{PASSWORD[5:]}</w:t>"
    assert values(zipped({"word/document.xml": f"<w:p><w:r>{runs}</w:r></w:p>"})) == [PASSWORD]


def test_damage_is_named_and_what_is_readable_is_searched():
    hits, gaps = scanned(gzip.compress(NOTE + NOISE.hex().encode())[:-3000])
    assert [hit.value for hit in hits] == [TOKEN] and "damaged" in gaps[0].reason
    for start in (b"PK\x03\x04", gzip.compress(b"log"), b"SQLite format 3\0", b"%PDF-1.7"):
        hits, gaps = scanned(start + b"\n" + NOTE)
        assert [hit.value for hit in hits] == [TOKEN] and not gaps[0].over_limit


def test_a_locked_member_is_named_and_the_next_is_searched():
    data = bytearray(zipped({"locked": b"text", "open": NOTE}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    hits, (gap,) = scanned(bytes(data))
    assert [hit.member for hit in hits] == ["open"] and "locked, which is encrypted" in gap.reason


def test_unpacking_is_bounded():
    (gap,) = scanned(gzip.compress(bytes(3 * MIB)), limit=MIB).gaps
    assert gap == ("unpacks to more than 1 MiB", True)
    data = NOTE
    for _ in range(9):
        data = gzip.compress(data)
    assert scanned(data).gaps[0].over_limit


@pytest.mark.parametrize(
    "packed",
    [
        TOKEN.encode(),
        b"x" + TOKEN.encode(),
        b"\0" + TOKEN.encode("utf-16-le"),
        b"\1" + TOKEN.encode("utf-16-be"),
        pickle.dumps({"github": TOKEN}),
    ],
    ids="bare glued little-endian big-endian pickle".split(),
)
def test_strings_in_binary_data(packed):
    assert values(NOISE + b"\0\1" + packed + b"\1" + NOISE) == [TOKEN]


def test_noise_is_no_secret():
    assert scanned(random.Random(1).randbytes(8 * MIB)) == ([], [])


def test_sqlite_is_read_by_cell_and_deleted_rows_count(tmp_path):
    long_text, deleted = "a word " * 2000 + OTHER + " more" * 2000, fake_token(2)
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as database:
        database.executescript(
            """
            PRAGMA page_size = 512; PRAGMA secure_delete = OFF;
            CREATE TABLE "odd ""name" (service, note, more);
            CREATE TABLE settings (name, value);
            CREATE VIEW endless AS WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n)
                SELECT * FROM n;
            """
        )
        rows = [("github", TOKEN, "next"), ("chat", long_text, NOISE), ("old", deleted, None)]
        database.executemany('INSERT INTO "odd ""name" VALUES (?, ?, ?)', rows)
        database.execute("INSERT INTO settings VALUES ('mail_password', ?)", [PASSWORD])
        database.execute("""DELETE FROM "odd ""name" WHERE service = 'old'""")
    hits, gaps = scanned((tmp_path / "db").read_bytes())
    assert gaps == [] and {hit.line for hit in hits} == {None}
    assert {hit.value: hit.member for hit in hits if deleted not in hit.value} == {
        TOKEN: 'table odd "name',
        OTHER: 'table odd "name',
        PASSWORD: "table settings",
    }
    assert sum(deleted in hit.value for hit in hits) == 1
