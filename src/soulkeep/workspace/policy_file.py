"""Reading and validating `.soulkeep.yaml`. Hooks import this only when the policy is new."""

import base64
import posixpath
import re
from collections.abc import Collection, Mapping
from typing import Any

import yaml

from soulkeep.text.safe import excerpt
from soulkeep.workspace.policy import (
    BOOT_PARTS,
    ERROR,
    GRADES,
    OFF,
    POLICY_VERSION,
    WARNING,
    PolicyError,
)
from soulkeep.workspace.roles import DEFAULT_PATTERNS
from soulkeep.workspace.yaml_reading import (
    Reader,
    YamlError,
    escape_in,
    is_blank,
    list_of,
    one_of,
    problem_at,
    read_document,
    read_expression,
    read_text,
    read_verbatim,
    record,
    table,
    version_of,
)


def _read_path(node: yaml.Node, key: str) -> str:
    return _inside_repository(read_text(node, key), node, key)


def _inside_repository(typed: str, node: yaml.Node, key: str) -> str:
    if "\n" in typed and getattr(node, "style", None) == '"':
        raise escape_in(node, key)
    path = posixpath.normpath(typed.replace("\\", "/"))
    if re.match(r"/|~|[A-Za-z]:|\.\.(?:/|$)", path):
        hint = "Write a relative path that stays inside the repository."
        raise problem_at(
            node, f"`{key}` has a path outside the repository: {excerpt(path, 80)}", hint
        )
    if ".git" in path.lower().split("/"):
        raise problem_at(node, f"`{key}` has a path in the git directory: {excerpt(path, 80)}")
    return path


def _read_yes_or_no(node: yaml.Node, key: str) -> bool:
    return one_of("true", "false", "yes", "no", "on", "off")(node, key) in ("true", "yes", "on")


def parse_policy(text: str, rule_ids: Collection[str] = ()) -> dict[str, Any]:
    """Validated settings for `Policy`. Raises PolicyError, also for a rule not in `rule_ids`."""
    try:
        return _read_policy(text, rule_ids)
    except YamlError as error:
        raise PolicyError(error.line, error.problem, error.hint) from error


def _read_policy(text: str, rule_ids: Collection[str]) -> dict[str, Any]:
    rules = {"rules": table(dict.fromkeys(rule_ids, _SEVERITY))} if rule_ids else {}
    root, settings = read_document(text, {**_SETTINGS, **rules}, "the policy has no settings")
    if settings.get("protect") and not settings.get("owners"):
        node = next(key for key, _ in root.value if key.value.strip() == "protect")
        hint = "Add `owners:`, and under it a line `NAME: ` with the text of an SSH .pub file."
        raise problem_at(node, "`protect` needs `owners`, or nobody could approve a change", hint)
    return settings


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
    return _inside_repository(path.strip(), node, key) + mark + section.strip("# ")


def _role(node: yaml.Node, key: str) -> Any:
    paths = list_of(_read_path)
    return (table({"add": paths}) if isinstance(node, yaml.MappingNode) else paths)(node, key)


def _ignored(node: yaml.Node, key: str) -> str:
    if not (path := _read_path(node, key)).strip("./*"):
        raise problem_at(node, f"`{key}` cannot cover everything", "Name a folder or a file.")
    return path


def _boot_part(node: yaml.Node, key: str) -> str:
    is_file = "." in read_text(node, key)
    return _read_path(node, key) if is_file else str(one_of(*BOOT_PARTS)(node, key))


def _line_pattern(node: yaml.Node, key: str) -> str:
    if re.search(pattern := read_expression(node, key), "") and re.search(pattern, "\0"):
        raise problem_at(node, f"`{key}` matches every line", "Use `+` where it has `*`.")
    return pattern


def _house_rule(node: yaml.Node, key: str) -> dict[str, Any]:
    tests = {"require": _line_pattern, "forbid": _line_pattern, "words": list_of(read_text)}
    known = {"name": read_text, "why": read_text, "in": list_of(_read_path), **tests}
    fields: dict[str, Any] = record(known, "name", "in")(node, key)
    if [bool(fields[name]) for name in tests if name in fields] != [True]:
        raise problem_at(node, f"each of `{key}` needs one of `require`, `forbid` and `words`")
    return fields


_REVIEWER = record({"name": read_text, "lens": read_text, "work": read_text}, "name", "lens")
_SEVERITY = one_of(ERROR, WARNING, OFF)
_SETTINGS: Mapping[str, Reader] = {
    "version": version_of(POLICY_VERSION),
    "mode": one_of("enforce", "warn"),
    "workspaces": list_of(_read_path),
    "roles": table(dict.fromkeys(DEFAULT_PATTERNS, _role)),
    "ignore": list_of(_ignored),
    "rules": table({}, others=_SEVERITY),
    "unattended": list_of(_subject_pattern),
    "receipts": table({"min_grade": one_of(*GRADES)}),
    "proofs": table({}, others=_command),
    "secrets": table({"allow": list_of(_fingerprint), "revoked": list_of(_fingerprint)}),
    "budgets": _budgets,
    "owners": _owners,
    "protect": list_of(_protected),
    "house_rules": list_of(_house_rule),
    "tasks": table({"require": _read_yes_or_no, "reviewers": list_of(_REVIEWER)}),
    "timezone": _timezone,
    "boot": table(dict.fromkeys(("order", "shared"), list_of(_boot_part))),
}
