"""Every covered operation, on torch's own samples. See oracle/sampling.py for the options."""

import pytest
from oracle.samples import check_operation, covered_paths
from oracle.sampling import database, is_selected

OPERATIONS = [
    op
    for op in database("common_methods_invocations", "op_db")
    if is_selected(op.name, op.full_name, op.name.rpartition(".")[2]) and covered_paths(op)
]


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.full_name)
def test_operation_agrees_with_torch(op):
    check_operation(op)
