import cases
import pytest
from cases.implementations import both
from tensorcompat import decorators


@both
@pytest.mark.parametrize(("group", "case"), cases.load("decorators.json"))
def test_call_case(group, case, implementation):
    cases.check(decorators, group, case, implementation)
