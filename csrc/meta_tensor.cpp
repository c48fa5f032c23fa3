#include "meta_tensor.h"

#include <pybind11/pybind11.h>

#include "boundary.h"
#include "data_type.h"
#include "dims.h"
#include "lock.h"
#include "meta_functions.h"
#include "parameters.h"

namespace py = pybind11;

namespace tensorcompat {
namespace {

using shapes::MetaTensor;

constexpr char kName[] = "NativeMetaTensor";
PyTypeObject* tensor_type = nullptr;

// A pybind11 instance that holds its value in line, from __new__ on. That spares a second
// allocation and pybind11's instance registry, and leaves no uninitialised state to guard.
struct Instance {
  py::detail::instance header;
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
  Instance* instance = instance_of(self.get());
  instance->header.simple_layout = true;
  instance->header.simple_holder_constructed = true;
  instance->header.simple_value_holder[0] = new (&instance->value) MetaTensor(std::move(value));
  return self;
}

MetaTensor load(PyObject* self) {
  ObjectLock lock(self);
  return instance_of(self)->value;
}

// The hot paths use the C API, because pybind11's dispatch costs more than their work.

PyObject* create(PyTypeObject* type, PyObject*, PyObject*) {
  if (type != tensor_type && py::detail::all_type_info(type).size() > 1) {
    return PyErr_Format(PyExc_TypeError, "%s cannot be mixed with another pybind11 class", kName);
  }
  return entry_point(kName, [&] { return allocate(type, {}); });
}

MetaTensor read_initial_value(PyObject* dtype, PyObject* shape) {
  if (dtype && !shape && is_meta_tensor(dtype)) return load(dtype);
  return {is_given(dtype) ? read_dtype(dtype) : shapes::DType::kFloat32,
          is_given(shape) ? read_shape(shape) : shapes::Dims()};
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
  if (instance_of(self)->header.weakrefs) PyObject_ClearWeakRefs(self);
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
    shapes::Dims shape = read_shape(parameters.bind(args, count, kwnames)[0]);
    ObjectLock lock(self);
    instance_of(self)->value.shape = std::move(shape);
    return Ref::borrow(Py_None);
  });
}

PyObject* copy(PyObject* self, PyObject*) {
  return entry_point("copy", [&] { return to_python(load(self)); });
}

PyObject* compare(PyObject* self, PyObject* other, int op) {
  if ((op != Py_EQ && op != Py_NE) || !is_meta_tensor(other)) {
    Py_RETURN_NOTIMPLEMENTED;
  }
  return entry_point(
      "__eq__", [&] { return Ref(PyBool_FromLong((load(self) == load(other)) == (op == Py_EQ))); });
}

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
    {nullptr, nullptr, 0, nullptr},
};

void set_up_type(PyHeapTypeObject* heap_type) {
  PyTypeObject& type = heap_type->ht_type;
  type.tp_name = "tensorcompat.NativeMetaTensor";
  type.tp_basicsize = sizeof(Instance);
  type.tp_new = create;
  type.tp_init = init;
  type.tp_dealloc = dealloc;
  type.tp_richcompare = compare;
  type.tp_hash = PyObject_HashNotImplemented;
  type.tp_getset = properties;
  type.tp_methods = methods;
}

// The rest goes through pybind11.

MetaTensor load_checked(py::handle self) {
  if (!is_meta_tensor(self.ptr())) {
    throw py::type_error("self must be a NativeMetaTensor");
  }
  return load(self.ptr());
}

py::object from_tensor(py::handle tensor) {
  const py::object dtype = py::getattr(tensor, "dtype", py::none());
  const py::object shape = py::getattr(tensor, "shape", py::none());
  if (dtype.is_none() || shape.is_none() || PyType_Check(tensor.ptr())) {
    throw py::type_error(
        std::string("from_tensor() takes a tensor with a dtype and a shape, not '") +
        Py_TYPE(tensor.ptr())->tp_name + "'");
  }
  return py::type::of<MetaTensor>()(dtype, shape);
}

std::string repr(py::handle self) {
  const MetaTensor value = load_checked(self);
  return std::string(py::str(py::type::of(self).attr("__name__"))) +
         "(shape=" + to_string(value.shape) + ", dtype=" + name_of(value.dtype) + ")";
}

py::object reduce(py::handle self) {
  const MetaTensor value = load_checked(self);
  if (!Py_IS_TYPE(self.ptr(), tensor_type)) {
    // This stores a subclass as its attributes and a plain NativeMetaTensor.
    return py::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type)).attr("__reduce__")(self);
  }
  py::list shape;
  for (int64_t size : value.shape) shape.append(size);
  return py::make_tuple(py::type::of(self), py::make_tuple(name_of(value.dtype), shape));
}

constexpr char kDoc[] =
    "NativeMetaTensor(dtype=None, shape=())\n--\n\n"
    "A dtype and a shape, with no data. -1 or None in the shape is an unknown dimension.\n\n"
    "The default is float32 and rank 0. NativeMetaTensor(other) makes a copy.";

}  // namespace

void add_meta_tensor(PyObject* module) {
  if (!load_data_types()) throw py::error_already_set();
  py::class_<MetaTensor> type(module, kName, kDoc, py::custom_type_setup(set_up_type));
  type.attr("__module__") = "tensorcompat";
  type.attr("__array_ufunc__") = py::none();  // Or an array would answer == item by item.
  type.def_static("from_tensor", from_tensor, py::arg("t"),
                  "The dtype and shape of a NumPy, torch or Paddle tensor.");
  type.def("__repr__", repr);
  type.def("__reduce__", reduce);
  tensor_type = reinterpret_cast<PyTypeObject*>(type.release().ptr());
  if (!add_meta_functions(module)) throw py::error_already_set();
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

}  // namespace tensorcompat
