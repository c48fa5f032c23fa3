"""The CPU's pools of threads: Paddle's, and that of NumPy's BLAS, for large products."""

import ctypes

import paddle
from numpy.linalg import _umath_linalg

# NumPy has no function for this. These are the names in its wheels, in OpenBLAS and in MKL.
_BLAS_SETTERS = (
    "scipy_openblas_set_num_threads64_",
    "openblas_set_num_threads64_",
    "openblas_set_num_threads",
    "MKL_Set_Num_Threads",
)


def initial_threads() -> int:
    return int(paddle.get_flags("FLAGS_paddle_num_threads")["FLAGS_paddle_num_threads"])


def set_threads(count: int) -> None:
    paddle.base.core.set_num_threads(count)
    blas = ctypes.CDLL(_umath_linalg.__file__)
    for name in _BLAS_SETTERS:
        if hasattr(blas, name):
            getattr(blas, name)(count)
