"""What must hold on jax. test_numpy_as_torch.py runs this as a program."""

import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support.example_calls import AS_TORCH, EXAMPLE, inputs, parts
from tensorcompat import DataType, Size, accepts, decorators, geometric


def check_the_example_under_jit_vmap_and_grad():
    on_numpy, on_jax = runpy.run_path(str(EXAMPLE)), {"__name__": "on_jax"}
    exec(EXAMPLE.read_text().replace("import numpy as np", "import jax.numpy as np"), on_jax)
    values = inputs(np)

    def results(functions, x):
        return [
            part for call in AS_TORCH for part in parts(eval(call, functions | values | {"x": x}))
        ]

    def total(functions, x):
        return sum((part**2).sum() for part in results(functions, x) if part.dtype.kind == "f")

    x, y = values["x"], values["y"]
    batch = np.stack([x, y[::-1]])
    jitted = jax.jit(lambda x: results(on_jax, x))(x)
    mapped = jax.jit(jax.vmap(lambda x: results(on_jax, x)))(batch)
    for got, expected in zip(jitted, results(on_numpy, x), strict=True):
        np.testing.assert_allclose(got, expected)
    for got, *expected in zip(mapped, *(results(on_numpy, row) for row in batch), strict=True):
        np.testing.assert_allclose(got, np.stack(expected))
    gradient, step = jax.jit(jax.grad(lambda x: total(on_jax, x)))(x), 1e-6 * y
    change = (total(on_numpy, x + step) - total(on_numpy, x - step)) / 2
    np.testing.assert_allclose((gradient * step).sum(), change, rtol=1e-5)


def check_a_symbolic_size_is_an_integer():
    reshape = decorators.reshape_decorator(lambda x, shape, name=None: x.reshape(shape))
    ones = decorators.size_args_decorator(lambda shape, dtype=None, name=None: jnp.ones(shape))
    free = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 3"), "float32")
    program = jax.export.export(jax.jit(lambda x: (reshape(x, x.size, 1), ones(x.shape[0], 2))))
    assert [each.shape for each in program(free).call(np.ones((7, 3), "float32"))] == [
        (21, 1),
        (7, 2),
    ]


def check_an_alias_is_static_when_the_jitted_function_is_decorated():
    @accepts(axis="dim")
    @jax.jit(static_argnames="axis")
    def total(x, axis=None):
        return x.sum(axis)

    assert total(np.ones((2, 3)), dim=1).shape == (2,)
    assert total.lower(np.ones((2, 3)), axis=0).out_info.shape == (3,)


def check_scalar_types_are_dtypes():
    for name in ("float32", "int8", "bfloat16", "bool", "complex64", "float8_e5m2"):
        assert DataType(getattr(jnp, name)) is DataType(jnp.dtype(name)) is DataType(name)
    with pytest.raises(TypeError, match="no counterpart"):
        DataType(jnp.int4)


def check_the_geometric_helpers():
    def convert(size):
        return geometric.convert_out_size_to_list(size, "send")

    for run in (lambda function: function, jax.jit):
        x, y = run(geometric.reshape_lhs_rhs)(jnp.ones(5), jnp.ones((5, 0, 2)))
        assert (x.shape, y.shape) == ((5, 1, 1), (5, 0, 2))
        size = run(convert)(jnp.array([7]))
        assert isinstance(size, jax.Array) and (size.dtype, size.tolist()) == ("int32", [7])
    with pytest.raises(OverflowError):
        convert(jnp.array(2**40))
    with pytest.raises(TypeError, match="float64 tensor"):
        convert(jnp.ones(1))


def check_a_size_keeps_symbolic_dimensions():
    (batch,) = jax.export.symbolic_shape("b")
    size = Size([batch, 3])
    assert size[0] is batch and size.numel() == 3 * batch


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_disable_most_optimizations", True)
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check()
