// What counts as a symbolic size: tensorcompat.Dim, torch.SymInt, or a dimension of jax.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Cannot fail, and imports neither library.
bool is_symbolic_size(PyObject* object);

// Adds is_symbolic_size to the module. False on error.
bool add_symbolic(PyObject* module);

}  // namespace tensorcompat
