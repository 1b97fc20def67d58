"""The check and the merge of JSON. Input: base, ours and theirs."""

import json

from inputs import parts

from soulkeep.text.codec import decode
from soulkeep.text.json_validity import json_flaw, load_state
from soulkeep.workspace.merge import merge_file
from soulkeep.workspace.state_files import mood_flaws


def read(data):
    base, ours, theirs = parts(data, 3)
    mood_flaws(decode(ours))
    merge_file("state", base, b"[1," + ours + b"]", b"[" + theirs + b",2]")


def check(data):
    sides = parts(data, 3)
    texts = list(map(decode, sides))
    for text in texts:
        flaws = filter(None, [json_flaw(text), *mood_flaws(text)])
        assert all(1 <= flaw.line <= text.count("\n") + 1 for flaw in flaws)
    merged = merge_file("state", *sides)
    if any(map(json_flaw, texts)) or "\ufffd" in "".join(texts) or b"\0" in data:
        return
    assert merged, "valid JSON was not merged"
    assert not json_flaw(decode(merged.data))
    old, mine, other, kept = (
        set(_strings(load_state(text))) for text in (*texts, decode(merged.data))
    )
    assert kept <= mine | other
    lost = (
        string
        for found in merged.conflicts
        if found.other
        for string in _strings(json.loads(found.other))
    )
    # Of two times, the later one wins.
    missing = {key for key in (mine | other) - old - kept - set(lost) if not key[:4].isdigit()}
    assert not missing, "an addition is lost"
    base, _, theirs = (text.encode() for text in texts)
    wrapped = (b'{"n": %d, "v": %s}' % side for side in ((1, base), (2, base), (1, theirs)))
    beside = merge_file("state", *wrapped)
    if beside:
        assert not beside.conflicts
        assert json.loads(beside.data) == {"n": 2, "v": json.loads(theirs)}


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value
