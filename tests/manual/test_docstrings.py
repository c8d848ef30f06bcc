"""The examples in the source's docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import seedscope

SOURCE = Path(seedscope.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted
    assert not failed
