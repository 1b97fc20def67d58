"""For random edits of JSON on two sides, each merged value stands where a side had it.

SOULKEEP_PROPERTY_CASES sets the number of cases.
"""

import copy
import json
import os
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from soulkeep.statements.merge.model import Conflict, Merged
from soulkeep.workspace.merge import merge_file

# Read at import: the tests run in a sealed environment.
CASES = int(os.environ.get("SOULKEEP_PROPERTY_CASES", "300"))

PLACES = ["tasks", "people", "rows", "notes", "current", "point", "tags", "lastChecks", "due"]
ACTIONS = ["add", "add", "delete", "edit", "edit", "extend", "replace", "reverse"]
EDITS = st.lists(
    st.tuples(st.sampled_from(PLACES), st.sampled_from(ACTIONS), st.integers(0, 5)),
    min_size=1,
    max_size=5,
)
# How many records each collection starts with, our edits, their edits, and the indentation.
SCENES = st.tuples(st.integers(0, 3), EDITS, EDITS, st.sampled_from([None, 2]))


class Writer:
    """Writes and edits a state file. No value is written twice, except for ids."""

    def __init__(self):
        self.numbers = count(1772000000)

    def word(self):
        return f"v{next(self.numbers)}"

    def member(self, place, number):
        if place in ("tasks", "current"):
            return {"id": number, "title": self.word(), "state": self.word()}
        if place in ("people", "notes"):
            return {"who": self.word(), "state": self.word()}
        return [self.word(), self.word()] if place in ("rows", "point") else self.word()

    def document(self, size):
        lists = ("tasks", "rows", "notes", "tags")
        return {place: [self.member(place, at) for at in range(size)] for place in lists} | {
            "people": {f"p{at}": self.member("people", at) for at in range(size)},
            "current": self.member("current", 0),
            "point": self.member("point", 0),
            "lastChecks": {},
            "due": next(self.numbers),
        }

    def edited(self, document, edits, size):
        document, ids = copy.deepcopy(document), count(size + 1)
        for place, action, at in edits:
            value = document[place]
            if place == "due":
                document[place] = next(self.numbers)
            elif place == "lastChecks":
                value[f"check{at % 2}"] = next(self.numbers)
            elif place in ("current", "point"):
                self.change(document, place, place, action, at, ids)
            elif action == "add" or not value:
                # Both sides count on from the same id.
                number = next(ids)
                if place == "people":
                    value[f"p{number}"] = self.member(place, number)
                else:
                    value.append(self.member(place, number))
            elif action == "reverse" and place != "people":
                value.reverse()
            else:
                key = list(value)[at % len(value)] if place == "people" else at % len(value)
                if action == "delete" or (action == "replace" and place == "people"):
                    del value[key]
                else:
                    self.change(value, key, place, action, at, ids)
        return document

    def change(self, holder, key, place, action, at, ids):
        if action == "replace" or place == "tags":
            holder[key] = self.member(place, next(ids))
        elif isinstance(holder[key], list):
            holder[key][at % 2] = self.word()
        else:
            holder[key][f"extra{at % 2}" if action == "extend" else "state"] = self.word()


def facts(document):
    """Each value with its parents: the place, the record that it belongs to, its key or slot."""
    found = Counter()
    for place, value in document.items():
        members = [value] if place in ("current", "point", "due") else value
        for key, member in members.items() if isinstance(members, dict) else enumerate(members):
            key = key if isinstance(members, dict) else None
            if isinstance(member, dict):
                # What a record is about never changes, so this also tells two with one id apart.
                subject = key, member.get("id"), member.get("title"), member.get("who")
                found.update((place, subject, *field) for field in member.items())
            elif isinstance(member, list):
                found.update((place, tuple(member), *slot) for slot in enumerate(member))
            else:
                found[place, key, None, member] += 1
    return found


def check(merge, scene):
    size, our_edits, their_edits, indent = scene
    writer = Writer()
    start = writer.document(size)
    documents = start, *(writer.edited(start, edits, size) for edits in (our_edits, their_edits))
    data, conflicts = merge(*(json.dumps(side, indent=indent).encode() for side in documents))
    result = json.loads(data)
    base, ours, theirs, merged = map(facts, (*documents, result))
    # Even beside a conflict, nothing is invented.
    assert merged <= ours | theirs, "a value has other parents"
    assert len({task["id"] for task in result["tasks"]}) == len(result["tasks"])

    disputed = {found.where.replace("[", ".").split(".")[0] for found in conflicts}
    parked = " ".join(found.other for found in conflicts)
    for fact in (ours | theirs) - base - merged:
        place, name, _, value = fact
        is_superseded = place == "lastChecks" and result[place][name] > value
        assert is_superseded or (fact not in ours and json.dumps(value) in parked), "a loss"
    for fact in (base - (ours & theirs)) & merged:
        assert fact[0] in disputed, "a deletion is undone"
    assert base & ours & theirs <= merged, "what both kept is dropped"

    for place in disputed:
        changes = [
            {fact[1] for fact in (side - base) | (base - side) if fact[0] == place}
            for side in (ours, theirs)
        ]
        both_changed = all(side[place] != start[place] for side in documents[1:])
        assert both_changed and place != "lastChecks", "a needless conflict"
        if place in ("tasks", "people"):
            mine, other = ({subject[:2] for subject in side} for side in changes)
            assert mine & other, "a needless conflict"
        elif place in ("rows", "notes", "tags") and size:
            old = start[place]
            assert any(side[place][:size] != old for side in documents[1:]), "a needless conflict"


@seed(1)
@settings(max_examples=CASES, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(SCENES)
def test_every_value_keeps_its_parents_or_a_conflict_is_recorded(scene):
    check(lambda *sides: merge_file("state", *sides), scene)


def always_a_conflict(base, ours, theirs):
    return Merged(ours, [Conflict(place, "", theirs.decode(), False) for place in PLACES])


def always_ours(base, ours, theirs):
    return Merged(ours, [])


def fused(base, ours, theirs):
    mine, other = json.loads(ours), json.loads(theirs)
    mine["point"][1] = other["point"][1]
    return Merged(json.dumps(mine).encode(), [])


@pytest.mark.parametrize(
    ("merge", "scene", "fault"),
    [
        (always_a_conflict, (1, [("tags", "add", 0)], [("due", "edit", 0)], 2), "needless"),
        (always_ours, (1, [("tags", "add", 0)], [("tags", "add", 0)], 2), "a loss"),
        (fused, (1, [("point", "edit", 0)], [("point", "edit", 1)], 2), "other parents"),
    ],
)
def test_a_wrong_merge_fails_the_check(merge, scene, fault):
    with pytest.raises(AssertionError, match=fault):
        check(merge, scene)
