"""`accepts`, and the declarations that it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar, cast, overload

from . import guards
from .adapter import adapt
from .errors import DeclarationError
from .parameters import Parameters, parameters_of
from .parser import parse
from .spec import Ban, Converter, Deprecation, Notice, Restriction, Spec

F = TypeVar("F", bound="Callable[..., Any] | classmethod[Any, Any, Any]")


def accepts(
    signature: str | None = None, /, **sources: str | tuple[str, ...] | Callable[..., Any]
) -> Declaration:
    """Declare another way to call a function, and return it as a decorator.

    `signature` is that form's parameter list; without one, the declaration only adds keywords.
    Each keyword in `sources` is a native parameter, and its value says where that comes from: a
    foreign name, a tuple of names, or a function whose parameters name the values that it takes.

    >>> @accepts("*size: Dim", shape="size")
    ... def ones(shape, dtype=None):
    ...     return shape
    >>> ones(2, 3), ones(size=[2, 3]), ones([2, 3])
    ([2, 3], [2, 3], [2, 3])
    """
    parameters = None if signature is None else parse(signature)
    aliases, converters = {}, {}
    for target, source in sources.items():
        if callable(source):
            converters[target] = _converter(target, source)
        elif isinstance(source, str):
            aliases[target] = _names((source,))
        elif isinstance(source, (tuple, list)) and source:
            aliases[target] = _names(source)
        else:
            raise DeclarationError(
                f"the source of {target!r} must be a name, a tuple of names or a function, "
                f"not {source!r}"
            )
    annotated = parameters.guards.items() if parameters else ()
    restrictions = tuple([Restriction(name, guard) for name, guard in annotated])
    return Declaration(Spec(parameters, aliases, converters, restrictions))


class Declaration:
    """One way to call a function. It is immutable, and may decorate any number of functions."""

    __slots__ = ("_spec",)
    _spec: Spec

    def __init__(self, spec: Spec) -> None:
        object.__setattr__(self, "_spec", spec)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a declaration is immutable; its methods return new ones")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a declaration is immutable; its methods return new ones")

    def __copy__(self) -> Declaration:
        return self

    def __deepcopy__(self, memo: object) -> Declaration:
        return self

    def __repr__(self) -> str:
        spec = self._spec
        parts = [str(spec.parameters.signature())] if spec.parameters else []
        parts += [f"{target}={'|'.join(names)}" for target, names in spec.aliases.items()]
        parts += [f"{t}=f({', '.join(c.parameters.names)})" for t, c in spec.converters.items()]
        return f"<accepts {', '.join(parts)}>"

    @overload
    def __call__(self, /) -> Declaration: ...
    @overload
    def __call__(self, function: F, /) -> F: ...
    def __call__(self, /, *function: Any) -> Any:
        """Decorate a function. With no argument, return itself, so that `@d()` is `@d`."""
        if len(function) > 1:
            raise DeclarationError(f"a declaration decorates one function, not {len(function)}")
        return adapt(function[0], (self._spec,)) if function else self

    def ignoring(self, *names: str) -> Declaration:
        """These foreign parameters have no effect, at any value."""
        return self._with(ignored=self._spec.ignored + self._own(names))

    def where(self, /, **guards: object) -> Declaration:
        """Guard each parameter with a class, a tuple of classes or a predicate."""
        return self._restricted(guards, claims=True)

    def warns(self, message: str, category: type[Warning] = DeprecationWarning) -> Declaration:
        """Warn, at the caller's line, when a call uses this form."""
        return self._warns_about((), message, category)

    def native(self, signature: str) -> Declaration:
        """Give the native parameter list, for a builtin that has none to inspect."""
        return self._with(native=parse(signature))

    def exclusive(self) -> Declaration:
        """For a function under a foreign name: no call is native or mixed, each must fit a form."""
        return self._with(exclusive=True)

    def calls(self, function: Callable[..., Any]) -> Declaration:
        """Send a call in this form to `function`. The sources then name its parameters."""
        if not callable(function):
            raise DeclarationError(f".calls() takes a function, not {type(function).__name__}")
        return self._with(callee=function)

    def returns(self, converter: Callable[..., Any]) -> Declaration:
        """Give the result of a call in this form to `converter`, and return what that returns.

        It takes the result first, then the foreign or native values that its other parameters name.
        """
        return self._with(finishers=(*self._spec.finishers, _finisher(converter)))

    def deprecated(
        self,
        *names: str,
        since: str,
        until: str | None = None,
        category: type[Warning] = FutureWarning,
    ) -> Declaration:
        """Warn when a call uses this form or, with `names`, gives such a native parameter."""
        for version in (since,) if until is None else (since, until):
            if not (isinstance(version, str) and version):  # As a float, 1.10 would read 1.1.
                raise DeclarationError(f"a version is a str such as '1.10', not {version!r}")
        added = Deprecation(_names(names), since, until, _category(category))
        return self._with(deprecations=(*self._spec.deprecations, added))

    def documented(self) -> Declaration:
        """Describe this form at the end of the adapter's docstring."""
        return self._with(documented=True)

    # The rest serves the ready-made decorators.

    def _requiring(self, /, **guards: object) -> Declaration:
        """As `where`, for guards that native calls may pass too: they never claim a call."""
        return self._restricted(guards, claims=False)

    def _also_named(self, /, **synonyms: str) -> Declaration:
        """Give foreign parameters a further name each."""
        self._own(synonyms)
        return self._with(synonyms={further: name for name, further in synonyms.items()})

    def _warns_about(
        self, names: tuple[str, ...], message: str, category: type[Warning]
    ) -> Declaration:
        """As `warns`, if a foreign name is given off its default or a native one is filled in."""
        if not isinstance(message, str):
            raise DeclarationError(f"a warning's message is a str, not {type(message).__name__}")
        added = Notice(message, _category(category), names)
        return self._with(notices=(*self._spec.notices, added))

    def _refusing(
        self, names: Iterable[str], refuse: Callable[[tuple[str, ...]], NoReturn]
    ) -> Declaration:
        """Let `refuse` answer every call that has one of these keywords."""
        return self._with(ban=Ban(frozenset(_names(names)), refuse))

    def _restricted(self, tests: dict[str, object], claims: bool) -> Declaration:
        if tests and self._spec.parameters is None:
            raise DeclarationError("guards test positional values, so .where() needs a signature")
        added = [Restriction(n, guards.from_object(tests[n]), claims) for n in self._own(tests)]
        return self._with(restrictions=(*self._spec.restrictions, *added))

    def _own(self, names: Iterable[str]) -> tuple[str, ...]:
        """Check that the signature, if there is one, has these parameters."""
        names, own = _names(names), self._spec.parameters
        for name in names:
            if own and name not in own.names and name not in (own.star, own.stars):
                raise DeclarationError(f"{name!r} is not a parameter of {own.signature()}")
        return names

    def _with(self, **changes: Any) -> Declaration:
        return Declaration(self._spec._replace(**changes))


def stack(function: F, declarations: Iterable[Declaration]) -> F:
    """Decorate with all of these at once, the first on top."""
    return cast(F, adapt(function, tuple(declaration._spec for declaration in declarations)))


def _names(names: Iterable[object]) -> tuple[str, ...]:
    names = tuple(names)
    for name in names:
        if not (isinstance(name, str) and name.isidentifier()):
            raise DeclarationError(f"{name!r} is not a parameter name")
    return cast("tuple[str, ...]", names)


def _category(category: object) -> type[Warning]:
    if not (isinstance(category, type) and issubclass(category, Warning)):
        raise DeclarationError(f"a warning's category is a Warning subclass, not {category!r}")
    return category


def _finisher(function: Callable[..., Any]) -> Converter:
    if not callable(function):
        raise DeclarationError(f".returns() takes a function, not {type(function).__name__}")
    try:
        own = parameters_of(function)
    except ValueError:  # a builtin such as `int`, which then gets the result alone
        own = parse("result")
    if not own.positional or own.star or own.stars:
        raise DeclarationError(
            "the converter of .returns() must name the result and then each value that it takes, "
            f"as in `lambda result, out: ...`, and {function!r} does not"
        )
    rest = Parameters(own.positional[1:], 0, None, own.keyword_only, None, own.defaults)
    return Converter(function, rest)


def _converter(target: str, function: Callable[..., Any]) -> Converter:
    try:
        parameters = parameters_of(function)
    except ValueError:
        parameters = None
    if parameters is None or parameters.star or parameters.stars:
        raise DeclarationError(
            f"the converter for {target!r} must name each value that it takes, as in "
            f"`lambda dim: [dim]`, and {function!r} does not"
        )
    return Converter(function, parameters)
