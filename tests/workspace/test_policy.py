import unicodedata

import pytest

from repos import PROJECT, fake_token
from soulkeep.rules.catalogue import RULES, loosened
from soulkeep.text.json_validity import json_flaw
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import HouseRule, Policy, PolicyError
from soulkeep.workspace.policy_file import parse_policy


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "no settings"),
        ("mode: warn\n", 1, "`version` is missing"),
        ("future: 1\nversion: 2\n", 2, "upgrade soulkeep"),
        ("version: 1\nworkspace: [.]\n", 2, "unknown key `workspace` Did you mean `workspaces`?"),
        ("version: 1\nrules:\n  secrets: off\n", 3, "`rules.secrets` Did you mean `secret`?"),
        ("version: 1\nrules:\n  secret: warn\n", 3, "Did you mean `warning`?"),
        ("version: 1\nmode: warn\nmode: enforce\n", 3, "set twice"),
        ("version: 1\nrules:\n\tsecret: off\n", 3, "not valid YAML"),
        ("version: 1\nworkspaces: [../other]\n", 2, "outside the repository"),
        ("version: 1\nroles:\n  soul: /etc/passwd\n", 3, "outside the repository"),
        ("version: 1\nbudgets:\n  file: lots\n", 3, "whole number"),
        ("version: 1\nsecrets:\n  allow: [hunter2]\n", 3, "not a fingerprint"),
        ("version: 1\nunattended: ['^(a+)+$']\n", 2, "for ever"),
        ("version: 1\nunattended:\n  - sync: files\n", 3, "quotes"),
        ("version: 1\nrules: " + "[" * 5000, 2, "limit of 200"),
        ("version: 1\nmode: \0\n", 2, "control character"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_policy_names_its_line_and_key(text, line, words):
    with pytest.raises(PolicyError) as caught:
        parse_policy(text, RULES)
    assert caught.value.line == line
    assert words in f"{caught.value.problem} {caught.value.hint}"


def test_yaml_does_not_reinterpret_values():
    text = "version: 1\nrules: {secret: off}\nsecrets: {allow: [0123456701234567]}\nunattended:\n"
    policy = Policy(parse_policy(text))
    assert (policy.rules["secret"], policy.allowed_secrets) == ("off", ["0123456701234567"])
    assert loosened(policy) == ["secret is off"]


def test_the_example_policy_spells_out_the_defaults():
    settings = parse_policy((PROJECT / ".soulkeep.yaml.example").read_text(encoding="utf-8"), RULES)
    example, default = Policy(settings), Policy()
    assert settings["rules"] == {name: rule.severity(default) for name, rule in RULES.items()}
    assert settings["budgets"] == default.budgets
    assert (example.trial, example.lowest_grade) == (default.trial, default.lowest_grade)


@pytest.mark.parametrize(
    ("pattern", "subject", "matches"),
    [
        ("Daily backup *", "daily backup 2026-03-02", True),
        ("Daily backup *", "Fix the Daily backup job", False),
        ("sync [*]", "sync [2026-03-02]", True),
        (r"^auto \d+", "auto 12 files", True),
    ],
)
def test_unattended_patterns(pattern, subject, matches):
    assert Policy({"unattended": [pattern]}).is_unattended(subject) is matches


def layout_of(files, **settings):
    return Layout(
        Policy(settings), lambda path: any(f"{file}/".startswith(f"{path}/") for file in files)
    )


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("IDENTITY.md", "soul"),
        ("personality.md", "conduct"),
        ("memory/glazes.md", "memory"),
        ("memory/growth-log.md", "memory"),
        ("memory/2026-03-02.md", "daily"),
        ("memory/2026-03-02-1430.md", "daily"),
        ("memory/standup-20260302.md", "daily"),
        ("memory/archive/2026/03/02.md", "daily"),
        ("memory/2026-03-02/morning.md", "daily"),
        ("memory/projects/shop.md", "notes"),
        ("memory/warmup.md", "working"),
        ("memory/.trash/2026-03-02.md", "working"),
        ("memory/context-cache.md", "derived"),
        ("heartbeat-state.json", "state"),
        ("memory/mood-state.json", "state"),
        ("soul.md", "soul"),
        ("docs/AGENTS.md", None),
        ("src/app-state.json", None),
    ],
)
def test_roles(path, role):
    place = layout_of(["SOUL.md", path]).place(path)
    assert (place and place.role) == role


@pytest.mark.parametrize(
    ("folder", "is_agent"),
    [
        ("workspace", True),
        ("agents/docs-writer", True),
        ("workspace-reviewer", True),
        ("Baker", True),
        ("skills/helper", False),
        ("docs/reference/templates", False),
        ("backups/20260213", False),
        ("workspace.bak", False),
        ("exports/starter-kit", False),
        ("node_modules/x", False),
    ],
)
def test_detection(folder, is_agent):
    path = f"{folder}/SOUL.md"
    assert bool(layout_of([path]).place(path)) is is_agent


def test_a_list_of_workspaces_replaces_detection_until_one_goes_missing():
    files = ["a/SOUL.md", "b/SOUL.md", "skills/c/SOUL.md"]
    listed = layout_of(files, workspaces=["a", "skills/*"])
    assert [bool(listed.place(path)) for path in files] == [True, False, True]
    assert layout_of(files, workspaces=["gone"]).place("b/SOUL.md")


@pytest.mark.parametrize(("typed", "saved"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_paths_match_in_either_unicode_form(typed, saved):
    names = ["zoë", "âme.md", "thé/*.md", "thé"]
    folder, soul, pattern, topics = (unicodedata.normalize(typed, name) for name in names)
    files = [
        unicodedata.normalize(saved, name) for name in ("zoë/âme.md", "zoë/thé/é.md", "b/âme.md")
    ]
    settings = {"roles": {"soul": [soul], "memory": [pattern]}, "budgets": {soul: 7, pattern: 8}}
    layout = layout_of(files, workspaces=[folder], **settings)
    places = [layout.place(path) for path in files]
    assert [place and place.role for place in places] == ["soul", "memory", None]
    assert [layout.policy.budget(place.name) for place in places[:2]] == [7, 8]
    assert layout_of(files, **settings).place(files[2])
    assert HouseRule({"name": "a", "forbid": "b", "in": [topics]}).covers(places[1].name)


@pytest.mark.parametrize(
    ("place", "covers"), [(".", True), ("drafts", True), ("drafts/*", True), ("draft", False)]
)
def test_a_house_rule_covers_what_is_in_its_folders(place, covers):
    assert (
        HouseRule({"name": "a", "forbid": "b", "in": [place]}).covers("drafts/may/a.md") is covers
    )


@pytest.mark.parametrize("line", ["version: {}", "version: 1\nmode: " + "x " * 30 + "{}"])
def test_an_error_quotes_no_part_of_a_secret(line):
    with pytest.raises(PolicyError) as caught:
        parse_policy(line.format(fake_token()))
    assert fake_token()[4:12] not in caught.value.problem


def test_a_constant_that_json_lacks_is_found_past_text_that_names_it():
    assert json_flaw('{"note": "a \\"NaN\\"",\n"mean": NaN}') == (2, "NaN is not JSON")
