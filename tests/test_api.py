"""What `help()` says of the package's own functions."""

import inspect
import re

import pytest

import amrclassify

FUNCTIONS = [name for name in amrclassify.__all__ if inspect.isfunction(getattr(amrclassify, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_explains_each_argument_and_shows_an_example(name):
    function = getattr(amrclassify, name)
    text = inspect.getdoc(function)
    explained = {*re.findall(r"^ +(\w+):", text, re.MULTILINE), *re.findall(r"`(\w+)`", text)}
    assert set(inspect.signature(function).parameters) - explained == set()
    assert f"{name}(" in text.partition("Example:")[2]
