#include "dims.h"

#include "boundary.h"
#include "dim_type.h"
#include "integer.h"
#include "lock.h"
#include "size_storage.h"

namespace tensorcompat {
namespace {

using shapes::Dim;
using shapes::fail;
using shapes::Fault;
using shapes::Shape;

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

Dim to_dim(PyObject* item, const char* what, Py_ssize_t position) {
  return is_dim(item) ? dim_of(item) : to_int64_unless_bool(item, what, position);
}

Dim to_size(PyObject* item, const char* what, Py_ssize_t position) {
  const auto refuse = [&](const auto& size) {
    fail(Fault::kValue, what, " has ", size, " at axis ", position,
         "; a size must be at least 0, or -1 for unknown");
  };
  if (is_dim(item)) {
    if (always_less(dim_of(item), 0)) refuse(dim_of(item));
    return dim_of(item);
  }
  if (PyUnicode_Check(item)) return read_name(item);
  const int64_t size = item == Py_None ? shapes::kUnknown : to_int64(item, what, position);
  if (size < shapes::kUnknown) refuse(size);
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

// PerAxis refuses to grow past the rank limit, which also ends an endless sequence.
template <class T, T (*read)(PyObject*, const char*, Py_ssize_t)>
shapes::PerAxis<T> read_items(PyObject* sequence, const char* what) {
  shapes::PerAxis<T> values;
  const auto take = [&](PyObject* item) {
    if (Py_ssize_t value; read_small_int(item, &value) && value >= -1) {
      values.push_back(value);
    } else {
      values.push_back(read(Ref::borrow(item).get(), what, values.size()));
    }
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
  return values;
}

}  // namespace

bool is_sequence(PyObject* value) {
  if (PyTuple_Check(value) || PyList_Check(value)) return true;
  return !PyLong_CheckExact(value) && is_other_sequence(value);
}

int64_t read_integer(PyObject* value, const char* what) {
  Py_ssize_t small_value;
  return read_small_int(value, &small_value) ? small_value : to_int64_unless_bool(value, what, -1);
}

shapes::Axes read_axes(PyObject* value, const char* what) {
  if (!is_sequence(value)) return {read_integer(value, what)};
  return read_items<int64_t, to_int64_unless_bool>(value, what);
}

Dim read_dim(PyObject* value, const char* what) {
  return is_dim(value) ? dim_of(value) : read_integer(value, what);
}

Shape read_dims(PyObject* value, const char* what) {
  if (!is_sequence(value)) return {read_dim(value, what)};
  return read_items<Dim, to_dim>(value, what);
}

Shape read_shape(PyObject* value) {
  if (!is_sequence(value)) {
    fail(Fault::kType, "shape must be a sequence of integers, not '", Py_TYPE(value)->tp_name, "'");
  }
  return read_items<Dim, to_size>(value, "shape");
}

Ref to_python(const Shape& shape) {
  Ref size = checked(new_size(shape.size()));
  for (const Dim& dim : shape) {
    const Ref value =
        dim.is_symbolic() ? to_python(dim) : checked(PyLong_FromLongLong(dim.value()));
    PyObject* item = value.get();
    push_items(size, &item, 1);
    if (!size) throw PythonError();
  }
  return size;
}

Ref to_tuple(const std::vector<Ref>& items) {
  Ref tuple = checked(PyTuple_New(static_cast<Py_ssize_t>(items.size())));
  for (size_t i = 0; i < items.size(); ++i) {
    PyTuple_SET_ITEM(tuple.get(), i, Py_NewRef(items[i].get()));
  }
  return tuple;
}

}  // namespace tensorcompat
