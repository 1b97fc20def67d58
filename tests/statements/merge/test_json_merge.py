"""The merge of JSON state files."""

import copy
import json
import random
from itertools import count

import pytest

from soulkeep.limits import NESTING_DEPTH
from soulkeep.statements.merge.model import Conflict
from soulkeep.workspace.merge import merge_file

SEEDS = range(300)


def merge(role, *texts):
    data, conflicts = merge_file(role, *(text.encode() for text in texts))
    return data.decode(), conflicts


def test_invalid_json_is_not_merged():
    for data in (b"{", b"[NaN]", b" ", b"[" * 300 + b"]" * 300, b"[" * 100_000):
        assert merge_file("state", b"{}", b'{"a": 1}', data) is None


EARLY, LATE = 1772000000, 1772000600
SWEEP = {"id": 1, "title": "Sweep"}
RENT = {"id": 2, "title": "Pay rent", "to": "landlord"}
CLAY = {"id": 2, "title": "Order clay", "amount": 40}
DONE = {**SWEEP, "done": True}
A, B, C, D = ({"said": word} for word in "abcd")

# base, ours, theirs, merged
CLEAN = {
    "both append values": ([1], [1, 2], [1, 3], [1, 2, 3]),
    "a first value each": ([], ["a"], ["b"], ["a", "b"]),
    "one removes, one appends": ([1, 2], [2, 3], [1, 2, 4], [2, 3, 4]),
    "both append records": ([], [SWEEP], [RENT], [SWEEP, RENT]),
    "records with no id": ([A], [A, B], [A, C], [A, B, C]),
    "both begin a list of records": ({}, {"l": [A, B]}, {"l": [C, D]}, {"l": [A, B, C, D]}),
    "both append rows": ([[1, 2]], [[1, 2], [3, 4]], [[1, 2], [3, 5]], [[1, 2], [3, 4], [3, 5]]),
    "a row each": ([[1], [2]], [[1], [4]], [[3], [2]], [[3], [4]]),
    "neighbours replaced": ([A, B], [A, D], [C, B, {}], [C, D, {}]),
    "the latest records": ([A, B], [B, C], [B, D], [B, C, D]),
    "the latest values": ([1, 2, 3, 4], [2, 3, 4, 5], [2, 3, 4, 6], [2, 3, 4, 5, 6]),
    "two fields of a record": (
        [SWEEP],
        [DONE],
        [{**SWEEP, "title": "Mop"}],
        [{**DONE, "title": "Mop"}],
    ),
    "two fields of a keyed record": (
        {"t1": {"title": "Sweep"}},
        {"t1": {"title": "Mop"}},
        {"t1": {"title": "Sweep", "n": 1}},
        {"t1": {"title": "Mop", "n": 1}},
    ),
    "one reorders, one edits": ([SWEEP, RENT], [DONE, RENT], [RENT, SWEEP], [RENT, DONE]),
    "the same new record": ([], [RENT], [RENT, SWEEP], [RENT, SWEEP]),
    "one clears, one adds": ({"1": SWEEP}, {}, {"1": SWEEP, "2": RENT}, {"2": RENT}),
    "deleted and pruned": ({"l": [1, 2]}, {}, {"l": [1]}, {}),
    "first heartbeats": (
        {},
        {"lastChecks": {"email": EARLY, "news": None}},
        {"lastChecks": {"email": LATE, "news": LATE}},
        {"lastChecks": {"email": LATE, "news": LATE}},
    ),
    "a record's time": (
        [SWEEP],
        [{**DONE, "updatedAt": EARLY}],
        [{**SWEEP, "updatedAt": LATE}],
        [{**DONE, "updatedAt": LATE}],
    ),
}

# base, ours, theirs: ours stays whole, and theirs is in the conflict.
CONFLICTS = {
    "a pair": (["22:00", "07:00"], ["23:00", "07:00"], ["21:00", "07:00"]),
    "a point": ([52.5, 13.4], [48.9, 2.4], [41.9, 12.5]),
    "two slots of a row": (["Ann", "none"], ["Bob", "none"], ["Ann", "peanuts"]),
    "a pair that looks shifted": ([1, 2], [2, 3], [2, 4]),
    "a pair from nothing": ([], [9, 17], [8, 17]),
    "a pair from null": (None, [9, 17], [8, 16]),
    "a pair of points": ([{"x": 0}, {"x": 1}], [{"x": 0}, {"x": 2}], [{"x": 0}, {"x": 3}]),
    "one row of a table": ([[1, 2], [3, 4]], [[1, 2], [3, 5]], [[1, 2], [3, 6], [7, 8]]),
    "arguments": (["mail"], ["mail", "--to", "ann"], ["mail", "--to", "bob", "-v"]),
    "a mixed row": (["Ann", 3], ["Ann", 3, "red"], ["Ann", 3, 7]),
    "one value replaced twice": (["a", "b"], ["a", "x", "z"], ["a", "y"]),
    "retitled twice": ([{"title": "a"}], [{"title": "b"}], [{"title": "c"}]),
    "edited and deleted, no id": ([A, B], [A], [A, {**B, "n": 1}]),
    "renumbered": ([SWEEP, RENT], [{**RENT, "id": 1}], [DONE, RENT]),
    "another record in its place": (SWEEP, {"id": 3, "title": "Mop"}, DONE),
    "another person in her place": ({"name": "Ann"}, {"name": "Bob"}, {"name": "Ann", "diet": 1}),
    "cleared and edited": (SWEEP, {}, DONE),
    "filled twice": ({}, RENT, CLAY),
    "filled twice with one id": ({}, {"id": 2, "to": "Ann"}, {"id": 2, "amount": 40}),
    "set twice": (None, {"to": "Ann"}, {"amount": 40}),
    "a record's field": (SWEEP, {**SWEEP, "n": 1}, {**DONE, "n": 2}),
}


def merge_values(*values):
    text, conflicts = merge("state", *map(json.dumps, values))
    return json.loads(text), [
        (found.where, json.loads(found.other or "null")) for found in conflicts
    ]


@pytest.mark.parametrize("name", CLEAN)
def test_clean_merges(name):
    *sides, merged = CLEAN[name]
    assert merge_values(*sides) == (merged, [])


@pytest.mark.parametrize("name", CONFLICTS)
def test_what_would_take_a_guess_is_a_conflict_and_the_rest_still_merges(name):
    base, *sides = CONFLICTS[name]
    for ours, theirs in (sides, sides[::-1]):
        merged = merge_values({"v": base}, {"v": ours}, {"v": theirs, "more": 1})
        assert merged == ({"v": ours, "more": 1}, [("v", theirs)])


def test_two_new_records_with_one_id_are_not_fused():
    assert merge_values([SWEEP], [SWEEP, RENT], [SWEEP, CLAY]) == ([SWEEP, RENT], [("[1]", CLAY)])
    assert merge_values({}, {"2": A}, {"2": {"n": 1}}) == ({"2": A}, [("2", {"n": 1})])
    assert merge_values(["x"], ["x", RENT], ["x", CLAY]) == (["x", RENT], [("[1]", CLAY)])
    text, (conflict,) = merge("state", "", json.dumps(RENT), json.dumps(CLAY))
    assert (json.loads(text), json.loads(conflict.other)) == (RENT, CLAY)


def test_a_record_that_one_side_deleted_and_the_other_edited_is_whole_or_parked():
    assert merge_values([SWEEP], [], [DONE, RENT]) == ([RENT], [("[0]", DONE)])
    assert merge_values([SWEEP], [DONE], []) == ([DONE], [("[0]", None)])
    assert merge_values({"1": SWEEP}, {}, {"1": DONE}) == ({}, [("1", DONE)])
    assert merge_values({"1": SWEEP}, {"1": DONE}, {}) == ({"1": DONE}, [("1", None)])
    base, edited = map(json.dumps, (SWEEP, DONE))
    for sides in ((edited, ""), ("", edited)):
        assert merge("state", base, *sides) == (edited, [Conflict("", "", "", True)])


@pytest.mark.parametrize("theirs", ['{"who":"Bo","n":4},', ""])
def test_a_record_without_an_id_that_was_moved_and_edited_is_reported(theirs):
    al = '{"who":"Al","n":1}'
    sides = f'[{al},{{"who":"Bo","n":2}}]', f'[{{"who":"Bo","n":3}},{al}]', f"[{theirs}{al}]"
    data, conflicts = merge_file("state", *map(str.encode, sides))
    assert (data.decode(), len(conflicts)) == (sides[1], 1)


def test_a_command_is_no_set_of_words():
    sides = ({"args": ["mail", *more]} for more in ([], ["ann"], ["bob"]))
    assert merge_values(*sides) == ({"args": ["mail", "ann"]}, [("args", ["mail", "bob"])])


def under(path, value):
    for key in reversed(path.split(".")):
        value = {key: value}
    return value


TIMES = [
    (EARLY, LATE),
    (EARLY, LATE * 1000),
    (str(EARLY), str(LATE)),
    ("2026-03-02T12:00:00+05:00", "2026-03-02T09:00:00Z"),
    ("2026-03-02 08:00 UTC", "2026-03-02 09:00 UTC"),
    ("2026-03-05", "2026-03-08"),
]
LAST_SEEN = """lastChecks.email lastChecks.ad_spend lastSeen lastSeen.ann last_seen_at lastRSSCheck
lastCheckTime last_scan_iso last_updated lastRecalledAt mbd_last_backup
updatedAt updated checked_at"""
OTHER_KEYS = """chatId due expires expiresAt lastMessageId last_due_at lastChecks.due nextCheck
last_7_end lastPrice lastCaller lastDay createdAt timestamp volume24h dob blast_at lastRun.at"""


@pytest.mark.parametrize("path", LAST_SEEN.split())
def test_the_later_of_two_last_seen_times_wins(path):
    for early, late in TIMES:
        for sides in ((None, early, late), (None, late, early)):
            assert merge_values(*(under(path, time) for time in sides)) == (under(path, late), [])


@pytest.mark.parametrize("path", OTHER_KEYS.split())
def test_any_other_time_or_number_is_a_conflict(path):
    for early, late in TIMES:
        merged = merge_values(*(under(path, time) for time in (None, early, late)))
        assert merged == (under(path, early), [(path, late)])


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ('{"a": 1}', '{"a": 1.10}', '{"a": 1, "é": 1e3}', '{"a": 1.10, "é": 1e3}'),
        ("{", '{"a": 1}', '{"b": 2}', '{"a": 1, "b": 2}'),
        ('[{"id":1}]', '[{"id":1,"a":1}]', '[{"id":1,"b":2}]', '[{"id":1,"a":1,"b":2}]'),
        ('{"a":1,"b":1}', '{"a":1}', "", ""),
        ("[1]", "\ufeff[\r\n 1,\r\n 2\r\n]", "[1,3]", "\ufeff[\r\n 1,\r\n 2,\r\n 3\r\n]"),
    ],
)
def test_values_stay_as_they_were_written(base, ours, theirs, merged):
    assert merge("state", base, ours, theirs) == (merged, [])


def test_json_conflicts_keep_ours():
    sides = (f'{{"a": {{"n": {value}}}}}\n' for value in ("1", "true", "3"))
    assert merge("state", *sides) == ('{"a": {"n": true}}\n', [Conflict("a.n", "true", "3", False)])


def test_the_deepest_valid_json_is_merged():
    for opening, closing in (('{"a":', "}"), ('[{"id":1,"a":', "}]")):
        depth = (NESTING_DEPTH - 1) // len(closing)
        *sides, merged = (
            opening * depth + x + closing * depth for x in ("[]", "[1]", "[2]", "[1,2]")
        )
        assert merge("state", *sides) == (merged, [])


def random_value(dice, numbers, depth=3):
    kind = dice.choice("{[ns" if depth else "ns")
    size = range(dice.randint(0, 4))
    if kind == "{":
        return {f"k{next(numbers)}": random_value(dice, numbers, depth - 1) for _ in size}
    if kind == "[":
        return [f"é{next(numbers)}" for _ in size]
    return next(numbers) if kind == "n" else f'"{next(numbers)}],\\'


def edit_value(dice, numbers, value):
    """Returns what was added and deleted, as text."""
    added, deleted = [], []
    if isinstance(value, dict):
        for child in value.values():
            more, fewer = edit_value(dice, numbers, child)
            added, deleted = added + more, deleted + fewer
        if dice.random() < 0.5:
            added.append(f"k{next(numbers)}")
            value[added[-1]] = random_value(dice, numbers, 1)
    elif isinstance(value, list):
        if value and dice.random() < 0.4:
            deleted.append(value.pop(dice.randrange(len(value))))
        elif dice.random() < 0.5:
            added.append(f"é{next(numbers)}")
            value.append(added[-1])
    return added, deleted


def test_json_stays_valid_and_keeps_both_sides_changes():
    for seed in SEEDS:
        dice, numbers = random.Random(seed), count()
        values = [{name: random_value(dice, numbers) for name in "abc"}]
        values += [copy.deepcopy(values[0]), copy.deepcopy(values[0])]
        edits = [edit_value(dice, numbers, value) for value in values[1:]]
        indents = [dice.choice([None, 2, 4, "\t"]) for _ in values]
        base, ours, theirs = (
            json.dumps(value, indent=indent, ensure_ascii=False).encode()
            for value, indent in zip(values, indents, strict=True)
        )
        data, conflicts = merge_file("state", base, ours, theirs)
        merged, text = json.loads(data), data.decode()
        assert not conflicts, seed
        for added, deleted in edits:
            assert all(text.count(f'"{item}"') == 1 for item in added), seed
            assert not any(f'"{item}"' in text for item in deleted), seed
        if indents[1] and indents[2] and ours != base:
            assert text == json.dumps(merged, indent=indents[1], ensure_ascii=False), seed
        assert json.loads(merge_file("state", base, data, theirs).data) == merged, seed
