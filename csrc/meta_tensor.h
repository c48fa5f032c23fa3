// tensorcompat.NativeMetaTensor: a dtype and a shape, with no data.
#pragma once

#include "ref.h"
#include "shapes/tensor.h"

namespace tensorcompat {

// Adds NativeMetaTensor to the module, after Size. False on error.
bool add_meta_tensor(PyObject* module);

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

// The same for a result that may have more elements than its inputs: like PyTorch, it refuses one
// past int64.
Ref counted(shapes::MetaTensor&& tensor);

}  // namespace tensorcompat
