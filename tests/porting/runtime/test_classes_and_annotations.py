"""Names that programs use to test what a value is, and to annotate."""

import pytest
from oracle import ledger
from oracle.snippets import agree, agree_seeded, load, run_ported, snippet_test

# Passing a class to a function is what shows the ledger that it was used.
SETUP = """
import typing
def is_a(value, cls):
    return isinstance(value, cls)
def caught(action, cls):
    try:
        action()
    except cls:
        return True
def spelled(hint):
    parts = sorted(map(spelled, typing.get_args(hint)))
    return f"{parts}" if parts else getattr(hint, "__name__", "other")
def same(a, b):
    return a is b
"""


def with_setup(snippet):
    agree(SETUP + snippet)


test_classes = snippet_test(
    """
    is_a(x.layout, torch.layout), is_a(torch.channels_last, torch.memory_format), is_a(x.dtype, torch.layout)
    is_a(x.device, torch.types._device), is_a(x.dtype, torch.types._dtype), is_a(x, torch.types._dtype)
    caught(lambda: torch.linalg.inv(torch.zeros(2, 2)), torch.linalg.LinAlgError)
    is_a(torch.OutOfMemoryError("full"), torch.cuda.OutOfMemoryError), is_a(RuntimeError(), torch.OutOfMemoryError)
    e = torch.multiprocessing.ProcessRaisedException("text", 1, 7); is_a(e, torch.multiprocessing.ProcessRaisedException), e.error_index
    m = nn.modules.conv._ConvTransposeNd; is_a(nn.ConvTranspose1d(1, 1, 1), m), is_a(nn.Conv1d(1, 1, 1), m)
    k = nn.modules.pooling; [is_a(m, cls) for m in (nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool1d(1), nn.AvgPool3d(2), nn.LPPool1d(2, 2), nn.MaxPool2d(2)) for cls in (k._AdaptiveAvgPoolNd, k._AdaptiveMaxPoolNd, k._AvgPoolNd, k._LPPoolNd, k._MaxPoolNd)]
    m = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2)); is_a(m.parametrizations.weight, nn.utils.parametrize.ParametrizationList)
    is_a(nn.ReLU().register_forward_hook(print), torch.utils.hooks.RemovableHandle)
    from torch.utils.data._utils.worker import WorkerInfo; w = WorkerInfo(id=1, num_workers=2, seed=3, dataset=[]); is_a(w, WorkerInfo), w.id, w.seed
    from torch.utils.data.dataloader import _InfiniteConstantSampler as cls; is_a(cls(), cls), next(iter(cls()))
    same(torch.random.default_generator, torch.default_generator)
    from torch.optim.optimizer import required; same(torch.optim.Optimizer([{"params": [x], "lr": 1}], {"lr": required}).defaults["lr"], required)
    (lambda kind: (kind.Map, kind.Iterable))(torch.utils.data._DatasetKind)
    (lambda names: [names.get_enum(name) for name in ("none", "mean", "sum")])(F._Reduction)
    from torch.utils.data._utils import collate; (lambda table: [cls in table for cls in (torch.Tensor, float, str, list)])(collate.default_collate_fn_map)
    from torch.utils.data._utils import collate; (lambda kinds: [bool(kinds.search(np.dtype(name).str)) for name in "OUf"])(collate.np_str_obj_array_pattern)
    (lambda version: version.split("+")[0])(torch.version.__version__)
    torch.backends.cpu.get_cpu_capability()
    """,
    with_setup,
)

test_annotations = snippet_test(
    """
    [spelled(getattr(nn.common_types, f"_size_{count}_t")) for count in (1, 2, 3, 4, 5, 6, "any")]
    [spelled(getattr(nn.common_types, f"_size_{count}_opt_t")) for count in (2, 3, "any")]
    [spelled(getattr(nn.common_types, f"_ratio_{count}_t")) for count in (2, 3, "any")]
    spelled(torch.types.Device), spelled(torch.types.Number), spelled(torch.types._size), spelled(torch.types.FileLike)
    from torch.optim.optimizer import ParamsT, StateDict; spelled(ParamsT), spelled(StateDict)
    from torch.utils.data import dataloader; [(lambda hint: typing.get_origin(hint))(hint).__name__ for hint in (dataloader._collate_fn_t, dataloader._worker_init_fn_t)]
    """,
    with_setup,
)

RESULTS = """aminmax(a) cummax(a,0) cummin(a,0) frexp(a) geqrf(a) histogram(a,3) histogramdd(a,[2]*4)
    kthvalue(a,1) lu_unpack(*torch.linalg.lu_factor(a)) median(a,0) min(a,0) mode(a) nanmedian(a,0) qr(a)
    slogdet(a) sort(a) svd(a) topk(a,1) triangular_solve(a,a) linalg.cholesky_ex(a) linalg.eig(a)
    linalg.eigh(a) linalg.inv_ex(a) linalg.lstsq(a,a) linalg.lu(a) linalg.lu_factor(a)
    linalg.lu_factor_ex(a) linalg.qr(a) linalg.slogdet(a) linalg.solve_ex(a,a) linalg.svd(a)"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", RESULTS.split())
def test_a_named_result_is_of_its_class(call):
    name = call.partition("(")[0].replace(".", "_")
    with_setup(
        f"a, cls = x @ x.T, torch.return_types.{name}; is_a(torch.{call}, cls), cls.__match_args__"
    )


@pytest.mark.filterwarnings("ignore")
def test_the_hook_of_weight_norm_is_of_its_class():
    with_setup("""
from torch.nn.utils.weight_norm import WeightNorm
[is_a(hook, WeightNorm) for hook in nn.utils.weight_norm(nn.Linear(2, 2))._forward_pre_hooks.values()]
""")


def test_a_function_gets_a_context():
    with_setup("""
seen = []
class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        seen.append(is_a(ctx, torch.autograd.function.FunctionCtx))
        return 2 * x
Double.apply(x), seen, (lambda base: issubclass(Double, base))(torch.autograd.Function)
""")


def test_marks_for_torchscript_leave_code_as_it_is(tmp_path):
    (tmp_path / "marked.py").write_text(
        """
import torch
@torch.jit._overload
def twice(x: int) -> int:
    pass
def twice(x):
    return 2 * x
@torch.jit.interface
class Doubling:
    def twice(self, x: torch.Tensor) -> torch.Tensor:
        pass
class Doubler:
    @torch.jit._overload_method
    def twice(self, x: int) -> int:
        pass
    def twice(self, x):
        return 2 * x
found = twice(3), Doubler().twice(4), Doubling.__name__
"""
    )
    with ledger.recording():
        assert load(tmp_path / "marked.py", True).found == load(tmp_path / "marked.py", False).found


def test_draws_that_libraries_take_from_private_names():
    agree_seeded("torch._standard_gamma(4 * p), torch._sample_dirichlet(4 * p)")


def test_a_counter_of_operations_can_be_made_but_counts_nothing():
    made = "from torch.utils.flop_counter import FlopCounterMode as Mode; c = Mode(display=False)"
    agree(f"{made}; c.get_total_flops()")
    with pytest.raises(NotImplementedError, match="FlopCounterMode"):
        run_ported(f"{made}\nwith c: pass\nc")
