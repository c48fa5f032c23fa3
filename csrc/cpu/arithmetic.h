// Broadcast arithmetic, long sums, and the corrections of Paddle's elementary functions.
#pragma once

#include <Python.h>

namespace tensorcompat::cpu {

PyObject* small_floats(PyObject* module, PyObject* args);

// Returns -1 with an error set.
int bind_arithmetic(PyObject* module);

}  // namespace tensorcompat::cpu
