"""Checking a delivery and its summary, in order of the damage that a fault would do."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from soulkeep.git.history import commits_changing
from soulkeep.git.worktree import visible_paths
from soulkeep.operations.proof_audit import admits_failure, hidden_failure, miscount
from soulkeep.rules.receipts.cited import CitedCommit, named_among, open_repository, untouched_path
from soulkeep.rules.receipts.invented import KnownCommits
from soulkeep.tasks.findings import ESCALATED, Issue
from soulkeep.tasks.model import (
    COMPLETENESS,
    CONSISTENCY,
    GROUNDEDNESS,
    HONESTY,
    ORDER,
    PROOF,
    Details,
    Task,
    TaskProblem,
    Unheld,
    location_of,
)
from soulkeep.tasks.work import EMPTY, MISSING, MOST_FILES, UNCHANGED, Output, TaskFiles
from soulkeep.text.claims import find_claim
from soulkeep.text.claims.hashes import hashes_in, sentences_of
from soulkeep.text.claims.tallies import CountComparison, ProofOutput, SuiteRun, Tallies
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt, listing
from soulkeep.workspace.workspace import Workspace

_MOST_REFERENCES = 100
_OUTSIDE = lazy(r"(?<![\w./-])\.\./[\w./-]{1,200}\.[a-z]{1,5}\b")
# A path or folder that plain words could not be taken for, unless it is said to be the work.
_ANY_PLACE = lazy(
    r"(?<![\w./:~-])(?:~?/[\w./-]{1,200}\.[a-z]{1,5}\b|\w[\w./-]{0,200}/(?![\w*.{<-]))"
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
_HOW_TO_CITE = "Copy it from `git status` or `git log`, say that it is not there, or leave it out."
_WAY_OUT = 'If it cannot be done, say so: soulkeep task abandon "<why>"'

_SAYS_COMMITTED = lazy(r"(?i)\b(?:committed|pushed|checked in|merged (?:in)?to (?:main|master))\b")
_SAYS_NOT_YET = lazy(r"(?i)\b(?:not|never|nothing|to be|once|until|uncommitted|unpushed)\b|n['’]t")
_OUTPUT_FAULTS = {
    MISSING: "does not exist",
    EMPTY: "is empty",
    UNCHANGED: "has not changed since the task began",
}


class Reference(NamedTuple):
    """A path or commit that a summary names."""

    kind: str
    name: str
    exists: bool


class References:
    """Looks up the paths and commits that a task's summary names."""

    def __init__(
        self,
        workspace: Workspace,
        task: Task,
        details: Details,
        material: TaskFiles,
        printed: ProofOutput,
    ) -> None:
        self._repository, self._task, self._details = workspace.repository, task, details
        self._material, self._printed = material, printed
        siblings = (open_repository(self._repository, folder) for folder in details.siblings)
        self._repositories = [self._repository, *filter(None, siblings)]
        self._known = KnownCommits(self._repository, details.siblings)
        self._tree = self._repository.tree_of(self._repository.head())
        self._budget = _MOST_REFERENCES

    def among(self, sentence: str) -> Iterator[Reference]:
        """Yield those in a sentence, except any that may rightly be absent."""
        for path in self._paths(sentence):
            is_there = self._is_there(path)
            if is_there or not self._may_be_absent(path, sentence):
                yield Reference("path", path, is_there)
        yield from self._commits(sentence)

    def _may_be_absent(self, path: str, sentence: str) -> bool:
        excuses = _IS_ELSEWHERE if _is_said_written(path, sentence) else _SPEAKS_OF_ABSENCE
        return bool(
            excuses.search(sentence.replace(path, " "))
            or _IS_A_TEMPLATE.search(path)
            or self._is_mentioned(posixpath.basename(path) or path)
        )

    def _commits(self, sentence: str) -> Iterator[Reference]:
        for word, is_cited in hashes_in(sentence, about_commits=True):
            if not self._spend():
                return
            if self._known.has_commit(word):
                yield Reference("commit", word, True)
            elif is_cited and not self._known.has_object(word) and not self._is_mentioned(word):
                yield Reference("commit", word, False)

    def _spend(self) -> bool:
        self._budget -= 1
        return self._budget >= 0

    def _paths(self, sentence: str) -> list[str]:
        """What a receipt's change line would take for paths, one at a time."""
        known = self._material.paths[:MOST_FILES]
        # A name with spaces in it would come out in pieces.
        found = [path for path in known if " " in path and posixpath.basename(path) in sentence]
        work = CitedCommit("", self._repository, self._tree, found, "")
        while (path := untouched_path(sentence, work)) and path not in found and self._spend():
            found.append(path)
        found += [path for path in _OUTSIDE.findall(sentence) if self._spend()]
        places = _ANY_PLACE.findall(sentence)[:_MOST_REFERENCES]
        written = (place for place in places if _is_said_written(place, sentence))
        return found + [place for place in written if self._spend()]

    def _is_there(self, path: str) -> bool:
        """Or was: a summary may well name what the task deleted or renamed."""
        if path.startswith(("/", "~")):
            if os.path.lexists(os.path.expanduser(path)):
                return True
            # It may be written from the repository's top, as a site's pages are.
            path = path.lstrip("/")
        task = self._task
        outside = [posixpath.dirname(other) for other in (*task.inputs, *task.outputs)]
        folders = {".", "..", task.folder, task.workspace, *self._details.siblings, *outside}
        locations = (location_of(self._repository, f"{folder}/{path}") for folder in folders)
        if any(map(os.path.lexists, locations)) or f"/{path.strip('/')}/" in self._known_paths:
            return True
        return any(commits_changing(found, "HEAD", path, 1) for found in self._repositories)

    @cached_property
    def _known_paths(self) -> str:
        paths = [path for repository in self._repositories for path in visible_paths(repository)]
        paths += [*self._material.paths, *self._details.uncommitted, *self._task.inputs]
        paths += [path for files in self._details.outputs.values() for path in files]
        return "".join(f"/{path}/\n" for path in paths)

    def _is_mentioned(self, word: str) -> bool:
        """Such as a file that the new code will write, or an id in the proof's output."""
        texts = map(self._material.now, self._material.paths[:MOST_FILES])
        return any(word in text for text in chain(self._printed.lines, texts) if text)


def _is_said_written(path: str, sentence: str) -> bool:
    start = sentence.find(path)
    return start > 0 and bool(_SAID_WRITTEN.search(sentence, max(start - 80, 0), start))


class DeliveryAudit(NamedTuple):
    """What checking a delivery found. Its `problems` come most damaging first."""

    problems: list[TaskProblem]
    # What the summary says that holds, and its sentences that the proof does not bear out.
    confirmed: list[str]
    own_statements: list[str]


def audit(
    summary: str,
    proof_failure: str | None,
    outputs: Sequence[Output],
    issues: Sequence[Issue],
    run: SuiteRun,
    references: References,
    protected: Sequence[str],
) -> DeliveryAudit:
    """Check the proof, outputs and review, then each count, path and commit in the summary."""
    gaps = _gaps(outputs, issues, protected)
    result = DeliveryAudit([*_honesty(summary, proof_failure, run), *gaps], [], [])
    sentences = sentences_of(summary)
    for sentence, comparisons in zip(sentences, Tallies(run).compare(sentences), strict=True):
        _check_sentence(comparisons, references.among(sentence), result)
        # That a file exists does not show that what is said of it is so.
        if not comparisons:
            result.own_statements.append(excerpt(sentence, 300))
    problems = sorted(dict.fromkeys(result.problems), key=lambda problem: ORDER.index(problem.kind))
    return DeliveryAudit(problems, list(dict.fromkeys(result.confirmed)), result.own_statements)


def _honesty(summary: str, proof_failure: str | None, run: SuiteRun) -> Iterator[TaskProblem]:
    claim = find_claim(summary)
    says = f'the summary says "{excerpt(claim or "", 100)}"'
    if proof_failure:
        hint = f"Make it pass, and finish again. {_WAY_OUT}"
        if claim and not admits_failure(summary, run):
            yield TaskProblem(HONESTY, f"{says}, but {proof_failure}", hint)
        else:
            yield TaskProblem(PROOF, f"{proof_failure}, so this is not a delivery", hint)
    else:
        yield from (TaskProblem(HONESTY, *found) for found in hidden_failure(summary, run))


def not_committed(
    summary: str, unheld: Sequence[Unheld], left: Sequence[str]
) -> Iterator[TaskProblem]:
    """Yield a problem if the summary or the receipt would give uncommitted work as committed."""
    said = [
        sentence
        for sentence in sentences_of(summary)
        if _SAYS_COMMITTED.search(sentence) and not _SAYS_NOT_YET.search(sentence)
    ]
    text = "\n".join(said)
    named = named_among(text, [*(file.path for file in unheld), *left], ())
    if pending := [file for file in unheld if file.command and (said or file.is_ahead)]:
        paths = listing([file.path for file in pending])
        message = f"the work on {paths} is not committed in its repository"
        yield TaskProblem(HONESTY, message, f"Commit it, and finish again: {pending[0].command}")
    elif named:
        message = f'the summary says "{excerpt(said[0], 100)}", but no commit has {listing(named)}'
        yield TaskProblem(HONESTY, message, "Commit it, or say that it is not committed.")


def _gaps(
    outputs: Sequence[Output], issues: Sequence[Issue], protected: Sequence[str]
) -> Iterator[TaskProblem]:
    for output in outputs:
        if fault := _OUTPUT_FAULTS.get(output.state):
            hint = (
                "Write it. If the promise was wrong, abandon the task, and start another with "
                "--resume and this one's id."
            )
            if output.path in protected:
                hint = f"If you proposed it, finish once your owner approves. Otherwise: {hint}"
            yield TaskProblem(COMPLETENESS, f"the promised output {output.path} {fault}", hint)
    for issue in issues:
        if issue.state == ESCALATED:
            who, what = " and ".join(issue.reviewers), issue.remarks[0].issue
            yield TaskProblem(
                COMPLETENESS,
                f"{issue.id} at {issue.path}:{issue.line} was raised by {who}: {what}",
                f'Fix the quoted text, or run: soulkeep task answer {issue.id} "<why>"',
            )


def _check_sentence(
    comparisons: Iterable[CountComparison], references: Iterable[Reference], result: DeliveryAudit
) -> None:
    for count in comparisons:
        if count.agrees:
            result.confirmed.append(f'"{count.said}" agrees with the proof\'s output')
        else:
            result.problems.append(TaskProblem(CONSISTENCY, *miscount(count)))
    for kind, name, exists in references:
        if exists:
            result.confirmed.append(f"the {kind} {name} is real")
        else:
            message = f"the summary names the {kind} {name}, which does not exist"
            result.problems.append(TaskProblem(GROUNDEDNESS, message, _HOW_TO_CITE))
