"""A parameter that runs one test body on the compiled adapter and on its Python twin."""

import pytest


def compiled(function):
    return function


def twin(function):
    return getattr(function, "_twin", function)


both = pytest.mark.parametrize("implementation", [compiled, twin])
