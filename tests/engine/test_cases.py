import cases
import pytest
import tensorcompat
from cases.implementations import both


@both
@pytest.mark.parametrize(("group", "case"), cases.load("accepts.json"))
def test_call_case(group, case, implementation):
    cases.check(tensorcompat, group, case, implementation)
