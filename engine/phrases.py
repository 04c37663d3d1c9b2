"""Sentences for people, kept as a template and values so that the window can translate them."""

from collections.abc import Callable, Iterable
from functools import reduce

# Before Python 3.12, pydantic can validate only this TypedDict.
from typing_extensions import TypedDict


class Phrase(TypedDict):
    template: str
    values: "dict[str, str | int | Phrase]"


def phrase(template: str, **values: "str | int | Phrase") -> Phrase:
    """Mark `template` for translation. It must be a literal; outside text goes in `values`."""
    return {"template": template, "values": values}


def filled(said: Phrase, **values: "str | int | Phrase") -> Phrase:
    """A phrase that was declared before its values were known."""
    return {"template": said["template"], "values": values}


def verbatim(text: str) -> Phrase:
    return {"template": "{detail}", "values": {"detail": text}}


def listed(items: Iterable[Phrase]) -> Phrase:
    """One or more phrases in a row."""
    return reduce(lambda first, more: phrase("{first}; {more}", first=first, more=more), items)


def sentences(*items: Phrase) -> Phrase:
    return reduce(lambda first, more: phrase("{first} {more}", first=first, more=more), items)


def mentions(said: Phrase, part: Phrase) -> bool:
    """Whatever the values of `part`."""
    inner = (value for value in said["values"].values() if isinstance(value, dict))
    return said["template"] == part["template"] or any(mentions(one, part) for one in inner)


def render(
    said: Phrase, translate: Callable[[str], str] = str, quote: Callable[[str], str] = str
) -> str:
    """`quote` is applied to each value that is outside text."""
    values = {
        name: render(value, translate, quote)
        if isinstance(value, dict)
        else quote(value)
        if isinstance(value, str)
        else value
        for name, value in said["values"].items()
    }
    return translate(said["template"]).format(**values)


class GuardError(Exception):
    """A failure that the user can act on. It is shown as its sentence, never as a traceback."""

    def __init__(self, said: Phrase) -> None:
        super().__init__(render(said))
        self.phrase = said


def explain(error: Exception) -> Phrase:
    if isinstance(error, GuardError):
        return error.phrase
    detail = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.filename:  # `str` would double each backslash
        detail = f"{error.strerror}: {error.filename}"
    return verbatim(detail)
