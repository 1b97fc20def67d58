"""The rule reference, for the terminal and for the manual."""

import difflib
import textwrap
from collections.abc import Iterator, Sequence

from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Example, Remedy, Rule
from soulkeep.text.safe import printable

_GROUPS = {
    Remedy.FIX_THE_FILE: "Errors: fix the file",
    Remedy.DISCLOSE: "Errors, unless the message discloses the change",
    Remedy.GIVE_A_RECEIPT: "Errors: give a receipt",
    Remedy.GET_APPROVAL: "Errors: get an owner's approval",
    Remedy.FOLLOW_THE_OWNER: "Errors: keep the owner's own rules",
    Remedy.ADVICE: "Warnings",
}


def _example_lines(rule: Rule, example: Example) -> Iterator[str]:
    """The example as a diff, under its commit message."""
    yield from (f"# {line}".rstrip() for line in example.message.split("\n"))
    for path, text in example.files.items():
        yield f"@@ {path}"
        old, new = rule.start.get(path, "").splitlines(), (text or "").splitlines()
        diff = list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]
        yield from (printable(line).rstrip() for line in diff if not line.startswith("@@"))


def _purpose(rule: Rule, width: int) -> str:
    return textwrap.fill(f"Fires when a commit {rule.summary}. {rule.reason}", width)


def overview(width: int) -> Iterator[str]:
    for remedy, title in _GROUPS.items():
        yield title
        for rule in (rule for rule in RULES.values() if rule.remedy == remedy):
            first = f"  {rule.id:<18} "
            yield textwrap.fill(
                rule.summary, width, initial_indent=first, subsequent_indent=" " * 21
            )
        yield ""
    yield "`soulkeep rules ID` gives a rule's reason, with a bad and a good example."


def explanation(rule: Rule, width: int) -> Iterator[str]:
    yield f"{rule.id} ({_GROUPS[rule.remedy].lower()})\n"
    yield _purpose(rule, width)
    for title, example in (("Bad", rule.bad), ("Good", rule.good)):
        yield f"\n{title}:"
        yield from (f"    {line}".rstrip() for line in _example_lines(rule, example))


def reference_page(rules: Sequence[Rule]) -> Iterator[str]:
    yield "# Rules\n"
    yield "<!-- Written by `soulkeep rules --format markdown`; `make docs` renews it. -->\n"
    yield (
        "The [policy](policy.md) can set each rule to `error`, `warning` or `off`. "
        "[How commits are judged](judging.md)\nexplains statements, disclosures and settling. "
        "Each example shows a commit message (`#`) and its diff,\nand is run as a test."
    )
    for remedy, title in _GROUPS.items():
        members = [rule for rule in rules if rule.remedy == remedy]
        yield from [f"\n## {title}"] if members else []
        for rule in members:
            yield f"\n### {rule.id}\n"
            yield _purpose(rule, 100)
            for label, example in (("Bad", rule.bad), ("Good", rule.good)):
                yield "\n".join([f"\n{label}:\n\n```diff", *_example_lines(rule, example), "```"])
