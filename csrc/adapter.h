// The object that stands in for a decorated function.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds Adapter and call_untraced to `module`. Returns 0, or -1 with an error set.
int bind_adapter(PyObject* module);

}  // namespace tensorcompat
