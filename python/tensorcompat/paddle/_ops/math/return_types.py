"""The classes of `torch.return_types`."""

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.results import named_result

_CLASSES = {
    "values indices": "cummax cummin kthvalue max median min mode nanmedian sort topk",
    "min max": "aminmax",
    "mantissa exponent": "frexp",
    "hist bin_edges": "histogram histogramdd",
    "a tau": "geqrf",
    "eigenvalues eigenvectors": "linalg_eig linalg_eigh",
    "inverse info": "linalg_inv_ex",
    "L info": "linalg_cholesky_ex",
    "LU pivots": "linalg_lu_factor",
    "LU pivots info": "linalg_lu_factor_ex",
    "P L U": "linalg_lu lu_unpack",
    "Q R": "linalg_qr qr",
    "result info": "linalg_solve_ex",
    "sign logabsdet": "linalg_slogdet slogdet",
    "solution cloned_coefficient": "triangular_solve",
    "solution residuals rank singular_values": "linalg_lstsq",
    "U S V": "svd",
    "U S Vh": "linalg_svd",
}

for fields, names in _CLASSES.items():
    for name in names.split():
        define(f"torch.return_types.{name}", named_result(name, fields))
