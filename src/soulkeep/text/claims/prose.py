"""Pick out the lines that are the author's own account of this commit."""

from collections.abc import Iterator

from soulkeep.text.claims.cues import word_set

BULLETS = "-*+•· \t"

# Git's own subjects repeat a branch name or another commit's words.
_GENERATED = (
    *("Merge branch ", "Merge branches ", "Merge remote-tracking ", "Merge pull request "),
    *("Merge tag ", "Merge commit ", 'Revert "', 'Reapply "', "This reverts commit "),
    *("fixup! ", "squash! ", "amend! ", "WIP on ", "index on ", "(cherry picked from "),
)
SCISSORS = "# ------------------------ >8"
FENCES = ("```", "~~~")
_TRAILERS = word_set("author committer cc change-id branch refs ref see-also link")
# What is listed under these is wanted, planned or quoted rather than achieved.
_UNREPORTED_HEADINGS = frozenset(
    {"to do", "next steps", "next step", "follow-up", "follow-ups", "definition of done"}
    | {"acceptance criteria", "success criteria", "exit criteria", "done when", "not done"}
    | word_set("""
        todo todos next plan planned goal goals remaining pending expected conflicts usage example
        examples rule rules before 待办 待辦 计划 計劃 下一步 目标 目標 验收标准 規則 规则 予定 今後
        残タスク 完了条件 план далее осталось pendiente pendente objetivo ziel offen objectif
    """)
)
# No sentence ends on these, so the next line continues it whatever its case.
_DANGLING = word_set("a an the of to for if when until once is are be not and or as that with")
_SHORTEST_WRAPPED_LINE = 35


def wrapped_lines(message: str) -> Iterator[list[str]]:
    """Yield the stripped prose lines, grouping those that one hard-wrapped sentence spans."""
    group: list[str] = []
    previous = 0
    for number, line in _own_lines(message):
        # The subject stands alone even when no blank line follows it.
        if group and not (number == previous + 1 > 1 and _continues(group[-1], line)):
            yield group
            group = []
        group.append(line)
        previous = number
    if group:
        yield group


def _continues(previous: str, line: str) -> bool:
    if line[0] in BULLETS:
        return False
    if line[0].islower() and len(previous) >= _SHORTEST_WRAPPED_LINE:
        return True
    return previous.rpartition(" ")[2] in _DANGLING


def _own_lines(message: str) -> Iterator[tuple[int, str]]:
    in_code = in_unreported_list = False
    for number, raw in enumerate(message.lstrip("\ufeff \t\r\n").splitlines()):
        line = raw.strip()
        text = line.lstrip(BULLETS)
        if not text:
            in_unreported_list = False
        elif is_fence(line):
            in_code = not in_code
        elif line.startswith(SCISSORS):
            return
        elif in_code or (in_unreported_list and _is_list_item(raw)):
            continue
        else:
            in_unreported_list = _is_unreported_heading(text)
            if not (in_unreported_list or is_borrowed(text)):
                yield number, line


def is_fence(line: str) -> bool:
    return line.startswith(FENCES) and line.count(line[:3]) == 1


def _is_list_item(raw: str) -> bool:
    return raw[0] in BULLETS or raw[0].isdigit()


def _is_unreported_heading(text: str) -> bool:
    is_heading = text[-1] in ":：*" or text[0] == "#"
    return is_heading and text.strip("#*:： ").lower() in _UNREPORTED_HEADINGS


def is_borrowed(text: str) -> bool:
    """Whether the line is git's text, a comment, a quotation, a command or a trailer."""
    if text.startswith(_GENERATED) or text.startswith((">", "$ ", "# ", "#\t", "[ ]")):
        return True
    key, colon, _ = text.partition(": ")
    if not colon or " " in key:
        return False
    key = key.lower()
    return key.endswith("-by") or key in _TRAILERS
