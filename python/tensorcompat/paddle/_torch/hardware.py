"""Devices, backends and threads, as PyTorch shows them on a machine with only a CPU."""

from collections.abc import Callable
from typing import Any, NoReturn

from tensorcompat.paddle._base.declare import covers, define, import_only

# Each group of functions gives one answer, whatever it is asked.
_ANSWERS: dict[str, Callable[[], Any]] = {
    """accelerator.is_available backends.cuda.is_built backends.cudnn.is_available
    backends.mps.is_available backends.mps.is_built cuda.is_available cuda.is_bf16_supported
    cuda.is_initialized distributed.is_initialized distributed.is_nccl_available mps.is_available
    xpu.is_available""": bool,
    """accelerator.device_count cuda.device_count cuda.max_memory_allocated
    cuda.max_memory_reserved cuda.memory_allocated cuda.memory_reserved xpu.device_count""": int,
    """accelerator.current_accelerator backends.cudnn.version cpu.set_device cpu.synchronize
    cuda.empty_cache cuda.manual_seed cuda.manual_seed_all cuda.seed cuda.seed_all
    cuda.set_rng_state_all""": lambda: None,
    "cuda.get_rng_state_all": list,
    "cpu.is_available distributed.is_available": lambda: True,
    "cpu.device_count": lambda: 1,
    "cpu.current_device": lambda: "cpu",
}
# Switches for hardware and libraries that are not in use. They can be set, and read back.
_SWITCHES = {
    "cuda.matmul.allow_tf32": False,
    "cuda.matmul.allow_fp16_reduced_precision_reduction": True,
    "cuda.matmul.allow_bf16_reduced_precision_reduction": True,
    "cudnn.allow_tf32": True,
    "cudnn.benchmark": False,
    "cudnn.deterministic": False,
    "cudnn.enabled": True,
    "mkldnn.enabled": True,
}


def always(answer: Callable[[], Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer()


def prefixed(names: str) -> str:
    return " ".join(f"torch.{name}" for name in names.split())


for names, answer in _ANSWERS.items():
    define(prefixed(names), always(answer))
for name, value in _SWITCHES.items():
    define(f"torch.backends.{name}", value)


@covers(
    prefixed("""cuda.current_device cuda.current_stream cuda.get_device_capability
    cuda.get_device_name cuda.get_device_properties cuda.get_rng_state cuda.init
    cuda.mem_get_info cuda.synchronize""")
)
def _no_cuda(*args: Any, **kwargs: Any) -> NoReturn:
    raise AssertionError("there is no CUDA: ported code runs on the CPU only")


@covers("torch.cuda.set_device")
def set_device(device: Any) -> None:
    if not isinstance(device, int) or device >= 0:
        _no_cuda()


@covers("torch.OutOfMemoryError torch.cuda.OutOfMemoryError")
class OutOfMemoryError(RuntimeError):
    pass


import_only(
    prefixed("""distributed.init_process_group distributed.destroy_process_group
    distributed.get_rank distributed.get_world_size distributed.all_reduce distributed.all_gather
    distributed.broadcast distributed.barrier multiprocessing.spawn
    nn.parallel.DistributedDataParallel"""),
    "ported code runs in one process",
)
