"""Write the list of PyTorch's names, by walking a real torch. It says nothing of what we cover.

With --check, only fail if the list is out of date.
"""

import builtins
import contextlib
import importlib
import multiprocessing
import pkgutil
import sys
import textwrap
import typing
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import torch

FILE = Path(__file__).parents[1] / "python/tensorcompat/paddle/_base/torch_names.txt"
# Programs and samples, and what imports only beside another package.
SKIPPED = """examples test scripts bin lib include gen_pyi tensorboard xeon etcd_rendezvous
    etcd_rendezvous_backend etcd_server etcd_store debug"""
# Private modules that libraries import. Their public names are listed, and any given here.
PRIVATE = {
    "_C": """_TensorBase _TensorMeta _log_api_usage_once _get_tracing_state _jit_set_profiling_mode
        _jit_set_profiling_executor _jit_override_can_fuse_on_cpu _jit_override_can_fuse_on_gpu
        _jit_set_texpr_fuser_enabled _jit_set_nvfuser_enabled _are_functorch_transforms_active
        _disabled_torch_function_impl _is_tracing Value Graph DispatchKey DispatchKeySet
        _len_torch_dispatch_stack""",
    "_C._functorch": """is_batchedtensor is_functorch_wrapped_tensor is_gradtrackingtensor
        is_legacy_batchedtensor get_interpreter_stack""",
    "_C._nn": "_parse_to",
    "_custom_ops": "",
    "_dynamo": "OptimizedModule",
    "_dynamo._trace_wrapped_higher_order_op": "TransformGetItemToIndex",
    "_dynamo.config": "patch suppress_errors cache_size_limit recompile_limit",
    "_dynamo.decorators": "",
    "_dynamo.eval_frame": "",
    "_dynamo.exc": "",
    "_dynamo.utils": "",
    "_inductor": "",
    "_inductor.config": "patch triton",
    "_jit_internal": "_copy_to_script_wrapper",
    "_logging": "",
    "_higher_order_ops": "",
    "_higher_order_ops.associative_scan": "",
    "_higher_order_ops.scan": "",
    "_ops": "",
    "_subclasses": "",
    "_subclasses.fake_tensor": "",
    "_tensor_str": "PRINT_OPTS _tensor_str",
    "_utils": """_flatten_dense_tensors _unflatten_dense_tensors _take_tensors _get_device_index
        _get_all_device_indices _get_available_device_type _rebuild_tensor _rebuild_tensor_v2
        _rebuild_parameter""",
    "distributed._composable": "",
    "distributed._composable.fsdp": "",
    "distributed._composable.fsdp.fully_shard": "",
    "distributed._functional_collectives": "",
    "distributed._shard.sharded_tensor": "",
    "distributed._tensor": "",
    "distributed._tensor.experimental": "implicit_replication",
    "distributed.algorithms._checkpoint.checkpoint_wrapper": "",
    "distributed.tensor._utils": "",
    "fx._symbolic_trace": "",
    "jit._script": "",
    "jit._trace": "",
    "nn.parallel._functions": "",
    "nn.utils._per_sample_grad": "",
    "utils._python_dispatch": "",
    "utils._pytree": "_register_pytree_node",
}
# Names in public modules that libraries import, although PyTorch does not offer them.
UNOFFERED = {
    "": """_check _assert_async ops per_tensor_affine per_tensor_symmetric per_channel_affine
        per_channel_symmetric""",
    "backends.cudnn": "benchmark_limit",
    "library": "register_autograd register_kernel opcheck",
    "distributed": "group GroupMember ReduceOp ProcessGroup Work Store TCPStore FileStore",
    "distributed.distributed_c10d": "_get_default_group",
    "distributed.rpc.api": "_require_initialized",
    "distributed.tensor.placement_types": "_StridedShard",
    "fx.graph": "_PyTreeCodeGen",
    "jit": "_unwrap_optional _drop",
    "nn.modules.module": "_EXTRA_STATE_KEY_SUFFIX",
    "hub": "_get_torch_home tqdm HASH_REGEX urlparse",
    "nn.attention.flex_attention": """_DEFAULT_SPARSE_BLOCK_SIZE _mask_mod_signature
        _score_mod_signature""",
    "onnx": """operators symbolic_helper symbolic_opset9 symbolic_opset11 OperatorExportTypes
        TrainingMode""",
    "onnx.symbolic_helper": "parse_args",
    "serialization": "MAP_LOCATION",
    "types": "_bool _device _dtype _float _int _layout _size Device",
    "utils.cpp_extension": "CUDA_HOME ROCM_HOME",
    "utils.data.dataloader": """_BaseDataLoaderIter _MultiProcessingDataLoaderIter
        _SingleProcessDataLoaderIter""",
    "utils.model_zoo": "load_url tqdm",
}
STANDARD = (builtins, typing, multiprocessing)


def public_modules(name: str) -> Iterator[str]:
    yield name
    for found in pkgutil.iter_modules(getattr(importlib.import_module(name), "__path__", [])):
        if not found.name.startswith("_") and found.name not in SKIPPED.split():
            yield from public_modules(f"{name}.{found.name}")


def offered(name: str, module: ModuleType) -> Iterator[str]:
    """`__all__`, and what the module defines or, as a package, gathers from elsewhere in torch."""
    listed = getattr(module, "__all__", None)
    yield from listed or ()
    gathers = hasattr(module, "__path__") or name in ("torch.nn.functional", "torch.onnx.operators")
    for key, value in vars(vars(module).get("m", module)).items():  # a backend wraps its module
        home = str(getattr(value, "__module__", ""))
        is_own = home == name and (listed is None or isinstance(value, type))
        if not key.startswith("_") and (is_own or (gathers and home.startswith("torch"))):
            yield key


def walk() -> dict[str, dict[str, object]]:
    found: dict[str, dict[str, object]] = {}
    for name in (*public_modules("torch"), *(f"torch.{name}" for name in PRIVATE)):
        module, found[name] = importlib.import_module(name), {}
        more = {**PRIVATE, **UNOFFERED}.get(name.partition(".")[2], "").split()
        for key in (*offered(name, module), *more):
            with contextlib.suppress(AttributeError):
                if not isinstance(getattr(module, key), ModuleType):
                    found[name][key] = getattr(module, key)
    public = [name for name in dir(torch.Tensor) if not name.startswith("_")]
    found["torch.Tensor"] = {name: getattr(torch.Tensor, name) for name in public}
    return found


def listing() -> str:
    modules, homes = walk(), {}
    for module in sorted(modules, key=lambda name: ("._" in name, name.count("."), name)):
        for name, value in modules[module].items():
            standard = [m.__name__ for m in STANDARD if getattr(m, name, None) is value]
            if callable(value):
                homes.setdefault((name, id(value)), [*standard, module][0])
    groups = defaultdict(list, {module: [] for module in modules})
    for module, names in modules.items():
        for name, value in names.items():
            home = homes.get((name, id(value)), module)
            is_value = not callable(value) and module != "torch.Tensor"
            groups[module if home == module else f"{module}={home}"].append(name + "=" * is_value)
    lines = (" ".join([head, *sorted(names)]) for head, names in sorted(groups.items()))
    options = {"subsequent_indent": "  ", "break_long_words": False}
    return "".join(textwrap.fill(line, 100, **options) + "\n" for line in lines)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "--check" not in sys.argv:
        FILE.write_text(listing(), "utf-8")
    elif FILE.read_text("utf-8") != listing():
        sys.exit("the list of PyTorch's names is out of date: run python tools/name_walk.py")
