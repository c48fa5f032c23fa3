// tensorcompat.NativeMetaTensor: a dtype and a shape, with no data.
#pragma once

#include "ref.h"
#include "shapes/tensor.h"

namespace tensorcompat {

// Adds NativeMetaTensor and the functions on it to the module, after Size.
// Throws pybind11's exceptions.
void add_meta_tensor(PyObject* module);

bool is_meta_tensor(PyObject* object);

// A rule runs no Python code, so only another thread could change a tensor under it.
#ifdef Py_GIL_DISABLED
using TensorView = shapes::MetaTensor;
#else
using TensorView = const shapes::MetaTensor&;
#endif

// Throws, naming `what`, unless the object is a NativeMetaTensor.
TensorView read_tensor(PyObject* object, const char* what);

// A new NativeMetaTensor. Throws PythonError.
Ref to_python(shapes::MetaTensor&& tensor);

}  // namespace tensorcompat
