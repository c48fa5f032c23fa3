"""Small programs, each an example of a kind of fault that the port once had.

Each program of faults.txt sets `result`, and torch's value is the answer. If its name ends in
"raises", both sides must refuse it.
"""

from pathlib import Path

import numpy as np
import pytest
from oracle.snippets import agree, both_refuse, run_ported

PRELUDE = """
import copy, io, pickle
generator = np.random.default_rng(0)
def rand(*shape): return torch.from_numpy(generator.random(shape, "float32"))
"""
_, *PARTS = ("\n" + Path(__file__).with_name("faults.txt").read_text()).split("\n## ")
PROGRAMS = dict(part.split("\n", 1) for part in PARTS)
# Torch gives these cofactors only where rounding hides that the matrix is singular, and else zeros.
SINGULAR = PROGRAMS.pop(next(name for name in PROGRAMS if "singular matrix" in name))


def test_the_gradient_of_a_singular_determinant_is_the_cofactors():
    (gradient,) = run_ported(f"{SINGULAR}\nresult")["value"]
    np.testing.assert_allclose(gradient.array, [[4, 4, -4], [-2, -2, 2], [0, 0, 0]], atol=1e-4)


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_does_what_it_does_on_torch(name):
    check = both_refuse if name.endswith("raises") else agree
    # In a scope of its own, so that its variables are not taken for the snippets' ready-made inputs.
    program = f"{PRELUDE}{PROGRAMS[name]}"
    check(f"scope = dict(globals())\nexec({program!r}, scope)\nscope['result']")
