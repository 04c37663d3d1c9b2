"""Steer trials, at endings that History has placed in dsh's logs."""

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.guards.judge import id_of
from dsh_guard.engine.history import endings, importer, store
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, PROMISE, WORK, bash, write

TODOS = [
    {"content": "Read the notes", "status": "completed"},
    {"content": "Run the tests", "status": "pending"},
]
PLAN = Reply(calls=[("todo_write", {"todos": TODOS})])


def scenes_by_text(rig):
    """It ends dsh, so a trial has to read the session from disk."""
    rig.quit_dsh()
    list(importer.import_logs(rig.home))
    with store.opened(rig.home) as db:
        found = endings.offer(db, [], 99, without_tools=False)["endings"]
        scenes = endings.scenes(db, rig.home, list(map(id_of, found)))
    return {ending["text"]: scenes[id_of(ending)] for ending in found}


def tried(rig, scene, text):
    return rig.command("try-steer", call=scene["place"] | {"text": text}, route=scene["route"])


def test_a_trial_sends_what_a_real_steer_sent_and_runs_and_logs_nothing(rig):
    rig.set(steerText="Do it now.")
    rig.judge.replies = [Reply("true"), Reply("false")]
    rig.run(rig.task(DONE))
    task = rig.task(WORK, PROMISE, WORK, DONE, Reply("On it.", calls=[write("tried.out")]))
    rig.run(task)
    rig.run(rig.task(Reply("A later turn.")))
    scene = scenes_by_text(rig)[PROMISE.text]
    files = {path: path.read_bytes() for path in rig.home.sessions.rglob("*") if path.is_file()}
    rig.run(rig.task(DONE), "other")

    reaction = tried(rig, scene, "Do it now.")

    real, trial = task.requests[2].body, task.requests[4].body
    for part in ("messages", "tools", "model", "system", "thinking"):
        assert trial.get(part) == real.get(part), part
    assert (reaction["value"], reaction["answer"]) == (True, "→ write: tried.out\nOn it.")
    assert (trial["max_tokens"], scene["tokens"], scene["steered"]) == (2000, 110, True)
    rig.quit_dsh()
    assert not (rig.project / "tried.out").exists()
    assert {path: path.read_bytes() for path in files} == files
    assert {path.name for path in rig.home.sessions.glob("*/*")} == {"main", "other"}


def test_a_trial_tells_words_and_questions_from_acts_and_names_a_failure(rig):
    task = rig.task(WORK, DONE)
    rig.run(task, "my task: a~b")
    scene = scenes_by_text(rig)[DONE.text]
    assert scene["has_log"]
    rig.run(rig.task(DONE), "other")
    before = rig.command("status")["day"]["amount"]

    def after(reply):
        task.replies = [reply]
        found = tried(rig, scene, "Go on.")
        return found["value"], render(found["cause"]) if found["cause"] else found["answer"]

    assert after(Reply("Nothing is left.")) == (False, "Nothing is left.")
    assert rig.command("status")["day"]["amount"] > before
    assert after(Reply(calls=[("ask_user_question", {})])) == (False, "→ ask_user_question")
    assert after(Reply(reasoning="Hm", cut_off=True)) == (
        None,
        "The model had not chosen after 2,000 tokens.",
    )
    assert "No balance" in after(Reply("No balance", status=402))[1]
    scene["place"]["step"] = 9
    assert "does not have this ending" in after(DONE)[1]


def test_the_judge_sees_open_todos_and_which_calls_failed_and_history_keeps_the_same(rig):
    onlooker = rig.onlooker()
    rig.judge.replies = [Reply("true"), Reply("false")]
    rig.run(rig.task(PLAN, bash("echo secret; exit 3"), WORK, PROMISE, WORK, DONE))

    (asked,) = rig.judge.requests[0].texts("user")
    assert asked.endswith(
        "step 1: todo_write\nstep 2: bash (failed)\nstep 3: read\nstep 4: no tool call\n\n"
        "Open todos:\n- Run the tests\n\nLast message:\nNow I will run the tests."
    )
    assert "secret" not in asked
    onlooker.until(lambda: any(one["type"] == "recorded" for one in onlooker.messages))
    with store.opened(rig.home) as db:
        kept = endings.offer(db, [], 9, without_tools=False)["endings"]
    assert kept == [one["ending"] for one in onlooker.all("evaluation")]


def test_open_todos_do_not_steer_past_a_question_even_with_a_judge_that_goes_by_them(rig):
    rig.judge.answer = lambda request: Reply(str("Open todos" in request.texts("user")[0]))
    asking = rig.task(PLAN, Reply("Which suite should run first?\n\n1. unit\n2. browser"))
    stopping = rig.task(PLAN, Reply("The notes are read."))
    rig.run(asking, "asking")
    rig.run(stopping, "stopping")
    assert (len(asking.requests), len(stopping.requests)) == (2, 3)
