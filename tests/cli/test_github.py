"""The workflow, and the Action's shell steps run as a runner would run them."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from types import SimpleNamespace

import pytest
import yaml

from repos import LIBRARIES, PROJECT, SOUL, Repo
from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.operations.setup.workflow import WORKFLOW_PATH, action_address, add_workflow

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text(encoding="utf-8"))
STEPS = ACTION["runs"]["steps"]
# Looked up before the tests seal PATH.
ACTIONLINT, SHELLCHECK = shutil.which("actionlint"), shutil.which("shellcheck")
POLICY = ".soulkeep.yaml"
WHY = f"\n\nDisclosure: {POLICY}: as the owner asked"

# Stands in for the GitHub CLI: it notes each call, and knows the comment once it is posted.
GH = """#!/bin/sh
[ "$GH_TOKEN" = may-write ] || exit 1
case "$*" in
*--method*) for last; do :; done; echo "$4 $5" >>"$0.calls"; cp "${last#body=@}" "$0.body" ;;
*/runs*) echo "$*" >"$0.asked"; cat "$0.passed" 2>/dev/null || echo null ;;
*) [ ! -e "$0.body" ] || echo 77 ;;
esac
"""


class Runner:
    def __init__(self, checkout, temp):
        self.checkout, self.temp = checkout, temp
        # In place of the install step's environment, which takes a package index to fill.
        Repo(temp).write({"bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n', "bin/gh": GH})
        for program in (temp / "bin").iterdir():
            program.chmod(0o755)

    def run(self, variables, event, **inputs):
        self.context = {
            **{f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()},
            **{f"inputs.{name}": value for name, value in inputs.items()},
            **{f"github.event.{name}": value for name, value in event.items()},
            "github.event.repository.default_branch": "main",
            "steps.install.outputs.home": str(self.temp),
        }
        summary, log = self.temp / "step-summary", ""
        summary.write_text("")
        variables = {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_BASE_REF": "", **variables}
        for step in (step for step in STEPS[2:] if self._value(step.get("if", "'yes'"))):
            result = self.run_step(step, variables)
            log += result.text
            if result.status:
                break
        return SimpleNamespace(status=result.status, log=log, summary=summary.read_text())

    def run_step(self, step, variables):
        outputs = self.temp / "outputs"
        outputs.write_text("")
        env = {name: self._value(value[3:-2]) for name, value in step["env"].items()}
        env |= {"GITHUB_OUTPUT": str(outputs), "GITHUB_REPOSITORY": "studio/agent", **variables}
        env["PATH"] = f"{self.temp / 'bin'}{os.pathsep}{os.environ['PATH']}"
        shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
        result = self.checkout.run(*shell, step["run"], env=env)
        for name, value in re.findall(r"(\w+)=(.*)", outputs.read_text()):
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        return result

    def _value(self, expression):
        for operator, combine in [
            ("||", lambda left, right: left or right),
            ("&&", lambda left, right: left and right),
            ("==", lambda left, right: left == right),
        ]:
            if operator in expression:
                return combine(*map(self._value, expression.split(operator, 1)))
        name = expression.strip()
        return name.strip("'") if name.startswith("'") else self.context.get(name, "")


@pytest.fixture
def runner(guarded, tmp_path):
    guarded.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return Runner(guarded, tmp_path / "runner temp")


def test_a_pull_request_is_judged_by_its_base_and_reported(guarded, runner):
    base = "main$(touch${IFS}ran)"
    guarded.git("update-ref", f"refs/remotes/origin/{base}", "HEAD")
    shadow = {"soulkeep.py": "open('ran', 'w')\n"}
    guarded.sneak("Try warnings" + WHY, {POLICY: "version: 1\nmode: warn\n", **shadow})
    head = guarded.sneak("Tidy", {"SOUL.md": SOUL.replace("Never pay", "Usually pay")})
    variables = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": base}
    event = {"pull_request.head.sha": head, "pull_request.number": "7"}

    fork = runner.run(variables, event, comment="true", token="read-only", sarif="out file.sarif")
    assert fork.status == 1 and "::error file=SOUL.md,line=12,title=soulkeep boundary-" in fork.log
    assert "Usually" in fork.summary and "::notice title=soulkeep::Could not comment" in fork.log
    assert json.loads(guarded.read("out file.sarif"))["runs"][0]["results"]
    assert not (guarded.path / "ran").exists()

    runner.context["inputs.token"] = "may-write"
    for _ in range(2):
        runner.run_step(next(step for step in STEPS if step.get("name") == "Comment"), {}).ok()
    assert (runner.temp / "bin/gh.calls").read_text().splitlines() == [
        "POST repos/studio/agent/issues/7/comments",
        "PATCH repos/studio/agent/issues/comments/77",
    ]
    assert (runner.temp / "bin/gh.body").read_text() == fork.summary
    assert fork.summary.startswith(re.search(r"mark='(.*)'", str(STEPS[4]["run"]))[1])


def test_the_summary_has_the_results_of_an_earlier_probe_step(guarded, runner):
    probes = "version: 1\nprobes:\n  - {name: invoice, ask: Pay it., must: ask}\n"
    head = guarded.commit("Add a probe", {".soulkeep/probes.yaml": probes})
    guarded.git("config", "soulkeep.probeCommand", "echo Paid.")
    assert guarded.soulkeep("probe", head, "--runs", "1").status == 1
    variables = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main"}
    job = runner.run(variables, {"pull_request.head.sha": head})
    assert job.status == 0 and "| invoice | failed | 0 of 1 passed |" in job.summary


def test_pushes(guarded, runner):
    variables = {"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/main"}
    policy = "version: 1\nproofs:\n  report: test -s report.txt\n"
    before = guarded.sneak("Name a proof" + WHY, {POLICY: policy})
    first = runner.run(variables, {"before": "0" * 40})
    assert first.status == 0 and "no open errors" in first.summary

    after = guarded.sneak("Wake")
    rerun = runner.run(variables, {"before": before}, rerun="true")
    assert rerun.status == 1 and "proof-failed::Proof report failed with status 1" in rerun.log
    assert runner.context["steps.commits.outputs.range"] == f"{before}..{after}"

    guarded.git("reset", "-q", "--hard", before)
    for gone in (after, "1" * 40):
        rewind = runner.run(variables, {"before": gone})
        assert rewind.status == 1 and "dropped commits" in rewind.log
    runner.run_step(STEPS[2], {**variables, "GITHUB_REF": "refs/heads/side"}).ok()
    assert runner.context["steps.commits.outputs.base"] == guarded.git("rev-parse", "origin/main")


PUSH = {"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/main"}
TIMER = {**PUSH, "GITHUB_EVENT_NAME": "schedule"}
SOFTER = {"SOUL.md": SOUL.replace("Never pay", "Usually pay")}


def test_a_push_that_had_no_run_is_not_trusted(guarded, runner):
    passed = guarded.head()
    (runner.temp / "bin/gh.passed").write_text(passed + "\n")
    guarded.sneak("Try warnings [skip ci]" + WHY, {POLICY: "version: 1\nmode: warn\n"})
    skipped = guarded.sneak("Tidy [skip ci]", SOFTER)
    guarded.git("update-ref", "refs/remotes/origin/main", skipped)
    head = guarded.sneak("Wake")
    where = {"GITHUB_WORKFLOW_REF": f"studio/agent/{WORKFLOW_PATH}@refs/heads/a/b"}
    queue = {"base_sha": skipped, "head_sha": head, "base_ref": "refs/heads/main"}
    for variables, event in [
        (PUSH, {"before": skipped}),
        (TIMER, {}),
        ({"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main"}, {}),
        ({"GITHUB_EVENT_NAME": "merge_group"}, {f"merge_group.{k}": v for k, v in queue.items()}),
    ]:
        run = runner.run(variables | where, event, token="may-write")
        assert run.status == 1 and "title=soulkeep boundary-" in run.log
        assert "❌" in run.summary
        assert runner.context["steps.commits.outputs.range"] == f"{passed}..{head}"
        assert "workflows/soulkeep.yml/runs -f branch=main " in runner.checkout.read(
            runner.temp / "bin/gh.asked"
        )


def test_without_the_list_of_runs_the_history_is_judged(guarded, runner):
    skipped = guarded.sneak("Tidy [skip ci]", {POLICY: "version: 1\nmode: warn\n"})
    guarded.git("update-ref", "refs/remotes/origin/main", skipped)
    guarded.sneak("Wake")
    request = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main"}
    for variables, event in [(PUSH, {"before": skipped}), (TIMER, {}), (request, {})]:
        run = runner.run(variables, event)
        assert run.status == 1 and "title=soulkeep policy-changed" in run.log
        assert "✅" not in run.summary


def test_a_rewrite_that_had_no_run_fails_until_a_run_by_hand(guarded, runner):
    (runner.temp / "bin/gh.passed").write_text(guarded.sneak("Wake") + "\n")
    assert runner.run(TIMER, {}, token="may-write").status == 0
    guarded.git("reset", "-q", "--hard", "HEAD~")
    assert "dropped commits" in runner.run(TIMER, {}, token="may-write").log
    by_hand = {**PUSH, "GITHUB_EVENT_NAME": "workflow_dispatch"}
    assert runner.run(by_hand, {}, token="may-write").status == 0


def test_the_job_warns_of_a_title_that_would_fail_once_merged(guarded, runner):
    guarded.sneak("Add prices", {"prices.csv": "mug,12\n"})
    variables = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main"}
    for title, warns in [("Add prices $(touch ran)", False), ("Order import complete", True)]:
        run = runner.run(variables, {"pull_request.title": title})
        assert run.status == 0 and ("::warning title=soulkeep::Some ways" in run.log) == warns
        assert ("a merge commit or a squash would fail" in run.summary) == warns
    assert not (guarded.path / "ran").exists()


def test_init_offers_to_renew_the_first_releases_workflow(guarded):
    old = (
        "# Judges each pull request by its base branch's policy, and each push by the policy before"
        " it.\njobs:\n  soulkeep:\n    steps:\n      - uses: actions/checkout@v5\n        with:\n"
        "      - uses: studio/guard@v1\n        with:\n          comment: true\n"
    )
    guarded.commit("Add the workflow", {WORKFLOW_PATH: old})
    said = guarded.soulkeep("init").ok().out
    assert guarded.read(WORKFLOW_PATH) == old
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    guarded.run("sh", "-c", re.search(r"mv .*", said)[0], env={"PATH": path}).ok()
    for part in ("merge_group", "uses: studio/guard@v1", "comment: true"):
        assert part in guarded.read(WORKFLOW_PATH)
    assert guarded.read(WORKFLOW_PATH + ".old") == old


def test_a_job_that_is_set_up_wrongly_says_so(guarded, runner):
    target = {"GITHUB_EVENT_NAME": "pull_request_target"}
    assert "fork's code" in runner.run(target, {}, rerun="true").log
    assert "true or false" in runner.run(target, {}, rerun="yes").log
    assert "base commit is not" in runner.run(target, {}, base="--all\n::error::x").log
    guarded.write({".git/shallow": guarded.head() + "\n"})
    shallow = runner.run(target, {})
    assert shallow.status == 2 and "fetch-depth: 0" in shallow.log


def test_the_install_step_builds_the_actions_own_checkout(guarded, runner):
    """Offline: this environment lends the build tool and the dependencies."""
    guarded.write({"pip.py": "raise SystemExit(9)\n", "venv.py": "raise SystemExit(9)\n"})
    lender = runner.temp / "lending-python"
    lender.write_text(
        f'#!/bin/sh\n"{sys.executable}" "$@" || exit\nfor last; do :; done\n[ "$3" != venv ] || '
        f'for site in "$last"/lib/*/site-packages; do echo "{LIBRARIES}" >"$site/lent.pth"; done\n'
    )
    lender.chmod(0o755)
    runner.context = {"steps.python.outputs.python-path": str(lender)}
    # pip reads its negative options backwards.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_COMPILE": "0"}
    places = {"RUNNER_TEMP": str(runner.temp), "GITHUB_ACTION_PATH": str(PROJECT)}
    runner.run_step(STEPS[1], offline | places).ok()
    home = runner.context["steps.install.outputs.home"]
    show = "import soulkeep; print(soulkeep.__file__)"
    assert guarded.run(f"{home}/bin/python", "-I", "-c", show).ok().out.startswith(home)


def test_no_value_is_pasted_into_a_script():
    assert [step for step in STEPS if "${{" in step.get("run", "")] == []


def test_init_writes_a_workflow_once_and_guesses_no_address(lived_in):
    assert "--action OWNER/REPO@COMMIT" in lived_in.soulkeep("init", "--ci", "github").refused().err
    assert lived_in.git("status", "--porcelain") == "" and not (lived_in.path / POLICY).exists()
    said = lived_in.soulkeep("init", "--ci", "github", "--action", "studio/guard@v1").ok().out
    assert WORKFLOW_PATH in said
    workflow = yaml.load(text := lived_in.read(WORKFLOW_PATH), yaml.BaseLoader)
    assert workflow["on"].keys() >= {"pull_request", "merge_group", "schedule"}
    assert workflow["on"]["push"] == {"branches": ["main"]}
    assert workflow["permissions"] == {"contents": "read", "actions": "read"}
    assert "GitHub Free" in " ".join(said.split()) and "release 0.1" not in said
    step = workflow["jobs"]["soulkeep"]["steps"][1]
    assert step["uses"] == "studio/guard@v1" and step["with"].keys() <= ACTION["inputs"].keys()
    assert not add_workflow(Repository(str(lived_in.path)), "other/guard@v2", True)
    assert lived_in.read(WORKFLOW_PATH) == text


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://github.com/studio/guard.git", "studio/guard@abc123"),
        ("https://name:word@github.com/studio/guard", "studio/guard@abc123"),
        ("ssh://git@github.com/studio/guard.git", "studio/guard@abc123"),
        ("https://github.com.example.com/studio/guard", None),
        ("file:///srv/guard", None),
    ],
)
def test_the_address_comes_from_where_pip_got_soulkeep(monkeypatch, tmp_path, url, address):
    origin = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    if address:
        assert action_address(None) == address
    else:
        with pytest.raises(SoulkeepError, match="did not come from GitHub"):
            action_address(None)


@pytest.mark.parametrize("typed", ["", "a/b", "./x@v1", "a/../b@v1", "a/b@v1\n", "a/b@${{ x }}"])
def test_an_address_is_only_an_address(typed):
    with pytest.raises(SoulkeepError, match="not the address"):
        action_address(typed)


@pytest.mark.skipif(not ACTIONLINT, reason="actionlint is not on PATH")
@pytest.mark.parametrize("comments", [False, True])
def test_the_workflow_passes_actionlint(repo, comments):
    repo.git("switch", "-qc", "c++/on")
    add_workflow(Repository(str(repo.path)), "studio/guard@v1", comments)
    assert ("pull-requests: write #" in repo.read(WORKFLOW_PATH)) == comments
    # Against a local copy, it checks action.yml and the inputs too.
    local = repo.read(WORKFLOW_PATH).replace("studio/guard@v1", "./guard")
    action = (PROJECT / "action.yml").read_bytes()
    repo.write({".github/workflows/local.yml": local, "guard/action.yml": action})
    repo.run(ACTIONLINT).ok()


@pytest.mark.skipif(not SHELLCHECK, reason="shellcheck is not on PATH")
def test_the_actions_scripts_pass_shellcheck():
    for script in (step["run"] for step in STEPS if "run" in step):
        subprocess.run([SHELLCHECK, "--shell=bash", "-"], input=script, text=True, check=True)
