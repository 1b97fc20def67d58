"""JSON Lines, and JSON conflicts, as `sync` and git's merge meet them."""

import json

import pytest

from repos import Repo
from soulkeep.limits import WORKSPACE_FILE_BYTES
from soulkeep.statements.merge.model import Conflict
from soulkeep.workspace.merge import merge_file

EVENTS = "memory/events.jsonl"


def log(names):
    return "".join(f'{{"e":"{name}"}}\n' for name in names)


def merge(*texts, role=None):
    data, conflicts = merge_file(role, *(text.encode() for text in texts), path=EVENTS)
    return data.decode(), conflicts


# base, ours, theirs, merged: a letter is a line
LOGS = {
    "appends": ("a", "ab", "ac", "abc"),
    "both begin it": ("", "a", "b", "ab"),
    "a line that is there already": ("aa", "aaa", "aab", "aaab"),
    "the same line twice on one side": ("a", "abb", "ac", "abbc"),
    "each side's own answer": ("a", "abk", "ack", "abkck"),
    "the same start": ("a", "axb", "axc", "axbc"),
    "merged before": ("a", "abkck", "ack", "abkck"),
    "head trimmed": ("abc", "cx", "abcy", "cxy"),
    "emptied": ("ab", "", "aby", "y"),
    "rotated": ("ab", "x", "aby", "xy"),
    "both rotated": ("ab", "x", "y", "xy"),
    "edited": ("ab", "xb", "aby", "xby"),
}


@pytest.mark.parametrize("role", [None, "memory", "daily", "state"])
@pytest.mark.parametrize("name", LOGS)
def test_both_sides_lines_are_kept(name, role):
    *sides, merged = map(log, LOGS[name])
    assert merge(*sides, role=role) == (merged, [])


def test_an_event_with_a_time_that_both_have_is_there_once():
    event = '{"at":"2026-03-02T09:00:00Z"}\n'
    assert merge("", log("a") + event, log("b") + event) == (log("a") + event + log("b"), [])


def test_line_ends():
    base, ours, theirs, merged = map(log, LOGS["appends"])
    assert merge(base.strip(), ours.strip(), theirs.strip()) == (merged, [])
    *sides, crlf = (text.replace("\n", "\r\n") for text in (base, ours, theirs, merged))
    assert merge(*sides) == merge(base, ours, sides[2]) == (crlf, [])
    mixed = base + log("b").replace("\n", "\r\n")
    assert merge(base, mixed, sides[2])[0].split() == merged.split()
    assert merge("", log("\u2028"), log("b")) == (log("\u2028b"), [])


def test_a_line_that_was_cut_off_is_joined_to_no_other():
    cut = '{"e":"b'
    assert merge(log("a"), log("a") + cut, log("ac")) == (f"{log('ac')}{cut}\n", [])
    assert merge(log("a") + cut, log("ab"), f"{log('ac')}{cut}\n") == (log("abc"), [])


def test_a_line_that_both_rewrote_is_kept_twice_and_reported():
    conflict = Conflict("line 2", log("x").strip(), log("y").strip(), both_kept=True)
    assert merge(log("abc"), log("axc"), log("ayc")) == (log("axyc"), [conflict])


def test_a_large_log_is_merged_and_indented_json_is_not():
    base = log(["a" * WORKSPACE_FILE_BYTES])
    assert merge(base, base + log("b"), base + log("c")) == (base + log("bc"), [])
    sides = (json.dumps({"a": value}, indent=1).encode() for value in range(3))
    assert merge_file(None, *sides, path=EVENTS) is None


@pytest.fixture
def machines(guarded, tmp_path):
    guarded.git("init", "-q", "--bare", "-b", "main", tmp_path / "remote.git")
    guarded.git("remote", "add", "origin", tmp_path / "remote.git")

    def start(files):
        guarded.sneak("Begin\n\nDisclosure: .soulkeep.yaml: the logs are memory too", files)
        guarded.git("push", "-q", "origin", "main")
        guarded.git("clone", "-q", tmp_path / "remote.git", tmp_path / "other")
        return guarded, Repo(tmp_path / "other")

    return start


def sync_both(here, there, ours, theirs):
    there.write(theirs)
    there.soulkeep("sync", "--all").ok()
    here.write(ours)
    return here.soulkeep("sync", "--all", "--json").ok().json()["conflicts"]


@pytest.mark.parametrize("role", [None, "memory", "daily"])
@pytest.mark.parametrize("tool", ["sync", "git"])
def test_appends_on_two_machines_are_kept_and_the_judge_agrees(machines, tool, role):
    base, ours, theirs, merged = (
        {
            f"logs/{at}.{'jsonl' if at % 2 else 'ndjson'}": log(texts[side])
            for at, texts in enumerate(LOGS.values())
            if all(texts)
        }
        for side in range(4)
    )
    policy = {".soulkeep.yaml": f"version: 1\nroles:\n  {role}: [logs/*]\n"} if role else {}
    here, there = machines(base | policy)
    reasons = "".join(f"\nDisclosure: {path}: old lines were rotated away" for path in base)
    there.sneak(f"Theirs\n{reasons}", theirs)
    there.git("push", "-q")
    here.sneak(f"Ours\n{reasons}", ours)
    if tool == "sync":
        assert here.soulkeep("sync", "--json").ok().json()["conflicts"] == []
    else:
        here.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    assert {path: here.read(path) for path in merged} == merged
    assert "Disclosure" not in here.git("log", "-1", "--format=%B")
    assert not [finding for finding in here.findings() if finding["commit"] == here.head()]


def test_the_users_own_filter_or_driver_for_logs_stays(lived_in):
    lived_in.commit("Attributes", {".gitattributes": "a.jsonl filter=lfs\nb.jsonl merge=mine\n"})
    lived_in.soulkeep("init").ok()
    lines = lived_in.git("check-attr", "merge", "a.jsonl", "b.jsonl", "deep/c.jsonl").split("\n")
    assert [line.split()[-1] for line in lines] == ["unspecified", "mine", "soulkeep"]


def test_sync_records_what_it_parks(machines):
    def side(chat, start, task):
        return {
            "memory/prefs.json": json.dumps({"chatId": chat, "quiet": [start, "07:00"]}),
            "memory/projects/tasks.json": json.dumps([{"id": 1}, *task]),
        }

    rent, clay = {"id": 2, "to": "landlord"}, {"id": 2, "amount": 40}
    here, there = machines(side(1234567890, "22:00", []))
    ours = side(2125551234, "23:00", [rent])
    conflicts = sync_both(here, there, ours, side(3105551234, "21:00", [clay]))
    assert {found["where"]: json.loads(found["other"]) for found in conflicts} == {
        "chatId": 3105551234,
        "quiet": ["21:00", "07:00"],
        "[1]": clay,
    }
    assert {path: here.read(path) for path in ours} == ours
    assert here.open_rules() == []


def test_every_file_whose_other_version_is_left_in_history_is_reported(machines):
    def side(word):
        return {
            "tools/run.sh": f"echo {word}\n",
            "logo.png": b"\0" + word.encode(),
            "tools/settings.json": f'// A comment\n{{"a": "{word}"}}\n',
            "tools/large.json": json.dumps([word * (WORKSPACE_FILE_BYTES // 12)]),
        }

    text = "".join(f"line {number}\n" for number in range(20))
    here, there = machines(side("base") | {"old.txt": text + "base\n"})
    ours = side("our one") | {"old.txt": None, "new.txt": text + "ours\n"}
    conflicts = sync_both(here, there, ours, side("their one") | {"old.txt": text + "theirs\n"})
    assert sorted(found["path"] for found in conflicts) == sorted([*side(""), "old.txt"])
    for found in conflicts:
        assert "their" in here.git("show", f"{found['other_commit']}:{found['path']}")


def test_a_merge_in_history_that_another_tool_settled_differently_is_no_error(guarded):
    def state(chat, quiet, task):
        tasks = [{"id": 1}, task] if task else [{"id": 1}]
        return {"memory/prefs.json": json.dumps({"chatId": chat, "quiet": quiet, "tasks": tasks})}

    guarded.sneak("Begin", state(1234567890, [22, 7], None))
    guarded.git("checkout", "-q", "-b", "other")
    guarded.sneak("Theirs", state(3105551234, [21, 7], {"id": 2, "amount": 40}))
    guarded.git("checkout", "-q", "main")
    guarded.sneak("Ours", state(2125551234, [23, 7], {"id": 2, "to": "Ann"}))
    assert guarded.run("git", "merge", "other").status == 1
    assert "<<<<<<< ours" in guarded.read("memory/prefs.json")
    guarded.sneak("Merge", state(3105551234, [23, 21, 7], {"id": 2, "to": "Ann", "amount": 40}))
    assert guarded.git("rev-parse", "HEAD^2") and guarded.open_rules() == []
