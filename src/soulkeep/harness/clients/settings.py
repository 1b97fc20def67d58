"""A client's settings file, changed in place and in a way that can be undone."""

import json
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.files import read_if_present, read_limited, write_atomically
from soulkeep.limits import WORKSPACE_FILE_BYTES, TooLargeError
from soulkeep.text.json_editor import JsonTextError, Node, appended, parse, removed, replaced
from soulkeep.text.json_values import as_object

Keys = tuple[str, ...]
# What stood at each place before soulkeep wrote there: its text, or None for nothing.
Earlier = dict[str, str | None]

WHOLE_FILE = "file"
UNTOUCHED = "It was left as it is. Correct it, then run the command again."


def stored_bytes(location: str) -> bytes | None:
    """Read a settings file that is to be edited. None if there is none."""
    return read_limited(location, WORKSPACE_FILE_BYTES) if os.path.exists(location) else None


def unchanged_target(location: str, data: bytes | None) -> str:
    """Return the file to write to. Raises if it no longer holds `data`."""
    # A link stays a link, as in a folder of dotfiles.
    target = os.path.realpath(location)
    if read_if_present(target) != data:
        raise SoulkeepError(f"{location} changed meanwhile", "Run the command again.")
    return target


class Settings:
    """A client's JSON settings, edited in a way that keeps their layout and can be undone."""

    def __init__(self, location: str, earlier: Earlier) -> None:
        """`earlier` is changed in place, for the caller to keep."""
        self.location, self._earlier = location, earlier
        try:
            self._data = stored_bytes(location)
            self.text = (self._data or b"").decode()
            self._blank = None if self.text.strip("\ufeff \t\r\n") else self.text
            if self._blank is not None:
                self.text = "{}\n"
            if not isinstance(parse(self.text).value, dict):
                raise JsonTextError("it is not an object")
        except (OSError, UnicodeError, JsonTextError, TooLargeError) as error:
            problem = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            problem = error.strerror or error if isinstance(error, OSError) else problem
            raise SoulkeepError(f"cannot read {location}: {problem}", UNTOUCHED) from error
        self._first = self.text

    @property
    def value(self) -> dict[str, Any]:
        return as_object(parse(self.text).value)

    def _find(self, keys: Keys) -> Node | None:
        node: Node | None = parse(self.text)
        for key in keys:
            node = node and node.members.get(key)
        return node

    def _container(self, keys: Keys, empty: object) -> Node:
        """Made if need be."""
        if (node := self._find(keys)) is None:
            self.put(keys, empty)
            return self._container(keys, empty)
        if type(node.value) is not type(empty):
            kind = "a list" if empty == [] else "an object"
            raise SoulkeepError(f"in {self.location}, {'.'.join(keys)} is not {kind}", UNTOUCHED)
        if keys and node.members.get("$include"):
            hint = "Move that part into the file itself, then run the command again."
            raise SoulkeepError(f"{self.location} takes {'.'.join(keys)} from another file", hint)
        if not node.children:
            self._earlier.setdefault(json.dumps(keys), node.text)
        return node

    def put(self, keys: Keys, value: object) -> None:
        """Set the value at `keys`, and remember what was there."""
        parent = self._container(keys[:-1], {})
        node = parent.members.get(keys[-1])
        if node is None:
            self._earlier.setdefault(json.dumps(keys), None)
            self.text = appended(parent, keys[-1], value)
        elif node.value != value:
            self._earlier.setdefault(json.dumps(keys), node.text)
            self.text = replaced(node, value)

    def add(self, keys: Keys, item: object, is_ours: Callable[[Any], bool]) -> None:
        """Append to a list, or replace our older item in place: Codex trusts by position."""
        parent = self._container(keys, [])
        node = next((node for node in parent.children if is_ours(node.value)), None)
        if node is None:
            self.text = appended(parent, None, item)
        elif node.value != item:
            self.text = replaced(node, item)

    def drop(self, keys: Keys, is_ours: Callable[[Any], bool], within: str = "") -> None:
        """Remove our items from a list, and from the list `within` each other item."""
        while parent := self._find(keys):
            lists = [parent, *filter(None, (node.members.get(within) for node in parent.children))]
            found = ((at, node) for at in lists for node in at.children if is_ours(node.value))
            if (place := next(found, None)) is None:
                return
            self.text = removed(*place)
            self._tidy(keys)

    def take_back(self, keys: Keys) -> None:
        """Undo `put`."""
        parent, name = self._find(keys[:-1]), json.dumps(keys)
        node = parent and parent.members.get(keys[-1])
        if parent and node and name in self._earlier:
            if (text := self._earlier.pop(name)) is not None:
                self.text = self.text[: node.start] + text + self.text[node.end :]
            else:
                self.text = removed(parent, node)
                self._tidy(keys[:-1])

    def _tidy(self, keys: Keys) -> None:
        """A container that is empty now goes back to what it was. One with a comment stays."""
        node = self._find(keys)
        if node is None or self.text[node.start + 1 : node.end - 1].strip():
            return
        if keys:
            self._earlier.setdefault(json.dumps(keys), None)
            self.take_back(keys)
        else:
            text = self._earlier.pop(json.dumps(keys), None) or "{}"
            self.text = self.text[: node.start] + text + self.text[node.end :]

    def write(self, mode: int = 0o666) -> bool:
        """Save the edits, and return whether there were any."""
        if self.text == self._first:
            return False
        parse(self.text)
        location, text = unchanged_target(self.location, self._data), self.text
        if self._blank is not None:
            self._earlier[WHOLE_FILE] = None if self._data is None else self._blank
        elif text == "{}\n" and WHOLE_FILE in self._earlier:
            if (blank := self._earlier.pop(WHOLE_FILE)) is None:
                os.unlink(location)
                with suppress(OSError):
                    os.rmdir(os.path.dirname(location))
                return True
            text = blank
        mode = mode if self._data is None else stat.S_IMODE(os.stat(location).st_mode)
        write_atomically(location, text.encode(), mode)
        if self._data is not None:
            os.chmod(location, mode)
        return True
