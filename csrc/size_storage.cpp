#include "size_storage.h"

namespace tensorcompat {
namespace {

// Most Sizes are short and short-lived, so the last one to be freed is kept, with its room. That
// takes the GIL: without it, this stays null.
PyListObject* spare = nullptr;

#ifdef Py_GIL_DISABLED
constexpr Py_ssize_t kSpareRoom = 0;
#else
constexpr Py_ssize_t kSpareRoom = 8;
#endif

// Drops items from the end, for as long as that can run no code. True if none is left.
bool drop_plain_ints(PyListObject* list) {
  Py_ssize_t length = Py_SIZE(list);
  while (length > 0 && PyLong_CheckExact(list->ob_item[length - 1])) {
    Py_DECREF(list->ob_item[--length]);
  }
  Py_SET_SIZE(&list->ob_base, length);
  return length == 0;
}

}  // namespace

Ref new_size(Py_ssize_t capacity) {
  if (spare && capacity <= kSpareRoom) {
    Ref size(PyObject_Init(reinterpret_cast<PyObject*>(std::exchange(spare, nullptr)), size_type));
    PyObject_GC_Track(size.get());
    return size;
  }
  Ref list(PyList_New(std::max(capacity, kSpareRoom)));
  if (list) Py_SET_SIZE(reinterpret_cast<PyVarObject*>(list.get()), 0);
  return into_size(std::move(list));
}

Ref into_size(Ref list) {
  // This is an assignment to __class__, and copies nothing.
  if (list) {
    Py_INCREF(size_type);
    Py_SET_TYPE(list.get(), size_type);
  }
  return list;
}

void free_size(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyListObject* list = reinterpret_cast<PyListObject*>(self);
  const bool fits = kSpareRoom > 0 && type == size_type && list->allocated == kSpareRoom;
  if (fits && !spare && drop_plain_ints(list)) {
    PyObject_GC_UnTrack(self);
    spare = list;
  } else {
    // Only a plain list is guarded against overflowing the stack when it is deeply nested.
    if (type == size_type) Py_SET_TYPE(self, &PyList_Type);
    PyList_Type.tp_dealloc(self);
  }
  Py_DECREF(type);
}

}  // namespace tensorcompat
