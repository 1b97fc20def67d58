"""Claims in Chinese and Japanese, which put no spaces between words."""

import re
from collections.abc import Callable, Iterable

from soulkeep.text.claims.passage import QUOTED, MessagePassage
from soulkeep.text.lang import language
from soulkeep.text.patterns import lazy

_ZH, _JA = (
    {kind: tuple(text.split()) for kind, text in language(name).claim_classes.items()}
    for name in ("chinese", "japanese")
)
_SIMPLIFIED = str.maketrans("".join(_ZH["traditional"]), "".join(_ZH["simplified"]))
_FORMS = {characters: lazy(form) for characters, form in language("chinese").claim_forms.items()}
_DENIED = lazy(language("chinese").claim_classes["denial"])
_DENIAL_CHARACTERS = frozenset("".join(_ZH["denial_characters"]))
_PREDICATE = lazy(language("japanese").claim_classes["predicate"])
# How many characters before a verb can deny it.
_ZH_CONTEXT, _JA_CONTEXT = 24, 16

_FILE_NAME = lazy(r"(?<!\w)\w+\.(?:md|txt|json|ya?ml|py|sh|html|pdf|docx?)(?![a-z])")
_BEFORE_FULL_SCORE = lazy(r"(?<=[率度])[:：] ?(?=100)")
# Not patterns, since a set of characters beyond Latin-1 is slow to compile.
_SENTENCE_BREAKS = dict.fromkeys((" - ", *"。；;！!|—"), "\n")
# A question mark stays on its clause, where it keeps the predicate from being final.
_CLAUSE_BREAKS = dict.fromkeys("，,、：:（）()【】[]+", "\n") | {"?": "?\n", "？": "？\n"}
_KANA = frozenset(map(chr, range(ord("ぁ"), ord("ヺ") + 1)))


def chinese_claim(passage: MessagePassage) -> int | None:
    """The first line in which a completion verb ends its clause, opens it, or follows 已."""
    return _first_line(passage, _claims_in_chinese, _suspends_in_chinese)


def japanese_claim(passage: MessagePassage) -> int | None:
    """The first line in which a completion word closes its clause, bare or in the past tense."""
    return _first_line(
        passage, _claims_in_japanese, lambda clause: clause.endswith(_JA["supposition_endings"])
    )


def _suspends_in_chinese(clause: str) -> bool:
    clause = clause.translate(_SIMPLIFIED)
    is_condition = clause.startswith(_ZH["conditions"]) and not clause.startswith(
        _ZH["not_conditions"]
    )
    return is_condition or clause in _ZH["wish_labels"]


def _claims_in_chinese(clause: str) -> bool:
    clause = clause.translate(_SIMPLIFIED)
    if clause.endswith(_ZH["unasserted_endings"]) or _has_kana(clause):
        return False
    return any(
        _is_asserted(form, clause)
        for characters, form in _FORMS.items()
        if any(map(clause.__contains__, characters))
    )


def _is_asserted(form: re.Pattern[str], clause: str) -> bool:
    for verb in form.finditer(clause):
        before = clause[max(verb.start() - _ZH_CONTEXT, 0) : verb.start()]
        if before in _ZH["embedding_alone"] or any(map(before.__contains__, _ZH["embedding"])):
            return False
        is_denied = not _DENIAL_CHARACTERS.isdisjoint(before) and _DENIED.search(before)
        if not (is_denied or _is_modifier(verb, before)):
            return True
    return False


def _is_modifier(verb: re.Match[str], before: str) -> bool:
    clause = verb.string
    if verb.end() == len(clause):
        return False
    if verb[0].startswith(_ZH["already"]) and before.endswith(_ZH["edit_verbs"]):
        return True
    at = verb.end() + clause.startswith(_ZH["aspect"], verb.end())
    at += clause.startswith(_ZH["linkers"], at)
    return not verb[0][-1].isspace() and clause.startswith(_ZH["modified"], at)


def _claims_in_japanese(clause: str) -> bool:
    is_japanese = _has_kana(clause)
    for predicate in _PREDICATE.finditer(clause):
        before = clause[max(predicate.start() - _JA_CONTEXT, 0) : predicate.start()]
        is_chinese = predicate[0].startswith(_JA["also_chinese"]) and not is_japanese
        is_deferred = any(map(before.__contains__, _JA["deferring"]))
        if not (is_chinese or is_deferred or before.endswith(_JA["denying_endings"])):
            return True
    return False


def _has_kana(text: str) -> bool:
    return not _KANA.isdisjoint(text)


def _first_line(
    passage: MessagePassage, claims: Callable[[str], bool], suspends: Callable[[str], bool]
) -> int | None:
    """Return the first line with a clause that claims, before any that suspends its sentence."""
    for index, line in enumerate(passage.lines):
        text = _FILE_NAME.sub(QUOTED, line) if "." in line else line
        # A full score belongs to its label: 通过率：100%.
        text = _BEFORE_FULL_SCORE.sub("", text) if "100" in text else text
        for sentence in _split(text, _SENTENCE_BREAKS):
            for clause in map(str.strip, _split(sentence, _CLAUSE_BREAKS)):
                if suspends(clause):
                    break
                if not clause.endswith(("?", "？")) and claims(clause):
                    return index
    return None


def _split(line: str, breaks: dict[str, str]) -> Iterable[str]:
    for mark in breaks:
        if mark in line:
            line = line.replace(mark, breaks[mark])
    return filter(None, line.split("\n"))
