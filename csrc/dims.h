// Conversions between Python values and sizes, shapes and axes. All throw PythonError or
// shapes::Error, and `what` is the parameter that an error names.
#pragma once

#include <vector>

#include "ref.h"
#include "shapes/tensor.h"

namespace tensorcompat {

// Whether it holds several values, in order.
bool is_sequence(PyObject* value);

// One integer that is not a bool.
int64_t read_integer(PyObject* value, const char* what);

// A sequence of such integers, or one alone.
shapes::Axes read_axes(PyObject* value, const char* what);

// Such an integer, or a Dim.
shapes::Dim read_dim(PyObject* value, const char* what);

// A sequence of those, or one alone. They may be negative, and -1 is only a number.
shapes::Shape read_dims(PyObject* value, const char* what);

// A sequence of sizes, in which -1 and None are both -1, and a str is short for a Dim.
shapes::Shape read_shape(PyObject* value);

// A new Size.
Ref to_python(const shapes::Shape& shape);

Ref to_tuple(const std::vector<Ref>& items);

}  // namespace tensorcompat
