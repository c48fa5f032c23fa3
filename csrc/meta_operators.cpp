#include "meta_operators.h"

#include "boundary.h"
#include "dim_type.h"
#include "dims.h"
#include "integer.h"
#include "meta_arguments.h"
#include "meta_tensor.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

using shapes::Binary;
using shapes::Dim;
using shapes::Index;
using shapes::Unary;

PyObject* binary(const char* name, Binary operation, PyObject* left, PyObject* right) {
  return entry_point(name, [&] {
    if (!is_operand(left) || !is_operand(right)) return Ref::borrow(Py_NotImplemented);
    return counted(shapes::binary(operation, {read_operand(left), read_operand(right)}));
  });
}

PyObject* unary(const char* name, Unary operation, PyObject* self) {
  return entry_point(name,
                     [&] { return to_python(shapes::unary(operation, read_tensor(self, "x"))); });
}

PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return binary("pow", Binary::kAdd, base, exponent);
}

PyObject* matmul(PyObject* left, PyObject* right) {
  if (!is_meta_tensor(left) || !is_meta_tensor(right)) Py_RETURN_NOTIMPLEMENTED;
  return entry_point("matmul", [&] {
    return counted(shapes::matmul(read_tensor(left, "x"), read_tensor(right, "y")));
  });
}

// A part of a slice. Python lets it be any size, and sys.maxsize is a common way to say "no end".
struct Bound {
  std::optional<Dim> value;
  int infinity = 0;
};

Bound read_bound(PyObject* value) {
  if (value == Py_None) return {};
  if (is_integer(value)) {
    const Py_ssize_t clipped = PyNumber_AsSsize_t(value, nullptr);
    if (clipped == -1 && PyErr_Occurred()) throw PythonError();
    if (clipped == PY_SSIZE_T_MAX) return {std::nullopt, 1};
    return clipped <= -PY_SSIZE_T_MAX ? Bound{std::nullopt, -1} : Bound{clipped};
  }
  return {read_dim(value, "each part of a slice")};
}

Index read_slice(PySliceObject* slice) {
  const Bound start = read_bound(slice->start), stop = read_bound(slice->stop);
  const Dim step = slice->step == Py_None ? 1 : read_dim(slice->step, "the step of a slice");
  if (start.infinity > 0 || stop.infinity < 0) return {Index::kSlice, 0, 0, step};
  return {Index::kSlice, start.value.value_or(0), stop.value, step};
}

Index read_index(PyObject* item) {
  if (item == Py_None) return {Index::kNewAxis};
  if (item == Py_Ellipsis) return {Index::kEllipsis};
  if (PySlice_Check(item)) return read_slice(reinterpret_cast<PySliceObject*>(item));
  if (is_meta_tensor(item) || is_sequence(item)) {
    shapes::fail(shapes::Fault::kType, "an index is an integer, a Dim, a slice, None or ..., not '",
                 Py_TYPE(item)->tp_name, "'; meta.index_select and meta.gather take a tensor");
  }
  return {Index::kPosition, read_dim(item, "an index")};
}

PyObject* subscript(PyObject* self, PyObject* key) {
  return entry_point("__getitem__", [&] {
    const std::vector<Index> indices = PyTuple_Check(key) ? read_each(Ref::borrow(key), read_index)
                                                          : std::vector<Index>{read_index(key)};
    return to_python(shapes::subscript(read_tensor(self, "x"), indices));
  });
}

}  // namespace

std::vector<PyType_Slot> operator_slots() {
  using P = PyObject*;
  // clang-format off
  return {
    slot(Py_nb_add, +[](P a, P b) { return binary("add", Binary::kAdd, a, b); }),
    slot(Py_nb_subtract, +[](P a, P b) { return binary("sub", Binary::kSubtract, a, b); }),
    slot(Py_nb_multiply, +[](P a, P b) { return binary("mul", Binary::kAdd, a, b); }),
    slot(Py_nb_true_divide, +[](P a, P b) { return binary("div", Binary::kDivide, a, b); }),
    slot(Py_nb_floor_divide, +[](P a, P b) { return binary("floordiv", Binary::kFloorDivide, a, b); }),
    slot(Py_nb_remainder, +[](P a, P b) { return binary("mod", Binary::kFloorDivide, a, b); }),
    slot(Py_nb_and, +[](P a, P b) { return binary("and", Binary::kBitwise, a, b); }),
    slot(Py_nb_or, +[](P a, P b) { return binary("or", Binary::kBitwise, a, b); }),
    slot(Py_nb_xor, +[](P a, P b) { return binary("xor", Binary::kBitwise, a, b); }),
    slot(Py_nb_negative, +[](P a) { return unary("neg", Unary::kSign, a); }),
    slot(Py_nb_positive, +[](P a) { return unary("pos", Unary::kSign, a); }),
    slot(Py_nb_absolute, +[](P a) { return unary("abs", Unary::kAbsolute, a); }),
    slot(Py_nb_invert, +[](P a) { return unary("invert", Unary::kInvert, a); }),
    slot(Py_nb_power, power),
    slot(Py_nb_matrix_multiply, matmul),
    slot(Py_mp_subscript, subscript),
  };
  // clang-format on
}

PyObject* compare_elements(PyObject* left, PyObject* right) {
  return binary("compare", Binary::kCompare, left, right);
}

}  // namespace tensorcompat
