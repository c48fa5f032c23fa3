// The one place where a call of the port's operations and kernels is dispatched.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds `Dispatcher` and the functions that steer it. Returns -1 with an error set.
int bind_dispatcher(PyObject* module);

}  // namespace tensorcompat
