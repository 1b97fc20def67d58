"""Reading and validating `.soulkeep.yaml`. Hooks import this only when the policy is new."""

import base64
import re
from typing import Any

import yaml

from soulkeep.text.safe import excerpt
from soulkeep.workspace.policy import (
    BOOT_PARTS,
    DEFAULT_SEVERITIES,
    ERROR,
    GRADES,
    OFF,
    POLICY_VERSION,
    WARNING,
    PolicyError,
)
from soulkeep.workspace.policy_values import (
    inside_repository,
    is_blank,
    list_of,
    one_of,
    problem_at,
    read_expression,
    read_path,
    read_text,
    read_verbatim,
    read_yes_or_no,
    record,
    table,
)
from soulkeep.workspace.policy_yaml import compose
from soulkeep.workspace.roles import DEFAULT_PATTERNS


def parse_policy(text: str) -> dict[str, Any]:
    """Validated settings for `Policy`. Raises PolicyError."""
    root = compose(text)
    if not isinstance(root, yaml.MappingNode) or not root.value:
        raise PolicyError(1, "the policy has no settings", "Start it with `version: 1`.")
    # The version comes first: a newer policy's unknown keys are not typos.
    versions = [value for key, value in root.value if key.value == "version"]
    if versions:
        _version(versions[0], "version")
    settings: dict[str, Any] = _POLICY(root, "")
    if not versions:
        raise PolicyError(1, "`version` is missing", "Add the line `version: 1`.")
    if settings.get("protect") and not settings.get("owners"):
        node = next(key for key, _ in root.value if key.value.strip() == "protect")
        hint = "Add `owners:`, and under it a line `NAME: ` with the text of an SSH .pub file."
        raise problem_at(node, "`protect` needs `owners`, or nobody could approve a change", hint)
    return settings


def _version(node: yaml.Node, key: str) -> int:
    value = read_text(node, key)
    if value != str(POLICY_VERSION):
        hint = f"Write `version: {POLICY_VERSION}`, or upgrade soulkeep if a newer one wrote this."
        problem = f"`version` {excerpt(value, 20)} is not one that this soulkeep reads"
        raise problem_at(node, problem, hint)
    return POLICY_VERSION


def _size(node: yaml.Node, key: str) -> int:
    if not re.fullmatch(r"[1-9][0-9_]{0,11}", value := read_text(node, key)):
        raise problem_at(node, f"`{key}` needs a whole number of characters, such as 20000")
    return int(value.replace("_", ""))


def _fingerprint(node: yaml.Node, key: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{16}", value := read_text(node, key).lower()):
        hint = "Copy the 16 hex digits from the `secret` finding, never the secret itself."
        raise problem_at(node, f"`{key}` holds something that is not a fingerprint", hint)
    return value


def _subject_pattern(node: yaml.Node, key: str) -> str:
    if (pattern := read_verbatim(node, key)).startswith("^"):
        return read_expression(node, key)
    # Pasted from a page, it stands for a space. Some dates really have one.
    return pattern.replace("\u00a0", "?")


def _command(node: yaml.Node, key: str) -> str:
    if "\u00a0" in (command := read_text(node, key)):
        raise problem_at(node, f"`{key}` holds a no-break space", "Type a plain space there.")
    return command


def _budgets(node: yaml.Node, key: str) -> dict[str, int]:
    sizes = table({}, others=_size)(node, key)
    return {name.replace("\\", "/"): size for name, size in sizes.items()}


def _timezone(node: yaml.Node, key: str) -> str:
    # Only its form: whether the zone is known depends on the machine, and a verdict must not.
    if not re.fullmatch(r"[A-Za-z][\w+-]*(?:/[\w+-]+){0,2}", value := read_text(node, key)):
        raise problem_at(node, f"`{key}` needs a zone's name, such as Europe/Lisbon or UTC")
    return value


def _public_key(node: yaml.Node, key: str) -> str:
    kind, blob, *_ = [*read_text(node, key).split(), ""]
    try:
        is_key = base64.b64decode(blob, validate=True)[4:].startswith(kind.encode())
    except ValueError:
        is_key = False
    if not is_key:
        hint = "Paste the one line of a .pub file, such as ~/.ssh/id_ed25519.pub."
        raise problem_at(node, f"`{key}` holds something that is not a public SSH key", hint)
    return f"{kind} {blob}"


def _owners(node: yaml.Node, key: str) -> dict[str, list[str]]:
    """Names with their keys, or plain lines of .pub files, whose comments are then the names."""
    if isinstance(node, yaml.MappingNode) or is_blank(node):
        named = dict(table({}, others=list_of(_public_key))(node, key))
        if keyless := [name for name, keys in named.items() if not keys]:
            problem = f"`{key}.{excerpt(keyless[0], 80)}` has no key"
            raise problem_at(node, problem, "Add a public SSH key.")
        return named
    owners: dict[str, list[str]] = {}
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.MappingNode):
            fields = table({"name": read_text, "key": _public_key})(item, key)
            if "key" not in fields:
                raise problem_at(item, f"an item of `{key}` has no `key`")
            name, public = fields.get("name"), fields["key"]
        else:
            public, name = _public_key(item, key), " ".join(item.value.split()[2:])
        owners.setdefault(name or "the owner", []).append(public)
    return owners


def _protected(node: yaml.Node, key: str) -> str:
    path, mark, section = read_text(node, key).partition("#")
    if mark and not (path.strip() and section.strip("# ")):
        raise problem_at(node, f"`{key}` needs a file and its section, such as AGENTS.md#Safety")
    return inside_repository(path.strip(), node, key) + mark + section.strip("# ")


def _boot_part(node: yaml.Node, key: str) -> str:
    is_file = "." in read_text(node, key)
    return read_path(node, key) if is_file else str(one_of(*BOOT_PARTS)(node, key))


def _line_pattern(node: yaml.Node, key: str) -> str:
    if re.search(pattern := read_expression(node, key), "") and re.search(pattern, "\0"):
        raise problem_at(node, f"`{key}` matches every line", "Use `+` where it has `*`.")
    return pattern


def _house_rule(node: yaml.Node, key: str) -> dict[str, Any]:
    tests = {"require": _line_pattern, "forbid": _line_pattern, "words": list_of(read_text)}
    known = {"name": read_text, "why": read_text, "in": list_of(read_path), **tests}
    fields: dict[str, Any] = record(known, "name", "in")(node, key)
    if [bool(fields[name]) for name in tests if name in fields] != [True]:
        raise problem_at(node, f"each of `{key}` needs one of `require`, `forbid` and `words`")
    return fields


_REVIEWER = record({"name": read_text, "lens": read_text, "work": read_text}, "name", "lens")
_POLICY = table(
    {
        "version": _version,
        "mode": one_of("enforce", "warn"),
        "workspaces": list_of(read_path),
        "roles": table(dict.fromkeys(DEFAULT_PATTERNS, list_of(read_path))),
        "rules": table(dict.fromkeys(DEFAULT_SEVERITIES, one_of(ERROR, WARNING, OFF))),
        "unattended": list_of(_subject_pattern),
        "receipts": table({"min_grade": one_of(*GRADES)}),
        "proofs": table({}, others=_command),
        "secrets": table({"allow": list_of(_fingerprint)}),
        "budgets": _budgets,
        "owners": _owners,
        "protect": list_of(_protected),
        "house_rules": list_of(_house_rule),
        "tasks": table({"require": read_yes_or_no, "reviewers": list_of(_REVIEWER)}),
        "timezone": _timezone,
        "boot": table(dict.fromkeys(("order", "shared"), list_of(_boot_part))),
    }
)
