// tensorcompat.Dim: a size that is known only by name, or an expression in such sizes.
#pragma once

#include "ref.h"
#include "shapes/dim.h"

namespace tensorcompat {

// Adds Dim to the module. False on error.
bool add_dim(PyObject* module);

bool is_dim(PyObject* object);

// Only where is_dim holds.
const shapes::Dim& dim_of(PyObject* object);

// The Dim that a str names. Throws unless it is an identifier.
shapes::Dim read_name(PyObject* name);

// A Dim, or an int where it is constant. Throws PythonError.
Ref to_python(const shapes::Dim& dim);

}  // namespace tensorcompat
