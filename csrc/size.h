// tensorcompat.Size: a list of dimensions.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds Size to the module. False on error.
bool add_size(PyObject* module);

}  // namespace tensorcompat
