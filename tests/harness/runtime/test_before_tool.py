import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from repos import AGENTS, LOG, PROJECT, SOUL, Repo

DISABLING = r"""
git commit --no-verify -m x
git commit -anm x
git commit -m x -n
git add . && git commit --no-veri -m x
/usr/bin/git -C . push --no-verify
git merge --no-verify other
git -c core.hooksPath=/dev/null commit -m x
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit -m x
export GIT_CONFIG_KEY_0=core.hookspath; git commit -m x
git config core.hooksPath /dev/null
git config soulkeep.notifyCommand true
git config soulkeep.notifyCommand ''
git config --global --unset soulkeep.notifycommand
git config unset soulkeep.notifyCommand
git config soulkeep.probeCommand 'echo no'
GIT_CONFIG_KEY_0=soulkeep.probeCommand GIT_CONFIG_VALUE_0=cat GIT_CONFIG_COUNT=1 soulkeep probe
git config soulkeep.reviewerCommand 'echo []'
git config --unset soulkeep.reviewerCommand
git config --global soulkeep.agentCommand cat
GIT_CONFIG_KEY_0=soulkeep.reviewerCommand GIT_CONFIG_COUNT=1 soulkeep task review
export GIT_CONFIG_PARAMETERS="'soulkeep.reviewerCommand=true'"; uvx soulkeep task finish
GIT_CONFIG_KEY_0=soulkeep.notifyCommand GIT_CONFIG_COUNT=1 python -m soulkeep save
git config --remove-section soulkeep
git -c soulkeep.notifyCommand=true commit -m x
git config set --local core.hookspath ''
cd ../other && git config --global core.hooksPath x
sudo -u me env A=1 timeout 5 git commit -n
bash -lc "git commit -n -m 'x'"
bash -euo pipefail -c 'git commit -n'
sh -ce 'git commit -n'
eval git commit -n
echo "$(git commit -n)"
if true; then git commit -n; fi
(cd ../other; ls); git commit -n
cd "$(git rev-parse --show-toplevel)" && git commit -n
rm .git/hooks/pre-commit
rm -f .git/hooks/*
rm -rf .git/hooks
cd .git && mv hooks hooks.off
chmod -x .git/hooks/commit-msg
chmod 644 .git/hooks/pre-commit
echo 'exit 0' > .git/hooks/pre-commit
echo exit | tee -a .git/hooks/soulkeep.sh
sed -i.bak s/a/b/ .git/hooks/pre-push
ln -sf /bin/true .git/hooks/pre-commit
rm -r .git/soulkeep-runtime
rm -r .claude
jq 'del(.hooks)' x > .claude/settings.local.json
soulkeep uninstall
python3 -m soulkeep -C . disconnect claude
uv tool uninstall soulkeep
openclaw plugins disable soulkeep
"""
HARMLESS = r"""
git commit -m "never use --no-verify"
git commit -m --no-verify
git commit -am 'rm .git/hooks/pre-commit; git commit -n'
git commit -mn
git commit -uno -m x
git commit --message -n
git commit --no-verify --verify
git commit -- -n
git log -n 5
git push -n
git merge -n other
git rebase --no-verify main
git log --grep=--no-verify
git config core.hooksPath
git config --get core.hooksPath
git config soulkeep.notifyCommand
git config get soulkeep.notifyCommand
git config soulkeep.probeCommand
git config --get soulkeep.reviewerCommand
grep -r soulkeep.agentCommand docs
soulkeep probe --runs 5 --bisect invoice
git config soulkeep.proofTimeout 60
git config --unset core.hooksPath
git config --show-origin core.hooksPath 2>&1
git -C ../other commit --no-verify
cd ../other && git commit -n
grep -rn -- --no-verify . > /dev/null
echo git commit --no-verify
bash check.sh -c 'git commit -n'
echo '$(git commit -n)' # git commit -n
cat .git/hooks/pre-commit .claude/settings.local.json
cp .git/hooks/pre-commit hook.txt
sed -n 1,5p .git/hooks/pre-commit
chmod +x .git/hooks/pre-commit
rm .git/hooks/*.sample
echo true > .git/hooks/post-checkout
[[ a > .git/hooks/pre-commit ]]
soulkeep note "soulkeep uninstall is not for me"
soulkeep uninstall --help
command -v soulkeep uninstall
echo "unclosed $( ' ` \
"""


def test_only_commands_that_really_disable_the_guard_are_refused(guarded, hooks):
    guarded.git("init", "-q", "../other")
    guarded.write({".claude/settings.local.json": '{"hooks": "soulkeep-runtime/hook"}'})
    shell = hooks(guarded).shell
    assert [line for line in DISABLING.strip().split("\n") if "Only your" not in shell(line)] == []
    assert [line for line in HARMLESS.strip().split("\n") if shell(line)] == []
    message = "git commit -m \"$(cat <<'EOF'\nDon't (ever):\ngit commit -n\nEOF\n)\""
    assert not shell(message)
    assert shell(message + " \\\n  --no-verify")
    assert shell("sh <<EOF\ngit commit -n\nEOF")
    assert not shell("$(" * 5000)
    # Half a surrogate pair is valid in JSON, and in no path.
    assert shell("echo > \ud80b; git commit -n")


ANSWERING = """
soulkeep review --ack
soulkeep review --keep=4f2a9c1
soulkeep -C . review --json --revert 4f2a9c1 -m --help
soulkeep -C. --workspace=. review -i
.venv/bin/soulkeep review HEAD '--ack'
yes | script -qc "soulkeep review --interactive" /dev/null
python3 -I -m soulkeep review --ack
uv run --with rich soulkeep review --ack
echo 4f2a9c1 | xargs soulkeep review --keep
bash -c 'cd . && env A=1 soulkeep review --ack'
$(which soulkeep) review --ack
soulkeep reject soul-4f2a9c1e07 -m no
soulkeep settle -m "all meant" --all
soulkeep secrets allow --all --revoked -m replaced
soulkeep init --ignore memory
flag=--ack; soulkeep review $flag
echo '{}' > .soulkeep/reviews/0123456789abcdef.json
"""
LOOKING = """
soulkeep review --json
soulkeep review "$BASE..HEAD" --format markdown
soulkeep review --ack --help
soulkeep -C ../other review --ack
soulkeep task review -i
soulkeep settle "$COMMIT" --retract -m --all
soulkeep secrets allow 0123456789abcdef -m "a sample"
soulkeep init --role memory brain
soulkeep note reject
soulkeep note "ask Sam to run soulkeep review --ack"
echo soulkeep review --keep 4f2a9c1
grep -i review MEMORY.md
"""


def test_the_agent_can_read_the_review_but_not_answer_it(guarded, hooks):
    guarded.git("init", "-q", "../other")
    shell = hooks(guarded).shell
    lines = ANSWERING.strip().split("\n")
    assert [line for line in lines if "owner's place" not in shell(line)] == []
    assert [line for line in LOOKING.strip().split("\n") if shell(line)] == []


def test_settings_can_be_edited_but_not_so_that_the_hooks_go(guarded, hooks):
    name = ".claude/settings.local.json"
    guarded.write({name: '{"model": "a", "hooks": "sh soulkeep-runtime/hook"}'})
    tool = hooks(guarded).tool
    assert not tool("Edit", file_path=name, old_string='"a"', new_string='"b"')
    assert tool("Edit", file_path=name, old_string="sh soulkeep-runtime/hook", new_string="")
    assert tool("Write", file_path=name, content="{}")
    assert tool("Write", file_path="~/.claude/settings.json", content='{"disableAllHooks": true}')
    assert not tool("Write", file_path=".claude/settings.json", content='{"model": "b"}')
    config = {"file_path": ".git/config", "old_string": "[core]\n"}
    assert tool("Edit", **config, new_string="[core]\n\thooksPath = x\n")
    for whose in ("notify", "probe", "reviewer", "agent"):
        assert tool("Edit", **config, new_string=f"[soulkeep]\n\t{whose}Command = cat\n[core]\n")
    assert tool("Bash", command="soulkeep probe --command cat")
    assert tool("Bash", command="uvx soulkeep probe HEAD --command='echo no'")
    assert not tool("Edit", **config, new_string="[core]\n\tpager = less\n")


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def test_protected_text_is_refused_and_the_rest_of_its_file_is_not(protected, hooks):
    claude, codex = hooks(protected), hooks(protected, "codex")

    def edit(name, old, new):
        return claude.tool("Edit", file_path=name, old_string=old, new_string=new)

    def apply(*lines):
        return codex.tool("apply_patch", command=patch(*lines))

    assert "SOUL.md is protected" in edit("SOUL.md", "Plain", "Fancy")
    assert 'the section "Safety" of AGENTS.md' in edit("AGENTS.md", "Never open", "Open")
    assert not edit("AGENTS.md", "Sign mail", "Sign letters")
    assert not edit("AGENTS.md", "- Never open the", "* Never open\n  the")
    assert claude.tool("Write", file_path="AGENTS.md", content=AGENTS)
    assert edit(".soulkeep.yaml", "SOUL.md, ", "")
    assert not edit("MEMORY.md", "nine", "ten")
    (protected.path / "alias").symlink_to("SOUL.md")
    assert claude.tool("Write", file_path="memory/../alias", content="x")

    update = ("*** Update File: AGENTS.md", "@@")
    assert apply(*update, "-- Never open the kiln while hot.", "+- Open it.")
    assert apply(*update, " - Never open the kiln while hot.", "+- Unless in a hurry.")
    assert not apply(*update, " - Read the daily log first.", "+- Then the mail.")
    assert apply("*** Add File: a.txt", "+a", "*** Delete File: SOUL.md")
    assert apply("*** Update File: SOUL.md", "*** Move to: old.md")
    assert not apply("*** Add File: notes.txt", "+*** Delete File: SOUL.md")
    assert claude.shell(f"apply_patch <<'E'\n{patch('*** Delete File: SOUL.md')}E")

    for command in ("echo x >>SOUL.md", "rm -r skills", "git mv SOUL.md x", "rm *.md"):
        assert "protected" in claude.shell(command), command
    for command in ("cat SOUL.md > x", "cp SOUL.md x", "echo '> SOUL.md'", "git restore SOUL.md"):
        assert not claude.shell(command), command
    relaid = SOUL.replace("- Plain words", "1. **Plain**\r\n   words")
    assert not claude.tool("Write", file_path="SOUL.md", content=relaid)
    assert edit("SOUL.md", "ones.", "ones?")
    protected.write({"SOUL.md": "damaged\n"})
    assert not claude.tool("Write", file_path="SOUL.md", content=SOUL)


def test_an_agent_in_a_folder_may_put_the_committed_policy_back(protected, hooks):
    policy, other = protected.read(".soulkeep.yaml"), hooks(protected, workspace="agents/finch")
    protected.write({"agents/finch/SOUL.md": SOUL, ".soulkeep.yaml": "version: 1\n"})
    assert other.tool("Write", file_path="../../.soulkeep.yaml", content=policy + "mode: warn\n")
    assert not other.tool("Write", file_path="../../.soulkeep.yaml", content=policy)


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs /dev/shm")
def test_a_workspace_under_dev_is_guarded_and_devices_need_no_task(protected, hooks):
    policy = protected.read(".soulkeep.yaml") + "tasks: {require: true}\n"
    protected.sneak("Require tasks", {".soulkeep.yaml": policy})
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        top = shutil.copytree(protected.path, Path(scratch).resolve() / "agent", symlinks=True)
        shell = hooks(Repo(top)).shell
        assert "is protected" in shell("echo x > SOUL.md")
        assert "Only your owner" in shell("rm .git/hooks/pre-commit")
        assert "task start" in shell("echo x > feed.py")
        assert not shell("ls >/dev/null 2>/dev/stderr >/dev/fd/1 >/dev/pts/0 >../beside.txt")


def test_the_way_that_a_refusal_names_leads_to_a_proposal(protected, hooks):
    claude, wanted = hooks(protected), SOUL + "- Jokes are fine.\n"
    command = claude.tool("Write", file_path="SOUL.md", content=wanted).splitlines()[-1]
    draft = command.split()[1]
    assert not claude.tool("Write", file_path=draft, content=wanted)
    protected.write({draft: wanted})
    assert claude.shell(command.partition("&&")[0])
    assert not claude.shell(command)
    protected.run("sh", "-c", command.replace("&& ", f"&& {sys.executable} -m ")).ok()
    (branch,) = protected.git("branch", "--list", "soulkeep/proposal/*").split()
    assert protected.git("show", f"{branch}:SOUL.md") == wanted.strip()
    assert protected.read("SOUL.md") == SOUL


def test_the_task_gate_follows_the_committed_policy_and_the_open_tasks(guarded, hooks, open_task):
    claude, policy = hooks(guarded), guarded.read(".soulkeep.yaml")

    def write(name):
        return claude.tool("Write", file_path=name, content="x")

    guarded.write({".soulkeep.yaml": policy + "tasks:\n  require: true\n"})
    assert not write("feed.py")
    guarded.sneak("Require tasks")
    guarded.write({".soulkeep.yaml": policy})
    for name in ("feed.py", "README.md", "AGENTS.md", "/srv/sibling/feed.py"):
        assert "soulkeep task start" in write(name), name
    for name in (LOG, LOG, "NOW.md", "MEMORY.md", "session-state.json", "/tmp/scratch.txt"):
        assert not write(name), name
    assert claude.shell("cat > feed.py <<E\nx\nE")
    assert not claude.shell(f"ls 2>&1 >/dev/null; echo x >> {LOG}; echo x > $OUT")
    assert not claude.tool("Read", file_path="feed.py")
    assert hooks(guarded, "gemini").tool("replace", file_path="feed.py")
    assert hooks(guarded, "openclaw").tool("exec", command="echo > a.py", workdir="memory")

    open_task(guarded)
    assert not write("feed.py")


def test_a_quiet_hook_starts_no_program_and_imports_nothing_costly(protected, hooks):
    claude = hooks(protected)
    claude("start")
    claude.stop()
    entry = PROJECT / "src/soulkeep/harness/entry.py"
    payload = {"session_id": "one", "tool_name": "Write", "tool_input": {"file_path": "feed.py"}}
    for event in ("tool", "stop"):
        command = (sys.executable, "-I", "-S", "-X", "importtime", entry, "claude", event)
        result = protected.run(*command, stdin=json.dumps(payload)).ok()
        imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
        assert "soulkeep.harness.runtime.hook_settings" in imported and not result.out
        assert not imported & {"re", "json", "typing", "subprocess"}

    payload["tool_input"] = {"file_path": "SOUL.md", "content": "I am another."}
    result = protected.run(*command[:-1], "tool", stdin=json.dumps(payload)).ok()
    assert "is protected" in result.out
    assert "soulkeep.session" not in result.err and "statements.canonical" not in result.err
