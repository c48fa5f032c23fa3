// Conversions between Python values and shapes::Dims. All throw PythonError or shapes::Error, and
// `what` is the parameter that an error names.
#pragma once

#include "ref.h"
#include "shapes/tensor.h"

namespace tensorcompat {

// One integer that is not a bool.
int64_t read_integer(PyObject* value, const char* what);

// A sequence of such integers, or one alone.
shapes::Dims read_integers(PyObject* value, const char* what);

// A sequence of sizes, in which -1 and None are both -1.
shapes::Dims read_shape(PyObject* value);

// A new Size.
Ref to_python(const shapes::Dims& dims);

}  // namespace tensorcompat
