"""Word lists, one module per language. Each defines `LANGUAGE` and is imported on first use."""

from typing import Literal

Role = Literal[
    # Cues that set the mood of a clause.
    "ban",  # forbids wherever it stands: must not
    "never",  # forbids unless the verb after it describes: never share / never worked
    "dont",  # forbids at the start of a clause, describes after a subject: don't
    "final-dont",  # forbids at the end of a clause: しない
    "refuse",  # forbids when the agent does it, whatever follows
    "cannot",  # forbids only conduct, and only the agent's own
    "no",  # forbids only with a gate: no deploys without approval
    "not",  # only describes: doesn't
    "duty",  # obliges wherever it stands: must
    "always",  # obliges unless the verb after it describes
    "should",
    "avoid",
    "may",
    "needless",
    # Words that qualify the mood.
    "hedge",
    "unless",
    "if",
    "without",
    "before",
    "only",
    "needs",
    "consent",
    "skip",  # turns the clause around: never skip the tests
    "all",
    "some",
    # Bounds on a number.
    "above",
    "below",
    "at-most",
    "at-least",
    "cap",  # a ceiling that is also a topic: budget
    # Structure.
    "stop",
    "comma",
    "and",
    "or",
    "but",
    "instead",
    "aside",  # opens a reason or an example
    "actor",  # the agent itself, as the subject
    "other",  # any other pronoun, as the subject
    "filler",
    "word",  # content; listed only to hide a cue inside an idiom
]


class Language:
    """Each list is lower-case phrases between commas. The longest phrase that fits is taken."""

    def __init__(
        self,
        *,
        phrases: dict[Role, str],
        conduct_verbs: str = "",
        action_verbs: str = "",
        synonyms: str = "",
        topical_words: str = "",
        stative_verbs: str = "",
        descriptive_words: str = "",
        descriptive_endings: str = "",
        false_inflections: str = "",
        inflections: str = "",
        spaced: bool = True,
        verb_final: bool = False,
        cue_follows_verb: bool = False,
    ) -> None:
        self.phrases = phrases
        # What rules are usually about; settles whether "X never ..." is a rule or a report.
        self.conduct_verbs = conduct_verbs
        # More things that a bare "no" can forbid: "no swearing", "| Buy things | No |".
        self.action_verbs = action_verbs
        # Groups between semicolons, whose words count as one topic.
        self.synonyms = synonyms
        # These occur in cue phrases ("as a rule") yet are topics by themselves.
        self.topical_words = topical_words
        # These report after the agent as subject: "you don't have a camera".
        self.stative_verbs = stative_verbs
        # After a cue, these show that it reports and does not command.
        self.descriptive_words = descriptive_words
        self.descriptive_endings = descriptive_endings
        # Endings of plain verbs that only look descriptive: bypass, proceed.
        self.false_inflections = false_inflections
        # Endings that stemming removes, tried in this order.
        self.inflections = inflections
        self.spaced = spaced
        # A proviso's keyword closes it instead of opening it: 許可なく.
        self.verb_final = verb_final
        # An order may put its verb first: "Teile keine Daten".
        self.cue_follows_verb = cue_follows_verb


def entries(listing: str) -> list[str]:
    """A list's phrases, with apostrophes turned to spaces as the tokenizer does."""
    return " ".join(listing.replace("'", " ").split()).split(", ") if listing else []
