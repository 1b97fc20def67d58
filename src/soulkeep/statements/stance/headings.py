"""Tell the headings and list lead-ins that announce boundaries."""

from functools import cache
from itertools import groupby

from soulkeep.statements.stance.binding import could_bind
from soulkeep.statements.stance.clauses import read_clauses
from soulkeep.statements.stance.tokens import (
    Lexicon,
    Token,
    cut,
    is_unspaced,
    phrases_in,
    tag,
    to_simplified,
)
from soulkeep.text.lang import by_language
from soulkeep.text.memoize import memoized

_LONGEST_HEADING = 300
_LONGEST_UNSPACED_WORD = 4
_OPENERS = frozenset("([（【")
_CONJUNCTIONS = frozenset({"comma", "and", "or"})


class _Vocabulary:
    """The words of headings in all languages, since a heading is too short to tell its own."""

    def __init__(self, spaced: bool) -> None:
        def listed(field: str) -> frozenset[str]:
            lists = [text for text in by_language(field).values() if is_unspaced(text) != spaced]
            text = ", ".join(lists)
            return frozenset(phrases_in(text if spaced else to_simplified(text)))

        self.decisive = listed("boundary_titles")
        self.nouns, self.modifiers = listed("boundary_nouns"), listed("boundary_modifiers")
        self.decisive_openers = {title.partition(" ")[0] for title in self.decisive}
        self.noun_openers = {noun.partition(" ")[0] for noun in self.nouns}


_SPACED = _Vocabulary(spaced=True)
_unspaced = cache(lambda: _Vocabulary(spaced=False))


@memoized
def announces_boundaries(heading: str) -> bool:
    """Whether everything under this heading or list lead-in counts as a boundary."""
    pieces, lexicon = cut(heading[:_LONGEST_HEADING])
    if _has_decisive_title(pieces, lexicon):
        return True
    has_no_noun = lexicon.language.spaced and _SPACED.noun_openers.isdisjoint(pieces)
    if has_no_noun and not could_bind(pieces, lexicon):
        return False
    tokens = tag(pieces, lexicon)
    if pieces[-1:] in ([":"], ["："]) and _leads_into_ban(tokens, lexicon):
        return True
    return any(_is_bare_order(part, lexicon) or _lists_boundaries(part) for part in _parts(tokens))


def _has_decisive_title(pieces: list[str], lexicon: Lexicon) -> bool:
    line = f" {' '.join(pieces)} "
    is_possible = not _SPACED.decisive_openers.isdisjoint(line.split())
    if is_possible and any(f" {title} " in line for title in _SPACED.decisive):
        return True
    if lexicon.language.spaced:
        return False
    line = to_simplified("".join(pieces))
    return any(title in line for title in _unspaced().decisive)


def _parts(tokens: list[Token]) -> list[list[Token]]:
    """What stands between dashes and colons, up to the first bracketed note."""
    parts: list[list[Token]] = [[]]
    for text, role in tokens:
        if text in _OPENERS and any(parts):
            break
        if role == "stop":
            parts.append([])
        elif not text[0].isdigit():
            parts[-1].append((text, role))
    return [part for part in parts if part]


def _lists_boundaries(part: list[Token]) -> bool:
    """True of "Safety and channels"; in "Security and setup tips" both words only modify "tips"."""
    groups = groupby(part, key=lambda token: token[1] in _CONJUNCTIONS)
    conjuncts = [list(group) for is_conjunction, group in groups if not is_conjunction]
    if not any(map(_names_boundaries, conjuncts)):
        return False
    words, unspaced = _content(conjuncts[-1])
    is_one_word = len(words) <= 1 and len(unspaced) <= _LONGEST_UNSPACED_WORD
    return is_one_word or _names_boundaries(conjuncts[-1])


def _names_boundaries(tokens: list[Token]) -> bool:
    words, unspaced = _content(tokens)
    nouns = _SPACED.nouns
    if " ".join(words) in nouns and not unspaced:
        return True
    if not all(word in nouns or word in _SPACED.modifiers for word in words):
        return False
    if not unspaced:
        return not nouns.isdisjoint(words)
    rest = _without(unspaced, _unspaced().nouns)
    return rest != unspaced and not _without(rest, _unspaced().modifiers)


def _is_bare_order(part: list[Token], lexicon: Lexicon) -> bool:
    """An order whose object is the list below it: "Never", "What I refuse", "Ask first"."""
    words, unspaced = _content([token for token in part if token[1] == "word"])
    if not _SPACED.modifiers.issuperset(words):
        return False
    if unspaced and _without(unspaced, _unspaced().modifiers):
        return False
    cues = [token for token in part if token[1] not in ("word", "other")]
    return bool(cues) and any(clause.binding for clause in read_clauses(cues, lexicon))


def _leads_into_ban(tokens: list[Token], lexicon: Lexicon) -> bool:
    """True of "Never share:" and "Ask before these:", not of a duty followed by its steps."""
    last = read_clauses(tokens, lexicon)[-1]
    return last.binding and (last.against or last.gated)


def _content(tokens: list[Token]) -> tuple[list[str], str]:
    """The words of spaced scripts, and the characters of the others run together."""
    texts = [text for text, role in tokens if role not in ("filler", "actor")]
    unspaced = to_simplified("".join(filter(is_unspaced, texts)).replace(" ", ""))
    return [text for text in texts if not is_unspaced(text)], unspaced


def _without(text: str, phrases: frozenset[str]) -> str:
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        text = text.replace(phrase, "")
    return text
