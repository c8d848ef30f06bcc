"""The kinds of object that a lab's class names stand for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seedscope.core.outlines import Kind, Outlines

MOST_CONFIDENT = 0.9999
"""The cap on a model's confidence, so that its labels never read as certain."""

UNKNOWN = "unknown"
"""The label of a seed that is unlike every taught class."""

_NAMES = {
    Kind.DISC: r"coin|dis[ck]|reference( dis[ck])?",
    Kind.FOREIGN: r"impurit(y|ie)|foreign( matter| object)?|inert( matter)?|straw|chaff|husk|stone",
    Kind.BROKEN: r"(.* )?broken( .*)?",
}


def kind_of(label: str) -> Kind:
    """A class is one of seeds unless its name says otherwise.

    >>> kind_of("Broken_rice").name, kind_of("stones").name, kind_of("stone pine").name
    ('BROKEN', 'FOREIGN', 'SEED')
    """
    words = re.sub(r"[\W_]+", " ", label.lower()).strip()
    if re.search(r"\b(not|non|no) ", words):
        return Kind.SEED
    return next((k for k, name in _NAMES.items() if re.fullmatch(f"({name})s?", words)), Kind.SEED)


def with_labels(outlines: Outlines, names: Sequence[str], chances: np.ndarray) -> Outlines:
    """Label objects by their (N, names) chances, which also settle between the kinds they name.

    Foreign matter stays what it is, with no label, unless a class stands for it.
    """
    of_kind = np.eye(len(Kind), dtype=np.float32)[[kind_of(name) for name in names]]
    named = of_kind.sum(axis=0) > 0
    kinds = np.where(named, (outlines.kinds @ named)[:, None] * (chances @ of_kind), outlines.kinds)
    known = named[Kind.FOREIGN] | (kinds[:, Kind.FOREIGN] <= 0.5)
    return replace(
        outlines,
        kinds=kinds,
        label=np.where(known, np.array(names, object)[chances.argmax(axis=1)], ""),
        confidence=np.where(known, np.minimum(chances.max(axis=1), MOST_CONFIDENT), np.nan),
    )
