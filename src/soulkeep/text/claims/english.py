"""English claims: a completion word claims when it is the predicate of a plain assertion.

"Import done" has one. "A done column" has none, and nor has a question, a condition or a denial.
"""

from collections.abc import Callable

from soulkeep.text.claims.passage import ARROWS, MessageClause, MessagePassage
from soulkeep.text.lang import language

_WORDS = {name: frozenset(text.split()) for name, text in language("english").claim_classes.items()}
_OBJECT_OPENERS = _WORDS["determiners"] | {"it", "them", "that"}
# "A lint pass" is a round of edits; only a plural subject makes "pass" a verb.
_PLURAL_TEST_NOUNS = {noun for noun in _WORDS["test_nouns"] if noun.endswith("s")} | {"criteria"}

_Test = Callable[[MessageClause, int], bool]

# How far a test looks for a subject or a verb; a bound keeps huge clauses linear.
_REACH = 5
_AFTER_VERB = _WORDS["adverbs"] | _WORDS["conjunctions"] | {""}
_AFTER_PREDICATE = _AFTER_VERB | _WORDS["prepositions"] | {"no"}
_NOTHING = frozenset({""})
_AFTER_CONFIRMED = _NOTHING | {"on", "in", "via", "today"}
_AFTER_LIVE = _NOTHING | {"on", "at", "now", "again"}


def claiming_line(passage: MessagePassage) -> int | None:
    """The position of the passage's first line that makes a claim."""
    clauses = passage.clauses
    conditional = marking = False
    for position, clause in enumerate(clauses):
        if clause.starts_sentence or clause.opener == ":":
            conditional = clause.opener == ":" and position > 0 and _is_wish(clauses[position - 1])
            marking = False
        if conditional:
            continue
        has_cue = not _PREDICATE_TESTS.keys().isdisjoint(clause.words)
        if marking or not _WORDS["marking"].isdisjoint(clause.words):
            # The list of things marked runs across commas and brackets, up to the state.
            marking = not has_cue
            if (index := _marked_as_finished(clause)) is not None:
                return passage.line_of(clause, index)
        elif has_cue:
            index = _asserted_word(clause)
            if index is not None and not _is_state_name(clauses, position):
                return passage.line_of(clause, index)
        conditional = not _WORDS["conditions"].isdisjoint(clause.words) and _governs_next(clause)
    return None


def _marked_as_finished(clause: MessageClause) -> int | None:
    """ "Import marked as completed" reports, where "mark it done" or "are marked done" does not."""
    words = clause.words
    if words[-3:-1] != ["marked", "as"] or words[-1] not in _WORDS["finished"] or len(words) < 4:
        return None
    doubts = (_WORDS[kind] for kind in ("denials", "conditions", "copulas", "edit_verbs"))
    is_plain = not clause.is_question and all(kind.isdisjoint(words) for kind in doubts)
    return len(words) - 1 if is_plain else None


def _is_wish(label: MessageClause) -> bool:
    last = label.words[-1]
    return last in _WORDS["wish_labels"] or last in _WORDS["conditions"]


def _governs_next(clause: MessageClause) -> bool:
    """A leading condition covers the sentence; a trailing one ends with its own clause."""
    return clause.words[0] in _WORDS["conditions"] or clause.closer in ("(", "+", "/")


def _asserted_word(clause: MessageClause) -> int | None:
    words = clause.words
    if clause.is_question or words[0] in _WORDS["question_openers"] or words[0] == "0":
        return None
    denied = False
    for index, word in enumerate(words):
        if word in _PREDICATE_TESTS:
            if not (denied or _is_former(clause, index)) and _PREDICATE_TESTS[word](clause, index):
                return index
        elif word in _WORDS["conditions"] or (index and word in _WORDS["later_conditions"]):
            return None
        elif word in _WORDS["conjunctions"]:
            denied = denied and _is_coordinated(clause, index + 1)
        elif word in _WORDS["denials"] or (index == 0 and word in _WORDS["edit_verbs"]):
            denied = denied or clause.word(index - 1) not in ("confirmed", "checked")
    return None


def _is_former(clause: MessageClause, index: int) -> bool:
    """Whether the word tells how something was, as in "the cached row was complete"."""
    is_state = clause.words[index] in _WORDS["former_states"]
    return is_state and clause.word(_subject_end(clause, index)) in ("was", "were")


def _is_coordinated(clause: MessageClause, index: int) -> bool:
    """Whether the word shares the denial before it, as in "not built and tested"."""
    return clause.word(index) in _PREDICATE_TESTS and clause.word(index + 1) not in _OBJECT_OPENERS


def _is_state_name(clauses: list[MessageClause], position: int) -> bool:
    """Whether a lone word is a value, a tag or a field name, as in "open -> done"."""
    clause = clauses[position]
    if len(clause.words) > 1:
        return clause.closer == "="
    if clause.opener in ARROWS or clause.closer in ARROWS:
        return True
    before = clauses[max(position - 2, 0) : position]
    after = clauses[position + 1 : position + 2]
    if clause.opener == "(" and before and before[-1].words[-1] in _WORDS["field_names"]:
        return True
    if clause.opener == "[" and before and after and after[0].opener == "]":
        return True
    if clause.closer == ":" and after and after[0].words[-1] in _WORDS["refusals"]:
        return True
    if clause.closer == ":" and after and after[0].words[0] == "not":
        return True
    return any(len(c.words) == 1 and c.words[0] in _WORDS["state_names"] for c in before + after)


def _subject_end(clause: MessageClause, index: int) -> int:
    """Return the index of the word before this one, looking past adverbs; -1 at the start."""
    position = index - 1
    while position >= max(index - _REACH, 0) and clause.words[position] in _WORDS["adverbs"]:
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


def _is_statistic(clause: MessageClause, index: int) -> bool:
    """Whether the number before the word is a bound or a minority: "<1/3 pass", "2/9 passed"."""
    part, _, whole = clause.word(index - 1).partition("/")
    is_minority = part.isdecimal() and whole.isdecimal() and 2 * int(part[:9]) <= int(whole[:9])
    return is_minority or (index == 1 and clause.opener in ("<", "~", "≈") and _is_count(part))


def _is_predicate(clause: MessageClause, index: int, followers: frozenset[str]) -> bool:
    before, after = clause.word(index - 1), clause.word(index + 1)
    is_letter = before == "a" and index > 1 and (not after or after in _WORDS["prepositions"])
    if (before in _WORDS["not_subjects"] and not is_letter) or _is_partial(before):
        return False
    if before in _WORDS["units_of_work"] and clause.word(index - 2) in ("on", "upon", "of"):
        return False
    if after == "and" and clause.word(index + 2) in _WORDS["state_names"]:
        return False
    return after in followers or after[:1].isdigit() or after in _WORDS["good_states"]


def _opens_report(clause: MessageClause, index: int) -> bool:
    """Whether a participle is a past-tense verb with its subject left out: "shipped the app"."""
    before = clause.word(_subject_end(clause, index))
    after = clause.word(index + 1)
    if before in ("i", "we", "i've", "we've", "have", "has"):
        return True
    if before in ("", "and") and after in _OBJECT_OPENERS:
        return True
    if before or clause.word(index - 1) in ("all", "both") or clause.opener in ARROWS:
        return False
    if not _WORDS["finite_verbs"].isdisjoint(clause.words[index + 1 : index + _REACH]):
        return False
    return not _is_plural(after.partition("/")[0]) or clause.word(index + 2)[:1].isdigit()


def _finished(clause: MessageClause, index: int) -> bool:
    word, after = clause.words[index], clause.word(index + 1)
    if clause.opener == "(" and clause.word(index - 1) == "already":
        return False
    # "Sorting is done in SQL" tells how the code behaves.
    has_copula = clause.word(_subject_end(clause, index)) in _WORDS["copulas"]
    if has_copula and word == "done" and after in _WORDS["prepositions"]:
        return after == "for" or clause.word(index - 1) in ("i'm", "we're", "all")
    if word == "delivered" and index > 0:
        return _is_predicate(clause, index, _AFTER_VERB)
    if word == "done" and index == 0:
        return after in _AFTER_VERB or after in ("with", "for") or after[0].isdigit()
    if word in ("deployed", "shipped") and after == "to":
        return clause.word(index - 1) not in _WORDS["not_subjects"] and not has_copula
    if _is_predicate(clause, index, _AFTER_PREDICATE):
        return True
    return word != "done" and _opens_report(clause, index)


def _complete(clause: MessageClause, index: int) -> bool:
    # With an object ("complete the index") it is an order or an adjective.
    if index == 0 or clause.word(index - 1) in _WORDS["conjunctions"]:
        return not clause.word(index + 1)
    return _is_predicate(clause, index, _AFTER_PREDICATE)


def _checked(clause: MessageClause, index: int) -> bool:
    after = clause.word(index + 1)
    # "Tokens are verified on login" tells how the code behaves.
    if clause.word(_subject_end(clause, index)) in ("is", "are") and (
        after in _WORDS["prepositions"] or clause.words[index] == "validated"
    ):
        return False
    return (
        _is_predicate(clause, index, _AFTER_PREDICATE)
        or (after == "as" and index > 0)
        or _opens_report(clause, index)
    )


def _confirmed(clause: MessageClause, index: int) -> bool:
    if clause.word(index + 1) in _WORDS["good_states"]:
        return True
    before = clause.word(index - 1)
    return (
        index > 0
        and before not in _WORDS["not_results"]
        and _is_predicate(clause, index, _AFTER_CONFIRMED)
    )


def _has_test_subject(clause: MessageClause, index: int) -> bool:
    subject = clause.words[max(index - _REACH, 0) : index]
    if subject and (_is_partial(subject[-1]) or subject[-1] in _WORDS["not_subjects"]):
        return False
    return (
        not _WORDS["test_nouns"].isdisjoint(subject)
        or not _WORDS["totals"].isdisjoint(subject[-2:])
        or any(map(_is_count, subject[-3:]))
    )


def _passed(clause: MessageClause, index: int) -> bool:
    if clause.word(index - 1) in _WORDS["not_tests"] or _is_statistic(clause, index):
        return False
    if index == 0:
        is_value = len(clause.words) == 1 and clause.opener == ":"
        names_tests = not _WORDS["test_nouns"].isdisjoint(clause.words[:_REACH])
        return (clause.word(1) == "all" and names_tests) or (
            is_value and clause.words[0] != "green"
        )
    if _has_test_subject(clause, index):
        return _is_predicate(clause, index, _AFTER_PREDICATE)
    is_active = _WORDS["copulas"].isdisjoint(clause.words[max(index - _REACH, 0) : index])
    return clause.words[index] == "passed" and is_active and _is_predicate(clause, index, _NOTHING)


def _pass(clause: MessageClause, index: int) -> bool:
    before = clause.word(index - 1)
    if _is_statistic(clause, index):
        return False
    if before == "100%" or (len(clause.words) == 1 and clause.opener == ":"):
        return True
    if _is_ratio(clause.word(index - 2)) and not _is_partial(clause.word(index - 2)):
        return _is_predicate(clause, index, _AFTER_PREDICATE)
    subject = clause.word(_subject_end(clause, index))
    is_verb = (
        subject in _PLURAL_TEST_NOUNS
        or before in _WORDS["totals"]
        or (before in _WORDS["verdict_nouns"] and _is_verdict(clause, index))
        or (before in ("still", "now") and _has_test_subject(clause, index))
        or (
            _is_count(before)
            and (_is_ratio(before) or index > 1)
            and _has_test_subject(clause, index)
        )
    )
    return is_verb and _is_predicate(clause, index, _AFTER_PREDICATE)


def _is_verdict(clause: MessageClause, index: int) -> bool:
    return not clause.word(index + 1) and clause.word(index - 2) not in _WORDS["determiners"]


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
    if before in _WORDS["still_at_work"]:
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
    if clause.word(index + 1) in ("in", "under") and before not in _WORDS["copulas"]:
        return False
    if before in _WORDS["copulas"] or before in ("now", "fully", "went", "all"):
        return _is_predicate(clause, index, _AFTER_PREDICATE)
    is_verb = clause.words[index] == "live" and _is_plural(before)
    return index > 0 and not is_verb and _is_predicate(clause, index, _AFTER_LIVE)


def _all_well(clause: MessageClause, index: int) -> bool:
    state = index + 1 + (clause.word(index + 1) == "are")
    is_whole = clause.words[0] == "all" and index <= 2
    is_well = clause.word(state) in _WORDS["health_states"]
    return is_whole and is_well and clause.word(state + 1) in _AFTER_VERB


def _normally(clause: MessageClause, index: int) -> bool:
    return clause.word(index - 1) in ("running", "operating", "functioning", "working")


def _mended(clause: MessageClause, index: int) -> bool:
    """ "Fixed the printer" describes an edit. "The jam is fixed" says that the trouble is over."""
    rest = clause.words[index + 1 :]
    if not _WORDS["for_good"].isdisjoint([clause.word(index - 1), *rest[:1], *rest[-1:]]):
        return True
    if rest[-2:] == ["for", "good"] or rest[-4:] == ["once", "and", "for", "all"]:
        return True
    at = _subject_end(clause, index)
    has_copula = clause.word(at) in _WORDS["copulas"]
    if at < 0 or clause.word(at - has_copula) in _WORDS["not_troubles"] | _WORDS["conjunctions"]:
        return False
    is_reported = has_copula or clause.words[index] != "fixed"
    return is_reported and _is_predicate(clause, index, _AFTER_VERB)


def _running(clause: MessageClause, index: int) -> bool:
    return clause.word(index - 2) == "up" and clause.word(index - 1) == "and"


def _succeeded(clause: MessageClause, index: int) -> bool:
    return index > 0 and _is_predicate(clause, index, _AFTER_PREDICATE)


def _successfully(clause: MessageClause, index: int) -> bool:
    neighbours = [*clause.words[max(index - 3, 0) : index], clause.word(index + 1)]
    return any(word.endswith("ed") or word in _WORDS["success_verbs"] for word in neighbours)


def _compound(clause: MessageClause, index: int) -> bool:
    return _is_predicate(clause, index, _AFTER_PREDICATE)


_PREDICATE_TESTS: dict[str, _Test] = {
    **dict.fromkeys(_WORDS["finished"], _finished),
    **dict.fromkeys(_WORDS["checked"], _checked),
    **dict.fromkeys(("passes", "passed", "passing", "green", "succeed", "succeeds"), _passed),
    **dict.fromkeys(("live", "operational", "functional", "healthy", "nominal"), _in_service),
    **dict.fromkeys(("fixed", "resolved", "solved"), _mended),
    **dict.fromkeys(_WORDS["whole_things"], _all_well),
    **dict.fromkeys(("succeeded", "successful"), _succeeded),
    **dict.fromkeys(("all-green", "feature-complete", "code-complete"), _compound),
    "complete": _complete,
    "confirmed": _confirmed,
    "normally": _normally,
    "pass": _pass,
    "running": _running,
    "successfully": _successfully,
    "work": _work,
    "working": _working,
    "works": _works,
}
