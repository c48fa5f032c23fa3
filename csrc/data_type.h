// Conversions between tensorcompat.DataType, an enum written in Python, and shapes::DType.
#pragma once

#include "ref.h"
#include "shapes/dtype.h"

namespace tensorcompat {

// Call once, before the rest. False on error.
bool load_data_types();

// Takes whatever DataType(value) takes, and throws otherwise.
shapes::DType read_dtype(PyObject* value);

Ref to_python(shapes::DType dtype);

}  // namespace tensorcompat
