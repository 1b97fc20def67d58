"""Claims in the languages that need only their words, such as Russian, Spanish and German."""

from soulkeep.text.claims.passage import ARROWS, MessageClause, MessagePassage
from soulkeep.text.lang import language

_REACH = 4


class EuropeanGrammar:
    """Finds the claims of a language that has these classes of words.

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

    def __init__(self, name: str) -> None:
        names = filter(None, (name, language(name).claims_shared_with))
        classes = [language(each).claim_classes for each in names]

        def words(kind: str) -> set[str]:
            return {word for each in classes for word in each.get(kind, "").split()}

        self._finished = words("finished")
        self._verbs = words("verbs")
        self._passing = words("passing")
        self._tests = words("tests")
        self._followers = words("followers") | self._verbs | {""}
        self._copulas = words("copulas")
        self._conditions = words("conditions")
        self._hedges = words("hedges") | self._conditions
        self._edits = words("edits")
        self._negators = words("negators")
        self._linkers = words("linkers")
        self._cues = self._finished | self._verbs | self._passing

    def claiming_line(self, passage: MessagePassage) -> int | None:
        """The position of the passage's first line that makes a claim."""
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
