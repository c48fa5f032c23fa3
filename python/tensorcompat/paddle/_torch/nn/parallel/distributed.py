"""`DistributedDataParallel`."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NoReturn

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ...distributed.collectives import broadcast
from ...distributed.groups import resolved
from ...distributed.objects import all_gather_object
from ...utils.pytree import tree_map_only
from ..modules.module import Module
from ._reducer import Reducer, buckets, joined, spread

__builtins__ = PORTED

_NAME = "DistributedDataParallel"
_MEBIBYTE = 2**20


@covers("nn.parallel.DistributedDataParallel")
class DistributedDataParallel(Module):
    """The options on when and how gradients are copied are hints: none can change a result."""

    def __init__(
        self,
        module: Any,
        device_ids: Sequence[Any] | None = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool | None = None,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        delay_all_reduce_named_params: Any = None,
        param_to_hook_all_reduce: Any = None,
        mixed_precision: Any = None,
        device_mesh: Any = None,
        skip_all_reduce_unused_params: bool = False,
        bucket_cap_mb_list: Sequence[float] | None = None,
        batched_grad_copy: bool = False,
        forward_sync_buffers: bool | None = None,
    ) -> None:
        super().__init__()
        if mixed_precision is not None:
            raise unsupported(_NAME, "mixed_precision", "use torch.autocast")
        if device_mesh is not None:
            raise unsupported(_NAME, "device_mesh", "give a process_group")
        self.process_group = resolved(process_group)
        self.module, self.dim, self.static_graph = module, dim, static_graph
        self.find_unused_parameters = find_unused_parameters
        self.gradient_as_bucket_view = gradient_as_bucket_view
        self.parameters_to_ignore = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        caps = bucket_cap_mb_list or [25 if bucket_cap_mb is None else bucket_cap_mb]
        self._bucket_limits = [int(cap * _MEBIBYTE) for cap in caps]
        self.bucket_bytes_cap = max(self._bucket_limits)
        has_shared_buffers = forward_sync_buffers is not None or broadcast_buffers in (None, True)
        self.forward_sync_buffers = (
            has_shared_buffers if forward_sync_buffers is None else forward_sync_buffers
        )

        parameters = self._kept(module.named_parameters())
        if any(map(torch.nn.parameter.is_lazy, parameters.values())):
            raise RuntimeError(f"run a batch through a lazy module before giving it to {_NAME}")
        if not any(x.requires_grad for x in parameters.values()):
            raise RuntimeError(f"{_NAME} needs a module with a parameter that requires grad")
        self._place({x.device for x in parameters.values()}, device_ids, output_device)
        if init_sync:
            buffers = self._kept(module.named_buffers()) if has_shared_buffers else {}
            self._check_alike(parameters | buffers)
            self._copy_from_first_rank([*parameters.values(), *buffers.values()])
        self._add_reducer()

    def _kept(self, named: Any) -> dict[str, Tensor]:
        return {name: x for name, x in named if name not in self.parameters_to_ignore}

    def _place(self, devices: set[Any], device_ids: Any, output_device: Any) -> None:
        self.device = min(devices, key=str)
        self.device_type, self.is_multi_device_module = self.device.type, len(devices) > 1
        self.device_ids = self.output_device = None
        if len({device.type for device in devices}) > 1:
            raise ValueError(f"the parameters must be on one type of device, not on {devices}")
        if device_ids and len(device_ids) > 1:
            raise ValueError(f"device_ids takes this process's one device, not {device_ids}")
        if self.device_type == "cpu" or self.is_multi_device_module or not device_ids:
            if device_ids or output_device:
                raise ValueError(
                    "device_ids and output_device are for a module on one accelerator, and this "
                    f"one is on {devices}"
                )
            return
        self.device_ids = [_index_of(device_ids[0])]
        self.output_device = _index_of(device_ids[0] if output_device is None else output_device)

    def _check_alike(self, tensors: dict[str, Tensor]) -> None:
        """Sizes that differ would make gloo end the process."""
        lists: list[Any] = [None] * self.process_group.size()
        own = [(str(x.dtype), list(x.shape), x.requires_grad) for x in tensors.values()]
        all_gather_object(lists, own, self.process_group)
        for rank, other in enumerate(lists):
            for name, here, there in zip_longest(tensors, own, other):
                if here != there:
                    raise RuntimeError(
                        f"the ranks have different models: the dtype, shape and requires_grad of "
                        f"{name or 'a further tensor'} are {here} here, and {there} on rank {rank}"
                    )

    def _copy_from_first_rank(self, tensors: Sequence[Tensor]) -> None:
        for bucket in buckets(tensors, [self.bucket_bytes_cap]):
            broadcast(values := joined(bucket), group=self.process_group, group_src=0)
            if self.process_group.rank():
                spread(values, bucket)

    def _add_reducer(self) -> None:
        parameters = self._kept(self.module.named_parameters())
        self.reducer = Reducer(
            {name: x for name, x in parameters.items() if x.requires_grad},
            self.process_group,
            self._bucket_limits,
            self.find_unused_parameters or self.static_graph,
        )

    @property
    def broadcast_buffers(self) -> bool:
        return self.forward_sync_buffers

    @broadcast_buffers.setter
    def broadcast_buffers(self, value: bool) -> None:
        self.forward_sync_buffers = value

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if torch.is_grad_enabled():
            self.reducer.check_last_pass()
        if self.require_forward_param_sync and self.forward_sync_buffers:
            self._copy_from_first_rank(list(self._kept(self.module.named_buffers()).values()))
        if self.device_ids:
            device = torch.device(self.device_type, self.device_ids[0])
            inputs, kwargs = tree_map_only(Tensor, lambda x: x.to(device), (inputs, kwargs))
        output = self.module(*inputs, **kwargs)
        reduces = torch.is_grad_enabled() and self.require_backward_grad_sync
        self.require_forward_param_sync = reduces
        if reduces:
            self.reducer.prepare_for_backward()
        return output

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def join(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise unsupported(_NAME, "join", "give every rank the same number of batches")

    def register_comm_hook(self, state: object, hook: Any) -> NoReturn:
        raise unsupported(_NAME, "register_comm_hook", "gradients are always averaged")

    def _set_static_graph(self) -> None:
        self.static_graph = True
        self._add_reducer()

    @staticmethod
    def _set_params_and_buffers_to_ignore_for_model(module: Any, names: Sequence[str]) -> None:
        module._ddp_params_and_buffers_to_ignore = names

    def __getstate__(self) -> dict[str, Any]:
        if self.process_group is not resolved(None):
            raise RuntimeError(f"{_NAME} can be pickled only on the default process group")
        state = super().__getstate__()
        del state["process_group"], state["reducer"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.process_group = resolved(None)
        self._add_reducer()


def _index_of(device: Any) -> int:
    index: int | None = torch.device(device).index
    return torch.cuda.current_device() if index is None else index
