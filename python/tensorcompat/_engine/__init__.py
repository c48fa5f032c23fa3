"""Other call forms for a function: declaration -> form -> plan -> adapter."""

from .adapter import native_parameters, signatures, translate
from .declaration import Declaration, accepts, stack
from .errors import ConflictError, DeclarationError
from .guards import from_annotation, holds
from .parameters import Parameters

__all__ = [
    "ConflictError",
    "Declaration",
    "DeclarationError",
    "Parameters",
    "accepts",
    "from_annotation",
    "holds",
    "native_parameters",
    "signatures",
    "stack",
    "translate",
]
