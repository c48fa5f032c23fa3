// Binds a call's arguments to named parameters, without the tuple and dict that PyArg_Parse needs.
#pragma once

#include <Python.h>

#include <array>

namespace tensorcompat {

// Borrowed values in parameter order; null for one that the call left out.
using Arguments = std::array<PyObject*, 9>;

// Binding throws PythonError, with the TypeError that a Python function would raise.
struct Parameters {
  const char* function;
  std::array<const char*, std::tuple_size_v<Arguments>> names;
  Py_ssize_t required;

  // From a vectorcall.
  Arguments bind(PyObject* const* args, Py_ssize_t count, PyObject* kwnames) const {
    if (kwnames || count != required) return bind_in_general(args, count, kwnames);
    Arguments bound{};
    for (Py_ssize_t i = 0; i < required; ++i) bound[i] = args[i];
    return bound;
  }
  Arguments bind_in_general(PyObject* const* args, Py_ssize_t count, PyObject* kwnames) const;
  // From tp_init.
  Arguments bind(PyObject* args, PyObject* kwargs) const;
};

// The definition of a function that takes (self, args, count), and perhaps kwnames.
template <class... Kwnames>
PyMethodDef fast_method(const char* name,
                        PyObject* (*function)(PyObject*, PyObject* const*, Py_ssize_t, Kwnames...),
                        const char* doc) {
  const auto erased = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
  return {name, erased, METH_FASTCALL | (sizeof...(Kwnames) ? METH_KEYWORDS : 0), doc};
}

inline bool is_given(PyObject* argument) { return argument && argument != Py_None; }

}  // namespace tensorcompat
