// Attributes that depend on who asks: one meaning for ported code, another for everything else.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Adds `ported_builtins`, `Switch` and `attribute_hook`. Returns 0, or -1 with an error set.
int bind_caller(PyObject* module);

}  // namespace tensorcompat
