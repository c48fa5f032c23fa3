// Reads the arguments of tensorcompat.meta that are more than a tensor, a dtype or integers.
// All throw PythonError or shapes::Error, and take null for an argument that was left out.
#pragma once

#include <vector>

#include "ref.h"
#include "shapes/rules.h"

namespace tensorcompat {

int64_t read_integer_or(int64_t fallback, PyObject* value, const char* what);

// These three give nothing for None.
std::optional<shapes::Axes> read_optional_axes(PyObject* value);
std::optional<shapes::DType> read_optional_dtype(PyObject* value);
shapes::OptionalTensor read_optional_tensor(PyObject* value, const char* what);

// A Python or NumPy float.
bool is_real_number(PyObject* value);

// Such a float, which must be finite, or an integer.
double read_real(PyObject* value, const char* what);

// The position of a str among the choices, in any letter case; 0 if left out.
size_t read_choice(PyObject* value, const char* what, std::initializer_list<const char*> choices);

// A Python or NumPy bool.
bool read_flag(PyObject* value, const char* what, bool fallback = false);

// PyTorch broadcasts a lone integer as a shape of rank 1.
shapes::Shape read_shape_or_size(PyObject* value);

// A list or tuple of `items`, as a tuple, which no code can change while it is read.
Ref read_list(PyObject* value, const char* what, const char* items);

// What `read` makes of each item of a tuple.
template <class Read>
auto read_each(const Ref& tuple, Read read) {
  std::vector<std::decay_t<decltype(read(tuple.get()))>> values;
  values.reserve(PyTuple_GET_SIZE(tuple.get()));
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple.get()); ++i) {
    values.push_back(read(PyTuple_GET_ITEM(tuple.get(), i)));
  }
  return values;
}

// A list or tuple of tensors.
shapes::Tensors read_tensors(PyObject* value, const char* what);

// A tensor, a Dim, or a Python or NumPy number.
bool is_operand(PyObject* value);
shapes::Operand read_operand(PyObject* value);

// The stride is empty if it is left out or None.
shapes::Window read_window(PyObject* stride, PyObject* padding, PyObject* dilation);

// The padding may also be "valid" or "same", and the stride is 1 if it is left out.
shapes::Window read_conv_window(PyObject* stride, PyObject* padding, PyObject* dilation);

// A tuple of new NativeMetaTensors.
Ref to_python(shapes::Tensors&& tensors);

}  // namespace tensorcompat
