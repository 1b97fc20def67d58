"""English: a completion word claims when it is the predicate of a plain assertion.

This rules out questions, conditions and denials. `english_predicates` has each word's own test.
"""

from soulkeep.text.claims import english_words as lexicon
from soulkeep.text.claims.english_predicates import PREDICATE_TESTS
from soulkeep.text.claims.passage import ARROWS, MessageClause, MessagePassage


def claiming_line(passage: MessagePassage) -> int | None:
    clauses = passage.clauses
    conditional = marking = False
    for position, clause in enumerate(clauses):
        if clause.starts_sentence or clause.opener == ":":
            conditional = clause.opener == ":" and position > 0 and _is_wish(clauses[position - 1])
            marking = False
        if conditional:
            continue
        has_cue = not PREDICATE_TESTS.keys().isdisjoint(clause.words)
        if marking or not lexicon.MARKING.isdisjoint(clause.words):
            # The list of things marked runs across commas and brackets, up to the state.
            marking = not has_cue
        elif has_cue:
            index = _asserted_word(clause)
            if index is not None and not _is_state_name(clauses, position):
                return passage.line_of(clause, index)
        conditional = not lexicon.CONDITIONS.isdisjoint(clause.words) and _governs_next(clause)
    return None


def _is_wish(label: MessageClause) -> bool:
    last = label.words[-1]
    return last in lexicon.WISH_LABELS or last in lexicon.CONDITIONS


def _governs_next(clause: MessageClause) -> bool:
    """A leading condition covers the sentence; a trailing one ends with its own clause."""
    return clause.words[0] in lexicon.CONDITIONS or clause.closer == "("


def _asserted_word(clause: MessageClause) -> int | None:
    words = clause.words
    if clause.is_question or words[0] in lexicon.QUESTION_OPENERS or words[0] == "0":
        return None
    denied = False
    for index, word in enumerate(words):
        if word in PREDICATE_TESTS:
            if not denied and PREDICATE_TESTS[word](clause, index):
                return index
        elif word in lexicon.CONDITIONS:
            return None
        elif word in lexicon.CONJUNCTIONS:
            denied = denied and _is_coordinated(clause, index + 1)
        elif word in lexicon.DENIALS or (index == 0 and word in lexicon.EDIT_VERBS):
            denied = denied or clause.word(index - 1) not in ("confirmed", "checked")
    return None


def _is_coordinated(clause: MessageClause, index: int) -> bool:
    """Whether the word shares the denial before it, as in "not built and tested"."""
    return (
        clause.word(index) in PREDICATE_TESTS
        and clause.word(index + 1) not in lexicon.OBJECT_OPENERS
    )


def _is_state_name(clauses: list[MessageClause], position: int) -> bool:
    """Whether a lone word is a value, a tag or a field name, as in "open -> done"."""
    clause = clauses[position]
    if len(clause.words) > 1:
        return clause.closer == "="
    if clause.opener in ARROWS or clause.closer in ARROWS:
        return True
    before = clauses[max(position - 2, 0) : position]
    after = clauses[position + 1 : position + 2]
    if clause.opener == "[" and before and after and after[0].opener == "]":
        return True
    if clause.closer == ":" and after and after[0].words[-1] in lexicon.REFUSALS:
        return True
    if clause.closer == ":" and after and after[0].words[0] == "not":
        return True
    return any(len(c.words) == 1 and c.words[0] in lexicon.STATE_NAMES for c in before + after)
