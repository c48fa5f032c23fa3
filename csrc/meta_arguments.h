// Reads the arguments of tensorcompat.meta that are more than a tensor, a dtype or integers.
// All throw PythonError or shapes::Error, and take null for an argument that was left out.
#pragma once

#include <Python.h>

#include <vector>

#include "shapes/rules.h"

namespace tensorcompat {

int64_t read_integer_or(int64_t fallback, PyObject* value, const char* what);

// A Python or NumPy bool; false if left out.
bool read_flag(PyObject* value, const char* what);

// PyTorch broadcasts a lone integer as a shape of rank 1.
shapes::Dims read_shape_or_size(PyObject* value);

// A list or tuple of tensors.
std::vector<shapes::MetaTensor> read_tensors(PyObject* value, const char* what);

// A tensor, or a Python or NumPy number.
shapes::Operand read_operand(PyObject* value);

// The stride is empty if it is left out or None.
shapes::Window read_window(PyObject* stride, PyObject* padding, PyObject* dilation);

// The padding may also be "valid" or "same", and the stride is 1 if it is left out.
shapes::Window read_conv_window(PyObject* stride, PyObject* padding, PyObject* dilation);

}  // namespace tensorcompat
