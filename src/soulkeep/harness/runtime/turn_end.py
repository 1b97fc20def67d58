"""The end of a turn: save, and send the agent back for what it owes, but never for ever."""

from soulkeep.harness.runtime.call import STOP, Call
from soulkeep.harness.runtime.change_marks import files_mark, remembered_causes
from soulkeep.harness.runtime.context_use import handoff_request
from soulkeep.harness.runtime.hook_settings import HookSettings
from soulkeep.harness.runtime.recording import record_end
from soulkeep.harness.runtime.reply_cues import may_claim, possible_hashes
from soulkeep.harness.runtime.session import MOST_BLOCKS, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from soulkeep.harness.runtime.causes import SendBackReason


def end_turn(call: Call, can_block: bool) -> str:
    """The reason to take another turn, or nothing."""
    record_end(call)
    if call.is_job:
        return ""
    locator, session = call.locator, Session(call)
    settings = HookSettings(locator)
    causes: list[SendBackReason] = []
    reply = call.client.last_words(call.payload)
    has_cue = bool(reply) and may_claim(locator, reply)
    is_recorded = has_cue and _record_claim(call, reply)
    files = files_mark(locator, settings)
    remembered = None if is_recorded else remembered_causes(locator, files)
    if remembered is None or (can_block and not all(map(session.is_spent, remembered))):
        from soulkeep.harness.runtime.causes import save_and_check

        causes += save_and_check(call, session, files)
    if not can_block:
        return ""
    # Not cause by cause, or two that bring each other back would block for ever.
    if not causes and not remembered:
        session.count_afresh()
    if settings.has_open_task and has_cue:
        from soulkeep.text.claims import find_claim

        if claim := find_claim(reply):
            from soulkeep.harness.runtime.causes import false_done

            causes += false_done(call, session, claim)
    reasons = [reason.reason for reason in causes if _may_block(call, session, reason)]
    if reasons and call.client.commit_advice:
        reasons.append(call.client.commit_advice)
    reasons += filter(
        None, [_invented_commits(call, session, reply), handoff_request(call, session)]
    )
    reason = "\n\n".join(f"soulkeep: {reason}" for reason in reasons)
    if call.client.may_drop_a_block:
        session.undelivered = reason
    if reason or not session.is_new:
        session.store()
    return reason


def _record_claim(call: Call, reply: str) -> bool:
    from soulkeep.harness.runtime.faults import record_fault
    from soulkeep.harness.runtime.replies import record_claim

    try:
        return record_claim(call, reply)
    except Exception as error:
        # The turn's work must still be saved.
        record_fault(call.locator, call.client.name, STOP, error)
        return False


def _invented_commits(call: Call, session: Session, reply: str) -> str:
    follows_one, session.was_sent_back = session.was_sent_back, False
    if follows_one or not possible_hashes(reply):
        return ""
    from soulkeep.harness.runtime.replies import invented_commits

    return invented_commits(call, session, reply)


def _may_block(call: Call, session: Session, cause: "SendBackReason") -> bool:
    from soulkeep.session.pending_requests import add_request

    # A group is told nothing that is private, so that waits for a private session.
    times = session.raised.get(cause.key, 0) + 1 if cause.reason else MOST_BLOCKS + 1
    session.raised[cause.key] = times
    if times > MOST_BLOCKS:
        add_request(call.locator.open_workspace(), cause.key, cause.request)
    return times <= MOST_BLOCKS
