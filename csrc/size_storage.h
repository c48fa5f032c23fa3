// How a Size is allocated, filled and freed.
//
// Writing to the fields of a list is worth a few times the speed, but rests on how CPython lays one
// out. So it is done only on the versions where that was checked, and only here. Any other build,
// or one with TENSORCOMPAT_PUBLIC_API defined, uses the public API.
#pragma once

#include <algorithm>

#include "lock.h"
#include "ref.h"

#if PY_VERSION_HEX < 0x030F0000 && !defined(Py_GIL_DISABLED) && !defined(TENSORCOMPAT_PUBLIC_API)
#define TENSORCOMPAT_LIST_LAYOUT
#endif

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

// An empty Size, to which up to `capacity` items may be pushed.
inline Ref new_size(Py_ssize_t capacity);

// Adds items to a new Size, and says whether all are plain ints. Runs no Python code. On error
// `size` becomes empty, and from then on this does nothing.
inline bool push_items(Ref& size, PyObject* const* items, Py_ssize_t count);

// Whether the memory of a Size that is being freed was kept for the next one.
inline bool recycle_size(PyObject* self);

#ifdef TENSORCOMPAT_LIST_LAYOUT

// Most Sizes are short and short-lived, so the last one to be freed is kept, with its room.
inline PyListObject* spare_size = nullptr;
inline constexpr Py_ssize_t kSpareRoom = 8;

inline Ref new_size(Py_ssize_t capacity) {
  if (spare_size && capacity <= kSpareRoom) {
    PyObject* memory = reinterpret_cast<PyObject*>(std::exchange(spare_size, nullptr));
    Ref size(PyObject_Init(memory, size_type));
    PyObject_GC_Track(size.get());
    return size;
  }
  Ref size(size_type->tp_alloc(size_type, 0));
  if (!size) return {};
  PyListObject* list = reinterpret_cast<PyListObject*>(size.get());
  const Py_ssize_t room = std::max(capacity, kSpareRoom);
  list->ob_item = PyMem_New(PyObject*, room);
  if (!list->ob_item) return Ref(PyErr_NoMemory());
  list->allocated = room;
  return size;
}

inline bool push_items(Ref& size, PyObject* const* items, Py_ssize_t count) {
  if (!size) return false;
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

inline bool recycle_size(PyObject* self) {
  PyListObject* list = reinterpret_cast<PyListObject*>(self);
  if (spare_size || !is_plain_size(self) || list->allocated != kSpareRoom) return false;
  // Items are dropped only for as long as that can run no code.
  Py_ssize_t length = Py_SIZE(list);
  while (length > 0 && PyLong_CheckExact(list->ob_item[length - 1])) {
    Py_DECREF(list->ob_item[--length]);
  }
  Py_SET_SIZE(&list->ob_base, length);
  if (length == 0) spare_size = list;
  return length == 0;
}

#else

inline Ref new_size(Py_ssize_t) { return Ref(size_type->tp_alloc(size_type, 0)); }

inline bool push_items(Ref& size, PyObject* const* items, Py_ssize_t count) {
  bool plain = true;
  for (Py_ssize_t i = 0; size && i < count; ++i) {
    plain &= PyLong_CheckExact(items[i]);
    if (PyList_Append(size.get(), items[i]) < 0) size = Ref();
  }
  return size && plain;
}

inline bool recycle_size(PyObject*) { return false; }

#endif

// push_items for a list or tuple, from `start` and up to `count` items. Its length is read again
// here, because a finalizer or another thread may have changed it since the room was made.
inline bool push_items(Ref& size, PyObject* sequence, Py_ssize_t start, Py_ssize_t count) {
  ObjectLock lock(sequence);
  count = std::min(count, Py_SIZE(sequence) - start);
  return count <= 0 || push_items(size, PySequence_Fast_ITEMS(sequence) + start, count);
}

}  // namespace tensorcompat
