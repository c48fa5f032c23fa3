#include "dims.h"

#include "boundary.h"
#include "integer.h"
#include "lock.h"
#include "size_storage.h"

namespace tensorcompat {
namespace {

using shapes::Dims;
using shapes::fail;
using shapes::Fault;

int64_t to_int64(PyObject* item, const char* what, Py_ssize_t position) {
  Ref integer = checked(to_integer(item));
  if (integer.get() == Py_None) {
    const char* type = Py_TYPE(item)->tp_name;
    if (position < 0) fail(Fault::kType, what, " must be an integer, not '", type, "'");
    fail(Fault::kType, "position ", position, " of ", what, " must be an integer, not '", type,
         "'");
  }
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

int64_t to_size(PyObject* item, const char* what, Py_ssize_t position) {
  const int64_t size = item == Py_None ? shapes::kUnknown : to_int64(item, what, position);
  if (size < shapes::kUnknown) {
    fail(Fault::kValue, what, " has ", size, " at axis ", position,
         "; a size must be at least 0, or -1 for unknown");
  }
  return size;
}

bool is_other_sequence(PyObject* value) {
  // These iterate, but not over dimensions in order.
  if (PyUnicode_Check(value) || PyBytes_Check(value) || PyByteArray_Check(value) ||
      PyAnySet_Check(value) || PyDict_Check(value)) {
    return false;
  }
  const int collection = is_collection(value);
  if (collection < 0) throw PythonError();
  return collection;
}

inline bool is_sequence(PyObject* value) {
  return PyTuple_Check(value) || PyList_Check(value) || is_other_sequence(value);
}

// Dims refuses to grow past the rank limit, which also ends an endless sequence.
template <int64_t (*read)(PyObject*, const char*, Py_ssize_t)>
Dims read_items(PyObject* sequence, const char* what) {
  Dims dims;
  const auto take = [&](PyObject* item) {
    Py_ssize_t value;
    const bool is_plain = read_small_int(item, &value) && value >= -1;
    dims.push_back(is_plain ? value : read(Ref::borrow(item).get(), what, dims.size()));
  };
  if (is_plain_sequence(sequence)) {
    ObjectLock lock(sequence);
    for (Py_ssize_t i = 0; i < length_of(sequence); ++i) {
      take(PySequence_Fast_GET_ITEM(sequence, i));
    }
  } else {
    Ref iterator = checked(PyObject_GetIter(sequence));
    while (Ref item{PyIter_Next(iterator.get())}) take(item.get());
    if (PyErr_Occurred()) throw PythonError();
  }
  return dims;
}

}  // namespace

int64_t read_integer(PyObject* value, const char* what) {
  Py_ssize_t small_value;
  return read_small_int(value, &small_value) ? small_value : to_int64_unless_bool(value, what, -1);
}

Dims read_integers(PyObject* value, const char* what) {
  if (!is_sequence(value)) return {read_integer(value, what)};
  return read_items<to_int64_unless_bool>(value, what);
}

Dims read_shape(PyObject* value) {
  if (!is_sequence(value)) {
    fail(Fault::kType, "shape must be a sequence of integers, not '", Py_TYPE(value)->tp_name, "'");
  }
  return read_items<to_size>(value, "shape");
}

Ref to_python(const Dims& dims) {
  Ref size = checked(new_size(dims.size()));
  for (int64_t value : dims) {
    const Ref integer = checked(PyLong_FromLongLong(value));
    PyObject* item = integer.get();
    push_items(size, &item, 1);
  }
  return size;
}

}  // namespace tensorcompat
