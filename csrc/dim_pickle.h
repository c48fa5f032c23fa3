// How a Dim is stored. Every later release must read this format:
//
//   size   = name | integer | (term, ...)         a sum
//   term   = (integer, factor, ...)               a product
//   factor = name | ("//", size, size) | ("max", size, size)
//
// It is read by doing the arithmetic, so it does not tie us to one normal form.
#pragma once

#include "ref.h"
#include "shapes/dim.h"

namespace tensorcompat {

// Both throw PythonError or shapes::Error.
Ref stored_form(const shapes::Dim& dim);
shapes::Dim read_stored_dim(PyObject* stored);

}  // namespace tensorcompat
