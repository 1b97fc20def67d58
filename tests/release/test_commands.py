"""Every command still takes the options, and gives the JSON and exit status, of the release."""

import re

import pytest

from release import golden, interface
from release.sandbox import Sandbox
from release.stories import STORIES


@pytest.mark.parametrize("name", STORIES)
def test_a_story_goes_as_it_was_recorded(name, tmp_path):
    recorded, transcript = golden.load(name), golden.Transcript(tmp_path)
    try:
        STORIES[name](transcript)
    finally:
        # Also when the story could not go on, since an earlier step then shows why.
        broken = []
        for number, (old, new) in enumerate(zip(recorded, transcript.steps, strict=False), 1):
            lines = list(golden.differences(old, new))
            if old["status"] != new["status"] or "internal error" in new["printed"]:
                lines.append(f"it printed: {new['printed'][-600:]}")
            broken += [f"step {number}, `soulkeep {old['run']}`: {line}" for line in lines]
        if broken:
            pytest.fail("\n".join(broken), pytrace=False)
    assert len(transcript.steps) == len(recorded)


def test_every_command_is_in_a_story(tmp_path):
    lines = [step["run"] + " " for name in STORIES for step in golden.load(name)]
    names = interface.commands(Sandbox(tmp_path))
    assert golden.load("options").keys() - names.keys() == set()
    assert [name for name in names if not any(line.startswith(f"{name} ") for line in lines)] == []


def test_every_documented_option_is_accepted(tmp_path):
    sandbox = Sandbox(tmp_path)
    today = interface.commands(sandbox)
    # `--help` ends the command once its whole line is parsed, so nothing runs.
    assert sandbox.soulkeep("save --no-such-option --help").status == 2
    for name, options in golden.load("options").items():
        words = [f"{flag} {_example(value)}" if value else flag for flag, value in options.items()]
        result = sandbox.soulkeep(line := " ".join([name, *words, "--help"]))
        assert result.status == 0, f"soulkeep {line}: {result.text}"
        for flag, value in options.items():
            now = today[name].get(flag, value)
            assert bool(now) == bool(value), f"soulkeep {name} {flag}: took {value!r}, now {now!r}"
            assert set(_choices(value)) <= set(_choices(now)), f"soulkeep {name} {flag}: {now}"


def _choices(value):
    return value[1:-1].split("|") if re.fullmatch(r"\[[a-z|]+\]", value) else []


def _example(value):
    return [*_choices(value), "1"][0]


def test_the_mcp_tools_keep_their_names_and_schemas(tmp_path):
    pytest.importorskip("mcp")
    sandbox = Sandbox(tmp_path)
    sandbox.begin()
    assert list(golden.differences(golden.load("mcp"), interface.mcp_tools(sandbox))) == []


@pytest.mark.parametrize(
    ("recorded", "found", "paths"),
    [
        ({"a": 1}, {"a": 1, "new": 2}, []),
        ({"a": 1}, {}, ["$.a"]),
        ({"a": 1}, {"a": True}, ["$.a"]),
        ({"a": None}, {"a": ""}, ["$.a"]),
        ({"a": [{"b": "x"}]}, {"a": [{"b": "y"}]}, ["$.a[0].b"]),
        ({"a": []}, {"a": [1]}, ["$.a"]),
        (["<text>", "<texts>", "<number>"], ["other words", ["a", "b"], 2.5], []),
        (["<text>", "<texts>", "<number>"], [None, [{}], "2"], ["$[0]", "$[1]", "$[2]"]),
        ({"rules": [{"id": "a"}]}, {"rules": [{"id": "new"}, {"id": "a"}]}, []),
        ({"rules": [{"id": "a"}]}, {"rules": [{"id": "new"}]}, ["$.rules.a"]),
    ],
)
def test_the_comparison_allows_additions_and_rewording_only(recorded, found, paths):
    assert [line.partition(":")[0] for line in golden.differences(recorded, found)] == paths
