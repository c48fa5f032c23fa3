// The functions of tensorcompat.meta in their native form: arguments in, one shape rule, result
// out.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Makes the module tensorcompat._shapes of them, as `core` has kernels with some of their names.
// Call it after add_meta_tensor. False on error.
bool add_meta_functions(PyObject* core);

// Two parts of that, each with a file of its own.
bool add_meta_reductions(PyObject* module);
bool add_meta_layers(PyObject* module);

}  // namespace tensorcompat
