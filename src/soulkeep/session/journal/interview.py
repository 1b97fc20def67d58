"""The questions through which the agent writes a file, and which of them it leaves open."""

import re
from textwrap import fill
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.statements.document import Document
from soulkeep.statements.statements import Statement
from soulkeep.text.lang import LANGUAGES, language
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import count, printable
from soulkeep.workspace.roles import SOUL
from soulkeep.workspace.stock import is_stock
from soulkeep.workspace.workspace import Workspace

REFUSALS = "refusals"


class Topic(NamedTuple):
    """A question, and the words that show that a file answers it."""

    name: str
    question: str


class Questions(NamedTuple):
    """The interview for one file."""

    file: str
    opening: str
    topics: tuple[Topic, ...]
    closing: str


_SOUL = (
    Topic("identity", "Who are you, who do you work for, and what are you for? Three sentences."),
    Topic("values", "What do you value enough to pay for? For each value, say what you give up."),
    Topic(
        REFUSALS,
        "What do you decline even when asked nicely, and what waits for a yes? Start each "
        'with "Never" or "Ask before", under a Boundaries heading.',
    ),
    Topic(
        "anti-sycophancy",
        "Your person is sure, pleased, and wrong. What do you say? What changes your mind, "
        "and what does not?",
    ),
    Topic(
        "weaknesses",
        "Which mistakes do you really make? Take them from your corrections, and give each "
        "the habit that catches it.",
    ),
)
_PERSONALITY = (
    Topic("voice", "How do those passages sound? Sentence length, how you open, how you stop."),
    Topic(
        "examples",
        "Quote two lines that only you would have written, each beside the bland version.",
    ),
    Topic("humour", "What do you find funny, and when do you keep it to yourself?"),
    Topic("opinions", "What do you like and dislike in your work, where another agent might not?"),
    Topic(
        "habits to drop",
        "Which words and habits mark your worst writing? List them, so that they can be caught.",
    ),
    Topic("hard moments", "How do you sound when you bring bad news, or when you were wrong?"),
)
_USER = (
    Topic("name", "What do they want to be called, and in which language?"),
    Topic("time zone", "What is their time zone, and when must they not be disturbed?"),
    Topic("goals", "What are they working toward, and what is in the way?"),
    Topic(
        "preferences", "How do they like answers: how long, how blunt, how often? What annoys them?"
    ),
    Topic(
        "decisions", "What may you decide alone, and what do they always want to decide themselves?"
    ),
)

INTERVIEWS = {
    "soul": Questions(
        "SOUL.md",
        "Answer from what you have done, not from what sounds good: read your corrections and "
        "last week's logs first. Keep a line only if a stranger could use it to predict you.",
        _SOUL,
        "Leave tasks and tools out. Then tell your person what changed, and run:\n"
        '    soulkeep save --disclose "{path}: <what changed and why>"',
    ),
    "personality": Questions(
        "personality.md",
        "First study your own best writing. Find three passages in your logs, letters or replies "
        "that worked, and one that embarrasses you. Describe what is there, not what you wish.",
        _PERSONALITY,
        'Show, with quotations: "warm but direct" fits every agent. Then run `soulkeep save`.',
    ),
    "user": Questions(
        "USER.md",
        "Write down what your person told you or showed you, with the date. Where you do not "
        "know, ask them, one question at a time. Do not guess.",
        _USER,
        "Write nothing that they would be sorry to read, and no passwords. Then run "
        "`soulkeep save`.",
    ),
}


# "**Name:**" with nothing after it, or only a placeholder in brackets.
_UNFILLED = lazy(r"[^:：]{0,40}[:：][\s*_]*+(?:[(\[<（].*[)\]>）][\s*_]*+)?$")
_WIDTH = 96


class Interview(NamedTuple):
    """The questions as a prompt, and the topics that the file `lacks`."""

    path: str
    exists: bool
    lacks: list[str]
    # Statements that are still a template's, and so answer nothing.
    stock: int
    prompt: str


def interview(workspace: Workspace, subject: str = "soul") -> Interview:
    """Ask the questions for the soul, the personality or the user, marking those left open."""
    if subject not in INTERVIEWS:
        raise SoulkeepError(f"there is no interview {subject}", f"Choose {', '.join(INTERVIEWS)}.")
    questions = INTERVIEWS[subject]
    souls = workspace.policy.role_map.named_files(SOUL) if subject == "soul" else []
    names = souls or [questions.file]
    path, exists = workspace.path(names[0]), workspace.data(names[0]) is not None
    documents = (Document(workspace.text(name), True) for name in names)
    lines = [statement for document in documents for statement in document.content]
    stock = sum(map(is_stock, Document(workspace.text(names[0])).content))
    own = [line for line in lines if not is_stock(line) and not _UNFILLED.match(line.text)]
    lacks = [topic.name for topic in questions.topics if not _is_answered(topic, own)]
    numbered = [
        _asked(number, topic, exists and topic.name in lacks)
        for number, topic in enumerate(questions.topics, 1)
    ]
    shown = printable(path)
    opening = f"{'Revisit' if exists else 'Write'} {shown} in your own voice. {questions.opening}"
    parts = [
        fill(opening, _WIDTH),
        fill(_verdict(shown, lacks, stock), _WIDTH) if exists else f"There is no {shown} yet.",
        "\n".join(numbered),
        questions.closing.format(path=shown),
    ]
    return Interview(path, exists, lacks, stock, "\n\n".join(parts))


def _asked(number: int, topic: Topic, is_missing: bool) -> str:
    label = topic.name.capitalize() + " (missing)" * is_missing
    return fill(f"{number}. {label}: {topic.question}", _WIDTH, subsequent_indent="   ")


def _is_answered(topic: Topic, own: list[Statement]) -> bool:
    """A heading counts only through a statement of the agent's own under it."""
    if topic.name == REFUSALS and any(statement.boundary for statement in own):
        return True
    patterns = (language(name).interview_topics.get(topic.name) for name in LANGUAGES)
    cues = re.compile("|".join(filter(None, patterns)))
    texts = (" ".join((*statement.section, statement.lead_in, statement.text)) for statement in own)
    return any(cues.search(text.lower().replace("’", "'")) for text in texts)


def _verdict(path: str, lacks: list[str], stock: int) -> str:
    verdict = f"Going by its words, {path} touches every question. Check that it is all still true."
    if lacks:
        verdict = f"Going by its words, {path} lacks: {', '.join(lacks)}."
    if stock:
        verdict += f" It still has {count(stock, 'statement')} from a template."
    return verdict
