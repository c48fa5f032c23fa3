// tensorcompat.Size: a list of dimensions.
#pragma once

#include "ref.h"

namespace tensorcompat {

// Adds Size to the module. False on error.
bool add_size(PyObject* module);

// A Size, and not of a subclass.
bool is_plain_size(PyObject* object);

// Turns a new plain list, which nothing else refers to, into a Size. An error passes through.
Ref into_size(Ref list);

}  // namespace tensorcompat
