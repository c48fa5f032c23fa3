"""The engine's two exceptions."""


class ConflictError(TypeError, ValueError):
    """One parameter got two values, by any two of position, name, alias and converter."""

    __module__ = "tensorcompat"


class DeclarationError(TypeError):
    """A declaration is malformed, or does not fit the function that it decorates."""

    __module__ = "tensorcompat"
