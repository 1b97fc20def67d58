"""The paths and hashes that a summary names, and whether each exists."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from soulkeep.git.lookups import commits_changing
from soulkeep.git.worktree import visible_paths
from soulkeep.receipts.cited import Work, open_repository
from soulkeep.receipts.named_paths import untouched_path
from soulkeep.session.home import Home
from soulkeep.tasks.material import MOST_FILES, Material
from soulkeep.tasks.model import Details, Task
from soulkeep.tasks.paths import location_of
from soulkeep.tasks.printed import Printed
from soulkeep.text.patterns import lazy

_MOST_REFERENCES = 100
_OUTSIDE = lazy(r"(?<![\w./-])\.\./[\w./-]{1,200}\.[a-z]{1,5}\b")
# A path or folder that plain words could not be taken for, unless it is said to be the work.
_ANY_PLACE = lazy(
    r"(?<![\w./:~-])(?:~?/[\w./-]{1,200}\.[a-z]{1,5}\b|\w[\w./-]{0,200}/(?![\w*.{<-]))"
)
_HEX = lazy(r"(?<![\w/#.:=-])(?!ed25519)[0-9a-f]{7,40}(?![\w/-]|\.\w)")
_NAMES_A_COMMIT = lazy(r"\b(?:commits?|committed(?: as| in)?|pushed|revision|sha|hash)[ :`(]{1,3}$")
# After any other word, as in "order 3fa9c1b", it is the id of something else.
_MAY_LEAD_A_COMMIT = lazy(
    r"(?:^|[^\w `]|[^ -~]|\b(?:in|as|at|on|to|of|by|is|see|and|from|since|after|head|main|merged|"
    r"landed|shipped|revert(?:s|ed)?))[ `]*+$"
)
_NAMES_SOMETHING_ELSE = lazy(
    r"\b(?:id|container|image|request|trace|colou?r|checksum|digest|sha-?\d+|md5|upstream|order|"
    r"ticket|session|job|build|run|key|task|etag|invoice|device|serial|version|their|file|content|"
    r"such)\b"
)
_ELSEWHERE = r"upstream|remote|server|host|vendor|container|their|route|endpoint"
_IS_ELSEWHERE = lazy(rf"(?i)\b(?:{_ELSEWHERE})\b")
# A sentence can rightly name a file that is not there: one that is planned, or made at run time.
_SPEAKS_OF_ABSENCE = lazy(
    r"(?i)\b(?:no|not|never|without|instead|missing|absent|todo|later|will|would|should|could|if|"
    r"when|where|next|planned|e\.g|such as|(?:un)?like|example|deleted?|removed?|dropped|optional|"
    rf"reads|writes|accepts|expects|produces|run ?time|{_ELSEWHERE})\b|n't"
)
_IS_A_TEMPLATE = lazy(r"YYYY|NNN|XXX")
# But not one that it says was written, whatever else it goes on to say.
_SAID_WRITTEN = lazy(
    r"(?i)(?:^|[,;:] |\b(?:i|and|also|have|then) |^[-*] )"
    r"(?:added|wrote|created|implemented|updated|edited|saved|generated)"
    r"(?: (?:the|a|new|file|folder|script|report|it|to|in)){0,4} [`\"]?$"
)


class Reference(NamedTuple):
    kind: str
    name: str
    # None where it cannot be told.
    exists: bool | None


class References:
    def __init__(
        self, home: Home, task: Task, details: Details, material: Material, printed: Printed
    ) -> None:
        self._repository, self._task, self._details = home.repository, task, details
        self._material, self._printed = material, printed
        siblings = (open_repository(self._repository, folder) for folder in details.siblings)
        self._repositories = [self._repository, *filter(None, siblings)]
        self._tree = self._repository.tree_of(self._repository.head())
        self._budget = _MOST_REFERENCES

    def among(self, sentence: str) -> Iterator[Reference]:
        for path in self._paths(sentence):
            if self._is_there(path):
                yield Reference("path", path, True)
            else:
                yield Reference(
                    "path", path, None if self._may_be_absent(path, sentence) else False
                )
        yield from self._commits(sentence)

    def _may_be_absent(self, path: str, sentence: str) -> bool:
        excuses = _IS_ELSEWHERE if _is_said_written(path, sentence) else _SPEAKS_OF_ABSENCE
        return bool(
            excuses.search(sentence.replace(path, " "))
            or _IS_A_TEMPLATE.search(path)
            or self._is_mentioned(posixpath.basename(path) or path)
        )

    def _commits(self, sentence: str) -> Iterator[Reference]:
        for match in _HEX.finditer(sentence):
            word, before = match[0], sentence[max(match.start() - 40, 0) : match.start()].lower()
            is_named = _NAMES_A_COMMIT.search(before)
            has_the_form = (len(word) <= 12 or len(word) == 40) and not (
                word.isdigit() or word.isalpha()
            )
            if not ((is_named or has_the_form) and self._spend()):
                continue
            if any(one.commits_starting_with(word) for one in self._repositories):
                yield Reference("commit", word, True)
            elif any(one.ask("rev-parse", f"--disambiguate={word}") for one in self._repositories):
                # A file's or a folder's id: real, but no commit to confirm.
                continue
            elif (
                (is_named or _MAY_LEAD_A_COMMIT.search(before))
                and not _NAMES_SOMETHING_ELSE.search(" ".join(before.split()[-2:]))
                and not self._is_mentioned(word)
            ):
                yield Reference("commit", word, False)

    def _spend(self) -> bool:
        self._budget -= 1
        return self._budget >= 0

    def _paths(self, sentence: str) -> list[str]:
        """What a receipt's change line would take for paths, one at a time."""
        known = self._material.paths[:MOST_FILES]
        # A name with spaces in it would come out in pieces.
        found = [path for path in known if " " in path and posixpath.basename(path) in sentence]
        work = Work("", self._repository, self._tree, found, "")
        while (path := untouched_path(sentence, work)) and path not in found and self._spend():
            found.append(path)
        found += [path for path in _OUTSIDE.findall(sentence) if self._spend()]
        places = _ANY_PLACE.findall(sentence)[:_MOST_REFERENCES]
        return found + [one for one in places if _is_said_written(one, sentence) and self._spend()]

    def _is_there(self, path: str) -> bool:
        """Or was: a summary may well name what the task deleted or renamed."""
        if path.startswith(("/", "~")):
            if os.path.lexists(os.path.expanduser(path)):
                return True
            # It may be written from the repository's top, as a site's pages are.
            path = path.lstrip("/")
        task = self._task
        outside = [posixpath.dirname(one) for one in (*task.inputs, *task.outputs)]
        folders = {".", "..", task.folder, task.workspace, *self._details.siblings, *outside}
        if any(os.path.lexists(location_of(self._repository, f"{one}/{path}")) for one in folders):
            return True
        if f"/{path.strip('/')}/" in self._known_paths:
            return True
        return any(commits_changing(one, "HEAD", path, 1) for one in self._repositories)

    @cached_property
    def _known_paths(self) -> str:
        paths = [path for one in self._repositories for path in visible_paths(one)]
        paths += [*self._material.paths, *self._details.uncommitted, *self._task.inputs]
        paths += [path for files in self._details.outputs.values() for path in files]
        return "".join(f"/{path}/\n" for path in paths)

    def _is_mentioned(self, word: str) -> bool:
        """Such as a file that the new code will write, or an id in the proof's output."""
        texts = map(self._material.now, self._material.paths[:MOST_FILES])
        return any(word in line for line in self._printed.lines) or any(
            word in text for text in texts if text
        )


def _is_said_written(path: str, sentence: str) -> bool:
    start = sentence.find(path)
    return start > 0 and bool(_SAID_WRITTEN.search(sentence, max(start - 80, 0), start))
