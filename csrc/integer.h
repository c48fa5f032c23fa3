// What counts as an integer, or as a collection of them, in sizes, shapes and axes.
#pragma once

#include "ref.h"

namespace tensorcompat {

// Call once, before the rest. False on error.
bool load_integer_types();

// A Python or NumPy integer. Runs no Python code.
bool is_integer(PyObject* object);

// The value of a plain int of one digit, which is below 2^30, with no call. False for all else.
inline bool read_small_int(PyObject* object, Py_ssize_t* value) {
  if (!PyLong_CheckExact(object)) return false;
  PyLongObject* integer = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
  if (!PyUnstable_Long_IsCompact(integer)) return false;
  *value = PyUnstable_Long_CompactValue(integer);
#else
  const Py_ssize_t sign = Py_SIZE(object);
  if (sign < -1 || sign > 1) return false;
  *value = sign ? sign * static_cast<Py_ssize_t>(integer->ob_digit[0]) : 0;
#endif
  return true;
}

// 1 for an iterable, 0 for a single value (an array or tensor of rank 0 is one), -1 on error.
int is_collection(PyObject* object);

// `item` as a plain int, through __index__, or None if it is no integer. Empty on error.
Ref to_integer(PyObject* item);

}  // namespace tensorcompat
