"""Local days."""

from datetime import date, datetime, time, timedelta

from dsh_guard.engine.money.tally import Day, DayNotes


def start_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _day(moment: float) -> date:
    """Windows cannot name the first day of 1970 in every zone."""
    return date.fromtimestamp(max(moment, 2 * 86_400))


def date_of(moment: float) -> str:
    return _day(moment).isoformat()


def day_at(moment: float) -> Day:
    """With nothing spent."""
    day = _day(moment)
    return Day(DayNotes(start_of(day), start_of(day + timedelta(1))))
