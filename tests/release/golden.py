"""Turns what a command printed into a recording, and says where a later output breaks it."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from release.sandbox import Sandbox

FOLDER = Path(__file__).with_name("golden")

# In a recording, each of these stands for any value of its type.
TEXT, TEXTS, NUMBER = "<text>", "<texts>", "<number>"
# Patterns for JSON paths. Elsewhere, a string is prose if it has a space and no story typed it.
PROSE = re.compile(r"\.(message|hint|fix|detail|evidence|note|git_said)$")
PROSE_LISTS = re.compile(r"\.(notes|caveats|remote_said)$")
LABELS = re.compile(r"\.(kind|category|remedy|lacks\[\d+\]|checks\[\d+\]\.subject)$")
# The program's version, and the name of the held ref, which belongs to the stored format.
VERSIONED = re.compile(r"\.(driver\.version|restored\[\d+\]\.kept)$")
EXAMPLES = re.compile(r"\.rules\[\d+\]\.(start|(good|bad)\.files)$")
MEASURES = re.compile(r"\.(seconds|hits\[\d+\]\.score)$")
# Lists that may grow and be reordered. An item goes by its id or subject.
CATALOGUES = re.compile(r"\.(rules|checks)$")


class Transcript(Sandbox):
    """A sandbox that notes each command's exit status and JSON."""

    def __init__(self, root, program=None):
        super().__init__(root, program)
        self.steps = []
        self._typed = ""
        self._commits = {}

    def write(self, files):
        self._typed += "\n".join(filter(None, files.values()))
        super().write(files)

    def sneak(self, message, files):
        self._typed += message
        self.write(files)
        return super().sneak(message, {})

    def run(self, line, stdin="", **values):
        """Runs and notes `soulkeep LINE`, with `values` in its braces. Returns the JSON."""
        self._typed += line + stdin
        result = self.soulkeep(line.format(**values), stdin)
        step = {"run": line, "status": result.status, "printed": result.text}
        self.steps.append(step)
        if not re.search(r"--json|--format (json|sarif)", line) or not result.out:
            return None
        printed = json.loads(result.out)
        step["json"] = self._steady(printed)
        return printed

    def recording(self):
        return [
            {"run": step["run"], "status": step["status"]}
            | ({"json": loosen(step["json"], self._typed)} if "json" in step else {})
            for step in self.steps
        ]

    def _steady(self, value):
        """Without what differs from run to run: folders, ids, and the seconds of a time."""
        if isinstance(value, dict):
            return {
                key: item if key == "fingerprint" else self._steady(item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._steady(item) for item in value]
        if type(value) in (int, float) and 1.7e9 < value < 1.9e9:
            return type(value)(value // 60 * 60)
        if not isinstance(value, str):
            return value
        value = value.replace(str(self.root), "<root>")
        value = re.sub(r"(T\d\d:\d\d):\d\d(\.\d+)?", r"\1:00", value)
        return re.sub(r"\b[0-9a-f]{6,64}\b", self._name_of_id, value)

    def _name_of_id(self, match):
        """A commit's id depends on the wording of messages, so it goes by the time it was made."""
        digits = match[0]
        if digits in self._typed:
            return digits
        if len(digits) == 40 and digits not in self._commits:
            shown = self.repo.run("git", "log", "-1", "--format=%ct", digits, "--").out.strip()
            self._commits[digits] = shown and datetime.fromtimestamp(int(shown), UTC)
        if made := self._commits.get(digits):
            return f"<commit@{made:%m-%dT%H:%M}>"
        return f"<hex{len(digits)}>"


def loosen(value, typed, path="$"):
    """Leaves only the type of prose: words that soulkeep chose, and the story did not type."""
    if isinstance(value, dict):
        pairs = () if EXAMPLES.search(path) else value.items()
        return {name: loosen(item, typed, f"{path}.{name}") for name, item in pairs}
    if isinstance(value, list):
        items = [loosen(item, typed, f"{path}[{index}]") for index, item in enumerate(value)]
        is_prose = PROSE_LISTS.search(path) or (items and all(item == TEXT for item in items))
        return TEXTS if is_prose and all(isinstance(item, str) for item in items) else items
    if isinstance(value, str):
        is_worded = re.search(r"\s", value) and value not in typed and not LABELS.search(path)
        return TEXT if is_worded or PROSE.search(path) or VERSIONED.search(path) else value
    return NUMBER if MEASURES.search(path) else value


def differences(recorded, found, path="$"):
    """Each place where `found` lacks a recorded key, type or value. New keys are fine."""
    if recorded == TEXTS:
        if not (isinstance(found, list) and all(isinstance(item, str) for item in found)):
            yield f"{path}: was a list of strings, is {found!r}"
    elif _type_of(found) != ("number" if recorded == NUMBER else _type_of(recorded)):
        yield f"{path}: was {recorded!r}, is {found!r}"
    elif isinstance(recorded, dict):
        for name, item in recorded.items():
            if name in found:
                yield from differences(item, found[name], f"{path}.{name}")
            else:
                yield f"{path}.{name}: is missing"
    elif isinstance(recorded, list):
        if CATALOGUES.search(path) and all(isinstance(item, dict) for item in recorded + found):
            yield from differences(_by_name(recorded), _by_name(found), path)
        elif len(recorded) != len(found):
            yield f"{path}: had {len(recorded)} items, has {len(found)}: {found!r}"
        else:
            for index, pair in enumerate(zip(recorded, found, strict=True)):
                yield from differences(*pair, f"{path}[{index}]")
    elif recorded not in (TEXT, NUMBER) and recorded != found:
        yield f"{path}: was {recorded!r}, is {found!r}"


def _by_name(items):
    return {item.get("id", item.get("subject")): item for item in items}


def _type_of(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def store(name, value):
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.json").write_text(_laid_out(value) + "\n", encoding="utf-8")


def _laid_out(value, indent=""):
    """JSON with as much on each line as fits."""
    flat = json.dumps(value, ensure_ascii=False)
    is_record = isinstance(value, dict) and flat.count("{") == 1 and len(flat) <= 240
    if is_record or len(indent + flat) <= 140 or not isinstance(value, dict | list):
        return flat
    inner = indent + " "
    if isinstance(value, dict):
        parts = [f"{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items()]
    else:
        parts = [_laid_out(item, inner) for item in value]
    lines = parts[:1]
    for part in parts[1:]:
        joined = f"{lines[-1]}, {part}"
        if "\n" in joined or len(inner + joined) > 140 or part.startswith("{"):
            lines.append(part)
        else:
            lines[-1] = joined
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + flat[-1]
