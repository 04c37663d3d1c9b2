"""What all messages share: each is a read-only dataclass whose `type` field names it on the wire.

Unknown fields are ignored and new ones have defaults, which is how releases understand each other.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from dsh_guard.engine.protocol import wire
from dsh_guard.engine.readonly import readonly

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


@readonly
class Message:
    """`readonly` gives no comparison or description, so all messages share these two."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def encode(self) -> bytes:
        """A field that is None is left out."""
        return wire.encode({name: value for name, value in vars(self).items() if value is not None})


def lines_of(messages: Iterable[Message]) -> bytes:
    return b"".join([message.encode() for message in messages])


class Decoder(Generic[T]):
    """Turns a line's fields into one of a union of messages. Raises ValueError if none fits."""

    def __init__(self, union: Any) -> None:
        self._union = union

    def __call__(self, fields: wire.Fields) -> T:
        return self._adapter.validate_python(fields)

    @cached_property
    def _adapter(self) -> "TypeAdapter[T]":
        from pydantic import Field, TypeAdapter

        tagged: Any = Annotated[self._union, Field(discriminator="type")]
        return TypeAdapter(tagged)


@readonly
class Hello(Message):
    """A client's first message after the handshake."""

    role: str
    profile: str = ""
    type: Literal["hello"] = "hello"


@readonly
class Ping(Message):
    type: Literal["ping"] = "ping"


@readonly
class Pong(Message):
    type: Literal["pong"] = "pong"


@readonly
class Withdraw(Message):
    """The question `id` needs no answer any more."""

    id: int | str
    type: Literal["withdraw"] = "withdraw"
