"""`torch.utils.tensorboard`, on the tensorboardX package."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, register
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .pytree import tree_map_only

__builtins__ = PORTED


def _array(tensor: Tensor) -> Any:
    return (tensor.float() if tensor.dtype is torch.bfloat16 else tensor).detach().cpu().numpy()


def _on_arrays(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def add(self: Any, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = tree_map_only(Tensor, _array, (args, kwargs))
        return method(self, *args, **kwargs)

    return add


def _refuse_domains(name: str, domains: Any) -> None:
    if domains:
        raise unsupported(name, "hparam_domain_discrete", "tensorboardX lacks it")


@covers("torch.utils.tensorboard.summary.hparams")
def hparams(
    hparam_dict: Any = None, metric_dict: Any = None, hparam_domain_discrete: Any = None
) -> Any:
    from tensorboardX import summary

    _refuse_domains("hparams", hparam_domain_discrete)
    return summary.hparams(tree_map_only(Tensor, torch.Tensor.item, hparam_dict), metric_dict)


def _summary_writer() -> type:
    """Made on first use, so that a missing tensorboardX is an ImportError, as programs expect."""
    try:
        from tensorboardX import SummaryWriter as Base
    except ModuleNotFoundError as error:
        raise ImportError("torch.utils.tensorboard needs: pip install tensorboardX") from error

    class SummaryWriter(Base):
        def __init__(
            self,
            log_dir: Any = None,
            comment: str = "",
            purge_step: int | None = None,
            max_queue: int = 10,
            flush_secs: int = 120,
            filename_suffix: str = "",
        ) -> None:
            folder = str(log_dir) if log_dir else None
            super().__init__(folder, comment, purge_step, max_queue, flush_secs, filename_suffix)
            self.log_dir = self.logdir

        def get_logdir(self) -> str:
            return self.log_dir

        def add_scalar(
            self,
            tag: str,
            scalar_value: Any,
            global_step: int | None = None,
            walltime: float | None = None,
            new_style: bool = False,
            double_precision: bool = False,
        ) -> None:
            """TensorBoard shows both styles alike."""
            if double_precision:
                raise unsupported("add_scalar", "double_precision=True", "it is stored as float32")
            super().add_scalar(tag, scalar_value, global_step, walltime)

        def add_hparams(
            self,
            hparam_dict: Any,
            metric_dict: Any,
            hparam_domain_discrete: Any = None,
            run_name: str | None = None,
            global_step: int | None = None,
        ) -> None:
            _refuse_domains("add_hparams", hparam_domain_discrete)
            super().add_hparams(hparam_dict, metric_dict, run_name, global_step)

        def add_graph(self, *args: Any, **kwargs: Any) -> NoReturn:
            raise unsupported("add_graph", "any model", "no graph is captured")

    for name in dir(SummaryWriter):
        if name.startswith("add_"):
            setattr(SummaryWriter, name, _on_arrays(getattr(SummaryWriter, name)))
    return SummaryWriter


register("torch.utils.tensorboard.SummaryWriter", _summary_writer)
register(
    "torch.utils.tensorboard.writer.SummaryWriter", lambda: torch.utils.tensorboard.SummaryWriter
)
