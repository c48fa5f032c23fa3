#include "cpu/buffer.h"

#include <cstring>

#include "parameters.h"
#include "ref.h"
#include "type_slot.h"

namespace tensorcompat::cpu {
namespace {

constexpr Py_ssize_t kMaxRank = 32;

struct Buffer {
  PyObject ob_base;
  PyObject* owner;  // keeps the memory alive, and never refers back
  Py_buffer view;
  char format[4];
  Py_ssize_t shape[kMaxRank], strides[kMaxRank];
};

// Set once and never freed.
PyTypeObject* buffer_type = nullptr;
PyObject *shape_name, *strides_name, *dtype_name, *address_name;

// Reads exact ints only, so that no Python code runs.
bool read_sizes(PyObject* list, Py_ssize_t factor, Py_ssize_t* sizes, Py_ssize_t rank) {
  for (Py_ssize_t at = 0; at < rank; ++at) {
    PyObject* item = PyList_GetItem(list, at);
    Py_ssize_t size = item ? PyLong_AsSsize_t(item) : -1;
    if (size < 0 || size > PY_SSIZE_T_MAX / factor) {
      if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "%zd is no size or stride", size);
      return false;
    }
    sizes[at] = size * factor;
  }
  return true;
}

bool read_format(Buffer* self, PyObject* formats, PyObject* tensor) {
  Ref dtype(PyObject_GetAttr(tensor, dtype_name));
  Ref key(dtype ? PyLong_FromVoidPtr(dtype.get()) : nullptr);
  Ref entry(key ? PyObject_GetItem(formats, key.get()) : nullptr);
  PyObject* itemsize = entry ? PyTuple_GetItem(entry.get(), 1) : nullptr;
  const char* format = itemsize ? PyUnicode_AsUTF8(PyTuple_GET_ITEM(entry.get(), 0)) : nullptr;
  if (!format) return false;
  self->view.itemsize = PyLong_AsSsize_t(itemsize);
  if (self->view.itemsize < 1 || std::strlen(format) >= sizeof self->format) {
    if (!PyErr_Occurred())
      PyErr_Format(PyExc_ValueError, "no buffer has the format %R", entry.get());
    return false;
  }
  self->view.format = std::strcpy(self->format, format);
  return true;
}

bool read_shape(Buffer* self, PyObject* tensor) {
  Ref shape(PyObject_GetAttr(tensor, shape_name));
  Py_ssize_t rank = shape ? PyList_Size(shape.get()) : -1;
  if (rank > kMaxRank) PyErr_Format(PyExc_ValueError, "no buffer has %zd axes", rank);
  if (rank < 0 || rank > kMaxRank || !read_sizes(shape.get(), 1, self->shape, rank)) return false;
  Py_buffer& view = self->view;
  view.len = view.itemsize;
  for (Py_ssize_t at = 0; at < rank; ++at) {
    if (self->shape[at] && view.len > PY_SSIZE_T_MAX / self->shape[at]) {
      PyErr_NoMemory();
      return false;
    }
    view.len *= self->shape[at];
  }
  view.ndim = static_cast<int>(rank);
  view.shape = self->shape;
  view.strides = self->strides;
  return true;
}

bool read_place(Buffer* self, PyObject* tensor) {
  Py_buffer& view = self->view;
  if (!view.len) {  // Paddle gives an empty tensor no memory, and no valid strides.
    view.buf = self;
    for (int at = 0; at < view.ndim; ++at) self->strides[at] = view.itemsize;
    return true;
  }
  Ref strides(PyObject_GetAttr(tensor, strides_name));
  if (!strides || !read_sizes(strides.get(), view.itemsize, self->strides, view.ndim)) return false;
  Ref address(PyObject_CallMethodNoArgs(tensor, address_name));
  if (!address) return false;
  view.buf = PyLong_AsVoidPtr(address.get());
  return !PyErr_Occurred();
}

PyObject* lend(PyObject*, PyObject* const* args, Py_ssize_t count) {
  if (count != 2 && count != 3) return PyErr_Format(PyExc_TypeError, "lend takes 2 or 3 arguments");
  Ref made(buffer_type->tp_alloc(buffer_type, 0));
  if (!made) return nullptr;
  auto* self = reinterpret_cast<Buffer*>(made.get());
  PyObject* tensor = args[1];
  self->owner = Py_NewRef(count == 3 && args[2] != Py_None ? args[2] : tensor);
  bool read =
      read_format(self, args[0], tensor) && read_shape(self, tensor) && read_place(self, tensor);
  return read ? made.release() : nullptr;
}

int buffer_get(PyObject* self, Py_buffer* view, int flags) {
  if ((flags & ~PyBUF_WRITABLE & ~PyBUF_FORMAT & ~PyBUF_INDIRECT) ||
      (flags & PyBUF_STRIDES) != PyBUF_STRIDES) {
    PyErr_SetString(PyExc_BufferError, "a tensor lends its memory only with its own strides");
    view->obj = nullptr;
    return -1;
  }
  *view = reinterpret_cast<Buffer*>(self)->view;
  view->obj = Py_NewRef(self);
  return 0;
}

void buffer_dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Ref owned(reinterpret_cast<PyObject*>(type)), owner(reinterpret_cast<Buffer*>(self)->owner);
  type->tp_free(self);
}

PyType_Slot buffer_slots[] = {
    slot(Py_tp_dealloc, buffer_dealloc),
    slot(Py_bf_getbuffer, buffer_get),
    {0, nullptr},
};

PyType_Spec buffer_spec = {
    "tensorcompat._core.Buffer", sizeof(Buffer), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    buffer_slots};

PyMethodDef functions[] = {
    fast_method(
        "lend", lend,
        "lend(formats, tensor, owner=None, /)\n--\n\n"
        "A buffer on a tensor's memory. `formats` has a format and an item size by id of dtype."),
    {nullptr, nullptr, 0, nullptr},
};

}  // namespace

int bind_buffer(PyObject* module) {
  bool made = (buffer_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&buffer_spec))) &&
              (shape_name = PyUnicode_InternFromString("shape")) &&
              (strides_name = PyUnicode_InternFromString("strides")) &&
              (dtype_name = PyUnicode_InternFromString("dtype")) &&
              (address_name = PyUnicode_InternFromString("data_ptr"));
  return made ? PyModule_AddFunctions(module, functions) : -1;
}

}  // namespace tensorcompat::cpu
