import pytest

from dsh_guard.engine import logs
from dsh_guard.engine.home import find_logs
from dsh_guard.engine.phrases import GuardError
from tests.engine.events import event, frames, header, lines, step, turn, write_log


def read(path):
    def refuse(bad):
        raise bad

    (family,) = logs.fold([path], [], refuse)
    return family.pasts[path].turns


def counts(path):
    return [(t.number, len(t.steps), t.logged_calls, t.usage.counted()) for t in read(path)]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("version", range(5))
def test_every_format_is_read_plain_or_in_many_frames(home, version, packed):
    one = step("read", version=version)
    path = write_log(home, "s", turn(1, one, one) + turn(2, one), version, packed)
    assert counts(path) == [(1, 2, 2, 20), (2, 1, 1, 10)]


@pytest.mark.parametrize("encode", [lines, frames])
def test_a_tail_torn_at_any_byte_costs_only_the_last_event(tmp_path, encode):
    whole, last = encode([header(), *turn(1, step("read"))]), encode([event("turn/start", turn=2)])
    path = tmp_path / "log"
    for cut in range(len(last) - 1):
        path.write_bytes(whole + last[:cut])
        assert counts(path) == [(1, 1, 1, 10)]


def test_an_old_fork_skips_its_seed_counted_with_packed_rows_expanded(home):
    seed = turn(1, step(version=0), [event("text-chunks", texts=["a", "b", "c"])])
    own = turn(2, step(tokens=7, version=0))
    path = write_log(home, "fork", seed + own, 0, seedLength=len(seed) + 2)
    assert counts(path) == [(2, 1, 0, 7)]
    assert read(path)[-1].spend().session_fresh == 7


def test_a_fork_owns_what_follows_its_last_inherited_seed_and_a_resume_drops_nothing(home):
    forked, resumed = event("session/end-seed", inherited=True), event("session/end-seed")
    one = step()
    events = [*turn(1, one), forked, *turn(2, one), forked, *turn(3, one), resumed, *turn(4, one)]
    path = write_log(home, "fork", events)
    assert counts(path) == [(3, 1, 0, 10), (4, 1, 0, 10)]
    assert read(path)[-1].spend().session_fresh == 20


def test_only_the_highest_generation_of_a_session_is_found(home):
    *_, newest = (write_log(home, "s", [], version, version == 10) for version in (0, 4, 10))
    newest.with_name("session.v11.jsonl.bak").touch()
    assert find_logs(home.sessions) == {newest: 10}


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "session header"),
        (lines([event("turn/start", turn=1)]), "session header"),
        (lines([header()]) + b"{oops\n{}\n", "line 2 is not JSON"),
        (lines([header(version=5)]), "format 5 is newer"),
        (frames([header()]) + b"damage" + frames([{}]), "Could not read"),
    ],
    ids=range(5),
)
def test_a_bad_log_is_named_with_its_cause(tmp_path, content, why):
    (path := tmp_path / "log").write_bytes(content)
    with pytest.raises(GuardError, match=why) as refused:
        read(path)
    assert str(path) in str(refused.value)


def test_a_family_is_read_together_and_without_a_member_that_is_bad(home):
    def child(name, parent, time):
        events = turn(1, step(tokens=100), at=time)
        return write_log(home, name, events, origin="subagent", parentSession=parent)

    root = write_log(home, "root", turn(1, step("subagent"), at=1) + turn(2, step(), at=10))
    child("a", "root", 2), child("grandchild", "a", 3), child("orphan", "gone", 3)
    child("circle", "circle", 3)
    torn = child("torn", "root", 4)
    torn.write_bytes(torn.read_bytes() + b"{oops\n")
    bad = []

    (family,) = logs.fold([root], logs.around(root), bad.append)
    assert [past.session.id for past in family.pasts.values()] == ["root", "a", "grandchild"]
    assert [t.spend().shared_fresh for t in family.pasts[root].turns] == [210, 10]
    assert [error.path for error in bad] == [torn]
    assert len(list(logs.fold(find_logs(home.sessions), [], bad.append))) == 3


def test_what_a_forked_subagent_inherited_is_not_charged_to_its_parent(home):
    before = turn(1, step(tokens=500), at=1)
    root = write_log(home, "root", before + turn(2, step("subagent_fork"), at=5))
    own = [event("session/end-seed", inherited=True), *turn(2, step(tokens=7), at=6)]
    write_log(home, "fork", before + own, origin="subagent", parentSession="root")

    (family,) = logs.fold([root], logs.around(root), print)
    assert [t.spend().shared_fresh for t in family.pasts[root].turns] == [500, 17]
