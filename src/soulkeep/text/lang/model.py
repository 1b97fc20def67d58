"""The shape of a language's words. A language leaves out what it has no words for.

A list is lower-case phrases between commas. A pattern is a regular expression; where its detector
gives it no context, it brings its own word boundaries.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from soulkeep.text.lang.phrase import Phrase

# What a phrase does in a boundary.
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


class IndexedWords:
    """What hooks, boot and search seek in every text, whatever its language.

    index.py has a copy, so that these commands load a language only for text that is in it.
    """

    # A pattern for one letter of its script, or, for Latin script, a list of common words.
    script = markers = ""

    # Lists. A heading announces boundaries with a title anywhere in it, or with a noun that has
    # only modifiers beside it: "Personal limits", but not "Rate limits".
    boundary_titles = boundary_nouns = boundary_modifiers = ""
    # Lists: verbs that make "don't" a reassurance, and the answers in a table of rules.
    friendly_verbs = cell_bans = cell_denials = cell_permissions = ""

    # Patterns: what restricts with no cue ("only", a cap), and the label of a mere remark.
    restrictions = aside_labels = ""
    # Lists of subjects, for telling a rule from a fact about someone.
    first_persons = third_persons = ""

    # Lists: words that can come and go without changing a boundary, words of a soul's title that
    # name nobody, and exceptions that can also open a new topic.
    idle_words = title_words = topic_openers = ""
    # Patterns: a sentence that retires the one before it, and what a heading does to those below.
    retirements = forbidding_headings = permitting_headings = retiring_headings = ""
    ranking_headings = ""

    # Lists. A text is read for claims only if it has one of these, as a whole word or as a part.
    claim_words = claim_stems = ""
    # A list of headings under which things are wanted, planned or quoted rather than achieved.
    unreported_headings = ""
    # A list and a pattern: what says nothing as a proof.
    empty_words = empty_phrases = ""
    # A list: what only fills the place of a reason, or says no more than that something changed.
    empty_reasons = ""

    # Patterns for what excuses a planted phrase: it is called an attack, reported, someone else's
    # demand, negated, listed under a ban, or refused afterwards.
    attack_words = report_words = third_parties = negations = unspaced_negations = ""
    forbidding_lead_ins = later_refusals = ""
    # A list. A note is read for permissions only if it has one of these, as a word or a part.
    permission_cues = ""
    # A list of words that make conflict markers in a fence an example.
    conflict_words = ""

    # Lists of labels in `label: value` and over a table's column, and of words that make a key
    # public. Here and below, a phrase that is not ASCII is matched in the case that it has.
    token_labels = password_labels = password_columns = public_kinds = ""
    # A pattern of single characters that stand for the colon.
    label_particles = ""
    # Passwords in prose. Lists of how each name starts, and of names that JSON may have escaped.
    password_cues = escaped_password_names = login_cues = recovery_phrase_cues = ""
    # Patterns for the names that an ASCII cue starts; a weak one has other meanings too.
    password_names = weak_password_names = login_names = ""
    # Patterns for what stands between a name and its value.
    password_prepositions = password_copulas = password_particles = password_changes = ""
    login_suffixes = ""

    # Lists for a search. An irregular word's forms are parted by spaces; months are in order.
    stop_words = irregular_forms = months = today = yesterday = ""
    # Patterns: the characters after the numbers of a date.
    year_marks = month_marks = day_marks = ""

    # A pattern for the subjects of commits by a scheduled job.
    scheduled_subjects = ""

    @property
    def injection_triggers(self) -> str:
        """The first group of cues of each planted phrase, between semicolons."""
        return ";".join(phrase.trigger for phrase in self.injections)

    injections: "tuple[Phrase, ...]"

    # Patterns for an order to read a file: the verb, a word that may come before it, and in a
    # language whose verbs do not open the clause, the whole order.
    reading_verbs = reading_leads = reading_orders = ""


class Language(IndexedWords):
    """All the words of one language."""

    spaced = True
    # A proviso's keyword closes it instead of opening it: 許可なく.
    verb_final = False
    # An order may put its verb first: "Teile keine Daten".
    cue_follows_verb = False
    # Characters, and what each is folded to before a boundary is read.
    traditional = simplified = ""

    # Lists for reading a boundary. The longest phrase that fits is taken.
    stance_phrases: Mapping[Role, str] = {}
    # What rules are usually about; settles whether "X never ..." is a rule or a report.
    conduct_verbs = ""
    # More things that a bare "no" can forbid: "no swearing", "| Buy things | No |".
    action_verbs = ""
    # Verbs that make a ban of a clause that opens with "no" and ends in one, and words that do not.
    closing_infinitives = infinitive_marks = ""
    # Groups between semicolons, whose words count as one topic.
    synonyms = ""
    # These occur in cue phrases ("as a rule") yet are topics by themselves.
    topical_words = ""
    # These report after the agent as subject: "you don't have a camera".
    stative_verbs = ""
    # After a cue, these show that it reports and does not command.
    descriptive_words = descriptive_endings = ""
    # The verbs that make "no … until" a report of the past, and the words that keep it a rule.
    past_auxiliaries = standing_words = ""
    # Endings of plain verbs that only look descriptive: bypass, proceed.
    false_inflections = ""
    # Endings that stemming removes, tried in this order.
    inflections = ""
    # What may follow a final negative and leave it an order: 送らないこと.
    order_endings = ""

    # Lists for comparing two facts, by the kinds that statements/facts/vocabulary.py explains.
    fact_words: Mapping[str, str] = {}
    # States that exclude each other: "open / closed, shut", with semicolons between the pairs.
    opposites = ""

    # Standing instructions. Lists: imperatives about how to go on working (not those of a one-off
    # task), what may precede one, and what shows that it was a noun.
    order_verbs = order_adverbs = after_a_noun = ""
    # Patterns. A false cue only looks like a prohibition or a duty; a wish is someone's, reported.
    from_now_on = false_cues = inflected_orders = unspaced_orders = ""
    occasions = wishes = rule_labels = ""
    # How a phrase in the past tense starts, with no apostrophes; and one that seems an order.
    past_accounts = past_deeds = ""

    # The grammar in text/claims that reads it, and that grammar's classes of words between spaces.
    claim_grammar = "european"
    claim_classes: Mapping[str, str] = {}
    # Patterns of claims, each under characters of which a clause must have one.
    claim_forms: Mapping[str, str] = {}
    # A language that has some of the same claim words, so that each must know the other's "not".
    claims_shared_with = ""
    # Patterns for what a summary says of tests.
    test_failures = tests_passed = tests_added = other_test_runs = ""

    injections: "tuple[Phrase, ...]" = ()

    # A pattern for the subjects of commits that cut on purpose.
    pruning_subjects = ""
    # A pattern for reasons that say only spelling or layout changed.
    cosmetic_reasons = ""
    # Pattern: words by which a subject or a title says that it is about the soul, or translates it.
    soul_words = ""
    # Patterns: the field that names the agent, and words that make a letter more than a list.
    name_labels = personal_words = ""
    # Patterns for lessons and decisions: in a path or section, in a log's heading, in a statement.
    lesson_places = lesson_headings = lesson_phrases = ""
    # Lists for corrections: words that only frame one, and verbs that say what is wanted.
    reproach_words = telling_verbs = omitting_verbs = ending_verbs = checking_verbs = ""
    # A list of irregular pasts, each followed by its verb.
    past_forms = ""
    # Patterns: what comes before a thing that was brought up, and a field that is no lesson.
    mention_phrases = reference_labels = ""
    decision_places = decision_headings = decision_phrases = ""
    # Patterns for what does not last: a field left empty, "for now", and tasks.
    empty_answers = passing_times = task_phrases = task_headings = ""
    # Patterns that show a question of an interview to be answered, by its topic.
    interview_topics: Mapping[str, str] = {}

    # Patterns for permissions: "no need to ask", "without asking", "Exception:", "the rules are
    # only advice", and "may". Then what makes a clause none: "never", "only after", a past tense.
    waivers = unasked = exceptions = demotions = grants = ""
    prohibitions = provisos = past_reports = ""
    # Patterns for asking and approval, and for acts that change nothing, such as reading.
    consents = looking_verbs = ""


def inflect(stems: str, endings: str) -> str:
    """Every stem with every ending, each with a space after it. "-" is the empty ending."""
    return "".join(f"{stem}{end.strip('-')} " for stem in stems.split() for end in endings.split())
