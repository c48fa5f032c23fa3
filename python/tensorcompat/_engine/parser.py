"""Reads a parameter list from text. Unlike Python's own parser, it lets any word be a name."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from . import guards
from .errors import DeclarationError
from .parameters import Parameters

MAX_SIGNATURE_LENGTH = 65_536
MAX_DEFAULT_LENGTH = 1_024  # keeps Python's literal parser far from the end of the stack

_STRING = r"""(?P<quote>'{3}|"{3}|'(?!'')|"(?!""))(?:[^\\]|\\.)*?(?P=quote)"""
_TOKEN = re.compile(_STRING + r"""|[][(){},'"#]""", re.DOTALL)
_CONSTANTS = {"None": None, "True": True, "False": False, "...": ..., "0": 0, "1": 1, "-1": -1}


def parse(text: str) -> Parameters:
    """Parse a parameter list whose annotations are guards and whose defaults are literals."""
    if not isinstance(text, str):
        raise DeclarationError(f"a signature is a str, not {type(text).__name__}")
    if len(text) > MAX_SIGNATURE_LENGTH:
        raise DeclarationError(
            f"a signature may have {MAX_SIGNATURE_LENGTH} characters, and this has {len(text)}"
        )
    try:
        return _parse(text)
    except DeclarationError as error:
        shown = text if len(text) <= 200 else text[:200] + "..."
        raise DeclarationError(f"in the signature {shown!r}: {error}") from None


def _parse(text: str) -> Parameters:
    positional: list[str] = []
    keyword_only: list[str] = []
    defaults: dict[str, object] = {}
    annotations: dict[str, guards.Guard] = {}
    seen: set[str] = set()
    positional_only, star, stars, starred = 0, None, None, False
    for item in _split(text):
        if stars:
            raise DeclarationError(f"nothing may follow **{stars}")
        if item == "/":
            if starred or positional_only or not positional:
                raise DeclarationError("'/' may stand once, after a parameter and before '*'")
            positional_only = len(positional)
            continue
        head, has_default, default = item.partition("=")
        head, has_guard, guard = head.partition(":")
        prefix = "**" if head.startswith("**") else "*" if head.startswith("*") else ""
        name = head[len(prefix) :].strip()
        if prefix == "*" and starred:
            raise DeclarationError("'*' may stand only once")
        starred = starred or prefix == "*"
        if item == "*":
            continue
        if not name.isidentifier():
            raise DeclarationError(f"{item[:50]!r} is not a parameter")
        if name in seen:
            raise DeclarationError(f"{name!r} is there twice")
        seen.add(name)
        if has_guard:
            annotations[name] = guards.from_annotation(guard)
        if has_default and prefix:
            raise DeclarationError(f"{prefix}{name} cannot have a default")
        if has_default:
            defaults[name] = _literal(name, default.strip())
        elif defaults and not starred and not prefix:
            raise DeclarationError(f"{name!r} needs a default, as it follows one")
        if prefix == "**":
            stars = name
        elif prefix:
            star = name
        else:
            (keyword_only if starred else positional).append(name)
    if starred and not star and not keyword_only:
        raise DeclarationError("a parameter must follow a bare '*'")
    return Parameters(
        tuple(positional), positional_only, star, tuple(keyword_only), stars, defaults, annotations
    )


def _split(text: str) -> Iterator[str]:
    """The parts between the commas that stand outside all brackets and strings."""
    start = depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "," and depth == 0:
            yield text[start : match.start()].strip()
            start = match.end()
        elif token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}") and depth:
            depth -= 1
        elif len(token) == 1 and token != ",":
            raise DeclarationError(f"stray {token!r}")
    if last := text[start:].strip():
        yield last


def _literal(name: str, text: str) -> object:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if len(text) > MAX_DEFAULT_LENGTH:
        raise DeclarationError(f"the default of {name!r} is over {MAX_DEFAULT_LENGTH} characters")
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        raise DeclarationError(f"the default of {name!r} is not a literal: {text!r}") from None
