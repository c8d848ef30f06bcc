"""What the whole photo says about each object: the network sees only a window of it."""

from __future__ import annotations

from seedscope.outlines import Outlines


def in_context(outlines: Outlines) -> Outlines:
    return outlines
