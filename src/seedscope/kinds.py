"""The kinds of object that a lab's class names stand for."""

from __future__ import annotations

import re

from seedscope.outlines import Kind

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
