"""The steps of a task, as a model sees them. `task_actions` has what they do."""

# Only the signatures and docstrings are used, and a default list shows in the schema.
# ruff: noqa: B006
# mypy: disable-error-code=empty-body

from typing import Annotated

from pydantic import BaseModel, Field

from soulkeep.harness.mcp.schemas import (
    ADDS,
    ENDS,
    READS,
    RUNS_COMMANDS,
    Disclosures,
    FindingSchema,
    Path,
    Paths,
    Result,
    Text,
    Tools,
    Word,
)

_Which = Annotated[Word, Field(description="The task's id, if several are open.")]
_NAMED_PROOF = "The name of a check that passes once it is done. task_status lists the names."
_ANY_PROOF = "A shell command that passes once it is done, or a name that task_status lists."


class Objection(BaseModel):
    path: Path
    line: int
    quote: Annotated[Text, Field(description="Copied from that line, or it is thrown out.")]
    issue: Annotated[Text, Field(description="What goes wrong, and when.")]
    removed: bool = Field(False, description="It is about a line that the task took out.")


class ReplySchema(BaseModel):
    reviewer: Word
    findings: Annotated[list[Objection], Field(max_length=50)]


class _Contract(BaseModel):
    id: str
    goal: str
    outputs: list[str]
    proof: str | None


class StartedSchema(Result, _Contract):
    corrections: list[str] = Field(description="Past mistakes that bear on this goal. Read them.")
    warnings: list[str]


class OpenTask(_Contract):
    failed: str | None = Field(description="Why the last task_finish failed.")
    unwritten: list[str]
    changed: list[str]
    blocked_by: list[str]


class StatusSchema(Result):
    tasks: list[OpenTask]
    required: bool = Field(description="The policy wants a task open before you edit.")
    proofs: list[str] = Field(description="The policy's named proofs, each as `name: command`.")


class IssueSchema(BaseModel):
    id: str
    state: str = Field(description="escalated, open, answered or fixed")
    path: str
    line: int
    quote: str
    remarks: list[str]


class Reviewed(Result):
    text: str = Field(description="The briefs, when it is for you to review. Otherwise empty.")
    blocked_by: list[str] = Field(description="Fix each of these issues, or call task_answer.")
    issues: list[IssueSchema]
    thrown_out: list[str]


class Delivered(Result):
    commit: str
    committed: list[str]
    left: list[str] = Field(description="Changed files that were not taken for the task's.")
    confirmed: list[str]
    own_statements: list[str] = Field(description="Parts of the summary that nothing could check.")
    findings: list[FindingSchema]


class AbandonedSchema(Result):
    id: str
    commit: str
    left: list[str] = Field(description="The task's files, still on disk and not committed.")


def task_steps(any_proof: bool) -> Tools:
    """One tool for each step of a task."""
    about_proof = _ANY_PROOF if any_proof else _NAMED_PROOF

    def task_start(
        goal: Annotated[Text, Field(description="What problem is being solved, in a sentence.")],
        inputs: Annotated[Paths, Field(description="What it rests on. Each must exist.")] = [],
        outputs: Annotated[Paths, Field(description="The files or folders it will write.")] = [],
        proof: Annotated[str, Field(max_length=8000, description=about_proof)] = "",
        resume: Annotated[Word, Field(description="The id of an abandoned task to take up.")] = "",
    ) -> StartedSchema:
        """Open a task before you begin work that has a result. Give outputs, a proof or both:
        task_finish checks the delivery against them."""

    def task_status() -> StatusSchema:
        """List the open tasks with what each still lacks, and the proofs that a task can name."""

    def task_review(
        replies: Annotated[
            list[ReplySchema], Field(max_length=20, description="One for each brief.")
        ] = [],
        reviewers: Annotated[
            list[Word], Field(max_length=9, description="By default, a panel that fits the work.")
        ] = [],
        task: _Which = "",
    ) -> Reviewed:
        """Have the task's changes searched for faults before you finish. Without `replies`, it
        runs your owner's reviewer or else returns briefs for you to work through. An issue that
        two reviewers raise blocks delivery until it is fixed or answered."""

    def task_answer(
        issue: Annotated[Word, Field(description="Its id, such as F1.")],
        why: Text,
        task: _Which = "",
    ) -> Reviewed:
        """Say why the text that a review objects to is right as it is. The answer goes into the
        commit. If the objection holds, change the text instead."""

    def task_finish(
        summary: Annotated[Text, Field(description="What was done. Its facts are checked.")],
        disclose: Disclosures = [],
        leave: Annotated[Paths, Field(description="Changed files that are not the task's.")] = [],
        task: _Which = "",
    ) -> Delivered:
        """Run the proof, read back the outputs, audit the summary, and commit the work with its
        receipt. An error means that the work is not done: do not tell anyone that it is."""

    def task_abandon(
        why: Annotated[Text, Field(description="What stood in the way.")], task: _Which = ""
    ) -> AbandonedSchema:
        """Give up a task that you cannot finish. Its files stay, and history records why."""

    yield task_start, ADDS
    yield task_status, READS
    yield task_review, RUNS_COMMANDS
    yield task_answer, ADDS
    yield task_finish, RUNS_COMMANDS
    yield task_abandon, ENDS
