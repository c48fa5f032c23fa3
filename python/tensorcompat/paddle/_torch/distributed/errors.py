"""The errors of `torch.distributed`."""

import contextlib
from collections.abc import Iterator

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("torch.distributed.DistError")
class DistError(RuntimeError):
    pass


@covers("torch.distributed.DistBackendError")
class DistBackendError(DistError):
    pass


@covers("torch.distributed.DistNetworkError")
class DistNetworkError(DistError):
    pass


@covers("torch.distributed.DistStoreError")
class DistStoreError(DistError):
    pass


@contextlib.contextmanager
def lost_peers_as(kind: type[DistError]) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, ConnectionError) as error:
        raise kind(str(error)) from None
