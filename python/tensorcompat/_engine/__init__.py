"""Other call forms for a function: declaration -> form -> plan -> adapter."""

from .adapter import signatures, translate
from .declaration import Declaration, accepts
from .errors import ConflictError, DeclarationError

__all__ = ["ConflictError", "Declaration", "DeclarationError", "accepts", "signatures", "translate"]
