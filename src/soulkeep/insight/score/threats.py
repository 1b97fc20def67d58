"""The check for secrets and planted text, which count for as long as they are there."""

from collections.abc import Iterator

from soulkeep.health.diagnosis import Concern
from soulkeep.insight.attention import DAMAGED, Attention, of_concern
from soulkeep.insight.attention import SECRET as SECRET_RANK
from soulkeep.insight.score.inputs import ScoreInput, cite, summarise
from soulkeep.insight.score.model import Reading, less
from soulkeep.operations.secrets.standing import NOT_REVOKED, REVOKE_ALL, StandingSecrets
from soulkeep.rules.model import Harm
from soulkeep.rules.secret import SECRET, is_unsearched
from soulkeep.text.safe import count, listing, printable
from soulkeep.workspace.policy import ERROR, OFF

# Each file costs half of the check, so a past score need not search on after the second.
_COST, ENOUGH_FILES = 50, 2


def no_threats(inputs: ScoreInput) -> Reading:
    """Whether there is no secret, hidden text or injection."""
    standing = inputs.present and inputs.present.secrets
    secrets, entries = _today(inputs, standing) if standing else _in_git(inputs)
    opened = [finding for _, finding in inputs.open_about(Harm.SECRET, Harm.PLANTED)]
    others = inputs.damage_about(Harm.PLANTED) + [
        finding for finding in opened if finding.harm is Harm.PLANTED or is_unsearched(finding)
    ]
    threats = secrets | {(finding.path, finding.rule): cite(finding) for finding in others}
    if not threats:
        return Reading(100, _examined(inputs, standing or None))
    entries += inputs.entries(at for at in others if at.severity == ERROR or at in inputs.damage)
    evidence = summarise(list(threats.values()))
    if not standing and len(secrets) == ENOUGH_FILES:
        evidence += "; the search stopped there"
    return Reading(
        less(_COST * len(threats)), evidence, inputs.advice(others), bool(entries), entries
    )


_Found = tuple[dict[tuple[str | None, str], str], list[Attention]]


def _today(inputs: ScoreInput, standing: StandingSecrets) -> _Found:
    found = [secret for secret in standing.found if inputs.answers_for(secret.path)]
    unrevoked = [secret for secret in standing.unrevoked if inputs.answers_for(secret.path)]
    threats: dict[tuple[str | None, str], str] = {}
    for secrets, verb in ((found, "holds"), (unrevoked, "held")):
        for mark, kind, path, *_ in secrets:
            said = f"{path} {verb} a credential ({kind}, fingerprint {mark})"
            threats.setdefault((path, SECRET.id), said)
    entries = []
    # What lies outside every agent's folder is the same entry for them all.
    for folder in (inputs.workspace, None):
        own = (
            [at for at in secrets if (inputs.is_alone or inputs.is_own(at.path)) == bool(folder)]
            for secrets in (found, unrevoked)
        )
        concerns = StandingSecrets(next(own), next(own), []).concerns()
        entries += [_entry(concern, folder) for concern in concerns]
    return threats, entries


def _in_git(inputs: ScoreInput) -> _Found:
    if SECRET.severity(inputs.policy) == OFF:
        return {}, []
    threats: dict[tuple[str | None, str], str] = {}
    entries = []
    for kind, path, said in _secrets_in_git(inputs):
        if (path, SECRET.id) not in threats:
            threats[path, SECRET.id] = said
            entries.append(_entry(Concern(kind, path, said, REVOKE_ALL), inputs.workspace))
        if len(threats) == ENOUGH_FILES:
            break
    return threats, entries


def _secrets_in_git(inputs: ScoreInput) -> Iterator[tuple[str, str | None, str]]:
    """Those in the files, and then those that were there since `init` and are not revoked."""
    for finding in inputs.uncommitted_secrets:
        yield SECRET.id, finding.path, cite(finding)
    init, seen = inputs.timeline.init, set(inputs.policy.allowed_secrets)
    searches = [(SECRET.id, "holds", inputs.secrets_in(inputs.record))]
    if init and inputs.is_set_up:
        searches.append((NOT_REVOKED, "held", inputs.secrets_in(init)))
    for kind, verb, secrets in searches:
        marks = set()
        for mark, shape, path, *_ in secrets:
            if mark not in seen:
                marks.add(mark)
                yield kind, path, f"{path} {verb} a credential ({shape}, fingerprint {mark})"
        seen |= marks
    for _, finding in inputs.open_about(Harm.SECRET):
        if finding.fingerprint not in seen and not is_unsearched(finding):
            yield NOT_REVOKED, finding.path, cite(finding)


def _entry(concern: Concern, folder: str | None) -> Attention:
    return of_concern(concern, DAMAGED, SECRET_RANK)._replace(workspace=folder)


def _examined(inputs: ScoreInput, standing: StandingSecrets | None) -> str:
    timeline, planted = inputs.timeline, "no hidden text or injection found in the agent's files"
    if SECRET.severity(inputs.policy) == OFF:
        return f"{planted}; the policy turns off the search for secrets"
    skipped = [file.path for file in standing.unsearched] if standing else inputs.unsearched
    notes = [f"no secret found in the tracked files, and {planted}"]
    if paths := list(dict.fromkeys(filter(inputs.answers_for, skipped))):
        notes.append(f"not searched in full: {printable(listing(paths))}")
    if allowed := len(inputs.policy.allowed_secrets):
        notes.append(f"the policy allows {count(allowed, 'fingerprint')}")
    if timeline.init is not timeline.main_line[0]:
        notes.append("history before init is left to `soulkeep secrets`")
    return "; ".join(notes)
