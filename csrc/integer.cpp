#include "integer.h"

#include <cstring>

namespace tensorcompat {
namespace {

PyTypeObject* numpy_integer = nullptr;

// Paddle's __index__ truncates a float tensor, so the dtype has to be asked. -1 on error.
int holds_floats(PyObject* object) {
  Ref dtype = optional_attribute(object, "dtype");
  if (!dtype) return -1;
  Ref name(PyObject_Str(dtype.get()));
  const char* text = name ? PyUnicode_AsUTF8(name.get()) : nullptr;
  if (!text) return -1;
  return std::strstr(text, "float") || std::strstr(text, "complex");
}

}  // namespace

Ref optional_attribute(PyObject* object, const char* name) {
  Ref value(PyObject_GetAttrString(object, name));
  if (value || !PyErr_ExceptionMatches(PyExc_AttributeError)) return value;
  PyErr_Clear();
  return Ref::borrow(Py_None);
}

bool load_integer_types() {
  Ref numpy(PyImport_ImportModule("numpy"));
  if (!numpy) return false;
  numpy_integer = reinterpret_cast<PyTypeObject*>(PyObject_GetAttrString(numpy.get(), "integer"));
  return numpy_integer != nullptr;
}

bool is_integer(PyObject* object) {
  // timedelta64 derives from numpy.integer, but has no __index__.
  return PyLong_Check(object) ||
         (PyObject_TypeCheck(object, numpy_integer) && PyIndex_Check(object));
}

int is_collection(PyObject* object) {
  if (PyList_Check(object) || PyTuple_Check(object)) return 1;
  if (!Py_TYPE(object)->tp_iter && !PySequence_Check(object)) return 0;
  Ref rank = optional_attribute(object, "ndim");
  if (!rank) return -1;
  return PyLong_Check(rank.get()) ? PyObject_IsTrue(rank.get()) : 1;
}

Ref to_integer(PyObject* item) {
  if (is_integer(item)) return Ref(PyNumber_Index(item));
  if (!PyIndex_Check(item)) return Ref::borrow(Py_None);
  if (const int floats = holds_floats(item)) return floats < 0 ? Ref() : Ref::borrow(Py_None);
  Ref integer(PyNumber_Index(item));
  if (integer || !PyErr_ExceptionMatches(PyExc_TypeError)) return integer;
  PyErr_Clear();
  return Ref::borrow(Py_None);
}

}  // namespace tensorcompat
