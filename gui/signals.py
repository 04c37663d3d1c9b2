"""Turns Ctrl+C and its kin into a byte on a socket, for the window to end on when it can."""

import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def caught() -> Iterator[int]:
    """Gives a descriptor that is readable from the first signal on.

    Enter it before Qt loads: an interrupt there crashes Python, or is swallowed by a paint.
    """
    receiver, sender = socket.socketpair()
    with receiver, sender, ExitStack() as undo:
        sender.setblocking(False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(sender.fileno()))
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if number := getattr(signal, name, None):
                undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield receiver.fileno()
