#include "dims.h"

#include "boundary.h"
#include "integer.h"
#include "lock.h"
#include "size.h"

namespace tensorcompat {
namespace {

using shapes::Dims;
using shapes::fail;
using shapes::Fault;

int64_t to_int64(PyObject* item, const char* what, Py_ssize_t position) {
  if (Py_ssize_t value; read_small_int(item, &value)) return value;
  Ref integer = checked(to_integer(item, what, position));
  int overflow;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer.get(), &overflow);
  if (overflow) fail(Fault::kOverflow, "an integer in ", what, " does not fit in int64");
  return value;
}

// True for an axis is most often a flag in the wrong place.
int64_t to_int64_unless_bool(PyObject* item, const char* what, Py_ssize_t position) {
  if (PyBool_Check(item)) fail(Fault::kType, what, " takes integers, not 'bool'");
  return to_int64(item, what, position);
}

bool is_sequence(PyObject* value) {
  if (PyList_Check(value) || PyTuple_Check(value)) return true;
  // These iterate, but not over dimensions in order.
  if (PyUnicode_Check(value) || PyBytes_Check(value) || PyByteArray_Check(value) ||
      PyAnySet_Check(value) || PyDict_Check(value)) {
    return false;
  }
  const int collection = is_collection(value);
  if (collection < 0) throw PythonError();
  return collection;
}

// Dims refuses to grow past the rank limit, which also ends an endless sequence.
template <class Read>
Dims read_items(PyObject* sequence, Read read) {
  Dims dims;
  if (PyTuple_CheckExact(sequence)) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(sequence); ++i) {
      dims.push_back(read(PyTuple_GET_ITEM(sequence, i), i));
    }
  } else if (PyList_CheckExact(sequence) || is_plain_size(sequence)) {
    ObjectLock lock(sequence);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(sequence); ++i) {
      dims.push_back(read(Ref::borrow(PyList_GET_ITEM(sequence, i)).get(), i));
    }
  } else {
    Ref iterator = checked(PyObject_GetIter(sequence));
    while (Ref item{PyIter_Next(iterator.get())}) dims.push_back(read(item.get(), dims.size()));
    if (PyErr_Occurred()) throw PythonError();
  }
  return dims;
}

}  // namespace

int64_t read_integer(PyObject* value, const char* what) {
  return to_int64_unless_bool(value, what, -1);
}

Dims read_integers(PyObject* value, const char* what) {
  if (!is_sequence(value)) return {read_integer(value, what)};
  return read_items(value, [what](PyObject* item, Py_ssize_t position) {
    return to_int64_unless_bool(item, what, position);
  });
}

Dims read_shape(PyObject* value, const char* what) {
  if (!is_sequence(value)) {
    fail(Fault::kType, what, " must be a sequence of integers, not '", Py_TYPE(value)->tp_name,
         "'");
  }
  return read_items(value, [what](PyObject* item, Py_ssize_t position) {
    const int64_t size = item == Py_None ? shapes::kUnknown : to_int64(item, what, position);
    if (size < shapes::kUnknown) {
      fail(Fault::kValue, what, " has ", size, " at axis ", position,
           "; a size must be at least 0, "
           "or -1 for unknown");
    }
    return size;
  });
}

Ref to_python(const Dims& dims) {
  Ref list = checked(PyList_New(dims.size()));
  for (int axis = 0; axis < dims.size(); ++axis) {
    PyObject* size = checked(PyLong_FromLongLong(dims[axis])).release();
    PyList_SET_ITEM(list.get(), axis, size);
  }
  return into_size(std::move(list));
}

}  // namespace tensorcompat
