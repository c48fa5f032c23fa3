"""Small names that libraries lean on."""

import pytest
from oracle.snippets import agree

NORM = "bn.running_mean.normal_(); bn.running_var.uniform_(1, 2); bn.weight.data.normal_()"


@pytest.mark.parametrize(
    "source",
    [
        "type(torch.__config__.show()), type(torch.__config__.parallel_info()), torch.serialization.DEFAULT_PROTOCOL",
        "from torch.autograd.forward_ad import UnpackedDualTensor as U, unpack_dual; d = unpack_dual(x); d.primal is x, d.tangent, type(d) is U, U(x, y).tangent",
        "torch.use_deterministic_algorithms(True, warn_only=True); seen = torch.is_deterministic_algorithms_warn_only_enabled(); torch.use_deterministic_algorithms(False); seen, torch.is_deterministic_algorithms_warn_only_enabled()",
        "torch._assert_async(torch.tensor(2), 'fine'), torch._shape_as_tensor(x)",
        "try: torch._assert_async(torch.tensor([False]), 'told')\nexcept RuntimeError as error: said = str(error)\nsaid",
        "[torch._convert_indices_from_coo_to_csr(torch.tensor([0, 0, 2, 3]), 5, out_int32=narrow) for narrow in (False, True)]",
        "from torch.utils.checkpoint import get_device_states, set_device_states; found = get_device_states(x, [x, 1]); set_device_states(*found, device_type='cpu'), found",
        "from torch.nn.utils.stateless import functional_call; functional_call(nn.Linear(2, 1, False), {'weight': torch.ones(1, 2)}, torch.ones(3, 2))",
        "with torch._tensor_str.printoptions(precision=1): short = str(torch.ones(1) / 3)\nshort, str(torch.ones(1) / 3)",
        "[type(found.__doc__) for found in (torch.distributions.Beta, nn.ReLU, torch.add, F.relu)]",
        "torch._C._functorch.is_batchedtensor(x), torch._C._functorch.get_interpreter_stack(), torch._C._len_torch_dispatch_stack() == 0",
    ],
)
def test_it_agrees_with_torch(source):
    agree(source)


@pytest.mark.parametrize(
    ("layer", "norm", "fuse"),
    [
        ("Conv2d(2, 3, 2)", "2d", "conv_bn_eval(m, bn)"),
        ("Conv1d(2, 3, 2, bias=False)", "1d", "conv_bn_eval(m, bn)"),
        ("ConvTranspose2d(2, 3, 2)", "2d", "conv_bn_eval(m, bn, transpose=True)"),
        ("Linear(2, 3)", "1d", "linear_bn_eval(m, bn)"),
    ],
)
def test_a_batch_norm_is_folded_into_a_layer(layer, norm, fuse):
    built = f"torch.manual_seed(0); m, bn = nn.{layer}.eval(), nn.BatchNorm{norm}(3).eval(); {NORM}"
    agree(f"{built}; dict(nn.utils.fuse_{fuse}.named_parameters()), m.weight")
    kind = fuse.partition("_")[0]
    tensors = "m.weight, m.bias, bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias"
    turned = ", True" * ("transpose" in fuse)
    agree(f"{built}; nn.utils.fusion.fuse_{kind}_bn_weights({tensors}{turned})")
