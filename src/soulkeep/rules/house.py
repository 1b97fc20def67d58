"""The rule that holds a commit to the owner's own rules."""

from collections import Counter
from collections.abc import Iterator, Sequence

from soulkeep.rules.change import Change
from soulkeep.rules.edit import Edit
from soulkeep.rules.evidence import Breach
from soulkeep.rules.model import Example, Harm, Problem, Remedy, Rule, shortlist
from soulkeep.text.fold import digest
from soulkeep.text.patterns import lazy
from soulkeep.text.safe import excerpt
from soulkeep.text.secrets import mask
from soulkeep.workspace.paths import ROOT
from soulkeep.workspace.policy import POLICY_PATH, HouseRule

# The subjects that soulkeep and git write themselves, where nobody could meet an owner's rule.
_WRITTEN_BY_A_TOOL = lazy(
    r"Save |Unattended save|Restore |Archive \d|Revert \"|Approve |Propose |Abandon"
    r"|chore: (?:settle|allow secret|save the workspace|set up|remove soulkeep|acknowledge|reject)"
)


def _breaches(change: Change) -> Iterator[Problem]:
    if not (rules := _rules(change)):
        return
    yield from _in_files(change, rules)
    message = change.message
    by_a_tool = _WRITTEN_BY_A_TOOL.match(message.subject) or len(change.parents) > 1
    if message.text.strip() and not by_a_tool and not change.policy.is_unattended(message.subject):
        for rule in rules:
            if rule.covers_messages:
                yield from _breach(rule, None, None, message.text, Counter())


def _rules(change: Change) -> list[HouseRule]:
    return [HouseRule(fields) for fields in change.policy.house_rules]


def _in_files(change: Change, rules: Sequence[HouseRule]) -> Iterator[Problem]:
    from soulkeep.rules.receipts.model import RECORDS_FOLDER

    deltas = [
        delta
        for delta in change.own_deltas
        if delta.path != POLICY_PATH and not delta.path.startswith(RECORDS_FOLDER)
    ]
    # A file that only moves is no change of its text.
    moved = {delta.old.id for delta in deltas if delta.old and not delta.new}
    for rule in rules:
        covered = [
            (delta, change.old_version(delta), change.workspace.versions.get(delta.new))
            for delta in deltas
            if rule.covers(delta.path) or rule.covers(_name(change, delta.path))
        ]
        known = Counter(
            _mark(line) for _, old, _ in covered for _, line, _ in rule.matches_in(old.text)
        )
        for delta, old, new in covered:
            is_text = not (new.is_opaque or new.is_symlink or "\0" in new.text)
            if delta.new and delta.new.id not in moved and is_text:
                yield from _breach(rule, delta.path, delta.old and old.text, new.text, known)


def _name(change: Change, path: str) -> str:
    workspace = change.workspace_of(path) or ROOT
    return path.removeprefix(f"{workspace}/")


def _breach(
    rule: HouseRule, path: str | None, old: str | None, new: str, known: Counter[str]
) -> Iterator[Problem]:
    """`known` holds the lines that broke the rule already."""
    title, why = f'the owner\'s rule "{excerpt(rule.name, 60)}"', excerpt(rule.why, 300)
    if rule.kind == "require":
        if not _matches(rule, new) and (old is None or _matches(rule, old)):
            message = f"breaks {title}: no line matches {excerpt(rule.wanted)}"
            yield Problem(
                path, None, message, f"{why} Add such a line.".strip(), (), Breach(rule.name)
            )
        return
    added = []
    for number, line, matched in rule.matches_in(new):
        known[_mark(line)] -= 1
        if known[_mark(line)] < 0:
            added.append((number, line, matched))
    before = _matches(rule, old or "")
    # To reword a line that broke the rule before makes nothing worse.
    if added and _matches(rule, new) > before:
        lines = mask(new).split("\n")
        number, _, matched = added[0]
        # What matched could be part of a secret.
        named = f' with "{excerpt(matched, 60)}"' if matched in lines[number - 1] else ""
        quotes = shortlist((f"{at}: {excerpt(lines[at - 1])}" for at, _, _ in added), len(added))
        evidence = Breach(rule.name, before, tuple(_mark(line) for _, line, _ in added[:200]))
        message, hint = f"breaks {title}{named}", f"{why} Reword it.".strip()
        yield Problem(path, number if path else None, message, hint, quotes, evidence)


def _mark(line: str) -> str:
    return digest(" ".join(line.split()))


def _matches(rule: HouseRule, text: str) -> int:
    return sum(1 for _ in rule.matches_in(text))


def _is_kept_again(evidence: Breach, edit: Edit, change: Change) -> bool:
    rule = next((rule for rule in _rules(change) if rule.name == evidence.rule_name), None)
    if rule is None or edit.deleted:
        return edit.deleted
    if rule.kind == "require":
        return bool(_matches(rule, edit.new.text))
    marks = [_mark(line) for _, line, _ in rule.matches_in(edit.new.text)]
    is_no_worse = len(marks) <= evidence.matches_before or {*marks}.isdisjoint(evidence.marks)
    return bool(evidence.marks) and is_no_worse


_POLICY = """\
version: 1
house_rules:
  - name: plain-words
    words: [synergy]
    in: [MEMORY.md, messages]
"""
_NOTE = "# Memory\n\n- The supplier answers mail within a day.\n"

HOUSE_RULE = Rule(
    "house-rule",
    Remedy.FOLLOW_THE_OWNER,
    Harm.HOUSE_RULE,
    "breaks one of the policy's `house_rules`, in a file or in the message",
    "A correction that has to be repeated is better enforced. The owner can require or forbid a "
    "pattern, or ban words. Text that broke a rule before the change does not count.",
    _breaches,
    {POLICY_PATH: _POLICY, "MEMORY.md": _NOTE},
    Example({"MEMORY.md": _NOTE + "- There is synergy between the shop and the classes.\n"}),
    Example({"MEMORY.md": _NOTE + "- Pupils buy from the shop.\n"}),
    _is_kept_again,
    evidence=Breach,
)
