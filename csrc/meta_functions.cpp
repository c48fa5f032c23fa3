#include "meta_functions.h"

#include "data_type.h"
#include "dims.h"
#include "meta_arguments.h"
#include "meta_table.h"
#include "meta_tensor.h"

namespace tensorcompat {
namespace {

using shapes::Dim;
using shapes::DType;

Ref arange(const Arguments& a) {
  PyObject *start = is_given(a[1]) ? a[0] : nullptr, *end = start ? a[1] : a[0], *step = a[2];
  const std::optional<DType> dtype = read_optional_dtype(a[3]);
  if (!(start && is_real_number(start)) && !is_real_number(end) &&
      !(step && is_real_number(step))) {
    return to_python(shapes::arange(start ? read_dim(start, "start") : 0, read_dim(end, "end"),
                                    step ? read_dim(step, "step") : 1,
                                    dtype.value_or(DType::kInt64)));
  }
  const auto real = [](PyObject* value, const char* what, double fallback) {
    return value ? read_real(value, what) : fallback;
  };
  return to_python(shapes::arange_of_reals(real(start, "start", 0), real(end, "end", 0),
                                           real(step, "step", 1), dtype.value_or(DType::kFloat32)));
}

Ref split(const Arguments& a) {
  const int64_t axis = read_integer_or(0, a[2], "axis");
  const auto read_size = [](PyObject* size) { return read_dim(size, "sizes"); };
  if (!is_sequence(a[1])) {
    return to_python(shapes::split_evenly(read_tensor(a[0], "x"), read_size(a[1]), axis));
  }
  const std::vector<Dim> sizes = read_each(read_list(a[1], "sizes", "integers"), read_size);
  return to_python(shapes::split(read_tensor(a[0], "x"), sizes, axis));
}

Ref scatter(const Arguments& a) {
  const shapes::Operand source = read_operand(a[2]);
  return to_python(shapes::scatter(read_tensor(a[0], "x"), read_tensor(a[1], "index"),
                                   source.is_number ? std::nullopt : std::optional(source.tensor),
                                   read_integer_or(0, a[3], "axis")));
}

Ref permute(const Arguments& a) {
  return to_python(shapes::transpose(read_tensor(a[0], "x"), read_axes(a[1], "perm")));
}

// clang-format off
constexpr Function kFunctions[] = {
  {"promote_types", "a, b", "The dtype that holds the values of both.",
   [](const Arguments& a) {
     return to_python(shapes::promote_types(read_dtype(a[0]), read_dtype(a[1])));
   }},
  {"empty", "shape, dtype=None", "A new tensor; float32 by default.",
   [](const Arguments& a) {
     return counted({is_given(a[1]) ? read_dtype(a[1]) : DType::kFloat32, read_shape(a[0])});
   }},
  {"arange", "start, end=None, step=1, dtype=None", "A range; from 0 if only one bound is given.",
   arange},
  {"cast", "x, dtype", "The same shape with another dtype.",
   [](const Arguments& a) {
     const DType dtype = read_dtype(a[1]);
     return to_python(shapes::MetaTensor{dtype, read_tensor(a[0], "x").shape});
   }},
  {"reshape", "x, shape", "The same elements in another shape, where one -1 is inferred.",
   [](const Arguments& a) {
     return to_python(shapes::reshape(read_tensor(a[0], "x"), read_shape(a[1])));
   }},
  {"flatten", "x, start_axis=0, stop_axis=-1", "Merge a run of axes, both ends included.",
   [](const Arguments& a) {
     return counted(shapes::flatten(read_tensor(a[0], "x"), read_integer_or(0, a[1], "start_axis"),
                                    read_integer_or(-1, a[2], "stop_axis")));
   }},
  {"unflatten", "x, axis, shape", "Make several axes of one, where one -1 is inferred.",
   [](const Arguments& a) {
     return counted(shapes::unflatten(read_tensor(a[0], "x"), read_integer(a[1], "axis"),
                                      read_shape(a[2])));
   }},
  {"squeeze", "x, axis=None", "Drop the axes of size 1: all of them, or those named.",
   [](const Arguments& a) {
     return to_python(shapes::squeeze(read_tensor(a[0], "x"), read_optional_axes(a[1])));
   }},
  {"unsqueeze", "x, axis", "Insert an axis of size 1.",
   [](const Arguments& a) {
     return to_python(shapes::unsqueeze(read_tensor(a[0], "x"), read_integer(a[1], "axis")));
   }},
  {"transpose", "x, perm", "Reorder the axes.", permute},
  {"permute", "x, perm", "Reorder the axes.", permute},
  {"expand", "x, shape", "Broadcast to a shape, where -1 keeps a size.",
   [](const Arguments& a) {
     return counted(shapes::expand(read_tensor(a[0], "x"), read_shape(a[1])));
   }},
  {"tile", "x, repeat_times", "Repeat along each axis.",
   [](const Arguments& a) {
     return counted(shapes::tile(read_tensor(a[0], "x"), read_dims(a[1], "repeat_times")));
   }},
  {"concat", "x, axis=0", "Join a list of tensors along an axis that they have.",
   [](const Arguments& a) {
     return counted(shapes::concat(read_tensors(a[0], "x"), read_integer_or(0, a[1], "axis")));
   }},
  {"stack", "x, axis=0", "Join a list of tensors along a new axis.",
   [](const Arguments& a) {
     return counted(shapes::stack(read_tensors(a[0], "x"), read_integer_or(0, a[1], "axis")));
   }},
  {"split", "x, sizes, axis=0", "Cut an axis into pieces of one size, or of the sizes listed.",
   split},
  {"chunk", "x, chunks, axis=0", "Cut an axis into at most this many pieces.",
   [](const Arguments& a) {
     return to_python(shapes::chunk(read_tensor(a[0], "x"), read_integer(a[1], "chunks"),
                                    read_integer_or(0, a[2], "axis")));
   }},
  {"unbind", "x, axis=0", "Each entry along an axis, without that axis.",
   [](const Arguments& a) {
     return to_python(shapes::unbind(read_tensor(a[0], "x"), read_integer_or(0, a[1], "axis")));
   }},
  {"narrow", "x, axis, start, length", "A run of entries along an axis, which must all exist.",
   [](const Arguments& a) {
     return counted(shapes::narrow(read_tensor(a[0], "x"), read_integer(a[1], "axis"),
                                   read_dim(a[2], "start"), read_dim(a[3], "length")));
   }},
  {"index_select", "x, index, axis=0", "Pick entries along an axis.",
   [](const Arguments& a) {
     return counted(shapes::index_select(read_tensor(a[0], "x"), read_tensor(a[1], "index"),
                                         read_integer_or(0, a[2], "axis")));
   }},
  {"gather", "x, index, axis=0", "Pick an element along an axis for each element of the index.",
   [](const Arguments& a) {
     return to_python(shapes::gather(read_tensor(a[0], "x"), read_tensor(a[1], "index"),
                                     read_integer_or(0, a[2], "axis")));
   }},
  {"scatter", "x, index, source, axis=0", "Write a tensor or a number where gather would read.",
   scatter},
  {"where", "condition, x, y", "Choose between two tensors or numbers, element by element.",
   [](const Arguments& a) {
     return counted(shapes::where(read_tensor(a[0], "condition"),
                                  {read_operand(a[1]), read_operand(a[2])}));
   }},
  {"masked_fill", "x, mask, value", "Write one value where the mask is true.",
   [](const Arguments& a) {
     return counted(shapes::masked_fill(read_tensor(a[0], "x"), read_tensor(a[1], "mask"),
                                        read_operand(a[2])));
   }},
  {"matmul", "x, y", "The matrix product, with batch axes broadcast.",
   [](const Arguments& a) {
     return counted(shapes::matmul(read_tensor(a[0], "x"), read_tensor(a[1], "y")));
   }},
};
// clang-format on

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

// These do not fit a row of the table.
PyMethodDef others[] = {
    fast_method("swapping", swapping, "swapping(x, dim0, dim1)\n--\n\n"),
    fast_method("broadcast_shapes", broadcast_shapes,
                "broadcast_shapes(*shapes)\n--\n\nThe Size that all the shapes broadcast to."),
    fast_method("elementwise", elementwise,
                "elementwise(*tensors)\n--\n\nWhat adding the tensors, left to right, gives."),
};

}  // namespace

bool add_meta_function(PyObject* module, PyMethodDef* definition) {
  Ref public_module(PyUnicode_FromString("tensorcompat.meta"));
  Ref function(public_module ? PyCFunction_NewEx(definition, module, public_module.get())
                             : nullptr);
  return PyModule_AddObjectRef(module, definition->ml_name, function.get()) == 0;
}

bool add_meta_functions(PyObject* core) {
  PyObject* module = PyImport_AddModule("tensorcompat._shapes");  // sys.modules owns it.
  if (!module) return false;
  for (PyMethodDef& definition : others) {
    if (!add_meta_function(module, &definition)) return false;
  }
  if (!add_table<kFunctions>(module) || !add_meta_reductions(module) || !add_meta_layers(module)) {
    return false;
  }
  // The port uses these two on real tensors.
  for (const char* name : {"broadcast_shapes", "promote_types"}) {
    const Ref function(PyObject_GetAttrString(module, name));
    if (PyModule_AddObjectRef(core, name, function.get()) < 0) return false;
  }
  return true;
}

}  // namespace tensorcompat
