"""Tells each step of a log who spoke as it opened.

A live step's hook says so before the step starts, but dsh logs the messages after the start.
"""

from collections.abc import Iterable, Iterator

from dsh_guard.engine.events.values import Event, Said, StepStarted


def with_senders(events: Iterable[Event]) -> Iterator[Event]:
    start: StepStarted | None = None
    said: list[Said] = []
    senders: list[str] = []
    for event in events:
        if isinstance(event, Said):
            senders.append(event.sender)
            if start:
                said.append(event)
                continue
        elif start:
            yield StepStarted(start.time, start.turn, tuple(senders)) if senders else start
            yield from said
            start, said, senders = None, [], []
        if isinstance(event, StepStarted):
            start = event
        else:
            yield event
    if start:
        yield StepStarted(start.time, start.turn, tuple(senders))
        yield from said
