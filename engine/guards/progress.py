"""Whether a session is getting anywhere in its part of a task: its streak of stalled steps."""

from dsh_guard.engine.guards.calls import Call, error_line
from dsh_guard.engine.guards.results import Result
from dsh_guard.engine.phrases import Phrase, listed, phrase, render

WAIT_SECONDS = 20
"""A call that repeats but takes this long is waiting for something, which costs little."""
KEPT_FINGERPRINTS = 2000
NAMED_REPEATS = 3
NOTICE_OPENING = "[turn-budget] No progress:"
_IDLE_ROUND = phrase("goal rounds with no tool call")


class Progress:
    def __init__(self) -> None:
        self.streak = 0
        self.told = False
        """The model has had the notice about this streak."""
        self._repeated: list[Phrase] = []
        self._seen: dict[int, int] = {}
        """Each fingerprint, with the era in which it was last seen."""
        self._era = 0
        """A new one begins when there is a reason to make any earlier call once more."""
        self._has_news = False
        self._has_waited = False
        """The last call was a wait, so the next may look at what was waited for."""
        # The open step:
        self._repeats: list[Phrase] = []
        self._excused = False

    def returned(self, call: Call, result: Result, time: float) -> bool:
        """Whether the call repeats."""
        call_era = error_era = None
        if call.arguments is not None:
            whole, error = call.fingerprints(result)
            if call.has_edited(result):
                self._era += whole not in self._seen
                error = None  # it has tried something new, even if it then failed as before
            call_era, error_era = self._recall(whole), error and self._recall(error)
        same_call, same_error = call_era is not None, error_era is not None
        is_long = time - call.started >= WAIT_SECONDS
        follows_wait, self._has_waited = self._has_waited, is_long and call.is_wait(result)
        if not (same_call or same_error):
            self.end_streak()
            self._excused = self._has_news = True
        elif is_long or follows_wait or self._era not in (call_era, error_era):
            self._excused = True
        elif len(self._repeats) < NAMED_REPEATS and not (call.has_nested_calls and self._repeats):
            self._repeats.append(
                phrase("“{text}”", text=call.label)
                if same_call
                else phrase(
                    "{tool} failing with “{error}”", tool=call.name, error=error_line(result)
                )
            )
        return same_call or same_error

    def end_step(self) -> None:
        """Safe to repeat: both the next step's hook and the log tell that a step is over."""
        if self._repeats and not self._excused:
            self._stall(self._repeats)
        self._repeats, self._excused = [], False

    def end_idle_round(self) -> None:
        self._stall([_IDLE_ROUND])

    def end_streak(self) -> None:
        self.streak, self.told, self._repeated = 0, False, []

    def forget(self) -> None:
        """After a compaction the model lacks its earlier results, and has to fetch them again."""
        self.end_step()
        self.end_streak()
        self._seen.clear()

    def note_pruning(self) -> None:
        """Results may be fetched again, but a loop that dsh prunes each time gains nothing."""
        self._era += self._has_news
        self._has_news = False

    def repeated(self) -> Phrase | None:
        return listed(self._repeated) if self._repeated else None

    def notice(self, cap: int | None) -> str | None:
        """What the model is told, once, when the streak is halfway to its limit."""
        what = self.repeated()
        if not cap or self.told or what is None or 2 * self.streak < cap:
            return None
        return (
            f"{NOTICE_OPENING} you are repeating {render(what)}, and nothing new comes of it. "
            "Try another way, or stop and say what is in your way. If you are waiting for "
            "something, wait in one long call."
        )

    def _stall(self, repeats: list[Phrase]) -> None:
        self.streak += 1
        for what in repeats:
            if what not in self._repeated:
                self._repeated = [*self._repeated[1 - NAMED_REPEATS :], what]

    def _recall(self, fingerprint: int) -> int | None:
        """The era in which it was last seen, if any. The one seen longest ago makes room."""
        seen = self._seen
        era = seen.pop(fingerprint, None)
        seen[fingerprint] = self._era
        if len(seen) > KEPT_FINGERPRINTS:
            del seen[next(iter(seen))]
        return era
