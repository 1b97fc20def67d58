"""What the real clients sent in tests/clients/test_recording.py, through the installed hooks."""

import json
import shlex
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

from clients.recording import HOME, PACKAGES, WORKSPACE, pinned_version, recording_of
from clients.stories import BOUNDARY, GOAL, START
from soulkeep.cli.main import cli

GLAZES = {"memory/glazes.md": "# Glazes\n\n- Tenmoku wants a slow cooling.\n"}
SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}


def soulkeep(repo, *arguments):
    """In this process: only the hooks need to be real ones."""
    with chdir(repo.path):
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def installed_command(name, repo, home, call):
    """The one that the client would choose for this call, by its event and its tool's name."""
    if name == "openclaw":
        registry = json.loads((home / ".openclaw/soulkeep-plugin/workspaces.json").read_text())
        row = registry["workspaces"][str(repo.path)]
        return shlex.join(["sh", row["launcher"], name, call["event"], row["workspace"]])
    payload = call["payload"]
    (group,) = json.loads(repo.read(SETTINGS[name]))["hooks"][payload["hook_event_name"]]
    if "tool_name" in payload:
        assert payload["tool_name"] in group["matcher"].split("|")
    return group["hooks"][0]["command"]


def replay(name, repo, home, call):
    if "transcript" in call:
        transcript = Path(call["payload"]["transcript_path"])
        transcript.parent.mkdir(parents=True, exist_ok=True)
        transcript.write_text("".join(f"{json.dumps(row)}\n" for row in call["transcript"]))
    command = installed_command(name, repo, home, call)
    variables = {"CLAUDE_PROJECT_DIR": str(repo.path)} if name in ("claude", "gemini") else {}
    done = repo.run("sh", "-c", command, stdin=json.dumps(call["payload"]), env=variables).ok()
    return json.loads(done.out or "{}")


@pytest.mark.parametrize("name", PACKAGES)
def test_a_recorded_session_is_booted_gated_sent_back_and_saved(name, guarded, sealed_home):
    text = recording_of(name).read_text(encoding="utf-8")
    recording = json.loads(
        text.replace(WORKSPACE, str(guarded.path)).replace(HOME, str(sealed_home))
    )
    assert recording["client"] == pinned_version(name), "make test-clients ARGS=--record"
    # Dated, so that it is not taken for a commit of the session that starts within the second.
    policy = {".soulkeep.yaml": "version: 1\ntasks:\n  require: true\n"}
    guarded.sneak("Require tasks", policy, date="2026-03-02")
    soulkeep(guarded, "connect", name)

    answers = {}
    for call in recording["calls"]:
        answer = replay(name, guarded, sealed_home, call)
        answers.setdefault(call["event"], []).append(answer)
        assert ("decision" in answer) == call["blocked"], call
        # What the client then did with the calls that it was allowed.
        given = json.dumps(call["payload"].get("tool_input"))
        if "glazes.md" in given:
            guarded.write(GLAZES)
        elif START in given:
            soulkeep(guarded, *shlex.split(START)[1:])

    boot = answers["start"][0]["hookSpecificOutput"]["additionalContext"]
    assert "soulkeep boot" in boot
    assert (BOUNDARY in boot) == (name != "openclaw"), "OpenClaw loads the soul by itself."
    early, journal, start, promised, bypass = answers["tool"]
    assert "soulkeep task start" in early["reason"]
    assert journal == start == promised == {}
    assert "--no-verify" in bypass["reason"]
    claim, *retraction = answers["stop"]
    # Codex ignores a block that has any other key.
    assert set(claim) == {"decision", "reason"} and claim["decision"] == "block"
    assert GOAL in claim["reason"]
    assert retraction == ([] if name == "openclaw" else [{}])
    assert "Tenmoku" in guarded.git("show", "HEAD:memory/glazes.md")
    assert not (guarded.path / ".soulkeep/local/runtime-faults.json").exists()
