import gc
import multiprocessing
import os
import subprocess
import sys
import threading
import time

import pytest
from oracle.snippets import _run_real, agree, agree_seeded, both_refuse, port, snippet_test

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

SETUP = """
import collections
D = torch.utils.data
pairs = D.TensorDataset(x, i)
Point = collections.namedtuple("Point", "a c")

class Squares(D.Dataset[int]):
    def __len__(self):
        return 7

    def __getitem__(self, n):
        return {"n": n, "square": torch.full((2,), n).pow(2).max(0)[0], "name": str(n)}

class Stream(D.IterableDataset):
    def __len__(self):
        return 7

    def __iter__(self):
        worker = D.get_worker_info()
        return iter(range(worker.id, 7, worker.num_workers) if worker else range(7))
"""


def with_data(lines, **options):
    check = options.pop("check", agree)
    return snippet_test(lines, check=lambda line: check(SETUP + line), **options)


test_datasets = with_data("""
    len(pairs), pairs[1], pairs[-1], pairs[1:3]
    joined = D.ConcatDataset([[1, 2], [], [3]]); list(joined), joined[-1], joined.cumulative_sizes
    len(pairs + pairs), list(Stream() + Stream()), len(D.ChainDataset([Stream()]))
    list(D.Subset(pairs, [3, 0])), D.Subset(pairs, [3, 0])[[1, 0]]
    [len(part) for part in D.random_split(range(11), [0.3, 0.3, 0.4])]
    sorted(n for part in D.random_split(range(9), [2, 7], torch.Generator()) for n in part)
""")

test_samplers = with_data("""
    list(D.SequentialSampler("abc")), isinstance(D.RandomSampler("abc"), D.Sampler)
    sorted(D.RandomSampler(range(4), num_samples=8)), len(list(D.RandomSampler("ab", True, 5)))
    sorted(D.SubsetRandomSampler([5, 7, 9])), list(D.WeightedRandomSampler([0, 1, 0], 3))
    sorted(D.WeightedRandomSampler([1, 0, 2], 2, replacement=False))
    [(list(s), len(s)) for s in (D.BatchSampler(range(7), 3, drop) for drop in (True, False))]
    [list(D.DistributedSampler(range(7), 3, n, False, drop_last=n == 1)) for n in range(3)]
    sorted(k for n in range(2) for k in D.DistributedSampler(range(8), 2, n))
""")

test_collation = with_data("""
    D.default_collate([1, 2]), D.default_collate([1.5, 2]), D.default_collate([True, False])
    D.default_collate(["a", "b"]), D.default_collate([(0, "a"), (1, "b")])
    D.default_collate([Point(1, np.ones(2)), Point(2, np.zeros(2))])
    D.default_collate([np.float32(1), np.float32(2)]), D.default_collate([{"k": [x, 1]}] * 2)
    D.default_convert([np.ones(2), (1, "a"), {"k": np.int32(3)}, Point(np.ones(1), 2)])
    D._utils.collate.np_str_obj_array_pattern.pattern
""")

test_loaders = with_data("""
    loader = D.DataLoader(pairs, 3); list(loader), len(loader), loader.batch_size
    list(D.DataLoader(Squares(), 2, drop_last=True)), list(D.DataLoader(pairs, None))
    list(D.DataLoader(Squares(), batch_sampler=[[1, 5], [0]], collate_fn=len))
    list(D.DataLoader(Squares(), 2, sampler=[6, 5, 4])), next(iter(D.DataLoader(pairs)))
    sorted(D.DataLoader(range(9), None, shuffle=True, pin_memory=True))
    loader = D.DataLoader(Stream(), 3); list(loader), len(loader), list(D.DataLoader(Stream(), None))
    list(D.DataLoader(Squares(), 2, num_workers=2))
    list(D.DataLoader(Stream(), 2, num_workers=3))
    loader = D.DataLoader(pairs, num_workers=2, persistent_workers=True); [*loader, *loader]
""")

test_bad_input_is_refused = with_data(
    """
    D.TensorDataset(x, v)
    D.random_split(range(5), [1, 2])
    D.ConcatDataset([[1]])[1]
    D.default_collate([[1], [1, 2]])
    D.default_collate([None])
    D.default_collate([np.array(["a"])])
    D.DataLoader(pairs, 0)
    D.DataLoader(pairs).batch_size = 2; 0
    D.DataLoader(pairs, multiprocessing_context="fork")
    D.DataLoader(pairs, num_workers=1, multiprocessing_context="spoon")
    D.StackDataset(pairs, [1])
    D.DataLoader(pairs, shuffle=True, sampler=[0])
    D.DataLoader(pairs, 2, batch_sampler=[[0]])
    D.DataLoader(Stream(), shuffle=True)
    list(D.DataLoader(pairs, num_workers=1, collate_fn=lambda batch: batch[5]))
    list(D.DataLoader(pairs, num_workers=1, worker_init_fn=lambda n: [][n]))
""",
    check=both_refuse,
)


test_a_seed_gives_the_order_of_torch = with_data(
    """
    [list(D.RandomSampler(range(9), r, n, g)) for r in (False, True) for n in (None, 4, 64, 70) for g in (None, torch.default_generator)]
    list(D.SubsetRandomSampler(range(3, 19))), [list(D.WeightedRandomSampler(range(9), 5, r)) for r in (True, False)]
    [part.indices for part in D.random_split(range(11), [0.3, 0.7])]
    s = D.DistributedSampler(range(11), 3, 1, seed=4); s.set_epoch(2); list(s)
    [list(loader) for n in (0, 2) for loader in [D.DataLoader(range(9), 2, True, num_workers=n)] * 2]
    g = torch.Generator(); loader = D.DataLoader(range(9), 2, True, generator=g); [*loader, *loader], g.get_state()
    loader = D.DataLoader(range(9), 2, True, num_workers=2, persistent_workers=True); next(iter(loader)), [*loader, *loader]
    import random; draw = lambda _: (torch.rand(()), np.random.rand(), random.random(), D.get_worker_info().seed); list(D.DataLoader(range(5), num_workers=2, collate_fn=draw))
    """,
    check=agree_seeded,
)

test_what_libraries_use_of_a_loader = with_data("""
    loader = D.DataLoader(pairs, 2); sorted(vars(loader)), loader.multiprocessing_context, loader._index_sampler is loader.batch_sampler
    loader = D.DataLoader(Stream(), 2); isinstance(loader.sampler, D.dataloader._InfiniteConstantSampler), loader._dataset_kind == D._DatasetKind.Iterable
    epoch = iter(D.DataLoader(pairs, 2)); next(epoch); epoch._num_yielded, next(epoch._sampler_iter), isinstance(epoch, D.dataloader._SingleProcessDataLoaderIter), isinstance(epoch, D.dataloader._BaseDataLoaderIter)
    loader = D.DataLoader(pairs, num_workers=1, persistent_workers=True); epoch = iter(loader); before = epoch._workers[0].is_alive(); loader._iterator._shutdown_workers(); before, epoch._workers[0].is_alive(), isinstance(epoch, D.dataloader._MultiProcessingDataLoaderIter)
    D._utils.fetch._MapDatasetFetcher(pairs, True, D.default_collate, False).fetch([1, 0]), D._utils.fetch._IterableDatasetFetcher(Stream(), True, list, False).fetch([None] * 2)
    list(D.DataLoader(range(2), num_workers=1, collate_fn=lambda _: isinstance(D.get_worker_info(), D._utils.worker.WorkerInfo)))
    C = D._utils.collate; C.collate([(1j, 2, x)] * 2, collate_fn_map={**C.default_collate_fn_map, complex: lambda batch, collate_fn_map: len(batch)}), C.collate_tensor_fn([x])
    callable(D.dataloader._collate_fn_t), callable(D.dataloader._worker_init_fn_t)
    list(D.DataLoader(D.StackDataset(a=pairs, c=range(4)), 3)), D.StackDataset(pairs, "abcd")[1], list(D.DataLoader(D.Subset(D.StackDataset(pairs), [2, 0]), 2))
""")


class Picky(Exception):
    def __init__(self, path, line):
        super().__init__(f"bad record in {path}:{line}")


class Fixed(Exception):
    def __init__(self, *ignored):
        super().__init__("bad record")


def loader(collate, **options):
    return port.utils.data.DataLoader(range(4), None, collate_fn=collate, **options)


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (ValueError("bad record"), ValueError),
        (KeyError("bad record"), KeyError),
        (Fixed(), Fixed),
        (Picky("a.csv", 3), RuntimeError),
        (type("Unpicklable", (Exception,), {})("bad record"), RuntimeError),
    ],
)
def test_an_exception_in_a_worker_keeps_its_message(error, raised):
    def fail(_):
        raise error

    with pytest.raises(raised, match=r"(?s)worker process 0\.\n.*in fail.*bad record"):
        list(loader(fail, num_workers=1))


def test_a_batch_that_cannot_be_pickled_is_an_error():
    with pytest.raises(TypeError, match="pickle"):
        list(loader(lambda _: threading.Lock(), num_workers=1))


def test_a_timeout_is_an_error_and_the_stuck_worker_is_ended():
    epoch = iter(loader(lambda _: time.sleep(600), num_workers=1, timeout=0.1))
    with pytest.raises(RuntimeError, match="timed out"):
        next(epoch)
    (worker,) = epoch._workers
    del epoch
    gc.collect()
    assert not worker.is_alive()


def test_a_killed_worker_is_an_error():
    with pytest.raises(RuntimeError, match="exited unexpectedly: killed by signal 9"):
        list(loader(lambda _: os.kill(os.getpid(), 9), num_workers=2))


def test_workers_start_before_the_first_batch_is_asked_for():
    fetched = multiprocessing.get_context("fork").Event()
    epoch = iter(loader(lambda _: fetched.set(), num_workers=1))
    assert fetched.wait(30)
    assert len(list(epoch)) == 4


def test_out_of_order_a_slow_batch_holds_no_other_up():
    released = multiprocessing.get_context("fork").Event()
    epoch = iter(loader(lambda n: n or (released.wait(30) and 0), num_workers=2, in_order=False))
    first = [next(epoch), next(epoch)]
    released.set()
    assert [*first, *epoch] == [1, 3, 0, 2]


def test_workers_end_when_their_parent_is_killed(tmp_path):
    script = tmp_path / "killed.py"
    script.write_text(
        "import os, torch\n"
        "batches = iter(torch.utils.data.DataLoader(range(9), num_workers=2))\n"
        "print(next(batches), flush=True)\n"
        "os._exit(0)\n"
    )
    # The output ends only when every process that shares it has.
    command = [sys.executable, "-m", "tensorcompat.paddle", script]
    assert subprocess.check_output(command, text=True, timeout=60) == "tensor([0])\n"


@pytest.mark.parametrize("workers", [0, 1])
def test_an_epoch_goes_on_after_a_batch_has_raised(workers):
    agree(f"""
        loader = torch.utils.data.DataLoader(range(3), num_workers={workers}, collate_fn=lambda n: 6 // n[0])
        epoch = iter(loader)
        try:
            first = next(epoch)
        except ZeroDivisionError:
            first = "raised"
        first, list(epoch), len(epoch)
    """)


SPAWNING = """
import torch

def largest(batch):
    return torch.stack(batch).max(1).indices + torch.randint(100, ())

if __name__ == "__main__":
    torch.manual_seed(0)
    options = {"num_workers": 1, "multiprocessing_context": "spawn", "collate_fn": largest}
    print(list(torch.utils.data.DataLoader(torch.rand(4, 5), 2, True, **options)))
"""


def test_a_spawned_worker_is_ported_in_a_whole_process(tmp_path):
    script = tmp_path / "spawning.py"
    script.write_text(SPAWNING)
    command = [sys.executable, "-m", "tensorcompat", "run", script]
    forking = SPAWNING.replace("spawn", "fork").replace("__main__", "snippet")
    real = _run_real(forking.replace("print", "batches = str") + "batches")["value"]
    assert subprocess.check_output(command, text=True, timeout=120).strip() == real
