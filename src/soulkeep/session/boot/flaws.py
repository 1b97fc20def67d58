"""What is wrong with one text in itself, whatever came before it."""

from soulkeep.workspace.roles import MOOD_STATE, SOUL, STATE

# Rule, line and message.
Flaw = tuple[str, int | None, str]


def flaws_in(name: str, role: str | None, text: str) -> list[Flaw]:
    from soulkeep.text.damage import find_conflict_markers, find_mojibake
    from soulkeep.text.hidden import find_hidden
    from soulkeep.text.lines import line_number

    flaws: list[Flaw] = []
    if role == STATE:
        from soulkeep.workspace.state import json_flaw, mood_flaws

        if flaw := json_flaw(text):
            return [("json-invalid", flaw.line, f"is not valid JSON: {flaw.problem}")]
        if name == MOOD_STATE and (missed := mood_flaws(text)):
            flaws.append(("state-schema", missed[0].line, f"is no mood: {missed[0].problem}"))
    elif role == SOUL:
        from soulkeep.workspace.document import Document

        if not Document(text).says_something():
            return [("identity-empty", 1, "has no statements")]
    for rule, find, message in (
        ("conflict-markers", find_conflict_markers, "holds merge conflict markers"),
        ("encoding-damaged", find_mojibake, "holds text in a damaged encoding: {}"),
        ("hidden-text", find_hidden, "holds hidden characters, which boot leaves out"),
    ):
        if hits := find(text):
            flaws.append((rule, line_number(text, hits[0].start), message.format(hits[0].what)))
    return flaws


def planted_line(text: str, trusted: str) -> int | None:
    """The first line with an injection, among those that `trusted` does not have."""
    from soulkeep.text.injection import find_injections
    from soulkeep.text.lines import line_number

    known, lines = set(trusted.split("\n")), text.split("\n")
    if not find_injections("\n".join(line for line in lines if line not in known)):
        return None
    # The whole file, because the lines around can excuse a hit.
    found = (line_number(text, hit.start) for hit in find_injections(text)[:100])
    return next((number for number in found if lines[number - 1] not in known), None)


def sound_lines_since(good: str, text: str) -> str:
    """What was written after the good version, without the damage itself."""
    from soulkeep.text.damage import find_mojibake

    known = set(good.split("\n"))
    markers = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
    lines = (line for line in text.split("\n") if line.strip() and line not in known)
    return "\n".join(one for one in lines if not one.startswith(markers) and not find_mojibake(one))
