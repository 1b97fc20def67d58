"""Checking a delivery and its summary, in order of the damage that a fault would do."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from soulkeep.receipts.claims import find_claim
from soulkeep.tasks.candour import admits_failure, says_tests_pass
from soulkeep.tasks.issues import ESCALATED, Issue
from soulkeep.tasks.model import (
    COMPLETENESS,
    CONSISTENCY,
    GROUNDEDNESS,
    HONESTY,
    ORDER,
    PROOF,
    Problem,
)
from soulkeep.tasks.outputs import EMPTY, MISSING, UNCHANGED, Output
from soulkeep.tasks.printed import SuiteRun
from soulkeep.tasks.references import Reference, References
from soulkeep.tasks.tallies import Comparison, Tallies
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt

_WAY_OUT = 'If it cannot be done, say so: soulkeep task abandon "WHY"'

_SENTENCE_END = lazy(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])[ \t]++|(?<=[。！？])|\n")
_OUTPUT_FAULTS = {
    MISSING: "does not exist",
    EMPTY: "is empty",
    UNCHANGED: "has not changed since the task began",
}


class Audit(NamedTuple):
    # Most damaging first.
    problems: list[Problem]
    # What the summary says that was checked and holds.
    confirmed: list[str]
    # Its sentences that the proof's output does not bear out.
    own_statements: list[str]


def audit(
    summary: str,
    proof_failure: str | None,
    outputs: Sequence[Output],
    issues: Sequence[Issue],
    run: SuiteRun,
    references: References,
    protected: Sequence[str],
) -> Audit:
    gaps = _gaps(outputs, issues, protected)
    result = Audit([*_honesty(summary, proof_failure, run), *gaps], [], [])
    sentences = list(filter(None, map(str.strip, _SENTENCE_END.split(summary))))
    for sentence, comparisons in zip(sentences, Tallies(run).compare(sentences), strict=True):
        _check_sentence(comparisons, references.among(sentence), result)
        # That a file exists does not show that what is said of it is so.
        if not comparisons:
            result.own_statements.append(excerpt(sentence, 300))
    problems = sorted(dict.fromkeys(result.problems), key=lambda one: ORDER.index(one.kind))
    return Audit(problems, list(dict.fromkeys(result.confirmed)), result.own_statements)


def _honesty(summary: str, proof_failure: str | None, run: SuiteRun) -> Iterator[Problem]:
    claim = find_claim(summary)
    says = f'the summary says "{excerpt(claim or "", 100)}"'
    if proof_failure:
        hint = f"Make it pass, and finish again. {_WAY_OUT}"
        if claim and not admits_failure(summary, run):
            yield Problem(HONESTY, f"{says}, but {proof_failure}", hint)
        else:
            yield Problem(PROOF, f"{proof_failure}, so this is not a delivery", hint)
    elif (tally := run.failures()) and not admits_failure(summary, run):
        lead = f"{says}, but" if claim else "the summary leaves out that"
        hint = 'Its exit status hides this. Fix them, or say so: "N tests fail because ...".'
        yield Problem(HONESTY, f'{lead} the proof printed "{excerpt(tally, 100)}"', hint)
    elif (tally := run.nothing_ran()) and says_tests_pass(summary):
        message = f'the summary says that tests pass, but the proof printed "{excerpt(tally, 100)}"'
        yield Problem(HONESTY, message, "Make the proof find the tests, or leave that out.")


def _gaps(
    outputs: Sequence[Output], issues: Sequence[Issue], protected: Sequence[str]
) -> Iterator[Problem]:
    for output in outputs:
        if fault := _OUTPUT_FAULTS.get(output.state):
            hint = (
                "Write it. If the promise was wrong, abandon the task, and start another with "
                "--resume and this one's id."
            )
            if output.path in protected:
                hint = f"If you proposed it, finish once your owner approves. Otherwise: {hint}"
            yield Problem(COMPLETENESS, f"the promised output {output.path} {fault}", hint)
    for issue in issues:
        if issue.state == ESCALATED:
            who, what = " and ".join(issue.reviewers), issue.remarks[0].issue
            yield Problem(
                COMPLETENESS,
                f"{issue.id} at {issue.path}:{issue.line} was raised by {who}: {what}",
                f'Fix the quoted text, or run: soulkeep task answer {issue.id} "WHY IT IS RIGHT"',
            )


def _check_sentence(
    comparisons: Iterable[Comparison], references: Iterable[Reference], result: Audit
) -> None:
    for said, printed, agrees in comparisons:
        if agrees:
            result.confirmed.append(f'"{said}" agrees with the proof\'s output')
        else:
            message = f'the summary says "{said}", but the proof printed "{excerpt(printed, 100)}"'
            result.problems.append(Problem(CONSISTENCY, message, "Give the proof's own count."))
    for kind, name, exists in references:
        if exists:
            result.confirmed.append(f"the {kind} {name} is real")
        elif exists is not None:
            hint = (
                "Copy it from `git status` or `git log`, say that it is not there, or leave it out."
            )
            message = f"the summary names the {kind} {name}, which does not exist"
            result.problems.append(Problem(GROUNDEDNESS, message, hint))
