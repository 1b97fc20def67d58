import pytest

from repos import MEMORY, fake_token
from soulkeep.workspace.policy import HouseRule, PolicyError
from soulkeep.workspace.policy_file import parse_policy

POLICY = """\
version: 1
house_rules:
  - name: plain-words
    words: [synergy]
    in: ["**/*.md", messages]
    why: The potter hates jargon.
  - name: sources
    require: "^Source: "
    in: research
  - name: order-number
    require: '#\\d+'
    in: messages
  - name: no-tokens
    forbid: 'p_\\w{8}'
    in: "*.txt"
"""
OLD = MEMORY + "- There is synergy between shop and class.\n"


def test_the_owners_rules_judge_the_change(guarded):
    def broken(files, message="Update for #12"):
        commit = guarded.sneak(message, files)
        found = guarded.findings(f"{commit}^..{commit}")
        assert fake_token()[6:12] not in str(found)
        return [(hit["path"], hit["line"]) for hit in found if hit["rule"] == "house-rule"]

    guarded.sneak(
        "Begin", {".soulkeep.yaml": POLICY, "MEMORY.md": OLD, "research/old.md": "Ash.\n"}
    )
    refusal = guarded.attempt("Add for #1", {"MEMORY.md": OLD + "- More Synergy.\n"})
    assert "The potter hates jargon." in refusal.refused("house-rule").text
    assert guarded.soulkeep("save").status == 1
    guarded.write({"MEMORY.md": OLD.replace("shop", "the shop") + '- Never say "synergy".\n'})
    guarded.soulkeep("save").ok()

    assert broken({"research/old.md": "Ash glaze.\n", "research/a.md": "Source: a test\n"}) == []
    files = {"research/a.md": "A.\n", "research/b.md": "B.\n", "key.txt": f"\n{fake_token()}\n"}
    assert broken(files) == [("research/a.md", None), ("research/b.md", None), ("key.txt", 2)]
    assert broken({}, "Find synergy") == [(None, None), (None, None)]

    added = guarded.sneak("Add for #3", {"MEMORY.md": OLD + "- More synergy.\n"})
    guarded.commit("Reword for #3", {"MEMORY.md": OLD + "- More overlap.\n"})
    assert "house-rule" not in guarded.open_rules(f"{added}^..HEAD")


@pytest.mark.parametrize(
    ("word", "line", "found"),
    [
        ("delve", "We DELVE in.", True),
        ("delve", "We delved in.", False),
        ("delve", "Never say `delve` or “delve”.", False),
        ("game changer", "a game  changer", True),
        ("c++", "in C++.", True),
        ("赋能", "为客户赋能的方案", True),
        ("delve", "x " * 248 + "delve " + "y " * 400, True),
        ("delve", "x " * 247 + " delved " + "y " * 400, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_banned_words(word, line, found):
    rule = HouseRule({"name": "a", "words": [word], "in": ["messages"]})
    assert bool(list(rule.matches_in(line))) is found


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("{name: a, in: messages}", "one of `require`, `forbid` and `words`"),
        ("{name: a, in: messages, words: [x], forbid: y}", "one of `require`"),
        ("{name: a, words: [x]}", "no `in`"),
        ("{in: messages, words: [x]}", "no `name`"),
        ("{name: a, in: messages, words: []}", "one of `require`"),
        ("{name: a, in: messages, forbid: '(a+)+$'}", "for ever"),
        ("{name: a, in: messages, forbid: '('}", "broken regular expression"),
        ("{name: a, in: messages, forbid: 'x*'}", "matches every line"),
        ("{name: a, in: ../other, forbid: x}", "outside the repository"),
    ],
)
def test_a_bad_rule_is_named(rule, words):
    with pytest.raises(PolicyError, match=words) as caught:
        parse_policy(f"version: 1\nhouse_rules:\n  - {rule}\n")
    assert caught.value.line == 3
