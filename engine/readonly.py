"""A class of fields that is quick to define: the window defines dozens before its first page."""

from dataclasses import dataclass, field
from typing import TypeVar

from typing_extensions import dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def readonly(cls: type[T]) -> type[T]:
    """A dataclass that compares by identity, and that only mypy keeps from being changed.

    A frozen one compiles six methods as it loads, and this one only `__init__`.
    """
    return dataclass(cls, eq=False, repr=False)
