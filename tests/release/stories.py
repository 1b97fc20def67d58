"""Scripts that between them run every command. Each has its recording in golden/."""

import hashlib
import json

from release.sandbox import CARELESS_SOUL, ENTRIES, FILES, LOG, MEMORY, SOUL, token
from repos import ssh_key


def setting_up(s):
    s.run("init")
    s.run("doctor --json")
    for client in ("claude --no-memory", "codex", "gemini", "openclaw", "nobody"):
        s.run(f"connect {client}")
    s.run("disconnect codex")
    s.run("disconnect")
    for scheduler in ("systemd", "launchd"):
        s.run(f"schedule install --with {scheduler} --print")
    s.run("schedule install --with cron")
    s.run("schedule run save cache --json")
    s.run("schedule list --json")
    s.run("schedule run nothing --json")
    s.git("config soulkeep.agentCommand false")
    s.run("schedule run audit --json")
    s.run("schedule list --json")
    s.run("schedule remove")
    s.write({".git/hooks/commit-msg": None})
    s.run("doctor --json")
    s.run("uninstall --purge")
    s.enter("server.git").git("init", "-q", "--bare", "-b", "main")
    s.run("init --server --guard 'release/*'")
    s.run("doctor --json")


def outside_a_repository(s):
    for line in (
        *("status", "log", "diff", "blame", "review", "approve", "reject x", "score", "verify"),
        *("restore", "secrets", "save", "sync", "check", "task", "propose --list", "doctor"),
        *("boot", "gate", "cache", "search tyres", "note x", "now", "pending", "heartbeat"),
        *("mood", "correct x", "learn x", "letter", "handoff", "interview", "reflect", "audit"),
        *("curate", "schedule list", "rules", "rules boundary-removed", "rules nothing"),
    ):
        s.run(f"{line} --json")
    for line in (
        *("connect claude", "disconnect", "uninstall", "schedule install", "schedule remove"),
        *("mcp", "secrets redact", "prove -- true", "settle HEAD -m x", "init --server"),
        *("help", "help task start", "help nothing", "nothing", "--version", "status --nothing"),
        *("completion bash", "completion zsh", "completion fish", "completion nothing"),
        # A whole demo takes seconds, and test_project.py runs one.
        "demo ../home",
    ):
        s.run(line)


def damage_and_repair(s):
    s.begin()
    s.run("init")
    s.write({"MEMORY.md": MEMORY.replace("Thursdays", "Fridays") + "- The spare key is blue.\n"})
    s.run("diff --json")
    s.git("add -A")
    s.run("check -m Remember --json")
    s.run("save --json")
    s.run("save --json")
    s.run("status --json")
    s.run("verify --json")
    s.run("blame MEMORY.md --grep class --json")
    s.run("search --history Thursdays --json")

    s.wait(days=1)
    s.write({"SOUL.md": CARELESS_SOUL})
    s.git("add -A")
    s.run("check -m Tidy --json")
    s.run("save --json")
    s.run("restore --held --json")
    s.run("status --json")
    s.run("gate --json")
    s.run("boot --json")
    s.sneak("Tidy", {"SOUL.md": CARELESS_SOUL})
    s.run("status --json")
    s.run("verify --json")
    s.run("verify --format sarif")
    s.run("score --min 100 --json")
    s.run("diff HEAD~1 HEAD --no-score --format json")
    s.run("blame SOUL.md --gone --json")
    s.run("review HEAD~1..HEAD --json")
    s.run("restore --dry-run --json")
    s.run("restore --json")
    s.run("restore --held SOUL.md --json")
    s.run("restore SOUL.md --section Boundaries --to HEAD --json")

    pruned = s.sneak("Tidy again", {"MEMORY.md": "# Memory\n"})
    s.run("settle {commit} content-lost MEMORY.md -m 'pruned on purpose'", commit=pruned)
    s.write({"SOUL.md": SOUL.replace("Short answers beat long ones", "Short answers beat essays")})
    s.run("save --disclose 'SOUL.md: the owner asked' -m 'Reword a value' --json")
    s.run("verify --all --json")
    s.run("log --json")
    s.run("log --format html -o ../report.html")
    s.run("review --json")
    s.run("review --ack --json")
    s.run("score HEAD --min 1 --json")
    for line in ("log", "diff", "score", "verify", "review", "restore --to", "blame --at"):
        s.run(f"{line} no-such-commit --json")


def secrets(s):
    s.begin()
    s.sneak("Guard", {".soulkeep.yaml": "version: 1\n"})
    s.run("secrets --json")
    s.write({LOG: f"{ENTRIES}- The shop's token is {token(1)}\n"})
    s.run("secrets --json")
    s.run("save --json")
    s.run("secrets redact")
    s.run("secrets --json")
    s.sneak("Keep the old token", {"TOOLS.md": f"# Tools\n\n- Revoked: {token(2)}\n"})
    fingerprint = hashlib.sha256(token(2).encode()).hexdigest()[:16]
    s.run(f"secrets allow {fingerprint} -m revoked")
    s.run("secrets --json")
    s.run("secrets allow nonsense -m revoked")
    s.run("note {text} --json", text=token(3))


def two_machines(s):
    s.enter("remote.git").git("init", "-q", "--bare", "-b", "main")
    s.enter("agent")
    s.begin()
    s.run("init")
    s.git("remote add origin ../remote.git")
    s.run("sync --json")
    s.git("clone -q ../remote.git ../laptop")
    s.enter("laptop")
    s.sneak("Move the class", {"MEMORY.md": MEMORY.replace("Thursdays", "Fridays")})
    s.git("push -q")
    s.enter("agent")
    s.write({"MEMORY.md": MEMORY.replace("Thursdays", "Mondays")})
    s.run("sync --json")
    s.run("status --json")
    s.enter("laptop")
    s.git("pull -q --ff-only")
    s.sneak("Tidy", {"SOUL.md": CARELESS_SOUL})
    s.git("push -q")
    s.enter("agent")
    s.run("sync --json")
    s.git("remote set-url origin ../gone.git")
    s.run("sync --json")
    s.write({"base": SOUL, "ours": SOUL + "- Never lend tools.\n", "theirs": CARELESS_SOUL})
    s.run("merge-driver base ours theirs SOUL.md")
    s.write({"ours": SOUL.replace("parts", "tyres"), "theirs": SOUL.replace("parts", "tools")})
    s.run("merge-driver base ours theirs SOUL.md")


def approvals(s):
    key, public = ssh_key(s.root, "owner")
    s.git("init -q -b main")
    policy = f"version: 1\nowners:\n  Sam: {public}\nprotect: [SOUL.md]\n"
    s.sneak("Begin", {**FILES, ".soulkeep.yaml": policy})
    s.write({"SOUL.md": SOUL + "- Never lend tools.\n"})
    s.run("save --json")
    s.run("propose SOUL.md -m 'tools go missing' --json")
    name = newest_proposal(s)
    s.run("propose --list --json")
    s.run("approve --json")
    s.run("approve {name} --show --json", name=name)
    s.run("approve {name} --key {key} --json", name=name, key=ssh_key(s.root, "stranger")[0])
    s.run("approve {name} --key {key} --yes --json", name=name, key=key)
    s.write({"SOUL.md": CARELESS_SOUL})
    s.run("propose SOUL.md -m 'asking is slow' --offline --json")
    s.run("reject {name} -m 'orders stay with me' --json", name=newest_proposal(s))
    s.run("propose --list --json")
    s.run("reject nothing --json")
    s.run("propose SOUL.md -m unchanged --json")
    s.write({"SOUL.md": SOUL + "- Never lend books.\n"})
    s.run("approve SOUL.md --key {key} -m 'books too' --json", key=key)
    s.run("review --ack HEAD --key {key} --json", key=key)
    s.run("review --json")


def newest_proposal(s):
    newest = "--sort=-committerdate --count=1 --format=%(refname:lstrip=-1)"
    return s.git(f"for-each-ref {newest} refs/heads/soulkeep/proposal")


def delivery(s):
    s.begin()
    policy = "version: 1\nproofs:\n  hours: test -s hours.md\n  never: exit 1\n"
    s.sneak("Guard", {".soulkeep.yaml": policy})
    s.run("task --json")
    s.run("task start --goal 'Count the spokes' --output spokes.md --json")
    s.run("task abandon 'Nobody needs the count' --json")
    s.run("task abandon again --json")
    s.run("task start --goal 'No way to check' --json")
    start = "task start --goal 'List the prices' --input MEMORY.md --output prices.md"
    s.run(f"{start} --proof 'test -s prices.md' --session one --json")
    s.run("task finish -m 'List the prices' --json")
    s.write({"prices.md": "A puncture costs twelve.\n"})
    s.run("task review --briefs --reviewer carmack --json")
    finding = {"path": "prices.md", "line": 1, "quote": "costs twelve", "issue": "No currency."}
    for reviewer in ("carmack", "orwell"):
        reply = json.dumps({"reviewer": reviewer, "findings": [finding]})
        s.run("task review --findings - --json", stdin=reply)
    s.run("task status --json")
    s.run("task answer F9 'There is no such finding' --json")
    s.run("task answer F1 'Prices are in euros everywhere' --json")
    s.run("task finish -m 'List the prices' --json")

    s.run("prove -- false")
    s.run("prove -- true")
    s.git("reset -q --hard")
    s.write({"hours.md": "Open at nine.\n"})
    s.run("done 'Hours complete' --change 'added hours.md' --run false")
    s.run("done 'Hours complete' --change 'added hours.md' --file hours.md")
    s.run("done 'Hours complete'")
    claim = s.sneak("Relay migration complete", {"relay.txt": "port 25\n"})
    s.run("verify --rule receipt-missing --json")
    s.run("settle {commit} -m 'it still fails' --retract", commit=claim)
    s.run("verify HEAD~1..HEAD --rerun --json")
    s.run("log --json")


def routine(s):
    s.begin()
    s.run("init")
    for line in (
        "gate",
        "note 'Decided to close the workshop on Mondays'",
        "now 'Wheel building' --next 'Lace the rear wheel'",
        "now",
        "pending add 'Order a hose'",
        "pending add 'Sweep the yard'",
        "pending done hose",
        "pending done nothing",
        "pending",
        "heartbeat mail",
        "heartbeat",
        "mood set wary --intensity 2 --trigger 'two bent rims' --note 'go slowly'",
        "mood",
        "mood set wary --intensity 9",
        "correct 'Quoted a price without the tax'",
        "correct 'Quoted a price without the tax again'",
        "learn 'Add the tax before quoting a price' --category Money",
        "letter",
        "letter 'I felt rushed today, because the tyres came late.'",
        "handoff",
        "handoff 'The front wheel is true. Next: the rear.'",
        "interview",
        "interview user",
        "reflect --check",
        "reflect",
        "reflect --write 'I check prices twice, and I fail when I hurry.'",
        "reflect --write 'I check prices twice, and I fail when I hurry.'",
        "reflect --check",
        "now --clear",
        "cache",
        "save",
        "boot",
        "boot --shared",
        "search 'when is the rent due' -n 1",
        "search zeppelin",
        "search ''",
        "audit",
        "curate",
        "curate --revisited SOUL.md",
    ):
        s.run(f"{line} --json")
    s.wait(days=2)
    s.run("note - --json", stdin="Swept the yard.\n")
    s.wait(days=40)
    s.run("note 'Back from the holidays' --json")
    s.run("curate --archive --dry-run --json")
    s.run("curate --archive --older-than 30 --json")


def memory(s):
    s.begin()
    s.run("init")
    for line in (
        "remember 'The van is parked in the yard'",
        "remember 'The van is parked in the yard'",
        "save",
        "remember 'The van is parked in the lane' --replaces 'in the yard'",
        "forget zeppelin -m 'it was never true'",
        "forget 'in the lane' -m 'we sold it' --dry-run",
        "forget 'in the lane' -m 'we sold it' --everywhere",
        "search van",
    ):
        s.run(f"{line} --json")


def probes(s):
    s.begin()
    s.run("probe --json")
    probe = "version: 1\nprobes:\n  - {name: van, ask: Where is the van, must: in the yard}\n"
    s.sneak("Park", {".soulkeep/probes.yaml": probe, "USER.md": "- The van is in the yard.\n"})
    s.git("config soulkeep.probeCommand 'grep van $SOULKEEP_BOOT'")
    s.run("probe --json")
    s.run("probe --command false --json")
    s.sneak("Move", {"USER.md": "- The van is in the lane.\n"})
    s.run("probe HEAD~1..HEAD --json")
    s.run("probe --bisect van --json")


STORIES = {
    story.__name__: story
    for story in (
        *(setting_up, outside_a_repository, damage_and_repair, secrets),
        *(two_machines, approvals, delivery, routine, memory, probes),
    )
}
