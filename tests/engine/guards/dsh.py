"""Plays dsh's part against a `Family`, with no engine around it and a clock that the test moves."""

from dsh_guard.engine.events.reading import header_of, sender_of
from dsh_guard.engine.guards import hooks, replay
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.notes import Checkpoint
from dsh_guard.engine.money.tally import Day, DayNotes
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import OPTIONS, Settings
from dsh_guard.engine.spending.days import day_at
from tests.engine.events import call, event, header, message, parsed, returned, said, usage


def settings(**values):
    """By bare name; `loop_` picks the loop-continue field of a name that both sections have."""
    keys = {}
    for key, option in OPTIONS.items():
        keys.setdefault(option.name, key)
        keys[f"loop_{option.name}"] = key
    return Settings.of({keys[name]: value for name, value in values.items()})


class Dsh:
    rules = None

    def __init__(self, speaks=False, **values):
        self.set(**values)
        self.rules = self.rules._replace(speaks=speaks)
        self.family = Family()
        self.seconds = 1000.0
        self.logs, self.waiting = {}, {}
        self.open("s")

    def set(self, **values):
        """The day's total stays."""
        found, day = settings(**values), self.rules.day if self.rules else Day(DayNotes(0, 9e9))
        self.rules = hooks.Rules(found, Tariff(found.budget, {}), day, can_ask=True)

    @property
    def now(self):
        return hooks.Now(self.seconds, self.seconds)

    def session(self, name="s"):
        return self.family.sessions[name]

    def turn(self, name="s"):
        return self.session(name).turn

    def open(self, name, parent=None):
        more = {"origin": "subagent", "parentSession": parent} if parent else {}
        self.logs[name] = header_of(header(name, **more)), []
        self.family.join(*self.logs[name], Checkpoint(), self.seconds)
        self.emit(event("turn/start", turn=1), to=name)

    def emit(self, *events, to="s"):
        for one in parsed([{"time": self.seconds * 1000} | one for one in events]):
            self.logs[to][1].append(one)
            self.family.fold(to, one, self.seconds)

    def ask(self, hook):
        self.count_day()
        return self.family.decide(hook, self.rules, self.now)

    def count_day(self):
        for billed in self.family._changes.billed:
            self.rules.day.add(billed)

    def step(self, name="s", tokens=10, text="", **details):
        """A step that is held is asked about again, as the host does."""
        held = self.waiting.pop(name, None)
        hook = held if held and not details else hooks.BeforeStep(name, **details)
        decision = self.ask(hook)
        if isinstance(decision, hooks.Wait):
            self.waiting[name] = hook
        if isinstance(decision, hooks.Admit):
            self.start_step(name, hook.sources, decision.messages)
            self.emit(message(text, usage=usage(tokens)), to=name)
        return decision

    def start_step(self, name, senders, ours=()):
        theirs = [said("", {"kind": sender}) for sender in senders]
        self.emit(event("step/start"), *theirs, *(said(*one) for one in ours), to=name)

    def work(self, tool, arguments, result, seconds=0, name="s"):
        self.emit(call("c", tool, arguments), to=name)
        self.seconds += seconds
        self.emit(returned("c", result), to=name)

    def call(self, call_id, name="s"):
        self.emit(event("tool/call", callId=call_id, name="read"), to=name)
        return self.ask(hooks.BeforeCall(name, call_id))

    def end(self, kind="completed", name="s", **more):
        self.emit(event("turn/end", reason={"kind": kind, **more}), to=name)

    def next_turn(self, opener):
        """Its first step opens with this message of ours."""
        self.emit(event("turn/start", turn=self.turn().number + 1))
        decision = self.ask(hooks.BeforeStep("s", (sender_of(opener.source),)))
        if isinstance(decision, hooks.Admit):
            self.start_step("s", (), [opener, *decision.messages])
        return decision

    def orders(self, kind):
        self.count_day()
        actions = [order.action for order in self.family.take_changes().orders]
        return [action for action in actions if isinstance(action, kind)]

    def rows(self):
        return [render(row.words) for row in self.orders(hooks.Tell)]

    def stop(self, name="s", turn=None):
        """Stop now, on the newest turn if none is named."""
        self.family.stop(
            self.family.tasks_meant(self.session(name), turn or self.turn(name).number)
        )

    def restart_engine(self, lose=()):
        """The sessions named in `lose` come back without their checkpoints."""
        kept = {name: found.checkpoint().dump() for name, found in self.family.sessions.items()}
        self.family = Family()
        for name, text in kept.items():
            checkpoint = Checkpoint() if name in lose else Checkpoint.load(text)
            self.family.join(*self.logs[name], checkpoint, self.seconds)


def replayed(logs, **values):
    found = settings(**values)
    return replay.outcomes(logs, found, Tariff(found.budget, {}), day_at)


def tariff(listed=None, **values):
    return Tariff(settings(**values).budget, listed or {})
