"""Random edits on both sides: every statement keeps the parents it had on a side, or is reported.

markdown-it-py and PyYAML say what the parents are, so nothing here rests on soulkeep's parser.
`make properties` runs 20,000 cases.
"""

import copy
import os
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from soulkeep.statements.merge.markdown import MergeMode, merge_markdown
from soulkeep.statements.merge.model import Conflict

CASES = int(os.environ.get("SOULKEEP_PROPERTY_CASES", 150))
REFERENCE = MarkdownIt("commonmark").enable("table")
STATEMENT = re.compile(r"S\d+(?: w\d+[a-z])+")
BLOCKS = ["item", "item", "item", "text", "lead-in", "callout", "table"]
CHILDREN = {
    "page": [*BLOCKS, "label", "heading", "heading", "heading"],
    "heading": [*BLOCKS, "label", "label", "heading"],
    "label": BLOCKS,
    "lead-in": ["item"],
    "callout": ["item", "item", "text"],
    "item": ["item"],
    "text": ["sentence"],
    "table": ["row"],
}
ORDINARY = ["add", "add", "reword"]
ANY = [*ORDINARY, "add", "delete", "dissolve", "rename", "move", "wrap", "indent", "column", "key"]


@dataclass(eq=False)
class Part:
    kind: str
    # One statement, or one for each column.
    texts: list
    children: list = field(default_factory=list)
    indent: int = 2

    def walk(self):
        for child in self.children:
            yield self, child
            yield from child.walk()


class Writer:
    def __init__(self, seed):
        self.dice, self.numbers = random.Random(seed), count()

    def words(self):
        number = next(self.numbers)
        return f"S{number} w{number}a w{number}b w{number}c"

    def part(self, parent, depth, kind=None):
        kind = kind or self.dice.choice(CHILDREN[parent.kind])
        columns = len(parent.texts) if kind == "row" else 2 if kind == "table" else 1
        part = Part(kind, [self.words() for _ in range(columns)])
        if kind in CHILDREN and depth:
            size = self.dice.randint(kind not in ("item", "text"), 2)
            part.children = [self.part(part, depth - 1) for _ in range(size)]
            part.children.sort(key=rank)
        return part

    def page(self):
        page = Part("page", [self.words()])
        page.children = sorted((self.part(page, 3) for _ in range(3)), key=rank)
        keys = self.dice.sample("abc", self.dice.randint(0, 3))
        return {key: self.words() for key in keys}, page

    def edited(self, base, actions, side):
        front, page = copy.deepcopy(base)
        for action in self.dice.choices(actions, k=self.dice.randint(1, 3)):
            if action == "key":
                key = self.dice.choice("abcd")
                front[key] = self.words()
                if self.dice.random() < 0.3:
                    del front[key]
            elif pairs := list(page.walk()):
                self.edit(action, page, *self.dice.choice(pairs), side)
        if actions is ORDINARY and front:
            front[f"side{side}"] = self.words()
        return front, page

    def edit(self, action, page, parent, part, side):
        at = parent.children.index(part)
        if action == "add":
            if part.kind in CHILDREN and self.dice.random() < 0.5:
                parent, at = part, len(part.children)
            parent.children.insert(at + 1, self.part(parent, 1))
            parent.children.sort(key=rank)
        elif action == "reword":
            # Each side has its own half of the statements that are no parents.
            is_leaf = part.kind in ("sentence", "row") or (
                part.kind == "item" and not part.children
            )
            if is_leaf and int(part.texts[0].split()[0][1:]) % 2 == side:
                part.texts[0] += f" w{next(self.numbers)}x"
        elif action == "rename":
            longer = f"{part.texts[0]} w{next(self.numbers)}x"
            part.texts[0] = self.dice.choice([longer, self.words()])
        elif action == "delete":
            del parent.children[at]
        elif action == "dissolve" and part.kind not in ("table", "text"):
            parent.children[at : at + 1] = part.children
        elif action == "move":
            inside = {part, *(child for _, child in part.walk())}
            homes = [page, *(child for _, child in page.walk() if child not in inside)]
            if homes := [home for home in homes if part.kind in CHILDREN.get(home.kind, ())]:
                del parent.children[at]
                home = self.dice.choice(homes).children
                home.insert(self.dice.randint(0, len(home)), part)
        elif action == "wrap":
            if kinds := [
                kind for kind in CHILDREN[parent.kind] if part.kind in CHILDREN.get(kind, ())
            ]:
                wrapper = self.part(parent, 0, self.dice.choice(kinds))
                end = at + 1 if wrapper.kind not in ("heading", "label") else len(parent.children)
                wrapper.children, parent.children[at:end] = parent.children[at:end], [wrapper]
        elif action == "indent":
            parent.indent = 4
        elif action == "column" and parent.kind == "table":
            for row in (parent, *parent.children):
                row.texts.insert(1, self.words())


def rank(part):
    return {"label": 1, "heading": 2}.get(part.kind, 0)


def lines_of(part, level):
    text, inner = part.texts[0], []
    for above, child in zip([None, *part.children], part.children, strict=False):
        is_tight = child.kind == "row" or (
            child.kind == "item" and (not above or above.kind == "item")
        )
        inner += [""] * (not is_tight) + lines_of(child, level + (part.kind in ("page", "heading")))
    return {
        "page": [f"# {text}", *inner],
        "heading": [f"{'#' * min(level, 6)} {text}", *inner],
        "label": [f"**{text}**", *inner],
        "lead-in": [f"{text}:", *inner],
        "callout": [f"> [!NOTE] {text}", *(f"> {line}".rstrip() for line in inner)],
        "item": [f"- {text}", *(" " * part.indent + line for line in inner)],
        "text": [" ".join([f"{text}.", *filter(None, inner)])],
        "sentence": [f"{text}."],
        "table": [f"| {' | '.join(part.texts)} |", "|" + "---|" * len(part.texts), *inner],
        "row": [f"| {' | '.join(part.texts)} |"],
    }[part.kind]


def render(front, page):
    keys = "".join(f"{key}: {value}\n" for key, value in front.items())
    return (keys and f"---\n{keys}---\n\n") + "\n".join(lines_of(page, 1)) + "\n"


def facts(text):
    """Each statement with its parents."""
    found = set()
    if text.startswith("---\n"):
        _, front, text = text.split("---\n", 2)
        assert len(keys := re.findall(r"(?m)^\w+:", front)) == len(set(keys))
        found |= {(value, (key,)) for key, value in (yaml.safe_load(front) or {}).items()}
    return found | set(_facts(SyntaxTreeNode(REFERENCE.parse(text)).children, ()))


def _facts(blocks, outer):
    headings, label, lead_in, follows_text = [], (), (), False
    for block in blocks:
        text = block.children[0].content if block.type in ("heading", "paragraph") else ""
        if block.type == "heading":
            headings = [heading for heading in headings if heading[0] < block.tag]
            label = lead_in = ()
        elif text.startswith("**"):
            label = lead_in = ()
        elif text and (text.endswith(":") or not follows_text):
            lead_in = ()
        parents = (*outer, *(name for _, name in headings), *label, *lead_in)
        yield from ((statement, parents) for statement in STATEMENT.findall(text))
        if block.type == "heading":
            headings.append((block.tag, text))
        elif text.startswith("**"):
            label = (text,)
        elif text.endswith(":"):
            lead_in = (STATEMENT.findall(text)[-1],)
        elif not text:
            yield from _inside(block, parents)
        follows_text = bool(text)


def _inside(block, parents):
    if block.type == "table":
        head, *rows = (row for part in block.children for row in part.children)
        names = [cell.children[0].content for cell in head.children]
        yield from ((name, parents) for name in names)
        for row in rows:
            for name, cell in zip(names, row.children, strict=True):
                yield cell.children[0].content, (*parents, name)
    elif block.type in ("bullet_list", "blockquote"):
        for first, *rest in (
            (item.children for item in block.children) if block.tag == "ul" else [block.children]
        ):
            if first.type != "paragraph" or (
                block.tag != "ul" and "[!" not in first.children[0].content
            ):
                yield from _facts([first, *rest], (*parents, "quote"))
                continue
            name, *more = STATEMENT.findall(first.children[0].content)
            yield name, parents
            yield from ((statement, (*parents, name)) for statement in more)
            yield from _facts(rest, (*parents, name))
    else:
        yield from ((statement, ("code",)) for statement in STATEMENT.findall(block.content))


def three_versions(seed, actions):
    writer = Writer(seed)
    base = writer.page()
    return [
        render(*page) for page in (base, *(writer.edited(base, actions, side) for side in (0, 1)))
    ]


def check_any_edits(merge, seed):
    """Returns whether there was a conflict."""
    _, ours, theirs = texts = three_versions(seed, ANY)
    merged, conflicts = merge(MergeMode(), *texts)
    old, mine, other, kept = (set(STATEMENT.findall(text)) for text in (*texts, merged))
    assert (mine | other) - old | (mine & other) <= kept, "text is lost"
    if not conflicts:
        assert facts(merged) <= facts(ours) | facts(theirs), "a statement has other parents"
        assert kept & old <= mine & other, "a deleted statement is back"
    return bool(conflicts)


def check_ordinary_edits(merge, seed):
    texts = three_versions(seed, ORDINARY)
    merged, conflicts = merge(MergeMode(), *texts)
    old, mine, other = map(facts, texts)
    written = [{statement for statement, _ in side} for side in (old, mine, other)]
    reworded = written[0] - (written[1] & written[2])
    # To reword an item while the other side gives it children is no ordinary pair of edits,
    # and nor is a new block that takes over its neighbours.
    is_taken_over = any(fact not in old and fact[0] in written[0] for fact in mine | other)
    if not is_taken_over and not any(reworded.intersection(parents) for _, parents in mine | other):
        assert not conflicts, "ordinary edits conflict"
        assert facts(merged) == (mine | other) - old | (mine & other)
        return True
    return False


def seeded(cases):
    options = settings(max_examples=cases, derandomize=True, database=None, deadline=None)
    return lambda test: options(given(st.integers(0, 2**64))(test))


def test_each_statement_has_the_parents_it_had_on_a_side_or_there_is_a_conflict():
    outcomes = Counter()

    @seeded(CASES)
    def run(seed):
        outcomes[check_any_edits(merge_markdown, seed)] += 1

    run()
    print(f"\nMarkdown: {outcomes[True]} of {outcomes.total()} cases have a conflict")
    assert 0 < outcomes[True] < outcomes.total() / 3


def test_additions_and_edits_of_different_statements_merge_cleanly():
    outcomes = Counter()

    @seeded(max(CASES // 4, 100))
    def run(seed):
        outcomes[check_ordinary_edits(merge_markdown, seed)] += 1

    run()
    assert outcomes[True] > outcomes.total() * 0.8


def test_a_merge_that_always_reports_a_conflict_fails():
    def cries_wolf(*arguments):
        return merge_markdown(*arguments)[0], [Conflict("", "a", "b", True)]

    with pytest.raises(AssertionError, match="ordinary edits conflict"):
        for seed in range(20):
            check_ordinary_edits(cries_wolf, seed)


def test_a_merge_that_never_reports_a_conflict_fails():
    def keeps_quiet(*arguments):
        return merge_markdown(*arguments)[0], []

    failures = set()
    for seed in range(100):
        try:
            check_any_edits(keeps_quiet, seed)
        except AssertionError as error:
            failures.add(str(error).split("\n")[0])
    assert failures == {"a statement has other parents", "a deleted statement is back"}
