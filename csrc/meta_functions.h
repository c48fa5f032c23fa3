// The functions of tensorcompat.meta in their native form: arguments in, one shape rule, result
// out.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds them to the module, after NativeMetaTensor. False on error.
bool add_meta_functions(PyObject* module);

}  // namespace tensorcompat
