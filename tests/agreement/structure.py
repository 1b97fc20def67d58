"""A page's blocks as soulkeep and as markdown-it-py see them: each a kind and its first line."""

from functools import lru_cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from soulkeep.statements.blocks import parse
from soulkeep.statements.document import Document

REFERENCE = MarkdownIt("commonmark").enable("table")
_KINDS = {"heading_open": "heading", "fence": "code", "list_item_open": "item", "tr_open": "row"}
# Ours leaves out a file's title, so each page gets one that neither side counts.
_TITLE = "# Title\n\n"
_SHIFT = _TITLE.count("\n") - 1


@lru_cache(maxsize=1)
def _reference_tokens(text):
    return REFERENCE.parse(_TITLE + text)


def reference_blocks(text):
    tokens = _reference_tokens(text)[1:]
    return {(_KINDS[token.type], token.map[0] - _SHIFT) for token in tokens if token.type in _KINDS}


def our_blocks(text):
    document = Document(text := _TITLE + text)
    cuts = {
        (passage.kind, text.count("\n", 0, at))
        for passage, at in zip(*document.outline, strict=True)
    }
    statements = {
        (statement.form, statement.line - 1)
        for statement in document.statements
        if statement.form != "code"
    }
    return {(kind, line - _SHIFT) for kind, line in cuts | statements if kind in _KINDS.values()}


def reference_sections(text):
    """The headings above each heading, and that heading."""
    tokens, trail, sections = _reference_tokens(text)[3:], [], []
    for opening, title in pairwise(tokens):
        if opening.type == "heading_open":
            trail = [
                *(heading for heading in trail if heading[0] < opening.tag),
                (opening.tag, title.content),
            ]
            sections.append(tuple(name for _, name in trail))
    return sections


def our_sections(text):
    passages = Document(_TITLE + text).outline[0]
    return [(*passage.section, passage.text) for passage in passages if passage.kind == "heading"]


def reference_tree(text):
    """Each block's kind and line, with the line of the heading or item that holds it."""
    found, headings = set(), []
    for node in SyntaxTreeNode(_reference_tokens(text)[3:]).walk(include_self=False):
        if not (kind := _KINDS.get(node.type) or _KINDS.get(f"{node.type}_open")):
            continue
        holder, line = node.parent, node.map[0] - _SHIFT
        while holder and holder.type != "list_item":
            holder = holder.parent
        if kind == "heading":
            headings = [heading for heading in headings if heading[0] < node.tag]
        section = headings[-1][1] if headings else None
        found.add((kind, line, holder.map[0] - _SHIFT if holder else section))
        if kind == "heading":
            headings.append((node.tag, line))
    return found


def our_tree(text):
    found = set()
    for block in parse(text):
        # CommonMark has no labels, lead-ins or columns.
        holder = block.parent
        while holder and holder.kind not in ("heading", "item"):
            holder = holder.parent
        kind = "row" if block.kind == "table head" else block.kind
        if kind in _KINDS.values():
            found.add((kind, block.line, holder and holder.line))
    return found
