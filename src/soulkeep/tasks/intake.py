"""Taking reviewers' findings in: each must quote text that is at the line that it cites."""

from typing import Any, NamedTuple

from soulkeep.receipts.message import one_line
from soulkeep.session.home import Home
from soulkeep.tasks import store
from soulkeep.tasks.material import Material
from soulkeep.tasks.model import Details, Remark, Task
from soulkeep.tasks.personas import Persona, known_personas
from soulkeep.tasks.quotations import Quotable
from soulkeep.tasks.replies import Reply
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask

_MARGIN = lazy(r"(?:(\d++) )?(?:[+-] )?(?=\S)")
_MOST_REMARKS, _LONGEST_QUOTE, _LONGEST_ISSUE = 500, 2000, 600


class ThrownOut(NamedTuple):
    reviewer: str
    place: str
    why: str


def record_replies(
    home: Home, task: Task, replies: list[Reply], speaker: str | None
) -> list[ThrownOut]:
    known, thrown_out = known_personas(home), []
    with store.changing_details(home, task.id) as details:
        intake = _Intake(Material(home, task, details), task, details)
        for reply in replies:
            for found in reply.findings[:_MOST_REMARKS] or [None]:
                fields = found if isinstance(found, dict) else {}
                name = str(speaker or fields.get("reviewer") or reply.reviewer or "")
                if persona := _persona_named(known, name):
                    details.reviewers = list(dict.fromkeys([*details.reviewers, persona.name]))
                    why = intake.take(persona.name, fields) if reply.findings else None
                else:
                    why = f"`reviewer` must be one of {', '.join(known)}"
                if why:
                    place = ":".join(str(fields[key]) for key in ("path", "line") if key in fields)
                    thrown_out.append(ThrownOut(excerpt(name, 40), excerpt(place, 120), why))
    return thrown_out


def _persona_named(known: dict[str, Persona], name: str) -> Persona | None:
    """A model may well sign as "Rich Hickey" or "hickey (simplicity)"."""
    fitting = known.keys() & set(name.lower().replace("(", " ").split())
    return known.get(fitting.pop() if len(fitting) == 1 else name.strip().lower())


class _Intake:
    def __init__(self, material: Material, task: Task, details: Details) -> None:
        self._material = material
        self._task = task
        self._remarks = details.remarks
        self._texts: dict[tuple[str, bool], Quotable] = {}

    def take(self, reviewer: str, fields: dict[str, Any]) -> str | None:
        """Why the finding is thrown out, if it is."""
        cited = fields.get("path", fields.get("file"))
        quote, issue = fields.get("quote"), fields.get("issue")
        number = str(fields.get("line")).partition("-")[0].strip().removesuffix(".0")
        if not (isinstance(cited, str) and isinstance(quote, str) and isinstance(issue, str)):
            return "it needs `path`, `line`, `quote` and `issue`"
        quote, issue = one_line(mask(quote)), excerpt(issue, _LONGEST_ISSUE)
        if not (number.isdecimal() and len(number) < 10 and quote and issue):
            return "it needs a line number, a quotation and an issue"
        if len(quote) > _LONGEST_QUOTE:
            return f"the quotation is over {_LONGEST_QUOTE:,} characters"
        if not (path := self._material.path_from(cited, self._task.workspace)):
            return "the path is not a text file of this repository or of the task"
        removed = fields.get("removed") is True and path in self._material.paths
        if (path, removed) not in self._texts:
            read = self._material.before if removed else self._material.now
            self._texts[path, removed] = Quotable(read(path) or "")
        text = self._texts[path, removed]
        if not text.at(quote, int(number)):
            # It may be copied with the number and sign that the brief puts in front.
            margin = _MARGIN.match(quote)
            quote = quote[margin.end() :] if margin and margin[1] in (None, number) else quote
        if not (place := text.at(quote, int(number))):
            return f'"{excerpt(quote, 80)}" is not at that line'
        remark = Remark(
            f"F{len(self._remarks) + 1}",
            reviewer,
            path,
            place.first_line,
            quote,
            issue,
            removed,
            text.count(quote),
            text.surroundings(place),
        )
        if any(_gist(one) == _gist(remark) for one in self._remarks):
            return None
        if len(self._remarks) >= _MOST_REMARKS:
            return f"the task already has {_MOST_REMARKS} findings"
        self._remarks.append(remark)
        return None


def _gist(remark: Remark) -> tuple[str, ...]:
    return remark.reviewer, remark.path, remark.quote, remark.surroundings, remark.issue
