"""Seeded random edits on both sides, checked against what each side meant."""

import copy
import random
import re
from collections import Counter
from itertools import count

import pytest

from soulkeep.rules.merge import has_the_words_due
from soulkeep.statements.merge.pieces import MergeSide
from soulkeep.workspace.merge import merge_file

SEEDS = range(300)
AS_LETTERS = bytes.maketrans(b"0123456789", b"ghijklnopq")
MARK = re.compile(r"\b[Mm]\d+x\b")


class Writer:
    """A page is a list of blocks, and a block a list of statements that each carry one mark."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count()

    def words(self):
        number = next(self.numbers)
        return f"M{number}x " + " ".join(f"w{number}{letter}" for letter in "abcde")

    def block(self):
        kind = self.random.choice(["item", "item", "prose", "row", "code", "heading"])
        size = 1 if kind in ("code", "heading") else self.random.randint(1, 4)
        return kind, [self.words() for _ in range(size)]

    def page(self):
        return [self.block() for _ in range(self.random.randint(0, 8))]

    def edited(self, page, moves=True):
        page = copy.deepcopy(page)
        for _ in range(self.random.randint(1, 4)):
            action = self.random.choice(["block", "add", "add", "delete", "edit", "move"])
            blocks = [block for block in page if block[1]]
            if action == "block" or not blocks:
                page.insert(self.random.randint(0, len(page)), self.block())
                continue
            kind, texts = block = self.random.choice(blocks)
            at = self.random.randrange(len(texts))
            if action == "add" and kind not in ("code", "heading"):
                texts.insert(at + 1, self.words())
            elif action == "delete":
                del texts[at]
            elif action == "edit":
                texts[at] += f" m{next(self.numbers)}x"
            elif action == "move" and moves:
                page.remove(block)
                page.insert(self.random.randint(0, len(page)), block)
        return page


def render(page):
    forms = {
        "item": ("- {}", "\n"),
        "prose": ("{}.", " "),
        "row": ("| {} |", "\n"),
        "code": ("```\n{}\n\nend\n```", ""),
        "heading": ("## {}", ""),
    }
    blocks = [forms[kind][1].join(map(forms[kind][0].format, texts)) for kind, texts in page]
    return "\n\n".join(filter(None, ["# Memory", *blocks])).encode() + b"\n"


def statements(page):
    return {texts.split()[0]: (kind, texts) for kind, block in page for texts in block}


def three_pages(seed):
    writer = Writer(seed)
    base = writer.page()
    return base, writer.edited(base), writer.edited(base)


def test_nothing_added_is_lost_and_nothing_deleted_returns():
    for seed in SEEDS:
        pages = three_pages(seed)
        merged = merge_file("memory", *map(render, pages))
        text = merged.data.decode()
        found = Counter(MARK.findall(text))
        base, ours, theirs = map(statements, pages)
        for mark in base | ours | theirs:
            versions = {side[mark] for side in (ours, theirs) if mark in side}
            changed = versions - {base.get(mark)}
            assert all(words in text for _, words in changed), seed
            if changed:
                assert found[mark] == len(changed), seed
            elif mark in ours and mark in theirs:
                assert found[mark] == 1 or (found[mark] == 2 and merged.conflicts), seed
            else:
                assert not found[mark] or merged.conflicts, seed
        written = {piece.key for page in pages for piece in MergeSide(render(page).decode()).pieces}
        assert {piece.key for piece in MergeSide(text).pieces} <= written, seed


def test_the_judges_quick_test_passes_each_merge_that_keeps_both_sides_and_not_one_side_alone():
    failed = 0
    for seed in SEEDS:
        # In letters, as the quick test reads no digits.
        pages = [render(page).translate(AS_LETTERS) for page in three_pages(seed)]
        merged, conflicts = merge_file("memory", *pages)
        texts = [page.decode() for page in pages]
        assert all(conflict.both_kept for conflict in conflicts)
        assert has_the_words_due(*texts, merged.decode()), seed
        failed += not has_the_words_due(*texts, texts[1])
    assert failed > len(SEEDS) / 3


@pytest.mark.parametrize("role", ["memory", "soul"])
def test_merging_again_changes_nothing(role):
    for seed in SEEDS:
        writer = Writer(seed)
        page = writer.page()
        base, ours, theirs = map(render, (page, *(writer.edited(page, False) for _ in "ab")))
        merged, conflicts = merge_file(role, base, ours, theirs)
        again = merge_file(role, base, merged, theirs).data
        assert conflicts or again.split() == merged.split(), seed


def test_a_change_is_taken_exactly_beside_an_unrelated_one_and_once_if_on_both_sides():
    for seed in SEEDS:
        base, changed, _ = map(render, three_pages(seed))
        old, new = b"Kiln notes are below.\n\n", b"Kiln notes are kept below.\n\n"
        for other in (base, changed):
            for sides in ((old + changed, new + other), (new + other, old + changed)):
                assert merge_file("soul", old + base, *sides) == (new + changed, []), seed


def test_any_text_is_cut_and_joined_without_loss():
    parts = ["\n", "\n", "\r\n", "\r", " ", "\t", "# ", "- ", "1. ", "|", "---", "```", "<!--"]
    parts += ["-->", "Word", "word", ". ", "。", "a: b", "10:15", "\udcff", "\x85", "\u3000", "> "]
    for seed in SEEDS:
        dice = random.Random(seed)
        texts = ["".join(dice.choices(parts, k=dice.randint(0, 40))) for _ in range(3)]
        page = MergeSide(texts[0])
        assert page.written() == texts[0]
        sides = texts[0], texts[0] + texts[1], texts[2] + texts[0]
        assert merge_file("daily", *(side.encode("utf-8", "surrogateescape") for side in sides))
