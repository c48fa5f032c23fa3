"""`torch.hub`: the cache of checkpoints, and models from a folder with a hubconf.py."""

import hashlib
import importlib.util
import os
import re
import sys
import tempfile
from typing import Any
from urllib.parse import urlparse
from urllib.request import urlopen

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

_folder: str | None = None


@covers("torch.hub._get_torch_home")
def _get_torch_home() -> str:
    cache = os.getenv("XDG_CACHE_HOME", "~/.cache")
    return os.path.expanduser(os.getenv("TORCH_HOME", os.path.join(cache, "torch")))


@covers("torch.hub.get_dir")
def get_dir() -> str:
    return _folder or os.path.join(_get_torch_home(), "hub")


@covers("torch.hub.set_dir")
def set_dir(d: Any) -> None:
    global _folder
    _folder = os.path.expanduser(d)


@covers("torch.hub.download_url_to_file")
def download_url_to_file(
    url: str, dst: str, hash_prefix: str | None = None, progress: bool = True
) -> None:
    """`dst` appears only once it is whole."""
    dst = os.path.abspath(os.path.expanduser(dst))
    if progress:
        print(f"Downloading {url} to {dst}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(dst)) as folder:
        partial, digest, size = os.path.join(folder, "partial"), hashlib.sha256(), 0
        with urlopen(url) as source, open(partial, "wb") as file:
            while chunk := source.read(2**20):
                digest.update(chunk)
                size += file.write(chunk)
        if size < int(source.headers.get("Content-Length", 0)):
            raise RuntimeError(f"the download of {url} broke off after {size} bytes")
        if not digest.hexdigest().startswith(hash_prefix or ""):
            raise RuntimeError(
                f"invalid hash value: {url} has {digest.hexdigest()}, not {hash_prefix}..."
            )
        os.replace(partial, dst)


@covers("torch.hub.load_state_dict_from_url torch.utils.model_zoo.load_url")
def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    folder = model_dir or os.path.join(get_dir(), "checkpoints")
    name = file_name or os.path.basename(urlparse(url).path)
    file = os.path.join(folder, name)
    if not os.path.exists(file):
        os.makedirs(folder, exist_ok=True)
        named_hash = re.search(r"-([a-f0-9]*)\.", name) if check_hash else None
        download_url_to_file(url, file, named_hash[1] if named_hash else None, progress)
    return torch.load(file, map_location=map_location, weights_only=weights_only)


@covers("torch.hub.load")
def load(
    repo_or_dir: Any,
    model: str,
    *args: Any,
    source: str = "github",
    trust_repo: Any = "check",
    force_reload: bool = False,
    verbose: bool = True,
    skip_validation: bool = False,
    **kwargs: Any,
) -> Any:
    """The options after `source` are about fetching a repository."""
    if source.lower() != "local":
        raise unsupported(
            "torch.hub.load", "a repository on GitHub", "clone it, and pass source='local'"
        )
    folder = os.fspath(repo_or_dir)
    spec: Any = importlib.util.spec_from_file_location(
        "hubconf", os.path.join(folder, "hubconf.py")
    )
    hubconf = importlib.util.module_from_spec(spec)
    vars(hubconf)["__builtins__"] = PORTED
    sys.path.insert(0, folder)
    try:
        spec.loader.exec_module(hubconf)
        needed = getattr(hubconf, "dependencies", ())
        if missing := [name for name in needed if not importlib.util.find_spec(name)]:
            raise RuntimeError(f"the models in {folder} need {', '.join(missing)}")
        if not callable(getattr(hubconf, model, None)):
            raise RuntimeError(f"{spec.origin} has no function {model!r}")
        return getattr(hubconf, model)(*args, **kwargs)
    finally:
        sys.path.remove(folder)
