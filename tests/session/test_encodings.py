"""No write leaves two encodings in one file, or changes how the file is saved."""

import json
import sys
from datetime import date

import pytest

from soulkeep.harness.dispatch import answer
from soulkeep.text.codec import decode_with_form

OLD, NEW = "窑需要九个小时才能冷却", "明天订购黏土"
PAGE = f"# Log\n\n- {OLD}\n"
OLD_LOG = "memory/2026-01-05.md"


def run_cure(repo, told):
    (line,) = (line for line in told.split("\n") if "iconv -f" in line)
    repo.run("sh", "-c", line.partition(" again: ")[2].replace("ENCODING", "GBK")).ok()


def today():
    return f"memory/{date.today()}.md"


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        (None, PAGE, "note"),
        (None, PAGE, "handoff"),
        ("memory/daily-thread.md", PAGE, "now"),
        ("memory/pending-items.md", PAGE, "pending add"),
        ("memory/session-errors.md", PAGE, "correct"),
        ("memory/growth-log.md", PAGE, "learn"),
        ("session-state.json", f'{{"task": "x", "topic": "{OLD}"}}', "now"),
        ("memory/heartbeat-state.json", f'{{"topic": "{OLD}"}}', "heartbeat"),
    ],
)
def test_a_writer_refuses_and_changes_no_file(guarded, name, text, command):
    name = name or today()
    guarded.sneak("Write", {name: text.encode("gbk")})
    result = guarded.soulkeep(*command.split(), NEW)
    assert result.status == 1
    assert f"{name} is not valid UTF-8" in result.err
    assert "iconv" in result.err
    assert not guarded.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("encoding", "text"), [("gbk", NEW), ("utf-16-le", "Order clay"), ("utf-16-be", "Order clay")]
)
def test_the_cure_works_as_printed(guarded, encoding, text):
    guarded.sneak("Write", {today(): PAGE.encode(encoding)})
    run_cure(guarded, guarded.soulkeep("note", text).err)
    guarded.soulkeep("note", text).ok()
    assert guarded.read(today()).startswith(PAGE)
    assert text in guarded.read(today())


def test_ascii_mixes_with_nothing_and_a_whole_new_text_replaces_the_old(guarded):
    guarded.sneak("Write", dict.fromkeys([today(), "memory/warmup.md"], PAGE.encode("gbk")))
    guarded.soulkeep("note", "Order clay").ok()
    assert (guarded.path / today()).read_bytes().startswith(PAGE.encode("gbk"))
    guarded.soulkeep("letter", NEW).ok()
    assert NEW in guarded.read("memory/warmup.md")


@pytest.mark.parametrize("data", [PAGE.encode("gbk"), PAGE.encode("utf-16")[:-1]])
def test_a_summary_that_the_log_cannot_take_is_kept(guarded, data):
    guarded.write({today(): data})
    call = {"session_id": "one", "cwd": str(guarded.path), "compact_summary": NEW}
    answer(["claude", "compacted", "."], json.dumps(call).encode(), str(guarded.path))
    (kept,) = (guarded.path / ".soulkeep/local/summaries").iterdir()
    assert NEW in kept.read_text(encoding="utf-8")
    assert kept.name in guarded.read(".soulkeep/local/runtime-faults.json")
    assert NEW.encode() not in (guarded.path / today()).read_bytes()


def test_a_note_in_utf8_is_taken_in_an_ascii_locale(guarded):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    guarded.run(sys.executable, "-m", "soulkeep", "note", NEW, env=ascii_only).ok()
    assert NEW in guarded.read(today())


def test_a_log_is_not_repaired_with_text_in_another_encoding(guarded):
    lost = f"- {OLD}\n- Ordered forty kilos of stoneware.\n- The left wheel needs a new belt.\n"
    guarded.sneak("Write", {OLD_LOG: lost.encode("gbk")})
    guarded.write({OLD_LOG: f"- {NEW}\n"})
    told = guarded.soulkeep("save", "--repair").text
    assert guarded.read(OLD_LOG) == f"- {NEW}\n"
    run_cure(guarded, told)
    guarded.soulkeep("save", "--repair").ok()
    assert guarded.read(OLD_LOG) == f"- {NEW}\n{lost}"


def test_init_adds_nothing_to_an_ignore_file_in_utf16_without_a_mark(lived_in):
    data = "*.tmp\n".encode("utf-16-le")
    lived_in.write({".gitignore": data})
    assert ".gitignore" in lived_in.soulkeep("init").text
    assert (lived_in.path / ".gitignore").read_bytes() == data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["é\nb", "é\r\nb\r\n", "é\rb\r", "é\r\n\n\r\nb\r\r\n\nc\rd"])
def test_text_turns_back_into_the_same_bytes(encoding, text):
    decoded, form = decode_with_form(text.encode(encoding))
    assert form.encode(decoded) == text.encode(encoding)


def test_each_line_keeps_its_end_where_they_are_mixed():
    text, form = decode_with_form(b"a\r\n\r\nb\n\nc\r\n\r\nd\r\n")
    assert text == "a\n\nb\n\nc\n\nd\n"
    edited = text.replace("b\n", "new\n\nb\n")
    assert form.encode(edited) == b"a\r\n\r\nnew\r\n\r\nb\n\nc\r\n\r\nd\r\n"
