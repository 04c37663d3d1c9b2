"""How well dsh is guarded right now, in words. The status line and `doctor` both say this."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from dsh_guard.engine.phrases import Phrase, listed, phrase
from dsh_guard.engine.protocol.handshake import CAPABILITIES
from dsh_guard.engine.settings.store import Snapshot
from dsh_guard.engine.views.shapes import EngineState


def watching(snapshot: Snapshot) -> Phrase | None:
    """Says where the settings enforce no limit, whether or not such a dsh runs."""
    budget = snapshot.settings.budget
    if not snapshot.enforces_anywhere(""):
        return phrase("Watching only: no limit is enforced.")
    if not budget.enforces:
        return phrase("Watching only, except in projects that say otherwise.")
    if names := [name for name in snapshot.profiles if not snapshot.enforces(name)]:
        return phrase(
            "No limit is enforced in profile {names}: its patch sets onLimit to watch.",
            names=", ".join(names),
        )
    return None


def watched_projects(snapshot: Snapshot) -> Phrase | None:
    projects = snapshot.settings.budget.projects
    if names := [name for name, row in projects.items() if row.get("onLimit") == "watch"]:
        return phrase("No limit is enforced in project {names}.", names=", ".join(names))
    return None


def _money_gaps(state: EngineState) -> Iterator[Phrase]:
    if problem := state.get("cost_problem"):
        yield phrase("Money limits may be counting too little. {cause}", cause=problem)
    for gap in sorted(state.get("gaps", []), key=itemgetter("lacks")):
        model = gap["model"]
        if gap["lacks"] == "price":
            yield phrase("Money limits cannot hold {model}: it has no price.", model=model)
        else:
            yield phrase("Money limits cannot hold {model}: it reports no usage.", model=model)


def gaps(state: EngineState) -> list[Phrase]:
    """What a running engine fails to count or to keep."""
    return [*_money_gaps(state), *_history_gaps(state)]


def _history_gaps(state: EngineState) -> Iterator[Phrase]:
    if cause := state["history_problem"]:
        yield phrase("History is not being written. {cause}", cause=cause)


def guarding(state: EngineState, snapshot: Snapshot) -> tuple[Phrase, bool]:
    """For an engine that serves at least one dsh: the words, and whether all is as it should be."""
    words, all_is_well = _limiting(state, snapshot)
    failures = [*state.get("judge_failures", [])[:1], *_history_gaps(state)]
    for failure in failures:
        words = phrase("{state} · {failure}", state=words, failure=failure)
    return words, all_is_well and not failures


def _limiting(state: EngineState, snapshot: Snapshot) -> tuple[Phrase, bool]:
    count = state["dsh"]
    processes = (
        phrase("1 dsh process") if count == 1 else phrase("{count} dsh processes", count=count)
    )
    # An older engine does not say which profiles run, so it may be any.
    profiles = [bridge["profile"] for bridge in state.get("bridges", [])]
    profiles = profiles or ["", *snapshot.profiles]
    unenforced = [name for name in profiles if not snapshot.enforces_anywhere(name)]
    if state["paused_until"] or unenforced == profiles:
        words = phrase("Watching {processes}. No limit is enforced.", processes=processes)
        if snapshot.enforces("") and not state["paused_until"] and (why := watching(snapshot)):
            words = phrase("Watching {processes}. {why}", processes=processes, why=why)
        return words, False
    if unenforced:
        return phrase(
            "Guarding {processes}, but no limit is enforced in profile {names}.",
            processes=processes,
            names=", ".join(sorted(set(unenforced))),
        ), False
    if advice := next(_money_gaps(state), None) or restart_advice(state["pid"], state):
        return phrase("Guarding {processes}. {advice}", processes=processes, advice=advice), False
    if advice := watched_projects(snapshot):
        return phrase("Guarding {processes}. {advice}", processes=processes, advice=advice), True
    return phrase("Guarding {processes}", processes=processes), True


def is_older(state: EngineState) -> bool:
    """Such an engine knows fewer keys, so its digest of the settings never equals ours."""
    return not set(CAPABILITIES) <= set(state.get("capabilities", []))


def restart_advice(pid: int, state: EngineState | None) -> Phrase | None:
    """What a part that has outlived an upgrade lacks. The first release's `status` has no state."""
    if lacking := _lacking([state.get("capabilities", []) if state else []]):
        return phrase(
            "End the older engine (pid {pid}) to add: {features}.", pid=pid, features=lacking
        )
    if state and (lacking := _lacking(b["capabilities"] for b in state.get("bridges", []))):
        return phrase("Restart dsh to add: {features}.", features=lacking)
    return None


def _lacking(parts: Iterable[list[str]]) -> Phrase | None:
    shared = set(CAPABILITIES).intersection(*parts)
    lacking = [words for name, words in CAPABILITIES.items() if name not in shared]
    return listed(lacking) if lacking else None
