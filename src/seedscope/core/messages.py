"""A warning about a result: a sentence for people, with a cause for code."""

from enum import StrEnum, auto
from typing import Self


class Cause(StrEnum):
    """The web app stores these values, so none may be renamed."""

    SCALE = auto()
    """The scale is missing or in doubt. That ends once a person sets it."""
    SETUP = auto()
    """Something else that lies in view: the sheet's grey patches, or several codes."""
    PICTURE = auto()
    """The seeds are too small, blurred or badly lit."""
    DETECTOR = auto()
    NOTHING_FOUND = auto()
    CROWDED = auto()
    SOURCE = auto()
    """A file was left out, is damaged, or was not read to its end."""
    ANALYSIS = auto()
    """A doubt of the job's own."""


class Message(str):
    """Whole sentences that say what is wrong and what to do. Code reads only the `cause`."""

    cause: Cause

    def __new__(cls, text: str, cause: Cause = Cause.ANALYSIS) -> Self:
        message = super().__new__(cls, text)
        message.cause = Cause(cause)
        return message
