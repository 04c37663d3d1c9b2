"""Checks stored and received data against its declared type.

pydantic takes a tenth of a second to load, so that waits until there is something to check.
"""

from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


def load() -> None:
    """Before threads start. Under PySide's import hook, two that load pydantic at once can fail."""
    from pydantic import BaseModel, Field, TypeAdapter  # noqa: F401


def adapter(kind: type[T]) -> "TypeAdapter[T]":
    return _adapter(kind)  # type: ignore[arg-type]


@cache
def _adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


class Checked:
    """In `Annotated`, a check by pydantic's own name for it, such as `Checked("int", ge=1)`."""

    def __init__(self, name: str, **bounds: float) -> None:
        self._schema = {"type": name, **bounds}

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> object:
        return dict(self._schema)
