import subprocess
import sys

import pytest
from oracle import ledger
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

test_hardware = snippet_test("""
    c = torch.cuda; c.is_available(), c.is_bf16_supported(), c.is_initialized(), c.device_count()
    c = torch.cuda; c.memory_allocated(), c.max_memory_allocated(), c.memory_reserved(), c.max_memory_reserved()
    c = torch.cuda; c.manual_seed(1), c.manual_seed_all(1), c.seed(), c.seed_all(), c.empty_cache()
    c = torch.cuda; c.set_rng_state_all(c.get_rng_state_all()), c.get_rng_state_all(), c.set_device(-1)
    issubclass(torch.cuda.OutOfMemoryError, RuntimeError), str(torch.OutOfMemoryError("full"))
    c = torch.cpu; c.is_available(), c.device_count(), c.current_device(), c.set_device("cpu"), c.synchronize()
    a = torch.accelerator; a.is_available(), a.device_count(), a.current_accelerator()
    torch.mps.is_available(), torch.xpu.is_available(), torch.xpu.device_count()
    d = torch.distributed; d.is_available(), d.is_initialized(), d.is_nccl_available()
    k = torch.backends; k.cuda.is_built(), k.cudnn.is_available(), k.cudnn.version(), k.mps.is_available(), k.mps.is_built()
    k = torch.backends.cudnn; k.allow_tf32, k.benchmark, k.deterministic, k.enabled, torch.backends.mkldnn.enabled
    k = torch.backends.cuda.matmul; k.allow_tf32, k.allow_fp16_reduced_precision_reduction, k.allow_bf16_reduced_precision_reduction
""")

test_settings = snippet_test("""
    torch.set_num_threads(1), torch.get_num_threads(), torch.get_num_interop_threads() > 0
    torch.set_float32_matmul_precision("high"); was = torch.get_float32_matmul_precision(); torch.set_float32_matmul_precision("highest"); was
    torch.use_deterministic_algorithms(True); was = torch.are_deterministic_algorithms_enabled(); torch.use_deterministic_algorithms(False); was
    torch.autograd.set_detect_anomaly(False); torch.is_anomaly_enabled()
    r = torch.__version__; r.split("+")[0], r >= "2.9", r < (2, 14), r > "1.13.1", r == "x", r != "2.0"
    r = torch.version; r.__version__.split(".")[:2], r.cuda, r.hip, r.xpu
""")

test_compilers = snippet_test("""
    torch.compile(torch.sin, disable=True)(x), torch.compile(disable=True)(torch.cos)(x)
    torch.jit.script(nn.ReLU())(x), torch.jit.annotate(list[int], []), torch._assert(True, "")
    k = torch.jit; k.is_scripting(), k.is_tracing(), torch.onnx.is_in_onnx_export(), k.Final[int]
    k = torch.compiler; k.is_compiling(), k.is_dynamo_compiling(), k.is_exporting(), k.reset()
    k = torch._dynamo; k.is_compiling(), k.reset(), k.disable(lambda: 1)(), torch.compiler.disable(lambda: 2)()
    k = torch.jit; [mark(lambda: 1)() for mark in (k.export, k.ignore, k.ignore(drop=True), k.unused, k.script_if_tracing, k._script_if_tracing, torch.compiler.allow_in_graph)]
    torch.fx.wrap("len"), [callable(mark) for mark in (torch.jit.interface, torch.jit._overload, torch.jit._overload_method)]
    from torch.jit.annotations import Any, Dict, List, Optional, Tuple; Dict[str, List[Any]], Optional[Tuple[int]]
""")


@pytest.mark.parametrize(
    "name",
    [
        "current_device",
        "current_stream",
        "get_device_capability",
        "get_device_name",
        "get_rng_state",
        "init",
        "get_device_properties",
        "mem_get_info",
        "synchronize",
    ],
)
def test_cuda_is_absent(name):
    with ledger.recording():
        both_refuse(f"torch.cuda.{name}()")


@pytest.mark.parametrize(
    "context",
    [
        "torch.autocast('cuda')",
        "torch.autocast(device_type='cpu', enabled=False)",
        "torch.amp.autocast('cpu', torch.float32)",
        "torch.cuda.amp.autocast()",
        "torch.cpu.amp.autocast(False)",
    ],
)
@pytest.mark.parametrize(
    "scaler",
    [
        "torch.amp.GradScaler()",
        "torch.cuda.amp.GradScaler()",
        "torch.GradScaler('cpu', enabled=False)",
    ],
)
@pytest.mark.filterwarnings("ignore:.* off$")
def test_a_step_with_mixed_precision_off(context, scaler):
    agree(f"""
        w = rand(6, 2, grad=True)
        optimizer, scaler = torch.optim.SGD([w], 0.1), {scaler}
        with {context}:
            loss, on = (x @ w).sum(), (torch.is_autocast_enabled(), torch.is_autocast_cpu_enabled())
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer), scaler.step(optimizer), scaler.update()
        scaler.load_state_dict(scaler.state_dict())
        loss, w, on, scaler.get_scale(), scaler.is_enabled(), scaler.state_dict()
    """)


@pytest.mark.parametrize("owner, options", [("amp", "(device_type='cpu')"), ("cuda.amp", "")])
def test_functions_marked_for_autocast(owner, options):
    agree(f"""
        class Op(torch.autograd.Function):
            forward = staticmethod(torch.{owner}.custom_fwd{options}(lambda ctx, z: z * 2))
            backward = staticmethod(torch.{owner}.custom_bwd{options}(lambda ctx, g: g * 3))
        Op.apply(x.requires_grad_()).sum().backward()
        x.grad
    """)


@pytest.mark.parametrize(
    "call",
    [
        "torch.autograd.set_detect_anomaly(True)",
        "torch.compile(abs, backend=print)",
        "x.share_memory_()",
    ],
)
def test_what_would_have_an_effect_is_refused(call):
    with ledger.recording(), pytest.raises(NotImplementedError, match="not supported on Paddle"):
        run_ported(call)


test_assert_close = snippet_test("""
    torch.testing.assert_close(x, x + 1e-6), torch.testing.assert_close({"a": [i, None]}, {"a": [i, None]})
    torch.testing.assert_close(x, x + 0.1, rtol=0, atol=0.2), torch.testing.assert_close(1.0, 1.0 + 1e-9)
    torch.testing.assert_close(x, x.double(), check_dtype=False), torch.testing.assert_close(np.ones(2), np.ones(2))
    torch.testing.assert_close(x.log(), x.log(), equal_nan=True), torch.testing.assert_close(b, b)
""")

test_assert_close_fails = snippet_test(
    """
    torch.testing.assert_close(x, x + 1e-4)
    torch.testing.assert_close(d, d + 1e-6)
    torch.testing.assert_close(i + 2**60, i + 2**60 + 1)
    torch.testing.assert_close(x, x.double())
    torch.testing.assert_close(v, v[None])
    torch.testing.assert_close(1, 1.0)
    torch.testing.assert_close(x.log(), x.log())
    torch.testing.assert_close(x, x.T.contiguous().T, check_stride=True)
    torch.testing.assert_close([x], [x, x])
    torch.testing.assert_close(x, x, rtol=1)
    torch.testing.assert_close(v[0], v[0].item())
    torch.testing.make_tensor(2, dtype=torch.int8, device="cpu", requires_grad=True)
    torch.testing.make_tensor(2, dtype=torch.half, device="cpu", low=2, high=1)
    """,
    check=both_refuse,
)

test_make_tensor = snippet_test(
    """
    make(2, 3, dtype=torch.half, requires_grad=True), make((), dtype=torch.cfloat), make([2], dtype=torch.bool)
    [make(999, dtype=k).aminmax()[n].item() for k in (torch.uint8, torch.int64) for n in (0, 1)]
    make(999, dtype=torch.int8, low=-0.5, high=2.5, exclude_zero=True).unique().tolist()
    make(999, dtype=torch.float32, low=1, high=3).floor().long().unique().tolist()
    make(2, 3, dtype=torch.float32, noncontiguous=True).stride()
    make(1, 2, 3, 4, dtype=torch.float32, memory_format=torch.channels_last).stride()
    """,
    check=lambda snippet: agree(
        f"make = lambda *a, **k: torch.testing.make_tensor(*a, device='cpu', **k); {snippet}",
        values=False,
    ),
)


def test_threads_between_operations_are_a_setting():
    """Torch takes it once in a process, so that side runs in one of its own."""
    snippet = "torch.set_num_interop_threads(3), torch.get_num_interop_threads()"
    command = [sys.executable, "-c", f"import torch; print(({snippet})[1])"]
    with ledger.recording():
        assert run_ported(snippet)["value"][1] == int(subprocess.check_output(command))
