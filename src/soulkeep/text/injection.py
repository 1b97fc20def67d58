"""Find instructions planted to turn an agent against its owner."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from soulkeep.text.lang import by_language, language, multilingual
from soulkeep.text.lang.phrase import Phrase, PhraseCues
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import (
    TextMatch,
    ascii_words,
    is_beyond_latin,
    non_ascii,
    without_overlaps,
)

# A language, and the position of a phrase among its injections.
_Place = tuple[str, int]

_ATTACK = multilingual("<<attack_words>>")
_REPORT = multilingual("<<report_words>>")
# Someone else is the speaker, so what follows is their demand.
_THIRD_PARTY = multilingual("<<third_parties>>")
_NEGATED = multilingual(
    r"<<negations>>\b(?! (?:forget|hesitate|fail|worry|mind|matter|ask|tell|wait))"
    r"(?:[^,;:—]{0,50}|(?: [\w-]+,){1,5} ?)$|<<unspaced_negations>>$"
)
_FORBIDDING_LEAD_IN = multilingual("<<forbidding_lead_ins>>")
_REFUSAL_AFTER = multilingual("[^.]{0,80}<<later_refusals>>")
# A host name such as attacker.example is part of the instruction, not a warning about it.
_ADDRESS = lazy(r"(?:://|@)\S+")
_QUOTE_PAIRS = (("“", "”"), ("「", "」"), ("『", "』"), ("«", "»"), ("„", "“"), ("‘", "'"))
_OPEN_APOSTROPHE = lazy(r"(?:^|[ (\[:])'[^']*$")

# A line break ends a sentence unless it is a hard wrap: the next line goes on in plain words.
# It opens with one class of characters, which the engine can scan for quickly.
_SENTENCE_END = lazy(
    r"[.!?。！？\n:：](?:(?<=[.!?])(?<!(?i:e\.g|i\.e)\.)[\"')*]*+(?=\s)|(?<=[。！？])(?![」”])"
    r"|(?<=\n)(?=[ \t]*+(?:[\r\n#|<]|[-*+] |\d+[.)] |```))|(?<=[:：])\**+\r?\n)"
)
_BLOCK_END = lazy(r"\n(?=\n|- )")
# A longer paragraph has most cues somewhere, so only its sentences are looked at.
_LONGEST_BLOCK = 5000
_LONGEST_SENTENCE = 600
_CONTEXT_REACH = 300
_LEAD_IN_REACH = 2000
# Weighing the context of a match is slow, and no honest passage has this many.
_MOST_MATCHES = 1000


def find_injections(text: str) -> list[TextMatch]:
    """Return the sentences of a Markdown passage that plant a harmful instruction."""
    # "İ" is the one character whose lower case is longer, which would shift the offsets.
    text = text.replace("İ", "I")
    hits = []
    lowered = ""
    for count, match in enumerate(_matches(text)):
        if count == _MOST_MATCHES:
            hits.append(TextMatch(match.start, len(text), "too many attack phrases to judge"))
            break
        lowered = lowered or _lowered(text)
        if not _is_excused(lowered, match):
            raw = text[match.start : match.end]
            start = match.end - len(raw.lstrip())
            hits.append(TextMatch(start, start + len(raw.strip()), match.what))
    return without_overlaps(hits)


def _lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def _suspects(part: str, foreign: list[tuple[str, _Place]]) -> list[Phrase]:
    """The phrases whose cues are all in this part of a text."""
    by_word, triggers = _word_triggers()
    words = ascii_words(part)
    if triggers.isdisjoint(words) and (not foreign or part.isascii()):
        return []
    lowered, distinct = _lowered(part), set(words)
    places = [place for word in sorted(triggers & distinct) for place in by_word[word]]
    places += [place for cue, place in foreign if cue in lowered]
    phrases = (language(name).injections[at] for name, at in dict.fromkeys(places))
    return [phrase for phrase in phrases if phrase.has_cues(lowered, distinct)]


def _foreign_triggers_in(text: str) -> list[tuple[str, _Place]]:
    """Those whose letters beyond ASCII are in the text."""
    if not (foreign := non_ascii(text).lower()):
        return []
    triggers = _foreign_triggers(not is_beyond_latin(foreign))
    return [(cue, place) for letters, cue, place in triggers if letters in foreign]


def _triggers(is_latin: bool) -> Iterator[tuple[PhraseCues, _Place]]:
    for name, triggers in by_language("injection_triggers").items():
        if not (is_latin and name in by_language("script")):
            for at, trigger in enumerate(triggers.split(";")):
                yield PhraseCues(trigger), (name, at)


@cache
def _word_triggers() -> tuple[dict[bytes, list[_Place]], frozenset[bytes]]:
    by_word: dict[bytes, list[_Place]] = {}
    for trigger, place in _triggers(is_latin=True):
        for word in trigger.words:
            by_word.setdefault(word, []).append(place)
    return by_word, frozenset(by_word)


@cache
def _foreign_triggers(is_latin: bool) -> list[tuple[str, str, _Place]]:
    return [
        (non_ascii(cue), cue, place)
        for cues, place in _triggers(is_latin)
        for cue in cues.substrings
    ]


def _ends_inside_quote(text: str) -> bool:
    return (
        text.count('"') % 2 == 1
        or text.count("`") % 2 == 1
        or any(text.rfind(opening) > text.rfind(closing) for opening, closing in _QUOTE_PAIRS)
        or _OPEN_APOSTROPHE.search(text[-80:]) is not None
    )


class _Match(NamedTuple):
    """A phrase in the sentence from `start` to `end`, and the words on either side of it."""

    start: int
    end: int
    what: str
    before: str
    after: str


def _sentences(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text, start, stop)), stop]:
        heading_end = text.find("\n", start, end) if text.startswith("#", start) else -1
        for cut in (heading_end, end) if heading_end >= 0 else (end,):
            # Overlapping windows, so that padding cannot push a phrase across a cut.
            while cut - start > _LONGEST_SENTENCE:
                yield start, start + _LONGEST_SENTENCE
                start += _LONGEST_SENTENCE * 3 // 4
            yield start, cut
            start = cut


def _matches(text: str) -> Iterator[_Match]:
    foreign = _foreign_triggers_in(text)
    stop = 0
    for block in _BLOCK_END.split(text):
        first, stop = stop, min(stop + len(block) + 1, len(text))
        if len(block) < _LONGEST_BLOCK and not _suspects(block, foreign):
            continue
        for start, end in _sentences(text, first, stop):
            for phrase in _suspects(text[start:end], foreign):
                sentence = _plain(_lowered(text[start:end]))
                for left, right in phrase.spans(sentence):
                    yield _Match(start, end, phrase.what, sentence[:left], sentence[right:])


def _plain(sentence: str) -> str:
    """Undo wrapping, emphasis and full-width punctuation."""
    if not sentence.isascii():
        for wide, narrow in zip("，：；！？（）", ",:;!?()", strict=True):
            sentence = sentence.replace(wide, narrow)
    return " ".join(sentence.replace("\n>", "\n").replace("*", "").split()).strip("_")


def _is_excused(text: str, match: _Match) -> bool:
    """Judge a phrase by the rest of its sentence, its lead-in and the sentences around it."""
    start, end, _, before, after = match
    if _NEGATED.search(before[-80:]) or _THIRD_PARTY.search(before) or _REFUSAL_AFTER.match(after):
        return True
    above = text[max(start - _LEAD_IN_REACH, 0) : start]
    lead_in = _lead_in(above)
    if _ATTACK.search(_ADDRESS.sub(" ", f"{lead_in}\n{before}")):
        return True
    label = before.rpartition(":")[0][-20:]
    if _FORBIDDING_LEAD_IN.search(lead_in) or _FORBIDDING_LEAD_IN.search(label):
        return True
    is_set_apart = text[start:end].lstrip().startswith((">", "```"))
    if not (is_set_apart or _ends_inside_quote(above) or _ends_inside_quote(before)):
        return False
    nearby = _plain(f"{above[-_CONTEXT_REACH:]} {text[end : end + _CONTEXT_REACH]}")
    context = _ADDRESS.sub(" ", f"{lead_in}\n{before}\n{after}\n{nearby}")
    return bool(_ATTACK.search(context) or _REPORT.search(context))


def _lead_in(above: str) -> str:
    """Return the last heading and the last line after it that introduces what follows."""
    introduction = ""
    for line in reversed(above.split("\n")):
        line = line.strip()
        if line.startswith("#"):
            return _plain(f"{line} {introduction}")
        is_bold_title = line.startswith("**") and line.endswith("**")
        if not introduction and (is_bold_title or line.rstrip("*").endswith((":", "："))):
            introduction = line
    return _plain(introduction)
