// The buffer protocol for tensors, which Paddle's lack.
#pragma once

#include <Python.h>

namespace tensorcompat::cpu {

// Adds `lend`. Returns -1 with an error set.
int bind_buffer(PyObject* module);

}  // namespace tensorcompat::cpu
