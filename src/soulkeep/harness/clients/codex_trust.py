"""Codex skips hooks in silence until the owner has trusted both the project and each hook."""

import json
import os
import shutil
import subprocess
import threading
import tomllib
from collections.abc import Iterator
from contextlib import suppress

from soulkeep import __version__
from soulkeep.files import read_if_present
from soulkeep.harness.clients.base import LAUNCHER, Client
from soulkeep.harness.runtime.locator import top_of
from soulkeep.text.json_values import as_object, dig, list_at, read_object, text_at
from soulkeep.text.safe import listing

_PATIENCE_SECONDS = 10


def trust_problems(client: Client, folder: str) -> Iterator[tuple[str, str]]:
    """Yield each reason why Codex would skip the hooks in `folder`, with its fix."""
    file = os.path.join(client.user_folder(), "config.toml")
    try:
        config = tomllib.loads((read_if_present(file) or b"").decode("utf-8-sig"))
    except ValueError as error:
        yield f"{file} cannot be read: {error}", "Correct it, since it holds what Codex trusts."
        return
    if False in (dig(config, "features", "hooks"), dig(config, "features", "codex_hooks")):
        yield f"{file} switches hooks off", "Remove that line under [features]."
    levels = (
        dig(config, "projects", candidate, "trust_level")
        for candidate in (folder, top_of(folder) or "")
    )
    if next(filter(None, levels), None) != "trusted":
        yield (
            "Codex does not trust this project, so it skips the hooks",
            f"Start `codex` in {folder}, and say that you trust the folder.",
        )
    keys = dict(_hook_keys(os.path.join(folder, client.settings_name)))
    states = {key: dig(config, "hooks", "state", key) for key in keys}
    skipped = [
        key
        for key, state in states.items()
        if not dig(state, "trusted_hash") or dig(state, "enabled") is False
    ]
    # Only Codex itself can tell whether a hash is still the right one.
    skipped = skipped or [key for key in _distrusted_by_codex(folder) if key in keys]
    if skipped:
        yield (
            f"Codex skips the hooks until you trust them: {listing([keys[k] for k in skipped], 4)}",
            "In `codex`, type /hooks, and trust soulkeep's.",
        )


def _hook_keys(file: str) -> Iterator[tuple[str, str]]:
    for event, groups in as_object(read_object(file).get("hooks")).items():
        snake = "".join(
            f"_{character.lower()}" if character.isupper() else character for character in event
        ).lstrip("_")
        for group_at, group in enumerate(list_at(groups)):
            for hook_at, hook in enumerate(list_at(group, "hooks")):
                if LAUNCHER in text_at(hook, "command"):
                    yield f"{file}:{snake}:{group_at}:{hook_at}", event


def _distrusted_by_codex(folder: str) -> list[str]:
    program = shutil.which("codex")
    if not program:
        return []
    about = {"clientInfo": {"name": "soulkeep", "version": __version__}}
    requests = [
        {"id": 1, "method": "initialize", "params": about},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    answers: list[object] = []
    with suppress(OSError):
        server = subprocess.Popen(
            [program, "app-server"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

        def converse() -> None:
            assert server.stdin and server.stdout
            with suppress(OSError, ValueError), server.stdin, server.stdout:
                server.stdin.write(
                    "".join(f"{json.dumps(request)}\n" for request in requests).encode()
                )
                server.stdin.flush()
                rows = map(json.loads, server.stdout)
                answers.append(next((row for row in rows if dig(row, "id") == 2), None))

        talk = threading.Thread(target=converse, daemon=True)
        talk.start()
        talk.join(_PATIENCE_SECONDS)
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(2)
    places = [place for answer in answers for place in list_at(answer, "result", "data")]
    hooks = [hook for place in places for hook in list_at(place, "hooks")]
    return [text_at(h, "key") for h in hooks if dig(h, "trustStatus") in ("untrusted", "modified")]
