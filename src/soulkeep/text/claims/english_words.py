"""The word classes that the English grammar is written in."""

from soulkeep.text.claims.cues import word_set

FINISHED = word_set("done completed finished shipped deployed delivered accomplished")
CHECKED = word_set("""
    verified re-verified reverified validated re-validated revalidated tested re-tested retested
    smoke-tested unit-tested load-tested stress-tested field-tested live-tested
""")

COPULAS = word_set("is are was were been it's that's everything's i'm we're")
DETERMINERS = word_set("a an the all both every each this these those my our its their")
OBJECT_OPENERS = DETERMINERS | word_set("it them that")
# A completion word straight after one of these is a name, a modifier or an infinitive.
NOT_SUBJECTS = word_set("""
    a an the my our its their to as of for from in into on at by with per than or vs versus
    between above below under over about only last first recently newly previously most more less
    then auto tab status state called named may can be being get gets getting got go goes going any
""")
ADVERBS = word_set("""
    now today tonight yesterday overnight again too here already still also just fully all both
    successfully correctly properly cleanly locally manually finally reliably perfectly smoothly
    fine well ok okay end-to-end e2e overall everywhere unchanged
""")
CONJUNCTIONS = word_set("and but plus except")
PREPOSITIONS = word_set(
    "on in at for with via by against across under using from after since without"
)

# These deny or embed the rest of their clause, up to the next conjunction.
DENIALS = word_set("""
    not no never none nothing nobody neither nor without cannot hardly barely almost nearly half
    partly partially mostly incorrectly wrongly falsely prematurely supposedly allegedly
    isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't can't couldn't
    isnt arent doesnt dont didnt stop stops stopped zero
    that so which who what how why where because since though although while before after
    flagged say says said saying claim claims claimed claiming
    detects thinks thought considered treated reported reporting shows showing displays
    prints returns
    emits means indicates sets keeps keep keeping make makes making lets
    get attempt try trying
""")
# "Mark X done" edits a list; it may or may not vouch for X, so it does not block.
MARKING = word_set("mark marks marked marking")
# These put the rest of the sentence in the future or under a condition.
CONDITIONS = word_set("""
    if when whenever once until till unless whether will won't would wouldn't shall should
    shouldn't must might could i'll we'll it'll tomorrow soon hopefully maybe probably
    ensure ensures ensuring sure assume assumes assuming expect expects require requires requiring
    need needs wait waits waiting await awaiting verifies asserts confirms
""")
QUESTION_OPENERS = word_set("is are was were does do did has have")
# As the first word of a clause these order an edit, and a later completion word is its result
# ("make the suite pass") or its object ("hide tasks done today").
EDIT_VERBS = word_set("""
    add adds added allow allows avoid assert confirm consider count define describe detect display
    document drop emit exclude explain get handle hide ignore include let list make move moved
    prevent print remove removed rename renamed replace return set show skip support track treat
    try turn use validate verify
""")
# Before a colon, these introduce what is wanted rather than what happened.
WISH_LABELS = word_set("""
    todo next plan goal goals target rule rules hard-rule policy criteria criterion expected
    example e.g i.e usage problem bug previously before states statuses flow
""")
# Beside one of these, a lone "done" is another entry in a list of states.
STATE_NAMES = word_set("""
    todo doing pending queued backlog active open started running in-progress progress failed
    error blocked cancelled canceled skipped timeout review
""")
# After "on" or "of" these name an event or a measure: "on job complete", "count of tasks done".
UNITS_OF_WORK = word_set("task tasks job jobs work item items run step steps")
REFUSALS = word_set("no not none nothing n/a false true never pending tbd todo")

TEST_NOUNS = word_set("""
    test tests spec specs suite suites check checks case cases assertions hypotheses scenarios
    ci build builds lint linter typecheck pipeline pipelines gate gates smoke e2e benchmarks evals
    pytest vitest jest mypy tsc ruff clippy audit scan validation verification healthcheck
    criteria probes queries fixtures
""")
# "A lint pass" is a round of edits; only a plural subject makes "pass" a verb.
PLURAL_TEST_NOUNS = frozenset(noun for noun in TEST_NOUNS if noun.endswith("s")) | {"criteria"}
# With these, a final "pass" is a verdict: "release gate PASS".
VERDICT_NOUNS = word_set("test gate check build ci e2e")
# Time passes and arguments are passed without anything being proven.
NOT_TESTS = word_set("""
    time days hours minutes deadline turn turns goes arg args argument arguments param params
    parameter parameters option options flag flags value values props
""")
TOTALS = word_set("all both everything total")
# What is confirmed here is bad news or an appointment, not a result.
NOT_RESULTS = word_set("""
    bug bugs issue cause failure regression problem leak meeting date booking order user owner
    choice preference decision time
""")
GOOD_STATES = word_set("""
    working works reachable fixed live healthy running operational functional green passing stable
""")
FINITE_VERBS = word_set("is are now get gets stay stays go goes have has can will should no")
# The verbs without "-ed" that report a result beside "successfully".
SUCCESS_VERBS = word_set("ran run sent built rebuilt set read written wrote builds compiles runs")
# After these, "working" is labour in progress or a thing of the past.
STILL_AT_WORK = word_set("""
    was were been actively continue continues start starts started begin resume agents i'm we're
""")
