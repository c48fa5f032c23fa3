// Softmax, the likelihood of classes and GELU, and their gradients.
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "cpu/layers.h"
#include "cpu/loops.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

template <class T>
T largest_of(const T* x, Index count) {
  return reduce(
      count, -std::numeric_limits<T>::infinity(), [=](Index at) { return x[at]; },
      [](T a, T b) { return a > b ? a : b; });
}

Index width_of(const Array& rows, const Array& other) {
  require(rows.rank() > 0 && rows.size() > 0, "an array has no rows");
  require(rows.shape() == other.shape(), "the arrays differ in shape");
  return rows.shape().back();
}

// Along the last axis, and in place if need be. With `masked`, a row that is all -inf gets zeros.
// Row i of each matrix counts only its first `visible + i` values, if `visible` is not 0.
void softmax(const py::buffer& input_, const py::buffer& result_, bool masked, Index visible) {
  const Array input(input_), result(result_, true);
  const Index width = width_of(input, result);
  require(visible >= 0, "a row cannot see fewer than no values");
  const Index height = input.rank() > 1 ? input.shape().end()[-2] : 1;
  visible = visible ? std::min(visible, width) : width;
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const T* xs = input.data<T>();
    T* ys = result.data<T>();
    for_each(input.size() / width, [=](Index row) {
      const T* x = xs + row * width;
      T* y = ys + row * width;
      const Index count = visible < width ? std::min(width, visible + row % height) : width;
      // Whole vectors are quicker than a tail of single values, which may be overwritten anyway.
      const Index padded = std::min(width, (count + kLanes - 1) / kLanes * kLanes);
      T largest = largest_of(x, count);
      if (masked && largest == -std::numeric_limits<T>::infinity()) largest = 0;
      independently(padded, [=](Index at) { y[at] = exp_of_negative(x[at] - largest); });
      const T total = sum(count, [=](Index at) { return y[at]; });
      const T share = total == 0 ? 0 : 1 / total;
      for (Index at = 0; at < padded; ++at) y[at] *= share;
      std::fill(y + count, y + width, zero);
    });
  });
}

void log_softmax(const py::buffer& input_, const py::buffer& result_) {
  const Array input(input_), result(result_, true);
  const Index width = width_of(input, result);
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const T* xs = input.data<T>();
    T* ys = result.data<T>();
    for_each(input.size() / width, [=](Index row) {
      const T* x = xs + row * width;
      T* y = ys + row * width;
      const T largest = largest_of(x, width);
      for (Index at = 0; at < width; ++at) y[at] = exp_of_negative(x[at] - largest);
      const T log_total = std::log(T(sum(width, [=](Index at) { return y[at]; })));
      for (Index at = 0; at < width; ++at) y[at] = x[at] - largest - log_total;
    });
  });
}

// From the output of softmax, or of log_softmax. `result` may be `grad`.
void softmax_gradient(const py::buffer& output_, const py::buffer& grad_, const py::buffer& result_,
                      bool log) {
  const Array output(output_), grad(grad_), result(result_, true);
  const Index width = width_of(output, grad);
  width_of(output, result);
  for_floats(output, [&](auto zero) {
    using T = decltype(zero);
    const T *ys = output.data<T>(), *grads = grad.data<T>();
    T* results = result.data<T>();
    for_each(output.size() / width, [=](Index row) {
      const T *y = ys + row * width, *g = grads + row * width;
      T* found = results + row * width;
      if (log) {
        const T total = sum(width, [=](Index at) { return g[at]; });
        for (Index at = 0; at < width; ++at) found[at] = g[at] - exp_of_negative(y[at]) * total;
      } else {
        const T mean = sum(width, [=](Index at) { return g[at] * y[at]; });
        for (Index at = 0; at < width; ++at) found[at] = y[at] * (g[at] - mean);
      }
    });
  });
}

// The sum of the log probabilities of the targets that are not ignored, and their number.
std::pair<double, Index> log_likelihood(const py::buffer& input_, const py::buffer& target_,
                                        int64_t ignored, bool logits) {
  const Array input(input_), target(target_);
  const Index width = width_of(input, input);
  require(target.size() == input.size() / width, "each row needs one target");
  const int64_t* classes = target.data<int64_t>();
  double total = 0;
  Index count = 0;
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const T* rows = input.data<T>();
    for_each(target.size(), [&](Index row) {
      const int64_t label = classes[row];
      if (label == ignored || label < 0 || label >= width) return;
      const T *x = rows + row * width, largest = logits ? largest_of(x, width) : 0;
      const auto power = [=](Index at) { return exp_of_negative(x[at] - largest); };
      total += x[label] - largest - (logits ? std::log(T(sum(width, power))) : 0);
      ++count;
    });
  });
  if (count + std::count(classes, classes + target.size(), ignored) != target.size()) {
    throw py::index_error("a target is out of range for " + std::to_string(width) + " classes");
  }
  return {total, count};
}

// The normal distribution function, from the Chebyshev fit of erfc in Numerical Recipes, which
// keeps its digits in the tail.
inline float normal_cdf(float x) {
  const float t = 1 / (1 + 0.353553391f * std::fabs(x)), t2 = t * t, t4 = t2 * t2;
  const float low = (1.00002368f + 0.37409196f * t) + t2 * (0.09678418f - 0.18628806f * t);
  const float high = (0.27886807f - 1.13520398f * t) + t2 * (1.48851587f - 0.82215223f * t);
  const float fit = t * (low + t4 * (high + t4 * 0.17087277f)) - 1.26551223f;
  const float tail = 0.5f * t * exp_of_negative(fit - 0.5f * x * x);
  return either(x < 0, tail, 1 - tail);
}

void gelu(const py::buffer& input_, const py::buffer& result_) {
  const Array input(input_), result(result_, true);
  require(input.size() == result.size(), "the arrays differ in size");
  const float* x = input.data<float>();
  float* y = result.data<float>();
  for_each(input.size(), [=](Index at) { y[at] = x[at] * normal_cdf(x[at]); });
}

void gelu_gradient(const py::buffer& input_, const py::buffer& grad_, const py::buffer& result_) {
  const Array input(input_), grad(grad_), result(result_, true);
  require(input.size() == result.size() && input.size() == grad.size(),
          "the arrays differ in size");
  const float *x = input.data<float>(), *g = grad.data<float>();
  float* found = result.data<float>();
  for_each(input.size(), [=](Index at) {
    const float bell = exp_of_negative(x[at] * x[at] * -0.5f);
    found[at] = g[at] * (normal_cdf(x[at]) + x[at] * bell * 0.3989422804f);
  });
}

}  // namespace

void add_activations(py::module_& module) {
  module.def("softmax", softmax);
  module.def("log_softmax", log_softmax);
  module.def("softmax_gradient", softmax_gradient);
  module.def("log_likelihood", log_likelihood);
  module.def("gelu", gelu);
  module.def("gelu_gradient", gelu_gradient);
}

}  // namespace tensorcompat::cpu
