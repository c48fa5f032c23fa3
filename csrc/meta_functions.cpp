#include "meta_functions.h"

#include <utility>

#include "boundary.h"
#include "data_type.h"
#include "dims.h"
#include "meta_arguments.h"
#include "meta_tensor.h"
#include "parameters.h"
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat {
namespace {

using shapes::Dims;
using shapes::DType;
using shapes::MetaTensor;

// For a result that may have more elements than its inputs: like PyTorch, refuse one past int64.
Ref counted(MetaTensor&& tensor) {
  shapes::count(tensor.shape);
  return to_python(std::move(tensor));
}

struct Function {
  Parameters parameters;
  const char* doc;
  Ref (*run)(const Arguments&);
};

// clang-format off
constexpr Function kFunctions[] = {
  {{"promote_types", {"a", "b"}, 2},
   "promote_types(a, b)\n--\n\nThe dtype that holds the values of both.",
   [](const Arguments& a) {
     return to_python(shapes::promote_types(read_dtype(a[0]), read_dtype(a[1])));
   }},
  {{"empty", {"shape", "dtype"}, 1},
   "empty(shape, dtype=None)\n--\n\nA new tensor; float32 by default.",
   [](const Arguments& a) {
     return counted({is_given(a[1]) ? read_dtype(a[1]) : DType::kFloat32, read_shape(a[0])});
   }},
  {{"reshape", {"x", "shape"}, 2},
   "reshape(x, shape)\n--\n\nThe same elements in another shape, where one -1 is inferred.",
   [](const Arguments& a) {
     return to_python(shapes::reshape(read_tensor(a[0], "x"), read_shape(a[1])));
   }},
  {{"flatten", {"x", "start_axis", "stop_axis"}, 1},
   "flatten(x, start_axis=0, stop_axis=-1)\n--\n\nMerge a run of axes, both ends included.",
   [](const Arguments& a) {
     return counted(shapes::flatten(read_tensor(a[0], "x"), read_integer_or(0, a[1], "start_axis"),
                                   read_integer_or(-1, a[2], "stop_axis")));
   }},
  {{"squeeze", {"x", "axis"}, 1},
   "squeeze(x, axis=None)\n--\n\nDrop the axes of size 1: all of them, or those named.",
   [](const Arguments& a) {
     std::optional<Dims> axes;
     if (is_given(a[1])) axes = read_integers(a[1], "axis");
     return to_python(shapes::squeeze(read_tensor(a[0], "x"), axes));
   }},
  {{"unsqueeze", {"x", "axis"}, 2},
   "unsqueeze(x, axis)\n--\n\nInsert an axis of size 1.",
   [](const Arguments& a) {
     return to_python(shapes::unsqueeze(read_tensor(a[0], "x"), read_integer(a[1], "axis")));
   }},
  {{"transpose", {"x", "perm"}, 2},
   "transpose(x, perm)\n--\n\nReorder the axes.",
   [](const Arguments& a) {
     return to_python(shapes::transpose(read_tensor(a[0], "x"), read_integers(a[1], "perm")));
   }},
  {{"expand", {"x", "shape"}, 2},
   "expand(x, shape)\n--\n\nBroadcast to a shape, where -1 keeps a size.",
   [](const Arguments& a) {
     return counted(shapes::expand(read_tensor(a[0], "x"), read_shape(a[1])));
   }},
  {{"tile", {"x", "repeat_times"}, 2},
   "tile(x, repeat_times)\n--\n\nRepeat along each axis.",
   [](const Arguments& a) {
     return counted(shapes::tile(read_tensor(a[0], "x"), read_integers(a[1], "repeat_times")));
   }},
  {{"concat", {"x", "axis"}, 1},
   "concat(x, axis=0)\n--\n\nJoin a list of tensors along an axis that they have.",
   [](const Arguments& a) {
     return counted(shapes::concat(read_tensors(a[0], "x"), read_integer_or(0, a[1], "axis")));
   }},
  {{"stack", {"x", "axis"}, 1},
   "stack(x, axis=0)\n--\n\nJoin a list of tensors along a new axis.",
   [](const Arguments& a) {
     return counted(shapes::stack(read_tensors(a[0], "x"), read_integer_or(0, a[1], "axis")));
   }},
  {{"index_select", {"x", "index", "axis"}, 2},
   "index_select(x, index, axis=0)\n--\n\nPick entries along an axis.",
   [](const Arguments& a) {
     return counted(shapes::index_select(read_tensor(a[0], "x"), read_tensor(a[1], "index"),
                                        read_integer_or(0, a[2], "axis")));
   }},
  {{"matmul", {"x", "y"}, 2},
   "matmul(x, y)\n--\n\nThe matrix product, with batch axes broadcast.",
   [](const Arguments& a) {
     return counted(shapes::matmul(read_tensor(a[0], "x"), read_tensor(a[1], "y")));
   }},
  {{"sum", {"x", "axis", "dtype", "keepdim"}, 1},
   "sum(x, axis=None, dtype=None, keepdim=False)\n--\n\nSum over all axes, or those named.",
   [](const Arguments& a) {
     const Dims axes = is_given(a[1]) ? read_integers(a[1], "axis") : Dims();
     std::optional<DType> dtype;
     if (is_given(a[2])) dtype = read_dtype(a[2]);
     return counted(shapes::sum(read_tensor(a[0], "x"), axes, dtype, read_flag(a[3], "keepdim")));
   }},
  {{"conv2d", {"x", "weight", "bias", "stride", "padding", "dilation", "groups"}, 2},
   "conv2d(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1)\n--\n\n"
   "Convolve an image, or a batch of them.",
   [](const Arguments& a) {
     std::optional<MetaTensor> bias;
     if (is_given(a[2])) bias = read_tensor(a[2], "bias");
     return counted(shapes::conv2d(read_tensor(a[0], "x"), read_tensor(a[1], "weight"), bias,
                                  read_conv_window(a[3], a[4], a[5]),
                                  read_integer_or(1, a[6], "groups")));
   }},
  {{"max_pool2d", {"x", "kernel_size", "stride", "padding", "dilation", "ceil_mode"}, 2},
   "max_pool2d(x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False)\n--\n\n"
   "Pool an image, or a batch of them.",
   [](const Arguments& a) {
     return counted(shapes::max_pool2d(read_tensor(a[0], "x"), read_integers(a[1], "kernel_size"),
                                      read_window(a[2], a[3], a[4]), read_flag(a[5], "ceil_mode")));
   }},
};
// clang-format on

template <size_t index>
PyObject* call(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
  return entry_point(kFunctions[index].parameters.function, [&] {
    return kFunctions[index].run(kFunctions[index].parameters.bind(args, count, kwnames));
  });
}

// The perm for transpose(input, dim0, dim1), in whose name it refuses.
PyObject* swapping(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
  static constexpr Parameters parameters{"transpose", {"x", "dim0", "dim1"}, 3};
  return entry_point(parameters.function, [&] {
    const Arguments a = parameters.bind(args, count, kwnames);
    return to_python(shapes::swapping(read_tensor(a[0], "x"), read_integer(a[1], "dim0"),
                                      read_integer(a[2], "dim1")));
  });
}

// Applies `rule` to any number of arguments. The usual two need no allocation.
template <class Item, class Result>
Result apply_to_all(Result (*rule)(const Item*, size_t), Item (*read)(PyObject*),
                    PyObject* const* args, Py_ssize_t count) {
  if (count == 2) {
    const Item items[] = {read(args[0]), read(args[1])};
    return rule(items, 2);
  }
  std::vector<Item> items;
  items.reserve(count);
  for (Py_ssize_t i = 0; i < count; ++i) items.push_back(read(args[i]));
  return rule(items.data(), items.size());
}

PyObject* broadcast_shapes(PyObject*, PyObject* const* args, Py_ssize_t count) {
  return entry_point("broadcast_shapes", [&] {
    return to_python(apply_to_all(shapes::broadcast_shapes, read_shape_or_size, args, count));
  });
}

PyObject* elementwise(PyObject*, PyObject* const* args, Py_ssize_t count) {
  return entry_point("elementwise", [&] {
    return counted(apply_to_all(shapes::elementwise, read_operand, args, count));
  });
}

template <size_t... index>
bool add_functions(PyObject* module, std::index_sequence<index...>) {
  static PyMethodDef definitions[] = {
      fast_method(kFunctions[index].parameters.function, &call<index>, kFunctions[index].doc)...,
      fast_method("swapping", swapping, "swapping(x, dim0, dim1)\n--\n\n"),
      fast_method("broadcast_shapes", broadcast_shapes,
                  "broadcast_shapes(*shapes)\n--\n\nThe Size that all the shapes broadcast to."),
      fast_method("elementwise", elementwise,
                  "elementwise(*tensors)\n--\n\nWhat adding the tensors, left to right, gives."),
  };
  Ref public_module(PyUnicode_FromString("tensorcompat.meta"));
  if (!public_module) return false;
  for (PyMethodDef& definition : definitions) {
    Ref function(PyCFunction_NewEx(&definition, module, public_module.get()));
    if (PyModule_AddObjectRef(module, definition.ml_name, function.get()) < 0) return false;
  }
  return true;
}

}  // namespace

bool add_meta_functions(PyObject* module) {
  return add_functions(module, std::make_index_sequence<std::size(kFunctions)>());
}

}  // namespace tensorcompat
