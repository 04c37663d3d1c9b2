import pytest

from dsh_guard.engine.guards.judge import id_of
from dsh_guard.engine.history import endings, importer, store
from tests.engine.events import result, route, said, steer, step, turn, write_log
from tests.engine.history.asking import ask


def ended(number, text, *then, request="Fix it"):
    work = step("read", after=[said(request), route("m")])
    return turn(number, work, step(text=text, tokens=30, cached=70), *then, at=number)


def offered(home, known=(), most=99, without_tools=False):
    list(importer.import_logs(home))
    return ask(home, endings.offer, list(known), most, without_tools)


def texts(offer):
    return [ending["text"] for ending in offer["endings"]]


def test_endings_that_the_user_continued_come_first_then_steered_ones_then_the_newest(home):
    obeyed = step("edit", after=[steer()]), step(text="Edited.")
    write_log(
        home,
        "s",
        ended(1, "Next I read.")
        + ended(2, "Read.", request="继续")
        + ended(3, "Next I edit.", *obeyed)
        + ended(4, "Done."),
    )
    first = offered(home, most=3)
    assert (texts(first), first["left"]) == (["Next I read.", "Next I edit.", "Done."], 2)
    assert first["endings"][1]["tools"] == ["read", ""]
    rest = offered(home, map(id_of, first["endings"]))
    assert (texts(rest), rest["left"]) == (["Edited.", "Read."], 0)


@pytest.mark.parametrize(
    ("message", "is_nudge"),
    [("Continue.", True), ("ok, go on", True), ("yes", False), ("continue with the docs", False)],
)
def test_only_a_bare_continue_marks_the_ending_before_it(home, message, is_nudge):
    write_log(home, "s", ended(1, "First.") + ended(2, "Second.", request=message))
    assert (texts(offered(home))[0] == "First.") == is_nudge


def test_chat_that_the_judge_is_never_asked_about_is_not_offered(home):
    write_log(home, "s", turn(1, step(text="Hello.")))
    assert (texts(offered(home)), texts(offered(home, without_tools=True))) == ([], ["Hello."])


def test_a_scene_has_the_place_route_and_size_and_says_when_its_log_has_gone(home):
    path = write_log(home, "s", ended(1, "Next.", step(text="No.", after=[steer()])))
    case = id_of(offered(home)["endings"][0])
    assert ask(home, endings.scenes, home, [case, "other"]) == {
        case: {
            "place": {"session": "s", "turn": 1, "step": 2},
            "route": {"provider": "p", "model": "m"},
            "tokens": 100,
            "has_log": True,
            "steered": True,
            "nudged": False,
        }
    }
    path.unlink()
    assert not ask(home, endings.scenes, home, [case])[case]["has_log"]


def test_an_ending_that_was_stored_without_evidence_gains_it_and_is_still_the_same_case(home):
    write_log(home, "s", turn(1, step("bash"), [result("c0", "No")], step(text="Next.")))
    (ending,) = offered(home)["endings"]
    with store.opened(home) as db:
        db.execute("UPDATE endings SET ending = json_remove(ending, '$.failed')")
        (bare,) = endings.offer(db, [], 9, False)["endings"]
        db.execute("DELETE FROM logs")

    assert offered(home)["endings"] == [ending] == [bare | {"failed": ["bash", ""]}]
    assert texts(offered(home, [id_of(bare)])) == []
    assert list(ask(home, endings.scenes, home, [id_of(bare)])) == [id_of(bare)]
