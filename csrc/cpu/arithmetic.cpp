#include "cpu/arithmetic.h"

#include <cmath>
#include <functional>
#include <string_view>

#include "cpu/sequence.h"
#include "cpu/strided.h"

namespace tensorcompat::cpu {
namespace {

using Lent = strided::Array;

bool holds(const Lent& array, std::string_view format) { return format == array.format; }

// `to` is contiguous. The steps are in elements, and the common ones have loops that vectorize.
template <class Operation>
TENSORCOMPAT_VECTORIZED void combine_row(float* to, const float* x, const float* y, Index count,
                                         Index x_step, Index y_step) noexcept {
  const Operation apply;
  const float first_x = *x, first_y = *y;
  if (x_step == 1 && y_step == 1) {
    for (Index at = 0; at < count; ++at) to[at] = apply(x[at], y[at]);
  } else if (x_step == 1 && y_step == 0) {
    for (Index at = 0; at < count; ++at) to[at] = apply(x[at], first_y);
  } else if (x_step == 0 && y_step == 1) {
    for (Index at = 0; at < count; ++at) to[at] = apply(first_x, y[at]);
  } else {
    for (Index at = 0; at < count; ++at) to[at] = apply(x[at * x_step], y[at * y_step]);
  }
}

PyObject* combine_floats(PyObject*, PyObject* args) {
  const char* text;
  PyObject *to, *left, *right;
  Lent result, x, y;
  if (!PyArg_ParseTuple(args, "sOOO:combine_floats", &text, &to, &left, &right) ||
      !result.open(to, true) || !x.open(left, false) || !y.open(right, false)) {
    return nullptr;
  }
  const std::string_view name = text;
  auto* combine = +combine_row<std::plus<>>;
  if (name == "subtract") combine = combine_row<std::minus<>>;
  if (name == "multiply") combine = combine_row<std::multiplies<>>;
  if (name == "divide") combine = combine_row<std::divides<>>;
  strided::Loop loop(result);
  for (const Lent* array : {&result, &x, &y}) {
    if (!holds(*array, "f") || !loop.add(*array, loop.rank)) return strided::misfit();
  }
  if (!PyBuffer_IsContiguous(&result, 'C')) return strided::misfit();
  if (loop.is_empty()) Py_RETURN_NONE;
  loop.merge();
  const strided::Axis& row = loop.axes[loop.rank - 1];
  constexpr Index size = sizeof(float);
  loop.run(loop.rank - 1, [&](char** at) {
    combine(reinterpret_cast<float*>(at[0]), reinterpret_cast<float*>(at[1]),
            reinterpret_cast<float*>(at[2]), row.size, row.steps[1] / size, row.steps[2] / size);
    return true;
  });
  Py_RETURN_NONE;
}

// Totals are doubles, so that the error does not grow with the length.
template <class T>
TENSORCOMPAT_VECTORIZED void sum_middle_of(T* to, const T* x, Index outer, Index count,
                                           Index inner) noexcept {
  constexpr Index kBlock = 1024;
  double totals[kBlock];
  for (Index plane = 0; plane < outer; ++plane, to += inner, x += count * inner) {
    if (inner == 1) {
      double total = 0;
      for (Index start = 0; start < count; start += kBlock) {
        total += sum<T>(std::min(kBlock, count - start), [=](Index at) { return x[start + at]; });
      }
      *to = static_cast<T>(total);
      continue;
    }
    for (Index left = 0; left < inner; left += kBlock) {
      const Index width = std::min(kBlock, inner - left);
      std::fill_n(totals, width, 0.0);
      for (Index row = 0; row < count; ++row) {
        for (Index at = 0; at < width; ++at) totals[at] += x[row * inner + left + at];
      }
      for (Index at = 0; at < width; ++at) to[left + at] = static_cast<T>(totals[at]);
    }
  }
}

PyObject* sum_middle(PyObject*, PyObject* args) {
  PyObject *to, *from;
  Index first, stop;
  Lent result, x;
  if (!PyArg_ParseTuple(args, "OOnn:sum_middle", &to, &from, &first, &stop) ||
      !result.open(to, true) || !x.open(from, false)) {
    return nullptr;
  }
  Index sizes[] = {1, 1, 1};
  for (int dim = 0; dim < x.ndim; ++dim)
    sizes[dim < first ? 0 : dim < stop ? 1 : 2] *= x.shape[dim];
  const auto [outer, count, inner] = sizes;
  if (!(holds(x, "f") || holds(x, "d")) || !holds(result, x.format) ||
      result.len != outer * inner * x.itemsize || !PyBuffer_IsContiguous(&x, 'C') ||
      !PyBuffer_IsContiguous(&result, 'C')) {
    return strided::misfit();
  }
  if (holds(x, "f")) {
    sum_middle_of(static_cast<float*>(result.buf), static_cast<float*>(x.buf), outer, count, inner);
  } else {
    sum_middle_of(static_cast<double*>(result.buf), static_cast<double*>(x.buf), outer, count,
                  inner);
  }
  Py_RETURN_NONE;
}

template <class T>
void mend_values(std::string_view name, T* result, const T* x, Index count) {
  const auto where = [&](auto is_wrong, auto exact) {
    for (Index at = 0; at < count; ++at) {
      if (is_wrong(x[at])) result[at] = exact(x[at]);
    }
  };
  if (name == "sqrt") where([](T) { return true; }, [](T v) { return std::sqrt(v); });
  if (name == "exp") where([](T v) { return v < -86; }, [](T v) { return std::exp(v); });
  if (name == "tanh") where([](T v) { return std::abs(v) > 5; }, [](T v) { return std::tanh(v); });
}

// Takes addresses: on small tensors, lending two buffers would cost more than the function.
PyObject* mend(PyObject*, PyObject* args) {
  const char* name;
  unsigned long long to, from;
  Index count;
  int is_double;
  if (!PyArg_ParseTuple(args, "sKKnp:mend", &name, &to, &from, &count, &is_double)) return nullptr;
  if (is_double) {
    mend_values(name, reinterpret_cast<double*>(to), reinterpret_cast<double*>(from), count);
  } else {
    mend_values(name, reinterpret_cast<float*>(to), reinterpret_cast<float*>(from), count);
  }
  Py_RETURN_NONE;
}

PyMethodDef functions[] = {
    {"combine_floats", combine_floats, METH_VARARGS,
     "combine_floats(name, result, x, y, /)\n--\n\nAdd, subtract, multiply or divide."},
    {"sum_middle", sum_middle, METH_VARARGS,
     "sum_middle(result, x, first, stop, /)\n--\n\nSum over a run of neighbouring axes."},
    {"mend", mend, METH_VARARGS,
     "mend(name, result, x, count, is_double, /)\n--\n\nRecompute where Paddle is inexact."},
    {},
};

}  // namespace

int bind_arithmetic(PyObject* module) { return PyModule_AddFunctions(module, functions); }

}  // namespace tensorcompat::cpu
