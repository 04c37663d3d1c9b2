from dsh_guard.engine.history import store
from dsh_guard.engine.history.analysis import Analysis
from dsh_guard.engine.history.past import Past
from tests.engine.guards.dsh import tariff


def ask(home, query, *arguments):
    with store.opened(home) as db:
        return query(db, *arguments)


def what_if(home, profiles, prices=None):
    analysis = Analysis(ask(home, Past, prices or tariff()))
    found = ask(home, analysis.what_if, profiles)
    prepared = Analysis(analysis.past)
    while not ask(home, prepared.prepare):
        pass
    assert ask(home, prepared.what_if, profiles) == found
    while (tokens := ask(home, analysis.tokens)) is None:
        pass
    listed = [one["turn"].task for one in found["newest"]]
    assert len(listed) == len(set(listed)) <= found["stopped"]
    if len(analysis.past.tasks) == found["turns"]:
        assert len(listed) == found["stopped"]
    return found | {"tokens_past": tokens["past"], "tokens": tokens["total"]}
