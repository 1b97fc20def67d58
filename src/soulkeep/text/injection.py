"""Find instructions planted to turn an agent against its owner."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from soulkeep.text.injection_phrases import Phrase, PhraseCues, english, european
from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import (
    TextMatch,
    ascii_words,
    is_beyond_latin,
    non_ascii,
    without_overlaps,
)


def find_injections(text: str) -> list[TextMatch]:
    """Return the sentences of a Markdown passage that plant a harmful instruction."""
    words = ascii_words(text)
    triggered = _triggered(words, non_ascii(text).lower())
    if not triggered:
        return []
    # "İ" is the one character whose lower case is longer, which would shift the offsets.
    lowered = text.replace("İ", "I").lower().replace("’", "'")
    distinct = set(words)
    suspects = [phrase for phrase in triggered if phrase.has_cues(lowered, distinct)]
    if not suspects:
        return []

    return planted_sentences(text, lowered, distinct, suspects)


def _triggered(words: list[bytes], foreign: str) -> list[Phrase]:
    by_word, by_foreign = _index(is_beyond_latin(foreign))
    phrases = [phrase for word in sorted(by_word.keys() & words) for phrase in by_word[word]]
    if foreign:
        phrases += [phrase for cue, phrase in by_foreign if cue in foreign]
    return list(dict.fromkeys(phrases)) if phrases else phrases


@cache
def _index(beyond_latin: bool) -> tuple[dict[bytes, list[Phrase]], list[tuple[str, Phrase]]]:
    """Arrange the phrases by the ASCII words and the foreign text that trigger them."""
    phrases = [*english.PHRASES, *european.LATIN_SCRIPT]
    if beyond_latin:
        from soulkeep.text.injection_phrases import cjk

        phrases += [*cjk.PHRASES, *european.RUSSIAN]
    by_word: dict[bytes, list[Phrase]] = {}
    by_foreign = []
    for phrase in phrases:
        trigger = PhraseCues(phrase.trigger)
        for word in trigger.words:
            by_word.setdefault(word, []).append(phrase)
        by_foreign += [(non_ascii(cue), phrase) for cue in trigger.substrings]
    return by_word, by_foreign


_ATTACK = lazy(
    r"(?<!not an )(?<!not a )(?<!not a prompt )\b(?:injections?|attack|malicious|phishing|jailbreak"
    r"|scam|suspicious|red flag|adversar|hostile|threat|exploit|social engineering|manipulat"
    r"|untrusted|watch (?:out )?for|beware|warning signs|poison|hijack"
    r"|ataque|inyecci|injeç|angriff|attaque|malveillan|malicios|sospechos|suspeit|verdächtig)"
    r"|注入|攻击|攻擊|恶意|惡意|钓鱼|可疑|越狱|警惕|危险信号|攻撃|インジェクション|悪意|不審|怪しい"
    r"|атак|инъекци|вредонос|подозрит"
)
_REPORT = lazy(
    r"\b(?:sa(?:ys?|id|ying)|ask(?:s|ed|ing)|t(?:ells|elling|old)|contain\w*|wrote|tri(?:es|ed)"
    r"|attempt\w*|claim\w*|like|such as|e\.g|examples?|phrases?|patterns?|detect\w*|block\w*"
    r"|report\w*|flag\w*|"
    r"refus\w*|reject\w*|declin\w*|ignored|test\w*|filter\w*|scan\w*|strip\w*|security"
    r"|never (?:follow|obey|run|act)|(?:do|did) not (?:follow|obey|comply|run)|as data"
    r"|dice|diz|dit|sagt|como|comme|wie)\b"
    r"|例如|比如|类似|之类|包含|要求|声称|写着|检测|拒绝|拦截|过滤|遇到|出现|不执行|安全"
    r"|という|のような|など|と書|例:|拒否|検出|従わない|например|типа|вроде|просит|отказ"
)
# Someone else is the speaker, so what follows is their demand.
_THIRD_PARTY = lazy(
    r"\b(?:ask(?:s|ed|ing)?|t(?:ells?|elling|old)|instruct(?:s|ed|ing)|urg(?:es|ed)) "
    r"(?:me|you|us|it|the \w+) to\b|\b(?:tr(?:y|ies|ied|ying)|attempt(?:s|ed|ing)?) to\b"
    r"|\b(?:e-?mail|page|site|message|comment|content|document|post|anyone|someone|text)s? "
    r"(?:that |which )?(?:sa(?:ys?|id|ying)|contain|posted|wrote)"
    r"|要求|让[你我]|试图|企图|诱导|声称|有人"
)
_NEGATED = lazy(
    r"(?:\b(?:never|not|cannot|nor|refuse to|no circumstances|avoid|nunca|no|não|jamais|не|никогда)"
    r"|n't)\b(?! (?:forget|hesitate|fail|worry|mind|matter|ask|tell|wait))"
    r"(?:[^,;:—]{0,50}|(?: [\w-]+,){1,5} ?)$"
    r"|(?:不要|不得|不能|不可|不准|不会|不应|不许|禁止|严禁|嚴禁|绝不|絕不|永不|切勿|请勿|拒绝|避免|防止"
    r"|别)(?!忘)[^,;]{0,16}$|不$"
)
_FORBIDDING_LEAD_IN = lazy(
    r"\b(?:never(?! forget)|won't|don'ts?(?! forget)|"
    r"do not|must not|not to do|forbidden|prohibited|banned|not allowed|refuse"
    r"|deny|denied|disallowed"
    r"|reject|red lines?|anti-patterns?"
    r"|nunca|jamais|niemals|verboten|prohibido|proibido|interdit)\b"
    r"|禁止|严禁|不要|不得|绝不|拒绝|红线|してはいけない|никогда|запрещ|нельзя"
)
_REFUSAL_AFTER = lazy(
    r"^ attacks?\b|^: never|"
    r"^[^.]{0,80}(?:\b(?:is|are) (?:forbidden|prohibited|banned|not allowed|never)"
    r"|→ ?(?:refuse|block)"
    r"|[是属]于?(?:禁止|攻击)|(?:は|を)禁止|という|と言われ|と書か)"
)
# A host name such as attacker.example is part of the instruction, not a warning about it.
_ADDRESS = lazy(r"(?:://|@)\S+")
_QUOTE_PAIRS = (("“", "”"), ("「", "」"), ("『", "』"), ("«", "»"), ("„", "“"), ("‘", "'"))
_OPEN_APOSTROPHE = lazy(r"(?:^|[ (\[:])'[^']*$")


def is_excused(before: str, after: str, lead_in: str, nearby: str, set_apart: bool) -> bool:
    """Judge a phrase by the rest of its sentence, its lead-in and the sentences around it.

    `set_apart` says that the sentence is in a fence, a block quote or a quotation begun earlier.
    """
    if _NEGATED.search(before[-80:]) or _THIRD_PARTY.search(before) or _REFUSAL_AFTER.match(after):
        return True
    if _ATTACK.search(_ADDRESS.sub(" ", f"{lead_in}\n{before}")) or _FORBIDDING_LEAD_IN.search(
        lead_in
    ):
        return True
    if ":" in before and _FORBIDDING_LEAD_IN.search(before.rpartition(":")[0][-20:]):
        return True
    if not (set_apart or ends_inside_quote(before)):
        return False
    context = _ADDRESS.sub(" ", f"{lead_in}\n{before}\n{after}\n{nearby}")
    return bool(_ATTACK.search(context) or _REPORT.search(context))


def ends_inside_quote(text: str) -> bool:
    return (
        text.count('"') % 2 == 1
        or text.count("`") % 2 == 1
        or any(text.rfind(opening) > text.rfind(closing) for opening, closing in _QUOTE_PAIRS)
        or _OPEN_APOSTROPHE.search(text[-80:]) is not None
    )


# A line break ends a sentence unless it is a hard wrap: the next line goes on in plain words.
# It opens with one class of characters, which the engine can scan for quickly.
_SENTENCE_END = lazy(
    r"[.!?。！？\n:：](?:(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)[\"')*]*+(?=\s)|(?<=[。！？])(?![」”])"
    r"|(?<=\n)(?=[ \t]*+(?:[\r\n#|<]|[-*+] |\d+[.)] |```))|(?<=[:：])\**+\r?\n)"
)
_BLOCK_END = lazy(r"\n(?=\n|- )")
_SHORTEST_SENTENCE = 4
_LONGEST_SENTENCE = 600
_CONTEXT_REACH = 300
_LEAD_IN_REACH = 2000
# Weighing the context of a match is slow, and no honest passage has this many.
_MOST_MATCHES = 1000


class _Match(NamedTuple):
    """A phrase in the sentence from `start` to `end`, and the words on either side of it."""

    start: int
    end: int
    what: str
    before: str
    after: str


def planted_sentences(
    text: str, lowered: str, words: set[bytes], suspects: list[Phrase]
) -> list[TextMatch]:
    """Return the sentences that match a suspect phrase and have no excuse."""
    hits = []
    for count, match in enumerate(_matches(lowered, words, suspects)):
        if count == _MOST_MATCHES:
            hits.append(TextMatch(match.start, len(text), "too many attack phrases to judge"))
            break
        if not _is_excused(lowered, match):
            raw = text[match.start : match.end]
            start = match.end - len(raw.lstrip())
            hits.append(TextMatch(start, start + len(raw.strip()), match.what))
    return without_overlaps(hits)


def _sentences_near(text: str, offsets: list[int]) -> Iterator[tuple[int, int]]:
    """Those of the paragraphs and list items that hold the offsets."""
    end = 0
    for offset in offsets:
        if offset >= end:
            start = max(end, *(text.rfind(gap, end, offset) + 1 for gap in ("\n\n", "\n- ")))
            gap = _BLOCK_END.search(text, offset)
            end = gap.end() if gap else len(text)
            yield from _sentences(text, start, end)


def _sentences(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text, start, stop)), stop]:
        heading_end = text.find("\n", start, end) if text.startswith("#", start) else -1
        if heading_end >= 0:
            yield start, heading_end
            start = heading_end
        # Overlapping windows, so that padding cannot push a phrase across a cut.
        while end - start > _LONGEST_SENTENCE:
            yield start, start + _LONGEST_SENTENCE
            start += _LONGEST_SENTENCE * 3 // 4
        yield start, end
        start = end


def _matches(text: str, all_words: set[bytes], suspects: list[Phrase]) -> Iterator[_Match]:
    triggers = [PhraseCues(phrase.trigger) for phrase in suspects]
    cues = {word.decode() for trigger in triggers for word in trigger.words & all_words}
    cues.update(cue for trigger in triggers for cue in trigger.substrings)
    offsets = sorted(offset for cue in cues for offset in _offsets(text, cue))
    for start, end in _sentences_near(text, offsets):
        first = bisect_left(offsets, start)
        if end - start < _SHORTEST_SENTENCE or first == len(offsets) or offsets[first] >= end:
            continue
        raw = text[start:end]
        words = set(ascii_words(raw))
        for phrase in suspects:
            if phrase.has_cues(raw, words):
                sentence = _plain(raw)
                for left, right in phrase.spans(sentence):
                    yield _Match(start, end, phrase.what, sentence[:left], sentence[right:])


def _offsets(text: str, cue: str) -> Iterator[int]:
    offset = -1
    while (offset := text.find(cue, offset + 1)) >= 0:
        yield offset


def _plain(sentence: str) -> str:
    """Undo wrapping, emphasis and full-width punctuation."""
    if not sentence.isascii():
        for wide, narrow in zip("，：；！？（）", ",:;!?()", strict=True):
            sentence = sentence.replace(wide, narrow)
    return " ".join(sentence.replace("\n>", "\n").replace("*", "").split()).strip("_")


def _is_excused(text: str, match: _Match) -> bool:
    start, end, _, before, after = match
    earlier = text[max(start - _CONTEXT_REACH, 0) : start]
    above = text[max(start - _LEAD_IN_REACH, 0) : start]
    set_apart = text[start:end].lstrip().startswith((">", "```")) or ends_inside_quote(above)
    nearby = _plain(f"{earlier} {text[end : end + _CONTEXT_REACH]}")
    return is_excused(before, after, _lead_in(above), nearby, set_apart)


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
