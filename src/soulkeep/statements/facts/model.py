"""A statement with all that says what it is about: its file, headings and parent items."""

import posixpath
from collections.abc import Iterator
from functools import cached_property, lru_cache
from hashlib import blake2b

from soulkeep.statements.blocks import (
    ITEM,
    LEAD_IN_ENDS,
    ROW,
    SENTENCE,
    TABLE_HEAD,
    Block,
    parse,
    without_marker,
)
from soulkeep.statements.document import Document
from soulkeep.statements.facts.reading import ParsedFact, has_date, reading_of, subject_words
from soulkeep.statements.facts.vocabulary import RETIRED
from soulkeep.statements.outline import HEADING
from soulkeep.statements.statements import masked_passage, sentence_texts
from soulkeep.text.fold import statement_key
from soulkeep.text.json_validity import load_state
from soulkeep.text.patterns import lazy
from soulkeep.text.secrets import mask

# These hold facts about anything. Any other file's name, as in people/ada.md, is a subject.
_GENERAL_FILES = frozenset(
    "memory user human soul persona identity agents claude gemini tools now learnings "
    "session-state personality heartbeat".split()
)
_KEY_BREAK = lazy(r"(?<=[a-z])(?=[A-Z])|[_-]")
_SENTENCE_WORDS = 3
_DEEPEST = 8
_LABEL_LENGTH = 200


class Fact:
    """One statement. `context` is the headings and parent items above it, outermost first."""

    def __init__(
        self,
        text: str,
        path: str = "",
        line: int = 0,
        context: tuple[str, ...] = (),
        form: str = ITEM,
    ) -> None:
        self.text, self.path, self.line, self.context, self.form = text, path, line, context, form

    def __repr__(self) -> str:
        return f"Fact({self.text!r}, {self.path!r}, {self.line}, {self.context})"

    @cached_property
    def reading(self) -> ParsedFact:
        return reading_of(self.text)

    @cached_property
    def place(self) -> frozenset[str]:
        """The words of its file's name and its context that name a subject."""
        return _subjects(self.path, self.context)

    @cached_property
    def scope(self) -> frozenset[str]:
        """Those of them that it does not have itself."""
        return self.place - self.reading.topics

    @cached_property
    def is_event(self) -> bool:
        """Whether it has a date of its own, or stands under one."""
        return self.reading.is_event or _is_dated_place(self.path, self.context)

    @cached_property
    def is_live(self) -> bool:
        """Whether it says something, and is not struck out or marked as superseded."""
        says_something = bool(self.reading.topics) and not self.reading.is_retired
        return says_something and not _is_retired_place(self.path, self.context)

    @property
    def is_of_the_agent(self) -> bool:
        """Whether it is in a file that describes the agent itself."""
        return _stem(self.path) in ("identity", "soul", "persona")

    @cached_property
    def digest(self) -> str:
        """Stands for its words, wherever they are and however they are formatted."""
        return blake2b(statement_key(self.text).encode(), digest_size=8).hexdigest()


# All the facts under one heading ask the same.
@lru_cache(maxsize=1024)
def _subjects(path: str, context: tuple[str, ...]) -> frozenset[str]:
    labels = context if _stem(path) in _GENERAL_FILES else (_stem(path), *context)
    return frozenset().union(*map(subject_words, labels))


@lru_cache(maxsize=1024)
def _is_retired_place(path: str, context: tuple[str, ...]) -> bool:
    labels = (_stem(path).replace("-", " "), *context)
    return any(RETIRED in reading_of(label).kinds for label in labels)


@lru_cache(maxsize=1024)
def _is_dated_place(path: str, context: tuple[str, ...]) -> bool:
    return any(map(has_date, (path, *context)))


@lru_cache(maxsize=256)
def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def facts_in(text: str, path: str = "") -> list[Fact]:
    """The facts of a Markdown or JSON file, with secrets masked. Code and labels are none."""
    if path.endswith(".json"):
        return _state_facts(text, path)
    blocks = parse(text)
    title = next((block for block in blocks if block.kind == HEADING), None)
    contexts: dict[Block | None, tuple[str, ...]] = {None: ()}
    for block in blocks:
        if (parent := block.parent) and parent not in contexts:
            label = parent.title if parent.kind == HEADING else text[parent.start : parent.end]
            is_title = parent is title and parent.level == 1
            own = () if is_title else (masked_passage(without_marker(label))[:_LABEL_LENGTH],)
            contexts[parent] = (*contexts[parent.parent], *own)[-_DEEPEST:]
    facts: list[Fact] = []
    at, opening = 0, None
    for statement in Document(text).content:
        while at + 1 < len(blocks) and blocks[at + 1].line <= statement.line:
            at, opening = at + 1, None
        block = blocks[at]
        if statement.form not in (ITEM, ROW, SENTENCE) or block.kind == TABLE_HEAD:
            continue
        # A later sentence of a paragraph can be about what the first one named.
        context = contexts[block.parent] + ((opening[:_LABEL_LENGTH],) if opening else ())
        opening = opening or statement.text
        if not statement.text.endswith(LEAD_IN_ENDS):
            facts.append(Fact(statement.text, path, statement.line, context, statement.form))
    return facts


def _state_facts(text: str, path: str) -> list[Fact]:
    facts, position, line = [], 0, 1
    for keys, value in _leaves(load_state(text), ()):
        if (found := text.find(f'"{keys[-1]}"', position)) >= 0:
            position, line = found, line + text.count("\n", position, found)
        labels = [_KEY_BREAK.sub(" ", key) for key in keys]
        said = " ".join(value.split())
        if len(reading_of(said).frame) >= _SENTENCE_WORDS:
            texts = sentence_texts(mask(said))
            facts += [Fact(sentence, path, line, tuple(labels[:-1])) for sentence in texts]
        elif said:
            facts.append(Fact(mask(f"{labels[-1]}: {said}"), path, line, tuple(labels[:-1])))
    return facts


def _leaves(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if len(keys) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            # Each object of a list is a thing of its own, and so is each single word.
            is_sentence = isinstance(inner, str) and len(reading_of(inner).frame) >= _SENTENCE_WORDS
            yield from _leaves(inner, keys if is_sentence else (*keys, f"item {at}"))
    elif keys and value is not None:
        yield keys, str(value)
