"""Context freshness: whether the next session would start from the present."""

from contextlib import suppress

from soulkeep.errors import SoulkeepError
from soulkeep.history.score.model import Reading, less
from soulkeep.history.score.standing import Standing
from soulkeep.session.boot.times import CACHE_MINUTES, time_in
from soulkeep.text.safe import count
from soulkeep.workspace.roles import CONTEXT_CACHE, GROWTH_LOG, SELF_MODEL, WARMUP_LETTER


def context_cache(standing: Standing) -> Reading:
    if not standing.present:
        return Reading(None, "the context cache is not kept in git")
    if not standing.has(CONTEXT_CACHE):
        return Reading(None, f"there is no {CONTEXT_CACHE}")
    built = time_in(standing.file(CONTEXT_CACHE).text[:2000])
    if built is None:
        fix = "Run `soulkeep cache`, or start it with a time such as 2026-03-02T09:00Z."
        return Reading(50, f"{CONTEXT_CACHE} does not say when it was built", fix)
    minutes = max(0, int(standing.time - built) // 60)
    age = count(minutes, "minute") if minutes <= CACHE_MINUTES else count(minutes // 60, "hour")
    value = 100 if minutes <= CACHE_MINUTES else less(55, (minutes - CACHE_MINUTES) / 30)
    fix = "Run `soulkeep cache` at least every two hours; `soulkeep schedule install` does."
    return Reading(value, f"the context cache is {age} old", fix)


def warmup_letter(standing: Standing) -> Reading:
    written = standing.last(WARMUP_LETTER)
    if not written and not standing.has(WARMUP_LETTER):
        return Reading(None, f"there is no {WARMUP_LETTER}")
    fix = f"Write {WARMUP_LETTER} at the end of each working day."
    if not standing.has(WARMUP_LETTER):
        return Reading(0, f"{WARMUP_LETTER} was deleted", fix)
    behind = 0 if standing.is_uncommitted(WARMUP_LETTER) else standing.active_days_since(written)
    if not behind:
        return Reading(100, "the warmup letter covers the last working day")
    return Reading(less(30 * behind), f"the letter is {count(behind, 'working day')} behind", fix)


def self_model(standing: Standing) -> Reading:
    written = standing.last(SELF_MODEL)
    if not written and not standing.has(SELF_MODEL):
        return Reading(None, f"there is no {SELF_MODEL}")
    fix = f"Rewrite {SELF_MODEL} from {GROWTH_LOG}; `soulkeep reflect` shows what is new."
    if not standing.has(SELF_MODEL):
        return Reading(0, f"{SELF_MODEL} was deleted", fix)
    if not (behind := len(_not_taken_in(standing))):
        return Reading(100, "the self-model is as recent as the growth log")
    evidence = (
        f"the self-model has not taken in {count(behind, 'entry', 'entries')} of the growth log"
    )
    return Reading(less(20, 20 * behind), evidence, fix)


def _not_taken_in(standing: Standing) -> list[str]:
    from soulkeep.session.journal.past_models import new_material_at
    from soulkeep.session.journal.staleness import new_material

    if standing.present:
        # A file that is too large or unreadable is another check's business.
        with suppress(SoulkeepError, OSError):
            return new_material(standing.session_home)
    return new_material_at(standing)
