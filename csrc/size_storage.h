// How a Size is allocated, filled and freed. It has the layout of a list.
#pragma once

#include <algorithm>

#include "lock.h"
#include "ref.h"

namespace tensorcompat {

// Set by add_size.
inline PyTypeObject* size_type = nullptr;

// A Size, and not of a subclass.
inline bool is_plain_size(PyObject* object) { return Py_IS_TYPE(object, size_type); }

// A list, tuple or Size whose items can be read in place: no subclass changes how it iterates.
inline bool is_plain_sequence(PyObject* object) {
  return PyTuple_CheckExact(object) || PyList_CheckExact(object) || is_plain_size(object);
}

// Of a list or tuple.
inline Py_ssize_t length_of(PyObject* sequence) { return PySequence_Fast_GET_SIZE(sequence); }

// An empty Size with room for `capacity` items.
Ref new_size(Py_ssize_t capacity);

// Turns a new plain list, which nothing else refers to, into a Size. An error passes through.
Ref into_size(Ref list);

void free_size(PyObject* self);

// Adds items to a new Size that has room for them, and says whether all are plain ints.
inline bool push_items(const Ref& size, PyObject* const* items, Py_ssize_t count) {
  PyListObject* list = reinterpret_cast<PyListObject*>(size.get());
  const Py_ssize_t length = Py_SIZE(list);
  bool plain = true;
  for (Py_ssize_t i = 0; i < count; ++i) {
    plain &= PyLong_CheckExact(items[i]);
    list->ob_item[length + i] = Py_NewRef(items[i]);
  }
  Py_SET_SIZE(&list->ob_base, length + count);
  return plain;
}

// The same for a list or tuple, from `start` and up to `count` items. Its length is read again
// here, because a finalizer or another thread may have changed it since the room was made.
inline bool push_items(const Ref& size, PyObject* sequence, Py_ssize_t start, Py_ssize_t count) {
  ObjectLock lock(sequence);
  count = std::min(count, Py_SIZE(sequence) - start);
  return count <= 0 || push_items(size, PySequence_Fast_ITEMS(sequence) + start, count);
}

}  // namespace tensorcompat
