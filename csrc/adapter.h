// The object that stands in for a decorated function.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds the Adapter type to `module`. Returns 0, or -1 with an error set.
int bind_adapter(PyObject* module);

}  // namespace tensorcompat
