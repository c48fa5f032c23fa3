"""Changes to other code's classes and modules, kept so that they can be undone."""

_ABSENT = object()
# Each change in order: the owner, the name, and what the owner itself held under it.
_changes: list[tuple[object, str, object]] = []


def replace(owner: object, name: str, value: object) -> None:
    _changes.append((owner, name, vars(owner).get(name, _ABSENT)))
    setattr(owner, name, value)


def is_replaced(owner: object, name: str) -> bool:
    return any(change[0] is owner and change[1] == name for change in _changes)


def undo() -> None:
    while _changes:
        owner, name, original = _changes.pop()
        if original is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, original)
