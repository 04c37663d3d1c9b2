"""One past turn, opened from the table."""

from PySide6.QtWidgets import QFrame

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.history.queries import Detail
from dsh_guard.engine.views.meters import can_continue
from dsh_guard.gui.live.actions import CarryOn, LabelButtons
from dsh_guard.gui.live.card import origin_of, outcome_of, title_of
from dsh_guard.gui.live.timeline import Timeline
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Line, column, row
from dsh_guard.gui.widgets.words import compact, isolated, joined, token_split, tr


class TurnDetail(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title, self.outcome = Line(scale=1.1, bold=True), Line(bold=True)
        self.timeline = Timeline()
        self._origin, self._said = Line("muted", scale=0.9), Line()
        self._labels = LabelButtons(workspace, "history")
        self._carry_on = CarryOn(workspace)
        top = column(self.title, self._origin, spacing=0)
        self.setLayout(
            column(
                top,
                self.timeline,
                row(self._said, self._labels),
                row(self.outcome, self._carry_on),
                spacing=4,
                margins=(16, 10, 16, 10),
            )
        )
        self.hide()

    def show_detail(self, detail: Detail | None) -> None:
        self.setVisible(detail is not None)
        if detail is None:
            return
        view, ending = detail["view"], detail["ending"]
        self.title.set_text(title_of(view))
        self._origin.set_text(joined(origin_of(view), *_tokens(detail)))
        self.timeline.show_turn(view)
        self.outcome.set_text(*outcome_of(view))
        self._carry_on.offer_for(view["session"], view["turn"])
        self._carry_on.setVisible(detail["is_last"] and can_continue(view))
        self._said.setVisible(ending is not None)
        self._labels.setVisible(ending is not None)
        if ending:
            self._said.set_text(f"“{isolated(ending['text'].strip()[-300:])}”")
            self._labels.show_ending(ending)


def _tokens(detail: Detail) -> list[str]:
    view, usage = detail["view"], detail["usage"]
    unknown = tr("tokens unknown for {count} of the steps", count=view["unreported"])
    if usage:
        amounts = {name: compact(count) for name, count in Usage(*usage)._asdict().items()}
        known = tr(
            "{input} input · {cache_read} cache read · {cache_write} cache write · {output} output",
            **amounts,
        )
    else:
        known = token_split(view["fresh"], view["cached"]) if view["fresh"] else ""
    return [unknown if view["unreported"] else "", known]
