"""What libraries take from PyTorch besides arithmetic."""

import hashlib

import pytest
import torch
from oracle import ledger
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

test_traces_and_scripts = snippet_test("""
    torch.jit.trace(lambda z: z.max(1)[0], x)(y), torch.jit.trace(nn.ReLU().forward, x)(y), torch.jit.trace_module(nn.Tanh(), {"forward": x})(y)
    m = torch.jit.script(nn.BatchNorm1d(6).eval()); f = torch.jit.freeze(m); m.bias.data += 1; f(x), torch.jit.optimize_for_inference(m)(x)
    torch.jit.wait(torch.jit.fork(torch.add, x, other=y)), callable(torch.jit.Attribute(1, int)), torch.compiler.compile(torch.sin, disable=True)(x)
    from typing import *; [torch.jit.isinstance(o, k) for o in ([x], (x, 1), {"a": 1}, None) for k in (List[torch.Tensor], List[int], Tuple[torch.Tensor, int], Dict[str, int], Optional[int])]
    isinstance(nn.ReLU(), torch.jit.ScriptModule), isinstance(torch.jit.ScriptModule(), nn.Module), bool(torch.jit.script_method(nn.ReLU.forward))
""")

test_conveniences = snippet_test("""
    k = torch.types; k._bool(1), k._int(1), k._float(1), isinstance(x.device, k._device), isinstance(x.dtype, k._dtype), [len(u.__args__) for u in (k._size, k.FileLike)]
    torch.sym_max(1, 2), torch.sym_min(1, 2.0), torch.sym_int(2.5), torch.sym_float(2), torch._check(True)
    to = torch._C._nn._parse_to; to("cpu", torch.half, True), to(d), to(), str(to(dtype=torch.half, memory_format=torch.channels_last)[3])
    torch.get_device_module() is torch.cpu, torch.get_device_module("cuda:0") is torch.cuda, nn.modules.module._EXTRA_STATE_KEY_SUFFIX
    s = nn.DataParallel(nn.LayerNorm(2)).state_dict(); nn.modules.utils.consume_prefix_in_state_dict_if_present(s, "module."); s, list(s._metadata)
    import multiprocessing as own; mp = torch.multiprocessing; mp.Pool == own.Pool, mp.Process is own.Process
    mp = torch.multiprocessing; mp.set_sharing_strategy(mp.get_sharing_strategy()), mp.get_sharing_strategy(), sorted(mp.get_all_sharing_strategies())
""")


def test_data_parallel_calls_the_module():
    with ledger.recording():
        assert run_ported(
            "nn.parallel.data_parallel(torch.add, (x, y), module_kwargs={'alpha': 2}).equal(x + 2 * y)"
        )["value"]


ENDS = "ends = lambda *n: torch.tensor(n, dtype=torch.int32); "
test_grouped_products = snippet_test(
    """
    a, w = rand(6, 8, grad=True), rand(3, 8, 4, grad=True); z = F.grouped_mm(a, w, offs=ends(2, 2, 6)); z.backward(rand(6, 4)); z, a.grad, w.grad
    F.grouped_mm(rand(6, 8), rand(2, 8, 4), offs=ends(2, 5))[:5], torch._grouped_mm(rand(2, 4, 8), rand(2, 8, 4))
    torch._grouped_mm(rand(4, 8), rand(8, 4), ends(4, 8)), torch._grouped_mm(rand(2, 4, 8), rand(8, 8), ends(4, 8))
    """,
    check=lambda snippet: agree(ENDS + snippet),
)
test_grouped_products_that_do_not_fit = snippet_test(
    """
    F.grouped_mm(rand(6, 8), rand(2, 8, 4))
    F.grouped_mm(rand(6, 8), rand(2, 8, 4), offs=ends(6))
    F.grouped_mm(rand(6, 8), rand(2, 8, 4), offs=ends(2, 6).long())
    F.grouped_mm(rand(6, 8), rand(2, 8, 4), offs=ends(2, 6), bias=rand(2, 4))
    """,
    check=lambda snippet: both_refuse(ENDS + snippet),
)


def test_the_hub_keeps_checkpoints_and_loads_local_models(tmp_path):
    torch.save({"w": torch.ones(2)}, file := tmp_path / "w.pt")
    digest = hashlib.sha256(file.read_bytes()).hexdigest()[:8]
    url = file.rename(tmp_path / f"w-{digest}.pt").as_uri()
    (tmp_path / "hubconf.py").write_text("import torch\ndef ones(n): return torch.ones(n)")
    agree(
        f"""
        import os, tempfile
        hub, folder = torch.hub, {str(tmp_path)!r}
        before = hub.get_dir(), hub._get_torch_home()
        hub.set_dir(tempfile.mkdtemp(dir=folder))
        fetched = hub.load_state_dict_from_url({url!r}, check_hash=True, progress=False)
        cached = torch.utils.model_zoo.load_url("file:///absent/w-{digest}.pt")
        hub.download_url_to_file({url!r}, hub.get_dir() + "/copy", progress=False)
        files = sorted(os.listdir(hub.get_dir()))
        hub.set_dir(before[0])
        before, fetched, cached, files, hub.load(folder, "ones", 3, source="local")
    """.replace("import os,", "import torch.utils.model_zoo, os,")
    )
    both_refuse(f"torch.hub.download_url_to_file({url!r}, {str(tmp_path / 'bad')!r}, 'abc')")
    both_refuse(f"torch.hub.load({str(tmp_path)!r}, 'absent', source='local')")
    assert not (tmp_path / "bad").exists()


def test_tensorboard_reads_the_same_events(tmp_path):
    agree(f"""
        import tempfile
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
        from torch.utils.tensorboard import SummaryWriter, writer
        with SummaryWriter(log_dir=tempfile.mkdtemp(dir={str(tmp_path)!r})) as log:
            log.add_scalar("loss", x.requires_grad_().sum(), 3)
            log.add_scalar("loss", y[0, 0].bfloat16().float(), global_step=4)
            log.add_histogram("weights", x, 1)
            log.add_image("image", p[None], 2)
        events = EventAccumulator(log.get_logdir()).Reload()
        losses = torch.tensor([(event.step, event.value) for event in events.Scalars("loss")])
        losses, events.Histograms("weights")[0].histogram_value.num, events.Images("image")[0].width, isinstance(log, writer.SummaryWriter)
    """)


def test_tensorboard_reads_the_same_hyperparameters():
    agree("""
        from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data as parse
        from torch.utils.tensorboard.summary import hparams
        _, start, _ = hparams({"lr": 0.5, "name": "a", "decay": torch.tensor([0.25])}, {"loss": 1})
        found = parse(start.value[0].metadata.plugin_data.content).hparams
        {key: (found[key].number_value, found[key].string_value) for key in sorted(found)}
    """)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_spawn_runs_each_rank_and_reports_the_first_failure():
    agree("""
        import os, time
        mp, seen = torch.multiprocessing, []
        queue = mp.get_context("fork").SimpleQueue()
        context = mp.start_processes(lambda rank, n: queue.put(rank + n), (10,), 2, join=False, start_method="fork")
        while not context.join(): pass
        for work in (lambda rank: 1 / 0 if rank else time.sleep(60), lambda rank: os._exit(3 * rank)):
            try:
                mp.start_processes(work, nprocs=2, start_method="fork")
            except mp.ProcessRaisedException as error:
                seen.append((error.error_index, "ZeroDivisionError" in str(error)))
            except mp.ProcessExitedException as error:
                from torch.multiprocessing.spawn import ProcessException
                seen.append((error.error_index, error.exit_code, isinstance(error, ProcessException)))
        sorted([queue.get(), queue.get()]), seen, isinstance(context, mp.ProcessContext), callable(mp.spawn)
    """)


def test_a_tensor_keeps_its_dtype_through_a_queue():
    agree("""
        queue = torch.multiprocessing.Queue()
        queue.put([x.bfloat16(), b, v.requires_grad_()])
        queue.get(timeout=60)
    """)
