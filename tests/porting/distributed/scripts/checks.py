"""What each of three ranks does, on torch and on the port. A check returns what is compared."""

import copy
import io
import pickle
from datetime import timedelta

import torch
import torch.distributed as dist
import torch.distributed.nn
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import checkpoint

SIZE = 3
DTYPES = "float32 float64 float16 bfloat16 int64 int32 int8 uint8 bool complex64"


def own(*shape, dtype="float32"):
    """Small integers that differ from rank to rank."""
    generator = torch.Generator().manual_seed(dist.get_rank())
    values = torch.randint(0, 6, shape, generator=generator).to(getattr(torch, dtype))
    return values * (1 + 2j) if values.is_complex() else values


def after(function, x, *args, **kwargs):
    return function(x, *args, **kwargs), x


def refusal(function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except (RuntimeError, ValueError, TypeError):
        return "refused"
    return "accepted"


# The ledger counts a class or a constant as used once it is passed to a function.
def is_derived(kind, base):
    return isinstance(kind("text"), base)


def seconds_of(timeout):
    return timeout.total_seconds()


def world_of(groups):
    return groups.WORLD


def check_queries(rank):
    world = dist.group.WORLD
    return [
        (dist.is_available(), dist.is_initialized(), dist.is_gloo_available()),
        (dist.is_nccl_available(), dist.is_torchelastic_launched()),
        [dist.is_backend_available(name) for name in ("gloo", "nccl", "cpu:gloo")],
        (dist.get_rank(), dist.get_world_size(), dist.get_backend(), dist.get_node_local_rank(5)),
        (world.rank(), world.size(), world.name(), isinstance(world, dist.ProcessGroup)),
        world is dist.GroupMember.WORLD is dist.distributed_c10d._get_default_group(),
        (dist.Backend("GLOO"), dist.Backend.NCCL, dist.get_default_backend_for_device("cpu")),
        seconds_of(dist.constants.default_pg_timeout),
        is_derived(dist.DistError, RuntimeError),
        [
            is_derived(kind, dist.DistError)
            for kind in (dist.DistBackendError, dist.DistNetworkError, dist.DistStoreError)
        ],
        dist.Backend,
        world_of(dist.group) is world_of(dist.GroupMember) is world,
    ]


def check_reductions(rank):
    operation = dist.ReduceOp
    return [
        [after(dist.all_reduce, own(2, 3, dtype=dtype)) for dtype in DTYPES.split()],
        [
            after(dist.all_reduce, own(5, dtype=dtype), getattr(operation, name))
            for name in ("PRODUCT", "MIN", "MAX")
            for dtype in ("float32", "int64", "bool")
        ],
        [
            after(dist.all_reduce, own(5, dtype="int32"), op=getattr(operation, name))
            for name in ("BAND", "BOR", "BXOR")
        ],
        after(dist.all_reduce, own(4), operation.AVG),
        after(dist.all_reduce, own()),
        after(dist.all_reduce, own(0, 2)),
        after(dist.all_reduce, own(3).requires_grad_()),
        after(dist.reduce, own(3), 1, operation.MAX)[: 1 + (rank == 1)],
    ]


def check_views_are_written_through(rank):
    x, y = own(3, 4), own(3, 4)
    dist.all_reduce(x[1])
    dist.broadcast(y.t(), 2)
    return x, y


def check_moving(rank):
    def three(*shape, dtype="float32"):
        return [own(*shape, dtype=dtype) * (number == 1) for number in range(SIZE)]

    gathered = three(2) if rank == 1 else None
    dist.gather(own(2), gathered, dst=1)
    return [
        [after(dist.broadcast, own(2, 2, dtype=dtype), 1) for dtype in DTYPES.split()],
        [after(dist.all_gather, three(2, dtype=d), own(2, dtype=d)) for d in DTYPES.split()],
        after(dist.all_gather, three(), own()),
        after(dist.all_gather_into_tensor, own(6, 2), own(2, 2)),
        after(dist.all_gather_single, own(6), own(2)),
        gathered,
        after(dist.scatter, own(2), list(own(3, 2)) if rank == 2 else None, src=2),
        after(dist.scatter, own(2), list(own(3, 2)) if rank == 0 else None),
        after(dist.reduce_scatter, own(2), list(own(3, 2))),
        after(dist.reduce_scatter_tensor, own(2), own(6)),
        after(dist.reduce_scatter_single, own(2), own(6), dist.ReduceOp.MAX),
        after(dist.all_to_all, three(2), list(own(3, 2))),
        after(dist.all_to_all_single, own(6, 2), own(6, 2)),
        after(dist.all_to_all_single, own(3 * rank, 2), own(3, 2), [rank] * 3, [0, 1, 2]),
    ]


def check_asynchronous_calls_keep_their_order(rank):
    x, y = own(1000), own(3)
    works = [dist.all_reduce(x, async_op=True), dist.broadcast(y, 1, async_op=True)]
    z = after(dist.all_reduce, own(2))
    works.append(dist.barrier(async_op=True))
    states = [(work.wait(), work.is_completed(), isinstance(work, dist.Work)) for work in works]
    dist.monitored_barrier(timeout=timedelta(minutes=5))
    return x, y, z, states


def check_objects(rank):
    value = {"rank": rank, "text": "x" * 100 * rank, "tensor": own(2)}
    gathered = [None] * SIZE if rank == 2 else None
    dist.gather_object(value, gathered, dst=2)
    return [
        after(dist.all_gather_object, [None] * SIZE, value),
        after(dist.broadcast_object_list, [value, rank], src=1),
        after(dist.scatter_object_list, [None], ["a", value, 3] if rank == 0 else None),
        gathered,
    ]


def check_messages(rank):
    """Two ranks talk while the third does not, and then all do."""
    first, second, objects, sources = own(3), own(2, dtype="int64"), [rank, own(1)], []
    if rank == 1:
        works = [dist.isend(first, 2, tag=5), dist.isend(second, 2, tag=6)]
        sources = [work.wait() for work in works]
        dist.send_object_list(objects, 2)
        dist.send(first, dst=0)
    elif rank == 2:
        sources = [dist.recv(second, 1, tag=6), dist.irecv(first, 1, tag=5).wait()]
        sources.append(dist.recv_object_list(objects, 1))
    else:
        sources = dist.recv(first, 1)
    total, received = after(dist.all_reduce, own(2)), own(2, 2)
    ring = [
        dist.P2POp(dist.irecv, received, (rank - 1) % SIZE),
        dist.P2POp(dist.isend, own(2, 2), (rank + 1) % SIZE),
    ]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    return first, second, objects, sources, total, received


def check_subgroups(rank):
    pair, again = dist.new_group([2, 1]), dist.new_group([1, 2], backend="gloo")
    found = [dist.get_rank(pair), dist.get_world_size(pair)]
    found += [after(dist.all_reduce, own(2), group=pair), after(dist.broadcast, own(2), 2, again)]
    if rank:
        found += [dist.get_process_group_ranks(pair), dist.get_global_rank(pair, 0)]
        found += [dist.get_group_rank(pair, 2), refusal(dist.get_group_rank, pair, 0)]
        found.append(after(dist.broadcast, own(2), group=pair, group_src=0))
    else:
        found.append(pair == dist.GroupMember.NON_GROUP_MEMBER)
    dist.destroy_process_group(again)
    for mine, each in (dist.new_subgroups(1), dist.new_subgroups_by_enumeration([[0, 2], [1]])):
        found += [len(each), after(dist.all_gather_object, [None] * mine.size(), rank, mine)]
    return found


def check_refusals(rank):
    return [
        refusal(dist.all_reduce, [1.0]),
        refusal(dist.all_reduce, own(2), "sum"),
        refusal(dist.all_reduce, own(2, dtype="complex64"), dist.ReduceOp.MAX),
        refusal(dist.broadcast, own(2), 7),
        refusal(dist.broadcast, own(2)),
        refusal(dist.all_gather, [own(2)], own(2)),
        refusal(dist.all_gather, [own(2, dtype="int64")] * SIZE, own(2)),
        refusal(dist.all_gather_into_tensor, own(5), own(2)),
        refusal(dist.all_to_all_single, own(4), own(4)),
        refusal(dist.send, own(2), rank),
        refusal(dist.new_group, [0, 9]),
        refusal(dist.init_process_group, "gloo"),
        refusal(DistributedDataParallel, nn.ReLU()),
        refusal(DistributedDataParallel, nn.Linear(2, 2), device_ids=[0]),
    ]


def check_gradients_of_collectives(rank):
    found = []
    for collective in (
        dist.nn.all_reduce,
        lambda x: torch.cat(dist.nn.all_gather(x)),
        lambda x: dist.nn.broadcast(x, 1),
    ):
        x = own(2).requires_grad_()
        y = collective(x)
        (y * y * (rank + 1)).sum().backward()
        found += [y, x.grad]
    return found


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(dist.get_rank())
        self.norm = nn.BatchNorm1d(3)
        self.layers = nn.ModuleList(nn.Linear(3, 3) for _ in range(4))
        self.wide = nn.Parameter(torch.randn(3, dtype=torch.float64))

    def forward(self, x, chosen=range(4), reentrant=None):
        x = self.norm(x) * self.wide.float()
        for layer in (self.layers[index] for index in chosen):
            x = layer(x) if reentrant is None else checkpoint(layer, x, use_reentrant=reentrant)
        return x.square().mean()


def state(model):
    return [x.grad for x in model.parameters()], copy.deepcopy(dict(model.state_dict()))


def trained(model, steps=2, **arguments):
    for _ in range(steps):
        model.zero_grad()
        model(own(5, 3), **arguments).backward()
    return state(model)


def check_gradients_are_averaged_and_buffers_are_shared(rank):
    return [
        trained(DistributedDataParallel(Branches(), **options))
        for options in (
            {},
            {"bucket_cap_mb": 5e-5, "gradient_as_bucket_view": True},
            {"broadcast_buffers": False},
            {"forward_sync_buffers": False},
            {"init_sync": False},
        )
    ]


def check_no_sync(rank):
    model = DistributedDataParallel(Branches())
    with model.no_sync():
        model(own(5, 3)).backward()
    local = copy.deepcopy(state(model))
    model(own(4, 3)).backward()
    with torch.no_grad():
        model(own(4, 3))
        model(own(6, 3))
    return local, state(model)


def check_unused_parameters(rank):
    strict = DistributedDataParallel(Branches())
    return [
        trained(DistributedDataParallel(Branches(), find_unused_parameters=True), chosen=[rank]),
        trained(DistributedDataParallel(Branches(), static_graph=True), chosen=[1]),
        refusal(trained, strict, chosen=[0]),
    ]


def check_checkpoints_and_kept_graphs(rank):
    found = [trained(DistributedDataParallel(Branches()), reentrant=way) for way in (True, False)]
    model = DistributedDataParallel(Branches())
    model(own(5, 3), reentrant=False).backward(retain_graph=True)
    other = DistributedDataParallel(Branches())
    other(own(5, 3)).backward(inputs=list(other.parameters()))
    return found, state(model), state(other)


def check_copies_of_a_wrapped_model_train(rank):
    model, file = DistributedDataParallel(Branches()), io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    model.load_state_dict(torch.load(file))
    return [trained(made) for made in (copy.deepcopy(model), pickle.loads(pickle.dumps(model)))]


def check_a_model_in_a_subgroup(rank):
    pair = dist.new_group([1, 2])
    return rank and trained(DistributedDataParallel(Branches(), process_group=pair))


def check_the_sampler_finds_its_rank(rank):
    return list(torch.utils.data.DistributedSampler(range(10), seed=3))


def check_sync_batch_norm_is_batch_norm_on_all_batches(rank):
    """Torch's needs a GPU, so there the plain layer gets every rank's rows."""
    torch.manual_seed(0)
    x, seed = (torch.randn(6, 3, 2) + 4).requires_grad_(), torch.randn(6, 3, 2)
    rows = slice(*[0, 1, 1, 6][rank : rank + 2])
    layer = nn.BatchNorm1d(3, momentum=0.3)
    nn.init.normal_(layer.weight)
    if layer.__module__.startswith("torch."):
        (y := layer(x)).backward(seed)
        y = y[rows]
    else:
        layer = nn.SyncBatchNorm.convert_sync_batchnorm(layer)
        (y := layer(x[rows])).backward(seed[rows])
        for parameter in layer.parameters():
            dist.all_reduce(parameter.grad)
    return y, x.grad[rows], state(layer), layer.eval()(x)


def run(rank, address):
    dist.init_process_group("gloo", address, timedelta(minutes=2), SIZE, rank)
    found = {name: globals()[name](rank) for name in list(globals()) if name.startswith("check_")}
    dist.barrier()
    dist.destroy_process_group()
    return found | {"afterwards": [dist.is_initialized(), refusal(dist.get_rank)]}
