// What counts as an integer, or as a collection of them, in sizes, shapes and axes.
#pragma once

#include "ref.h"

namespace tensorcompat {

// Call once, before the rest. False on error.
bool load_integer_types();

// A Python or NumPy integer. Runs no Python code.
bool is_integer(PyObject* object);

// 1 for an iterable, 0 for a single value (an array or tensor of rank 0 is one), -1 on error.
int is_collection(PyObject* object);

// `item` as a plain int, through __index__. Anything else is a TypeError that names `what`, and
// the item's position in it unless that is negative.
Ref to_integer(PyObject* item, const char* what, Py_ssize_t position = -1);

}  // namespace tensorcompat
