"""What `.documented` adds to a docstring, in reStructuredText."""

from __future__ import annotations

import inspect
from collections.abc import Iterable

from .form import Form, is_foreign
from .parameters import without_first


def documented(
    docstring: str | None, name: str, forms: Iterable[Form], bound: int = 0
) -> str | None:
    """The docstring with each form that asks for it, less its first `bound` parameters."""
    passages = [_passage(name, form, bound) for form in forms if form.spec.documented]
    if not passages:
        return docstring
    # Two empty lines end whatever section a docstring in NumPy's style is in.
    return "\n\n\n".join([inspect.cleandoc(docstring), *passages] if docstring else passages)


def _passage(name: str, form: Form, bound: int) -> str:
    notes = []
    if function := form.spec.callee:
        notes.append(f"The call goes to ``{getattr(function, '__name__', function)}``.")
    notes += [
        f"``{alias}`` stands for ``{key}``."
        for alias, key in form.keys.items()
        if alias != key and not is_foreign(key)
    ]
    for target, converter, _ in form.conversions:
        if sources := ", ".join(f"``{source}``" for source in converter.parameters.names):
            notes.append(f"``{target}`` is computed from {sources}.")
    notes += [f"``{ignored}`` has no effect." for ignored in form.spec.ignored]
    for finisher in form.finishers:
        function = finisher.converter.function
        summary = (function.__doc__ or "") if inspect.isfunction(function) else ""
        notes.append(summary.strip().partition("\n")[0] or "The result is converted.")
    for names, since, _, _ in form.spec.deprecations:
        subject = ", ".join(f"``{parameter}``" for parameter in names) or "this form"
        notes.append(f"Deprecated since version {since}: {subject}.")
    lines = "".join(f"\n- {note}" for note in notes)
    return f"Also accepts::\n\n    {name}{without_first(form.signature(), bound)}\n{lines}".rstrip()
