"""`boot` and `search`."""

from typing import Any

from soulkeep.errors import SoulkeepError
from soulkeep.harness.mcp.bounds import picked
from soulkeep.harness.mcp.confinement import Confinement
from soulkeep.workspace.paths import join


def boot(within: Confinement, budget: int, without: list[str]) -> dict[str, Any]:
    from soulkeep.session.boot import wake

    names = [within.path(name).removeprefix(join(within.workspace.folder, "")) for name in without]
    woken = wake.boot(within.workspace, budget=budget, shared=within.grant.shared, without=names)
    if not woken.text:
        raise SoulkeepError(f"your boundaries do not fit in {budget} bytes", "Raise `budget`.")
    return {"text": woken.text, "damaged": bool(woken.status), "left_out": woken.left_out}


def search(within: Confinement, query: str, limit: int, history: bool) -> dict[str, Any]:
    from soulkeep.api.results import hits_json
    from soulkeep.search import find

    found = hits_json(find.search(within.workspace, query, limit, history=history))
    fields = ("path", "line", "end_line", "section", "text", "score", "forgotten")
    return found | {"hits": [picked(hit, fields) for hit in found["hits"]]}
