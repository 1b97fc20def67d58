"""The reviewers. Each is a lens drawn from a published work, in our words, and never a person."""

import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from soulkeep.errors import SoulkeepError
from soulkeep.text.patterns import lazy
from soulkeep.workspace.roles import IDENTITY_ROLES
from soulkeep.workspace.workspace import Workspace


class Persona(NamedTuple):
    """A reviewer: the work that it is drawn from, and what it looks for."""

    name: str
    work: str
    lens: str
    # How much each kind of change calls for it. An owner's persona has none, and always sits.
    calls: Mapping[str, int] = {}


PERSONAS = (
    Persona(
        "hickey",
        'Rich Hickey, "Simple Made Easy" (2011)',
        "Simplicity. Look for separate concerns braided together, state that need not exist, and "
        "whatever was chosen for being near at hand rather than for having one job.",
        {"code": 5, "settings": 2, "identity": 3, "prose": 1},
    ),
    Persona(
        "carmack",
        'John Carmack, "Static Code Analysis" (2011)',
        "Edge cases. Assume that every mistake that can be written has been: absent and empty "
        "values, bounds, error paths, and preconditions that a later edit no longer keeps.",
        {"code": 6, "tests": 3, "data": 2, "settings": 1},
    ),
    Persona(
        "norman",
        'Don Norman, "The Design of Everyday Things" (1988)',
        "Cognitive load. Look for what the user must remember or guess, actions with no feedback, "
        "and designs that invite a slip and give no way back.",
        {"interface": 6, "prose": 4, "identity": 4, "code": 3},
    ),
    Persona(
        "saltzer",
        'Jerome Saltzer and Michael Schroeder, "The Protection of Information in Computer '
        'Systems" (1975)',
        "Security. Look for more privilege than the job needs, defaults that allow, access that "
        "goes unchecked, and safety that rests on nobody knowing how it works.",
        {"access": 7, "identity": 6, "settings": 3},
    ),
    Persona(
        "nygard",
        'Michael Nygard, "Release It!" (2007)',
        "Failure in production. Look for calls with no timeout, retries and results with no "
        "bound, things that fill up, and one fault that can spread to the rest.",
        {"network": 6, "settings": 5},
    ),
    Persona(
        "myers",
        'Glenford Myers, "The Art of Software Testing" (1979)',
        "Tests. A test is there to find errors: look for one that cannot fail, for boundary "
        "values and invalid input left untried, and for a proof that misses the goal.",
        {"tests": 6, "code": 2},
    ),
    Persona(
        "kleppmann",
        'Martin Kleppmann, "Designing Data-Intensive Applications" (2017)',
        "Data. Look for writes that a crash or a second writer can tear, records lost or "
        "doubled, and format changes that old data or old readers will not survive.",
        {"data": 6},
    ),
    Persona(
        "feynman",
        'Richard Feynman, "Cargo Cult Science" (1974)',
        "Self-deception. Look for conclusions that outrun the evidence, figures with no source, "
        "other explanations left out, and the form of a check without its substance.",
        {"prose": 5, "data": 3, "identity": 2, "tests": 2},
    ),
    Persona(
        "orwell",
        'George Orwell, "Politics and the English Language" (1946)',
        "Plain language. Look for vague or inflated wording, stock phrases, and sentences that "
        "hide who does what or can be read two ways.",
        {"prose": 6, "identity": 5, "interface": 2},
    ),
)

_PANEL, _LARGEST_PANEL, _STRONG_CALL = 3, 5, 5
_BY_EXTENSION = {
    extension: kind
    for kind, extensions in {
        "prose": "md txt rst adoc tex org",
        "data": "csv tsv json jsonl sql xml parquet db sqlite",
        "settings": "yaml yml toml ini cfg conf tf service",
        "interface": "html css jsx tsx vue svelte",
    }.items()
    for extension in extensions.split()
}
_TEST = lazy(r"(?:^|[/_.-])(?:tests?|specs?)[/_.-]")
_SIGNS = {
    "access": lazy(r"(?i)passw|secret|credential|\bauth(?!or\b|ors\b)|chmod|sudo|shell=|\beval\("),
    "network": lazy(r"(?i)\b(?:socket|requests\.|urllib|fetch\(|curl |retry|timeout|subprocess)"),
    "data": lazy(r"(?i)\b(?:sqlite|migration|insert into|create table|alter table|json\.dump)"),
}


def known_personas(workspace: Workspace) -> dict[str, Persona]:
    """Map lower-case names to reviewers. An owner's replaces ours of the same name."""
    own = [
        Persona(reviewer["name"], reviewer.get("work", ""), reviewer["lens"])
        for reviewer in workspace.policy.reviewers
    ]
    return {persona.name.lower(): persona for persona in (*PERSONAS, *own)}


def pick_panel(
    workspace: Workspace, changed: Mapping[str, str], named: Sequence[str] = ()
) -> list[Persona]:
    """Return the `named` reviewers, or those that suit the lines `changed` in each file."""
    known = known_personas(workspace)
    if unknown := [name for name in named if name.lower() not in known]:
        raise SoulkeepError(f"no reviewer is named {unknown[0]}", f"There are: {', '.join(known)}.")
    if named:
        return [known[name] for name in dict.fromkeys(map(str.lower, named))]
    kinds = Counter(kind for file in changed.items() for kind in _kinds(workspace, *file))

    def call(persona: Persona) -> tuple[int, int]:
        strongest = max((persona.calls.get(kind, 0) for kind in kinds), default=0)
        return strongest, sum(persona.calls.get(kind, 0) * files for kind, files in kinds.items())

    ranked = sorted((lens for lens in known.values() if lens.calls), key=call, reverse=True)
    more = [lens for lens in ranked[_PANEL:_LARGEST_PANEL] if call(lens)[0] >= _STRONG_CALL]
    return [*ranked[:_PANEL], *more, *(persona for persona in known.values() if not persona.calls)]


def _kinds(workspace: Workspace, path: str, text: str) -> list[str]:
    if (place := workspace.layout.place(path)) and place.role in IDENTITY_ROLES:
        return ["identity"]
    kind = _BY_EXTENSION.get(posixpath.splitext(path)[1][1:].lower(), "code")
    if kind == "prose":
        return [kind]
    kind = "tests" if kind == "code" and _TEST.search(path.lower()) else kind
    return [kind, *(name for name, sign in _SIGNS.items() if sign.search(text))]
