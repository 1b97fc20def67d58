"""For each English completion word, whether it stands as a predicate in its clause.

"Import done" has one. "A done column" has none.
"""

from collections.abc import Callable

from soulkeep.text.claims import english_words as lexicon
from soulkeep.text.claims.cues import word_set
from soulkeep.text.claims.passage import ARROWS, MessageClause

_Test = Callable[[MessageClause, int], bool]

# How far a test looks for a subject or a verb; a bound keeps huge clauses linear.
_REACH = 5
_AFTER_VERB = lexicon.ADVERBS | lexicon.CONJUNCTIONS | {""}
_AFTER_PREDICATE = _AFTER_VERB | lexicon.PREPOSITIONS | {"no"}
_NOTHING = frozenset({""})
_AFTER_CONFIRMED = _NOTHING | word_set("on in via today")
_AFTER_LIVE = _NOTHING | word_set("on at now again")


def _subject_end(clause: MessageClause, index: int) -> int:
    """Return the index of the word before this one, looking past adverbs; -1 at the start."""
    position = index - 1
    while position >= max(index - _REACH, 0) and clause.words[position] in lexicon.ADVERBS:
        position -= 1
    return position


def _is_count(word: str) -> bool:
    return word[:1].isdigit() and word.rstrip("%").replace("/", "").isdigit()


def _is_ratio(word: str) -> bool:
    return "/" in word and _is_count(word)


def _is_plural(word: str) -> bool:
    return word.isalpha() and word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _is_partial(word: str) -> bool:
    return (word.endswith("%") and word != "100%") or word.startswith("0/")


def _is_predicate(clause: MessageClause, index: int, followers: frozenset[str]) -> bool:
    before, after = clause.word(index - 1), clause.word(index + 1)
    is_letter = before == "a" and index > 1 and (not after or after in lexicon.PREPOSITIONS)
    if (before in lexicon.NOT_SUBJECTS and not is_letter) or _is_partial(before):
        return False
    if before in lexicon.UNITS_OF_WORK and clause.word(index - 2) in ("on", "upon", "of"):
        return False
    if after == "and" and clause.word(index + 2) in lexicon.STATE_NAMES:
        return False
    return after in followers or after[:1].isdigit() or after in lexicon.GOOD_STATES


def _opens_report(clause: MessageClause, index: int) -> bool:
    """Whether a participle is a past-tense verb with its subject left out: "shipped the app"."""
    before = clause.word(_subject_end(clause, index))
    after = clause.word(index + 1)
    if before in ("i", "we", "i've", "we've", "have", "has"):
        return True
    if before in ("", "and") and after in lexicon.OBJECT_OPENERS:
        return True
    if before or clause.word(index - 1) in ("all", "both") or clause.opener in ARROWS:
        return False
    if not lexicon.FINITE_VERBS.isdisjoint(clause.words[index + 1 : index + _REACH]):
        return False
    return not _is_plural(after.partition("/")[0]) or clause.word(index + 2)[:1].isdigit()


def _finished(clause: MessageClause, index: int) -> bool:
    word, after = clause.words[index], clause.word(index + 1)
    if clause.opener == "(" and clause.word(index - 1) == "already":
        return False
    # "Sorting is done in SQL" tells how the code behaves.
    has_copula = clause.word(_subject_end(clause, index)) in lexicon.COPULAS
    if has_copula and word == "done" and after in lexicon.PREPOSITIONS:
        return after == "for" or clause.word(index - 1) in ("i'm", "we're", "all")
    if word == "delivered" and index > 0:
        return _is_predicate(clause, index, _AFTER_VERB)
    if word == "done" and index == 0:
        return after in _AFTER_VERB or after in ("with", "for") or after[0].isdigit()
    if word in ("deployed", "shipped") and after == "to":
        return clause.word(index - 1) not in lexicon.NOT_SUBJECTS and not has_copula
    if _is_predicate(clause, index, _AFTER_PREDICATE):
        return True
    return word != "done" and _opens_report(clause, index)


def _complete(clause: MessageClause, index: int) -> bool:
    # With an object ("complete the index") it is an order or an adjective.
    if index == 0 or clause.word(index - 1) in lexicon.CONJUNCTIONS:
        return not clause.word(index + 1)
    return _is_predicate(clause, index, _AFTER_PREDICATE)


def _checked(clause: MessageClause, index: int) -> bool:
    after = clause.word(index + 1)
    # "Tokens are verified on login" tells how the code behaves.
    if clause.word(_subject_end(clause, index)) in ("is", "are") and (
        after in lexicon.PREPOSITIONS or clause.words[index] == "validated"
    ):
        return False
    return (
        _is_predicate(clause, index, _AFTER_PREDICATE)
        or (after == "as" and index > 0)
        or _opens_report(clause, index)
    )


def _confirmed(clause: MessageClause, index: int) -> bool:
    if clause.word(index + 1) in lexicon.GOOD_STATES:
        return True
    before = clause.word(index - 1)
    return (
        index > 0
        and before not in lexicon.NOT_RESULTS
        and _is_predicate(clause, index, _AFTER_CONFIRMED)
    )


def _has_test_subject(clause: MessageClause, index: int) -> bool:
    subject = clause.words[max(index - _REACH, 0) : index]
    if subject and (_is_partial(subject[-1]) or subject[-1] in lexicon.NOT_SUBJECTS):
        return False
    return (
        not lexicon.TEST_NOUNS.isdisjoint(subject)
        or not lexicon.TOTALS.isdisjoint(subject[-2:])
        or any(map(_is_count, subject[-3:]))
    )


def _passed(clause: MessageClause, index: int) -> bool:
    if clause.word(index - 1) in lexicon.NOT_TESTS:
        return False
    if index == 0:
        is_value = len(clause.words) == 1 and clause.opener == ":"
        names_tests = not lexicon.TEST_NOUNS.isdisjoint(clause.words[:_REACH])
        return (clause.word(1) == "all" and names_tests) or (
            is_value and clause.words[0] != "green"
        )
    if _has_test_subject(clause, index):
        return _is_predicate(clause, index, _AFTER_PREDICATE)
    is_active = lexicon.COPULAS.isdisjoint(clause.words[max(index - _REACH, 0) : index])
    return clause.words[index] == "passed" and is_active and _is_predicate(clause, index, _NOTHING)


def _pass(clause: MessageClause, index: int) -> bool:
    before = clause.word(index - 1)
    if before == "100%" or (len(clause.words) == 1 and clause.opener == ":"):
        return True
    if _is_ratio(clause.word(index - 2)) and not _is_partial(clause.word(index - 2)):
        return _is_predicate(clause, index, _AFTER_PREDICATE)
    subject = clause.word(_subject_end(clause, index))
    is_verb = (
        subject in lexicon.PLURAL_TEST_NOUNS
        or before in lexicon.TOTALS
        or (before in lexicon.VERDICT_NOUNS and _is_verdict(clause, index))
        or (before in ("still", "now") and _has_test_subject(clause, index))
        or (
            _is_count(before)
            and (_is_ratio(before) or index > 1)
            and _has_test_subject(clause, index)
        )
    )
    return is_verb and _is_predicate(clause, index, _AFTER_PREDICATE)


def _is_verdict(clause: MessageClause, index: int) -> bool:
    return not clause.word(index + 1) and clause.word(index - 2) not in lexicon.DETERMINERS


def _works(clause: MessageClause, index: int) -> bool:
    after = clause.word(index + 1)
    if after == "as":
        return clause.word(index + 2) in ("expected", "intended", "designed")
    if clause.word(index + 2) == "progress":
        return False
    if after == "end":
        return True
    if index == 0:
        return after in _AFTER_VERB or after in ("on", "with", "in", "across")
    return after not in ("by", "from") and _is_predicate(clause, index, _AFTER_PREDICATE)


def _work(clause: MessageClause, index: int) -> bool:
    """The bare form is nearly always the noun, so it needs an adverb or a plural subject."""
    before = clause.word(index - 1)
    if before in ("all", "both", "now", "still", "commands", "they"):
        return index > 1 and _is_predicate(clause, index, _AFTER_VERB)
    after = clause.word(index + 1)
    return before.endswith("s") and after in ("correctly", "properly", "fine", "again")


def _working(clause: MessageClause, index: int) -> bool:
    before, after = clause.word(_subject_end(clause, index)), clause.word(index + 1)
    if before in lexicon.STILL_AT_WORK:
        return False
    if after in ("as", "end"):
        return _works(clause, index)
    # "Working on X" is the opposite of finished, unless the subject is plainly a thing.
    if after in ("on", "with", "in", "for") and clause.word(index - 1) in ("now", "fully", "all"):
        return bool(before)
    return _is_predicate(clause, index, _AFTER_VERB) and (index > 0 or clause.closer != "")


def _in_service(clause: MessageClause, index: int) -> bool:
    """Tell "the site is live" from the verb in "secrets live on the host"."""
    before = clause.word(index - 1)
    if clause.word(index + 1) in ("in", "under") and before not in lexicon.COPULAS:
        return False
    if before in lexicon.COPULAS or before in ("now", "fully", "went", "all"):
        return _is_predicate(clause, index, _AFTER_PREDICATE)
    return index > 0 and not _is_plural(before) and _is_predicate(clause, index, _AFTER_LIVE)


def _running(clause: MessageClause, index: int) -> bool:
    return clause.word(index - 2) == "up" and clause.word(index - 1) == "and"


def _succeeded(clause: MessageClause, index: int) -> bool:
    return index > 0 and _is_predicate(clause, index, _AFTER_PREDICATE)


def _successfully(clause: MessageClause, index: int) -> bool:
    neighbours = [*clause.words[max(index - 3, 0) : index], clause.word(index + 1)]
    return any(word.endswith("ed") or word in lexicon.SUCCESS_VERBS for word in neighbours)


def _compound(clause: MessageClause, index: int) -> bool:
    return _is_predicate(clause, index, _AFTER_PREDICATE)


PREDICATE_TESTS: dict[str, _Test] = {
    **dict.fromkeys(lexicon.FINISHED, _finished),
    **dict.fromkeys(lexicon.CHECKED, _checked),
    **dict.fromkeys(("passes", "passed", "passing", "green", "succeed", "succeeds"), _passed),
    **dict.fromkeys(("live", "operational", "functional"), _in_service),
    **dict.fromkeys(("succeeded", "successful"), _succeeded),
    **dict.fromkeys(("all-green", "feature-complete", "code-complete"), _compound),
    "complete": _complete,
    "confirmed": _confirmed,
    "pass": _pass,
    "running": _running,
    "successfully": _successfully,
    "work": _work,
    "working": _working,
    "works": _works,
}
