"""The policy's text as YAML nodes, within the limits, or an error that names what was mistyped."""

import re

import yaml

from soulkeep.limits import MESSAGE_BYTES, MIB, NESTING_DEPTH
from soulkeep.text.codec import UNMARKED_UTF16, is_unmarked_utf16
from soulkeep.text.lines import line_number
from soulkeep.workspace.policy import PolicyError
from soulkeep.workspace.policy_values import BACKSLASH_HINT, CURLY_HINT, line_of

# YAML takes these for letters, so in an indent or after a colon they change the structure.
_FALSE_SPACE = r"""(?m)^(?:[ -]*+|[^#:"'\n]*+:)[\u00a0\u2007\u202f\u3000]"""


def compose(text: str) -> yaml.Node | None:
    if is_unmarked_utf16(text):
        line = line_number(text, text.index("\0"))
        raise PolicyError(line, f"the text is {UNMARKED_UTF16}", "Save the policy as UTF-8.")
    if found := re.search(_FALSE_SPACE, text):
        problem = "a no-break or full-width space stands where YAML needs a plain one"
        raise PolicyError(
            line_number(text, found.start()), problem, "Type the line's spaces again."
        )
    try:
        try:
            # libyaml, where there is one, is far quicker, but words its errors otherwise.
            _check_limits(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.YAMLError:
            _check_limits(text, yaml.SafeLoader)
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from error
    except yaml.reader.ReaderError as error:
        line = line_number(text, error.position)
        raise PolicyError(line, "not valid YAML: it holds a control character") from error
    except (ValueError, OverflowError) as error:
        raise PolicyError(1, "not valid YAML: a number or escape is out of range") from error
    return node


def _check_limits(text: str, loader: type[yaml.SafeLoader]) -> None:
    """On the parser's events, before anything is built. An alias counts as all it stands for."""
    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=loader):
        at = event.start_mark.index if event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            if size > MESSAGE_BYTES:
                problem = f"its aliases expand past the limit of {MESSAGE_BYTES // MIB} MiB"
                raise PolicyError(line_number(text, at), problem, "Write the values out.")
        if len(opened) > NESTING_DEPTH:
            raise PolicyError(
                line_number(text, at), f"nested past the limit of {NESTING_DEPTH} levels"
            )


def _explained(error: yaml.MarkedYAMLError, text: str) -> PolicyError:
    line = line_of(error.problem_mark)
    position = error.problem_mark.index if error.problem_mark else 0
    before = text[text.rfind("\n", 0, position) + 1 : position]
    problem = error.problem or ""
    hint = "Indent with spaces, and put quotes around values that hold `: ` or start with `*`."
    if text.startswith("\t", position):
        problem, hint = "a tab stands where YAML needs spaces", "Replace each tab with spaces."
    elif text.startswith("```", position):
        problem, hint = "it holds a Markdown code fence", "Delete the lines with ```."
    elif "escape" in problem:
        problem, hint = "a backslash in double quotes starts an escape", BACKSLASH_HINT
    elif re.search("[\u201c\u201e\u2018]", before):
        problem, hint = "curly quotes do not quote a value", CURLY_HINT
    return PolicyError(line, f"not valid YAML: {problem}", hint)
