"""Let a tensor library take PyTorch's call forms without changing one of its own calls."""

from ._core import Dim, NativeMetaTensor, Size
from ._data_type import DataType
from ._engine import ConflictError, DeclarationError, accepts, signatures, translate

__version__ = "0.1.0"

MetaTensor = NativeMetaTensor

__all__ = [
    "ConflictError",
    "DataType",
    "DeclarationError",
    "Dim",
    "MetaTensor",
    "NativeMetaTensor",
    "Size",
    "__version__",
    "accepts",
    "signatures",
    "translate",
]
