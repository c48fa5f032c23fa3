#include "meta_arguments.h"

#include "boundary.h"
#include "dims.h"
#include "integer.h"
#include "meta_tensor.h"
#include "parameters.h"

namespace tensorcompat {
namespace {

using shapes::Dims;
using shapes::DType;
using shapes::fail;
using shapes::Fault;

bool is_instance(PyObject* value, const char* module, const char* name) {
  Ref type = checked(PyObject_GetAttrString(checked(PyImport_ImportModule(module)).get(), name));
  const int result = PyObject_IsInstance(value, type.get());
  if (result < 0) throw PythonError();
  return result;
}

bool is_bool(PyObject* value) {
  return PyBool_Check(value) || is_instance(value, "numpy", "bool_");
}

// The dtype that PyTorch gives a number of this kind, whatever its width.
std::optional<DType> number_type(PyObject* value) {
  if (PyFloat_Check(value)) return DType::kFloat32;
  if (is_integer(value)) return PyBool_Check(value) ? DType::kBool : DType::kInt64;
  if (is_instance(value, "numpy", "floating")) return DType::kFloat32;
  if (PyComplex_Check(value) || is_instance(value, "numpy", "complexfloating")) {
    return DType::kComplex64;
  }
  if (is_bool(value)) return DType::kBool;
  return std::nullopt;
}

}  // namespace

int64_t read_integer_or(int64_t fallback, PyObject* value, const char* what) {
  return value ? read_integer(value, what) : fallback;
}

bool read_flag(PyObject* value, const char* what) {
  if (!value) return false;
  if (!is_bool(value)) {
    fail(Fault::kType, what, " must be a bool, not '", Py_TYPE(value)->tp_name, "'");
  }
  const int flag = PyObject_IsTrue(value);
  if (flag < 0) throw PythonError();
  return flag;
}

Dims read_shape_or_size(PyObject* value) {
  if (PyTuple_Check(value) || PyList_Check(value) || !is_integer(value)) return read_shape(value);
  return read_shape(checked(PyTuple_Pack(1, value)).get());
}

std::vector<shapes::MetaTensor> read_tensors(PyObject* value, const char* what) {
  if (!PyList_Check(value) && !PyTuple_Check(value)) {
    fail(Fault::kType, what, " must be a list or tuple of tensors, not '", Py_TYPE(value)->tp_name,
         "'");
  }
  Ref items = PyList_Check(value) ? checked(PyList_AsTuple(value)) : Ref::borrow(value);
  std::vector<shapes::MetaTensor> tensors;
  tensors.reserve(PyTuple_GET_SIZE(items.get()));
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items.get()); ++i) {
    tensors.push_back(read_tensor(PyTuple_GET_ITEM(items.get(), i), "each tensor"));
  }
  return tensors;
}

shapes::Operand read_operand(PyObject* value) {
  if (!is_meta_tensor(value)) {
    if (const std::optional<DType> dtype = number_type(value)) return {{*dtype, {}}, true};
  }
  return {read_tensor(value, "an operand that is not a number")};
}

shapes::Window read_window(PyObject* stride, PyObject* padding, PyObject* dilation) {
  return {is_given(stride) ? read_integers(stride, "stride") : Dims(),
          padding ? read_integers(padding, "padding") : Dims{0},
          dilation ? read_integers(dilation, "dilation") : Dims{1}};
}

shapes::Window read_conv_window(PyObject* stride, PyObject* padding, PyObject* dilation) {
  const bool named = padding && PyUnicode_Check(padding);
  shapes::Window window = read_window(nullptr, named ? nullptr : padding, dilation);
  window.stride = stride ? read_integers(stride, "stride") : Dims{1};
  if (named) {
    PyObject* str_type = reinterpret_cast<PyObject*>(&PyUnicode_Type);
    Ref name = checked(PyObject_CallMethod(str_type, "lower", "O", padding));
    window.same_padding = PyUnicode_CompareWithASCIIString(name.get(), "same") == 0;
    if (!window.same_padding && PyUnicode_CompareWithASCIIString(name.get(), "valid") != 0) {
      PyErr_Format(PyExc_ValueError,
                   "conv2d(): padding must be integers, 'valid' or 'same', not %.40R", padding);
      throw PythonError();
    }
  }
  return window;
}

}  // namespace tensorcompat
