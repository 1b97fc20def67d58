"""The rule reference, for the terminal and for the manual."""

import difflib
from collections.abc import Iterator, Sequence

from soulkeep.report.page import MarkdownPage, Page, wrap
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Example, Remedy, Rule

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
        yield from (line.rstrip() for line in diff if not line.startswith("@@"))


def _purpose(rule: Rule) -> str:
    return f"Fires when a commit {rule.summary}. {rule.reason}"


def write_rules(page: Page) -> None:
    """Write every rule's id and summary, by remedy."""
    for remedy, title in _GROUPS.items():
        page.line(title)
        for rule in RULES.values():
            if rule.remedy == remedy:
                page.item(1, f"{rule.id:<18}", rule.summary)
        page.gap()
    page.line("`soulkeep rules ID` gives a rule's reason, with a bad and a good example.")


def write_rule(page: Page, rule: Rule) -> None:
    """Write one rule's reason and examples."""
    page.line(f"{rule.id} ({_GROUPS[rule.remedy].lower()})")
    page.gap()
    page.paragraph(_purpose(rule))
    for title, example in (("Bad:", rule.bad), ("Good:", rule.good)):
        page.gap()
        page.line(title)
        for line in _example_lines(rule, example):
            page.line(line, indent=2)


def reference_page(rules: Sequence[Rule]) -> str:
    """Return the manual's page on these rules."""
    page = MarkdownPage(for_agent=True)
    page.markup("# Rules")
    page.markup("<!-- Written by `soulkeep rules --format markdown`; `make docs` renews it. -->")
    page.markup(
        "The [policy](policy.md) can set each rule to `error`, `warning` or `off`. "
        "[How commits are judged](judging.md)\nexplains statements, disclosures and settling. "
        "Each example shows a commit message (`#`) and its diff,\nand is run as a test."
    )
    for remedy, title in _GROUPS.items():
        if members := [rule for rule in rules if rule.remedy == remedy]:
            page.heading(title)
        for rule in members:
            page.markup("### {}", rule.id)
            page.markup("\n".join(wrap(_purpose(rule), 100)))
            for label, example in (("Bad:", rule.bad), ("Good:", rule.good)):
                page.paragraph(label)
                page.code("diff", _example_lines(rule, example))
    return str(page)
