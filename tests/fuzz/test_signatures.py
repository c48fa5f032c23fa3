"""Fuzzes the signature parser against Python's own. FUZZ_ROUNDS sets the length of the run."""

import ast
import inspect
import keyword
import os
import random
import re
import warnings

from tensorcompat import DeclarationError, accepts, signatures

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "3000"))

GUARDS = ["int", "float", "bool", "str", "list", "tuple", "None", "Tensor", "Dim"]
LITERALS = ["None", "...", "-1", "1e-5", "1+2j", "'a, b'", '"\\""', "b'('", "(1,)", "[1, (2, 3)]"]
LITERALS += ["{'a': 1}", "{1}", "'''x'''", "'''it's'''", "r'\\d'", "'=:#'", "0x1f", "''"]
NOISE = [*",,**//==::|()[]{}'\"\\#.-; \t\n\r\0\fé\ud800", "lambda", "f'{a}'", "->", "1_0", "a"]


def generate(rng):
    items = []
    for name in rng.sample("abcdefg", rng.randint(0, 5)):
        item = rng.choice(["", "", "", "", "", "", "*", "**"]) + name
        if rng.random() < 0.3:
            item += ": " + " | ".join(rng.sample(GUARDS, rng.randint(1, 3)))
        if rng.random() < 0.5:
            item += rng.choice(["=", " = "]) + rng.choice(LITERALS)
        items += [item] + [rng.choice("*/")] * (rng.random() < 0.15)
    text = ", ".join(items)
    for _ in range(rng.choice([0, 0, 1, 1, 2, 5])):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(["", *NOISE]) + text[at + rng.randint(0, 1) :]
    return text


def by_python(text):
    """Each parameter's name, kind and default, or None if Python or the contract refuses."""
    try:
        (definition,) = ast.parse(f"def f({text}\n): pass").body
        arguments = definition.args
        for node in [*arguments.defaults, *filter(None, arguments.kw_defaults)]:
            ast.literal_eval(node)
        for node in ast.walk(arguments):
            if isinstance(node, ast.arg) and node.annotation:
                if not set(ast.unparse(node.annotation).split(" | ")) <= set(GUARDS):
                    return None
                node.annotation = None
        scope = {}
        exec(compile(ast.Module([definition], []), "<fuzz>", "exec"), scope)
    except (SyntaxError, ValueError, TypeError):
        return None
    return described(inspect.signature(scope["f"]))


def by_us(text):
    try:
        return described(signatures(accepts().native(text)(print))[0])
    except DeclarationError:
        return None


def described(signature):
    return [(p.name, p.kind, repr(p.default)) for p in signature.parameters.values()]


def test_the_parser_agrees_with_python_or_refuses():
    rng, agreed = random.Random(0), 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of odd escapes in strings
        for _ in range(ROUNDS):
            text = generate(rng)
            ours, python = by_us(text), by_python(text)
            if ours is None:
                # Comments, line continuations and brackets around guards are Python's alone.
                assert python is None or re.search(r"#|\\$|[\r\n]|[:|]\s*\(", text), text
            elif not any(keyword.iskeyword(name) for name, _, _ in ours):
                assert ours == python, text
                agreed += 1
    assert agreed > ROUNDS // 10
