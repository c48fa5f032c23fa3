#include "parameters.h"

#include "boundary.h"

namespace tensorcompat {
namespace {

template <class... Values>
[[noreturn]] void refuse(const char* format, Values... values) {
  PyErr_Format(PyExc_TypeError, format, values...);
  throw PythonError();
}

Arguments bind_positionals(const Parameters& parameters, PyObject* const* args, Py_ssize_t count) {
  Arguments bound{};
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    if (i == bound.size() || !parameters.names[i]) {
      refuse("%s() takes at most %zu argument%s (%zd given)", parameters.function, i,
             i == 1 ? "" : "s", count);
    }
    bound[i] = args[i];
  }
  return bound;
}

void bind_keyword(const Parameters& parameters, PyObject* name, PyObject* value, Arguments& bound) {
  if (!PyUnicode_Check(name)) refuse("%s() keywords must be strings", parameters.function);
  for (size_t i = 0; i < bound.size() && parameters.names[i]; ++i) {
    if (PyUnicode_CompareWithASCIIString(name, parameters.names[i]) != 0) continue;
    if (bound[i]) refuse("%s() got multiple values for argument '%U'", parameters.function, name);
    bound[i] = value;
    return;
  }
  refuse("%s() got an unexpected keyword argument '%U'", parameters.function, name);
}

void check_required(const Parameters& parameters, const Arguments& bound) {
  for (Py_ssize_t i = 0; i < parameters.required; ++i) {
    if (bound[i]) continue;
    refuse("%s() missing required argument '%s'", parameters.function, parameters.names[i]);
  }
}

}  // namespace

Arguments Parameters::bind_in_general(PyObject* const* args, Py_ssize_t count,
                                      PyObject* kwnames) const {
  Arguments bound = bind_positionals(*this, args, count);
  for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); ++i) {
    bind_keyword(*this, PyTuple_GET_ITEM(kwnames, i), args[count + i], bound);
  }
  check_required(*this, bound);
  return bound;
}

Arguments Parameters::bind(PyObject* args, PyObject* kwargs) const {
  Arguments bound = bind_positionals(*this, &PyTuple_GET_ITEM(args, 0), PyTuple_GET_SIZE(args));
  PyObject *name, *value;
  for (Py_ssize_t position = 0; kwargs && PyDict_Next(kwargs, &position, &name, &value);) {
    bind_keyword(*this, name, value, bound);
  }
  check_required(*this, bound);
  return bound;
}

}  // namespace tensorcompat
