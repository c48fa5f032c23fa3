// The hot half of the port's `torch.Size`, which is a tuple: making one, and indexing it.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds `ShapeTuple` and `shape_getter`. Returns -1 with an error set.
int bind_shape_tuple(PyObject* module);

}  // namespace tensorcompat
