// The operators of NativeMetaTensor, and its indexing.
#pragma once

#include <Python.h>

#include <vector>

namespace tensorcompat {

std::vector<PyType_Slot> operator_slots();

// Any of <, <=, > and >=.
PyObject* compare_elements(PyObject* left, PyObject* right);

}  // namespace tensorcompat
