"""The merge of JSON state files."""

import copy
import json
import random
from itertools import count

import pytest

from soulkeep.workspace.merging import Conflict, merge_file

SEEDS = range(300)


def merge(role, *texts):
    data, conflicts = merge_file(role, *(one.encode() for one in texts))
    return data.decode(), conflicts


def test_invalid_json_is_not_merged():
    for data in (b"{", b"[NaN]", b" ", b"[" * 300 + b"]" * 300, b"[" * 100_000):
        assert merge_file("state", b"{}", b'{"a": 1}', data) is None


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ('{"a": 1}', '{"a": 1.10}', '{"a": 1, "é": 1e3}', '{"a": 1.10, "é": 1e3}'),
        ("[1, 2]", "[2, 3]", "[1, 2, 4]", "[2, 3, 4]"),
        ("[1]", "[1, 2]", "[1, 3]", "[1, 2, 3]"),
        ("{", '{"a": 1}', '{"b": 2}', '{"a": 1, "b": 2}'),
        ('{"t":null}', '{"t":1772000000}', '{"t":1772000001000}', '{"t":1772000001000}'),
        ("", '"2026-03-02T12:00:00+05:00"', '"2026-03-02T09:00:00Z"', '"2026-03-02T09:00:00Z"'),
        ('[{"id":1}]', '[{"id":1,"a":1}]', '[{"id":1,"b":2}]', '[{"id":1,"a":1,"b":2}]'),
        ('{"a":[1],"b":1}', "", '{"a":[1,2],"b":1,"c":3}', '{"a":[2],"c":3}'),
        ('{"a":[1],"b":1}', '{"b":1}', '{"a":[1,2],"b":1}', '{"a":[2],"b":1}'),
        ('{"a":1,"b":1}', '{"a":1}', "", ""),
    ],
)
def test_json(base, ours, theirs, merged):
    assert merge("state", base, ours, theirs) == (merged, [])


def test_json_conflicts_keep_ours():
    sides = (f'{{"a": {{"n": {value}}}}}\n' for value in ("1", "true", "3"))
    assert merge("state", *sides) == ('{"a": {"n": true}}\n', [Conflict("a.n", "true", "3", False)])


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
        for one in value.values():
            more, fewer = edit_value(dice, numbers, one)
            added, deleted = added + more, deleted + fewer
        if dice.random() < 0.5:
            added.append(f"k{next(numbers)}")
            value[added[-1]] = random_value(dice, numbers, 1)
    elif isinstance(value, list):
        if value and dice.random() < 0.5:
            deleted.append(value.pop(dice.randrange(len(value))))
        if dice.random() < 0.5:
            added.append(f"é{next(numbers)}")
            value.append(added[-1])
    return added, deleted


def test_json_stays_valid_and_keeps_both_sides_changes():
    for seed in SEEDS:
        dice, numbers = random.Random(seed), count()
        values = [{name: random_value(dice, numbers) for name in "abc"}]
        values += [copy.deepcopy(values[0]), copy.deepcopy(values[0])]
        edits = [edit_value(dice, numbers, one) for one in values[1:]]
        indents = [dice.choice([None, 2, 4, "\t"]) for _ in values]
        base, ours, theirs = (
            json.dumps(one, indent=indent, ensure_ascii=False).encode()
            for one, indent in zip(values, indents, strict=True)
        )
        data, conflicts = merge_file("state", base, ours, theirs)
        merged, text = json.loads(data), data.decode()
        assert not conflicts, seed
        for added, deleted in edits:
            assert all(text.count(f'"{one}"') == 1 for one in added), seed
            assert not any(f'"{one}"' in text for one in deleted), seed
        if indents[1] and indents[2] and ours != base:
            assert text == json.dumps(merged, indent=indents[1], ensure_ascii=False), seed
        assert json.loads(merge_file("state", base, data, theirs).data) == merged, seed
