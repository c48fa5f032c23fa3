"""Every covered layer, on torch's own samples. See oracle/sampling.py for the options."""

import pytest
from oracle.modules import check_layer
from oracle.sampling import database, is_selected
from tensorcompat.paddle._base import registry

LAYERS = {
    name: entry
    for entry in database("common_modules", "module_db")
    if is_selected(name := entry.module_cls.__name__, f"nn.{name}")
    and registry.find(f"torch.nn.{name}")
}


@pytest.mark.parametrize("name", LAYERS)
def test_layer_agrees_with_torch(name):
    check_layer(LAYERS[name])
