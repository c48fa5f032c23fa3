// Tests on values: the compiled counterpart of _engine/guards.py.
#pragma once

#include <Python.h>

#include "engine/internals.h"

namespace tensorcompat::engine {

// Finds the NumPy types that guards know. Returns 0, or -1 with an error set.
int init_guards();

// A view of a Python Guard tuple, which must outlive it.
class Guard {
 public:
  // Returns false with an error set if `spec` is no Guard.
  bool read(PyObject* spec);

  bool has_predicate() const { return predicate_ != nullptr; }

  // 1 if the guard holds, 0 if not, -1 with an error set. May run Python code.
  int holds(PyObject* value) const {
    if (PyLong_CheckExact(value) && (kinds_ & kInt)) return 1;
    if (known_.is(Py_TYPE(value))) return known_.verdict;
    if (only_kinds_) return is_common(value) ? 0 : is_kind(value);
    return holds_otherwise(value);
  }

 private:
  // The bits of Guard.kinds.
  enum Kind { kInt = 1, kFloat = 2, kBool = 4, kTensor = 8, kScalarTensor = 16 };

  // The builtins that calls are full of, and that are of no kind.
  static bool is_common(PyObject* value) {
    return PyTuple_CheckExact(value) || PyList_CheckExact(value) || value == Py_None ||
           PyUnicode_CheckExact(value);
  }
  int holds_otherwise(PyObject* value) const;
  int is_kind(PyObject* value) const;
  int for_whole_type(PyObject* value, bool verdict) const;

  mutable KnownType known_;
  int kinds_ = 0;
  bool only_kinds_ = false;
  PyObject* values_ = nullptr;
  PyObject* classes_ = nullptr;
  PyObject* predicate_ = nullptr;
};

}  // namespace tensorcompat::engine
