"""A fact's wording as a row of terms, without what phrasing alone can change."""

import unicodedata
from collections.abc import Callable
from functools import cache
from operator import add
from typing import NamedTuple

from soulkeep.statements.facts.vocabulary import (
    AND,
    CONDITION,
    GENERAL,
    IDLE,
    LINK,
    MEASURE,
    MONTH,
    NOT,
    NUMBER,
    PAST,
    PRONOUN,
    RETIRED,
    SINGLE,
    SMALL,
    STAMP,
    STATE,
    STOP,
    UNSURE,
    VALUES,
    WHEN,
    WORD,
    Vocabulary,
    vocabulary,
)
from soulkeep.statements.stance.tokens import cut, is_unspaced, tag
from soulkeep.statements.statements import in_force
from soulkeep.text.lang import multilingual
from soulkeep.text.memoize import memoized
from soulkeep.text.patterns import lazy

# The start of a statement says what it is about. A longer one is never proved to be anything.
LONGEST = 600

_DAY = (
    r"(?:(?:19|20)\d\d[-/.]\d\d?(?:[-/.]\d\d?)?(?!\d)|\d\d?[./]\d\d?[./]20\d\d|\d\d-\d\d(?=\W*:)"
    r"|(?:20\d\d ?<<year_marks>> ?)?\d\d? ?<<month_marks>> ?\d\d? ?<<day_marks>>"
    r"|(?:\d\d? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d{1,4}\b)"
)
_ANY_DAY = multilingual(f"(?i){_DAY}")
_DATED = multilingual(
    rf"(?i)^\W*+(?:(?:on|in|as of|since|until) )?(?:{_DAY}|\d\d?:\d\d|20\d\d\b)|^\[[ x]\]"
    rf"|^[^:：]{{0,60}}[(（\[]{_DAY}[^:：]{{0,20}}[:：]"
)
_STAMP = multilingual(rf"(?i)[(（\[][^()（）\[\]]{{0,20}}{_DAY}[^()（）\[\]]{{0,20}}[)）\]]\W*$")
# Each with some text that all of its matches have, which is far quicker to look for.
_REWRITES = (
    ("can", lazy(r"(?i)\bcan(?:'t|not)\b"), "can not"),
    ("'t", lazy(r"(?i)\bwon't\b"), "will not"),
    ("'t", lazy(r"(?i)n't\b"), " not"),
    ("'m", lazy(r"(?i)\b(I)'m\b"), r"\1 am"),
    ("m", lazy(r" (?<=\d )([apAP])\.?[mM]\b"), r"\1m"),
    (":", lazy(r":(?<=\d:)(?=\d\d)"), "."),
    ("", lazy(r"[-−](?<![\w-].)(?=\d)"), "minus"),
    ("://", lazy(r"(?<!`)\bhttps?://[^\s`)>]++"), r"`\g<0>`"),
    ("`", lazy(r"`(\d[\d.]*)`"), r"\1"),
    ("no", lazy(r"(?i)([:=]\W*+)no\W*$"), r"\1false"),
)
_DIGIT = lazy(r"\d")
_FIGURE = lazy(r"v?((?:minus)?\d[\d.,-]*+)([a-z]{0,4})")
_NAME = lazy(r"(?<=[^.!?:*] )[A-ZА-Я][\w-]++|(?<=`)[^`\s]++(?=`)")
_SYMBOL = lazy("(?![✅❌])[\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff]")
_PART = lazy(r"[^\W_]+")
_TOPICAL = frozenset((WORD, MEASURE, SINGLE, STATE, RETIRED))
_UNPROVABLE = frozenset((PAST, UNSURE))
_OUTSIDE_THE_FRAME = frozenset((LINK, STOP, AND))
# These, and the words of the kinds STATE and WHEN, are read by their neighbours.
_AMBIGUOUS = ("on", "like", "may", "a")
_LONGEST_ENDING = _LONGEST_LABEL = 7


class FactTerm(NamedTuple):
    """A word or phrase in the form that is compared, and its kind."""

    text: str
    kind: str


_COLON = FactTerm(":", LINK)
# A token's terms, and its kind as the next token sees it.
_Read = tuple[list[FactTerm], str]


class ParsedFact(NamedTuple):
    """What a fact says."""

    terms: tuple[FactTerm, ...]
    # The kind of each.
    kinds: tuple[str, ...]
    # The terms that two wordings of one fact share, in order, without negations.
    frame: tuple[str, ...]
    # Where in the frame something is denied.
    denials: tuple[int, ...]
    values: tuple[FactTerm, ...]
    # Stemmed content words; and of those, the first, and the proper names after it.
    topics: frozenset[str]
    subject: str
    names: frozenset[str]
    # A dated entry or a ticked box, which tells of its own day.
    is_event: bool
    # Marked as superseded, or only the date of its file.
    is_retired: bool
    # The terms before the colon of a field, such as "Age: 3".
    label: tuple[str, ...]
    # Whether it states plainly what holds now, so that its words can prove something.
    is_plain: bool
    words: Vocabulary


@memoized
def reading_of(text: str) -> ParsedFact:
    """Read one fact."""
    said = unicodedata.normalize("NFKC", in_force(text[:LONGEST])).replace("’", "'")
    said, stamps = _STAMP.subn("", said)
    is_event = _DATED.match(said) is not None
    lowered = said.lower()
    for cue, pattern, plain in _REWRITES:
        if cue in lowered and pattern.search(said):
            said = pattern.sub(plain, said)
            lowered = said.lower()
    pieces, lexicon = cut(said)
    words = vocabulary(type(lexicon.language).__name__.lower())
    terms = _terms(pieces, words)
    kinds = tuple([kind for _, kind in terms])
    frame: list[str] = []
    denials = []
    for word, kind in terms:
        if kind == NOT:
            denials.append(len(frame))
        elif kind not in _OUTSIDE_THE_FRAME:
            frame.append(word)
    topics = _topics(terms, words)
    names = {words.stem(part) for name in _NAME.findall(said) for part in _parts(name.lower())}
    colon = terms.index(_COLON) if _COLON in terms[:_LONGEST_LABEL] else 0
    label = tuple([term.text for term in terms[:colon]])
    is_plain = (
        _UNPROVABLE.isdisjoint(kinds)
        and not (stamps or is_event or len(text) > LONGEST or "[masked]" in text)
        and bool(terms)
        and terms[0].kind != PRONOUN
        and not _tells_of_the_past(terms)
    )
    # A sign can be the whole value, as in "Build: 🔴".
    if not said.isascii() and (start := _PART.search(said)):
        frame += _SYMBOL.findall(said, start.end())
    if len(text) > LONGEST:
        frame.append(text[LONGEST:])
    return ParsedFact(
        terms,
        kinds,
        tuple(frame),
        tuple(denials),
        tuple([term for term in terms if term.kind in VALUES]),
        frozenset(topics),
        topics[0] if topics else "",
        frozenset(names.intersection(topics[1:])),
        is_event,
        _is_marked_retired(kinds)
        or (colon > 0 and words.has_mark(STAMP, label) and has_date(text)),
        label,
        is_plain,
        words,
    )


@memoized
def subject_words(label: str) -> frozenset[str]:
    """What a heading or a parent item adds to the facts below it. "Notes" adds nothing."""
    said = label.lower().lstrip("0123456789.) ") if not has_date(label) else label.lower()
    words = vocabulary(type(cut(said)[1].language).__name__.lower())
    general = words.marked[GENERAL]
    for word in _unspaced_general(words):
        said = said.replace(word, " ")
    said = _PART.sub(lambda word: "" if word[0] in general else word[0], said)
    reading = reading_of(said)
    marks = {term.text for term in reading.terms if term.kind in (*VALUES, NOT, CONDITION)}
    return reading.topics | marks


@cache
def _unspaced_general(words: Vocabulary) -> list[str]:
    return sorted(filter(is_unspaced, words.marked[GENERAL]))


def has_date(text: str) -> bool:
    """Whether a heading or a name holds a date."""
    return bool(_DIGIT.search(text) and _ANY_DAY.search(text[:LONGEST]))


def _terms(pieces: list[str], words: Vocabulary) -> tuple[FactTerm, ...]:
    tokens: list[tuple[str, str]] = list(tag(pieces, words))
    while tokens and tokens[-1][1] == STOP:
        tokens.pop()
    if words.language.verb_final:
        tokens = _without_ending(tokens)
    terms: list[FactTerm] = []
    known, before = _unambiguous(words), ""
    for at, (text, kind) in enumerate(tokens):
        found, before = known(text) or _read(text, kind, before, tokens[at + 1 : at + 2], words)
        terms += found
    return tuple(terms)


@cache
def _unambiguous(words: Vocabulary) -> Callable[[str], _Read | None]:
    """How each word is read wherever it stands, or None if that depends on its neighbours."""

    def read(text: str) -> _Read | None:
        kind = words.roles.get(text, WORD)
        is_ambiguous = text in _AMBIGUOUS or kind in (STATE, WHEN)
        return None if is_ambiguous else _read(text, kind, "", [], words)

    return memoized(read)


def _read(
    text: str, role: str, before: str, rest: list[tuple[str, str]], words: Vocabulary
) -> _Read:
    """Read a token, given the kind of the one before, if any, and the one after."""
    after = (NUMBER if _FIGURE.fullmatch(rest[0][0]) else rest[0][1]) if rest else STOP
    kind, form = role, words.forms.get(text, text)
    if text in ("on", "like") and not _is_state(text, before, after, rest):
        kind, form = WHEN if text == "on" else WORD, text
    if text == "may":
        kind = MONTH if NUMBER in (before, after) or before == WHEN else UNSURE
    if text == "a" and before == WORD and after in (LINK, STOP):
        kind = WORD
    terms = []
    if figure := _FIGURE.fullmatch(text):
        is_clock = figure[2] in ("am", "pm")
        terms.append(FactTerm(_plain_number(figure[1]) + figure[2] * is_clock, NUMBER))
        if figure[2] and not is_clock:
            terms.append(FactTerm(figure[2], SMALL))
    elif kind == STATE:
        # In "the private key", the word tells one thing from another.
        is_attribute = after == WORD and not (form == "likes" or is_unspaced(text))
        if (is_attribute and before != LINK) or (not before and after == IDLE):
            terms = [FactTerm(text, WORD)]
        else:
            terms = [FactTerm(NOT, NOT)] * (text in words.denials) + [FactTerm(form, STATE)]
    elif kind == WHEN:
        terms = [FactTerm(text, SMALL)] * (after not in VALUES)
    elif kind != IDLE:
        is_inflected = kind in (WORD, MEASURE) and form.isascii()
        terms = [FactTerm(_singular(form.strip('`"')) if is_inflected else form, kind)]
    return terms, kind if kind != WORD else NUMBER if figure else role


def _is_state(text: str, before: str, after: str, rest: list[tuple[str, str]]) -> bool:
    """ "On" is a state in "the alarm is on", and "like" in "we like tea"."""
    if text == "like":
        return before in (NOT, SMALL, PRONOUN)
    return after == STOP or (before in (LINK, NOT) and rest[0][0] in ("for", "by", "in", "at"))


def _without_ending(tokens: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A Japanese verb changes its ending when it is negated."""
    end = len(tokens)
    while end and "ぁ" <= tokens[end - 1][0][0] <= "ゖ":
        end -= 1
    is_short = len(tokens) - end <= _LONGEST_ENDING
    kept = [token for token in tokens[end:] if token[1] in (NOT, PAST, UNSURE)]
    is_all_of_it = end and tokens[end:] and tokens[end][0] in "はをが" and not kept
    return tokens[:end] + kept if is_short and not is_all_of_it else tokens


def _plain_number(figure: str) -> str:
    """A time has the same form as a decimal number here."""
    plain = figure.replace(",", "")
    return plain.removeprefix("0").removesuffix(".00") if "." in plain else plain


def _singular(word: str) -> str:
    if len(word) < 4 or not word.isalpha() or word.endswith("ss"):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("shes", "ches", "sses", "xes", "goes")) else word.rstrip("s")


def _parts(text: str) -> list[str]:
    return [text] if text.isalnum() else _PART.findall(text)


def _topics(terms: tuple[FactTerm, ...], words: Vocabulary) -> list[str]:
    """Text without spaces gives overlapping pairs of characters."""
    topics: list[str] = []
    known, run = _topics_by_word(words), ""
    for text, kind in (*terms, ("", STOP)):
        found = known(text) if kind in _TOPICAL else ()
        if found is None:
            run += text
            continue
        if run:
            run = run.replace(" ", "")
            topics += [words.akin.get(pair, pair) for pair in [*map(add, run, run[1:])] or [run]]
            run = ""
        topics += found
    return topics


@cache
def _topics_by_word(words: Vocabulary) -> Callable[[str], tuple[str, ...] | None]:
    """The topics in each word, or None for characters that join those around them."""

    def topics(text: str) -> tuple[str, ...] | None:
        if text in ("", "have") or "ぁ" <= text[0] <= "ゖ":
            return ()
        if is_unspaced(text):
            return None
        # An address or a path is one topic, however many parts it shares with another.
        stems = map(words.stem, [text] if "/" in text else _parts(text))
        return tuple(words.akin.get(stem, stem) for stem in stems)

    return memoized(topics)


def _tells_of_the_past(terms: tuple[FactTerm, ...]) -> bool:
    """As "Shipped 3 orders" does, but not "The disk is encrypted"."""
    for text, kind in terms:
        if kind in (LINK, MEASURE):
            return False
        if kind == WORD and text.endswith("ed") and not text.endswith("eed") and len(text) > 4:
            return True
    return False


def _is_marked_retired(kinds: tuple[str, ...]) -> bool:
    """The mark stands apart, as in "(superseded)" or "Outdated: ..."."""
    kinds = (STOP, *kinds, STOP)
    return RETIRED in kinds and any(
        kind == RETIRED and kinds[at - 1] == STOP and (at > 1 or kinds[at + 1] in (STOP, LINK))
        for at, kind in enumerate(kinds)
    )
