"""Which files have a role, by default and by the policy."""

import pytest

from soulkeep.rules.policy_changes import setting_differences
from soulkeep.workspace.layout import Layout
from soulkeep.workspace.policy import Policy, PolicyError
from soulkeep.workspace.policy_file import parse_policy


def layout_of(policy="", files=("SOUL.md",)):
    return Layout(Policy(parse_policy(f"version: 1\n{policy}")), files.__contains__)


def role(layout, path):
    return place.role if (place := layout.place(path)) else None


def test_a_policy_adds_to_a_role_without_restating_it():
    layout = layout_of("roles: {memory: {add: ['brain/**/*.md', memory/status.md]}}")
    paths = ("brain/a/b.md", "MEMORY.md", "memory/status.md", "memory/2026-03-02.md")
    assert [role(layout, path) for path in paths] == ["memory", "memory", "memory", "daily"]


def test_a_list_replaces_the_usual_names_but_not_what_runtimes_load():
    layout = layout_of("roles: {conduct: [LAWS.md], notes: [GEMINI.md]}")
    paths = ("LAWS.md", "TOOLS.md", ".cursorrules", "GEMINI.md")
    assert [role(layout, path) for path in paths] == ["conduct", None, "conduct", "notes"]


def test_what_is_ignored_has_no_role_unless_it_is_a_soul():
    files = ("SOUL.md", "team/ada/SOUL.md", "copy/SOUL.md")
    layout = layout_of("ignore: [skills/vendor/, '*.md', team/ada/memory, copy]", files)
    ignored = ("skills/vendor/a/SKILL.md", "team/ada/skills/vendor/run.sh", "AGENTS.md")
    for path in (*ignored, "team/ada/memory/a.md", "copy/SOUL.md"):
        assert layout.ignores(path)
        assert not layout.is_saved(path)
    kept = ("SOUL.md", "team/ada/SOUL.md", "skills/own/SKILL.md")
    assert [role(layout, path) for path in kept] == ["soul", "soul", "skill"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [("ignore: ['.']", "everything"), ("roles: {soul: {ad: [a.md]}}", "roles.soul.ad")],
)
def test_a_mistake_in_either_setting_is_named(text, problem):
    with pytest.raises(PolicyError, match=problem):
        layout_of(text)


def test_a_list_that_becomes_an_addition_shows_as_a_change():
    assert list(setting_differences({"soul": ["a.md"]}, {"soul": {"add": ["a.md"]}})) == [
        ("soul", "a.md", None),
        ("soul.add", None, "a.md"),
    ]
