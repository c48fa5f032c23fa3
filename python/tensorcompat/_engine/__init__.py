"""Other call forms for a function: declaration -> form -> plan -> adapter."""

from .adapter import forms_of, native_parameters, signatures, translate
from .binding import Shape
from .choice import Choice
from .classes import StandIn, constructor_of
from .declaration import Declaration, accepts, stack
from .errors import ConflictError, DeclarationError
from .form import Form, is_foreign
from .guards import Guard, from_annotation, holds
from .misfit import Fault, Misfit
from .parameters import Parameters
from .plan import Check
from .reading import Reading

__all__ = [
    "Check",
    "Choice",
    "ConflictError",
    "Declaration",
    "DeclarationError",
    "Fault",
    "Form",
    "Guard",
    "Misfit",
    "Parameters",
    "Reading",
    "Shape",
    "StandIn",
    "accepts",
    "constructor_of",
    "forms_of",
    "from_annotation",
    "holds",
    "is_foreign",
    "native_parameters",
    "signatures",
    "stack",
    "translate",
]
