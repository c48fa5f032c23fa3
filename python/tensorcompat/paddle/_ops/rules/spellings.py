"""The usual sets of spellings of an operation."""


def pure(names: str) -> str:
    """Each name as a function and as a method."""
    return " ".join(f"torch.{name} Tensor.{name}" for name in names.split())


def updating(names: str) -> str:
    """Also as an in-place method."""
    return " ".join(f"{pure(name)} Tensor.{name}_" for name in names.split())


def every_form(names: str) -> str:
    """Also as an in-place function."""
    return " ".join(f"{updating(name)} torch.{name}_" for name in names.split())
