"""Reduce a huge message to the sentences that could claim, so that judging it stays quick.

Line wrapping and list headings are lost here. When even the distinct sentences with a
completion word overflow the budget, those at the message's two ends are kept.
"""

import re
from collections.abc import Iterable, Iterator

from soulkeep.text.claims import cues, prose
from soulkeep.text.claims.passage import QUOTED
from soulkeep.text.patterns import lazy

# A lower-cased sentence, and the stripped line that it came from.
Excerpt = tuple[str, str]

_SENTENCE_END = lazy(r"[.;!] |[。；！]")
_SENTENCE_EDGE = 1000


def excerpts(message: str, budget: int) -> list[Excerpt]:
    """Return about `budget` characters of sentences, in the order of the message."""
    cue = _cue_pattern(message.lower())
    lines = _distinct_lines(message)
    forwards = _sentences(lines, cue, step=1)
    head = _take(forwards, budget // 2)
    if next(forwards, None) is None:
        return head
    tail = _take(_sentences(lines, cue, step=-1), budget // 2)
    return list(dict.fromkeys(head + tail[::-1]))


def _cue_pattern(lowered: str) -> re.Pattern[str]:
    words = [word for group in cues.WORDS.values() for word in group if word in lowered]
    stems = [stem for group in cues.STEMS.values() for stem in group if stem in lowered]
    # A lookbehind placed after each word lets the engine skip ahead by first letter.
    return re.compile("|".join([f"{word}(?<![a-z]{word})(?![a-z])" for word in words] + stems))


def _distinct_lines(message: str) -> list[str]:
    lines = list(map(str.strip, message.partition(prose.SCISSORS)[0].splitlines()))
    if any(fence in message for fence in prose.FENCES):
        lines = list(_outside_fences(lines))
    return list(dict.fromkeys(lines))


def _outside_fences(lines: list[str]) -> Iterator[str]:
    in_code = False
    for line in lines:
        if prose.is_fence(line):
            in_code = not in_code
        elif not in_code:
            yield line


def _sentences(lines: list[str], cue: re.Pattern[str], step: int) -> Iterator[Excerpt]:
    for line in lines[::step]:
        if not cue.search(line.lower()) or prose.is_borrowed(line.lstrip(prose.BULLETS)):
            continue
        for sentence in dict.fromkeys(_SENTENCE_END.split(line.lower())[::step]):
            if cue.search(sentence):
                yield _shorten(sentence), line


def _shorten(sentence: str) -> str:
    """Keep a run-on's two ends, joined so that the cut does not look like a clause's edge."""
    if len(sentence) <= 2 * _SENTENCE_EDGE:
        return sentence
    return sentence[:_SENTENCE_EDGE] + QUOTED + sentence[-_SENTENCE_EDGE:]


def _take(candidates: Iterable[Excerpt], budget: int) -> list[Excerpt]:
    taken = []
    for excerpt in candidates:
        taken.append(excerpt)
        budget -= len(excerpt[0])
        if budget <= 0:
            break
    return taken
