"""Gemini CLI."""

import os

from soulkeep.harness.clients.base import LAUNCHER, Client
from soulkeep.harness.runtime.call import PROMPT, START, STOP, TOOL, Call
from soulkeep.harness.runtime.locator import WorkspaceLocator, is_within
from soulkeep.text.json_values import dig, text_at, total

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from soulkeep.harness.clients.base import Payload

# By default it compacts at half of the model's window.
_ROOM = 1_048_576 // 2
_START, _END = "<state_snapshot>", "</state_snapshot>"
_THANKS = "Got it. Thanks for the additional context!"
# PreCompress is of no use: it fires before every request, compaction or not.
_EVENTS = {START: "SessionStart", PROMPT: "BeforeAgent", TOOL: "BeforeTool", STOP: "AfterAgent"}


class Gemini(Client):
    """The adapter for Gemini CLI."""

    name, title = "gemini", "Gemini CLI"
    events = _EVENTS
    settings_name = ".gemini/settings.json"
    timeout_unit = 1000
    shell_tools = ("run_shell_command",)
    edit_tools = ("write_file", "replace")
    outside_tools = ("web_fetch", "google_web_search", "read_mcp_resource", "browser_agent")
    mcp_prefix = "mcp_"
    boot_cap = 60_000
    loading_advice = "The line `@./{}` in GEMINI.md has Gemini load the file."
    hides_compaction = True
    reads_comments = True

    def user_folder(self) -> str:
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")

    def settings_files(self, locator: WorkspaceLocator) -> list[str]:
        return [*super().settings_files(locator), self.config_file()]

    def _setting(self, folder: str | None, *keys: str) -> "Any":
        """The project's, or else the user's."""
        from soulkeep.workspace.loading.model import settings_in

        files = [os.path.join(folder, self.settings_name)] if folder else []
        files.append(self.config_file())
        values = (dig(settings_in(file), *keys) for file in files)
        return next((value for value in values if value is not None), None)

    def model(self, call: Call) -> str:
        from soulkeep.harness.runtime.transcript import latest

        rows = latest(text_at(call.payload, "transcript_path"), b'"gemini"')
        return next(filter(None, (text_at(row, "model") for row in rows)), super().model(call))

    def last_words(self, payload: "Payload") -> str:
        """The payload has all that was said since the prompt, even what has been taken back."""
        from soulkeep.harness.runtime.transcript import latest

        everything = text_at(payload, "prompt_response").strip()
        for row in latest(text_at(payload, "transcript_path"), b'"gemini"'):
            if row.get("type") == "gemini" and (said := text_at(row, "content").strip()):
                return said if everything.endswith(said) else everything
        return everything

    def summary(self, payload: "Payload") -> str:
        """A compacted history starts with the summary, as if from the user, and a fixed reply."""
        from soulkeep.harness.runtime.transcript import SUMMARY_BYTES, latest

        file, reply = text_at(payload, "transcript_path"), _THANKS.encode()
        if not any(latest(file, reply, most=SUMMARY_BYTES)):
            return ""
        is_next = False
        for row in latest(file, reply, b'"user"', most=SUMMARY_BYTES):
            parts = row.get("content")
            text = text_at(parts[0], "text") if isinstance(parts, list) and parts else ""
            if is_next and row.get("type") == "user":
                return (text.partition(_START)[2] or text).replace(_END, "")
            is_next = is_next or (row.get("type"), text) == ("gemini", _THANKS)
        return ""

    def context_use(self, payload: "Payload") -> tuple[int, int]:
        from soulkeep.harness.runtime.transcript import latest

        for row in latest(text_at(payload, "transcript_path"), b'"tokens"'):
            if used := total(row.get("tokens"), "input"):
                return used, _ROOM
        return 0, 0

    def obstacles(self, folder: str) -> "Iterator[tuple[str, str]]":
        if self._setting(folder, "hooksConfig", "enabled") is False:
            yield "Gemini's settings switch hooks off", "Remove hooksConfig.enabled from them."
        if LAUNCHER in str(self._setting(folder, "hooksConfig", "disabled")):
            yield (
                "Gemini's settings disable soulkeep's hooks",
                "In `gemini`, type /hooks enable-all.",
            )
        if not self._trusts(folder):
            yield (
                "Gemini does not trust this folder, so it skips the hooks",
                f"Start `gemini` in {folder}, and trust the folder; /permissions asks again.",
            )

    def _trusts(self, folder: str) -> bool:
        from soulkeep.workspace.loading.model import settings_in

        if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
            return True
        if self._setting(None, "security", "folderTrust", "enabled") is False:
            return True
        file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        rules = settings_in(file or os.path.join(self.user_folder(), "trustedFolders.json"))
        # The rule with the longest path decides.
        for name in sorted(rules, key=len, reverse=True):
            covered = os.path.dirname(name) if rules[name] == "TRUST_PARENT" else name
            if is_within(folder, os.path.realpath(covered)):
                return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
        return False


CLIENT = Gemini()
