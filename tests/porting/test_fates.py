"""Each of PyTorch's names is covered, import-only or a stated gap."""

import abc
import fnmatch
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from oracle.snippets import agree, run_ported
from tensorcompat.paddle._base import fates
from tensorcompat.paddle._base.namespace import namespace
from tensorcompat.paddle._base.namespace import torch as port


def test_the_list_of_names_is_what_a_walk_of_torch_gives():
    tool = Path(__file__).parents[2] / "tools/name_walk.py"
    subprocess.run([sys.executable, tool, "--check"], check=True)


def test_every_name_behaves_as_its_fate_says():
    kinds = set()
    for module, names in fates.listing().modules.items():
        for name in names:
            fate = fates.fate(f"{module}.{name}")
            kinds.add(fate.kind)
            assert bool(fate.reason) == (fate.kind != "covered")
            assert hasattr(namespace(module), name) == (fate.kind != "gap"), (module, name)
    assert kinds == {"covered", "import-only", "gap"}


def test_every_rule_is_about_a_name_of_pytorchs():
    paths = fates.listing().homes
    patterns = [pattern for _, words in fates.rules() for pattern in words if pattern not in paths]
    modules = [f"{module}." for module in fates.listing().modules]
    assert [found for found in patterns if not fnmatch.filter([*paths, *modules], found)] == []


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("torch.nn.modules.linear.Linear", "covered"),
        ("torch.nn.Linear.forward", "covered"),
        ("torch.signal.windows.windows.hann", "covered"),
        ("torch.Tensor.sum", "covered"),
        ("torch.nn", "covered"),
        ("torch.ao.quantization", "import-only"),
        ("torch.profiler.ProfilerActivity.CPU", "import-only"),
        ("torch.Tensor.q_scale", "gap"),
        ("torch.special.airy_ai", "gap"),
        ("torch.Tensor.astype", "unknown"),
        ("torch.nn.Absent", "unknown"),
    ],
)
def test_the_fate_of_a_path(path, kind):
    assert fates.fate(path).kind == kind


def test_fates_are_told_without_paddle():
    source = "import sys; from tensorcompat.paddle._base.fates import fate; fate('torch.hub.x'); sys.exit('paddle' in sys.modules)"
    subprocess.run([sys.executable, "-c", source], check=True)


def test_an_import_only_name_can_be_subclassed_and_tested_but_not_used():
    base = run_ported("from torch.distributed.fsdp import FullyShardedDataParallel as f; f")[
        "value"
    ]

    class Own(base[int], abc.ABC, port.nn.Module): ...

    assert not isinstance(1, base | port.fx.Proxy) and not hasattr(Own, "absent")
    assert port.fx.Proxy is port.fx.proxy.Proxy
    for use in (base, Own, base.state_dict_type, port.onnx.export):
        with pytest.raises(NotImplementedError, match="is not covered"):
            use(1)
    with warnings.catch_warnings(), pytest.raises(port.jit.frontend.FrontendError):
        warnings.filterwarnings("ignore", category=port.jit.TracerWarning)
        raise port.jit.frontend.FrontendError


def test_a_setting_for_an_absent_feature_can_be_made_but_not_used():
    agree("from torch.distributed.tensor import Shard; Shard(0) == Shard(0), Shard(0) == Shard(1)")
    with pytest.raises(AttributeError, match="tensors are not sharded"):
        port.distributed.tensor.Shard(0).is_shard()


def test_dtypes_that_paddle_lacks_describe_themselves():
    agree("""
        import copy, pickle
        names = "uint16 uint32 uint64 chalf complex32 float8_e4m3fnuz float8_e8m0fnu float4_e2m1fn_x2"
        found = [getattr(torch, name) for name in names.split()]
        facts = [(str(d), d.itemsize, d.is_floating_point, d.is_complex, d.is_signed) for d in found]
        same = [isinstance(d, torch.dtype) and copy.deepcopy(d) is pickle.loads(pickle.dumps(d)) is d for d in found]
        facts, same, len({*found}), x.dtype in found, [torch.iinfo(d).max for d in found[:3]]
    """)
    for use in ("x.to(torch.uint16)", "torch.ones(2, dtype=torch.uint16)", "x.view(torch.uint16)"):
        with pytest.raises(NotImplementedError, match=r"no tensor can be torch\.uint16"):
            run_ported(use)


def test_questions_answer_no_and_hints_do_nothing():
    agree("""
        from torch._dynamo import assume_constant_result, graph_break
        from torch.profiler import record_function
        with record_function("step"), torch.backends.cudnn.flags(enabled=False):
            marked = assume_constant_result(lambda: 1)(), record_function("f")(lambda: 2)()
        marked, graph_break(), torch.mtia.is_available(), torch.version.debug, torch.version.rocm
    """)


def test_a_modules_dictionary_has_its_names():
    agree("vars(torch.optim)['SGD'].__name__, nn.__dict__['ReLU']()(x)")
