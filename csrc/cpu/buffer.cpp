#include "cpu/buffer.h"

#include <cstring>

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

PyObject* buffer_new(PyTypeObject* type, PyObject* args, PyObject*) {
  PyObject *owner, *address, *shape, *strides;
  const char* format;
  Py_ssize_t itemsize;
  if (!PyArg_ParseTuple(args, "OO!O!O!sn:Buffer", &owner, &PyLong_Type, &address, &PyList_Type,
                        &shape, &PyList_Type, &strides, &format, &itemsize)) {
    return nullptr;
  }
  Py_ssize_t rank = PyList_GET_SIZE(shape);
  if (rank > kMaxRank || itemsize < 1 || std::strlen(format) >= sizeof Buffer::format) {
    return PyErr_Format(PyExc_ValueError, "no buffer has %zd axes of '%s'", rank, format);
  }
  Ref made(type->tp_alloc(type, 0));
  if (!made) return nullptr;
  auto* self = reinterpret_cast<Buffer*>(made.get());
  self->owner = Py_NewRef(owner);
  std::strcpy(self->format, format);
  Py_buffer& view = self->view;
  view.buf = PyLong_AsVoidPtr(address);
  if (PyErr_Occurred() || !read_sizes(shape, 1, self->shape, rank) ||
      !read_sizes(strides, itemsize, self->strides, rank)) {
    return nullptr;
  }
  view.len = view.itemsize = itemsize;
  for (Py_ssize_t at = 0; at < rank; ++at) {
    if (self->shape[at] && view.len > PY_SSIZE_T_MAX / self->shape[at]) return PyErr_NoMemory();
    view.len *= self->shape[at];
  }
  view.ndim = static_cast<int>(rank);
  view.format = self->format;
  view.shape = self->shape;
  view.strides = self->strides;
  return made.release();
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
    {Py_tp_doc, const_cast<char*>("Buffer(owner, address, shape, strides, format, itemsize, /)\n"
                                  "--\n\nThe memory of `owner`. Strides count elements.")},
    slot(Py_tp_new, buffer_new),
    slot(Py_tp_dealloc, buffer_dealloc),
    slot(Py_bf_getbuffer, buffer_get),
    {0, nullptr},
};

PyType_Spec buffer_spec = {"tensorcompat._core.Buffer", sizeof(Buffer), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, buffer_slots};

}  // namespace

int bind_buffer(PyObject* module) {
  Ref type(PyType_FromSpec(&buffer_spec));
  return type ? PyModule_AddObjectRef(module, "Buffer", type.get()) : -1;
}

}  // namespace tensorcompat::cpu
