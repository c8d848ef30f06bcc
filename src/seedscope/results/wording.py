"""Numbers, lists and repeated messages as people read them, on any page."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z\d])")
_NUMBER = re.compile(r"\d+(\.\d+)?")


def shown(value: Any) -> str:
    """A cell or figure with as many digits as a reader wants. Only 100 itself reads as 100.

    >>> shown(6.54321), shown(0.004), shown(99.996), shown(12)
    ('6.54', '0.00400', '99.996', '12')
    """
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return ""
    if abs(value) >= 1000 or math.isclose(value, round(value), abs_tol=1e-7):
        return f"{round(value):,}".replace(",", "\u202f")
    if 99.99 < value < 100:
        return f"{value:.{math.ceil(-math.log10(100 - value))}f}"
    return f"{value:#.4g}" if abs(value) >= 10 else f"{value:#.3g}"


def counted(number: float, noun: str) -> str:
    return f"{shown(number)} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 3) -> str:
    """
    >>> listed("abcde")
    'a, b, c and 2 more'
    """
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def once_each(messages: Iterable[tuple[str, str]]) -> list[tuple[str, list[str]]]:
    """From (name, message) pairs, each message with all its names.

    Sentences that differ only in their numbers count as one, and stand as the first name had them.

    >>> once_each([("a", "It is dark. 3 are cut."), ("b", "5 are cut.")])
    [('It is dark.', ['a']), ('3 are cut.', ['a', 'b'])]
    """
    first: dict[str, str] = {}
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for name, message in messages:
        for sentence in filter(None, _SENTENCE_END.split(message)):
            kind = _NUMBER.sub("#", sentence.replace(name, "#") if "." in name else sentence)
            first.setdefault(kind, sentence)
            names[kind][name] = None
    sentences = defaultdict(list)
    for kind, owners in names.items():
        sentences[tuple(owners)].append(first[kind])
    return [(" ".join(texts), list(owners)) for owners, texts in sentences.items()]
