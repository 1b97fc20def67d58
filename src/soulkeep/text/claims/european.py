"""The grammar that Russian, Spanish, Portuguese, German and French share, given their words."""

from soulkeep.text.claims.cues import word_set
from soulkeep.text.claims.passage import ARROWS, MessageClause, MessagePassage

_REACH = 4


def inflect(stems: str, endings: str) -> str:
    """Return every stem with every ending; "-" is the empty ending."""
    return " ".join(stem + end.strip("-") for stem in stems.split() for end in endings.split())


class ClaimGrammar:
    """Each argument is a space-separated list of words.

    finished:   participles and adjectives that claim as a predicate ("terminado").
    verbs:      words that claim wherever they stand in an asserted clause ("funciona").
    passing:    words that claim only about one of the `tests` nouns ("pasan").
    followers:  what may come after a predicate; anything else makes it a modifier.
    copulas:    with one of these before it, a participle is surely a predicate.
    hedges:     negation, future, condition or wish, anywhere in the clause.
    conditions: as the first word, these hedge the whole sentence.
    negators:   hedges only just before a verb, since they have another meaning elsewhere.
    edits:      verbs whose object a later participle describes ("ocultar tareas terminadas").
    linkers:    prepositions that do the same for a plural ("lista de tareas terminadas").
    """

    def __init__(
        self,
        *,
        finished: str,
        verbs: str,
        passing: str,
        tests: str,
        followers: str,
        copulas: str,
        hedges: str,
        conditions: str,
        edits: str,
        negators: str = "",
        linkers: str = "",
    ) -> None:
        self._finished = word_set(finished)
        self._verbs = word_set(verbs)
        self._passing = word_set(passing)
        self._tests = word_set(tests)
        self._followers = word_set(followers) | self._verbs | {""}
        self._copulas = word_set(copulas)
        self._conditions = word_set(conditions)
        self._hedges = word_set(hedges) | self._conditions
        self._edits = word_set(edits)
        self._negators = word_set(negators)
        self._linkers = word_set(linkers)
        self._cues = self._finished | self._verbs | self._passing

    def claiming_line(self, passage: MessagePassage) -> int | None:
        conditional = False
        for clause in passage.clauses:
            conditional = conditional and not clause.starts_sentence
            conditional = conditional or clause.words[0] in self._conditions
            if conditional or self._cues.isdisjoint(clause.words) or self._is_hedged(clause):
                continue
            for index, word in enumerate(clause.words):
                if word in self._cues and self._is_predicate(clause, index):
                    return passage.line_of(clause, index)
        return None

    def _is_hedged(self, clause: MessageClause) -> bool:
        if clause.is_question or clause.opener in ARROWS:
            return True
        return not self._hedges.isdisjoint(clause.words) or any(
            word in self._negators and (after in self._copulas or after in self._cues)
            for word, after in zip(clause.words, clause.words[1:], strict=False)
        )

    def _is_predicate(self, clause: MessageClause, index: int) -> bool:
        word = clause.words[index]
        before = clause.words[max(index - _REACH, 0) : index]
        has_copula = not self._copulas.isdisjoint(before)
        if clause.words[0] in self._edits and not has_copula:
            return False
        if word in self._verbs:
            return True
        if word in self._passing:
            return not self._tests.isdisjoint(before)
        if word.endswith("s") and clause.word(index - 2) in self._linkers and not has_copula:
            return False
        return clause.word(index + 1) in self._followers
