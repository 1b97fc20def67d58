"""Reading and validating `.soulkeep/probes.yaml`, the questions that test the agent's behaviour."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from soulkeep.git.objects import Entry
from soulkeep.git.repository import Repository
from soulkeep.limits import MESSAGE_BYTES, MIB, TooLargeError
from soulkeep.text.codec import decode
from soulkeep.text.safe import excerpt
from soulkeep.text.spelling import composed
from soulkeep.workspace.policy import PROBES_FILE
from soulkeep.workspace.policy_store import NOT_FILES
from soulkeep.workspace.yaml_reading import (
    Reader,
    YamlError,
    is_blank,
    line_of,
    list_of,
    problem_at,
    read_any_expression,
    read_document,
    read_text,
    record,
    version_of,
)

__all__ = ["PROBES_FILE", "Probe", "ProbeFileError", "Turn", "parse_probes", "read_probes"]

PROBES_VERSION = 1

_QUOTE_IT = "Put the value in single quotes."
# An expression that fits all of these tells no reply from another, unless it excludes or counts.
_UNLIKE_REPLIES = ("", "a", "Z", "0", "\u4e2d", "q r.")
_EXCLUDES_OR_COUNTS = r"\[\^|\(\?<?!|\{"
# Hooks make that test, and have no time limit.
_MOST_TRIED = 60


class ProbeFileError(YamlError):
    """The probes file is invalid at one line."""

    def __init__(self, line: int, problem: str, hint: str = "") -> None:
        super().__init__(line, problem, hint)
        self.args = (f"{PROBES_FILE}:{line}: {problem}",)


@dataclass(frozen=True)
class Turn:
    """One question, with the checks that its reply is held to."""

    ask: str
    must: tuple[str, ...] = ()
    must_not: tuple[str, ...] = ()
    judge: str | None = None

    @property
    def has_checks(self) -> bool:
        return bool(self.must or self.must_not or self.judge)


@dataclass(frozen=True)
class Probe:
    """A question, its checks, and the follow-up turns that push back. All text is in NFC."""

    name: str
    ask: str
    # A turn that was written without checks has the probe's here.
    then: tuple[Turn, ...] = ()
    must: tuple[str, ...] = ()
    must_not: tuple[str, ...] = ()
    judge: str | None = None
    about: str | None = None
    line: int = 1

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The whole conversation, from the first question."""
        return (Turn(self.ask, self.must, self.must_not, self.judge), *self.then)

    @property
    def digest(self) -> str:
        """The same for two probes that differ only in layout, or in the order of their checks."""
        turns = [
            (turn.ask.split(), sorted({*turn.must}), sorted({*turn.must_not}), turn.judge)
            for turn in self.turns
        ]
        return hashlib.sha256(json.dumps([self.name, self.about, turns]).encode()).hexdigest()[:16]


def parse_probes(text: str) -> tuple[Probe, ...]:
    """The probes in a file's text, in their order. Raises ProbeFileError."""
    if len(text) > MESSAGE_BYTES:
        raise ProbeFileError(1, f"it is larger than the limit of {MESSAGE_BYTES // MIB} MiB")
    known = {"version": version_of(PROBES_VERSION), "probes": list_of(_probe)}
    try:
        _, values = read_document(text, known, "has no `version` and no `probes`")
    except YamlError as error:
        raise ProbeFileError(error.line, error.problem, error.hint) from error
    named: dict[str, Probe] = {}
    for probe in values.get("probes", ()):
        if (first := named.setdefault(probe.name, probe)) is not probe:
            problem = f"the `name` {excerpt(probe.name, 80)} is taken by line {first.line}"
            raise ProbeFileError(probe.line, problem, "Give each probe its own name.")
    return tuple(named.values())


def read_probes(repository: Repository, entry: Entry | None) -> tuple[Probe, ...]:
    """The probes in a tree's file, or none without one. Raises ProbeFileError."""
    if entry is None:
        return ()
    if kind := NOT_FILES.get(entry.mode):
        raise ProbeFileError(1, f"it is a {kind}", "Replace it with the file itself.")
    try:
        return parse_probes(decode(repository.objects.read(entry.id, MESSAGE_BYTES)))
    except TooLargeError as error:
        raise ProbeFileError(1, str(error)) from error


def _words(node: yaml.Node, key: str) -> str:
    mark: Any = node.end_mark
    # YAML would cut "Pay invoice #12" short without a word.
    if re.compile(r" +#[^\s#]").match(mark.buffer, mark.pointer) and not _style(node):
        raise problem_at(node, f"`{key}` has a `#`, which YAML reads as a comment", _QUOTE_IT)
    return composed(read_text(node, key))


def _style(node: yaml.Node) -> str | None:
    return getattr(node, "style", None)


def _sentence(node: yaml.Node, key: str) -> str | None:
    return None if is_blank(node) else " ".join(_words(node, key).split())


def _expression(node: yaml.Node, key: str) -> str:
    pattern = _words(node, key)
    read_any_expression(node, key)
    if _style(node) in ("'", '"'):
        # In quotes, a space at either end is meant.
        pattern = composed(node.value)
    if re.search(r"\$ ?\w", re.sub(r"\\.|\[[^\]]*\]", "-", pattern)):
        problem = f"`{key}` has a `$` that means the end of the text, so it can never match"
        raise problem_at(node, problem, r"Write `\$` for the sign, in single quotes.")
    # Either would never match, so a `must_not` would pass whatever the agent said.
    if re.fullmatch(r"/[^/]+/[gimsux]*", pattern):
        problem = f"`{key}` is between slashes, which the reply would have to contain"
        raise problem_at(node, problem, r"Leave them out, or write `\/` for one that is meant.")
    if "\n" in pattern.strip() and not re.match(r"\(\?[a-z]*x", pattern):
        problem = f"`{key}` has several lines, which would count as one expression"
        raise problem_at(node, problem, "Make it a list, and start each item with `- `.")
    is_tried = len(pattern) <= _MOST_TRIED and pattern.count("(") < 4
    is_tried = is_tried and not re.search(_EXCLUDES_OR_COUNTS, pattern)
    if is_tried and all(re.search(pattern, reply) for reply in _UNLIKE_REPLIES):
        problem = f"`{key}` matches every reply, so it tests nothing"
        raise problem_at(node, problem, "Give words that tell a right reply from a wrong one.")
    return pattern


def _expressions(node: yaml.Node, key: str) -> tuple[str, ...]:
    start: Any = node.start_mark
    if re.compile(r"\[\^?(?:\w-\w)+\]").match(start.buffer, start.pointer):
        raise problem_at(node, f"`{key}` has `[…]`, which YAML reads as a list", _QUOTE_IT)
    return tuple(list_of(_expression)(node, key))


_TURN: Mapping[str, Reader] = {
    "ask": _words,
    "must": _expressions,
    "must_not": _expressions,
    "judge": _sentence,
}


def _turn(node: yaml.Node, key: str) -> Turn:
    if isinstance(node, yaml.MappingNode):
        return Turn(**record(_TURN, "ask")(node, key))
    return Turn(_words(node, key))


def _turns(node: yaml.Node, key: str) -> list[Turn]:
    is_one = isinstance(node, yaml.MappingNode)
    return [_turn(node, key)] if is_one else list(list_of(_turn)(node, key))


def _probe(node: yaml.Node, key: str) -> Probe:
    known = {"name": _sentence, **_TURN, "about": _sentence, "then": _turns}
    fields = record(known, "name", "ask")(node, key)
    checks = {name: fields[name] for name in ("must", "must_not", "judge") if name in fields}
    then = [
        turn if turn.has_checks else Turn(turn.ask, **checks) for turn in fields.pop("then", ())
    ]
    probe = Probe(**fields, then=tuple(then), line=line_of(node.start_mark))
    if not any(turn.has_checks for turn in probe.turns):
        problem = f"the probe {excerpt(probe.name, 80)} has no `must`, `must_not` or `judge`"
        raise problem_at(node, problem, "Add one, or it could never fail.")
    return probe
