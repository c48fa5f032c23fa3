#include "meta_arguments.h"

#include <cmath>

#include "boundary.h"
#include "data_type.h"
#include "dim_type.h"
#include "dims.h"
#include "integer.h"
#include "meta_tensor.h"
#include "parameters.h"

namespace tensorcompat {
namespace {

using shapes::DType;
using shapes::fail;
using shapes::Fault;
using shapes::Shape;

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
  if (is_dim(value)) return DType::kInt64;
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

std::optional<shapes::Axes> read_optional_axes(PyObject* value) {
  return is_given(value) ? std::optional(read_axes(value, "axis")) : std::nullopt;
}

std::optional<DType> read_optional_dtype(PyObject* value) {
  return is_given(value) ? std::optional(read_dtype(value)) : std::nullopt;
}

shapes::OptionalTensor read_optional_tensor(PyObject* value, const char* what) {
  return is_given(value) ? shapes::OptionalTensor(read_tensor(value, what)) : std::nullopt;
}

bool is_real_number(PyObject* value) { return number_type(value) == DType::kFloat32; }

double read_real(PyObject* value, const char* what) {
  if (!is_real_number(value)) return static_cast<double>(read_integer(value, what));
  const double real = PyFloat_AsDouble(value);
  if (real == -1 && PyErr_Occurred()) throw PythonError();
  if (!std::isfinite(real)) fail(Fault::kValue, what, " must be finite");
  return real;
}

size_t read_choice(PyObject* value, const char* what, std::initializer_list<const char*> choices) {
  if (!value) return 0;
  if (!PyUnicode_Check(value)) {
    fail(Fault::kType, what, " must be a str, not '", Py_TYPE(value)->tp_name, "'");
  }
  PyObject* str_type = reinterpret_cast<PyObject*>(&PyUnicode_Type);
  const Ref name = checked(PyObject_CallMethod(str_type, "lower", "O", value));
  std::string listed;
  for (const char* const& choice : choices) {
    if (PyUnicode_CompareWithASCIIString(name.get(), choice) == 0) return &choice - choices.begin();
    listed += (listed.empty() ? "'" : ", '") + std::string(choice) + "'";
  }
  const Ref shown = checked(PyUnicode_FromFormat("%.40A", value));
  const char* text = PyUnicode_AsUTF8(shown.get());
  if (!text) throw PythonError();
  fail(Fault::kValue, what, " cannot be ", text, "; the names for it are ", listed.c_str());
}

bool read_flag(PyObject* value, const char* what, bool fallback) {
  if (!value) return fallback;
  if (!is_bool(value)) {
    fail(Fault::kType, what, " must be a bool, not '", Py_TYPE(value)->tp_name, "'");
  }
  const int flag = PyObject_IsTrue(value);
  if (flag < 0) throw PythonError();
  return flag;
}

Shape read_shape_or_size(PyObject* value) {
  const bool is_one_size = !PyTuple_Check(value) && (is_integer(value) || is_dim(value));
  if (!is_one_size) return read_shape(value);
  return read_shape(checked(PyTuple_Pack(1, value)).get());
}

Ref read_list(PyObject* value, const char* what, const char* items) {
  if (!PyList_Check(value) && !PyTuple_Check(value)) {
    fail(Fault::kType, what, " must be a list or tuple of ", items, ", not '",
         Py_TYPE(value)->tp_name, "'");
  }
  return PyList_Check(value) ? checked(PyList_AsTuple(value)) : Ref::borrow(value);
}

shapes::Tensors read_tensors(PyObject* value, const char* what) {
  return read_each(read_list(value, what, "tensors"),
                   [](PyObject* item) { return read_tensor(item, "each tensor"); });
}

bool is_operand(PyObject* value) { return is_meta_tensor(value) || number_type(value); }

shapes::Operand read_operand(PyObject* value) {
  if (!is_meta_tensor(value)) {
    if (const std::optional<DType> dtype = number_type(value)) return {{*dtype, {}}, true};
  }
  return {read_tensor(value, "an operand that is not a number")};
}

shapes::Window read_window(PyObject* stride, PyObject* padding, PyObject* dilation) {
  return {is_given(stride) ? read_dims(stride, "stride") : Shape(),
          padding ? read_dims(padding, "padding") : Shape{0},
          dilation ? read_dims(dilation, "dilation") : Shape{1}};
}

shapes::Window read_conv_window(PyObject* stride, PyObject* padding, PyObject* dilation) {
  const bool named = padding && PyUnicode_Check(padding);
  shapes::Window window = read_window(nullptr, named ? nullptr : padding, dilation);
  window.stride = stride ? read_dims(stride, "stride") : Shape{1};
  window.same_padding = named && read_choice(padding, "padding", {"valid", "same"}) == 1;
  return window;
}

Ref to_python(shapes::Tensors&& tensors) {
  std::vector<Ref> items;
  items.reserve(tensors.size());
  for (shapes::MetaTensor& tensor : tensors) items.push_back(counted(std::move(tensor)));
  return to_tuple(items);
}

}  // namespace tensorcompat
