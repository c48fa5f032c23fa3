// What counts as an integer, or as a collection of them, in sizes, shapes and axes.
#pragma once

#include "ref.h"

namespace tensorcompat {

// Call once, before the rest. False on error.
bool load_integer_types();

// The attribute, or None where there is none. Empty on error.
Ref optional_attribute(PyObject* object, const char* name);

// A Python or NumPy integer. Runs no Python code.
bool is_integer(PyObject* object);

// The value of a plain int that is nearer to 0 than 2^30. False for all else. On the versions of
// CPython whose integers were checked, this takes no call.
inline bool read_small_int(PyObject* object, Py_ssize_t* value) {
  if (!PyLong_CheckExact(object)) return false;
#if defined(TENSORCOMPAT_PUBLIC_API) || PY_VERSION_HEX >= 0x030F0000
  int overflow;
  *value = PyLong_AsLongAndOverflow(object, &overflow);
  if (overflow || *value <= -(1 << 30) || *value >= 1 << 30) return false;
#elif PY_VERSION_HEX >= 0x030C0000
  PyLongObject* integer = reinterpret_cast<PyLongObject*>(object);
  if (!PyUnstable_Long_IsCompact(integer)) return false;
  *value = PyUnstable_Long_CompactValue(integer);
#else
  const Py_ssize_t sign = Py_SIZE(object);
  if (sign < -1 || sign > 1) return false;
  PyLongObject* integer = reinterpret_cast<PyLongObject*>(object);
  *value = sign ? sign * static_cast<Py_ssize_t>(integer->ob_digit[0]) : 0;
#endif
  return true;
}

// 1 for an iterable, 0 for a single value (an array or tensor of rank 0 is one), -1 on error.
int is_collection(PyObject* object);

// `item` as a plain int, through __index__, or None if it is no integer. Empty on error.
Ref to_integer(PyObject* item);

}  // namespace tensorcompat
