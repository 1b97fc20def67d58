"""Headings, fences, list items and table rows are where markdown-it-py finds them."""

import random

import pytest

from agreement import seeds
from agreement.structure import (
    our_blocks,
    our_sections,
    our_tree,
    reference_blocks,
    reference_sections,
    reference_tree,
)

# Each with a page, what only soulkeep finds in it, and what only CommonMark does.
DELIBERATE = {
    # Agents write for a model, which reads these as they look.
    "a typed bullet starts an item": ("• a", {("item", 1)}, set()),
    "a no-break space is a space": ("##\u00a0a\n-\u00a0b", {("heading", 1), ("item", 2)}, set()),
    "outline and Chinese numbers start an item": (
        "1.2. a\n3、b",
        {("item", 1), ("item", 2)},
        set(),
    ),
    "any number can follow a short line": ("Steps\n2. a", {("item", 2)}, set()),
    "a year starts no item": ("1999. a", set(), {("item", 1)}),
    "indenting makes no code": (
        "    - a\n\n    ```\n    b\n    ```",
        {("item", 1), ("code", 3)},
        set(),
    ),
    "a row needs no table head": ("| a |", {("row", 1)}, set()),
    "a row starts with a bar": ("a | b\n--|--\nc | d", set(), {("row", 1), ("row", 3)}),
    "text under a table is no row": ("| a |\n|---|\nb", set(), {("row", 3)}),
    "dashes under a paragraph are a rule": ("a\nb\n---", set(), {("heading", 1)}),
    "one dash underlines nothing": ("a\n-", set(), {("heading", 1)}),
    "a fence closes at any indent": ("```\n    ```\n# a", {("heading", 3)}, set()),
    # One stray line must not hide the rest of a file from the rules.
    "an unclosed fence is text": ("```\n- a", {("item", 2)}, {("code", 1)}),
    "an unclosed comment is text": ("<!--\n- a", {("item", 2)}, set()),
    "HTML hides nothing": ("<div>\n- a\n</div>", {("item", 2)}, set()),
    "what is quoted or listed starts no section": (
        "> # a\n\n- # b",
        set(),
        {("heading", 1), ("heading", 3)},
    ),
    "a quoted fence is text": ("> ```\n> - a\n> ```", {("item", 2)}, {("code", 1)}),
    # These hold no statement.
    "an empty item or row is nothing": ("-\n\n| |\n|-|", set(), {("item", 1), ("row", 3)}),
    "an item that opens with a fence is only code": ("- ```\n  # a\n  ```", set(), {("item", 1)}),
}

TEXTS = ["Clay came", "**Glaze** is low", "#4 is cracked", "-5 degrees", "*Kiln* two", "2.5 kilos"]
TEXTS += [
    "C# notes",
    "窑很热",
    "\\- no item",
    "+1 from Sam",
    "``` a`b",
    "~~gone~~ now",
    "a <!-- b -->",
]
IN_CODE = ["# a", "- b", "| c |", "", "===", "<!--", "-->", "``", "~~", "```x`", "1. d"]


def _heading(dice):
    hashes, text = "#" * dice.randint(1, 6), dice.choice(TEXTS)
    closing = dice.choice(["", "", " #", f" {hashes}  ", "#"])
    return [" " * dice.randint(0, 1) + hashes + dice.choice([" ", "  ", "\t"]) + text + closing]


def _underlined(dice):
    return ["", dice.choice(TEXTS), dice.choice("=-") * dice.randint(2, 9) + dice.choice(["", " "])]


def _fence(dice):
    mark, size = dice.choice("`~"), dice.randint(3, 5)
    inner = [*IN_CODE, mark * (size - 1), "~~~" if mark == "`" else "```", mark * size + " a"]
    opening = mark * size + dice.choice(["", "sh", " sh title"])
    return [opening, *dice.choices(inner, k=dice.randint(0, 4)), mark * dice.randint(size, 6)]


def _list(dice, depth=0):
    lines, kind = [], dice.choice("-*+.)")
    for number in range(1, dice.randint(2, 4)):
        marker = (f"{number}{kind}" if kind in ".)" else kind) + " " * dice.randint(1, 2)
        inner = dice.choice([[], [], [dice.choice(TEXTS)], [""], _fence(dice)])
        inner += _list(dice, depth + 1) if depth < 2 and dice.random() < 0.3 else []
        lines += [marker + dice.choice(TEXTS), *(" " * len(marker) + line for line in inner)]
    return lines


def _quote(dice):
    return ["> " + line for line in dice.choice([["a", "b"], ["- a", "- b"], ["1. a", "   b"]])]


def _table(dice):
    rows = [f"| {dice.choice(TEXTS)} | b |" for _ in range(dice.randint(1, 4))]
    return ["", rows[0], dice.choice(["|---|---|", "| :-- | --: |", "|-|:-:|"]), *rows[1:], ""]


def _other(dice):
    comment = ["<!--", *dice.choices(IN_CODE[:5], k=2), "-->"]
    rule = ["", dice.choice(["---", "***", "* * *", "___", "- - -"])]
    return dice.choice([comment, rule, ["####### a"], dice.choices(TEXTS, k=2)])


def random_markdown(seed):
    dice, lines = random.Random(seed), []
    blocks = [_heading, _underlined, _fence, _list, _quote, _table, _other]
    for block in dice.choices(blocks, k=dice.randint(1, 8)):
        lines += block(dice) + [""] * dice.randint(0, 2)
    return "\n".join(lines) + dice.choice(["", "\n"])


def test_blocks_and_sections_agree():
    for seed in seeds(1000):
        text = random_markdown(seed)
        assert our_blocks(text) == reference_blocks(text), text
        assert our_sections(text) == reference_sections(text), text


def test_each_block_of_the_tree_has_the_same_heading_or_item_above_it():
    for seed in seeds(1000):
        text = random_markdown(seed)
        assert our_tree(text) == reference_tree(text), text


@pytest.mark.parametrize("name", DELIBERATE)
def test_deliberate_difference(name):
    text, only_ours, only_theirs = DELIBERATE[name]
    ours, theirs = our_blocks(text), reference_blocks(text)
    assert (ours - theirs, theirs - ours) == (only_ours, only_theirs)
