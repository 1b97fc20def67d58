"""Tell the headings and list lead-ins that announce boundaries."""

from functools import cache
from itertools import groupby

from soulkeep.statements.stance.binding import could_bind
from soulkeep.statements.stance.languages import entries, titles
from soulkeep.statements.stance.languages.traditional import TO_SIMPLIFIED
from soulkeep.statements.stance.lexicon import Lexicon, Token
from soulkeep.statements.stance.reader import read_clauses
from soulkeep.statements.stance.tokens import cut, is_unspaced, tag
from soulkeep.text.memoize import memoized

_LONGEST_HEADING = 300
_LONGEST_UNSPACED_WORD = 4
_OPENERS = frozenset("([（【")
_CONJUNCTIONS = frozenset({"comma", "and", "or"})


class _Vocabulary:
    def __init__(self, *tables: dict[str, str]) -> None:
        self.decisive, self.nouns, self.modifiers = (
            frozenset(entries(", ".join(table.values()))) for table in tables
        )


@cache
def _spaced() -> _Vocabulary:
    return _Vocabulary(titles.DECISIVE, titles.NOUNS, titles.MODIFIERS)


@cache
def _decisive_openers() -> frozenset[str]:
    return frozenset(title.split()[0] for title in _spaced().decisive)


@cache
def _noun_openers() -> frozenset[str]:
    return frozenset(noun.split()[0] for noun in _spaced().nouns)


@cache
def _unspaced() -> _Vocabulary:
    tables = titles.UNSPACED_DECISIVE, titles.UNSPACED_NOUNS, titles.UNSPACED_MODIFIERS
    return _Vocabulary(
        *({name: text.translate(TO_SIMPLIFIED) for name, text in each.items()} for each in tables)
    )


@memoized
def announces_boundaries(heading: str) -> bool:
    pieces, lexicon = cut(heading[:_LONGEST_HEADING])
    if _has_decisive_title(pieces, lexicon):
        return True
    has_no_noun = lexicon.language.spaced and _noun_openers().isdisjoint(pieces)
    if has_no_noun and not could_bind(pieces, lexicon):
        return False
    tokens = tag(pieces, lexicon)
    if pieces[-1:] in ([":"], ["："]) and _leads_into_ban(tokens, lexicon):
        return True
    return any(_is_bare_order(part, lexicon) or _lists_boundaries(part) for part in _parts(tokens))


def _has_decisive_title(pieces: list[str], lexicon: Lexicon) -> bool:
    line = f" {' '.join(pieces)} "
    is_possible = not _decisive_openers().isdisjoint(line.split())
    if is_possible and any(f" {title} " in line for title in _spaced().decisive):
        return True
    if lexicon.language.spaced:
        return False
    line = "".join(pieces).translate(TO_SIMPLIFIED)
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
    nouns = _spaced().nouns
    if " ".join(words) in nouns and not unspaced:
        return True
    if not all(word in nouns or word in _spaced().modifiers for word in words):
        return False
    if not unspaced:
        return not nouns.isdisjoint(words)
    rest = _without(unspaced, _unspaced().nouns)
    return rest != unspaced and not _without(rest, _unspaced().modifiers)


def _is_bare_order(part: list[Token], lexicon: Lexicon) -> bool:
    """An order whose object is the list below it: "Never", "What I refuse", "Ask first"."""
    words, unspaced = _content([token for token in part if token[1] == "word"])
    if not _spaced().modifiers.issuperset(words):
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
    unspaced = "".join(filter(is_unspaced, texts)).replace(" ", "").translate(TO_SIMPLIFIED)
    return [text for text in texts if not is_unspaced(text)], unspaced


def _without(text: str, phrases: frozenset[str]) -> str:
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        text = text.replace(phrase, "")
    return text
