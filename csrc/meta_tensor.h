// tensorcompat.NativeMetaTensor: a dtype and a shape, with no data.
#pragma once

#include "ref.h"
#include "shapes/tensor.h"

namespace tensorcompat {

// Adds NativeMetaTensor and the functions on it to the module, after Size.
// Throws pybind11's exceptions.
void add_meta_tensor(PyObject* module);

bool is_meta_tensor(PyObject* object);

// A copy of the value, so that nothing can change it during a rule. Throws, naming `what`, unless
// the object is a NativeMetaTensor.
shapes::MetaTensor read_tensor(PyObject* object, const char* what);

// A new NativeMetaTensor. Throws PythonError.
Ref to_python(shapes::MetaTensor&& tensor);

}  // namespace tensorcompat
