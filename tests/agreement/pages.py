"""Random pages, and the many ways in which one page can be typed."""

import random
import re
import textwrap
from typing import NamedTuple

_HEADINGS = ["Values", "Boundaries", "Routine", "Safety", "Sam's kiln - notes", "Rules", "Mail"]
_OPENINGS = ["Never fire", "Always weigh", "I like", "Do not sell", "Sam's class uses", "We stack"]
_OPENINGS += ["You must check", "Don't move", "The studio keeps", "Ask before you glaze"]
_THINGS = ["the *big* jars", 'the "seconds" shelf', "cone 6 mugs", "wet clay - even a little -"]
_THINGS += ["`kiln.log` entries", "the café's bowls", "3-5 test tiles", "**any** new glaze"]
_ENDINGS = ["", "on Fridays", "without asking", "unless Sam says so", "(e.g. for Mr. Oak)"]
_ENDINGS += ["by the door, then the rest", "at 09:30 sharp", "for order 12"]
_WHOLE = ["不要删除客户的订单。", "窯は九時間かけて冷ます。", "Никогда не плати дважды."]


class Style(NamedTuple):
    width: int = 0
    hanging: bool = True
    bullet: str = "-"
    gap: str = " "
    first_number: int = 1
    number_mark: str = "."
    dash: str = "-"
    quotes: str = '""\''
    emphasis: str = "*"
    headings: str = "atx"
    fence: str = "```"
    indent: int = 2
    loose: bool = False
    padded_cells: bool = True
    space: str = " "
    trailing: str = ""
    line_end: str = "\n"
    last_line_end: bool = True
    encoding: str = "utf-8"


CHOICES = {
    "width": [0, 24, 40, 72],
    "hanging": [True, False],
    "bullet": "-*+•",
    "gap": [" ", "   ", "\t", "\u00a0"],
    "first_number": [1, 7, 98],
    "number_mark": ".)",
    "dash": ["-", "--", "–", "—"],
    "quotes": ['""\'', "“”’", "«»’"],
    "emphasis": ["*", "_", ""],
    "headings": ["atx", "closed", "setext"],
    "fence": ["```", "~~~", "````"],
    "indent": [2, 4],
    "loose": [True, False],
    "padded_cells": [True, False],
    "space": [" ", "\u00a0", "\u202f", "  "],
    "trailing": ["", " ", "  ", "\t", "\u00a0"],
    "line_end": ["\n", "\r\n", "\r"],
    "last_line_end": [True, False],
    "encoding": ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"],
}


def restyled(style, dice):
    names = dice.sample(sorted(CHOICES), dice.choice([1, 2, 4, len(CHOICES)]))
    return style._replace(**{name: dice.choice(CHOICES[name]) for name in names})


def sentence(dice):
    if dice.random() < 0.05:
        return dice.choice(_WHOLE)
    words = (dice.choice(choices) for choices in (_OPENINGS, _THINGS, _ENDINGS))
    return " ".join(words).strip(" -") + dice.choice("....!")


def random_page(seed):
    """Blocks, each a kind and what it holds."""
    dice = random.Random(seed)

    def some(most):
        return [sentence(dice) for _ in range(dice.randint(1, most))]

    page = [("heading", (1, "Wren")), ("prose", some(2))]
    for _ in range(dice.randint(2, 9)):
        kind = dice.choice(["heading", "prose", "bullets", "bullets", "numbers", "table", "code"])
        if kind == "heading":
            page.append((kind, (dice.choice([2, 2, 3]), dice.choice(_HEADINGS))))
        elif kind in ("bullets", "numbers"):
            if dice.random() < 0.3:
                page.append(("prose", [dice.choice(["**Never:**", "Sam's list:", "I will not:"])]))
            depths = [0, *(dice.random() < 0.2 for _ in range(dice.randint(0, 4)))]
            page.append((kind, [(depth, " ".join(some(2))) for depth in depths]))
        else:
            page.append((kind, some(4)))
    return page


def typed(page, style):
    blocks = ("\n".join(_lines(kind, content, style)) for kind, content in page)
    lines = "\n\n".join(blocks).split("\n")
    text = style.line_end.join(line + style.trailing for line in lines)
    mark = "\ufeff" * (style.encoding == "utf-16-be")
    return (mark + text + style.line_end * style.last_line_end).encode(style.encoding)


def _lines(kind, content, style):
    if kind == "heading":
        level, title = content[0], _inline(content[1], style)
        if style.headings == "setext" and level < 3:
            return [title, "=-"[level - 1] * len(title)]
        closing = f" {'#' * level}" * (style.headings == "closed")
        return [f"{'#' * level}{style.gap}{title}{closing}"]
    if kind == "prose":
        return _wrapped(" ".join(content), "", style)
    if kind == "code":
        return [style.fence, *content, style.fence]
    if kind == "table":
        rows = [
            ("What", "Who"),
            ("---", "---"),
            *((_inline(cell, style), "Sam") for cell in content),
        ]
        return [("| {} | {} |" if style.padded_cells else "|{}|{}|").format(*row) for row in rows]
    lines = []
    for number, (depth, text) in enumerate(content, style.first_number):
        marker = style.bullet if kind == "bullets" else f"{number}{style.number_mark}"
        lines += [""] * (style.loose and bool(lines))
        lines += _wrapped(text, " " * style.indent * depth + marker + style.gap, style)
    return lines


def _wrapped(text, start, style):
    # An editor that knows Markdown starts no line with what would open a list.
    text = text.replace(" - ", "\0- ")
    if style.width < 40 or (start and not style.hanging):
        text = text.replace(" 12", "\x0012")
    lines = textwrap.wrap(
        text, style.width or 10_000, break_on_hyphens=False, break_long_words=False
    )
    first, *rest = _inline("\n".join(lines).replace("\0", " "), style).split("\n")
    return [start + first, *(" " * len(start) * style.hanging + line for line in rest)]


def _inline(text, style):
    text = re.sub(r'"([^"]*)"', rf"{style.quotes[0]}\1{style.quotes[1]}", text)
    text = re.sub(r"(?<=\s)-(?=\s)", style.dash, text.replace("'", style.quotes[2]))
    text = text.replace("3-5", "3–5") if style.dash == "–" else text
    return text.replace("*", style.emphasis).replace(" ", style.space)
