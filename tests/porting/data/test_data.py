import subprocess
import sys

import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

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
    D.DataLoader(pairs, shuffle=True, sampler=[0])
    D.DataLoader(pairs, 2, batch_sampler=[[0]])
    D.DataLoader(Stream(), shuffle=True)
    list(D.DataLoader(pairs, num_workers=1, collate_fn=lambda batch: batch[5]))
    list(D.DataLoader(pairs, num_workers=1, worker_init_fn=lambda n: [][n]))
""",
    check=both_refuse,
)


def test_a_seed_repeats_the_order_and_epochs_differ():
    first, second, again = run_ported("""
        loader = torch.utils.data.DataLoader(range(50), None, shuffle=True)
        torch.manual_seed(1)
        epochs = list(loader), list(loader)
        torch.manual_seed(1)
        *epochs, list(loader)
    """)["value"]
    assert first == again != second


def test_workers_draw_different_numbers():
    drawn = run_ported("""
        draw = lambda _: (torch.rand(()).item(), np.random.rand())
        list(torch.utils.data.DataLoader(range(2), num_workers=2, collate_fn=draw))
    """)["value"]
    assert len({number for pair in drawn for number in pair}) == 4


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
