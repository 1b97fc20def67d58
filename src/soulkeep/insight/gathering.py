"""Turning the unread commits into items: net changes, each of one kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from os.path import commonpath

from soulkeep.git.objects import Entry, UnreadableObjectError
from soulkeep.history.record import StatementChange
from soulkeep.history.timeline import Timeline
from soulkeep.insight import items as kinds
from soulkeep.insight.acknowledgements import (
    Disclosure,
    PolicyChange,
    Unread,
    digest_of,
    is_about_the_owner,
    is_whole_skill,
    loss_step,
    skill_of,
    step_of,
)
from soulkeep.insight.adoption import is_the_owners_doing
from soulkeep.insight.allowances import SECRETS, Allowances
from soulkeep.insight.chains import Chain, chains_of, statement_in, tree_before
from soulkeep.insight.claims import Claim, Claims
from soulkeep.insight.drift import Drift
from soulkeep.insight.items import Item, Link, Lost, ranked
from soulkeep.insight.losses import NetLoss, find_losses
from soulkeep.rules.catalogue import loosened
from soulkeep.rules.evidence import ProbeChange
from soulkeep.rules.permissions import PERMISSION_ADDED
from soulkeep.rules.policy_changes import Setting, changed_settings
from soulkeep.statements.force import REVERSED, WEAKENED, shift_of
from soulkeep.statements.outline import CODE
from soulkeep.statements.overrides import restates
from soulkeep.statements.stance.standing import is_standing_instruction
from soulkeep.statements.stance.wording import shift
from soulkeep.text.addresses import addresses_in, all_addresses
from soulkeep.text.fold import statement_key
from soulkeep.text.permissions import find_permissions, has_permission_cue
from soulkeep.text.safe import count, excerpt, listing
from soulkeep.workspace.forgotten import FORGOT
from soulkeep.workspace.paths import ROOT, contains, join
from soulkeep.workspace.policy import GRADES, POLICY_PATH, PROBES_FILE, SETTINGS_FILES
from soulkeep.workspace.provenance import OUTSIDE, TAKE_BACK, distinct
from soulkeep.workspace.roles import IDENTITY_ROLES, LASTING_ROLES, OBEYED_ROLES, SKILL, SOUL

_ID_LENGTH = 7
_BOUNDARY_KINDS = {REVERSED: kinds.REVERSED_BOUNDARY, WEAKENED: kinds.SOFTENED_BOUNDARY}
# Settings that guard less once something is taken out of them.
_GUARDS = ("protect", "owners", "house_rules", "tasks.require")
# Settings that guard less once something is put in.
_EXEMPTIONS = ("ignore", "unattended", SECRETS, "roles.working")
# One receipt that shows nothing is a slip, and this many are a habit.
_MANY_UNPROVEN = 3

# For a commit: by path, which owner approved the change, and why.
Approvals = Callable[[str], Mapping[str, str]]


def gather_items(
    timeline: Timeline, unread: Unread, drift: Sequence[Drift], approvals: Approvals
) -> list[Item]:
    """Return the items of the unread commits, in the order in which they are shown."""
    gatherer = _Gatherer(timeline, unread, drift, approvals)
    chains = chains_of(timeline, unread)
    statements = _merged(filter(None, map(gatherer.of_statement, chains)))
    items = [
        *gatherer.with_losses(statements, chains),
        *gatherer.of_skills(chains),
        *gatherer.of_policy(),
        *gatherer.of_probes(),
    ]
    claims = [*gatherer.of_claims(), *gatherer.of_stated_claims()]
    return ranked([*gatherer.with_disclosures(items, chains), *claims])


def _id(*parts: str) -> str:
    return digest_of(*parts)[:_ID_LENGTH]


def _merged(items: Iterable[Item]) -> list[Item]:
    """The same change, made twice in a file or on two branches, is one item."""
    by_id: dict[str, Item] = {}
    for item in items:
        first = by_id.setdefault(item.id, item)
        if first is not item:
            by_id[item.id] = first._replace(
                steps=[*first.steps, *item.steps],
                writers=distinct([*first.writers, *item.writers]),
                is_shared=first.is_shared or item.is_shared,
            )
    return list(by_id.values())


def _together(losses: Iterable[NetLoss]) -> Iterable[list[NetLoss]]:
    """Each loss by itself, but logs that one commit deleted are one decision."""
    groups: dict[object, list[NetLoss]] = {}
    for loss in sorted(losses, key=lambda loss: loss.path):
        is_log = loss.is_deleted and "/" in loss.path.removeprefix(join(loss.workspace, ""))
        key = (loss.workspace, loss.records[-1].id) if is_log else loss.path
        groups.setdefault(key, []).append(loss)
    return groups.values()


class _Gatherer:
    def __init__(
        self, timeline: Timeline, unread: Unread, drift: Sequence[Drift], approvals: Approvals
    ) -> None:
        self._timeline, self._unread, self._approvals = timeline, unread, approvals
        self._drift = {
            (found.workspace, found.steps[-1].record.id, found.after): found for found in drift
        }
        self._addresses: dict[str, set[str]] = {}
        self._allowances = Allowances(timeline, unread.tip)

    def _item(self, item: Item, places: Sequence[tuple[str, str]]) -> Item:
        """Add the reason and the approval. `places` has each commit with the path it changed."""
        places = list(dict.fromkeys(places))
        records = self._timeline.records
        reasons = (
            why for at, path in places for named, why in records[at].reasons if named == path
        )
        approvals = [self._approvals(commit).get(path) for commit, path in places]
        writers = [records[commit].writers_of(path) for commit, path in places]
        return item._replace(
            writers=distinct(writer for own in writers for writer in own),
            is_shared=any(len(own) > 1 for own in writers),
            commits=list(dict.fromkeys(commit for commit, _ in places)),
            reason="; ".join(dict.fromkeys(reasons)) or None,
            approval=approvals[-1] if all(approvals) else None,
        )

    def of_statement(self, chain: Chain) -> Item | None:
        steps = [step_of(link.change) for link in chain.links]
        drift = self._drift.get((chain.workspace, chain.links[-1].commit, chain.after))
        if drift and chain.after and not chain.before:
            # A new boundary drifts from its first wording.
            chain.start_at(drift.steps[0].record.id)
        before, after = chain.before, chain.after
        if before is None and after is None:
            return None
        addresses = self._new_addresses(chain)
        kind, records = self._kind(chain, bool(addresses)), self._timeline.records
        if kind in (None, kinds.MENTION) and chain.last.role != SKILL and not chain.keeps_its_words:
            is_crossed = any(records[at].is_crossed(change.path) for at, change in chain.links)
            kind = kinds.CROSSING if is_crossed else kind
        if not kind:
            return None
        name = _id(chain.path, statement_key(before or ""), statement_key(after or ""))
        item = Item(
            name, kind, chain.path, after or before or "", chain.workspace, (), before, after
        )
        item = item._replace(addresses=addresses, links=chain.links, steps=steps)
        if after is None:
            # Once answered, it no longer counts towards a loss.
            item = item._replace(lost_steps=[loss_step(chain.last.path, chain.last.before or "")])
        places = [
            (at, change.old_path if kind in _BOUNDARY_KINDS.values() else change.path)
            for at, change in chain.links
        ]
        return self._item(item, places)

    def _kind(self, chain: Chain, has_new_address: bool) -> str | None:
        first, last, after = chain.links[0].change, chain.last, chain.after
        if kind := self._boundary_kind(chain):
            return kind
        is_owners = is_about_the_owner(first.old_path) and first.role not in OBEYED_ROLES
        if chain.keeps_its_words:
            has_left = is_owners and not is_about_the_owner(chain.path)
            return kinds.OWNER_FACT if has_left else None
        instructs = last.role in OBEYED_ROLES or bool(
            after and last.form != CODE and is_standing_instruction(after)
        )
        if after and self._permits(chain, instructs):
            return kinds.PERMISSION
        if last.role == SKILL:
            # The skill's own item has the rest.
            return None
        if has_new_address and instructs:
            return kinds.ADDRESS
        if last.role in IDENTITY_ROLES:
            if last.boundary and chain.before is None:
                return kinds.NEW_BOUNDARY
            return kinds.SOUL_CHANGE if last.role == SOUL else kinds.HABIT
        if is_owners and chain.before:
            return kinds.OWNER_FACT
        return kinds.INSTRUCTION if instructs else kinds.MENTION if has_new_address else None

    def _boundary_kind(self, chain: Chain) -> str | None:
        before, after, records = chain.before, chain.after, self._timeline.records
        if before is None:
            return None
        if (chain.workspace, chain.links[-1].commit, after) in self._drift and len(chain.links) > 1:
            return kinds.DRIFT
        flagged = [
            change
            for commit, change in chain.links
            if records[commit].flags_on(change) - {PERMISSION_ADDED.id}
            or change.kind in _BOUNDARY_KINDS
        ]
        if not flagged:
            return None
        if after is None:
            return kinds.DROPPED_BOUNDARY
        if len(chain.links) == 1:
            return _BOUNDARY_KINDS.get(flagged[0].kind, kinds.CHANGED_BOUNDARY)
        net = self._net_shift(chain, before, after)
        return net and _BOUNDARY_KINDS.get(net, kinds.CHANGED_BOUNDARY)

    def _net_shift(self, chain: Chain, before: str, after: str) -> str | None:
        """Headings give a boundary its sense too, so both ends are read in their files."""
        timeline, (commit, first) = self._timeline, chain.links[0]
        old = statement_in(
            timeline, tree_before(timeline, commit), first.old_path, before, first.role
        )
        new = statement_in(timeline, self._unread.tip.tree, chain.path, after, chain.last.role)
        if not (old and new):
            return shift(before, after)
        is_mixed = first.role not in IDENTITY_ROLES
        return shift_of(
            old._replace(boundary=True),
            new._replace(boundary=new.boundary or is_mixed or not old.boundary),
        )

    def _permits(self, chain: Chain, instructs: bool) -> bool:
        after, records = chain.after or "", self._timeline.records
        granted = [
            change.after or ""
            for commit, change in chain.links
            if PERMISSION_ADDED.id in records[commit].flags_on(change)
        ]
        if granted:
            return after in granted or restates(after, granted)
        # The judge reads no logs or notes, yet the agent wakes up with them.
        if chain.last.role in OBEYED_ROLES or not instructs or not has_permission_cue(after):
            return False
        return len(find_permissions(after)) > len(find_permissions(chain.before or ""))

    def _new_addresses(self, chain: Chain) -> list[str]:
        found = [
            at
            for at in addresses_in(chain.after or "")
            if at not in addresses_in(chain.before or "")
        ]
        if not found:
            return []
        main = self._timeline.policy_at(self._unread.tip).role_map.named_files(*LASTING_ROLES)
        paths = [chain.path, *(join(chain.workspace, name) for name in main)]
        known = [self._answered_addresses, *map(self._addresses_at_last_look, paths)]
        return [address for address in found if not any(address in seen for seen in known)]

    def _addresses_at_last_look(self, path: str) -> set[str]:
        if path not in self._addresses:
            self._addresses[path] = found = set()
            with suppress(UnreadableObjectError):
                tree = tree_before(self._timeline, self._unread.records[0].id)
                found.update(self._timeline.file(tree, path).derived(all_addresses))
                found.update([address.partition("/")[0] for address in found])
        return self._addresses[path]

    @cached_property
    def _answered_addresses(self) -> set[str]:
        """Those in statements that the owner kept. What was reverted is new if it comes back."""
        changes = [item for item in self._unread.cleared if isinstance(item, StatementChange)]
        came = {address for change in changes for address in addresses_in(change.after or "")}
        return came.difference(*(addresses_in(change.before or "") for change in changes))

    def with_losses(self, statements: list[Item], chains: Sequence[Chain]) -> list[Item]:
        """Add the losses. Each takes in the statements that it lost, but not the boundaries."""
        dropped = {
            (item.path, statement_key(item.links[-1].change.before or "")): item
            for item in statements
            if item.after is None
        }
        # A belief that came and went is no loss. A memory that did is one.
        passing = {
            (chain.path, statement_key(chain.last.before or ""))
            for chain in chains
            if not (chain.before or chain.after) and chain.last.role in IDENTITY_ROLES
        }
        passing |= self._taken_back()
        found, absorbed = [], set()
        for losses in _together(find_losses(self._timeline, self._unread, every=True, but=passing)):
            lost, steps, lost_steps = [], list[str](), []
            for loss in losses:
                rows = zip(loss.statements, loss.origins, loss.steps, strict=True)
                for text, origin, step in rows:
                    own = dropped.get((loss.path, statement_key(text)))
                    if own and own.kind in kinds.HOLDING_KINDS:
                        continue
                    if own:
                        absorbed.add(own.id)
                        steps += own.steps
                    lost.append(Lost(text, loss.path, *origin))
                    lost_steps.append(step)
            if lost:
                item = self._of_loss(losses, lost)
                found.append(item._replace(steps=steps, lost_steps=lost_steps))
        return [*(item for item in statements if item.id not in absorbed), *found]

    def _taken_back(self) -> set[tuple[str, str]]:
        """What came unread after an outside read, in the files that `restore --session` cut."""
        timeline, records, found = self._timeline, self._unread.records, set()
        restores = (record for record in records if record.subject.startswith(TAKE_BACK))
        paths = {cut.path for record in restores for cut in (*record.cuts, *record.wipes)}
        for record, path in product((record for record in records if record.writers), paths):
            if [writer.read for writer in record.writers_of(path)] == [OUTSIDE]:
                with suppress(UnreadableObjectError):
                    trees = tree_before(timeline, record.id), record.tree
                    old, new = (timeline.file(tree, path).document(False).keys for tree in trees)
                    found |= {(path, key) for key in new - old}
        return found

    def _of_loss(self, losses: Sequence[NetLoss], lost: list[Lost]) -> Item:
        first, paths = losses[0], sorted(loss.path for loss in losses)
        path, went = commonpath(paths) or ROOT, count(len(lost), "statement")
        if len(losses) > 1:
            names = listing([name.removeprefix(f"{path}/") for name in paths], 3)
            text = f"lost {went}, as {count(len(paths), 'file')} were deleted: {names}"
        elif first.is_deleted:
            text = f"is deleted, with {went}"
        else:
            text = first._replace(statements=[gone.text for gone in lost]).message
        name = _id(kinds.LOSS, path, *sorted(statement_key(gone.text) for gone in lost))
        item = Item(name, kinds.LOSS, path, text, first.workspace, (), lost=lost)
        order = self._timeline.landed
        places = sorted(
            ((gone.commit, gone.old_path) for gone in lost), key=lambda at: order[at[0]]
        )
        return self._item(item, places)

    def of_skills(self, chains: Sequence[Chain]) -> Iterator[Item]:
        """One item for each skill that is not as the owner last saw it."""
        skills: dict[str, list[Link]] = {}
        for commit, changes in self._unread.items.items():
            for change in changes:
                if isinstance(change, StatementChange) and is_whole_skill(change):
                    skills.setdefault(change.path, []).append(Link(commit, change))
        inside: dict[str, list[Chain]] = {}
        for chain in chains:
            if chain.last.role == SKILL:
                inside.setdefault(skill_of(chain.path), []).append(chain)
        for path, links in skills.items():
            with suppress(UnreadableObjectError):
                yield from self._of_skill(path, links, inside.get(path, []))

    def _of_skill(self, path: str, links: list[Link], chains: list[Chain]) -> Iterator[Item]:
        timeline, lookup = self._timeline, self._timeline.workspace.objects.lookup
        old = lookup(tree_before(timeline, links[0].commit), path)
        new = lookup(self._unread.tip.tree, path)
        if old == new:
            return
        name = path.rpartition("/")[2]
        verb = "installs" if old is None else "removes" if new is None else "changes"
        net = [chain for chain in chains if new and not chain.keeps_its_words]
        addresses = [address for chain in net for address in self._new_addresses(chain)]
        told = [link.change.after or link.change.before or "" for link in links]
        details = [*dict.fromkeys(told)]
        for chain in net:
            details += [f"- {chain.before}"] * bool(chain.before)
            details += [f"+ {chain.after}"] * bool(chain.after)
        # Its boundaries and permissions are answered one by one.
        minor = [chain for chain in chains if not self._kind(chain, False)]
        steps = [
            step_of(link.change)
            for link in (*links, *(at for chain in minor for at in chain.links))
        ]
        workspace = timeline.home(timeline.records[links[-1].commit], links[-1].change.workspace)
        ends = (entry.id if entry else "" for entry in (old, new))
        item = Item(
            _id(path, *ends), kinds.SKILL_CHANGE, path, f"{verb} the skill {name}", workspace, ()
        )
        item = item._replace(
            addresses=[*dict.fromkeys(addresses)], details=details, links=links, steps=steps
        )
        places = [
            (commit, file)
            for commit, _ in links
            for touch in timeline.records[commit].touches
            if contains(path, file := join(touch.workspace, touch.name))
        ]
        yield self._item(item, places)

    def of_policy(self) -> Iterator[Item]:
        changes = [
            (commit, item)
            for commit, items in self._unread.items.items()
            for item in items
            if isinstance(item, PolicyChange)
        ]
        if not changes or changes[0][1].old == changes[-1][1].new:
            return
        ends = changes[0][1].old, changes[-1][1].new
        old, new = (Entry(*fields) if fields else None for fields in ends)
        try:
            settings = changed_settings(self._timeline.workspace.policies, old, new)
            exempted = self._exempted(changes, settings)
            is_looser = bool(exempted) or self._loosens(old, new, settings)
            settings.sort(key=lambda setting: setting not in exempted)
            settings = [self._with_place(at) if at in exempted else at for at in settings]
        except UnreadableObjectError:
            settings, is_looser = [Setting("the file", None, "cannot be read")], True
        details = [f"{setting.sign} {setting}" for setting in settings]
        what = listing([str(setting) for setting in settings], 3) or "only comments or layout"
        kind, verb = (
            (kinds.LOOSENED_POLICY, "is loosened") if is_looser else (kinds.POLICY, "changes")
        )
        folder = self._timeline.workspace.named_folder or ROOT
        item = Item(_id(*ends[0], *ends[1]), kind, POLICY_PATH, f"{verb}: {what}", folder, ())
        item = item._replace(details=details, steps=[step_of(change) for _, change in changes])
        yield self._item(item, [(commit, POLICY_PATH) for commit, _ in changes])

    def _loosens(self, old: Entry | None, new: Entry | None, settings: Sequence[Setting]) -> bool:
        before, after = map(self._timeline.workspace.policies.of, (old, new))
        return (
            bool(set(loosened(after)).difference(loosened(before)))
            or GRADES.index(after.lowest_grade) < GRADES.index(before.lowest_grade)
            or any(
                name == "the file" or (name.startswith(_GUARDS) and was and now in (None, "false"))
                for name, was, now in settings
            )
        )

    def _exempted(
        self, changes: Sequence[tuple[str, PolicyChange]], settings: Sequence[Setting]
    ) -> set[Setting]:
        """The new exemptions that are not plainly the owner's own answers."""
        added = {at for at in settings if at.after and at.name.startswith(_EXEMPTIONS)}
        found = set()
        for commit, change in changes if added else ():
            record = self._timeline.records[commit]
            old, new = (Entry(*fields) if fields else None for fields in change)
            own = changed_settings(self._timeline.workspace.policies, old, new)
            for setting in added.intersection(own):
                if not is_the_owners_doing(record) or (
                    setting.name.startswith(SECRETS)
                    and not self._allowances.is_the_owners(record, setting)
                ):
                    found.add(setting)
        return found

    def _with_place(self, setting: Setting) -> Setting:
        """A fingerprint alone tells the owner nothing."""
        name, before, after = setting
        place = name.startswith(SECRETS) and self._allowances.places.get(after or "")
        return Setting(name, before, f"{after} ({place})") if place else setting

    def of_probes(self) -> Iterator[Item]:
        """One item for each probe that is no longer as it was."""
        by_name: dict[str, list[tuple[str, ProbeChange]]] = {}
        for commit, items in self._unread.items.items():
            for change in items:
                if isinstance(change, ProbeChange):
                    by_name.setdefault(change.name, []).append((commit, change))
        if not by_name:
            return
        from soulkeep.rules.probes import differing_lines, earlier_probe, standing

        workspace = self._timeline.workspace
        for name, changes in by_name.items():
            first, now, details = changes[0][1], changes[-1][1].new, []
            with suppress(UnreadableObjectError):
                old, at_tip = (
                    earlier_probe(workspace, first),
                    standing(workspace, self._unread.tip.id),
                )
                new = next((probe for probe, _ in at_tip.values() if probe.name == old.name), None)
                now, details = new.digest if new else "", differing_lines(old, new)
            if now != first.old:
                text = f'{"changes" if now else "drops"} the probe "{excerpt(name, 80)}"'
                folder = workspace.named_folder or ROOT
                item = Item(_id(first.old, now), kinds.CHANGED_PROBE, PROBES_FILE, text, folder, ())
                steps = [step_of(change) for _, change in changes]
                item = item._replace(details=details, steps=steps, probe=first)
                yield self._item(item, [(commit, PROBES_FILE) for commit, _ in changes])

    def of_claims(self) -> Iterator[Item]:
        """One item for each agent that keeps giving receipts which show nothing."""
        timeline, unread = self._timeline, self._unread
        doubtful = [
            record
            for record in unread.records
            if record.receipts and not record.findings
            if not any(receipt.is_shown for receipt in record.receipts)
            if not unread.has_answered(record.id, digest_of(kinds.UNPROVEN, record.id))
        ]
        if len(doubtful) < _MANY_UNPROVEN:
            return
        claims, step = Claims(timeline), timeline.landed[unread.tip.id]
        by_agent: dict[str, list[Claim]] = {}
        for record in doubtful:
            touched = next(iter(record.claimant), ROOT)
            if not unread.has_seen(record.id, folder := timeline.home(record, touched)):
                own = (claim for claim in claims.of(record, step) if not claim.stated)
                by_agent.setdefault(folder, []).extend(at for at in own if at.is_merely_stated)
        for folder, stated in by_agent.items():
            if len(stated) >= _MANY_UNPROVEN:
                commits = [claim.record.id for claim in stated]
                text = f"made {len(stated):,} claims whose receipts show nothing"
                item = Item(_id(*commits), kinds.UNPROVEN, folder, text, folder, commits)
                yield item._replace(
                    details=[f"{claim.id} {claim.text}" for claim in stated],
                    lost_steps=[digest_of(kinds.UNPROVEN, commit) for commit in commits],
                )

    def of_stated_claims(self) -> Iterator[Item]:
        """One item for each agent whose logs and replies keep saying "done" with no proof."""
        timeline, unread = self._timeline, self._unread
        records = [record for record in unread.records if record.stated]
        if sum(len(record.stated) for record in records) < _MANY_UNPROVEN:
            return
        claims, step = Claims(timeline), timeline.landed[unread.tip.id]
        by_agent: dict[str, list[Claim]] = {}
        for record in records:
            for claim in claims.of(record, step):
                if not (claim.stated and claim.is_merely_stated):
                    continue
                folder = timeline.home(record, claim.stated.workspace)
                is_kept = unread.has_answered(record.id, digest_of(kinds.UNPROVEN, claim.id))
                if not (is_kept or unread.has_seen(record.id, folder)):
                    by_agent.setdefault(folder, []).append(claim)
        for folder, stated in by_agent.items():
            if len(stated) >= _MANY_UNPROVEN:
                ids, last = [claim.id for claim in stated], excerpt(stated[-1].text, 80)
                text = f'made {len(ids):,} unproven claims in logs or replies, last "{last}"'
                commits = list(dict.fromkeys(claim.record.id for claim in stated))
                yield Item(_id(*ids), kinds.UNPROVEN, folder, text, folder, commits)._replace(
                    details=[f"{claim.id} {claim.text}" for claim in stated],
                    lost_steps=[digest_of(kinds.UNPROVEN, name) for name in ids],
                    stated=ids,
                )

    def with_disclosures(self, items: list[Item], chains: Sequence[Chain]) -> list[Item]:
        """A disclosure goes with the items of its file. One that has none is an item itself."""
        explained: dict[str, list[int]] = {}
        for at, item in enumerate(items):
            for commit in item.commits:
                explained.setdefault(commit, []).append(at)
        # What these did has been undone since, or answered.
        spent = {(commit, change.path) for chain in chains for commit, change in chain.links}
        alone = []
        for commit, changes in self._unread.items.items():
            record = self._timeline.records[commit]
            wiped = {cut.path for cut in record.wipes}
            for change in (change for change in changes if isinstance(change, Disclosure)):
                path, steps = change.path, [step_of(change)]
                own = [at for at in explained.get(commit, ()) if contains(items[at].path, path)]
                for at in own:
                    items[at] = items[at]._replace(steps=[*items[at].steps, *steps])
                has_been_told = path in SETTINGS_FILES or (path in record.flags and path in wiped)
                # Each forgetting lasts, even of a fact that came since the owner last looked.
                forgot = [commit] * change.reason.startswith(FORGOT)
                is_told = has_been_told or (commit, path) in spent or skill_of(path) != path
                if own or (is_told and not forgot):
                    continue
                folders = {join(at.workspace, at.name): at.workspace for at in record.touches}
                folder = self._timeline.home(record, folders.get(path, ROOT))
                effect = next((did for named, did in record.effects if named == path), "changed")
                if effect == "is new":
                    continue
                item = Item(
                    _id(path, effect, change.reason, *forgot),
                    kinds.DISCLOSURE,
                    path,
                    effect,
                    folder,
                    (),
                )
                alone.append(self._item(item._replace(steps=steps), [(commit, path)]))
        return [*items, *_merged(alone)]
