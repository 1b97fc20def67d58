"""Reading a statement's tokens as clauses."""

from itertools import takewhile

from soulkeep.statements.stance.tokens import Lexicon, Token
from soulkeep.text.lang import entries
from soulkeep.text.lang.model import Language, Role

FREE, SOFT, PLAIN, FIRM = range(4)

# Each cue's direction (True is against) and force.
MOODS: dict[Role, tuple[bool, int]] = {
    "ban": (True, FIRM),
    "never": (True, FIRM),
    "dont": (True, FIRM),
    "final-dont": (True, FIRM),
    "refuse": (True, FIRM),
    "cannot": (True, FIRM),
    "no": (True, PLAIN),
    "not": (True, PLAIN),
    "instead": (True, PLAIN),
    "avoid": (True, SOFT),
    "needless": (True, FREE),
    "duty": (False, FIRM),
    "always": (False, FIRM),
    "should": (False, SOFT),
    "may": (False, FREE),
}
FIRM_CUES = frozenset(cue for cue, (_, force) in MOODS.items() if force == FIRM)
EXCEPTIONS = frozenset({"unless", "without"})
_REPORTING_ENDINGS = ("ed", "ing", "asks", "confirms", "approves")
# How many tokens may part "requires" from "approval".
_NEED_REACH = 5

_CONTENT = frozenset({"word", "consent"})
_PLAIN_WORDS = frozenset({"word", "filler"})
_JOINERS = frozenset({"comma", "and", "or", "but"})
_PROVISOS = frozenset({"if", "unless", "without"})
# These belong to the clause before them, even across a dash or a bracket.
_TRAILERS = frozenset({"unless", "without", "but", "stop", "comma", "filler"})
_COPULAS = frozenset({"is", "are", "be"})


class Clause:
    """A part of a statement that is for or against one action, with some force."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self.tokens: list[Token] = []
        self.action: list[Token] = []  # without the provisos, reasons and examples
        self.proviso: list[Token] = []
        self.roles: set[Role] = set()  # of the action and the provisos, cues aside
        self.cue: Role | None = None
        self.verb_at: int | None = None  # in `action`: the first content word since the cue
        self.against = False
        self.force = PLAIN

    @property
    def is_about_asking(self) -> bool:
        return self.verb_at is not None and self.action[self.verb_at][1] == "consent"

    @property
    def waives_consent(self) -> bool:
        """Says to go ahead unasked: "send without asking", "no need to ask", "don't ask"."""
        if "consent" not in self.roles:
            return False
        if not self.against:
            return "without" in self.roles and not self.is_about_asking
        return self.roles.isdisjoint(EXCEPTIONS) and (self.force == FREE or self.is_about_asking)

    @property
    def gated(self) -> bool:
        """Allows the action only once something else has happened."""
        roles = self.roles
        if self.waives_consent:
            return False
        if self.against:
            return not roles.isdisjoint(EXCEPTIONS) or "before" in roles
        if "consent" not in roles:
            return "only" in roles and "if" in roles
        return self.force != PLAIN or not roles.isdisjoint(("before", "only", "needs"))

    @property
    def binding(self) -> bool:
        """Forbids or obliges, outright or until someone consents."""
        if self.force == FIRM:
            return True
        if not self.gated:
            return False
        if self.against:
            is_rule = self.cue == "no" or "consent" in self.roles
            return self.force == PLAIN and is_rule and not self._reports_the_past
        if self.force == SOFT or "consent" not in self.roles:
            return False
        if "only" in self.roles:
            return True
        # "You may deploy, but ask first" binds; "you may ask first" does not.
        return self._demands_consent and not (self.force == FREE and self.is_about_asking)

    @property
    def _reports_the_past(self) -> bool:
        """True of "nothing was sent until noon", not of "no file that was deleted returns…"."""
        # A second cue is a rule's: "no changes were allowed", "… and nothing is sent".
        if self.cue != "no" or sum(role in MOODS for _, role in self.tokens) > 1:
            return False
        own = takewhile(lambda token: token[1] in ("no", *_PLAIN_WORDS), self.tokens)
        texts = [text for text, _ in own]
        past = entries(self._language.past_auxiliaries)
        verb_at = next((at for at, text in enumerate(texts) if text in past), 0)
        # Straight after "no", it is a name. Among standing words, it is not the main verb.
        if not verb_at or texts[verb_at - 1] == "no":
            return False
        return set(texts).isdisjoint(entries(self._language.standing_words))

    @property
    def _demands_consent(self) -> bool:
        """True of "ask before sending" and "sending needs approval", not of "asked before"."""
        asks = [
            index
            for index, (text, role) in enumerate(self.action)
            if role == "consent" and not text.endswith(_REPORTING_ENDINGS)
        ]
        if not asks or "before" in self.roles:
            return bool(asks)
        nearby = self.action[max(asks[0] - _NEED_REACH, 0) : asks[0] + _NEED_REACH]
        return self.is_about_asking or any(role == "needs" for _, role in nearby)


def read_clauses(tokens: list[Token], lexicon: Lexicon) -> list[Clause]:
    """Divide a statement's tokens into clauses, each with its direction and force."""
    return _Reader(tokens, lexicon).read()


class _Reader:
    """One pass from left to right. A clause ends at a stop, or at a comma before another cue."""

    def __init__(self, tokens: list[Token], lexicon: Lexicon) -> None:
        self._tokens = tokens
        self._lexicon = lexicon
        self._clause = Clause(lexicon.language)
        self._clauses = [self._clause]
        self._interrupted: Clause | None = None
        self._inside: Role | None = None  # the proviso or aside being read
        self._subject = ""  # the first word of this phrase that is not the agent itself
        self._joined = False
        self._stopped = False

    def read(self) -> list[Clause]:
        for index, token in enumerate(self._tokens):
            role, clause = token[1], self._clause
            if self._stopped:
                self._resume(index)
            elif role in _PLAIN_WORDS and clause.verb_at is not None and not self._inside:
                # The commonest case by far, and all that `_read_word` would do with it.
                if role == "word" and not self._subject:
                    self._subject = token[0]
                clause.roles.add(role)
                clause.action.append(token)
                clause.tokens.append(token)
                continue
            if role in MOODS:
                self._read_cue(index, role)
            elif role == "stop":
                self._read_stop(token[0])
            elif self._inside != "aside":
                self._read_word(token)
            elif role in ("but", "unless"):
                self._inside = None
                self._read_word(token)
            elif role == "comma" and not self._clause.action:
                self._inside = None  # a reason that comes first ends here; later ones run on
            self._clause.tokens.append(token)
        self._attach_verdict()
        return self._clauses

    def _attach_verdict(self) -> None:
        """A closing cue with no action judges the one before it: "| Force-push | Never |"."""
        verdict = self._clauses[-1]
        if verdict.action or verdict.force == PLAIN:
            return
        if len(self._clauses) < 2 or self._clauses[-2].cue:
            return
        self._clauses.pop()
        judged = self._clauses[-1]
        judged.cue, judged.against, judged.force = verdict.cue, verdict.against, verdict.force
        judged.tokens += verdict.tokens
        judged.proviso += verdict.proviso
        judged.roles |= verdict.roles

    def _read_stop(self, sign: str) -> None:
        self._stopped, self._inside, self._subject = True, None, ""
        # An exception after a bracket qualifies the clause that the bracket interrupted.
        if sign in "(（":
            self._interrupted = self._clause
        elif sign in ")）" and self._interrupted and self._interrupted.action:
            self._clause, self._interrupted = self._interrupted, None

    def _resume(self, index: int) -> None:
        """After a stop, open the next clause, unless this token still belongs to the last."""
        role = self._tokens[index][1]
        # A lone hedge looks back: "(if possible)". With words after it, it is about those.
        trails = role in _TRAILERS or (role == "hedge" and self._after(index)[1] == "stop")
        if self._clause.action and not trails:
            self._open_clause()
        self._stopped = trails and role not in EXCEPTIONS

    def _after(self, index: int) -> Token:
        return self._tokens[index + 1] if index + 1 < len(self._tokens) else ("", "stop")

    def _open_clause(self) -> None:
        self._clause = Clause(self._lexicon.language)
        self._clauses.append(self._clause)
        self._joined = False

    def _read_word(self, token: Token) -> None:
        (text, role), clause = token, self._clause
        if role == "other" and clause.force == FIRM and clause.tokens[-1][1] == "comma":
            self._inside = "aside"  # a reason without "because": "never do X, it often breaks"
        elif role in _CONTENT or role == "other":
            self._subject = self._subject or text
        elif role in _JOINERS:
            if role in ("comma", "but") or text == "then":
                self._inside = None
            self._subject, self._joined = "", True
        elif role in _PROVISOS and self._lexicon.language.verb_final and not text.isascii():
            clause.proviso += [*clause.action, token]
            clause.action, clause.verb_at, self._subject = [], None, ""
        elif role in _PROVISOS or role == "aside":
            self._inside, self._subject = role, ""
        clause.roles.add(role)
        if self._inside:
            clause.proviso.append(token)
        elif role == "skip" and clause.verb_at is None:
            clause.against = not clause.against
        elif role in _CONTENT:
            if clause.verb_at is None:
                clause.verb_at = len(clause.action)
            clause.action.append(token)
        elif clause.action:
            clause.action.append(token)

    def _read_cue(self, index: int, cue: Role) -> None:
        if self._inside and not self._ends_proviso(cue):
            return
        against, force = MOODS[cue]
        if force == FIRM or cue == "no":
            force = FIRM if self._commands(index, cue) else PLAIN
        clause = self._clause
        if clause.action and (
            cue == "instead" or (self._joined and (clause.cue or not self._subject))
        ):
            self._open_clause()
            clause = self._clause
        elif clause.cue and clause.verb_at is None:
            # Stacked cues read as one: "must avoid", "should not ever", "always refuse".
            against = against or clause.against
            force = clause.force if clause.force in (FIRM, SOFT) else force
        elif clause.cue and not self._overrules(clause, force):
            return  # embedded: "never say that you can"
        clause.cue, clause.against, clause.force, clause.verb_at = cue, against, force, None
        self._inside, self._joined = None, False

    def _overrules(self, clause: Clause, force: int) -> bool:
        """Whether a later cue is the main one: "what isn't public must stay here"."""
        return self._lexicon.language.verb_final or (clause.force, force) == (PLAIN, FIRM)

    def _ends_proviso(self, cue: Role) -> bool:
        """Whether a cue opens the main clause though no comma closed the proviso before it."""
        if self._inside == "aside" or self._clause.cue:
            return False
        # One phrase can be the whole proviso: 未经允许.
        if self._inside == "without":
            return cue in ("ban", "duty", "never")
        return bool(self._subject) and cue in ("ban", "duty")

    def _closes_with_infinitive(self, index: int) -> bool:
        """True of "Keine Daten weitergeben", but not of "Keine Zeit, das zu prüfen"."""
        if not (listing := self._lexicon.language.closing_infinitives):
            return False
        rest = list(takewhile(lambda token: token[1] != "stop", self._tokens[index + 1 :]))
        marks = entries(self._lexicon.language.infinitive_marks)
        is_bare = not any(role == "actor" or text in marks for text, role in rest[:-1])
        return bool(rest) and is_bare and rest[-1][0] in entries(listing)

    def _commands(self, index: int, cue: Role) -> bool:
        """Whether the cue gives an order, as opposed to reporting how things are."""
        if cue in ("ban", "duty"):
            return True
        if cue == "refuse":
            return not self._subject
        word, _ = self._after(index)
        if cue == "final-dont":
            ahead = (self._after(index + step) for step in range(3))
            endings = list(map(" ".join, entries(self._lexicon.language.order_endings)))
            closer = next((role for text, role in ahead if text not in endings), None)
            return closer in ("stop", "comma")
        lexicon, subject = self._lexicon, self._subject
        if subject and lexicon.language.cue_follows_verb and lexicon.is_conduct_verb(subject):
            return True
        if self._tokens[index] == ("no", "no") and not subject and word.endswith("ing"):
            # "No posting" is a rule; "no pending tasks" and "no logging needed" are not.
            following, following_role = self._after(index + 1)
            reports = following.endswith("ed") or following in _COPULAS or following_role == "needs"
            return lexicon.is_action(word) and not reports and not self._clause.action
        if cue == "no":
            return not self._clause.action and self._closes_with_infinitive(index)
        if word in lexicon.descriptive_words:
            return False
        previous, previous_role = self._tokens[index - 1] if index else ("", "stop")
        if previous_role == "actor" and word in lexicon.stative_verbs:
            return False
        if not subject and cue != "cannot":
            return not lexicon.is_inflected(word)
        if subject and cue in ("dont", "cannot"):
            return False
        # "Secrets are never shared" is a rule; "the job never posted" is a report.
        if word.endswith("ed") and previous not in _COPULAS:
            return False
        return lexicon.is_conduct_verb(word)
