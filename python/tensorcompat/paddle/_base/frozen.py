"""The base of small values such as devices."""

from typing import NoReturn


class Frozen:
    """Equal when the attributes are. No dataclass, which `dataclasses.asdict` would take apart."""

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"the attribute {name!r} of a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__
