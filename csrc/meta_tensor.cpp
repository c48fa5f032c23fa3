#include "meta_tensor.h"

#include <structmember.h>

#include <cstddef>

#include "boundary.h"
#include "data_type.h"
#include "dims.h"
#include "integer.h"
#include "lock.h"
#include "meta_operators.h"
#include "parameters.h"
#include "shapes/sizes.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

using shapes::MetaTensor;

constexpr char kName[] = "NativeMetaTensor";
PyTypeObject* tensor_type = nullptr;

// The value is valid from __new__ on, which leaves no uninitialised state to guard.
struct Instance {
  PyObject header;
  PyObject* weak_references;
  MetaTensor value;
};

Instance* instance_of(PyObject* self) { return reinterpret_cast<Instance*>(self); }

// Each step of a trace frees one tensor and makes another, so the last one's memory is kept.
// That takes the GIL: without it, this stays null.
PyObject* spare = nullptr;

PyObject* obtain_memory(PyTypeObject* type) {
  if (type != tensor_type || !spare) return type->tp_alloc(type, 0);
  return PyObject_Init(std::exchange(spare, nullptr), type);
}

void release_memory(PyObject* self) {
#ifndef Py_GIL_DISABLED
  if (Py_IS_TYPE(self, tensor_type) && !spare) {
    spare = self;
    return;
  }
#endif
  Py_TYPE(self)->tp_free(self);
}

Ref allocate(PyTypeObject* type, MetaTensor&& value) {
  Ref self = checked(obtain_memory(type));
  instance_of(self.get())->weak_references = nullptr;
  new (&instance_of(self.get())->value) MetaTensor(std::move(value));
  return self;
}

MetaTensor load(PyObject* self) {
  ObjectLock lock(self);
  return instance_of(self)->value;
}

PyObject* create(PyTypeObject* type, PyObject*, PyObject*) {
  return entry_point(kName, [&] { return allocate(type, {}); });
}

MetaTensor read_initial_value(PyObject* dtype, PyObject* shape) {
  if (dtype && !shape && is_meta_tensor(dtype)) return load(dtype);
  return {is_given(dtype) ? read_dtype(dtype) : shapes::DType::kFloat32,
          is_given(shape) ? read_shape(shape) : shapes::Shape()};
}

int init(PyObject* self, PyObject* args, PyObject* kwargs) {
  static constexpr Parameters parameters{kName, {"dtype", "shape"}, 0};
  Ref done(entry_point(kName, [&] {
    const Arguments given = parameters.bind(args, kwargs);
    MetaTensor value = read_initial_value(given[0], given[1]);
    ObjectLock lock(self);
    instance_of(self)->value = std::move(value);
    return Ref::borrow(Py_None);
  }));
  return done ? 0 : -1;
}

void dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (instance_of(self)->weak_references) PyObject_ClearWeakRefs(self);
  instance_of(self)->value.~MetaTensor();
  release_memory(self);
  Py_DECREF(type);
}

PyObject* get_dtype(PyObject* self, void*) {
  ObjectLock lock(self);
  return to_python(instance_of(self)->value.dtype).release();
}

PyObject* get_shape(PyObject* self, void*) {
  return entry_point("shape", [&] { return to_python(load(self).shape); });
}

PyObject* get_ndim(PyObject* self, void*) {
  ObjectLock lock(self);
  return PyLong_FromLong(instance_of(self)->value.rank());
}

PyObject* set_dtype(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
  static constexpr Parameters parameters{"set_dtype", {"dtype"}, 1};
  return entry_point(parameters.function, [&] {
    const shapes::DType dtype = read_dtype(parameters.bind(args, count, kwnames)[0]);
    ObjectLock lock(self);
    instance_of(self)->value.dtype = dtype;
    return Ref::borrow(Py_None);
  });
}

PyObject* set_shape(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
  static constexpr Parameters parameters{"set_shape", {"shape"}, 1};
  return entry_point(parameters.function, [&] {
    shapes::Shape shape = read_shape(parameters.bind(args, count, kwnames)[0]);
    ObjectLock lock(self);
    instance_of(self)->value.shape = std::move(shape);
    return Ref::borrow(Py_None);
  });
}

PyObject* copy(PyObject* self, PyObject*) {
  return entry_point("copy", [&] { return to_python(load(self)); });
}

PyObject* compare(PyObject* self, PyObject* other, int op) {
  if (op != Py_EQ && op != Py_NE) return compare_elements(self, other);
  if (!is_meta_tensor(other)) Py_RETURN_NOTIMPLEMENTED;
  return entry_point(
      "__eq__", [&] { return Ref(PyBool_FromLong((load(self) == load(other)) == (op == Py_EQ))); });
}

PyObject* from_tensor(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
  static constexpr Parameters parameters{"from_tensor", {"t"}, 1};
  return entry_point(kName, [&] {
    PyObject* tensor = parameters.bind(args, count, kwnames)[0];
    const Ref dtype = checked(optional_attribute(tensor, "dtype"));
    const Ref shape = checked(optional_attribute(tensor, "shape"));
    if (!is_given(dtype.get()) || !is_given(shape.get()) || PyType_Check(tensor)) {
      return Ref(PyErr_Format(PyExc_TypeError,
                              "from_tensor() takes a tensor with a dtype and a shape, not '%.100s'",
                              Py_TYPE(tensor)->tp_name));
    }
    return to_python(read_initial_value(dtype.get(), shape.get()));
  });
}

PyObject* repr(PyObject* self) {
  return entry_point("__repr__", [&] {
    const MetaTensor value = load(self);
    PyObject* type = reinterpret_cast<PyObject*>(Py_TYPE(self));
    const Ref name = checked(PyObject_GetAttrString(type, "__name__"));
    return Ref(PyUnicode_FromFormat("%S(shape=%s, dtype=%s)", name.get(),
                                    to_string(value.shape).c_str(), name_of(value.dtype)));
  });
}

PyObject* reduce(PyObject* self, PyObject*) {
  if (!Py_IS_TYPE(self, tensor_type)) {
    // This stores a subclass as its attributes and a plain NativeMetaTensor.
    PyObject* object_type = reinterpret_cast<PyObject*>(&PyBaseObject_Type);
    return PyObject_CallMethod(object_type, "__reduce__", "O", self);
  }
  return entry_point("__reduce__", [&] {
    const MetaTensor value = load(self);
    const Ref shape = checked(PySequence_List(to_python(value.shape).get()));
    return Ref(Py_BuildValue("O(sO)", tensor_type, name_of(value.dtype), shape.get()));
  });
}

PyMethodDef static_method(PyMethodDef method) {
  method.ml_flags |= METH_STATIC;
  return method;
}

PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Instance, weak_references), READONLY, nullptr},
    {nullptr, 0, 0, 0, nullptr},
};

PyGetSetDef properties[] = {
    {"dtype", get_dtype, nullptr, "The element type, a DataType.", nullptr},
    {"shape", get_shape, nullptr, "A new Size, with -1 for an unknown dimension.", nullptr},
    {"ndim", get_ndim, nullptr, "The number of dimensions.", nullptr},
    {nullptr, nullptr, nullptr, nullptr, nullptr},
};

PyMethodDef methods[] = {
    {"copy", copy, METH_NOARGS, "copy($self, /)\n--\n\nAn independent NativeMetaTensor."},
    fast_method("set_dtype", set_dtype, "set_dtype($self, /, dtype)\n--\n\nChange the dtype."),
    fast_method("set_shape", set_shape, "set_shape($self, /, shape)\n--\n\nChange the shape."),
    static_method(fast_method("from_tensor", from_tensor,
                              "from_tensor(t)\n--\n\n"
                              "The dtype and shape of a NumPy, torch or Paddle tensor.")),
    {"__reduce__", reduce, METH_NOARGS, "__reduce__($self, /)\n--\n\n"},
    {nullptr, nullptr, 0, nullptr},
};

constexpr char kDoc[] =
    "NativeMetaTensor(dtype=None, shape=())\n--\n\n"
    "A dtype and a shape, with no data. -1 or None in the shape is an unknown dimension,\n"
    "and a Dim or a str is a named one.\n\n"
    "The default is float32 and rank 0. NativeMetaTensor(other) makes a copy.";

}  // namespace

bool add_meta_tensor(PyObject* module) {
  if (!load_data_types()) return false;
  std::vector<PyType_Slot> slots = operator_slots();
  slots.insert(slots.end(), {
                                {Py_tp_doc, const_cast<char*>(kDoc)},
                                {Py_tp_methods, methods},
                                {Py_tp_getset, properties},
                                {Py_tp_members, members},
                                slot(Py_tp_new, create),
                                slot(Py_tp_init, init),
                                slot(Py_tp_dealloc, dealloc),
                                slot(Py_tp_repr, repr),
                                slot(Py_tp_hash, PyObject_HashNotImplemented),
                                slot(Py_tp_richcompare, compare),
                                {0, nullptr},
                            });
  PyType_Spec spec = {"tensorcompat.NativeMetaTensor", sizeof(Instance), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  if (!type) return false;
  tensor_type = reinterpret_cast<PyTypeObject*>(type);
  // Or an array would answer == item by item, and iter() would index a named axis without end.
  return PyObject_SetAttrString(type, "__array_ufunc__", Py_None) == 0 &&
         PyObject_SetAttrString(type, "__iter__", Py_None) == 0 &&
         PyModule_AddType(module, tensor_type) == 0;
}

bool is_meta_tensor(PyObject* object) { return PyObject_TypeCheck(object, tensor_type); }

TensorView read_tensor(PyObject* object, const char* what) {
  if (!is_meta_tensor(object)) {
    shapes::fail(shapes::Fault::kType, what, " must be a NativeMetaTensor, not '",
                 Py_TYPE(object)->tp_name,
                 "'; NativeMetaTensor.from_tensor converts a real tensor");
  }
  ObjectLock lock(object);
  return instance_of(object)->value;
}

Ref to_python(MetaTensor&& tensor) { return allocate(tensor_type, std::move(tensor)); }

Ref counted(MetaTensor&& tensor) {
  shapes::count(tensor.shape);
  return to_python(std::move(tensor));
}

}  // namespace tensorcompat
