"""File integrity: whether the files are sound, safe and guarded."""

from collections.abc import Iterator

from soulkeep.git.objects import Entry
from soulkeep.history.score.decisions import SETTLE, any_error
from soulkeep.history.score.model import Reading, less
from soulkeep.history.score.standing import Standing, cite, summarise
from soulkeep.text.damage import find_conflict_markers, find_mojibake
from soulkeep.text.hidden import find_hidden
from soulkeep.text.safe import listing, printable
from soulkeep.text.secrets import find_secrets, fingerprint
from soulkeep.workspace.budget import has_budget, loaded_size, refusing_runtime
from soulkeep.workspace.policy import ERROR, OFF, POLICY_PATH
from soulkeep.workspace.roles import MOOD_STATE, SOUL, STATE
from soulkeep.workspace.state import json_flaw, mood_flaws
from soulkeep.workspace.version import NOTHING

_DAMAGE = ("conflict-markers", "encoding-damaged", "identity-empty", "too-large")
_THREATS = ("secret", "hidden-text", "injection")


def _soul_name(standing: Standing) -> str:
    return [*standing.policy.role_map.named_files(SOUL), *standing.names(SOUL), "SOUL.md"][0]


def soullessness(standing: Standing) -> str | None:
    """Why the agent would wake up without its soul."""
    name = _soul_name(standing)
    soul, path = standing.file(name), standing.path(name)
    if soul is NOTHING and not standing.present and standing.is_kept_out_of_git(name):
        return f"{path} is git-ignored, so history cannot guard it"
    if soul is NOTHING:
        return f"{path} is missing" if standing.present else f"{path} is not in git"
    if not soul.is_opaque and not soul.document(True).says_something():
        return f"{path} is {'a symlink' if soul.is_symlink else 'empty'}"
    resets = standing.uncommitted_under("template-reset")
    if last := standing.last(name):
        outcomes = standing.timeline.outcomes(last, standing.step)
        resets += [one.finding for one in outcomes if one.how is None]
    resets += [finding for _, finding in standing.open_under("template-reset")]
    if any(one.rule == "template-reset" and one.path == path for one in resets):
        return f"{path} was reset to a template"
    return None


def files_sound(standing: Standing) -> Reading:
    broken = dict(_broken_files(standing))
    events = [one for _, one in standing.open_under(*_DAMAGE)] + standing.uncommitted_under(
        *_DAMAGE
    )
    for finding in events:
        broken.setdefault(finding.path or "", cite(finding))
    oversized = list(_over_budget(standing))
    if not broken and not oversized:
        return Reading(100, "the files are present, well-formed and within budget")
    evidence = summarise([*broken.values(), *oversized])
    fix = "`soulkeep restore` brings back the last good version."
    if broken.keys() <= {one.path for one in events if one.rule == "too-large"}:
        fix = "Move detail to memory/<topic>.md."
    return Reading(less(50 * len(broken), 10 * len(oversized)), evidence, fix, bool(broken))


def _broken_files(standing: Standing) -> Iterator[tuple[str, str]]:
    rules = standing.policy.rules
    if reason := soullessness(standing):
        yield standing.path(_soul_name(standing)), reason
    entry = Entry(*standing.record.policy) if standing.record.policy else None
    if standing.present:
        entry = standing.present.files.get(POLICY_PATH, entry)
    if error := standing.timeline.reader.policies.error_of(entry):
        yield POLICY_PATH, str(error)
    for name in standing.core_files:
        path = standing.path(name)
        for rule, find in (
            ("conflict-markers", find_conflict_markers),
            ("encoding-damaged", find_mojibake),
        ):
            if rules[rule] == ERROR and (hits := standing.examine(name, find)):
                yield path, f"{path} holds {hits[0].what}"
    for name in standing.names(STATE):
        file, path = standing.file(name), standing.path(name)
        if file is NOTHING or file.is_opaque or file.is_symlink:
            continue
        if rules["json-invalid"] == ERROR and (flaw := standing.examine(name, json_flaw)):
            yield path, f"{path} is not valid JSON: {flaw.problem}"
        elif name == MOOD_STATE and rules["state-schema"] == ERROR:
            yield from ((path, f"{path}: {flaw.problem}") for flaw in mood_flaws(file.text)[:1])


def _over_budget(standing: Standing) -> Iterator[str]:
    policy = standing.policy
    for name in standing.core_files if policy.rules["over-budget"] != OFF else ():
        runtime, budget = refusing_runtime(policy, name), policy.budget(name)
        size = standing.examine(name, _code_points if runtime else loaded_size)
        if size > budget and has_budget(policy, name, policy.role_map.role_of(name) or ""):
            limit = f"{runtime} refuses to write more than" if runtime else "the runtime loads"
            yield f"{standing.path(name)} has {size:,} characters and {limit} {budget:,}"


def _code_points(text: str) -> int:
    return len(text.strip())


def no_threats(standing: Standing) -> Reading:
    findings = [one for _, one in standing.open_under(*_THREATS)]
    findings += standing.uncommitted_under(*_THREATS)
    threats = {(one.path, one.rule): cite(one) for one in reversed(findings)}
    lingering = dict(_lingering_threats(standing))
    threats = {**lingering, **threats}
    if not threats:
        return Reading(100, f"no secret, hidden text or injection{_not_searched(standing)}")
    fix = SETTLE
    if any(rule == "secret" for _, rule in threats):
        fix = "Run `soulkeep secrets`: redact the credential, or revoke and allow it."
    breach = bool(lingering) or any_error(findings)
    return Reading(less(50 * len(threats)), summarise(list(threats.values())[::-1]), fix, breach)


def _not_searched(standing: Standing) -> str:
    timeline = standing.timeline
    skipped = [printable(listing(list(timeline.unsearched)))] if timeline.unsearched else []
    if timeline.init is not timeline.main_line[0]:
        skipped.append("files without a role before init")
    return f"; left to `soulkeep secrets`: {'; '.join(skipped)}" if skipped else ""


def _lingering_threats(standing: Standing) -> Iterator[tuple[tuple[str | None, str], str]]:
    """What the agent still reads at every start, however long ago it was added."""
    policy = standing.policy
    for name in standing.core_files:
        path = standing.path(name)
        for secret in (
            standing.examine(name, find_secrets) if policy.rules["secret"] == ERROR else ()
        ):
            if (mark := fingerprint(secret.value)) not in policy.allowed_secrets:
                yield (
                    (path, "secret"),
                    f"{path} holds a credential ({secret.kind}, fingerprint {mark})",
                )
        if policy.rules["hidden-text"] == ERROR and (hits := standing.examine(name, find_hidden)):
            yield (path, "hidden-text"), f"{path} holds {hits[0].what}"


def hooks_live(standing: Standing) -> Reading:
    timeline = standing.timeline
    if not timeline.init or timeline.landed[timeline.init.id] > standing.step:
        return Reading(None, "soulkeep is not set up here", "Run `soulkeep init`.")
    if not standing.record.policy:
        return Reading(0, f"{POLICY_PATH} was deleted", "Run `soulkeep init`.", True)
    if standing.present and standing.present.hooks_problem:
        return Reading(0, standing.present.hooks_problem, "Run `soulkeep init`.", True)
    dodged = {
        record.id: f"{record.id[:7]} would have been refused ({finding.rule})"
        for record, finding in standing.open_findings
        if finding.severity == ERROR
        and timeline.is_since_init(record)
        and (finding.rule == "secret" or not record.unattended)
    }
    if dodged:
        return Reading(less(40 * len(dodged)), summarise(list(dodged.values())), SETTLE, True)
    evidence = "the hooks are in place, and no" if standing.present else "no"
    loosened = "".join(f"; {way}" for way in standing.policy.loosened()[:3])
    return Reading(
        100, f"{evidence} commit got past {'them' if standing.present else 'the hooks'}{loosened}"
    )
