#include "engine/guard.h"

#include "ref.h"
#include "symbolic.h"

namespace tensorcompat::engine {
namespace {

// Set once, at import, and never released.
PyTypeObject* numpy_generic;
PyTypeObject* numpy_bool;
PyTypeObject* numpy_integer;
PyTypeObject* numpy_floating;
PyObject* shape_name;
PyObject* dtype_name;

bool load_type(PyObject* module, const char* name, PyTypeObject** type) {
  Ref found(PyObject_GetAttrString(module, name));
  if (!found) return false;
  if (!PyType_Check(found.get())) {
    PyErr_Format(PyExc_ImportError, "numpy.%s is not a class", name);
    return false;
  }
  *type = reinterpret_cast<PyTypeObject*>(found.release());
  return true;
}

// As hasattr(), or -1 with an error set.
int has_attribute(PyObject* value, PyObject* name) {
  if (Ref(PyObject_GetAttr(value, name))) return 1;
  if (!PyErr_ExceptionMatches(PyExc_AttributeError)) return -1;
  PyErr_Clear();
  return 0;
}

int has_rank_zero(PyObject* tensor) {
  Ref shape(PyObject_GetAttr(tensor, shape_name));
  if (!shape) return -1;
  if (!PyTuple_Check(shape.get()) && !PyList_Check(shape.get())) return 0;
  Py_ssize_t rank = PyObject_Size(shape.get());
  return rank < 0 ? -1 : rank == 0;
}

}  // namespace

int init_guards() {
  Ref numpy(PyImport_ImportModule("numpy"));
  bool done = numpy && load_type(numpy.get(), "generic", &numpy_generic) &&
              load_type(numpy.get(), "bool_", &numpy_bool) &&
              load_type(numpy.get(), "integer", &numpy_integer) &&
              load_type(numpy.get(), "floating", &numpy_floating) &&
              (shape_name = PyUnicode_InternFromString("shape")) &&
              (dtype_name = PyUnicode_InternFromString("dtype"));
  return done ? 0 : -1;
}

bool Guard::read(PyObject* spec) {
  PyObject* label;
  if (!PyArg_ParseTuple(spec, "OiO!O!O:Guard", &label, &kinds_, &PyTuple_Type, &values_,
                        &PyTuple_Type, &classes_, &predicate_)) {
    return false;
  }
  if (predicate_ == Py_None) predicate_ = nullptr;
  only_kinds_ = !predicate_ && PyTuple_GET_SIZE(values_) + PyTuple_GET_SIZE(classes_) == 0;
  return true;
}

int Guard::holds_otherwise(PyObject* value) const {
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(values_); ++i) {
    if (PyTuple_GET_ITEM(values_, i) == value) return 1;
  }
  if (kinds_ && !is_common(value)) {
    if (int found = is_kind(value)) return found;
  }
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(classes_); ++i) {
    if (int found = PyObject_IsInstance(value, PyTuple_GET_ITEM(classes_, i))) return found;
  }
  if (!predicate_) return 0;
  Ref verdict(PyObject_CallOneArg(predicate_, value));
  return verdict ? PyObject_IsTrue(verdict.get()) : -1;
}

// Notes a verdict that holds for every value of this one's type.
int Guard::for_whole_type(PyObject* value, bool verdict) const {
  if (verdict || only_kinds_) known_.set(Py_TYPE(value), verdict);
  return verdict;
}

int Guard::is_kind(PyObject* value) const {
  auto wants = [this](int kinds) { return (kinds_ & kinds) != 0; };
  if (PyBool_Check(value)) return wants(kBool);
  if (PyLong_Check(value)) return wants(kInt);
  if (PyFloat_Check(value)) return wants(kFloat);
  if (PyObject_TypeCheck(value, numpy_generic)) {
    if (PyObject_TypeCheck(value, numpy_integer)) return wants(kInt);
    if (PyObject_TypeCheck(value, numpy_floating)) return wants(kFloat);
    return PyObject_TypeCheck(value, numpy_bool) && wants(kBool);
  }
  if (PyType_Check(value)) return 0;
  if (is_symbolic_size(value)) return wants(kInt);
  if (!wants(kTensor | kScalarTensor)) return for_whole_type(value, false);
  // A compiled tensor builds a new shape for each read, and here only its presence matters.
  if (has_getter(Py_TYPE(value), shape_name) && has_getter(Py_TYPE(value), dtype_name)) {
    return wants(kTensor) ? for_whole_type(value, true) : has_rank_zero(value);
  }
  for (PyObject* name : {shape_name, dtype_name}) {
    if (int found = has_attribute(value, name); found <= 0) return found;
  }
  return wants(kTensor) ? 1 : has_rank_zero(value);
}

}  // namespace tensorcompat::engine
