import itertools
import warnings

import pytest
import torch
from oracle.samples import covered_paths
from oracle.sampling import IS_FULL, database, map_floats, some
from oracle.snippets import PORTED, agree, both_refuse, snippet_test
from oracle.values import dtype_of, port, tensors_in, to_port
from tensorcompat.paddle._ops.rules.autocast import _POLICIES

__builtins__ = PORTED

OPERATIONS = [
    op
    for op in database("common_methods_invocations", "op_db")
    if covered_paths(op) and op.supports_dtype(torch.float32, "cpu")
]
LISTED = [op for op in OPERATIONS if op.name.rpartition(".")[2] in _POLICIES["cpu"]]


def dtypes_under_autocast(library, name, call):
    function = library
    for part in name.split("."):
        function = getattr(function, part)
    with library.autocast("cpu"):
        return [dtype_of(x) for x in tensors_in(function(*call[0], **call[1]))]


def test_results_have_pytorchs_dtypes():
    differences, compared = [], 0
    for op in OPERATIONS if IS_FULL else some(LISTED, 50, "autocast"):
        samples = itertools.islice(op.sample_inputs("cpu", torch.float32), 2)
        for sample, dtype in itertools.product(samples, (torch.float32, torch.bfloat16)):
            call = ((sample.input, *sample.args), sample.kwargs)
            call = map_floats(lambda x, dtype=dtype: x.to(dtype), call)
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    want = dtypes_under_autocast(torch, op.name, call)
            except Exception:
                continue
            try:
                got = dtypes_under_autocast(port, op.name, to_port(call))
            except (NotImplementedError, AttributeError):
                continue
            compared += 1
            if got != want:
                differences.append((op.name, dtype, got, want))
    assert compared > 100
    assert differences == []


test_layers_and_composed_operations_have_pytorchs_dtypes = snippet_test(
    [
        f"z = rand(3, 2, 4)\nwith torch.autocast('cpu'): result = {call}\nresult.dtype, result.shape"
        for call in """
        nn.Linear(4, 2)(z); nn.Conv1d(2, 2, 1)(z); nn.GRU(4, 4)(z)[0]; nn.RNN(4, 4)(z)[0]
        nn.GRU(4, 4)(z.bfloat16())[0]; nn.LSTMCell(4, 4)(z[0].bfloat16(), (z[0], z[1]))[0]
        nn.RNNCell(4, 4)(z[0]); nn.LayerNorm(4)(z.bfloat16()); nn.BatchNorm1d(2)(z.bfloat16())
        nn.GroupNorm(1, 2)(z.bfloat16()); nn.PReLU()(z); nn.MSELoss()(z.bfloat16(), z.bfloat16())
        nn.MultiheadAttention(4, 2)(z, z, z)[0]; nn.TransformerEncoderLayer(4, 2, 8)(z)
        nn.ReflectionPad1d(1)(z.bfloat16()); nn.ZeroPad1d(1)(z.bfloat16()); z @ z.mT; d @ d.T
        torch.einsum('ij,kj', x, y); torch.einsum('i,j', v, v); torch.einsum('ij,ij->ij', x, y)
        torch.tensordot(x, y.T, 1); torch.tensordot(x, y); x.inner(y); v.inner(v); x.mv(v)
        torch.mm(x, y.T, out=torch.empty(4, 4)); torch.cat([x, y.bfloat16()])
        """.strip()
        .replace("\n", ";")
        .split(";")
    ]
)


def test_regions_nest_and_belong_to_their_thread():
    agree("""
        import threading
        seen = []
        def look():
            seen.append(((x @ y.T).dtype, torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")))
        with torch.autocast("cpu", torch.float16):
            look(), torch.autocast("cpu", enabled=False)(look)(), torch.cpu.amp.autocast()(look)(), look()
            thread = threading.Thread(target=look)
            thread.start(), thread.join()
        torch.set_autocast_enabled("cpu", True), torch.set_autocast_dtype("cpu", torch.float16), look()
        torch.set_autocast_enabled("cpu", False), torch.set_autocast_dtype("cpu", torch.bfloat16), look()
        (seen, torch.amp.is_autocast_available("cpu"), torch.amp.is_autocast_available("meta"),
         torch.get_autocast_cpu_dtype(), torch.get_autocast_gpu_dtype(), torch.is_autocast_cache_enabled(),
         torch.clear_autocast_cache())
    """)


@pytest.mark.parametrize("cast_inputs", [None, "torch.float32"])
def test_a_custom_function_keeps_its_region_for_the_backward_pass(cast_inputs):
    agree(f"""
        seen = []
        class Square(torch.autograd.Function):
            @staticmethod
            @torch.amp.custom_fwd(device_type="cpu", cast_inputs={cast_inputs})
            def forward(ctx, z):
                seen.append((z.dtype, (x @ y.T).dtype))
                return z * 2
            @staticmethod
            @torch.amp.custom_bwd(device_type="cpu")
            def backward(ctx, grad):
                seen.append((x @ y.T).dtype)
                return grad
        with torch.autocast("cpu"):
            result = Square.apply(rand(2, grad=True).bfloat16())
        result.sum().backward()
        seen
    """)


def test_training_with_a_scaler_skips_the_steps_that_overflow():
    agree(
        """
        w, scales = rand(6, 2, grad=True), []
        o, scaler = torch.optim.SGD([w], 0.01), torch.GradScaler("cpu", 2.0**10, growth_interval=2)
        for factor in (1, 1, 1e4, 1, 1):
            with torch.autocast("cpu", torch.float16):
                loss = F.mse_loss(x @ w, y[:, :2]) * factor
            o.zero_grad(), scaler.scale(loss).backward(), scaler.step(o), scaler.update()
            scales.append(scaler.get_scale())
            scaler.load_state_dict(scaler.state_dict())
        w, scales, scaler.state_dict(), scaler.scale([v, (x,)])
        """,
        tolerance=1e-2,
    )


test_bad_use_is_refused = snippet_test(
    """
    torch.autocast("meta")
    torch.autocast(torch.device("cpu"))
    torch.GradScaler("cpu", growth_factor=0.5)
    torch.GradScaler("cpu").update()
    torch.GradScaler("cpu").load_state_dict({})
    s, o = torch.GradScaler("cpu"), torch.optim.SGD([x]); x.grad = s.scale(y); s.unscale_(o); s.unscale_(o)
""",
    check=both_refuse,
)
