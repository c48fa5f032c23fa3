#include "cpu/arithmetic.h"

#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>

#include "cpu/loops.h"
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

struct Sum : std::plus<> {
  static constexpr double kStart = 0;
};

// NaN wins over every number.
template <bool largest>
struct Extreme {
  static constexpr double kStart = largest ? -INFINITY : INFINITY;
  template <class T>
  T operator()(T a, T b) const {
    return ((largest ? a > b : a < b) | (a != a)) ? a : b;
  }
};

// Totals are doubles, so that the error of a sum does not grow with its length.
template <class T, class Combine>
TENSORCOMPAT_VECTORIZED void reduce_planes(void* result, const void* input, Index outer,
                                           Index count, Index inner) noexcept {
  constexpr Index kBlock = 1024;
  const Combine combine;
  T* to = static_cast<T*>(result);
  const T* x = static_cast<const T*>(input);
  double totals[kBlock];
  for (Index plane = 0; plane < outer; ++plane, to += inner, x += count * inner) {
    if (inner == 1) {
      double total = Combine::kStart;
      for (Index start = 0; start < count; start += kBlock) {
        const auto term = [=](Index at) { return x[start + at]; };
        const T block = reduce(std::min(kBlock, count - start), T(Combine::kStart), term, combine);
        total = combine(total, double{block});
      }
      *to = static_cast<T>(total);
      continue;
    }
    for (Index left = 0; left < inner; left += kBlock) {
      const Index width = std::min(kBlock, inner - left);
      std::fill_n(totals, width, Combine::kStart);
      for (const T* row = x + left; row < x + count * inner; row += inner) {
        for (Index at = 0; at < width; ++at) totals[at] = combine(totals[at], double{row[at]});
      }
      for (Index at = 0; at < width; ++at) to[left + at] = static_cast<T>(totals[at]);
    }
  }
}

template <class T>
auto* reduction(std::string_view name) {
  if (name == "sum") return +reduce_planes<T, Sum>;
  return name == "amax" ? +reduce_planes<T, Extreme<true>> : +reduce_planes<T, Extreme<false>>;
}

PyObject* reduce_middle(PyObject*, PyObject* args) {
  const char* name;
  PyObject *to, *from;
  Index first, stop;
  Lent result, x;
  if (!PyArg_ParseTuple(args, "sOOnn:reduce_middle", &name, &to, &from, &first, &stop) ||
      !result.open(to, true) || !x.open(from, false)) {
    return nullptr;
  }
  Index outer = 1, count = 1, inner = 1;
  for (int dim = 0; dim < x.ndim; ++dim)
    (dim < first ? outer : dim < stop ? count : inner) *= x.shape[dim];
  if (!(holds(x, "f") || holds(x, "d")) || !holds(result, x.format) ||
      result.len != outer * inner * x.itemsize || !PyBuffer_IsContiguous(&x, 'C') ||
      !PyBuffer_IsContiguous(&result, 'C')) {
    return strided::misfit();
  }
  (holds(x, "f") ? reduction<float>(name) : reduction<double>(name))(result.buf, x.buf, outer,
                                                                     count, inner);
  Py_RETURN_NONE;
}

// The rest take addresses: on small tensors, lending buffers would cost more than the work.

PyObject* find_extremes(PyObject*, PyObject* args) {
  unsigned long long values, indices, from;
  Index outer, count, inner;
  int largest;
  if (!PyArg_ParseTuple(args, "KKKnnnp:find_extremes", &values, &indices, &from, &outer, &count,
                        &inner, &largest)) {
    return nullptr;
  }
  for (Index at = 0; at < outer * inner; ++at) {
    const float* line = reinterpret_cast<float*>(from) + at / inner * count * inner + at % inner;
    float best = *line;
    int64_t place = 0;
    for (Index step = 1; step < count && !std::isnan(best); ++step) {
      const float next = line[step * inner];
      if (!(largest ? next <= best : next >= best)) best = next, place = step;
    }
    if (values) reinterpret_cast<float*>(values)[at] = best;
    reinterpret_cast<int64_t*>(indices)[at] = place;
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
    {"reduce_middle", reduce_middle, METH_VARARGS,
     "reduce_middle(name, result, x, first, stop, /)\n--\n\nsum, amax or amin over a run of axes."},
    {"find_extremes", find_extremes, METH_VARARGS,
     "find_extremes(values, indices, x, outer, count, inner, largest, /)\n--\n\n"
     "The first extreme float of each line. `values` may be 0."},
    {"mend", mend, METH_VARARGS,
     "mend(name, result, x, count, is_double, /)\n--\n\nRecompute where Paddle is inexact."},
    {"small_floats", small_floats, METH_VARARGS,
     "small_floats(name, fallback, access, /)\n--\n\nA loop that stands before `fallback`."},
    {},
};

}  // namespace

int bind_arithmetic(PyObject* module) { return PyModule_AddFunctions(module, functions); }

}  // namespace tensorcompat::cpu
