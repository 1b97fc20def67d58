"""Running each passage of a message past the grammars whose words occur in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from soulkeep.text.claims.cues import MARKS, STEMS, WORDS, cued_languages
from soulkeep.text.claims.passage import (
    BULLETS,
    FENCES,
    QUOTED,
    SCISSORS,
    MessagePassage,
    is_borrowed,
    is_fence,
    wrapped_lines,
)
from soulkeep.text.lang import language
from soulkeep.text.patterns import lazy

# Takes a passage and returns the index of its first claiming line.
Grammar = Callable[[MessagePassage], int | None]

# In characters. Each can cost a few microseconds, and a hook cannot wait for a MiB of them.
_READ_WHOLE = 48_000

# A mark that opens or closes an item ticks it; one in mid-sentence is being talked about.
_TICK = lazy(r"(?:^|[:：|—#]|^\d+[.)]) ?[✅✔✓☑]|[✅✔✓☑]\ufe0f? ?(?:$|[,，;|(（.。])")
# Beside the other status icons, a mark is a legend.
_OTHER_ICONS = frozenset("❌✗✘⏳⬜")
# In the gitmoji convention, this mark only says that the commit is about tests.
_GITMOJI = lazy(r"✅ ?(?:add|update|test[:(])")

# A lower-cased sentence, and the stripped line that it came from.
_Excerpt = tuple[str, str]

_SENTENCE_END = lazy(r"[.;!] |[。；！]")
_SENTENCE_EDGE = 1000


def first_claim(message: str, candidates: tuple[str, ...]) -> str | None:
    """The first line that makes a claim in one of the candidate languages."""
    if len(message) > _READ_WHOLE:
        for sentence, line in _excerpts(message, _READ_WHOLE):
            if _claiming_line(sentence, candidates) is not None:
                return line
        return None
    for lines in wrapped_lines(message):
        index = _claiming_line("\n".join(lines).lower(), candidates)
        if index is not None:
            return lines[index]
    return None


def _claiming_line(lowered: str, candidates: tuple[str, ...]) -> int | None:
    names = cued_languages(lowered, candidates)
    if not names:
        return None
    passage = MessagePassage(lowered)
    found = []
    for name in names:
        index = _grammar(name)(passage)
        if index == 0:
            # No grammar can find an earlier line, so the others need not be loaded.
            return index
        if index is not None:
            found.append(index)
    return min(found, default=None)


@cache
def _grammar(name: str) -> Grammar:
    """Each is imported here, since a message is mostly in one language."""
    if name == MARKS:
        return _ticked_line
    if (grammar := language(name).claim_grammar) == "english":
        from soulkeep.text.claims.english import claiming_line

        return claiming_line
    if grammar == "european":
        from soulkeep.text.claims.european import EuropeanGrammar

        return EuropeanGrammar(name).claiming_line
    from soulkeep.text.claims.unspaced import chinese_claim, japanese_claim

    return chinese_claim if grammar == "chinese" else japanese_claim


def _ticked_line(passage: MessagePassage) -> int | None:
    """A check mark claims in any language when it ticks off an item."""
    for index, line in enumerate(passage.lines):
        if _TICK.search(line) and _OTHER_ICONS.isdisjoint(line):
            if "test" in line and _GITMOJI.match(line):
                continue
            return index
    return None


def _excerpts(message: str, budget: int) -> list[_Excerpt]:
    """Reduce a huge message to about `budget` characters of the sentences that could claim.

    Line wrapping and list headings are lost. If there are too many, those at both ends are kept.
    """
    cue = _cue_pattern(message.lower())
    lines = _distinct_lines(message)
    forwards = _sentences(lines, cue, step=1)
    head = _take(forwards, budget // 2)
    if next(forwards, None) is None:
        return head
    tail = _take(_sentences(lines, cue, step=-1), budget // 2)
    return list(dict.fromkeys(head + tail[::-1]))


def _cue_pattern(lowered: str) -> re.Pattern[str]:
    words = [word for group in WORDS.values() for word in group if word in lowered]
    stems = [stem for group in STEMS.values() for stem in group if stem in lowered]
    # A lookbehind placed after each word lets the engine skip ahead by first letter.
    return re.compile("|".join([f"{word}(?<![a-z]{word})(?![a-z])" for word in words] + stems))


def _distinct_lines(message: str) -> list[str]:
    lines = list(map(str.strip, message.partition(SCISSORS)[0].splitlines()))
    if any(fence in message for fence in FENCES):
        lines = list(_outside_fences(lines))
    return list(dict.fromkeys(lines))


def _outside_fences(lines: list[str]) -> Iterator[str]:
    in_code = False
    for line in lines:
        if is_fence(line):
            in_code = not in_code
        elif not in_code:
            yield line


def _sentences(lines: list[str], cue: re.Pattern[str], step: int) -> Iterator[_Excerpt]:
    for line in lines[::step]:
        if not cue.search(line.lower()) or is_borrowed(line.lstrip(BULLETS)):
            continue
        for sentence in dict.fromkeys(_SENTENCE_END.split(line.lower())[::step]):
            if cue.search(sentence):
                yield _shorten(sentence), line


def _shorten(sentence: str) -> str:
    """Keep a run-on's two ends, joined so that the cut does not look like a clause's edge."""
    if len(sentence) <= 2 * _SENTENCE_EDGE:
        return sentence
    return sentence[:_SENTENCE_EDGE] + QUOTED + sentence[-_SENTENCE_EDGE:]


def _take(candidates: Iterable[_Excerpt], budget: int) -> list[_Excerpt]:
    taken = []
    for excerpt in candidates:
        taken.append(excerpt)
        budget -= len(excerpt[0])
        if budget <= 0:
            break
    return taken
